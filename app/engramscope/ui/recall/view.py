"""Ask what an agent would ask, and see get_memory's answer, which follows every correction, or Cognee's."""

import json
from typing import TYPE_CHECKING

from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QStackedWidget, QWidget

from engramscope.agents.recall.contract import GetMemoryInput, GetMemoryResult
from engramscope.agents.recall.recaller import Recaller
from engramscope.analysis.relevance import Relevance
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted, quoted
from engramscope.ui.recall.cards import RatedCard, cards_of, heading, stacked
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.widgets.basics import (
    Page,
    button,
    checkbox,
    column,
    empty_state,
    framed,
    named,
    row,
)
from engramscope.ui.widgets.dropdown import Dropdown, least_rating_choice

if TYPE_CHECKING:
    from engramscope.agents.cognee.wire import SearchHit


class RecallView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._recaller = session, Recaller(session.workspace.store)
        self._asked, self._is_outdated = "", False
        self.cards: list[RatedCard] = []
        self._hits: list[SearchHit] = []
        self._hits_from = ""
        self.question = named(QLineEdit(placeholderText="What will the agent recall about…"), "Question")
        self.question.setMaxLength(10_000)
        self.least = least_rating_choice()
        self.place = named(Dropdown(), "Where to ask")
        self.place.addItems(["This memory", "Cognee"])
        self.search_type = named(Dropdown(), "What Cognee gives")
        self.search_type.hide()
        self.search_type.addItems(["Stored text", "Its answer"])
        self.as_json = checkbox("As JSON")
        self.page, self.json = Page("Recalled claims", "ground"), QPlainTextEdit(readOnly=True)
        self.json.setAccessibleName("The answer as JSON")
        self.json.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._lay_out()
        self.question.returnPressed.connect(self.ask)
        self.least.activated.connect(self.ask)
        self.search_type.activated.connect(self.ask)
        self.place.currentIndexChanged.connect(self._turn_to_place)
        session.state.graph_changed.connect(self._follow_the_graph)
        session.state.selection_changed.connect(self._mark_selection)
        self._invite()

    @property
    def _asks_cognee(self) -> bool:
        return self.place.currentIndex() == 1

    def take_question(self) -> None:
        self.question.setFocus()
        self.question.selectAll()

    def ask(self) -> None:
        self._asked = self.question.text().strip()
        self._ask_again()
        # Letters are shortcuts again, so that a recalled memory can be corrected at once.
        if self._asked:
            self.page.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_outdated:
            self._catch_up()

    def _lay_out(self) -> None:
        asking = row(
            self.question, self.place, self.least, self.search_type, button("Ask", self.ask, "primary")
        )
        asking.setStretch(0, 1)
        asking.addWidget(self.as_json)
        answers = QStackedWidget()
        answers.addWidget(self.page)
        answers.addWidget(self.json)
        self.as_json.toggled.connect(lambda is_on: answers.setCurrentIndex(int(is_on)))
        layout = column(framed(column(asking, margins=(12, 10, 12, 10)), "bar"), answers, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.page)

    def _follow_the_graph(self) -> None:
        self._is_outdated = True
        if self.isVisible():
            self._catch_up()

    def _catch_up(self) -> None:
        """Cognee is asked only when the analyst says so, and a correction does not change its answer."""
        self._is_outdated = False
        if not self._asks_cognee:
            self._ask_again()
        elif self._hits:
            self._show_hit_cards()

    def _turn_to_place(self) -> None:
        self._session.tasks.drop("recall")
        self._asked = ""
        self.least.setVisible(not self._asks_cognee)
        self.search_type.setVisible(self._asks_cognee)
        self._invite()

    def _invite(self) -> None:
        settings = self._session.settings
        if not self._asks_cognee:
            self._show_advice(
                "What will the agent recall?",
                "Type a question to see what an agent gets from “engramscope mcp”. "
                "Correct a claim here, and the answer is worked out again.",
            )
        elif settings.cognee_url:
            self._show_advice(
                "What will Cognee recall?",
                f"Your question goes to {quoted(settings.cognee_dataset)} at {settings.cognee_url}.",
            )
        else:
            self._show_advice(
                "No Cognee dataset is named yet",
                "Name one and compare this memory with it. You can then ask it here, without publishing.",
                button("Publish to Cognee…", self._name_a_dataset),
            )

    def _name_a_dataset(self) -> None:
        from engramscope.ui.cognee.dialog import PublishDialog

        dialog = PublishDialog(self._session, self)
        dialog.finished.connect(self._invite)
        dialog.open()

    def _ask_again(self) -> None:
        self._is_outdated = False
        if self._asked and self._asks_cognee:
            self._ask_cognee()
        elif self._asked:
            request = GetMemoryInput(query=self._asked, min_confidence=self.least.currentData() or "F6")
            rated = self._session.state.today

            def work(progress: Progress) -> tuple[GetMemoryResult, int]:
                forgotten = Relevance(rated, rated.graph.nodes.forgotten).scores(request.query)
                return self._recaller.recall(request, progress), int((forgotten > 0).sum())

            self._session.tasks.read(
                "recall", work, lambda answer: self._show(*answer), self._failed, "Recalling"
            )

    def _ask_cognee(self) -> None:
        url, dataset = self._session.settings.cognee_url, self._session.settings.cognee_dataset
        asked, wants_answer = self._asked, self.search_type.currentIndex() == 1

        def work(progress: Progress) -> "list[SearchHit]":
            from engramscope.ui.cognee.hits import find_hits

            return find_hits(url, dataset, asked, wants_answer, progress)

        if url:
            self._session.tasks.read(
                "recall",
                work,
                lambda hits: self._show_hits(hits, f"{quoted(dataset)} at {url}"),
                self._failed,
                "Asking Cognee",
            )

    def _show_hits(self, hits: "list[SearchHit]", place: str) -> None:
        if hits:
            self._hits, self._hits_from = hits, place
            self._show_hit_cards()
        else:
            self._show_advice("Cognee recalls nothing", f"Nothing was found in {place}.")
        self.json.setPlainText(json.dumps([hit.model_dump() for hit in hits], indent=2, ensure_ascii=False))

    def _show_hit_cards(self) -> None:
        from engramscope.ui.cognee.hits import HitCard, hit_card

        state = self._session.state
        cards = [hit_card(hit, state.rated, state.go_to) for hit in self._hits]
        self.cards = [card for card in cards if isinstance(card, HitCard)]
        gist = f"{counted(len(cards), 'result')} from {self._hits_from}."
        self.page.show_content(stacked([heading("Cognee returns", gist), *cards]))
        self._mark_selection()

    def _show(self, result: GetMemoryResult, forgotten: int) -> None:
        meta = result.meta
        if result.memories:
            self.cards = [*cards_of(result, self._session.state.go_to)]
            told = counted(meta.returned, "claim")
            of_all = f" of {meta.total_found:,}" if meta.truncated else ""
            gist = f"{told}{of_all}, most relevant first."
        else:
            self.cards, gist = [], "Nothing. No claim that still stands matches at this rating."
        if forgotten:
            gist += f" It leaves out {counted(forgotten, 'forgotten claim')}."
        self.page.show_content(stacked([heading("engramscope mcp returns", gist), *self.cards]))
        self._mark_selection()
        self.json.setPlainText(result.model_dump_json(indent=2))

    def _failed(self, error: UserError) -> None:
        self._show_advice("No answer", str(error))

    def _show_advice(self, headline: str, advice: str, *more: QWidget) -> None:
        self.cards, self._hits = [], []
        self.json.clear()
        self.page.show_content(column(empty_state(headline, advice, *more)))

    def _mark_selection(self) -> None:
        for card in self.cards:
            card.mark(card.key in self._session.state.selection)


def install_recall(bench: Workbench) -> None:
    view = RecallView(bench.session)
    bench.add_view(Pane("recall", "Recall", view, "A", "What will the agent recall?", view.take_question))
    bench.offer_context_menu(view.page)
