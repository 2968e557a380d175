"""What pressing, dragging and releasing the mouse mean on the canvas."""

from collections.abc import Callable
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from engramscope.ui.canvas import picking
from engramscope.ui.canvas.camera import Camera
from engramscope.ui.canvas.picture import Picture
from engramscope.ui.canvas.scene import Scene
from engramscope.ui.session.session import Session
from engramscope.ui.theme import faded, theme

_DRAG_PIXELS = 4
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class Drag(Enum):
    PAN = auto()
    BOX = auto()
    LASSO = auto()
    NODES = auto()


class Gestures:
    def __init__(
        self, session: Session, camera: Camera, picture: Picture, scene: Callable[[], Scene]
    ) -> None:
        self._state, self._arrangement = session.state, session.arrangement
        self._camera, self._picture, self._scene = camera, picture, scene
        self.open_pair: Callable[[], object] = lambda: None
        """What to do once a click on a contradiction's line has selected its ends."""
        self._path: list[QPointF] = []
        self._drag: Drag | None = None
        self._pressed: str | None = None

    def press(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            node = picking.node_at(self._scene(), self._camera.viewport, event.position())
            self._path, self._drag = [event.position()], None
            self._pressed = None if node is None else self._state.graph.key(node)

    def move(self, event: QMouseEvent) -> bool:
        """Continue a drag, and return whether the move was part of one."""
        if not self._path:
            return False
        step = event.position() - self._path[-1]
        if self._drag is None and step.manhattanLength() < _DRAG_PIXELS:
            return True
        self._drag = self._drag or self._kind_of_drag(event)
        self._path.append(event.position())
        if self._drag is Drag.PAN:
            self._camera.pan(step)
        elif self._drag is Drag.NODES:
            rows = self._state.selected_rows
            shift = np.array([step.x(), step.y()], np.float32) / np.float32(self._camera.scale)
            self._arrangement.move(rows, self._arrangement.positions[rows] + shift)
        return True

    def release(self, event: QMouseEvent) -> None:
        state = self._state
        if self._drag in (Drag.BOX, Drag.LASSO):
            state.select(
                state.graph.keys(picking.nodes_within(self._scene(), self._camera.viewport, self._outline()))
            )
        elif self._drag is Drag.NODES:
            self._arrangement.set_pinned(self._arrangement.pinned | set(state.selection))
        elif self._drag is None and self._path and event.button() == Qt.MouseButton.LeftButton:
            # A label stands for its node in a click. A drag that starts on one still pans.
            if not self._pressed and (node := self._picture.labelled_at(event.position())) is not None:
                self._pressed = state.graph.key(node)
            if not event.modifiers() & (_SHIFT | _CONTROL):
                self._click(event.position())
            elif self._pressed:
                state.toggle(self._pressed)
        self._path, self._drag = [], None

    def paint(self, painter: QPainter) -> None:
        if self._drag in (Drag.BOX, Drag.LASSO):
            painter.setPen(QPen(QColor(theme().accent), 1))
            painter.setBrush(faded(theme().accent, 0.1))
            painter.drawPolygon(QPolygonF(self._outline()))

    def _click(self, point: QPointF) -> None:
        pair = [] if self._pressed else picking.contradiction_at(self._scene(), self._camera.viewport, point)
        self._state.select([self._pressed] if self._pressed else self._state.graph.keys(pair))
        if pair:
            self.open_pair()

    def _kind_of_drag(self, event: QMouseEvent) -> Drag:
        if event.buttons() & Qt.MouseButton.MiddleButton:
            return Drag.PAN
        if event.modifiers() & (_SHIFT | _CONTROL):
            return Drag.BOX if event.modifiers() & _SHIFT else Drag.LASSO
        # From afar the mouse is always on some node, and the analyst means to pan.
        if self._pressed is None or self._camera.viewport.radius < 3:
            return Drag.PAN
        if self._pressed not in self._state.selection:
            self._state.select([self._pressed])
        return Drag.NODES

    def _outline(self) -> list[QPointF]:
        if self._drag is Drag.LASSO:
            return self._path
        first, last = self._path[0], self._path[-1]
        return [first, QPointF(last.x(), first.y()), last, QPointF(first.x(), last.y())]
