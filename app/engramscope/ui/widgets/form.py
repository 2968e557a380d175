"""The fields of a correction."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask
from engramscope.ui.widgets.basics import column, label, set_role
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.ui.widgets.lists import Line, LineList, ListSearch

Values = Mapping[str, Any]


class Form(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], Any]] = {}
        self._wanted: dict[str, str] = {}
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    @property
    def values(self) -> Values:
        """Empty fields are left out."""
        return {name: value for name, read in self._readers.items() if (value := read())}

    @property
    def lacking(self) -> dict[str, str]:
        """The required fields that are empty, each with what to ask for."""
        values = self.values
        return {name: request for name, request in self._wanted.items() if name not in values}

    def text(self, name: str, title: str, hint: str = "", *, wanted: str = "") -> None:
        field = QLineEdit(placeholderText=hint, maxLength=1_000_000)
        field.textChanged.connect(self.changed)
        self.add(name, title, field, lambda: field.text().strip(), wanted)

    def lines(self, name: str, title: str, start: str = "", hint: str = "", *, wanted: str = "") -> None:
        field = QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
        field.setPlainText(start)
        field.setFixedHeight(field.fontMetrics().height() * 3 + 20)
        field.textChanged.connect(self.changed)
        self.add(name, title, field, lambda: field.toPlainText().strip(), wanted)

    def choice(self, name: str, title: str, options: Mapping[str, str], start: str | None = None) -> None:
        field = Dropdown()
        for value, text in options.items():
            field.addItem(text, value)
        field.setCurrentIndex(max(0, field.findData(start)))
        field.currentIndexChanged.connect(self.changed)
        self.add(name, title, field, field.currentData)

    def node(
        self, name: str, title: str, rated: RatedGraph, among: Mask, start: int | None, *, wanted: str
    ) -> None:
        field = NodePicker(rated, among, start)
        field.changed.connect(self.changed)
        self.add(name, title, field, lambda: field.key, wanted)

    def add(self, name: str, title: str, field: QWidget, read: Callable[[], Any], wanted: str = "") -> None:
        field.setAccessibleName(title)
        self._layout.addRow(label(title, "muted"), field)
        self.fields[name], self._readers[name] = field, read
        if wanted:
            self._wanted[name] = wanted


class NodePicker(QWidget):
    """Search among some of the nodes, and choose one."""

    changed = Signal()

    def __init__(self, rated: RatedGraph, among: Mask, start: int | None) -> None:
        super().__init__()
        self._rated, self._among = rated, among
        self._list = LineList("Candidates", lines=1)
        self._list.setFixedHeight(self._list.row_height * 4 + 4)
        self.search = ListSearch(self._list, "Search, then ↑ ↓ to choose")
        self.search.textChanged.connect(lambda: self._fill(None))
        self._list.moved_to.connect(self.changed)
        set_role(self._list, "boxed")
        self.setLayout(column(self.search, self._list, spacing=4))
        self.setFocusProxy(self.search)
        self._fill(start)

    @property
    def key(self) -> str | None:
        return None if self._list.current is None else self._rated.graph.key(self._rows[self._list.current])

    def _fill(self, first: int | None) -> None:
        rated, query = self._rated, self.search.text().strip()
        rows = np.flatnonzero(self._among & rated.search_index.matches(query) if query else self._among)
        self._rows = rows = rows if first is None else np.concatenate([[first], rows[rows != first]])
        current = 0 if query or first is not None else None
        self._list.fill(
            len(rows),
            lambda i: Line(rated.graph.text(rows[i]), node=(rated, rows[i])),
            "Nothing matches.",
            current,
        )
        self.changed.emit()
