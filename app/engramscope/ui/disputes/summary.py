"""A dispute in brief: every side on one line, and why one is suggested."""

from collections.abc import Callable, Iterator

from engramscope.analysis.sides import Side
from engramscope.analysis.suggestions import Suggestion
from engramscope.memory.wording import counted
from engramscope.review.weighing import MOST_SIDES, Weighing
from engramscope.ui.widgets.basics import LayoutItem, column, label, paragraph, row, section
from engramscope.ui.widgets.nodes import NodeRow


def reasons(suggestion: Suggestion) -> Iterator[LayoutItem]:
    yield section("Why side 1 is suggested")
    yield paragraph(suggestion.judgement, selectable=True)
    for reason in suggestion.reasons:
        line = row(column(label("•", "muted"), None), paragraph(reason, selectable=True))
        line.setStretch(1, 1)
        yield line


def sides(weighing: Weighing, go_to: Callable[[str], None]) -> Iterator[LayoutItem]:
    shown = weighing.sides[:MOST_SIDES]
    yield section("Sides")
    yield column(
        *(NodeRow(weighing.rated, side.row, go_to, _standing(n, side)) for n, side in enumerate(shown, 1)),
        spacing=0,
    )
    if rest := len(weighing.sides) - len(shown):
        yield label(f"and {rest:,} more", "muted")


def _standing(number: int, side: Side) -> str:
    at_stake = f"{counted(len(side.dependants), 'conclusion')} at stake" if side.dependants else ""
    facts = [f"Side {number}", counted(len(side.witnesses), "independent source"), at_stake, side.outcome]
    return " · ".join(filter(None, facts))
