"""Looks for data problems in the background, which means reading every stored property."""

from PySide6.QtCore import QObject, Signal

from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.review.check import Problems
from engramscope.ui.session.session import Session
from engramscope.workspace.inspection.problems import can_repair, find_problems

MOST_CHECKED_UNASKED = 20_000


class DataCheck(QObject):
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._checked: Graph | None = None
        self.problems: Problems | None = None

    def run(self, *, is_asked_for: bool) -> None:
        """Unasked, only a small memory is checked, and only when the answer may have changed."""
        workspace, graph, checked = self._session.workspace, self._session.state.graph, self._checked
        is_small = len(graph) <= MOST_CHECKED_UNASKED and workspace.coverage is None
        if graph is not checked and (is_asked_for or (is_small and self._is_outdated(graph))):
            self._checked = graph
            self._session.tasks.read(
                "problems",
                lambda progress: find_problems(workspace.store, graph, progress),
                self._found,
                self._failed,
                "Checking the data",
            )

    def _is_outdated(self, graph: Graph) -> bool:
        if self._checked is None:
            return True
        if self._checked.rows is graph.rows:
            return can_repair(self.problems)
        return bool(self.problems) or not graph.rows.keys() <= self._checked.rows.keys()

    def _found(self, problems: Problems) -> None:
        self.problems = problems
        self.finished.emit()

    def _failed(self, error: UserError) -> None:
        self._checked = None
        self._session.tasks.failed.emit(error)
