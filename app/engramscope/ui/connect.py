"""Asks where the server is, and stays open until the memory has loaded or the analyst gives up."""

from collections.abc import Callable

from pydantic import SecretStr
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from engramscope.memory.errors import UserError
from engramscope.stores.connection import Connection
from engramscope.ui.parts.activity import Activity
from engramscope.ui.parts.basics import button, column, label, paragraph, row, say
from engramscope.ui.parts.dialogs import Sheet
from engramscope.ui.tasks import Failed, Tasks


class ConnectDialog(Sheet):
    def __init__(
        self,
        parent: QWidget,
        tasks: Tasks,
        start: Connection,
        read_only: bool,
        attempt: Callable[[Connection, bool, Failed], None],
    ) -> None:
        super().__init__("Connect to Neo4j", parent)
        self._attempt = attempt
        self.address = QLineEdit(start.uri)
        self.user = QLineEdit(start.user or "neo4j")
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText="Never saved")
        self.database = QLineEdit(start.database or "", placeholderText="The server's default")
        self.read_only = QCheckBox("Read-only: refuse every write")
        self.read_only.setChecked(read_only)
        self.problem = paragraph(role="error", selectable=True)
        self.connect_button = button("Connect", self._connect, "primary")
        self.connect_button.setDefault(True)
        form = QFormLayout()
        for title, field in (
            ("Address", self.address),
            ("User", self.user),
            ("Password", self.password),
            ("Database", self.database),
        ):
            field.setAccessibleName(title)
            form.addRow(label(title, "muted"), field)
        form.addRow("", self.read_only)
        buttons = row(
            Activity(tasks, can_cancel=False), None, button("Cancel", self.reject), self.connect_button
        )
        self.setLayout(
            column(
                label("Connect to Neo4j", "headline"),
                form,
                self.problem,
                None,
                buttons,
                spacing=10,
                margins=16,
            )
        )
        self.resize(480, 320)
        self.problem.hide()
        (self.password if start.user else self.address).setFocus()

    def show_failure(self, error: UserError) -> None:
        say(self.problem, str(error))
        self.connect_button.setEnabled(True)

    def _connect(self) -> None:
        password = self.password.text()
        connection = Connection(
            uri=self.address.text().strip(),
            user=self.user.text().strip() or None,
            password=SecretStr(password) if password else None,
            database=self.database.text().strip() or None,
        )
        self.problem.hide()
        self.connect_button.setEnabled(False)
        self._attempt(connection, self.read_only.isChecked(), self.show_failure)
