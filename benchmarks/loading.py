"""Loading from Neo4j and rating everything, against the bare driver fetching the same columns.

Run as a module for the figures alone: `python -m benchmarks.loading [SIZE...]`.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydantic import SecretStr

from benchmarks.memories import Memory, realistic
from engramscope.memory.columns import LINK_PROPERTIES, NODE_PROPERTIES, NODE_TIMES
from engramscope.stores.connection import Connection
from engramscope.workspace.workspace import Workspace
from tests.support.neo4j_server import Neo4jServer

ID_CONSTRAINT = "CREATE CONSTRAINT memory_id IF NOT EXISTS FOR (n:Memory) REQUIRE n.id IS UNIQUE"
"""As EngraMCP creates it."""


@contextmanager
def temporary_server() -> Iterator[Neo4jServer]:
    with tempfile.TemporaryDirectory() as home:
        server = Neo4jServer(home).start()
        try:
            yield server
        finally:
            server.kill()


def connection_to(server: Neo4jServer) -> Connection:
    return Connection(uri=server.uri, user=server.user, password=SecretStr(server.password))


def fill(server: Neo4jServer, memory: Memory) -> None:
    """Replaces whatever the server held."""
    with server.driver.session() as session:
        session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
    with Workspace.open(connection_to(server)) as workspace:
        memory.write_to(workspace.store.native)


def measure(server: Neo4jServer, size: int) -> tuple[float, float]:
    """Our seconds and the driver's, on a realistic memory."""
    fill(server, realistic(size))
    with Workspace.open(connection_to(server)) as workspace:
        return _seconds_when_warm(workspace.load), _seconds_when_warm(lambda: _fetch_columns(server))


def _fetch_columns(server: Neo4jServer) -> None:
    """What a load asks for, with times as text too, in the usual way: a record for each node and link."""
    values = (f"toStringOrNull(n.{name})" if name in NODE_TIMES else f"n.{name}" for name in NODE_PROPERTIES)
    nodes = f"MATCH (n) RETURN elementId(n), labels(n), {', '.join(values)}"
    link_values = ", ".join(f"r.{name}" for name in LINK_PROPERTIES)
    links = f"MATCH (a)-[r]->(b) RETURN elementId(a), type(r), elementId(b), {link_values}"
    # Each record is dropped as it arrives, which spares the driver the cost of holding them.
    with server.driver.session(fetch_size=10_000) as session:
        for query in (nodes, links):
            for _ in session.run(query):
                pass


def _seconds_when_warm(work: Callable[[], object]) -> float:
    work()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    with temporary_server() as server:
        for size in map(int, sys.argv[1:] or ("10000", "100000")):
            ours, drivers = measure(server, size)
            print(f"{size:>9,} nodes: {ours:.2f} s, the driver {drivers:.2f} s ({drivers / ours:.1f}×)")


if __name__ == "__main__":
    main()
