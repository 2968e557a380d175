"""Retracting and withholding many claims on Neo4j, and undoing that, against the first release.

That release is taken from the project's own history, and both versions run the same program.
Run as a module for the figures alone: `python -m benchmarks.retracting [CLAIMS]`.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.loading import ID_CONSTRAINT, fill, temporary_server
from benchmarks.memories import Memory
from benchmarks.report import Figure, faster
from engramscope.memory.vocabulary import Kind
from tests.support.neo4j_server import Neo4jServer

FIRST_RELEASE = "6366e5a"
ROUNDS = 5
_PROJECT = Path(__file__).parents[1]
_PROGRAM = """
import gc, json, sys, time
from engramscope.api import CorrectionRequest, Workspace

gc.set_threshold(100_000, 50, 100)  # As every command does, in both versions.
payload = {"reason": "Measured", "withhold": True}
keys = json.load(sys.stdin)
requests = [CorrectionRequest(target_id=key, action="retract", payload=payload) for key in keys]
seconds = []
with Workspace.open(sys.argv[1]) as workspace:
    for plan in (lambda: workspace.preview(requests), workspace.preview_undo):
        started = time.perf_counter()
        preview = plan()
        assert len(preview.changeset.changes.nodes) > len(requests)
        assert workspace.commit(preview).verified
        seconds.append(time.perf_counter() - started)
print(json.dumps(seconds))
"""


def figures(server: Neo4jServer, claims: int) -> Iterator[Figure]:
    """Each is a preview, its commit and the reading back. The claims share one source and one Pattern."""
    memory = Memory(random.Random(0))
    source = memory.source()
    keys = [memory.claim({source}, set()) for _ in range(claims)]
    memory.derived(Kind.PATTERN, keys)
    server.run(ID_CONSTRAINT)

    def seconds(project: Path) -> list[float]:
        fill(server, memory)
        login = {"NEO4J_USERNAME": server.user, "NEO4J_PASSWORD": server.password}
        printed = subprocess.check_output(
            [sys.executable, "-c", _PROGRAM, server.uri],
            input=json.dumps(keys).encode(),
            env=os.environ | login | {"PYTHONPATH": str(project / "app")},
        )
        return list(json.loads(printed))

    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "app", "resources"], cwd=_PROJECT)
        subprocess.run(["tar", "-x"], input=archive, cwd=released, check=True)
        # A new server gets faster for a while, so the versions take turns and the first round is dropped.
        rounds = [(*seconds(_PROJECT), *seconds(Path(released))) for _ in range(ROUNDS + 1)][1:]
    retract, undo, old_retract, old_undo = map(median, zip(*rounds, strict=True))
    yield faster(f"Retract {claims:,} claims on Neo4j, against the first release", retract, old_retract, 3)
    yield faster("Undo that, against the first release", undo, old_undo, 3)


def main() -> None:
    with temporary_server() as server:
        print(*figures(server, int(sys.argv[1]) if sys.argv[1:] else 10_000), sep="\n")


if __name__ == "__main__":
    main()
