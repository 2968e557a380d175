"""The pyqtgraph item that paints the graph: its links and nodes, and over those the emphasis and labels.

A small graph is drawn afresh for every frame. A large one is drawn on a worker, and until the new image
arrives the last one is moved and stretched, so that a gesture never waits.
"""

import time
from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from engramscope.memory.columns import Rows
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.ui.canvas import picking
from engramscope.ui.canvas.camera import Camera
from engramscope.ui.canvas.emphasis import Emphasis
from engramscope.ui.canvas.labels import Labelling, carried_along, place_labels
from engramscope.ui.canvas.lettering import PlacedLabel, paint_caption, paint_labels
from engramscope.ui.canvas.scene import Scene, Viewport
from engramscope.ui.canvas.vector import Frame, paint_graph, paint_nodes, painted
from engramscope.ui.tasks import IMAGE_TASK, Tasks
from engramscope.ui.widgets.marks import DETAILED_RADIUS

SMALL_GRAPH = 1500
"""A graph with up to this many nodes and links together is drawn on the UI thread."""
LARGEST_PAINTED = 22_000
"""Up to this many nodes and links, the worker uses QPainter too, so that nothing has to be compiled."""
MOST_AS_PATHS = 30_000
"""A saved picture with more nodes and links than this holds them as a bitmap, not as paths."""
_GESTURE_SECONDS = 0.08
"""During a gesture the worker pauses this long between images, to leave the processor to the UI thread."""


