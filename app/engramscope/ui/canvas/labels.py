"""Places as many labels as fit, the most important first.

No label lies on another. Near, none covers a node either. From afar there may be no clear ground, so there
the names of clusters and the labels of the selection may lie over the crowd.
"""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QRegion

from engramscope.memory.columns import Mask, Rows
from engramscope.memory.vocabulary import Family
from engramscope.ui.canvas.label_texts import Shared, Words, words_of
from engramscope.ui.canvas.lettering import (
    CAPTION_HEIGHT,
    LINE_HEIGHT,
    PAD_X,
    PAD_Y,
    Label,
    Look,
    name_look,
    tag_width,
    text_width,
    wrapped,
)
from engramscope.ui.canvas.scene import Pixels, Scene, Viewport
from engramscope.ui.widgets.marks import DETAILED_RADIUS, SIZES

CELL = 2
"""Pixels to a side of the grid that records where nodes are."""
CROWDED = 6_000
"""With more nodes in sight than this, clear ground is not even looked for."""
FEW = 30
"""From afar, so few matches of a search are labelled as well as the clusters."""
FEW_URGENT, MOST_TRIED, MOST_NAMES = 4, 160, 60
NAME_ROOM = 16
NAME_SPACING = 22
"""Pixels over and under a name that lies on nodes, so that names do not hide what they name."""
MOST_INK = 0.36
"""The share of the canvas that bubbles may take."""

_SHAPES = ((184, 4), (132, 5), (104, 6), (300, 2))
"""The width and the most lines of a bubble, tried in this order. The last is only for the selection."""
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_WAYS = _SIDES / np.hypot(*_SIDES.T)[:, None]
_TAILS, _LONG_TAILS = (6, 18, 34), (6, 18, 34, 52, 72)
_LONGEST_TAILS = (*_LONG_TAILS, *range(96, 320, 24))
Sizes = NDArray[np.float64]
_SIZES = np.array([SIZES[family] for family in Family])


class _Ground:
    """Where the nodes are, as running sums, so that any number of boxes can be tested at once."""

    def __init__(self, viewport: Viewport, points: Pixels, radii: Sizes) -> None:
        self._limit = np.array([viewport.width, viewport.height]) // CELL + 1
        edges = np.zeros(self._limit + 1, np.int32)
        (left, top), (right, bottom) = self._cells(points - radii[:, None], points + radii[:, None])
        for x, y, sign in ((left, top, 1), (left, bottom, -1), (right, top, -1), (right, bottom, 1)):
            np.add.at(edges, (x, y), np.int32(sign))
        taken = _running_sums(edges)
        self._sums = _running_sums(np.pad(taken, ((1, 0), (1, 0))))

    def _cells(self, low: Pixels, high: Pixels) -> tuple[Rows, Rows]:
        first, stop = (np.clip(cell, 0, self._limit) for cell in (np.floor(low / CELL), np.ceil(high / CELL)))
        return np.moveaxis(first.astype(np.intp), -1, 0), np.moveaxis(stop.astype(np.intp), -1, 0)

    def covered(self, low: Pixels, high: Pixels) -> Rows:
        """How many cells of nodes each box covers."""
        (left, top), (right, bottom) = self._cells(low, high)
        sums = self._sums
        return np.asarray(sums[right, bottom] + sums[left, top] - sums[left, bottom] - sums[right, top])

    def is_clear(self, low: Pixels, high: Pixels) -> Mask:
        return np.asarray(self.covered(low, high) == 0)


def _running_sums(grid: NDArray[np.int32]) -> NDArray[np.int32]:
    return grid.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)


class Labelling(NamedTuple):
    labels: list[Label]
    caption: str = ""
    """What the labels leave out."""


