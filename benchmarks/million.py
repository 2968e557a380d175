"""The real window on a real Neo4j that holds a million nodes.

`python -m benchmarks.million [--copies N] [--screenshot FILE] [--search-only]`
"""

import argparse
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.loading import ID_CONSTRAINT, connection_to
from benchmarks.memories import realistic
from benchmarks.report import faster
from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.progress import silent
from engramscope.stores.neo4j.values import properties_for_driver
from engramscope.ui.shell.status_line import StatusLine
from engramscope.ui.shell.top_bar import SearchBox
from engramscope.ui.shell.window import Window
from engramscope.workspace import large
from engramscope.workspace.receipts import Receipt
from engramscope.workspace.workspace import Workspace
from tests.support.neo4j_server import Neo4jServer

TEMPLATE_SIZE = 10_000
LOUD_CLAIMS = 50_000
_COPY_TEMPLATE = """
UNWIND range(1, $copies) AS copy
CALL (copy) {
    UNWIND $nodes AS row
    CREATE (n:$(row[0]))
    SET n = row[1], n.id = row[1].id + '-' + copy, n.ref = row[1].ref + '-' + copy,
        n.content = row[1].content + ' Batch' + copy + '.', n.name = row[1].name + ' ' + copy,
        n.created_at = row[1].created_at - duration({days: 25 * copy})
    WITH collect(n) AS made
    UNWIND $links AS row
    WITH made[row[0]] AS a, made[row[2]] AS b, row
    CREATE (a)-[r:$(row[1])]->(b) SET r = row[3]
} IN TRANSACTIONS OF 1 ROW
"""
_ADD_LOUD_SOURCE = """
CREATE (s:Memory:Source {id: 'loud', reliability: 'C', citation: 'The Daily Foghorn'})
WITH s MATCH (n:Fact) WITH s, n LIMIT $claims
CREATE (n)-[:SOURCED_FROM {credibility: '6'}]->(s)
"""
_PLANT_WORDS = """
MATCH (n:Fact) WITH n SKIP 1000 LIMIT 1
SET n.content = reduce(text = n.content, word IN $words | text + ' ' + word)
"""
_SOME_GROUND = """
MATCH (:Rule)-[:DERIVED_FROM*3]->(n:Fact) WHERE NOT n.id IN $loaded RETURN n.id, n.content LIMIT 1
"""


def fill(server: Neo4jServer, copies: int) -> None:
    """The server copies one realistic memory many times, which is far quicker than sending them all."""
    template = realistic(TEMPLATE_SIZE)
    place = {node.key: place for place, node in enumerate(template.nodes)}
    nodes = [[sorted(node.labels), properties_for_driver(node.properties)] for node in template.nodes]
    links = [
        [place[link.start], link.label, place[link.end], properties_for_driver(link.properties)]
        for link in template.links
    ]
    with server.driver.session() as session:
        session.run(_COPY_TEMPLATE, copies=copies, nodes=nodes, links=links).consume()
        session.run(_ADD_LOUD_SOURCE, claims=LOUD_CLAIMS).consume()
        session.run(ID_CONSTRAINT).consume()


@contextmanager
def timed(step: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"{step:<52}{time.perf_counter() - started:7.2f} s", flush=True)


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.005)


