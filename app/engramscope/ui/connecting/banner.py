"""Says that the connection is lost, for as long as it is."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from engramscope.ui.connecting.watch import ConnectionWatch
from engramscope.ui.parts.basics import button, column, paragraph, row, set_role

_RETRYING = "Connection lost. You can still look at what is loaded, and engramscope keeps trying."
_REFUSED = "The server no longer accepts this login. You can still look at what is loaded."


class LostBanner(QFrame):
    def __init__(self, watch: ConnectionWatch, connect_again: Callable[[], object]) -> None:
        super().__init__()
        self._watch = watch
        set_role(self, "banner")
        self.headline, self.cause = paragraph(role="strong"), paragraph(selectable=True)
        self.retry_button = button("Try now", watch.try_now)
        self.login_button = button("Log in again…", connect_again)
        words = column(self.headline, self.cause, spacing=1)
        layout = row(words, self.retry_button, self.login_button, margins=(12, 6, 12, 6))
        layout.setStretch(0, 1)
        self.setLayout(layout)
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
