"""The Publish dialog, which compares the chosen claims with a Cognee dataset and then sends them."""

from collections.abc import Callable
from dataclasses import replace

from pydantic import SecretStr
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPlainTextEdit, QWidget
from shiboken6 import isValid

from engramscope.agents.cognee.items import checked_publisher, read_claims, usual_publisher
from engramscope.agents.cognee.plan import Destination, SyncChange, SyncPlan, plan_sync, publishable
from engramscope.agents.cognee.publisher import ItemResult, SyncResult, publish
from engramscope.agents.cognee.server import KEY_VARIABLE
from engramscope.analysis.filters import Filters
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.rating import Rating
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import counted, quoted
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import (
    button,
    checkbox,
    default_button,
    label,
    literal,
    named,
    paragraph,
    row,
    say,
    set_role,
    tooltip,
)
from engramscope.ui.widgets.dialogs import WritingDialog, list_and_detail
from engramscope.ui.widgets.dropdown import Dropdown, least_rating_choice
from engramscope.ui.widgets.lists import Line, LineList

_PREVIEWING = "cognee item"


class PublishForm(QWidget):
    edited = Signal()
    """This is emitted when an edit changes what would be sent."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._store, self.rated, settings = session.workspace.store, session.state.today, session.settings
        self._scopes = session.scopes()
        counts = {title: len(publishable(self.rated, rows)) for title, rows in self._scopes.items()}
        self.scope = Dropdown("What to publish", [(f"{title} ({n:,})", title) for title, n in counts.items()])
        self.least = least_rating_choice()
        self.contested = checkbox("Contested claims, marked as such", checked=True)
        self.url = QLineEdit(settings.cognee_url, placeholderText="Such as http://localhost:8000")
        self.key = QLineEdit(placeholderText=f"The saved one, or {KEY_VARIABLE}")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.save_key = checkbox("Save in the keyring", checked=True)
        self.dataset = QLineEdit(settings.cognee_dataset, placeholderText="No spaces or dots")
        self.publisher = QLineEdit(settings.cognee_publisher, placeholderText=usual_publisher(self._store))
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
        return self.publisher.text().strip() or usual_publisher(self._store)

    @property
    def destination(self) -> Destination:
        publisher = checked_publisher(self.published_as)
        return Destination.of(self._store, self.url.text(), self.dataset.text().strip(), publisher)

    @property
    def typed_key(self) -> SecretStr | None:
        return SecretStr(self.key.text().strip()) if self.key.text().strip() else None

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(8)
        grid.addWidget(label("Publish", "muted"), 0, 0)
        grid.addLayout(row(self.scope, self.least, self.contested, None, spacing=8), 0, 1, 1, 4)
        for title, field, line, place in (
            ("Server", self.url, 1, 0),
            ("Key", self.key, 1, 2),
            ("Dataset", self.dataset, 2, 0),
            ("Memory", self.publisher, 2, 2),
        ):
            grid.addWidget(label(title, "muted"), line, place)
            grid.addWidget(named(field, title), line, place + 1)
        grid.addWidget(self.save_key, 1, 4)
        grid.addWidget(label("Named in each item", "muted"), 2, 4)
        self.setTabOrder(self.key, self.save_key)
        grid.addLayout(row(self.verify, self.prune, None, spacing=16), 3, 1, 1, 4)
        grid.setColumnStretch(1, 1)
        grid.setColumnStretch(3, 1)


class PublishDialog(WritingDialog):
    """The server is not contacted until Compare is pressed, and gets no claim until Publish is pressed."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Publish to Cognee", session.tasks, parent)
        self._session, self._store = session, session.workspace.store
        self._plan: SyncPlan | None = None
        self._describe: Callable[[int], None] = lambda _: None
        self.form = PublishForm(session)
        self.claims = LineList("Claims", role="boxed")
        self.text = named(QPlainTextEdit(readOnly=True), "The text as it is sent")
        set_role(self.text, "card")
        self.text.document().setDocumentMargin(8)
        self.summary, self.notes = paragraph(role="strong"), paragraph(role="warning", selectable=True)
        self.compare_button = default_button("Compare with the dataset", self._compare)
        self.publish_button = button("Publish", self._publish, "primary")
        panes = list_and_detail(self.claims, self.text, [520, 380])
        self.lay_out(
            *(self.form, self.summary, panes, self.notes, self.problem),
            beside=[Activity(session.tasks, can_cancel=False)],
            buttons=[self.compare_button, self.publish_button],
            grow=panes,
        )
        self.resize(940, 640)
        self.form.edited.connect(self._show_chosen)
        self.claims.moved_to.connect(lambda place: self._describe(place))
        self.finished.connect(lambda: session.tasks.drop(_PREVIEWING))
        self._show_chosen()
        (self.compare_button if self.form.is_filled else self.form.url).setFocus()

    def _offer_to_compare(self) -> None:
        self._plan = None
        self.publish_button.hide()
        self.compare_button.show()
        self.compare_button.setEnabled(self.form.is_filled)

    def _show_chosen(self) -> None:
        self.stop_reading()
        self._offer_to_compare()
        self.notes.hide()
        self.problem.hide()
        keys, graph = self.form.keys, self.form.rated.graph
        then = "Nothing is sent yet." if self.form.is_filled else "Name a server and a dataset."
        say(self.summary, f"{counted(len(keys), 'claim')} chosen. {then}")
        self._list(
            len(keys),
            lambda place: self._line(keys[place], graph.text(graph.rows[keys[place]])),
            lambda place: self._preview(keys[place]),
        )

    def _preview(self, key: str) -> None:
        typed = self.form.published_as

        def work(progress: Progress) -> str:
            item = read_claims(self._store, [key], checked_publisher(typed), progress).standing.get(key)
            return item.text if item else "It no longer stands, and is not sent."

        self._tasks.read(
            _PREVIEWING, work, self.text.setPlainText, lambda error: say(self.problem, str(error))
        )

    def _compare(self) -> None:
        try:
            destination = self.form.destination
        except UserError as error:
            say(self.problem, str(error))
            return
        form = self.form
        keys, prune = form.keys, form.prune.isChecked()
        key, is_saved = form.typed_key, form.save_key.isChecked()

        def work(progress: Progress) -> SyncPlan:
            plan = plan_sync(self._store, keys, destination, prune=prune, key=key, progress=progress)
            # Only a key that the server has accepted is kept.
            try:
                if key:
                    destination.server.keep_key(key, in_keyring=is_saved)
            except UserError as error:
                return replace(plan, notes=[*plan.notes, str(error)])
            return plan

        self.problem.hide()
        self.claims.setFocus()
        self.compare_button.setEnabled(False)
        self.read(work, self._show_plan, f"Asking {destination.server.name}")

    def _show_plan(self, plan: SyncPlan) -> None:
        self._plan, steps, to = plan, plan.steps, plan.destination
        # The key now belongs to this server, and must not follow an edited address to another.
        self.form.key.clear()
        dataset = "the dataset" if plan.contents.dataset else "a new dataset"
        say(self.summary, f"To {dataset} {quoted(to.dataset)} at {to.server.url}: {plan.summary}.")
        say(self.notes, "\n".join(plan.notes))
        self._list(
            len(steps),
            lambda place: self._step_line(steps[place], steps[place].action),
            lambda place: self.text.setPlainText(_text_of_step(steps[place])),
        )
        self.compare_button.hide()
        self.cancel_button.setText("Cancel")
        self.publish_button.setText(literal(f"Publish to {to.server.name}"))
        self.publish_button.setEnabled(bool(steps))
        self.publish_button.show()
        try:
            self._session.remember(
                cognee_url=to.server.url,
                cognee_dataset=to.dataset,
                cognee_publisher=self.form.publisher.text().strip(),
            )
        except UserError as error:
            say(self.problem, str(error))

    def _publish(self) -> None:
        if (plan := self._plan) and not self.writing:
            verify = self.form.verify.isChecked()
            self.write(
                lambda progress: publish(self._store, plan, verify=verify, progress=progress),
                lambda result: self._show_result(plan, result),
                self.show_failure,
                "Publishing",
            )
            self.cancel_button.setText("Stop")
            self.claims.setFocus()
            self.form.setEnabled(False)
            self.publish_button.setEnabled(False)

    def _show_result(self, plan: SyncPlan, result: SyncResult) -> None:
        if not isValid(self):  # The dialog was closed during the write.
            self._session.told.emit(f"{result.summary} {result.problem or ''}".strip())
            return
        self._stopped(result.problem)
        say(self.summary, f"{quoted(result.dataset)} at {result.url}: {result.summary}")
        pairs = sorted(zip(plan.steps, result.items, strict=True), key=lambda pair: not pair[1].is_failure)

        def line(place: int) -> Line:
            step, item = pairs[place]
            found = self._step_line(step, _outcome(item))
            return replace(
                found, detail=_trouble(item) or found.detail, is_faded=found.is_faded and not item.is_failure
            )

        def describe(place: int) -> None:
            step, item = pairs[place]
            self.text.setPlainText("\n\n".join(filter(None, [_trouble(item), _text_of_step(step)])))

        self._list(len(pairs), line, describe)
        if not result.problem:
            self.compare_button.hide()
        self.cancel_button.setFocus()

    def show_failure(self, error: UserError) -> None:
        self._stopped(str(error))

    def _stopped(self, problem: str | None) -> None:
        self.form.setEnabled(True)
        self.cancel_button.setText("Close")
        self._offer_to_compare()
        say(self.problem, problem)

    def _list(self, count: int, line: Callable[[int], Line], describe: Callable[[int], None]) -> None:
        self._tasks.drop(_PREVIEWING)
        self._describe = describe
        self.claims.fill(count, line, "No claim that still stands is chosen. Widen the choice above.", 0)
        self.text.clear()
        if count:
            describe(0)

    def _line(self, key: str, claim: str) -> Line:
        rated = self.form.rated
        node = (rated, rated.graph.rows[key]) if key in rated.graph.rows else None
        return Line(claim or key, key, node)

    def _step_line(self, step: SyncChange, aside: str) -> Line:
        line = self._line(step.key, step.claim)
        detail = " · ".join(filter(None, [step.key, step.reason]))
        return replace(line, detail=detail, aside=aside, is_faded=step.action == "keep")


def _text_of_step(step: SyncChange) -> str:
    if step.item:
        return step.item.text
    return f"{step.claim}\n\nIt must leave the dataset: {step.reason}.".lstrip()


def _outcome(item: ItemResult) -> str:
    outcome = item.outcome.replace("_", " ")
    if item.verification is None:
        return outcome
    return f"{outcome}, {'verified' if item.verification.verified else 'not verified'}"


def _trouble(item: ItemResult) -> str:
    if item.outcome == "not_removed":
        return "The server still holds the outdated text."
    return (item.verification and item.verification.error_message) or ""
