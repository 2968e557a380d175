"""Draws a dossier's claims as a list of wrapped lines, with their days in the margin."""

from collections.abc import Sequence

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from engramscope.ui.theme import theme
from engramscope.ui.widgets.lists import FittedList, Index, Line
from engramscope.ui.widgets.nodes import CHIP_HEIGHT, CHIP_WIDTH, paint_chip
from engramscope.ui.widgets.wrapped_text import WrappedText

MARGIN = 14
_GAP, _PADDING = 8, 4
_MOST_LINES, _MOST_DETAIL_LINES = 6, 3


class ClaimList(FittedList):
    """Lists claims as a timeline. A line's `aside` is its day, which the margin shows once for each day."""

    def __init__(self, name: str) -> None:
        super().__init__(name, lines=1)
        self.sought: Sequence[str] = ()
        self.details_warn = False
        self.setItemDelegate(_ClaimPainter(self))
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)

    @property
    def selected(self) -> list[int]:
        spans = self.selectionModel().selection().toList()
        return [place for span in spans for place in range(span.top(), span.bottom() + 1)]

    @property
    def day_width(self) -> int:
        return self.fontMetrics().horizontalAdvance("00 May 0000") + _GAP

    def keep_place(self, current: int, selected: list[int]) -> None:
        """Restores the selection after a refill, without scrolling the list."""
        model, flags = self.model(), QItemSelectionModel.SelectionFlag
        selection = QItemSelection()
        for place in selected:
            selection.select(model.index(place, 0), model.index(place, 0))
        self.setAutoScroll(False)
        self.selectionModel().setCurrentIndex(model.index(min(current, self.count - 1), 0), flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect)
        self.setAutoScroll(True)

    def step(self, by: int) -> None:
        """Moves the selection. If a correction took the selected claim, the one in its place is next."""
        if self.current is None and self.currentIndex().isValid():
            self.set_current(self.currentIndex().row())
            by = 0
        super().step(by)

    def texts(self, line: Line) -> list[WrappedText]:
        width = self.viewport().width() - 2 * MARGIN - self.day_width - _indent(line)
        parts = ((line.text, _MOST_LINES), (line.detail, _MOST_DETAIL_LINES))
        return [WrappedText(text, self.font(), width, most, self.sought) for text, most in parts if text]

    def height_of(self, line: Line) -> int:
        return max(CHIP_HEIGHT, sum(text.height for text in self.texts(line))) + 2 * _PADDING + 1


def _indent(line: Line) -> int:
    return CHIP_WIDTH + _GAP if line.node else 0


class _ClaimPainter(QStyledItemDelegate):
    def __init__(self, view: ClaimList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, place, colours, box = self._view, index.row(), theme(), QRectF(option.rect)
        line, left, top = view.line(place), box.x() + MARGIN + view.day_width, box.y() + _PADDING + 1
        starts_a_day = place == 0 or view.line(place - 1).aside != line.aside
        painter.save()
        if starts_a_day and place:
            painter.fillRect(QRectF(MARGIN, box.y(), box.width() - 2 * MARGIN, 1), QColor(colours.hover))
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.accent if view.hasFocus() else colours.selected))
            painter.setBrush(QColor(colours.selected))
            painter.drawRoundedRect(box.adjusted(left - 4.5, 1.5, -6.5, -0.5), 5, 5)
        if starts_a_day or box.y() <= 0:
            painter.setPen(QColor(colours.muted))
            margin = QRectF(MARGIN, top, view.day_width, box.height())
            painter.drawText(margin, Qt.AlignmentFlag.AlignTop, line.aside)
        if line.node:
            paint_chip(painter, QRectF(left, top - 1, CHIP_WIDTH, CHIP_HEIGHT), *line.node)
        text_ink = colours.muted if line.is_faded else colours.text
        detail_ink = colours.warning if view.details_warn else colours.muted
        for text, ink in zip(view.texts(line), (text_ink, detail_ink), strict=False):
            text.paint(painter, left + _indent(line), top, ink)
            top += text.height
        painter.restore()
