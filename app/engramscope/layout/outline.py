"""The overall shape of a large component: its coarsest groups, as far apart as they are in links.

Forces alone leave groups wherever they first jam, so that distance across the picture means little.
"""

import numpy as np

from engramscope.layout.coarsening import Level
from engramscope.layout.compiling import kernel
from engramscope.layout.geometry import Floats, Indices
from engramscope.layout.stress import descend

STEPS = 200


def outline(finest: Level, owners: Indices, rng: np.random.Generator) -> Floats:
    """A point for each group in `owners`, at about the scale where the forces come to rest."""
    masses = np.bincount(owners)
    if len(masses) == 1:
        return np.zeros((1, 2), np.float32)
    shuffled = rng.permutation(len(owners))
    scouts = shuffled[np.unique(owners[shuffled], return_index=True)[1]]
    hops = _hops_to_groups(finest.offsets, finest.neighbours, owners, scouts) / masses
    ideal = ((hops + hops.T) / 2).astype(np.float32)[None]
    np.fill_diagonal(ideal[0], 0)
    weights = np.divide(masses, ideal**2, out=np.zeros_like(ideal), where=ideal > 0)
    points = descend(rng.normal(size=(1, len(masses), 2)).astype(np.float32), ideal, weights, STEPS)[0]
    points -= points.mean(axis=0)
    scaled: Floats = points * np.sqrt(len(owners) / np.square(points).sum(axis=1).mean())
    return scaled.astype(np.float32)


@kernel
def _hops_to_groups(offsets: Indices, neighbours: Indices, owners: Indices, scouts: Indices) -> Floats:
    """From each scout, the summed distances to the members of each group."""
    totals = np.zeros((len(scouts), len(scouts)))
    hops, queue = np.empty(len(owners), np.int32), np.empty(len(owners), np.int32)
    for group in range(len(scouts)):
        hops[:] = -1
        hops[scouts[group]], queue[0] = 0, scouts[group]
        visited, found = 0, 1
        while visited < found:
            node = queue[visited]
            visited += 1
            totals[group, owners[node]] += hops[node]
            for link in range(offsets[node], offsets[node + 1]):
                other = neighbours[link]
                if hops[other] < 0:
                    hops[other], queue[found] = hops[node] + 1, other
                    found += 1
    return totals
