"""Finishes a small drawing by moving one node at a time to wherever it reads best.

Points are complex numbers here, which keeps the segment geometry short.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engramscope.layout.geometry import Floats, Indices, lengths
from engramscope.layout.topology import Topology

Points = NDArray[np.complexfloating[Any, Any]]

TRIES = 28
LABEL_ROOM = 0.95
LINK_CLEARANCE = 0.32
# A hub's best spot is the one that its many links already agree on, and testing others is costly.
MOST_LINKS_MOVED = 12
BIG_FAN = 40

# These are the costs of each flaw, where one crossing costs 1.
CROWDING_COST = 9.0
GRAZING_COST = 2.0
STRETCH_COST = 0.45
DRIFT_COST = 0.12


def count_crossings(points: Floats, graph: Topology) -> int:
    spots = _as_complex(points)
    tails, heads = spots[graph.starts], spots[graph.ends]
    return int(_cross(tails[:, None], heads[:, None], tails, heads).sum()) // 2


def untangle(points: Floats, graph: Topology, sweeps: int, rng: np.random.Generator) -> Floats:
    """Trades a little faithfulness for fewer crossings, room for labels, and links that miss nodes."""
    spots, homes = _as_complex(points), _as_complex(points)
    rest_lengths = np.maximum(LABEL_ROOM, lengths(points[graph.starts] - points[graph.ends]))
    movable = _movable(graph)
    # Long jumps undo crossings; the short ones that follow even out the spacing.
    for reach in np.geomspace(2.5, 0.4, sweeps):
        for node in rng.permutation(movable):
            jumps = reach * rng.random(TRIES) * np.exp(2j * np.pi * rng.random(TRIES))
            tries = (spots[node] + np.append(0, jumps)).astype(np.complex64)
            costs = _costs(int(node), tries, spots, graph, rest_lengths)
            spots[node] = tries[np.argmin(costs + DRIFT_COST * np.abs(tries - homes[node]) ** 2)]
    return np.stack([spots.real, spots.imag], axis=1).astype(np.float64)


def _movable(graph: Topology) -> Indices:
    tails, heads = graph.both_ways
    movable = graph.degrees <= MOST_LINKS_MOVED
    # In a big fan every spot grazes some spoke, and dodging them would only fray the disc.
    movable[tails[(graph.degrees[tails] == 1) & (graph.degrees[heads] > BIG_FAN)]] = False
    return np.flatnonzero(movable)


def _costs(node: int, tries: Points, spots: Points, graph: Topology, rest_lengths: Floats) -> Floats:
    own = (graph.starts == node) | (graph.ends == node)
    neighbours = graph.starts[own] + graph.ends[own] - node
    anchors = spots[neighbours]
    extent = np.concatenate([tries, anchors])
    tails, heads = spots[graph.starts], spots[graph.ends]
    in_reach = _near(tails, heads, extent) & ~own
    tails, heads = tails[in_reach], heads[in_reach]
    others = np.flatnonzero(_near(spots, spots, extent))
    others = others[others != node]

    crossings = _cross(tries[:, None, None], anchors[:, None], tails, heads).sum(axis=(1, 2))
    crowding = np.square(np.maximum(0, LABEL_ROOM - np.abs(tries[:, None] - spots[others]))).sum(axis=1)
    grazing = _graze(tries[:, None], tails, heads).sum(axis=1)
    grazing += _grazed_by_own_links(tries, neighbours, others, spots)
    stretch = np.square(np.abs(tries[:, None] - anchors) - rest_lengths[own]) / rest_lengths[own]
    costs: Floats = crossings + CROWDING_COST * crowding + GRAZING_COST * grazing
    costs += STRETCH_COST * stretch.sum(axis=1)
    return costs


def _grazed_by_own_links(tries: Points, neighbours: Indices, others: Indices, spots: Points) -> Floats:
    grazes = _graze(spots[others], tries[:, None, None], spots[neighbours, None])
    totals: Floats = (grazes * (neighbours[:, None] != others)).sum(axis=(1, 2))
    return totals


def _near(tails: Points, heads: Points, extent: Points) -> NDArray[np.bool_]:
    """Marks the segments that could come within LABEL_ROOM of the box around `extent`."""
    near = np.ones(len(tails), bool)
    for tail, head, box in ((tails.real, heads.real, extent.real), (tails.imag, heads.imag, extent.imag)):
        near &= np.maximum(tail, head) > box.min() - LABEL_ROOM
        near &= np.minimum(tail, head) < box.max() + LABEL_ROOM
    return near


def _cross(a: Points, b: Points, c: Points, d: Points) -> NDArray[np.bool_]:
    """Says whether segment ab crosses cd. Sharing an end is not crossing."""
    ab, cd = np.conj(b - a), np.conj(d - c)
    straddle = ((c - a) * ab).imag * ((d - a) * ab).imag < 0
    straddle &= ((a - c) * cd).imag * ((b - c) * cd).imag < 0
    crosses: NDArray[np.bool_] = straddle & (a != c) & (a != d) & (b != c) & (b != d)
    return crosses


def _graze(spots: Points, tails: Points, heads: Points) -> Floats:
    """Scores how closely each spot grazes a segment, from 0 when it is clear to 1 when it is on it."""
    along, offsets = heads - tails, spots - tails
    shares = ((offsets * np.conj(along)).real / (np.abs(along) ** 2 + 1e-9)).clip(0, 1)
    grazes: Floats = np.maximum(0, 1 - np.abs(offsets - shares * along) / LINK_CLEARANCE)
    return grazes


def _as_complex(points: Floats) -> Points:
    spots: Points = (points[:, 0] + 1j * points[:, 1]).astype(np.complex64)
    return spots
