"""Simulates the forces on one level of a large graph: links pull, and all nodes push."""

import os
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import numpy as np

from engramscope.layout.coarsening import Level
from engramscope.layout.compiling import kernel
from engramscope.layout.geometry import Floats, Indices
from engramscope.layout.progress import Stage
from engramscope.layout.repulsion import build_tree, repel
from engramscope.layout.springs import FIRM_SHARE, GRAVITY, INERTIA, MOMENTUM, REPULSION, pace_at

THREADS = min(os.cpu_count() or 1, 8)
NODES_PER_THREAD = 2_000
# Progress is reported after this many node updates, which bounds how long a cancellation waits.
WORK_PER_REPORT = 100_000


def relax(level: Level, points: Floats, steps: int, progress: Stage) -> None:
    """Moves `points` toward equilibrium. The result does not depend on the number of threads."""
    order = np.arange(level.size, dtype=np.int32)
    bodies = np.empty((level.size, 3), np.float32)
    cells, spans = np.empty((2 * level.size, 4), np.float32), np.empty((2 * level.size, 3), np.int32)
    forces, velocities = np.zeros_like(points), np.zeros_like(points)
    links = level.offsets, level.neighbours, level.weights, level.slack, level.masses
    shares = max(1, min(THREADS, level.size // NODES_PER_THREAD))

    with ThreadPoolExecutor(THREADS, thread_name_prefix="layout") as pool:
        for step in range(steps):
            if step % max(1, WORK_PER_REPORT // level.size) == 0:
                progress.reach(step / steps)
            _load_bodies(points, level.masses, order, bodies)
            count = build_tree(bodies, order, cells, spans)
            if not step:
                # A first step compiles its kernels, which a cancellation should not have to sit out.
                progress.reach(0)
            _share_out(partial(repel, bodies, order, cells[:count], spans, forces), shares, pool)
            _share_out(
                partial(_accelerate, *links, points, forces, velocities, pace_at(step, steps)), shares, pool
            )
            points += velocities


def _share_out(job: Callable[[int, int], None], shares: int, pool: Executor) -> None:
    others = [pool.submit(job, share, shares) for share in range(1, shares)]
    job(0, shares)
    for other in others:
        other.result()


@kernel
def _load_bodies(points: Floats, masses: Floats, order: Indices, bodies: Floats) -> None:
    # The last step's order is nearly right, which makes the next tree cheap to build.
    for body in range(len(order)):
        node = order[body]
        bodies[body, 0], bodies[body, 1], bodies[body, 2] = points[node, 0], points[node, 1], masses[node]


@kernel
def _accelerate(
    offsets: Indices,
    neighbours: Indices,
    weights: Floats,
    slack: Floats,
    masses: Floats,
    points: Floats,
    forces: Floats,
    velocities: Floats,
    pace: float,
    share: int,
    shares: int,
) -> None:
    for node in range(len(points) * share // shares, len(points) * (share + 1) // shares):
        force_x = masses[node] * (REPULSION * forces[node, 0] - GRAVITY * points[node, 0])
        force_y = masses[node] * (REPULSION * forces[node, 1] - GRAVITY * points[node, 1])
        stiffness = INERTIA * masses[node]
        for link in range(offsets[node], offsets[node + 1]):
            other = neighbours[link]
            dx, dy = points[other, 0] - points[node, 0], points[other, 1] - points[node, 1]
            stretch = np.sqrt(dx * dx + dy * dy) / (slack[node] + slack[other])
            spring = weights[link] * (FIRM_SHARE + (1 - FIRM_SHARE) / (1 + stretch))
            force_x += spring * dx
            force_y += spring * dy
            stiffness += spring
        velocities[node, 0] = pace * (MOMENTUM * velocities[node, 0] + force_x / stiffness)
        velocities[node, 1] = pace * (MOMENTUM * velocities[node, 1] + force_y / stiffness)
