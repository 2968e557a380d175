"""Decides which question some selected nodes raise, and puts them side by side."""

from engramscope.analysis.dossiers import in_time_order
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import is_unlinked_pair
from engramscope.findings.finding import Finding
from engramscope.memory.columns import Rows
from engramscope.review.check import Lead
from engramscope.review.checks.disputes import OpenDisputes
from engramscope.review.checks.retired import Retired
from engramscope.review.checks.returned import Returned
from engramscope.review.checks.scan import ScanCheck, Similar
from engramscope.review.outcomes import it_changed, they_are_the_same, verdicts_on_pair
from engramscope.review.registry import all_checks
from engramscope.review.weighing import Outcome, Question, Weighing, sides_among


class AnyPair(Question):
    """Asks about two claims that the analyst has selected, and that no list holds."""

    question = "How do these two relate?"

    def weigh(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
        if not is_unlinked_pair(rated.graph, rows):
            return None
        claims = in_time_order(rated.graph, rows)
        return Weighing(rated, self, claims, sides_among(rated, claims), not rated.graph.retired[rows].any())

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        return they_are_the_same(weighing) | verdicts_on_pair(weighing) | it_changed(weighing)


class Weigher:
    def __init__(self, similar: Similar) -> None:
        self._similar = similar
        self._by_kind = {check.kind: check for check in all_checks() if isinstance(check, ScanCheck)}
        # The narrowest reading of a selection is tried first.
        self._by_selection = Retired(), Returned(), AnyPair(), OpenDisputes()

    def weigh(self, rated: RatedGraph, rows: Rows, lead: Lead = None) -> Weighing | None:
        if isinstance(lead, Finding):
            return self._by_kind[lead.kind].weigh_finding(rated, rows, lead, self._similar)
        if lead:
            return lead.weigh(rated, rows)
        return next(filter(None, (each.weigh(rated, rows) for each in self._by_selection)), None)
