"""The scan for repeats, conflicts, changes and dated claims, kept up to date in the background."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.scanned import scannable
from engramscope.findings.finding import Finding
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.ui.session.state import ViewState
from engramscope.ui.tasks import Task, Tasks
from engramscope.workspace.meaning import Meaning
from engramscope.workspace.model_scan.answers import answers_folder
from engramscope.workspace.scanning import Scanner

MOST_SCANNED_UNASKED = 100_000
LULL_MILLISECONDS = 5000
"""A run of verdicts only takes findings away, so the scan waits for a lull in it."""
STAGE = "Scanning for repeats and conflicts"


class BackgroundScan(QObject):
    changed = Signal()

    def __init__(self, address: str, state: ViewState, tasks: Tasks) -> None:
        super().__init__(state)
        self._state, self._tasks = state, tasks
        self.scanner = Scanner(address)
        self.meaning: Meaning | None = None
        self._task: Task | None = None
        self._by_claims: dict[frozenset[str], Finding] = {}
        self.findings: list[Finding] = []
        """The findings worth reviewing, best first. Just after a step, some may be settled already."""
        self.is_complete = False
        """Whether a scan has run to its end. Those that follow each step only catch up."""
        self.is_on = int(np.count_nonzero(scannable(state.graph))) <= MOST_SCANNED_UNASKED
        """The scan is off in a large memory until it is asked for, and after it has been stopped."""
        self._lull = QTimer(self, singleShot=True, interval=LULL_MILLISECONDS)
        self._lull.timeout.connect(self.start)
        state.graph_changed.connect(self._lull.start)
        # A model's answers arrive as files, from this process or from an agent's server.
        answers = QFileSystemWatcher(self)
        answers.directoryChanged.connect(lambda: None if self._lull.isActive() else self.start())
        with suppress(UserError):
            answers.addPath(str(answers_folder()))

    @property
    def is_running(self) -> bool:
        """A scan that is waiting for a lull counts as running."""
        return self._task is not None or (self.is_on and self._lull.isActive())

    def finding_of(self, keys: Collection[str]) -> Finding | None:
        return self._by_claims.get(frozenset(keys))

    def similar(self, rated: RatedGraph, row: int) -> list[tuple[int, float]]:
        """Call this in the background. It uses the scan's index, and finds nothing if the scan is off."""
        return self.scanner.similar(rated, row) if self.is_on else []

    def resume(self) -> None:
        if not self.is_on:
            self.is_on = True
            self.start()
            self.changed.emit()

    def use(self, meaning: Meaning | None) -> None:
        """Scan again, by meaning as well as by words, or by words alone."""
        self.meaning, self.is_on, self.is_complete = meaning, True, False
        self.start()
        self.changed.emit()

    def start(self) -> None:
        """The scanner compares only the claims that it has not seen, so this is cheap after a step."""
        self._lull.stop()
        if not self.is_on:
            return
        rated, meaning = self._state.today, self.meaning

        def show_so_far(findings: list[Finding]) -> None:
            if self._task is task and not task.cancelled:
                self._show(findings)

        def work(progress: Progress) -> list[Finding]:
            give_way = self._tasks.give_way(progress)
            give_way(STAGE, None)
            findings = self.scanner.scan(
                rated, give_way, lambda so_far: self._tasks.post(lambda: show_so_far(so_far)), meaning
            )
            if meaning:
                # The search needs the vectors, and the findings need not wait for them.
                self._tasks.post(lambda: show_so_far(findings))
                meaning.learn(rated.graph, give_way)
            return findings

        task = self._task = self._tasks.read("scan", work, self._finish, self._give_up, STAGE)

    def stop(self) -> None:
        self._lull.stop()
        self.is_on = False

    def _show(self, findings: list[Finding]) -> None:
        self.findings = [finding for finding in findings if finding.is_worthwhile]
        self._by_claims = {frozenset(finding.ids): finding for finding in reversed(self.findings)}
        self.changed.emit()

    def _finish(self, findings: list[Finding]) -> None:
        self._task, self.is_complete = None, True
        self._show(findings)

    def _give_up(self, error: UserError) -> None:
        self._task, self.is_on, self.is_complete = None, False, False
        self.changed.emit()
        if not isinstance(error, Cancelled):
            self._tasks.failed.emit(error)
            if self.meaning:
                # Most likely a model could not be loaded, and the words need none.
                self.use(None)
