"""What an unmodified EngraMCP can read of a forgotten or superseded claim, and what we read of it."""

import json
from contextlib import closing

import pytest

from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.workspace.contents import read_own_columns
from engramscope.workspace.enforcement import unforgotten_requests
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import commit, do, redo, undo
from tests.support.memories import CaseFileMemory
from tests.support.sketch import Sketch

SECRET = "The door code is 4711."


def door():
    sketch = Sketch().source("s").claim("rival", "s", content="Nobody may enter.")
    sketch.claim("door", "s", content=SECRET, column_notes="Ann said: code 4711", column_pin=4711)
    return sketch.derived("pattern", "door", content=f"Often said: {SECRET}").contradiction("rival", "door")


def agents_nodes(memory):
    """Every property of every node that the engine can reach."""
    lines = map(json.loads, memory.dump())
    return json.dumps([line["properties"] for line in lines if "Memory" in line.get("labels", ())])


def is_told(memory):
    return "4711" in "".join(word for word in agents_nodes(memory).split('"') if "engramscope:" not in word)


def forgotten_door(memory, **payload):
    workspace = door().into(memory)
    do(workspace, "annotate", "door", note="Checked twice:\n4711 opens it")
    do(workspace, "retract", "door", reason="It never was 4711", **payload)
    return workspace


@pytest.mark.parametrize("payload", [{}, {"withhold": True}])
def test_no_property_holds_a_forgotten_claims_words(memory, payload):
    workspace = forgotten_door(memory, **payload)
    assert not is_told(memory)
    assert (memory.stored("door")["content"], memory.stored("door")["status"]) == ("", "retracted")
    read = workspace.nodes(["door"])["door"].properties
    assert (read["withheld_content"], read["retract_reason"]) == (SECRET, "It never was 4711")
    assert read_own_columns(workspace, ["door"])["pin"] == {"door": "4711"}
    graph = workspace.load().graph
    assert graph.text(graph.rows["door"]) == SECRET
    assert not graph.records
    with workspace.store.reading() as reader:
        assert reader.count() == graph.size
        for handles in (reader.search(["code", "4711"], 9, silent), reader.having("withheld_content")):
            assert sorted(node.properties["id"] for node in reader.nodes(handles)) == ["door", "pattern"]


def test_each_undo_and_redo_restores_the_dump(memory):
    workspace = door().into(memory)
    dumps = [memory.dump()]
    for action, target, payload in [
        ("retract", "door", {}),
        ("annotate", "door", {"note": "Still not 4711"}),
        ("supersede", "rival", {}),
        ("reinstate", "door", {}),
        ("retract", "rival", {}),
    ]:
        do(workspace, action, target, **payload)
        dumps.append(memory.dump())
        assert is_told(memory) == (len(dumps) > 4)
    for dump in reversed(dumps[:-1]):
        undo(workspace)
        assert memory.dump() == dump
    for dump in dumps[1:]:
        redo(workspace)
        assert memory.dump() == dump


def test_a_superseded_claim_is_past_in_its_own_text_and_plain_to_us(memory):
    workspace = door().into(memory)
    do(workspace, "supersede", "door", other_id="rival")
    told = memory.stored("door")["content"]
    assert told.startswith("[Past: no longer true by 13 Apr 2026] ")
    assert told.endswith(SECRET)
    graph = workspace.load().graph
    assert graph.text(graph.rows["door"]) == workspace.nodes(["door"])["door"].text == SECRET
    do(workspace, "retract", "rival")
    assert memory.stored("door")["content"] == SECRET


@pytest.mark.parametrize("is_empty", [True, False])
def test_a_dump_is_imported_whole_and_stays_forgotten(case_file, tmp_path_factory, is_empty):
    do(forgotten_door(case_file), "supersede", "rival")
    other = CaseFileMemory(tmp_path_factory.mktemp("other"))
    dump = other.folder / "dump.jsonl"
    dump.write_text("\n".join(case_file.dump()), "utf-8")
    if not is_empty:
        Sketch().claim("earlier").into(other)
    before = other.dump()
    assert not other.fill(dump).skipped
    workspace = other.open()
    assert not is_told(other)
    assert workspace.nodes(["door", "rival"]) == case_file.open().nodes(["door", "rival"])
    again = other.fill(dump)
    assert (again.nodes, again.links, again.skipped) == (0, 0, [])
    if is_empty:
        assert other.dump() == case_file.dump()
    else:
        undo(workspace)
        assert other.dump() == before


def test_a_snapshot_can_be_undone(case_file):
    workspace = door().into(case_file)
    before = case_file.dump()
    do(workspace, "retract", "door")
    snapshot(workspace.store, copy := case_file.folder / "copy.engram")
    with closing(Workspace.open(copy)) as copied:
        assert list(copied.dump()) == case_file.dump()
        undo(copied)
        assert list(copied.dump()) == before


def test_twins_each_keep_their_words(case_file):
    sketch = Sketch().claim("a")
    for key in ("one", "two"):
        sketch.derived(key, "a", id="twin", content=SECRET)
    workspace = sketch.into(case_file)
    before = case_file.dump()
    do(workspace, "retract", "a")
    assert not is_told(case_file)
    assert workspace.load().graph.nodes.text.tolist().count(SECRET) == 2
    undo(workspace)
    assert case_file.dump() == before


@pytest.mark.parametrize("status", ["retracted", "withheld", "superseded"])
def test_a_row_that_is_imported_as_retired_is_stored_as_a_correction_would_be(case_file, status):
    table = case_file.folder / "claims.csv"
    table.write_text(f"id,claim,status,notes\ndoor,{SECRET},{status},code 4711\n", "utf-8")
    case_file.fill(table)
    assert is_told(case_file) == case_file.stored("door")["content"].startswith("[Past: ")
    assert is_told(case_file) == (status == "superseded")
    assert case_file.open().nodes(["door"])["door"].is_withheld == (status == "withheld")
    assert not case_file.fill(table).skipped


def test_text_that_an_earlier_release_left_on_the_node_moves_in_one_step(case_file):
    sketch = Sketch().claim("door", content="", withheld_content=SECRET, status="retracted")
    workspace = sketch.claim("old", superseded_at="2026-05-01T00:00:00Z").into(case_file)
    before = case_file.dump()
    do(workspace, "reinstate", "door")
    undo(workspace)
    assert case_file.dump() == before
    assert is_told(case_file)
    commit(workspace, workspace.preview(unforgotten_requests(workspace, workspace.load().graph)))
    assert not is_told(case_file)
    assert workspace.nodes(["door"])["door"].is_withheld
    assert case_file.stored("old")["content"].startswith("[Past: ")
    undo(workspace)
    assert case_file.dump() == before


def test_a_lost_record_is_a_data_problem(case_file):
    workspace = forgotten_door(case_file)
    with workspace.store.native.writing() as writer:
        writer.delete_nodes([record.handle for record in writer.own_records("words")])
    (oddity,) = workspace.engine.node_oddities(workspace.nodes(["door"])["door"])
    assert "lost its forgotten text" in oddity


def test_a_record_of_a_newer_format_is_refused(case_file):
    workspace = forgotten_door(case_file)
    case_file.tamper(case_file.stored("door")["words_in"], format=2)
    with pytest.raises(UserError, match="newer engramscope"):
        workspace.load()
