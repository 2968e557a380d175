"""Works out which of a claim's sources are independent witnesses, and which only echo one another."""

from collections.abc import Sequence

import numpy as np

from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.origin_keys import UNNAMED, page_of
from engramscope.memory.vocabulary import Family, LinkType

CITATION_HOPS = 10
THROUGH_AGENT = " agent "
"""This prefix marks an agent's name in a lineage. No ref starts with a space, so none can clash."""


class Independence:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._cites = graph.outgoing(LinkType.CITES)
        self._lineages: dict[int, frozenset[int | str]] = {}

    def sources_of(self, claim: int) -> list[int]:
        """Returns the claim's sources, including those that are retracted."""
        family = self._graph.nodes.family
        linked = self._graph.outgoing(LinkType.SOURCED_FROM)[claim]
        return [row for row in linked if family[row] == Family.SOURCE.value]

    def lineage(self, source: int) -> frozenset[int | str]:
        """Returns the source, all that it cites within CITATION_HOPS, and their refs.

        Two sources are dependent if their lineages overlap.
        """
        if source not in self._lineages:
            seen = frontier = {source}
            for _ in range(CITATION_HOPS):
                frontier = {cited for row in frontier for cited in self._cites[row]} - seen
                if not frontier:
                    break
                seen = seen | frontier
            refs = {self._shared_name(row) for row in seen} - {""}
            self._lineages[source] = frozenset(seen | refs)
        return self._lineages[source]

    def _shared_name(self, source: int) -> str:
        """Names the page that a source refers to. A bare source is named for its agent, whom it repeats."""
        nodes = self._graph.nodes
        if nodes.is_bare[source]:
            return THROUGH_AGENT + (str(nodes.agent[source]).strip().casefold() or UNNAMED)
        return page_of(nodes.ref[source] or nodes.text[source])

    def groups(self, sources: Sequence[int]) -> list[list[int]]:
        """Groups the sources that depend on one another. A retracted source can still join two others."""
        leader = {source: source for source in sources}

        def leader_of(source: int) -> int:
            while leader[source] != source:
                leader[source] = leader[leader[source]]
                source = leader[source]
            return source

        first_with: dict[int | str, int] = {}
        for source in sources:
            for shared in self.lineage(source):
                first = first_with.setdefault(shared, source)
                if first != source:
                    leader[leader_of(source)] = leader_of(first)
        groups: dict[int, list[int]] = {}
        for source in sources:
            groups.setdefault(leader_of(source), []).append(source)
        return list(groups.values())

    def witnesses(self, claim: int) -> list[list[int]]:
        """Returns the claim's live sources, one list for each independent group."""
        return self.live_groups(self.sources_of(claim))

    def live_groups(self, sources: Sequence[int]) -> list[list[int]]:
        live = ([row for row in group if not self._graph.withdrawn[row]] for group in self.groups(sources))
        return [group for group in live if group]

    def entangled(self) -> Mask:
        """Marks the sources that may depend on another. Any other source is a group by itself."""
        graph = self._graph
        found = graph.touching(LinkType.CITES).degree > 0
        first_with: dict[str, int] = {}
        rows = np.flatnonzero(graph.is_a(Family.SOURCE))
        for row in rows.tolist():
            if (ref := self._shared_name(row)) and first_with.setdefault(ref, row) != row:
                found[row] = found[first_with[ref]] = True
        return np.asarray(found)


def citing_sources(graph: Graph, rows: Rows) -> Rows:
    """Returns the other live sources that cite these, directly or through further citations."""
    citing = graph.incoming(LinkType.CITES).reach(rows, CITATION_HOPS)
    return np.flatnonzero(citing & graph.is_a(Family.SOURCE) & ~graph.mask(rows) & ~graph.withdrawn)
