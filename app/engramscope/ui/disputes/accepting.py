"""Accepting every suggestion above a confidence, through the ordinary preview."""

from functools import cache

from PySide6.QtWidgets import QSpinBox

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted
from engramscope.review.checks.disputes import accepting, suggestions
from engramscope.ui.correcting.proposal import Proposal, requesting, with_reason
from engramscope.ui.widgets.form import Form, Values

USUAL_PERCENT = 90


def accept_suggestions(rated: RatedGraph) -> Proposal:
    form = Form()
    least = QSpinBox(minimum=50, maximum=95, value=USUAL_PERCENT, prefix="at least ", suffix="% confident")
    least.valueChanged.connect(form.changed)
    form.add("percent", "Those", least, least.value)
    suggested = cache(lambda: suggestions(rated))

    def requests(values: Values) -> list[CorrectionRequest]:
        if found := accepting(rated.graph, suggested(), values["percent"] / 100, reason=values["reason"]):
            return found
        best = max((each.confidence for _, each in suggested()), default=0)
        remedy = "settle a few by hand, or lower the bar"
        raise UserError(f"No suggestion is that confident (the best is {best:.0%}); {remedy}.")

    def extent(values: Values) -> str:
        accepted = sum(each.confidence >= values["percent"] / 100 for _, each in suggested())
        return f"{accepted:,} of {counted(len(suggested()), 'open dispute')}"

    advice = (
        "They are written as one step under your name. Some will be wrong, and all will count as verdicts."
    )
    return Proposal(
        "Accept",
        "the suggested winners",
        advice,
        requesting(requests),
        with_reason(form),
        can_forget=True,
        extent=extent,
    )
