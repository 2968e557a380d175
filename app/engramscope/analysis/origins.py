"""Finds origins: the agents, hosts and files behind the sources. An origin can lend them its letter."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from engramscope.memory.columns import Codes, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.origin_keys import origin_keys
from engramscope.memory.own_records import ORIGIN_GRADE
from engramscope.memory.rating import letter_grade, letter_of
from engramscope.memory.vocabulary import Family, LinkType


@dataclass(frozen=True)
class Origin:
    key: str
    """The key is `agent:`, `host:`, `file:` or `source:` and then the name. `rate_origin` targets it."""
    sources: Rows
    claims: Rows
    reliability: str | None
    """This is the letter that an analyst gave the origin, if any."""

    @property
    def kind(self) -> str:
        return self.key.partition(":")[0]

    @property
    def name(self) -> str:
        return self.key.partition(":")[2]


def origins(graph: Graph) -> list[Origin]:
    """Lists the origins, most claims first. A source that an agent found on a host is under both."""
    sources, grades = defaultdict(list), origin_grades(graph)
    for row in np.flatnonzero(graph.is_a(Family.SOURCE)).tolist():
        for key in origins_of(graph, row, grades):
            sources[key].append(row)
    sourced, is_claim = graph.incoming(LinkType.SOURCED_FROM), graph.is_a(Family.CLAIM)
    found = []
    for key, rows in sources.items():
        claims = sourced.step(rows)
        letter = letter_of(grades[key]) if key in grades else None
        found.append(Origin(key, np.array(rows), claims[is_claim[claims]], letter))
    return sorted(found, key=lambda origin: (-len(origin.claims), origin.key))


def origins_of(graph: Graph, source: int, graded: Container[str] = ()) -> list[str]:
    nodes = graph.nodes
    return origin_keys(nodes.place[source], nodes.agent[source], nodes.text[source], graded)


def is_origin(graph: Graph, key: str) -> bool:
    sources = np.flatnonzero(graph.is_a(Family.SOURCE)).tolist()
    return any(key in origins_of(graph, row, {key}) for row in sources)


def origin_grades(graph: Graph) -> dict[str, int]:
    records = (each.properties for each in graph.records.values())
    return {
        str(found.get("origin")): grade
        for found in records
        if found.get("record") == ORIGIN_GRADE and (grade := letter_grade(found.get("reliability")))
    }


def grading_origin(graph: Graph, source: int, grades: dict[str, int]) -> str | None:
    """Returns the origin that lends the source its letter. An analyst's rating of the source overrides it."""
    if graph.nodes.is_decided[source]:
        return None
    return next((key for key in origins_of(graph, source, grades) if key in grades), None)


def letters_in_force(graph: Graph) -> Codes:
    """Returns `nodes.reliability`, with the origins' letters in place of what the engine stored."""
    if not (grades := origin_grades(graph)):
        return graph.nodes.reliability
    letters = graph.nodes.reliability.copy()
    for row in np.flatnonzero(graph.is_a(Family.SOURCE)).tolist():
        if origin := grading_origin(graph, row, grades):
            letters[row] = grades[origin]
    return letters
