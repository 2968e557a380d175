import time

import pytest

from engramscope.analysis.earlier import as_of
from engramscope.analysis.filters import Filters
from engramscope.analysis.redaction import Redaction
from engramscope.memory.times import epoch
from engramscope.workspace.exports.claims_table import claims_table
from tests.support.correcting import do, grades
from tests.support.sketch import Sketch, small_memory

MAY, JUNE, JULY = (f"2026-0{month}-01T00:00:00Z" for month in (5, 6, 7))


def held(rated, day):
    graph = as_of(rated, epoch(day)).graph
    return set(graph.keys(graph.statements))


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("2019-01-01", {"ageless"}),
        ("2021-01-01", {"ageless", "backdated"}),
        ("2026-04-20", {"ageless", "backdated", "old", "ended", "wrong"}),
        ("2026-05-20", {"ageless", "backdated", "new", "ended", "wrong"}),
        ("2026-06-20", {"ageless", "backdated", "new", "appended"}),
    ],
)
def test_a_claim_is_held_from_its_beginning_to_its_end(day, expected):
    sketch = (
        Sketch()
        .claim("ageless", undated=True)
        .claim("appended", undated=True, created_at=JUNE)
        .claim("backdated", occurred_at="2020-01-01")
        .claim("old", superseded_by="new", superseded_at=JULY)
        .claim("new", ingested_at=MAY)
        .claim("ended", valid_until=JUNE, superseded_at=JULY, retired_by="graphiti")
        .claim("wrong", status="retracted", retracted_at=JUNE)
        .claim("never", status="retracted")
    )
    assert held(sketch.rated(), day) == expected


def test_a_claim_is_rated_from_the_sources_that_it_had():
    sketch = Sketch().source("first", "D").source("later", "A", ingested_at=JUNE)
    rated = sketch.claim("a", "first", "later", occurred_at="2020-01-01").rated()
    assert [grades(as_of(rated, epoch(day)))["a"] for day in ("2021-01-01", MAY, JULY)] == ["D3", "D3", "A2"]


def standing(rated):
    graph = rated.graph
    each = {key: (graph.standing(row), graph.gone[row], graph.text(row)) for key, row in graph.rows.items()}
    return each, grades(rated), len(graph.open_contradictions)


@pytest.mark.parametrize(
    ("action", "target", "payload"),
    [
        ("retract", "a", {}),
        ("retract", "poor", {}),
        ("retract", "pattern", {}),
        ("contest", "b", {}),
        ("supersede", "a", {}),
        ("resolve_contradiction", "rival", {"other_id": "a", "outcome": "target_wins"}),
    ],
)
def test_before_a_correction_the_memory_is_as_it_stood(case_file, action, target, payload):
    workspace = small_memory().into(case_file)
    before = standing(workspace.rated)
    do(workspace, action, target, **payload)
    assert standing(workspace.rated) != before
    assert standing(as_of(workspace.rated, epoch(MAY))) == before
    graph = workspace.rated.graph
    now = as_of(workspace.rated, time.time() + 1).graph
    assert now.keys(now.statements) == graph.keys(graph.statements & ~graph.retired)


@pytest.mark.parametrize("target", ["a", "poor", "pattern"])
@pytest.mark.parametrize("is_undone", [False, True])
def test_what_was_reinstated_is_absent_on_the_days_between(case_file, target, is_undone):
    def seen(when):
        then = as_of(workspace.rated, when)
        return then.graph.keys(then.graph.statements), grades(then)

    workspace, days = small_memory().into(case_file), {}
    for _ in range(2):
        days[time.time()] = seen(time.time())
        do(workspace, "retract", target)
        days[time.time()] = seen(time.time())
        if is_undone:
            workspace.commit(workspace.preview_undo())
        else:
            do(workspace, "reinstate", target)
    before, between = list(days.values())[:2]
    assert before != between
    assert {when: seen(when) for when in days} == days


def test_withheld_text_stays_withheld(case_file):
    early, late = "The vault code is 4711 again", "Mallory lives at 12 Quay Street"
    sketch = (
        Sketch().claim("plain").claim("early", content=early).claim("late", content=late, ingested_at=JUNE)
    )
    workspace = sketch.into(case_file)
    for key in ("early", "late"):
        do(workspace, "retract", key, withhold=True)
    then = as_of(workspace.rated, epoch(MAY))
    table = claims_table(workspace, then, then.graph.rows_of(["plain", "early"]))
    assert (table.claims, "4711" in table.text) == (1, False)
    assert "Quay" not in Redaction(then, {}).remark(f"Unlike “{late}”")


def test_the_other_filters_judge_the_day():
    sketch = Sketch().claim("late", ingested_at=JULY).claim("wrong", status="retracted", retracted_at=JUNE)
    rated, filters = sketch.rated(), Filters(search="status:active", as_of=epoch(MAY))
    assert rated.graph.keys(filters.mask(rated)) == ["wrong"]
