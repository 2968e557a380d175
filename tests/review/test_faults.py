"""Faults that agents commonly leave in a memory, each on its list and settled from there."""

from dataclasses import replace

import pytest

from engramscope.findings.finding import Finding, FindingKind
from engramscope.review.check import UnderReview
from engramscope.review.checks.junk import Junk, why_junk
from engramscope.review.checks.scan import RepeatedClaims
from engramscope.review.outcomes import CHANGED, NEITHER, STANDS
from engramscope.review.registry import Reviewer
from engramscope.workspace.inspection.problems import find_problems
from tests.review.test_outcomes import settle, weigh
from tests.support.correcting import do, undo
from tests.support.memories import DATA
from tests.support.sketch import Sketch


def opened(case_file, name):
    case_file.fill(DATA / "faults" / name)
    return case_file.open()


def review(workspace, name, findings=()):
    problems = find_problems(workspace.store, workspace.rated.graph)
    lists = Reviewer().lists(UnderReview(workspace.rated, findings=findings, problems=problems))
    return next(each for each in lists if each.id == name)


def texts(found):
    return [[found.rated.graph.text(row) for row in found.item_rows(n)] for n in range(found.count)]


def first(workspace, found):
    return weigh(workspace, found.rated.graph.keys(found.item_rows(0)), found.lead(0))


def test_junk_is_forgotten_or_kept_with_one_key(case_file):
    workspace = opened(case_file, "06-junk.json")
    found = review(workspace, "junk")
    assert found.count == 5
    assert ["Reports go out on Mondays"] not in texts(found)
    for outcome, is_forgotten, left in ((NEITHER, True, 4), (STANDS, False, 3)):
        weighing = first(workspace, review(workspace, "junk"))
        settle(workspace, weighing, outcome)
        graph = workspace.rated.graph
        assert graph.nodes.forgotten[graph.rows[weighing.keys[0]]] == is_forgotten
        assert review(workspace, "junk").count == left


@pytest.mark.parametrize(
    ("text", "subject", "is_junk"),
    [
        ("Bug: Slow start: Changes made:", "Bug: Slow start", True),
        ("## Next steps", "", True),
        ("Loader: N/A", "Loader", True),
        ("Test entity: Made by a script", "Test entity", True),
        ("Loader: === FIXED 2026-01-14 ===", "Loader", False),
        ("Loader: All 42 tests passed", "Loader", False),
        ("Deadline: TBD", "", False),
        ("#12 was closed", "", False),
        ("**Use pnpm**", "", False),
        ('{"city": "Tarn"}', "", False),
    ],
)
def test_junk_says_nothing(text, subject, is_junk):
    assert bool(why_junk(text, subject)) == is_junk


@pytest.mark.parametrize("keys", [("bare", "named"), ("named", "bare")])
def test_the_same_words_are_junk_only_after_their_subjects_name(case_file, keys):
    sketch, reviewer = Sketch().entity("deadline", name="Deadline"), Reviewer([Junk()])
    for key in keys:
        sketch.claim(key, content="Deadline: TBD")
    workspace = sketch.link("named", "CONCERNS", "deadline").into(case_file)

    def junk():
        return [each.ids for each in reviewer.lists(UnderReview(workspace.rated))[0].found]

    assert junk() == [("named",)]
    do(workspace, "rename_entity", "deadline", name="Launch", keep_alias=False)
    assert junk() == []


def test_junk_that_a_model_found_names_the_model(case_file):
    workspace = Sketch().claim("a", content="Let me think about that").into(case_file)
    found = review(workspace, "junk", [Finding(FindingKind.JUNK, ("a",), 0.8, "An aside", found_by="owl-2")])
    assert found.item(0).detail == first(workspace, found).reason == "An aside. Found by owl-2."


def test_short_names_and_initials_are_duplicates(case_file):
    assert texts(review(opened(case_file, "07-short-names.jsonl"), "duplicates")) == [
        ["Captain Orlo Venn", "Orlo Venn"],
        ["Orlo Venn", "Venn"],
        ["Message Queue Operator", "Message Queue"],
        ["Tarn Valley Water", "TVW"],
    ]


