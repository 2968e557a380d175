"""What the unmodified engine would still return, shown beside our own answer."""

from collections.abc import Sequence

from engramscope.agents.recall.contract import GetMemoryInput
from engramscope.agents.recall.stock import StockMemory, count_forgotten, stock_answer
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.ui.recall.cards import StockCard, heading, stacked
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import Page, paragraph


class StockAnswer(Page):
    def __init__(self, session: Session) -> None:
        super().__init__("What the stock engine recalls", "ground")
        self._session = session
        self.cards: list[StockCard] = []
        session.state.selection_changed.connect(self._mark_selection)
        self.hide()

    def ask(self, request: GetMemoryInput) -> None:
        graph = self._session.state.graph

        def work(progress: Progress) -> tuple[list[StockMemory], int]:
            with self._session.workspace.store.reading() as reader:
                return stock_answer(reader, request, progress), count_forgotten(graph, request)

        self._show([], "Working it out…")
        self._session.tasks.read(
            "stock recall",
            work,
            lambda answer: self._answered(*answer),
            lambda error: self._show([], str(error), "error"),
            "Recalling",
        )

    def put_away(self) -> None:
        self._session.tasks.drop("stock recall")
        self.hide()

    def _answered(self, memories: list[StockMemory], forgotten: int) -> None:
        fallen = [memory for memory in memories if memory.fate]
        if fallen:
            gist = f"{counted(len(fallen), 'memory that no longer stands', 'memories that no longer stand')}."
        elif memories:
            gist = f"{counted(len(memories), 'memory', 'memories')}. All still stand."
        else:
            gist = "Nothing from the graph."
        if forgotten:
            gist += (
                f" The agent has forgotten {counted(forgotten, 'other that matches', 'others that match')}."
            )
        standing = [memory for memory in memories if not memory.fate]
        self._show([*fallen, *standing], gist, "error" if fallen else "muted")

    def _show(self, memories: Sequence[StockMemory], gist: str, role: str = "muted") -> None:
        self.cards = [StockCard(memory, self._session.state.go_to) for memory in memories]
        engine = self._session.workspace.engine
        title = f"Stock {engine.name} {engine.recall_verb} return"
        caveat = paragraph(engine.recall_caveat, "muted")
        self.show_content(stacked([heading(title, gist, role), *self.cards, caveat]))
        self._mark_selection()
        self.show()

    def _mark_selection(self) -> None:
        for card in self.cards:
            card.mark(card.key in self._session.state.selection)
