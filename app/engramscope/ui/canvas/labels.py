"""Chooses which nodes get a label, and where: first the selection, then cluster names, then by importance.

Labels never overlap one another. Zoomed in, they cover no node either. Zoomed out there may be no free
space, so cluster names and the selection's labels may lie over nodes. So may the names of subjects, when
most subjects are surrounded by their claims.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QRegion

from engramscope.memory.columns import Mask, Rows
from engramscope.memory.vocabulary import Family
from engramscope.ui.canvas.label_texts import LabelText, Shared, label_text
from engramscope.ui.canvas.lettering import (
    CAPTION_HEIGHT,
    LINE_HEIGHT,
    PAD_X,
    PAD_Y,
    Look,
    PlacedLabel,
    name_look,
    tag_width,
    text_width,
    wrapped,
)
from engramscope.ui.canvas.scene import Pixels, Scene, Viewport
from engramscope.ui.widgets.marks import DETAILED_RADIUS, SIZES

FEW = 30
"""When zoomed out, the matches of a search are labelled only if there are at most this many."""
FEW_URGENT, MOST_TRIED, MOST_NAMES = 4, 160, 60
CELL = 2
"""The grid that records where nodes are has cells of this many pixels to a side."""
CROWDED = 6_000
"""With more nodes in sight than this, labels do not look for free space."""
NAME_ROOM = 16
"""A name prefers a place with no other node within this many pixels."""
NAME_SPACING = 22
"""A name that lies on nodes keeps this many pixels free of other names, so that the nodes still show."""
_NAME_GAP = 7
MOST_COVERED = 0.36
"""Bubbles may cover at most this share of the canvas."""

_SHAPES = ((184, 4), (132, 5), (104, 6), (300, 2))
"""Bubble shapes are (width, most lines), and are tried in this order. The last is only for the selection."""
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_WAYS = _SIDES / np.hypot(*_SIDES.T)[:, None]
TAILS, LONG_TAILS = (6, 18, 34), (6, 18, 34, 52, 72)
LONGEST_TAILS = (*LONG_TAILS, *range(96, 320, 24))
Sizes = NDArray[np.float64]
_SIZES = np.array([SIZES[family] for family in Family])
_MOST_LINKS_READ = 8
_SPOT = np.dtype(
    [(name, np.intp) for name in ("place", "shape", "side")]
    + [(name, np.float32, 2) for name in ("low", "high", "root", "tip")]
)
"""A spot is a possible place for a bubble. It holds the bubble's corners and both ends of its tail."""
Spots = NDArray[np.void]


class Labelling(NamedTuple):
    labels: list[PlacedLabel]
    caption: str = ""
    """The caption states the rating or opening name that the labels leave out."""


