"""The `user_id` of an imported list is a tenant, in a memory of EngraMCP's shape."""

import json

import pytest

from engramscope.agents.mcp.review import ReviewTools
from engramscope.agents.mcp.tools import MemoryTools
from engramscope.memory.errors import UserError
from engramscope.operations.departures import departures
from engramscope.workspace.opening import open_memory
from tests.support.correcting import commit, do, refusal, request, undo
from tests.support.engines import key_of, keys_of

MEMORIES = [
    ("Is allergic to sesame", "ann", "Ann"),
    ("Is allergic to sesame", "bob", "Bob"),
    ("Needs HIV medication reminders", "ann", "Ann"),
    ("Prefers aisle seats", "bob", "Bob"),
    ("The office closes at six", None, "Office"),
]


@pytest.fixture
def both(memory, tmp_path):
    rows = [
        {"memory": text, "user_id": user, "entity": name, "source": "Chat"} for text, user, name in MEMORIES
    ]
    (path := tmp_path / "mem0.json").write_text(json.dumps({"results": rows}), "utf-8")
    memory.fill(path)
    return memory.open()


def told(workspace, query):
    return (
        MemoryTools(workspace.store).get_memory({"query": query}, "agent").model_dump_json(exclude={"meta"})
    )


def test_a_tenant_sees_its_own_claims_and_those_of_nobody(both, memory):
    bob = memory.open(tenant="bob")
    graph = bob.load().graph
    assert set(graph.nodes.text) == {
        text for row in MEMORIES if row[1] != "ann" for text in (row[0], row[2])
    } | {"Chat"}
    with bob.store.reading() as reader:
        assert reader.count() == (len(graph), len(graph.links.start))
    assert len(keys_of(both, "sesame")) == 2
    assert refusal(bob, "contest", key_of(both, "HIV")).error_code == "not_found"
    with pytest.raises(UserError, match="choose “ann” or “bob”"):
        memory.open(tenant="cy")


@pytest.mark.parametrize("load_limit", ["2", "1000"])
def test_an_agent_is_told_nothing_of_another_tenant(both, memory, monkeypatch, load_limit):
    monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", load_limit)
    ann, bob = memory.open(tenant="ann"), memory.open(tenant="bob")
    assert MemoryTools(ann.store).send_memory({"content": "Takes medication at eight"}, "agent").memory_id
    assert "HIV" in told(ann, "medication")
    assert "at eight" in told(ann, "medication")
    assert "medication" not in told(bob, "medication") + told(both, "medication")
    assert "several tenants" in told(both, "medication")
    undo(ann)
    assert not keys_of(both, "at eight")
    assert "medication" not in str([(entry, bob.changes(entry)) for entry in bob.journal().entries])


def test_a_step_in_one_tenant_leaves_the_other_alone(both, memory):
    ann, bob = memory.open(tenant="ann"), memory.open(tenant="bob")
    do(ann, "retract", key_of(ann, "sesame"))
    assert "sesame" in told(bob, "sesame")
    assert "sesame" not in told(ann, "sesame")
    source = next(key for key, row in bob.load().graph.rows.items() if bob.rated.graph.text(row) == "Chat")
    assert "Another tenant relies" in refusal(bob, "retract", source).message

    commit(
        both,
        both.preview([request("contest", key_of(both, words), reason="HIV?") for words in ("HIV", "aisle")]),
    )
    assert "HIV" not in str(bob.journal().entries)
    with pytest.raises(UserError, match="no tenant chosen"):
        undo(bob)


def test_a_replacement_made_with_no_tenant_chosen_stays_its_tenants(both, memory):
    do(both, "replace", key_of(both, "HIV"), content="Needs HIV medication at nine")
    assert keys_of(memory.open(tenant="ann"), "at nine")
    assert not keys_of(memory.open(tenant="bob"), "at nine")


def test_a_shared_claim_is_replaced_for_all_or_not_at_all(both, memory):
    ann = memory.open(tenant="ann")
    wording = {"content": "The office closes at seven"}
    (result,) = ann.correct([request("replace", key_of(ann, "closes"), **wording)])
    assert "no tenant chosen" in result.message
    do(both, "replace", key_of(both, "closes"), **wording)
    assert keys_of(memory.open(tenant="bob"), "at seven")
    do(ann, "replace", key_of(ann, "HIV"), content="Needs HIV medication at nine")


def test_a_shared_claim_is_shared_again_when_a_tenant_undoes_its_merge(both, memory):
    do(both, "add_claim", "copy", content="The office shuts at six")
    ann = memory.open(tenant="ann")
    do(ann, "merge_claims", key_of(ann, "closes"), merge_with="copy")
    undo(ann)
    assert keys_of(memory.open(tenant="bob"), "shuts") == ["copy"]


def test_one_tenants_part_of_a_merge_is_not_taken_for_the_whole(both, memory):
    ann, bob = memory.open(tenant="ann"), memory.open(tenant="bob")
    pairs = [(key_of(ann, "sesame"), key_of(ann, "HIV")), (key_of(bob, "sesame"), key_of(bob, "aisle"))]
    commit(both, both.preview([request("merge_claims", key, merge_with=copy) for key, copy in pairs]))
    for workspace, count in ((bob, 1), (both, 2), (ann, 1)):
        with workspace.store.reading() as reader:
            assert len(departures(reader)) == count


def test_the_window_opens_the_tenant_that_was_picked(case_file, tmp_path):
    (path := tmp_path / "mem0.json").write_text(
        json.dumps([{"memory": m, "user_id": u} for m, u, _ in MEMORIES]), "utf-8"
    )
    case_file.fill(path)
    for asked, shown in ((None, None), ("bob", "bob"), (None, "bob")):
        opened = open_memory(case_file.target, False, tenant=asked)
        assert (list(opened.tenants), opened.workspace.store.tenant) == (["ann", "bob"], shown)
        assert bool(keys_of(opened.workspace, "HIV")) == (shown is None)


def test_a_reviewing_agent_gets_no_batch_of_a_memory_with_several_tenants(both, memory):
    refused = ReviewTools(both.store).get_review_batch({}, "agent")
    assert (refused.memory, "several tenants" in refused.message) == (None, True)
    assert "office" in ReviewTools(memory.open(tenant="bob").store).get_review_batch({}, "agent").memory
