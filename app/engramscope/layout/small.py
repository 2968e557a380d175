"""Draws small components in batches of equal size, with numpy and scipy alone."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engramscope.layout import springs
from engramscope.layout.geometry import Floats, directions, lay_flat, lengths, sum_by, sunflower, widen
from engramscope.layout.spacing import spread
from engramscope.layout.stress import ideal_distances, minimise_stress, push_apart, squared_distances
from engramscope.layout.topology import Topology
from engramscope.layout.untangling import count_crossings, untangle

LARGEST_RING = 12
# Up to this size there are no clusters to bring out.
LARGEST_PLAIN = 32
COMFORTABLE_DISTANCE = 0.7
# Beyond this many links, crossings are costly to count and too many to matter.
MOST_UNTANGLED_LINKS = 1_200
# Gravity is stronger than for large graphs, since empty space here costs room for labels.
GRAVITY = 0.14
# Some of the stress drawing is kept, for its even link lengths.
KEPT_SHARE = 0.25


@dataclass(frozen=True)
class Effort:
    """Sets how much care each component gets. It follows size and not the clock, so results repeat."""

    attempts: int
    steps: int
    sweeps: int

    @classmethod
    def affordable_for(cls, graph: Topology) -> "Effort":
        nodes, links = graph.node_count, len(graph.starts)
        if nodes > 800 or links > MOST_UNTANGLED_LINKS:
            return cls(attempts=1, steps=90, sweeps=0)
        attempts = min(8, max(1, 200_000 // (nodes**2 + links**2 // 20)))
        sweeps = min(5, 1_000 // (nodes + links // 5))
        return cls(attempts=attempts, steps=150, sweeps=sweeps if sweeps > 1 else 0)


def draw_small(batch: Topology, size: int, effort: Effort, rng: np.random.Generator) -> Floats:
    """Draws consecutive components of `size` nodes each, all around the origin."""
    if size == 1:
        return np.zeros((batch.node_count, 2))
    if size == 2:
        return np.tile([[-0.5, 0.0], [0.5, 0.0]], (batch.node_count // 2, 1))
    if batch.node_count == size and len(batch.starts) == size - 1 == batch.degrees.max():
        return _star(batch)
    ideal = np.repeat(ideal_distances(batch, size), effort.attempts, axis=0)
    attempts = minimise_stress(ideal, effort.steps, rng).reshape(-1, effort.attempts, size, 2)
    drawings = attempts[:, 0]
    if size > LARGEST_PLAIN or effort.attempts > 1:
        components = zip(attempts, _components(batch, size), strict=True)
        drawings = np.stack([_clearest(tried, component, effort) for tried, component in components])
    drawings = widen(lay_flat(drawings)) if size > LARGEST_PLAIN else lay_flat(drawings)
    drawings = _spread_each(_at_unit_scale(drawings, batch), COMFORTABLE_DISTANCE, rng)
    if effort.sweeps:
        for index, component in enumerate(_components(batch, size)):
            # A little drawing without crossings is usually symmetric, which random moves would spoil.
            if size > LARGEST_PLAIN or count_crossings(drawings[index], component):
                drawings[index] = untangle(drawings[index], component, effort.sweeps, rng)
        drawings = _spread_each(drawings, 0.55, rng)
    return drawings.reshape(-1, 2)


def _components(batch: Topology, size: int) -> list[Topology]:
    return [batch.span(first, first + size) for first in range(0, batch.node_count, size)]


def _star(star: Topology) -> Floats:
    leaves = np.arange(star.node_count - 1)
    ring = directions(leaves * 2 * np.pi / len(leaves)) * max(1.0, len(leaves) / 9)
    seats = ring if len(leaves) <= LARGEST_RING else 1.3 * sunflower(leaves)
    return np.insert(seats, star.degrees.argmax(), 0.0, axis=0)


def _clearest(attempts: Floats, component: Topology, effort: Effort) -> Floats:
    """Picks the attempt with the fewest crossings, and gathers its clusters if that removes some."""
    if len(component.starts) > MOST_UNTANGLED_LINKS:
        return gather_clusters(attempts[0], component, effort.steps // 2)
    crossings = partial(count_crossings, graph=component)
    best: Floats = min(attempts, key=crossings)
    if component.node_count <= LARGEST_PLAIN:
        return best
    return min(best, gather_clusters(best, component, effort.steps // 2), key=crossings)


def _at_unit_scale(drawings: Floats, batch: Topology) -> Floats:
    """Scales each drawing so that the mean link is 1 long, or longer if the nodes need the room."""
    size = drawings.shape[1]
    points = drawings.reshape(-1, 2)
    owners = batch.starts // size
    link_lengths = lengths(points[batch.starts] - points[batch.ends])
    units = np.bincount(owners, link_lengths) / np.bincount(owners)
    if size > 16:
        gaps = lengths(drawings[:, :, None] - drawings[:, None, :])
        fourth_nearest = np.partition(gaps, 4, axis=2)[:, :, 4]
        units = np.minimum(units, np.median(fourth_nearest, axis=1))
    scaled: Floats = drawings / np.maximum(units, 1e-3)[:, None, None]
    return scaled


def _spread_each(drawings: Floats, comfortable: float, rng: np.random.Generator) -> Floats:
    """Spreads the nodes of all the drawings in one pass, by setting the drawings far apart in a row."""
    pitch = 4 * np.abs(drawings).max() + drawings.shape[1]
    offsets = np.arange(len(drawings))[:, None, None] * np.array([pitch, 0.0])
    points = spread((drawings + offsets).reshape(-1, 2), rng, comfortable=comfortable, rounds=24)
    spaced: Floats = points.reshape(drawings.shape) - offsets
    return spaced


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
        pulls = weights * springs.firmness(lengths(offsets) / slack)
        stack = points[None].astype(np.float32)
        repulsion = push_apart(stack, springs.REPULSION / squared_distances(stack, springs.SOFTENING))[0]
        force = repulsion + sum_by(tails, pulls[:, None] * offsets, count) - GRAVITY * points
        stiffness = springs.INERTIA + np.bincount(tails, pulls, count)
        pace = springs.pace_at(step, steps)
        velocity = pace * (springs.MOMENTUM * velocity + force / stiffness[:, None])
        points += velocity
    gathered: Floats = (1 - KEPT_SHARE) * points + KEPT_SHARE * start
    return gathered
