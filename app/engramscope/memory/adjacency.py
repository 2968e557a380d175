"""Stores each node's neighbours in compressed sparse rows, for quick walks over a graph."""

from collections.abc import Sequence

import numpy as np

from engramscope.memory.columns import Mask, Rows


class Adjacency:
    def __init__(self, node_count: int, near: Rows, far: Rows, links: Rows | None = None) -> None:
        order = np.argsort(near, kind="stable")
        self.degree = np.bincount(near, minlength=node_count).astype(np.int32)
        self.offsets = np.concatenate([[0], np.cumsum(self.degree)], dtype=np.int32)
        self.far = far[order]
        self.links = self.far if links is None else links[order]

    def __getitem__(self, row: int) -> list[int]:
        """Returns the row's distinct neighbours, in the order of their links."""
        return list(dict.fromkeys(self.far[self.offsets[row] : self.offsets[row + 1]].tolist()))

    def links_of(self, row: int) -> list[int]:
        found: list[int] = self.links[self.offsets[row] : self.offsets[row + 1]].tolist()
        return found

    def slots(self, rows: Rows) -> Rows:
        """Returns the indexes in `far` and `links` of all the links of these rows."""
        counts = self.degree[rows]
        firsts = np.repeat(self.offsets[rows] - np.cumsum(counts, dtype=np.int32) + counts, counts)
        return firsts + np.arange(len(firsts), dtype=np.int32)

    def pairs(self, rows: Rows) -> tuple[Rows, Rows]:
        """Returns two arrays that give each link of these rows its index in `rows` and its far end."""
        return np.repeat(np.arange(len(rows), dtype=np.int32), self.degree[rows]), self.far[self.slots(rows)]

    def step(self, rows: Rows | Sequence[int]) -> Rows:
        """Returns the distinct neighbours of all these rows."""
        return np.unique(self.far[self.slots(np.asarray(rows, np.intp))])

    def reach(
        self, rows: Rows | Sequence[int], hops: int | None = None, *, among: Mask | None = None
    ) -> Mask:
        """Marks these rows and all within `hops` links. With `among`, the walk enters no other node."""
        seen = np.zeros(len(self.degree), bool)
        frontier: Rows = np.asarray(rows, np.intp)
        seen[frontier] = True
        for _ in range(len(seen) if hops is None else hops):
            frontier = self.step(frontier)
            frontier = frontier[~seen[frontier] if among is None else among[frontier] & ~seen[frontier]]
            if not len(frontier):
                break
            seen[frontier] = True
        return seen

    def path(self, first: int, last: int) -> list[int]:
        """Returns the rows on one shortest path, both ends included, or an empty list if there is no path."""
        came_from = np.full(len(self.degree), -1)
        came_from[first] = first
        frontier: Rows = np.array([first])
        while len(frontier) and came_from[last] < 0:
            near, far = self.pairs(frontier)
            is_new = came_from[far] < 0
            came_from[far[is_new]] = frontier[near[is_new]]
            frontier = np.unique(far[is_new])
        way = [last] if came_from[last] >= 0 else []
        while way and way[-1] != first:
            way.append(int(came_from[way[-1]]))
        return way[::-1]
