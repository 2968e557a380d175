"""Contest, retract, reinstate and withhold, with what follows from them."""

import pytest

from tests.support.correcting import commit, do, is_one_sentence, refusal, request, statuses, undo
from tests.support.sketch import Sketch, small_memory

ABOVE = ("pattern", "concept", "rule")


@pytest.mark.parametrize(
    ("key", "status", "contest", "retract", "reinstate"),
    [
        ("claim", "active", "contested", "retracted", None),
        ("claim", "contested", "contested", "retracted", "active"),
        ("claim", "retracted", None, "retracted", "active"),
        ("derived", "active", "contested", "dissolved", None),
        ("derived", "contested", "contested", "dissolved", "active"),
        ("derived", "dissolved", None, "dissolved", "active"),
        ("source", None, None, "retracted", None),
        ("source", "retracted", None, None, "active"),
        ("entity", None, None, None, None),
    ],
)
def test_the_status_table(case_file, key, status, contest, retract, reinstate):
    workspace = getattr(Sketch(), key)(key, status=status, status_cause="analyst").into(case_file)
    before = case_file.dump()
    for action, expected in (("contest", contest), ("retract", retract), ("reinstate", reinstate)):
        if expected is None:
            assert is_one_sentence(refusal(workspace, action, key).message)
        else:
            do(workspace, action, key)
            stored = case_file.stored(key)
            assert (stored["status"], stored["status_cause"]) == (expected, "analyst")
            undo(workspace)
        assert case_file.dump() == before


def test_contesting_cascades_and_leaves_updated_at_alone(memory):
    workspace = small_memory().into(memory)
    before = {key: memory.stored(key) for key in ("a", "pattern")}
    do(workspace, "contest", "a", reason="First doubt")
    do(workspace, "contest", "a", reason="Second doubt")
    stored = memory.stored("a")
    assert (stored["contest_reason"], stored["earlier_contest_reasons"]) == ("Second doubt", ["First doubt"])
    assert stored["contested_at"] == stored["corrected_at"]
    assert stored["updated_at"] == before["a"]["updated_at"]
    assert memory.stored("pattern") == {**before["pattern"], "status": "contested", "status_cause": "cascade"}
    assert statuses(workspace) == dict.fromkeys(["a", *ABOVE], "contested")
    do(workspace, "contest", "b")
    assert statuses(workspace) == {"a": "contested", "b": "contested", **dict.fromkeys(ABOVE, "dissolved")}


def test_a_retraction_closes_contradictions_and_reinstating_reopens_them(memory):
    workspace = small_memory().into(memory)
    link, pattern = memory.stored_links("rival", "CONTRADICTS", "a"), memory.stored("pattern")
    do(workspace, "retract", "a")
    (closed,) = memory.stored_links("rival", "CONTRADICTS", "a")
    assert (closed["resolution_status"], closed["resolved_by"]) == ("acknowledged", "engramscope:retraction")
    do(workspace, "retract", "rival")
    do(workspace, "reinstate", "a")
    assert memory.stored_links("rival", "CONTRADICTS", "a") == [closed]
    do(workspace, "reinstate", "rival")
    assert memory.stored_links("rival", "CONTRADICTS", "a") == link
    assert memory.stored("pattern") == pattern


def test_a_source_takes_only_the_claims_with_no_other(memory):
    workspace = small_memory().into(memory)
    do(workspace, "retract", "poor")
    assert statuses(workspace) == {"poor": "retracted", "b": "retracted", **dict.fromkeys(ABOVE, "contested")}
    assert memory.stored("b")["status_cause"] == "source"
    assert "reinstate a source" in refusal(workspace, "reinstate", "b").message
    assert refusal(workspace, "reinstate", "rule").error_code == "automatic_status"
    do(workspace, "reinstate", "poor")
    assert statuses(workspace) == {}


def test_a_status_of_its_own_returns_when_the_cascade_lifts(memory):
    sketch = Sketch().source("s").claim("a", "s", status="contested").claim("b", "s")
    workspace = sketch.derived("found", "b", status="contested").derived("decided", "b").into(memory)
    do(workspace, "contest", "decided")
    before = {key: memory.stored(key) for key in ("a", "b", "found", "decided")}
    do(workspace, "retract", "s")
    assert set(statuses(workspace).values()) == {"retracted", "dissolved"}
    do(workspace, "reinstate", "s")
    assert {key: memory.stored(key) for key in before} == before


def test_a_cycle_does_not_keep_itself_contested(case_file):
    sketch = Sketch().claim("a").claim("b").derived("p", "a", "q").derived("q", "b", "p")
    workspace = sketch.into(case_file)
    do(workspace, "contest", "a")
    assert statuses(workspace) == dict.fromkeys("apq", "contested")
    do(workspace, "reinstate", "a")
    assert statuses(workspace) == {}


def test_retracting_hides_what_falls_from_the_agent_but_not_from_us(memory):
    workspace = small_memory().into(memory)
    do(workspace, "contest", "a")
    do(workspace, "retract", "poor")
    assert [memory.stored(key)["content"] for key in ("b", *ABOVE)] == [""] * 4
    assert (workspace.nodes(["b"])["b"].text, memory.stored("a")["content"]) == ("Claim b", "Claim a")
    rated = workspace.load()
    assert rated.graph.keys(rated.search_index.matches("Pattern pattern")) == ["pattern"]

    do(workspace, "reinstate", "a")
    assert (memory.stored("rule")["content"], memory.stored("b")["content"]) == ("Rule rule", "")
    assert "withheld_content" not in memory.stored("rule")


def test_text_can_be_withheld_afterwards_but_only_once(case_file):
    workspace = small_memory().into(case_file)
    do(workspace, "retract", "a", reason="Wrong")
    do(workspace, "retract", "a", withhold=True)
    assert (case_file.stored("a")["content"], case_file.stored("a")["retract_reason"]) == ("", "Wrong")
    assert refusal(workspace, "retract", "a", withhold=True).error_code == "invalid_status"


def test_a_batch_sees_its_own_earlier_requests(case_file):
    workspace = small_memory().into(case_file)
    sources = [request("retract", "good"), request("retract", "poor")]
    for later in (request("contest", "rule"), request("contest", "a")):
        assert workspace.preview([*sources, later]).results[-1].error_code == "invalid_status"
    commit(workspace, workspace.preview([*sources, request("retract", "poor", withhold=True)]))
    assert case_file.stored("rule")["content"] == ""
