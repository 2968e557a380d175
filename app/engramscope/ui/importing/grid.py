"""The first rows of a table, for looking at."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from engramscope.importers.table.dates import When
from engramscope.importers.table.preview import TablePreview
from engramscope.importers.table.statements import Statement
from engramscope.memory.times import epoch, show_time
from engramscope.memory.vocabulary import Kind
from engramscope.memory.wording import one_line
from engramscope.ui.widgets.basics import tooltip

_MOST_COLUMNS, _WIDEST = 60, 260


def as_understood(preview: TablePreview) -> tuple[list[str], list[list[str]]]:
    meanings: dict[str, tuple[set[str], Callable[[Statement], str]]] = {
        "Claim": ({"claim"}, lambda row: row.claim),
        "Source": ({"source"}, lambda row: _several(each.source for each in row.attributions)),
        "Rating": (
            {"rating", "reliability", "credibility", "source"},
            lambda row: preview.ratings.get(row.line, ""),
        ),
        "Kind": ({"kind"}, lambda row: str(Kind.FACT if row.kind is None else row.kind)),
        "Date": ({"date"}, lambda row: _spelled_out(row.when) if row.when else ""),
        "Entities": ({"entities"}, lambda row: _several(row.entities)),
        "Agent": ({"agent", "source_agents"}, lambda row: _several(each.agent for each in row.attributions)),
        "Id": ({"id"}, lambda row: row.id),
        "Contradicts": ({"contradicts"}, lambda row: row.contradicts),
        "Status": ({"status"}, lambda row: row.status or "active"),
    }
    shown = {title: show for title, (fields, show) in meanings.items() if fields & preview.columns.keys()}
    return list(shown), [[show(row) for show in shown.values()] for row in preview.statements]


def _several(names: Iterable[str]) -> str:
    return " · ".join(dict.fromkeys(filter(None, names)))


def _spelled_out(when: When) -> str:
    """The month is given by name, which shows at a glance whether the order is right."""
    words = show_time(epoch(when.time)).split()
    return " ".join({"day": words[:3], "month": words[1:3], "year": words[2:3]}.get(when.precision, words))


class Grid(QTableWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setStyleSheet("::section { padding-left: 3px; }")

    def fill(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        headings = headings[:_MOST_COLUMNS]
        self.clear()
        self.setColumnCount(len(headings))
        self.setRowCount(len(rows))
        self.setHorizontalHeaderLabels(headings)
        for place, cells in enumerate(rows):
            for column, cell in enumerate(cells[: len(headings)]):
                item = QTableWidgetItem(one_line(cell, 200))
                item.setToolTip(tooltip(cell) if cell else "")
                self.setItem(place, column, item)
        self.resizeColumnsToContents()
        for column in range(len(headings)):
            self.setColumnWidth(column, min(self.columnWidth(column) + 10, _WIDEST))
