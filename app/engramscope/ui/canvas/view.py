"""The canvas widget, which keeps the scene in step with the state and answers the mouse and the keys."""

from enum import Enum, auto

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip

from engramscope.analysis.dossiers import kind_word
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.vocabulary import LinkType
from engramscope.ui.canvas import picking
from engramscope.ui.canvas.camera import READABLE, Camera
from engramscope.ui.canvas.colouring import Colouring, colouring
from engramscope.ui.canvas.emphasis import MOST_DRAWN, Emphasis
from engramscope.ui.canvas.picture import Picture
from engramscope.ui.canvas.prominence import prominence
from engramscope.ui.canvas.scene import Scene
from engramscope.ui.session.arrangement import Positions
from engramscope.ui.session.session import Session
from engramscope.ui.theme import faded, theme
from engramscope.ui.widgets.basics import tooltip
from engramscope.ui.widgets.nodes import standing_words

_KEY_PAN, _DRAG_PIXELS = 80, 4
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
_WHEEL_ZOOM = 1.0018
"""The zoom changes by this factor for each eighth of a degree that the wheel turns."""
_DRAWING = "Drawing…\nThe first large graph after installing takes some seconds."


class _Drag(Enum):
    PAN = auto()
    BOX = auto()
    LASSO = auto()
    NODES = auto()


