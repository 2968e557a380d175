"""A wait for another program's lock can be given up, and a restored database is not waited for."""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from engramscope.agents.mcp.tools import MemoryTools
from engramscope.memory.errors import Cancelled
from engramscope.stores.neo4j import store
from engramscope.stores.protocol import WAITING
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import commit, do, request, statuses
from tests.support.sketch import small_memory

ANNOUNCES_ITS_WAIT = """
import signal, sys, threading
from engramscope.api import CorrectionRequest, Workspace
from engramscope.stores.protocol import WAITING

# A test run in the background inherits a shell's wish to ignore Ctrl+C.
signal.signal(signal.SIGINT, signal.default_int_handler)

# On Windows, one process cannot send Ctrl+C to just one other.
def press_ctrl_c_when_told():
    sys.stdin.read()
    signal.raise_signal(signal.SIGINT)

def announce(stage, fraction):
    if stage == WAITING:
        print(flush=True)

with Workspace.open(sys.argv[1]) as workspace:
    threading.Thread(target=press_ctrl_c_when_told).start()
    request = CorrectionRequest(target_id="a", action="retract", payload={"reason": "x"})
    workspace.correct([request], progress=announce)
"""


@contextmanager
def locked(memory, sql="BEGIN IMMEDIATE", cypher="MATCH (n {id: 'a'}) SET n.seen = true"):
    if server := getattr(memory, "server", None):
        with server.driver.session() as agent, closing(agent.begin_transaction()) as theirs:
            theirs.run(cypher).consume()
            yield
    else:
        with closing(sqlite3.connect(memory.path, isolation_level=None)) as theirs:
            for statement in sql.split(";"):
                theirs.execute(statement)
            yield


@pytest.mark.parametrize(
    "lock",
    [
        {},
        {"sql": "BEGIN; SELECT * FROM nodes", "cypher": "MATCH (j:EngramscopeJournal) SET j.seen = true"},
    ],
    ids=["an agent writes", "a file is read or the journal is held"],
)
def test_a_wait_for_a_lock_is_cancelled_and_leaves_no_lock_behind(memory, lock):
    workspace = small_memory().into(memory)
    do(workspace, "annotate", "acme", note="First")
    preview, stages = workspace.preview([request("retract", "a")]), []

    def give_up(stage, fraction):
        stages.append(stage)
        if stages[-5:] == [WAITING] * 5:
            raise Cancelled

    with locked(memory, **lock):
        with pytest.raises(Cancelled):
            workspace.commit(preview, give_up)
        assert memory.journal_actions() == ["annotate"]
    assert statuses(workspace) == {}
    commit(workspace, preview)


def test_ctrl_c_ends_a_wait_for_a_lock(memory):
    small_memory().into(memory)
    command = [sys.executable, "-c", ANNOUNCES_ITS_WAIT, memory.target]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with locked(memory), subprocess.Popen(command, **pipes) as child:
        try:
            for _ in range(10):
                child.stdout.readline()
            assert b"KeyboardInterrupt" in child.communicate(timeout=20)[1]
        finally:
            child.kill()
    assert memory.journal_actions() == []


def test_recall_follows_a_case_file_that_is_restored(case_file):
    workspace = small_memory().into(case_file)
    backup, tools = case_file.path.read_bytes(), MemoryTools(workspace.store)
    do(workspace, "retract", "rival")
    assert tools.get_memory({"query": "rival"}, "agent").memories == []
    case_file.path.write_bytes(backup)
    assert [found.id for found in tools.get_memory({"query": "rival"}, "agent").memories] == ["rival"]


@pytest.mark.slow
@pytest.mark.restarts_server
def test_neo4j_restored_from_a_backup_is_read_and_written_again(neo4j, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "BOOKMARK_SECONDS", 1)
    server, direct = neo4j.server, small_memory().into(neo4j)
    shutil.copytree(server.home / "data", tmp_path / "backup")
    with Workspace.open(neo4j.target.replace("bolt:", "neo4j:")) as routed:
        tools = MemoryTools(direct.store)
        do(direct, "retract", "rival")
        do(routed, "contest", "b")
        assert tools.get_memory({"query": "rival"}, "agent").memories == []

        server.kill()
        shutil.rmtree(server.home / "data")
        shutil.move(tmp_path / "backup", server.home / "data")
        server.start()
        time.sleep(store.BOOKMARK_SECONDS)

        assert statuses(direct) == statuses(routed) == {}
        assert [found.id for found in tools.get_memory({"query": "rival"}, "agent").memories] == ["rival"]
        do(routed, "contest", "a")
    assert neo4j.journal_actions() == ["contest"]
