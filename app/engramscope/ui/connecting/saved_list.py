"""The saved connections, beside the form."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engramscope.profile.settings import SavedConnection
from engramscope.stores.connection import Connection
from engramscope.ui.widgets.basics import button, column, linked_section, named, set_role
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.connecting.saved import saved_connections

_WIDTH = 250


class SavedList(QWidget):
    chosen = Signal(SavedConnection)
    entered = Signal()

    def __init__(self, forget: Callable[[SavedConnection], object]) -> None:
        super().__init__()
        self.all: list[SavedConnection] = []
        self.lines = LineList("Saved connections")
        set_role(self.lines, "boxed")
        self.forget_button = button("Forget", lambda: self.current and forget(self.current), "link")
        named(self.forget_button, "Forget this connection and its password")
        heading = linked_section("Saved", self.forget_button)
        heading.setContentsMargins(0, 0, 0, 0)
        self.setLayout(column(heading, self.lines))
        self.setFixedWidth(_WIDTH)
        self.lines.moved_to.connect(self._choose)
        self.lines.entered_row.connect(self.entered)
        self.reload()

    @property
    def current(self) -> SavedConnection | None:
        return None if self.lines.current is None else self.all[self.lines.current]

    def reload(self) -> None:
        self.all = found = saved_connections()
        self.lines.fill(len(found), lambda place: _line(found[place]), "What you save will be listed here.")
        self.forget_button.setEnabled(False)

    def mark(self, shown: Connection) -> None:
        """Keeps the selection on what the form shows, so that Forget never means another connection."""
        identity = (shown.uri, shown.user, shown.database)
        places = (
            at for at, each in enumerate(self.all) if (each.target, each.user, each.database) == identity
        )
        self.lines.set_current(next(places, None))
        self.forget_button.setEnabled(self.current is not None)

    def _choose(self, place: int) -> None:
        self.chosen.emit(self.all[place])
        self.forget_button.setEnabled(self.current is not None)


def _line(saved: SavedConnection) -> Line:
    scheme, _, server = saved.target.partition("://")
    details = [scheme, "read-only" if saved.read_only else "", saved.user, saved.database]
    return Line(server, " · ".join(filter(None, details)))
