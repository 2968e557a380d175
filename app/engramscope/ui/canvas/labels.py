"""Places as many labels as fit, the most important first, and never one on top of another."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QGuiApplication,
    QImage,
    QPainter,
    QRegion,
    QTextLayout,
    QTextOption,
)

from engramscope.memory.columns import Rows
from engramscope.memory.wording import one_line
from engramscope.ui.canvas.scene import Scene, Viewport
from engramscope.ui.theme import Theme, faded

CELL = 3
"""Pixels to a side of the grid that records what is taken."""
MOST_TRIED = 220
ROOMY_SCALE = 110
CROWDED = 1200
"""With more nodes in sight than this there is no clear ground, so a few labels lie over them."""
FEW = 14
LINE_HEIGHT = 13
_BORDER = QPointF(1, 1)


class Label(NamedTuple):
    node: int
    box: QRectF
    grade: str
    lines: tuple[str, ...]
    is_urgent: bool


def small_font(*, bold: bool = False) -> QFont:
    font = QGuiApplication.font()
    font.setPixelSize(11)
    font.setBold(bold)
    return font


@lru_cache(maxsize=4096)
def wrapped(grade: str, text: str, width: int, most_lines: int) -> tuple[tuple[str, ...], int, int]:
    """The lines, and their width and height. The first line leaves room for the rating."""
    metrics = QFontMetrics(small_font())
    indent = _indent(grade)
    layout = QTextLayout(text, small_font())
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    # Qt counts in UTF-16 units.
    units, lines, widest = text.encode("utf-16-le"), list[str](), 0
    while len(lines) < most_lines and (line := layout.createLine()).isValid():
        before = 0 if lines else indent
        line.setLineWidth(width - before)
        end = None if len(lines) == most_lines - 1 else 2 * (line.textStart() + line.textLength())
        piece = units[2 * line.textStart() : end].decode("utf-16-le", "ignore").strip()
        lines.append(metrics.elidedText(piece, Qt.TextElideMode.ElideRight, width - before + 1))
        widest = max(widest, before + metrics.horizontalAdvance(lines[-1]))
    layout.endLayout()
    return tuple(lines), widest + 6, len(lines) * LINE_HEIGHT + 2


@lru_cache(maxsize=64)
def _indent(grade: str) -> int:
    return QFontMetrics(small_font(bold=True)).horizontalAdvance(grade) + 4 if grade else 0


class _Ground:
    def __init__(self, viewport: Viewport) -> None:
        self._taken = np.zeros((viewport.height // CELL + 1, viewport.width // CELL + 1), bool)

    def _cells(self, x: float, y: float, width: float, height: float) -> tuple[slice, slice]:
        rows = slice(max(0, int(y // CELL)), max(0, int((y + height) // CELL) + 1))
        return rows, slice(max(0, int(x // CELL)), max(0, int((x + width) // CELL) + 1))

    def take(self, *box: float) -> None:
        self._taken[self._cells(*box)] = True

    def used(self, *box: float) -> int:
        return int(np.count_nonzero(self._taken[self._cells(*box)]))


def place_labels(
    scene: Scene, viewport: Viewport, nodes: Rows, urgent: Sequence[int], covered: Sequence[QRect] = ()
) -> list[Label]:
    """Urgent labels may cover other nodes; the rest only go on clear ground."""
    nodes = nodes[scene.bright[nodes]]
    radius, is_crowded = viewport.radius, len(nodes) > CROWDED
    labels, marks = _Ground(viewport), _Ground(viewport)
    for box in covered:
        labels.take(box.x(), box.y(), box.width(), box.height())
    for x, y in viewport.to_screen(scene.positions[nodes[: 0 if is_crowded else None]]).tolist():
        marks.take(x - radius + 1, y - radius + 1, 2 * radius - 2, 2 * radius - 2)

    placed = []
    for node in dict.fromkeys([*urgent, *_most_important(scene, nodes, FEW if is_crowded else MOST_TRIED)]):
        is_urgent, grade = node in urgent, scene.rated.grade(node)
        size = (176, 3) if viewport.scale > ROOMY_SCALE else (132, 2)
        lines, width, height = wrapped(grade, one_line(scene.rated.graph.text(node), 160), *size)
        x, y = viewport.to_screen(scene.positions[node]).tolist()
        free: list[tuple[int, int, float, float]] = []
        for left, top in _corners(x, y, radius * 1.3 + CELL + 1, width, height):
            is_inside = 0 <= left <= viewport.width - width and 0 <= top <= viewport.height - height
            if is_inside and not labels.used(left, top, width, height):
                free.append((marks.used(left, top, width, height), len(free), left, top))
                if not free[-1][0]:
                    break
        if free and (is_urgent or min(free)[0] == 0):
            left, top = min(free)[2:]
            labels.take(left - 2, top - 1, width + 4, height + 2)
            placed.append(
                Label(node, QRectF(round(left), round(top), width, height), grade, lines, is_urgent)
            )
        if is_urgent and node == urgent[0]:
            # The first label goes where it can. No later one may hide a node that stands out.
            for x, y in viewport.to_screen(scene.positions[list(urgent)]).tolist():
                labels.take(x - radius, y - radius, 2 * radius, 2 * radius)
    return placed


def carried_along(
    labels: Sequence[Label], scene: Scene, placed_in: Viewport, viewport: Viewport
) -> list[Label]:
    """The labels moved with their nodes, less any that would now overlap a more important one."""
    positions = scene.positions[[label.node for label in labels]]
    shifts = np.rint(viewport.to_screen(positions) - placed_in.to_screen(positions)).tolist()
    moved: list[Label] = []
    taken = QRegion()
    for label, (x, y) in zip(labels, shifts, strict=True):
        box = label.box.translated(x, y)
        if scene.solid[label.node] and not taken.intersects(area := box.toRect()):
            taken += area
            moved.append(label._replace(box=box))
    return moved


def _most_important(scene: Scene, nodes: Rows, count: int) -> list[int]:
    if len(nodes) > count:
        nodes = nodes[np.argpartition(-scene.importance[nodes], count)[:count]]
    found: list[int] = nodes[np.lexsort((nodes, -scene.importance[nodes]))].tolist()
    return found


def _corners(x: float, y: float, gap: float, width: int, height: int) -> list[tuple[float, float]]:
    """Where a label's top left could be: beside the node, under or over it, then at a slant."""
    right, left, under, over = x + gap, x - gap - width, y + gap, y - gap - height
    slanted = [(side, level) for side in (right, left) for level in (y - 7, y - height + 7)]
    return [
        (right, y - height / 2),
        (left, y - height / 2),
        (x - width / 2, under),
        (x - width / 2, over),
        *slanted,
    ]


