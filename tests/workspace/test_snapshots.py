import json
import shutil

import pytest

from engramscope.cli.main import main
from engramscope.memory.errors import Cancelled, UserError
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.workspace import Workspace
from tests.stores.test_neo4j import OWN_TYPES
from tests.support.correcting import do, redo, statuses, undo
from tests.support.memories import DATA, DEMO
from tests.support.sketch import Sketch, small_memory


def test_neo4j_to_a_case_file_and_back_keeps_types_and_history(neo4j, tmp_path):
    neo4j.fill(DEMO)
    server, copy = neo4j.server, tmp_path / "copy.engram"
    one_link = "MATCH (n {id: 'agent-supplier'})-[r:MERGED_FROM]->()"
    server.run(f"{one_link} SET n += {OWN_TYPES}, r += {OWN_TYPES}", bytes=bytes(range(256)))
    as_neo4j_sees_it = f"""{one_link} UNWIND [n, r] AS each UNWIND keys(each) AS name
        WITH name, each[name] AS value
        RETURN name, valueType(value), [item IN [] + value | toString(item)] AS spelled
        ORDER BY name, spelled"""
    typed = server.run(as_neo4j_sees_it)
    untouched, workspace = neo4j.dump(), neo4j.open()
    do(workspace, "retract", "source-poisoned", withhold=True)
    corrected, journal = neo4j.dump(), workspace.journal().entries

    report = snapshot(workspace.store, copy)
    assert (report.nodes + report.links, report.entries) == (len(corrected), 1)
    neo4j.clear()
    with Workspace.open(copy) as offline:
        assert list(offline.dump()) == corrected
        snapshot(offline.store, neo4j.target)

    assert len(typed) > 60
    assert server.run(as_neo4j_sees_it) == typed
    assert workspace.journal().entries == journal
    assert undo(workspace).sequence == 2
    assert neo4j.dump() == untouched


def test_a_step_that_reached_a_node_with_no_id_can_be_undone_in_the_copy(memory, tmp_path):
    sketch = Sketch().entity("first").entity("second").claim("odd", id=None).link("odd", "CONCERNS", "second")
    workspace = sketch.into(memory)
    untouched = memory.dump()
    do(workspace, "merge_entities", "first", merge_with="second")
    snapshot(workspace.store, tmp_path / "copy.engram")
    with Workspace.open(tmp_path / "copy.engram") as copy:
        undo(copy)
        assert list(copy.dump()) == untouched


def test_nothing_is_copied_over_what_is_there(memory, tmp_path):
    small_memory().into(memory)
    before = memory.dump()
    with (
        Workspace.open(shutil.copy(DATA / "format-1.engram", tmp_path)) as other,
        pytest.raises(UserError, match="is not empty"),
    ):
        snapshot(other.store, memory.target)
    assert memory.dump() == before


def test_a_cancelled_snapshot_leaves_no_file(case_file, tmp_path):
    def cancel_at_links(stage, fraction):
        if stage == "Copying links":
            raise Cancelled

    (folder := tmp_path / "out").mkdir()
    with pytest.raises(Cancelled):
        snapshot(small_memory().into(case_file).store, folder / "copy.engram", cancel_at_links)
    assert list(folder.iterdir()) == []


def test_a_correction_during_the_copy_aborts_it(neo4j, tmp_path):
    workspace = small_memory().into(neo4j)

    def correct_meanwhile(stage, fraction):
        if stage == "Copying links":
            do(neo4j.open(), "contest", "a")

    with pytest.raises(UserError, match="during the copy"):
        snapshot(workspace.store, tmp_path / "copy.engram", correct_meanwhile)
    assert not (tmp_path / "copy.engram").exists()


def test_the_command(case_file, tmp_path, capsys):
    case_file.fill(DEMO)
    with pytest.raises(SystemExit, match="0"):
        main(["snapshot", case_file.target, str(tmp_path / "copy.engram"), "--json"])
    assert json.loads(capsys.readouterr().out) == {
        "nodes": 161,
        "links": 226,
        "entries": 0,
        "links_left_out": 0,
    }


def test_a_case_file_of_format_1_still_opens_and_its_history_still_works(memory, tmp_path):
    with Workspace.open(shutil.copy(DATA / "format-1.engram", tmp_path)) as old:
        snapshot(old.store, memory.target)
        for workspace in (old, memory.open()):
            assert statuses(workspace) == {"poor": "retracted", "b": "retracted", "pattern": "contested"}
            assert workspace.nodes(["b"])["b"].text == "Claim b"
            assert [entry.action for entry in workspace.journal().entries] == [
                "retract",
                "merge_entities",
                "contest",
                "undo",
            ]
            redo(workspace)
            assert statuses(workspace)["pattern"] == "dissolved"
            for _ in range(3):
                undo(workspace)
            assert list(workspace.dump()) == (DATA / "format-1.jsonl").read_text("utf-8").splitlines()
