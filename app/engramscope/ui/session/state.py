"""Holds what the analyst is looking at, as state that the panels observe. Nodes are named by key."""

from collections.abc import Iterable, Mapping

import numpy as np
from PySide6.QtCore import QObject, Signal

from engramscope.analysis.earlier import as_of
from engramscope.analysis.filters import Filters
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.ui.tasks import Tasks

_LOOKING_BACK = "Looking back"


class ViewState(QObject):
    graph_changed = Signal()
    shown_changed = Signal()
    """The filters, the focus, the colours or the graph itself have changed."""
    selection_changed = Signal()
    highlight_changed = Signal()
    revealed = Signal()
    """Asks the views to bring the selection into sight."""

    def __init__(self, rated: RatedGraph, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks = tasks
        self.today = rated
        self.rated = rated
        """The views show this graph. It is `today`, unless the filters ask for an earlier day."""
        self.selection: tuple[str, ...] = ()
        self.selected_rows: Rows = rated.graph.rows_of(())
        self.highlight: tuple[str, ...] = ()
        """These keys name the nodes that a previewed correction would change."""
        self.colour_by = "rating"
        self.filters = Filters()
        self.focus: frozenset[str] | None = None
        self.hidden: frozenset[str] = frozenset()
        self.in_view: Mask = np.ones(len(rated.graph), bool)
        """This marks the nodes in focus and not hidden. Those that the filters reject are drawn faintly."""
        self.shown: Mask = self.in_view
        self.related: Mapping[str, float] = {}
        """Claims close to the search in meaning count as matches. This maps their keys to their likeness."""

    @property
    def graph(self) -> Graph:
        return self.rated.graph

    @property
    def current(self) -> int | None:
        """Returns the selected node's row, or None unless exactly one node is selected."""
        return self.graph.rows[self.selection[0]] if len(self.selection) == 1 else None

    def set_graph(self, rated: RatedGraph) -> None:
        """Replaces today's graph. If an earlier day is shown, the views change once that is worked out."""
        self.today, when = rated, self.filters.as_of
        if when is None:
            self._tasks.drop(_LOOKING_BACK)
            self._show(rated)
            return

        def give_up(error: UserError) -> None:
            self.change_filters(as_of=self.rated.as_of)
            self._tasks.failed.emit(error)

        self._tasks.read(
            _LOOKING_BACK, lambda _: as_of(rated, when).warm_up(), self._show, give_up, _LOOKING_BACK
        )

    def _show(self, rated: RatedGraph) -> None:
        self.rated = rated
        selection = self.selection
        self.selection = tuple(key for key in selection if key in self.graph.rows)
        self.selected_rows = self.graph.rows_of(self.selection)
        self._work_out_shown()
        self.graph_changed.emit()
        self.shown_changed.emit()
        if selection != self.selection:
            self.selection_changed.emit()

    def select(self, keys: Iterable[str], *, reveal: bool = False) -> None:
        selection = tuple(key for key in dict.fromkeys(keys) if key in self.graph.rows)
        if selection != self.selection:
            self.selection, self.selected_rows = selection, self.graph.rows_of(selection)
            self.selection_changed.emit()
        if reveal and selection:
            self.revealed.emit()

    def go_to(self, key: str) -> None:
        self.select([key], reveal=True)

    def toggle(self, key: str) -> None:
        others = [other for other in self.selection if other != key]
        self.select(others if key in self.selection else [*others, key])

    def set_highlight(self, keys: Iterable[str]) -> None:
        highlight = tuple(keys)
        if highlight != self.highlight:
            self.highlight = highlight
            self.highlight_changed.emit()

    def set_colour_by(self, aspect: str) -> None:
        if aspect != self.colour_by:
            self.colour_by = aspect
            self.shown_changed.emit()

    def change_filters(self, **values: object) -> None:
        self.set_view(self.filters.changed(**values), self.focus, self.hidden)

    def show_all(self) -> None:
        self.set_view(Filters(time=self.filters.time), None, frozenset())

    def set_view(self, filters: Filters, focus: frozenset[str] | None, hidden: frozenset[str]) -> None:
        if (filters, focus, hidden) != (self.filters, self.focus, self.hidden):
            self.related = self.related if filters.search == self.filters.search else {}
            is_another_day = filters.as_of != self.filters.as_of
            self.filters, self.focus, self.hidden = filters, focus, hidden
            if is_another_day:
                self.set_graph(self.today)
            self._work_out_shown()
            self.shown_changed.emit()

    def set_related(self, search: str, related: Mapping[str, float]) -> None:
        if search == self.filters.search and related != self.related:
            self.related = related
            self._work_out_shown()
            self.shown_changed.emit()

    def passing(self, **changes: object) -> Mask:
        """Marks the nodes in view that would pass the filters if these changes were made to them."""
        return self.in_view & self.filters.changed(as_of=None, **changes).mask(self.rated)

    def _work_out_shown(self) -> None:
        graph = self.graph
        self.in_view = in_view(graph, self.focus, self.hidden)
        self.shown = self.passing()
        if self.related:
            self.shown |= self.passing(search="") & graph.mask(graph.rows_of(self.related))


def in_view(graph: Graph, focus: Iterable[str] | None, hidden: Iterable[str]) -> Mask:
    found = ~graph.mask(graph.rows_of(hidden))
    return found if focus is None else found & graph.mask(graph.rows_of(focus))
