"""A list that builds only the rows in sight, so that its length costs nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.secrets import masked
from engramscope.ui.theme import theme
from engramscope.ui.widgets.basics import set_role, tooltip
from engramscope.ui.widgets.nodes import CHIP_HEIGHT, CHIP_WIDTH, paint_chip
from engramscope.ui.widgets.wrapped_text import WrappedText

Index = QModelIndex | QPersistentModelIndex
NO_PARENT = QModelIndex()
_MARGIN, _PADDING, _HEADING_HEIGHT = 11, 13, 26


@dataclass(frozen=True)
class Line:
    text: str
    detail: str = ""
    node: tuple[RatedGraph, int] | None = None
    """The line shows the chip of this node, which is given as its graph and row."""
    aside: str = ""
    """This short text, such as a count or a shortcut, is shown at the right."""
    is_faded: bool = False
    heading: str = ""
    """In a `FittedList`, a line with a heading starts a group of that title."""
    footnote: str = ""
    """In a `FittedList`, the footnote is shown under the detail."""


class _Lines(QAbstractListModel):
    count = 0
    line: Callable[[int], Line]

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else self.count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            line = self.line(index.row())
            text = masked("\n".join(filter(None, [line.text, line.detail, line.footnote])))
            return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else f"{text} {line.aside}".strip()
        return None


class LinePainter(QStyledItemDelegate):
    def __init__(self, view: "LineList") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line, colours, metrics = self._view.line(index.row()), theme(), option.fontMetrics
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        area = QRect(option.rect)
        if line.heading:
            font = QFont(option.font)
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(QColor(colours.muted))
            room = QRect(area.x() + _MARGIN, area.y(), area.width() - _MARGIN, _HEADING_HEIGHT - 2)
            painter.drawText(room, Qt.AlignmentFlag.AlignBottom, line.heading)
            painter.setFont(option.font)
            area.setTop(area.y() + _HEADING_HEIGHT)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(colours.accent if self._view.hasFocus() else colours.selected)))
            painter.setBrush(QColor(colours.selected))
            painter.drawRoundedRect(QRectF(area).adjusted(4.5, 1.5, -4.5, -0.5), 5, 5)
        box = area.adjusted(_MARGIN, 4, -_MARGIN, -3)
        first = QRect(box.x(), box.y(), box.width(), metrics.height()) if line.detail else box
        if line.node:
            paint_chip(
                painter, QRectF(first.x(), first.center().y() - 8, CHIP_WIDTH, CHIP_HEIGHT), *line.node
            )
            first = first.adjusted(CHIP_WIDTH + 7, 0, 0, 0)
        painter.setPen(QColor(colours.muted))
        painter.drawText(first, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, line.aside)
        text, *details = self._view.texts(line)
        is_retired = line.node is not None and line.node[0].graph.retired[line.node[1]]
        top = first.y() if line.detail else box.y() + (box.height() - text.height) // 2
        text.paint(painter, first.x(), top, colours.muted if line.is_faded or is_retired else colours.text)
        for above, detail in pairwise([text, *details]):
            top += above.height
            detail.paint(painter, first.x(), top, colours.muted)
        painter.restore()


class LineList(QTableView):
    """A list built on a table view, which unlike a list view never visits the rows that are out of sight."""

    moved_to = Signal(int)
    """The analyst moved to this row, or clicked it again."""
    entered_row = Signal(int)
    """The analyst pressed Return on this row, or double-clicked it."""

    def __init__(self, name: str, *, lines: int = 2, role: str = "") -> None:
        super().__init__()
        set_role(self, role)
        self._lines = _Lines(self)
        self._when_empty = ""
        self.setAccessibleName(name)
        self.setModel(self._lines)
        self.setItemDelegate(LinePainter(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setStyleSheet("selection-background-color: transparent")
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.lines = lines
        """Each row has room for this many lines of text."""
        self.row_height = self.fontMetrics().height() * lines + (5 if lines == 1 else 1 + 4 * lines)
        self.verticalHeader().setDefaultSectionSize(self.row_height)
        self.clicked.connect(lambda index: self.moved_to.emit(index.row()))
        self.doubleClicked.connect(lambda index: self.entered_row.emit(index.row()))

    @property
    def count(self) -> int:
        return self._lines.count

    @property
    def current(self) -> int | None:
        return self.currentIndex().row() if self.selectionModel().hasSelection() else None

    def texts(self, line: Line) -> list[WrappedText]:
        """Wraps a line's text, detail and footnote. The text may take all of the row's lines but one."""
        metrics = self.fontMetrics()
        width = self.viewport().width() - 2 * _MARGIN - (CHIP_WIDTH + 7 if line.node else 0)
        aside = metrics.horizontalAdvance(line.aside)
        text = WrappedText(
            line.text, self.font(), width - (aside + 8 if aside else 0), max(1, self.lines - 1)
        )
        lines_left = max(1, self.lines - text.height // metrics.height())
        details = ((line.detail, lines_left), (line.footnote, 1))
        return [text, *(WrappedText(words, self.font(), width, most) for words, most in details if words)]

    def line(self, place: int) -> Line:
        return self._lines.line(place)

    def fill(
        self, count: int, line: Callable[[int], Line], when_empty: str = "", current: int | None = None
    ) -> None:
        place = self.verticalScrollBar().value()
        self._lines.beginResetModel()
        self._lines.count, self._lines.line, self._when_empty = count, line, when_empty
        self._lines.endResetModel()
        self.verticalScrollBar().setValue(place)
        self.set_current(current)

    def show_advice(self, advice: str) -> None:
        self.fill(0, lambda _: Line(""), advice)

    def set_current(self, place: int | None) -> None:
        """Moves to a row without emitting `moved_to`."""
        if place is None or not self.count:
            self.clearSelection()
        else:
            self.setCurrentIndex(self._lines.index(max(0, min(place, self.count - 1))))

    def step(self, by: int) -> None:
        self.set_current(0 if self.current is None else self.current + by)
        if self.current is not None:
            self.moved_to.emit(self.current)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.current
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and before is not None:
            self.entered_row.emit(before)
        elif event.key() == Qt.Key.Key_Down and before is None:
            self.step(1)
        elif event.text().isprintable() and event.text():
            event.ignore()
        else:
            super().keyPressEvent(event)
            if self.current not in (None, before):
                self.moved_to.emit(self.current)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        # The context menu acts on the selection, which must therefore be the row under the mouse.
        if event.button() == Qt.MouseButton.RightButton and self.current is not None:
            self.moved_to.emit(self.current)

    def sizeHint(self) -> QSize:
        return QSize(240, self.row_height * 5)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count:
            paint_advice(self.viewport(), self._when_empty)


class FittedList(LineList):
    """A list in which each row is as tall as its text."""

    def __init__(self, name: str, *, lines: int = 3) -> None:
        super().__init__(name, lines=lines)
        self._fitted: set[int] = set()
        # A row is sized only when it comes near the viewport, so scrolling by the pixel would jump.
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.verticalScrollBar().valueChanged.connect(self._fit_rows)

    def fill(
        self, count: int, line: Callable[[int], Line], when_empty: str = "", current: int | None = None
    ) -> None:
        super().fill(count, line, when_empty, current)
        self.refit()

    def refit(self) -> None:
        self._fitted.clear()
        self._fit_rows()
        self.viewport().update()

    def height_of(self, line: Line) -> int:
        return sum(text.height for text in self.texts(line)) + _PADDING + _HEADING_HEIGHT * bool(line.heading)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent):
            if event.size().width() == event.oldSize().width():
                self._fit_rows()
            else:
                self.refit()
        return super().viewportEvent(event)

    def _fit_rows(self) -> None:
        """Sizes the rows in sight and a screenful on either side, so that scrolling can reach the end."""
        top = self.verticalScrollBar().value()
        most = self.viewport().height() // self.row_height + 2
        for place in sorted(set(range(max(0, top - most), min(self.count, top + 2 * most))) - self._fitted):
            self._fitted.add(place)
            self.setRowHeight(place, self.height_of(self.line(place)))


class ListSearch(QLineEdit):
    """A search field whose arrow keys move through a list, so that the focus never has to leave it."""

    def __init__(self, lines: LineList, hint: str) -> None:
        super().__init__(placeholderText=hint)
        self._lines = lines
        self.setAccessibleName(hint)
        lines.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self._lines.step(1 if event.key() == Qt.Key.Key_Down else -1)
        else:
            super().keyPressEvent(event)


def paint_advice(area: QWidget, advice: str) -> None:
    with QPainter(area) as painter:
        painter.setPen(QColor(theme().muted))
        flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(area.rect().adjusted(16, 18, -16, 0), flags, advice)
