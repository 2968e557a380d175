"""Entities that may be one and the same. They are only ever suggested."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.fuzz import ratio

from engramscope.analysis.search import fold
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType

ALIKE = 90
NEIGHBOURS = 3
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d+")
_FILLERS = frozenset(["the", "ltd", "limited", "inc", "llc", "gmbh", "corp", "co", "plc"])


class Duplicate(NamedTuple):
    first: int
    second: int
    why: str


def possible_duplicates(graph: Graph, alike: list[tuple[int, int]]) -> list[Duplicate]:
    links = graph.typed(LinkType.POSSIBLY_SAME_AS)
    flagged = zip(graph.links.start[links].tolist(), graph.links.end[links].tolist(), strict=True)
    found: dict[frozenset[int], Duplicate] = {}
    for pairs, why in ((flagged, "flagged by the agent"), (alike, "nearly the same name")):
        for first, second in pairs:
            is_decided = graph.key(second) in graph.nodes.distinct_from[first]
            if (
                first != second
                and not is_decided
                and second not in graph.touching(LinkType.MERGED_FROM)[first]
            ):
                found.setdefault(frozenset((first, second)), Duplicate(first, second, why))
    return list(found.values())


def alike_names(graph: Graph) -> list[tuple[int, int]]:
    """Sorting the names, forwards and backwards, brings near ones together without comparing every pair."""
    rows = np.flatnonzero(graph.is_a(Family.ENTITY)).tolist()
    names = [
        (bare, row)
        for row in rows
        for name in (graph.text(row), *graph.nodes.aliases[row])
        if (bare := _bare(name))
    ]
    backwards = [(name[::-1], row) for name, row in names]
    return sorted({*_alike_neighbours(sorted(names)), *_alike_neighbours(sorted(backwards))})


def _bare(name: str) -> str:
    return "".join(word for word in _WORD.findall(fold(name[:200])) if word not in _FILLERS)


def _alike_neighbours(names: list[tuple[str, int]]) -> Iterator[tuple[int, int]]:
    for place, (name, row) in enumerate(names):
        for other, other_row in names[place + 1 : place + 1 + NEIGHBOURS]:
            # Flight 1007 and flight 1008 are a character apart, and different things.
            if (
                row != other_row
                and ratio(name, other) >= ALIKE
                and _NUMBER.findall(name) == _NUMBER.findall(other)
            ):
                yield min(row, other_row), max(row, other_row)
