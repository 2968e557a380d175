"""Finds the nodes that a click, a box, a lasso or an arrow key picks."""

import numpy as np
from PySide6.QtCore import QPointF, Qt

from engramscope.memory.columns import Rows
from engramscope.ui.canvas.scene import Scene, Viewport

SLACK = 4
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


def reach(viewport: Viewport) -> float:
    """Returns how many pixels from a node's centre a click still hits it."""
    return viewport.radius * 1.2 + SLACK


def node_at(scene: Scene, viewport: Viewport, point: QPointF) -> int | None:
    x, y = viewport.to_layout(point.x(), point.y())
    limit = reach(viewport) / viewport.scale
    near = np.flatnonzero(np.abs(scene.positions[:, 0] - x) <= limit)
    near = near[scene.solid[near]]
    distance = np.hypot(scene.positions[near, 0] - x, scene.positions[near, 1] - y)
    return int(near[distance.argmin()]) if len(near) and distance.min() <= limit else None


def contradiction_at(scene: Scene, viewport: Viewport, point: QPointF) -> list[int]:
    """Returns the two ends of the open contradiction whose line is under the point, or an empty list."""
    ends = scene.prominence.disputed
    ends = ends[:, scene.solid[ends].all(axis=0)]
    start, end = scene.positions[ends]
    along, offset = end - start, np.array(viewport.to_layout(point.x(), point.y())) - start
    share = (offset * along).sum(axis=1) / np.maximum((along * along).sum(axis=1), 1e-9)
    pixels = np.hypot(*(offset - share.clip(0, 1)[:, None] * along).T) * viewport.scale
    return ends[:, pixels.argmin()].tolist() if len(pixels) and pixels.min() <= SLACK else []


def nodes_within(scene: Scene, viewport: Viewport, outline: list[QPointF]) -> Rows:
    corners = np.array([viewport.to_layout(point.x(), point.y()) for point in outline])
    boxed = ((scene.positions >= corners.min(axis=0)) & (scene.positions <= corners.max(axis=0))).all(axis=1)
    rows = np.flatnonzero(scene.solid & boxed)
    x, y = scene.positions[rows].T
    inside = np.zeros(len(rows), bool)
    # A point is inside when a ray from it crosses the outline an odd number of times.
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return np.asarray(rows[inside])


def next_towards(scene: Scene, origin: tuple[float, float], direction: tuple[int, int]) -> int | None:
    """Returns the nearest node that lies roughly in this direction from the origin."""
    offsets = scene.positions - np.array(origin, np.float32)
    ahead, aside = offsets @ direction, np.abs(offsets @ direction[::-1])
    rows = np.flatnonzero(scene.solid & (ahead > 1e-3) & (ahead * 2 > aside))
    return int(rows[(ahead + 2 * aside)[rows].argmin()]) if len(rows) else None
