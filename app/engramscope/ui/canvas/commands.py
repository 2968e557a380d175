"""The canvas's own commands, and its picture as a file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect
from PySide6.QtGui import QColor, QImage, QImageWriter, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QFrame

from engramscope.ui.canvas.gestures import Drag
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command, Commands
from engramscope.ui.theme import theme
from engramscope.ui.widgets.basics import column, framed, row, tool

_ZOOM_STEP = 1.4
_TOOLS = (("pan_tool", "box_tool", "lasso_tool", "legend"), ("zoom_in", "zoom_out", "fit", "lay_out"))
PNG_SCALE = 2


def tool_box(commands: Commands) -> QFrame:
    lines = (row(*(tool(commands[name]) for name in names), spacing=1) for names in _TOOLS)
    return framed(column(*lines, spacing=1, margins=3), "card")


def canvas_commands(canvas: Canvas) -> list[Command]:
    def drag_tool(name: str, title: str, drag: Drag, icon: str) -> Command:
        choose = partial(setattr, canvas.gestures, "tool", drag)
        return Command(
            name, title, "View/tool", choose, icon=icon, checked=lambda: canvas.gestures.tool is drag
        )

    return [
        Command(
            "zoom_in", "Zoom in", "View/zoom", lambda: canvas.camera.zoom(_ZOOM_STEP), "+; =", icon="plus"
        ),
        Command(
            "zoom_out", "Zoom out", "View/zoom", lambda: canvas.camera.zoom(1 / _ZOOM_STEP), "-", icon="minus"
        ),
        Command("fit", "Fit to the window", "View/zoom", canvas.fit, "Z", icon="fit-to-screen-outline"),
        drag_tool("pan_tool", "Drag to pan", Drag.PAN, "cursor-move"),
        drag_tool("box_tool", "Drag to select a box (or hold Shift)", Drag.BOX, "select"),
        drag_tool("lasso_tool", "Drag to lasso (or hold Ctrl)", Drag.LASSO, "lasso"),
    ]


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
