import pytest

from engramscope.memory.errors import UserError
from tests.support.correcting import do, is_one_sentence, redo, statuses, undo
from tests.support.rules import Dumped
from tests.support.sketch import Sketch, small_memory

EVERY_ACTION = [
    ("contest", "a", {}),
    ("annotate", "a", {"note": "Seen"}),
    ("mark_contradiction", "a", {"other_id": "b"}),
    ("rate_source", "poor", {"reliability": "E"}),
    ("add_citation", "poor", {"other_id": "good"}),
    ("retract", "poor", {"withhold": True}),
    ("reinstate", "poor", {}),
    ("resolve_contradiction", "a", {"other_id": "rival", "outcome": "target_wins"}),
    ("dismiss_duplicate", "acme", {"other_id": "twin"}),
    ("merge_entities", "acme", {"merge_with": "twin"}),
    ("split_entity", "acme", {"split_into": ["North", "South"]}),
    ("reclassify", "a", {"new_type": "Observation"}),
    ("add_claim", "new", {"content": "New"}),
    ("replace", "b", {"content": "Better"}),
    ("add_source", "new", {"confidence_hint": "A"}),
    ("add_entity", "someone", {"name": "Someone", "entity_type": "person"}),
    ("add_link", "a", {"other_id": "someone", "type": "MENTIONS"}),
]


@pytest.fixture
def workspace(memory):
    return small_memory().into(memory)


def obstacle(preview, entry=None):
    with pytest.raises(UserError) as failure:
        preview(entry)
    assert is_one_sentence(str(failure.value))
    return str(failure.value)


def test_undo_walks_back_and_redo_forward_through_the_same_states(memory, workspace):
    states = [memory.dump()]
    for action, target, payload in EVERY_ACTION:
        do(workspace, action, target, **payload)
        states.append(memory.dump())
    written, reopened = workspace.journal().entries, memory.open()
    for state in reversed(states[:-1]):
        undo(reopened)
        assert memory.dump() == state
    assert obstacle(reopened.preview_undo) == "There is nothing to undo."
    for state in states[1:]:
        redo(reopened)
        assert memory.dump() == state
    assert obstacle(reopened.preview_redo) == "There is nothing to redo."
    assert reopened.journal().entries[: len(written)] == written


def test_an_earlier_step_is_undone_with_the_cascade_worked_out_afresh(memory, workspace):
    before = memory.dump()
    do(workspace, "retract", "a")
    do(workspace, "retract", "b", withhold=True)
    undo(workspace, 1)
    assert statuses(workspace) == {
        "b": "retracted",
        **dict.fromkeys(["pattern", "concept", "rule"], "contested"),
    }
    assert memory.stored("rule")["content"] == "Rule rule"
    undo(workspace, 2)
    assert memory.dump() == before


def test_the_later_change_in_the_way_is_named(memory, workspace):
    do(workspace, "contest", "a")
    do(memory.open(author="colleague"), "retract", "a")
    do(workspace, "annotate", "a", note="Not in the way")
    assert obstacle(workspace.preview_undo, 1).endswith("#2 by colleague (Retract “Claim a”); undo #2 first.")
    undo(workspace, 2)
    undo(workspace, 1)
    assert obstacle(workspace.preview_redo, 2).endswith("redo #1 first.")


def test_an_outside_change_is_called_one(memory, workspace):
    do(workspace, "rate_source", "poor", reliability="E")
    memory.tamper("poor", reliability="A")
    assert "outside engramscope" in obstacle(workspace.preview_undo)


def test_other_outside_changes_are_kept(memory, workspace):
    do(workspace, "contest", "a")
    memory.tamper("a", content="Reworded", embedding=[0.5])
    undo(workspace)
    assert (
        memory.stored("a").items() >= {"status": "active", "content": "Reworded", "embedding": [0.5]}.items()
    )


def test_a_node_that_gained_links_is_never_deleted(memory, workspace):
    do(workspace, "add_claim", "new", content="New")
    do(workspace, "mark_contradiction", "new", other_id="b")
    assert obstacle(workspace.preview_undo, 1).endswith("undo #2 first.")
    undo(workspace, 2)
    planned = workspace.preview_undo(1)
    memory.link("a", "SUPPORTS", "new")
    with pytest.raises(UserError, match="changed after the preview"):
        workspace.commit(planned)
    assert "has gained links" in obstacle(workspace.preview_undo, 1)
    assert memory.stored("new")


def test_closing_a_link_is_not_mistaken_for_adding_it(case_file):
    workspace = small_memory().into(case_file)
    do(workspace, "add_claim", "new", content="New")
    do(workspace, "mark_contradiction", "new", other_id="b")
    do(workspace, "retract", "b")
    assert obstacle(workspace.preview_undo, 1).endswith("undo #2 first.")


def test_corrected_at_is_that_of_the_latest_step_that_stands(case_file):
    workspace, stamps = small_memory().into(case_file), [None]
    for action, payload in (("contest", {}), ("annotate", {"note": "Seen"})):
        do(workspace, action, "a", **payload)
        stamps.append(case_file.stored("a")["corrected_at"])
    for reverse, step, latest in ((undo, 1, 2), (undo, 2, 0), (redo, 1, 1), (redo, 2, 2), (undo, 2, 1)):
        reverse(workspace, step)
        assert case_file.stored("a").get("corrected_at") == stamps[latest]


def test_withholding_is_undone_after_the_reinstating_and_before_the_retraction(case_file):
    workspace = small_memory().into(case_file)
    before = case_file.dump()
    do(workspace, "retract", "poor")
    do(workspace, "retract", "poor", withhold=True)
    do(workspace, "reinstate", "poor")
    assert obstacle(workspace.preview_undo, 2).endswith("undo #3 first.")
    undo(workspace, 3)
    assert obstacle(workspace.preview_undo, 1).endswith("undo #2 first.")
    undo(workspace, 2)
    undo(workspace, 1)
    assert case_file.dump() == before


def test_a_step_is_undone_only_once(workspace):
    do(workspace, "add_citation", "poor", other_id="good")
    assert "still stands" in obstacle(workspace.preview_redo, 1)
    planned = workspace.preview_undo()
    undo(workspace)
    with pytest.raises(UserError, match="changed after the preview"):
        workspace.commit(planned)
    assert "already undone" in obstacle(workspace.preview_undo, 1)
    assert "no entry 9" in obstacle(workspace.preview_undo, 9)


def test_undoing_a_withholding_sets_off_no_cascade(case_file):
    workspace = Sketch().claim("gone", status="retracted").derived("pattern", "gone").into(case_file)
    before = case_file.dump()
    do(workspace, "retract", "gone", withhold=True)
    undo(workspace)
    assert case_file.dump() == before


def test_a_graph_that_disobeyed_the_cascade_is_put_back_as_found(memory):
    sketch = Sketch().claim("a").claim("gone", status="retracted").derived("pattern", "a", "gone")
    workspace = sketch.contradiction("a", "gone").into(memory)
    before = memory.dump()
    do(workspace, "retract", "a")
    Dumped(memory.dump()).assert_obeys_the_cascade()
    for reverse in (undo, redo, undo):
        reverse(workspace)
    assert memory.dump() == before


def test_a_claim_falls_when_its_last_live_source_is_undone(workspace):
    added = do(workspace, "add_source", "b")
    do(workspace, "retract", "poor")
    assert "b" not in statuses(workspace)
    undo(workspace, added.sequence)
    assert (statuses(workspace)["b"], statuses(workspace)["pattern"]) == ("retracted", "contested")
    redo(workspace, added.sequence)
    assert statuses(workspace) == {"poor": "retracted"}
