"""The pyqtgraph item that paints the graph."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from engramscope.memory.columns import Rows
from engramscope.ui.canvas.backdrop import Backdrop, paint_moved
from engramscope.ui.canvas.camera import Camera
from engramscope.ui.canvas.emphasis import Emphasis
from engramscope.ui.canvas.labels import Labelling, carried_along, place_labels
from engramscope.ui.canvas.lettering import Label, paint_caption, paint_labels
from engramscope.ui.canvas.scene import Viewport
from engramscope.ui.canvas.vector import paint_graph, paint_nodes
from engramscope.ui.widgets.marks import DETAILED_RADIUS

MOST_AS_PATHS = 30_000
"""A saved picture with more nodes and links in it than this holds them as an image."""


class Picture(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, backdrop: Backdrop, camera: Camera, emphasis: Callable[[], Emphasis]) -> None:
        super().__init__()
        self._backdrop, self._camera = backdrop, camera
        self._emphasis = emphasis
        self._placed_for: tuple[Emphasis, Viewport] | None = None
        self._placed = Labelling([])
        self.hovered: int | None = None
        self.labels: list[Label] = []
        """The labels of the last frame."""
        self.caption = ""

    def boundingRect(self) -> QRectF:
        return QRectF(-1e6, -1e6, 2e6, 2e6)

    def paint(self, painter: QPainter, *_: object) -> None:
        # Marks and labels keep their size on screen, so everything is drawn in pixels.
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        emphasis, viewport = self._emphasis(), self._camera.viewport
        nodes = self._backdrop.paint(painter, emphasis.scene, viewport, is_moving=self._camera.is_moving)
        self.labels, self.caption = labelling = self._labelling(emphasis, viewport, nodes)
        _paint_over(painter, emphasis, viewport, labelling)
        if self.hovered is not None:
            emphasis.ring(painter, viewport, np.array([self.hovered]), emphasis.scene.colours.muted)

    def labelled_at(self, point: QPointF) -> int | None:
        """The node whose label is under the point. Labels that wait to be placed again do not count."""
        if self._placed_for != (self._emphasis(), self._camera.viewport):
            return None
        return next((label.node for label in self._placed.labels if label.box.contains(point)), None)

    def paint_for_saving(self, painter: QPainter) -> None:
        emphasis, viewport = self._emphasis(), self._camera.viewport
        scene, frame = emphasis.scene, self._backdrop.frame
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        nodes, links = scene.in_sight(viewport)
        if len(nodes) + len(links) > MOST_AS_PATHS and frame:
            paint_moved(painter, frame, viewport)
        else:
            paint_graph(painter, scene, viewport, nodes, links, exact=True)
        labelling = place_labels(scene, viewport, nodes, emphasis.labelled(viewport))
        _paint_over(painter, emphasis, viewport, labelling, exact=True)

    def _labelling(self, emphasis: Emphasis, viewport: Viewport, nodes: Rows) -> Labelling:
        """During a gesture labels ride with their nodes, which is quicker and calmer than placing them."""
        scene, last = emphasis.scene, self._placed_for
        if self._camera.is_moving or not self._backdrop.is_sharp:
            if last is None or last[0].scene.positions is not scene.positions:
                return Labelling([])
            return Labelling(
                carried_along(self._placed.labels, scene, last[1], viewport), self._placed.caption
            )
        if (emphasis, viewport) != last:
            self._placed_for = emphasis, viewport
            self._placed = place_labels(scene, viewport, nodes, emphasis.labelled(viewport))
        return self._placed


def _paint_over(
    painter: QPainter, emphasis: Emphasis, viewport: Viewport, labelling: Labelling, *, exact: bool = False
) -> None:
    scene, labels = emphasis.scene, labelling.labels
    paint_labels(painter, [label for label in labels if not label.look.is_urgent], scene.colours, exact=exact)
    if viewport.radius < DETAILED_RADIUS:
        # Named nodes are drawn larger, or a name would seem to belong to nothing.
        named = np.array([label.node for label in labels if label.look.is_name], np.intp)
        paint_nodes(painter, scene, viewport, named, radius=DETAILED_RADIUS, exact=exact)
    emphasis.paint_veil(painter, viewport)
    emphasis.paint(painter, viewport)
    paint_labels(painter, [label for label in labels if label.look.is_urgent], scene.colours, exact=exact)
    if labelling.caption:
        paint_caption(painter, labelling.caption, viewport.width, scene.colours)
