"""A histogram of when things were learned or occurred. Dragging across it filters by time."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QDateTime, QEvent, QSignalBlocker, Qt, QTimeZone
from PySide6.QtWidgets import QDateTimeEdit, QFrame

from engramscope.analysis.filters import times
from engramscope.ui.session.state import ViewState
from engramscope.ui.shell.workbench import Slot, Workbench
from engramscope.ui.theme import faded, theme
from engramscope.ui.widgets.basics import button, column, label, named, row, set_role
from engramscope.ui.widgets.dropdown import Dropdown

BARS = 90
_EARLIEST, _LATEST = -2_000_000_000, 7_000_000_000
"""The axis cannot label times far beyond these, so stray values are gathered at the ends."""


class _BrushBox(pg.ViewBox):  # type: ignore[misc]
    def __init__(self, state: ViewState) -> None:
        super().__init__(enableMouse=False, enableMenu=False)
        self._view_state = state

    def mouseDragEvent(self, event: Any, axis: object = None) -> None:
        event.accept()
        since, until = sorted(self.mapToView(point).x() for point in (event.buttonDownPos(), event.pos()))
        self._view_state.change_filters(since=since, until=until)


class Timeline(QFrame):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.axis = named(Dropdown(), "Which time")
        self.axis.addItem("When learned", "learned")
        self.axis.addItem("When it occurred", "occurred")
        self.axis.activated.connect(
            lambda: state.change_filters(time=self.axis.currentData(), since=None, until=None)
        )
        self.since, self.until = self._time_field("since"), self._time_field("until")
        self._clear = button("Any time", lambda: state.change_filters(since=None, until=None), "link")
        self._undated = label(role="muted")
        self.plot = pg.PlotWidget(
            viewBox=_BrushBox(state), axisItems={"bottom": pg.DateAxisItem(utcOffset=0)}, enableMenu=False
        )
        self.plot.setFixedHeight(72)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.hideAxis("left")
        self.plot.hideButtons()
        self.bars = pg.BarGraphItem(x=[0], height=[0], width=1, pen=pg.mkPen(None))
        self.brush = pg.LinearRegionItem()
        self.brush.sigRegionChangeFinished.connect(self._brushed)
        self.plot.addItem(self.bars)
        self.plot.addItem(self.brush, ignoreBounds=True)
        head = row(self.axis, self.since, label("to", "muted"), self.until, self._clear, None, self._undated)
        self.setLayout(column(head, self.plot, spacing=2, margins=(10, 5, 10, 0)))
        self.setFocusProxy(self.since)
        set_role(self, "foot")
        state.shown_changed.connect(self._draw)

    def _time_field(self, name: str) -> QDateTimeEdit:
        field = named(QDateTimeEdit(displayFormat="yyyy-MM-dd HH:mm"), f"{name.title()}, in UTC")
        field.setTimeZone(QTimeZone.utc())
        field.setKeyboardTracking(False)
        field.dateTimeChanged.connect(
            lambda moment: self._state.change_filters(**{name: float(moment.toSecsSinceEpoch())})
        )
        return field

    def showEvent(self, event: object) -> None:
        self._draw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._draw()

    def _brushed(self) -> None:
        since, until = self.brush.getRegion()
        self._state.change_filters(since=since, until=until)

    def _draw(self) -> None:
        if not self.isVisible():
            return
        state, filters, colours = self._state, self._state.filters, theme()
        statements = state.graph.statements
        when = times(state.graph, filters.time).clip(_EARLIEST, _LATEST)
        dated = statements & ~np.isnan(when)
        first, last = (when[dated].min() - 30, when[dated].max() + 30) if dated.any() else (0, 1)
        passing = state.in_view & filters.changed(since=None, until=None).mask(state.rated)
        self.counts, edges = np.histogram(when[dated & passing], BARS, (first, last))
        width = edges[1] - edges[0]
        self.bars.setOpts(
            x=edges[:-1] + width / 2, height=self.counts, width=width * 0.82, brush=colours.accent
        )
        self.plot.setRange(xRange=(first, last), yRange=(0, max(1, self.counts.max())), padding=0.02)
        self.plot.setBackground(colours.window)
        self.plot.getAxis("bottom").setPen(colours.border)
        self.plot.getAxis("bottom").setTextPen(colours.muted)
        undated = np.count_nonzero(statements & ~dated)
        self._undated.setText(
            f"{undated:,} have no such time" if undated else "Drag across the bars to filter"
        )
        self._mirror(
            first if filters.since is None else filters.since,
            last if filters.until is None else filters.until,
        )

    def _mirror(self, since: float, until: float) -> None:
        filters = self._state.filters
        is_set = filters.since is not None or filters.until is not None
        self.axis.setCurrentIndex(self.axis.findData(filters.time))
        self._clear.setVisible(is_set)
        self.brush.setVisible(is_set)
        self.brush.setBrush(faded(theme().accent, 0.15))
        for line in self.brush.lines:
            line.setPen(theme().accent)
        with QSignalBlocker(self.brush), QSignalBlocker(self.since), QSignalBlocker(self.until):
            self.brush.setRegion((since, until))
            self.since.setDateTime(QDateTime.fromSecsSinceEpoch(int(since), QTimeZone.utc()))
            self.until.setDateTime(QDateTime.fromSecsSinceEpoch(int(until), QTimeZone.utc()))


def install_timeline(bench: Workbench) -> None:
    timeline = Timeline(bench.session.state)
    bench.put(Slot.UNDER_VIEWS, timeline)
    bench.make_optional("timeline", timeline, "Shift+T", "chart-bar")
