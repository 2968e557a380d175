"""Draws a large graph into an image, on a worker. It uses the vector drawing's own sprites, widths and
opacities, so that nothing visibly changes where one takes over from the other."""

from functools import lru_cache, partial

import numpy as np
from PySide6.QtGui import QColor, QImage

from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.ui.canvas import kernels
from engramscope.ui.canvas.colouring import Colouring
from engramscope.ui.canvas.frame import Frame, blank_image, painted
from engramscope.ui.canvas.scene import (
    GHOST_OPACITY,
    LARGEST_RADIUS,
    Scene,
    Stroke,
    Viewport,
    link_opacity,
    strokes_of,
)
from engramscope.ui.theme import Theme
from engramscope.ui.widgets.marks import sprite

VECTOR_LIMIT = 700
"""With no more nodes and no more links than this in sight, QPainter is quick enough."""
MOST_INK = 0.8
"""Pixels of links that are drawn for each pixel of the image. Of more, an even sample is drawn."""
MOST_LINKS = 60_000
SMALLEST_CELL = 2.8
"""Pixels. Of the nodes in one cell only one is drawn, or each would hide the others' ring or fill."""
_CELL = 0.28
"""In the layout's units, in which no two nodes share such a cell."""
_SURVEYED = 3_000
_DASH_PIXELS = 2.4


def render(scene: Scene, viewport: Viewport, ratio: float) -> Frame:
    image = blank_image(scene, viewport, ratio)
    pixels, size = _pixels_of(image), (image.width(), image.height())
    points = viewport._replace(scale=viewport.scale * ratio).to_screen(scene.placed_positions)
    presence = scene.drawn.view(np.uint8) + scene.bright.view(np.uint8)
    nodes, sides = kernels.cull(points, presence, *size, 2.0 * LARGEST_RADIUS * ratio)
    cell, margin = max(SMALLEST_CELL, _CELL * viewport.scale) * ratio, 2.0 * viewport.radius * ratio

    def owners_among(members: Mask) -> kernels.Integers:
        return kernels.note_owners(points, nodes, members, *size, cell, margin)

    can_pick = owners_among(scene.solid)
    node_at = partial(kernels.nearest_owner, can_pick, points, cell, margin, float(ratio))
    # So that it is not compiled on the UI thread.
    node_at(0.0, 0.0, 0.0)
    layers = [(kernels.SOLID, 1.0, can_pick if scene.lit is None else owners_among(scene.bright))]
    if not scene.is_all_bright:
        layers.insert(0, (kernels.GHOST, GHOST_OPACITY, owners_among(scene.drawn & ~scene.bright)))
    ends = scene.rated.graph.links
    every = len(ends.start) // _SURVEYED + 1
    surveys = [kernels.survey(points, sides, ends.start, ends.end, every, each[0], *size) for each in layers]
    if max(len(nodes), sum(count for count, _ in surveys)) <= VECTOR_LIMIT:
        return Frame(scene, viewport, ratio, painted(scene, viewport, ratio).image, nodes, node_at)
    looks, sprites = _sprites(scene.colouring, viewport.radius, ratio, scene.colours)
    for (layer, opacity, owners), survey in zip(layers, surveys, strict=True):
        _draw_links(pixels, scene, viewport, ratio, points, sides, layer, opacity, *survey)
        kernels.draw_nodes(pixels, points, owners, looks, sprites, opacity)
    return Frame(scene, viewport, ratio, image, nodes, node_at)


def _pixels_of(image: QImage) -> kernels.Image:
    return np.frombuffer(image.bits(), np.uint32).reshape(image.height(), image.width())


@lru_cache(maxsize=1)
def _ends_by_stroke(graph: Graph) -> list[tuple[Rows, Rows]]:
    """Shuffled, so that the first of them are a fair sample."""
    order = np.random.default_rng(0).permutation(len(graph.links.type))
    strokes = strokes_of(graph)[order]
    chosen = (order[strokes == stroke.value] for stroke in Stroke)
    return [(graph.links.start[links], graph.links.end[links]) for links in chosen]


def _draw_links(
    pixels: kernels.Image,
    scene: Scene,
    viewport: Viewport,
    ratio: float,
    points: kernels.Floats,
    sides: kernels.Bytes,
    layer: int,
    opacity: float,
    count: int,
    length: float,
) -> None:
    for stroke, (start, end) in zip(Stroke, _ends_by_stroke(scene.rated.graph), strict=True):
        # In a crowd links are only shading, and an even sample of them, each darker, shades the same.
        every = max(1.0, count / MOST_LINKS, length / (MOST_INK * pixels.size))
        if stroke is Stroke.CONTRADICTION:
            every = 1.0
        strength = 1 - (1 - opacity * link_opacity(stroke, viewport, count, length / ratio)) ** every
        colour = QColor(stroke.colour(scene.colours)).rgb()
        width = float(stroke.width_at(viewport.radius, count, ratio) * ratio)
        dash = round(_DASH_PIXELS * ratio) if stroke is Stroke.SETTLED else 0
        drawn = round(len(start) / every)
        hidden = float(viewport.radius * ratio)
        kernels.draw_links(
            pixels, points, sides, layer, start[:drawn], end[:drawn], colour, strength, width, dash, hidden
        )


@lru_cache(maxsize=1)
def _sprites(
    colouring: Colouring, radius: float, ratio: float, colours: Theme
) -> tuple[np.ndarray, kernels.Image]:
    """Which sprite each node has, and the sprites."""
    marks = colouring.marks
    images = [
        sprite(mark, radius, ratio, colours).convertToFormat(QImage.Format.Format_ARGB32)
        for mark in marks.values()
    ]
    places = np.zeros(max(marks) + 1, np.uint16)
    places[list(marks)] = np.arange(len(marks))
    return places.take(colouring.codes), np.stack([_pixels_of(image) for image in images])
