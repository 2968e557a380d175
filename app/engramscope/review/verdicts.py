"""The requests that settle a whole dispute."""

from engramscope.analysis.disputes import Dispute, by_stake, direct_rivals, open_disputes
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.suggestions import Adviser, Suggestion
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.graph import Graph


def suggestions(rated: RatedGraph) -> list[tuple[Dispute, Suggestion]]:
    """Every open dispute with its likely winner; those on which most rests come first."""
    adviser = Adviser(rated)
    return [(each, adviser.suggest(each)) for each in by_stake(rated.graph, open_disputes(rated.graph))]


def accepting(
    graph: Graph, suggested: list[tuple[Dispute, Suggestion]], least_confidence: float, **payload: object
) -> list[CorrectionRequest]:
    """The verdicts that accept every suggestion which is at least this confident."""
    accepted = ((dispute, each.winner) for dispute, each in suggested if each.confidence >= least_confidence)
    return [
        request
        for dispute, winner in accepted
        for request in verdict_requests(graph, dispute, winner, are_all_wrong=False, **payload)
    ]


def verdict_requests(
    graph: Graph, dispute: Dispute, winner: int | None, *, are_all_wrong: bool = False, **payload: object
) -> list[CorrectionRequest]:
    """The winner beats every claim that it directly contradicts.

    With no winner, every contradiction is acknowledged or, if all are wrong, every claim loses.
    """
    if winner is None:
        links = list(dispute.links)
        ends = zip(graph.links.start[links].tolist(), graph.links.end[links].tolist(), strict=True)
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
