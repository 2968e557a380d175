"""The nodes that are shown, as a sortable table. It shares its selection and filters with the canvas."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QPoint,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.times import show_time
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import one_line
from engramscope.ui.session.session import Session
from engramscope.ui.theme import theme
from engramscope.ui.widgets.basics import tooltip
from engramscope.ui.widgets.lists import NO_PARENT, Index, paint_advice
from engramscope.ui.widgets.nodes import CHIP_HEIGHT, CHIP_WIDTH, paint_chip

MOST_RANGES = 2000
"""Qt's selection slows with every range, so beyond this only the first are marked."""


class Column(NamedTuple):
    title: str
    width: int
    text: Callable[[RatedGraph, int], str]
    order: Callable[[RatedGraph, Rows], np.ndarray]


def _agents(rated: RatedGraph, node: int) -> str:
    rows = [node, *rated.graph.outgoing(LinkType.SOURCED_FROM)[node][:20]]
    return ", ".join(sorted(set(filter(None, rated.graph.nodes.agent[rows]))))


def _sources(rated: RatedGraph, node: int) -> str:
    total, independent = rated.ratings.sources[node], rated.ratings.independent[node]
    return "" if not total else f"{total:,}" if total == independent else f"{total:,} ({independent:,})"


def _by_text(text: Callable[[RatedGraph, int], str]) -> Callable[[RatedGraph, Rows], np.ndarray]:
    return lambda rated, rows: np.array(
        [text(rated, node)[:48].casefold() or "\uffff" for node in rows.tolist()], str
    )


def _by_rating(rated: RatedGraph, rows: Rows) -> np.ndarray:
    letter, digit = rated.ratings.letter[rows], rated.ratings.digit[rows]
    return np.asarray(np.where(digit > 0, digit, 7) * 10 + np.where(letter > 0, letter, 7))


def _day(seconds: float) -> str:
    return show_time(seconds).rsplit(" ", 2)[0]


COLUMNS = (
    Column("Rating", 62, RatedGraph.grade, _by_rating),
    Column(
        "Text", 0, lambda r, n: one_line(r.graph.text(n), 240), _by_text(lambda r, n: r.graph.nodes.text[n])
    ),
    Column("Kind", 86, lambda r, n: str(r.graph.kind(n)), lambda r, rows: r.graph.nodes.kind[rows]),
    Column(
        "Status", 74, lambda r, n: r.graph.status(n).word or "", lambda r, rows: r.graph.nodes.status[rows]
    ),
    Column("Sources", 66, _sources, lambda r, rows: r.ratings.sources[rows]),
    Column("Agent", 92, _agents, _by_text(_agents)),
    Column(
        "Learned",
        90,
        lambda r, n: _day(r.graph.nodes.learned[n]),
        lambda r, rows: r.graph.nodes.learned[rows],
    ),
)


class NodeTableModel(QAbstractTableModel):
    rated: RatedGraph
    nodes: Rows = np.zeros(0, np.intp)

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.nodes)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return COLUMNS[section].title if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        node = int(self.nodes[index.row()])
        if role == Qt.ItemDataRole.AccessibleTextRole or (
            role == Qt.ItemDataRole.DisplayRole and index.column()
        ):
            return COLUMNS[index.column()].text(self.rated, node)
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(COLUMNS[index.column()].text(self.rated, node))
        if role == Qt.ItemDataRole.ForegroundRole and (
            index.column() > 1 or self.rated.graph.withdrawn[node]
        ):
            return QColor(theme().muted)
        return None


class _ChipPainter(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if isinstance(model := index.model(), NodeTableModel):
            box = QRectF(option.rect.x() + 12, option.rect.center().y() - 8, CHIP_WIDTH, CHIP_HEIGHT)
            paint_chip(painter, box, model.rated, int(model.nodes[index.row()]))


class NodeTable(QTableView):
    menu_wanted = Signal(QPoint)
    node_opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._is_syncing = self._wants_first = False
        self.listing = NodeTableModel(self)
        self.setModel(self.listing)
        self.setAccessibleName("Table of nodes")
        self.setItemDelegateForColumn(0, _ChipPainter(self))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        # The text column is narrow in a small window, so it gets a second line.
        self.setWordWrap(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 5)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        # Sharing the table's selection would make the header look at every row each time it paints.
        header.setSelectionModel(QItemSelectionModel(self.listing, header))
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        for place, each in enumerate(COLUMNS):
            header.resizeSection(place, each.width)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.doubleClicked.connect(self.node_opened)
        header.sortIndicatorChanged.connect(self._fill)
        self.selectionModel().selectionChanged.connect(self._share_selection)
        self._state.shown_changed.connect(self._fill)
        self._state.selection_changed.connect(self._show_selection)

    def start_at_the_top(self) -> None:
        self._wants_first = True
        self._fill()

    def sort_by(self, place: int) -> None:
        """A second time turns the order round."""
        header, rising = self.horizontalHeader(), Qt.SortOrder.AscendingOrder
        is_again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (place, rising)
        header.setSortIndicator(place, Qt.SortOrder.DescendingOrder if is_again else rising)

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._fill()

    def _fill(self) -> None:
        if not self.isVisible():
            return
        rated, rows, header = self._state.rated, np.flatnonzero(self._state.shown), self.horizontalHeader()
        order = COLUMNS[header.sortIndicatorSection()].order
        step = 1 if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else -1
        self._session.tasks.read(
            "table",
            lambda _: rows[np.argsort(order(rated, rows), kind="stable")[::step]],
            lambda nodes: self._show(rated, nodes),
        )

    def _show(self, rated: RatedGraph, nodes: Rows) -> None:
        place, self._is_syncing = self.verticalScrollBar().value(), True
        self.listing.beginResetModel()
        self.listing.rated, self.listing.nodes = rated, nodes
        self.listing.endResetModel()
        self._is_syncing = False
        self.verticalScrollBar().setValue(place)
        self._show_selection()
        if self._wants_first:
            self._wants_first = False
            self.selectRow(0)

    def _share_selection(self) -> None:
        if not self._is_syncing:
            spans = (
                self.listing.nodes[span.top() : span.bottom() + 1]
                for span in self.selectionModel().selection().toList()
            )
            self._is_syncing = True
            self._state.select(
                [key for span in spans for key in self.listing.rated.graph.keys(span)], reveal=True
            )
            self._is_syncing = False

    def _show_selection(self) -> None:
        model = self.listing
        if self._is_syncing or not self.isVisible() or not len(model.nodes):
            return
        graph = model.rated.graph
        chosen = graph.mask(graph.rows_of(self._state.selection))[model.nodes]
        edges = (
            np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)[:MOST_RANGES].tolist()
        )
        selection = QItemSelection()
        for first, end in edges:
            selection.select(model.index(first, 0), model.index(end - 1, len(COLUMNS) - 1))
        self._is_syncing = True
        if edges:
            self.selectionModel().setCurrentIndex(
                model.index(edges[0][0], 1), QItemSelectionModel.SelectionFlag.NoUpdate
            )
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_syncing = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.node_opened.emit()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(event.globalPos())

    def keyboardSearch(self, text: str) -> None:
        """Letters are shortcuts here."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._state.shown.any():
            paint_advice(
                self.viewport(), "Nothing matches. Change the search or the filters, or choose Show all."
            )