class Picture(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, tasks: Tasks, camera: Camera, emphasis: Callable[[], Emphasis]) -> None:
        super().__init__()
        self._tasks, self._camera, self._emphasis = tasks, camera, emphasis
        self._arrived_at = 0.0
        self._placed_for: tuple[Emphasis, Viewport] | None = None
        self._placed = Labelling([])
        self.frame: Frame | None = None
        self.has_failed = False
        self.is_sharp = True
        """This is False if the last paint used an image of an older scene or viewport, or had none yet."""
        self.hovered: int | None = None
        self.labels: list[PlacedLabel] = []

    def boundingRect(self) -> QRectF:
        return QRectF(-1e6, -1e6, 2e6, 2e6)

    def paint(self, painter: QPainter, *_: object) -> None:
        # Marks and labels keep their size on screen, so everything is drawn in pixels.
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        emphasis, viewport = self._emphasis(), self._camera.viewport
        nodes = self._paint_graph(painter, emphasis.scene, viewport)
        labelling = self._labelling(emphasis, viewport, nodes)
        self.labels = labelling.labels
        _paint_over(painter, emphasis, viewport, labelling)
        if self.hovered is not None:
            emphasis.ring(painter, viewport, np.array([self.hovered]), emphasis.scene.colours.muted)

    def paint_for_saving(self, painter: QPainter) -> None:
        emphasis, viewport = self._emphasis(), self._camera.viewport
        scene = emphasis.scene
        nodes, links = scene.in_sight(viewport)
        if len(nodes) + len(links) > MOST_AS_PATHS and self.frame:
            _paint_moved(painter, self.frame, viewport)
        else:
            paint_graph(painter, scene, viewport, nodes, links, exact=True)
        labelling = place_labels(scene, viewport, nodes, emphasis.labelled(viewport))
        _paint_over(painter, emphasis, viewport, labelling, exact=True)

    def renew(self, scene: Scene) -> None:
        """Shows a changed scene. It skips repainting the old image, which would only delay the new one."""
        frame = self.frame
        if frame and frame.viewport == self._camera.viewport and not scene.is_empty and not self.has_failed:
            self._render(scene, frame.viewport, frame.pixel_ratio)
        else:
            self._camera.screen.update()

    def mark_at(self, scene: Scene, point: QPointF) -> int | None:
        frame, viewport = self.frame, self._camera.viewport
        if frame and frame.node_at and frame.scene is scene and frame.viewport == viewport:
            node = frame.node_at(point.x(), point.y(), picking.reach(viewport))
            return None if node < 0 else node
        return picking.node_at(scene, viewport, point)

    def label_at(self, point: QPointF) -> int | None:
        """Finds the node whose label is under the point. Labels that are out of date do not count."""
        if self._placed_for != (self._emphasis(), self._camera.viewport):
            return None
        return next((label.node for label in self._placed.labels if label.box.contains(point)), None)

    def _paint_graph(self, painter: QPainter, scene: Scene, viewport: Viewport) -> Rows:
        """Paints the links and nodes. Returns the nodes in sight, or none while the image is out of date."""
        if scene.size <= SMALL_GRAPH or not scene.drawn.any():
            self.frame, self.is_sharp = None, True
            nodes, links = scene.in_sight(viewport)
            paint_graph(painter, scene, viewport, nodes, links)
            return nodes
        frame, wanted = self.frame, (scene, viewport, painter.device().devicePixelRatioF())
        self.is_sharp = frame is not None and (frame.scene, frame.viewport, frame.pixel_ratio) == wanted
        is_resting = self._camera.is_moving and time.monotonic() - self._arrived_at < _GESTURE_SECONDS
        if not self.is_sharp and not is_resting:
            self._render(*wanted)
        if frame:
            _paint_moved(painter, frame, viewport)
        return frame.nodes if frame and self.is_sharp else np.zeros(0, np.intp)

    def _render(self, scene: Scene, viewport: Viewport, ratio: float) -> None:
        """Starts drawing an image, unless one is under way. The repaint after that one asks again."""

        def work(progress: Progress) -> Frame:
            # Placing the labels would otherwise compute the prominence on the UI thread.
            scene.prominence.warm_up()
            if scene.size <= LARGEST_PAINTED:
                return painted(scene, viewport, ratio)
            from engramscope.ui.canvas.raster import render

            return render(scene, viewport, ratio)

        def show(frame: Frame) -> None:
            self.frame, self._arrived_at = frame, time.monotonic()
            self._camera.screen.update()

        def give_up(error: UserError) -> None:
            # Rendering stays off, since every repaint would only fail again.
            self.has_failed = True
            self._tasks.failed.emit(error)

        if not self.has_failed and not self._tasks.is_reading(IMAGE_TASK):
            self._tasks.read(IMAGE_TASK, work, show, give_up)

    def _labelling(self, emphasis: Emphasis, viewport: Viewport, nodes: Rows) -> Labelling:
        """Returns the labels. During a gesture they move with their nodes, which is quicker and calmer."""
        scene, last, placed = emphasis.scene, self._placed_for, self._placed
        if self._camera.is_moving or not self.is_sharp:
            if last is None or last[0].scene.positions is not scene.positions:
                return Labelling([])
            return Labelling(carried_along(placed.labels, scene, last[1], viewport), placed.caption)
        if (emphasis, viewport) != last:
            self._placed_for = emphasis, viewport
            self._placed = place_labels(scene, viewport, nodes, emphasis.labelled(viewport))
        return self._placed


def _paint_moved(painter: QPainter, frame: Frame, viewport: Viewport) -> None:
    old, zoom = frame.viewport, viewport.scale / frame.viewport.scale
    corner = QPointF(old.left - viewport.left, old.top - viewport.top) * viewport.scale
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    if zoom == 1:
        painter.drawImage(corner.toPoint(), frame.image)
    else:
        painter.drawImage(QRectF(corner.x(), corner.y(), old.width * zoom, old.height * zoom), frame.image)
    painter.restore()


def _paint_over(
    painter: QPainter, emphasis: Emphasis, viewport: Viewport, labelling: Labelling, *, exact: bool = False
) -> None:
    scene, labels = emphasis.scene, labelling.labels
    paint_labels(painter, [label for label in labels if not label.look.is_urgent], scene.colours, exact=exact)
    if viewport.radius < DETAILED_RADIUS:
        # Named nodes are drawn larger, or a name would seem to belong to nothing.
        named = np.array([label.node for label in labels if label.look.is_name], np.intp)
        paint_nodes(painter, scene, viewport, named, radius=DETAILED_RADIUS, exact=exact)
    emphasis.paint(painter, viewport, exact=exact)
    paint_labels(painter, [label for label in labels if label.look.is_urgent], scene.colours, exact=exact)
    if labelling.caption:
        paint_caption(painter, labelling.caption, viewport.width, scene.colours)
