"""Every other action, and every refusal."""

import json

import pytest

from engramscope.corrections.requests import CorrectionRequest
from tests.support.correcting import do, grades, is_one_sentence, refusal, request, statuses
from tests.support.rules import Dumped
from tests.support.sketch import small_memory


@pytest.fixture
def workspace(memory):
    return small_memory().into(memory)


def neighbours(dumped, key):
    return sorted(
        (label, end if start == key else start)
        for start, label, end, _ in dumped.links
        if key in (start, end)
    )


@pytest.mark.parametrize(
    ("action", "target", "payload", "code"),
    [
        ("forget", "a", {}, "invalid_action"),
        ("contest", "nobody", {}, "not_found"),
        ("contest", "a", {"reason": None}, "validation_error"),
        ("contest", "a", {"reason": " "}, "validation_error"),
        ("contest", "a", {"reason": "x" * 2049}, "validation_error"),
        ("retract", "a", {"withold": True}, "validation_error"),
        ("annotate", "a", {}, "validation_error"),
        ("annotate", "a", {"note": "x" * 4097}, "validation_error"),
        ("rate_source", "good", {"reliability": "G"}, "validation_error"),
        ("rate_source", "a", {"reliability": "B"}, "invalid_target"),
        ("resolve_contradiction", "a", {"other_id": "b", "outcome": "target_wins"}, "no_contradiction"),
        ("resolve_contradiction", "a", {"other_id": "rival", "outcome": "draw"}, "validation_error"),
        ("mark_contradiction", "a", {"other_id": "a"}, "invalid_target"),
        ("mark_contradiction", "a", {"other_id": "rival"}, "already_linked"),
        ("merge_entities", "acme", {"merge_with": "acme"}, "invalid_merge_target"),
        ("merge_entities", "acme", {"merge_with": "manual"}, "invalid_merge_target"),
        ("merge_entities", "a", {"merge_with": "b"}, "invalid_merge_target"),
        ("merge_entities", "acme", {"merge_with": "nobody"}, "not_found"),
        ("split_entity", "acme", {"split_into": []}, "validation_error"),
        ("split_entity", "acme", {"split_into": [str(n) for n in range(51)]}, "validation_error"),
        ("split_entity", "acme", {"split_into": ["x", "x"]}, "validation_error"),
        ("split_entity", "acme", {"split_into": ["x"], "links": {"y": ["a"]}}, "validation_error"),
        ("split_entity", "acme", {"split_into": ["x"], "links": {"x": ["rule"]}}, "validation_error"),
        ("split_entity", "a", {"split_into": ["x"]}, "invalid_target"),
        ("dismiss_duplicate", "acme", {"other_id": "acme"}, "invalid_target"),
        ("reclassify", "a", {"new_type": "Fact"}, "invalid_type"),
        ("reclassify", "a", {"new_type": "Rule"}, "invalid_type"),
        ("reclassify", "pattern", {"new_type": "Pattern"}, "invalid_type"),
        ("reclassify", "pattern", {"new_type": "Unknown"}, "invalid_type"),
        ("reclassify", "a", {"new_type": "Event"}, "missing_property"),
        ("reclassify", "a", {"new_type": "Event", "occurred_at": "Tuesday"}, "validation_error"),
        ("reclassify", "acme", {"new_type": "Artifact"}, "missing_property"),
        ("reclassify", "good", {"new_type": "Fact"}, "invalid_target"),
        ("add_claim", "a", {"content": "New"}, "id_in_use"),
        ("add_claim", "", {"content": ""}, "validation_error"),
        ("add_claim", "", {"content": "x", "agent_id": "half \ud83d"}, "validation_error"),
        ("replace", "pattern", {"content": "New"}, "invalid_target"),
        ("add_citation", "good", {"other_id": "good"}, "invalid_target"),
        ("add_citation", "good", {"other_id": "a"}, "invalid_target"),
    ],
)
def test_a_refusal_has_a_code_and_a_sentence_and_writes_nothing(case_file, action, target, payload, code):
    workspace = small_memory().into(case_file)
    before = case_file.path.read_bytes()
    result = refusal(workspace, action, target, **payload)
    assert (result.status, result.error_code) == ("not_found" if code == "not_found" else "rejected", code)
    assert is_one_sentence(result.message)
    assert case_file.path.read_bytes() == before


