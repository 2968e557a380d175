"""Keeps the scan for repeats, conflicts, changes and dated claims up to date in the background.

When comparing by meaning is on, it also adds claims with a similar meaning to the results of a search.
"""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.relevance import LEAST_LIKENESS
from engramscope.analysis.scanned import scannable
from engramscope.findings.finding import Finding
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.review.checks.scan import grouped_changes
from engramscope.ui.session.state import ViewState
from engramscope.ui.tasks import Tasks
from engramscope.workspace.meaning import Meaning, is_installed, needs_download
from engramscope.workspace.model_scan.answers import answers_folder
from engramscope.workspace.scanning import Scanner

MOST_SCANNED_UNASKED = 100_000
LULL_MILLISECONDS = 5000
"""Verdicts only remove findings, so the next scan waits until the graph has not changed for this long."""
STAGE = "Scanning for repeats and conflicts"
SENDING = "model scan"
"""The task in which a language model reads the memory has this name."""
MOST_RELATED = 30
_SHARE_OF_THE_BEST = 0.7


class BackgroundScan(QObject):
    changed = Signal()

    def __init__(self, address: str, state: ViewState, tasks: Tasks) -> None:
        super().__init__(state)
        self._address, self._state, self._tasks = address, state, tasks
        self._searched = ""
        self.scanner = Scanner(address)
        self.meaning: Meaning | None = None
        self._by_claims: dict[frozenset[str], Finding] = {}
        self.findings: list[Finding] = []
        """These findings are worth reviewing, best first. Just after a step, some may be settled already."""
        self.is_complete = False
        """This is True once a scan has finished, and stays so while later scans catch up with each step."""
        self.is_on = int(np.count_nonzero(scannable(state.graph))) <= MOST_SCANNED_UNASKED
        """The scan is off in a large memory until it is asked for, and after it has been stopped."""
        self._lull = QTimer(self, singleShot=True, interval=LULL_MILLISECONDS)
        self._lull.timeout.connect(self.start)
        state.graph_changed.connect(self._lull.start)
        state.shown_changed.connect(self._follow_search)
        # A search by meaning finds only the claims embedded so far, so it is repeated as the scan goes on.
        self.changed.connect(self._search)
        # A model's answers arrive as files, from this process or from an agent's server.
        answers = QFileSystemWatcher(self)
        answers.directoryChanged.connect(lambda: None if self._lull.isActive() else self.start())
        with suppress(UserError):
            answers.addPath(str(answers_folder()))

    @property
    def is_running(self) -> bool:
        """A scan that is waiting for a lull counts as running."""
        return self._tasks.is_reading("scan") or (self.is_on and self._lull.isActive())

    def finding_of(self, keys: Collection[str]) -> Finding | None:
        return self._by_claims.get(frozenset(keys))

    def similar(self, rated: RatedGraph, row: int) -> list[tuple[int, float]]:
        """Finds similar claims in the scan's index, or none if the scan is off. Use it off the UI thread."""
        return self.scanner.similar(rated, row) if self.is_on else []

    def resume(self) -> None:
        if not self.is_on:
            self.is_on = True
            self.start()
            self.changed.emit()

    def set_meaning(self, is_on: bool) -> None:
        """Scans again, with or without comparing by meaning. The user must have agreed to any download."""
        try:
            self.meaning = Meaning(self._address) if is_on else None
        except UserError as error:
            self._tasks.failed.emit(error)
            return
        self.is_on, self.is_complete = True, False
        self.start()
        self.changed.emit()

    def resume_meaning(self) -> None:
        """Turns comparing by meaning back on, unless it is not installed or would need a download."""

        def finish(is_ready: bool) -> None:
            if is_ready:
                self.set_meaning(True)

        self._tasks.read("meaning", lambda _: is_installed() and not needs_download(), finish)

    def start(self) -> None:
        """Starts a scan. Only claims that the scanner has not seen are compared, so a rescan is cheap."""
        self._lull.stop()
        if not self.is_on:
            return
        rated, meaning = self._state.today, self.meaning

        def post(findings: list[Finding]) -> None:
            self._tasks.post(lambda: None if task.cancelled else self._show(findings))

        def work(progress: Progress) -> list[Finding]:
            give_way = self._tasks.give_way(progress)
            give_way(STAGE, None)
            findings = self.scanner.scan(rated, give_way, post, meaning)
            if meaning:
                # Only the search needs the vectors, so the findings are shown first.
                post(findings)
                meaning.learn(rated.graph, give_way)
            return findings

        task = self._tasks.read("scan", work, self._finish, self._give_up, STAGE)

    def stop(self) -> None:
        self._lull.stop()
        self.is_on = False

    def _show(self, findings: list[Finding]) -> None:
        self.findings = [finding for finding in findings if finding.is_worthwhile]
        with_groups = [*self.findings, *grouped_changes(self.findings)]
        self._by_claims = {frozenset(finding.ids): finding for finding in reversed(with_groups)}
        self.changed.emit()

    def _finish(self, findings: list[Finding]) -> None:
        self.is_complete = True
        self._show(findings)

    def _give_up(self, error: UserError) -> None:
        self.is_on = self.is_complete = False
        self.changed.emit()
        if not isinstance(error, Cancelled):
            self._tasks.failed.emit(error)
            if self.meaning:
                # Most likely a model could not be loaded, and comparing by words needs no model.
                self.set_meaning(False)

    def _follow_search(self) -> None:
        if self._state.filters.search != self._searched:
            self._search()

    def _search(self) -> None:
        state, meaning = self._state, self.meaning
        graph, question = state.today.graph, state.filters.search
        self._searched = question
        if not meaning or not Query.parse(question).is_loose:
            self._tasks.drop("related")
            state.set_related(question, {})
            return

        def work(progress: Progress) -> dict[str, float]:
            likeness = np.nan_to_num(meaning.likeness(graph, question))
            best = np.argsort(-likeness)[:MOST_RELATED]
            best = best[likeness[best] >= max(LEAST_LIKENESS, _SHARE_OF_THE_BEST * likeness.max(initial=0))]
            return dict(zip(graph.keys(best), likeness[best].tolist(), strict=True))

        self._tasks.read("related", work, lambda related: state.set_related(question, related))
