"""Notices that the server has gone, says so, and keeps trying until it is back."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFrame

from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import UserError
from engramscope.stores.connection import WrongPassword
from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.basics import button, column, paragraph, row, set_role

HEARTBEAT_MILLISECONDS = 15_000
FIRST_RETRY_MILLISECONDS = 1000
_RETRYING = "Connection lost. You can still look at what is loaded, and engramscope keeps trying."
_REFUSED = "The server no longer accepts this login. You can still look at what is loaded."


class ConnectionWatch(QObject):
    changed = Signal()
    recovered = Signal()

    def __init__(self, store: MemoryStore, work: Tasks) -> None:
        super().__init__(work)
        self._store = store
        self.obstacle: UserError | None = None
        """This is set while the connection is lost."""
        # Pings have their own `Tasks`, so that waiting for a server does not make the window count as busy.
        self._pings = Tasks(self)
        self._pause = FIRST_RETRY_MILLISECONDS
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.try_now)
        self._is_watching = store.location.is_server
        work.changed.connect(self._follow_work)
        if self._is_watching:
            self._timer.start(HEARTBEAT_MILLISECONDS)

    @property
    def is_trying(self) -> bool:
        return not self._pings.is_idle

    @property
    def has_given_up(self) -> bool:
        """Tells whether retrying has stopped because the server refuses the login."""
        return isinstance(self.obstacle, WrongPassword)

    def try_now(self) -> None:
        self._timer.stop()
        self._pings.read("ping", lambda _: self._store.ping(), self._answered, self._failed)
        self.changed.emit()

    def stop(self) -> None:
        self._is_watching = False
        self._timer.stop()
        self._pings.drop_all()

    def _follow_work(self) -> None:
        """Pings at once if other work has found that the server has gone, or that it is back."""
        disagrees = self._store.is_lost != (self.obstacle is not None)
        if self._is_watching and disagrees and not (self.is_trying or self.has_given_up):
            self.try_now()

    def _answered(self, _: None) -> None:
        was_lost, self.obstacle = self.obstacle, None
        self._timer.start(HEARTBEAT_MILLISECONDS)
        self.changed.emit()
        if was_lost:
            self.recovered.emit()
        else:
            self._pause = FIRST_RETRY_MILLISECONDS

    def _failed(self, error: UserError) -> None:
        self.obstacle = error
        if not self.has_given_up:
            self._timer.start(self._pause)
            self._pause = min(2 * self._pause, HEARTBEAT_MILLISECONDS)
        self.changed.emit()


class LostBanner(QFrame):
    def __init__(self, watch: ConnectionWatch, connect_again: Callable[[], object]) -> None:
        super().__init__()
        self._watch = watch
        set_role(self, "banner")
        self.headline, self.cause = paragraph(role="strong"), paragraph(selectable=True)
        self.retry_button = button("Try now", watch.try_now)
        self.login_button = button("Log in again…", connect_again)
        words = column(self.headline, self.cause, spacing=1)
        self.setLayout(row(words, self.retry_button, self.login_button, grow=words, margins=(12, 6, 12, 6)))
        watch.changed.connect(self._update)
        self.hide()

    def _update(self) -> None:
        watch = self._watch
        self.headline.setText(_REFUSED if watch.has_given_up else _RETRYING)
        self.cause.setText(str(watch.obstacle or ""))
        self.retry_button.setText("Trying…" if watch.is_trying else "Try now")
        self.retry_button.setVisible(not watch.has_given_up)
        self.login_button.setVisible(watch.has_given_up)
        self.setVisible(watch.obstacle is not None)
