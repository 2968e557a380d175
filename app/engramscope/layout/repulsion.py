"""Computes Barnes-Hut repulsion, which falls off as 1/distance, over a binary space partition.

Bodies are rows of (x, y, mass). Cells are stored depth first, so a walk needs no stack: the next row
is a cell's first child, and its SKIP column leads past all its descendants.
"""

import numpy as np

from engramscope.layout.compiling import kernel
from engramscope.layout.geometry import Floats, Indices
from engramscope.layout.springs import SOFTENING

X, Y, MASS, RADIUS = range(4)
FIRST, STOP, SKIP = range(3)
BUCKET_SIZE = 32
# A cell acts as one body from beyond this many of its radii.
OPENING = 1.6


@kernel
def build_tree(bodies: Floats, order: Indices, cells: Floats, spans: Indices) -> int:
    """Fills `cells` and `spans`, which need two rows a body, and reorders `bodies` and `order` alike."""
    pending = np.empty((len(bodies) + 1, 2), np.int32)
    pending[0, 0], pending[0, 1] = 0, len(bodies)
    depth, count = 1, 0
    while depth:
        depth -= 1
        first, stop = pending[depth, 0], pending[depth, 1]
        spans[count, FIRST], spans[count, STOP] = first, stop
        axis, cut = _summarise(bodies, first, stop, cells, count)
        count += 1
        if stop - first > BUCKET_SIZE:
            middle = _partition(bodies, order, first, stop, axis, cut)
            pending[depth, 0], pending[depth, 1] = middle, stop
            pending[depth + 1, 0], pending[depth + 1, 1] = first, middle
            depth += 2
    for cell in range(count - 1, -1, -1):
        is_bucket = spans[cell, STOP] - spans[cell, FIRST] <= BUCKET_SIZE
        spans[cell, SKIP] = cell + 1 if is_bucket else spans[spans[cell + 1, SKIP], SKIP]
    return count


@kernel
def _summarise(bodies: Floats, first: int, stop: int, cells: Floats, cell: int) -> tuple[int, float]:
    """Records the cell's centre, mass and radius, and returns the axis and coordinate at which to cut it."""
    mass = sum_x = sum_y = squares_x = squares_y = 0.0
    for body in range(first, stop):
        x, y, weight = float(bodies[body, X]), float(bodies[body, Y]), np.float64(bodies[body, MASS])
        mass += weight
        sum_x += weight * x
        sum_y += weight * y
        squares_x += weight * x * x
        squares_y += weight * y * y
    x, y = sum_x / mass, sum_y / mass
    variance_x, variance_y = squares_x / mass - x * x, squares_y / mass - y * y
    cells[cell, X], cells[cell, Y], cells[cell, MASS] = x, y, mass
    # This is the radius of an even disc with the same variance.
    cells[cell, RADIUS] = np.sqrt(2 * abs(variance_x + variance_y))
    return (X, x) if variance_x > variance_y else (Y, y)


@kernel
def _partition(bodies: Floats, order: Indices, first: int, stop: int, axis: int, cut: float) -> int:
    low, high = first, stop - 1
    while low <= high:
        if bodies[low, axis] < cut:
            low += 1
        elif bodies[high, axis] >= cut:
            high -= 1
        else:
            for column in range(3):
                bodies[low, column], bodies[high, column] = bodies[high, column], bodies[low, column]
            order[low], order[high] = order[high], order[low]
            low, high = low + 1, high - 1
    # Coincident bodies cannot be cut apart, but must still be divided.
    return low if first < low < stop else (first + stop) // 2


@kernel
def repel(
    bodies: Floats, order: Indices, cells: Floats, spans: Indices, forces: Floats, share: int, shares: int
) -> None:
    """Writes the force per unit mass on this share of the bodies. A bucket's bodies use one walk."""
    sources = np.empty((3, len(bodies)), np.float32)
    for cell in range(len(cells) * share // shares, len(cells) * (share + 1) // shares):
        if spans[cell, SKIP] != cell + 1:
            continue
        count = _gather_sources(bodies, cells, spans, cell, sources)
        for body in range(spans[cell, FIRST], spans[cell, STOP]):
            force_x = force_y = np.float32(0)
            x, y = bodies[body, X], bodies[body, Y]
            for source in range(count):
                dx, dy = x - sources[X, source], y - sources[Y, source]
                strength = sources[MASS, source] / (dx * dx + dy * dy + np.float32(SOFTENING))
                force_x += dx * strength
                force_y += dy * strength
            forces[order[body], X], forces[order[body], Y] = force_x, force_y


@kernel
def _gather_sources(bodies: Floats, cells: Floats, spans: Indices, bucket: int, sources: Floats) -> int:
    x, y, radius = cells[bucket, X], cells[bucket, Y], cells[bucket, RADIUS]
    cell = count = 0
    while cell < len(cells):
        dx, dy = cells[cell, X] - x, cells[cell, Y] - y
        reach = OPENING * cells[cell, RADIUS] + 1.2 * radius
        if dx * dx + dy * dy > reach * reach:
            for column in range(3):
                sources[column, count] = cells[cell, column]
            count += 1
            cell = spans[cell, SKIP]
            continue
        if spans[cell, SKIP] == cell + 1:
            for body in range(spans[cell, FIRST], spans[cell, STOP]):
                for column in range(3):
                    sources[column, count] = bodies[body, column]
                count += 1
        cell += 1
    return count
