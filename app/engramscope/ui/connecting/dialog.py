"""Asks where the server is, and stays open until the work there is done or the analyst gives up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QMargins, Signal
from PySide6.QtWidgets import QWidget

from engramscope.memory.errors import Cancelled, UserError
from engramscope.profile import passwords
from engramscope.profile.settings import SavedConnection
from engramscope.stores.connection import Connection, WrongAddress, WrongPassword
from engramscope.ui.connecting.form import ConnectionForm
from engramscope.ui.tasks import Failed, Task, Tasks
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import (
    button,
    checkbox,
    column,
    default_button,
    linked_section,
    named,
    paragraph,
    row,
    say,
    set_role,
)
from engramscope.ui.widgets.dialogs import TaskDialog, choose_file
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.connecting.credentials_file import read_credentials
from engramscope.workspace.connecting.saved import forget_connection, has_saved_password, saved_connections
from engramscope.workspace.connecting.targets import ConnectionReport, check_connection, list_databases

T = TypeVar("T")
LOCAL = Connection(uri="bolt://localhost:7687")
_CREDENTIALS_KINDS = ["Credentials (*.txt *.env .env)", "All files (*)"]
_FORM_WIDTH, _OUTCOME_LINES = 480, 4
_SAVED_WIDTH = 250


@dataclass(frozen=True)
class ServerChoice:
    connection: Connection
    read_only: bool
    save: bool


@dataclass(frozen=True)
class Purpose:
    title: str
    detail: str
    verb: str
    attempt: Callable[[ServerChoice, Failed], Task]
    """This starts the work. Its owner must accept the dialog once the work has succeeded."""
    wants_empty: bool = False
    """This is True if the database is to be filled, and so should be empty and writable."""


class ConnectDialog(TaskDialog):
    def __init__(
        self,
        parent: QWidget,
        tasks: Tasks,
        purpose: Purpose,
        start: Connection | None = None,
        read_only: bool = False,
    ) -> None:
        super().__init__(purpose.title, tasks, parent)
        self._purpose = purpose
        self._attempt: Task | None = None
        self._is_closed = False
        self._focus_before: QWidget | None = None
        self.saved = SavedList(self._forget)
        self.read_only = checkbox("Read-only: refuse every write", read_only)
        self.save = checkbox("Save this connection", True)
        self.keyring_note = paragraph(" ", "muted")
        options = column(self.read_only, self.save, self.keyring_note, margins=(0, 6, 0, 0))
        self.form = ConnectionForm(self._list_databases, options)
        self.test_button = button("Test connection", self._test)
        self.connect_button = default_button(purpose.verb, self._connect)
        self._arrange()
        self.saved.chosen.connect(self._use_saved)
        self.saved.lines.entered_row.connect(self.connect_button.click)
        self.form.edited.connect(self._follow_edit)
        self.form.fill(start or LOCAL)
        if not (start or purpose.wants_empty):
            self.saved.lines.step(0)
        (self.form.password if start or self.saved.current else self.form.address).setFocus()
        tasks.read("keyring", lambda _: passwords.has_keyring(), self._describe_keyring)

    def show_failure(self, error: UserError) -> None:
        self._show_whether_busy()
        self._say("" if isinstance(error, Cancelled) else str(error))
        if isinstance(error, WrongAddress):
            self.form.suggest(error.suggestion)
            self.form.suggestion_button.setFocus()
        elif isinstance(error, WrongPassword):
            self.form.password.setFocus()
            self.form.password.selectAll()

    def use_credentials_file(self, path: Path) -> None:
        def use(connection: Connection) -> None:
            self.form.fill(connection)
            self.connect_button.setFocus()

        self._run("Reading", partial(read_credentials, path), use)

    def done(self, result: int) -> None:
        self._is_closed = True
        self._tasks.drop("keyring")
        if self._attempt and result != self.DialogCode.Accepted:
            self._tasks.cancel(self._attempt)
        super().done(result)

    def _connect(self) -> None:
        if self._purpose.wants_empty:
            # The check comes first because a write cannot be cancelled while it waits for a server.
            self._run("Connecting", partial(check_connection, self.form.connection), lambda _: self._begin())
        else:
            self._begin()

    def _begin(self) -> None:
        self._say("")
        choice = ServerChoice(self.form.connection, self.read_only.isChecked(), self.save.isChecked())
        self._attempt = self._purpose.attempt(choice, self._attempt_failed)
        self._show_whether_busy()

    def _attempt_failed(self, error: UserError) -> None:
        self._attempt = None
        if self._is_closed:
            self._tasks.failed.emit(error)
        else:
            self.show_failure(error)

    def _test(self) -> None:
        def show(found: ConnectionReport) -> None:
            can_be_filled = not (found.nodes or found.is_read_only)
            suits = can_be_filled if self._purpose.wants_empty else found.is_memory
            self._say(found.text, "success" if suits else "warning")

        self._run("Testing", partial(check_connection, self.form.connection), show)

    def _list_databases(self) -> None:
        self._run("Listing", partial(list_databases, self.form.connection), self.form.offer_databases)

    def _forget(self, saved: SavedConnection) -> None:
        def show(_: None) -> None:
            self.saved.reload()
            self.form.fill(LOCAL)
            self.form.address.setFocus()
            self._say(f"{saved.target} is forgotten.", "success")

        self._run("Forgetting", partial(forget_connection, saved), show)

    def _run(self, stage: str, work: Callable[[], T], done: Callable[[T], None]) -> None:
        def finish(outcome: T) -> None:
            self._show_whether_busy()
            done(outcome)

        self._say("")
        self.read(lambda _: work(), finish, stage)
        self._show_whether_busy()

    def cancel(self) -> None:
        if self._attempt:
            self._tasks.cancel(self._attempt)
        elif self.is_reading:
            self.stop_reading()
            self._show_whether_busy()
        else:
            self.reject()

    def _show_whether_busy(self) -> None:
        """Locks the fields while work runs, so that its result always applies to what they show."""
        is_busy = bool(self._attempt or self.is_reading)
        was_busy = not self.form.isEnabled()
        if is_busy == was_busy:
            return
        if is_busy:
            self._focus_before = self.focusWidget()
        for widget in self._locked_while_busy:
            widget.setEnabled(not is_busy)
        self.cancel_button.setText("Stop" if is_busy else "Cancel")
        (self.cancel_button if is_busy else self._focus_before or self.form.address).setFocus()

    def _use_saved(self, saved: SavedConnection) -> None:
        self.form.fill(saved.connection)
        self.read_only.setChecked(saved.read_only)

    def _follow_edit(self) -> None:
        self._say("")
        connection = self.form.connection
        is_kept = has_saved_password(self.saved.all, connection)
        self.form.password.setPlaceholderText("Saved in the keyring" if is_kept else "")
        self.saved.mark(connection)

    def _describe_keyring(self, has_keyring: bool) -> None:
        kept = "The password goes into the system keyring, and nowhere else."
        self.keyring_note.setText(kept if has_keyring else passwords.no_keyring())

    def _say(self, text: str, role: str = "error") -> None:
        # The label always has a role, because Qt works out its padding only once.
        set_role(self.problem, role)
        say(self.problem, text)

    def _arrange(self) -> None:
        purpose = self._purpose
        from_file = button(
            "Fill in from Aura's credentials file…",
            lambda: choose_file(
                self, "Choose a credentials file", _CREDENTIALS_KINDS, self.use_credentials_file
            ),
            "link",
        )
        self._locked_while_busy = (self.saved, self.form, from_file, self.test_button, self.connect_button)
        self.form.setMinimumWidth(_FORM_WIDTH)
        self.keyring_note.setContentsMargins(20, 0, 0, 0)
        fields = column(row(None, from_file), self.form, None, self.problem)
        middle = row(self.saved, fields, grow=fields, spacing=16, margins=(0, 4, 0, 0))
        beside = [self.test_button, Activity(self._tasks, can_cancel=False)]
        self.lay_out(middle, beside=beside, buttons=[self.connect_button], grow=middle, advice=purpose.detail)
        self.read_only.setVisible(not purpose.wants_empty)
        # This leaves room for a result, so that the buttons do not move when one appears.
        self.resize(self.sizeHint().grownBy(QMargins(0, 0, 0, _OUTCOME_LINES * self.fontMetrics().height())))


class SavedList(QWidget):
    chosen = Signal(SavedConnection)

    def __init__(self, forget: Callable[[SavedConnection], object]) -> None:
        super().__init__()
        self.all: list[SavedConnection] = []
        self.lines = LineList("Saved connections", role="boxed")
        self.forget_button = button("Forget", lambda: self.current and forget(self.current), "link")
        named(self.forget_button, "Forget this connection and its password")
        heading = linked_section("Saved", self.forget_button)
        heading.setContentsMargins(0, 0, 0, 0)
        self.setLayout(column(heading, self.lines))
        self.setFixedWidth(_SAVED_WIDTH)
        self.lines.moved_to.connect(self._choose)
        self.reload()

    @property
    def current(self) -> SavedConnection | None:
        return None if self.lines.current is None else self.all[self.lines.current]

    def reload(self) -> None:
        self.all = found = saved_connections()
        self.lines.fill(len(found), lambda place: _line(found[place]), "What you save will be listed here.")
        self.forget_button.setEnabled(False)

    def mark(self, shown: Connection) -> None:
        """Selects the saved connection that the form shows, if any, so that Forget never removes another."""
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