def test_a_request_with_no_payload_says_what_it_needs(case_file):
    (result,) = small_memory().into(case_file).correct([CorrectionRequest(target_id="a", action="contest")])
    assert result.message == "The payload of contest needs `reason`."


def test_notes_are_appended_with_author_and_time(memory, workspace):
    for note in ("First", "Zweite ü"):
        do(workspace, "annotate", "acme", note=note)
    notes = [json.loads(note) for note in memory.stored("acme")["annotations"]]
    assert [(note["note"], note["author"]) for note in notes] == [("First", "tester"), ("Zweite ü", "tester")]
    assert notes[0]["at"].endswith("Z")


def test_ratings_follow_a_sources_letter(memory, workspace):
    (result,) = workspace.correct([request("rate_source", "poor", reliability="b")])
    changes = {c["id"]: (c["rating_before"], c["rating_after"]) for c in result.details["changes"]}
    assert (changes["poor"], changes["b"], changes["rule"]) == (("D", "B"), ("D3", "B3"), ("D6", "B6"))
    assert memory.stored("poor")["reliability"] == "B"


@pytest.mark.parametrize(
    ("outcome", "loser", "resolutions", "fallen"),
    [
        ("target_wins", "retract", ("target", "source"), {"rival": "retracted"}),
        ("target_wins", "contest", ("target", "source"), {"rival": "contested"}),
        ("other_wins", "keep", ("source", "target"), {}),
    ],
)
def test_a_verdict_follows_each_links_direction(memory, outcome, loser, resolutions, fallen):
    workspace = small_memory().contradiction("a", "rival").into(memory)
    do(workspace, "resolve_contradiction", "a", other_id="rival", outcome=outcome, loser=loser)
    for (start, end), side in zip([("rival", "a"), ("a", "rival")], resolutions, strict=True):
        (link,) = memory.stored_links(start, "CONTRADICTS", end)
        assert (link["resolution_status"], link["resolved_by"]) == (f"resolved_in_favor_of_{side}", "tester")
    assert statuses(workspace) == fallen


def test_a_verdict_replaces_a_closing_and_outlasts_the_retraction(memory, workspace):
    do(workspace, "retract", "rival")
    lost = refusal(workspace, "resolve_contradiction", "a", other_id="rival", outcome="other_wins")
    assert lost.error_code == "invalid_status"
    do(workspace, "resolve_contradiction", "a", other_id="rival", outcome="acknowledged")
    do(workspace, "reinstate", "rival")
    (link,) = memory.stored_links("rival", "CONTRADICTS", "a")
    assert (link["resolution_status"], link["resolved_by"]) == ("acknowledged", "tester")


def test_a_marked_contradiction_runs_from_the_newer_claim(memory):
    workspace = small_memory().claim("newer", "good", ingested_at="2026-05-01T00:00Z").into(memory)
    do(workspace, "mark_contradiction", "b", other_id="newer")
    assert memory.stored_links("newer", "CONTRADICTS", "b")[0]["resolution_status"] == "unresolved"
    assert grades(workspace.rated)["b"] == "D5"


def test_a_merge_moves_every_link_and_name(memory):
    sketch = small_memory().link("b", "MENTIONS", "twin").link("twin", "SUPPORTS", "twin")
    do(sketch.into(memory), "merge_entities", "acme", merge_with="twin")
    stored = memory.stored("acme")
    assert (stored["aliases"], stored["merged_from_ids"]) == (["ACME", "Acme Ltd", "Acme Limited"], ["twin"])
    assert memory.stored("twin") is None
    links = [("CONCERNS", "a"), ("MENTIONS", "b"), ("MENTIONS", "b"), ("SUPPORTS", "acme")]
    assert neighbours(Dumped(memory.dump()), "acme") == links


