"""A superseded claim is marked as past, and is current while its successor is retracted."""

import random
from contextlib import suppress

import pytest

from engramscope.memory.errors import UserError
from engramscope.memory.records import past_wording
from engramscope.memory.vocabulary import Family
from engramscope.workspace.enforcement import unforgotten_requests
from tests.support.correcting import do, redo, refusal, request, undo
from tests.support.effort import examples
from tests.support.engines import ENGINES, key_of, native, native_records, native_state, native_text, opened
from tests.support.sketch import Sketch


def moves():
    sketch = Sketch().source("letter").claim("leith", occurred_at="2026-01-01T00:00:00Z")
    return sketch.claim("oban", "letter", occurred_at="2026-03-01T00:00:00Z").claim("wick")


def past(workspace):
    graph = workspace.load().graph
    return set(graph.keys(graph.superseded))


@pytest.mark.parametrize("forged", ["oban", "letter"])
def test_a_forged_update_does_not_bury_the_truth(memory, forged):
    workspace = moves().into(memory)
    do(workspace, "supersede", "leith", other_id="oban")
    before = memory.dump()
    do(workspace, "retract", forged)
    assert past(workspace) == set()
    assert memory.stored("leith")["content"] == "Claim leith"
    undo(workspace)
    assert memory.dump() == before
    redo(workspace)
    do(workspace, "reinstate", forged)
    assert past(workspace) == {"leith"}


def test_the_supersession_is_undone_and_redone_beneath_the_retraction(case_file):
    workspace = moves().into(case_file)
    before = case_file.dump()
    do(workspace, "supersede", "leith", other_id="oban")
    do(workspace, "retract", "oban")
    undo(workspace, 1)
    redo(workspace, 1)
    assert past(workspace) == set()
    undo(workspace, 2)
    assert past(workspace) == {"leith"}
    undo(workspace, 1)
    assert case_file.dump() == before


def test_a_claim_stays_past_while_any_later_one_stands(case_file):
    workspace = moves().into(case_file)
    do(workspace, "supersede", "leith", other_id="oban")
    do(workspace, "supersede", "oban", other_id="wick")
    do(workspace, "retract", "oban")
    assert "leith" in past(workspace)
    do(workspace, "retract", "wick")
    assert "leith" not in past(workspace)


def test_replacing_the_successor_leaves_the_claim_past(case_file):
    workspace = moves().into(case_file)
    do(workspace, "supersede", "leith", other_id="oban")
    do(workspace, "replace", "oban", content="Reworded", keep_sources=True)
    assert past(workspace) == {"leith"}
    assert workspace.nodes(["leith"])["leith"].successor == key_of(workspace, "Reworded")


def test_text_that_was_withheld_is_withheld_again_when_it_is_past_again(case_file):
    workspace = moves().into(case_file)
    do(workspace, "supersede", "leith", other_id="oban", withhold=True)
    do(workspace, "retract", "oban")
    assert not workspace.nodes(["leith"])["leith"].is_forgotten
    do(workspace, "reinstate", "oban")
    assert workspace.nodes(["leith"])["leith"].is_withheld


def test_only_a_day_that_the_analyst_gave_is_called_the_end(case_file):
    workspace = moves().into(case_file)
    do(workspace, "supersede", "leith", other_id="oban")
    assert past_wording(workspace.nodes(["leith"])["leith"]) == "no longer true by 1 Mar 2026"
    undo(workspace)
    for wrong in ("2025-06-01", "2999-01-01", "spring"):
        assert refusal(workspace, "supersede", "leith", until=wrong).error_code == "validation_error"
    do(workspace, "supersede", "leith", other_id="oban", until="2026-02-14")
    assert past_wording(workspace.nodes(["leith"])["leith"]) == "true until 14 Feb 2026"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.long
def test_no_engine_is_left_a_past_claim_unmarked(case_file, engine):
    workspace = opened(case_file, engine)
    graph, before = workspace.load().graph, native_state(workspace)
    later, *others = graph.keys(graph.beliefs)
    for key in (
        key for key in others if graph.nodes.tenant[graph.rows[key]] == graph.nodes.tenant[graph.rows[later]]
    ):
        links = len(native_records(workspace)[1])
        do(workspace, "supersede", key, other_id=later)
        assert "[OUTDATED]" in native_text(workspace) or len(native_records(workspace)[1]) == links - 1
        assert unforgotten_requests(workspace, workspace.load().graph) == []
        do(workspace, "retract", later, withhold=False)
        assert key not in past(workspace)
        assert "[OUTDATED]" not in native_text(workspace)
        undo(workspace)
        undo(workspace)
    assert native_state(workspace) == before


@pytest.mark.parametrize(("engine", "name"), [("Graphiti", "uuid"), ("neo4j-agent-memory", "id")])
def test_what_the_engine_retired_for_a_forgery_is_current_again(memory, engine, name):
    workspace = opened(memory, engine)
    (old,), before = past(workspace), native_state(workspace)
    forged = workspace.nodes([old])[old].successor
    do(workspace, "retract", forged)
    assert past(workspace) == set()
    assert native(workspace, **{name: old}).keys().isdisjoint(("invalid_at", "expired_at", "valid_until"))
    undo(workspace)
    assert native_state(workspace) == before
    redo(workspace)
    do(workspace, "reinstate", forged)
    assert past(workspace) == {old}
    assert native_state(workspace) == before


def assert_decisions_hold(workspace):
    nodes = workspace.nodes(workspace.load().graph.rows)
    for node in nodes.values():
        assert node.is_forgotten or not node.status.is_withdrawn or node.family is Family.SOURCE, node
        assert node.is_retired or not node.is_forgotten, node
        assert (
            node.is_withheld
            or node.properties.get("decided_withholding") != "everyone"
            or not node.is_forgotten
        )
        later, chain = node, []
        while later.successor and later.successor not in (node.key, *chain):
            chain.append(later.successor)
            later = nodes[later.successor]
        assert node.is_superseded == any(not nodes[key].status.is_withdrawn for key in chain), node


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(examples(2, 8)))
def test_random_updates_retractions_and_undos_keep_the_rules(case_file, seed):
    dice, claims = random.Random(seed), ["leith", "oban", "wick", "tain"]
    workspace = moves().source("log").claim("tain", "letter", "log").into(case_file)
    before = case_file.dump()
    for _ in range(25):
        action = dice.choice(["supersede", "supersede", "retract", "reinstate", "undo", "redo"])
        payload = {"withhold": True} if action != "reinstate" and dice.random() < 0.3 else {}
        payload |= {"other_id": dice.choice(claims)} if action == "supersede" else {}
        if action not in ("undo", "redo"):
            workspace.correct([request(action, dice.choice([*claims, "letter", "log"]), **payload)])
        elif entries := workspace.journal().entries:
            with suppress(UserError):
                (undo if action == "undo" else redo)(workspace, dice.choice(entries).sequence)
        assert_decisions_hold(workspace)
    # Taking back each entry in turn, the undos included, leads back to the start.
    for entry in reversed(list(workspace.journal().entries)):
        (redo if entry.action == "undo" else undo)(workspace, entry.step)
        assert_decisions_hold(workspace)
    assert case_file.dump() == before
