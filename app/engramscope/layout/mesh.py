"""Simulates the forces with numpy alone, for graphs that take less time than compiling a kernel.

Repulsion uses a mesh: masses are shared among its points, and convolved with the force of a unit mass.
Points are complex numbers here, so that one convolution gives both axes.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from engramscope.layout import springs
from engramscope.layout.coarsening import Level
from engramscope.layout.geometry import Floats, Indices
from engramscope.layout.progress import Stage
from engramscope.layout.spacing import close_pairs

Points = NDArray[np.complex64]
NEAR = 1.2
"""Spots closer than this many steps of the mesh also push each other directly."""
# Gravity is stronger than for large graphs, so that the clusters fill the screen.
GRAVITY = 0.1


def relax(level: Level, points: Floats, steps: int, progress: Stage) -> None:
    if level.size == 1:
        # A star coarsens to one node, which has no links and nothing to push against.
        return
    spots = points.view(np.complex64)[:, 0]
    firsts, heads, masses = level.offsets[:-1], level.neighbours.astype(np.intp), level.masses
    tails = np.repeat(np.arange(level.size), np.diff(level.offsets))
    tautness = 1 / (level.slack[tails] + level.slack[heads])
    side = 32 * int(np.ceil(np.sqrt(level.size) / 20))
    velocities = np.zeros_like(spots)
    for step in range(steps):
        progress.reach(step / steps)
        offsets = spots[heads] - spots[tails]
        pulls = level.weights * springs.firmness(np.abs(offsets) * tautness)
        pitch = max(float(np.ptp(spots.real)), float(np.ptp(spots.imag)), 1e-3) / (side - 1.01)
        # Nodes move little in a step, so one search serves several.
        if step % 4 == 0:
            pairs = close_pairs(points, NEAR * pitch)
        pushes = _from_afar(spots, masses, side, pitch) + _from_near(spots, masses, pairs, NEAR * pitch)
        forces = masses * (springs.REPULSION * pushes - GRAVITY * spots)
        forces += np.add.reduceat(pulls * offsets, firsts)
        stiffness = springs.INERTIA * masses + np.add.reduceat(pulls, firsts)
        velocities = springs.pace_at(step, steps) * (springs.MOMENTUM * velocities + forces / stiffness)
        spots += velocities


def _from_near(spots: Points, masses: Floats, pairs: tuple[Indices, Indices], reach: float) -> Points:
    """Returns the part of the force between close spots that the mesh is too coarse to show."""
    first, second = pairs
    offsets = spots[first] - spots[second]
    squares = offsets.real**2 + offsets.imag**2
    offsets *= np.maximum(0, 1 / (squares + springs.SOFTENING) - 1 / reach**2)
    forces = np.zeros_like(spots)
    np.add.at(forces, first, offsets * masses[second])
    np.add.at(forces, second, -offsets * masses[first])
    return forces


def _from_afar(spots: Points, masses: Floats, side: int, pitch: float) -> Points:
    """Returns the force per unit mass on each spot, from a mesh of `side` points each way."""
    (x, left), (y, top) = (np.modf((axis - axis.min()) / pitch) for axis in (spots.real, spots.imag))
    # The mesh is twice as wide as the picture, because the convolution wraps around.
    width = 2 * side
    corners = (top * width + left).astype(np.intp) + np.array([[0], [1], [width], [width + 1]])
    shares = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
    mesh = np.bincount(corners.ravel(), (shares * masses).ravel(), side * width).astype(np.float32)
    field = np.fft.ifft2(np.fft.fft2(mesh.reshape(side, width), (width, width)) * _force_of_one(width))
    forces: Points = (field.take(corners) * shares).sum(axis=0) / pitch
    return forces


@cache
def _force_of_one(width: int) -> Points:
    steps = np.fft.fftfreq(width, 1 / width)
    offsets = steps + 1j * steps[:, None]
    return np.fft.fft2(offsets / np.maximum(NEAR**2, np.abs(offsets) ** 2)).astype(np.complex64)