def place_labels(scene: Scene, viewport: Viewport, nodes: Rows, urgent: Sequence[int]) -> Labelling:
    """Labels the nodes in sight. The urgent ones come first, and the first of those is written in full."""
    rated, prominence, is_afar = scene.rated, scene.prominence, viewport.radius < DETAILED_RADIUS
    bright = nodes if scene.is_all_bright else nodes[scene.bright[nodes]]
    others = [] if is_afar and len(bright) > FEW else _most_important(scene, bright)
    urgent = urgent[:FEW_URGENT] if is_afar else urgent
    shared = Shared.among(rated, urgent if len(urgent) > FEW // 2 else others)
    names = _cluster_names(scene, viewport, FEW if len(nodes) > CROWDED else MOST_NAMES)
    obstacles = bright if len(bright) > CROWDED else np.union1d(bright, np.array(names, np.intp))
    fitter = _LabelFitter(scene, viewport, obstacles, CAPTION_HEIGHT if shared.caption else 0)
    fitter.names([row for row in urgent if prominence.is_entity[row]], is_urgent=True)
    fitter.bubbles(urgent[:1], Shared(), LONGEST_TAILS, is_urgent=True)
    fitter.bubbles(urgent[1:], shared, LONG_TAILS, is_urgent=True)
    every_subject = [row for row in dict.fromkeys(names + others) if prominence.is_entity[row]]
    fitter.names(names if is_afar else every_subject)
    subjects = [row for row in names if prominence.is_entity[row]]
    if is_afar and len(prominence.names) <= FEW:
        fitter.names(subjects, is_spaced=False)
    elif len(subjects) > FEW_URGENT and 2 * sum(row in fitter.labels for row in subjects) < len(subjects):
        fitter.names(subjects, may_cover=True)
    first = [row for row in others if not prominence.lone_sources[row]]
    fitter.bubbles(first, shared, TAILS)
    fitter.bubbles(first[:FEW], shared, LONG_TAILS)
    # A source of one claim says little, so it is labelled only once most of the other nodes are.
    if 3 * sum(row in fitter.labels for row in first) >= 2 * len(first):
        fitter.bubbles([row for row in others if prominence.lone_sources[row]], shared, TAILS)
    return Labelling(list(fitter.labels.values()), shared.caption if fitter.leaves_out else "")


def carried_along(
    labels: Sequence[PlacedLabel], scene: Scene, placed_in: Viewport, viewport: Viewport
) -> list[PlacedLabel]:
    """Moves the labels with their nodes, and drops any that would now overlap a more important one."""
    positions = scene.positions[[label.node for label in labels]]
    shifts = np.rint(viewport.to_screen(positions) - placed_in.to_screen(positions)).tolist()
    moved: list[PlacedLabel] = []
    taken = QRegion()
    for label, (x, y) in zip(labels, shifts, strict=True):
        box = label.box.translated(x, y)
        if scene.drawn[label.node] and not taken.intersects(area := box.toRect()):
            taken += area
            moved.append(PlacedLabel(label.node, box, label.look))
    return moved


def _cluster_names(scene: Scene, viewport: Viewport, most: int) -> list[int]:
    """Picks the nodes that name clusters in sight. Each part of the screen gets one before any gets two."""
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


class _NodeGrid:
    """A summed-area table of where the nodes are, which tests many boxes for free space at once."""

    def __init__(self, viewport: Viewport, points: Pixels, radii: Sizes) -> None:
        self._limit = np.array([viewport.width, viewport.height]) // CELL + 1
        edges = np.zeros(self._limit + 1, np.int32)
        (left, top), (right, bottom) = self._cells(points - radii[:, None], points + radii[:, None])
        for x, y, sign in ((left, top, 1), (left, bottom, -1), (right, top, -1), (right, bottom, 1)):
            np.add.at(edges, (x, y), np.int32(sign))
        taken = _running_sums(edges)
        self._sums = _running_sums(np.pad(taken, ((1, 0), (1, 0))))

    def _cells(self, low: NDArray[np.floating], high: NDArray[np.floating]) -> tuple[Rows, Rows]:
        first, stop = (np.clip(cell, 0, self._limit) for cell in (np.floor(low / CELL), np.ceil(high / CELL)))
        return np.moveaxis(first.astype(np.intp), -1, 0), np.moveaxis(stop.astype(np.intp), -1, 0)

    def covered(self, low: Pixels, high: Pixels) -> Rows:
        """Counts, for each box, the grid cells under it that nodes occupy."""
        (left, top), (right, bottom) = self._cells(low, high)
        sums = self._sums
        return np.asarray(sums[right, bottom] + sums[left, top] - sums[left, bottom] - sums[right, top])

    def is_clear(self, low: Pixels, high: Pixels) -> Mask:
        return np.asarray(self.covered(low, high) == 0)


def _running_sums(grid: NDArray[np.int32]) -> NDArray[np.int32]:
    return grid.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)


