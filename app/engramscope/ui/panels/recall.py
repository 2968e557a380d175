"""The Recall view, which shows the answer of `get_memory` and asks again after every correction."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QStackedWidget, QWidget

from engramscope.agents.recall.contract import GetMemoryInput, GetMemoryResult, MemoryEntry, SourceEntry
from engramscope.agents.recall.recaller import Recaller
from engramscope.analysis.relevance import Relevance
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted, one_line
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.widgets.basics import (
    Page,
    button,
    checkbox,
    column,
    empty_state,
    framed,
    label,
    named,
    paragraph,
    row,
    set_role,
)
from engramscope.ui.widgets.dropdown import least_rating_choice
from engramscope.ui.widgets.nodes import ClickableRow, GradeChip

_MOST_NAMED = 3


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
        ask = button("Ask", self.ask, "primary")
        asking = row(self.question, self.least, ask, self.as_json, grow=self.question)
        answers = QStackedWidget()
        answers.addWidget(self.page)
        answers.addWidget(self.json)
        bar = framed(column(asking, margins=(12, 10, 12, 10)), "bar")
        self.setLayout(column(bar, answers, grow=answers, spacing=0))
        self.setFocusProxy(self.page)
        self.as_json.toggled.connect(lambda is_on: answers.setCurrentIndex(int(is_on)))
        self.question.returnPressed.connect(self.ask)
        self.least.activated.connect(self.ask)
        session.state.graph_changed.connect(self._follow_the_graph)
        session.state.selection_changed.connect(self._mark_selection)
        self._show_advice(
            "What will the agent recall?",
            "Type a question to see what an agent gets from “engramscope mcp”. "
            "Correct a claim here, and the answer is worked out again.",
        )

    def take_question(self) -> None:
        self.question.setFocus()
        self.question.selectAll()

    def ask(self) -> None:
        self._asked = self.question.text().strip()
        self._ask_again()
        # With the focus out of the field, letters are shortcuts again and can correct a recalled claim.
        if self._asked:
            self.page.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_outdated:
            self._ask_again()

    def _follow_the_graph(self) -> None:
        self._is_outdated = True
        if self.isVisible():
            self._ask_again()

    def _ask_again(self) -> None:
        self._is_outdated = False
        if not self._asked:
            return
        request = GetMemoryInput(query=self._asked, min_confidence=self.least.currentData() or "F6")
        rated = self._session.state.today

        def work(progress: Progress) -> tuple[GetMemoryResult, int]:
            forgotten = Relevance(rated, rated.graph.nodes.forgotten).scores(request.query)
            return self._recaller.recall(request, progress), int((forgotten > 0).sum())

        self._session.tasks.read("recall", work, self._show, self._failed, "Recalling")

    def _show(self, answer: tuple[GetMemoryResult, int]) -> None:
        result, forgotten = answer
        meta = result.meta
        if result.memories:
            self.cards = _cards(result, self._session.state.go_to)
            told = counted(meta.returned, "claim")
            of_all = f" of {meta.total_found:,}" if meta.truncated else ""
            gist = f"{told}{of_all}, most relevant first."
        else:
            self.cards, gist = [], "Nothing. No claim that still stands matches at this rating."
        if forgotten:
            gist += f" It leaves out {counted(forgotten, 'forgotten claim')}."
        lines = paragraph("engramscope mcp returns", "strong"), paragraph(gist, "muted")
        heading = column(*lines, spacing=2, margins=(0, 0, 0, 4))
        self.page.show_content(column(heading, *self.cards, None, margins=12))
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
            set_role(card, "favoured" if card.key in self._session.state.selection else "card")


class MemoryCard(ClickableRow):
    """Shows one recalled claim. It does not use the loaded graph, which may be older than the answer."""

    def __init__(
        self, memory: MemoryEntry, opponents: Sequence[MemoryEntry], chosen: Callable[[str], None]
    ) -> None:
        super().__init__(memory.id, chosen)
        tags = [label("contested", "warning-tag")] if memory.properties.get("status") == "contested" else []
        text = paragraph(one_line(memory.content, 600))
        top = row(text, column(row(*tags, label(memory.type, "tag"), spacing=4), None), grow=text, spacing=8)
        against = [
            paragraph(f"Contradicted by {other.confidence} {one_line(other.content, 200)}", "warning")
            for other in opponents[:_MOST_NAMED]
        ]
        details = [paragraph(line, "muted") for line in _details(memory)]
        chip, body = GradeChip(memory.confidence or ""), column(top, *details, *against, spacing=3)
        self.setLayout(row(column(chip, None), body, grow=body, spacing=9, margins=10))
        self.setAccessibleName(f"{memory.confidence} {one_line(memory.content, 140)}")
        set_role(self, "card")


def _cards(result: GetMemoryResult, chosen: Callable[[str], None]) -> list[MemoryCard]:
    by_id = {memory.id: memory for memory in result.memories}
    opponents: dict[str, list[MemoryEntry]] = {}
    for each in result.contradictions:
        opponents.setdefault(each.memory_id, []).append(each.contradicting_memory)
        opponents.setdefault(each.contradicting_memory.id, []).append(by_id[each.memory_id])
    return [MemoryCard(memory, opponents.get(memory.id, ()), chosen) for memory in result.memories]


def _details(memory: MemoryEntry) -> Iterator[str]:
    steps = memory.causal_chain
    lists = {
        "Date": [memory.date[:10]] if memory.date else [],
        "Sources": [_source_name(source) for source in memory.sources],
        "About": [participant.name for participant in memory.participants],
        "Caused by": [step.target_summary for step in steps if step.relation == "CAUSED_BY"],
        "Led to": [step.target_summary for step in steps if step.relation == "LEADS_TO"],
    }
    for title, names in lists.items():
        if names:
            more = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
            yield f"{title}: " + " · ".join([*(one_line(name, 90) for name in names[:_MOST_NAMED]), *more])


def _source_name(source: SourceEntry) -> str:
    return f"{one_line(source.citation or source.ref or source.type, 80)} ({source.reliability})"


def install_recall(bench: Workbench) -> None:
    view = RecallView(bench.session)
    bench.add_view(Pane("recall", "Recall", view, "A", "What will the agent recall?", view.take_question))
    bench.offer_context_menu(view.page)