def test_a_split_shares_the_links_that_nobody_takes(memory, workspace):
    do(workspace, "split_entity", "acme", split_into=["North", "South"], links={"North": ["a"]})
    dumped = Dumped(memory.dump())
    parts = {
        node["name"]: neighbours(dumped, key) for key, node in dumped.nodes.items() if "split_from" in node
    }
    shared = ("POSSIBLY_SAME_AS", "twin")
    assert parts == {"North": [("CONCERNS", "a"), shared], "South": [shared]}
    assert "acme" not in dumped.nodes


def test_a_dismissed_duplicate_is_remembered(memory, workspace):
    do(workspace, "dismiss_duplicate", "acme", other_id="twin")
    assert memory.stored_links("twin", "POSSIBLY_SAME_AS", "acme") == []
    assert memory.stored("twin")["distinct_from"] == ["acme"]
    assert refusal(workspace, "dismiss_duplicate", "twin", other_id="acme").error_code == "already_linked"


def test_reclassifying_swaps_labels_and_adds_what_the_kind_needs(memory, workspace):
    do(workspace, "reclassify", "a", new_type="decision", occurred_at="2026-04-01")
    do(workspace, "reclassify", "manual", new_type="Agent", entity_type="system")
    dumped = Dumped(memory.dump())
    dumped.assert_engramcp_can_read_it()
    claim = dumped.nodes["a"]
    assert (dumped.labels["a"], dumped.labels["manual"]) == ("Decision Memory Temporal", "Agent Memory")
    assert (claim["occurred_at"], claim["temporal_precision"]) == ("2026-04-01T00:00:00Z", "day")
    (record,) = map(json.loads, claim["reclassify_history"])
    assert (record["from"], record["to"], type(record["at"])) == ("Fact", "Decision", float)


@pytest.mark.parametrize(
    ("new_type", "labels", "depth"),
    [
        ("Concept", "Concept Derived Memory", 2),
        ("Event", "Derived Memory Pattern", 1),
        ("Agent", "Derived Memory Pattern", 1),
    ],
)
def test_a_reclassified_derived_node_dissolves(memory, workspace, new_type, labels, depth):
    do(workspace, "reclassify", "pattern", new_type=new_type)
    dumped = Dumped(memory.dump())
    assert (dumped.labels["pattern"], dumped.nodes["pattern"]["derivation_depth"]) == (labels, depth)
    (change,) = workspace.nodes(["pattern"])["pattern"].properties["reclassify_history"]
    assert json.loads(change)["to"] == new_type
    assert statuses(workspace) == {"pattern": "dissolved", "concept": "contested", "rule": "contested"}


def test_a_new_claim_comes_with_its_source(memory, workspace):
    source = {"type": "email", "ref": "mail:7"}
    (result,) = workspace.correct(
        [request("add_claim", "", content="New", source=source, confidence_hint="B")]
    )
    dumped = Dumped(memory.dump())
    (key,) = dumped.ends(result.target_id, "SOURCED_FROM")
    assert dumped.nodes[key].items() >= {**source, "agent_id": "tester"}.items()
    assert grades(workspace.rated)[result.target_id] == "B3"


def test_replacing_is_one_step_that_keeps_the_subjects(memory, workspace):
    do(workspace, "replace", "a", content="Better")
    dumped = Dumped(memory.dump())
    (new,) = (key for key, node in dumped.nodes.items() if node.get("replaces") == "a")
    assert (dumped.status("a"), dumped.nodes[new]["content"]) == ("retracted", "Better")
    assert dumped.ends(new, "CONCERNS") == {"acme"}
    assert memory.journal_actions() == ["replace"]


def test_a_citation_ends_corroboration(memory):
    workspace = small_memory().claim("twice", "good", "poor").into(memory)
    assert grades(workspace.rated)["twice"] == "A2"
    do(workspace, "add_citation", "poor", other_id="good")
    assert grades(workspace.rated)["twice"] == "A3"
    assert refusal(workspace, "add_citation", "poor", other_id="good").error_code == "already_linked"
