"""Narrows a graph down. The window, the command line and the export all use the same Filters."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel

from engramscope.analysis.earlier import as_of
from engramscope.analysis.provenance import dependants
from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask, Times
from engramscope.memory.graph import Graph
from engramscope.memory.rating import Rating
from engramscope.memory.vocabulary import Kind, LinkType, Status

TimeAxis = Literal["learned", "occurred"]


class Filters(BaseModel, frozen=True):
    """A node passes when it meets every filter that is set."""

    search: str = ""
    kinds: frozenset[Kind] = frozenset()
    statuses: frozenset[Status] = frozenset()
    min_rating: Rating | None = None
    ratings: frozenset[Rating] = frozenset()
    agent: str | None = None
    """This passes the agent's sources, and the claims that come from them."""
    source: str | None = None
    """This passes the source, and all that rests on it."""
    run: str | None = None
    since: float | None = None
    until: float | None = None
    time: TimeAxis = "learned"
    as_of: float | None = None
    """This passes what the memory held true at that time. The other filters then judge it as it stood."""

    @property
    def is_set(self) -> bool:
        return self.changed(search=self.search.strip()) != Filters(time=self.time)

    def changed(self, **values: object) -> "Filters":
        return self.model_copy(update=values)

    def seen_in(self, rated: RatedGraph) -> RatedGraph:
        return rated if self.as_of is None or self.as_of == rated.as_of else as_of(rated, self.as_of)

    def mask(self, rated: RatedGraph) -> Mask:
        if (then := self.seen_in(rated)) is not rated:
            return rated.graph.mask(rated.graph.rows_of(then.graph.keys(self.mask(then))))
        passing = np.ones(len(rated.graph), bool)
        for test in self._tests(rated):
            passing &= test
        return passing

    def _tests(self, rated: RatedGraph) -> Iterator[Mask]:
        graph, nodes, ratings = rated.graph, rated.graph.nodes, rated.ratings
        if self.search.strip():
            yield Query.parse(self.search).mask(rated)
        if self.kinds:
            yield np.isin(nodes.kind, list(self.kinds))
        if self.statuses:
            yield np.isin(nodes.status, list(self.statuses))
        if self.min_rating:
            yield ratings.at_least(self.min_rating)
        if self.ratings:
            wanted = [each.reliability * 10 + each.credibility for each in self.ratings]
            yield np.isin(ratings.letter * 10 + ratings.digit, wanted)
        if self.since is not None:
            yield times(graph, self.time) >= self.since
        if self.until is not None:
            yield times(graph, self.time) <= self.until
        if self.agent is not None:
            yield graph.incoming(LinkType.SOURCED_FROM).reach(np.flatnonzero(nodes.agent == self.agent), 1)
        if self.source is not None:
            yield dependants(graph).reach(graph.rows_of([self.source]))
        if self.run is not None:
            yield nodes.run == self.run


def times(graph: Graph, axis: TimeAxis) -> Times:
    return graph.nodes.learned if axis == "learned" else graph.nodes.occurred
