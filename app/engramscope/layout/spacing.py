"""Keeps nodes apart: spreads crowded ones, and finds free spots among those that must not move."""

import numpy as np
import scipy  # It loads `spatial` on first use, which rosettes never make.

from engramscope.layout.geometry import MIN_DISTANCE, Floats, Indices, Mask, directions, lengths, sum_by
from engramscope.layout.progress import Stage

TRIES_PER_ROUND = 8
SILENT = Stage(None)


def spread(
    points: Floats, rng: np.random.Generator, *, comfortable: float, rounds: int, progress: Stage = SILENT
) -> Floats:
    """Moves nodes toward the `comfortable` distance from each other, and guarantees MIN_DISTANCE."""
    # Coincident nodes would have no direction to part in.
    points = points + rng.normal(scale=1e-3, size=points.shape)
    for done in range(rounds):
        progress.reach(done / rounds)
        # Nodes move little in a round, so one generous search serves several.
        if done % 4 == 0:
            first, second = close_pairs(points, 1.3 * comfortable)
        offsets = points.take(first, axis=0) - points.take(second, axis=0)
        distances = lengths(offsets) + 1e-9
        if not (distances < 0.95 * comfortable).any():
            break
        pushes = offsets * (0.55 * np.maximum(comfortable / distances - 1, 0))[:, None]
        moves = sum_by(first, pushes, len(points)) - sum_by(second, pushes, len(points))
        points += moves / np.maximum(1, 2 * lengths(moves) / comfortable)[:, None]
    return _rehouse_overlapping(points, rng)


def _rehouse_overlapping(points: Floats, rng: np.random.Generator) -> Floats:
    evicted = np.unique(close_pairs(points, MIN_DISTANCE)[1])
    if len(evicted):
        occupancy = Occupancy(np.delete(points, evicted, axis=0))
        points[evicted] = occupancy.claim_near(points[evicted], MIN_DISTANCE, rng)
    return points


def close_pairs(points: Floats, distance: float) -> tuple[Indices, Indices]:
    """Returns the pairs of points within `distance`, the lower index first."""
    pairs = tree_of(points).query_pairs(distance, output_type="ndarray")
    return pairs[:, 0].copy(), pairs[:, 1].copy()


class Occupancy:
    def __init__(self, points: Floats) -> None:
        self._trees = [tree_of(points)]

    def claim_near(self, wishes: Floats, clearance: float, rng: np.random.Generator) -> Floats:
        """Takes a spot at or near each wished-for position, searching in widening rings."""
        spots = np.empty((len(wishes), 2))
        waiting = np.arange(len(wishes))
        radius = 0.0
        while len(waiting):
            angles = rng.uniform(0, 2 * np.pi, (len(waiting), TRIES_PER_ROUND if radius else 1))
            tries = wishes[waiting, None] + radius * directions(angles)
            free = self._are_free(tries.reshape(-1, 2), clearance).reshape(angles.shape)
            lucky = np.flatnonzero(free.any(axis=1))
            found = tries[lucky, free[lucky].argmax(axis=1)]
            rivals = close_pairs(found, clearance)[1]
            lucky, found = np.delete(lucky, rivals), np.delete(found, rivals, axis=0)
            spots[waiting[lucky]] = found
            self._index(found)
            waiting = np.delete(waiting, lucky)
            radius = 1.15 * radius + 0.2
        return spots

    def _are_free(self, spots: Floats, clearance: float) -> Mask:
        free = np.ones(len(spots), bool)
        for tree in self._trees:
            free[free] = np.isinf(tree.query(spots[free], distance_upper_bound=clearance)[0])
        return free

    def _index(self, points: Floats) -> None:
        # Merging trees of similar size keeps their number logarithmic.
        while self._trees and self._trees[-1].n <= max(2 * len(points), 256):
            points = np.concatenate([self._trees.pop().data, points])
        if len(points):
            self._trees.append(tree_of(points))


def tree_of(points: Floats) -> "scipy.spatial.KDTree":
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)
