"""Ties together one open memory's workspace, view state and journal, and commits its corrections."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.preview import Preview
from engramscope.memory.columns import Rows
from engramscope.memory.erased import digests_of
from engramscope.memory.errors import UserError
from engramscope.memory.journal import UNDO, Journal
from engramscope.memory.progress import Progress
from engramscope.memory.wording import quoted
from engramscope.profile.layouts import save_layout
from engramscope.profile.settings import MemorySettings, editing_settings
from engramscope.ui.connecting.watch import ConnectionWatch
from engramscope.ui.session.arrangement import Arrangement
from engramscope.ui.session.fetcher import Fetcher
from engramscope.ui.session.scanning import BackgroundScan
from engramscope.ui.session.state import ViewState, in_view
from engramscope.ui.tasks import Failed, Task, Tasks
from engramscope.workspace.erasing import finish_erasures, without_erased
from engramscope.workspace.files.working_copies import is_working_copy
from engramscope.workspace.last_visit import LastVisit
from engramscope.workspace.opening import Opened
from engramscope.workspace.receipts import Receipt


class Session(QObject):
    journal_changed = Signal()
    committed = Signal(Receipt, Preview)
    refreshed = Signal(list)
    """A refresh has brought in the nodes with these keys."""
    told = Signal(str)
    """The analyst should be shown this message. Failures go to `tasks.failed` instead."""

    def __init__(self, opened: Opened, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = opened.workspace
        self.settings = opened.settings
        self.recent = opened.recent
        self.followed_file = opened.file if opened.file and opened.file.is_followed else None
        """If the memory is a copy of an agent's file, and can be saved back to it, this is that file."""
        self.tasks = Tasks(self)
        self.state = ViewState(opened.workspace.rated, self.tasks, self)
        self.arrangement = Arrangement(self.state, self.tasks, opened.layout)
        self.fetcher = Fetcher(self.workspace, self.state, self.tasks)
        self.fetcher.told.connect(self.told)
        self.watch = ConnectionWatch(self.workspace.store, self.tasks)
        self.watch.recovered.connect(lambda: self.refresh("Reconnected"))
        self.scan = BackgroundScan(self.workspace.store.address, self.state, self.tasks)
        self.journal = Journal()
        self.last_visit = LastVisit(self.workspace, self.settings, opened.layout.gone)
        self._known_at = time.time()

    @property
    def can_write(self) -> bool:
        return not self.why_not_writable

    @property
    def why_not_writable(self) -> str:
        if self.state.filters.as_of is not None:
            return "the window shows an earlier day"
        return "this memory is read-only here" if self.workspace.store.read_only else ""

    @property
    def is_a_copy(self) -> bool:
        """Tells whether the memory is the working copy of a file. No agent reads such a copy."""
        return is_working_copy(Path(self.recent.target))

    @property
    def is_idle(self) -> bool:
        return self.tasks.is_idle and not self.fetcher.is_waiting

    def offers(self, action: str) -> bool:
        return self.can_write and not self.workspace.engine.why_not(action)

    def scopes(self) -> dict[str, Rows]:
        """Returns the rows of each part of the memory that can be exported or published, by its title.

        The rows are those of today's graph, since a vault or an agent must not be given an earlier day.
        """
        state, graph = self.state, self.state.today.graph
        scopes = {"The selection": graph.rows_of(state.selection)} if state.selection else {}
        if np.count_nonzero(state.shown) < len(graph):
            scopes["What is shown"] = graph.rows_of(state.graph.keys(state.shown))
        for name, view in self.settings.saved_views.items():
            shown = in_view(graph, view.focus, view.hidden) & view.filters.mask(state.today)
            scopes[f"The saved view {quoted(name, 30)}"] = np.flatnonzero(shown)
        everything = "Everything loaded" if self.workspace.coverage else "Everything"
        return scopes | {everything: np.arange(len(graph))}

    def start(self) -> None:
        self.arrangement.start()
        self.scan.start()
        if self.settings.by_meaning:
            self.scan.resume_meaning()
        self._read_journal()

    def stop(self) -> None:
        """Stops all work, saves the layout and closes the workspace. No write may be running."""
        layout = None if self.arrangement.is_arranging else self.arrangement.of_today()
        self.fetcher.stop()
        self.scan.stop()
        self.watch.stop()
        self.tasks.drop_all()
        # A folder that cannot be written must not keep the window from closing.
        with suppress(UserError):
            self.remember(last_visit=self._known_at, not_in_file=self.last_visit.not_in_file)
            if layout:
                save_layout(self.workspace.store.address, self.state.today.graph, layout)
        # Closing the connection to an unresponsive server can take a while.
        threading.Thread(target=self._close, name="engramscope-task", daemon=True).start()

    def _close(self) -> None:
        with suppress(UserError):
            if not self.workspace.store.is_lost:
                finish_erasures(self.workspace.store, self.state.today.graph)
        self.workspace.close()

    def commit(self, preview: Preview, done: Callable[[Receipt], None], failed: Failed | None = None) -> Task:
        is_in_the_past = self.state.filters.as_of is not None

        def work(progress: Progress) -> tuple[Receipt, RatedGraph]:
            if is_in_the_past:
                raise UserError("An earlier day cannot be corrected; go back to today first.")
            return self.workspace.commit(preview, progress), self.workspace.rated.warm_up()

        def finish(outcome: tuple[Receipt, RatedGraph]) -> None:
            receipt, rated = outcome
            self.state.set_graph(rated)
            earlier = [entry for entry in self.journal.entries if entry != receipt.entry]
            self._set_journal(Journal([*earlier, receipt.entry]))
            self._read_journal()
            if receipt.entry.action == UNDO:
                self.scan.start()
            done(receipt)
            self.committed.emit(receipt, preview)

        return self.tasks.write(work, finish, failed, "Writing")

    def refresh(self, occasion: str = "Refreshed") -> None:
        def report(new: int, gone: int) -> None:
            self.told.emit(f"{occasion}: {new:,} new and {gone:,} gone.")

        self.catch_up(report, stage="Refreshing")

    def catch_up(
        self, done: Callable[[int, int], None], failed: Failed | None = None, stage: str = ""
    ) -> None:
        """Loads what others have written, then calls `done` with the counts of new and removed nodes."""
        started = time.time()

        def finish(rated: RatedGraph) -> None:
            self._known_at = started
            before, after = self.state.today.graph.rows.keys(), rated.graph.rows.keys()
            self.last_visit.note_gone(self.state.today.graph, before - after)
            self.state.set_graph(rated)
            self.settings = self._without_erased(self.settings)
            self._read_journal()
            self.fetcher.ask_again()
            self.scan.start()
            new = sorted(after - before)
            self.refreshed.emit(new)
            done(len(new), len(before - after))

        loaded = self.workspace.loaded
        self.tasks.read_in_turn(lambda progress: loaded.refresh(progress).warm_up(), finish, failed, stage)

    def remember(self, **values: object) -> None:
        """Saves these settings for the next time that this memory is opened."""
        self.settings = self.settings.model_copy(update=values)
        with editing_settings() as settings:
            address = self.workspace.store.address
            settings.memories[address] = self._without_erased(settings.of(address).model_copy(update=values))

    def _without_erased(self, settings: MemorySettings) -> MemorySettings:
        return without_erased(settings, digests_of(self.state.graph.records))

    def _read_journal(self) -> None:
        self.tasks.read("journal", lambda _: self.workspace.journal(), self._set_journal)

    def _set_journal(self, journal: Journal) -> None:
        if journal.entries != self.journal.entries:
            self.journal = journal
            self.journal_changed.emit()
