"""Describes what is to be drawn (`Scene`), and which part of it the screen shows (`Viewport`)."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Codes, Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType
from engramscope.ui.canvas.colouring import Colouring
from engramscope.ui.canvas.prominence import Prominence, prominence
from engramscope.ui.session.arrangement import Positions
from engramscope.ui.theme import Theme

NODE_RADIUS, ROOMY_NODE_RADIUS = 0.19, 0.27
"""These radii are in layout units. Nodes are at least 0.4 apart, and twice that in a small graph."""
ROOMY_GRAPH = 400
SMALLEST_RADIUS, LEGIBLE_RADIUS, LARGEST_RADIUS = 1.75, 3.5, 11
"""These radii are in pixels. The smallest still has room for a ring and a fill."""
FEW_LINKS = 700
GHOST_OPACITY = 0.14
Pixels = NDArray[np.float32]


class Viewport(NamedTuple):
    left: float
    top: float
    scale: float
    """One unit of the layout takes this many pixels."""
    width: int
    height: int
    node_radius: float

    @property
    def radius(self) -> float:
        """Returns a node's radius in pixels. It changes in steps, so that marks can be cached."""
        # Zoomed out, nodes are drawn larger than to scale, or their colours could not be seen.
        legible = min(LEGIBLE_RADIUS, max(SMALLEST_RADIUS, self.scale * 0.28))
        radius = min(LARGEST_RADIUS, max(legible, self.scale * self.node_radius))
        return round(radius * 4) / 4

    def to_screen(self, positions: Positions) -> Pixels:
        # This uses complex numbers, because numpy is slow to broadcast over an axis of two.
        corner = np.complex64(complex(self.left, self.top))
        points = np.ascontiguousarray(positions, np.float32).view(np.complex64) - corner
        return points.view(np.float32) * np.float32(self.scale)

    def to_layout(self, x: float, y: float) -> tuple[float, float]:
        return self.left + x / self.scale, self.top + y / self.scale

    def sides(self, positions: Positions, margin: float = 2 * LARGEST_RADIUS) -> Codes:
        """Gives each position a bit for each edge that it lies beyond, so that 0 means in sight."""
        left, top = self.to_layout(-margin, -margin)
        right, bottom = self.to_layout(self.width + margin, self.height + margin)
        x, y = positions.T
        beyond = (x < left, x > right, y < top, y > bottom)
        bits = [side.view(np.uint8) << bit for bit, side in enumerate(beyond)]
        return np.asarray(np.bitwise_or.reduce(bits))


class Stroke(IntEnum):
    """The styles of links, in the order in which they are drawn."""

    OTHER = 0
    PROVENANCE = 1
    DERIVATION = 2
    SETTLED = 3
    CONTRADICTION = 4

    def colour(self, colours: Theme) -> str:
        names = ("link", "provenance", "derivation", "provenance", "contradiction")
        return str(getattr(colours, names[self]))

    def width_at(self, radius: float, link_count: int, pixel_ratio: float) -> float:
        """Returns the line width. Distant or crowded links get one pixel, by far the quickest to draw."""
        if link_count > FEW_LINKS and self <= Stroke.PROVENANCE:
            return 1 / pixel_ratio
        fullest = (1.0, 1.0, 1.4, 1.2, 2.4)[self]
        return 1 + (fullest - 1) * min(1.0, max(0.0, (radius - 1.5) / 4.5))


_STROKE_OF_TYPE = np.zeros(len(LinkType), np.uint8)
_STROKE_OF_TYPE[[LinkType.SOURCED_FROM, LinkType.CITES]] = Stroke.PROVENANCE
_STROKE_OF_TYPE[[LinkType.DERIVED_FROM, LinkType.GENERALIZES, LinkType.INSTANCE_OF]] = Stroke.DERIVATION
_STROKE_OF_TYPE[LinkType.CONTRADICTS] = Stroke.SETTLED


def link_opacity(stroke: Stroke, viewport: Viewport, link_count: int, length: float) -> float:
    """Returns an opacity that falls as links crowd the screen, so that they shade it rather than blot it.

    Links to subjects are long and say the least, so they also fade with the links' total length in pixels.
    """
    ink = max(700 * link_count, 24 * length if stroke is Stroke.OTHER else 0)
    opacity = min(1.0, max(0.05, (ink / (viewport.width * viewport.height)) ** -0.6)) if ink else 1.0
    return max(opacity, 0.7) if stroke is Stroke.CONTRADICTION else opacity


@dataclass(frozen=True, eq=False)
class Scene:
    rated: RatedGraph
    positions: Positions
    in_view: Mask
    shown: Mask
    colouring: Colouring
    colours: Theme
    lit: Mask | None = None
    """This marks a selection that is too large to ring node by node. Everything else fades instead."""

    @cached_property
    def placed_positions(self) -> Positions:
        """Returns the positions with NaN replaced by 0, since the compiled kernels cannot test for NaN."""
        return self.positions if self.drawn.all() else np.nan_to_num(self.positions)

    @cached_property
    def bright(self) -> Mask:
        return self.solid if self.lit is None else self.solid & self.lit

    @cached_property
    def is_all_bright(self) -> bool:
        return bool(np.array_equal(self.bright, self.drawn))

    @cached_property
    def drawn(self) -> Mask:
        return np.asarray(self.in_view & ~np.isnan(self.positions[:, 0]))

    @cached_property
    def solid(self) -> Mask:
        """Marks the drawn nodes that pass the filters. Only those can be clicked."""
        return self.drawn & self.shown

    @cached_property
    def is_empty(self) -> bool:
        return not self.solid.any()

    @property
    def strokes(self) -> Codes:
        return _strokes(self.rated.graph)

    @property
    def prominence(self) -> Prominence:
        return prominence(self.rated.graph)

    @property
    def size(self) -> int:
        return len(self.rated.graph) + len(self.rated.graph.links.type)

    def in_sight(self, viewport: Viewport) -> tuple[Rows, Rows]:
        """Returns the nodes in the viewport, and the links that may cross it."""
        links, sides = self.rated.graph.links, viewport.sides(self.positions)
        sides[~self.drawn] = 0xFF
        start, end = sides[links.start], sides[links.end]
        return np.flatnonzero(sides == 0), np.flatnonzero((start & end == 0) & (start | end != 0xFF))


@lru_cache(maxsize=1)
def _strokes(graph: Graph) -> Codes:
    strokes: Codes = _STROKE_OF_TYPE.take(graph.links.type)
    strokes[graph.open_contradictions] = Stroke.CONTRADICTION
    return strokes
