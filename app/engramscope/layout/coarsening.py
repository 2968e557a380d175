"""Ever smaller summaries of a graph, in which tightly linked nodes are merged."""

from dataclasses import dataclass

import numpy as np

from engramscope.layout.compiling import kernel
from engramscope.layout.geometry import Floats, Indices
from engramscope.layout.springs import DENSE_WEAKENING
from engramscope.layout.topology import Topology

# Each group of the coarsest level costs one walk of the whole graph.
COARSEST_SIZE = 128


@dataclass(frozen=True)
class Level:
    """A weighted graph in compressed rows. A node's mass is the number of real nodes it stands for."""

    offsets: Indices
    neighbours: Indices
    weights: Floats
    masses: Floats

    @property
    def size(self) -> int:
        return len(self.masses)


def finest_level(graph: Topology) -> Level:
    matrix = graph.matrix()
    offsets, neighbours = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
    degrees = graph.degrees
    weights = np.minimum(np.repeat(degrees, degrees), degrees[neighbours]) ** -DENSE_WEAKENING
    return Level(offsets, neighbours, weights.astype(np.float32), np.ones(graph.node_count, np.float32))


def coarsen(finest: Level, rng: np.random.Generator) -> tuple[list[Level], list[Indices]]:
    """The levels from fine to coarse, and for all but the last, each node's group in the next."""
    levels, groupings = [finest], []
    while (level := levels[-1]).size > COARSEST_SIZE:
        visits = np.lexsort((rng.random(level.size), level.masses))
        groups = _group(level.offsets, level.neighbours, level.weights, level.masses, visits)
        masses = np.bincount(groups, level.masses).astype(np.float32)
        members = np.argsort(groups, kind="stable")
        links = _merge_links(level.offsets, level.neighbours, level.weights, groups, members, len(masses))
        levels.append(Level(*links, masses))
        groupings.append(groups)
    return levels, groupings


@kernel
def _group(
    offsets: Indices, neighbours: Indices, weights: Floats, masses: Floats, visits: Indices
) -> Indices:
    """Each node joins the neighbour that pulls hardest for its mass, so the count at least halves."""
    groups = np.empty(len(masses), np.int32)
    groups[:] = -1
    group_masses = np.empty(len(masses), np.float32)
    count = 0
    for node in visits:
        if groups[node] >= 0:
            continue
        partner, best = node, -1.0
        for link in range(offsets[node], offsets[node + 1]):
            other = neighbours[link]
            pull = weights[link] / (masses[other] if groups[other] < 0 else group_masses[groups[other]])
            if pull > best:
                partner, best = other, pull
        if groups[partner] < 0:
            groups[partner], group_masses[count] = count, masses[partner]
            count += 1
        groups[node] = groups[partner]
        group_masses[groups[node]] += masses[node]
    return groups


@kernel
def _merge_links(
    offsets: Indices, neighbours: Indices, weights: Floats, groups: Indices, members: Indices, count: int
) -> tuple[Indices, Indices, Floats]:
    new_offsets = np.empty(count + 1, np.int32)
    new_neighbours, new_weights = np.empty(len(weights), np.int32), np.empty(len(weights), np.float32)
    slots = np.empty(count, np.int32)
    slots[:] = -1
    new_offsets[0] = used = 0
    for node in members:
        group = groups[node]
        for link in range(offsets[node], offsets[node + 1]):
            other = groups[neighbours[link]]
            if other == group:
                continue
            if slots[other] < new_offsets[group]:
                slots[other], new_neighbours[used], new_weights[used] = used, other, 0
                used += 1
            new_weights[slots[other]] += weights[link]
        new_offsets[group + 1] = used
    return new_offsets, new_neighbours[:used], new_weights[:used]
