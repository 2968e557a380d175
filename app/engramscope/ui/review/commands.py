"""Installs the Review panel and its commands, and makes the Side by side view follow it."""

from collections.abc import Callable
from functools import partial

from engramscope.analysis.returned import RETURNED
from engramscope.memory.journal import UNDO
from engramscope.review.check import ReviewList
from engramscope.review.checks.junk import Junk
from engramscope.review.checks.scan import RepeatedClaims, is_sure
from engramscope.review.weigher import Weigher
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import KEYS_ONLY, Command
from engramscope.ui.correcting.corrector import Corrector
from engramscope.ui.correcting.finding_proposals import (
    accept_suggestions,
    clear_junk,
    enforcement,
    merge_repeats,
    repairing,
)
from engramscope.ui.correcting.proposal import Proposal
from engramscope.ui.disputes.view import DisputeView
from engramscope.ui.review.comparison import SideBySide, is_entity_pair
from engramscope.ui.review.panel import ReviewPanel
from engramscope.ui.session.session import Session
from engramscope.ui.shell.palette import PaletteItem
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.workspace.receipts import Receipt


def install_review(bench: Workbench) -> None:
    panel = ReviewPanel(bench.session, bench.part(Weigher))

    def stepping(name: str, title: str, move: Callable[[int], None], by: int, shortcut: str) -> Command:
        def run() -> None:
            bench.lists.setCurrentWidget(panel)
            move(by)

        return Command(name, title, "Go/review", run, shortcut)

    def open_list(name: str) -> None:
        panel.choose(name)
        bench.turn_to(panel)
        if panel.items.current is not None:
            panel.items.step(0)

    def go_past_the_lists() -> None:
        if panel.items.count:
            bench.toast.tell("That was the last item, and no other queue holds anything.")
        else:
            bench.commands.run("grade_origins")

    bench.add_list(Pane("review", "Review", panel, "Ctrl+1", "Review queues", leads_views=True))
    bench.commands.add(
        Command(
            "select_list", "Select the whole review list", "Edit/select", panel.select_all, "Ctrl+Shift+A"
        ),
        stepping("next_item", "Next item to review", panel.step, 1, "J"),
        stepping("previous_item", "Previous item to review", panel.step, -1, "K"),
        stepping("next_list", "Next queue", panel.titles.step, 1, "Shift+J"),
        stepping("previous_list", "Previous queue", panel.titles.step, -1, "Shift+K"),
        *_for_whole_lists(bench.session, panel, bench.part(Corrector)),
    )
    bench.palette_sources.append(
        lambda: [PaletteItem(f"Review: {each.title}", "", partial(open_list, each.id)) for each in panel.all]
    )
    bench.offer_context_menu(panel.items)
    bench.started.connect(panel.recount)
    panel.add_links(bench.commands)
    panel.counted.connect(bench.commands.refresh)
    panel.exhausted.connect(go_past_the_lists)
    _lead_side_by_side(bench, panel)


def _lead_side_by_side(bench: Workbench, panel: ReviewPanel) -> None:
    state, view, disputes = bench.session.state, bench.part(SideBySide), bench.part(DisputeView)

    def show_item(review_list: ReviewList) -> None:
        if review_list.check.question:
            bench.views.setCurrentWidget(view)
            if review_list.id == RETURNED and is_entity_pair(state):
                # The entity that stayed goes on the left, since a merge is into the left.
                state.select(state.selection[::-1])
            disputes.take_up(state.selection, panel.lead)
        elif view.isVisible():
            bench.views.setCurrentIndex(0)

    def move_on(receipt: Receipt) -> None:
        entry = receipt.entry
        verdict = disputes.given.get(entry.step)
        if entry.step == entry.sequence:
            panel.advance_after_correction()
        elif verdict and entry.action == UNDO and disputes.isVisible():
            panel.return_to(verdict.claims)

    panel.visited.connect(show_item)
    bench.part(Canvas).pair_opened.connect(partial(bench.turn_to, view))
    bench.session.committed.connect(move_on)
    disputes.settled.connect(panel.advance_after_verdict)


def _for_whole_lists(session: Session, panel: ReviewPanel, corrector: Corrector) -> list[Command]:
    def junk() -> list[str]:
        return [finding.ids[0] for each in panel.all if each.id == Junk.id for finding in each.found]

    def command(
        name: str,
        title: str,
        propose: Callable[[], Proposal],
        has_work: Callable[[], object],
        shortcut: str = "",
        menu: str = "Edit/add",
    ) -> Command:
        def is_enabled() -> object:
            return session.can_write and has_work()

        return Command(name, title, menu, lambda: corrector.open(propose()), shortcut, is_enabled)

    return [
        command(
            "accept_suggestions",
            "Accept the confident suggestions…",
            lambda: accept_suggestions(session.state.rated),
            lambda: len(session.state.graph.open_contradictions),
            "Ctrl+Shift+Y",
        ),
        command(
            "merge_repeats",
            "Merge all sure repeats…",
            lambda: merge_repeats(RepeatedClaims().sure(session.state.graph, session.scan.findings)),
            lambda: any(map(is_sure, session.scan.findings)),
            "Ctrl+Shift+M",
        ),
        command(
            "clear_junk", "Make the agent forget all junk…", lambda: clear_junk(junk()), junk, menu=KEYS_ONLY
        ),
        command("enforce", "Enforce earlier corrections…", enforcement, lambda: True, "Ctrl+Shift+E"),
        command("repair", "Repair damaged records…", repairing, lambda: panel.can_repair),
    ]
