from engramscope.analysis.dossiers import dossier, show_moment, subjects
from engramscope.memory.vocabulary import Kind
from tests.support.correcting import do
from tests.support.sketch import Sketch


def about_ada():
    return (
        Sketch()
        .source("diary")
        .source("letter")
        .entity("ada", name="Ada")
        .entity("bo", name="Bo")
        .entity("nobody", name="Alone")
        .claim("late", "diary", ingested_at="2026-03-01T10:00:00Z")
        .claim("early", "letter", "diary", kind=Kind.EVENT, occurred_at="2025-01-05T10:00:00Z")
        .claim("wrong", "diary", status="retracted", ingested_at="2026-02-01T10:00:00Z")
        .link("late", "CONCERNS", "ada")
        .link("late", "MENTIONS", "ada")
        .link("ada", "PARTICIPATED_IN", "early")
        .link("wrong", "MENTIONS", "ada")
        .link("late", "MENTIONS", "bo")
        .link("bo", "MENTIONS", "ada")
    )


def test_subjects_are_counted_by_claim_and_not_by_link():
    graph = about_ada().rated().graph
    assert [(graph.text(row), count) for row, count in subjects(graph)] == [
        ("Ada", 3),
        ("Bo", 1),
        ("Alone", 0),
    ]
    assert subjects(Sketch().rated().graph) == []


def test_what_is_superseded_is_neither_current_nor_retracted(case_file):
    workspace = about_ada().into(case_file)
    do(workspace, "supersede", "early", other_id="late")
    graph = workspace.load().graph
    sections = dossier(graph, graph.rows["ada"]).sections
    assert [graph.keys(rows) for rows in sections.values()] == [["late"], ["early"], ["wrong"]]


def test_a_dossier_has_each_claim_once_in_time_order():
    graph = about_ada().rated().graph
    found = dossier(graph, graph.rows["ada"])
    assert graph.keys(found.claims) == ["early", "wrong", "late"]
    assert {title: graph.keys(rows) for title, rows in found.sections.items()} == {
        "Current": ["early", "late"],
        "Retracted": ["wrong"],
    }
    assert [found.role(claim) for claim in found.claims] == ["took part", "mentioned", ""]
    assert graph.keys(found.sources) == ["diary", "letter"]
    assert found.summary == "3 claims from 2 sources, 5 Jan 2025 to 1 Mar 2026"
    assert dossier(graph, graph.rows["nobody"]).summary == "No claim is about it"


def test_a_date_is_no_more_exact_than_the_memory_claims():
    wanted = {
        "day": "1 Mar 2025",
        "month": "Mar 2025",
        "year": "2025",
        "approximate": "c. Mar 2025",
        "unknown": "",
    }
    sketch = Sketch()
    for precision in wanted:
        sketch.claim(
            precision, kind=Kind.EVENT, occurred_at="2025-03-01T00:00:00Z", temporal_precision=precision
        )
    graph = sketch.rated().graph
    assert {key: show_moment(graph, row) for key, row in graph.rows.items()} == wanted
