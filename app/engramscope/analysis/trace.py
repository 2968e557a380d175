"""A node's provenance as a tree, for reading: in the inspector, and from `why`."""

from collections import deque
from dataclasses import dataclass, field
from heapq import nsmallest

from engramscope.analysis.provenance import Follow, chain
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.vocabulary import Family

FAN_LIMIT = 12
TREE_LIMIT = 400
DEPTH_LIMIT = 40


@dataclass
class Branch:
    row: int
    branches: list["Branch"] = field(default_factory=list)
    folded: int = 0
    """How many further branches there are."""
    repeated: bool = False
    """Whether the node is followed elsewhere in the tree, which is also how a cycle ends."""
    is_root: bool = False


def trace(rated: RatedGraph, row: int, follow: Follow = Follow.ORIGINS, fan_limit: int = FAN_LIMIT) -> Branch:
    graph = rated.graph
    adjacency = chain(graph, follow)
    top = Branch(row)
    seen, waiting, room = {row}, deque([(top, 0)]), max(TREE_LIMIT, fan_limit * 20)
    while waiting:
        branch, depth = waiting.popleft()
        further = adjacency[branch.row]
        # By key, since the order of rows is the store's, and decides where a shared node is followed.
        shown = nsmallest(min(fan_limit, room), further, key=graph.key) if depth < DEPTH_LIMIT else []
        room -= len(shown)
        branch.folded = len(further) - len(shown)
        for next_row in shown:
            leads_on = bool(adjacency.degree[next_row])
            is_root = follow is Follow.ORIGINS and not leads_on and graph.family(next_row) is Family.SOURCE
            branch.branches.append(Branch(next_row, repeated=leads_on and next_row in seen, is_root=is_root))
            if next_row not in seen:
                seen.add(next_row)
                waiting.append((branch.branches[-1], depth + 1))
    return top
