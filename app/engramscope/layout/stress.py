"""Minimises stress on all-pairs arrays, for a stack of equally sized drawings at once."""

import numpy as np

from engramscope.layout.geometry import Floats
from engramscope.layout.topology import Topology

MOMENTUM = 0.85


def ideal_distances(batch: Topology, size: int) -> Floats:
    """Returns the shortest distances within each component, shaped (components, size, size)."""
    distances = np.full((batch.node_count // size, size, size), np.inf, np.float32)
    owners, starts, ends = batch.starts // size, batch.starts % size, batch.ends % size
    distances[owners, starts, ends] = distances[owners, ends, starts] = _link_lengths(batch)
    distances[:, np.arange(size), np.arange(size)] = 0
    for via in range(size):
        np.minimum(distances, distances[:, :, via, None] + distances[:, None, via, :], out=distances)
    return distances


def _link_lengths(graph: Topology) -> Floats:
    """Makes a link longer the more neighbours its ends do not share, which parts clusters and hubs."""
    matrix = graph.matrix()
    shared = np.asarray((matrix @ matrix).sorted_indices()[graph.starts, graph.ends])
    at_start, at_end = graph.degrees[graph.starts] - shared, graph.degrees[graph.ends] - shared
    link_lengths: Floats = 0.4 + 0.2 * np.sqrt(at_start + at_end) + 0.3 * (at_start * at_end) ** 0.25
    return link_lengths


def minimise_stress(ideal: Floats, steps: int, rng: np.random.Generator) -> Floats:
    """Returns drawings shaped (components, size, 2) whose distances follow `ideal`."""
    inverse = np.divide(1, ideal, out=np.zeros_like(ideal), where=ideal > 0)
    points = rng.normal(size=(*ideal.shape[:2], 2)).astype(np.float32)
    # Far pairs count at first, to unfold the whole; near pairs count at the end, to even out the detail.
    for weights in (inverse, inverse**2, inverse**3):
        points = descend(points, ideal, weights, steps // 3)
    return points


def descend(points: Floats, ideal: Floats, weights: Floats, steps: int) -> Floats:
    """Runs stress majorisation on every node at once, with momentum to carry nodes over shallow ridges."""
    total_weight = weights.sum(axis=2, keepdims=True)
    reach = weights * ideal
    velocity = np.zeros_like(points)
    for _ in range(steps):
        ahead = points + MOMENTUM * velocity
        strengths = squared_distances(ahead, 1e-6)
        np.divide(reach, np.sqrt(strengths, out=strengths), out=strengths)
        strengths -= weights
        velocity = MOMENTUM * velocity + 0.6 * push_apart(ahead, strengths) / total_weight
        points = points + velocity
    return points


def squared_distances(points: Floats, softening: float) -> Floats:
    x, y = points[..., 0].copy(), points[..., 1].copy()
    across, up = x[:, :, None] - x[:, None, :], y[:, :, None] - y[:, None, :]
    across *= across
    up *= up
    across += up
    across += softening
    return across


def push_apart(points: Floats, strengths: Floats) -> Floats:
    """Sums each node's offsets from the others, each multiplied by that pair's strength."""
    # A matrix product is avoided, since BLAS would start threads that spin and compete with the window.
    weighted = [np.einsum("kij,kj->ki", strengths, points[..., axis].copy()) for axis in (0, 1)]
    forces: Floats = np.einsum("kij->ki", strengths)[..., None] * points - np.stack(weighted, axis=-1)
    return forces
