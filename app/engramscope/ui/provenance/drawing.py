"""Paints a Diagram, and lets the mouse and the arrow keys move through it."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QToolTip, QWidget

from engramscope.analysis.diagram import Box, Diagram
from engramscope.analysis.dossiers import kind_word
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import one_line
from engramscope.ui.canvas.lettering import LINE_HEIGHT, small_font, wrapped
from engramscope.ui.theme import faded, theme
from engramscope.ui.widgets.basics import tooltip
from engramscope.ui.widgets.nodes import paint_chip

NARROWEST, WIDEST, HEIGHT = 108, 200, 70
GAP_ACROSS, GAP_DOWN, MARGIN = 26, 12, 14
_MOVES = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
CLEARANCE, _BEND = 6, 18


class Drawing(QWidget):
    chosen = Signal(Box)
    opened = Signal(Box)

    def __init__(self) -> None:
        super().__init__()
        self.rated: RatedGraph | None = None
        self.diagram: Diagram | None = None
        self.current: Box | None = None
        self.places: dict[Box, QRectF] = {}
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Provenance diagram")

    def show_diagram(self, rated: RatedGraph, diagram: Diagram) -> None:
        self.current = self._successor(rated, diagram)
        self.rated, self.diagram = rated, diagram
        across, down = len(diagram.layers), max(map(len, diagram.layers))
        self.setMinimumSize(
            across * (NARROWEST + GAP_ACROSS) - GAP_ACROSS + 2 * MARGIN,
            down * (HEIGHT + GAP_DOWN) + 2 * MARGIN,
        )
        self._place()

    def _successor(self, rated: RatedGraph, diagram: Diagram) -> Box:
        """The box that stands for the current one now. Rows change with the graph, and folds as they open."""
        top, was = diagram.layers[0][0], self.current
        if not (was and self.rated and self.diagram):
            return top
        boxes = [box for layer in diagram.layers for box in layer]
        if was.folded and rated is self.rated:
            unfolded = (after for box, after in diagram.steps if box == Box(was.row))
            return next((box for box in unfolded if box not in self.places), top)
        same = Box(rated.graph.rows.get(self.rated.graph.key(was.row), -1), was.folded)
        return same if same in boxes else top

    def resizeEvent(self, event: object) -> None:
        self._place()

    def _place(self) -> None:
        """Short layers are centred, but never so far down that they start out of sight."""
        if self.diagram is None:
            return
        layers, pitch = self.diagram.layers, HEIGHT + GAP_DOWN
        width = max(
            NARROWEST, min(WIDEST, (self.width() - 2 * MARGIN + GAP_ACROSS) / len(layers) - GAP_ACROSS)
        )
        tallest = max(map(len, layers))
        self.places = {}
        for across, boxes in enumerate(layers):
            top = MARGIN + min((tallest - len(boxes)) / 2, 2.5) * pitch
            for down, box in enumerate(boxes):
                self.places[box] = QRectF(
                    round(MARGIN + across * (width + GAP_ACROSS)),
                    round(top + down * pitch),
                    round(width),
                    HEIGHT,
                )
        self.update()

    def _box_at(self, point: QPointF) -> Box | None:
        return next((box for box, place in self.places.items() if place.contains(point)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if box := self._box_at(event.position()):
            self.chosen.emit(box)
            if box.folded:
                self.opened.emit(box)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (box := self._box_at(event.position())) and not box.folded:
            self.opened.emit(box)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.current is None:
            event.ignore()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(self.current)
        elif move := _MOVES.get(Qt.Key(event.key())):
            here = self.places[self.current].center()
            offsets = {box: place.center() - here for box, place in self.places.items()}
            ahead = [
                box for box, offset in offsets.items() if offset.x() * move[0] + offset.y() * move[1] > 0
            ]
            if ahead:
                self.chosen.emit(min(ahead, key=lambda box: (abs(offsets[box].x()), abs(offsets[box].y()))))
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.rated and (box := self._box_at(QPointF(event.pos()))):
            QToolTip.showText(
                event.globalPos(),
                tooltip("Click to unfold." if box.folded else self.rated.graph.text(box.row)),
                self,
            )
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme().canvas))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.rated and self.diagram:
                self._paint_groups(painter, self.diagram)
                self._paint_steps(painter, self.diagram)
                for box, place in self.places.items():
                    if place.intersects(event.rect()):
                        self._paint_box(painter, self.rated, self.diagram, box)

    def _paint_groups(self, painter: QPainter, diagram: Diagram) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(theme().warning, 0.16))
        for sources in diagram.remarks.echoes:
            columns: dict[float, QRectF] = {}
            for place in (self.places[Box(source)] for source in sources if Box(source) in self.places):
                columns[place.x()] = columns.get(place.x(), place).united(place)
            for band in columns.values():
                painter.drawRoundedRect(band.adjusted(-5, -5, 5, 5), 10, 10)

    def _paint_steps(self, painter: QPainter, diagram: Diagram) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        columns = [[self.places[box] for box in layer] for layer in diagram.layers]
        for steps, style in ((diagram.steps, Qt.PenStyle.SolidLine), (diagram.loops, Qt.PenStyle.DashLine)):
            for first, second in steps:
                is_near = self.current in (first, second)
                painter.setPen(
                    QPen(
                        QColor(theme().accent if is_near else theme().provenance),
                        1.6 if is_near else 1.1,
                        style,
                    )
                )
                painter.drawPath(route(self.places[first], self.places[second], columns))

    def _paint_box(self, painter: QPainter, rated: RatedGraph, diagram: Diagram, box: Box) -> None:
        colours, place, graph = theme(), self.places[box], rated.graph
        is_weakest = not box.folded and box.row == diagram.remarks.weakest
        edge = colours.accent if box == self.current else colours.danger if is_weakest else colours.border
        style = Qt.PenStyle.DashLine if box.folded else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(edge), 1 if edge == colours.border else 2, style))
        painter.setBrush(QColor(colours.panel))
        painter.drawRoundedRect(place, 7, 7)
        painter.setFont(small_font())
        if box.folded:
            painter.setPen(QColor(colours.accent))
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, f"{box.folded:,} more…")
            return
        paint_chip(painter, QRectF(place.x() + 6, place.y() + 6, 24, 15), rated, box.row)
        status = graph.status(box.row)
        is_echo = any(box.row in group for group in diagram.remarks.echoes)
        word = (
            str(status)
            if status > Status.ACTIVE
            else "same origin"
            if is_echo
            else kind_word(graph.kind(box.row))
        )
        painter.setPen(QColor(colours.danger if is_weakest or status > Status.ACTIVE else colours.muted))
        painter.drawText(
            place.topLeft() + QPointF(35, 17.5), "weakest" if is_weakest and status <= Status.ACTIVE else word
        )
        painter.setPen(QColor(colours.muted if status.is_withdrawn else colours.text))
        for number, line in enumerate(
            wrapped("", one_line(graph.text(box.row), 160), int(place.width()) - 13, 3)[0]
        ):
            painter.drawText(place.topLeft() + QPointF(7, 35 + number * LINE_HEIGHT), line)


def route(first: QRectF, second: QRectF, columns: Sequence[Sequence[QRectF]]) -> QPainterPath:
    """Lead a line from the first box's right side to the second's left, even in a cycle.

    It goes round other boxes, because a line that ran behind one would read as a link to it.
    """
    start, end = QPointF(first.right(), first.center().y()), QPointF(second.left(), second.center().y())
    is_back = end.x() < start.x()
    left, right = sorted((start.x(), end.x()))
    crossed = [boxes for boxes in columns if left < boxes[0].center().x() < right]
    path, heading = QPainterPath(start), 1
    for boxes in reversed(crossed) if is_back else crossed:
        level, was = _clear_level(path.currentPosition().y(), boxes), heading
        heading = -1 if is_back else 1
        enters, leaves = (boxes[0].left(), boxes[0].right())[::heading]
        _curve_to(path, QPointF(enters, level), was, heading)
        path.lineTo(leaves, level)
    _curve_to(path, end, heading, 1)
    return path


def _clear_level(wanted: float, boxes: Sequence[QRectF]) -> float:
    for box in boxes:
        above, below = box.top() - CLEARANCE, box.bottom() + CLEARANCE
        if above < wanted < below:
            return above if wanted < box.center().y() else below
    return wanted


def _curve_to(path: QPainterPath, end: QPointF, leaving: int, arriving: int) -> None:
    path.cubicTo(
        path.currentPosition() + QPointF(_BEND * leaving, 0), end - QPointF(_BEND * arriving, 0), end
    )
