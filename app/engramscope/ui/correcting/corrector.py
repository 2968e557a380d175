"""Enables the corrections that suit the selection, opens their dialogs, and reports each write."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from engramscope.corrections.actions import ACTIONS
from engramscope.corrections.preview import Preview
from engramscope.corrections.restatements import newly_forgotten
from engramscope.memory.columns import Rows
from engramscope.memory.journal import REDO, UNDO, Entry
from engramscope.memory.wording import counted
from engramscope.ui.commands import Command
from engramscope.ui.correcting import addition_proposals as additions
from engramscope.ui.correcting import shape_proposals  # noqa: F401  (Importing it fills MENU_ITEMS.)
from engramscope.ui.correcting import status_proposals as statuses
from engramscope.ui.correcting.dialog import CorrectionDialog
from engramscope.ui.correcting.proposal import MENU_ITEMS, Proposal
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Workbench
from engramscope.workspace.enforcement import unforgotten_requests
from engramscope.workspace.receipts import Receipt

_HEIGHT, _WIDTH = 620, 470
_PICKING_WIDTH = 640
"""A dialog that lists claims to choose from is wider, so that they can be read."""


class Corrector(QObject):
    previewed = Signal(CorrectionDialog)

    def __init__(self, session: Session, owner: QWidget) -> None:
        super().__init__(owner)
        self._session, self._state, self._owner = session, session.state, owner
        self.summary_of: Callable[[Entry], str] = lambda entry: entry.summary
        """Words an entry for the toast that follows a write. The side-by-side view supplies its own."""

    def commands(self) -> list[Command]:
        session = self._session
        table = [
            Command(
                name,
                item.title,
                f"Correct/{item.group}",
                partial(self._start, name),
                item.shortcut,
                partial(self._allows, name),
            )
            for name in ACTIONS
            if (item := MENU_ITEMS.get(name))
        ]
        return [
            *table,
            Command(
                "withhold",
                "Withhold from exports too…",
                "Correct/status",
                lambda: self.open(statuses.withhold(self._state.rated, self._withholdable())),
                enabled=lambda: session.offers("retract") and len(self._withholdable()),
            ),
            Command(
                "forget_earlier",
                "Make the agent forget earlier retractions…",
                "Edit/add",
                lambda: self.open(statuses.forget_earlier()),
                enabled=lambda: session.can_write and not session.is_a_copy,
            ),
            self._reversing(UNDO, "Ctrl+Z", lambda: session.journal.next_to_undo()),
            self._reversing(REDO, "Ctrl+Shift+Z; Ctrl+Y", lambda: session.journal.next_to_redo()),
            Command(
                "add_claim",
                "Add a claim…",
                "Edit/add",
                self._add_claim,
                "Ctrl+N",
                partial(session.offers, "add_claim"),
            ),
        ]

    def _reversing(self, name: str, shortcut: str, entry: Callable[[], Entry | None]) -> Command:
        def is_enabled() -> object:
            return self._session.can_write and entry()

        title = f"{name.title()}…"
        return Command(name, title, "Edit/history", lambda: self.reverse(entry()), shortcut, is_enabled, name)

    def open(self, proposal: Proposal) -> None:
        dialog = CorrectionDialog(self._session, proposal, self._owner)
        dialog.previewed.connect(lambda: self.previewed.emit(dialog))
        # The dialog lies over the inspector, so that the canvas can show what will change.
        owner = self._owner
        width = max(_PICKING_WIDTH if proposal.form.grows else _WIDTH, dialog.minimumSizeHint().width())
        dialog.resize(width, min(_HEIGHT, owner.height() - 30))
        dialog.move(owner.mapToGlobal(QPoint(owner.width() - width - 10, 10)))
        dialog.open()

    def reverse(self, entry: Entry | None) -> None:
        """Opens the dialog that undoes the entry's step, or that redoes it if it is already undone."""
        journal = self._session.journal
        if entry:
            self.open(statuses.reversal(journal.original(entry), REDO if journal.is_undone(entry) else UNDO))

    def _rows_for(self, action: str) -> Rows:
        rows, item = self._state.selected_rows, MENU_ITEMS[action]
        choose = item.choose or ACTIONS[action].suited
        return rows[:0] if item.most and len(rows) > item.most else choose(self._state.graph, rows)

    def _withholdable(self) -> Rows:
        return ACTIONS["retract"].suited(self._state.graph, self._state.selected_rows)

    def _allows(self, action: str) -> bool:
        # This runs for every action at each keystroke of a search, so the cheapest test comes first.
        return bool(self._state.selection and self._session.offers(action) and len(self._rows_for(action)))

    def _start(self, action: str) -> None:
        self.open(MENU_ITEMS[action].propose(self._state.rated, self._rows_for(action)))

    def _add_claim(self) -> None:
        self.open(additions.add_claim(self._state.rated, self._state.selected_rows))


def install_corrections(bench: Workbench) -> None:
    corrector = Corrector(bench.session, bench)
    bench.share(corrector)
    bench.commands.add(*corrector.commands())
    bench.session.committed.connect(partial(_report, bench, corrector))
    bench.started.connect(partial(_offer_forgetting, bench))


def _report(bench: Workbench, corrector: Corrector, receipt: Receipt, preview: Preview) -> None:
    entry = receipt.entry
    offer = ("Redo…" if entry.action == UNDO else "Undo…", partial(corrector.reverse, entry))
    if receipt.verified:
        summary = corrector.summary_of(entry)
        if not bench.session.is_a_copy and (forgetting := _forgetting(preview)):
            summary = f"{summary.removesuffix('.')}. {forgetting}"
        done = "Written to the copy." if bench.session.is_a_copy else "Written and verified."
        bench.toast.tell(f"{done} {summary}", offer)
    else:
        bench.toast.tell(
            f"Written, but not verified. {' '.join(receipt.differences[:4])}", offer, is_bad=True
        )


def _forgetting(preview: Preview) -> str:
    if not (forgotten := newly_forgotten(preview.changeset.changes)):
        return ""
    sentence = f"The agent has forgotten {counted(len(forgotten), 'claim')}"
    if preview.restatements or preview.changeset.forecast.uncleared:
        return f"{sentence}, but may read the same elsewhere."
    return f"{sentence}."


def _offer_forgetting(bench: Workbench) -> None:
    session, graph = bench.session, bench.session.state.graph

    def offer(count: int) -> None:
        if count:
            corrections = counted(count, "earlier correction has", "earlier corrections have")
            news = f"{bench.opened.remark or ''} {corrections} not reached the agent.".strip()
            bench.toast.tell(news, ("Make it forget…", bench.commands["forget_earlier"].trigger), aside=True)

    if session.can_write and not session.is_a_copy:
        session.tasks.read(
            "unforgotten",
            lambda progress: len(unforgotten_requests(session.workspace, graph, progress)),
            offer,
        )
