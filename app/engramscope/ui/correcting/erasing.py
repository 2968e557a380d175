"""The Erase dialog, which lists every place that holds the words and asks for a typed confirmation."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit
from shiboken6 import isValid

from engramscope.analysis.rated import RatedGraph
from engramscope.engines.erasing import EMBEDDING, PASSAGE_TO_CHECK, TEXT, Place
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.secrets import find_credentials, masked
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted, quoted
from engramscope.operations.erase import (
    CONFIRMATION,
    ErasurePreview,
    ErasureReceipt,
    ErasureRequest,
    in_words,
    plan_erasure,
    tally,
)
from engramscope.review.checks.secrets import secrets_of
from engramscope.ui.commands import Command
from engramscope.ui.correcting.leftovers import PassageBox
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import button, checkbox, label, named, notice, paragraph, row, say
from engramscope.ui.widgets.dialogs import WritingDialog
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.erasing import erase, write_receipt
from engramscope.workspace.workspace import Workspace

_MOST_SEARCHED = 50
_EDITABLE = (TEXT, PASSAGE_TO_CHECK)
_ASIDES = {PASSAGE_TO_CHECK: "to check", EMBEDDING: "deleted"}


class EraseDialog(WritingDialog):
    typing_milliseconds = 400

    def __init__(self, bench: Workbench, keys: Sequence[str], credentials: Sequence[str]) -> None:
        super().__init__("Erase", bench.session.tasks, bench)
        self._bench, self._session, self._keys, self._credentials = bench, bench.session, keys, credentials
        self.preview: ErasurePreview | None = None
        self._places: list[Place] = []
        self._edits: dict[str, str] = {}
        self._build()
        for changed in (self.nodes.toggled, self.credentials.toggled, self.text.textChanged):
            changed.connect(self._start_afresh)
        self.confirmation.textChanged.connect(self._update_button)
        self.confirmation.returnPressed.connect(self.erase_button.click)
        self.places.moved_to.connect(self._show_place)
        self.passage.textChanged.connect(self._take_edit)
        self.plan()

    def _build(self) -> None:
        graph, keys, found = self._session.state.graph, self._keys, self._credentials
        what = (
            quoted(masked(graph.text(graph.rows[keys[0]])), 45)
            if len(keys) == 1
            else graph.counted(graph.rows_of(keys))
        )
        has_entity = bool(graph.is_a(Family.ENTITY)[graph.rows_of(keys)].any())
        self.nodes = checkbox(
            f"Remove {what}, with any dependent claims", bool(keys) and (has_entity or not found)
        )
        secrets = "secret" if len(found) == 1 else counted(len(found), "secret")
        self.credentials = checkbox(f"Erase the selection's {secrets} everywhere", bool(found))
        self.text = named(QLineEdit(placeholderText="A text to erase wherever it stands"), "Text to erase")
        self.summary, self.places = notice("strong"), LineList("Places", role="boxed")
        self.hint = label("As it will read. Edit it if it says the same in other words.", "muted")
        self.passage = named(PassageBox(), "The passage as it will read")
        self.reason = named(QLineEdit(placeholderText="Why, for the receipt"), "Reason")
        self.confirmation = named(
            QLineEdit(placeholderText=f"Type {CONFIRMATION} to confirm"), "Confirmation"
        )
        self.confirmation.setMinimumWidth(200)
        self.erase_button = button("Erase for good", self._erase, "primary")
        self.lay_out(
            paragraph("This cannot be undone. What is merely false should be retracted.", "warning"),
            *(self.nodes, self.credentials, self.text, self.summary, self.places, self.hint, self.passage),
            *(self.problem, row(Activity(self._tasks, can_cancel=False), None), self.reason),
            beside=[self.confirmation],
            buttons=[self.erase_button],
            grow=self.places,
            headline="Erase for good",
        )
        self.nodes.setVisible(bool(keys))
        self.credentials.setVisible(bool(found))
        self.resize(640, min(660, self._bench.height() - 30))
        (self.reason if keys else self.text).setFocus()

    def _request(self) -> ErasureRequest:
        texts = [*(self._credentials if self.credentials.isChecked() else ()), self.text.text().strip()]
        return ErasureRequest(
            self._keys if self.nodes.isChecked() else (), list(filter(None, texts)), dict(self._edits)
        )

    def _start_afresh(self) -> None:
        self._edits.clear()
        self._forget_preview()

    def _forget_preview(self) -> None:
        self.preview = None
        self._update_button()
        self.plan_after_typing()

    def plan(self) -> None:
        request, store = self._request(), self._session.workspace.store
        say(self.problem, "")
        self._update_button()
        if not self._edits:
            self._list([], "Searching…" if request.ids or request.texts else "Type the text to erase.")
        if request.ids or request.texts:
            self.read(lambda progress: plan_erasure(store, request, progress), self._show, "Searching")

    def _show(self, preview: ErasurePreview) -> None:
        self.preview = preview
        # The list is not refilled during editing, because each edit is keyed by its original text.
        if not self._edits:
            self._list([*preview.places, *preview.to_check], "The memory does not hold that.")
        more = counted(len(preview.to_check), "passage")
        advice = f". Also check the {more} at the end." if preview.to_check else ""
        say(self.summary, in_words(tally(preview.places)) + advice)
        if left := tally(preview.rewriting.left):
            say(self.problem, f"The words will stay in {in_words(left)}, by which the engine finds records.")
        self._update_button()

    def _list(self, places: list[Place], advice: str) -> None:
        def line(at: int) -> Line:
            place = places[at]._replace(text=self._edits.get(places[at].text, places[at].text))
            aside = _ASIDES.get(place.kind, "")
            return Line(place.glimpse or place.title, place.title if place.text else "", aside=aside)

        self._places = places
        say(self.summary, "")
        self.places.fill(len(places), line, advice, 0)
        self._show_place()

    def _chosen(self) -> Place | None:
        at = self.places.current
        return self._places[at] if at is not None and self._places[at].kind in _EDITABLE else None

    def _show_place(self) -> None:
        place = self._chosen()
        for widget in (self.hint, self.passage):
            widget.setVisible(place is not None)
        with QSignalBlocker(self.passage):
            self.passage.setPlainText(self._edits.get(place.text, place.text) if place else "")

    def _take_edit(self) -> None:
        if place := self._chosen():
            self._edits[place.text] = self.passage.exact_text()
            self._forget_preview()

    def _update_button(self) -> None:
        is_confirmed = self.confirmation.text().strip().lower() == CONFIRMATION
        self.erase_button.setEnabled(
            bool(is_confirmed and self.preview and self.preview.places and not self.writing)
        )

    def _erase(self) -> None:
        preview, reason, workspace = self.preview, self.reason.text().strip(), self._session.workspace

        def work(progress: Progress) -> tuple[ErasureReceipt, Path]:
            assert preview
            receipt = erase(workspace.store, preview, workspace.author, reason, progress)
            return receipt, write_receipt(workspace.store, receipt)

        self.write(work, self._finish, self._refused, "Erasing")
        self._update_button()

    def show_failure(self, error: UserError) -> None:
        self._list([], "")
        say(self.problem, str(error))

    def _refused(self, error: UserError) -> None:
        self.preview = None
        self.confirmation.clear()
        self.plan()
        say(self.problem, str(error))

    def _finish(self, done: tuple[ErasureReceipt, Path]) -> None:
        (receipt, page), bench = done, self._bench
        # The dialog may have been closed after it was too late to cancel the erasure.
        if isValid(self):
            self.accept()
        news = (
            f"Erased {in_words(receipt.erased)}. A second search found {in_words(receipt.left) or 'nothing'}."
        )
        offer = "Open the receipt", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(page))
        if bench.session.is_a_copy:
            news += f" Only the copy has changed, not {bench.opened.title}."

        def report(new: int, gone: int) -> None:
            bench.toast.tell(news, offer, is_bad=bool(receipt.left))
            # If this is the copy of an agent's file, that file holds the words until it is saved.
            bench.commands.run("save")

        bench.session.catch_up(report)


def _secrets_in(workspace: Workspace, rated: RatedGraph, keys: Sequence[str]) -> list[str]:
    """Returns the credentials in the nodes and their passages or, if there are none, their personal data."""
    found = [each for row in rated.graph.rows_of(keys).tolist() for each in secrets_of(rated, row)]
    with workspace.store.reading() as reader:
        texts = [excerpt.text for key in keys for excerpt in reader.excerpts(key)]
    credentials = {text[each.start : each.end] for text in texts for each in find_credentials(text)}
    credentials |= {each.value for each in found if each.is_credential}
    return sorted(credentials or {each.value for each in found})


def install_erasing(bench: Workbench) -> None:
    session = bench.session

    def start() -> None:
        rated, keys = session.state.rated, session.state.graph.keys(session.state.selected_rows)
        session.tasks.read(
            "secrets to erase",
            lambda _: _secrets_in(session.workspace, rated, keys[:_MOST_SEARCHED]),
            lambda credentials: EraseDialog(bench, keys, credentials).open(),
        )

    bench.commands.add(
        Command("erase", "Erase…", "Correct/erase", start, "Shift+Del", lambda: session.can_write)
    )
