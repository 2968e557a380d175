"""The legend explains the marks, and counts the claims with each letter and digit. Clicking one filters."""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from engramscope.memory.columns import Codes
from engramscope.memory.rating import CREDIBILITY_WORDS, RELIABILITY_WORDS, Rating, letter_of
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import one_line
from engramscope.ui.canvas.colouring import Colouring
from engramscope.ui.canvas.lettering import small_font, text_width
from engramscope.ui.canvas.prominence import prominence
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.session.state import ViewState
from engramscope.ui.theme import grade_colour, ink_on, theme
from engramscope.ui.widgets.marks import Mark, Standing, paint_mark, rating_mark, smooth_painter

GRADES = range(1, 7)
_ROWS, _LINE, _MARK, _GAP = 2, 18, 19, 8


def _ratings_in(letter: int, digit: int) -> set[Rating]:
    return {Rating(r, c) for r in GRADES for c in GRADES if letter in (0, r) and digit in (0, c)}


def _meaning(letter: int, digit: int) -> str:
    if letter:
        return f"Ring {letter_of(letter)}: {RELIABILITY_WORDS[letter - 1]}. Click to filter."
    return f"Fill {digit}: {CREDIBILITY_WORDS[digit - 1]}. Click to filter."


def _short(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count / 1000:.1f}k" if count < 9950 else f"{round(count / 1000)}k"


class LegendItem(NamedTuple):
    look: Mark | None
    text: str
    cell: tuple[int, int] | None = None
    """An item for a grade holds (letter, 0) or (0, digit) here, and has no `look`."""


_SHAPES = [
    LegendItem(rating_mark(Family.CLAIM, 6, 6), "claim"),
    LegendItem(rating_mark(Family.SOURCE, 6, 0), "source"),
    LegendItem(Mark(Family.ENTITY, grade_colour(6)), "subject"),
    LegendItem(rating_mark(Family.DERIVED, 6, 6), "conclusion"),
    LegendItem(rating_mark(Family.CLAIM, 6, 6, Standing.CONTESTED), "contested"),
    LegendItem(rating_mark(Family.CLAIM, 6, 6, Standing.WITHDRAWN), "retracted"),
    LegendItem(rating_mark(Family.CLAIM, 6, 6, Standing.PAST), "superseded"),
]


class Legend(QWidget):
    """Lists what the picture holds on two lines, in as many columns as fit."""

    def __init__(self, state: ViewState, canvas: Canvas) -> None:
        super().__init__()
        self._state, self._canvas = state, canvas
        self._boxes: list[tuple[QRectF, LegendItem]] = []
        self.setFixedHeight(_ROWS * _LINE)
        state.shown_changed.connect(self._follow)
        canvas.folding_changed.connect(self._follow)
        self._follow()

    @property
    def entries(self) -> list[tuple[QRectF, LegendItem]]:
        return [(box, entry) for box, entry in self._boxes if box.right() <= self.width() + _GAP]

    def _follow(self) -> None:
        colouring = self._canvas.colouring()
        used = {mark.fill for mark in colouring.marks.values()}
        swatches = [
            LegendItem(Mark(Family.CLAIM, colour), one_line(name, 20))
            for name, colour in colouring.swatches
            if colour in used
        ]
        self._boxes, left = [], 0.0
        for group in filter(None, (swatches or self._scales(), self._shapes(colouring))):
            for first in range(0, len(group), _ROWS):
                entries = group[first : first + _ROWS]
                width = max(_indent(entry) + text_width(entry.text) for entry in entries) + _GAP
                self._boxes += [
                    (QRectF(left, line * _LINE, width, _LINE), entry) for line, entry in enumerate(entries)
                ]
                left += width
            left += _GAP
        self.update()

    def _scales(self) -> list[LegendItem]:
        """Returns an item with a count for each letter and digit in use, with letters on the upper line."""
        state, ratings = self._state, self._state.rated.ratings
        if state.rated.is_unjudged and not state.filters.ratings:
            return []
        passing = state.passing(ratings=frozenset()) if state.filters.ratings else state.shown
        counted = passing & (ratings.digit > 0)

        def items(grades: Codes, cells: list[tuple[int, int]]) -> list[LegendItem]:
            each = zip(np.bincount(grades[counted], minlength=7)[1:].tolist(), cells, strict=True)
            return [LegendItem(None, _short(n), cell) for n, cell in each if n or self._is_chosen(cell)]

        rings = items(ratings.letter, [(letter, 0) for letter in GRADES])
        fills = items(ratings.digit, [(0, digit) for digit in GRADES])
        pairs = zip_longest(rings, fills, fillvalue=LegendItem(None, ""))
        titles = [LegendItem(None, "Reliability"), LegendItem(None, "Credibility")]
        return titles + [entry for pair in pairs for entry in pair] if rings or fills else []

    def _shapes(self, colouring: Colouring) -> list[LegendItem]:
        seen = set(map(_shape, colouring.marks.values()))
        found = [each for each in _SHAPES if each.look and _shape(each.look) in seen]
        if self._canvas.folds_sources and (count := int(prominence(self._state.graph).foldable.sum())):
            found[found.index(_SHAPES[1])] = _SHAPES[1]._replace(text=f"source ({_short(count)} folded)")
        return found

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        return next((entry.cell for box, entry in self.entries if box.contains(point)), None)

    def _is_chosen(self, cell: tuple[int, int]) -> bool:
        return _ratings_in(*cell) <= self._state.filters.ratings

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            meant, chosen = _ratings_in(*cell), self._state.filters.ratings
            self._state.change_filters(ratings=chosen - meant if meant <= chosen else chosen | meant)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (cell := self._cell_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), _meaning(*cell), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme()
        with smooth_painter(self) as painter:
            for box, entry in self.entries:
                centre = QPointF(box.left() + 8, box.center().y())
                if entry.cell and self._is_chosen(entry.cell):
                    painter.setPen(QColor(colours.accent))
                    painter.setBrush(QColor(colours.selected))
                    painter.drawRoundedRect(box.adjusted(-1.5, 0.5, 4.5 - _GAP, -0.5), 8, 8)
                if entry.cell:
                    _paint_grade(painter, centre, *entry.cell)
                elif entry.look:
                    paint_mark(painter, entry.look, centre, 5.25, colours)
                painter.setFont(small_font())
                painter.setPen(QColor(colours.muted))
                painter.drawText(QPointF(box.left() + _indent(entry), centre.y() + 4), entry.text)


def _paint_grade(painter: QPainter, centre: QPointF, letter: int, digit: int) -> None:
    """Paints a letter in its ring, or a digit on its fill."""
    colour, font = grade_colour(letter or digit), small_font(bold=True)
    font.setPixelSize(9)
    painter.setPen(QPen(QColor(colour), 2))
    painter.setBrush(QColor(colour if digit else theme().panel))
    painter.drawEllipse(centre, 6.5, 6.5)
    painter.setFont(font)
    painter.setPen(QColor(ink_on(colour) if digit else theme().text))
    box = QRectF(-8, -8, 16, 16).translated(centre)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(digit or letter_of(letter)))


def _shape(mark: Mark) -> Standing | str:
    return mark.standing or mark.family.name


def _indent(entry: LegendItem) -> int:
    return 0 if entry.look is None and entry.cell is None else _MARK
