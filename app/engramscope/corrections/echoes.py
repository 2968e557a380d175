"""What goes on repeating the words that a step withholds."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from pydantic import BaseModel

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.redaction import Phrases
from engramscope.corrections.changes import Changes
from engramscope.corrections.withholding import REMARKS, is_recallable
from engramscope.memory.columns import Mask
from engramscope.memory.records import Node
from engramscope.memory.text import fold, same_text_key
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import LinkType

MOST_SEARCHED = 50
"""Of more texts than this, only exact repeats and the conclusions above them are looked for."""
_SHARE_OF_WORDS = 0.7
_WORD = re.compile(r"\w+")


class Echo(BaseModel, frozen=True):
    id: str
    kind: str
    text: str
    can_withhold: bool
    """A statement can be retracted and withheld too. A source or a note that quotes the words cannot."""


def newly_withheld(changes: Changes) -> list[str]:
    return [
        change.key
        for change in changes.nodes
        if "withheld_content" in (change.after or ()) and "withheld_content" not in (change.before or ())
    ]


def echoes_of(rated: RatedGraph, keys: list[str]) -> list[Echo]:
    """`rated` is the graph after the step, and `keys` are the nodes that it withholds."""
    graph = rated.graph
    rows = graph.rows_of(keys).tolist()
    told = graph.statements & ~graph.nodes.withheld
    # A source's citation is told with each claim that it has left.
    links = graph.typed(LinkType.SOURCED_FROM)
    quoting = graph.mask(graph.links.end[links[told[graph.links.start[links]]]]) & ~graph.nodes.is_bare
    found = dict.fromkeys([*_conclusions(rated, rows, told), *_repeats(rated, rows, told | quoting)])
    return [
        Echo(id=graph.key(row), kind=str(graph.kind(row)), text=graph.text(row), can_withhold=bool(told[row]))
        for row in found
    ]


def echoes_in_notes(nodes: Iterable[Node], withheld: Phrases) -> Iterator[Echo]:
    for node in filter(is_recallable, nodes):
        remarks = (str(each) for name in REMARKS for each in as_list(node.properties.get(name)))
        if any(map(withheld.are_in, remarks)):
            yield Echo(id=node.key, kind=f"notes on the {node.kind}", text=node.text, can_withhold=False)


def _conclusions(rated: RatedGraph, rows: list[int], told: Mask) -> Iterator[int]:
    """A conclusion seldom quotes a claim exactly, so most of the claim's words are enough."""
    graph = rated.graph
    above = np.flatnonzero(graph.incoming(LinkType.DERIVED_FROM).reach(rows) & told).tolist()
    if not above:
        return
    words_of = {row: frozenset(_WORD.findall(fold(graph.text(row)))) for row in (*rows, *above)}
    uses = Counter(word for upper in above for word in words_of[upper])
    # An echo can lack only so many of a claim's words, so it holds one of the few rarest.
    claims_with = defaultdict(list)
    for claim in {words_of[row] for row in rows}:
        may_lack = len(claim) - math.ceil(_SHARE_OF_WORDS * len(claim))
        for word in sorted(claim, key=uses.__getitem__)[: may_lack + 1]:
            claims_with[word].append(claim)
    for upper in above:
        words = words_of[upper]
        likely = (claim for word in words for claim in claims_with.get(word, ()))
        if any(len(words & claim) >= _SHARE_OF_WORDS * len(claim) for claim in likely):
            yield upper


def _repeats(rated: RatedGraph, rows: list[int], told: Mask) -> Iterator[int]:
    graph = rated.graph
    texts = {same_text_key(graph.text(row)) for row in rows} - {""}
    if len(texts) > MOST_SEARCHED:
        yield from (row for row in np.flatnonzero(told).tolist() if same_text_key(graph.text(row)) in texts)
        return
    folded = rated.search_index.texts
    for text in sorted(texts):
        longest = max(fold(text).split(), key=len)
        # "Berth 1" is not in "Berth 12". Scripts with no spaces have no such edges.
        whole = re.compile(rf"(?<![a-z0-9]){re.escape(text)}(?![a-z0-9])")
        likely = (row for row, each in enumerate(folded) if longest in each and told[row])
        yield from (row for row in likely if whole.search(same_text_key(graph.text(row))))
