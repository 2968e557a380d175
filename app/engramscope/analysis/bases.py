"""Sums up the claims and sources under each derived node, walking a widely shared part only once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from engramscope.analysis.ratings import Ratings
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType

MOST_SOURCES = 100
_BROAD = 8
"""What lies under a node with more grounds than this is summed up once, for all that rest on the node."""


@dataclass(frozen=True, slots=True)
class Base:
    claims: int = 0
    live_claims: int = 0
    sources: int = 0
    best_sources: tuple[int, ...] = ()
    """At most MOST_SOURCES sources are kept, the best letter first and the retracted last."""
    worst_source: int | None = None
    """This is the live source with the worst letter among those of the live claims."""


class Bases:
    def __init__(self, graph: Graph, ratings: Ratings) -> None:
        self._graph, self._letters = graph, ratings.letter
        self._below = graph.outgoing(LinkType.DERIVED_FROM)
        self._sourcing = graph.outgoing(LinkType.SOURCED_FROM)
        self._shared = cache(self._sum_up_shared)

    def of(self, derived: int) -> Base:
        claims, broad = self._walk([derived], _BROAD)
        base, shared_claims, shared_sources = self._shared(frozenset(broad))
        return self._add_claims(base, claims - shared_claims, shared_sources)

    def _sum_up_shared(self, broad: frozenset[int]) -> tuple[Base, set[int], set[int]]:
        claims, _ = self._walk(broad, len(self._graph.links.type))
        return self._add_claims(Base(), claims, set()), claims, self._sources_of(claims)

    def _walk(self, tops: Iterable[int], most_grounds: int) -> tuple[set[int], set[int]]:
        """Returns the claims under `tops`, and the derived nodes with too many grounds to walk through."""
        families, waiting = self._graph.nodes.family, list(tops)
        seen, claims, broad = set(waiting), set(), set()
        while waiting:
            for row in set(self._below[waiting.pop()]) - seen:
                seen.add(row)
                if families[row] == Family.CLAIM.value:
                    claims.add(row)
                elif families[row] == Family.DERIVED.value and self._below.degree[row] > most_grounds:
                    broad.add(row)
                elif families[row] == Family.DERIVED.value:
                    waiting.append(row)
        return claims, broad

    def _add_claims(self, base: Base, claims: set[int], counted_sources: set[int]) -> Base:
        if not claims:
            return base
        withdrawn, keys = self._graph.withdrawn, self._graph.nodes.key
        live = [claim for claim in claims if not withdrawn[claim]]
        sources = self._sources_of(claims) - counted_sources
        lending = [source for source in self._sources_of(live) if not withdrawn[source]]
        if base.worst_source is not None:
            lending.append(base.worst_source)

        def rank(source: int) -> tuple[bool, int, str]:
            return bool(withdrawn[source]), int(self._letters[source]), keys[source]

        return Base(
            base.claims + len(claims),
            base.live_claims + len(live),
            base.sources + len(sources),
            tuple(sorted([*base.best_sources, *sources], key=rank)[:MOST_SOURCES]),
            max(lending, key=rank, default=None),
        )

    def _sources_of(self, claims: Iterable[int]) -> set[int]:
        families = self._graph.nodes.family
        found = {source for claim in claims for source in self._sourcing[claim]}
        return {source for source in found if families[source] == Family.SOURCE.value}
