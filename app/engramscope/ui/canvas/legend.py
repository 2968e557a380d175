"""The legend: what the marks mean, and the Admiralty matrix with live counts, which also filters."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from engramscope.memory.rating import CREDIBILITY_WORDS, LETTERS, RELIABILITY_WORDS, Rating, letter_of
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import one_line
from engramscope.ui.canvas.colouring import Colouring
from engramscope.ui.canvas.lettering import small_font, text_width
from engramscope.ui.canvas.prominence import prominence
from engramscope.ui.canvas.scene import Stroke
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.session.state import ViewState
from engramscope.ui.theme import Theme, faded, grade_colour, icon, ink_on, theme
from engramscope.ui.widgets.basics import framed, row, tool
from engramscope.ui.widgets.marks import Mark, Standing, clear_image, paint_mark, rating_mark, smooth_painter

GRADES = range(1, 7)
CELL_WIDTH, CELL_HEIGHT, TITLE = 32, 17, 17
_LINE, _MARK, _GAP = 18, 19, 8
_CENTRED = Qt.AlignmentFlag.AlignCenter
_MOVES = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}


def _ratings_in(letter: int, digit: int) -> set[Rating]:
    return {Rating(r, c) for r in GRADES for c in GRADES if letter in (0, r) and digit in (0, c)}


def _meaning(letter: int, digit: int) -> str:
    lines = []
    if letter:
        lines.append(f"Ring {letter_of(letter)}: {RELIABILITY_WORDS[letter - 1]}")
    if digit:
        lines.append(f"Fill {digit}: {CREDIBILITY_WORDS[digit - 1]}")
    return "\n".join([*lines, "Click to filter."])


def _short(count: int) -> str:
    return (
        str(count) if count < 1000 else f"{count / 1000:.1f}k" if count < 9950 else f"{round(count / 1000)}k"
    )


class _RatingCells(QWidget):
    """A widget whose cells stand for ratings. A click on one filters by it, and a tooltip explains it."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        raise NotImplementedError

    def is_chosen(self, letter: int, digit: int) -> bool:
        return _ratings_in(letter, digit) <= self._state.filters.ratings

    def toggle(self, letter: int, digit: int) -> None:
        meant, chosen = _ratings_in(letter, digit), self._state.filters.ratings
        self._state.change_filters(
            ratings=chosen - meant if meant <= chosen or not letter + digit else chosen | meant
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self.toggle(*cell)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (cell := self._cell_at(QPointF(event.pos()))) and any(cell):
            QToolTip.showText(event.globalPos(), _meaning(*cell), self)
            return True
        return super().event(event)


class Matrix(_RatingCells):
    """Cells are (letter, digit); 0 on either axis is the heading, which stands for the whole line."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._cursor = (1, 1)
        self.counts = np.zeros((7, 7), int)
        self.setFixedSize(TITLE + 7 * CELL_WIDTH - 8, TITLE + 7 * CELL_HEIGHT)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Ratings. Choose a cell to show only that rating.")
        state.shown_changed.connect(self._count)
        self._count()

    def _count(self) -> None:
        state, ratings = self._state, self._state.rated.ratings
        counted = state.shown
        if state.filters.ratings:
            counted = state.in_view & state.filters.changed(ratings=frozenset()).mask(state.rated)
        self.counts = np.bincount((ratings.letter * 7 + ratings.digit)[counted], minlength=49).reshape(7, 7)
        self.update()

    def box_of(self, letter: int, digit: int) -> QRectF:
        left = TITLE + (digit * CELL_WIDTH - 8 if digit else 0)
        return QRectF(left, TITLE + letter * CELL_HEIGHT, CELL_WIDTH - (1 if digit else 9), CELL_HEIGHT - 1)

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        cells = ((letter, digit) for letter in range(7) for digit in range(7))
        return next((cell for cell in cells if self.box_of(*cell).adjusted(0, 0, 1, 1).contains(point)), None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := _MOVES.get(Qt.Key(event.key())):
            self._cursor = ((self._cursor[0] + move[0]) % 7, (self._cursor[1] + move[1]) % 7)
            self.update()
        elif event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self.toggle(*self._cursor)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            self._paint_axes(painter)
            painter.setFont(small_font())
            for letter in GRADES:
                for digit in GRADES:
                    self._paint_cell(painter, letter, digit)
            if self.hasFocus():
                painter.setPen(QPen(QColor(theme().text), 1, Qt.PenStyle.DotLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.box_of(*self._cursor))

    def _paint_axes(self, painter: QPainter) -> None:
        painter.setFont(small_font())
        painter.setPen(QColor(theme().muted))
        painter.drawText(
            QRectF(self.box_of(0, 1).x(), 0, 6 * CELL_WIDTH, TITLE - 2), _CENTRED, "Credibility (fill)"
        )
        painter.save()
        painter.rotate(-90)
        painter.drawText(
            QRectF(-self.height(), -1, 6 * CELL_HEIGHT, TITLE - 1), _CENTRED, "Reliability (ring)"
        )
        painter.restore()
        painter.setFont(small_font(bold=True))
        for grade in GRADES:
            for box, text in (
                (self.box_of(0, grade), str(grade)),
                (self.box_of(grade, 0), LETTERS[grade - 1]),
            ):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(grade_colour(grade)))
                painter.drawRoundedRect(box, 3, 3)
                painter.setPen(QColor(ink_on(grade_colour(grade))))
                painter.drawText(box, _CENTRED, text)

    def _paint_cell(self, painter: QPainter, letter: int, digit: int) -> None:
        colours, box, count = theme(), self.box_of(letter, digit), int(self.counts[letter, digit])
        is_chosen = self.is_chosen(letter, digit)
        share = (count / max(1, self.counts[1:, 1:].max())) ** 0.5
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.accent) if is_chosen else faded(colours.entity, 0.07 + 0.33 * share))
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(QColor(colours.on_accent if is_chosen else colours.text))
        painter.drawText(box, _CENTRED, _short(count) if count else "")


class LegendItem(NamedTuple):
    look: Mark | Stroke | None
    text: str
    cell: tuple[int, int] | None = None
    """An item with no look stands for this line of the matrix, and a click on it chooses that line."""


_SHAPES = [
    LegendItem(rating_mark(Family.CLAIM, 6, 6), "claim"),
    LegendItem(rating_mark(Family.SOURCE, 6, 0), "source"),
    LegendItem(Mark(Family.ENTITY, grade_colour(6)), "subject"),
    LegendItem(rating_mark(Family.DERIVED, 6, 6), "conclusion"),
    LegendItem(rating_mark(Family.CLAIM, 6, 6, Standing.CONTESTED), "contested"),
    LegendItem(rating_mark(Family.CLAIM, 6, 6, Standing.WITHDRAWN), "retracted"),
    LegendItem(rating_mark(Family.CLAIM, 6, 6, Standing.PAST), "superseded"),
]
_LINES = [
    LegendItem(Stroke.PROVENANCE, "comes from"),
    LegendItem(Stroke.DERIVATION, "rests on"),
    LegendItem(Stroke.CONTRADICTION, "contradicts"),
    LegendItem(Stroke.SETTLED, "settled"),
]


class Key(_RatingCells):
    """Entries in columns, as many as there is room for. Lines of the matrix filter when they are clicked."""

    def __init__(self, state: ViewState, rows: int) -> None:
        super().__init__(state)
        self._rows = rows
        self._boxes: list[tuple[QRectF, LegendItem]] = []
        self.setFixedHeight(rows * _LINE)

    @property
    def entries(self) -> list[tuple[QRectF, LegendItem]]:
        """The entries that fit, each with its box."""
        return [(box, entry) for box, entry in self._boxes if box.right() <= self.width() + _GAP]

    def show_groups(self, *groups: Sequence[LegendItem]) -> None:
        self._boxes, left = [], 0.0
        for group in groups:
            for first in range(0, len(group), self._rows):
                entries = group[first : first + self._rows]
                width = max(_indent(entry) + text_width(entry.text) for entry in entries) + _GAP
                self._boxes += [
                    (QRectF(left, line * _LINE, width, _LINE), entry) for line, entry in enumerate(entries)
                ]
                left += width
            left += _GAP if group else 0
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(round(self._boxes[-1][0].right()) if self._boxes else 0, self.height())

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        return next((entry.cell for box, entry in self.entries if box.contains(point)), None)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme()
        with smooth_painter(self) as painter:
            painter.setFont(small_font())
            for box, entry in self.entries:
                centre = QPointF(box.left() + 8, box.center().y())
                if entry.cell and self.is_chosen(*entry.cell):
                    painter.setPen(QColor(colours.accent))
                    painter.setBrush(QColor(colours.selected))
                    painter.drawRoundedRect(box.adjusted(-1.5, 0.5, 4.5 - _GAP, -0.5), 8, 8)
                if entry.cell:
                    painter.drawImage(
                        centre - QPointF(8, 8), _grade_sprite(*entry.cell, self.devicePixelRatioF(), colours)
                    )
                elif isinstance(look := entry.look, Stroke):
                    style = Qt.PenStyle.DashLine if look is Stroke.SETTLED else Qt.PenStyle.SolidLine
                    painter.setPen(QPen(QColor(look.colour(colours)), look.width, style))
                    painter.drawLine(QLineF(-6, 0, 6, 0).translated(centre))
                elif look:
                    paint_mark(painter, look, centre, 5.25, colours)
                painter.setPen(QColor(colours.muted))
                painter.drawText(QPointF(box.left() + _indent(entry), centre.y() + 4), entry.text)


@lru_cache(maxsize=64)
def _grade_sprite(letter: int, digit: int, ratio: float, colours: Theme) -> QImage:
    """A letter in its ring, or a digit on its fill."""
    image = clear_image(round(16 * ratio), round(16 * ratio), ratio)
    colour, font = grade_colour(letter or digit), small_font(bold=True)
    font.setPixelSize(9)
    with smooth_painter(image) as painter:
        painter.setPen(QPen(QColor(colour), 2))
        painter.setBrush(QColor(colour if digit else colours.panel))
        painter.drawEllipse(QPointF(8, 8), 6.5, 6.5)
        painter.setFont(font)
        painter.setPen(QColor(ink_on(colour) if digit else colours.text))
        painter.drawText(QRectF(0, 0, 16, 16), _CENTRED, str(digit or letter_of(letter)))
    return image


def _indent(entry: LegendItem) -> int:
    return 0 if entry.look is None and entry.cell is None else _MARK


class Legend(QWidget):
    """Two lines on what the picture holds. The whole key and the matrix open from it."""

    def __init__(self, state: ViewState, canvas: Canvas) -> None:
        super().__init__()
        self._state, self._canvas = state, canvas
        self.matrix = Matrix(state)
        self.strip, self._whole_key = Key(state, 2), Key(state, 7)
        self.strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.card = framed(row(self.matrix, self._whole_key, spacing=14, margins=8), "popup")
        self.card.setParent(self, Qt.WindowType.Popup)
        opening = QAction(icon("map-legend"), "The whole key, and every rating", self)
        opening.triggered.connect(self._open_card)
        self.opener = tool(opening)
        self.setLayout(row(self.strip, self.opener, spacing=0))
        state.shown_changed.connect(self._follow)
        canvas.folding_changed.connect(self._follow)
        self._follow()

    def _open_card(self) -> None:
        self.card.adjustSize()
        self.card.move(self.mapToGlobal(QPoint(0, -self.card.height() - 6)))
        self.card.show()
        self.matrix.setFocus()

    def _follow(self) -> None:
        colouring = self._canvas.colouring()
        swatches = [
            LegendItem(Mark(Family.CLAIM, colour), one_line(name, 20)) for name, colour in colouring.key
        ]
        used = {mark.fill for mark in colouring.marks.values()}
        in_use = [entry for entry, (_, colour) in zip(swatches, colouring.key, strict=True) if colour in used]
        self.strip.show_groups(in_use or self._scales(), self._shapes(colouring))
        self._whole_key.show_groups(swatches, _SHAPES, _LINES)

    def _scales(self) -> list[LegendItem]:
        """The letters that occur over the digits that occur, with their counts."""
        counts = self.matrix.counts[1:, 1:]
        letters = zip(((grade, 0) for grade in GRADES), counts.sum(axis=1).tolist(), strict=True)
        digits = zip(((0, grade) for grade in GRADES), counts.sum(axis=0).tolist(), strict=True)
        rings, fills = (
            [
                LegendItem(None, _short(count), cell)
                for cell, count in line
                if count or self.matrix.is_chosen(*cell)
            ]
            for line in (letters, digits)
        )
        pairs = zip_longest(rings, fills, fillvalue=LegendItem(None, ""))
        titles = [LegendItem(None, "Reliability"), LegendItem(None, "Credibility")]
        return titles + [entry for pair in pairs for entry in pair] if rings or fills else []

    def _shapes(self, colouring: Colouring) -> list[LegendItem]:
        """An item for each shape that is in the picture."""
        seen = {mark.standing or mark.family.name for mark in colouring.marks.values()}
        found = [
            entry
            for entry in _SHAPES
            if isinstance(entry.look, Mark) and (entry.look.standing or entry.look.family.name) in seen
        ]
        if self._canvas.folds_sources and (count := int(prominence(self._state.graph).foldable.sum())):
            found[found.index(_SHAPES[1])] = _SHAPES[1]._replace(text=f"source ({_short(count)} folded)")
        return found
