"""Adds the Graph view and its commands to the workbench, and saves its picture to a file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect
from PySide6.QtGui import QColor, QImage, QImageWriter, QPaintDevice
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from engramscope.atomic_files import write_whole
from engramscope.ui.canvas.colouring import ASPECTS
from engramscope.ui.canvas.legend import Legend
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command
from engramscope.ui.correcting.corrector import Corrector
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.theme import theme
from engramscope.ui.widgets.basics import column, framed, row, tool
from engramscope.ui.widgets.dialogs import choose_file_to_save
from engramscope.ui.widgets.marks import smooth_painter

_ZOOM_STEP = 1.4
_BAR_HEIGHT = 40
PNG_SCALE = 2


def install_canvas(bench: Workbench) -> None:
    state, canvas = bench.session.state, Canvas(bench.session)
    zoom = canvas.camera.zoom

    def colour(aspect: str) -> Command:
        title, choose = f"Colour by {aspect}", partial(state.set_colour_by, aspect)
        return Command(
            f"colour_{aspect}", title, "View/colour", choose, checked=lambda: state.colour_by == aspect
        )

    def ask_where() -> None:
        bench.turn_to(canvas)
        kinds = ["PNG (*.png)", "SVG (*.svg)"]
        choose_file_to_save(bench, "Save the picture", "graph.png", kinds, partial(save_picture, bench))

    def show_what_changes(dialog: QWidget) -> None:
        right = canvas.mapToGlobal(QPoint(canvas.width(), 0)).x()
        canvas.frame_emphasis(max(0, min(right - dialog.x(), canvas.width() // 2)))

    bench.add_view(Pane("graph", "Graph", canvas, "V"))
    bench.commands.add(
        *map(colour, ASPECTS),
        Command("lay_out", "Lay out again", "View/zoom", bench.session.arrangement.lay_out, "Ctrl+L"),
        Command("zoom_in", "Zoom in", "View/zoom", partial(zoom, _ZOOM_STEP), "+; =", icon="plus"),
        Command("zoom_out", "Zoom out", "View/zoom", partial(zoom, 1 / _ZOOM_STEP), "-", icon="minus"),
        Command("fit", "Fit to the window", "View/zoom", canvas.fit, "Z", icon="fit"),
        Command(
            "fold_sources",
            "Fold away sources of one claim, or of all",
            "View/zoom",
            lambda: canvas.set_folding(not canvas.folds_sources),
            "Shift+H",
            lambda: canvas.current_scene().prominence.foldable.any(),
            checked=lambda: canvas.folds_sources,
        ),
        Command("save_picture", "Save the picture…", "File/use", ask_where, "Ctrl+Shift+S"),
    )
    tools = (tool(bench.commands[name]) for name in ("zoom_in", "zoom_out", "fit"))
    legend = Legend(state, canvas)
    bar = framed(row(legend, *tools, grow=legend, spacing=0, margins=(8, 1, 4, 0)), "canvas-bar")
    bar.setFixedHeight(_BAR_HEIGHT)
    # The graph gets the room that the bar leaves, so that nothing covers it.
    canvas.setViewportMargins(0, 0, 0, _BAR_HEIGHT)
    canvas.setLayout(column(None, bar))
    bench.toast.keep_clear_of(bar)
    bench.part(Corrector).previewed.connect(show_what_changes)
    canvas.menu_wanted.connect(bench.show_context_menu)


def save_picture(bench: Workbench, path: Path) -> None:
    content = _picture_file(bench.part(Canvas), path)
    bench.session.tasks.write(
        lambda _: write_whole(path, content), lambda _: bench.toast.tell(f"Saved the picture as {path}.")
    )


def _picture_file(canvas: Canvas, path: Path) -> bytes:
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
    with smooth_painter(device) as painter:
        painter.fillRect(area, QColor(theme().canvas))
        canvas.picture.paint_for_saving(painter)