def work_in_the_window(server: Neo4jServer, screenshot: Path | None) -> RatedGraph:
    window = Window()
    window.show()
    with timed("Open"):
        window.open(connection_to(server))
        wait_for(lambda: window.bench or window.tasks.is_idle)
    bench = window.bench
    if bench is None:
        raise SystemExit(window.start.problem.text())
    session, state = bench.session, bench.session.state
    with timed("Lay out, and count the review lists"):
        wait_for(lambda: window.is_at_rest)
    print(f"  {bench.part(StatusLine).loaded.text()}")

    key, content = server.run(_SOME_GROUND, loaded=list(state.graph.rows))[0]
    words = content.split()
    with timed("Search for a claim that is not loaded"):
        QTest.keyClicks(bench.part(SearchBox), " ".join([*words[:2], words[-1]]))
        wait_for(lambda: key in state.graph.rows)
    wait_for(lambda: window.is_at_rest)
    bench.part(SearchBox).clear()
    _expand(window, key, "Select it, and bring in what rests on it")

    receipts: list[Receipt] = []
    with timed("Preview its retraction"):
        request = CorrectionRequest(target_id=key, action="retract", payload={"reason": "Benchmark"})
        preview = session.workspace.preview([request])
    with timed("Commit it, and read it back"):
        session.commit(preview, receipts.append)
        wait_for(lambda: receipts)
    print(f"  {len(preview.changeset.changes.nodes)} nodes changed; verified: {receipts[0].verified}")
    wait_for(lambda: window.is_at_rest)
    if screenshot:
        window.grab().save(str(screenshot))

    before = state.rated
    with timed("Search for a common word (capped)"):
        QTest.keyClicks(bench.part(SearchBox), words[1])
        wait_for(lambda: state.rated is not before)
    wait_for(lambda: window.is_at_rest)
    bench.part(SearchBox).setText("foghorn")
    wait_for(lambda: window.is_at_rest)
    _expand(window, "loud", f"Select a source with {LOUD_CLAIMS:,} claims (capped)")
    print(f"  {bench.part(StatusLine).loaded.text()}")
    print(f"Peak resident memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")
    shown = state.rated
    window.close()
    return shown


def _expand(window: Window, key: str, step: str) -> None:
    assert window.bench
    state = window.bench.session.state
    before = state.rated
    with timed(step):
        state.go_to(key)
        wait_for(lambda: state.rated is not before or window.is_at_rest)
    wait_for(lambda: window.is_at_rest)


def search_for_a_rare_word(server: Neo4jServer) -> None:
    """Each way is timed on its second search, with its query planned."""
    rare = ["quillwort", "zugzwang"]
    server.run(_PLANT_WORDS, words=rare)
    with Workspace.open(connection_to(server)) as workspace:
        index = workspace.store.search_index
        assert index

        def search(word: str) -> tuple[float, set[str]]:
            started = time.perf_counter()
            with workspace.store.reading() as reader:
                found = large.matching(word)(reader, silent).handles
            return time.perf_counter() - started, found

        _, (scanning, scanned) = map(search, rare)
        with timed("Build the search index"):
            index.create()
        _, (seeking, sought) = map(search, rare)
        index.drop()
    if not scanned or sought != scanned:
        raise SystemExit("The index and the scan found different nodes.")
    print(faster("A rare word with the search index, against the scan", seeking, scanning, 10))


def check_ratings(server: Neo4jServer, shown: RatedGraph) -> None:
    with Workspace.open(connection_to(server)) as workspace, timed("Load everything, to check against"):
        whole = workspace.load()
    rows = whole.graph.rows_of(shown.graph.nodes.key.tolist())
    wrong = shown.graph.nodes.status != whole.graph.nodes.status[rows]
    for name in ("letter", "digit", "independent"):
        wrong |= getattr(shown.ratings, name) != getattr(whole.ratings, name)[rows]
    print(f"  {len(whole.graph):,} nodes and {len(whole.graph.links.type):,} links")
    print(f"Ratings, statuses and independent counts that differ: {wrong.sum():,} of {len(rows):,}")
    if wrong.any():
        raise SystemExit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=100, help=f"how many times {TEMPLATE_SIZE:,} nodes")
    parser.add_argument("--screenshot", type=Path)
    parser.add_argument("--search-only", action="store_true", help="stop after the search for a rare word")
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    QApplication([])
    with tempfile.TemporaryDirectory() as home:
        os.environ["ENGRAMSCOPE_HOME"] = str(Path(home, "engramscope"))
        server = Neo4jServer(home, {"server.memory.pagecache.size": "2g"}).start()
        try:
            with timed("Fill the server"):
                fill(server, options.copies)
            search_for_a_rare_word(server)
            if not options.search_only:
                check_ratings(server, work_in_the_window(server, options.screenshot))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
