"""Defines the units of the picture, and small functions on arrays of points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

# The unit of length is the typical link.
MIN_DISTANCE = 0.42
COMPONENT_GAP = 1.2
ASPECT = 4 / 3
# Stretching a round drawing further than this would show.
MOST_WIDENING = 1.18
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def lengths(vectors: Floats) -> Floats:
    result: Floats = np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)
    return result


def directions(angles: Floats) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def sunflower(ranks: Indices) -> Floats:
    """Returns points that fill a disc evenly from the inside, about 0.55 apart, leaving its centre free."""
    return directions(ranks * GOLDEN_ANGLE) * np.sqrt(0.8 + 0.115 * ranks)[:, None]


def sum_by(groups: Indices, vectors: Floats, group_count: int) -> Floats:
    sums = [np.bincount(groups, vectors[:, axis], group_count) for axis in (0, 1)]
    return np.stack(sums, axis=1).astype(np.float64, copy=False)


def ranks_within(groups: Indices) -> Indices:
    """Counts, for each item, the earlier items in its group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def lay_flat(points: Floats) -> Floats:
    """Centres each (..., n, 2) drawing and turns its long axis horizontal."""
    centred = points - points.mean(axis=-2, keepdims=True)
    x, y = centred[..., 0], centred[..., 1]
    angle = 0.5 * np.arctan2(2 * (x * y).sum(axis=-1), (x * x - y * y).sum(axis=-1))[..., None]
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([x * cos + y * sin, y * cos - x * sin], axis=-1)


def widen(points: Floats) -> Floats:
    extents = np.ptp(points, axis=-2, keepdims=True)
    widened = points.copy()
    widened[..., 0] *= np.clip(ASPECT * extents[..., 1] / extents[..., 0], 1, MOST_WIDENING)
    return widened
