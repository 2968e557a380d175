"""Entities that may be one and the same. They are only ever suggested."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.fuzz import ratio

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.text import fold
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.review.check import Check, UnderReview

ALIKE = 90
NEIGHBOURS = 3
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d+")
_FILLERS = frozenset(["the", "ltd", "limited", "inc", "llc", "gmbh", "corp", "co", "plc"])


class Duplicate(NamedTuple):
    first: int
    second: int
    why: str


class Duplicates(Check[Duplicate]):
    """Its pairs are decided in dialogs, by the commands that merge entities or keep them apart."""

    id, title = "duplicates", "Possible duplicates"
    about = "Nothing is merged until you say so."
    report_about = "Two names that may be one subject."
    importance, printed_at = 80, 10
    question, is_known_by_selection = "Are these the same?", True

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        graph, nodes, links = memory.graph, memory.graph.nodes, memory.graph.links
        rows = np.flatnonzero(graph.is_a(Family.ENTITY))
        marks = graph.typed(LinkType.POSSIBLY_SAME_AS, LinkType.MERGED_FROM)
        columns = nodes.key, nodes.kind, nodes.text, nodes.aliases, nodes.distinct_from
        return (
            rows,
            *(each[rows] for each in columns),
            links.start[marks],
            links.end[marks],
            links.type[marks],
        )

    def find(self, memory: UnderReview) -> list[Duplicate]:
        return _possible_duplicates(memory.graph)

    def rows(self, graph: Graph, item: Duplicate) -> tuple[int, int]:
        return item.first, item.second

    def describe(self, rated: RatedGraph, item: Duplicate) -> tuple[str, str]:
        return rated.graph.text(item.first), f"{rated.graph.text(item.second)} · {item.why}"

    def report_detail(self, rated: RatedGraph, item: Duplicate) -> str:
        return ""  # The report quotes both names in full.


def _possible_duplicates(graph: Graph) -> list[Duplicate]:
    links = graph.typed(LinkType.POSSIBLY_SAME_AS)
    flagged = zip(graph.links.start[links].tolist(), graph.links.end[links].tolist(), strict=True)
    links = graph.typed(LinkType.MERGED_FROM)
    merged = zip(graph.links.start[links].tolist(), graph.links.end[links].tolist(), strict=True)
    dismissed = [
        (row, graph.rows[key])
        for row in np.flatnonzero(graph.nodes.distinct_from.astype(bool)).tolist()
        for key in graph.nodes.distinct_from[row]
        if key in graph.rows
    ]
    dealt_with = {(min(pair), max(pair)) for pair in (*merged, *dismissed)}
    found = []
    for first, second in flagged:
        if first != second and (pair := (min(first, second), max(first, second))) not in dealt_with:
            dealt_with.add(pair)
            found.append(Duplicate(first, second, "flagged by the agent"))
    alike = (pair for pair in alike_names(graph) if pair not in dealt_with)
    return found + [Duplicate(*pair, "nearly the same name") for pair in alike]


def alike_names(graph: Graph) -> list[tuple[int, int]]:
    """Pairs of one kind and tenant, as only those can be merged, each with the lower row first."""
    nodes = graph.nodes
    groups: defaultdict[tuple[int, str], set[tuple[str, int]]] = defaultdict(set)
    for row in np.flatnonzero(graph.is_a(Family.ENTITY)).tolist():
        bare_names = filter(None, map(_bare, (graph.text(row), *nodes.aliases[row])))
        groups[nodes.kind[row], nodes.tenant[row]].update((bare, row) for bare in bare_names)
    pairs: set[tuple[int, int]] = set()
    for names in groups.values():
        # Sorting, forwards and backwards, brings near names together without comparing every pair.
        pairs.update(_alike_neighbours(sorted(names)))
        pairs.update(_alike_neighbours(sorted((name[::-1], row) for name, row in names)))
    return sorted(pairs)


def _bare(name: str) -> str:
    return "".join(word for word in _WORD.findall(fold(name[:200])) if word not in _FILLERS)


def _alike_neighbours(names: list[tuple[str, int]]) -> Iterator[tuple[int, int]]:
    for place, (name, row) in enumerate(names):
        for other, other_row in names[place + 1 : place + 1 + NEIGHBOURS]:
            if row != other_row and (name == other or _are_near(name, other)):
                yield min(row, other_row), max(row, other_row)


def _are_near(name: str, other: str) -> bool:
    # Flight 1007 and flight 1008 are a character apart, and different things.
    return ratio(name, other) >= ALIKE and _NUMBER.findall(name) == _NUMBER.findall(other)
