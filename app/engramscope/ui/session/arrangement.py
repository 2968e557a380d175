"""Keeps each node's position. Positions survive corrections and refreshes; only new nodes are placed."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal

from engramscope.analysis.provenance import shared_sources
from engramscope.layout import arrange
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.profile.layouts import Layout
from engramscope.ui.session.state import ViewState
from engramscope.ui.tasks import LAYOUT_TASK, Tasks

Positions = NDArray[np.float32]
STAGE = "Laying out the graph"


class Arrangement(QObject):
    moved = Signal()
    rearranged = Signal()
    """The whole layout is new, so a view may want to zoom to fit it."""

    def __init__(self, state: ViewState, tasks: Tasks, remembered: Layout) -> None:
        super().__init__(state)
        self._state = state
        self._tasks = tasks
        self._graph = state.graph
        self.positions = remembered.positions
        """An unplaced node's position is NaN. The array is replaced, never changed in place."""
        self.pinned = remembered.pinned
        self._today = state.today.graph, self.positions
        """Today's graph and positions are kept here, so that showing an earlier day loses none of them."""
        state.graph_changed.connect(self._follow_graph)

    @property
    def is_arranging(self) -> bool:
        return self._tasks.is_reading(LAYOUT_TASK)

    def start(self) -> None:
        """Places the nodes that have no saved position. If most have none, a fresh layout looks better."""
        unplaced = np.isnan(self.positions[:, 0]).mean()
        if unplaced > 0.5:
            self.lay_out()
        elif unplaced:
            self._arrange(self.positions, is_fresh=False)
        else:
            self.rearranged.emit()

    def lay_out(self) -> None:
        """Lays the graph out afresh. Only the pinned nodes keep their positions."""
        known = _unplaced(len(self._graph))
        pinned = self._graph.rows_of(self.pinned)
        known[pinned] = self.positions[pinned]
        self._arrange(known, is_fresh=True)

    def move(self, rows: Rows, positions: Positions) -> None:
        self.positions = self.positions.copy()
        self.positions[rows] = positions
        self.moved.emit()

    def set_pinned(self, keys: frozenset[str]) -> None:
        self.pinned = keys
        self.moved.emit()

    def of_today(self) -> Layout:
        return Layout(self._todays_positions(self._graph), self.pinned)

    def _todays_positions(self, shown: Graph) -> Positions:
        today = self._state.today.graph
        positions = _carried_over(shown, self.positions, today)
        missing = np.isnan(positions)
        if not missing.any():
            return positions
        return np.where(missing, _carried_over(*self._today, today), positions)

    def _follow_graph(self) -> None:
        old, self._graph = self._graph, self._state.graph
        if self._graph.rows is old.rows:
            return
        self._today = self._state.today.graph, self._todays_positions(old)
        self.positions = _carried_over(*self._today, self._graph)
        if self.is_arranging or np.isnan(self.positions).any():
            self._arrange(self.positions, is_fresh=bool(np.isnan(self.positions).all()))

    def _arrange(self, known: Positions, *, is_fresh: bool) -> None:
        graph = self._graph

        def show(positions: Positions) -> None:
            if not task.cancelled:
                self.positions = positions
                self.moved.emit()
                if is_fresh:
                    self.rearranged.emit()

        def work(progress: Progress) -> Positions:
            def report(fraction: float, so_far: Positions | None) -> None:
                progress(STAGE, fraction)
                if so_far is not None:
                    self._tasks.post(lambda: show(so_far))

            # Links to a source that most claims share would pull those claims away from their subjects.
            start, end = graph.links.start, graph.links.end
            pulling = ~shared_sources(graph)[end]
            return arrange(len(graph), start[pulling], end[pulling], known=known, report=report)

        task = self._tasks.read(LAYOUT_TASK, work, show, lambda _: self.moved.emit(), STAGE)


def _carried_over(old: Graph, positions: Positions, new: Graph) -> Positions:
    if new.rows is old.rows:
        return positions
    was = np.array([old.rows.get(key, -1) for key in new.nodes.key.tolist()], np.intp)
    return np.asarray(np.concatenate([positions, _unplaced(1)])[was])


def _unplaced(count: int) -> Positions:
    return np.full((count, 2), np.nan, np.float32)
