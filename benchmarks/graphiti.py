"""Opening a Graphiti graph with full-size embeddings, against an EngraMCP graph with as many nodes.

Run as a module for the figures alone: `python -m benchmarks.graphiti [FACTS]`.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from uuid import UUID

from benchmarks.loading import ID_CONSTRAINT, fill
from benchmarks.memories import Memory, realistic
from benchmarks.report import Figure, at_most
from engramscope.memory.records import Link, Node
from engramscope.memory.times import time_value
from engramscope.memory.values import Value
from engramscope.workspace.connecting.targets import resolve
from engramscope.workspace.opening import open_memory
from tests.support.neo4j_server import Neo4jServer

DIMENSIONS = 1024
"""Graphiti's default."""
FACTS_IN_AN_EPISODE, FACTS_FOR_AN_ENTITY, RETIRED_SHARE = 4, 7, 0.2
_VECTOR = f"[place IN range(1, {DIMENSIONS}) | rand()]"
_AS_GRAPHITI_DOES = (
    "CREATE INDEX entity_uuid FOR (n:Entity) ON (n.uuid)",
    "CREATE INDEX episode_uuid FOR (n:Episodic) ON (n.uuid)",
    "CREATE INDEX relation_uuid FOR ()-[e:RELATES_TO]-() ON (e.uuid)",
    "CALL db.awaitIndexes(3600)",
    "MATCH (n:Entity) CALL (n) { CALL db.create.setNodeVectorProperty(n, 'name_embedding', "
    f"{_VECTOR}) }} IN TRANSACTIONS",
    "MATCH ()-[e:RELATES_TO]->() CALL (e) { CALL db.create.setRelationshipVectorProperty(e, "
    f"'fact_embedding', {_VECTOR}) }} IN TRANSACTIONS",
)


def graphiti(facts: int, seed: int = 0) -> Memory:
    """Entities of very unequal popularity, and episodes of which most retire an earlier fact."""
    memory = Memory(random.Random(seed))
    pick = memory.random

    def record(**properties: Value) -> dict[str, Value]:
        created = time_value(datetime.fromtimestamp(memory.clock, UTC))
        uuid = str(UUID(int=pick.getrandbits(128)))
        return {"uuid": uuid, "group_id": "main", "created_at": created, **properties}

    def node(label: str, properties: dict[str, Value]) -> str:
        memory.nodes.append(Node(str(properties["uuid"]), frozenset([label]), properties))
        return str(properties["uuid"])

    entities = [
        node("Entity", record(name=memory.sentence(2), summary=memory.sentence(60)))
        for _ in range(facts // FACTS_FOR_AN_ENTITY)
    ]
    popularity = list(accumulate(1 / rank for rank in range(1, len(entities) + 1)))
    standing: list[dict[str, Value]] = []
    for number in range(facts // FACTS_IN_AN_EPISODE):
        memory.clock += 200
        episode = record(name=f"note {number}", source="text", source_description=f"feed {number % 40}")
        at, new, listed = episode["created_at"], [], []
        for _ in range(FACTS_IN_AN_EPISODE):
            start, end = pick.choices(entities, cum_weights=popularity, k=2)
            fact = record(name=pick.choice("ABCDEFGH"), fact=f"{memory.sentence(8)}.", valid_at=at)
            fact |= {"episodes": [episode["uuid"]], "source_node_uuid": start, "target_node_uuid": end}
            memory.links.append(Link(start, "RELATES_TO", end, fact))
            memory.links += [Link(str(episode["uuid"]), "MENTIONS", each, record()) for each in (start, end)]
            new.append(fact)
            if standing and pick.random() < RETIRED_SHARE:
                listed.append(standing.pop(pick.randrange(len(standing))))
                listed[-1] |= {"invalid_at": at, "expired_at": at}
        standing += new
        edges = [fact["uuid"] for fact in (*new, *listed)]
        content = " ".join(str(fact["fact"]) for fact in new)
        node("Episodic", {**episode, "content": content, "valid_at": at, "entity_edges": edges})
    return memory


def figures(facts: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as home:
        # The embeddings must not push everything else out of the server's cache.
        server = Neo4jServer(home, {"server.memory.pagecache.size": "2g"}).start()
        try:
            fill(server, graphiti(facts))
            with server.driver.session() as session:
                for command in _AS_GRAPHITI_DOES:
                    session.run(command).consume()
            nodes, seconds, megabytes = _opened(server)
            fill(server, realistic(nodes))
            server.run(ID_CONSTRAINT)
            _, their_seconds, their_megabytes = _opened(server)
        finally:
            server.kill()
    name = f"Open {facts:,} Graphiti facts, against EngraMCP with as many nodes ({nodes:,})"
    yield at_most(name, seconds, their_seconds, 2)
    ratio = megabytes / their_megabytes
    measured = f"{ratio:.2f}× ({megabytes:,.0f} MB against {their_megabytes:,.0f} MB)"
    yield Figure("The memory that opening it adds, at its peak", measured, "at most 2×", ratio <= 2)


def _opened(server: Neo4jServer) -> tuple[int, float, float]:
    """In a process of its own, and the second time, when the server has warmed up."""
    login = {"NEO4J_USERNAME": server.user, "NEO4J_PASSWORD": server.password}
    command = [sys.executable, "-m", "benchmarks.graphiti", server.uri]
    for _ in range(2):
        with tempfile.TemporaryDirectory() as home:
            printed = subprocess.check_output(command, env={**os.environ, **login, "ENGRAMSCOPE_HOME": home})
    nodes, seconds, megabytes = json.loads(printed)
    return nodes, seconds, megabytes


def _open_and_measure(uri: str) -> None:
    before, started = _peak_megabytes(), time.perf_counter()
    opened = open_memory(resolve(uri), read_only=True)
    seconds = time.perf_counter() - started
    print(json.dumps([len(opened.workspace.rated.graph), seconds, _peak_megabytes() - before]))


def _peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text("utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


if __name__ == "__main__":
    argument = sys.argv[1] if sys.argv[1:] else "100000"
    if "://" in argument:
        _open_and_measure(argument)
    else:
        print(*figures(int(argument)), sep="\n")
