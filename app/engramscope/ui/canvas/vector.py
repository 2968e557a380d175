"""Draws links and nodes with QPainter, antialiased and with arrows, when few enough are in sight."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from engramscope.memory.columns import Rows
from engramscope.ui.canvas.scene import GHOST_OPACITY, Pixels, Scene, Stroke, Viewport, link_opacity
from engramscope.ui.theme import faded
from engramscope.ui.widgets.marks import paint_mark, smooth_painter, sprite

ARROW_RADIUS = 8
"""Arrows appear once nodes are this large."""
MOST_ARROWS = 16


def paint_graph(
    painter: QPainter, scene: Scene, viewport: Viewport, nodes: Rows, links: Rows, *, exact: bool = False
) -> None:
    """Paints these links and nodes. With `exact`, nodes are paths and not sprites, so that they scale."""
    ends = scene.rated.graph.links
    solid = scene.bright[ends.start[links]] & scene.bright[ends.end[links]]
    for is_solid in (False, True):
        painter.setOpacity(1 if is_solid else GHOST_OPACITY)
        own = links[solid == is_solid]
        spans = np.abs(scene.positions[ends.start[own]] - scene.positions[ends.end[own]]) * viewport.scale
        length = float(np.minimum(spans, (viewport.width, viewport.height)).max(axis=1).sum())
        for stroke in Stroke:
            colour = faded(stroke.colour(scene.colours), link_opacity(stroke, viewport, len(own), length))
            width = stroke.width_at(viewport.radius, len(own), painter.device().devicePixelRatioF())
            alike = own[scene.strokes[own] == stroke.value]
            paint_links(painter, scene, viewport, alike, stroke, colour, width)
        paint_nodes(painter, scene, viewport, nodes[scene.bright[nodes] == is_solid], exact=exact)


def paint_links(
    painter: QPainter,
    scene: Scene,
    viewport: Viewport,
    links: Rows,
    stroke: Stroke,
    colour: QColor,
    width: float,
    arrow_radius: float = ARROW_RADIUS,
) -> None:
    ends, radius = scene.rated.graph.links, viewport.radius
    start, end = (viewport.to_screen(scene.positions[side[links]]) for side in (ends.start, ends.end))
    pen = QPen(colour, width, Qt.PenStyle.DashLine if stroke is Stroke.SETTLED else Qt.PenStyle.SolidLine)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    painter.setPen(pen)
    painter.drawLines([QLineF(*line) for line in np.hstack([start, end]).tolist()])
    if radius >= arrow_radius and stroke < Stroke.SETTLED:
        # Arrows around a hub would merge into a blot.
        has_room = np.bincount(ends.end[links])[ends.end[links]] <= MOST_ARROWS
        _paint_arrows(painter, start[has_room], end[has_room], radius, colour)


def _paint_arrows(painter: QPainter, start: Pixels, end: Pixels, radius: float, colour: QColor) -> None:
    length = np.linalg.norm(end - start, axis=1, keepdims=True)
    long_enough = length[:, 0] > 3.5 * radius
    along = (end - start)[long_enough] / length[long_enough]
    tip = end[long_enough] - along * (radius * 1.25 + 1)
    base, across = tip - along * 7, along[:, ::-1] * np.array([3, -3], np.float32)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    for corners in np.stack([tip, base + across, base - across], axis=1).tolist():
        painter.drawConvexPolygon(QPolygonF([QPointF(*corner) for corner in corners]))


def paint_nodes(
    painter: QPainter,
    scene: Scene,
    viewport: Viewport,
    nodes: Rows,
    *,
    radius: float = 0,
    exact: bool = False,
) -> None:
    centres, codes = viewport.to_screen(scene.positions[nodes]), scene.colouring.codes[nodes]
    radius = radius or viewport.radius
    ratio = painter.device().devicePixelRatioF()
    for code in np.unique(codes).tolist():
        mark, own = scene.colouring.marks[code], centres[codes == code]
        if exact:
            for x, y in own.tolist():
                paint_mark(painter, mark, QPointF(x, y), radius, scene.colours)
            continue
        picture = sprite(mark, radius, ratio, scene.colours)
        for x, y in ((np.rint(own * ratio) - picture.width() / 2) / ratio).tolist():
            painter.drawImage(QPointF(x, y), picture)


@dataclass(frozen=True, eq=False)
class Frame:
    """A finished image of a scene."""

    scene: Scene
    viewport: Viewport
    pixel_ratio: float
    image: QImage
    nodes: Rows
    """These nodes are in sight."""
    node_at: Callable[[float, float, float], int] | None = None
    """Given x, y and a reach, this returns a node's row or -1. Without it, `picking.node_at` is used."""


def blank_image(scene: Scene, viewport: Viewport, ratio: float) -> QImage:
    image = QImage(round(viewport.width * ratio), round(viewport.height * ratio), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(QColor(scene.colours.canvas))
    return image


def painted(scene: Scene, viewport: Viewport, ratio: float) -> Frame:
    image, (nodes, links) = blank_image(scene, viewport, ratio), scene.in_sight(viewport)
    with smooth_painter(image) as painter:
        paint_graph(painter, scene, viewport, nodes, links)
    return Frame(scene, viewport, ratio, image, nodes)
