"""The dialog that sets up a language model. Nothing is sent from here."""

import os

from pydantic import SecretStr
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from engramscope.llm.setup import VENDORS, endpoint_of, key_account
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.profile import passwords
from engramscope.profile.settings import ModelChoice, editing_settings, load_settings
from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.basics import button, column, paragraph, row, say
from engramscope.ui.widgets.dialogs import Dialog
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.ui.widgets.form import Form


class ModelDialog(Dialog):
    def __init__(self, tasks: Tasks, parent: QWidget) -> None:
        super().__init__("Language model", parent)
        self._tasks, self._saved = tasks, load_settings().model
        saved = self._saved
        self.provider, self.name, self.address = Dropdown(), QLineEdit(saved.name), QLineEdit(saved.address)
        for name, vendor in VENDORS.items():
            self.provider.addItem(vendor.title, name)
        self.provider.setCurrentIndex(max(0, self.provider.findData(saved.provider)))
        self.name.setPlaceholderText("As the server names it")
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.context = QSpinBox(maximum=10_000_000, singleStep=2048)
        self.context.setSpecialValueText("Automatic")
        self.context.setSuffix(" tokens")
        self.context.setValue(saved.max_context or 0)
        self._note, self.problem = paragraph(role="muted"), paragraph(role="error")
        self._lay_out()
        self.provider.currentIndexChanged.connect(self._explain)
        self.finished.connect(lambda: tasks.drop("model"))
        self._explain()

    def _lay_out(self) -> None:
        form = Form()
        fields = {"Provider": self.provider, "Address": self.address, "Model": self.name, "API key": self.key}
        for title, field in {**fields, "Context size": self.context}.items():
            form.add(title, title, field, str)
        save = button("Save", self._save, "primary")
        save.setDefault(True)
        forget = [button("Use no model", self._forget)] if self._saved.name else []
        advice = "Optional. A model only proposes, and is sent text only when you ask it for something."
        self.setLayout(
            column(
                paragraph("Language model", "headline"),
                paragraph(advice, "muted"),
                form,
                self._note,
                self.problem,
                None,
                row(*forget, None, button("Cancel", self.reject), save),
                spacing=10,
                margins=16,
            )
        )
        self.problem.hide()
        self.resize(480, 400)

    def _explain(self) -> None:
        name = self.provider.currentData()
        vendor = VENDORS[name]
        given = os.environ.get(vendor.address_variable)
        self.address.setEnabled(not given)
        self.address.setText("" if given or name != self._saved.provider else self._saved.address)
        self.address.setPlaceholderText(f"Set by {vendor.address_variable}" if given else vendor.address)
        self.key.setPlaceholderText(f"Empty: the saved one, or {vendor.key_variable}")
        note = "A key is kept in the system keyring."
        if name == "openai":
            note += " For Ollama, give the address http://localhost:11434/v1 and no key."
        self._note.setText(note)

    def _save(self) -> None:
        choice = ModelChoice(
            provider=self.provider.currentData(),
            name=self.name.text().strip(),
            address=self.address.text().strip(),
            max_context=self.context.value() or None,
        )
        key = self.key.text().strip()

        def work(progress: Progress) -> None:
            if not choice.name:
                raise UserError("Name the model.")
            endpoint = endpoint_of(choice)
            if key and not passwords.has_keyring():
                vendor = VENDORS[choice.provider]
                variables = vendor.key_variable
                if not endpoint.is_vendors_own:
                    variables += f" and {vendor.address_variable}"
                raise UserError(f"This computer has no keyring; leave the key empty, and set {variables}.")
            if key:
                passwords.keep(key_account(endpoint), SecretStr(key), "API key")
            _remember(choice)

        self._tasks.read("model", work, lambda _: self.accept(), self._complain)

    def _forget(self) -> None:
        saved = self._saved

        def work(progress: Progress) -> None:
            _remember(ModelChoice())
            passwords.discard(key_account(endpoint_of(saved)), "API key")

        self._tasks.read("model", work, lambda _: self.accept(), self._complain)

    def _complain(self, error: UserError) -> None:
        say(self.problem, str(error))


def _remember(choice: ModelChoice) -> None:
    with editing_settings() as settings:
        settings.model = choice


class ModelLine(QWidget):
    """Says where text would be sent, with the way to change that."""

    changed = Signal()

    def __init__(self, tasks: Tasks, what: str) -> None:
        super().__init__()
        self._tasks, self._what = tasks, what
        self.choice: ModelChoice | None = None
        self._text, self.link = paragraph(role="muted"), button("", self._set_up, "link")
        layout = row(self._text, self.link)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._read()

    def _set_up(self) -> None:
        dialog = ModelDialog(self._tasks, self)
        dialog.accepted.connect(self._read)
        dialog.open()

    def _read(self) -> None:
        choice, self.choice = load_settings().model, None
        try:
            endpoint = endpoint_of(choice)
            self.choice, text = choice, f"{self._what} will be sent to {endpoint}, {endpoint.whereabouts}."
        except UserError as error:
            text = str(error) if choice.name else "This needs a language model, and none is set up."
        self._text.setText(text)
        self.link.setText("Change…" if choice.name else "Set up a model…")
        self.changed.emit()
