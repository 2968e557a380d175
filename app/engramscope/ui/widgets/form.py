"""The form that holds a correction's fields, and the field for picking a node."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from engramscope.analysis.dossiers import show_moment
from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.relevance import most_alike_first
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.text import same_text_key
from engramscope.memory.vocabulary import Family
from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.basics import caption, captioned, column, named
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.ui.widgets.lists import Line, LineList, ListSearch

Values = Mapping[str, Any]
_ALIKE_HINT = "The most alike come first. Search, or ↑ ↓ to choose"
_MOST_SUGGESTED = 5
_GAP = 4
"""Rows get this much extra height, which keeps their chips from touching."""


class Form(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], Any]] = {}
        self._wanted: dict[str, str] = {}
        self.grows = False
        """This is True if a field has a list, which should get any spare height."""
        self._layout = captioned({})
        self.setLayout(self._layout)

    @property
    def values(self) -> Values:
        """Returns each field's value by its name, leaving out empty and hidden fields."""
        shown = (name for name, field in self.fields.items() if self._layout.isRowVisible(field))
        return {name: value for name in shown if (value := self._readers[name]())}

    @property
    def lacking(self) -> dict[str, str]:
        """Maps each required field that is empty to the words that ask the analyst for it."""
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
        field = Dropdown(title, [(text, value) for value, text in options.items()], start)
        field.currentIndexChanged.connect(self.changed)
        self.add(name, title, field, field.currentData)

    def node(
        self,
        name: str,
        title: str,
        rated: RatedGraph,
        among: Mask,
        like: int,
        start: int | None,
        *,
        wanted: str,
    ) -> None:
        field = NodePicker(rated, np.flatnonzero(among), _ALIKE_HINT, like, start)
        field.changed.connect(self.changed)
        self.add(name, title, field, lambda: field.key, wanted, grows=True)

    def name(
        self, name: str, title: str, rated: RatedGraph, among: Rows, hint: str, *, wanted: str = ""
    ) -> "NodePicker":
        field = NodePicker(rated, among, hint)
        field.changed.connect(self.changed)
        self.add(name, title, field, lambda: field.named, wanted)
        return field

    def add(
        self,
        name: str,
        title: str,
        field: QWidget,
        read: Callable[[], Any],
        wanted: str = "",
        grows: bool = False,
    ) -> None:
        """Adds a field. One that `grows` has no caption, and gets the whole width and the spare height."""
        if grows:
            self._layout.addRow(named(field, title))
            field.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
            self.grows = True
        else:
            self._layout.addRow(caption(title), named(field, title))
        self.fields[name], self._readers[name] = field, read
        if wanted:
            self._wanted[name] = wanted

    def prepare(self, tasks: Tasks) -> None:
        """Works out each node picker's choices in the background, since that is slow in a large memory."""
        for name, field in self.fields.items():
            if isinstance(field, NodePicker):
                field.prepare(tasks, f"choices of {name}")

    def show_fields(self, names: Iterable[str], are_shown: bool) -> None:
        for name in names:
            self._layout.setRowVisible(self.fields[name], are_shown)


class Named(NamedTuple):
    text: str
    key: str | None
    """If a node already has this name, this is its key."""


