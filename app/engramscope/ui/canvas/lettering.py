"""Measures and paints labels. A label is a name in bold, or a bubble whose tail points at its node."""

import math
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QGuiApplication,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
)

from engramscope.memory.wording import one_line
from engramscope.ui.theme import Theme, faded
from engramscope.ui.widgets.marks import clear_image, smooth_painter
from engramscope.ui.widgets.wrapped_text import wrapped_lines

LINE_HEIGHT = 13
PAD_X, PAD_Y = 5, 2
NAME_HEIGHT, WIDEST_NAME = 14, 150
CAPTION_HEIGHT = 19
_TAIL_WIDTH = 3.5


class Look(NamedTuple):
    width: int
    height: int
    tag: str
    lines: tuple[str, ...]
    tip: tuple[int, int] | None
    """The tail ends at this offset from the top left corner. A name has no tail."""
    is_urgent: bool = False
    is_quiet: bool = False

    @property
    def is_name(self) -> bool:
        return self.tip is None


class PlacedLabel(NamedTuple):
    node: int
    box: QRectF
    look: Look


def small_font(*, bold: bool = False) -> QFont:
    font = QGuiApplication.font()
    font.setPixelSize(11)
    font.setBold(bold)
    return font


@lru_cache(maxsize=8192)
def text_width(text: str, *, bold: bool = False) -> int:
    return QFontMetrics(small_font(bold=bold)).horizontalAdvance(text)


def tag_width(tag: str) -> int:
    return text_width(tag, bold=True) + 4 if tag else 0


@lru_cache(maxsize=1024)
def name_look(name: str) -> Look:
    fitted = QFontMetrics(small_font(bold=True)).elidedText(
        one_line(name), Qt.TextElideMode.ElideRight, WIDEST_NAME
    )
    return Look(text_width(fitted, bold=True) + 2, NAME_HEIGHT, fitted, (), None)


@lru_cache(maxsize=4096)
def wrapped(tag: str, text: str, width: int, most_lines: int) -> tuple[tuple[str, ...], int, int]:
    """Returns the wrapped lines and their bubble's width and height. The first line leaves room for `tag`."""
    indent = tag_width(tag)
    lines = [line.strip() for line in wrapped_lines(text, small_font(), width, most_lines, indent)]
    widest = max((text_width(line) + (0 if n else indent) for n, line in enumerate(lines)), default=0)
    return tuple(lines), min(width, widest) + 2 * PAD_X, len(lines) * LINE_HEIGHT + 2 * PAD_Y


def paint_labels(painter: QPainter, labels: list[PlacedLabel], colours: Theme, *, exact: bool) -> None:
    """Paints labels from cached images, since shaping text is slow. With `exact`, it paints real text."""
    ratio = painter.device().devicePixelRatioF()
    for _, box, look in labels:
        if exact:
            _draw(painter, box.topLeft(), look, colours)
        else:
            corner, image = _image(look, colours, ratio)
            painter.drawImage(box.topLeft() + corner, image)


def paint_caption(painter: QPainter, caption: str, width: int, colours: Theme) -> None:
    band = QRectF(0, 0, width, CAPTION_HEIGHT)
    painter.fillRect(band, QColor(colours.canvas))
    painter.fillRect(QRectF(0, CAPTION_HEIGHT - 1, width, 1), QColor(colours.hover))
    painter.setPen(QColor(colours.muted))
    painter.setFont(small_font())
    painter.drawText(band.adjusted(8, 0, 0, -1), Qt.AlignmentFlag.AlignVCenter, caption)


@lru_cache(maxsize=512)
def _image(look: Look, colours: Theme, ratio: float) -> tuple[QPointF, QImage]:
    area = _outline(look).boundingRect().adjusted(-2, -2, 2, 2).toAlignedRect()
    image = clear_image(math.ceil(area.width() * ratio), math.ceil(area.height() * ratio), ratio)
    with smooth_painter(image) as painter:
        _draw(painter, -QPointF(area.topLeft()), look, colours)
    return QPointF(area.topLeft()), image


def _outline(look: Look) -> QPainterPath:
    path, box = QPainterPath(), QRectF(0.5, 0.5, look.width - 1, look.height - 1)
    path.addRoundedRect(box, 4, 4)
    if look.tip is None:
        return path
    tip, inner = QPointF(*look.tip), box.adjusted(5, 5, -5, -5)
    root = QPointF(
        min(max(tip.x(), inner.left()), inner.right()), min(max(tip.y(), inner.top()), inner.bottom())
    )
    across = QLineF(root, tip).normalVector().unitVector()
    side = QPointF(across.dx(), across.dy()) * _TAIL_WIDTH
    tail = QPainterPath()
    tail.addPolygon(QPolygonF([root + side, tip, root - side, root + side]))
    return path.united(tail)


def _draw(painter: QPainter, corner: QPointF, look: Look, colours: Theme) -> None:
    painter.save()
    painter.translate(corner)
    if look.is_name:
        painter.fillPath(_outline(look), faded(colours.canvas, 0.85))
    else:
        edge = QColor(colours.muted) if look.is_urgent else faded(colours.entity, 0.6)
        painter.setPen(QPen(edge, 1, j=Qt.PenJoinStyle.RoundJoin))
        painter.setBrush(QColor(colours.panel))
        painter.drawPath(_outline(look))
    painter.setPen(QColor(colours.muted if look.is_quiet else colours.text))
    painter.setFont(small_font(bold=True))
    if look.is_name:
        painter.drawText(QRectF(0, 0, look.width, look.height), Qt.AlignmentFlag.AlignCenter, look.tag)
    else:
        origin = QPointF(PAD_X, PAD_Y + LINE_HEIGHT - 3)
        painter.drawText(origin, look.tag)
        painter.setFont(small_font())
        for place, line in enumerate(look.lines):
            painter.drawText(origin + QPointF(0 if place else tag_width(look.tag), place * LINE_HEIGHT), line)
    painter.restore()
