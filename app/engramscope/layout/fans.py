"""Seating the leaves of a big hub in a tidy disc around it."""

import numpy as np

from engramscope.layout.geometry import Floats, lengths, sunflower
from engramscope.layout.topology import Topology

SMALLEST_FAN = 60
# Each fan costs a pass over all nodes.
MOST_FANS = 200
MARGIN = 0.8


def tidy_fans(points: Floats, graph: Topology) -> Floats:
    tails, heads = graph.both_ways
    from_leaf = graph.degrees[tails] == 1
    leaves, hubs = tails[from_leaf], heads[from_leaf]
    counts = np.bincount(hubs, minlength=graph.node_count)
    # A hub that mostly links to other things belongs among those.
    counts[2 * counts < graph.degrees] = 0
    points, seated = points.copy(), np.zeros(graph.node_count, bool)
    for hub in np.argsort(-counts, kind="stable")[: min(MOST_FANS, (counts >= SMALLEST_FAN).sum())]:
        fan = np.append(hub, leaves[hubs == hub])
        seats = np.concatenate([[[0.0, 0.0]], sunflower(np.arange(len(fan) - 1))])
        centre, radius = np.median(points[fan], axis=0), float(lengths(seats[-1])) + MARGIN
        distances = lengths(points - centre)
        if (distances[seated] < radius).any():
            continue
        points[fan], seated[fan] = centre + seats, True
        # Intruders move out to a rim just wide enough to hold them.
        intruders = np.flatnonzero((distances < radius) & ~seated)
        inside = np.maximum(distances[intruders], 1e-9)
        rim = np.sqrt(radius**2 + 0.15 * len(intruders) * (inside / radius) ** 2)
        points[intruders] = centre + (points[intruders] - centre) * (rim / inside)[:, None]
    return points
