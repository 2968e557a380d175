"""A table's sheet, columns, dates and encoding, to be checked and changed before anything is written."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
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
    ElidedLabel,
    button,
    checkbox,
    column,
    framed,
    label,
    named,
    paragraph,
    row,
    say,
    section,
    tooltip,
)
from engramscope.ui.widgets.dialogs import Dialog
from engramscope.ui.widgets.dropdown import Dropdown

_TASK = "table preview"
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


class MappingDialog(Dialog):
    def __init__(self, parent: QWidget, tasks: Tasks, path: Path, verb: str, detail: str) -> None:
        super().__init__(f"{verb} a table", parent)
        self._tasks, self._path = tasks, path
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
        self.problem, self.summary = paragraph(role="error", selectable=True), label(role="strong")
        self.notes = Sentences("Notes")
        self.confirm_button = button(verb, self.accept, "primary")
        self.confirm_button.setDefault(True)
        self._lay_out(ElidedLabel(f"{verb} {path.name}", "headline"), detail)
        self.finished.connect(lambda: tasks.drop(_TASK))
        self._change()

    def _lay_out(self, headline: QWidget, detail: str) -> None:
        form = self._form = QFormLayout(verticalSpacing=4, horizontalSpacing=10)
        form.addRow(label("Sheet"), self.sheet)
        form.setRowVisible(self.sheet, False)
        form.addRow(section("Columns"))
        for field, box in self.fields.items():
            form.addRow(label(field.capitalize()), box)
        form.addRow(section("Spelling"))
        form.addRow(label("Date order"), self.date_order)
        form.addRow(label("Encoding"), self.encoding)
        choices = framed(column(form, None))
        choices.setFixedWidth(_FORM_WIDTH)
        rows = column(self._tabs, self.problem, self.skipping, self.notes, spacing=8)
        rows.setStretch(0, 1)
        foot = row(
            self.summary,
            Activity(self._tasks, can_cancel=False),
            None,
            button("Cancel", self.reject),
            self.confirm_button,
        )
        layout = column(
            column(headline, paragraph(detail, "muted"), spacing=2),
            row(choices, rows, spacing=20),
            foot,
            spacing=10,
            margins=16,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for box in (self.sheet, *self.fields.values(), self.date_order, self.encoding):
            # Qt would set each caption above the middle of its box.
            form.labelForField(box).setMinimumHeight(box.sizeHint().height())
        self.problem.hide()
        self.skipping.hide()
        self.notes.hide()
        self.resize(1080, 600)

    def _choose_column(self, field: str, heading: str) -> None:
        # A column holds one field, so whichever had it gives it up.
        others = {name: each for name, each in self.options.columns.items() if not each or each != heading}
        self._change(columns={**others, field: heading})

    def _change(self, **choices: Any) -> None:
        self.options = options = replace(self.options, **choices)
        path = self._path
        self.confirm_button.setEnabled(False)
        self.summary.hide()
        self._tasks.read(
            _TASK,
            lambda progress: preview_table(path, options, progress),
            self._show,
            self._show_failure,
            "Checking",
        )

    def _show_failure(self, error: UserError) -> None:
        self._show(TablePreview(problem=error))

    def _show(self, preview: TablePreview) -> None:
        for field, box in self.fields.items():
            _fill(box, [("None", ""), *((heading, heading) for heading in preview.headings)])
            box.setCurrentIndex(preview.columns.get(field, -1) + 1)
            box.setEnabled(bool(preview.headings))
        _fill(self.sheet, [("From the file", None), *((name, name) for name in preview.sheets)])
        self.sheet.setCurrentIndex(max(self.sheet.findData(self.options.sheet), 0))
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
    counts = (
        (preview.nodes[Family.CLAIM], "claim", None),
        (preview.nodes[Family.SOURCE], "source", None),
        (preview.nodes[Family.ENTITY], "subject", None),
        (preview.contradictions, "contradiction", None),
    )
    return listed([counted(*each) for each in counts if each[0]])


def _box(name: str, choices: Mapping[str, str | None], chosen: Callable[[Any], None]) -> QComboBox:
    box = named(Dropdown(), name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    _fill(box, list(choices.items()))
    box.activated.connect(lambda: chosen(box.currentData()))
    return box


def _fill(box: QComboBox, choices: list[tuple[str, str | None]]) -> None:
    box.clear()
    for title, value in choices:
        box.addItem(one_line(title, 40), value)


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
            for number, cell in enumerate(cells[: len(headings)]):
                item = QTableWidgetItem(one_line(cell, 200))
                item.setToolTip(tooltip(cell) if cell else "")
                self.setItem(place, number, item)
        self.resizeColumnsToContents()
        for number in range(len(headings)):
            self.setColumnWidth(number, min(self.columnWidth(number) + 10, _WIDEST))
