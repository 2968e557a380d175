"""The pyqtgraph item that paints the graph."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter

from engramscope.ui.canvas.emphasis import Emphasis
from engramscope.ui.canvas.labels import Label, paint_labels, place_labels
from engramscope.ui.canvas.scene import Viewport
from engramscope.ui.canvas.vector import paint_graph


class Picture(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(
        self,
        emphasis: Callable[[], Emphasis],
        viewport: Callable[[], Viewport],
        covered: Callable[[], Sequence[QRect]],
    ) -> None:
        super().__init__()
        self._emphasis = emphasis
        self._viewport = viewport
        self._covered = covered
        self.hovered: int | None = None
        self.labels: list[Label] = []
        """Those in the last frame."""

    def boundingRect(self) -> QRectF:
        return QRectF(-1e6, -1e6, 2e6, 2e6)

    def paint(self, painter: QPainter, *_: object) -> None:
        # Marks and labels keep their size on screen, so everything is drawn in pixels.
        painter.resetTransform()
        self.paint_frame(painter)

    def paint_frame(self, painter: QPainter, *, exact: bool = False) -> None:
        emphasis, viewport = self._emphasis(), self._viewport()
        scene = emphasis.scene
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        nodes, links = scene.in_sight(viewport)
        paint_graph(painter, scene, viewport, nodes, links, exact=exact)
        self.labels = place_labels(
            scene, viewport, nodes, emphasis.labelled(viewport), () if exact else self._covered()
        )
        paint_labels(painter, scene, [label for label in self.labels if not label.is_urgent])
        emphasis.paint_veil(painter, viewport)
        emphasis.paint(painter, viewport)
        paint_labels(painter, scene, [label for label in self.labels if label.is_urgent])
        if self.hovered is not None and not exact:
            emphasis.ring(painter, viewport, np.array([self.hovered]), scene.colours.muted)
