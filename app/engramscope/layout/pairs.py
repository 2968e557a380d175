"""All-pairs arithmetic on stacks of drawings shaped (drawings, size, 2)."""

import numpy as np

from engramscope.layout.geometry import Floats


def squared_distances(points: Floats, softening: float) -> Floats:
    x, y = points[..., 0].copy(), points[..., 1].copy()
    across, up = x[:, :, None] - x[:, None, :], y[:, :, None] - y[:, None, :]
    across *= across
    up *= up
    across += up
    across += softening
    return across


def push_apart(points: Floats, strengths: Floats) -> Floats:
    """For each node, the sum of its offsets from the others, each times that pair's strength."""
    # Not a matrix product: BLAS would start threads that spin and compete with the window.
    weighted = [np.einsum("kij,kj->ki", strengths, points[..., axis].copy()) for axis in (0, 1)]
    forces: Floats = np.einsum("kij->ki", strengths)[..., None] * points - np.stack(weighted, axis=-1)
    return forces
