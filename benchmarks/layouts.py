"""Layout time and quality, against igraph's Fruchterman-Reingold and Graphviz's sfdp."""

import subprocess
import time
from collections.abc import Iterator
from statistics import median

import igraph
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from benchmarks.memories import one_loud_source, realistic
from benchmarks.report import Figure, faster, timed
from engramscope.layout import arrange
from engramscope.memory.graph import Graph

SAMPLED_NODES = 400
Positions = NDArray[np.floating]


def figures(large: int, medium: int) -> Iterator[Figure]:
    graph = realistic(medium).graph()
    positions = _ours(graph)
    theirs, their_seconds = _sfdp(graph)
    yield faster(
        f"Layout of {medium:,}, against sfdp",
        median(timed(lambda: _ours(graph)) for _ in range(3)),
        their_seconds,
        5,
    )
    (jaccard, stress), (their_jaccard, their_stress) = _quality(graph, positions), _quality(graph, theirs)
    for name, mine, other, target, is_met in (
        ("2-hop neighbourhood Jaccard", jaccard, their_jaccard, "1.4×", jaccard >= 1.4 * their_jaccard),
        ("stress", stress, their_stress, "at most 1.15×", stress <= 1.15 * their_stress),
    ):
        yield Figure(
            f"Its {name}, against sfdp",
            f"{mine / other:.2f}× ({mine:.3f} against {other:.3f})",
            target,
            is_met,
        )

    graph = realistic(large).graph()
    peer = igraph.Graph(len(graph), np.column_stack([graph.links.start, graph.links.end]))
    their_seconds = timed(lambda: peer.layout_fruchterman_reingold(grid=True))
    yield faster(
        "Layout, against igraph Fruchterman-Reingold (grid)", timed(lambda: _ours(graph)), their_seconds, 3
    )
    graph = one_loud_source(large).graph()
    yield Figure("Layout, one loud source", f"{timed(lambda: _ours(graph)):.1f} s")


def _ours(graph: Graph) -> Positions:
    return arrange(len(graph), graph.links.start, graph.links.end)


def _sfdp(graph: Graph) -> tuple[Positions, float]:
    nodes = "".join(f"{node};" for node in range(len(graph)))
    links = "".join(
        f"{a}--{b};" for a, b in zip(graph.links.start.tolist(), graph.links.end.tolist(), strict=True)
    )
    source = f"graph {{overlap=true; splines=none; node [shape=point]; {nodes}{links}}}"
    start = time.perf_counter()
    plain = subprocess.run(
        ["sfdp", "-Tplain"], input=source, capture_output=True, encoding="utf-8", check=True
    ).stdout
    seconds = time.perf_counter() - start
    positions = np.zeros((len(graph), 2))
    for _, node, x, y, *_ in (line.split() for line in plain.splitlines() if line.startswith("node ")):
        positions[int(node)] = float(x), float(y)
    return positions, seconds


def _quality(graph: Graph, positions: Positions) -> tuple[float, float]:
    """How far a node's nearest on screen are those within two links, and the stress at its best scale."""
    size, links = len(graph), graph.links
    matrix = csr_array((np.ones(len(links.start)), (links.start, links.end)), shape=(size, size))
    sample = np.random.default_rng(0).choice(size, SAMPLED_NODES, replace=False)
    hops = dijkstra(matrix, directed=False, indices=sample, unweighted=True)
    tree, overlaps = KDTree(positions), []
    for node, distances in zip(sample, hops, strict=True):
        near = set(np.flatnonzero(distances <= 2).tolist()) - {node}
        if near:
            seen = set(np.ravel(tree.query(positions[node], len(near) + 1)[1]).tolist()) - {node}
            overlaps.append(len(near & seen) / len(near | seen))
    joined = np.isfinite(hops) & (hops > 0)
    stretch = np.linalg.norm(positions[sample, None] - positions[None], axis=2)[joined] / hops[joined]
    return float(np.mean(overlaps)), float(np.mean((stretch * stretch.sum() / (stretch**2).sum() - 1) ** 2))
