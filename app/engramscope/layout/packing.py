"""Packs drawn components into a landscape picture: the largest in the middle, the smallest outside.

A component's outline is how far it reaches in each of a few directions, a convex polygon.
A lattice is given by its two axes, since a large one has millions of points.
"""

import numpy as np

from engramscope.layout.geometry import ASPECT, COMPONENT_GAP, Floats, Indices, Mask, directions

SIDES = 16
COMPASS = directions(np.arange(SIDES) * 2 * np.pi / SIDES)
# FORWARD indexes the directions right and up in COMPASS, and BACKWARD left and down.
FORWARD, BACKWARD = [0, SIDES // 4], [SIDES // 2, 3 * SIDES // 4]
FITTED_SINGLY = 16
TRIED_ASPECTS = (ASPECT, 1.0, 1.1, 1.2, 1.5)
# Components that are not fitted singly go on lattices, one for each class of sizes within this ratio.
CLASS_RATIO = 1.25


def pack(points: Floats, sizes: Indices) -> Floats:
    """Shifts components, given as consecutive runs of `sizes` points, so that none overlap."""
    firsts = np.cumsum(sizes) - sizes
    middles = (np.minimum.reduceat(points, firsts) + np.maximum.reduceat(points, firsts)) / 2
    points = points - np.repeat(middles, sizes, axis=0)
    reaches = [np.maximum.reduceat(points[:, 0] * x + points[:, 1] * y, firsts) for x, y in COMPASS]
    outlines = np.stack(reaches, axis=1) + COMPONENT_GAP / 2
    # Large components need a wider gap to be told apart from afar.
    outlines += np.clip(sizes / 200 - 0.5, 0, 0.6)[:, None]
    order = np.argsort(-outlines[:, FORWARD].prod(axis=1), kind="stable")
    centres = np.empty((len(sizes), 2))
    centres[order] = _centres(outlines[order])
    packed: Floats = points + np.repeat(centres, sizes, axis=0)
    return packed


def _centres(outlines: Floats) -> Floats:
    halves = outlines[:, FORWARD]
    classes = np.ceil(np.log(halves.max(axis=1) / (COMPONENT_GAP / 2)) / np.log(CLASS_RATIO) - 1e-6)
    # Lone nodes and other plentiful sizes look tidier in rows.
    rare = np.bincount(classes.astype(int))[classes.astype(int)] <= FITTED_SINGLY
    fitted = max(1, int(np.cumprod(rare[:FITTED_SINGLY]).sum()))
    centres = np.zeros((len(outlines), 2))
    # Where no component dwarfs the rest, a few tries find a tighter fit than one does.
    areas = halves[:fitted].prod(axis=1)
    aspects = TRIED_ASPECTS if areas[0] < 0.6 * areas.sum() else (ASPECT,)
    tries = (_fit_all(outlines[:fitted], aspect) for aspect in aspects)
    centres[:fitted] = min(tries, key=lambda tried: _frame(outlines[:fitted] + tried @ COMPASS.T))
    polygons = outlines[:fitted] + centres[:fitted] @ COMPASS.T
    boxes = np.empty((0, 2, 2))
    for size_class in np.unique(classes[fitted:])[::-1]:
        members = fitted + np.flatnonzero(classes[fitted:] == size_class)
        half = halves[members].max(axis=0)
        centres[members] = seats = _seats(len(members), half, polygons, boxes)
        boxes = np.concatenate([boxes, np.stack([seats - half, seats + half], axis=1)])
    return centres


def _fit_all(outlines: Floats, aspect: float) -> Floats:
    centres = np.zeros((len(outlines), 2))
    for index in range(1, len(outlines)):
        centres[index] = _fit(outlines[index], outlines[:index] + centres[:index] @ COMPASS.T, aspect)
    return centres


def _frame(polygons: Floats) -> float:
    low, high = _bounds(polygons)
    return float(((high - low) / [ASPECT, 1]).max())


def _fit(outline: Floats, polygons: Floats, aspect: float) -> Floats:
    """Returns the free spot that least enlarges a frame of this aspect around the picture."""
    low, high = _bounds(polygons)
    half = outline[FORWARD]
    axes = np.linspace(low - 1.01 * half, high + 1.01 * half, 49)
    extents = np.maximum(high, axes + half) - np.minimum(low, axes - half)
    frames = np.maximum.outer(extents[:, 0] / aspect, extents[:, 1])
    xs, ys = axes.T
    costs = frames + 0.2 * _remoteness(xs, ys, (low + high) / 2)
    for polygon in polygons:
        costs[_collide(xs, ys, outline, polygon)] = np.inf
    return _points(xs, ys, np.argmin(costs))


def _seats(count: int, half: Floats, polygons: Floats, boxes: Floats) -> Floats:
    low, high = _bounds(polygons)
    area = (high - low).prod() + (boxes[:, 1] - boxes[:, 0]).prod(axis=1).sum() + 4 * count * half.prod()
    reach = 0.6 * np.sqrt(area * np.array([ASPECT, 1 / ASPECT]))
    while True:
        steps = np.ceil(reach / (2 * half))
        xs, ys = (np.arange(-steps[axis], steps[axis] + 1) * 2 * half[axis] for axis in (0, 1))
        xs, ys = xs + (low[0] + high[0]) / 2, ys + (low[1] + high[1]) / 2
        taken = _taken(xs, ys, half, polygons, boxes)
        if np.count_nonzero(~taken) >= count:
            remoteness = _remoteness(xs, ys, (low + high) / 2)
            remoteness[taken] = np.inf
            return _points(xs, ys, np.argsort(remoteness, axis=None, kind="stable")[:count])
        reach *= 1.3


def _taken(xs: Floats, ys: Floats, half: Floats, polygons: Floats, boxes: Floats) -> Mask:
    taken = _covered(xs, ys, boxes[:, 0] - half, boxes[:, 1] + half)
    outline = np.abs(COMPASS) @ half
    for polygon in polygons:
        near = np.stack([-polygon[BACKWARD] - half, polygon[FORWARD] + half])
        across, up = slice(*np.searchsorted(xs, near[:, 0])), slice(*np.searchsorted(ys, near[:, 1]))
        taken[across, up] |= _collide(xs[across], ys[up], outline, polygon)
    return taken


def _covered(xs: Floats, ys: Floats, lows: Floats, highs: Floats) -> Mask:
    """Marks the lattice points inside any box, by a running sum of signs at the boxes' corners."""
    marks = np.zeros((len(xs) + 1, len(ys) + 1), np.int32)
    for x_edge, y_edge, sign in ((lows, lows, 1), (lows, highs, -1), (highs, lows, -1), (highs, highs, 1)):
        np.add.at(marks, (np.searchsorted(xs, x_edge[:, 0]), np.searchsorted(ys, y_edge[:, 1])), sign)
    return marks.cumsum(axis=0, out=marks).cumsum(axis=1, out=marks)[:-1, :-1] > 0


def _collide(xs: Floats, ys: Floats, outline: Floats, polygon: Floats) -> Mask:
    """Marks the lattice points at which the outline would meet the polygon: no direction separates them."""
    meets = np.ones((len(xs), len(ys)), bool)
    for (x, y), limit in zip(COMPASS, polygon + np.roll(outline, SIDES // 2), strict=True):
        meets &= np.add.outer(xs * x, ys * y) < limit - 1e-6
    return meets


def _bounds(polygons: Floats) -> tuple[Floats, Floats]:
    return -polygons[:, BACKWARD].max(axis=0), polygons[:, FORWARD].max(axis=0)


def _points(xs: Floats, ys: Floats, numbers: Indices | np.intp) -> Floats:
    across, up = np.divmod(numbers, len(ys))
    return np.stack([xs[across], ys[up]], axis=-1)


def _remoteness(xs: Floats, ys: Floats, middle: Floats) -> Floats:
    """Returns a distance from `middle` whose contours are landscape rectangles with round corners."""
    across, up = np.square((xs - middle[0]) / ASPECT), np.square(ys - middle[1])
    remoteness: Floats = np.add.outer(across**2, up**2) ** 0.25
    return remoteness
