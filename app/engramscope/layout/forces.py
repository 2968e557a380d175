"""The force simulation on one level: links pull, and all nodes push."""

import os
from concurrent.futures import Executor

import numpy as np

from engramscope.layout.coarsening import Level
from engramscope.layout.compiling import kernel
from engramscope.layout.geometry import Floats, Indices
from engramscope.layout.progress import Progress
from engramscope.layout.repulsion import build_tree, repel

THREADS = min(os.cpu_count() or 1, 8)
NODES_PER_THREAD = 2_000
MOMENTUM = 0.8
# Node updates between reports, which bounds how long a cancellation waits.
WORK_PER_REPORT = 100_000
SLACK = 3.0
POWER = 0.7


def relax(level: Level, points: Floats, steps: int, pool: Executor, progress: Progress) -> None:
    """Move `points` toward equilibrium. The result does not depend on the number of threads."""
    order = np.arange(level.size, dtype=np.int32)
    bodies = np.empty((level.size, 3), np.float32)
    cells, spans = np.empty((2 * level.size, 4), np.float32), np.empty((2 * level.size, 3), np.int32)
    forces, velocities = np.zeros_like(points), np.zeros_like(points)
    links = level.offsets, level.neighbours, level.weights, _slack(level), level.masses
    shares = max(1, min(THREADS, level.size // NODES_PER_THREAD))

    def accelerate(share: int, cell_count: int, damping: float) -> None:
        repel(bodies, order, cells[:cell_count], spans, share, shares, forces)

    def pull(share: int, pace: float) -> None:
        first, stop = level.size * share // shares, level.size * (share + 1) // shares
        _pull(*links, points, forces, velocities, first, stop, pace)

    for step in range(steps):
        if (step + 1) % max(1, WORK_PER_REPORT // level.size) == 0:
            progress.reach(step / steps)
        _load_bodies(points, level.masses, order, bodies)
        count = build_tree(bodies, order, cells, spans)
        pace = min(1.0, 0.1 + 2.5 * (1 - step / steps))
        for job, arguments in ((accelerate, (count, pace)), (pull, (pace,))):
            others = [pool.submit(job, share, *arguments) for share in range(1, shares)]
            job(0, *arguments)
            for other in others:
                other.result()
        points += velocities


def _slack(level: Level) -> Floats:
    """How far from each node its links reach before they yield: about the radius its neighbours need."""
    crowd = np.diff(level.offsets) + level.masses
    return (SLACK * np.sqrt(crowd)).astype(np.float32)


@kernel
def _load_bodies(points: Floats, masses: Floats, order: Indices, bodies: Floats) -> None:
    # The last step's order is nearly right, which makes the next tree cheap to build.
    for body in range(len(order)):
        node = order[body]
        bodies[body, 0], bodies[body, 1], bodies[body, 2] = points[node, 0], points[node, 1], masses[node]


@kernel
def _pull(
    offsets: Indices,
    neighbours: Indices,
    weights: Floats,
    slack: Floats,
    masses: Floats,
    points: Floats,
    forces: Floats,
    velocities: Floats,
    first: int,
    stop: int,
    pace: float,
) -> None:
    for node in range(first, stop):
        force_x, force_y = 0.1 * masses[node] * forces[node, 0], 0.1 * masses[node] * forces[node, 1]
        stiffness = 0.3 * masses[node]
        for link in range(offsets[node], offsets[node + 1]):
            other = neighbours[link]
            dx, dy = points[other, 0] - points[node, 0], points[other, 1] - points[node, 1]
            stretch = np.sqrt(dx * dx + dy * dy) / (slack[node] + slack[other])
            # Overstretched links yield, so a stray link does not drag a node out of its community.
            spring = weights[link] / (1 + stretch)
            force_x += spring * dx
            force_y += spring * dy
            stiffness += spring
        velocities[node, 0] = pace * (MOMENTUM * velocities[node, 0] + force_x / stiffness)
        velocities[node, 1] = pace * (MOMENTUM * velocities[node, 1] + force_y / stiffness)