class _LabelFitter:
    def __init__(self, scene: Scene, viewport: Viewport, nodes: Rows, top: int) -> None:
        self._scene, self._viewport = scene, viewport
        self._is_afar = viewport.radius < DETAILED_RADIUS
        self._screen = np.array([2, top + 2]), np.array([viewport.width - 2, viewport.height - 2])
        self._grid = _NodeGrid(viewport, *self._obstacles(nodes)) if len(nodes) <= CROWDED else None
        self._taken: list[QRectF] = []
        self._over_nodes: list[QRectF] = []
        self._area_left = MOST_COVERED * viewport.width * viewport.height
        self.labels: dict[int, PlacedLabel] = {}
        self.leaves_out = False
        """This is True once a label leaves out something that the caption must state."""

    def _marks(self, rows: Rows | Sequence[int]) -> tuple[Pixels, Sizes]:
        sizes = _SIZES[self._scene.rated.graph.nodes.family[rows]]
        return self._viewport.to_screen(self._scene.positions[rows]), sizes * self._viewport.radius

    def _obstacles(self, nodes: Rows) -> tuple[Pixels, Sizes]:
        """Returns the centres and radii that labels avoid: nodes, and points along open contradictions."""
        graph, ends = self._scene.rated.graph, self._scene.prominence.disputed
        points, radii = self._marks(nodes)
        start, end = (self._marks(side)[0] for side in ends[:, graph.mask(nodes)[ends].all(axis=0)])
        along = np.linspace(start, end, 8).reshape(-1, 2)
        # Zoomed out, an entity is tiny. It counts eight times, so that no other's name is put on it.
        subjects = np.tile(points[self._scene.prominence.is_entity[nodes]], (8 if self._is_afar else 0, 1))
        more = np.concatenate([along, subjects])
        return np.concatenate([points, more]), np.concatenate([radii, np.ones(len(more))])

    def _fits(self, low: Pixels, high: Pixels) -> Mask:
        return np.asarray(((low >= self._screen[0]) & (high <= self._screen[1])).all(axis=-1))

    def names(
        self, rows: Sequence[int], *, is_urgent: bool = False, is_spaced: bool = True, may_cover: bool = False
    ) -> None:
        """Places each name next to its node without a bubble, preferring a side with no other node near."""
        rows = [row for row in rows if row not in self.labels]
        if not rows:
            return
        looks = [name_look(self._scene.rated.graph.text(row)) for row in rows]
        sizes, (points, radii) = np.array([look[:2] for look in looks])[:, None], self._marks(rows)
        sides = _SIDES[:4] if self._grid else _SIDES[:2]
        gaps = np.maximum(radii, DETAILED_RADIUS - 2) + 2 * CELL
        low = np.rint(points[:, None] + sides * gaps[:, None, None] + (sides - 1) / 2 * sizes)
        high = low + sizes
        # `over` measures how much of each box lies on nodes. `around` includes a margin around the box.
        over = around = np.ones(low.shape[:2])
        if self._grid:
            cells = sizes.prod(axis=-1) / CELL**2
            before, after = (np.where(sides == way, 0, NAME_ROOM) for way in (1, -1))
            over = self._grid.covered(low, high) / cells
            around = self._grid.covered(low - before, high + after) / cells
        has_room = self._fits(low, high) & (self._is_afar | may_cover | (over == 0))
        costs = np.where(has_room, around > 0, np.inf) + 9 * over
        if self._is_afar:
            # A name next to another named node would be read as that node's name.
            is_by = (points > low[:, :, None] - _NAME_GAP) & (points < high[:, :, None] + _NAME_GAP)
            costs += 9 * (is_by.all(axis=-1) & ~np.eye(len(rows), dtype=bool)[:, None]).any(axis=-1)
        else:
            # A name on the side away from the node's links leaves room for the labels of its claims.
            costs += 0.1 * np.sign(np.rint(self._link_directions(rows) @ sides.T))
        for row, look, *own in zip(rows, looks, costs.tolist(), over.tolist(), low.tolist(), strict=True):
            for cost, share, corner in sorted(zip(*own, strict=True), key=itemgetter(0)):
                box, is_hiding = QRectF(QPointF(*corner), QSizeF(*look[:2])), share > 0.25 and not is_urgent
                blocked = self._taken + self._over_nodes if is_hiding and is_spaced else self._taken
                if cost < math.inf and not any(map(box.intersects, blocked)):
                    self._keep(row, box, look._replace(is_urgent=True) if is_urgent else look)
                    if is_hiding:
                        self._over_nodes.append(box.adjusted(-3, -NAME_SPACING, 3, NAME_SPACING))
                    break

    def bubbles(
        self, rows: Sequence[int], shared: Shared, tails: Sequence[int], *, is_urgent: bool = False
    ) -> None:
        """Places each bubble on the shortest tail that reaches free space, in the best shape that fits."""
        rows = [row for row in rows if row not in self.labels]
        if not rows or self._area_left < 0:
            return
        words = [label_text(self._scene.rated, row, shared) for row in rows]
        # The sizes are generous estimates, since wrapping text is slow.
        sizes = np.array([_room_for(each) for each in words])
        spots = self._spots(rows, sizes, tails, may_cover=is_urgent and self._is_afar)
        for box in self._taken:
            spots = spots[~_meets(spots, box)]
        while len(spots) and self._area_left > 0:
            spot = spots[0]
            row, size = rows[spot["place"]], sizes[spot["place"], spot["shape"]].tolist()
            look = self._look(row, words[spot["place"]], size, is_urgent=is_urgent)
            corner = np.rint(spot["root"] + (_SIDES[spot["side"]] - 1) / 2 * look[:2])
            x, y = np.rint(spot["tip"] - corner).astype(int).tolist()
            box = QRectF(QPointF(*corner), QSizeF(*look[:2]))
            tail = QRectF(QPointF(*spot["tip"]), QPointF(*spot["root"])).normalized().adjusted(-1, -1, 1, 1)
            self._keep(row, box, look._replace(tip=(x, y)))
            self._taken.append(tail)
            self._area_left -= look.width * look.height
            self.leaves_out |= any(shared) and bool(self._scene.rated.ratings.digit[row])
            spots = spots[(spots["place"] != spot["place"]) & ~_meets(spots, box) & ~_meets(spots, tail)]

    def _spots(self, rows: list[int], sizes: Rows, tails: Sequence[int], *, may_cover: bool) -> Spots:
        """Lists where each node's bubble could go if there were no other labels, by node and best first."""
        points, radii = self._marks(rows)
        # The arrays below are indexed by node, tail, shape and side.
        roots = points[:, None, None] + _WAYS * (radii[:, None] + tails)[..., None, None]
        low = roots[:, :, None] + (_SIDES - 1) / 2 * sizes[:, None, :, None]
        high = low + sizes[:, None, :, None]
        fits = self._fits(low, high) & self._fits(points, points)[:, None, None, None]
        clear = fits & self._grid.is_clear(low - 1, high + 1) if self._grid else np.zeros_like(fits)
        if tails is not LONGEST_TAILS:
            clear &= self._clear_tails(points, radii, tails)[:, :, None]
            clear[:, :, -1] = False
        usable = clear.copy()
        if may_cover:
            usable[:, len(TAILS) :] = False
            usable[:, 1] = fits[:, 1]
        place, tail, shape, side = found = np.nonzero(usable)
        # A bubble on the side away from a node's links hides the fewest of them.
        towards_links = (_WAYS[side] * self._link_directions(rows)[place]).sum(axis=1)
        spots = np.empty(len(place), _SPOT)
        spots["place"], spots["shape"], spots["side"] = place, shape, side
        spots["root"] = roots[place, tail, side]
        spots["tip"] = points[place] + _WAYS[side] * (radii[place, None] + 1)
        spots["low"], spots["high"] = low[found] - 3, high[found] + 3
        return spots[np.lexsort((towards_links, shape, tail, ~clear[found], place))]

    def _link_directions(self, rows: list[int]) -> Pixels:
        """Adds up the directions of each node's first few links."""
        positions, near = self._scene.placed_positions, self._scene.rated.graph.touching()
        steps = np.arange(_MOST_LINKS_READ)
        is_link = steps < near.degree[rows, None]
        offsets = np.zeros((*is_link.shape, 2), np.float32)
        offsets[is_link] = positions[near.far[(near.offsets[rows, None] + steps)[is_link]]]
        offsets = (offsets - positions[rows, None]) * is_link[..., None]
        return np.asarray((offsets / (np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-6)).sum(axis=1))

    def _clear_tails(self, points: Pixels, radii: Sizes, tails: Sequence[int]) -> Mask:
        """Returns a mask by node, tail and side. A tail that crossed a node would seem to point at it."""
        steps = np.arange(10, tails[-1] + 4, 4)
        along = points[:, None, None] + _WAYS * (radii[:, None] + steps)[..., None, None]
        found = np.ones((len(points), len(tails), len(_SIDES)), bool)
        if self._grid:
            is_open = np.logical_and.accumulate(self._grid.is_clear(along - 1, along + 1), axis=1)
            found[:, 1:] = is_open[:, np.searchsorted(steps, tails[1:])]
        return found

    def _look(self, row: int, words: LabelText, room: list[int], *, is_urgent: bool) -> Look:
        graph = self._scene.rated.graph
        lines, width, height = wrapped(*words, room[0] - 2 * PAD_X, room[1] // LINE_HEIGHT)
        is_quiet = not is_urgent and bool(graph.retired[row] or graph.family(row) is Family.SOURCE)
        return Look(width, height, words.tag, lines, None, is_urgent=is_urgent, is_quiet=is_quiet)

    def _keep(self, row: int, box: QRectF, look: Look) -> None:
        self.labels[row] = PlacedLabel(row, box, look)
        self._taken.append(box)


def _meets(spots: Spots, box: QRectF) -> Mask:
    """Marks the spots whose bubble or tail would touch the box."""
    first, last = box.topLeft().toTuple(), box.bottomRight().toTuple()
    bubble = (spots["low"] < last) & (spots["high"] > first)
    root, tip = spots["root"], spots["tip"]
    tail = (np.minimum(root, tip) < last) & (np.maximum(root, tip) > first)
    return np.asarray(bubble[:, 0] & bubble[:, 1] | tail[:, 0] & tail[:, 1])


@lru_cache(maxsize=4096)
def _room_for(words: LabelText) -> list[tuple[int, int]]:
    """Estimates the width and height that the text needs in each shape of bubble."""
    sizes, length = [], tag_width(words.tag) + text_width(words.text) + 1
    for shape_width, most_lines in _SHAPES:
        # The first word must fit beside the tag, and wrapping leaves about half a word free on each line.
        width = max(shape_width, tag_width(words.tag) + 76)
        lines = 1 if length <= width else min(most_lines, math.ceil(length / (width - 22)))
        sizes.append((min(length, width) + 2 * PAD_X, lines * LINE_HEIGHT + 2 * PAD_Y))
    return sizes
