"""Draws a large graph into an image, on a worker. It uses the vector drawing's own sprites, widths and
opacities, so that nothing visibly changes where one takes over from the other."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor, QImage

from engramscope.memory.columns import Rows
from engramscope.ui.canvas import kernels
from engramscope.ui.canvas.scene import GHOST_OPACITY, LARGEST_RADIUS, Scene, Stroke, Viewport, link_opacity
from engramscope.ui.widgets.marks import sprite

VECTOR_LIMIT = 700
"""With no more nodes and no more links than this in sight, QPainter is quick enough."""
MOST_LINKS = 40_000
_DASH_PIXELS = 2.4


@dataclass(frozen=True, eq=False)
class Frame:
    scene: Scene
    viewport: Viewport
    pixel_ratio: float
    image: QImage
    nodes: Rows
    links: Rows
    owners: kernels.Integers

    @property
    def is_near(self) -> bool:
        """A near frame's image is left blank, for the UI thread to draw in."""
        return _is_near(self.nodes, self.links)

    def node_at(self, x: float, y: float, reach: float) -> int | None:
        ratio = self.pixel_ratio
        node = kernels.nearest_owner(self.owners, x * ratio, y * ratio, reach * ratio)
        return None if node < 0 else node


def _is_near(nodes: Rows, links: Rows) -> bool:
    return max(len(nodes), len(links)) <= VECTOR_LIMIT


def render(scene: Scene, viewport: Viewport, ratio: float) -> Frame:
    width, height = round(viewport.width * ratio), round(viewport.height * ratio)
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    pixels = _pixels_of(image)
    pixels.fill(QColor(scene.colours.canvas).rgb())
    points = viewport._replace(scale=viewport.scale * ratio).to_screen(scene.placed_positions)
    ends, presence = scene.rated.graph.links, scene.drawn.view(np.uint8) + scene.bright.view(np.uint8)
    nodes, links, presences = kernels.cull(
        points, presence, ends.start, ends.end, width, height, 2.0 * LARGEST_RADIUS * ratio
    )
    owners = np.zeros((height, width), np.int32)
    kernels.note_owners(owners, points, nodes, scene.solid)
    if not _is_near(nodes, links):
        looks, sprites = _sprites(scene, viewport.radius, ratio)
        for layer, opacity in ((kernels.GHOST, GHOST_OPACITY), (kernels.SOLID, 1.0)):
            own_links, bounds = kernels.by_stroke(links, presences, layer, scene.strokes, len(Stroke))
            _draw_links(pixels, scene, viewport, ratio, points, own_links, bounds, opacity)
            kernels.draw_nodes(pixels, points, nodes, presence, layer, looks, sprites, opacity)
    # Both would otherwise be paid for on the UI thread: compiling the pick, and ranking the labels.
    kernels.nearest_owner(owners, 0.0, 0.0, 0.0)
    scene.importance.view()
    return Frame(scene, viewport, ratio, image, nodes, links, owners)


def _pixels_of(image: QImage) -> kernels.Image:
    return np.frombuffer(image.bits(), np.uint32).reshape(image.height(), image.width())


def _draw_links(
    pixels: kernels.Image,
    scene: Scene,
    viewport: Viewport,
    ratio: float,
    points: kernels.Floats,
    links: kernels.Integers,
    bounds: kernels.Integers,
    opacity: float,
) -> None:
    ends = scene.rated.graph.links
    for stroke in Stroke:
        # In a crowd links are only shading, and an even sample of them, each darker, shades the same.
        every = 1 if stroke is Stroke.CONTRADICTION else len(links) // MOST_LINKS + 1
        strength = 1 - (1 - opacity * link_opacity(stroke, viewport, len(links))) ** every
        chosen = np.ascontiguousarray(links[bounds[stroke] : bounds[stroke + 1] : every])
        colour, width = (
            QColor(stroke.colour(scene.colours)).rgb(),
            float(stroke.width_at(viewport.radius) * ratio),
        )
        dash = round(_DASH_PIXELS * ratio) * (stroke is Stroke.SETTLED)
        kernels.draw_links(pixels, points, ends.start, ends.end, chosen, colour, strength, width, dash)


def _sprites(scene: Scene, radius: float, ratio: float) -> tuple[np.ndarray, kernels.Image]:
    """Which sprite each node has, and the sprites."""
    marks = scene.colouring.marks
    images = [
        sprite(mark, radius, ratio, scene.colours).convertToFormat(QImage.Format.Format_ARGB32)
        for mark in marks.values()
    ]
    places = np.zeros(max(marks) + 1, np.uint16)
    places[list(marks)] = np.arange(len(marks))
    return places.take(scene.colouring.codes), np.stack([_pixels_of(image) for image in images])
