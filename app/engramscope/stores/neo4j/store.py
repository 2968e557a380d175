"""Sessions and transactions on a Neo4j server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import neo4j

from engramscope.memory.errors import UserError
from engramscope.stores.connection import Connection
from engramscope.stores.neo4j import failures, probing, server, tls
from engramscope.stores.neo4j.transaction import JOURNAL_CONSTRAINT, Neo4jTransaction
from engramscope.stores.protocol import NotText, Reader, ReplyLost, Store, Unreachable, Writer


class Neo4jStore(Store):
    def __init__(self, connection: Connection, *, read_only: bool = False) -> None:
        name = connection.server + (f"/{connection.database}" if connection.database else "")
        super().__init__(connection.address, name, read_only=read_only)
        self.connection = connection
        self._has_constraint = False
        self._refusal: Exception | None = None
        # Shared bookmarks make a read on any member of a cluster see our own last write.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        if (connection.database or "").lower() == server.SYSTEM:
            raise UserError("The system database holds Neo4j's own records and no graph; choose another.")
        self._driver = server.driver_for(connection)
        try:
            with self._session(neo4j.READ_ACCESS) as session:
                database = session.run("RETURN 1").consume().database
        except failures.DRIVER_ERRORS as error:
            with self._driver:
                raise server.explain_first_contact(error, connection, self._driver) from error
        if not read_only and server.is_read_only(self._driver, database):
            self.read_only, self.why_read_only = True, str(failures.read_only_database(connection))

    def close(self) -> None:
        self._driver.close()

    def ping(self) -> None:
        try:
            super().ping()
        except UserError as error:
            self.is_lost = True
            if isinstance(error, Unreachable):
                probing.require_bolt(self.connection, tls.context_for(self.connection))
            raise

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self._transaction(neo4j.READ_ACCESS) as transaction:
            yield Neo4jTransaction(transaction)

    @contextmanager
    def _writing(self) -> Iterator[Writer]:
        with self._transaction(neo4j.WRITE_ACCESS) as transaction:
            yield Neo4jTransaction(transaction)
            try:
                transaction.commit()
            except failures.DOUBTFUL_COMMIT_ERRORS as error:
                self.is_lost = True
                lost = f"The connection to {self.name} broke during the commit; it holds all of it or none."
                raise ReplyLost(lost) from error

    def _prepare_journal(self) -> None:
        """Keeps two first-ever writers from each making a journal. A user who may not can still write."""
        if not self._has_constraint:
            with suppress(*failures.DRIVER_ERRORS), self._session(neo4j.WRITE_ACCESS) as session:
                session.run(JOURNAL_CONSTRAINT).consume()
                self._has_constraint = True

    def _session(self, access: str) -> neo4j.Session:
        # Repeating a refused password would lock the account, perhaps for the agent too.
        if self._refusal:
            raise failures.explain(self._refusal, self.connection)
        return self._driver.session(
            database=self.connection.database,
            default_access_mode=access,
            bookmark_manager=self._bookmarks,
            fetch_size=10_000,
        )

    @contextmanager
    def _transaction(self, access: str) -> Iterator[neo4j.Transaction]:
        # An explicit transaction, because the driver's own retries cannot tell whether a commit happened.
        session = self._session(access)
        try:
            transaction = session.begin_transaction()
            self.is_lost = False
            yield transaction
        except UnicodeEncodeError:
            raise NotText from None
        except failures.DRIVER_ERRORS as error:
            if isinstance(error, neo4j.exceptions.AuthError):
                self._refusal, self.is_lost = error, True
            self.is_lost |= isinstance(error, failures.CONNECTION_ERRORS)
            raise failures.explain(error, self.connection) from error
        finally:
            with suppress(*failures.DRIVER_ERRORS):
                session.close()
