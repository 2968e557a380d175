"""Opens sessions and transactions on a Neo4j server."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import neo4j

from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.stores.connection import Connection
from engramscope.stores.neo4j import failures, probing, server
from engramscope.stores.neo4j.search_index import FullTextIndex
from engramscope.stores.neo4j.transaction import JOURNAL_CONSTRAINT, Neo4jTransaction
from engramscope.stores.neo4j.waiting import Waiter
from engramscope.stores.protocol import NotText, Reader, ReplyLost, Store, Unreachable, Writer

BOOKMARK_SECONDS = 10
"""For this long after our last write, a member of a cluster must catch up with it before it answers.

There is a limit because a database that is restored from a backup never gets as far as that write again.
"""


class Neo4jStore(Store):
    search_index: FullTextIndex

    def __init__(self, connection: Connection, *, read_only: bool = False) -> None:
        name = connection.server + (f"/{connection.database}" if connection.database else "")
        super().__init__(connection.address, name, read_only=read_only)
        self.connection = connection
        self._has_constraint = False
        self._refusal: Exception | None = None
        self._bookmarks: neo4j.Bookmarks | None = None
        self._written_at = 0.0
        self.search_index = FullTextIndex(self._ask, self._change_schema)
        if (connection.database or "").lower() == server.SYSTEM:
            raise UserError("The system database holds Neo4j's own records and no graph; choose another.")
        self._driver = server.driver_for(connection)
        try:
            with self._session(neo4j.READ_ACCESS) as session:
                summary = session.run("RETURN 1").consume()
        except failures.DRIVER_ERRORS as error:
            with self._driver:
                raise server.explain_first_contact(error, connection, self._driver) from error
        self._agent = summary.server.agent
        if not read_only and server.is_read_only(self._driver, summary.database):
            self.read_only, self.why_read_only = True, str(failures.read_only_database(connection))

    def close(self) -> None:
        self._driver.close()

    def ping(self) -> None:
        try:
            super().ping()
        except UserError as error:
            self.is_lost = True
            if isinstance(error, Unreachable):
                probing.require_bolt(self.connection)
            raise

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self._explained_session(neo4j.READ_ACCESS) as session:
            yield Neo4jTransaction(self._begin(session), self._waiter(silent), self.search_index)

    @contextmanager
    def writing(self, *, journalled: bool = False, progress: Progress = silent) -> Iterator[Writer]:
        self._check_writable()
        if journalled and not self._has_constraint:
            self._add_journal_constraint(progress)
        waiter = self._waiter(progress)
        with self._explained_session(neo4j.WRITE_ACCESS) as session:
            transaction = self._begin(session, waiter.metadata)
            yield Neo4jTransaction(transaction, waiter)
            try:
                transaction.commit()
            except failures.DOUBTFUL_COMMIT_ERRORS as error:
                self.is_lost = True
                lost = f"The connection to {self.name} broke during the commit; it holds all of it or none."
                raise ReplyLost(lost) from error
            # A direct connection has one server, which has seen our writes.
            if self.connection.protocol == "neo4j":
                self._bookmarks, self._written_at = session.last_bookmarks(), time.monotonic()

    def _add_journal_constraint(self, progress: Progress) -> None:
        """Keeps two first-ever writers from each making a journal. A user who may not add it still writes."""
        with suppress(*failures.DRIVER_ERRORS), self._session(neo4j.WRITE_ACCESS) as session:
            self._waiter(progress).run_alone(session, JOURNAL_CONSTRAINT)
            self._has_constraint = True

    def _change_schema(self, command: str, progress: Progress) -> None:
        self._check_writable()
        with self._explained_session(neo4j.WRITE_ACCESS) as session:
            self._waiter(progress).run_alone(session, command)

    def _ask(self, query: str) -> list[neo4j.Record]:
        """Runs a query in a transaction of its own, so that a refusal spoils no other."""
        with self._explained_session(neo4j.READ_ACCESS) as session:
            return list(session.run(query))

    def _waiter(self, progress: Progress) -> Waiter:
        return Waiter(progress, partial(self._session, neo4j.WRITE_ACCESS))

    def _session(self, access: str) -> neo4j.Session:
        # Repeating a refused password would lock the account, perhaps for the agent too.
        if self._refusal:
            raise failures.explain(self._refusal, self.connection)
        return self._driver.session(
            database=self.connection.database,
            default_access_mode=access,
            bookmarks=self._bookmarks if time.monotonic() - self._written_at < BOOKMARK_SECONDS else None,
            fetch_size=10_000,
        )

    def _begin(self, session: neo4j.Session, metadata: dict[str, str] | None = None) -> neo4j.Transaction:
        # The transaction is explicit, because the driver's retries cannot tell whether a commit happened.
        transaction = session.begin_transaction(metadata)
        self.is_lost = False
        return transaction

    @contextmanager
    def _explained_session(self, access: str) -> Iterator[neo4j.Session]:
        session = self._session(access)
        try:
            yield session
        except UnicodeEncodeError:
            raise NotText from None
        except failures.DRIVER_ERRORS as error:
            if isinstance(error, neo4j.exceptions.AuthError):
                self._refusal, self.is_lost = error, True
            self.is_lost |= isinstance(error, failures.CONNECTION_ERRORS)
            too_old = failures.explain_version(error, self.connection, self._agent)
            is_write = access == neo4j.WRITE_ACCESS
            raise too_old or failures.explain(error, self.connection, is_write=is_write) from error
        finally:
            with suppress(*failures.DRIVER_ERRORS):
                session.close()
