"""A large component: lay out a coarse summary of it, then refine level by level."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from engramscope.layout.coarsening import Level, coarsen, finest_level
from engramscope.layout.fans import tidy_fans
from engramscope.layout.forces import THREADS, relax
from engramscope.layout.geometry import Floats, Indices, lay_flat, lengths, ranks_within, sunflower, widen
from engramscope.layout.outline import outline
from engramscope.layout.progress import Progress
from engramscope.layout.spacing import spread
from engramscope.layout.topology import Topology

PREVIEWED_LEVELS = (0, 1, 3)
SIMULATION_SHARE = 0.8
FINEST_STEPS = 50
COARSE_STEPS = 6


def draw_large(
    graph: Topology, rng: np.random.Generator, progress: Progress, preview: Callable[[Floats], Floats] | None
) -> Floats:
    """Draw a connected graph. `preview` turns a draft of it into a snapshot of the whole picture."""
    levels, groupings = coarsen(finest_level(graph), rng)
    work = np.cumsum([0] + [level.size * _steps(level, graph) for level in reversed(levels)])
    marks = SIMULATION_SHARE * work / work[-1]
    points = outline(levels[0], _owners(groupings, graph), rng)
    with ThreadPoolExecutor(THREADS, thread_name_prefix="layout") as pool:
        for done, depth in enumerate(reversed(range(len(levels)))):
            if done:
                points = _unfold(points, groupings[depth], levels[depth], rng)
            stage = progress.stage(marks[done], marks[done + 1])
            relax(levels[depth], points, _steps(levels[depth], graph), pool, stage)
            if preview is not None and depth in PREVIEWED_LEVELS:
                stage.show(1.0, partial(_snapshot, points, groupings[:depth], graph, preview))
    stage = progress.stage(SIMULATION_SHARE, 1)
    return spread(
        tidy_fans(_to_units(points, graph), graph), rng, comfortable=0.52, rounds=12, progress=stage
    )


def _steps(level: Level, graph: Topology) -> int:
    """Coarse levels get only enough steps to make room; more would undo the outline."""
    return FINEST_STEPS if level.size == graph.node_count else COARSE_STEPS


def _owners(groupings: list[Indices], graph: Topology) -> Indices:
    """Each node's group after all these groupings."""
    owners = np.arange(graph.node_count)
    for groups in groupings:
        owners = groups[owners]
    return owners


def _unfold(points: Floats, groups: Indices, finer: Level, rng: np.random.Generator) -> Floats:
    scatter = 0.2 * np.sqrt(np.bincount(groups, finer.masses))[groups, None]
    unfolded: Floats = (points[groups] + scatter * rng.normal(size=(len(groups), 2))).astype(np.float32)
    return unfolded


def _snapshot(
    points: Floats, groupings: list[Indices], graph: Topology, preview: Callable[[Floats], Floats]
) -> Floats:
    """Draws no random numbers, so that watching a layout does not change it."""
    owners = _owners(groupings, graph)
    return preview(_to_units(points[owners] + sunflower(ranks_within(owners)), graph))


def _to_units(points: Floats, graph: Topology) -> Floats:
    """Scale so that the typical link is 1 long, or longer if the crowded parts need the room."""
    points = widen(lay_flat(points.astype(np.float64)))
    typical_link = np.median(lengths(points[graph.starts] - points[graph.ends]))
    sample = points[:: max(1, len(points) // 2_000)]
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    # On an even spread, the twelfth neighbour is about two spacings away.
    crowded_spacing = np.quantile(tree.query(sample, k=[13])[0], 0.1) / 1.9
    return points / float(min(typical_link, crowded_spacing / 0.55))
