"""Makes a query that waits for a lock cancellable. Only another connection can end such a wait."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar
from uuid import uuid4

import neo4j

from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.stores.neo4j.failures import DRIVER_ERRORS
from engramscope.stores.protocol import WAITING, WAITING_REPORT_SECONDS

T = TypeVar("T")
_TAGGED = (
    "SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.engramscope = $tag RETURN transactionId"
)


class Waiter:
    """Lets a wait for a lock be cancelled. Its one transaction must be begun with `metadata`."""

    def __init__(self, progress: Progress, new_session: Callable[[], neo4j.Session]) -> None:
        self._progress, self._new_session = progress, new_session
        self.metadata = {"engramscope": uuid4().hex}

    def wait_for(self, query: Callable[[], T]) -> T:
        """Runs the query on another thread, so that this one can hear of a cancellation or Ctrl+C."""
        with ThreadPoolExecutor(1, "engramscope-query") as pool:
            outcome = pool.submit(query)
            try:
                while not wait([outcome], WAITING_REPORT_SECONDS).done:
                    self._progress(WAITING, None)
            except BaseException:
                self._terminate()
                raise
        return outcome.result()

    def run_alone(self, session: neo4j.Session, command: str) -> None:
        """Runs a query as a whole transaction, which a change to the schema has to be."""
        self.wait_for(lambda: session.run(neo4j.Query(command, self.metadata)).consume())

    def _terminate(self) -> None:
        # If this fails, the query is left to end by itself, and is rolled back then.
        with suppress(UserError, *DRIVER_ERRORS), self._new_session() as session:
            if ids := session.run(_TAGGED, tag=self.metadata["engramscope"]).value():
                session.run("TERMINATE TRANSACTIONS $ids", ids=ids).consume()
