"""The claims that the engine retired by itself. Its model decides that, and is often wrong."""

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType

RETIRED = "retired"


def is_unchecked(graph: Graph, row: int, dismissals: Dismissals) -> bool:
    """Whether the engine retired the claim, and no analyst has agreed or done anything else with it."""
    is_open = graph.nodes.retired_by_engine[row] and not (graph.withdrawn[row] or graph.nodes.withheld[row])
    return bool(is_open) and not dismissals.covers(RETIRED, [graph.key(row)])


def with_successor(graph: Graph, row: int) -> list[int]:
    return [row, *graph.rows_of([graph.nodes.superseded_by[row]]).tolist()]


def shared_subjects(graph: Graph, rows: list[int]) -> int:
    concerns = graph.outgoing(LinkType.CONCERNS)
    return len(set(concerns[rows[0]]) & set(concerns[rows[1]])) if len(rows) > 1 else 0


def retirements(graph: Graph) -> list[list[int]]:
    """Each claim with its successor, if known. Those retired for a claim about other things come first."""
    dismissals, rows = Dismissals(graph), np.flatnonzero(graph.nodes.retired_by_engine).tolist()
    found = [with_successor(graph, row) for row in rows if is_unchecked(graph, row, dismissals)]
    return sorted(found, key=lambda pair: (len(pair) < 2, shared_subjects(graph, pair), graph.key(pair[0])))
