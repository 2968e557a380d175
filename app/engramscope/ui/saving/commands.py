"""Installs "Save to the file", with its diff, its notice in the status line and its question on closing."""

from collections.abc import Callable

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit, QWidget

from engramscope.importers.files import name_of
from engramscope.memory.erased import PLACEHOLDER
from engramscope.memory.wording import counted, one_line
from engramscope.ui.commands import Command
from engramscope.ui.review.panel import ReviewPanel
from engramscope.ui.saving.watch import FileWatch
from engramscope.ui.shell.status_line import StatusLine
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.theme import theme
from engramscope.ui.widgets.basics import button, default_button, label, named, row, say, set_role, tooltip
from engramscope.ui.widgets.dialogs import Dialog
from engramscope.workspace.files.working_copies import SourceFile
from engramscope.workspace.write_back.writing import WriteBack, plan_write_back, write_back

_MOST_LINES = 5000


class _DiffColours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        colour = {"−": theme().danger, "+": theme().good}.get(text[:1], theme().muted)
        self.setFormat(0, len(text), QColor(colour))


def _readable(diff: str, *, names_files: bool) -> str:
    """Rewrites a unified diff for reading, without the line numbers that only a program needs."""
    lines = diff.splitlines()
    found: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.startswith("+++ ") and following.startswith("@@"):
            found[-1:] = ["", line[4:]] if names_files else []
        elif line.startswith("@@"):
            found.append("")
        else:
            found.append(f"{'+' if line[0] == '+' else '−'}  {line[1:]}")
    rest = [f"And {len(found) - _MOST_LINES:,} more lines."] if len(found) > _MOST_LINES else []
    return "\n".join([*found[:_MOST_LINES], *rest]).lstrip("\n")


class SaveDialog(Dialog):
    def __init__(
        self, parent: QWidget, file: SourceFile, plan: WriteBack, leave: Callable[[], None] | None
    ) -> None:
        super().__init__("Save to the file", parent)
        self.diff = named(QTextEdit(readOnly=True, tabChangesFocus=True), "What will change")
        self.diff.setPlainText(_readable(plan.diff, names_files=file.path.is_dir()))
        # The rest of a wrapped line is indented, so that it cannot be taken for a line of its own.
        hanging, cursor = QTextBlockFormat(), QTextCursor(self.diff.document())
        hanging.setLeftMargin(indent := self.fontMetrics().horizontalAdvance("−  "))
        hanging.setTextIndent(-indent)
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.mergeBlockFormat(hanging)
        self._colours = _DiffColours(self.diff.document())
        save = default_button("Save", self.accept)
        detail = "All else in the file stays as it is, and you can undo a correction after saving it."
        if any(line.startswith("-") and PLACEHOLDER in line for line in plan.diff.splitlines()):
            detail = f"Erased words leave the file for good. Even the old lines show them as {PLACEHOLDER}."
        beside = [button("Close without saving", self.reject)] if leave else []
        if leave:
            beside[0].clicked.connect(lambda: leave())
            detail = "The copy keeps your corrections, but the agent reads only the file."
        question = f"Save {counted(plan.corrections, 'correction')} to {one_line(name_of(file.path), 40)}?"
        self.lay_out(
            self.diff,
            beside=beside,
            buttons=[save],
            grow=self.diff,
            headline=question,
            advice=detail,
        )
        self.resize(720, min(520, 220 + self.diff.document().blockCount() * self.fontMetrics().height()))
        save.setFocus()


class Saving(QWidget):
    """Shows in the status line how many corrections the file lacks, and saves them to it."""

    def __init__(self, bench: Workbench, file: SourceFile) -> None:
        super().__init__()
        self._bench, self._session, self._file = bench, bench.session, file
        self._may_leave = False
        self.watch = FileWatch(bench.session, file)
        self.tag = label(role="warning-tag")
        self.tag.setMinimumWidth(1)  # In a crowded line it is cut short, and does not widen the window.
        self.show_button = button("Show", self._show_lost, "link")
        self.save_button = button("Save…", self.offer, "link")
        self.setLayout(row(self.tag, self.show_button, self.save_button, spacing=4))
        self.watch.changed.connect(self._update)
        self._update()

    def offer(self, leave: Callable[[], None] | None = None) -> None:
        """Shows the diff. `leave` is called once the file is saved, or the analyst has chosen not to save."""
        store, toast = self._session.workspace.store, self._bench.toast

        def show(plan: WriteBack) -> None:
            if plan.diff:
                dialog = SaveDialog(self._bench, self._file, plan, leave)
                dialog.accepted.connect(lambda: self._save(leave))
                dialog.open()
            elif leave:
                leave()
            else:
                toast.tell(plan.summary())

        self._session.tasks.read(
            "save",
            lambda progress: plan_write_back(store, self._file.path, progress),
            show,
            # A file that cannot be read must not keep the window open.
            (lambda _: leave()) if leave else None,
            "Comparing",
        )

    def holds_back(self, then: Callable[[], object]) -> bool:
        def leave() -> None:
            self._may_leave = True
            then()

        if self._may_leave or not self.watch.may_have_unsaved:
            return False
        self.offer(leave)
        return True

    def _save(self, leave: Callable[[], None] | None) -> None:
        store = self._session.workspace.store

        def finish(report: WriteBack) -> None:
            if leave:
                leave()
            else:
                self._bench.toast.tell(report.summary())
                self.watch.look()

        self._session.tasks.write(
            lambda progress: write_back(store, self._file.path, progress), finish, stage="Saving"
        )

    def _update(self) -> None:
        plan, problem = self.watch.unsaved, self.watch.problem
        lost, count = (len(plan.lost), plan.corrections) if plan and not problem else (0, 0)
        news = [f"The file has lost {counted(lost, 'correction')}"] if lost else []
        if count > lost:
            news.append(f"{counted(count - lost, 'correction has', 'corrections have')} not reached the file")
        say(self.tag, "The file cannot be read" if problem else " · ".join(news))
        set_role(self.tag, "error-tag" if lost or problem else "warning-tag")
        self.tag.setToolTip(tooltip(problem or str(self._file.path)))
        self.show_button.setVisible(bool(lost))
        self.save_button.setVisible(bool(count))

    def _show_lost(self) -> None:
        state, plan = self._session.state, self.watch.unsaved
        if plan and (keys := [key for key in plan.lost if key in state.graph.rows]):
            state.select(keys, reveal=True)
        else:
            self.offer()


def install_saving(bench: Workbench) -> None:
    file = bench.session.followed_file
    saving = Saving(bench, file) if file else None
    save = saving.offer if saving else lambda: None
    bench.commands.add(Command("save", "Save to the file…", "File/use", save, "Ctrl+S", lambda: saving))
    if saving:
        bench.share(saving)
        bench.part(StatusLine).add_news(saving)
        bench.holds_back = saving.holds_back
        saving.watch.claims_came_or_went.connect(bench.part(ReviewPanel).recount)
        bench.started.connect(saving.watch.start)
        bench.closing.connect(saving.watch.stop)
