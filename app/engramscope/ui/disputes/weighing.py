"""All that is shown about one dispute, worked out in the background."""

import threading
from dataclasses import dataclass

from engramscope.analysis.disputes import Dispute, dispute_around
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import Side, sides_of
from engramscope.analysis.suggestions import Adviser, Suggestion
from engramscope.memory.columns import Rows

MOST_SIDES = 12


@dataclass(frozen=True, eq=False)
class Weighing:
    rated: RatedGraph
    """The graph that the rows belong to, which a write may since have replaced."""
    dispute: Dispute
    sides: list[Side]
    suggestion: Suggestion | None

    @property
    def keys(self) -> tuple[str, ...]:
        """In the order of the sides."""
        return tuple(self.rated.graph.keys([side.row for side in self.sides]))

    @property
    def title(self) -> str:
        return f"{'Open' if self.dispute.is_open else 'Settled'} dispute with {len(self.sides):,} sides"


class Weigher:
    """Keeps one adviser for as long as the graph stays the same, since it replays every verdict."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._advising: tuple[RatedGraph, Adviser] | None = None

    def weigh(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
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
        return Weighing(rated, dispute, sides, suggestion)

    def _suggest(self, rated: RatedGraph, dispute: Dispute) -> Suggestion:
        with self._lock:
            if self._advising is None or self._advising[0] is not rated:
                self._advising = rated, Adviser(rated)
            return self._advising[1].suggest(dispute)