class _Placer:
    def __init__(self, scene: Scene, viewport: Viewport, nodes: Rows, top: int) -> None:
        self._scene, self._viewport = scene, viewport
        self._is_afar = viewport.radius < DETAILED_RADIUS
        self._screen = np.array([2, top + 2]), np.array([viewport.width - 2, viewport.height - 2])
        self._ground = _Ground(viewport, *self._obstacles(nodes)) if len(nodes) <= CROWDED else None
        self._taken: list[QRectF] = []
        self._over_nodes: list[QRectF] = []
        self._ink = MOST_INK * viewport.width * viewport.height
        self.labels: dict[int, Label] = {}

    def _marks(self, rows: Rows | Sequence[int]) -> tuple[Pixels, Sizes]:
        sizes = _SIZES[self._scene.rated.graph.nodes.family[rows]]
        return self._viewport.to_screen(self._scene.positions[rows]), sizes * self._viewport.radius

    def _obstacles(self, nodes: Rows) -> tuple[Pixels, Sizes]:
        """The nodes, and points along the open contradictions between them."""
        graph, (points, radii) = self._scene.rated.graph, self._marks(nodes)
        ends = np.stack(
            [graph.links.start[graph.open_contradictions], graph.links.end[graph.open_contradictions]]
        )
        start, end = (self._marks(side)[0] for side in ends[:, graph.mask(nodes)[ends].all(axis=0)])
        along = np.linspace(start, end, 8).reshape(-1, 2)
        # From afar an entity is tiny, but no name should be taken for its neighbour's.
        subjects = np.tile(points[self._scene.prominence.is_entity[nodes]], (8 if self._is_afar else 0, 1))
        more = np.concatenate([along, subjects])
        return np.concatenate([points, more]), np.concatenate([radii, np.ones(len(more))])

    def _fits(self, low: Pixels, high: Pixels) -> Mask:
        return np.asarray(((low >= self._screen[0]) & (high <= self._screen[1])).all(axis=-1))

    def names(self, rows: Sequence[int], *, is_urgent: bool = False) -> None:
        """Right by their nodes, with no bubble, so on the side where no other node is close."""
        rows = [row for row in rows if row not in self.labels]
        if not rows:
            return
        looks = [name_look(self._scene.rated.graph.text(row)) for row in rows]
        sizes, (points, radii) = np.array([look[:2] for look in looks])[:, None], self._marks(rows)
        sides = _SIDES[:4] if self._ground else _SIDES[:2]
        gaps = np.maximum(radii, DETAILED_RADIUS - 2) + 2 * CELL
        low = np.rint(points[:, None] + sides * gaps[:, None, None] + (sides - 1) / 2 * sizes)
        high = low + sizes
        # The share of each box that lies on nodes, and of the ground around it.
        over = around = np.ones(low.shape[:2])
        if self._ground:
            cells = sizes.prod(axis=-1) / CELL**2
            before, after = (np.where(sides == way, 0, NAME_ROOM) for way in (1, -1))
            over = self._ground.covered(low, high) / cells
            around = self._ground.covered(low - before, high + after) / cells
        costs = np.where(self._fits(low, high) & (self._is_afar | (over == 0)), around > 0, np.inf) + 9 * over
        for row, look, *own in zip(rows, looks, costs.tolist(), over.tolist(), low.tolist(), strict=True):
            for cost, share, corner in sorted(zip(*own, strict=True), key=itemgetter(0)):
                box, is_hiding = QRectF(*corner, look.width, look.height), share > 0.25 and not is_urgent
                blocked = self._taken + self._over_nodes if is_hiding else self._taken
                if cost < math.inf and not any(map(box.intersects, blocked)):
                    self._keep(row, box, look._replace(is_urgent=True) if is_urgent else look)
                    if is_hiding:
                        self._over_nodes.append(box.adjusted(-3, -NAME_SPACING, 3, NAME_SPACING))
                    break

    def bubbles(
        self, rows: Sequence[int], shared: Shared, tails: Sequence[int], *, is_urgent: bool = False
    ) -> None:
        """Each on the shortest tail that reaches clear ground, and in the best shape that fits there."""
        rows = [row for row in rows if row not in self.labels]
        if not rows or self._ink < 0:
            return
        words = [words_of(self._scene.rated, row, shared) for row in rows]
        points, radii = self._marks(rows)
        # By node, tail, shape and side. Sizes are estimated from above, since wrapping text is slow.
        sizes = np.array([[_room_for(each, *shape) for shape in _SHAPES] for each in words])
        roots = points[:, None, None] + _WAYS * (radii[:, None] + tails)[..., None, None]
        low = roots[:, :, None] + (_SIDES - 1) / 2 * sizes[:, None, :, None]
        high = low + sizes[:, None, :, None]
        fits = self._fits(low, high)
        clear = fits & self._ground.is_clear(low - 1, high + 1) if self._ground else np.zeros_like(fits)
        # A node that is out of sight gets no label.
        clear &= self._fits(points, points)[:, None, None, None]
        if tails is not _LONGEST_TAILS:
            clear &= self._open_ways(points, radii, tails)[:, :, None]
            clear[:, :, -1] = False
        for place, row in enumerate(rows):
            spots = np.argwhere(clear[place])
            if len(spots) > 1:
                spots = spots[np.lexsort((_WAYS[spots[:, 2]] @ self._towards_links(row), *spots.T[1::-1]))]
            if is_urgent and self._is_afar:
                # Over the crowd only if there is no clear ground close by.
                spots = np.concatenate([spots[spots[:, 0] <= 2], np.argwhere(fits[place, :2])])
            tips = points[place] + _WAYS[spots[:, 2]] * (radii[place] + 1)
            own = (place, *spots.T)
            own_roots = roots[place, spots[:, 0], spots[:, 2]]
            for spot in np.flatnonzero(self._are_free(low[own] - 3, high[own] + 3)).tolist():
                tail = (
                    QRectF(QPointF(*tips[spot]), QPointF(*own_roots[spot]))
                    .normalized()
                    .adjusted(-1, -1, 1, 1)
                )
                if not any(map(tail.intersects, self._taken)):
                    look = self._look(row, words[place], *sizes[place, spots[spot, 1]].tolist(), is_urgent)
                    corner = np.rint(own_roots[spot] + (_SIDES[spots[spot, 2]] - 1) / 2 * look[:2])
                    x, y = np.rint(tips[spot] - corner).astype(int).tolist()
                    self._keep(
                        row, QRectF(*corner.tolist(), look.width, look.height), look._replace(tip=(x, y))
                    )
                    self._taken.append(tail)
                    self._ink -= look.width * look.height
                    break
            if self._ink < 0:
                return

    def _towards_links(self, row: int) -> Pixels:
        """A bubble on the other side hides the least of them."""
        positions, near = self._scene.placed_positions, self._scene.rated.graph.touching()
        offsets = positions[near.far[near.offsets[row] : near.offsets[row + 1]][:FEW]] - positions[row]
        return np.asarray((offsets / (np.hypot(*offsets.T)[:, None] + 1e-6)).sum(axis=0))

    def _open_ways(self, points: Pixels, radii: Sizes, tails: Sequence[int]) -> Mask:
        """By node, tail and side. A tail that passed over another node would seem to point at that one."""
        steps = np.arange(10, tails[-1] + 4, 4)
        along = points[:, None, None] + _WAYS * (radii[:, None] + steps)[..., None, None]
        found = np.ones((len(points), len(tails), len(_SIDES)), bool)
        if self._ground:
            is_open = np.logical_and.accumulate(self._ground.is_clear(along - 1, along + 1), axis=1)
            found[:, 1:] = is_open[:, np.searchsorted(steps, tails[1:])]
        return found

    def _are_free(self, low: Pixels, high: Pixels) -> Mask:
        taken = np.array([box.getCoords() for box in self._taken] if len(low) else []).reshape(-1, 4)
        meets = (low[:, None] < taken[:, 2:]) & (high[:, None] > taken[:, :2])
        return np.asarray(~(meets[..., 0] & meets[..., 1]).any(axis=1))

    def _look(self, row: int, words: Words, width: int, height: int, is_urgent: bool) -> Look:
        graph = self._scene.rated.graph
        lines, width, height = wrapped(*words, width - 2 * PAD_X, height // LINE_HEIGHT)
        is_quiet = not is_urgent and bool(graph.retired[row] or graph.family(row) is Family.SOURCE)
        return Look(width, height, words.tag, lines, None, is_urgent=is_urgent, is_quiet=is_quiet)

    def _keep(self, row: int, box: QRectF, look: Look) -> None:
        self.labels[row] = Label(row, box, look)
        self._taken.append(box)


def _room_for(words: Words, width: int, most_lines: int) -> tuple[int, int]:
    # The first word must fit beside the tag.
    width = max(width, tag_width(words.tag) + 76)
    length = tag_width(words.tag) + text_width(words.text) + 1
    # Wrapping leaves about half a word free on each line.
    lines = 1 if length <= width else min(most_lines, math.ceil(length / (width - 22)))
    return min(length, width) + 2 * PAD_X, lines * LINE_HEIGHT + 2 * PAD_Y


def place_labels(scene: Scene, viewport: Viewport, nodes: Rows, urgent: Sequence[int]) -> Labelling:
    """For the nodes in sight. The urgent ones come first, and the first of those says everything in full."""
    rated, prominence, is_afar = scene.rated, scene.prominence, viewport.radius < DETAILED_RADIUS
    bright = nodes if scene.is_all_bright else nodes[scene.bright[nodes]]
    others = [] if is_afar and len(bright) > FEW else _most_important(scene, bright)
    urgent = urgent[:FEW_URGENT] if is_afar else urgent
    shared = Shared.among(rated, urgent if len(urgent) > FEW // 2 else others)
    names = _cluster_names(scene, viewport, FEW if len(nodes) > CROWDED else MOST_NAMES)
    obstacles = bright if len(bright) > CROWDED else np.union1d(bright, np.array(names, np.intp))
    placer = _Placer(scene, viewport, obstacles, CAPTION_HEIGHT if shared.caption else 0)
    placer.names([row for row in urgent if prominence.is_entity[row]], is_urgent=True)
    placer.bubbles(urgent[:1], Shared(), _LONGEST_TAILS, is_urgent=True)
    placer.bubbles(urgent[1:], shared, _LONG_TAILS, is_urgent=True)
    placer.names(
        names if is_afar else [row for row in dict.fromkeys(names + others) if prominence.is_entity[row]]
    )
    first = [row for row in others if not prominence.lone_sources[row]]
    placer.bubbles(first, shared, _TAILS)
    placer.bubbles(first[:FEW], shared, _LONG_TAILS)
    # A source of one claim says little, so it waits until most of the claims have been said.
    if 3 * sum(row in placer.labels for row in first) >= 2 * len(first):
        placer.bubbles([row for row in others if prominence.lone_sources[row]], shared, _TAILS)
    has_claims = any(rated.ratings.digit[row] for row in placer.labels if row not in urgent[:1])
    return Labelling(list(placer.labels.values()), shared.caption if has_claims else "")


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
        if scene.drawn[label.node] and not taken.intersects(area := box.toRect()):
            taken += area
            moved.append(Label(label.node, box, label.look))
    return moved


def _cluster_names(scene: Scene, viewport: Viewport, most: int) -> list[int]:
    """The largest in each part of the screen before any second largest, so that no cluster goes without."""
    rows = scene.prominence.names
    rows = rows[scene.drawn[rows] & (viewport.sides(scene.positions.take(rows, axis=0), 0) == 0)]
    if len(rows) > most:
        side = math.sqrt(viewport.width * viewport.height / MOST_NAMES)
        x, y = (viewport.to_screen(scene.positions.take(rows, axis=0)) // side).astype(np.int16).T
        firsts = np.sort(np.unique(x * 128 + y, return_index=True)[1])
        rows = np.concatenate([rows[firsts], np.delete(rows, firsts)])
    found: list[int] = rows[:most].tolist()
    return found


def _most_important(scene: Scene, nodes: Rows) -> list[int]:
    importance = scene.prominence.importance
    if len(nodes) > MOST_TRIED:
        nodes = nodes[np.argpartition(-importance[nodes], MOST_TRIED)[:MOST_TRIED]]
    found: list[int] = nodes[np.lexsort((nodes, -importance[nodes]))].tolist()
    return found
