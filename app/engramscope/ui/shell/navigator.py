"""Adds the commands for moving around: focus, expand, hide, pin, path, back, forward and saved views."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from engramscope.analysis.provenance import with_origins
from engramscope.memory.columns import Mask
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted, quoted
from engramscope.profile.settings import View
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command
from engramscope.ui.shell.palette import PaletteItem
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.widgets.dialogs import NamePrompt

MOST_REMEMBERED = 100
MOST_SELECTED_KEPT = 5000


class _Stop(NamedTuple):
    """A tab and a view that Back or Forward can return to."""

    tab: QWidget
    view: View

    @property
    def place(self) -> tuple[object, ...]:
        """Returns what must differ for a move to count, so that typing or dragging the brush is one move."""
        view, filters = self.view, self.view.filters
        is_bounded = {"since": filters.since is not None, "until": filters.until is not None}
        coarse = filters.changed(search=bool(filters.search), **is_bounded)
        return self.tab, coarse, view.focus, view.hidden, view.selection


class Navigator(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench, self._session, self._state = bench, bench.session, bench.session.state
        self._canvas = bench.part(Canvas)
        self._here: _Stop | None = None
        self._behind: list[_Stop] = []
        self._ahead: list[_Stop] = []
        # One gesture may change several things, so the timer gathers them into one move for Back.
        self._noting = QTimer(self, singleShot=True, interval=0)
        self._noting.timeout.connect(self._note_move)
        for signal in (self._state.selection_changed, self._state.shown_changed, bench.views.currentChanged):
            signal.connect(lambda: self._noting.start())
        bench.commands.add(*self._commands())
        bench.palette_sources.append(self.saved_views)
        bench.started.connect(self._resume)
        bench.closing.connect(self._keep_the_view)
        self._canvas.node_opened.connect(self.focus)

    def _commands(self) -> list[Command]:
        state, behind, ahead = self._state, self._behind, self._ahead
        back, forward = partial(self._retrace, behind, ahead), partial(self._retrace, ahead, behind)

        def any_selected() -> bool:
            return bool(state.selection)

        def two_selected() -> bool:
            return len(state.selection) == 2

        def can_expand() -> bool:
            return bool(state.selection or state.focus)

        return [
            Command("back", "Back", "Go/history", back, "Alt+Left; Backspace", lambda: behind, "back"),
            Command("forward", "Forward", "Go/history", forward, "Alt+Right", lambda: ahead),
            Command("focus", "Focus on the neighbourhood", "View/show", self.focus, "F", any_selected),
            Command("expand", "Expand the neighbourhood", "View/show", self.expand, "E", can_expand),
            Command("hide", "Hide", "View/show", self.hide, "H", any_selected),
            Command("path", "Show the path between the two", "View/show", self.path, "Shift+P", two_selected),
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
        """Restores a view. Views record no day, so the window stays on the day that it shows."""
        filters = view.filters.changed(as_of=self._state.filters.as_of)
        focus = None if view.focus is None else frozenset(view.focus)
        self._state.set_view(filters, focus, frozenset(view.hidden))
        self._state.set_colour_by(view.colour_by)
        self._canvas.set_folding(view.fold_sources)
        self._state.select(view.selection)
        if view.camera:
            self._canvas.camera.look_at(view.camera[:2], view.camera[2])
        else:
            self._canvas.fit()

    def saved_views(self) -> Iterator[PaletteItem]:
        views = self._session.settings.saved_views
        for name, view in views.items():
            yield PaletteItem(f"Go to the view {quoted(name)}", "", partial(self.show, view))
        for name in views:
            yield PaletteItem(f"Forget the view {quoted(name)}", "", partial(self.forget_view, name))

    def save_view(self, name: str) -> None:
        self._session.remember(saved_views={**self._session.settings.saved_views, name: self.view()})
        self._session.told.emit(f"Saved the view {quoted(name)}. It is in the Go menu and the palette.")

    def forget_view(self, name: str) -> None:
        views = self._session.settings.saved_views
        self._session.remember(saved_views={other: view for other, view in views.items() if other != name})

    def focus(self) -> None:
        graph, rows = self._state.graph, self._state.selected_rows
        self._focus_on(graph.touching().reach(rows, 1) | with_origins(graph, rows))

    def expand(self) -> None:
        """Adds the selection's neighbours to the focus or, if they are in it, those of every node in view.

        When the whole graph is in view already, it selects the neighbours instead.
        """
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

    def path(self) -> None:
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
        if self._bench.current_view.id != "table":
            self._bench.turn_to(self._canvas)
        self._canvas.fit()

    def _ask_for_name(self) -> None:
        detail = "Its filters, focus, selection, colours and zoom. Using a name again replaces that view."
        NamePrompt(self._canvas, "Save this view", detail, "Save", self.save_view).open()

    def _resume(self) -> None:
        """Restores the view that the analyst left, and makes it the start of the Back history."""
        self.show(self._session.settings.last_view)
        self._noting.start()

    def _keep_the_view(self) -> None:
        # A folder that cannot be written must not keep the window from closing.
        with suppress(UserError):
            self._session.remember(last_view=self.view())

    def _stop(self) -> _Stop:
        return _Stop(self._bench.views.currentWidget(), self.view())

    def _note_move(self) -> None:
        was, self._here = self._here, self._stop()
        if was and was.place != self._here.place:
            self._behind.append(was)
            del self._behind[:-MOST_REMEMBERED]
            self._ahead.clear()
            self._bench.commands.refresh()

    def _retrace(self, source: list[_Stop], other: list[_Stop]) -> None:
        other.append(self._stop())
        tab, view = source.pop()
        self.show(view)
        if not tab.isVisible():
            self._bench.views.setCurrentWidget(tab)
            # If the focus stayed in Recall's question field, another Backspace would delete text there.
            self._bench.focus_view()
        self._here = self._stop()


def install_navigator(bench: Workbench) -> None:
    bench.share(Navigator(bench))
