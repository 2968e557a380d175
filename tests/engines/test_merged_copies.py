"""The words of a copy that was merged into a claim share that claim's fate in the engine's passages."""

import pytest

from tests.support.correcting import commit, do, request, undo
from tests.support.engines import engine_sets, key_of, native, native_state, native_text, opened


@pytest.fixture
def merged(case_file):
    """The workspace, its state before the merge, and the survivor."""
    workspace = opened(case_file, "Graphiti")
    before, survivor = native_state(workspace), key_of(workspace, "sends invoices")
    do(workspace, "merge_claims", survivor, merge_with=key_of(workspace, "platinum"))
    return workspace, before, survivor


@pytest.mark.parametrize("way_back", ["undo", "reinstate"])
def test_they_are_forgotten_with_it_and_come_back_with_it(merged, way_back):
    workspace, _, survivor = merged
    before = native_state(workspace)
    assert "platinum" in native_text(workspace)
    do(workspace, "retract", survivor)
    assert "platinum" not in native_text(workspace)
    undo(workspace) if way_back == "undo" else do(workspace, "reinstate", survivor)
    assert native_state(workspace) == before


def test_they_come_back_when_only_the_merge_is_undone(merged):
    workspace, before, survivor = merged
    retraction = do(workspace, "retract", survivor)
    undo(workspace, retraction.sequence - 1)
    assert "platinum" in native(workspace, name="note 4")["content"]
    undo(workspace, retraction.sequence)
    assert native_state(workspace) == before


def test_a_passage_that_cannot_be_cut_is_listed_for_the_claim_and_can_be_rewritten(merged):
    workspace, _, survivor = merged
    engine_sets(workspace, {"name": "note 4"}, content="Vexmoor gave LedgerOne its platinum seal.")
    do(workspace, "retract", survivor)
    (left,) = (each for each in workspace.leftovers([survivor]) if "platinum" in each.text)
    assert left.claim == survivor
    rewriting = request("rewrite_passage", survivor, passage=left.passage, text="Vexmoor called.")
    commit(workspace, workspace.preview([rewriting]))
    assert "platinum" not in native_text(workspace)
    assert left.passage not in {each.passage for each in workspace.leftovers([survivor])}
