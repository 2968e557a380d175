"""Offers the search index of a large Neo4j database, and creates it only if the analyst agrees."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.stores.neo4j.search_index import STATE_SENTENCES, WHAT_IT_DOES, IndexState
from engramscope.ui.commands import Command
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.tasks import Failed
from engramscope.ui.widgets.dialogs import Question


def install_search_index(bench: Workbench) -> None:
    session, toast = bench.session, bench.toast
    index = session.workspace.store.search_index if session.can_write and session.workspace.coverage else None

    def look(then: Callable[[IndexState], None], failed: Failed | None = None) -> None:
        if index:
            session.tasks.read("index state", lambda _: index.state(), then, failed)

    def offer(state: IndexState) -> None:
        if state is IndexState.ABSENT:
            toast.tell("That search read the whole database.", ("Speed it up…", lambda: ask(state)))

    def ask(state: IndexState) -> None:
        assert index
        if state in (IndexState.ABSENT, IndexState.FAILED):
            question, verb = "Create a search index?", "Create"
            detail, change = WHAT_IT_DOES, index.create
        else:
            question, verb = "Remove the search index?", "Remove"
            detail, change = STATE_SENTENCES[state], index.drop

        def work(progress: Progress) -> str:
            change(progress)
            return STATE_SENTENCES[index.state()]

        def start() -> None:
            # This runs as a read: the server builds the index, so corrections and closing need not wait.
            session.tasks.read("search index", work, toast.tell, give_up, "Changing the search index")

        Question(bench, question, detail, {verb: start}).open()

    def give_up(error: UserError) -> None:
        if isinstance(error, Cancelled):
            toast.tell("Stopped waiting. Neo4j goes on with whatever it had begun.")
        else:
            toast.complain(error)

    command = Command("search_index", "Search index…", "File/use", lambda: look(ask), enabled=lambda: index)
    bench.commands.add(command)
    once = Qt.ConnectionType.SingleShotConnection
    session.fetcher.searched_slowly.connect(lambda: look(offer, lambda _: None), once)
