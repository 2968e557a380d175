"""Lists the shown nodes in a sortable table, which shares its selection and filters with the canvas."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QToolButton,
)

from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.relevance import LEAST_LIKENESS
from engramscope.atomic_files import write_whole
from engramscope.memory.columns import Rows
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted, one_line
from engramscope.ui.commands import INTERNAL, KEYS_ONLY, Command
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.table.columns import COLUMNS, RATING, TEXT, TableColumn, constant_titles, with_own_columns
from engramscope.ui.theme import icon, theme
from engramscope.ui.widgets.basics import literal, named, set_role, tooltip
from engramscope.ui.widgets.dialogs import choose_file_to_save
from engramscope.ui.widgets.lists import NO_PARENT, Index, paint_advice
from engramscope.ui.widgets.nodes import CHIP_HEIGHT, CHIP_WIDTH, paint_chip
from engramscope.ui.widgets.wrapped_text import WrappedText
from engramscope.workspace.contents import read_own_columns

MOST_RANGES = 2000
"""Qt's selection slows with every range of rows, so only this many ranges are shown as selected."""
_PADDING = 7
_TEXT_SHARE, _LEAST_TEXT_SHARE = 0.44, 0.33
"""The Text column keeps the first share of the width, or the second to make room for the user's columns."""
_NARROW_TEXT = 290
"""Rows get a third line if the Text column is narrower than this many pixels."""