def paint_labels(painter: QPainter, scene: Scene, labels: Sequence[Label], *, exact: bool = False) -> None:
    """From cached images, since shaping text is the slowest part of a frame; or `exact`, as real text."""
    ratio = painter.device().devicePixelRatioF()
    for node, box, grade, lines, is_urgent in labels:
        is_quiet = not is_urgent and (not grade or bool(scene.rated.graph.withdrawn[node]))
        look = _Look(box.width(), box.height(), grade, lines, is_urgent, is_quiet, scene.colours)
        if exact:
            _draw(painter, box.topLeft(), look)
        else:
            painter.drawImage(box.topLeft() - _BORDER, _image(look, ratio))


class _Look(NamedTuple):
    width: float
    height: float
    grade: str
    lines: tuple[str, ...]
    is_urgent: bool
    is_quiet: bool
    colours: Theme


@lru_cache(maxsize=512)
def _image(look: _Look, ratio: float) -> QImage:
    size = (math.ceil((side + 2 * _BORDER.x()) * ratio) for side in (look.width, look.height))
    image = QImage(QSize(*size), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _draw(painter, _BORDER, look)
    return image


def _draw(painter: QPainter, corner: QPointF, look: _Look) -> None:
    colours = look.colours
    painter.setPen(QColor(colours.border) if look.is_urgent else Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours.panel) if look.is_urgent else faded(colours.canvas, 0.82))
    painter.drawRoundedRect(QRectF(corner.x() - 0.5, corner.y() - 0.5, look.width + 1, look.height + 1), 3, 3)
    painter.setPen(QColor(colours.muted if look.is_quiet else colours.text))
    origin = corner + QPointF(3, LINE_HEIGHT - 2)
    painter.setFont(small_font(bold=True))
    painter.drawText(origin, look.grade)
    painter.setFont(small_font())
    for place, line in enumerate(look.lines):
        painter.drawText(origin + QPointF(0 if place else _indent(look.grade), place * LINE_HEIGHT), line)
