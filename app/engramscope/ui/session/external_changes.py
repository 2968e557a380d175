"""Notices what the agent and colleagues write while the window is open, and loads it."""

import time

from PySide6.QtCore import QObject, QTimer, Signal

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import Family
from engramscope.ui.session.session import Session
from engramscope.ui.tasks import Tasks
from engramscope.workspace.enforcement import plan_enforcement
from engramscope.workspace.receipts import Receipt
from engramscope.workspace.store_changes import StoreChanges, changes_since

LOOK_MILLISECONDS = 5000
MOST_REFRESHED_UNASKED = 50_000
"""A graph with more nodes is refreshed only on request, because corrections queue behind a refresh."""
_REST_PER_WORK = 20
"""The pause after a poll is this many times as long as the poll and its refresh, so they take little time."""
_LONGEST_REST_MILLISECONDS = 120_000


class ExternalChanges(QObject):
    """Polls the store's counts, its journal and overwritten corrections. It misses other property edits."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._state, self._workspace = session, session.state, session.workspace
        self.claims: list[str] = []
        """These keys name the claims that have arrived since the analyst last dismissed the news."""
        self.steps = 0
        """Other people have written this many steps since the analyst last dismissed the news."""
        self.waiting: int | None = None
        """The store has gained this many nodes that await a refresh. None means that no refresh is due."""
        self.to_enforce = ""
        """This summary says what enforcing the corrections would change. It is empty if nothing would."""
        self._last = self._workspace.loaded.last_entry
        self._own_steps: set[int] = set()
        self._refreshed_at_size: tuple[int, int] | None = None
        self._undone: set[str] = set()
        self._began = 0.0
        # Polls have their own `Tasks`, so that they do not make the window count as busy.
        self._looks = Tasks(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.look)
        session.committed.connect(self._note_own_step)
        session.refreshed.connect(self._note_new_nodes)
        self._timer.start(LOOK_MILLISECONDS)

    def stop(self) -> None:
        self._timer.timeout.disconnect()
        self._looks.drop_all()

    def look(self) -> None:
        self._began, rated, last = time.monotonic(), self._state.today, self._last
        if self._session.watch.obstacle or self._session.tasks.is_writing:
            self._schedule_look()
            return

        def work(progress: Progress) -> tuple[StoreChanges, set[str]]:
            with self._workspace.store.reading() as reader:
                return changes_since(reader, last), reader.undone_corrections()

        # A failed poll is not reported, because ConnectionWatch reports a lost server.
        self._looks.read("look", work, lambda found: self._compare(rated, *found), self._schedule_look)

    def dismiss(self) -> None:
        self.claims, self.steps = [], 0
        self.changed.emit()

    def _schedule_look(self, error: UserError | None = None) -> None:
        spent = round(1000 * (time.monotonic() - self._began))
        self._timer.start(max(LOOK_MILLISECONDS, min(_REST_PER_WORK * spent, _LONGEST_REST_MILLISECONDS)))

    def _compare(self, rated: RatedGraph, found: StoreChanges, undone: set[str]) -> None:
        if rated is not self._state.today or self._session.tasks.is_writing:
            self._schedule_look()
            return
        coverage = self._workspace.coverage
        steps = [entry for entry in found.entries if entry.sequence not in self._own_steps]
        self._last = found.last
        self.steps += sum(entry.author != self._workspace.author for entry in steps)
        more = found.size[0] - (coverage.total if coverage else rated.graph.size[0])
        is_same_size = not more if coverage else found.size == rated.graph.size
        is_edited = found.has_steps_besides(self._own_steps) or not undone <= self._undone
        self._undone = undone
        if not is_edited and (is_same_size or found.size == self._refreshed_at_size):
            self._schedule_look()
        elif not found.is_rewritten and (coverage or len(rated.graph) > MOST_REFRESHED_UNASKED):
            self._offer_refresh(more)
        else:
            self._refreshed_at_size = found.size
            self._session.catch_up(lambda *_: self._schedule_look(), lambda _: self._offer_refresh(more))

    def _offer_refresh(self, more: int) -> None:
        self.waiting = max(0, more)
        self.changed.emit()
        self._schedule_look()

    def _note_own_step(self, receipt: Receipt) -> None:
        self._own_steps.add(receipt.entry.sequence)
        if self.to_enforce:
            self._plan_enforcement()

    def _note_new_nodes(self, new_keys: list[str]) -> None:
        graph = self._state.today.graph
        rows = graph.rows_of(new_keys)
        self.claims += graph.keys(rows[graph.is_a(Family.CLAIM)[rows] | graph.is_a(Family.DERIVED)[rows]])
        self.waiting = None
        self.changed.emit()
        if not self._workspace.store.read_only:
            self._plan_enforcement()

    def _plan_enforcement(self) -> None:
        rated = self._state.today

        def work(progress: Progress) -> str:
            enforcement = plan_enforcement(self._workspace, rated, progress)
            return enforcement.preview.changeset.summary if enforcement else ""

        self._session.tasks.read("enforcement", work, self._offer_to_enforce, lambda _: None)

    def _offer_to_enforce(self, summary: str) -> None:
        self.to_enforce = summary
        self.changed.emit()
