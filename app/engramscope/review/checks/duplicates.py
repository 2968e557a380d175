"""Lists entities that may be one and the same. They are never merged without the analyst."""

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
from engramscope.review.check import Check, Queue, UnderReview

ALIKE = 90
NEIGHBOURS = 3
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d+")
_FILLERS = frozenset(["the", "ltd", "limited", "inc", "llc", "gmbh", "corp", "co", "plc"])
_NAME_PART = re.compile(r"[^\s_.-]+")
_TITLES = frozenset(
    ["mr", "mrs", "ms", "miss", "dr", "doctor", "prof", "professor", "sir", "dame", "captain", "capt", "rev"]
)
_SORTS_OF_THING = frozenset(
    [
        "app",
        "application",
        "library",
        "operator",
        "platform",
        "project",
        "server",
        "service",
        "system",
        "tool",
    ]
)
"""A name means the same with or without one of these at its end."""
_MINOR_WORDS = frozenset(["of", "and", "for", "&"])
_SHORTEST_ACRONYM = 3


class Duplicate(NamedTuple):
    first: int
    second: int
    why: str


class Duplicates(Check[Duplicate]):
    """Has no outcomes, since the dialogs that merge entities or keep them apart decide its pairs."""

    id, title = "duplicates", "Possible duplicates"
    queue = Queue.REPEATS
    about = "Nothing is merged until you say so."
    report_about = "Two names that may be one subject."
    importance, printed_at = 80, 10
    question, is_known_by_selection = "Are these the same?", True

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        graph, nodes = memory.graph, memory.graph.nodes
        rows = np.flatnonzero(graph.is_a(Family.ENTITY))
        marks = graph.typed(LinkType.POSSIBLY_SAME_AS, LinkType.MERGED_FROM)
        names = nodes.key, nodes.text, nodes.aliases, nodes.distinct_from
        sorts = nodes.kind, nodes.tenant, nodes.is_person
        return rows, *(each[rows] for each in (*names, *sorts)), *graph.ends(marks), graph.links.type[marks]

    def find(self, memory: UnderReview) -> list[Duplicate]:
        graph = memory.graph
        merged = graph.pairs(graph.typed(LinkType.MERGED_FROM))
        dismissed = [
            (row, graph.rows[key])
            for row in np.flatnonzero(graph.nodes.distinct_from.astype(bool)).tolist()
            for key in graph.nodes.distinct_from[row]
            if key in graph.rows
        ]
        flagged = graph.pairs(graph.typed(LinkType.POSSIBLY_SAME_AS))
        candidates = [
            *(Duplicate(*pair, "flagged by the agent") for pair in flagged),
            *(Duplicate(*pair, "nearly the same name") for pair in alike_names(graph)),
            *_short_names(graph),
        ]
        seen, found = set(map(frozenset, (*merged, *dismissed))), []
        for each in candidates:
            if each.first != each.second and (pair := frozenset((each.first, each.second))) not in seen:
                seen.add(pair)
                found.append(each)
        return found

    def rows(self, graph: Graph, item: Duplicate) -> tuple[int, int]:
        return item.first, item.second

    def describe(self, rated: RatedGraph, item: Duplicate) -> tuple[str, str]:
        return rated.graph.text(item.first), f"{rated.graph.text(item.second)} · {item.why}"

    def report_detail(self, rated: RatedGraph, item: Duplicate) -> str:
        return ""  # The report quotes both names in full.


def _short_names(graph: Graph) -> Iterator[Duplicate]:
    """Pairs a full name with its short form. A form that fits two full names is left alone."""
    nodes, entities = graph.nodes, np.flatnonzero(graph.is_a(Family.ENTITY)).tolist()
    words = {row: _name_parts(graph.text(row)) for row in entities}
    fuller: defaultdict[tuple[object, ...], dict[str, int]] = defaultdict(dict)
    for row, parts in words.items():
        for short in _short_forms(parts, is_person=nodes.is_person[row]):
            whole = fold(" ".join(part for part in parts if fold(part) not in _TITLES))
            fuller[nodes.kind[row], nodes.tenant[row], nodes.is_person[row], short][whole] = row
    for row, parts in words.items():
        name = " ".join(parts)
        forms = {fold(name): "a short form of the name"}
        if name.isupper():
            forms[name.replace(" ", "")] = "its initials"
        for form, why in forms.items():
            fits = fuller.get((nodes.kind[row], nodes.tenant[row], nodes.is_person[row], form), {})
            if len(fits) == 1:
                yield from (Duplicate(full, row, why) for full in fits.values())


def _name_parts(name: str) -> list[str]:
    return [part for part in _NAME_PART.findall(name[:200]) if fold(part) not in _FILLERS]


def _short_forms(parts: list[str], *, is_person: bool) -> Iterator[str]:
    """Yields the short forms of a name. Initials come in capitals, and every other form is folded."""
    words = [fold(part) or part for part in parts]
    if len(words) < 2 or max(map(len, words)) == 1:
        return
    if words[0] in _TITLES:
        words, parts = words[1:], parts[1:]
        yield " ".join(words)
    if words[-1] in _SORTS_OF_THING:
        yield " ".join(words[:-1])
    # "Ann's mother" is no fuller name for Ann.
    is_possessive = any(word.endswith("'s") for word in words)
    if is_person and len(words) > 1 and not is_possessive and all(part[0].isupper() for part in parts):
        yield from (words[0], words[-1])
        if len(words) > 2:
            yield f"{words[0]} {words[-1]}"
    for initials in (words, [word for word in words if word not in _MINOR_WORDS]):
        if len(initials) >= _SHORTEST_ACRONYM:
            yield "".join(word[0] for word in initials).upper()


def alike_names(graph: Graph) -> list[tuple[int, int]]:
    """Pairs entities of one kind and tenant that have nearly equal names, the lower row first.

    Entities that differ in kind or tenant cannot be merged.
    """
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
