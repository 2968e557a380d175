"""Records that have lost a property which their engine requires, as steps of 0.2.0 could leave them."""

import json

import pytest

from engramscope.cli.main import main
from engramscope.engines.projection.record_editor import RecordEditor
from engramscope.stores.protocol import StoredNode
from engramscope.workspace.inspection.node import read_stored
from engramscope.workspace.inspection.problems import find_problems, plan_repair
from tests.support.correcting import commit, do, redo, refusal, undo
from tests.support.engines import engine_sets, key_of, native, native_records, native_state, opened

PLATINUM = "platinum certificate"


def problems(workspace):
    return find_problems(workspace.store, workspace.load().graph)


def platinum_episode(workspace):
    fact = native(workspace, uuid=key_of(workspace, PLATINUM))
    return fact, fact["episodes"][0]


def lose_in_a_step(workspace, key, name):
    """As the faulty release did: the journal has the value, and no shadow does."""
    place, lost = RecordEditor._place_node, native(workspace, uuid=key)[name]

    def careless(editor, target, *rest):
        place(editor, target, *rest)
        record = target.record
        editor.edits.name(record.handle, [name])
        editor.edits.set(
            key, StoredNode(record.handle, frozenset([record.label]), {name: lost}), {name: None}
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RecordEditor, "_place_node", careless)
        do(workspace, "annotate", key, note="Seen")


def test_a_text_comes_back_from_the_journal_in_a_step_that_can_be_undone(memory):
    workspace = opened(memory, "Graphiti")
    whole, (_, episode) = native_state(workspace), platinum_episode(workspace)
    lose_in_a_step(workspace, episode, "content")
    damaged, sentence = native_state(workspace), "Has lost `content`, without which Graphiti fails"
    assert problems(workspace) == {sentence: [episode]}
    assert read_stored(workspace, episode).oddities == [sentence]

    preview = plan_repair(workspace)
    assert preview.warning == "Graphiti can read 1 record again."
    commit(workspace, preview)
    assert (native_state(workspace), problems(workspace), plan_repair(workspace)) == (whole, {}, None)
    undo(workspace)
    assert native_state(workspace) == damaged
    redo(workspace)
    do(workspace, "rate_source", episode, reliability="B")
    assert native_state(workspace) == whole


@pytest.mark.parametrize("is_lost_first", [True, False])
def test_a_repair_does_not_remind_the_agent_of_a_retracted_claim(case_file, is_lost_first):
    workspace = opened(case_file, "Graphiti")
    fact, episode = platinum_episode(workspace)
    text = f"Lunch is at noon. {fact['fact']} The code is 4711."
    engine_sets(workspace, {"uuid": episode}, content=text)
    if is_lost_first:
        lose_in_a_step(workspace, episode, "content")
    do(workspace, "retract", fact["uuid"])
    if not is_lost_first:
        # With no trace in the journal, as after a dump, our record of the passage still has the text.
        engine_sets(workspace, {"uuid": episode}, content=None)
    commit(workspace, plan_repair(workspace))
    assert native(workspace, uuid=episode)["content"] == "Lunch is at noon. The code is 4711."
    do(workspace, "reinstate", fact["uuid"])
    assert native(workspace, uuid=episode)["content"] == text


@pytest.mark.parametrize(
    ("engine", "has", "name", "empty"),
    [
        ("Graphiti", "entity_edges", "entity_edges", None),
        ("Graphiti", "fact", "episodes", None),
        ("Graphiti", "labels", "summary", ""),
        ("mcp-neo4j-memory", "observations", "type", None),
        ("neo4j-agent-memory", "role", "content", ""),
    ],
    ids=["facts-of-episode", "episodes-of-fact", "summary", "type", "message"],
)
def test_a_value_that_no_step_recorded_is_derived_or_left_empty(memory, engine, has, name, empty):
    workspace = opened(memory, engine)
    key_name, (nodes, links) = workspace.engine.key_name, native_records(workspace)
    found = [each.properties for each in (*nodes, *links) if each.properties.get(has)]
    stored = next((each for each in found if PLATINUM in str(each)), found[0])
    wanted = {key_name: stored[key_name]}
    engine_sets(workspace, wanted, **{name: None})
    damaged = native_state(workspace)
    assert list(problems(workspace).values()) == [[stored[key_name]]]
    commit(workspace, plan_repair(workspace))
    assert native(workspace, **wanted) == {**stored, name: stored[name] if empty is None else empty}
    undo(workspace)
    assert native_state(workspace) == damaged


def test_an_undo_leaves_what_the_engine_has_written_since(case_file):
    workspace = opened(case_file, "Graphiti")
    engine_sets(workspace, {"name": "Vexmoor Audit"}, summary=None)
    commit(workspace, plan_repair(workspace))
    engine_sets(workspace, {"name": "Vexmoor Audit"}, summary="An auditor.")
    undo(workspace)
    assert native(workspace, name="Vexmoor Audit")["summary"] == "An auditor."


def test_a_whole_record_is_not_repaired(case_file):
    workspace = opened(case_file, "Graphiti")
    assert "has every property" in refusal(workspace, "repair", key_of(workspace, PLATINUM)).message


def test_the_command_repairs_all_records_in_one_step(case_file, capsys):
    workspace = opened(case_file, "Graphiti")
    whole, (_, episode) = native_state(workspace), platinum_episode(workspace)
    lose_in_a_step(workspace, episode, "entity_edges")
    lose_in_a_step(workspace, native(workspace, name="Vexmoor Audit")["uuid"], "summary")

    def run(*options):
        with pytest.raises(SystemExit, match="0"):
            main(["repair", str(case_file.target), *options])
        return capsys.readouterr().out

    assert run("--dry-run").startswith("Repair 1 subject and 1 source (dry run)")
    assert native_state(workspace) != whole
    assert json.loads(run("--json"))[0]["details"]["verified"]
    assert native_state(workspace) == whole
    assert run() == "There is nothing to repair.\n"
