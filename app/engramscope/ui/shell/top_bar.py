"""The top bar with its search box and buttons, and the commands for searching and selecting."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu, QPushButton

from engramscope.analysis.query import FIELDS
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.stores.neo4j.search_index import STATE_SENTENCES, WHAT_IT_DOES, IndexState
from engramscope.ui.commands import Command, Commands
from engramscope.ui.session.session import Session
from engramscope.ui.session.state import ViewState
from engramscope.ui.shell.workbench import Slot, Workbench
from engramscope.ui.tasks import Failed
from engramscope.ui.theme import icon
from engramscope.ui.widgets.basics import row, set_role, tool, tooltip
from engramscope.ui.widgets.dialogs import Question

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


def install_search_index(bench: Workbench) -> None:
    """Offers the search index of a large Neo4j database, and creates it only if the analyst agrees."""
    session, toast = bench.session, bench.toast
    index = session.workspace.store.search_index if session.can_write and session.workspace.coverage else None

    def look(then: Callable[[IndexState], None], failed: Failed | None = None) -> None:
        if index:
            session.tasks.read("index state", lambda _: index.state(), then, failed)

    def offer(state: IndexState) -> None:
        if state is IndexState.ABSENT:
            toast.tell("That search read the whole database.", ("Speed it up…", lambda: ask(state)))

    def ask(state: IndexState) -> None:
        assert index
        if state in (IndexState.ABSENT, IndexState.FAILED):
            question, verb = "Create a search index?", "Create"
            detail, change = WHAT_IT_DOES, index.create
        else:
            question, verb = "Remove the search index?", "Remove"
            detail, change = STATE_SENTENCES[state], index.drop

        def work(progress: Progress) -> str:
            change(progress)
            return STATE_SENTENCES[index.state()]

        def start() -> None:
            # This runs as a read: the server builds the index, so corrections and closing need not wait.
            session.tasks.read("search index", work, toast.tell, give_up, "Changing the search index")

        Question(bench, question, detail, {verb: start}).open()

    def give_up(error: UserError) -> None:
        if isinstance(error, Cancelled):
            toast.tell("Stopped waiting. Neo4j goes on with whatever it had begun.")
        else:
            toast.complain(error)

    command = Command("search_index", "Search index…", "File/use", lambda: look(ask), enabled=lambda: index)
    bench.commands.add(command)
    once = Qt.ConnectionType.SingleShotConnection
    session.fetcher.searched_slowly.connect(lambda: look(offer, lambda _: None), once)
