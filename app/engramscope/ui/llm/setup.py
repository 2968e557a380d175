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
from engramscope.ui.widgets.basics import button, captioned, default_button, paragraph, row
from engramscope.ui.widgets.dialogs import TaskDialog
from engramscope.ui.widgets.dropdown import Dropdown


class ModelDialog(TaskDialog):
    def __init__(self, tasks: Tasks, parent: QWidget) -> None:
        super().__init__("Language model", tasks, parent)
        saved = self._saved = load_settings().model
        self.provider = Dropdown(
            "Provider", [(each.title, name) for name, each in VENDORS.items()], saved.provider
        )
        self.name = QLineEdit(saved.name, placeholderText="As the server names it")
        self.address = QLineEdit(saved.address)
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.context = QSpinBox(maximum=10_000_000, singleStep=2048, suffix=" tokens")
        self.context.setSpecialValueText("Automatic")
        self.context.setValue(saved.max_context or 0)
        self._note = paragraph(role="muted")
        fields = {"Provider": self.provider, "Address": self.address, "Model": self.name, "API key": self.key}
        self.lay_out(
            captioned({**fields, "Context size": self.context}),
            self._note,
            self.problem,
            beside=[button("Use no model", self._forget)] if saved.name else [],
            buttons=[default_button("Save", self._save)],
            advice="Optional. A model only proposes, and is sent text only when you ask it for something.",
        )
        self.fit_to_text(450)
        self.provider.currentIndexChanged.connect(self._explain)
        self._explain()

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
            note += "\nFor Ollama, give the address http://localhost:11434/v1 and no key."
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

        self.read(work, lambda _: self.accept())

    def _forget(self) -> None:
        saved = self._saved

        def work(progress: Progress) -> None:
            _remember(ModelChoice())
            passwords.discard(key_account(endpoint_of(saved)), "API key")

        self.read(work, lambda _: self.accept())


def _remember(choice: ModelChoice) -> None:
    with editing_settings() as settings:
        settings.model = choice


class ModelLine(QWidget):
    """Says which model the text would be sent to, with a link to change it."""

    changed = Signal()

    def __init__(self, tasks: Tasks, what: str) -> None:
        super().__init__()
        self._tasks, self._what = tasks, what
        self.choice: ModelChoice | None = None
        self._text, self.link = paragraph(role="muted"), button("", self._set_up, "link")
        self.setLayout(row(self._text, self.link, grow=self._text))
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
