"""Rebuilds the memory as of an earlier time: what it held true then, rated from its sources then."""

from dataclasses import replace

import numpy as np

from engramscope.analysis.dossiers import moments
from engramscope.analysis.due_statuses import due_statuses
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.ratings import rate
from engramscope.memory.columns import Codes, Mask, NodeColumns, Times
from engramscope.memory.graph import Graph
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType, Resolution, Status

_ONE_IMPORT_SECONDS = 600


def as_of(rated: RatedGraph, when: float) -> RatedGraph:
    """Builds the graph of that time, with new rows. Texts, sources' letters and withholding are today's."""
    today = rated.today or rated
    graph, begun = today.graph, beginnings(today.graph)
    ended = graph.superseded & ~(_endings(graph, begun) > when)
    then = _without_later_sourcing(graph, begun, when)
    status = _statuses(_before_reinstating(then, today.reinstated_after(when)), when)
    held = graph.statements & (begun <= when) & ~ended & (status < Status.RETRACTED.value)
    # A claim that is current again was past for as long as its successor stood.
    for row in np.flatnonzero(graph.nodes.fallen_successor != "").tolist():
        held[row] &= not held[graph.rows_of([graph.nodes.fallen_successor[row]])].any()
    around = then.touching().reach(np.flatnonzero(held), 1) | (begun <= when)
    then = _as_it_stood(then, status, revived=held & graph.retired).only(held | (around & ~graph.statements))
    return RatedGraph(then, rate(then), today.other_texts, today, when)


def beginnings(graph: Graph) -> Times:
    """Returns when each node began: at its date or, if it has none, when it was stored.

    Undated nodes from the first import may be of any age, so they begin at minus infinity.
    """
    begun, stored = moments(graph, np.arange(len(graph))), graph.nodes.stored
    undated = np.isnan(begun)
    first = np.fmin.reduce(stored[undated], initial=np.inf)
    return np.where(undated, np.where(stored > first + _ONE_IMPORT_SECONDS, stored, -np.inf), begun)


def _endings(graph: Graph, begun: Times) -> Times:
    """Dates the end of each superseded claim: `valid_until`, its successor's start, or `superseded_at`."""
    nodes, ends = graph.nodes, graph.nodes.valid_until.copy()
    for row in np.flatnonzero(graph.superseded & np.isnan(ends)).tolist():
        later = graph.rows.get(nodes.superseded_by[row])
        ends[row] = nodes.superseded_at[row] if later is None else begun[later]
    return ends


def _without_later_sourcing(graph: Graph, begun: Times, when: float) -> Graph:
    """Drops the links to sources that came after `when`. A claim keeps its first, so it can be rated."""
    links = graph.typed(LinkType.SOURCED_FROM)
    claims, arrived = graph.links.start[links], begun[graph.links.end[links]]
    first = np.full(len(graph), np.inf)
    np.minimum.at(first, claims, arrived)
    kept = np.ones(len(graph.links.type), bool)
    kept[links] = arrived <= np.maximum(when, first[claims])
    return Graph(graph.nodes, graph.links.take(kept), graph.rows, graph.records)


def _before_reinstating(graph: Graph, fallen: list[Node]) -> Graph:
    """Gives reinstated nodes back the statuses that they have in `fallen`, with the times of those."""
    was = NodeColumns.of(node for node in fallen if node.key in graph.rows)
    now = graph.nodes.take(rows := graph.rows_of(was.key))
    then = replace(
        now,
        status=was.status,
        retracted=was.retracted,
        contested=np.fmin(was.contested, now.contested),
        # The journal leaves out a cause that stayed the same.
        is_automatic=was.is_automatic | (now.is_automatic & np.isnan(was.retracted)),
    )
    return Graph(graph.nodes.assigned(rows, then), graph.links, graph.rows)


def _statuses(graph: Graph, when: float) -> Codes:
    """Returns each node's status at `when`, redoing the cascade. An undated decision has always stood."""
    nodes = graph.nodes
    decided = np.where(graph.withdrawn, nodes.retracted, nodes.contested)
    beneath = np.where(nodes.contested <= when, Status.CONTESTED.value, Status.ACTIVE.value)
    beneath = np.where(graph.is_a(Family.SOURCE), Status.NONE.value, beneath)
    status = np.where(nodes.is_automatic | (decided > when), beneath, nodes.status).astype(np.uint8)
    lifted = graph.with_columns(status=status)
    return np.where(nodes.is_automatic, due_statuses(lifted, passed_over=graph.mask([])), status)


def _as_it_stood(graph: Graph, status: Codes, revived: Mask) -> Graph:
    """Applies `status`, clears the retirement of the `revived` statements, and reopens their disputes."""
    nodes, links = graph.nodes, graph.links
    nodes = replace(
        nodes,
        status=status,
        forgotten=nodes.forgotten & ~revived,
        retracted=np.where(status < Status.RETRACTED.value, np.nan, nodes.retracted),
        superseded=nodes.superseded & ~revived,
        superseded_by=np.where(revived, "", nodes.superseded_by),
        retired_by_engine=nodes.retired_by_engine & ~revived,
        valid_until=np.where(revived, np.nan, nodes.valid_until),
    )
    reopened = revived[links.start] | revived[links.end]
    resolution = np.where(reopened, Resolution.UNRESOLVED.value, links.resolution).astype(np.uint8)
    return Graph(nodes, replace(links, resolution=resolution), graph.rows, graph.records)
