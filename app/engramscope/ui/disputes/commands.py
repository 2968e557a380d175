"""Installs the Side by side view, and the commands that give a verdict."""

from functools import partial

from engramscope.memory.journal import Entry
from engramscope.review.outcomes import CHANGED, KEYS, NEITHER, SAME, SIDES_WITH_KEYS, STANDS, for_side
from engramscope.review.weigher import Weigher
from engramscope.ui.commands import KEYS_ONLY, Command
from engramscope.ui.correcting.corrector import Corrector
from engramscope.ui.disputes.view import DisputeView
from engramscope.ui.review.comparison import SideBySide, is_entity_pair
from engramscope.ui.shell.workbench import Pane, Workbench

_OUTCOME_TITLES = {
    CHANGED: "It changed",
    SAME: "They are the same",
    NEITHER: "Neither is right",
    STANDS: "All stand, or not a problem",
}


def install_side_by_side(bench: Workbench) -> None:
    state, weigher = bench.session.state, Weigher(bench.session.scan.similar)
    disputes = DisputeView(bench.session, weigher, bench.commands)
    view = SideBySide(state, bench.commands, disputes)

    def can_swap() -> bool:
        return is_entity_pair(state) or disputes.can_swap

    def swap() -> None:
        if is_entity_pair(state):
            state.select(state.selection[::-1])
        else:
            disputes.swap()

    def summary_of(entry: Entry) -> str:
        verdict = disputes.given.get(entry.step)
        return verdict.wording if verdict and entry.step == entry.sequence else entry.summary

    bench.share(weigher)
    bench.share(disputes)
    bench.add_view(Pane("weigh", "Side by side", view, "D", needs_selection=True))
    bench.commands.add(
        Command("swap", "Swap the two sides", "Edit/select", swap, "S", can_swap), *_verdicts(disputes)
    )
    bench.part(Corrector).summary_of = summary_of
    bench.toast.keep_clear_of(disputes.foot)
    bench.digit_repeated.connect(disputes.hold_off)
    disputes.shown.connect(bench.commands.refresh)


def _verdicts(disputes: DisputeView) -> list[Command]:
    def outcome(name: str, title: str, key: str, menu: str = "Correct/verdict") -> Command:
        return Command(name, title, menu, partial(disputes.settle, name), key, partial(disputes.allows, name))

    def side(number: int) -> Command:
        # Only the first two are in a menu; the cards name the other keys.
        menu = "Correct/verdict" if number < 3 else KEYS_ONLY
        key = str(number) if number <= SIDES_WITH_KEYS else ""
        return outcome(for_side(number), f"Side {number} is right", key, menu)

    return [
        *map(side, range(1, 10)),
        *(outcome(name, title, KEYS[name]) for name, title in _OUTCOME_TITLES.items()),
        Command(
            "verdict_reason",
            "Give a reason for the verdict",
            "Correct/verdict",
            disputes.reason.setFocus,
            "Y",
            lambda: disputes.can_settle,
        ),
    ]
