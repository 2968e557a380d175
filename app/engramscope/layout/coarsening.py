"""Makes ever smaller summaries of a graph, by merging tightly linked nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from engramscope.layout.compiling import kernel
from engramscope.layout.geometry import Floats, Indices
from engramscope.layout.springs import DENSE_WEAKENING, SLACK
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

    @cached_property
    def slack(self) -> Floats:
        return (SLACK * np.sqrt(np.diff(self.offsets) + self.masses)).astype(np.float32)

    def matrix(self) -> "csr_array[np.float32]":
        return csr_array((self.weights, self.neighbours, self.offsets), shape=(self.size, self.size))


def finest_level(graph: Topology) -> Level:
    matrix = graph.matrix()
    offsets, neighbours = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
    degrees = graph.degrees
    weights = np.minimum(np.repeat(degrees, degrees), degrees[neighbours]) ** -DENSE_WEAKENING
    return Level(offsets, neighbours, weights.astype(np.float32), np.ones(graph.node_count, np.float32))


def coarsen(finest: Level, rng: np.random.Generator, *, compiled: bool) -> tuple[list[Level], list[Indices]]:
    """Returns the levels from fine to coarse and, for all but the last, each node's group in the next."""
    levels, groupings = [finest], []
    group = kernel(_group) if compiled else _group
    while (level := levels[-1]).size > COARSEST_SIZE:
        visits = np.lexsort((rng.random(level.size), level.masses))
        groups = group(level.offsets, level.neighbours, level.weights, level.masses, visits)
        levels.append(_merged(level, groups))
        groupings.append(groups)
    return levels, groupings


def _group(
    offsets: Indices, neighbours: Indices, weights: Floats, masses: Floats, visits: Indices
) -> Indices:
    """Joins each node to the neighbour that pulls hardest for its mass, so the count at least halves."""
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


def _merged(level: Level, groups: Indices) -> Level:
    members = csr_array((np.ones(level.size, np.float32), groups, np.arange(level.size + 1, dtype=np.int32)))
    links = csr_array(members.T) @ (level.matrix() @ members)
    links -= diags_array(links.diagonal())
    masses = np.bincount(groups, level.masses).astype(np.float32)
    return Level(links.indptr.astype(np.int32), links.indices.astype(np.int32), links.data, masses)
