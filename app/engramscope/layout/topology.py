"""Holds the graph as the layout sees it: undirected, without self-links or parallel links."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from engramscope.layout.geometry import Indices


@dataclass(frozen=True)
class Topology:
    """Each link appears once, with start < end, sorted by start."""

    node_count: int
    starts: Indices
    ends: Indices

    @classmethod
    def simplified(cls, node_count: int, starts: Indices, ends: Indices) -> "Topology":
        low, high = np.minimum(starts, ends).astype(np.int64), np.maximum(starts, ends)
        keys = np.sort((low * node_count + high)[low != high])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return cls(node_count, keys // node_count, keys % node_count)

    @cached_property
    def both_ways(self) -> tuple[Indices, Indices]:
        return np.concatenate([self.starts, self.ends]), np.concatenate([self.ends, self.starts])

    @cached_property
    def degrees(self) -> Indices:
        return np.bincount(self.both_ways[0], minlength=self.node_count)

    def matrix(self) -> "csr_array[np.float32]":
        ones = np.ones(2 * len(self.starts), np.float32)
        return csr_array((ones, self.both_ways), shape=(self.node_count, self.node_count))

    def component_labels(self) -> Indices:
        return connected_components(self.matrix(), directed=False)[1]

    def among(self, nodes: Indices) -> "Topology":
        """Returns the subgraph on these nodes, numbered in the order given."""
        number = np.full(self.node_count, -1)
        number[nodes] = np.arange(len(nodes))
        starts, ends = number[self.starts], number[self.ends]
        inside = (starts >= 0) & (ends >= 0)
        return Topology.simplified(len(nodes), starts[inside], ends[inside])

    def span(self, first: int, stop: int) -> "Topology":
        """Returns the subgraph on a run of nodes, which no link may leave."""
        links = slice(*np.searchsorted(self.starts, [first, stop]))
        return Topology(stop - first, self.starts[links] - first, self.ends[links] - first)
