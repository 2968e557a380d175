"""Ask what an agent would ask, and see get_memory's answer, which follows every correction."""

from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QStackedWidget, QWidget

from engramscope.agents.recall.contract import GetMemoryInput, GetMemoryResult
from engramscope.agents.recall.recaller import Recaller
from engramscope.analysis.relevance import Relevance
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.ui.recall.cards import MemoryCard, cards_of, heading, stacked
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
from engramscope.ui.widgets.dropdown import least_rating_choice


class RecallView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._recaller = session, Recaller(session.workspace.store)
        self._asked, self._is_outdated = "", False
        self.cards: list[MemoryCard] = []
        self.question = named(QLineEdit(placeholderText="What will the agent recall about…"), "Question")
        self.question.setMaxLength(10_000)
        self.least = least_rating_choice()
        self.as_json = checkbox("As JSON")
        self.page, self.json = Page("Recalled claims", "ground"), QPlainTextEdit(readOnly=True)
        self.json.setAccessibleName("The answer as JSON")
        self.json.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._lay_out()
        self.question.returnPressed.connect(self.ask)
        self.least.activated.connect(self.ask)
        session.state.graph_changed.connect(self._follow_the_graph)
        session.state.selection_changed.connect(self._mark_selection)
        self._invite()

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
            self._ask_again()

    def _lay_out(self) -> None:
        asking = row(self.question, self.least, button("Ask", self.ask, "primary"))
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
            self._ask_again()

    def _invite(self) -> None:
        self._show_advice(
            "What will the agent recall?",
            "Type a question to see what an agent gets from “engramscope mcp”. "
            "Correct a claim here, and the answer is worked out again.",
        )

    def _ask_again(self) -> None:
        self._is_outdated = False
        if self._asked:
            request = GetMemoryInput(query=self._asked, min_confidence=self.least.currentData() or "F6")
            rated = self._session.state.today

            def work(progress: Progress) -> tuple[GetMemoryResult, int]:
                forgotten = Relevance(rated, rated.graph.nodes.forgotten).scores(request.query)
                return self._recaller.recall(request, progress), int((forgotten > 0).sum())

            self._session.tasks.read(
                "recall", work, lambda answer: self._show(*answer), self._failed, "Recalling"
            )

    def _show(self, result: GetMemoryResult, forgotten: int) -> None:
        meta = result.meta
        if result.memories:
            self.cards = cards_of(result, self._session.state.go_to)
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

    def _show_advice(self, headline: str, advice: str) -> None:
        self.cards = []
        self.json.clear()
        self.page.show_content(column(empty_state(headline, advice)))

    def _mark_selection(self) -> None:
        for card in self.cards:
            card.mark(card.key in self._session.state.selection)


def install_recall(bench: Workbench) -> None:
    view = RecallView(bench.session)
    bench.add_view(Pane("recall", "Recall", view, "A", "What will the agent recall?", view.take_question))
    bench.offer_context_menu(view.page)
