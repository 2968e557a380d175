"""Paints a node's mark and its rating chip, so that they look the same everywhere."""

import math
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPaintDevice, QPainter, QPainterPath, QPen, QPolygonF

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Codes, Mask
from engramscope.memory.rating import UNJUDGED, digit_grade, letter_grade
from engramscope.memory.vocabulary import Family, Status
from engramscope.ui.theme import Theme, faded, grade_colour, ink_on, theme

SIZES = {
    Family.CLAIM: 1.0,
    Family.DERIVED: 1.38,
    Family.ENTITY: 0.8,
    Family.SOURCE: 0.86,
    Family.UNKNOWN: 0.95,
}
RING_WIDTH, FILL_SIZE = 0.2, 0.66
"""Both are fractions of a mark's radius. A gap between ring and fill keeps a B2 from looking like a disc."""
SMALL_FILL_SIZE = 0.56
"""A small mark has no room for the gap, and needs a wider ring to be seen."""
WITHDRAWN_OPACITY, PAST_OPACITY = 0.55, 0.5
DETAILED_RADIUS = 4
SPRITE_MARGIN, SMALL_SPRITE_MARGIN = 1.5, 1.25


class Standing(IntEnum):
    SOUND = 0
    CONTESTED = 1
    WITHDRAWN = 2
    PAST = 3


class Mark(NamedTuple):
    family: Family
    fill: str
    ring: str | None = None
    standing: Standing = Standing.SOUND


def standings(status: Codes, superseded: Mask) -> Codes:
    found = np.clip(status, Status.ACTIVE.value, Status.RETRACTED.value) - Status.ACTIVE.value
    return np.where(superseded & (found != Standing.WITHDRAWN), np.uint8(Standing.PAST), found)


def rating_mark(family: Family, letter: int, digit: int, standing: Standing = Standing.SOUND) -> Mark:
    if not letter:
        return Mark(family, theme().entity)
    return Mark(family, grade_colour(digit or letter), grade_colour(letter) if digit else None, standing)


def mark_of(rated: RatedGraph, row: int) -> Mark:
    graph, ratings = rated.graph, rated.ratings
    (standing,) = standings(graph.nodes.status[[row]], graph.superseded[[row]])
    return rating_mark(graph.family(row), ratings.letter[row], ratings.digit[row], Standing(standing))


@cache
def outline(family: Family) -> QPainterPath:
    """Returns the family's shape, centred on the origin with a radius of 1."""
    path = QPainterPath()
    if family is Family.CLAIM:
        path.addEllipse(QPointF(), 1, 1)
    elif family is Family.SOURCE:
        path.addRoundedRect(QRectF(-1, -1, 2, 2), 0.3, 0.3)
    else:
        corners = {Family.DERIVED: 4, Family.ENTITY: 6, Family.UNKNOWN: 3}[family]
        angles = (math.tau * corner / corners for corner in range(corners))
        path.addPolygon(QPolygonF([QPointF(math.sin(angle), -math.cos(angle)) for angle in angles]))
        path.closeSubpath()
    return path


def paint_mark(painter: QPainter, mark: Mark, centre: QPointF, radius: float, colours: Theme) -> None:
    painter.save()
    painter.translate(centre)
    size, shape = radius * SIZES[mark.family], outline(mark.family)

    def layer(scale: float, colour: QColor | str) -> None:
        painter.save()
        painter.scale(size * scale, size * scale)
        painter.fillPath(shape, QColor(colour))
        painter.restore()

    if mark.standing is Standing.PAST and radius < DETAILED_RADIUS:
        # A small mark has no room for the clock hands that show a past claim, so it shrinks instead.
        size *= 0.75
    if mark.standing is Standing.WITHDRAWN:
        layer(1, colours.canvas)
        layer(1, faded(mark.ring or mark.fill, WITHDRAWN_OPACITY))
        layer(1 - RING_WIDTH, colours.canvas)
    elif mark.ring and radius >= DETAILED_RADIUS:
        layer(1, mark.ring)
        layer(1 - RING_WIDTH, colours.canvas)
        layer(FILL_SIZE, mark.fill)
    elif mark.ring:
        layer(1, _deepened(mark.ring) if QColor(colours.canvas).lightness() > 128 else mark.ring)
        layer(SMALL_FILL_SIZE, mark.fill)
    else:
        layer(1, mark.fill)
    if mark.standing is Standing.CONTESTED:
        _paint_badge(painter, radius, colours)
    elif mark.standing is Standing.PAST:
        layer(1.04, faded(colours.canvas, 1 - PAST_OPACITY))
        if radius >= DETAILED_RADIUS:
            _paint_clock_hands(painter, radius, colours)
    painter.restore()