class Canvas(pg.GraphicsView):  # type: ignore[misc]
    menu_wanted = Signal(QPoint)
    node_opened = Signal()
    pair_opened = Signal()
    """A click on a contradiction's line has selected its ends."""
    folding_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(background=None)
        self._state, self._arrangement = session.state, session.arrangement
        self._scene: Scene | None = None
        self._colouring: tuple[object, Colouring] | None = None
        self._emphasis: Emphasis | None = None
        self._path: list[QPointF] = []
        """The mouse has passed through these points since its button was pressed."""
        self._drag: _Drag | None = None
        self._pressed: str | None = None
        self.folding: bool | None = None
        """The analyst's choice to fold sources away is kept here. While it is None, the graph decides."""
        self.camera = camera = Camera(self.viewport(), len(session.state.graph))
        self.picture = Picture(session.tasks, camera, self.emphasis)
        # One change of the state may ask for several redraws.
        self._renewal = QTimer(self, singleShot=True, interval=0)
        self._renewal.timeout.connect(lambda: self.picture.renew(self.current_scene()))
        camera.box.addItem(self.picture, ignoreBounds=True)
        self.setCentralItem(camera.box)
        # Every repaint is requested explicitly. Otherwise Qt's scene would paint each frame twice.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        # pyqtgraph caches the background, which would keep the last theme's colour.
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setAccessibleName("Graph")
        self._state.shown_changed.connect(self.redraw)
        self._state.selection_changed.connect(self._re_emphasise)
        self._state.highlight_changed.connect(self._re_emphasise)
        self._state.revealed.connect(self._reveal)
        self._arrangement.moved.connect(self.redraw)
        self._arrangement.rearranged.connect(self.fit)

    @property
    def folds_sources(self) -> bool:
        if self.folding is None:
            return prominence(self._state.graph).has_crowding_sources
        return self.folding

    def set_folding(self, folding: bool | None) -> None:
        if folding != self.folding:
            self.folding = folding
            self.redraw()
            self.folding_changed.emit()

    def folded(self) -> Mask:
        """Marks the sources that are folded away, and so not drawn.

        A source reappears when it is selected, in focus or matched by a filter. A source of one claim also
        reappears when that claim is selected. A shared source does not, since its links would cover the rest.
        """
        state, graph = self._state, self._state.graph
        if not self.folds_sources:
            return np.zeros(len(graph), bool)
        rows, sources = self._standing_out(), prominence(graph)
        wanted = graph.outgoing(LinkType.SOURCED_FROM).reach(rows, 1) & sources.lone_sources
        wanted |= graph.mask(rows)
        if state.focus is not None:
            wanted |= state.in_view
        elif state.filters.changed(as_of=None).is_set:
            wanted |= state.shown
        return sources.foldable & ~wanted

    def current_scene(self) -> Scene:
        if self._scene is None or self._scene.colours is not theme():
            state, positions = self._state, self._arrangement.positions
            rows = self._standing_out()
            lit = state.graph.mask(rows) if len(rows) > MOST_DRAWN else None
            in_view = state.in_view & ~self.folded()
            self._scene = Scene(state.rated, positions, in_view, state.shown, self.colouring(), theme(), lit)
        return self._scene

    def colouring(self) -> Colouring:
        wanted = (self._state.rated, self._state.colour_by, theme())
        if self._colouring is None or self._colouring[0] != wanted:
            self._colouring = wanted, colouring(self._state.rated, self._state.colour_by)
        return self._colouring[1]

    def emphasis(self) -> Emphasis:
        scene = self.current_scene()
        if self._emphasis is None or self._emphasis.scene is not scene:
            rows_of = scene.rated.graph.rows_of
            selected, changing = self._state.selected_rows, rows_of(self._state.highlight)
            if scene.lit is not None:
                selected = changing = selected[:0]
            self._emphasis = Emphasis(scene, selected, changing, rows_of(self._arrangement.pinned))
        return self._emphasis

    @property
    def is_at_rest(self) -> bool:
        """Tells whether the picture was still and sharp at the last paint."""
        picture = self.picture
        return not self.isVisible() or picture.has_failed or (picture.is_sharp and not self.camera.is_moving)

    def point_of(self, key: str) -> QPoint:
        position = self._arrangement.positions[self._state.graph.rows[key]]
        return QPointF(*self.camera.viewport.to_screen(position).tolist()).toPoint()

    def redraw(self) -> None:
        self._scene = self.picture.hovered = None
        if self.picture.frame and self.isVisible():
            self.picture.is_sharp = False
            self._renewal.start()
        else:
            self.viewport().update()

    def fit(self) -> None:
        scene = self.current_scene()
        self.camera.frame(scene.positions[scene.solid if scene.solid.any() else scene.drawn], 1.5 * READABLE)
        self.camera.has_moved = False

    def frame_emphasis(self, covered_right: int = 0) -> None:
        self.camera.frame(self._emphasised_positions(), READABLE, covered_right)

    def _reveal(self) -> None:
        """Shows the selection with its provenance or, if that is too spread out, the selection alone."""
        scene, selected = self.current_scene(), self._state.selected_rows
        if not self.camera.shows_clearly(self._emphasised_positions()):
            self.frame_emphasis()
            if self.camera.scale < READABLE / 4:
                self.camera.frame(scene.positions[selected[scene.drawn[selected]]], READABLE)

    def _standing_out(self) -> Rows:
        state = self._state
        return state.graph.rows_of(state.highlight) if state.highlight else state.selected_rows

    def _emphasised_positions(self) -> Positions:
        scene = self.current_scene()
        return scene.positions[self.emphasis().members if scene.lit is None else scene.lit & scene.drawn]

    def _re_emphasise(self) -> None:
        if (scene := self._scene) and (
            scene.lit is not None
            or len(self._standing_out()) > MOST_DRAWN
            or not np.array_equal(scene.in_view, self._state.in_view & ~self.folded())
        ):
            self._scene = None
        self._emphasis = None
        self.viewport().update()

    def node_at(self, point: QPointF) -> int | None:
        node = self.picture.mark_at(self.current_scene(), point)
        return self.picture.label_at(point) if node is None else node

    def drawBackground(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, QColor(theme().canvas))

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        painter.resetTransform()
        if self._drag in (_Drag.BOX, _Drag.LASSO):
            painter.setPen(QPen(QColor(theme().accent), 1))
            painter.setBrush(faded(theme().accent, 0.1))
            painter.drawPolygon(QPolygonF(self._outline()))
        if advice := self._advice():
            painter.setPen(QColor(theme().muted))
            painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, advice)

    def _advice(self) -> str:
        if not self.current_scene().is_empty:
            return "" if self.picture.is_sharp or self.picture.frame else _DRAWING
        if not self._state.shown.any():
            return "Nothing matches.\nChange the search or the filters, or choose Show all."
        if self._arrangement.is_arranging:
            return "Laying out the graph…"
        return "Choose View ▸ Graph ▸ Lay out again to draw the graph."

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        # pyqtgraph also calls this itself, with no event, while the widget is still being built.
        if event is not None and self.camera.has_moved:
            self.camera.apply()
        elif event is not None:
            self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            node = picking.node_at(self.current_scene(), self.camera.viewport, event.position())
            self._path, self._drag = [event.position()], None
            self._pressed = None if node is None else self._state.graph.key(node)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(None if self._path else self.node_at(event.position()))
        if not self._path:
            return
        step = event.position() - self._path[-1]
        if self._drag is None and step.manhattanLength() < _DRAG_PIXELS:
            return
        self._drag = self._drag or self._begin_drag(event)
        self._path.append(event.position())
        if self._drag is _Drag.PAN:
            self.camera.pan(step)
        elif self._drag is _Drag.NODES:
            shift = np.array([step.x(), step.y()], np.float32) / np.float32(self.camera.scale)
            rows = self._state.selected_rows
            self._arrangement.move(rows, self._arrangement.positions[rows] + shift)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        state = self._state
        if self._drag in (_Drag.BOX, _Drag.LASSO):
            inside = picking.nodes_within(self.current_scene(), self.camera.viewport, self._outline())
            state.select(state.graph.keys(inside))
        elif self._drag is _Drag.NODES:
            self._arrangement.set_pinned(self._arrangement.pinned | set(state.selection))
        elif self._drag is None and self._path and event.button() == Qt.MouseButton.LeftButton:
            self._click(event)
        self._path, self._drag = [], None
        self.viewport().update()

    def _click(self, event: QMouseEvent) -> None:
        state, key, point = self._state, self._pressed, event.position()
        # A click on a label selects its node. A drag that starts on a label still pans.
        if not key and (node := self.picture.label_at(point)) is not None:
            key = state.graph.key(node)
        if event.modifiers() & (_SHIFT | _CONTROL):
            if key:
                state.toggle(key)
        elif key:
            state.select([key])
        else:
            pair = picking.contradiction_at(self.current_scene(), self.camera.viewport, point)
            state.select(state.graph.keys(pair))
            if pair:
                self.pair_opened.emit()

    def _begin_drag(self, event: QMouseEvent) -> _Drag:
        if event.buttons() & Qt.MouseButton.MiddleButton:
            return _Drag.PAN
        if event.modifiers() & (_SHIFT | _CONTROL):
            return _Drag.BOX if event.modifiers() & _SHIFT else _Drag.LASSO
        # Zoomed out, the mouse is always on some node, so a drag is taken as a pan.
        if self._pressed is None or self.camera.viewport.radius < 3:
            return _Drag.PAN
        if self._pressed not in self._state.selection:
            self._state.select([self._pressed])
        return _Drag.NODES

    def _outline(self) -> list[QPointF]:
        if self._drag is _Drag.LASSO:
            return self._path
        first, last = self._path[0], self._path[-1]
        return [first, QPointF(last.x(), first.y()), last, QPointF(first.x(), last.y())]

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click has moved the labels, so only a node's own mark counts.
        if (node := self.picture.mark_at(self.current_scene(), event.position())) is not None:
            self._state.select([self._state.graph.key(node)])
            self.node_opened.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _hover(self, node: int | None) -> None:
        if node != self.picture.hovered:
            self.picture.hovered = node
            cursor = Qt.CursorShape.ArrowCursor if node is None else Qt.CursorShape.PointingHandCursor
            self.viewport().setCursor(cursor)
            self.viewport().update()
            QToolTip.hideText()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (node := self.node_at(QPointF(event.pos()))) is not None:
            QToolTip.showText(event.globalPos(), tooltip(self.describe(node)), self)
            return True
        return bool(super().viewportEvent(event))

    def describe(self, node: int) -> str:
        rated, graph = self._state.rated, self._state.graph
        rating = rated.rating(node)
        facts = [kind_word(graph.kind(node)), f"{rating} {rating.words}" if rating else rated.grade(node)]
        return " · ".join(filter(None, facts + standing_words(graph, node))) + f"\n{graph.text(node)}"

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.camera.zoom(_WHEEL_ZOOM ** event.angleDelta().y(), event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        node = self.node_at(QPointF(event.pos())) if is_by_mouse else None
        if node is not None and self._state.graph.key(node) not in self._state.selection:
            self._state.select([self._state.graph.key(node)])
        self.menu_wanted.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = picking.ARROWS.get(Qt.Key(event.key()))
        if direction is None:
            event.ignore()
        elif event.modifiers() & _SHIFT:
            self.camera.pan(QPointF(*direction) * -_KEY_PAN)
        else:
            rows = self._state.selected_rows
            positions = self._arrangement.positions
            origin = tuple(np.nan_to_num(positions[rows[-1]])) if len(rows) else self.camera.centre
            if (node := picking.next_towards(self.current_scene(), origin, direction)) is not None:
                self._state.go_to(self._state.graph.key(node))
