"""Lists the claims that the engine retired by itself. Its model decides that, and is often wrong."""

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import quoted
from engramscope.review.check import Check, Queue, UnderReview
from engramscope.review.outcomes import STANDS, for_side, one_request
from engramscope.review.weighing import Outcome, Weighing, sides_among


class Retired(Check[list[int]]):
    id, title = "retired", "Superseded by the engine"
    queue = Queue.OUTDATED
    about = "The engine took these for outdated. Reinstate any that are still true."
    importance, printed_at = 160, 3
    question, is_known_by_selection = "Is this really outdated?", True

    def applies_to(self, graph: Graph) -> bool:
        return bool(graph.nodes.retired_by_engine.any())

    def find(self, memory: UnderReview) -> list[list[int]]:
        return retirements(memory.graph)

    def rows(self, graph: Graph, item: list[int]) -> list[int]:
        return item

    def describe(self, rated: RatedGraph, item: list[int]) -> tuple[str, str]:
        graph, (old, *later) = rated.graph, item
        if later:
            return graph.text(old), f"for {quoted(graph.text(later[0]), 80)}"
        has_successor = graph.nodes.superseded_by[old]
        return graph.text(old), "for a claim that is not shown" if has_successor else "for no known claim"

    def weigh(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
        """Weighs a claim that the engine retired, if the rows are exactly it and any successor."""
        graph = rated.graph
        for row in rows[graph.nodes.retired_by_engine[rows]].tolist() if len(rows) <= 2 else ():
            claims = _with_successor(graph, row)
            if set(claims) == set(rows.tolist()) and _is_unchecked(graph, row, Dismissals(graph)):
                return Weighing(rated, self, claims, sides_among(rated, claims), True, _reason(graph, claims))
        return None

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        key, claim = weighing.keys[0], weighing.quoted(weighing.claims[0])
        return {
            for_side(1): one_request("Reinstate it", f"{claim} is current again.", "reinstate", key),
            STANDS: one_request(
                "It is outdated",
                f"{claim} stays superseded.",
                "dismiss_finding",
                key,
                "Not listed again",
                kind=self.id,
            ),
        }


def _reason(graph: Graph, claims: list[int]) -> str:
    if len(claims) == 1:
        has_successor = graph.nodes.superseded_by[claims[0]]
        return "Its successor is not shown." if has_successor else "No successor is known."
    if _shared_subjects(graph, claims):
        return "It took side 2 for its successor."
    return "It took side 2 for its successor, though they share no subject."


def _is_unchecked(graph: Graph, row: int, dismissals: Dismissals) -> bool:
    """Says whether the engine retired the claim, and no analyst has agreed or done anything else with it."""
    is_open = graph.nodes.retired_by_engine[row] and not (graph.withdrawn[row] or graph.nodes.withheld[row])
    return bool(is_open) and not dismissals.covers(Retired.id, [graph.key(row)])


def _with_successor(graph: Graph, row: int) -> list[int]:
    return [row, *graph.rows_of([graph.nodes.superseded_by[row]]).tolist()]


def _shared_subjects(graph: Graph, rows: list[int]) -> int:
    concerns = graph.outgoing(LinkType.CONCERNS)
    return len(set(concerns[rows[0]]) & set(concerns[rows[1]])) if len(rows) > 1 else 0


def retirements(graph: Graph) -> list[list[int]]:
    """Lists each unchecked claim with its successor. Those with none, or an unrelated one, come first."""
    dismissals, rows = Dismissals(graph), np.flatnonzero(graph.nodes.retired_by_engine).tolist()
    found = [_with_successor(graph, row) for row in rows if _is_unchecked(graph, row, dismissals)]
    return sorted(found, key=lambda pair: (_shared_subjects(graph, pair), len(pair), graph.key(pair[0])))
