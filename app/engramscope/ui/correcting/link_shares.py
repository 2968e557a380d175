"""The fields of the Split dialog, which name the new entities and say which of them takes each link."""

from collections.abc import Callable
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QGridLayout, QLabel, QLineEdit, QPushButton, QTabBar, QWidget

from engramscope.analysis.namesakes import proposed_groups
from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import counted, one_line, quoted
from engramscope.ui.widgets.basics import button, column, label, named, row, set_role
from engramscope.ui.widgets.lists import Line, LineList

MOST_NAMES = 9
"""Each name is chosen with one of the keys 1 to 9."""
_MOST_PROPOSED = 6
_PROPOSED, _BY_SOURCE = "Proposed groups", "By source"
_TO_ALL = 0
"""The names are numbered from 1. A link with the number 0 goes to all of them."""


class NewNames(QWidget):
    """Shows a numbered field for each new name, and adds another when all are filled."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: list[QLineEdit] = []
        self._counts: list[QLabel] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)
        for _ in range(2):
            self._add_box()
        self.setFocusProxy(self.boxes[0])

    @property
    def names(self) -> dict[int, str]:
        """Maps the number of each filled field to its name."""
        return {number: name for number, box in enumerate(self.boxes, 1) if (name := box.text().strip())}

    def show_counts(self, counts: dict[int, int]) -> None:
        for number, shown in enumerate(self._counts, 1):
            shown.setText(counted(counts[number], "link") if number in counts else "")

    def _add_box(self) -> None:
        number = len(self.boxes) + 1
        box = named(QLineEdit(placeholderText="Another name" if number > 1 else "A name"), f"Name {number}")
        box.textChanged.connect(self._edited)
        count = label(role="muted")
        # Two fields share a line, so that the list below keeps its room.
        line, side = divmod(number - 1, 2)
        for place, widget in enumerate((label(str(number), "tag"), box, count)):
            self._grid.addWidget(widget, line, 3 * side + place, Qt.AlignmentFlag.AlignVCenter)
        self._grid.setColumnStretch(3 * side + 1, 1)
        self._grid.setColumnMinimumWidth(3 * side + 2, count.fontMetrics().horizontalAdvance("000 links  "))
        if self.boxes:
            QWidget.setTabOrder(self.boxes[-1], box)
        self.boxes.append(box)
        self._counts.append(count)

    def _edited(self) -> None:
        if len(self.names) == len(self.boxes) < MOST_NAMES:
            self._add_box()
        self.changed.emit()


class _Batch(NamedTuple):
    """A batch is one line of the list. It holds neighbours of the entity that go to one name together."""

    text: str
    node: int | None
    neighbours: Rows
    example: str = ""


class _BatchList(LineList):
    digit_pressed = Signal(int)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.current is not None and Qt.Key.Key_0 <= event.key() <= Qt.Key.Key_9:
            self.digit_pressed.emit(event.key() - Qt.Key.Key_0)
        else:
            super().keyPressEvent(event)


class LinkShares(QWidget):
    """Lists the neighbours by proposed group, by source, one by one or as selected. A search narrows each."""

    changed = Signal()

    def __init__(self, rated: RatedGraph, entity: int, selected: Rows, names: NewNames) -> None:
        super().__init__()
        graph = rated.graph
        self._rated, self._names = rated, names
        self._neighbours = graph.touching().step([entity])
        self._takers = np.full(len(graph), _TO_ALL, np.int8)
        self._groups = proposed_groups(graph, entity)[:_MOST_PROPOSED]
        # A selected source stands for its claims.
        chosen = graph.incoming(LinkType.SOURCED_FROM).reach(selected[selected != entity], 1)
        self._selected = self._neighbours[chosen[self._neighbours]]
        self._batches: list[_Batch] = []
        self._matching = self._neighbours
        self._ways: dict[str, Callable[[Rows], list[_Batch]]] = {}
        if len(self._selected):
            self._ways["The selection"] = self._by_selection
        if self._groups:
            self._ways[_PROPOSED] = self._by_group
        self._ways |= {_BY_SOURCE: self._by_source, "One by one": self._singly}
        self._lay_out()
        self._propose(one_line(graph.text(entity), 200))
        self.ways.currentChanged.connect(self._fill)
        self.search.textChanged.connect(self._fill)
        self.list.selectionModel().selectionChanged.connect(self._count_the_chosen)
        self.list.digit_pressed.connect(self._give_and_go_on)
        names.changed.connect(self._show_shares)
        self._fill()

    def assignment(self) -> dict[str, list[str]]:
        taken = {
            name: self._rated.graph.keys(self._takers == each) for each, name in self._names.names.items()
        }
        return {name: keys for name, keys in taken.items() if keys}

    def _lay_out(self) -> None:
        self.ways = named(
            QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), "Way to share out"
        )
        for title in self._ways:
            self.ways.addTab(title)
        self.search = named(QLineEdit(), "Search")
        set_role(self.search, "search")
        self.list = _BatchList("Links", lines=1, role="boxed")
        self.list.setMinimumHeight(self.list.row_height * 3 + 4)
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self._listed, self._left = label(role="muted"), label(role="muted")
        self.give_buttons: dict[int, QPushButton] = {
            number: button(str(number or "All"), partial(self._give, number))
            for number in (*range(1, MOST_NAMES + 1), _TO_ALL)
        }
        giving = row(self._listed, *self.give_buttons.values(), None, self._left, spacing=4)
        self.setLayout(column(row(self.ways, self.search), self.list, giving, spacing=5))
        self.setFocusProxy(self.ways)
        for before, after in pairwise([self.ways, self.search, self.list, *self.give_buttons.values()]):
            QWidget.setTabOrder(before, after)

    def _propose(self, name: str) -> None:
        """Fills in a first guess at the split, from the selection or else from the proposed groups."""
        if 0 < len(self._selected) < len(self._neighbours):
            self._names.boxes[0].setText(name)
            self._takers[self._neighbours] = 1
            self._takers[self._selected] = 2
            self._names.setFocusProxy(self._names.boxes[1])
            return
        for place, group in enumerate(self._groups):
            self._names.boxes[place].setText(
                f"{name} ({one_line(self._rated.graph.text(group.companion), 40)})"
            )
            self._takers[group.claims] = place + 1

    def _by_selection(self, rows: Rows) -> list[_Batch]:
        is_selected = np.isin(rows, self._selected)
        return [_Batch("Selected", None, rows[is_selected]), _Batch("Not selected", None, rows[~is_selected])]

    def _by_group(self, rows: Rows) -> list[_Batch]:
        graph, batches = self._rated.graph, []
        for companion, claims in self._groups:
            listed = np.intersect1d(claims, rows)
            example = "".join(f"Such as {quoted(text, 200)}" for text in graph.nodes.text[listed[:1]])
            batches.append(_Batch(f"In the company of {graph.text(companion)}", companion, listed, example))
        grouped = np.concatenate([group.claims for group in self._groups])
        return [*batches, _Batch("In no group", None, np.setdiff1d(rows, grouped))]

    def _by_source(self, rows: Rows) -> list[_Batch]:
        graph, sourcing = self._rated.graph, self._rated.graph.outgoing(LinkType.SOURCED_FROM)
        claims: dict[int, list[int]] = {}
        pairs = np.repeat(rows, sourcing.degree[rows]).tolist(), sourcing.far[sourcing.slots(rows)].tolist()
        for claim, source in dict.fromkeys(zip(*pairs, strict=True)):
            claims.setdefault(source, []).append(claim)
        batches = [_Batch(graph.text(source), source, np.array(own)) for source, own in claims.items()]
        return [*batches, _Batch("With no source", None, rows[sourcing.degree[rows] == 0])]

    def _singly(self, rows: Rows) -> list[_Batch]:
        texts = self._rated.graph.nodes.text[rows]
        return list(map(_Batch, texts, rows.tolist(), rows[:, None]))

    def _fill(self) -> None:
        query, way = Query.parse(self.search.text()), self.ways.tabText(self.ways.currentIndex())
        matches = query.mask(self._rated)
        # Among sources, plain words are sought in the sources' names.
        if way == _BY_SOURCE and query.clauses and not any(term.field for term in chain(*query.clauses)):
            graph = self._rated.graph
            matches = graph.mask(graph.incoming(LinkType.SOURCED_FROM).step(np.flatnonzero(matches)))
        self._matching = self._neighbours[matches[self._neighbours]]
        self._batches = [batch for batch in self._ways[way](self._matching) if len(batch.neighbours)]
        height = self.fontMetrics().height() * (2 if way == _PROPOSED else 1) + 9
        self.list.verticalHeader().setDefaultSectionSize(height)
        self.list.fill(len(self._batches), self._line, query.advice or "Nothing matches.")
        self.search.setPlaceholderText("Search its sources" if way == _BY_SOURCE else "Search its claims")
        self._count_the_chosen()
        self._show_shares()

    def _line(self, place: int) -> Line:
        text, node, neighbours, example = self._batches[place]
        takers, names = set(self._takers[neighbours].tolist()), self._names.names
        taker = takers.pop()
        whom = "several" if takers else one_line(names.get(taker, f"name {taker}"), 24) if taker else "all"
        count = "" if node == neighbours[0] else f"{len(neighbours):,}  "
        return Line(text, example, None if node is None else (self._rated, node), f"{count}→ {whom}")

    def _chosen(self) -> Rows:
        """Returns the neighbours on the selected lines, or all that are listed if no line is selected."""
        selected = [self._batches[index.row()].neighbours for index in self.list.selectedIndexes()]
        return np.unique(np.concatenate(selected)) if selected else self._matching

    def _count_the_chosen(self) -> None:
        which = "selected" if self.list.selectedIndexes() else "listed"
        self._listed.setText(f"Give the {counted(len(self._chosen()), 'link')} {which} to")

    def _give(self, number: int) -> None:
        self._takers[self._chosen()] = number
        self._show_shares()

    def _give_and_go_on(self, number: int) -> None:
        if number in (_TO_ALL, *self._names.names):
            self._give(number)
            self.list.step(1)

    def _show_shares(self) -> None:
        names = self._names.names
        counts = np.bincount(self._takers[self._neighbours], minlength=MOST_NAMES + 1).tolist()
        self._names.show_counts({n: count for n, count in enumerate(counts) if n and (count or n in names)})
        left = len(self._neighbours) - sum(counts[number] for number in names)
        self._left.setText(f"{counted(left, 'link goes', 'links go')} to all" if left and names else "")
        for number, give in self.give_buttons.items():
            give.setVisible(number == _TO_ALL or number <= max(2, *names, 0))
            give.setEnabled(number == _TO_ALL or number in names)
        self.list.viewport().update()
        self.changed.emit()

    @property
    def is_named(self) -> bool:
        """Tells whether every number that was given links has a name."""
        return set(np.unique(self._takers).tolist()) <= {_TO_ALL, *self._names.names}