class NodeTableModel(QAbstractTableModel):
    rated: RatedGraph
    nodes: Rows = np.zeros(0, np.intp)
    columns: Sequence[TableColumn] = COLUMNS
    query = Query(())
    lines = 2

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.nodes)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return one_line(self.columns[section].title) if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Gives only tooltips and accessible text, since the delegate paints the cells."""
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = "\n".join(filter(None, [self._text(index), self.hit_elsewhere(index)]))
        return text and tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else one_line(text, 240)

    def _text(self, index: Index) -> str:
        return self.columns[index.column()].text(self.rated, int(self.nodes[index.row()]))

    def hit_elsewhere(self, index: Index) -> str:
        """Says where the search matched the node, if that was not in its text."""
        if self.columns[index.column()] is not TEXT:
            return ""
        return " · ".join(map(str, self.query.hits_elsewhere(self.rated, int(self.nodes[index.row()]))))

    def indent(self, index: Index) -> int:
        """Returns the room for a source's or subject's mark, which precedes its text if Rating is hidden."""
        is_unmarked = self.columns[index.column()] is TEXT and RATING not in self.columns
        return CHIP_WIDTH if is_unmarked and not self.rated.graph.statements[self.nodes[index.row()]] else 0

    def wrapped(self, index: Index, option: QStyleOptionViewItem) -> WrappedText:
        column = self.columns[index.column()]
        sought = [] if column.field is None else self.query.sought(column.field)
        lines = 1 if self.hit_elsewhere(index) else self.lines
        width = option.rect.width() - 2 * _PADDING - self.indent(index)
        return WrappedText(self._text(index), option.font, width, lines, sought)


class _CellPainter(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model, cell = index.model(), option.rect
        assert isinstance(model, NodeTableModel)
        node, column = int(model.nodes[index.row()]), model.columns[index.column()]
        chip = QRectF(cell.x(), cell.center().y() - 8, CHIP_WIDTH, CHIP_HEIGHT)
        if column is RATING:
            paint_chip(painter, chip.translated(12, 0), model.rated, node)
            return
        if indent := model.indent(index):
            paint_chip(painter, chip.translated(2, 0), model.rated, node)
        text = model.wrapped(index, option)
        colour = theme().text if column is TEXT and not model.rated.graph.retired[node] else theme().muted
        left, top = cell.x() + _PADDING + indent, cell.y() + (cell.height() - text.height) // 2
        if hit := model.hit_elsewhere(index):
            width = cell.width() - 2 * _PADDING - indent
            below = WrappedText(hit, option.font, width, model.lines - 1, model.query.sought())
            top -= below.height // 2
            below.paint(painter, left, top + text.height, theme().muted)
        text.paint(painter, left, top, colour)


class NodeTable(QTableView):
    node_opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._is_syncing = self._is_sizing = self._wants_first = False
        self._sorted_by, self._is_falling = RATING.title, False
        self._own: dict[str, dict[str, str]] = {}
        self._own_read: set[str] = set()
        self._columns: tuple[TableColumn, ...] = COLUMNS
        self._constant: set[str] = set()
        """The columns with these titles are the same on every row."""
        self._widths: dict[str, int] = {}
        """The analyst has set these widths, which are kept by the column's title."""
        self.listing = NodeTableModel(self)
        self.setModel(self.listing)
        self.setAccessibleName("Table of the memory")
        self.setItemDelegate(_CellPainter(self))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self._set_up_header()
        self.doubleClicked.connect(self.node_opened)
        self.selectionModel().selectionChanged.connect(self._share_selection)
        self._state.shown_changed.connect(self._fill)
        self._state.graph_changed.connect(self._read_own_columns)
        self._state.selection_changed.connect(self._show_selection)

    def _set_up_header(self) -> None:
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        # Sharing the table's selection would make the header look at every row each time it paints.
        header.setSelectionModel(QItemSelectionModel(self.listing, header))
        header.setSortIndicatorShown(True)
        header.sectionClicked.connect(lambda place: self.sort_by(self.listing.columns[place].title))
        header.sectionResized.connect(self._note_width)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(lambda: self.choose_columns())
        self._chooser = named(QToolButton(self), "Choose the columns")
        self._chooser.setIcon(icon("columns"))
        self._chooser.setToolTip("Choose the columns")
        self._chooser.clicked.connect(lambda: self.choose_columns())
        set_role(self._chooser, "corner")

    def start_at_the_top(self) -> None:
        self._wants_first = True
        self._fill()

    def sort_by(self, title: str) -> None:
        """Sorts by the column with this title. Sorting by the same column again reverses the order."""
        self._is_falling = title == self._sorted_by and not self._is_falling
        self._sorted_by = title
        self._fill()

    def choose_columns(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        chosen, shown = self._session.settings.table_columns, {each.title for each in self.listing.columns}
        for title in (each.title for each in self._columns if each is not TEXT):
            remark = "\tthe same throughout" if title in self._constant else ""
            action = menu.addAction(literal(one_line(title, 40)) + remark)
            action.setCheckable(True)
            action.setChecked(title in shown)
            action.triggered.connect(partial(self._choose, chosen | {title: title not in shown}))
        menu.addSeparator()
        menu.addAction("Show those that vary").triggered.connect(partial(self._choose, {}))
        menu.popup(self._chooser.mapToGlobal(self._chooser.rect().bottomLeft()))

    def _choose(self, chosen: dict[str, bool], is_checked: bool = False) -> None:
        self._session.remember(table_columns=chosen)
        self._fill()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._fill()
        self._read_own_columns()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent):
            self._size_columns()
        return super().viewportEvent(event)

    def _read_own_columns(self) -> None:
        if not self.isVisible():
            return
        graph, workspace = self._state.graph, self._session.workspace
        keys = [key for key in graph.keys(graph.is_a(Family.CLAIM)) if key not in self._own_read]

        def add(found: dict[str, dict[str, str]]) -> None:
            self._own_read.update(keys)
            if found:
                for heading, cells in found.items():
                    self._own[heading] = self._own.get(heading, {}) | cells
                self._columns = with_own_columns(self._own)
                self._fill()

        def give_up(error: UserError) -> None:
            """Shows no error: the banner reports a lost connection, and the next graph change retries."""
            if isinstance(error, Cancelled):
                self._own_read.update(keys)

        if keys:
            work = partial(read_own_columns, workspace, keys)
            self._session.tasks.read("own columns", work, add, give_up, "Reading your own columns")

    def _fill(self) -> None:
        if not self.isVisible():
            return
        rated, rows, columns = self._state.rated, self._state.shown, self._columns
        query, is_falling = Query.parse(self._state.filters.search), self._is_falling
        sorting = next(each for each in columns if each.title == self._sorted_by)
        # A search by meaning puts the nearest first, unless the analyst has chosen an order.
        related = self._state.related if sorting is RATING and not is_falling else {}

        def work(_: object) -> tuple[Rows, set[str]]:
            nodes = sorting.order(rated, np.flatnonzero(rows), is_falling=is_falling)
            if related:
                likeness = np.array([related.get(key, 0) for key in rated.graph.keys(nodes)])
                has_words = query.mask(rated)[nodes]
                nodes = nodes[np.argsort(-likeness - LEAST_LIKENESS * has_words, kind="stable")]
            return query.named_first(rated.graph, nodes), constant_titles(rated, columns)

        def show(outcome: tuple[Rows, set[str]]) -> None:
            nodes, self._constant = outcome
            chosen = self._session.settings.table_columns
            shown = [each for each in columns if chosen.get(each.title, each.title not in self._constant)]
            self._show(rated, nodes, shown, query)

        self._session.tasks.read("table", work, show)

    def _show(self, rated: RatedGraph, nodes: Rows, columns: list[TableColumn], query: Query) -> None:
        model, self._is_syncing = self.listing, True
        place = self.verticalScrollBar().value() if query == model.query else 0
        model.beginResetModel()
        model.rated, model.nodes, model.columns, model.query = rated, nodes, columns, query
        model.endResetModel()
        self._is_syncing = False
        self.horizontalHeader().setSortIndicator(
            next((place for place, each in enumerate(columns) if each.title == self._sorted_by), -1),
            Qt.SortOrder.DescendingOrder if self._is_falling else Qt.SortOrder.AscendingOrder,
        )
        self._size_columns()
        self.verticalScrollBar().setValue(place)
        self._show_selection()
        if self._wants_first:
            self._wants_first = False
            self.selectRow(0)

    def _size_columns(self) -> None:
        """Gives Text the width that the other columns leave. Columns that would squeeze it need scrolling."""
        header, room = self.horizontalHeader(), self.viewport().width()
        columns, self._is_sizing = self.listing.columns, True
        widths = [self._widths.get(each.title, each.width) for each in columns]
        if TEXT.title not in self._widths:
            shares = [_LEAST_TEXT_SHARE if each.is_own else _TEXT_SHARE for each in columns]
            left = zip((room - taken for taken in accumulate(widths)), shares, strict=True)
            enough = [rest for rest, share in left if rest >= room * share]
            widths[columns.index(TEXT)] = min(enough, default=room)
        has_hits_elsewhere = any(map(self._state.rated.other_texts.holding, self.listing.query.sought()))
        self.listing.lines = 3 if has_hits_elsewhere or widths[columns.index(TEXT)] < _NARROW_TEXT else 2
        self.verticalHeader().setDefaultSectionSize(self.listing.lines * self.fontMetrics().height() + 7)
        for place, width in enumerate(widths):
            header.resizeSection(place, width)
        self._is_sizing = False
        side = header.sizeHint().height() - 1
        self._chooser.setGeometry(room - side, 0, side, side)
        self._chooser.raise_()

    def _note_width(self, place: int, old: int, width: int) -> None:
        if not (self._is_sizing or self._is_syncing):
            self._widths[self.listing.columns[place].title] = width

    def _share_selection(self) -> None:
        if not self._is_syncing:
            model, spans = self.listing, self.selectionModel().selection().toList()
            rows = (model.nodes[span.top() : span.bottom() + 1] for span in spans)
            self._is_syncing = True
            self._state.select([key for each in rows for key in model.rated.graph.keys(each)], reveal=True)
            self._is_syncing = False

    def _show_selection(self) -> None:
        model = self.listing
        if self._is_syncing or not self.isVisible() or not len(model.nodes):
            return
        graph = model.rated.graph
        chosen = graph.mask(graph.rows_of(self._state.selection))[model.nodes]
        changes = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
        edges = changes.reshape(-1, 2)[:MOST_RANGES].tolist()
        selection = QItemSelection()
        for first, end in edges:
            selection.select(model.index(first, 0), model.index(end - 1, len(model.columns) - 1))
        self._is_syncing = True
        if edges:
            current = model.index(edges[0][0], max(0, self.columnAt(0)))
            self.selectionModel().setCurrentIndex(current, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_syncing = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.node_opened.emit()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, text: str) -> None:
        """Turns off Qt's type-ahead search, because letters are shortcuts here."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._state.shown.any():
            advice = self.listing.query.advice or "Change the search or the filters, or choose Show all."
            paint_advice(self.viewport(), f"Nothing matches. {advice}")


def install_table(bench: Workbench) -> None:
    state, table = bench.session.state, NodeTable(bench.session)

    def in_table(name: str, title: str, menu: str, act: Callable[[], None]) -> Command:
        def run() -> None:
            bench.turn_to(table)
            act()

        return Command(name, title, menu, run)

    def sorting(title: str) -> Command:
        name = title.lower()
        return in_table(f"sort_{name}", f"Sort the table by {name}", KEYS_ONLY, partial(table.sort_by, title))

    def ask_where() -> None:
        save = partial(_save, bench.session, table)
        choose_file_to_save(bench, "Export the table", "claims.csv", ["CSV (*.csv)"], save)

    def open_row() -> None:
        if state.current is not None and state.graph.family(state.current) is Family.ENTITY:
            bench.commands.run("open_dossier")
        else:
            bench.commands.run("graph")
            state.select(state.selection, reveal=True)

    bench.add_view(Pane("table", "Table", table, "T"))
    bench.commands.add(
        *(sorting(each.title) for each in COLUMNS),
        in_table("table_columns", "Choose the table's columns", KEYS_ONLY, table.choose_columns),
        in_table("show_results", "Go to the first result", INTERNAL, table.start_at_the_top),
        Command("export_table", "Export the table…", "File/use", ask_where),
    )
    bench.offer_context_menu(table)
    table.node_opened.connect(open_row)


def _save(session: Session, table: NodeTable, path: Path) -> None:
    rated = session.state.rated
    rows: Rows = np.flatnonzero(session.state.shown)
    if table.isVisible():  # Out of sight, it does not keep up with the filters.
        rated, rows = table.listing.rated, table.listing.nodes

    def work(progress: Progress) -> str:
        from engramscope.workspace.exports.claims_table import claims_table  # Loads all of `wiki`.

        claims = claims_table(session.workspace, rated, rows, progress=progress)
        write_whole(path, claims.text.encode())
        return f"Saved {counted(claims.claims, 'claim')} to {path}. {claims.left_out}".strip()

    session.tasks.save(path, work, session.told.emit, "Saving the table")
