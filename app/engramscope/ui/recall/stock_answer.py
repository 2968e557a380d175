"""What the unmodified engine would still return, shown beside our own answer."""

from collections.abc import Sequence

from engramscope.engines.known import ENGRAMCP
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.recall.contract import GetMemoryInput
from engramscope.recall.stock import StockMemory, stock_answer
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
        def work(progress: Progress) -> list[StockMemory]:
            with self._session.workspace.store.reading() as reader:
                return stock_answer(reader, request, progress)

        self._show([], "Working it out…")
        self._session.tasks.read(
            "stock recall",
            work,
            self._answered,
            lambda error: self._show([], str(error), "error"),
            "Recalling",
        )

    def put_away(self) -> None:
        self._session.tasks.drop("stock recall")
        self.hide()

    def _answered(self, memories: list[StockMemory]) -> None:
        fallen = [memory for memory in memories if memory.fate]
        if fallen:
            gist = f"{counted(len(fallen), 'memory that no longer stands', 'memories that no longer stand')}"
            advice = "Only withholding the text hides one."
            self._show([*fallen, *(each for each in memories if not each.fate)], f"{gist}. {advice}", "error")
        elif memories:
            self._show(memories, f"{counted(len(memories), 'memory', 'memories')}. All still stand.")
        else:
            self._show([], "Nothing from the graph.")

    def _show(self, memories: Sequence[StockMemory], gist: str, role: str = "muted") -> None:
        self.cards = [StockCard(memory, self._session.state.go_to) for memory in memories]
        engine = self._session.workspace.engine
        title = f"Stock {engine.name} {'would' if engine is ENGRAMCP else 'could'} return"
        caveat = paragraph(engine.recall_caveat, "muted")
        self.show_content(stacked([heading(title, gist, role), *self.cards, caveat]))
        self._mark_selection()
        self.show()

    def _mark_selection(self) -> None:
        for card in self.cards:
            card.mark(card.key in self._session.state.selection)
