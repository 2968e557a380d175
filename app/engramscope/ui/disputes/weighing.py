"""All that is shown about one dispute or finding, worked out in the background."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.disputes import Dispute, dispute_around
from engramscope.analysis.dossiers import in_time_order, moments
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.review.findings import still_open
from engramscope.analysis.review.retired import RETIRED, is_unchecked, shared_subjects, with_successor
from engramscope.analysis.review.returned import RETURNED
from engramscope.analysis.sides import Side, side_of, sides_of
from engramscope.analysis.suggestions import Adviser, Suggestion
from engramscope.findings.finding import Finding, FindingKind
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType

MOST_SIDES = 12
MOST_COPIES_SHOWN, MOST_SUCCESSORS_SHOWN = 6, 2
DISPUTE, PAIR = "dispute", "pair"
"""Kinds of weighing, besides RETURNED, RETIRED and the findings. A pair is any two selected claims."""
LEAST_LIKENESS = 0.35
"""Of a later claim that is offered in place of a dated one."""
Similar = Callable[[RatedGraph, int], Sequence[tuple[int, float]]]
_QUESTIONS = {
    FindingKind.CONFLICT: "Can both be true?",
    FindingKind.CHANGE: "Did it change?",
    FindingKind.REPEAT: "Do these say the same?",
    FindingKind.DATED: "Is this still true?",
    PAIR: "How do these two relate?",
    RETURNED: "Has a retracted claim come back?",
    RETIRED: "Was the engine right to retire this?",
}


@dataclass(frozen=True, eq=False)
class Weighing:
    rated: RatedGraph
    """The graph that the rows belong to, which a write may since have replaced."""
    kind: str
    """DISPUTE, PAIR, RETURNED, RETIRED, or the kind of a finding."""
    claims: Sequence[int]
    sides: list[Side]
    """Of a large group of repeats, only the first few. A dated claim is followed by what may replace it."""
    is_open: bool
    reason: str = ""
    dispute: Dispute | None = None
    suggestion: Suggestion | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        """Of the claims, in the order of the sides."""
        return tuple(self.rated.graph.keys(list(self.claims)))

    @property
    def title(self) -> str:
        if self.dispute:
            return f"{'Open' if self.is_open else 'Settled'} dispute with {len(self.sides):,} sides"
        return _QUESTIONS[self.kind] if self.is_open else "Nothing is left to settle here"


def is_unlinked_pair(graph: Graph, rows: Rows) -> bool:
    """Two claims with no contradiction between them. A conclusion only pairs with a fallen one."""
    if len(rows) != 2:
        return False
    is_claim, is_derived = graph.is_a(Family.CLAIM)[rows], graph.is_a(Family.DERIVED)[rows]
    if not (is_claim | (is_derived & (graph.withdrawn[rows].sum() == 1))).all():
        return False
    return rows[1] not in graph.touching(LinkType.CONTRADICTS)[rows[0]]


class Weigher:
    """Keeps one adviser for as long as the graph stays the same, since it replays every verdict."""

    def __init__(self, similar: Similar) -> None:
        self._similar = similar
        self._lock = threading.Lock()
        self._advising: tuple[RatedGraph, Adviser] | None = None

    def weigh(self, rated: RatedGraph, rows: Rows, finding: Finding | None = None) -> Weighing | None:
        if finding:
            return self._of_finding(rated, rows, finding)
        if retirement := _of_retirement(rated, rows):
            return retirement
        if is_unlinked_pair(rated.graph, rows):
            return _of_pair(rated, rows)
        return self._of_dispute(rated, rows)

    def _of_dispute(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
        dispute = dispute_around(rated.graph, rows)
        if dispute is None:
            return None
        suggestion = self._suggest(rated, dispute) if dispute.is_open else None
        sides = sides_of(rated, dispute)
        if suggestion:
            # The suggested side is always on the key 1, and the one that its reasons compare it with on 2.
            sides.sort(key=lambda side: (side.row != suggestion.winner, side.row != suggestion.runner_up))
        else:
            sides.sort(key=lambda side: side.outcome != "won")
        claims = [side.row for side in sides]
        return Weighing(rated, DISPUTE, claims, sides, dispute.is_open, "", dispute, suggestion)

    def _of_finding(self, rated: RatedGraph, rows: Rows, finding: Finding) -> Weighing:
        graph = rated.graph
        left = still_open(graph, [finding])
        claims = graph.rows_of(left[0].ids).tolist() if left else rows.tolist()
        if finding.kind == FindingKind.CONFLICT:
            claims = in_time_order(graph, claims)
        elif finding.kind == FindingKind.REPEAT and not finding.is_exact:
            # A merge keeps one wording, and the fullest loses least.
            claims.sort(key=lambda claim: -len(graph.text(claim)))
        sides = _sides(rated, claims[:MOST_COPIES_SHOWN])
        reason = finding.reason
        if finding.kind == FindingKind.DATED and left and (later := self._successors(rated, claims[0])):
            sides += [_for_reading(side_of(rated, row, [])) for row in later]
            reason += " Beside it is what was said later on the same matter."
        return Weighing(rated, finding.kind, claims, sides, bool(left), reason)

    def _successors(self, rated: RatedGraph, claim: int) -> list[int]:
        graph = rated.graph
        rows = np.array(
            [row for row, likeness in self._similar(rated, claim) if likeness >= LEAST_LIKENESS], np.intp
        )
        is_later = moments(graph, rows) > moments(graph, np.array([claim]))
        found: list[int] = rows[is_later & ~graph.retired[rows]][:MOST_SUCCESSORS_SHOWN].tolist()
        return found

    def _suggest(self, rated: RatedGraph, dispute: Dispute) -> Suggestion:
        with self._lock:
            if self._advising is None or self._advising[0] is not rated:
                self._advising = rated, Adviser(rated)
            return self._advising[1].suggest(dispute)


def _of_retirement(rated: RatedGraph, rows: Rows) -> Weighing | None:
    """If the rows are a claim that the engine retired and the successor, or one that has none."""
    graph = rated.graph
    for row in rows[graph.nodes.retired_by_engine[rows]].tolist() if len(rows) <= 2 else ():
        claims = with_successor(graph, row)
        if set(claims) == set(rows.tolist()) and is_unchecked(graph, row, Dismissals(graph)):
            reason = (
                "Its successor is not shown." if graph.nodes.superseded_by[row] else "No successor is known."
            )
            if len(claims) > 1:
                reason = "It took side 2 for its successor"
                reason += "." if shared_subjects(graph, claims) else ", though they share no subject."
            return Weighing(rated, RETIRED, claims, _sides(rated, claims), True, reason)
    return None


def _of_pair(rated: RatedGraph, rows: Rows) -> Weighing:
    graph, claims = rated.graph, in_time_order(rated.graph, rows)
    if graph.withdrawn[rows].sum() == 1 and not graph.superseded[rows].any():
        claims.sort(key=lambda claim: not graph.withdrawn[claim])
        is_open = not Dismissals(graph).covers(RETURNED, graph.keys(rows))
        return Weighing(rated, RETURNED, claims, _sides(rated, claims), is_open)
    return Weighing(rated, PAIR, claims, _sides(rated, claims), not graph.retired[rows].any())


def _sides(rated: RatedGraph, claims: list[int]) -> list[Side]:
    sides = [side_of(rated, claim, [other for other in claims if other != claim]) for claim in claims]
    return [_for_reading(side) for side in sides]


def _for_reading(side: Side) -> Side:
    """Where most of the words differ, marking them only makes the claim hard to read."""
    text = "".join(piece for piece, _ in side.pieces)
    marked = sum(len(piece) for piece, differs in side.pieces if differs)
    pieces = side.pieces if 2 * marked <= len(text) else [(text, False)]
    # Any verdict on it was given in another dispute.
    return replace(side, pieces=pieces, outcome="")
