"""The lists to work through."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engramscope.analysis.disputes import open_disputes
from engramscope.ui.parts.basics import column
from engramscope.ui.parts.lists import Line, LineList
from engramscope.ui.session import Session


class ReviewPanel(QWidget):
    dispute_chosen = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._state = session.state
        self.items = LineList("Open disputes")
        self.items.moved_to.connect(self._visit)
        self.setLayout(column(self.items))
        self._state.graph_changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        rated = self._state.rated
        self._disputes = d = open_disputes(rated.graph)
        self.items.fill(
            len(d),
            lambda i: Line(
                rated.graph.text(d[i].claims[0]), rated.graph.text(d[i].claims[1]), (rated, d[i].claims[0])
            ),
        )

    def _visit(self, place: int) -> None:
        self._state.select(self._state.graph.keys(self._disputes[place].claims), reveal=True)
        self.dispute_chosen.emit()
