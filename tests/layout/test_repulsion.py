import numpy as np
import pytest

from engramscope.layout.repulsion import build_tree, repel
from engramscope.layout.springs import SOFTENING


def approximate_forces(points, masses):
    count = len(points)
    bodies, order = np.column_stack([points, masses]).astype(np.float32), np.arange(count, dtype=np.int32)
    cells, spans = np.empty((2 * count, 4), np.float32), np.empty((2 * count, 3), np.int32)
    forces = np.full((count, 2), np.nan, np.float32)
    repel(bodies, order, cells[: build_tree(bodies, order, cells, spans)], spans, forces, 0, 1)
    return forces


def test_the_tree_approximates_all_pairs():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(1_500, 2)) + np.repeat(rng.normal(scale=10, size=(15, 2)), 100, axis=0)
    masses = rng.uniform(1, 4, len(points))
    offsets = points[:, None] - points
    exact = (offsets * (masses / (np.square(offsets).sum(axis=2) + SOFTENING))[..., None]).sum(axis=1)
    errors = np.linalg.norm(approximate_forces(points, masses) - exact, axis=1)
    assert errors.mean() < 0.06 * np.linalg.norm(exact, axis=1).mean()


def test_coincident_bodies_do_not_break_the_tree():
    assert approximate_forces(np.ones((500, 2)), np.ones(500)) == pytest.approx(0)
