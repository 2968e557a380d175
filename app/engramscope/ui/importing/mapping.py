"""Lets the analyst check and change a table's sheet, columns, dates and encoding before it is imported."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFormLayout,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QWidget,
)

from engramscope.importers.reading import BadRecord, NeedsChoice, ReadOptions
from engramscope.importers.table.columns import FIELDS
from engramscope.importers.table.dates import ORDERS, When
from engramscope.importers.table.preview import TablePreview, preview_table
from engramscope.importers.table.statements import Statement
from engramscope.memory.errors import UserError
from engramscope.memory.times import epoch, show_time
from engramscope.memory.vocabulary import Family, Kind
from engramscope.memory.wording import counted, listed, one_line
from engramscope.ui.importing.report import Sentences
from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import (
    caption,
    checkbox,
    column,
    default_button,
    framed,
    label,
    row,
    say,
    section,
    tooltip,
)
from engramscope.ui.widgets.dialogs import TaskDialog
from engramscope.ui.widgets.dropdown import Dropdown

_FORM_WIDTH, _NOTES_HEIGHT = 250, 170
_CODE_PAGES = {
    "Western": "cp1252",
    "Western (Mac)": "mac_roman",
    "Western (DOS)": "cp850",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "big5",
}
_MOST_COLUMNS, _WIDEST = 60, 260


class MappingDialog(TaskDialog):
    def __init__(self, parent: QWidget, tasks: Tasks, path: Path, verb: str, detail: str) -> None:
        super().__init__(f"{verb} a table", tasks, parent)
        self._path = path
        self.options = ReadOptions()
        self.fields = {
            field: _box(f"Column for {field}", {"None": ""}, partial(self._choose_column, field))
            for field in FIELDS
        }
        orders = {words.capitalize(): order for order, words in ORDERS.items()}
        self.date_order = _box(
            "Date order", {"From the file": None, **orders}, lambda order: self._change(date_order=order)
        )
        self.encoding = _box(
            "Encoding",
            {"From the file": None, **_CODE_PAGES},
            lambda name: self._change(encoding=name, columns={}),
        )
        self.sheet = _box("Sheet", {}, lambda name: self._change(sheet=name, columns={}))
        self.skipping = checkbox("Skip bad records")
        self.skipping.toggled.connect(lambda is_on: self._change(skip_bad_records=is_on))
        self.understood, self.original = Grid("Rows as understood"), Grid("Rows as in the file")
        self._tabs = QTabWidget()
        self._tabs.addTab(self.understood, "As understood")
        self._tabs.addTab(self.original, "As in the file")
        self.summary, self.notes = label(role="strong"), Sentences("Notes")
        self.confirm_button = default_button(verb, self.accept)
        self._form = self._choices()
        choices = framed(column(self._form, None))
        choices.setFixedWidth(_FORM_WIDTH)
        rows = column(self._tabs, self.problem, self.skipping, self.notes, grow=self._tabs, spacing=8)
        middle = row(choices, rows, spacing=20)
        self.lay_out(
            middle,
            beside=[self.summary, Activity(tasks, can_cancel=False)],
            buttons=[self.confirm_button],
            grow=middle,
            headline=f"{verb} {one_line(path.name, 80)}",
            advice=detail,
        )
        self.skipping.hide()
        self.notes.hide()
        self.resize(1080, 600)
        self._change()

    def _choices(self) -> QFormLayout:
        form = QFormLayout(verticalSpacing=4, horizontalSpacing=10)
        form.addRow(caption("Sheet"), self.sheet)
        form.setRowVisible(self.sheet, False)
        form.addRow(section("Columns"))
        for field, box in self.fields.items():
            form.addRow(caption("Subjects" if field == "entities" else field.capitalize()), box)
        form.addRow(section("Spelling"))
        form.addRow(caption("Date order"), self.date_order)
        form.addRow(caption("Encoding"), self.encoding)
        return form

    def _choose_column(self, field: str, heading: str) -> None:
        # A column holds only one field, so the field that had this column loses it.
        others = {name: each for name, each in self.options.columns.items() if not each or each != heading}
        self._change(columns={**others, field: heading})

    def _change(self, **choices: Any) -> None:
        self.options = replace(self.options, **choices)
        self.confirm_button.setEnabled(False)
        self.summary.hide()
        self.read(partial(preview_table, self._path, self.options), self._show, "Checking")

    def show_failure(self, error: UserError) -> None:
        self._show(TablePreview(problem=error))

    def _show(self, preview: TablePreview) -> None:
        for field, box in self.fields.items():
            box.fill([("None", ""), *_titled(preview.headings)])
            box.setCurrentIndex(preview.columns.get(field, -1) + 1)
            box.setEnabled(bool(preview.headings))
        self.sheet.fill([("From the file", None), *_titled(preview.sheets)], self.options.sheet)
        self._form.setRowVisible(self.sheet, len(preview.sheets) > 1)
        self._form.setRowVisible(self.encoding, not preview.sheets)
        self.skipping.setVisible(self.options.skip_bad_records or isinstance(preview.problem, BadRecord))
        self.date_order.setEnabled("date" in preview.columns)
        self.original.fill(preview.headings, preview.cells)
        self.understood.fill(*as_understood(preview))
        self._tabs.setTabEnabled(0, bool(preview.statements))
        self._tabs.setCurrentIndex(0 if preview.statements else 1)
        problem = preview.problem
        say(self.problem, problem.in_window if isinstance(problem, NeedsChoice) else str(problem or ""))
        self.notes.fill({"Worth checking": preview.notes})
        self.notes.setFixedHeight(min(self.notes.height_of_text(self._tabs.width()), _NOTES_HEIGHT))
        say(self.summary, "" if problem else _summary(preview))
        self.confirm_button.setEnabled(problem is None)


def _summary(preview: TablePreview) -> str:
    counts = {family.noun: preview.nodes[family] for family in (Family.CLAIM, Family.SOURCE, Family.ENTITY)}
    counts["contradiction"] = preview.contradictions
    return listed([counted(count, noun) for noun, count in counts.items() if count])


def _box(name: str, choices: Mapping[str, str | None], chosen: Callable[[Any], None]) -> Dropdown:
    box = Dropdown(name, choices.items())
    box.setSizeAdjustPolicy(Dropdown.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.activated.connect(lambda: chosen(box.currentData()))
    return box


def _titled(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(one_line(name, 40), name) for name in names]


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
        "Subjects": ({"entities"}, lambda row: _several(row.entities)),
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
    """Writes a date with the month's name, which shows at a glance whether day and month were swapped."""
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
            for number, cell in enumerate(cells[: len(headings)]):
                item = QTableWidgetItem(one_line(cell, 200))
                item.setToolTip(tooltip(cell) if cell else "")
                self.setItem(place, number, item)
        self.resizeColumnsToContents()
        for number in range(len(headings)):
            self.setColumnWidth(number, min(self.columnWidth(number) + 10, _WIDEST))
