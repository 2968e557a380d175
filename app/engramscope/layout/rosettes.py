"""Draws components in which many claims come from each source, and are about a few subjects.

A node with few links is a petal, and is seated around its least linked neighbour, its host. The rosettes that
this makes are packed in round beds, each about the hubs that they link to. That is quick, and it shows at a
glance which claims share a source.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, dijkstra

from engramscope.layout.geometry import (
    GOLDEN_ANGLE,
    Floats,
    Indices,
    Mask,
    directions,
    lengths,
    ranks_within,
    sum_by,
)
from engramscope.layout.topology import Topology

SMALLEST_COMPONENT = 100
MOST_PETAL_LINKS = 4
FEWEST_PETALS, LARGEST_RING = 4, 13
FEWEST_HUB_LINKS = 6
# Seating discs one by one is quick up to here, and follows the links well enough.
MOST_HOSTS, MOST_HUBS = 2_000, 60
MOST_SPOTS = 30_000
PETAL_GAP, ROSETTE_GAP, BED_GAP = 0.56, 0.7, 0.5
# Hubs without petals stand in a clearing in their bed, with room for one name below and another above.
CLEARINGS = (0, 2.6, 3.5)
STANDS: tuple[list[tuple[float, float]], ...] = ([], [(0, -0.9)], [(0, 0.65), (0, -0.65)])


class Rosettes(NamedTuple):
    hosts: Indices
    owners: Indices
    """For each node, this is the index in `hosts` of its host, or of itself if it is one."""
    core: Topology
    """The core has a node for each rosette, and the links between rosettes."""
    hubs: Indices
    """These index the `hosts` that have more links to other rosettes than they have petals."""


def rosettes_in(graph: Topology) -> Rosettes | None:
    """Finds the rosettes of a connected graph, or returns None unless they make up most of it."""
    count, nodes = graph.node_count, np.arange(graph.node_count)
    if count < SMALLEST_COMPONENT:
        return None
    least = _least_linked(*graph.both_ways, graph.degrees)
    is_petal = (graph.degrees <= MOST_PETAL_LINKS) & (graph.degrees < graph.degrees[least])
    hosts, owners = np.unique(np.where(is_petal, least, nodes), return_inverse=True)
    petals = np.bincount(owners) - 1
    full = petals[petals >= FEWEST_PETALS]
    if len(hosts) > min(MOST_HOSTS, 3 * len(full)) or full.sum() < 0.6 * count:
        return None
    core = Topology.simplified(len(hosts), owners[graph.starts], owners[graph.ends])
    hubs = np.flatnonzero((core.degrees >= FEWEST_HUB_LINKS) & (core.degrees > petals))
    return Rosettes(hosts, owners, core, hubs) if 0 < len(hubs) <= MOST_HUBS else None


def draw_rosettes(graph: Topology, rosettes: Rosettes) -> Floats:
    hosts, owners, core, hubs = rosettes
    petals = np.setdiff1d(np.arange(graph.node_count), hosts)
    counts = np.bincount(owners[petals], minlength=len(hosts))
    seats = _seats(ranks_within(owners[petals]), counts[owners[petals]])
    radii = np.zeros(len(hosts))
    np.maximum.at(radii, owners[petals], lengths(seats))
    points = _plant(core, hubs, radii + ROSETTE_GAP / 2, is_bare=counts == 0)[owners]
    points[petals] += _facing_their_links(seats, petals, points, owners, graph)
    return points


def _least_linked(tails: Indices, heads: Indices, degrees: Indices) -> Indices:
    count = len(degrees)
    least = np.arange(count) + count * (degrees.max() + 1)
    np.minimum.at(least, tails, degrees[heads] * count + heads)
    found: Indices = least % count
    return found


def _seats(ranks: Indices, counts: Indices) -> Floats:
    """Seats petals on one ring about the host or, if that is too wide, on rings with room for 6, 12, 18…"""
    rings = np.where(counts <= LARGEST_RING, 1, np.ceil(np.sqrt(0.25 + counts / 3) - 0.5))
    # Each ring takes petals in proportion to its length.
    per_step = counts / (rings * (rings + 1))
    ring = np.floor(0.5 + np.sqrt(0.25 + (ranks + 0.5) / per_step))
    first, stop = (np.ceil(per_step * ring * (ring + side) - 0.5) for side in (-1, 1))
    radii = PETAL_GAP * np.maximum(ring, (stop - first) / (2 * np.pi))
    seats: Floats = directions(2 * np.pi * (ranks - first) / (stop - first)) * radii[:, None]
    return seats


def _facing_their_links(
    seats: Floats, petals: Indices, points: Floats, owners: Indices, graph: Topology
) -> Floats:
    """Reorders the seats so that petals with the same other links sit together."""
    tails, heads = graph.both_ways
    away = sum_by(tails, points[heads] - points[tails], len(points))[petals]
    wishes, offers = (np.lexsort((np.arctan2(*v.T), owners[petals])) for v in (away, seats))
    faced = np.empty_like(seats)
    faced[wishes] = seats[offers]
    return faced


def _beds(core: Topology, hubs: Indices) -> Indices:
    """Puts each rosette in the bed of its least linked hub, which says most about it.

    Hubs that link to mostly the same rosettes share a bed.
    """
    tails, heads = core.both_ways
    count, is_hub = core.node_count, np.isin(np.arange(core.node_count), hubs)
    to_hub = is_hub[heads] & ~is_hub[tails]
    nearest = dijkstra(core.matrix(), indices=hubs, min_only=True, return_predecessors=True)[2]
    least = _least_linked(tails[to_hub], heads[to_hub], core.degrees)
    beds = np.where(is_hub[least], least, nearest)
    pairs, shared = np.unique([heads[to_hub], beds[tails[to_hub]]], axis=1, return_counts=True)
    joins = pairs[:, shared > 0.7 * core.degrees[pairs[0]]]
    merged = connected_components(csr_array((np.ones(joins.shape[1]), tuple(joins)), (count, count)))[1]
    return np.unique(merged[beds], return_inverse=True)[1]


def _plant(core: Topology, hubs: Indices, radii: Floats, is_bare: Mask) -> Floats:
    """Returns the centre of each rosette. Beds are set beside those that they link to."""
    beds = _beds(core, hubs)
    centres, reaches = np.empty((core.node_count, 2)), np.empty(beds.max() + 1)
    for bed in range(len(reaches)):
        named = hubs[is_bare[hubs] & (beds[hubs] == bed)]
        named = named[np.argsort(-core.degrees[named], kind="stable")[: len(STANDS) - 1]]
        rest = np.setdiff1d(np.flatnonzero(beds == bed), named)
        # Hubs go in the middle, and the smallest rosettes come last, to round off the rim.
        rest = rest[np.lexsort((-radii[rest], ~np.isin(rest, hubs)))]
        sizes = np.append(CLEARINGS[len(named)], radii[rest])
        soil = _Soil(sizes)
        points = np.array([soil.take(size, np.zeros(2)) for size in sizes])
        points -= ((points - sizes[:, None]).min(axis=0) + (points + sizes[:, None]).max(axis=0)) / 2
        centres[rest] = points[1:]
        centres[named] = points[0] + np.reshape(STANDS[len(named)], (-1, 2))
        reaches[bed] = (lengths(points) + sizes).max() + BED_GAP / 2
    links = Topology.simplified(len(reaches), beds[core.starts], beds[core.ends])
    matrix, soil, places = links.matrix(), _Soil(reaches), np.full((len(reaches), 2), np.nan)
    for bed in breadth_first_order(matrix, int(links.degrees.argmax()))[0].tolist():
        near = places[matrix.indices[matrix.indptr[bed] : matrix.indptr[bed + 1]]]
        near = near[~np.isnan(near[:, 0])]
        places[bed] = soil.take(reaches[bed], near.mean(axis=0) if len(near) else np.zeros(2))
    planted: Floats = centres + places[beds]
    return planted


class _Soil:
    """Places discs of these radii without overlap. Each candidate spot knows how much room is left there."""

    def __init__(self, radii: Floats) -> None:
        # However the earlier discs lie, they cannot rule out every spot within this reach.
        ruled_out = np.tril(np.square(radii[:, None] + radii), -1).sum(axis=1)
        reach = 1.1 * np.sqrt(ruled_out.max()) + 1
        ranks = np.arange(min(MOST_SPOTS, 400 * len(radii) + 2_000))
        # The spots are closest together in the middle, where most discs end up.
        spots = directions(ranks * GOLDEN_ANGLE) * (reach * (ranks / len(ranks)) ** 0.75)[:, None]
        self._spots = (spots[:, 0] + 1j * spots[:, 1]).astype(np.complex64)
        self._room = np.full(len(ranks), np.inf, np.float32)

    def take(self, radius: float, wish: Floats) -> Floats:
        free = self._spots[self._room >= radius]
        spot = free[np.abs(free - np.complex64(complex(*wish))).argmin()]
        np.minimum(self._room, np.abs(self._spots - spot) - np.float32(radius), out=self._room)
        return np.array([spot.real, spot.imag])
