"""Moving around: focus, expand, hide, pin, paths, back and forward, and saved views."""

from contextlib import suppress
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMenu

from engramscope.analysis.provenance import with_origins
from engramscope.memory.columns import Mask
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted, quoted
from engramscope.profile.settings import View
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command
from engramscope.ui.session.session import Session
from engramscope.ui.shell.palette import PaletteItem
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.widgets.basics import literal
from engramscope.ui.widgets.dialogs import NamePrompt

MOST_REMEMBERED = 100
MOST_SELECTED_KEPT = 5000


class Navigator(QObject):
    moved = Signal()
    redrawn = Signal()
    """The analyst has changed what the graph and the table show."""

    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(session)
        self._session, self._state, self._canvas = session, session.state, canvas
        self._here = self.view()
        self._behind: list[View] = []
        self._ahead: list[View] = []
        # One gesture may change several things, and should be one step back.
        self._noting = QTimer(self, singleShot=True, interval=0)
        self._noting.timeout.connect(self._note_move)
        self._state.selection_changed.connect(self._noting.start)
        self._state.shown_changed.connect(self._noting.start)

    def commands(self) -> list[Command]:
        state = self._state

        def any_selected() -> bool:
            return bool(state.selection)

        return [
            Command(
                "back",
                "Back",
                "Go/history",
                partial(self._retrace, self._behind, self._ahead),
                "Alt+Left; Backspace",
                lambda: self._behind,
                "arrow-left",
            ),
            Command(
                "forward",
                "Forward",
                "Go/history",
                partial(self._retrace, self._ahead, self._behind),
                "Alt+Right",
                lambda: self._ahead,
            ),
            Command("focus", "Focus on the neighbourhood", "View/show", self.focus, "F", any_selected),
            Command(
                "expand",
                "Expand the neighbourhood",
                "View/show",
                self.expand,
                "E",
                lambda: state.selection or state.focus,
            ),
            Command("hide", "Hide", "View/show", self.hide, "H", any_selected),
            Command(
                "path",
                "Show the path between the two",
                "View/show",
                self.show_path,
                "Shift+P",
                lambda: len(state.selection) == 2,
            ),
            Command("pin", "Pin or unpin", "View/show", self.toggle_pin, "Shift+I", any_selected),
            Command("show_all", "Show all", "View/show", self.show_all, "Shift+A"),
            Command("save_view", "Save this view…", "Go/saved", self._ask_for_name, "Ctrl+D"),
        ]

    def view(self) -> View:
        state, camera = self._state, self._canvas.camera
        return View.model_construct(
            filters=state.filters.changed(as_of=None),
            focus=None if state.focus is None else sorted(state.focus),
            hidden=sorted(state.hidden),
            selection=list(state.selection[:MOST_SELECTED_KEPT]),
            camera=(*camera.centre, camera.scale) if camera.has_moved else None,
            colour_by=state.colour_by,
            fold_sources=self._canvas.folding,
        )

    def show(self, view: View) -> None:
        """A view is of no particular day, so the window stays at the one that it shows."""
        filters = view.filters.changed(as_of=self._state.filters.as_of)
        self._state.set_view(
            filters, None if view.focus is None else frozenset(view.focus), frozenset(view.hidden)
        )
        self._state.set_colour_by(view.colour_by)
        self._canvas.set_folding(view.fold_sources)
        self._state.select(view.selection)
        if view.camera:
            self._canvas.camera.look_at(view.camera[:2], view.camera[2])
        else:
            self._canvas.fit()

    def resume(self, view: View) -> None:
        """Start where the analyst left off, with nothing to go back to."""
        self.show(view)
        self._here = self.view()

    def view_entries(self) -> list[PaletteItem]:
        views = self._session.settings.saved_views
        going = [
            PaletteItem(f"Go to the view {quoted(name)}", "", partial(self.show, view))
            for name, view in views.items()
        ]
        return going + [
            PaletteItem(f"Forget the view {quoted(name)}", "", partial(self.forget_view, name))
            for name in views
        ]

    def fill_menu(self, menu: QMenu) -> None:
        menu.clear()
        for title, _, run in self.view_entries():
            menu.addAction(literal(title)).triggered.connect(run)
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def save_view(self, name: str) -> None:
        self._session.remember(saved_views={**self._session.settings.saved_views, name: self.view()})
        self._session.told.emit(
            f"Saved the view {quoted(name)}. It is in the Go menu and the command palette."
        )

    def forget_view(self, name: str) -> None:
        views = self._session.settings.saved_views
        self._session.remember(saved_views={other: view for other, view in views.items() if other != name})

    def focus(self) -> None:
        graph, rows = self._state.graph, self._state.selected_rows
        self._focus_on(graph.touching().reach(rows, 1) | with_origins(graph, rows))

    def expand(self) -> None:
        """Add the selection's neighbours or, when those are all there, everything's."""
        state, near = self._state, self._state.graph.touching()
        if state.focus is None and not state.hidden:
            state.select(state.graph.keys(near.reach(state.selected_rows, 1) & state.shown), reveal=True)
            return
        wider = near.reach(state.selected_rows, 1) | state.in_view
        self._focus_on(wider if (wider != state.in_view).any() else near.reach(np.flatnonzero(wider), 1))

    def hide(self) -> None:
        state = self._state
        state.set_view(state.filters, state.focus, state.hidden | set(state.selection))
        state.select(())

    def show_path(self) -> None:
        state = self._state
        path = state.graph.touching().path(*state.selected_rows.tolist())
        if path:
            self._focus_on(state.graph.mask(path))
            state.select(state.graph.keys(path))
        found = f"The shortest path has {counted(len(path) - 1, 'link')}."
        self._session.told.emit(found if path else "No chain of links joins these two.")

    def toggle_pin(self) -> None:
        arrangement, chosen = self._session.arrangement, frozenset(self._state.selection)
        is_release = chosen <= arrangement.pinned
        arrangement.set_pinned(arrangement.pinned - chosen if is_release else arrangement.pinned | chosen)
        what = self._state.graph.counted(self._state.selected_rows)
        self._session.told.emit(f"{'Unpinned' if is_release else 'Pinned'} {what}.")

    def show_all(self) -> None:
        self._state.show_all()
        self._canvas.fit()

    def _focus_on(self, nodes: Mask) -> None:
        state = self._state
        keys = frozenset(state.graph.keys(nodes))
        # The search that found the node would otherwise grey out its neighbours.
        state.set_view(state.filters.changed(search=""), None if nodes.all() else keys, state.hidden - keys)
        self.redrawn.emit()
        self._canvas.fit()

    def _ask_for_name(self) -> None:
        detail = "Its filters, focus, selection, colours and zoom. Using a name again replaces that view."
        NamePrompt(self._canvas, "Save this view", detail, "Save", self.save_view).open()

    def _note_move(self) -> None:
        was, self._here = self._here, self.view()
        # Typing a search or dragging the time brush is one move, not one for each letter or pixel.
        if _place(was) != _place(self._here):
            self._behind.append(was)
            del self._behind[:-MOST_REMEMBERED]
            self._ahead.clear()
            self.moved.emit()

    def _retrace(self, source: list[View], other: list[View]) -> None:
        other.append(self.view())
        self.show(source.pop())
        self._here = self.view()


def _place(view: View) -> tuple[object, ...]:
    filters = view.filters
    coarse = filters.changed(
        search=bool(filters.search), since=filters.since is None, until=filters.until is None
    )
    return coarse, view.focus, view.hidden, view.selection


def install_navigator(bench: Workbench) -> None:
    session, canvas = bench.session, bench.part(Canvas)
    navigator = Navigator(session, canvas)

    def show_nodes() -> None:
        if bench.current_view.id != "table":
            bench.turn_to(canvas)

    def keep_the_view() -> None:
        # A folder that cannot be written must not keep the window from closing.
        with suppress(UserError):
            session.remember(last_view=navigator.view())

    bench.share(navigator)
    bench.commands.add(*navigator.commands())
    bench.palette_sources.append(navigator.view_entries)
    bench.started.connect(lambda: navigator.resume(session.settings.last_view))
    bench.closing.connect(keep_the_view)
    navigator.moved.connect(bench.commands.refresh)
    navigator.redrawn.connect(show_nodes)
    canvas.node_opened.connect(navigator.focus)