def _deepened(colour: str) -> QColor:
    """Deepens a colour, so that a thin ring stands out from a light background."""
    shade = QColor(colour)
    return QColor.fromHsvF(shade.hueF(), min(1, shade.saturationF() * 1.3), shade.valueF() * 0.94)


def _paint_clock_hands(painter: QPainter, radius: float, colours: Theme) -> None:
    pen = QPen(QColor(colours.text), max(1, radius * 0.14), c=Qt.PenCapStyle.RoundCap)
    painter.setPen(pen)
    painter.drawPolyline([QPointF(0, -0.52 * radius), QPointF(), QPointF(0.38 * radius, 0.22 * radius)])


def _paint_badge(painter: QPainter, radius: float, colours: Theme) -> None:
    """Paints an exclamation mark on a disc, at the mark's top right."""
    painter.translate(radius * 0.8, -radius * 0.8)
    painter.scale(radius * 0.62, radius * 0.62)
    painter.setPen(QPen(QColor(colours.canvas), 0.2))
    painter.setBrush(QColor(colours.text))
    painter.drawEllipse(QPointF(), 1, 1)
    painter.fillRect(QRectF(-0.14, -0.6, 0.28, 0.7), QColor(colours.canvas))
    painter.fillRect(QRectF(-0.14, 0.3, 0.28, 0.28), QColor(colours.canvas))


def clear_image(width: int, height: int, pixel_ratio: float) -> QImage:
    """Makes a transparent image. The width and height are in device pixels."""
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    return image


def smooth_painter(device: QPaintDevice) -> QPainter:
    painter = QPainter(device)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    return painter


@lru_cache(maxsize=2048)
def sprite(mark: Mark, radius: float, pixel_ratio: float, colours: Theme) -> QImage:
    margin = SPRITE_MARGIN if radius > 2 else SMALL_SPRITE_MARGIN
    half = math.ceil(radius * margin * pixel_ratio - 0.2)
    image = clear_image(2 * half, 2 * half, pixel_ratio)
    with smooth_painter(image) as painter:
        paint_mark(painter, mark, QPointF(half, half) / pixel_ratio, radius, colours)
    return image


def paint_grade(painter: QPainter, box: QRectF, grade: str) -> None:
    """Paints a rating as a chip, with each character on its own colour."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = painter.font()
    font.setWeight(QFont.Weight.Bold)
    font.setPixelSize(round(box.height() * 0.62))
    painter.setFont(font)
    width = box.width() / 2
    chip = QPainterPath()
    chip.addRoundedRect(
        QRectF(box.x(), box.y(), width * len(grade), box.height()), box.height() / 5, box.height() / 5
    )
    for place, character in enumerate(grade):
        colour = grade_colour(letter_grade(character) or digit_grade(character) or UNJUDGED)
        cell = QRectF(box.x() + place * width, box.y(), width, box.height())
        half = QPainterPath()
        half.addRect(cell)
        painter.fillPath(chip.intersected(half), QColor(colour))
        painter.setPen(QColor(ink_on(colour)))
        painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, character)
    painter.restore()
