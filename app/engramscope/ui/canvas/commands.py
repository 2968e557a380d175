"""The canvas's own commands."""

from functools import partial

from PySide6.QtWidgets import QFrame

from engramscope.ui.canvas.gestures import Drag
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command, Commands
from engramscope.ui.parts.basics import column, framed, row, tool

_ZOOM_STEP = 1.4
_TOOLS = (("pan_tool", "box_tool", "lasso_tool", "legend"), ("zoom_in", "zoom_out", "fit", "lay_out"))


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
