"""Against the real engines. Only `make test-engines` runs this: by its name, pytest does not collect it."""

import json
import os
import random
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from engramscope.memory.errors import UserError
from engramscope.memory.vocabulary import Family
from engramscope.workspace.enforcement import enforce, plan_enforcement, undone_corrections
from tests.engines.test_sequences import any_batch
from tests.support.correcting import commit, do, request, undo
from tests.support.effort import examples
from tests.support.engines import key_of, keys_of, native_state
from tests.support.memories import DEMO
from tests.support.neo4j_server import BUILD

PACKAGES = {
    "Graphiti": ("graphiti-core", "graphiti_agent.py"),
    "mcp-neo4j-memory": ("mcp-neo4j-memory", "mcp_neo4j_memory_agent.py"),
    "neo4j-agent-memory": ("neo4j-agent-memory", "neo4j_agent_memory_agent.py"),
}
PLATINUM = (
    "LedgerOne holds a platinum certificate from Vexmoor.",
    "LedgerOne",
    "HOLDS_PLATINUM_FROM",
    "Vexmoor",
)
TARN = ("LedgerOne is hosted in Tarn.", "LedgerOne", "HOSTED_IN", "Tarn")
MARROW = ("LedgerOne is hosted in Marrow.", "LedgerOne", "HOSTED_IN", "Marrow")
INVOICES = ("LedgerOne sends invoices through PostRelay.", "LedgerOne", "SENDS_INVOICES_THROUGH", "PostRelay")
pytestmark = pytest.mark.timeout(900)


