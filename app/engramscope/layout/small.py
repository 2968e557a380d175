"""Small components, drawn in batches of equal size with numpy and scipy alone."""

import numpy as np

from engramscope.layout.geometry import Floats, directions, lay_flat, lengths, sunflower
from engramscope.layout.spacing import spread
from engramscope.layout.stress import ideal_distances, minimise_stress
from engramscope.layout.topology import Topology

LARGEST_RING = 12


def draw_small(batch: Topology, size: int, total_pairs: int, rng: np.random.Generator) -> Floats:
    """Draw consecutive components of `size` nodes each, all centred on the origin.

    `total_pairs` measures the whole job: the less there is to do, the more care each component gets.
    """
    if size == 1:
        return np.zeros((batch.node_count, 2))
    if size == 2:
        return np.tile([[-0.5, 0.0], [0.5, 0.0]], (batch.node_count // 2, 1))
    if batch.node_count == size and len(batch.starts) == size - 1 == batch.degrees.max():
        return _star(batch)
    steps = 150 if total_pairs < 300_000 else 60
    drawings = minimise_stress(ideal_distances(batch, size), steps, rng)
    return _spread_each(lay_flat(_at_unit_scale(drawings, batch)), rng)


def _star(star: Topology) -> Floats:
    leaves = np.arange(star.node_count - 1)
    ring = directions(leaves * 2 * np.pi / len(leaves)) * max(1.0, len(leaves) / 9)
    seats = ring if len(leaves) <= LARGEST_RING else 1.3 * sunflower(leaves)
    return np.insert(seats, star.degrees.argmax(), 0.0, axis=0)


def _at_unit_scale(drawings: Floats, batch: Topology) -> Floats:
    points = drawings.reshape(-1, 2)
    owners = batch.starts // drawings.shape[1]
    link_lengths = lengths(points[batch.starts] - points[batch.ends])
    typical = np.bincount(owners, link_lengths) / np.bincount(owners)
    scaled: Floats = drawings / typical[:, None, None]
    return scaled


def _spread_each(drawings: Floats, rng: np.random.Generator) -> Floats:
    """Set the drawings far apart in a row, so that one pass spreads them all."""
    pitch = 4 * np.abs(drawings).max() + drawings.shape[1]
    offsets = np.arange(len(drawings))[:, None, None] * np.array([pitch, 0.0])
    points = spread((drawings + offsets).reshape(-1, 2), rng, comfortable=0.65, rounds=40)
    return (points.reshape(drawings.shape) - offsets).reshape(-1, 2)
