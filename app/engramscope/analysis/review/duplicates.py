"""Entities that may be one and the same. They are only ever suggested."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.fuzz import ratio

from engramscope.memory.graph import Graph
from engramscope.memory.text import fold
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
    return found + [Duplicate(*pair, "nearly the same name") for pair in alike if pair not in dealt_with]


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
