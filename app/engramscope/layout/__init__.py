"""Turns arrays of links into node positions. `arrange` lays out afresh, or extends a known picture."""

import numpy as np
from numpy.typing import NDArray

from engramscope.layout.progress import Report, Stage


def arrange(
    node_count: int,
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    *,
    seed: int = 0,
    known: NDArray[np.float32] | None = None,
    report: Report | None = None,
) -> NDArray[np.float32]:
    """Returns positions of shape (node_count, 2), in which a typical link is about 1 long.

    Links are longer where nodes could not otherwise be kept 0.4 apart, as in large or dense graphs.
    Rows of `known` that are not NaN are returned unchanged. `report` receives the fraction done and,
    a few times on large graphs, a snapshot of every position; it cancels the layout by raising.
    """
    _check(node_count, starts, ends, known)
    # These imports bring in scipy, which the first window should not wait for.
    from engramscope.layout.fresh import lay_out
    from engramscope.layout.incremental import place_new_nodes
    from engramscope.layout.topology import Topology

    progress = Stage(report)
    progress.reach(0.0)
    rng = np.random.default_rng(seed)
    if node_count == 0:
        positions = np.zeros((0, 2), np.float32)
    elif known is not None and (placed := np.isfinite(known[:, 0]) & np.isfinite(known[:, 1])).any():
        positions = place_new_nodes(known, placed, starts, ends, rng, progress).astype(np.float32)
    else:
        positions = lay_out(Topology.simplified(node_count, starts, ends), rng, progress).astype(np.float32)
    progress.reach(1.0)
    return positions


def _check(
    node_count: int, starts: NDArray[np.int32], ends: NDArray[np.int32], known: NDArray[np.float32] | None
) -> None:
    # Compiled kernels do not check bounds, so a bad index must stop here.
    if starts.ndim != 1 or starts.shape != ends.shape:
        raise ValueError("starts and ends must be flat arrays of the same length")
    if len(starts) and (min(starts.min(), ends.min()) < 0 or max(starts.max(), ends.max()) >= node_count):
        raise ValueError(f"a link names a node outside the {node_count} given")
    if known is not None and known.shape != (node_count, 2):
        raise ValueError(f"known must have shape ({node_count}, 2), not {known.shape}")