class Agent:
    """An engine in a process of its own. Any failure of the engine fails the test."""

    def __init__(self, engine, server, log):
        package, script = PACKAGES[engine]
        login = {"NEO4J_URI": server.uri, "NEO4J_USERNAME": server.user, "NEO4J_PASSWORD": server.password}
        quiet = {
            "GRAPHITI_TELEMETRY_ENABLED": "false",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "EMBEDDING_DIM": "64",
        }
        self.engine, self._log, self._month = engine, log, 0
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [BUILD / "engines" / package / "bin" / "python", Path(__file__).parent / "agents" / script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                encoding="utf-8",
                env={"PATH": os.environ["PATH"], **login, **quiet},
            )

    def do(self, what, **arguments):
        print(json.dumps({"do": what, **arguments}), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, self._log.read_text("utf-8")[-3000:]
        return json.loads(answer)

    def hear(self, text, subject, relation, object_, how="hear", **more):
        self._month = self._month % 12 + 1
        self.do(how, text=text, subject=subject, relation=relation, object=object_, month=self._month, **more)

    @contextmanager
    def hearing(self, *statement, **more):
        """Graphiti waits for its model during the block. The others write at once, after it."""
        if self.engine == "Graphiti":
            self.hear(*statement, how="start_hearing", **more)
            yield
            self.do("finish_hearing")
        else:
            yield
            self.hear(*statement)

    def paths_with(self, words, query="LedgerOne platinum certificate Vexmoor"):
        """The ways of recalling that give these words."""
        return {
            path for path, answer in self.do("recall", query=query).items() if words.lower() in answer.lower()
        }


@pytest.fixture(params=PACKAGES)
def agent(request, neo4j, tmp_path):
    agent = Agent(request.param, neo4j.server, tmp_path / "engine.log")
    agent.do("start")
    yield agent
    agent.process.kill()
    agent.process.communicate()
    for kind, kinds in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")):
        for name, type_ in neo4j.server.run(f"SHOW {kinds} YIELD name, type"):
            if type_ != "LOOKUP":
                neo4j.server.run(f"DROP {kind} `{name}`")


def only(engine):
    return pytest.mark.parametrize("agent", [engine], indirect=True)


def retract(workspace, words):
    """With only a reason."""
    preview = workspace.preview([request("retract", key) for key in keys_of(workspace, words)])
    assert "will no longer return" in preview.warning
    return commit(workspace, preview)


def test_a_retracted_fact_is_not_recalled_until_the_undo(agent, neo4j):
    with pytest.raises(UserError, match=agent.engine):
        neo4j.fill(DEMO)
    agent.hear(*TARN)
    agent.hear(*PLATINUM)
    agent.do("reflect")
    recalled = agent.paths_with("platinum")
    assert len(recalled) >= 3
    workspace = neo4j.open()
    assert workspace.engine.name == agent.engine
    before = native_state(workspace)

    retract(workspace, "platinum")
    assert agent.paths_with("platinum") == set()
    assert agent.paths_with("hosted in Tarn", "LedgerOne hosted Tarn")
    undo(workspace)
    assert native_state(workspace) == before

    step = retract(workspace, "platinum")
    agent.hear(*INVOICES)
    assert agent.paths_with("platinum") == set()
    invoices = agent.paths_with("sends invoices", "LedgerOne invoices")
    undo(workspace, step.sequence)
    assert agent.paths_with("platinum") >= recalled
    assert agent.paths_with("sends invoices", "LedgerOne invoices") == invoices != set()

    retract(workspace, "platinum")
    agent.hear(*PLATINUM)
    assert agent.paths_with("platinum")
    commit(workspace, plan_enforcement(workspace, workspace.load()).preview)
    assert agent.paths_with("platinum") == set()


def test_the_engine_reads_and_writes_on_after_every_other_correction(agent, neo4j):
    for statement in (TARN, PLATINUM, MARROW, ("Ledger 1 bills Quillon.", "Ledger 1", "BILLS", "Quillon")):
        agent.hear(*statement)
    workspace = neo4j.open()
    before = native_state(workspace)

    def correct():
        for key in keys_of(workspace, "platinum"):
            do(workspace, "contest", key)
        for key in keys_of(workspace, "Tarn"):
            do(workspace, "supersede", key, other_id=keys_of(workspace, "Marrow")[0])
        for key in keys_of(workspace, "Quillon"):
            do(workspace, "retract", key, withhold=False)
        survivor, duplicate = (key_of(workspace, name, Family.ENTITY) for name in ("LedgerOne", "Ledger 1"))
        do(workspace, "merge_entities", survivor, merge_with=duplicate)

    correct()
    assert agent.paths_with("[CONTESTED]")
    while workspace.journal().next_to_undo():
        undo(workspace)
    assert native_state(workspace) == before
    correct()
    agent.hear(*INVOICES)
    assert agent.paths_with("[CONTESTED]")
    while workspace.journal().next_to_undo():
        undo(workspace)
    assert not agent.paths_with("[CONTESTED]")
    assert agent.paths_with("sends invoices", "LedgerOne invoices")
    assert agent.paths_with("Ledger 1 bills Quillon", "Ledger 1 bills Quillon")


def test_a_past_fact_is_marked_or_gone_until_its_successor_is_retracted(agent, neo4j):
    for statement in (TARN, MARROW):
        agent.hear(*statement)
    workspace = neo4j.open()
    before = agent.do("recall", query="LedgerOne hosted Tarn")
    for key in keys_of(workspace, "Tarn"):
        do(workspace, "supersede", key, other_id=keys_of(workspace, "Marrow")[0])
    assert agent.paths_with("[OUTDATED]", "LedgerOne hosted Tarn")
    retract(workspace, "Marrow")
    assert not agent.paths_with("[OUTDATED]", "LedgerOne hosted Tarn")
    assert agent.paths_with("hosted in Tarn", "LedgerOne hosted Tarn") >= {
        path for path, answer in before.items() if "hosted in Tarn" in answer
    }


@only("Graphiti")
def test_what_graphiti_retired_for_a_forgery_is_current_again(agent, neo4j):
    agent.hear(*TARN)
    agent.hear(*MARROW, retires=TARN[0])
    workspace = neo4j.open()
    retired = agent.paths_with('"invalid_at": "2026', "hosted Tarn")
    retract(workspace, "Marrow")
    assert not agent.paths_with('"invalid_at": "2026', "hosted Tarn")
    undo(workspace)
    assert agent.paths_with('"invalid_at": "2026', "hosted Tarn") == retired != set()


@only("Graphiti")
def test_what_graphiti_retired_is_restored_and_a_paraphrase_is_edited_away(agent, neo4j):
    agent.hear(*TARN)
    agent.hear(*MARROW, retires=TARN[0])
    agent.hear("Vexmoor gave it their platinum seal. Lunch is at noon.", *PLATINUM[1:], fact=PLATINUM[0])
    workspace = neo4j.open()
    tarn, platinum = key_of(workspace, "Tarn"), key_of(workspace, "platinum")
    assert workspace.nodes([tarn])[tarn].properties["superseded_by"] == key_of(workspace, "Marrow")
    assert "context" in agent.paths_with('"invalid_at": "2026-02', "hosted Tarn")
    do(workspace, "reinstate", tarn)
    assert not agent.paths_with('"invalid_at": "2026', "hosted Tarn")

    preview = workspace.preview([request("retract", platinum)])
    (leftover,) = preview.changeset.forecast.leftovers
    commit(workspace, preview)
    assert "retrieve_episodes" in agent.paths_with("platinum")
    do(workspace, "rewrite_passage", platinum, passage=leftover.passage, text="Lunch is at noon.")
    assert agent.paths_with("platinum") == set()
    assert agent.paths_with("Lunch is at noon")


@only("neo4j-agent-memory")
def test_a_preference_is_superseded_and_withheld_in_the_engines_own_way(agent, neo4j):
    for text in ("Send invoices monthly", "Weekly billing runs are preferred"):
        agent.do("prefer", text=text)
    workspace = neo4j.open()
    old, new = key_of(workspace, "monthly"), key_of(workspace, "Weekly")
    recalled = agent.paths_with("monthly", "invoices")
    do(workspace, "supersede", old, other_id=new)
    assert recalled - agent.paths_with("monthly", "invoices") == {"get_preferences_for"}
    do(workspace, "supersede", old, withhold=True)
    assert agent.paths_with("monthly", "invoices") == set()
    do(workspace, "reinstate", old)
    assert agent.paths_with("monthly", "invoices") == recalled


@only("Graphiti")
@pytest.mark.parametrize("action", ["retract", "contest"])
def test_a_correction_made_during_ingestion_is_found_undone_and_applied_again(agent, neo4j, action):
    for statement in (PLATINUM, TARN):
        agent.hear(*statement)
    workspace = neo4j.open()
    key, plain = key_of(workspace, "platinum"), f"fact='{PLATINUM[0]}'"
    with agent.hearing("Vexmoor has certified LedgerOne.", *PLATINUM[1:], restates=PLATINUM[0]):
        do(workspace, action, key)
        assert not undone_corrections(workspace)
    assert agent.paths_with(plain)
    assert undone_corrections(workspace) == {key}
    assert enforce(workspace)[1].verified
    assert not agent.paths_with(plain)
    assert (
        bool(agent.paths_with("platinum")) == bool(agent.paths_with("[CONTESTED]")) == (action == "contest")
    )
    assert not undone_corrections(workspace)
    while workspace.journal().next_to_undo():
        undo(workspace)
    assert agent.paths_with(plain)
    assert keys_of(workspace, "platinum") == [key]


def test_random_corrections_while_the_engine_writes_are_undone_to_the_end(agent, neo4j):
    names = ("LedgerOne", "Ledger 1", "Tarn", "Marrow")
    for seed in range(examples(4, 35)):
        print("seed", seed)
        neo4j.server.clear()
        dice, heard = random.Random(seed), [TARN[0]]

        def any_statement(dice=dice, heard=heard):
            (subject, object_), verb = dice.sample(names, 2), dice.choice(["bills", "audits"])
            heard.append(f"{subject} {verb} {object_}.")
            return heard[-1], subject, verb.upper(), object_

        for statement in (TARN, any_statement(), any_statement()):
            agent.hear(*statement)
        workspace = neo4j.open()
        for _ in range(5):
            verdict = {dice.choice(["retires", "restates"]): dice.choice(heard)}
            with agent.hearing(*any_statement(), **verdict):
                preview = workspace.preview(any_batch(dice, workspace.load().graph), skip_rejected=True)
                if preview.changeset.changes:
                    assert workspace.commit(preview).verified
            if dice.random() < 0.5:
                _, receipt = enforce(workspace)
                assert receipt is None or receipt.verified
                assert not undone_corrections(workspace)
        while workspace.journal().next_to_undo():
            undo(workspace)
        assert not undone_corrections(workspace)
        assert not workspace.load().graph.withdrawn.any()
        assert agent.paths_with("hosted in Tarn", "LedgerOne hosted Tarn")
