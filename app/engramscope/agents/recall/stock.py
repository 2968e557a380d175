"""What an unmodified EngraMCP would return from the same graph, by the rules of its own get_memory.

It takes the statements whose text holds any word of the question, even inside another word, and keeps the
latest. It never looks at a status. Its short-term memory, which it asks first, is not in the graph.
For another engine the same rules tell what it could return, with any passage that repeats a forgotten claim.
"""

import heapq
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engramscope.agents.recall.contract import GetMemoryInput
from engramscope.analysis.due_statuses import with_due_statuses
from engramscope.analysis.rated import RatedGraph
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.columns import Mask
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.memory.rating import Rating
from engramscope.memory.times import epoch, parse_time
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import Family, Kind, LinkType, Resolution
from engramscope.operations import load, subgraph
from engramscope.stores.protocol import StoredNode

_STATEMENT_LABELS = {str(kind) for kind in Kind if kind.family in (Family.CLAIM, Family.DERIVED)}
_CHAIN_LINKS = (LinkType.CAUSED_BY, LinkType.LEADS_TO, LinkType.PRECEDED, LinkType.FOLLOWED)
_SHORTEST_WORD = 3
_STAGE = "Recalling as the engine does"


class StockMemory(NamedTuple):
    key: str
    text: str
    fate: str
    """The fate is retracted, dissolved or superseded, and empty for a statement that still stands."""
    way: str
    """How it gets into the answer, unless that is as a match."""


def stock_answer(
    reader: MemoryReader, request: GetMemoryInput, progress: Progress = silent
) -> list[StockMemory]:
    """Gives EngraMCP's matches in its order, and then the fallen statements that it tells with them."""
    matches = _matches(reader, request, progress)
    seeds = {node.handle for node in matches}
    for _ in range(request.max_depth):
        seeds.update(subgraph.step(reader, seeds, (_CHAIN_LINKS, _CHAIN_LINKS)))
    graph = with_due_statuses(
        RatedGraph.of(subgraph.read_part(reader, seeds, progress=progress).graph())
    ).graph
    rows = graph.rows_of(str(node.properties["id"]) for node in matches).tolist()
    ways = dict.fromkeys(rows, "")
    for way, told in _told_along(graph, rows, request.max_depth):
        for row in np.flatnonzero(told & graph.retired).tolist():
            ways.setdefault(row, way)
    nodes = load.read_nodes(reader, graph.keys([*ways]))
    answer = [
        StockMemory(graph.key(row), text, graph.standing(row) if graph.retired[row] else "", way)
        for row, way in ways.items()
        if (node := nodes.get(graph.key(row))) and (text := reader.told_text(node))
    ]
    words = _words(request)
    answer += [
        StockMemory(leftover.claim, f"{leftover.title}: {leftover.text}", "may repeat a forgotten claim", "")
        for leftover in reader.leftovers()
        if any(word in leftover.text.lower() for word in words)
    ]
    return answer


def count_forgotten(graph: Graph, request: GetMemoryInput) -> int:
    """How many statements would have matched the question, had the agent not forgotten them."""
    words = _words(request)
    texts = graph.nodes.text[graph.nodes.forgotten].tolist()
    return sum(any(map(text.lower().__contains__, words)) for text in texts)


def _words(request: GetMemoryInput) -> list[str]:
    words = [word.lower() for word in re.findall("[A-Za-z0-9]+", request.query)]
    return [word for word in words if len(word) >= _SHORTEST_WORD] or words


def _matches(reader: MemoryReader, request: GetMemoryInput, progress: Progress) -> list[StoredNode]:
    words = _words(request)

    def is_match(node: StoredNode) -> bool:
        content = node.properties.get("content")
        if not isinstance(content, str) or _STATEMENT_LABELS.isdisjoint(node.labels):
            return False
        return any(map(content.lower().__contains__, words))

    every = reader.scan_nodes(("id", "content", "updated_at", "confidence"))
    found = filter(is_match, load.watched(every, reader.count()[0], _STAGE, progress))
    latest = heapq.nlargest(request.limit, found, _recency)
    return [node for node in latest if "id" in node.properties and _is_rated(node, request.min_confidence)]


def _recency(node: StoredNode) -> tuple[int, float]:
    """Cypher sorts a number, which its reclassify writes, above any time, and a missing value above both."""
    updated = node.properties.get("updated_at")
    seconds = epoch(updated)
    rank = 2 if updated is None else int(parse_time(as_text(updated)) is None)
    return rank, 0 if math.isnan(seconds) else seconds


def _is_rated(node: StoredNode, least: str) -> bool:
    """EngraMCP computes no rating when it recalls, so any minimum leaves only nodes with a stored one."""
    stored, minimum = Rating.parse(node.properties.get("confidence")), Rating.parse(least)
    if least == "F6" or not (stored and minimum):
        return least == "F6"
    return stored.reliability <= minimum.reliability and stored.credibility <= minimum.credibility


def _told_along(graph: Graph, rows: list[int], depth: int) -> Iterator[tuple[str, Mask]]:
    links = graph.typed(LinkType.CONTRADICTS)
    links = links[graph.links.resolution[links] == Resolution.UNRESOLVED.value]
    start, end, matched = graph.links.start[links], graph.links.end[links], graph.mask(rows)
    yield "as a contradiction", graph.mask(np.concatenate([end[matched[start]], start[matched[end]]]))
    chained = matched
    for _ in range(depth):
        chained = chained | graph.mask(graph.touching(*_CHAIN_LINKS).step(np.flatnonzero(chained)))
    yield "in a causal chain", chained & ~graph.nodes.forgotten
