"""The Provenance view: one node's chain, what is worth saying about it, and which chain to follow."""

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QStackedLayout, QWidget

from engramscope.analysis.diagram import Box, Diagram, diagram
from engramscope.analysis.provenance import Follow
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.vocabulary import Family
from engramscope.ui.commands import KEYS_ONLY, Command
from engramscope.ui.provenance.drawing import Drawing
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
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
)
from engramscope.ui.widgets.dropdown import Dropdown

CHAIN_TITLES = {
    Follow.ORIGINS: "Where it comes from",
    Follow.DEPENDANTS: "What rests on it",
    Follow.CAUSES: "What caused it",
    Follow.EFFECTS: "What it led to",
    Follow.EARLIER: "What came before",
    Follow.LATER: "What came after",
}


class ProvenanceView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._root: str | None = None
        self._unfolded: Counter[str] = Counter()
        self._is_choosing = False
        self.follow = named(Dropdown(), "Which chain to follow")
        for follow, title in CHAIN_TITLES.items():
            self.follow.addItem(title, follow.value)
        self._reach, self.remarks = label(role="muted"), paragraph(selectable=True)
        self.drawing = Drawing()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(self.drawing)
        hint = ElidedLabel("Return starts from a box · O turns round", "muted")
        head = framed(
            column(
                row(self.follow, self._reach, None, hint, spacing=10), self.remarks, margins=(12, 8, 12, 8)
            ),
            "bar",
        )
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
        self.follow.setCurrentIndex(self.follow.currentIndex() ^ 1)

    def showEvent(self, event: object) -> None:
        self._follow_selection()

    def _follow_selection(self) -> None:
        if self.isVisible() and not self._is_choosing:
            self._start_from(next(iter(self._state.selection), None))

    def _start_from(self, key: str | None) -> None:
        graph = self._state.graph
        if key is not None and key != self._root and self.follow.currentIndex() < 2:
            # What one wants to know of a source is what rests on it.
            self.set_follow(
                Follow.DEPENDANTS if graph.family(graph.rows[key]) is Family.SOURCE else Follow.ORIGINS
            )
        self._root, self._unfolded, self.drawing.current = key, Counter(), None
        self._load()

    def _load(self) -> None:
        rated, follow = self._state.rated, Follow(self.follow.currentData())
        rows = rated.graph.rows
        if self._root not in rows or self._root is None or not self.isVisible():
            self._session.tasks.drop("diagram")
            self._turn_to(self._nothing)
            return
        root, unfolded = (
            rows[self._root],
            {rows[key]: times for key, times in self._unfolded.items() if key in rows},
        )
        self._session.tasks.read(
            "diagram",
            lambda _: diagram(rated, root, follow, unfolded),
            lambda found: self._show(rated, found),
        )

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
        """Looking at a step selects it, and leaves the diagram where it is."""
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
    bench.commands.add(
        Command(
            "turn_round", "Follow the chain the other way", "Go/views", view.turn_round, "O", view.isVisible
        ),
        *map(following, CHAIN_TITLES),
    )
    bench.offer_context_menu(view.drawing)
