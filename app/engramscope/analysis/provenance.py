"""Traces where a node comes from, and what rests on it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from heapq import nsmallest

import numpy as np

from engramscope.memory.adjacency import Adjacency
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType

EVIDENCE_LINKS = (LinkType.DERIVED_FROM, LinkType.SOURCED_FROM, LinkType.CITES)
_FEWEST_SHARING, _SHARE = 10, 0.8
FAN_LIMIT, TREE_LIMIT, DEPTH_LIMIT = 12, 400, 40


class Follow(StrEnum):
    ORIGINS = "origins"
    DEPENDANTS = "dependants"
    CAUSES = "causes"
    EFFECTS = "effects"
    EARLIER = "earlier"
    LATER = "later"


# Each chain has the link types that it follows from start to end, and those that it follows backwards.
CHAINS: dict[Follow, tuple[tuple[LinkType, ...], tuple[LinkType, ...]]] = {
    Follow.ORIGINS: (EVIDENCE_LINKS, ()),
    Follow.DEPENDANTS: ((), EVIDENCE_LINKS),
    Follow.CAUSES: ((LinkType.CAUSED_BY,), (LinkType.LEADS_TO,)),
    Follow.EFFECTS: ((LinkType.LEADS_TO,), (LinkType.CAUSED_BY,)),
    Follow.EARLIER: ((LinkType.FOLLOWED,), (LinkType.PRECEDED,)),
    Follow.LATER: ((LinkType.PRECEDED,), (LinkType.FOLLOWED,)),
}


def chain(graph: Graph, follow: Follow) -> Adjacency:
    return graph.along(*CHAINS[follow])


def grounds(graph: Graph) -> Adjacency:
    return graph.outgoing(*EVIDENCE_LINKS)


def dependants(graph: Graph) -> Adjacency:
    return graph.incoming(*EVIDENCE_LINKS)


def with_origins(graph: Graph, rows: Rows | Sequence[int]) -> Mask:
    """Marks these nodes and their whole provenance: base claims, sources, citations and roots."""
    return grounds(graph).reach(rows)


def base_claims(graph: Graph, derived: int) -> Rows:
    below = graph.outgoing(LinkType.DERIVED_FROM)
    conclusions = np.flatnonzero(below.reach([derived], among=graph.is_a(Family.DERIVED)))
    return np.flatnonzero(below.reach(conclusions, 1) & graph.is_a(Family.CLAIM))


def roots(graph: Graph, row: int) -> Rows:
    cites_nothing = graph.outgoing(LinkType.CITES).degree == 0
    return np.flatnonzero(with_origins(graph, [row]) & graph.is_a(Family.SOURCE) & cites_nothing)


def shared_sources(graph: Graph) -> Mask:
    """Marks the sources of nearly every claim, such as a memory's own file, if most claims have subjects.

    A file is one source for each of its authors, so sources with the same reference count together.
    """
    claims = int(graph.is_a(Family.CLAIM).sum())
    has_subjects = 2 * len(graph.typed(LinkType.CONCERNS)) >= claims
    counts = np.bincount(graph.links.end[graph.typed(LinkType.SOURCED_FROM)], minlength=len(graph))
    rows = np.flatnonzero(counts > 1)
    refs = graph.nodes.ref[rows]
    _, groups = np.unique(np.where(refs == "", graph.nodes.key[rows], refs), return_inverse=True)
    together = np.bincount(groups, counts[rows])[groups]
    return graph.mask(rows[together >= max(_FEWEST_SHARING, _SHARE * claims)]) & has_subjects


@dataclass
class Branch:
    row: int
    branches: list["Branch"] = field(default_factory=list)
    folded: int = 0
    repeated: bool = False
    """A repeated node is followed elsewhere in the tree. This is also how a cycle ends."""
    is_root: bool = False


def trace(graph: Graph, row: int, follow: Follow = Follow.ORIGINS, fan_limit: int = FAN_LIMIT) -> Branch:
    """Builds a node's chain as a tree, which the inspector and the `why` command show."""
    adjacency = chain(graph, follow)
    top = Branch(row)
    seen, waiting, room = {row}, deque([(top, 0)]), max(TREE_LIMIT, fan_limit * 20)
    while waiting:
        branch, depth = waiting.popleft()
        further = adjacency[branch.row]
        # The order decides where a shared node is followed. Keys set it, since rows depend on the store.
        shown = nsmallest(min(fan_limit, room), further, key=graph.key) if depth < DEPTH_LIMIT else []
        room -= len(shown)
        branch.folded = len(further) - len(shown)
        for next_row in shown:
            leads_on = bool(adjacency.degree[next_row])
            is_root = follow is Follow.ORIGINS and not leads_on and graph.family(next_row) is Family.SOURCE
            branch.branches.append(Branch(next_row, repeated=leads_on and next_row in seen, is_root=is_root))
            if next_row not in seen:
                seen.add(next_row)
                waiting.append((branch.branches[-1], depth + 1))
    return top
