"""Offers the search index of a large Neo4j database, and creates it only if the analyst agrees."""

from PySide6.QtCore import QObject

from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.stores.neo4j.search_index import IndexState
from engramscope.ui.commands import Command
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.widgets.dialogs import Question
from engramscope.workspace.large.search_index import STATE_SENTENCES, WHAT_IT_DOES


class SearchIndexOffer(QObject):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        session = bench.session
        self._session, self._bench = session, bench
        is_wanted = session.can_write and session.workspace.coverage
        self._index = session.workspace.store.search_index if is_wanted else None
        self.command = Command(
            "search_index", "Search index…", "File/use", self._look_and_ask, enabled=lambda: self._index
        )
        session.fetcher.searched_slowly.connect(self._offer_once)

    def _offer_once(self) -> None:
        def offer(state: IndexState) -> None:
            if state is IndexState.ABSENT:
                self._bench.toast.tell(
                    "That search read the whole database.", ("Speed it up…", lambda: self._ask(state))
                )

        self._session.fetcher.searched_slowly.disconnect(self._offer_once)
        if index := self._index:
            self._session.tasks.read("index state", lambda _: index.state(), offer, lambda _: None)

    def _look_and_ask(self) -> None:
        if index := self._index:
            self._session.tasks.read("index state", lambda _: index.state(), self._ask)

    def _ask(self, state: IndexState) -> None:
        if state in (IndexState.ABSENT, IndexState.FAILED):
            question = (
                "Create a search index?",
                WHAT_IT_DOES,
                {"Create": lambda: self._change(is_wanted=True)},
            )
        else:
            question = (
                "Remove the search index?",
                STATE_SENTENCES[state],
                {"Remove": lambda: self._change(is_wanted=False)},
            )
        Question(self._bench, *question).open()

    def _change(self, *, is_wanted: bool) -> None:
        index = self._index
        assert index

        def work(progress: Progress) -> str:
            if is_wanted:
                index.create(progress)
            else:
                index.drop(progress)
            return STATE_SENTENCES[index.state()]

        # The server does the building, so neither a correction nor closing has to wait for it.
        self._session.tasks.read(
            "search index", work, self._bench.toast.tell, self._failed, "Changing the search index"
        )

    def _failed(self, error: UserError) -> None:
        if isinstance(error, Cancelled):
            self._bench.toast.tell("Stopped waiting. Neo4j goes on with whatever it had begun.")
        else:
            self._bench.toast.complain(error)


def install_search_index(bench: Workbench) -> None:
    bench.commands.add(SearchIndexOffer(bench).command)
