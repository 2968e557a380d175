"""Lines between boxes. One that ran behind a third box would read as a link to it, so they go round."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

CLEARANCE = 6
_BEND = 18


def route(first: QRectF, second: QRectF, columns: Sequence[Sequence[QRectF]]) -> QPainterPath:
    """A link leaves the first box on its right and enters the second on its left, even in a cycle."""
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
