"""Keeps track of which part of the layout is on screen, and pans, zooms and frames it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtWidgets import QWidget

from engramscope.ui.canvas.scene import NODE_RADIUS, ROOMY_GRAPH, ROOMY_NODE_RADIUS, Viewport
from engramscope.ui.session.arrangement import Positions

FARTHEST, NEAREST = 0.05, 400
READABLE = 72
"""At this scale most nodes have room for a label."""
MARGIN = 16
_REST_MILLISECONDS = 110


class Camera:
    def __init__(self, screen: QWidget, node_count: int) -> None:
        self._node_radius = ROOMY_NODE_RADIUS if node_count <= ROOMY_GRAPH else NODE_RADIUS
        self.screen = screen
        self.box = pg.ViewBox(invertY=True, enableMouse=False, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.centre, self.scale = (0.0, 0.0), float(READABLE)
        self._motion = QTimer(screen, singleShot=True, interval=_REST_MILLISECONDS)
        self._motion.timeout.connect(self.apply)
        self.has_moved = False
        """This is True if the camera has moved since it last fitted the whole graph."""

    @property
    def viewport(self) -> Viewport:
        width, height = max(1, self.screen.width()), max(1, self.screen.height())
        left, top = self.centre[0] - width / 2 / self.scale, self.centre[1] - height / 2 / self.scale
        return Viewport(left, top, self.scale, width, height, self._node_radius)

    @property
    def is_moving(self) -> bool:
        return self._motion.isActive()

    def look_at(self, centre: tuple[float, float], scale: float) -> None:
        self.centre, self.scale, self.has_moved = centre, min(NEAREST, max(FARTHEST, scale)), True
        self.apply()

    def apply(self) -> None:
        # The picture draws in pixels, so pyqtgraph's own range can wait for the end of a gesture.
        if not self.is_moving:
            left, top, scale, width, height, _ = self.viewport
            self.box.setRange(QRectF(left, top, width / scale, height / scale), padding=0)
        self.screen.update()

    def pan(self, pixels: QPointF) -> None:
        self._motion.start()
        x, y = self.centre
        self.look_at((x - pixels.x() / self.scale, y - pixels.y() / self.scale), self.scale)

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        self._motion.start()
        fixed = self.viewport.to_layout(about.x(), about.y()) if about else self.centre
        factor = min(NEAREST, max(FARTHEST, self.scale * factor)) / self.scale
        x, y = (still + (middle - still) / factor for still, middle in zip(fixed, self.centre, strict=True))
        self.look_at((x, y), self.scale * factor)

    def frame(self, positions: Positions, nearest: float, covered_right: int = 0) -> None:
        """Zooms to fit these positions, up to the scale `nearest`, and left of `covered_right` pixels."""
        if not len(positions):
            return
        low, high = (np.array([extreme(axis) for axis in positions.T]) for extreme in (np.min, np.max))
        size = np.array([self.screen.width() - covered_right, self.screen.height()])
        # Large graphs are labelled inside, and small ones need room for labels on the outside.
        margin = MARGIN if len(positions) > ROOMY_GRAPH else np.array([3, 1.6]) * MARGIN
        scale = min(nearest, float((np.maximum(60, size - 2 * margin) / np.maximum(high - low, 1e-3)).min()))
        x, y = ((low + high) / 2).tolist()
        self.look_at((x + covered_right / 2 / scale, y), scale)

    def shows_clearly(self, positions: Positions) -> bool:
        return self.scale >= READABLE * 0.75 and not self.viewport.sides(positions, -MARGIN).any()
