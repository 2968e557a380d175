"""Loading from Neo4j and rating everything, against the driver fetching the same graph whole.

Run as a module for the figures alone: `python -m benchmarks.loading [SIZE...]`.
"""

import sys
import tempfile
import time
from collections.abc import Callable

from pydantic import SecretStr

from benchmarks.memories import realistic
from engramscope.stores.connection import Connection
from engramscope.workspace.workspace import Workspace
from tests.support.neo4j_server import Neo4jServer


def connection_to(server: Neo4jServer) -> Connection:
    return Connection(uri=server.uri, user=server.user, password=SecretStr(server.password))


def measure(server: Neo4jServer, size: int) -> tuple[float, float]:
    """Our seconds and the driver's, on a realistic memory that replaces whatever the server held."""
    with server.driver.session() as session:
        session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()
    with Workspace.open(connection_to(server)) as workspace:
        realistic(size).write_to(workspace.store)
        return _seconds_when_warm(workspace.load), _seconds_when_warm(lambda: _fetch_whole(server))


def _fetch_whole(server: Neo4jServer) -> None:
    # Each record is dropped as it arrives, which spares the driver the cost of holding them.
    with server.driver.session() as session:
        for query in ("MATCH (n) RETURN n", "MATCH ()-[r]->() RETURN r"):
            for _ in session.run(query):
                pass


def _seconds_when_warm(work: Callable[[], object]) -> float:
    work()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        server = Neo4jServer(home).start()
        try:
            for size in map(int, sys.argv[1:] or ("10000", "100000")):
                ours, drivers = measure(server, size)
                print(f"{size:>9,} nodes: {ours:.2f} s, the driver {drivers:.2f} s ({drivers / ours:.1f}×)")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
