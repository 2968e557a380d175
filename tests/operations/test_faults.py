"""Whatever breaks, the store holds the whole step or none of it, and the message says which."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from engramscope.engines.protocol import Stale
from engramscope.memory.errors import UserError
from engramscope.operations.commit import OutcomeUnknown
from engramscope.stores.protocol import Unreachable
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import commit, do, is_one_sentence, request, statuses
from tests.support.relay import Relay
from tests.support.sketch import Sketch, small_memory

RETRACTED = {"a": "retracted", **dict.fromkeys(["pattern", "concept", "rule"], "contested")}
DIES_BEFORE_COMMITTING = """
import os, sys
from engramscope.corrections.requests import CorrectionRequest
from engramscope.workspace.workspace import Workspace

def die(stage, fraction):
    if stage == "Committing":
        os.kill(os.getpid(), 9)  # This is SIGKILL, for which Windows has no name.

retraction = CorrectionRequest(target_id="s", action="retract", payload={"reason": "x", "withhold": True})
Workspace.open(sys.argv[1]).correct([retraction], progress=die)
"""


def long_claims():
    """More than SQLite's cache holds, so that a step reaches the file before its commit."""
    sketch = Sketch().source("s")
    for number in range(100):
        sketch.claim(f"c{number}", "s", content=f"{number} " + ("w" * 59 + " ") * 500)
    return sketch


def kill_mid_write(memory):
    child = subprocess.run([sys.executable, "-c", DIES_BEFORE_COMMITTING, memory.target], check=False)
    assert abs(child.returncode) == 9


def test_a_process_killed_mid_write(memory):
    long_claims().into(memory)
    before = memory.dump()
    kill_mid_write(memory)
    assert (memory.dump(), memory.journal_actions()) == (before, [])
    assert do(memory.open(), "retract", "c0").sequence == 1


def test_what_a_killed_process_left_does_not_damage_a_new_file_of_that_name(case_file):
    long_claims().into(case_file)
    kill_mid_write(case_file)
    assert case_file.path.with_suffix(".engram-journal").exists()
    case_file.path.unlink()
    import_files(case_file.path, [Sketch().claim("only").write(case_file.folder)])
    assert list(case_file.open().load().graph.rows) == ["only"]


@pytest.mark.parametrize("room", [1.0, 0.5], ids=["no room to grow", "no room to roll back"])
def test_a_full_disk(case_file, room):
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of a process's files.")
    long_claims().into(case_file)
    before, limit = case_file.dump(), int(case_file.path.stat().st_size * room)
    payload = json.dumps({"reason": "x", "withhold": True})
    child = subprocess.run(
        [
            sys.executable,
            "-m",
            "engramscope",
            "correct",
            case_file.target,
            "s",
            "retract",
            "--payload",
            payload,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert (child.returncode, json.loads(child.stdout)["error_code"]) == (1, "store_error")
    assert "is full" in child.stderr
    assert "nothing was written" in child.stderr
    assert is_one_sentence(child.stderr.strip())
    assert (case_file.dump(), case_file.journal_actions()) == (before, [])


@pytest.fixture
def relayed(neo4j):
    small_memory().into(neo4j)
    with Relay(neo4j.server.port) as relay, Workspace.open(relay.uri) as workspace:
        # The first step also sets the journal up, so the next commit is certainly the step's own.
        do(workspace, "annotate", "acme", note="First")
        yield relay, workspace, workspace.preview([request("retract", "a")])


def test_neo4j_cut_off_before_the_commit(neo4j, relayed):
    relay, workspace, preview = relayed
    relay.cut = "before"
    with pytest.raises(Unreachable, match="nothing was written"):
        workspace.commit(preview)
    assert (statuses(workspace), neo4j.journal_actions()) == ({}, ["annotate"])
    commit(workspace, preview)


def test_neo4j_cut_off_after_the_commit(neo4j, relayed):
    relay, workspace, preview = relayed
    relay.cut = "after"
    assert workspace.commit(preview).verified
    assert relay.cut is None
    assert (statuses(workspace), neo4j.journal_actions()) == (RETRACTED, ["annotate", "retract"])


@pytest.mark.parametrize(("cut", "outcome"), [("before", {}), ("after", RETRACTED)], ids=["before", "after"])
def test_neo4j_cut_off_for_good_and_tried_again_later(neo4j, relayed, cut, outcome):
    relay, workspace, preview = relayed
    relay.cut, relay.stays_down = cut, True
    with pytest.raises(OutcomeUnknown, match="either the whole step or none"):
        workspace.commit(preview)
    assert statuses(neo4j.open()) == outcome
    relay.is_down = False
    commit(workspace, preview)
    assert (statuses(workspace), neo4j.journal_actions()) == (RETRACTED, ["annotate", "retract"])


@pytest.mark.restarts_server
def test_neo4j_restarted_mid_write(neo4j):
    workspace = small_memory().into(neo4j)
    do(workspace, "annotate", "acme", note="Before the restart")
    before, preview = neo4j.dump(), workspace.preview([request("retract", "a")])

    def kill_server(stage, fraction):
        if stage == "Writing links":
            neo4j.server.kill()

    try:
        with pytest.raises(Unreachable, match="nothing was written"):
            workspace.commit(preview, kill_server)
    finally:
        if neo4j.server.process.poll() is not None:
            neo4j.server.start()
    assert (neo4j.dump(), neo4j.journal_actions()) == (before, ["annotate"])
    commit(workspace, preview)
    assert statuses(workspace) == RETRACTED


def test_two_writers_race_on_sibling_claims(memory):
    small_memory().into(memory)
    both_previewed = Barrier(2)

    def retract(key):
        with Workspace.open(memory.target) as workspace:
            preview = workspace.preview([request("retract", key)])
            both_previewed.wait(60)
            try:
                workspace.commit(preview)
            except Stale:
                do(workspace, "retract", key)
                return "stale"
            return "first"

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(retract, "ab")) == ["first", "stale"]
    workspace = memory.open()
    assert statuses(workspace)["pattern"] == "dissolved"
    assert [entry.sequence for entry in workspace.journal().entries] == [1, 2]


@pytest.mark.parametrize(
    "write",
    [
        "MATCH (n {id: 'b'}) SET n.status = 'contested'",
        "MATCH ()-[r:CONTRADICTS]->() SET r.resolution_status = 'resolved_in_favor_of_target'",
    ],
    ids=["node", "link"],
)
def test_neo4j_agent_commits_while_we_wait_for_its_lock(neo4j, write):
    workspace = small_memory().into(neo4j)
    preview = workspace.preview([request("retract", "a")])
    blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"
    with (
        ThreadPoolExecutor() as pool,
        neo4j.server.driver.session() as agent,
        agent.begin_transaction() as theirs,
    ):
        theirs.run(write).consume()
        ours = pool.submit(workspace.commit, preview)
        while not ours.done() and not neo4j.server.run(blocked):
            time.sleep(0.02)
        theirs.commit()
        assert isinstance(ours.exception(), Stale)
    assert (neo4j.stored("a")["status"], neo4j.journal_actions()) == ("active", [])


def test_a_case_file_that_is_deleted_while_open(case_file):
    workspace = small_memory().into(case_file)
    preview = workspace.preview([request("retract", "a")])
    case_file.path.unlink()
    with pytest.raises(UserError, match="still there"):
        workspace.commit(preview)
    assert not case_file.path.exists()
