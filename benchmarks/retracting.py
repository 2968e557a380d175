"""Retracting many claims on Neo4j, and undoing that, against plain Cypher that writes the same changes.

Run as a module for the figures alone: `python -m benchmarks.retracting [CLAIMS]`.
"""

import random
import sys
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

from benchmarks.loading import ID_CONSTRAINT, connection_to, fill, temporary_server
from benchmarks.memories import Memory
from benchmarks.report import Figure, at_most, timed
from engramscope.api import CorrectionRequest, Workspace
from engramscope.memory.vocabulary import Kind
from tests.support.neo4j_server import Neo4jServer

ROUNDS = 3
Stored = dict[str, dict[str, Any]]
"""The properties of each memory and own record, by id."""

_PLAIN_WRITE = """
CALL () { UNWIND $changed AS row MATCH (n:Memory {id: row.id}) SET n += row.values }
CALL () { UNWIND $added AS row CREATE (n:EngramscopeRecord) SET n = row }
CALL () { MATCH (n:EngramscopeRecord) WHERE n.id IN $removed DELETE n }
"""


def figures(server: Neo4jServer, claims: int) -> Iterator[Figure]:
    """Ours is a preview, its commit and the reading back. The claims share one source and one Pattern."""
    memory = Memory(random.Random(0))
    source = memory.source()
    keys = [memory.claim({source}, set()) for _ in range(claims)]
    memory.derived(Kind.PATTERN, keys)
    requests = [
        CorrectionRequest(target_id=key, action="retract", payload={"reason": "Measured"}) for key in keys
    ]
    server.run(ID_CONSTRAINT)
    # A new server gets faster for a while, so the first round is dropped.
    rounds = [_round(server, memory, requests) for _ in range(ROUNDS + 1)][1:]
    retract, undo, plain_retract, plain_undo = map(median, zip(*rounds, strict=True))
    yield at_most(f"Retract {claims:,} claims on Neo4j, against plain Cypher", retract, plain_retract)
    yield at_most("Undo that, against plain Cypher", undo, plain_undo)


def _round(server: Neo4jServer, memory: Memory, requests: list[CorrectionRequest]) -> list[float]:
    fill(server, memory)
    before = _stored(server)
    with Workspace.open(connection_to(server)) as workspace:
        retract = timed(lambda: workspace.commit(workspace.preview(requests)))
        after = _stored(server)
        undo = timed(lambda: workspace.commit(workspace.preview_undo()))
    plain = []
    for old, new in ((before, after), (after, before)):
        plain.append(timed(partial(server.run, _PLAIN_WRITE, **_difference(old, new))))
        assert _stored(server) == new
    return [retract, undo, *plain]


def _stored(server: Neo4jServer) -> Stored:
    return dict(server.run("MATCH (n:Memory|EngramscopeRecord) RETURN n.id, properties(n)"))


def _difference(old: Stored, new: Stored) -> dict[str, list[Any]]:
    def differing(key: str) -> dict[str, Any]:
        was, now = old[key], new[key]
        return {name: now.get(name) for name in was.keys() | now.keys() if was.get(name) != now.get(name)}

    return {
        "changed": [{"id": key, "values": differing(key)} for key in old if key in new and differing(key)],
        "added": [new[key] for key in new if key not in old],
        "removed": [key for key in old if key not in new],
    }


if __name__ == "__main__":
    with temporary_server() as started:
        print(*figures(started, int(sys.argv[1]) if sys.argv[1:] else 10_000), sep="\n")
