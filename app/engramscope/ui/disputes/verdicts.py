"""Queues verdicts and writes them in order, so that none is lost when the analyst moves on."""

from collections import deque
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.engines.protocol import Stale
from engramscope.memory.errors import UserError
from engramscope.ui.session.session import Session
from engramscope.workspace.receipts import Receipt


@dataclass(frozen=True)
class GivenVerdict:
    claims: frozenset[str]
    wording: str
    requests: list[CorrectionRequest]
    preview: Preview | None
    """The preview is None if the analyst pressed the key before it was ready."""


class VerdictQueue(QObject):
    written = Signal(GivenVerdict, Receipt)
    failed = Signal(UserError)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._waiting: deque[GivenVerdict] = deque()

    def holds(self, claims: frozenset[str]) -> bool:
        return any(verdict.claims & claims for verdict in self._waiting)

    def add(self, verdict: GivenVerdict) -> None:
        self._waiting.append(verdict)
        if len(self._waiting) > 1:
            return
        if verdict.preview:
            self._commit(verdict.preview)
        else:
            self._plan_next()

    def _plan_next(self) -> None:
        """Plans the next verdict afresh, because the one before it may have changed nodes that they share."""
        if self._waiting:
            requests, workspace = self._waiting[0].requests, self._session.workspace
            self._session.tasks.read_in_turn(
                lambda progress: workspace.preview(requests, progress=progress), self._commit, self._fail
            )

    def _commit(self, preview: Preview) -> None:
        self._session.commit(preview, self._finish, self._fail)

    def _finish(self, receipt: Receipt) -> None:
        verdict = self._waiting.popleft()
        self._plan_next()
        self.written.emit(verdict, receipt)

    def _fail(self, error: UserError) -> None:
        verdict = self._waiting.popleft()
        if isinstance(error, Stale):
            self._session.refresh()
        self._plan_next()
        self.failed.emit(UserError(f"Not written: {verdict.wording} {error}"))
