"""Choose claims, compare them with the dataset, publish, and see what became of each."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QPlainTextEdit, QWidget
from shiboken6 import isValid

from engramscope.agents.cognee.items import read_claims
from engramscope.agents.cognee.plan import SyncChange, SyncPlan, plan_sync
from engramscope.agents.cognee.publisher import ItemResult, SyncResult, publish
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted, quoted
from engramscope.ui.cognee.form import PublishForm
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import button, column, label, literal, named, paragraph, row, say, set_role
from engramscope.ui.widgets.dialogs import WritingDialog, list_and_detail
from engramscope.ui.widgets.lists import Line, LineList

_PLANNING, _PREVIEWING = "cognee plan", "cognee item"


class PublishDialog(WritingDialog):
    """Nothing leaves before the first button is pressed, and no claim before the second."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Publish to Cognee", session.tasks, parent)
        self._session, self._store = session, session.workspace.store
        self._plan: SyncPlan | None = None
        self._describe: Callable[[int], None] = lambda _: None
        self.form = PublishForm(session)
        self.claims = LineList("Claims")
        self.text = named(QPlainTextEdit(readOnly=True), "The text as it is sent")
        self.summary, self.notes = paragraph(role="strong"), paragraph(role="warning", selectable=True)
        self.problem = paragraph(role="error", selectable=True)
        self.compare_button = button("Compare with the dataset", self._compare, "primary")
        self.compare_button.setDefault(True)
        self.publish_button = button("Publish", self._publish, "primary")
        self.close_button = button("Cancel", self.reject)
        self._lay_out()
        self.form.edited.connect(self._show_chosen)
        self.claims.moved_to.connect(lambda place: self._describe(place))
        self.finished.connect(self._stop_reading)
        self._show_chosen()
        (self.compare_button if self.form.is_filled else self.form.url).setFocus()

    def _lay_out(self) -> None:
        panes = list_and_detail(self.claims, self.text, [520, 380])
        set_role(self.text, "card")
        self.text.document().setDocumentMargin(8)
        activity = Activity(self._tasks, can_cancel=False)
        buttons = row(activity, None, self.close_button, self.compare_button, self.publish_button)
        widgets = (self.form, self.summary, panes, self.notes, self.problem, buttons)
        layout = column(label("Publish to Cognee", "headline"), *widgets, spacing=9, margins=16)
        layout.setStretchFactor(panes, 1)
        self.setLayout(layout)
        self.resize(940, 640)

    def _stop_reading(self) -> None:
        self._tasks.drop(_PLANNING)
        self._tasks.drop(_PREVIEWING)

    def _offer_to_compare(self) -> None:
        self._plan = None
        self.publish_button.hide()
        self.compare_button.show()
        self.compare_button.setEnabled(self.form.is_filled)

    def _show_chosen(self) -> None:
        self._stop_reading()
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
        try:
            publisher = self.form.published_as
        except UserError as error:
            say(self.problem, str(error))
            return
        self._tasks.read(
            _PREVIEWING,
            lambda progress: read_claims(self._store, [key], publisher, progress).standing.get(key),
            lambda item: self.text.setPlainText(
                item.text if item else "It no longer stands, and is not sent."
            ),
            lambda error: say(self.problem, str(error)),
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
        self._tasks.read(_PLANNING, work, self._show_plan, self._failed, f"Asking {destination.server.name}")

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
            lambda place: self.text.setPlainText(_told(steps[place])),
        )
        self.compare_button.hide()
        self.close_button.setText("Cancel")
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
            self.writing = self._tasks.write(
                lambda progress: publish(self._store, plan, verify=verify, progress=progress),
                lambda result: self._show_result(plan, result),
                self._failed,
                "Publishing",
            )
            self.close_button.setText("Stop")
            self.claims.setFocus()
            self.form.setEnabled(False)
            self.publish_button.setEnabled(False)

    def _show_result(self, plan: SyncPlan, result: SyncResult) -> None:
        if not isValid(self):  # It was closed meanwhile.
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
            self.text.setPlainText("\n\n".join(filter(None, [_trouble(item), _told(step)])))

        self._list(len(pairs), line, describe)
        if not result.problem:
            self.compare_button.hide()
        self.close_button.setFocus()

    def _failed(self, error: UserError) -> None:
        if isValid(self):
            self._stopped(str(error))
        else:
            self._tasks.failed.emit(error)

    def _stopped(self, problem: str | None) -> None:
        self.writing = None
        self.form.setEnabled(True)
        self.close_button.setText("Close")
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


def _told(step: SyncChange) -> str:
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
