"""Adds nodes to a picture whose known nodes stay where they are."""

import numpy as np

from engramscope.layout.fresh import lay_out
from engramscope.layout.geometry import (
    ASPECT,
    COMPONENT_GAP,
    GOLDEN_ANGLE,
    MIN_DISTANCE,
    Floats,
    Indices,
    Mask,
    directions,
    lengths,
    ranks_within,
    sum_by,
    sunflower,
)
from engramscope.layout.progress import Stage
from engramscope.layout.spacing import Occupancy
from engramscope.layout.topology import Topology

CLEARANCE = 0.5
# Growing outward link by link suits small additions. Deeper or larger ones need a layout of their own.
MOST_WAVES = 40
MOST_GROWN_LINKS = 300


def place_new_nodes(
    known: Floats, placed: Mask, starts: Indices, ends: Indices, rng: np.random.Generator, progress: Stage
) -> Floats:
    if placed.all():
        return known
    # From here on, only the new nodes and their neighbours matter.
    touching = np.flatnonzero(~(placed.take(starts) & placed.take(ends)))
    starts, ends = starts[touching], ends[touching]
    involved = ~placed
    involved[starts] = involved[ends] = True
    nodes = np.flatnonzero(involved)
    graph = Topology.simplified(len(nodes), np.searchsorted(nodes, starts), np.searchsorted(nodes, ends))
    labels = graph.component_labels()
    attached = np.isin(labels, labels[placed[nodes]])

    positions = known.copy()
    if attached.any():
        occupancy = Occupancy(known.compress(placed, axis=0))
        joined = nodes[attached]
        points = np.where(placed[joined, None], known[joined].astype(np.float64), np.nan)
        _attach(graph.among(np.flatnonzero(attached)), points, occupancy, rng, progress.stage(0, 0.6))
        positions[joined] = points
        placed = placed | np.isfinite(positions[:, 0]) & np.isfinite(positions[:, 1])
    if not attached.all():
        stage = progress.stage(0.6, 1).without_snapshots()
        islands = lay_out(graph.among(np.flatnonzero(~attached)), rng, stage)
        positions[nodes[~attached]] = _beside(positions.compress(placed, axis=0), islands, rng)
    return positions


def _attach(
    graph: Topology, points: Floats, occupancy: Occupancy, rng: np.random.Generator, progress: Stage
) -> None:
    """Fills the NaN rows of `points`, each of which has a path to a placed node."""
    new = np.isnan(points[:, 0])
    among_new = int((new[graph.starts] & new[graph.ends]).sum())
    mostly_new = among_new > MOST_GROWN_LINKS and new.sum() > 4 * (~new).sum()
    for wave in range(0 if mostly_new else MOST_WAVES):
        progress.reach(0.3 * wave / MOST_WAVES)
        frontier, wishes = _next_wave(graph, points, rng)
        points[frontier] = occupancy.claim_near(wishes, CLEARANCE, rng)
        new[frontier] = False
        if not new.any():
            return
    draft = lay_out(graph, rng, progress.stage(0.3, 1).without_snapshots())
    points[new] = occupancy.claim_near(_bend_onto(draft, points, graph)[new], MIN_DISTANCE, rng)


def _next_wave(graph: Topology, points: Floats, rng: np.random.Generator) -> tuple[Indices, Floats]:
    """Returns the new nodes that have a placed neighbour, and the best position for each."""
    new = np.isnan(points[:, 0])
    tails, heads = graph.both_ways
    crossing = new[tails] & ~new[heads]
    frontier, owners = np.unique(tails[crossing], return_inverse=True)
    neighbours = heads[crossing]
    middles = sum_by(owners, points[neighbours], len(frontier)) / np.bincount(owners)[:, None]
    # The middle of far-flung neighbours is near none of them, so a node stays by one and leans to the rest.
    cost = (1 + lengths(points[neighbours] - middles[owners])) * graph.degrees[neighbours]
    by_cost = np.lexsort((cost, owners))
    anchors = neighbours[by_cost[np.searchsorted(owners[by_cost], np.arange(len(frontier)))]]
    lean = middles - points[anchors]
    lean /= np.maximum(1, lengths(lean))[:, None]
    ranks = ranks_within(anchors)
    turns = rng.uniform(0, 2 * np.pi, graph.node_count)[anchors]
    seats = directions(turns + ranks * GOLDEN_ANGLE) * lengths(sunflower(ranks))[:, None]
    first_to_lean = (ranks == 0) & (lengths(lean) > CLEARANCE)
    return frontier, points[anchors] + np.where(first_to_lean[:, None], lean, seats)


def _bend_onto(draft: Floats, points: Floats, graph: Topology) -> Floats:
    """Moves each component of a draft onto its placed nodes, and lets their neighbours follow them."""
    placed = ~np.isnan(points[:, 0])
    labels = graph.component_labels()
    errors = (points - draft)[placed]
    shifts = (sum_by(labels[placed], errors, labels.max() + 1) / np.bincount(labels[placed])[:, None])[labels]
    matrix = graph.matrix()
    for _ in range(20):
        shifts[placed] = errors
        shifts = (shifts + matrix @ shifts) / (1 + graph.degrees[:, None])
    bent: Floats = draft + shifts
    return bent


def _beside(picture: Floats, islands: Floats, rng: np.random.Generator) -> Floats:
    """Shifts the islands to just outside the picture, on a side that keeps it near landscape."""
    extents = np.array([np.ptp(picture[:, 0]), np.ptp(picture[:, 1])])
    outward = 0 if extents[0] <= ASPECT * extents[1] else 1
    along = 1 - outward
    shift = np.zeros(2)
    slack = extents[along] - np.ptp(islands[:, along])
    # Islands clear only the stretch that they face, so later ones line the side instead of trailing off.
    options = []
    for share in rng.uniform(0, 1, 6) if slack > 0 else [0.5]:
        low = float(picture[:, along].min() + share * slack)
        high = low + np.ptp(islands[:, along])
        facing = (picture[:, along] > low - COMPONENT_GAP) & (picture[:, along] < high + COMPONENT_GAP)
        options.append((float(picture[facing if facing.any() else slice(None), outward].max()), low))
    edge, low = min(options)
    shift[outward], shift[along] = edge + COMPONENT_GAP, low
    shifted: Floats = islands - islands.min(axis=0) + shift
    return shifted
