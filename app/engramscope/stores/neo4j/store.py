"""Sessions and transactions on a Neo4j server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import neo4j

from engramscope.stores.connection import Connection
from engramscope.stores.neo4j import failures
from engramscope.stores.neo4j.transaction import JOURNAL_CONSTRAINT, Neo4jTransaction
from engramscope.stores.protocol import NotText, Reader, ReplyLost, Store, Writer


class Neo4jStore(Store):
    def __init__(self, connection: Connection, *, read_only: bool = False) -> None:
        name = connection.server + (f"/{connection.database}" if connection.database else "")
        super().__init__(connection.address, name, read_only=read_only)
        self.connection = connection
        self._has_constraint = False
        # Shared bookmarks make a read on any member of a cluster see our own last write.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        password = connection.password
        self._driver = neo4j.GraphDatabase.driver(
            f"{connection.parts.scheme}://{connection.server}",
            auth=(connection.user or "neo4j", password.get_secret_value()) if password else None,
            connection_timeout=failures.CONNECT_SECONDS,
            connection_acquisition_timeout=2 * failures.CONNECT_SECONDS,
            liveness_check_timeout=0,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
        try:
            with self._session(neo4j.READ_ACCESS) as session:
                session.run("RETURN 1").consume()
        except failures.DRIVER_ERRORS as error:
            self.close()
            raise failures.explain_first_contact(error, connection) from error

    def close(self) -> None:
        self._driver.close()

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
                lost = f"The connection to {self.name} broke during the commit; it holds all of it or none."
                raise ReplyLost(lost) from error

    def _prepare_journal(self) -> None:
        """Keeps two first-ever writers from each making a journal. A user who may not can still write."""
        if not self._has_constraint:
            with suppress(*failures.DRIVER_ERRORS), self._session(neo4j.WRITE_ACCESS) as session:
                session.run(JOURNAL_CONSTRAINT).consume()
                self._has_constraint = True

    def _session(self, access: str) -> neo4j.Session:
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
            yield transaction
        except UnicodeEncodeError:
            raise NotText from None
        except failures.DRIVER_ERRORS as error:
            raise failures.explain(error, self.connection) from error
        finally:
            with suppress(*failures.DRIVER_ERRORS):
                session.close()
