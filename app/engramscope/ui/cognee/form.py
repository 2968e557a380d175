"""What to publish, and where."""

from pydantic import SecretStr
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from engramscope.agents.cognee.items import checked_publisher, usual_publisher
from engramscope.agents.cognee.plan import Destination, publishable
from engramscope.agents.cognee.server import KEY_VARIABLE
from engramscope.analysis.filters import Filters
from engramscope.memory.rating import Rating
from engramscope.memory.vocabulary import Status
from engramscope.ui.session.scopes import possible_scopes
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import checkbox, label, named, row, tooltip
from engramscope.ui.widgets.dropdown import Dropdown, least_rating_choice


class PublishForm(QWidget):
    edited = Signal()
    """This is emitted when an edit changes what would be sent."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._store, self.rated, settings = session.workspace.store, session.state.today, session.settings
        self._scopes = possible_scopes(session)
        self.scope, self.least = named(Dropdown(), "What to publish"), least_rating_choice()
        for title, rows in self._scopes.items():
            self.scope.addItem(f"{title} ({len(publishable(self.rated, rows)):,})", title)
        self.contested = checkbox("Contested claims, marked as such", checked=True)
        self.url = named(
            QLineEdit(settings.cognee_url, placeholderText="Such as http://localhost:8000"), "Server"
        )
        self.key = named(QLineEdit(placeholderText=f"The saved one, or {KEY_VARIABLE}"), "Key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.save_key = checkbox("Save in the keyring", checked=True)
        self.dataset = named(
            QLineEdit(settings.cognee_dataset, placeholderText="No spaces or dots"), "Dataset"
        )
        self.publisher = named(
            QLineEdit(settings.cognee_publisher, placeholderText=usual_publisher(self._store)),
            "The memory's name",
        )
        self.publisher.setToolTip(
            tooltip("Use the same name on every computer, and another for each memory.")
        )
        self.verify = checkbox("Read each claim back", checked=True)
        self.prune = checkbox("Remove earlier claims that are not chosen now")
        self._lay_out()
        for field in (self.url, self.key, self.dataset, self.publisher):
            field.textEdited.connect(self.edited)
        for choice in (self.scope, self.least):
            choice.currentIndexChanged.connect(self.edited)
        for option in (self.contested, self.prune):
            option.toggled.connect(self.edited)

    @property
    def keys(self) -> list[str]:
        filters = Filters(
            min_rating=Rating.parse(self.least.currentData()),
            statuses=frozenset() if self.contested.isChecked() else frozenset([Status.ACTIVE]),
        )
        rows = self._scopes[self.scope.currentData()]
        return publishable(self.rated, rows[filters.mask(self.rated)[rows]])

    @property
    def is_filled(self) -> bool:
        return bool(self.url.text().strip() and self.dataset.text().strip())

    @property
    def published_as(self) -> str:
        return checked_publisher(self.publisher.text().strip() or usual_publisher(self._store))

    @property
    def destination(self) -> Destination:
        return Destination.of(self._store, self.url.text(), self.dataset.text().strip(), self.published_as)

    @property
    def typed_key(self) -> SecretStr | None:
        return SecretStr(self.key.text().strip()) if self.key.text().strip() else None

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(8)
        grid.addWidget(label("Publish", "muted"), 0, 0)
        grid.addLayout(row(self.scope, self.least, self.contested, None, spacing=8), 0, 1, 1, 4)
        pairs = (("Server", self.url, "Key", self.key), ("Dataset", self.dataset, "Memory", self.publisher))
        for place, (title, field, second_title, second) in enumerate(pairs, 1):
            for at, widget in enumerate((label(title, "muted"), field, label(second_title, "muted"), second)):
                grid.addWidget(widget, place, at)
            grid.addWidget(
                self.save_key if second is self.key else label("Named in each item", "muted"), place, 4
            )
        grid.addLayout(row(self.verify, self.prune, None, spacing=16), 3, 1, 1, 4)
        grid.setColumnStretch(1, 1)
        grid.setColumnStretch(3, 1)
