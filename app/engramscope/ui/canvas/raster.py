"""Draws a large graph into an image, on a worker.

It uses the same sprites, widths and opacities as `vector`, so that switching between the two does not show.
"""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor, QImage

from engramscope.memory.columns import Mask
from engramscope.ui.canvas import kernels
from engramscope.ui.canvas.colouring import Colouring
from engramscope.ui.canvas.scene import (
    GHOST_OPACITY,
    LARGEST_RADIUS,
    Scene,
    Stroke,
    Viewport,
    link_opacity,
)
from engramscope.ui.canvas.vector import Frame, blank_image, painted
from engramscope.ui.theme import Theme
from engramscope.ui.widgets.marks import sprite

VECTOR_LIMIT = 700
"""With no more nodes and no more links than this in sight, QPainter is quick enough."""
MOST_LINKS, MOST_INK = 12_000, 0.15
"""Above MOST_LINKS only a sample is drawn: at most that many, covering at most MOST_INK of the image."""
SMALLEST_CELL = 3.0
"""Only one node is drawn in a cell of this many pixels, or they would hide each other's ring or fill."""
_CELL = 0.28
"""No two nodes share a cell of this size, in the layout's units."""
_DASH_PIXELS = 2.4


class _Links(NamedTuple):
    shown: kernels.Integers
    total: int
    """The total includes the links that are too short to show."""
    length: float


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
    # This call makes numba compile the kernel now, and not later on the UI thread.
    node_at(0.0, 0.0, 0.0)
    layers = [(kernels.SOLID, 1.0, can_pick if scene.lit is None else owners_among(scene.bright))]
    if not scene.is_all_bright:
        layers.insert(0, (kernels.GHOST, GHOST_OPACITY, owners_among(scene.drawn & ~scene.bright)))
    ends = scene.rated.graph.links
    links = [
        _Links(*kernels.cull_links(points, sides, ends.start, ends.end, layer, margin, float(max(size))))
        for layer, _, _ in layers
    ]
    if max(len(nodes), sum(each.total for each in links)) <= VECTOR_LIMIT:
        return Frame(scene, viewport, ratio, painted(scene, viewport, ratio).image, nodes, node_at)
    looks, sprites = _sprites(scene.colouring, viewport.radius, ratio, scene.colours)
    for (_, opacity, owners), own_links in zip(layers, links, strict=True):
        _draw_links(pixels, scene, viewport, ratio, points, own_links, opacity)
        kernels.draw_nodes(pixels, points, owners, looks, _faded(sprites, opacity))
    return Frame(scene, viewport, ratio, image, nodes, node_at)


def _faded(sprites: kernels.Image, opacity: float) -> kernels.Image:
    if opacity == 1:
        return sprites
    return np.asarray(np.rint(sprites.view(np.uint8) * opacity), np.uint8).view(np.uint32)


def _pixels_of(image: QImage) -> kernels.Image:
    return np.frombuffer(image.bits(), np.uint32).reshape(image.height(), image.width())


def _draw_links(
    pixels: kernels.Image,
    scene: Scene,
    viewport: Viewport,
    ratio: float,
    points: kernels.Floats,
    links: _Links,
    opacity: float,
) -> None:
    ends, strokes = scene.rated.graph.links, scene.strokes.take(links.shown)
    # Crowded links show only as shading, and an even sample of darker links gives the same shade.
    sampling = 1
    if len(links.shown) > MOST_LINKS:
        sampling += int(max(len(links.shown) / MOST_LINKS, links.length / (MOST_INK * pixels.size)))
    for stroke in Stroke:
        every = 1 if stroke is Stroke.CONTRADICTION else sampling
        chosen = links.shown[::every][strokes[::every] == stroke.value]
        own_opacity = opacity * link_opacity(stroke, viewport, links.total, links.length / ratio)
        colour, strength = QColor(stroke.colour(scene.colours)).rgb(), 1 - (1 - own_opacity) ** every
        width = float(stroke.width_at(viewport.radius, links.total, ratio) * ratio)
        dash = round(_DASH_PIXELS * ratio) if stroke is Stroke.SETTLED else 0
        kernels.draw_links(pixels, points, ends.start, ends.end, chosen, colour, strength, width, dash)


@lru_cache(maxsize=1)
def _sprites(
    colouring: Colouring, radius: float, ratio: float, colours: Theme
) -> tuple[np.ndarray, kernels.Image]:
    """Returns each node's index into the sprites, and the sprites."""
    marks = colouring.marks
    images = [sprite(mark, radius, ratio, colours).copy() for mark in marks.values()]
    places = np.zeros(max(marks) + 1, np.uint16)
    places[list(marks)] = np.arange(len(marks))
    return places.take(colouring.codes), np.stack([_pixels_of(image) for image in images])
