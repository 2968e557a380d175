"""Loads more of a database that is too large to load whole, as the analyst searches and selects."""

import time
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.ui.session.state import ViewState
from engramscope.ui.tasks import Tasks
from engramscope.workspace import large
from engramscope.workspace.loaded import Fetched
from engramscope.workspace.workspace import Workspace

TYPING_MILLISECONDS = 350
SELECTING_MILLISECONDS = 150
SLOW_SEARCH_SECONDS = 2
MOST_EXPANDED = 20
"""A larger selection is meant for a bulk action, so its neighbours are not fetched."""


class Fetcher(QObject):
    told = Signal(str)
    searched_slowly = Signal()

    def __init__(self, workspace: Workspace, state: ViewState, tasks: Tasks) -> None:
        super().__init__(state)
        self._workspace, self._state, self._tasks = workspace, state, tasks
        self._searched, self._searched_at = "", 0.0
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._search)
        self._selecting = QTimer(self, singleShot=True, interval=SELECTING_MILLISECONDS)
        self._selecting.timeout.connect(self._expand)
        if workspace.coverage:
            state.shown_changed.connect(self._follow_search)
            state.selection_changed.connect(self._follow_selection)

    @property
    def is_waiting(self) -> bool:
        return self._typing.isActive() or self._selecting.isActive()

    def ask_again(self) -> None:
        """Fetches the search's matches and the selection's neighbours again, since a refresh may add some."""
        if self._workspace.coverage:
            self._search()
            self._expand()

    def stop(self) -> None:
        self._typing.stop()
        self._selecting.stop()

    def _follow_search(self) -> None:
        if (text := self._state.filters.search.strip()) != self._searched:
            self._searched = text
            self._tasks.drop("store search")
            self._typing.start()

    def _follow_selection(self) -> None:
        self._tasks.drop("expand")
        self._selecting.start()

    def _search(self) -> None:
        if self._searched:
            self._searched_at = time.monotonic()
            self._fetch("store search", large.matching(self._searched), "Searching the database")

    def _expand(self) -> None:
        if 0 < len(self._state.selection) <= MOST_EXPANDED:
            self._fetch("expand", large.around(self._state.selection), "Reading the neighbours")

    def _fetch(self, name: str, choice: large.Choice, stage: str = "") -> None:
        work = partial(self._workspace.loaded.fetch, choice)
        self._tasks.read(name, work, partial(self._add_to_graph, name), self._report, stage)

    def _add_to_graph(self, name: str, fetched: Fetched) -> None:
        """Adds the fetched nodes to the graph. Only this quick part of a fetch queues with the writes."""

        def work(progress: Progress) -> RatedGraph | None:
            rated = self._workspace.loaded.take_in(fetched)
            return rated and rated.warm_up()

        def show(rated: RatedGraph | None) -> None:
            if rated is None:
                self._fetch(f"{name} again", large.named([node.key for node in fetched.part.nodes]))
            elif rated is not self._state.today:
                self._state.set_graph(rated)

        self._tasks.read_in_turn(work, show)
        if fetched.shortfall:
            self.told.emit(fetched.shortfall)
        elif name == "store search" and time.monotonic() - self._searched_at >= SLOW_SEARCH_SECONDS:
            self.searched_slowly.emit()

    def _report(self, error: UserError) -> None:
        if not isinstance(error, Cancelled):
            self._tasks.failed.emit(error)
