"""Overlap removal: nudge crowded nodes apart, and rehouse the few that still touch."""

import numpy as np

from engramscope.layout.geometry import MIN_DISTANCE, Floats, lengths, sum_by
from engramscope.layout.progress import Progress
from engramscope.layout.vacancy import Occupancy, close_pairs

SILENT = Progress(None)


def spread(
    points: Floats, rng: np.random.Generator, *, comfortable: float, rounds: int, progress: Progress = SILENT
) -> Floats:
    """Aim for the `comfortable` distance between nodes, and guarantee MIN_DISTANCE."""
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
