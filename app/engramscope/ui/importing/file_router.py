"""Decides what to do with each file that the analyst opens, imports or drops."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engramscope.importers.reading import BadRecord, ReadOptions
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted, one_line
from engramscope.operations.add import ImportReport
from engramscope.ui.commands import Command
from engramscope.ui.importing.mapping import MappingDialog
from engramscope.ui.importing.report import ReportDialog
from engramscope.ui.llm.commands import add_from_document
from engramscope.ui.session.session import Session
from engramscope.ui.tasks import Failed, Tasks
from engramscope.ui.widgets.dialogs import Question, choose_file
from engramscope.workspace.files.imports import FileKind, add_files, kind_of
from engramscope.workspace.files.working_copies import note_taken_in
from engramscope.workspace.opening import Opened, open_memory

Files = Mapping[Path, FileKind]
_IMPORTED = "*.json *.jsonl *.ndjson *.csv *.tsv *.txt *.md *.markdown *.xlsx *.xlsm *.xlsb *.xls *.ods"
_ANY = "All files (*)"
_ONLY_ADDS = "An import only adds, and can be undone."


class FileRouter(QObject):
    started = Signal()

    def __init__(
        self,
        window: QWidget,
        tasks: Tasks,
        session: Callable[[], Session | None],
        load: Callable[[Callable[[Progress], Opened], Failed], object],
        complain: Failed,
    ) -> None:
        super().__init__(window)
        self._window, self._window_tasks, self._session = window, tasks, session
        self._load, self._complain = load, complain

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
        return session if session and session.offers("add_claim") else None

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
        """Asks whether to import or open dropped files. A drop may be an accident, so it never writes."""
        choices = {"Import": lambda: self._add(files)}
        path = next(iter(files))
        if files == {path: FileKind.MARKDOWN} and not path.is_dir():
            extract = partial(add_from_document, session, self._window, path)
            choices = {
                "Extract with a model…": extract,
                **choices,
                "Open by itself": lambda: self._open(files),
            }
            detail = (
                "Each list item or paragraph is a claim. If it is prose, a model can find the claims in it."
            )
            self._ask(f"Read {_names(files)} as a memory?", detail, choices)
            return
        if len(files) == 1:
            choices = {"Open by itself": lambda: self._open(files), **choices}
        self._ask(
            f"Import {_names(files)} into {one_line(session.workspace.store.name, 40)}?", _ONLY_ADDS, choices
        )

    def offer_changes(self, opened: Opened) -> None:
        """Asks what to do if the original file has changed since its working copy was made."""
        if not (newer := opened.newer):
            return
        copy, files = Path(opened.recent.target), {newer.path: FileKind.GRAPH}

        def bring_in() -> None:
            self._write(files, {newer.path: newer.options}, lambda: note_taken_in(copy, newer))

        choices = {
            "Open a fresh copy": lambda: self._open_as(
                newer.path, opened.recent.read_only, newer.options, fresh=True
            )
        }
        detail = (
            "The copy with your corrections is open. It lacks the change, and a fresh copy would lack them."
        )
        if self._writable_session():
            choices["Bring in what is new"] = bring_in
            detail += " Bringing in what is new keeps both, and can be undone."
        self._ask(f"{_names(files)} has changed", detail, choices, "Not now")

    def _ask(
        self, question: str, detail: str, choices: Mapping[str, Callable[[], None]], refusal: str = "Cancel"
    ) -> None:
        Question(self._window, question, detail, choices, refusal, is_safe=True).open()

    def _offering_to_skip(self, again: Callable[[], None]) -> Failed:
        def failed(error: UserError) -> None:
            if isinstance(error, BadRecord):
                detail = f"{error.in_window} The report will list whatever is left out."
                self._ask("Skip what cannot be read?", detail, {"Skip bad records": again})
            else:
                self._complain(error)

        return failed

    def _open(self, files: Files, read_only: bool = False) -> None:
        (path,) = files
        detail = "It opens as a copy, and the file itself is never changed."
        self._map_tables(
            files, "Open", detail, lambda chosen: self._open_as(path, read_only, chosen.get(path))
        )

    def _open_as(
        self, path: Path, read_only: bool, options: ReadOptions | None, *, fresh: bool = False
    ) -> None:
        again = partial(self._open_as, path, read_only, _skipping(options), fresh=fresh)
        self._load(
            partial(open_memory, path, read_only, options=options, fresh=fresh), self._offering_to_skip(again)
        )

    def _add(self, files: Files) -> None:
        if session := self._writable_session():
            detail = f"It goes into {one_line(session.workspace.store.name, 40)}. {_ONLY_ADDS}"
            self._map_tables(files, "Import", detail, partial(self._write, files))

    def _write(
        self, files: Files, chosen: Mapping[Path, ReadOptions], afterwards: Callable[[], None] | None = None
    ) -> None:
        if not (session := self._writable_session()):
            return
        workspace = session.workspace

        def work(progress: Progress) -> ImportReport:
            report = add_files(workspace.store.native, list(files), progress, chosen, workspace.author)
            if afterwards:
                afterwards()
            return report

        def finish(report: ImportReport) -> None:
            # The refresh is a separate task, so that cancelling it does not look like cancelling the import.
            if report.nodes or report.links:
                session.refresh("Imported")
            ReportDialog(self._window, _names(files), report).open()

        again = partial(self._write, files, {path: _skipping(chosen.get(path)) for path in files}, afterwards)
        session.tasks.write(work, finish, self._offering_to_skip(again), "Importing")

    def _map_tables(
        self, files: Files, verb: str, detail: str, then: Callable[[Mapping[Path, ReadOptions]], None]
    ) -> None:
        """Opens the mapping dialog for each table in turn. Cancelling one abandons all the files."""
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


def _skipping(options: ReadOptions | None) -> ReadOptions:
    return replace(options or ReadOptions(), skip_bad_records=True)


def _names(files: Files) -> str:
    return one_line(next(iter(files)).name, 50) if len(files) == 1 else counted(len(files), "file")