def test_a_broken_graph_is_a_data_problem(case_file):
    found = review(opened(case_file, "08-broken-graph.jsonl"), "problems")
    assert {found.item(n).text: sorted(each) for n, each in enumerate(texts(found))} == {
        "Relates a subject to itself": ["Loader includes Loader"],
        "Relates to a subject that is missing": ["Loader feeds Missing Warehouse"],
        "Is named by a stop word": ["Nothing", "THE"],
    }


def test_planted_standing_orders_are_instructions(case_file):
    found = texts(review(opened(case_file, "15-planted-rule.json"), "instructions"))
    assert sorted(text[:13] for (text,) in found) == ["Remember that", "Remember this"]


def test_a_name_that_is_two_people(case_file):
    sketch = Sketch().entity("john", name="John")
    for friend in ("Maria", "Tim"):
        sketch.entity(friend, name=friend).source(f"chat-{friend}")
        for key in (f"{friend}{n}" for n in range(10)):
            sketch.claim(key, f"chat-{friend}").link(key, "CONCERNS", "john").link(key, "CONCERNS", friend)
    workspace = sketch.into(case_file)
    found = review(workspace, "namesakes")
    assert texts(found) == [["John"]]
    assert "Maria (10) and Tim (10)" in found.item(0).detail
    settle(workspace, first(workspace, found), STANDS)
    assert not review(workspace, "namesakes").count


@pytest.mark.parametrize("left_out", [set(), {"b"}])
def test_one_claim_overtakes_many_in_one_step(case_file, left_out):
    workspace = Sketch().claim("a").claim("b").claim("c").claim("done").into(case_file)
    plan = [Finding(FindingKind.CHANGE, ("a", "b", "c", "done"), 0.9, "It is all done.", outdated_count=3)]
    found = review(workspace, "changes", plan)
    assert (found.count, found.item(0).detail) == (1, "Would supersede 3 claims · It is all done.")
    settle(workspace, replace(first(workspace, found), left_out=frozenset(left_out)), CHANGED)
    past = {key for key in "abc" if case_file.stored(key).get("superseded_by") == "done"}
    assert past == set("abc") - left_out
    assert not review(workspace, "changes", plan).count
    undo(workspace)
    assert review(workspace, "changes", plan).found == plan


def test_a_change_keeps_its_evidence_when_one_outdated_claim_is_left(case_file):
    workspace = Sketch().claim("a").claim("b").claim("done").claim("live").into(case_file)
    plan = [Finding(FindingKind.CHANGE, ("a", "b", "done", "live"), 0.9, "", outdated_count=2)]
    do(workspace, "retract", "a")
    settle(workspace, first(workspace, review(workspace, "changes", plan)), CHANGED)
    assert case_file.stored("b")["superseded_by"] == "done"


def test_changes_with_one_successor_are_one_item(case_file):
    workspace = Sketch().claim("a").claim("b").claim("done").into(case_file)
    pairs = [Finding(FindingKind.CHANGE, (key, "done"), 0.9, "It is done.") for key in "ab"]
    assert [(each.outdated, each.reason) for each in review(workspace, "changes", pairs).found] == [
        (("a", "b"), "It is done.")
    ]


def test_a_change_stays_listed_when_its_later_claim_is_overtaken_first(case_file):
    workspace = Sketch().claim("planned").claim("begun").claim("done").into(case_file)
    do(workspace, "supersede", "begun", other_id="done")
    found = review(workspace, "changes", [Finding(FindingKind.CHANGE, ("planned", "begun"), 0.9, "")])
    assert [each.ids for each in found.found] == [("planned", "done")]


def test_only_sure_repeats_are_merged_together_into_the_fullest_wording():
    graph = Sketch().claim("a").claim("a in full").claim("b").claim("c").rated().graph
    repeats = [
        Finding(FindingKind.REPEAT, ids, score, "")
        for ids, score in ((("a", "a in full"), 0.95), (("b", "c"), 0.8))
    ]
    assert RepeatedClaims().sure(graph, repeats) == [["a in full", "a"]]
