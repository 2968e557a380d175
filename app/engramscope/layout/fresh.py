"""Lays out a graph from nothing: draws each component by the method that suits its size, then packs them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engramscope.layout.geometry import Floats, Indices, Mask, ranks_within, sunflower
from engramscope.layout.multilevel import draw_large
from engramscope.layout.packing import pack
from engramscope.layout.progress import Stage
from engramscope.layout.rosettes import SMALLEST_COMPONENT, draw_rosettes, rosettes_in
from engramscope.layout.small import Effort, draw_small
from engramscope.layout.topology import Topology

# All-pairs arrays of this size take a few tenths of a second.
PAIR_BUDGET = 800**2
# Below this size, one batch of arrays beats a call per component, however many there are.
ALWAYS_BATCHED = 32
PAIRS_PER_BATCH = 200_000
# Smaller components are finished before a preview would be seen.
PREVIEWED_SIZE = 5_000


def lay_out(graph: Topology, rng: np.random.Generator, progress: Stage) -> Floats:
    order, sizes = _order_by_component(graph)
    graph = graph.among(order)
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    # Components that are still waiting appear in snapshots as discs.
    points = sunflower(ranks_within(np.repeat(np.arange(len(sizes)), sizes)))

    def picture() -> Floats:
        positions = np.empty_like(points)
        positions[order] = pack(points, sizes)
        return positions

    def preview(nodes: slice, draft: Floats) -> Floats:
        points[nodes] = draft
        return picture()

    effort = Effort.affordable_for(graph)
    small = _drawn_in_batches(sizes)
    for first, stop in _batches(sizes, small):
        nodes = slice(int(bounds[first]), int(bounds[stop]))
        part = graph.span(nodes.start, nodes.stop)
        stage = progress.stage(nodes.start / len(points), nodes.stop / len(points))
        if stop == first + 1 and (rosettes := rosettes_in(part)):
            points[nodes] = draw_rosettes(part, rosettes)
        elif small[first]:
            points[nodes] = draw_small(part, int(sizes[first]), effort, rng)
        else:
            previewed = stop == len(sizes) and part.node_count >= PREVIEWED_SIZE
            points[nodes] = draw_large(part, rng, stage, partial(preview, nodes) if previewed else None)
        stage.reach(1.0)
    return picture()


def _order_by_component(graph: Topology) -> tuple[Indices, Indices]:
    """Returns the nodes by component, the smallest component first, and the sizes of the components."""
    labels = graph.component_labels()
    sizes = np.bincount(labels)
    return np.lexsort((labels, sizes[labels])), np.sort(sizes)


def _drawn_in_batches(sizes: Indices) -> Mask:
    """Marks the tiny components, and the others too unless together they have too many pairs of nodes."""
    tiny = sizes <= ALWAYS_BATCHED
    return tiny | bool(np.square(sizes[~tiny]).sum() <= PAIR_BUDGET)


def _batches(sizes: Indices, small: Mask) -> Iterator[tuple[int, int]]:
    """Yields ranges of components: runs of small ones of equal size, and then each large one alone."""
    first, small_count = 0, int(small.sum())
    while first < len(sizes):
        size = int(sizes[first])
        run_end = min(int(np.searchsorted(sizes, size, side="right")), small_count)
        most = 1 if size >= SMALLEST_COMPONENT else PAIRS_PER_BATCH // size**2
        stop = max(first + 1, min(run_end, first + most))
        yield first, stop
        first = stop
