"""The dialog in which a model proposes claims from a document, and the analyst picks those to add."""

from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from engramscope.importers.documents import read_document
from engramscope.llm.asker import Asker
from engramscope.llm.extraction.result import ExtractionResult
from engramscope.llm.extraction.review import DocumentSource, Review, default_reason, requests_of, review_of
from engramscope.llm.providers.contract import Usage
from engramscope.llm.setup import provider_for
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted, quoted
from engramscope.stores.casefile.store import refuse_database
from engramscope.ui.correcting.dialog import CorrectionDialog
from engramscope.ui.correcting.proposal import Proposal, requesting
from engramscope.ui.correcting.status_proposals import LETTER_CHOICES
from engramscope.ui.importing.dropping import DropZone
from engramscope.ui.llm.proposals import ProposalList
from engramscope.ui.llm.setup import ModelLine
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import button, column, framed, label, named, paragraph, row, say
from engramscope.ui.widgets.dialogs import TaskDialog, choose_file
from engramscope.ui.widgets.form import Form


class DocumentDialog(TaskDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Add from a document", session.tasks, parent)
        self._session = session
        self._answers: dict[tuple[str, str], tuple[ExtractionResult, Usage]] = {}
        """Answers are kept by text and model, so going back to rename the source costs no second call."""
        self.review: Review | None = None
        self.text = named(QPlainTextEdit(tabChangesFocus=True), "Document")
        self.text.setPlaceholderText("Paste the text here, or drop a text or Markdown file.")
        self.form = Form()
        self.form.text("name", "Source", "Its title or address, such as “Audit report, May”", wanted="Name")
        self.form.choice("reliability", "Reliability", LETTER_CHOICES, "F")
        self.model = ModelLine(session.tasks, "The text")
        self.proposals = ProposalList()
        self._found, self._wanted = paragraph(role="muted"), label(role="muted")
        self.back_button = button("Back", lambda: self._show_review(None))
        self.go_button = button("", self._go_on, "primary")
        self._pages = QStackedWidget()
        self._arrange(parent)
        DropZone(self, lambda: "Drop to use this document", lambda paths: self.load(paths[0])).take_over()
        changes = (self.text.textChanged, self.form.changed, self.model.changed, self.proposals.changed)
        for signal in (*changes, session.tasks.changed):
            signal.connect(self._show_readiness)
        self._show_review(None)

    def load(self, path: Path) -> None:
        def show(read: tuple[str, list[str]]) -> None:
            self._show_review(None)
            self.text.setPlainText(read[0])
            self.form.fields["name"].setProperty("text", path.name)
            say(self.problem, " ".join(read[1]))

        def read(progress: Progress) -> tuple[str, list[str]]:
            refuse_database(path, "a document")
            return read_document(path, progress)

        self.read(read, show, "Reading")

    def work_at_risk(self) -> str:
        if self._answers:
            return "The text and the model's proposals will be lost. Nothing has been added."
        return "The text will be lost." if self.text.toPlainText().strip() else ""

    def _arrange(self, parent: QWidget) -> None:
        advice = paragraph(
            "A model proposes claims, each with a quote. Nothing is written until you have reviewed them.",
            "muted",
        )
        heading = row(advice, button("Choose a file…", self._choose_file, "link"), grow=advice)
        self._pages.addWidget(framed(column(heading, self.text, self.form, self.model, spacing=8)))
        self._pages.addWidget(framed(column(self._found, self.proposals, spacing=8)))
        beside = [self.back_button, self._wanted, Activity(self._tasks)]
        self.lay_out(self._pages, self.problem, beside=beside, buttons=[self.go_button], grow=self._pages)
        self.resize(min(820, parent.width() - 60), min(760, parent.height() - 30))

    def _choose_file(self) -> None:
        kinds = ["Text and Markdown (*.txt *.md *.markdown)", "All files (*)"]
        choose_file(self, "Choose a document", kinds, self.load)

    def _lacking(self) -> str:
        if self.review:
            return "" if any(each.is_ticked for each in self.review.claims) else "Tick a claim"
        needs = {
            "Give the text": self.text.document().isEmpty(),
            "Name the source": self.form.lacking,
            "Set up a model": not self.model.choice,
        }
        return next((need for need, is_lacking in needs.items() if is_lacking), "")

    def _show_readiness(self) -> None:
        lacking, is_busy = self._lacking(), self.is_reading
        self._wanted.setText(lacking and f"{lacking} to go on.")
        self.go_button.setEnabled(not lacking and not is_busy)
        for field in (self.text, self.form, self.model):
            field.setEnabled(not is_busy)
        ticked = sum(each.is_ticked for each in self.review.claims) if self.review else 0
        self.go_button.setText(f"Preview {counted(ticked, 'claim')}…" if self.review else "Find claims")

    def _go_on(self) -> None:
        self.problem.hide()
        if self.review:
            self._preview(self.review)
        else:
            self._extract()

    def _extract(self) -> None:
        choice, text, rated = self.model.choice, self.text.toPlainText(), self._session.state.today
        assert choice is not None
        origin = DocumentSource(self.form.values["name"], self.form.values["reliability"], choice.name)
        asked = (text, choice.model_dump_json())

        def work(progress: Progress) -> tuple[Review, Usage]:
            from engramscope.llm.extraction.extracting import extract

            if asked not in self._answers or self._answers[asked][0].errors:
                asker = Asker(provider_for(choice))
                self._answers[asked] = extract(text, asker, progress), asker.usage
            result, usage = self._answers[asked]
            return review_of(result, text, origin, rated, progress), usage

        def show(outcome: tuple[Review, Usage]) -> None:
            review, usage = outcome
            doubted = sum(bool(each.doubt) for each in review.claims)
            flagged = f"; {counted(doubted, 'is', 'are')} flagged and left unticked" if doubted else ""
            self._found.setText(
                f"{choice.name} proposes {counted(len(review.claims), 'claim')}{flagged} ({usage})."
            )
            self.proposals.show_review(review, rated)
            self._show_review(review)

        self.read(work, show, "Asking the model")

    def _show_review(self, review: Review | None) -> None:
        self.review = review
        self._pages.setCurrentIndex(1 if review else 0)
        self.back_button.setVisible(review is not None)
        self.problem.hide()
        (self.proposals if review else self.text).setFocus()
        self._show_readiness()

    def _preview(self, review: Review) -> None:
        form = Form()
        form.text("note", "Reason", default_reason(review.origin))
        plan = requesting(lambda values: requests_of(review, values.get("note", "")))
        advice = "It is one step, which can be undone. Each claim's source keeps its quote."
        proposal = Proposal("Add", f"claims from {quoted(review.origin.name)}", advice, plan, form)
        dialog = CorrectionDialog(self._session, proposal, self)
        dialog.resize(520, min(620, self.height()))
        dialog.accepted.connect(self.accept)
        dialog.open()
