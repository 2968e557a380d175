"""Ask what an agent would ask, and see get_memory's answer. It is asked again after every correction."""

from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QStackedLayout, QWidget

from engramscope.agents.contract import GetMemoryInput, GetMemoryResult
from engramscope.agents.recall.recaller import Recaller
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted
from engramscope.ui.parts.basics import (
    ElidedLabel,
    Page,
    button,
    checkbox,
    column,
    empty_state,
    framed,
    named,
    row,
)
from engramscope.ui.recall.cards import MemoryCard, cards_of, stacked
from engramscope.ui.session import Session

_LEAST_RATINGS = {"Any rating": "F6", **{f"At least {least}": least for least in ("D4", "C3", "B2", "A1")}}


class RecallView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._recaller = session, Recaller(session.workspace.store)
        self._asked, self._is_outdated = "", False
        self.cards: list[MemoryCard] = []
        self.question = named(QLineEdit(placeholderText="What will the agent recall about…"), "Question")
        self.question.setMaxLength(10_000)
        self.least = named(QComboBox(), "Least rating")
        self.least.addItems([*_LEAST_RATINGS])
        self.summary, self.as_json = ElidedLabel(role="muted"), checkbox("As JSON")
        self.page, self.json = Page("Recalled memories", "ground"), QPlainTextEdit(readOnly=True)
        self.json.setAccessibleName("The answer as JSON")
        self.json.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._lay_out()
        self.question.returnPressed.connect(self.ask)
        self.least.activated.connect(self.ask)
        session.state.graph_changed.connect(self._follow_the_graph)
        session.state.selection_changed.connect(self._mark_selection)
        self._show_advice(
            "What will the agent recall?",
            "Type a question to see the answer that an agent gets from “engramscope mcp”. "
            "Correct a memory here, and the answer is worked out again.",
        )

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
        about = row(self.summary, self.as_json)
        about.setStretch(0, 1)
        answers = QStackedLayout()
        answers.addWidget(self.page)
        answers.addWidget(self.json)
        self.as_json.toggled.connect(lambda is_on: answers.setCurrentIndex(int(is_on)))
        layout = column(framed(column(asking, about, margins=(12, 10, 12, 6)), "bar"), answers, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.question)

    def _follow_the_graph(self) -> None:
        self._is_outdated = True
        if self.isVisible():
            self._ask_again()

    def _ask_again(self) -> None:
        self._is_outdated = False
        if self._asked:
            request = GetMemoryInput(
                query=self._asked, min_confidence=_LEAST_RATINGS[self.least.currentText()]
            )
            self._session.tasks.read(
                "recall",
                lambda progress: self._recaller.recall(request, progress),
                self._show,
                self._failed,
                "Recalling",
            )

    def _show(self, result: GetMemoryResult) -> None:
        meta = result.meta
        if result.memories:
            self.cards = cards_of(result, self._session.state.go_to)
            self.page.show_content(stacked(self.cards))
            self._mark_selection()
            told = counted(meta.returned, "memory", "memories")
            of_all = f" of {meta.total_found:,}" if meta.truncated else ""
            self.summary.setText(f"The agent is told {told}{of_all}, most relevant first.")
        else:
            self._show_advice(
                "The agent recalls nothing", "No memory that still stands matches at this rating."
            )
        self.json.setPlainText(result.model_dump_json(indent=2))

    def _failed(self, error: UserError) -> None:
        self._show_advice("No answer", str(error))

    def _show_advice(self, headline: str, advice: str) -> None:
        self.cards = []
        self.summary.setText("")
        self.json.clear()
        self.page.show_content(column(empty_state(headline, advice)))

    def _mark_selection(self) -> None:
        for card in self.cards:
            card.mark(card.key in self._session.state.selection)
