"""The History panel, which lists the journal's entries and can undo, redo or export them."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engramscope.atomic_files import write_whole
from engramscope.memory.journal import EMPTIED, ERASE, Entry
from engramscope.memory.progress import Progress
from engramscope.memory.times import epoch, show_time
from engramscope.memory.wording import counted, one_line
from engramscope.ui.correcting.corrector import Corrector
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.widgets.basics import button, column, framed, paragraph, row, say
from engramscope.ui.widgets.dialogs import choose_file_to_save
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.exports.history import HistoryFormat, export_history


class HistoryPanel(QWidget):
    def __init__(self, session: Session, corrector: Corrector) -> None:
        super().__init__()
        self._session = session
        self._entries: list[Entry] = []
        self.list = LineList("History")
        self.list.moved_to.connect(self._visit)
        self._detail = paragraph(selectable=True)
        self.reverse_button = button("Undo…", lambda: corrector.reverse(self._chosen))
        self._export_button = button("Export…", self._ask_where)
        buttons = row(self.reverse_button, None, self._export_button, spacing=4)
        foot = framed(column(self._detail, buttons, margins=10), "ground")
        self.setLayout(column(self.list, foot, spacing=0, margins=(0, 4, 0, 0)))
        self.setFocusProxy(self.list)
        session.journal_changed.connect(self._fill)
        self._fill()

    @property
    def _chosen(self) -> Entry | None:
        return None if self.list.current is None else self._entries[self.list.current]

    def export(self, path: Path) -> None:
        workspace = self._session.workspace
        form: HistoryFormat = "csv" if path.suffix.lower() == ".csv" else "jsonl"

        def work(progress: Progress) -> str:
            journal = workspace.journal()
            write_whole(path, export_history(workspace, journal, form, progress).encode())
            return f"Saved {counted(len(journal.entries), 'entry', 'entries')} to {path}."

        self._session.tasks.save(path, work, self._session.told.emit, "Saving the history")

    def _ask_where(self) -> None:
        kinds = ["CSV (*.csv)", "JSON Lines (*.jsonl)"]
        choose_file_to_save(self, "Export the history", "history.csv", kinds, self.export)

    def _fill(self) -> None:
        journal = self._session.journal
        entries = self._entries = journal.entries[::-1]

        def line(place: int) -> Line:
            entry = entries[place]
            is_undone = entry.step == entry.sequence and journal.is_undone(entry)
            detail = f"#{entry.sequence} · {entry.author} · {show_time(epoch(entry.at))}"
            return Line(entry.summary, detail, aside="undone" if is_undone else "", is_faded=is_undone)

        advice = "No corrections yet. Each one will be listed here, and can be undone at any time."
        self.list.fill(len(entries), line, advice, 0)
        self._export_button.setEnabled(bool(entries))
        self._describe()

    def _describe(self) -> None:
        entry = self._chosen
        reason = f"\nReason: {one_line(entry.reason, 240)}" if entry and entry.reason else ""
        say(self._detail, entry.summary + reason if entry else "")
        self.reverse_button.setText("Redo…" if entry and self._session.journal.is_undone(entry) else "Undo…")
        is_final = entry is None or self._session.journal.original(entry).action in (ERASE, EMPTIED)
        self.reverse_button.setEnabled(not is_final and self._session.can_write)

    def _visit(self) -> None:
        self._describe()
        session = self._session
        if entry := self._chosen:
            select = partial(session.state.select, reveal=True)
            session.tasks.read("entry", lambda _: session.workspace.changes(entry).keys, select)


def install_history(bench: Workbench) -> None:
    panel = HistoryPanel(bench.session, bench.part(Corrector))
    bench.add_list(Pane("history", "History", panel, "Ctrl+2", has_use=lambda: bench.session.journal.entries))
