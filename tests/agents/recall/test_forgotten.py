"""A forgotten claim's words reach no agent through what is told with the claims that stand."""

import pytest

from engramscope.agents.cognee.items import read_claims
from engramscope.agents.mcp.tools import MemoryTools
from engramscope.memory.progress import silent
from tests.support.correcting import do
from tests.support.sketch import Sketch

SECRET = "The door code is 4711"


@pytest.fixture
def workspace(case_file):
    sketch = Sketch().source("own").source("memo", citation=f"Memo: {SECRET}.").entity("gate")
    sketch.source("link", citation="", ref="notes/the-door-code-is-4711.txt")
    sketch.claim("door", "own", content=SECRET, column_notes=SECRET).claim("pin", "own", content="4711")
    sketch.claim("shut", "memo", "link", content="Nobody enters", column_notes=SECRET, column_pin=4711)
    sketch.claim("open", "own", content="Anybody walks in", column_notes=["Seen", SECRET.upper()])
    sketch.contradiction("open", "shut").contradiction("shut", "door").link("door", "LEADS_TO", "shut")
    workspace = sketch.link("shut", "CONCERNS", "gate", role=SECRET).into(case_file)
    do(workspace, "annotate", "shut", note=f"Ann wrote:\n{SECRET}")
    do(workspace, "contest", "shut", reason=f"But “{SECRET}”")
    return workspace


@pytest.mark.parametrize("load_limit", ["1000", "2"])
def test_get_memory_masks_them_everywhere(workspace, monkeypatch, load_limit):
    monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", load_limit)
    tools = MemoryTools(workspace.store)
    assert "4711" in tools.get_memory({"query": "nobody"}, "agent").model_dump_json()
    do(workspace, "retract", "door")
    do(workspace, "retract", "pin")
    answer = tools.get_memory({"query": "nobody"}, "agent")
    assert [each.contradicting_memory.id for each in answer.contradictions] == ["open"]
    assert answer.memories[0].properties["column_notes"] == "(withheld)"
    assert "4711" not in answer.model_dump_json()
    assert "door code" not in answer.model_dump_json().lower()


def test_a_cognee_item_masks_them_in_any_source(workspace):
    do(workspace, "retract", "door")
    (item,) = read_claims(workspace.store, ["shut", "door"], "case", silent).standing.values()
    assert "Memo: (withheld)" in item.text
    assert "4711" not in item.text


@pytest.mark.parametrize("load_limit", ["1000", "2"])
def test_the_words_of_a_copy_that_was_merged_into_it_are_masked_too(case_file, monkeypatch, load_limit):
    monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", load_limit)
    sketch = Sketch().source("memo", citation=f"Memo: {SECRET}.").claim("copy", content=SECRET)
    workspace = sketch.claim("door").claim("shut", "memo", content="Nobody enters").into(case_file)
    tools = MemoryTools(workspace.store)
    do(workspace, "retract", "door")
    assert "4711" in tools.get_memory({"query": "nobody"}, "agent").model_dump_json()
    do(workspace, "reinstate", "door")
    do(workspace, "merge_claims", "door", merge_with=["copy"])
    do(workspace, "retract", "door")
    (told,) = tools.get_memory({"query": "nobody"}, "agent").memories
    (item,) = read_claims(workspace.store, ["shut"], "case", silent).standing.values()
    assert told.sources[0].citation == "Memo: (withheld)"
    assert "Memo: (withheld)" in item.text


def test_a_claim_keeps_the_words_that_it_states_itself(case_file):
    sketch = Sketch().source("a").source("b", citation="Lives in Paris").entity("alice").entity("bob")
    for who, source in (("alice", "a"), ("bob", "b")):
        sketch.claim(f"of-{who}", source, content="Lives in Paris").link(f"of-{who}", "CONCERNS", who)
    workspace = sketch.into(case_file)
    do(workspace, "retract", "of-alice")
    (told,) = MemoryTools(workspace.store).get_memory({"query": "Paris"}, "agent").memories
    assert {told.content, told.properties["content"], told.sources[0].citation} == {"Lives in Paris"}


def test_a_claim_that_is_current_again_is_told_without_its_false_end(case_file):
    workspace = Sketch().claim("old").claim("forged").into(case_file)
    do(workspace, "supersede", "old", other_id="forged")
    do(workspace, "retract", "forged")
    (told,) = MemoryTools(workspace.store).get_memory({"query": "claim"}, "agent").memories
    assert told.content == "Claim old"
    assert told.properties.keys().isdisjoint({"superseded_by", "valid_until", "supersede_reason"})
