"""Which of the new entities gets each link when one is split."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.wording import one_line
from engramscope.ui.widgets.basics import set_role
from engramscope.ui.widgets.lists import Line, LineList


class LinkShares(LineList):
    changed = Signal()

    def __init__(self, rated: RatedGraph, entity: int) -> None:
        super().__init__("Links", lines=1)
        self._rated = rated
        self._neighbours = rated.graph.touching()[entity]
        self._names: list[str] = []
        self._takers: dict[int, int] = {}
        self.setFixedHeight(self.row_height * 4 + 4)
        self.setToolTip("Click a link, or press Space, to give it to the next name.")
        set_role(self, "boxed")
        self.clicked.connect(lambda index: self.pass_on(index.row()))
        self.fill(len(self._neighbours), self._line, "It has no links.")

    def set_names(self, names: list[str]) -> None:
        self._names = names
        self._takers = {place: taker for place, taker in self._takers.items() if taker < len(names)}
        self._announce()

    def assignment(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for place, taker in self._takers.items():
            found.setdefault(self._names[taker], []).append(self._rated.graph.key(self._neighbours[place]))
        return found

    def pass_on(self, place: int) -> None:
        """From all to the first name, through the others, and back to all."""
        taker = self._takers.pop(place, -1) + 1
        if taker < len(self._names):
            self._takers[place] = taker
        self._announce()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.current is not None:
            self.pass_on(self.current)
        else:
            super().keyPressEvent(event)

    def _line(self, place: int) -> Line:
        node, taker = self._neighbours[place], self._takers.get(place)
        name = "all" if taker is None else one_line(self._names[taker], 18)
        return Line(self._rated.graph.text(node), node=(self._rated, node), aside=f"→ {name}")

    def _announce(self) -> None:
        self.viewport().update()
        self.changed.emit()
