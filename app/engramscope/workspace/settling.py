"""The requests that settle a whole dispute."""

from engramscope.analysis.disputes import Dispute
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.graph import Graph


def verdict_requests(
    graph: Graph, dispute: Dispute, winner: int | None, **payload: object
) -> list[CorrectionRequest]:
    """The winner beats every claim that it directly contradicts. With no winner, the conflict is acknowledged."""
    pairs = {}
    for link in dispute.links:
        start, end = int(graph.links.start[link]), int(graph.links.end[link])
        if winner in (None, start, end):
            pairs[frozenset((start, end))] = (end, start) if winner == end else (start, end)
    outcome = "acknowledged" if winner is None else "target_wins"
    return [
        CorrectionRequest(
            target_id=graph.key(target),
            action="resolve_contradiction",
            payload={**payload, "other_id": graph.key(other), "outcome": outcome},
        )
        for target, other in pairs.values()
    ]
