"""Where each file goes that the analyst opens, imports or drops."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engramscope.importers.reading import ReadOptions
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted, one_line
from engramscope.operations.add import ImportReport
from engramscope.ui.commands import Command
from engramscope.ui.importing.mapping import MappingDialog
from engramscope.ui.importing.report import ReportDialog
from engramscope.ui.llm.commands import add_from_document
from engramscope.ui.session.session import Session
from engramscope.ui.tasks import Failed, Tasks
from engramscope.ui.widgets.basics import button, column, paragraph, row
from engramscope.ui.widgets.dialogs import Dialog, choose_file
from engramscope.workspace.files.imports import add_files
from engramscope.workspace.files.kinds import FileKind, kind_of

Files = Mapping[Path, FileKind]
_IMPORTED = "*.json *.jsonl *.ndjson *.csv *.tsv *.txt"
_ANY = "All files (*)"
_NO_UNDO = "An import only adds, and cannot be undone."


class Intake(QObject):
    started = Signal()

    def __init__(
        self,
        window: QWidget,
        tasks: Tasks,
        session: Callable[[], Session | None],
        open_file: Callable[[Path, bool, ReadOptions | None], None],
        complain: Failed,
    ) -> None:
        super().__init__(window)
        self._window, self._window_tasks, self._session = window, tasks, session
        self._open_file, self._complain = open_file, complain

    def ask_what_to_open(self) -> None:
        kinds = [f"Memories, graphs and tables (*.engram {_IMPORTED})", _ANY]
        choose_file(self._window, "Open a case file, a graph file or a table", kinds, self.open)

    def import_command(self) -> Command:
        def ask() -> None:
            kinds = [f"Graphs and tables ({_IMPORTED})", _ANY]
            choose_file(self._window, "Import into this memory", kinds, lambda path: self.add([path]))

        return Command(
            "import", "Import into this memory…", "File/open", ask, "Ctrl+I", self._writable_session
        )

    def open(self, path: Path, read_only: bool = False) -> None:
        self._recognise([path], lambda files: self._open(files, read_only))

    def add(self, paths: list[Path]) -> None:
        self._recognise(paths, self._add)

    def drop(self, paths: list[Path]) -> None:
        self._recognise(paths, self._dispatch_dropped)

    def drop_hint(self) -> str:
        return "Drop to import or open" if self._writable_session() else "Drop to open"

    @property
    def _tasks(self) -> Tasks:
        session = self._session()
        return session.tasks if session else self._window_tasks

    def _writable_session(self) -> Session | None:
        session = self._session()
        return session if session and session.can_write else None

    def _recognise(self, paths: list[Path], then: Callable[[Files], None]) -> None:
        def go_on(files: Files) -> None:
            if FileKind.DOCUMENT in files.values():
                self._read_document(files)
            else:
                then(files)

        self.started.emit()
        self._tasks.read(
            "open",
            lambda progress: {path: kind_of(path, progress) for path in paths},
            go_on,
            self._complain,
            "Checking",
        )

    def _read_document(self, files: Files) -> None:
        path = next(path for path, kind in files.items() if kind is FileKind.DOCUMENT)
        if (session := self._writable_session()) and len(files) == 1:
            add_from_document(session, self._window, path)
        else:
            remedy = "to add claims from it, drop it by itself on a memory that is open for writing"
            self._complain(
                UserError(f"{one_line(path.name, 50)} is not a graph or a claims table; {remedy}.")
            )

    def _dispatch_dropped(self, files: Files) -> None:
        session = self._writable_session()
        if session and FileKind.CASE_FILE not in files.values():
            self._ask_where_to(files, session)
        elif len(files) == 1:
            self._open(files)
        else:
            self._complain(UserError("Only one file can be opened at a time; open one, and import the rest."))

    def _ask_where_to(self, files: Files, session: Session) -> None:
        """A drop can be a slip of the hand, so it never writes by itself."""
        dialog = Dialog("Import", self._window)

        def choice(text: str, then: Callable[[Files], None], role: str = "") -> None:
            found = button(text, dialog.accept, role)
            found.clicked.connect(lambda: then(files))
            found.setDefault(bool(role))
            buttons.addWidget(found)

        buttons = row(None, button("Cancel", dialog.reject))
        if len(files) == 1:
            choice("Open by itself", self._open)
        choice("Import", self._add, "primary")
        question = f"Import {_names(files)} into {one_line(session.workspace.store.name, 40)}?"
        dialog.setLayout(
            column(paragraph(question, "headline"), paragraph(_NO_UNDO), buttons, spacing=10, margins=16)
        )
        dialog.fit_to_text()
        dialog.open()

    def _open(self, files: Files, read_only: bool = False) -> None:
        (path,) = files
        detail = "It opens as a copy, and the file itself is never changed."
        self._map_tables(
            files, "Open", detail, lambda chosen: self._open_file(path, read_only, chosen.get(path))
        )

    def _add(self, files: Files) -> None:
        if not (session := self._writable_session()):
            return

        def finish(report: ImportReport) -> None:
            # Work of its own, so that cancelling it does not pass for cancelling the import.
            if report.nodes or report.links:
                session.refresh("Imported")
            ReportDialog(self._window, _names(files), report).open()

        def write(chosen: Mapping[Path, ReadOptions]) -> None:
            store = session.workspace.store
            session.tasks.write(
                lambda progress: add_files(store, list(files), progress, chosen), finish, stage="Importing"
            )

        detail = f"It goes into {one_line(session.workspace.store.name, 40)}. {_NO_UNDO}"
        self._map_tables(files, "Import", detail, write)

    def _map_tables(
        self, files: Files, verb: str, detail: str, then: Callable[[Mapping[Path, ReadOptions]], None]
    ) -> None:
        """Show each table in turn. Cancelling one gives up all the files."""
        tables = [path for path, kind in files.items() if kind is FileKind.TABLE]

        def go_on(chosen: Mapping[Path, ReadOptions]) -> None:
            if len(chosen) == len(tables):
                then(chosen)
                return
            path = tables[len(chosen)]
            dialog = MappingDialog(self._window, self._tasks, path, verb, detail)
            dialog.accepted.connect(lambda: go_on({**chosen, path: dialog.options}))
            dialog.open()

        go_on({})


def _names(files: Files) -> str:
    return one_line(next(iter(files)).name, 50) if len(files) == 1 else counted(len(files), "file")
