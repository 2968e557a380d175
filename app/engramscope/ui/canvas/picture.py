"""The pyqtgraph item that paints the graph."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter

from engramscope.memory.columns import Rows
from engramscope.ui.canvas.backdrop import Backdrop, paint_moved
from engramscope.ui.canvas.camera import Camera
from engramscope.ui.canvas.emphasis import Emphasis
from engramscope.ui.canvas.labels import Label, carried_along, paint_labels, place_labels
from engramscope.ui.canvas.scene import Viewport
from engramscope.ui.canvas.vector import paint_graph

MOST_AS_PATHS = 30_000
"""A saved picture with more nodes and links in it than this holds them as an image."""


class Picture(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(
        self,
        backdrop: Backdrop,
        camera: Camera,
        emphasis: Callable[[], Emphasis],
        covered: Callable[[], Sequence[QRect]],
    ) -> None:
        super().__init__()
        self._backdrop, self._camera = backdrop, camera
        self._emphasis, self._covered = emphasis, covered
        self._placed_for: tuple[Emphasis, Viewport, Sequence[QRect]] | None = None
        self._placed: list[Label] = []
        self.hovered: int | None = None
        self.labels: list[Label] = []
        """Those in the last frame."""

    def boundingRect(self) -> QRectF:
        return QRectF(-1e6, -1e6, 2e6, 2e6)

    def paint(self, painter: QPainter, *_: object) -> None:
        # Marks and labels keep their size on screen, so everything is drawn in pixels.
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        emphasis, viewport = self._emphasis(), self._camera.viewport
        nodes = self._backdrop.paint(painter, emphasis.scene, viewport, is_moving=self._camera.is_moving)
        self.labels = self._labels(emphasis, viewport, nodes)
        _paint_over(painter, emphasis, viewport, self.labels)
        if self.hovered is not None:
            emphasis.ring(painter, viewport, np.array([self.hovered]), emphasis.scene.colours.muted)

    def paint_for_saving(self, painter: QPainter) -> None:
        emphasis, viewport = self._emphasis(), self._camera.viewport
        scene, frame = emphasis.scene, self._backdrop.frame
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        nodes, links = scene.in_sight(viewport)
        if len(nodes) + len(links) > MOST_AS_PATHS and frame:
            paint_moved(painter, frame, viewport)
        else:
            paint_graph(painter, scene, viewport, nodes, links, exact=True)
        labels = place_labels(scene, viewport, nodes, emphasis.labelled(viewport))
        _paint_over(painter, emphasis, viewport, labels, exact=True)

    def _labels(self, emphasis: Emphasis, viewport: Viewport, nodes: Rows) -> list[Label]:
        """During a gesture labels ride with their nodes, which is quicker and calmer than placing them."""
        wanted, last = (emphasis, viewport, self._covered()), self._placed_for
        if self._camera.is_moving or not self._backdrop.is_sharp:
            same_places = last is not None and last[0].scene.positions is emphasis.scene.positions
            return (
                carried_along(self._placed, emphasis.scene, last[1], viewport) if last and same_places else []
            )
        if wanted != last:
            self._placed_for = wanted
            self._placed = place_labels(
                emphasis.scene, viewport, nodes, emphasis.labelled(viewport), wanted[2]
            )
        return self._placed


def _paint_over(
    painter: QPainter, emphasis: Emphasis, viewport: Viewport, labels: list[Label], *, exact: bool = False
) -> None:
    paint_labels(painter, emphasis.scene, [label for label in labels if not label.is_urgent], exact=exact)
    emphasis.paint_veil(painter, viewport)
    emphasis.paint(painter, viewport)
    paint_labels(painter, emphasis.scene, [label for label in labels if label.is_urgent], exact=exact)
