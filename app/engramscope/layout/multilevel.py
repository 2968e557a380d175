"""Draws a large component by laying out a coarse summary of it, and refining that level by level."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse.csgraph import dijkstra

from engramscope.layout.coarsening import Level, coarsen, finest_level
from engramscope.layout.compiling import kernel
from engramscope.layout.geometry import Floats, Indices, lay_flat, lengths, ranks_within, sunflower, widen
from engramscope.layout.progress import Stage
from engramscope.layout.spacing import spread, tree_of
from engramscope.layout.stress import descend
from engramscope.layout.topology import Topology

# Up to this size numpy alone takes under a second, and compiling the kernels would take ten.
LARGEST_UNCOMPILED = 6_000
PREVIEWED_LEVELS = (0, 1, 3)
SIMULATION_SHARE = 0.8
FINEST_STEPS = 50
COARSE_STEPS = 6
SMALLEST_FAN = 60
# Each fan costs a pass over all nodes.
MOST_FANS = 200
MARGIN = 0.8
STEPS = 200


def draw_large(
    graph: Topology, rng: np.random.Generator, progress: Stage, preview: Callable[[Floats], Floats] | None
) -> Floats:
    """Draws a connected graph. `preview` turns a draft of it into a snapshot of the whole picture."""
    points = _simulate(graph, rng, progress.stage(0, SIMULATION_SHARE), preview)
    points = tidy_fans(_to_units(points, graph), graph)
    return spread(points, rng, comfortable=0.52, rounds=12, progress=progress.stage(SIMULATION_SHARE, 1))


def _simulate(
    graph: Topology, rng: np.random.Generator, progress: Stage, preview: Callable[[Floats], Floats] | None
) -> Floats:
    """Returns where the forces leave a connected graph. The scale is arbitrary, and nodes may overlap."""
    compiled = graph.node_count > LARGEST_UNCOMPILED
    if compiled:
        # This import loads numba, so it waits until a graph needs it.
        from engramscope.layout.forces import relax
    else:
        from engramscope.layout.mesh import relax
    levels, groupings = coarsen(finest_level(graph), rng, compiled=compiled)
    progress.reach(0)
    work = np.cumsum([0] + [level.size * _steps(level, graph) for level in reversed(levels)])
    marks = work / work[-1]
    points = outline(levels[0], _owners(groupings, graph), rng, compiled=compiled)
    for done, depth in enumerate(reversed(range(len(levels)))):
        if done:
            points = _unfold(points, groupings[depth], levels[depth], rng)
        stage = progress.stage(marks[done], marks[done + 1])
        relax(levels[depth], points, _steps(levels[depth], graph), stage)
        if preview is not None and depth in PREVIEWED_LEVELS:
            stage.show(1.0, partial(_snapshot, points, groupings[:depth], graph, preview))
    return points


def _steps(level: Level, graph: Topology) -> int:
    """Coarse levels get only enough steps to make room; more would undo the outline."""
    return FINEST_STEPS if level.size == graph.node_count else COARSE_STEPS


def _owners(groupings: list[Indices], graph: Topology) -> Indices:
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
    """Draws the work so far. It uses no random numbers, so watching does not change a layout."""
    owners = _owners(groupings, graph)
    return preview(_to_units(points[owners] + sunflower(ranks_within(owners)), graph))


def _to_units(points: Floats, graph: Topology) -> Floats:
    """Scales the points so that the typical link is 1 long, or longer if crowded parts need the room."""
    points = widen(lay_flat(points.astype(np.float64)))
    typical_link = np.median(lengths(points[graph.starts] - points[graph.ends]))
    sample = points[:: max(1, len(points) // 2_000)]
    tree = tree_of(points)
    # On an even spread, the twelfth neighbour is about two spacings away.
    crowded_spacing = np.quantile(tree.query(sample, k=[13])[0], 0.1) / 1.9
    return points / float(min(typical_link, crowded_spacing / 0.55))


def tidy_fans(points: Floats, graph: Topology) -> Floats:
    tails, heads = graph.both_ways
    from_leaf = graph.degrees[tails] == 1
    leaves, hubs = tails[from_leaf], heads[from_leaf]
    counts = np.bincount(hubs, minlength=graph.node_count)
    # A hub that mostly links to other things belongs among those.
    counts[2 * counts < graph.degrees] = 0
    points, seated = points.copy(), np.zeros(graph.node_count, bool)
    for hub in np.argsort(-counts, kind="stable")[: min(MOST_FANS, (counts >= SMALLEST_FAN).sum())]:
        fan = np.append(hub, leaves[hubs == hub])
        seats = np.concatenate([[[0.0, 0.0]], sunflower(np.arange(len(fan) - 1))])
        centre, radius = np.median(points[fan], axis=0), float(lengths(seats[-1])) + MARGIN
        distances = lengths(points - centre)
        if (distances[seated] < radius).any():
            continue
        points[fan], seated[fan] = centre + seats, True
        # Intruders move out to a rim just wide enough to hold them.
        intruders = np.flatnonzero((distances < radius) & ~seated)
        inside = np.maximum(distances[intruders], 1e-9)
        rim = np.sqrt(radius**2 + 0.15 * len(intruders) * (inside / radius) ** 2)
        points[intruders] = centre + (points[intruders] - centre) * (rim / inside)[:, None]
    return points


def outline(finest: Level, owners: Indices, rng: np.random.Generator, *, compiled: bool) -> Floats:
    """Returns a point for each group in `owners`, at about the scale where the forces come to rest."""
    masses = np.bincount(owners)
    if len(masses) == 1:
        return np.zeros((1, 2), np.float32)
    shuffled = rng.permutation(len(owners))
    scouts = shuffled[np.unique(owners[shuffled], return_index=True)[1]]
    if compiled:
        totals = kernel(_hops_to_groups)(finest.offsets, finest.neighbours, owners, scouts)
    else:
        walks = dijkstra(finest.matrix(), indices=scouts, unweighted=True)
        totals = np.stack([np.bincount(owners, walk) for walk in walks])
    hops = totals / masses
    ideal = ((hops + hops.T) / 2).astype(np.float32)[None]
    np.fill_diagonal(ideal[0], 0)
    weights = np.divide(masses, ideal**2, out=np.zeros_like(ideal), where=ideal > 0)
    points = descend(rng.normal(size=(1, len(masses), 2)).astype(np.float32), ideal, weights, STEPS)[0]
    points -= points.mean(axis=0)
    scaled: Floats = points * np.sqrt(len(owners) / np.square(points).sum(axis=1).mean())
    return scaled.astype(np.float32)


def _hops_to_groups(offsets: Indices, neighbours: Indices, owners: Indices, scouts: Indices) -> Floats:
    """Sums the hops from each scout (one member of each group) to all the members of each group."""
    totals = np.zeros((len(scouts), len(scouts)))
    hops, queue = np.empty(len(owners), np.int32), np.empty(len(owners), np.int32)
    for group in range(len(scouts)):
        hops[:] = -1
        hops[scouts[group]], queue[0] = 0, scouts[group]
        visited, found = 0, 1
        while visited < found:
            node = queue[visited]
            visited += 1
            totals[group, owners[node]] += hops[node]
            for link in range(offsets[node], offsets[node + 1]):
                other = neighbours[link]
                if hops[other] < 0:
                    hops[other], queue[found] = hops[node] + 1, other
                    found += 1
    return totals
