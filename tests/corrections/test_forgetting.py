"""A retraction makes the agent forget, unless the analyst says otherwise."""

import json
from contextlib import suppress

import pytest

from engramscope.cli.main import main
from engramscope.workspace.enforcement import plan_forgetting, unforgotten_requests
from tests.support.correcting import commit, do, redo, undo
from tests.support.sketch import THEN, Sketch, small_memory

ABOVE = {"pattern", "concept", "rule"}


def forgotten(workspace):
    graph = workspace.load().graph
    return set(graph.keys(graph.nodes.forgotten))


def withheld(workspace):
    graph = workspace.load().graph
    return set(graph.keys(graph.nodes.withheld))


@pytest.mark.parametrize("withhold", [None, True, False])
@pytest.mark.parametrize(
    ("action", "target", "payload"),
    [
        ("retract", "a", {}),
        ("replace", "a", {"content": "Otherwise"}),
        ("resolve_contradiction", "rival", {"other_id": "a", "outcome": "target_wins"}),
    ],
)
def test_the_three_states_of_withhold(case_file, action, target, payload, withhold):
    workspace = small_memory().into(case_file)
    do(workspace, "contest", "b")
    before = case_file.dump()
    do(workspace, action, target, **payload, **({} if withhold is None else {"withhold": withhold}))
    assert forgotten(workspace) == (set() if withhold is False else {"a", *ABOVE})
    assert withheld(workspace) == ({"a", *ABOVE} if withhold else set())
    assert bool(case_file.stored("a")["content"]) == (withhold is False)
    assert unforgotten_requests(workspace, workspace.load().graph) == []
    undo(workspace)
    assert case_file.dump() == before


def test_what_falls_later_is_forgotten_too(case_file):
    workspace = small_memory().into(case_file)
    do(workspace, "retract", "a")
    do(workspace, "contest", "b")
    assert forgotten(workspace) == {"a", *ABOVE}


def test_a_redo_forgets_what_falls_only_now(case_file):
    workspace = small_memory().into(case_file)
    do(workspace, "retract", "good")
    undo(workspace)
    do(workspace, "retract", "poor")
    assert "a" not in forgotten(workspace)
    redo(workspace, 1)
    assert {"a", *ABOVE} <= forgotten(workspace)


def test_an_undo_gives_back_no_text_that_a_later_retraction_covers(case_file):
    workspace = small_memory().contradiction("rival", "b").into(case_file)
    before = case_file.dump()
    do(workspace, "retract", "poor")
    do(workspace, "resolve_contradiction", "rival", other_id="b", outcome="target_wins")
    undo(workspace, 1)
    assert forgotten(workspace) == {"b"}
    undo(workspace, 2)
    assert case_file.dump() == before


def test_asking_for_less_never_takes_withheld_text_back_into_exports(case_file):
    workspace = small_memory().into(case_file)
    do(workspace, "retract", "a", withhold=True)
    do(workspace, "resolve_contradiction", "rival", other_id="a", outcome="target_wins")
    assert withheld(workspace) == {"a"}


def earlier():
    """As a release whose retractions left the text in place wrote it."""
    retracted = {"status": "retracted", "status_cause": "analyst"}
    return (
        Sketch()
        .source("forged", **retracted)
        .claim("fallen", "forged", status="retracted", status_cause="source")
        .derived("above", "fallen", status="dissolved", status_cause="cascade")
        .claim("false", **retracted)
        .claim("hidden", content="", withheld_content="The code is 4711", **retracted)
        .claim("past", superseded_by="true", superseded_at=THEN)
        .claim("buried", superseded_by="false", superseded_at=THEN)
        .claim("true")
        .source("doubted")
        .claim("kept", "doubted")
    )


def test_earlier_corrections_are_passed_on_in_one_step(case_file):
    workspace = earlier().into(case_file)
    do(workspace, "retract", "doubted", withhold=False)
    before = case_file.dump()
    commit(workspace, plan_forgetting(workspace, workspace.load().graph))
    assert forgotten(workspace) == {"fallen", "above", "false", "hidden"}
    assert withheld(workspace) == {"hidden"}
    nodes = workspace.nodes(["past", "buried"])
    assert nodes["past"].properties["marked_past"]
    assert not nodes["buried"].is_superseded
    assert unforgotten_requests(workspace, workspace.load().graph) == []
    undo(workspace)
    assert case_file.dump() == before


def test_enforce_passes_them_on_only_when_asked(case_file, capsys):
    workspace = earlier().into(case_file)

    def enforce(*flags):
        with suppress(SystemExit):
            main(["enforce", workspace.store.address, *flags])
        return capsys.readouterr().out

    assert "enforce TARGET --earlier" in enforce()
    assert json.loads(enforce("--earlier", "--dry-run", "--json"))["status"] == "preview"
    assert forgotten(workspace) == {"hidden"}
    assert "(verified)" in enforce("--earlier")
    assert "false" in forgotten(workspace)
    assert "--earlier" not in enforce()
    assert json.loads(enforce("--earlier", "--json"))["status"] == "nothing"
