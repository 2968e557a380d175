"""Lists the claims that are recorded as contradicting each other, and builds verdicts on them."""

import threading
from collections.abc import Iterator, Sequence

import numpy as np

from engramscope.analysis.disputes import (
    Dispute,
    by_stake,
    direct_rivals,
    dispute_around,
    open_disputes,
    settled_disputes,
    stake,
)
from engramscope.analysis.dossiers import in_time_order
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import contrast, sides_of
from engramscope.analysis.suggestions import Adviser, Suggestion
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import counted
from engramscope.review.check import Check, Queue, UnderReview
from engramscope.review.outcomes import NEITHER, STANDS, for_side, it_changed
from engramscope.review.weighing import MOST_SIDES, Outcome, Weighing

SIDES_NAMED = 4


class DisputeCheck(Check[Dispute]):
    question = "Which is right?"
    is_known_by_selection = True

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        graph, links = memory.graph, memory.graph.links
        return graph.nodes.key, links.start, links.end, links.type, graph.open_contradictions

    def rows(self, graph: Graph, item: Dispute) -> Sequence[int]:
        return item.claims

    def describe(self, rated: RatedGraph, item: Dispute) -> tuple[str, str]:
        graph, claims = rated.graph, item.claims
        return graph.text(claims[0]), " · ".join(filter(None, in_brief(graph, claims)))


def in_brief(graph: Graph, claims: Sequence[int]) -> tuple[str, str]:
    """Says where the sides of a dispute differ, and how much rests on them, if anything does."""
    differences = contrast([graph.text(claim) for claim in claims[:SIDES_NAMED]])
    if len(claims) > SIDES_NAMED:
        differences += " or …"
    at_stake = stake(graph, claims)
    return differences, f"{counted(at_stake, 'conclusion')} at stake" if at_stake else ""


class OpenDisputes(DisputeCheck):
    id, title = "disputes", "Open disputes"
    queue = Queue.CONTRADICTIONS
    about = "Most conclusions at stake come first."
    report_about = "Claims that are recorded as contradicting each other, with no verdict yet."
    importance, printed_at = 170, 1
    dossier_label = "Open dispute"
    bulk_command = "accept_suggestions", "Accept suggestions…"

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._advising: tuple[RatedGraph, Adviser] | None = None

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        graph = memory.graph
        return *super().inputs(memory), graph.withdrawn[graph.links.start[graph.typed(LinkType.DERIVED_FROM)]]

    def find(self, memory: UnderReview) -> list[Dispute]:
        return by_stake(memory.graph, open_disputes(memory.graph))

    def report_detail(self, rated: RatedGraph, item: Dispute) -> str:
        return ""  # The report quotes every side in full.

    def involving(self, memory: UnderReview, claims: Mask) -> Iterator[list[int]]:
        graph, links = memory.graph, memory.graph.open_contradictions
        pairs = np.unique(np.sort(graph.ends(links), axis=0), axis=1).T
        return (in_time_order(graph, pair) for pair in pairs[claims[pairs].any(axis=1)])

    def weigh(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
        dispute = dispute_around(rated.graph, rows)
        if dispute is None:
            return None
        suggestion = self._suggest(rated, dispute) if dispute.is_open else None
        sides = sides_of(rated, dispute)
        if suggestion:
            sides.sort(key=lambda side: suggestion.place(side.row))
        else:
            sides.sort(key=lambda side: side.outcome != "won")
        claims = [side.row for side in sides]
        return Weighing(rated, self, claims, sides, dispute.is_open, "", dispute, suggestion)

    def _suggest(self, rated: RatedGraph, dispute: Dispute) -> Suggestion:
        """Suggests a winner. The Adviser is kept until the graph changes, as it replays every verdict."""
        with self._lock:
            if self._advising is None or self._advising[0] is not rated:
                self._advising = rated, Adviser(rated)
            return self._advising[1].suggest(dispute)

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        graph, dispute = weighing.rated.graph, weighing.dispute
        assert dispute is not None

        def right(winner: int) -> Outcome:
            requests = verdict_requests(graph, dispute, winner)
            return Outcome("This one is right", f"{weighing.quoted(winner)} is right.", requests)

        first, is_pair = weighing.quoted(weighing.claims[0]), len(weighing.claims) == 2
        return {
            **{for_side(number): right(row) for number, row in enumerate(weighing.claims[:MOST_SIDES], 1)},
            NEITHER: Outcome(
                "Neither is right" if is_pair else "None is right",
                f"{first} and its rivals are all wrong.",
                verdict_requests(graph, dispute, None, are_all_wrong=True),
            ),
            STANDS: Outcome(
                "Both stand" if is_pair else "All stand",
                f"{first} and its rivals all stand.",
                verdict_requests(graph, dispute, None),
                "Closed, with no winner",
            ),
            **it_changed(weighing),
        }


class SettledDisputes(DisputeCheck):
    id, title = "settled", "Settled disputes"
    about = "Decided, acknowledged, or closed by a retraction."
    importance, printed_at = 0, 13

    def find(self, memory: UnderReview) -> list[Dispute]:
        return settled_disputes(memory.graph)


def suggestions(rated: RatedGraph) -> list[tuple[Dispute, Suggestion]]:
    adviser = Adviser(rated)
    return [(each, adviser.suggest(each)) for each in by_stake(rated.graph, open_disputes(rated.graph))]


def accepting(
    graph: Graph, suggested: list[tuple[Dispute, Suggestion]], least_confidence: float, reason: str
) -> list[CorrectionRequest]:
    return [
        request
        for dispute, each in suggested
        if each.confidence >= least_confidence
        for request in verdict_requests(graph, dispute, each.winner, reason=reason)
    ]


def verdict_requests(
    graph: Graph, dispute: Dispute, winner: int | None, *, are_all_wrong: bool = False, **payload: object
) -> list[CorrectionRequest]:
    """Builds the requests by which the winner beats every claim that it directly contradicts.

    With no winner, every contradiction is acknowledged or, if all are wrong, every claim loses.
    """
    if winner is None:
        ends = graph.pairs(np.array(dispute.links, np.intp))
        pairs = list({frozenset(pair): pair for pair in ends}.values())
        outcome = "neither" if are_all_wrong else "acknowledged"
    else:
        pairs = [(winner, rival) for rival in direct_rivals(graph, dispute, winner)]
        outcome = "target_wins"
    return [
        CorrectionRequest(
            target_id=graph.key(target),
            action="resolve_contradiction",
            payload={**payload, "other_id": graph.key(other), "outcome": outcome},
        )
        for target, other in pairs
    ]
