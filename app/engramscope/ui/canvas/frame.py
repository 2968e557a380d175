"""An image of the graph, made on a worker."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QColor, QImage, QPainter

from engramscope.memory.columns import Rows
from engramscope.ui.canvas.scene import Scene, Viewport
from engramscope.ui.canvas.vector import paint_graph


@dataclass(frozen=True, eq=False)
class Frame:
    scene: Scene
    viewport: Viewport
    pixel_ratio: float
    image: QImage
    nodes: Rows
    """Those in sight."""
    node_at: Callable[[float, float, float], int] | None = None
    """The row within reach of a point, or -1. Without it, nodes are few enough to measure."""


def blank_image(scene: Scene, viewport: Viewport, ratio: float) -> QImage:
    image = QImage(round(viewport.width * ratio), round(viewport.height * ratio), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(QColor(scene.colours.canvas))
    return image


def painted(scene: Scene, viewport: Viewport, ratio: float) -> Frame:
    image, (nodes, links) = blank_image(scene, viewport, ratio), scene.in_sight(viewport)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_graph(painter, scene, viewport, nodes, links)
    return Frame(scene, viewport, ratio, image, nodes)
