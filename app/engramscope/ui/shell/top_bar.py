"""The top bar with its search box and buttons, and the commands for searching and selecting."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu, QPushButton

from engramscope.analysis.query import FIELDS
from engramscope.ui.commands import Command, Commands
from engramscope.ui.session.session import Session
from engramscope.ui.session.state import ViewState
from engramscope.ui.shell.workbench import Slot, Workbench
from engramscope.ui.theme import icon
from engramscope.ui.widgets.basics import row, set_role, tool, tooltip

_SYNTAX = 'Words, "a phrase", -word to leave out, and this OR that.'
_HINT = 'Search words, "a phrase", -word, about:name, source:name   ( / )'


class SearchBox(QLineEdit):
    left_for_results = Signal()

    def __init__(self, state: ViewState) -> None:
        super().__init__(placeholderText=_HINT)
        set_role(self, "search")
        self._state = state
        self.setAccessibleName("Search")
        fields = (f"{name}: {field.takes}" for name, field in FIELDS.items())
        self.setToolTip(tooltip("\n".join([_SYNTAX, *fields])))
        self.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.textChanged.connect(lambda text: state.change_filters(search=text))
        state.shown_changed.connect(self._follow_filters)

    def take_focus(self) -> None:
        self.setFocus()
        self.selectAll()

    def _follow_filters(self) -> None:
        if self.text() != self._state.filters.search:
            self.setText(self._state.filters.search)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.left_for_results.emit()
        else:
            super().keyPressEvent(event)


class TopBar(QFrame):
    """Shows each button only while the open memory has a use for it. Its shortcut works even when hidden."""

    def __init__(self, search: SearchBox, commands: Commands, session: Session) -> None:
        super().__init__()
        self._session = session
        export, formats = QPushButton("Export ▾"), QMenu(self)
        formats.addActions([commands[name] for name in ("export", "report", "export_table")])
        export.setMenu(formats)
        back = tool(commands["back"])
        left = {name: tool(commands[name], with_text=True) for name in ("filters", "timeline", "as_of")}
        right = {name: tool(commands[name]) for name in ("undo", "redo", "refresh", "palette")}
        self.tools = {"back": back, **left, **right}
        layout = row(
            back, search, *left.values(), None, *right.values(), export, spacing=4, margins=(8, 2, 8, 6)
        )
        layout.setStretchFactor(search, 100)
        search.setMaximumWidth(520)
        self.setLayout(layout)
        set_role(self, "bar")
        session.state.graph_changed.connect(self._show_useful_buttons)
        session.journal_changed.connect(self._show_useful_buttons)
        self.tools["timeline"].toggled.connect(self._show_useful_buttons)
        self._show_useful_buttons()

    def _show_useful_buttons(self) -> None:
        session, graph = self._session, self._session.state.today.graph
        has_dates = not np.isnan(np.fmax(graph.nodes.learned, graph.nodes.occurred)[graph.statements]).all()
        can_write = not session.workspace.store.read_only
        uses = {
            "timeline": has_dates or self.tools["timeline"].isChecked(),
            "as_of": has_dates or session.journal.entries,
            "undo": can_write and session.journal.next_to_undo(),
            "redo": can_write and session.journal.next_to_redo(),
            # Nobody else writes to a working copy, and changes to its original file are loaded automatically.
            "refresh": not session.is_a_copy,
        }
        for name, has_use in uses.items():
            self.tools[name].setVisible(bool(has_use))


def install_top_bar(bench: Workbench) -> None:
    state = bench.session.state
    search = SearchBox(state)

    def escape() -> None:
        """Clears the search or else the selection, hides the toast, and gives the view the keyboard focus."""
        if search.hasFocus() or (search.text() and not state.selection):
            search.clear()
        elif bench.keys_move_the_selection:
            state.select(())
        bench.toast.hide()
        bench.focus_view()

    def select_all() -> None:
        state.select(state.graph.keys(state.shown))

    def copy_ids() -> None:
        QGuiApplication.clipboard().setText("\n".join(state.selection))

    bench.commands.add(
        Command("search", "Search", "Edit/select", search.take_focus, "/; Ctrl+F"),
        Command("select_all", "Select all that is shown", "Edit/select", select_all, "Ctrl+A"),
        Command("copy_ids", "Copy the ids", "Edit/select", copy_ids, "Ctrl+Shift+C", lambda: state.selection),
        Command("escape", "Clear the search or the selection", "Edit/select", escape, "Esc"),
    )
    bench.share(search)
    bench.put(Slot.TOP, TopBar(search, bench.commands, bench.session))
    search.left_for_results.connect(lambda: bench.commands.run("show_results"))
