"""The Provenance view, which draws one node's chain as a layered diagram with remarks above it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QScrollArea, QStackedLayout, QToolTip, QWidget

from engramscope.analysis.diagram import Box, Diagram, diagram
from engramscope.analysis.dossiers import kind_word
from engramscope.analysis.provenance import Follow
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.vocabulary import Family, Status
from engramscope.memory.wording import one_line
from engramscope.ui.canvas.lettering import LINE_HEIGHT, small_font, wrapped
from engramscope.ui.canvas.picking import ARROWS
from engramscope.ui.commands import KEYS_ONLY, Command
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.theme import faded, theme
from engramscope.ui.widgets.basics import (
    ElidedLabel,
    column,
    empty_state,
    framed,
    label,
    named,
    paragraph,
    row,
    say,
    set_role,
    tooltip,
)
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.ui.widgets.marks import smooth_painter
from engramscope.ui.widgets.nodes import paint_chip

NARROWEST, WIDEST, HEIGHT = 108, 200, 70
GAP_ACROSS, GAP_DOWN, MARGIN = 26, 12, 14
CLEARANCE, _BEND = 6, 18
CHAIN_TITLES = {
    Follow.ORIGINS: "Where it comes from",
    Follow.DEPENDANTS: "What rests on it",
    Follow.CAUSES: "What caused it",
    Follow.EFFECTS: "What it led to",
    Follow.EARLIER: "What came before",
    Follow.LATER: "What came after",
}


class Drawing(QWidget):
    """Paints a Diagram, and lets the mouse and the arrow keys move through it."""

    chosen = Signal(Box)
    opened = Signal(Box)

    def __init__(self) -> None:
        super().__init__()
        self.rated: RatedGraph | None = None
        self.diagram: Diagram | None = None
        self.current: Box | None = None
        self.places: dict[Box, QRectF] = {}
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Provenance diagram")

    def show_diagram(self, rated: RatedGraph, diagram: Diagram) -> None:
        self.current = self._find_current(rated, diagram)
        self.rated, self.diagram = rated, diagram
        across, down = len(diagram.layers), max(map(len, diagram.layers))
        self.setMinimumSize(
            across * (NARROWEST + GAP_ACROSS) - GAP_ACROSS + 2 * MARGIN,
            down * (HEIGHT + GAP_DOWN) + 2 * MARGIN,
        )
        self._place()

    def _find_current(self, rated: RatedGraph, diagram: Diagram) -> Box:
        """Finds the current box in a new diagram, where rows may have changed or a fold has opened."""
        top, was = diagram.layers[0][0], self.current
        if not (was and self.rated and self.diagram):
            return top
        boxes = [box for layer in diagram.layers for box in layer]
        if was.folded and rated is self.rated:
            unfolded = (after for box, after in diagram.steps if box == Box(was.row))
            return next((box for box in unfolded if box not in self.places), top)
        same = Box(rated.graph.rows.get(self.rated.graph.key(was.row), -1), was.folded)
        return same if same in boxes else top

    def resizeEvent(self, event: object) -> None:
        self._place()

    def _place(self) -> None:
        """Positions the boxes. A short layer is centred, but never so low that it starts out of sight."""
        if self.diagram is None:
            return
        layers, pitch = self.diagram.layers, HEIGHT + GAP_DOWN
        share = (self.width() - 2 * MARGIN + GAP_ACROSS) / len(layers) - GAP_ACROSS
        width = max(NARROWEST, min(WIDEST, share))
        tallest = max(map(len, layers))
        self.places = {}
        for across, boxes in enumerate(layers):
            top = MARGIN + min((tallest - len(boxes)) / 2, 2.5) * pitch
            left = round(MARGIN + across * (width + GAP_ACROSS))
            for down, box in enumerate(boxes):
                self.places[box] = QRectF(left, round(top + down * pitch), round(width), HEIGHT)
        self.update()

    def _box_at(self, point: QPointF) -> Box | None:
        return next((box for box, place in self.places.items() if place.contains(point)), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if box := self._box_at(event.position()):
            self.chosen.emit(box)
            if box.folded:
                self.opened.emit(box)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (box := self._box_at(event.position())) and not box.folded:
            self.opened.emit(box)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.current and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(self.current)
        elif self.current and (move := ARROWS.get(Qt.Key(event.key()))):
            here = self.places[self.current].center()
            offsets = {box: place.center() - here for box, place in self.places.items()}
            if ahead := [box for box, way in offsets.items() if way.x() * move[0] + way.y() * move[1] > 0]:
                self.chosen.emit(min(ahead, key=lambda box: (abs(offsets[box].x()), abs(offsets[box].y()))))
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.rated and (box := self._box_at(QPointF(event.pos()))):
            text = "Click to unfold." if box.folded else self.rated.graph.text(box.row)
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme().canvas))
            if self.rated and self.diagram:
                self._paint_groups(painter, self.diagram)
                self._paint_steps(painter, self.diagram)
                for box, place in self.places.items():
                    if place.intersects(event.rect()):
                        self._paint_box(painter, self.rated, self.diagram, box)

    def _paint_groups(self, painter: QPainter, diagram: Diagram) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(theme().warning, 0.16))
        for sources in diagram.remarks.echoes:
            columns: dict[float, QRectF] = {}
            for place in (self.places[Box(source)] for source in sources if Box(source) in self.places):
                columns[place.x()] = columns.get(place.x(), place).united(place)
            for band in columns.values():
                painter.drawRoundedRect(band.adjusted(-5, -5, 5, 5), 10, 10)

    def _paint_steps(self, painter: QPainter, diagram: Diagram) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        columns = [[self.places[box] for box in layer] for layer in diagram.layers]
        for steps, style in ((diagram.steps, Qt.PenStyle.SolidLine), (diagram.loops, Qt.PenStyle.DashLine)):
            for first, second in steps:
                is_near = self.current in (first, second)
                colour, width = (theme().accent, 1.6) if is_near else (theme().provenance, 1.1)
                painter.setPen(QPen(QColor(colour), width, style))
                painter.drawPath(route(self.places[first], self.places[second], columns))

    def _paint_box(self, painter: QPainter, rated: RatedGraph, diagram: Diagram, box: Box) -> None:
        colours, place, graph = theme(), self.places[box], rated.graph
        is_weakest = not box.folded and box.row == diagram.remarks.weakest
        edge = colours.accent if box == self.current else colours.danger if is_weakest else colours.border
        style = Qt.PenStyle.DashLine if box.folded else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(edge), 1 if edge == colours.border else 2, style))
        painter.setBrush(QColor(colours.panel))
        painter.drawRoundedRect(place, 7, 7)
        painter.setFont(small_font())
        if box.folded:
            painter.setPen(QColor(colours.accent))
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, f"{box.folded:,} more…")
            return
        paint_chip(painter, QRectF(place.x() + 6, place.y() + 6, 24, 15), rated, box.row)
        status = graph.status(box.row)
        if status > Status.ACTIVE:
            word, ink = str(status), colours.danger
        elif is_weakest:
            word, ink = "weakest", colours.danger
        elif any(box.row in group for group in diagram.remarks.echoes):
            word, ink = "same origin", colours.muted
        else:
            word, ink = kind_word(graph.kind(box.row)), colours.muted
        painter.setPen(QColor(ink))
        painter.drawText(place.topLeft() + QPointF(35, 17.5), word)
        painter.setPen(QColor(colours.muted if status.is_withdrawn else colours.text))
        lines, _, _ = wrapped("", one_line(graph.text(box.row), 160), int(place.width()) - 13, 3)
        for number, line in enumerate(lines):
            painter.drawText(place.topLeft() + QPointF(7, 35 + number * LINE_HEIGHT), line)


def route(first: QRectF, second: QRectF, columns: Sequence[Sequence[QRectF]]) -> QPainterPath:
    """Routes a line from the first box's right side to the second's left, even in a cycle.

    It goes round other boxes, because a line that ran behind one would read as a link to it.
    """
    start, end = QPointF(first.right(), first.center().y()), QPointF(second.left(), second.center().y())
    is_back = end.x() < start.x()
    left, right = sorted((start.x(), end.x()))
    crossed = [boxes for boxes in columns if left < boxes[0].center().x() < right]
    path, heading = QPainterPath(start), 1
    for boxes in reversed(crossed) if is_back else crossed:
        level, was = _clear_level(path.currentPosition().y(), boxes), heading
        heading = -1 if is_back else 1
        enters, leaves = (boxes[0].left(), boxes[0].right())[::heading]
        _curve_to(path, QPointF(enters, level), was, heading)
        path.lineTo(leaves, level)
    _curve_to(path, end, heading, 1)
    return path


def _clear_level(wanted: float, boxes: Sequence[QRectF]) -> float:
    for box in boxes:
        above, below = box.top() - CLEARANCE, box.bottom() + CLEARANCE
        if above < wanted < below:
            return above if wanted < box.center().y() else below
    return wanted


def _curve_to(path: QPainterPath, end: QPointF, leaving: int, arriving: int) -> None:
    start = path.currentPosition()
    path.cubicTo(start + QPointF(_BEND * leaving, 0), end - QPointF(_BEND * arriving, 0), end)


class ProvenanceView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._root: str | None = None
        self._unfolded: Counter[str] = Counter()
        self._is_choosing = False
        chains = [(title, follow.value) for follow, title in CHAIN_TITLES.items()]
        self.follow = Dropdown("Which chain to follow", chains)
        self._reach, self.remarks = label(role="muted"), paragraph(selectable=True)
        self.drawing = Drawing()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(self.drawing)
        hint = ElidedLabel("Return starts from a box · O turns round", "muted")
        choice = row(self.follow, self._reach, None, hint, spacing=10)
        head = framed(column(choice, self.remarks, margins=(12, 8, 12, 8)), "bar")
        advice = "Select a claim, a conclusion or a source to follow it."
        nothing = self._nothing = empty_state("Nothing is selected", advice)
        set_role(nothing, "ground")
        self._pages = QStackedLayout(self)
        self._pages.addWidget(nothing)
        self._pages.addWidget(framed(column(head, self._scroll, spacing=0)))
        nothing.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(named(nothing, "Provenance"))
        self.follow.currentIndexChanged.connect(self._load)
        self.drawing.chosen.connect(self._choose)
        self.drawing.opened.connect(self._open)
        self._state.selection_changed.connect(self._follow_selection)
        self._state.graph_changed.connect(self._load)

    def set_follow(self, follow: Follow) -> None:
        self.follow.setCurrentIndex(self.follow.findData(follow.value))

    def turn_round(self) -> None:
        # The chains are listed in pairs of opposites.
        self.follow.setCurrentIndex(self.follow.currentIndex() ^ 1)

    def showEvent(self, event: object) -> None:
        self._follow_selection()

    def _follow_selection(self) -> None:
        if self.isVisible() and not self._is_choosing:
            self._start_from(next(iter(self._state.selection), None))

    def _start_from(self, key: str | None) -> None:
        graph = self._state.graph
        if key is not None and key != self._root and self.follow.currentIndex() < 2:
            # For a source, the useful chain is what rests on it.
            is_source = graph.family(graph.rows[key]) is Family.SOURCE
            self.set_follow(Follow.DEPENDANTS if is_source else Follow.ORIGINS)
        self._root, self._unfolded, self.drawing.current = key, Counter(), None
        self._load()

    def _load(self) -> None:
        rated, follow = self._state.rated, Follow(self.follow.currentData())
        rows = rated.graph.rows
        if self._root not in rows or self._root is None or not self.isVisible():
            self._session.tasks.drop("diagram")
            self._turn_to(self._nothing)
            return
        root = rows[self._root]
        unfolded = {rows[key]: times for key, times in self._unfolded.items() if key in rows}
        show = partial(self._show, rated)
        self._session.tasks.read("diagram", lambda _: diagram(rated, root, follow, unfolded), show)

    def _show(self, rated: RatedGraph, found: Diagram) -> None:
        self._turn_to(self.drawing)
        was = self.drawing.current
        self.drawing.show_diagram(rated, found)
        if was and was.folded and self.drawing.current:
            # A correction acts on the selection, which must be the box that has taken the fold's place.
            self._choose(self.drawing.current)
        self._reveal_current()
        self._reach.setText(f"{found.reach:,} in this chain" if found.reach else "Nothing is recorded.")
        cycle = ["The dashed line closes a cycle."] if found.loops else []
        say(self.remarks, "\n".join([*found.remarks.sentences, *cycle]))

    def _turn_to(self, target: QWidget) -> None:
        if target is not self.focusProxy():
            had_focus = self.hasFocus()
            self._pages.setCurrentIndex(int(target is self.drawing))
            self.setFocusProxy(target)
            if had_focus:
                target.setFocus()

    def _reveal_current(self) -> None:
        if self.drawing.current:
            centre = self.drawing.places[self.drawing.current].center().toPoint()
            self._scroll.ensureVisible(centre.x(), centre.y(), 120, 60)

    def _choose(self, box: Box) -> None:
        """Makes the box current and selects its node, without starting a new diagram from it."""
        self.drawing.current = box
        self.drawing.update()
        self._reveal_current()
        if self.drawing.rated and not box.folded:
            self._is_choosing = True
            self._state.select([self.drawing.rated.graph.key(box.row)])
            self._is_choosing = False

    def _open(self, box: Box) -> None:
        key = self.drawing.rated.graph.key(box.row) if self.drawing.rated else ""
        if box.folded:
            self._unfolded[key] += 1
            self._load()
        elif key in self._state.graph.rows:
            self._start_from(key)


def install_provenance(bench: Workbench) -> None:
    view = ProvenanceView(bench.session)

    def following(chain: Follow) -> Command:
        def run() -> None:
            bench.turn_to(view)
            view.set_follow(chain)

        name, title = f"follow_{chain.name.lower()}", f"Follow: {CHAIN_TITLES[chain].lower()}"
        return Command(name, title, KEYS_ONLY, run, enabled=lambda: bench.session.state.selection)

    bench.add_view(Pane("provenance", "Provenance", view, "P", needs_selection=True))
    turn = Command(
        "turn_round", "Follow the chain the other way", "Go/views", view.turn_round, "O", view.isVisible
    )
    bench.commands.add(turn, *map(following, CHAIN_TITLES))
    bench.offer_context_menu(view.drawing)
