"""Watches the agent's file, imports what is new in it, and tracks which corrections it lacks."""

from PySide6.QtCore import QObject, QTimer, Signal

from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.operations.add import ImportReport
from engramscope.ui.session.session import Session
from engramscope.ui.tasks import Tasks
from engramscope.workspace.files.working_copies import Original, SourceFile
from engramscope.workspace.write_back.writing import WriteBack, plan_write_back

POLL_MILLISECONDS = 2000
_TASK = "the file"


class FileWatch(QObject):
    """Polls the file, because the system's change notices stop once a file is replaced, as each save does."""

    changed = Signal()
    claims_came_or_went = Signal()

    def __init__(self, session: Session, file: SourceFile) -> None:
        super().__init__(session)
        self._session, self._file = session, file
        self.unsaved: WriteBack | None = None
        """This is the plan for saving, or None while there is nothing to save."""
        self.problem = ""
        self._is_behind = False
        self._signature: object = None
        # Polling has its own `Tasks`, so that it does not make the window count as busy.
        self._polls = Tasks(self)
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self.poll)
        session.journal_changed.connect(self.look)
        session.committed.connect(self._assume_unsaved)

    @property
    def may_have_unsaved(self) -> bool:
        return self._is_behind or self.unsaved is not None

    def start(self) -> None:
        self._timer.start()
        self.look()

    def stop(self) -> None:
        self._timer.stop()
        self._polls.drop_all()

    def poll(self) -> None:
        def compare(signature: object) -> None:
            tasks = self._session.tasks
            if signature != self._signature and not (tasks.is_writing or tasks.is_reading(_TASK)):
                self.look()

        self._polls.read("poll", lambda _: self._file.signature(), compare)

    def look(self) -> None:
        store, tasks = self._session.workspace.store, self._session.tasks

        def work(progress: Progress) -> tuple[WriteBack, Original | None]:
            self._signature = self._file.signature()
            plan = plan_write_back(store, self._file.path, tasks.give_way(progress))
            return plan, self._file.unread_version()

        tasks.read(_TASK, work, lambda found: self._follow_file(*found), self._fail)

    def _assume_unsaved(self) -> None:
        """Assumes that there is something to save until `look` has compared the new step with the file."""
        self._is_behind = True

    def _follow_file(self, plan: WriteBack, version: Original | None) -> None:
        self.unsaved, self.problem, self._is_behind = plan if plan.diff else None, "", False
        self.changed.emit()
        if self._session.last_visit.note_file(plan.ids):
            self.claims_came_or_went.emit()
        if version:
            session = self._session
            session.tasks.write(
                lambda progress: self._file.bring_in(version, session.workspace, progress),
                self._show_news,
                self._fail,
            )

    def _show_news(self, report: ImportReport) -> None:
        if report.nodes or report.links:
            self._session.catch_up(lambda new, gone: None)

    def _fail(self, error: UserError) -> None:
        if not isinstance(error, Cancelled):
            self.problem = str(error)
            self.changed.emit()
