"""Works out which nodes are labelled first, which name a cluster, and which can be folded away."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.provenance import shared_sources
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType, Status

SMALLEST_CLUSTER = 8
FEWEST_FOLDED = 10
_FAMILY_WEIGHTS = {Family.CLAIM: 1.0, Family.DERIVED: 1.0, Family.ENTITY: 1.5, Family.SOURCE: -1.0}


class Prominence:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.is_entity = graph.is_a(Family.ENTITY)
        disputes = graph.open_contradictions
        self.disputed = np.stack([graph.links.start[disputes], graph.links.end[disputes]])
        """Each column holds the start and the end of one open contradiction."""

    def warm_up(self) -> None:
        self.importance.view()
        self.names.view()
        self.foldable.view()

    @cached_property
    def importance(self) -> NDArray[np.float32]:
        """Scores each node. Conclusions rank first, then disputes, then the most linked; sources rank low."""
        graph = self._graph
        weight = np.log1p(graph.touching().degree, dtype=np.float32)
        weight += 2 * graph.nodes.depth
        for family, extra in _FAMILY_WEIGHTS.items():
            weight += graph.is_a(family) * np.float32(extra)
        weight[self.disputed] += 3
        return np.asarray(weight - graph.retired * np.float32(2))

    @cached_property
    def names(self) -> Rows:
        """Returns the nodes that clusters are named after, the largest cluster's first.

        Each node points to its most linked neighbour, preferring an entity, if that outranks the node itself.
        An entity points to itself. The nodes whose chains of pointers end at the same node form a cluster.
        """
        graph, near = self._graph, self._graph.touching()
        is_entity, count = self.is_entity, len(graph)
        height = (near.degree + is_entity * len(near.far)) * count + np.arange(count)
        linked = np.flatnonzero(near.degree)
        best = height.copy()
        best[linked] = np.maximum.reduceat(height[near.far], near.offsets[linked])
        summits = np.where(is_entity, height, np.maximum(best, height)) % count
        while not np.array_equal(summits, further := summits[summits]):
            summits = further
        # An entity is still worth naming if all of its claims point to a more linked entity.
        sizes = np.maximum(np.bincount(summits, minlength=count), near.degree * is_entity)
        found = np.flatnonzero((sizes >= SMALLEST_CLUSTER) & (near.degree > 2))
        return found[np.argsort(-sizes[found], kind="stable")]

    @cached_property
    def lone_sources(self) -> Mask:
        """Marks the sources in good standing whose only link is to one claim."""
        graph = self._graph
        has_one_claim = graph.mask(graph.links.end[graph.typed(LinkType.SOURCED_FROM)])
        has_one_claim &= graph.touching().degree == 1
        return has_one_claim & graph.is_a(Family.SOURCE) & (graph.nodes.status <= Status.ACTIVE.value)

    @cached_property
    def foldable(self) -> Mask:
        """Marks the lone sources, and any source in good standing that nearly every claim shares."""
        graph = self._graph
        return self.lone_sources | (shared_sources(graph) & (graph.nodes.status <= Status.ACTIVE.value))

    @cached_property
    def has_crowding_sources(self) -> bool:
        """Tells whether sources crowd the picture: most claims have their own, or nearly all share one."""
        if (self.foldable & ~self.lone_sources).any():
            return True
        lone = int(self.lone_sources.sum())
        return lone >= FEWEST_FOLDED and 2 * lone >= int(self._graph.is_a(Family.CLAIM).sum())


prominence = lru_cache(maxsize=1)(Prominence)
