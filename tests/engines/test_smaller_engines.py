"""What is particular to mcp-neo4j-memory and to neo4j-agent-memory."""

import json

import pytest

from engramscope.memory.errors import UserError
from engramscope.memory.vocabulary import Family
from engramscope.workspace.enforcement import plan_enforcement
from tests.support.correcting import commit, do, request, undo
from tests.support.engines import (
    ENGINES,
    engine_sets,
    key_of,
    keys_of,
    native,
    native_records,
    native_state,
    opened,
)

LEDGER = {"name": "LedgerOne"}


@pytest.fixture
def lists(case_file):
    return opened(case_file, "mcp-neo4j-memory")


@pytest.fixture
def messages(case_file):
    return opened(case_file, "neo4j-agent-memory")


def observations(workspace, name="LedgerOne"):
    return native(workspace, name=name)["observations"]


def merge(workspace, survivor, duplicate):
    first, second = (key_of(workspace, name, Family.ENTITY) for name in (survivor, duplicate))
    return do(workspace, "merge_entities", first, merge_with=second)


def test_retracting_an_observation_removes_it_and_keeps_what_the_agent_adds_meanwhile(memory):
    workspace = opened(memory, "mcp-neo4j-memory")
    before = observations(workspace)
    preview = workspace.preview([request("retract", key_of(workspace, "platinum"))])
    assert [each.text for each in preview.restatements] == ["LedgerOne certified by Vexmoor Audit"]
    engine_sets(workspace, LEDGER, observations=[*before, "It is blue."])
    commit(workspace, preview)
    assert observations(workspace) == [before[0], *before[2:], "It is blue."]
    undo(workspace)
    assert observations(workspace) == [*before, "It is blue."]


def test_a_contested_relationship_is_said_to_look_the_same_to_the_agent(lists):
    before = native_state(lists)
    preview = lists.preview([request("contest", key_of(lists, "certified by"))])
    commit(lists, preview)
    assert "unmarked" in preview.warning
    assert native_state(lists) == before


def test_claims_that_a_merge_makes_alike_are_told_apart(lists):
    shared = "QF Ltd buys fuel from Pelagar Oil."
    engine_sets(lists, {"name": "Brindle Labs"}, observations=[shared, "It is blue."])
    before = native_state(lists)
    keys = keys_of(lists, "buys fuel")
    merge(lists, "Brindle Labs", "QF Ltd")
    assert keys_of(lists, "buys fuel") == keys
    preview = lists.preview([request("retract", key_of(lists, "Brindle Labs buys fuel from Pelagar Oil"))])
    assert "may still say the same" in preview.warning
    commit(lists, preview)
    undo(lists)
    undo(lists)
    assert native_state(lists) == before


def test_an_entity_that_comes_back_under_its_name_is_merged_again(lists):
    before = observations(lists, "QF Ltd")
    step = merge(lists, "Quillon Freight", "QF Ltd")
    with lists.store.native.writing() as writer:
        back = {"name": "QF Ltd", "type": "organization", "observations": ["It is blue."]}
        writer.create_nodes([(frozenset({"Memory", "organization"}), back)])
    do(lists, "retract", key_of(lists, "It is blue"))
    with pytest.raises(UserError, match="has made “QF Ltd” anew"):
        lists.preview_undo(step.sequence)
    undo(lists)
    commit(lists, plan_enforcement(lists, lists.load()).preview)
    assert native(lists, name="QF Ltd") is None
    assert observations(lists, "Quillon Freight")[-1] == "It is blue."
    undo(lists)
    undo(lists)
    assert observations(lists, "QF Ltd") == [*before, "It is blue."]


def test_only_a_preferences_end_date_is_a_native_time(messages):
    fact, preference = key_of(messages, "certified by"), key_of(messages, "Weekly")
    for key in (fact, preference):
        do(messages, "retract", key, withhold=False)
    assert native(messages, id=fact)["valid_until"].endswith("+00:00")
    assert native(messages, id=preference)["valid_until"].type == "DateTime"


def test_restoring_a_preference_removes_the_engines_link(messages):
    old, graph = key_of(messages, "monthly"), messages.load().graph
    assert graph.nodes.superseded_by[graph.rows[old]] == key_of(messages, "Weekly")
    do(messages, "reinstate", old)
    assert "SUPERSEDED_BY" not in {link.label for link in native_records(messages)[1]}
    assert "valid_until" not in native(messages, id=old)


def test_withholding_a_fact_names_the_relation_that_says_the_same_and_cuts_the_context(messages):
    fact, relation = key_of(messages, "certified by"), key_of(messages, "platinum")
    preview = messages.preview([request("retract", fact, withhold=True)])
    assert [each.id for each in preview.restatements] == [relation]
    assert "graph_query" in preview.warning
    do(messages, "retract", relation, withhold=True)
    metadata = json.loads(native(messages, name="Vexmoor Audit")["metadata"])
    assert (metadata["context"], metadata["start_pos"]) == ("", 44)


def test_a_merge_teaches_the_engine_the_dropped_name(messages):
    merge(messages, "Quillon Freight", "QF Ltd")
    survivor = native(messages, name="Quillon Freight")
    assert survivor["aliases"] == ["QF Ltd"]
    assert survivor["surface_keys"] == "|quillon freight|quillon freight|qf ltd|"


@pytest.mark.parametrize("engine", ENGINES)
def test_links_are_the_same_whether_or_not_the_nodes_were_read_first(case_file, engine):
    def routes(reader):
        return sorted(route for table in reader.link_tables() for route in zip(*table[:3], strict=True))

    with opened(case_file, engine).store.reading() as reader:
        alone, keys = routes(reader), {node.handle for node in reader.scan_nodes()}
        assert alone
        assert alone == [route for route in routes(reader) if route[2] in keys]
