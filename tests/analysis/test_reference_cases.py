"""Agreement with EngraMCP's own engine, and with what it really writes."""

import json

import pytest

from engramscope.analysis.reasons import rating_reasons
from engramscope.memory.vocabulary import Family, Kind
from tests.support.correcting import commit, grades, request, statuses, undo
from tests.support.memories import DATA

EXPECTED = json.loads((DATA / "rating-cases.expected.json").read_text("utf-8"))


@pytest.fixture
def cases(memory):
    memory.fill(DATA / "rating-cases.jsonl")
    return memory.open()


def test_ratings_and_independent_sources(cases):
    rated = cases.load()
    graph = rated.graph
    ratings = {key: str(rated.rating(row)) for key, row in graph.rows.items() if rated.rating(row)}
    assert ratings == EXPECTED["ratings"]
    claims = {key: row for key, row in graph.rows.items() if graph.family(row) is Family.CLAIM}
    for count in (rated.ratings.independent.__getitem__, lambda row: len(rated.independence.witnesses(row))):
        assert {key: count(row) for key, row in claims.items()} == EXPECTED["independent_sources"]


def test_cascades(cases):
    for case in EXPECTED["cascades"]:
        before = grades(cases.rated)
        preview = cases.preview([request(case["action"], target) for target in case["targets"]])
        commit(cases, preview)
        assert statuses(cases) == case["statuses"]
        moved = {key: grade for key, grade in grades(cases.rated).items() if grade != before[key]}
        assert {e.id: e.rating_after for e in preview.effects if e.rating_change} == moved
        undo(cases)


def test_what_engramcp_wrote_reads_well(memory):
    report = memory.fill(DATA / "engram-written.jsonl")
    assert (report.skipped, report.warnings) == ([], [])
    rated = memory.open().load()
    graph = rated.graph
    for row in range(len(graph)):
        assert graph.kind(row) is not Kind.UNKNOWN
        assert graph.key(row) not in graph.text(row)
        assert "no text" not in graph.text(row)
        assert rating_reasons(rated, row) or graph.family(row) is Family.ENTITY
    # It stores every claim as C and "6"; only computed ratings tell them apart.
    assert len({rated.grade(row) for row in graph.is_a(Family.CLAIM).nonzero()[0]}) > 1
