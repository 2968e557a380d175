"""How work on another engine's graph grows with its size.

Run as a module for the figures alone: `python -m benchmarks.engines_growth`.
"""

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.graphiti import graphiti
from benchmarks.loading import connection_to, fill, temporary_server
from benchmarks.memories import Memory
from benchmarks.report import Figure, at_most, timed
from engramscope.agents.recall.contract import GetMemoryInput
from engramscope.agents.recall.recaller import Recaller
from engramscope.corrections.requests import CorrectionRequest
from engramscope.engines.known import through_engine
from engramscope.memory.records import Link, Node
from engramscope.memory.values import Properties, as_list
from engramscope.memory.vocabulary import Family
from engramscope.stores.casefile.store import CaseFile
from engramscope.workspace.connecting.targets import open_store
from engramscope.workspace.files.imports import add_files
from engramscope.workspace.workspace import Workspace
from tests.support.neo4j_server import Neo4jServer

MOST_GROWTH = 13
SHARE_RETRACTED = 0.05


def observations(entities: int, each: int) -> Memory:
    """A graph of mcp-neo4j-memory, whose entities form a chain."""
    memory = Memory(random.Random(0))
    for number in range(entities):
        said = [f"{memory.sentence(8)}." for _ in range(each)]
        properties: Properties = {"name": f"Entity {number}", "type": "thing", "observations": said}
        memory.nodes.append(Node(str(number), frozenset({"Memory", "thing"}), properties))
    memory.links += [Link(str(number - 1), "KNOWS", str(number), {}) for number in range(1, entities)]
    return memory


def figures(server: Neo4jServer) -> Iterator[Figure]:
    few, many = (_retracting(observations(1, count)) for count in (500, 5000))
    yield at_most("Withhold 5% of one entity's 5,000 observations, against 500", many, few, MOST_GROWTH)
    few, many = (_retracting(graphiti(facts)) for facts in (1000, 10_000))
    yield at_most("Withhold 5% of 10,000 Graphiti facts, against 1,000", many, few, MOST_GROWTH)
    few, many = (_importing(server, graphiti(facts)) for facts in (400, 4000))
    yield at_most("Import a dump of 4,000 Graphiti facts into Neo4j, against 400", many, few, MOST_GROWTH)
    (few, _), (many, load) = (_asking(server, observations(entities, 10)) for entities in (200, 2000))
    yield at_most("`get_memory` among 20,000 observations on Neo4j, against 2,000", many, few, MOST_GROWTH)
    yield at_most("That question, against loading the graph", many, load, 0.1)


def _processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _case_file(folder: str, memory: Memory) -> Workspace:
    store = CaseFile.create(Path(folder, "memory.engram"))
    memory.write_to(store)
    return Workspace(through_engine(store))


def _retracting(memory: Memory) -> float:
    """The preview, the commit and the reading back, on a case file."""
    with tempfile.TemporaryDirectory() as folder, _case_file(folder, memory) as workspace:
        graph = workspace.load().graph
        claims = sorted(graph.keys(graph.is_a(Family.CLAIM)))
        payload = {"reason": "Measured", "withhold": True}
        requests = [
            CorrectionRequest(target_id=key, action="retract", payload=payload)
            for key in random.Random(0).sample(claims, round(SHARE_RETRACTED * len(claims)))
        ]
        return _processor_seconds(lambda: workspace.commit(workspace.preview(requests)))


def _importing(server: Neo4jServer, memory: Memory) -> float:
    """By the clock, since the server does the work that could grow."""
    with tempfile.TemporaryDirectory() as folder, _case_file(folder, memory) as workspace:
        dump = Path(folder, "dump.jsonl")
        dump.write_text("".join(f"{line.rstrip()}\n" for line in workspace.dump()), "utf-8")
        server.clear()
        server.run("CALL db.clearQueryCaches()")
        with closing(open_store(connection_to(server))) as store:
            return timed(lambda: add_files(store, [dump]))


def _asking(server: Neo4jServer, memory: Memory) -> tuple[float, float]:
    """The quickest of several questions to an unchanged graph, and a whole load, by the clock."""
    fill(server, memory)
    question = GetMemoryInput(query=as_list(memory.nodes[0].properties["observations"])[0], limit=10)
    with Workspace.open(connection_to(server), read_only=True) as workspace:
        recaller = Recaller(workspace.store)
        return min(timed(lambda: recaller.recall(question)) for _ in range(6)), timed(workspace.load)


if __name__ == "__main__":
    with temporary_server() as started:
        print(*figures(started), sep="\n")
