"""The picture as it is on screen, as PNG or SVG."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QRect
from PySide6.QtGui import QColor, QImage, QImageWriter, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from engramscope.ui.canvas.view import Canvas
from engramscope.ui.theme import theme

PNG_SCALE = 2


def picture_file(canvas: Canvas, path: Path) -> bytes:
    """In the format that the path's ending names."""
    area, content = canvas.viewport().rect(), QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(content)
        drawing.setSize(area.size())
        drawing.setViewBox(area)
        drawing.setTitle("engramscope")
        _paint(canvas, drawing, area)
    else:
        image = QImage(area.size() * PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PNG_SCALE)
        _paint(canvas, image, area)
        QImageWriter(content, b"png").write(image)
    return bytes(content.data().data())


def _paint(canvas: Canvas, device: QPaintDevice, area: QRect) -> None:
    with QPainter(device) as painter:
        painter.fillRect(area, QColor(theme().canvas))
        canvas.picture.paint_for_saving(painter)
