"""The real neo4j-agent-memory with several users. Only `make test-engines` runs this."""

import pytest

from engramscope.agents.mcp.tools import MemoryTools
from tests.engines import on_real_engines
from tests.engines.on_real_engines import PLATINUM, TARN, only, retract
from tests.support.correcting import do, undo
from tests.support.engines import key_of, keys_of, native_state

agent = on_real_engines.agent
pytestmark = [pytest.mark.timeout(900), only("neo4j-agent-memory")]
VEGETARIAN = "Is vegetarian"


def recalled(agent, user, query=f"billing: {VEGETARIAN}"):
    return agent.do("recall_for", user=user, query=query)


def preferences(agent, user):
    return [text for text, _ in recalled(agent, user)["preferences"]]


def test_a_shared_preference_is_corrected_for_one_user(agent, neo4j):
    for user in ("alice", "bob"):
        agent.do("say", text=f"{VEGETARIAN}. Book a table.", user=user)
        agent.do("prefer", text=VEGETARIAN, user=user)
    agent.do("prefer", text="Needs HIV medication reminders at 8", user="alice")
    alice, bob = neo4j.open(tenant="alice"), neo4j.open(tenant="bob")
    for workspace, found in ((alice, 1), (bob, 0)):
        assert len(MemoryTools(workspace.store).get_memory({"query": "HIV"}, "agent").memories) == found
    before, his = native_state(alice), recalled(agent, "bob")
    assert key_of(alice, "vegetarian") == key_of(bob, "vegetarian")

    retract(alice, "vegetarian")
    assert VEGETARIAN not in preferences(agent, "alice")
    assert recalled(agent, "alice")["messages"] == ["Book a table."]
    # His context is left out, because the engine's search of messages also finds hers.
    assert recalled(agent, "bob") | {"get_context": ""} == his | {"get_context": ""}
    undo(alice)
    assert native_state(alice) == before

    for workspace in (alice, bob):
        do(workspace, "retract", key_of(workspace, "vegetarian"), withhold=False)
    agent.do("prefer", text=VEGETARIAN, user="carol")
    assert preferences(agent, "carol") == [VEGETARIAN]
    assert preferences(agent, "bob") == [f"[RETRACTED] {VEGETARIAN}"]
    for workspace in (bob, alice):
        undo(workspace)
    assert all(VEGETARIAN in preferences(agent, user) for user in ("alice", "bob", "carol"))


def test_reasoning_no_longer_repeats_what_was_retracted(agent, neo4j):
    task = "Vet the vendor"
    agent.hear(*PLATINUM)
    agent.do("say", text=f"Hello. {VEGETARIAN}.", user="alice")
    agent.do("prefer", text=VEGETARIAN, user="alice")
    agent.do("reason", task=task, finding=f"{PLATINUM[0]} {VEGETARIAN}.", user="alice")
    alice = neo4j.open(tenant="alice")
    before, told = native_state(alice), recalled(agent, "alice", task)
    assert all(
        words in told[path] for words in ("platinum", "vegetarian") for path in ("get_context", "traces")
    )
    retract(neo4j.open(), "platinum")
    retract(alice, "vegetarian")
    told = recalled(agent, "alice", task)
    assert "Outcome: Done." in told["get_context"]
    assert "hits" in told["traces"]
    assert "platinum" not in str(told)
    assert "vegetarian" not in str(told)
    for _ in range(2):
        undo(neo4j.open())
    assert native_state(alice) == before


@pytest.mark.parametrize("has_ids", [True, False])
def test_what_the_engine_merged_is_shown_once_and_forgotten_whole(agent, neo4j, has_ids):
    agent.hear(*TARN)
    agent.hear("Ledger 1 bills Quillon.", "Ledger 1", "BILLS", "Quillon")
    if not has_ids:
        neo4j.server.run("MATCH ()-[r:RELATED_TO]->() REMOVE r.id")
    agent.do("merge", old="Ledger 1", new="LedgerOne")
    workspace = neo4j.open()
    before = native_state(workspace)
    assert len(keys_of(workspace, "related to Quillon")) == 1
    assert "Ledger 1" not in workspace.rated.graph.nodes.text
    assert agent.paths_with("bills Quillon", "Ledger 1 bills Quillon")
    retract(workspace, "Quillon")
    assert agent.paths_with("bills Quillon", "Ledger 1 bills Quillon") == set()
    assert not neo4j.server.run("MATCH (:Entity {name: 'Quillon'})-[r:RELATED_TO]-() RETURN r")
    undo(workspace)
    assert native_state(workspace) == before
