"""Comparing by meaning in the window: whether it is on, and the claims that it adds to a search."""

import numpy as np
from PySide6.QtCore import QObject

from engramscope.analysis.query import Query
from engramscope.analysis.relevance import LEAST_LIKENESS
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.ui.session.scanning import BackgroundScan
from engramscope.ui.session.state import ViewState
from engramscope.ui.tasks import Tasks
from engramscope.workspace.meaning import Meaning, is_installed, needs_download

MOST_ADDED = 30
_SHARE_OF_THE_BEST = 0.7


class ByMeaning(QObject):
    def __init__(self, address: str, state: ViewState, tasks: Tasks, scan: BackgroundScan) -> None:
        super().__init__(state)
        self._address, self._state, self._tasks, self._scan = address, state, tasks, scan
        self._asked = ""
        state.shown_changed.connect(self._follow_search)
        # Until the scan has embedded the claims, a search finds only some of them.
        scan.changed.connect(self._search)

    @property
    def is_on(self) -> bool:
        return self._scan.meaning is not None

    def turn_on(self) -> None:
        """Call this only once the user has agreed to any download."""
        try:
            self._scan.use(Meaning(self._address))
        except UserError as error:
            self._tasks.failed.emit(error)

    def turn_off(self) -> None:
        self._scan.use(None)

    def resume(self) -> None:
        """Turn it on as it was last time, unless that would now mean a download."""

        def finish(is_ready: bool) -> None:
            if is_ready:
                self.turn_on()

        self._tasks.read("meaning", lambda _: is_installed() and not needs_download(), finish)

    def _follow_search(self) -> None:
        if self._state.filters.search != self._asked:
            self._search()

    def _search(self) -> None:
        state, meaning = self._state, self._scan.meaning
        graph, question = state.today.graph, state.filters.search
        self._asked = question
        if not meaning or not Query.parse(question).is_loose:
            self._tasks.drop("related")
            state.set_related(question, {})
            return

        def work(_: Progress) -> dict[str, float]:
            likeness = np.nan_to_num(meaning.likeness(graph, question))
            best = np.argsort(-likeness)[:MOST_ADDED]
            best = best[likeness[best] >= max(LEAST_LIKENESS, _SHARE_OF_THE_BEST * likeness.max(initial=0))]
            return dict(zip(graph.keys(best), likeness[best].tolist(), strict=True))

        self._tasks.read("related", work, lambda related: state.set_related(question, related))