class NodePicker(QWidget):
    """Lets the analyst search some of the nodes and choose one.

    With `like`, it lists the nodes most like that row first, and selects the best match of a search.
    Without it, the field takes a name that may be new: it suggests matches during typing, and selects none.
    """

    changed = Signal()

    def __init__(
        self, rated: RatedGraph, among: Rows, hint: str, like: int | None = None, start: int | None = None
    ) -> None:
        super().__init__()
        self._rated, self._like, self._candidates = rated, like, among
        self._is_ranked = like is None
        self.list = LineList("Candidates", lines=1, role="boxed")
        self.list.verticalHeader().setDefaultSectionSize(self.list.row_height + _GAP)
        self.search = ListSearch(self.list, hint)
        self.search.textChanged.connect(lambda: self._fill(None))
        if like is None:
            self.list.moved_to.connect(self._take_name)
            self.list.clicked.connect(self.list.hide)
            self.search.installEventFilter(self)
        else:
            self.list.setMinimumHeight(self.list.row_height * 4 + 4)
        self.list.moved_to.connect(self.changed)
        self.setLayout(column(self.search, self.list, spacing=4))
        self.setFocusProxy(self.search)
        self._fill(start)

    def prepare(self, tasks: Tasks, task: str) -> None:
        rated, like, candidates = self._rated, self._like, self._candidates
        if like is None:
            tasks.read(task, lambda _: self._keys_by_name, lambda _: None)
        else:
            tasks.read(task, lambda _: most_alike_first(rated, like, candidates), self._show_ranked)

    @property
    def key(self) -> str | None:
        return None if self.list.current is None else self._rated.graph.key(self._rows[self.list.current])

    @property
    def named(self) -> Named | None:
        text = self.search.text().strip()
        return Named(text, self.key or self._keys_by_name.get(same_text_key(text))) if text else None

    @property
    def is_new(self) -> bool:
        return self.named is not None and self.named.key is None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Lets Esc close the suggestions and Return accept the chosen one, before the dialog sees the key."""
        accepts = self.key is not None and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if self._like is None and self.list.isVisible() and (accepts or event.key() == Qt.Key.Key_Escape):
            self.list.hide()
        else:
            super().keyPressEvent(event)

    @cached_property
    def _keys_by_name(self) -> dict[str, str]:
        """Maps names and aliases to keys. A name beats an alias, and otherwise the first candidate wins."""
        graph, among = self._rated.graph, self._candidates
        keys: dict[str, str] = {}
        for key, text in zip(graph.keys(among), graph.nodes.text[among].tolist(), strict=True):
            keys.setdefault(same_text_key(text), key)
        for row in among[graph.nodes.aliases[among].astype(bool)].tolist():
            for alias in graph.nodes.aliases[row]:
                keys.setdefault(same_text_key(alias), graph.key(row))
        return keys

    def _take_name(self, place: int) -> None:
        with QSignalBlocker(self.search):
            self.search.setText(" ".join(self._rated.graph.text(self._rows[place]).split()))
        self._suggest()

    def _suggest(self) -> None:
        """Floats the list over the fields below, since the fullest dialogs have no room for it."""
        window, height = self.window(), (self.list.row_height + _GAP) * min(len(self._rows), _MOST_SUGGESTED)
        corner = self.search.mapTo(window, self.search.rect().bottomLeft())
        self.list.setParent(window)
        self.list.setGeometry(corner.x(), corner.y() + 3, self.search.width(), height + 4)
        self.list.show()
        self.list.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.list.hide()
        return False

    def _show_ranked(self, candidates: Rows) -> None:
        self._candidates, self._is_ranked = candidates, True
        self._fill(None if self.list.current is None else int(self._rows[self.list.current]))

    def _fill(self, first: int | None) -> None:
        rated, query = self._rated, Query.parse(self.search.text())
        rows = self._candidates if self._is_ranked else self._candidates[:0]
        if self._is_ranked:
            rows = query.named_first(rated.graph, rows[query.mask(rated)[rows]])
        self._rows = rows = rows if first is None else np.concatenate([[first], rows[rows != first]])
        current = 0 if self._like is not None and (query.clauses or first is not None) else None

        def line(place: int) -> Line:
            graph, node = rated.graph, rows[place]
            day = show_moment(graph, node) if graph.family(node) is Family.CLAIM else ""
            return Line(graph.text(node), node=(rated, node), aside=day)

        advice = query.advice or "Nothing matches." if self._is_ranked else "Finding the most alike…"
        self.list.fill(len(rows), line, advice, current)
        if self._like is None:
            self.list.hide()
            if query.clauses and len(rows):
                self._suggest()
        self.changed.emit()
