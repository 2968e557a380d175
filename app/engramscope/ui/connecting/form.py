"""The fields that make up a connection."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pydantic import SecretStr
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QMenu, QWidget

from engramscope.memory.errors import UserError
from engramscope.stores.connection import DEFAULT_USER, Connection, WrongAddress
from engramscope.ui.widgets.basics import ElidedLabel, button, label, literal, named, row
from engramscope.ui.widgets.dialogs import choose_file

_SECURITY = {
    "": "Not encrypted",
    "+s": "Encrypted, and the certificate is checked",
    "+ssc": "Encrypted, but any certificate is accepted",
}
_CA_KINDS = ["Certificates (*.pem *.crt *.cer)", "All files (*)"]


class ConnectionForm(QWidget):
    edited = Signal()

    def __init__(self, list_databases: Callable[[], object], options: QLayout) -> None:
        super().__init__()
        self._suggestion = ""
        self.address = QLineEdit(placeholderText="bolt://localhost:7687")
        self.security = ElidedLabel(role="muted")
        self.suggestion_button = button("", self._take_suggestion, "link")
        self.user = QLineEdit(placeholderText=DEFAULT_USER)
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.database = QLineEdit(placeholderText="The server's default")
        self.databases = QMenu(self)
        self.list_button = named(button("List…", list_databases), "List the databases")
        self.ca_file = QLineEdit(placeholderText="Only for a private certificate authority")
        self._choose_button = named(button("Choose…", self._ask_for_ca_file), "Choose the CA file")
        self._lay_out(options)
        self.address.textChanged.connect(self._describe_address)
        for field in (self.address, self.user, self.password, self.database, self.ca_file):
            field.textChanged.connect(self.edited)

    @property
    def connection(self) -> Connection:
        password, ca_file = self.password.text(), self.ca_file.text().strip()
        return Connection(
            uri=self.address.text().strip(),
            user=self.user.text().strip() or DEFAULT_USER,
            password=SecretStr(password) if password else None,
            database=self.database.text().strip() or None,
            ca_file=_path(ca_file) if ca_file else None,
        )

    def fill(self, connection: Connection) -> None:
        """Overwrites every field, so that a password typed for one server never goes to another."""
        self.address.setText(connection.uri)
        self.address.setCursorPosition(0)
        self.user.setText(connection.user or DEFAULT_USER)
        self.password.setText(connection.password.get_secret_value() if connection.password else "")
        self.database.setText(connection.database or "")
        self.ca_file.setText(str(connection.ca_file or ""))

    def offer_databases(self, names: Sequence[str]) -> None:
        self.databases.clear()
        for name in names:
            self.databases.addAction(literal(name), partial(self.database.setText, name))
        if not names:
            self.databases.addAction("This user sees no database").setEnabled(False)
        self.database.setFocus()
        self.databases.setMinimumWidth(self.database.width())
        self.databases.popup(self.database.mapToGlobal(self.database.rect().bottomLeft()))

    def suggest(self, address: str) -> None:
        self._suggestion = address
        self.suggestion_button.setText(literal(f"Use {address}"))
        self.suggestion_button.setVisible(bool(address))
        self.security.setVisible(not address)

    def _take_suggestion(self) -> None:
        self.address.setFocus()
        self.address.setText(self._suggestion)

    def _describe_address(self) -> None:
        self.suggest("")
        try:
            self.security.setText(_SECURITY[self.connection.security])
        except WrongAddress as error:
            self.suggest(error.suggestion)
        except UserError:
            self.security.setText("")

    def _ask_for_ca_file(self) -> None:
        choose_file(self, "Choose the CA's certificate", _CA_KINDS, lambda to: self.ca_file.setText(str(to)))

    def _lay_out(self, options: QLayout) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(8)
        grid.setVerticalSpacing(6)
        grid.setColumnStretch(1, 1)
        lines: list[tuple[int, str, QWidget, QWidget | None]] = [
            (0, "Address", self.address, None),
            (2, "User", self.user, None),
            (3, "Password", self.password, None),
            (4, "Database", self.database, self.list_button),
            (5, "CA file", self.ca_file, self._choose_button),
        ]
        for place, title, field, beside in lines:
            grid.addWidget(label(title, "muted"), place, 0)
            grid.addWidget(named(field, title), place, 1, 1, 1 if beside else 2)
            if beside:
                grid.addWidget(beside, place, 2)
        # The label and the link are equally tall, so that nothing jumps when one replaces the other.
        self.security.setFixedHeight(self.fontMetrics().height() + 4)
        self.suggestion_button.setFixedHeight(self.security.height())
        grid.addLayout(row(self.security, self.suggestion_button, None), 1, 1, 1, 2)
        grid.addLayout(options, 6, 1, 1, 2)
        self.setTabOrder(self.address, self.suggestion_button)
        self.suggest("")


def _path(typed: str) -> Path:
    # Path.expanduser would raise on half-typed text such as "~n".
    return Path.home() / typed[2:] if typed.startswith("~/") else Path(typed)
