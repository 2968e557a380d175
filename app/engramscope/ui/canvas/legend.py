"""The legend: the Admiralty matrix with live counts, which also filters, and a key to the marks."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QToolTip, QWidget

from engramscope.memory.rating import CREDIBILITY_WORDS, LETTERS, RELIABILITY_WORDS, Rating
from engramscope.memory.vocabulary import Family
from engramscope.ui.canvas.colouring import Colouring
from engramscope.ui.canvas.scene import Stroke
from engramscope.ui.session.state import ViewState
from engramscope.ui.theme import faded, grade_colour, ink_on, theme
from engramscope.ui.widgets.basics import row, set_role
from engramscope.ui.widgets.marks import Mark, Standing, paint_mark, rating_mark

GRADES = range(1, 7)
CELL_WIDTH, CELL_HEIGHT, TITLE = 27, 15, 15
_COLUMN, _LINE = 98, 19
_CENTRED = Qt.AlignmentFlag.AlignCenter
_MOVES = {Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1), Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0)}


def _small_font(painter: QPainter, *, bold: bool = False) -> None:
    font = painter.font()
    font.setPixelSize(10)
    font.setBold(bold)
    painter.setFont(font)


def _short(count: int) -> str:
    return (
        str(count) if count < 1000 else f"{count / 1000:.1f}k" if count < 9950 else f"{round(count / 1000)}k"
    )


class Matrix(QWidget):
    """Cells are (letter, digit); 0 on either axis is the heading, which stands for the whole line."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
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

    def _toggle(self, letter: int, digit: int) -> None:
        meant = {Rating(r, c) for r in GRADES for c in GRADES if letter in (0, r) and digit in (0, c)}
        chosen = self._state.filters.ratings
        self._state.change_filters(
            ratings=chosen - meant if meant <= chosen or not letter + digit else chosen | meant
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._cell_at(event.position()):
            self._toggle(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := _MOVES.get(Qt.Key(event.key())):
            self._cursor = ((self._cursor[0] + move[0]) % 7, (self._cursor[1] + move[1]) % 7)
            self.update()
        elif event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self._toggle(*self._cursor)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (cell := self._cell_at(QPointF(event.pos()))) and any(cell):
            letter, digit = cell
            meanings = [f"{LETTERS[letter - 1]}: {RELIABILITY_WORDS[letter - 1]}"] * bool(letter)
            meanings += [f"{digit}: {CREDIBILITY_WORDS[digit - 1]}"] * bool(digit)
            QToolTip.showText(event.globalPos(), "\n".join([*meanings, "Click to filter."]), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_axes(painter)
            _small_font(painter)
            for letter in GRADES:
                for digit in GRADES:
                    self._paint_cell(painter, letter, digit)
            if self.hasFocus():
                painter.setPen(QPen(QColor(theme().text), 1, Qt.PenStyle.DotLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.box_of(*self._cursor))

    def _paint_axes(self, painter: QPainter) -> None:
        _small_font(painter)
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
        _small_font(painter, bold=True)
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
        is_chosen = Rating(letter, digit) in self._state.filters.ratings
        share = (count / max(1, self.counts[1:, 1:].max())) ** 0.5
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.accent) if is_chosen else faded(colours.entity, 0.07 + 0.33 * share))
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(QColor(colours.on_accent if is_chosen else colours.text))
        painter.drawText(box, _CENTRED, _short(count) if count else "")


class Key(QWidget):
    """What the shapes and the lines mean."""

    _STROKES = (
        (Stroke.PROVENANCE, "comes from"),
        (Stroke.DERIVATION, "derived from"),
        (Stroke.CONTRADICTION, "contradicts"),
        (Stroke.SETTLED, "settled"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(2 * _COLUMN, 5 * _LINE)

    def paintEvent(self, event: QPaintEvent) -> None:
        marks: list[tuple[Mark | Stroke, str]] = [
            (rating_mark(Family.CLAIM, 6, 6), "claim"),
            (rating_mark(Family.DERIVED, 6, 6), "derived"),
            (rating_mark(Family.SOURCE, 6, 0), "source"),
            (rating_mark(Family.ENTITY, 0, 0), "entity"),
            (rating_mark(Family.CLAIM, 6, 6, Standing.CONTESTED), "contested"),
            (rating_mark(Family.CLAIM, 6, 6, Standing.WITHDRAWN), "retracted"),
        ]
        _paint_entries(self, [*marks, *self._STROKES])


class Swatches(QWidget):
    """What the colours mean when they do not show ratings."""

    def __init__(self) -> None:
        super().__init__()
        self.key: list[tuple[str, str]] = []

    def show_key(self, key: list[tuple[str, str]]) -> None:
        self.key = key
        self.setFixedSize(2 * _COLUMN, (len(key) + 1) // 2 * _LINE + 4)
        self.setVisible(bool(key))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        _paint_entries(self, [(Mark(Family.CLAIM, colour), name) for name, colour in self.key])


def _paint_entries(widget: QWidget, entries: Sequence[tuple[Mark | Stroke, str]]) -> None:
    colours = theme()
    with QPainter(widget) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _small_font(painter)
        for place, (look, name) in enumerate(entries):
            centre = QPointF(place % 2 * _COLUMN + 10, (place // 2 + 0.5) * _LINE)
            if isinstance(look, Stroke):
                style = Qt.PenStyle.DashLine if look is Stroke.SETTLED else Qt.PenStyle.SolidLine
                painter.setPen(QPen(QColor(look.colour(colours)), look.width, style))
                painter.drawLine(QLineF(-7, 0, 7, 0).translated(centre))
            else:
                paint_mark(painter, look, centre, 5.25, colours)
            painter.setPen(QColor(colours.muted))
            fitted = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _COLUMN - 23)
            painter.drawText(centre + QPointF(13, 3.5), fitted)


class Legend(QFrame):
    def __init__(self, state: ViewState, colouring: Callable[[], Colouring]) -> None:
        super().__init__()
        self._colouring = colouring
        self.matrix, self.swatches = Matrix(state), Swatches()
        self.setLayout(row(self.matrix, self.swatches, Key(), spacing=10, margins=(4, 3, 2, 6)))
        set_role(self, "card")
        state.shown_changed.connect(self._follow_colouring)
        self._follow_colouring()

    def _follow_colouring(self) -> None:
        key = self._colouring().key
        self.swatches.show_key(key)
        self.matrix.setVisible(not key)
