"""Widgets that show one node: its chip, its status tags and a clickable row."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import one_line
from engramscope.ui.theme import theme
from engramscope.ui.widgets.basics import column, label, paragraph, row, set_role
from engramscope.ui.widgets.marks import WITHDRAWN_OPACITY, mark_of, paint_grade, paint_mark

CHIP_WIDTH, CHIP_HEIGHT = 28, 18
INDENT = 14


def paint_chip(painter: QPainter, box: QRectF, rated: RatedGraph, node: int) -> None:
    """Paints the node's rating. If it has none, or all claims share one F rating, paints its mark."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if (grade := rated.grade(node)) and not rated.is_unjudged:
        if rated.graph.superseded[node]:
            _paint_clock(painter, box)
            box = box.adjusted(0, box.height() / 8, -box.height() / 2, -box.height() / 8)
        painter.setOpacity(WITHDRAWN_OPACITY if rated.graph.retired[node] else 1)
        paint_grade(painter, box.translated(0 if len(grade) == 2 else box.width() / 4, 0), grade)
    else:
        paint_mark(painter, mark_of(rated, node), QPointF(box.center()), box.height() * 0.42, theme())
    painter.restore()


def _paint_clock(painter: QPainter, box: QRectF) -> None:
    """Paints a clock at the chip's right end, which tells a past claim from a retracted one."""
    radius = box.height() * 0.22
    centre = QPointF(box.right() - radius - 0.5, box.center().y())
    painter.setPen(QPen(QColor(theme().text), 1))
    painter.setBrush(QColor(theme().panel))
    painter.drawEllipse(centre, radius, radius)
    painter.drawPolyline([centre - QPointF(0, radius * 0.65), centre, centre + QPointF(radius * 0.55, 0)])


class Chip(QWidget):
    def __init__(self, rated: RatedGraph, node: int, scale: float = 1) -> None:
        super().__init__()
        self._rated, self._node = rated, node
        self.setFixedSize(round(CHIP_WIDTH * scale), round(CHIP_HEIGHT * scale))
        self.setAccessibleName(rated.grade(node))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_chip(painter, QRectF(self.rect()), self._rated, self._node)


class GradeChip(QWidget):
    """Shows a rating that belongs to no loaded node."""

    def __init__(self, grade: str) -> None:
        super().__init__()
        self._grade = grade
        self.setFixedSize(CHIP_WIDTH, CHIP_HEIGHT)
        self.setAccessibleName(grade)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_grade(painter, QRectF(self.rect()), self._grade)


def standing_words(graph: Graph, node: int) -> list[str]:
    words = [str(graph.status(node))] if graph.status(node) > Status.ACTIVE else []
    return [*words, "superseded"] if graph.superseded[node] else words


def standing_tags(graph: Graph, node: int) -> list[QLabel]:
    roles = {"contested": "warning-tag", "superseded": "tag"}
    return [label(word, roles.get(word, "error-tag")) for word in standing_words(graph, node)]


class ClickableRow(QFrame):
    def __init__(self, key: str, chosen: Callable[[str], None]) -> None:
        super().__init__()
        self.key, self._chosen = key, chosen
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._chosen(self.key)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._chosen(self.key)
        else:
            super().keyPressEvent(event)


class NodeRow(ClickableRow):
    def __init__(
        self, rated: RatedGraph, node: int, chosen: Callable[[str], None], remark: str = "", depth: int = 0
    ) -> None:
        graph = rated.graph
        super().__init__(graph.key(node), chosen)
        text = paragraph(one_line(graph.text(node), 140), "muted" if graph.retired[node] else "")
        remarks = " · ".join(filter(None, [remark, *standing_words(graph, node)]))
        lines = column(text, *([paragraph(remarks, "muted")] if remarks else []), spacing=0)
        margins = (2 + min(depth, 6) * INDENT, 2, 2, 2)
        self.setLayout(row(column(Chip(rated, node), None), lines, grow=lines, spacing=7, margins=margins))
        set_role(self, "row")
        self.setAccessibleName(f"{rated.grade(node)} {text.text()} {remarks}".strip())
