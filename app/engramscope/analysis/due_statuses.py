"""Works out the statuses that the evidence calls for, where another program has skipped the cascade."""

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.ratings import live_sourcing
from engramscope.memory.columns import Codes, Mask
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType, Status


def with_due_statuses(rated: RatedGraph) -> RatedGraph:
    """Returns the memory as an agent is told it, as if the cascade had been applied everywhere.

    It goes further than the cascade in one way. A conclusion also falls when its claims are all superseded,
    because it is then no more current than they are. No status is ever improved.
    """
    graph = rated.graph
    due = due_statuses(graph, passed_over=graph.gone)
    changed = np.flatnonzero(due != graph.nodes.status)
    return rated.following(graph.with_columns(status=due), changed) if len(changed) else rated


def due_statuses(graph: Graph, passed_over: Mask) -> Codes:
    """Returns each node's status after a full cascade. `passed_over` claims uphold no conclusion."""
    status, claims = graph.nodes.status.copy(), graph.is_a(Family.CLAIM)

    def worsen(rows: Mask, to: Status) -> None:
        status[rows] = np.maximum(status[rows], to.value)

    links = graph.typed(LinkType.SOURCED_FROM)
    sourced = graph.mask(graph.links.start[links[graph.is_a(Family.SOURCE)[graph.links.end[links]]]])
    worsen(claims & sourced & ~graph.mask(graph.links.start[live_sourcing(graph)]), Status.RETRACTED)
    doubted = status > Status.ACTIVE.value
    sound = claims & ~doubted & ~passed_over
    worsen(_above(graph, doubted & graph.statements), Status.CONTESTED)
    worsen(_above(graph, claims) & ~_above(graph, sound), Status.DISSOLVED)
    return status


def _above(graph: Graph, grounds: Mask) -> Mask:
    upwards, derived = graph.incoming(LinkType.DERIVED_FROM), graph.is_a(Family.DERIVED)
    next_above = upwards.step(np.flatnonzero(grounds))
    return upwards.reach(next_above[derived[next_above]], among=derived)
