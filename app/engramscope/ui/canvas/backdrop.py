"""The links and nodes under everything else.

A small graph is drawn afresh for every frame. A large one is drawn on a worker, and until the new image
arrives the last one is moved and stretched, so that a gesture never waits.
"""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from engramscope.memory.columns import Rows
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.ui.canvas import picking
from engramscope.ui.canvas.scene import Scene, Viewport
from engramscope.ui.canvas.vector import Frame, paint_graph, painted
from engramscope.ui.tasks import IMAGE_TASK, Tasks

SMALL_GRAPH = 1500
"""A graph with up to this many nodes and links together is drawn on the UI thread."""
LARGEST_PAINTED = 22_000
"""Up to here the worker uses QPainter too, so that nothing has to be compiled."""
_GESTURE_SECONDS = 0.08
"""The rest between images during a gesture, which leaves the processor to the frames."""


class Backdrop:
    def __init__(self, tasks: Tasks, repaint: Callable[[], None]) -> None:
        self._tasks, self._repaint = tasks, repaint
        self._arrived_at = 0.0
        self.has_failed = False
        self.frame: Frame | None = None
        self.is_sharp = True
        """Whether the last paint showed the scene and the viewport exactly."""

    def paint(self, painter: QPainter, scene: Scene, viewport: Viewport, *, is_moving: bool) -> Rows:
        """Paint the graph, and return the nodes in sight. There are none while the picture is not sharp."""
        ratio = painter.device().devicePixelRatioF()
        if scene.size <= SMALL_GRAPH or not scene.drawn.any():
            self.frame, self.is_sharp = None, True
            nodes, links = scene.in_sight(viewport)
            paint_graph(painter, scene, viewport, nodes, links)
            return nodes
        frame = self.frame
        wanted = scene, viewport, ratio
        self.is_sharp = frame is not None and (frame.scene, frame.viewport, frame.pixel_ratio) == wanted
        if not self.is_sharp and not (is_moving and time.monotonic() - self._arrived_at < _GESTURE_SECONDS):
            self._render(scene, viewport, ratio)
        if frame is not None:
            paint_moved(painter, frame, viewport)
        return frame.nodes if frame and self.is_sharp else np.zeros(0, np.intp)

    def renew(self, scene: Scene, viewport: Viewport) -> None:
        """Show a changed scene. Painting the last image once more would only delay the new one."""
        if self.frame and self.frame.viewport == viewport and not scene.is_empty and not self.has_failed:
            self._render(scene, viewport, self.frame.pixel_ratio)
        else:
            self._repaint()

    def node_at(self, scene: Scene, viewport: Viewport, point: QPointF) -> int | None:
        frame = self.frame
        if frame and frame.node_at and frame.scene is scene and frame.viewport == viewport:
            node = frame.node_at(point.x(), point.y(), picking.reach(viewport))
            return None if node < 0 else node
        return picking.node_at(scene, viewport, point)

    def _render(self, scene: Scene, viewport: Viewport, ratio: float) -> None:
        """Start an image unless one is under way. The repaint that follows asks for the next, if need be."""

        def work(progress: Progress) -> Frame:
            # Placing the labels would otherwise work this out on the UI thread.
            scene.prominence.warm_up()
            if scene.size <= LARGEST_PAINTED:
                return painted(scene, viewport, ratio)
            from engramscope.ui.canvas.raster import render

            return render(scene, viewport, ratio)

        if not self.has_failed and not self._tasks.is_reading(IMAGE_TASK):
            self._tasks.read(IMAGE_TASK, work, self._arrived, self._failed)

    def _arrived(self, frame: Frame) -> None:
        self.frame, self._arrived_at = frame, time.monotonic()
        self._repaint()

    def _failed(self, error: UserError) -> None:
        """Rendering stays off, since every repaint would only fail again."""
        self.has_failed = True
        self._tasks.failed.emit(error)


def paint_moved(painter: QPainter, frame: Frame, viewport: Viewport) -> None:
    old, zoom = frame.viewport, viewport.scale / frame.viewport.scale
    corner = QPointF(old.left - viewport.left, old.top - viewport.top) * viewport.scale
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    if zoom == 1:
        painter.drawImage(corner.toPoint(), frame.image)
    else:
        painter.drawImage(QRectF(corner.x(), corner.y(), old.width * zoom, old.height * zoom), frame.image)
    painter.restore()
