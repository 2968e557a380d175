"""Draws a histogram of when claims were learned or occurred, with a handle that goes to an earlier day."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QDateTime, QSignalBlocker, Qt, QTimeZone
from PySide6.QtWidgets import QDateTimeEdit, QFrame

from engramscope.analysis.dossiers import moments
from engramscope.analysis.filters import times
from engramscope.memory.times import DAY_SECONDS
from engramscope.memory.wording import counted
from engramscope.ui.commands import Command
from engramscope.ui.session.state import ViewState
from engramscope.ui.shell.workbench import Slot, Workbench
from engramscope.ui.theme import ThemeWatch, faded, theme
from engramscope.ui.widgets.basics import button, column, label, named, paragraph, row, set_role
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
        self.axis = Dropdown("Which time", [("When learned", "learned"), ("When it occurred", "occurred")])
        self.axis.activated.connect(
            lambda: state.change_filters(time=self.axis.currentData(), since=None, until=None)
        )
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
        self.handle = pg.InfiniteLine(movable=True, label="Today", labelOpts={"position": 0.8})
        self.handle.addMarker("<|>", 0.4, 9)
        self.handle.setZValue(20)
        self.handle.setCursor(Qt.CursorShape.SizeHorCursor)
        self.handle.sigPositionChangeFinished.connect(self._handle_dropped)
        self.plot.addItem(self.handle, ignoreBounds=True)
        self._last = 0.0
        head = row(self.axis, self._clear, None, self._undated)
        self.setLayout(column(head, self.plot, spacing=2, margins=(10, 5, 10, 0)))
        self.setFocusProxy(self.axis)
        set_role(self, "foot")
        state.shown_changed.connect(self._draw)
        ThemeWatch(self, self._draw)

    def showEvent(self, event: object) -> None:
        self._draw()

    def _brushed(self) -> None:
        since, until = self.brush.getRegion()
        self._state.change_filters(since=since, until=until)

    def _handle_dropped(self) -> None:
        when = self.handle.value()
        self._state.change_filters(as_of=when if when < self._last else None)
        self._draw()

    def _draw(self) -> None:
        if not self.isVisible():
            return
        state, filters, colours = self._state, self._state.filters, theme()
        # The axis spans today's graph, so that the handle can be dragged forwards again.
        span = times(state.today.graph, filters.time)[state.today.graph.statements].clip(_EARLIEST, _LATEST)
        span, now = span[~np.isnan(span)], time.time()
        first, last = (span.min() - 30, span.max() + 30) if len(span) else (now - 30 * DAY_SECONDS, now)
        statements = state.graph.statements
        when = times(state.graph, filters.time).clip(_EARLIEST, _LATEST)
        dated = statements & ~np.isnan(when)
        passing = state.passing(since=None, until=None)
        self.counts, edges = np.histogram(when[dated & passing], BARS, (first, last))
        width = edges[1] - edges[0]
        self.bars.setOpts(
            x=edges[:-1] + width / 2, height=self.counts, width=width * 0.82, brush=colours.accent
        )
        self.plot.setRange(xRange=(first, last), yRange=(0, max(1, self.counts.max())), padding=0.02)
        self.plot.setBackground(colours.window)
        self.plot.getAxis("bottom").setPen(colours.border)
        self.plot.getAxis("bottom").setTextPen(colours.muted)
        if undated := int(np.count_nonzero(statements & ~dated)):
            self._undated.setText(f"{counted(undated, 'claim has', 'claims have')} no such date")
        else:
            self._undated.setText("Drag across the bars to filter")
        self._last = last
        self.handle.setValue(last if filters.as_of is None else min(max(first, filters.as_of), last))
        self.handle.setPen(colours.warning, width=2)
        self.handle.setHoverPen(colours.warning, width=4)
        self.handle.label.setColor(colours.warning)
        self.handle.label.setFormat("Today" if filters.as_of is None else "As of")
        is_set = filters.since is not None or filters.until is not None
        self.axis.setCurrentIndex(self.axis.findData(filters.time))
        self._clear.setVisible(is_set)
        self.brush.setVisible(is_set)
        self.brush.setBrush(faded(colours.accent, 0.15))
        for line in self.brush.lines:
            line.setPen(colours.accent)
        since = first if filters.since is None else filters.since
        until = last if filters.until is None else filters.until
        with QSignalBlocker(self.brush):
            self.brush.setRegion((since, until))


class EarlierDayBanner(QFrame):
    """Says that the window shows an earlier day, and has a button that returns to today."""

    def __init__(self, state: ViewState, back: Callable[[], None]) -> None:
        super().__init__()
        self._state = state
        self.day = named(QDateTimeEdit(displayFormat="yyyy-MM-dd HH:mm"), "As of, in UTC")
        self.day.setTimeZone(QTimeZone.utc())
        self.day.setKeyboardTracking(False)
        self.day.dateTimeChanged.connect(
            lambda day: state.change_filters(as_of=float(day.toSecsSinceEpoch()))
        )
        self._words = paragraph()
        items = label("As of", "strong"), self.day, self._words, button("Back to today", back)
        self.setLayout(row(*items, grow=self._words, margins=(12, 4, 12, 4)))
        set_role(self, "banner")
        state.shown_changed.connect(self._update)
        self.hide()

    def _update(self) -> None:
        when, graph = self._state.filters.as_of, self._state.graph
        self.setVisible(when is not None)
        if when is None:
            return
        with QSignalBlocker(self.day):
            self.day.setDateTime(QDateTime.fromSecsSinceEpoch(int(when), QTimeZone.utc()))
        if when != self._state.rated.as_of:
            self._words.setText("Looking back…")
            return
        words = "This is what the memory held true then. It takes no corrections."
        if undated := int(np.isnan(moments(graph, np.flatnonzero(graph.statements))).sum()):
            words += f" {counted(undated, 'claim has', 'claims have')} no date, and may be newer."
        self._words.setText(words)


def install_timeline(bench: Workbench) -> None:
    state = bench.session.state

    def go_back() -> None:
        if state.filters.as_of is None:
            state.change_filters(as_of=time.time() // DAY_SECONDS * DAY_SECONDS - 1)
        banner.day.setFocus()

    def return_to_today() -> None:
        state.change_filters(as_of=None)
        bench.focus_view()

    timeline, banner = Timeline(state), EarlierDayBanner(state, return_to_today)
    bench.put(Slot.UNDER_TOP, banner)
    bench.commands.add(Command("as_of", "Earlier day", "View/widgets", go_back, icon="history"))
    bench.put(Slot.UNDER_VIEWS, timeline)
    bench.make_optional("timeline", timeline, "Shift+T", "timeline")
