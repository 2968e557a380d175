"""Drawing the clusters of a small component together.

Stress alone fills a disc evenly when every node is a few links from every other.
"""

import numpy as np

from engramscope.layout import springs
from engramscope.layout.geometry import Floats, lengths, sum_by
from engramscope.layout.pairs import push_apart, squared_distances
from engramscope.layout.topology import Topology

# Stronger than for large graphs: here, empty space comes out of the room for labels.
GRAVITY = 0.14
# Some of the stress drawing is kept, for its even link lengths.
KEPT_SHARE = 0.25


def gather_clusters(drawing: Floats, graph: Topology, steps: int) -> Floats:
    tails, heads = graph.both_ways
    degrees, count = graph.degrees, graph.node_count
    weights = np.minimum(degrees[tails], degrees[heads]) ** -springs.DENSE_WEAKENING
    slack = springs.SLACK * (np.sqrt(degrees[tails] + 1) + np.sqrt(degrees[heads] + 1))
    points = drawing - drawing.mean(axis=0)
    points *= 0.5 * np.sqrt(count) / lengths(points).mean()
    start, velocity = points.copy(), np.zeros_like(points)
    for step in range(steps):
        offsets = points[heads] - points[tails]
        pulls = weights * (springs.FIRM_SHARE + (1 - springs.FIRM_SHARE) / (1 + lengths(offsets) / slack))
        stack = points[None].astype(np.float32)
        repulsion = push_apart(stack, springs.REPULSION / squared_distances(stack, springs.SOFTENING))[0]
        force = repulsion + sum_by(tails, pulls[:, None] * offsets, count) - GRAVITY * points
        stiffness = springs.INERTIA + np.bincount(tails, pulls, count)
        pace = springs.pace_at(step, steps)
        velocity = pace * (springs.MOMENTUM * velocity + force / stiffness[:, None])
        points += velocity
    gathered: Floats = (1 - KEPT_SHARE) * points + KEPT_SHARE * start
    return gathered
