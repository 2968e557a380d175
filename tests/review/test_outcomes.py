"""What each key does to each kind of thing that is side by side."""

import pytest

from engramscope.review.check import UnderReview
from engramscope.review.checks.retired import retirements
from engramscope.review.outcomes import CHANGED, NEITHER, SAME, STANDS, for_side
from engramscope.review.registry import Reviewer
from engramscope.review.weigher import Weigher
from engramscope.workspace.scanning import Scanner
from tests.support.correcting import do, undo
from tests.support.engines import opened
from tests.support.sketch import Sketch

SPRING, AUTUMN = "2024-03-04T09:00:00Z", "2024-10-07T09:00:00Z"


@pytest.fixture
def village(case_file):
    """One fault of each kind, and nothing links them."""
    sketch = Sketch().source("diary", "B").source("letter", "C")
    for key, source, text, when in (
        ("stone", "diary", "The old mill is built of stone.", SPRING),
        ("not-stone", "letter", "The old mill is not built of stone.", SPRING),
        ("seven", "diary", "The bakery opens at 7:00.", SPRING),
        ("eight", "letter", "The bakery now opens at 8:00.", AUTUMN),
        ("swans", "diary", "Two swans nest by the weir.", SPRING),
        ("swans-again", "letter", "two swans nest by the weir", AUTUMN),
        ("roof", "diary", "The chapel roof will be mended next month.", SPRING),
    ):
        sketch.claim(key, source, content=text, ingested_at=when)
    return sketch.into(case_file)


def review_list(workspace, name):
    findings = Scanner(workspace.store.address).scan(workspace.rated)
    lists = Reviewer().lists(UnderReview(workspace.rated, findings=findings))
    return next(each for each in lists if each.id == name)


def weigh(workspace, keys, lead=None):
    rated = workspace.rated
    return Weigher(lambda *_: []).weigh(rated, rated.graph.rows_of(keys), lead)


def first_item(workspace, name):
    found = review_list(workspace, name)
    return weigh(workspace, workspace.rated.graph.keys(found.item_rows(0)), found.lead(0))


def settle(workspace, weighing, name, loser=None, **options):
    requests = weighing.outcomes(**options)[name].requests("Checked")
    if loser:
        requests = [each.model_copy(update={"payload": each.payload | {"loser": loser}}) for each in requests]
    assert workspace.commit(workspace.preview(requests)).verified


def statuses(case_file, *keys):
    return [case_file.stored(key)["status"] for key in keys]


@pytest.mark.parametrize(
    ("name", "question", "offered"),
    [
        ("conflicts", "Can both be true?", {"side_1", "side_2", CHANGED, SAME, NEITHER, STANDS}),
        ("changes", "Did it change?", {"side_1", "side_2", CHANGED, SAME, NEITHER, STANDS}),
        ("repeats", "Do these say the same?", {"side_1", "side_2", CHANGED, SAME, STANDS}),
        ("dated", "Is this still true?", {CHANGED, NEITHER, STANDS}),
    ],
)
def test_every_outcome_takes_its_finding_off_the_list_until_it_is_undone(village, name, question, offered):
    weighing = first_item(village, name)
    assert (weighing.title, set(weighing.outcomes())) == (question, offered)
    for outcome in sorted(offered):
        settle(village, first_item(village, name), outcome)
        assert review_list(village, name).count == 0
        undo(village)


def test_what_is_no_problem_is_left_alone_and_stays_off_the_lists(village, case_file):
    settle(village, first_item(village, "conflicts"), STANDS)
    assert statuses(case_file, "stone", "not-stone") == ["active", "active"]
    assert review_list(case_file.open(), "conflicts").count == 0


@pytest.mark.parametrize(("is_reversed", "old", "new"), [(False, "seven", "eight"), (True, "eight", "seven")])
def test_a_change_supersedes_the_older_claim_unless_swapped(village, case_file, is_reversed, old, new):
    settle(village, first_item(village, "changes"), CHANGED, is_reversed=is_reversed)
    assert case_file.stored(old)["superseded_by"] == new


@pytest.mark.parametrize(("loser", "status"), [("retract", "retracted"), ("contest", "contested")])
def test_any_two_claims_can_be_weighed(village, case_file, loser, status):
    weighing = weigh(village, ["eight", "roof"])
    assert weighing.title == "How do these two relate?"
    assert STANDS not in weighing.outcomes()
    settle(village, weighing, for_side(2), loser)
    assert statuses(case_file, "roof", "eight") == [status, "active"]


def test_neither_side_of_a_dispute_need_be_right(case_file):
    sketch = Sketch().source("log").claim("a", "log").claim("b", "log").claim("c", "log")
    workspace = sketch.contradiction("a", "b").contradiction("b", "c").into(case_file)
    settle(workspace, first_item(workspace, "disputes"), NEITHER)
    assert statuses(case_file, "a", "b", "c") == ["retracted"] * 3
    assert first_item(workspace, "settled").outcomes() == {}


def test_side_2_is_the_one_that_the_reasons_call_the_next(case_file):
    sketch = Sketch().source("best", "A").source("single", "C").source("crowd0", "E").source("crowd1", "E")
    sketch.claim("first", "best").claim("second", "single").claim("third", "crowd0", "crowd1")
    workspace = sketch.contradiction("first", "second").contradiction("first", "third").into(case_file)
    weighing = first_item(workspace, "disputes")
    assert workspace.rated.graph.keys([side.row for side in weighing.sides]) == ["first", "second", "third"]
    assert weighing.suggestion.reasons[0].endswith("the next side has 1.")


def test_the_history_names_the_winner_of_many_sides(case_file):
    sketch = Sketch().source("log")
    for key in "abc":
        sketch.claim(key, "log")
    workspace = sketch.contradiction("b", "a").contradiction("c", "a").contradiction("c", "b").into(case_file)
    weighing = first_item(workspace, "disputes")
    sides = workspace.rated.graph.keys([side.row for side in weighing.sides])
    settle(workspace, weighing, for_side(sides.index("c") + 1))
    (entry,) = workspace.journal().entries
    assert entry.summary == "Settle for “Claim c” against 2 rivals"


@pytest.mark.parametrize(("outcome", "status"), [(NEITHER, "retracted"), (STANDS, "active")])
def test_a_claim_that_has_come_back_is_retracted_again_or_kept(village, case_file, outcome, status):
    do(village, "retract", "swans", withhold=True)
    weighing = first_item(village, "returned")
    assert weighing.keys == ("swans", "swans-again")
    settle(village, weighing, outcome)
    assert statuses(case_file, "swans-again") == [status]
    graph = village.rated.graph
    assert graph.nodes.withheld[graph.rows["swans-again"]] == (outcome == NEITHER)
    assert review_list(village, "returned").count == 0


@pytest.mark.parametrize(("outcome", "is_past"), [(for_side(1), False), (STANDS, True)])
def test_what_the_engine_retired_is_restored_or_left_retired(case_file, outcome, is_past):
    workspace = opened(case_file, "Graphiti")
    weighing = first_item(workspace, "retired")
    assert weighing.title == "Is this really outdated?"
    settle(workspace, weighing, outcome)
    graph = workspace.load().graph
    assert graph.superseded[graph.rows[weighing.keys[0]]] == is_past
    assert retirements(graph) == []
