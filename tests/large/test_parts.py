"""A part of a database must say what the whole says, on both stores."""

import random

import pytest

from benchmarks.memories import one_loud_source, realistic
from engramscope.analysis.query import Query
from engramscope.analysis.track_records import TrackRecords
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.vocabulary import Kind
from engramscope.workspace import large
from engramscope.workspace.connecting.targets import resolve
from engramscope.workspace.loaded import LIMIT_VARIABLE
from engramscope.workspace.opening import open_memory
from tests.support.correcting import commit, do, is_one_sentence, request, undo
from tests.support.memories import DATA
from tests.support.sketch import Sketch, small_memory


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "5")


def facts(rated, keys):
    graph, ratings = rated.graph, rated.ratings
    rows = ((key, graph.rows[key]) for key in keys)
    return {
        key: (
            graph.text(row),
            graph.status(row),
            rated.grade(row),
            ratings.sources[row],
            ratings.independent[row],
        )
        for key, row in rows
    }


def routes(graph, keys):
    found = zip(graph.keys(graph.links.start), graph.links.label, graph.keys(graph.links.end), strict=True)
    return sorted(route for route in found if route[0] in keys and route[2] in keys)


def assert_agrees(part, whole):
    keys = part.graph.rows
    assert facts(part, keys) == facts(whole, keys)
    assert routes(part.graph, keys) == routes(whole.graph, keys)


def part_of(memory, *keys):
    workspace = memory.open()
    workspace.loaded.load_part(large.named(keys))
    return workspace


def bring(workspace, choice):
    fetched = workspace.loaded.fetch(choice)
    assert workspace.loaded.take_in(fetched)
    return fetched.shortfall


def loaded(workspace):
    return set(workspace.rated.graph.rows)


def test_the_reference_cases_are_rated_alike_as_a_part_grows(memory):
    memory.fill(DATA / "rating-cases.jsonl")
    whole = memory.open().load()
    keys = random.Random(0).sample(sorted(whole.graph.rows), 40)
    growing = part_of(memory)
    for place in range(0, len(keys), 4):
        assert_agrees(part_of(memory, *keys[place : place + 4]).rated, whole)
        bring(growing, large.around(keys[place : place + 4]))
        assert_agrees(growing.rated, whole)
    assert len(keys) < len(growing.rated.graph) < len(whole.graph)


def test_previews_and_cascades_agree_and_the_part_stays_exact(memory):
    other = memory.open()
    realistic(500, seed=3).write_to(other.store)
    graph = other.load().graph
    pick = random.Random(1).choice
    workspace = memory.open()
    workspace.loaded.load_part(large.to_start_with(50))
    # Sorted, because Neo4j's own order depends on what earlier tests deleted.
    under_a_pattern = sorted(graph.keys(graph.links.end[graph.links.label == "DERIVED_FROM"]))
    sources = sorted(key for key in graph.rows if key.startswith("source"))
    concerned = graph.mask(graph.links.end[graph.links.label == "CONCERNS"])
    first, *_, second = sorted(graph.keys(concerned & (graph.nodes.kind == Kind.AGENT)))
    for asked in (
        request("contest", pick(under_a_pattern)),
        request("rate_source", pick(sources), reliability="E"),
        request("retract", min(sources)),
        request("merge_entities", first, merge_with=second),
    ):
        preview = workspace.preview([asked])
        assert preview.effects == other.preview([asked]).effects
        commit(workspace, preview)
        assert_agrees(workspace.rated, other.load())
    for _ in range(2):
        undo(workspace)
        assert_agrees(workspace.rated, other.load())
    assert len(workspace.rated.graph) < len(graph) == workspace.coverage.total


def test_the_edge_of_a_corrections_evidence_is_not_taken_in_half_rated(memory):
    sketch = Sketch().source("s", "A").source("t", "B").claim("a", "s").claim("b", "t").claim("c", "s")
    sketch.contradiction("b", "c").derived("p", "a").entity("e").entity("twin").link("b", "CONCERNS", "twin")
    other = sketch.into(memory)
    workspace = part_of(memory, "e", "a")
    do(workspace, "merge_entities", "e", merge_with="twin")
    assert_agrees(workspace.rated, other.load())
    memory.link("a", "SOURCED_FROM", "t")
    do(workspace, "contest", "a")
    assert "p" in loaded(workspace)
    assert_agrees(workspace.rated, other.load())


def test_it_opens_on_disputes_verdicts_and_recent_memories(memory):
    sketch = small_memory().source("judged").claim("won", "judged").claim("lost", "poor").claim("old")
    sketch.contradiction("won", "lost", resolution_status="resolved_in_favor_of_source")
    sketch.claim("newest", created_at="2026-09-01T00:00:00Z").claim("mistyped", created_at="yesterday")
    whole = sketch.into(memory).load()
    with open_memory(resolve(memory.target), read_only=True).workspace as workspace:
        assert set(whole.graph.rows) - loaded(workspace) == {"old", "mistyped", "twin", "manual"}
        assert workspace.coverage.of(len(workspace.rated.graph)) == "13 of 17 records"
        assert_agrees(workspace.rated, whole)
        records = [
            [(c.name, c.record) for c in TrackRecords(r).scorecards()] for r in (workspace.rated, whole)
        ]
        assert records[0] == records[1] != []


def test_refreshing_keeps_what_was_brought_in(memory):
    other = small_memory().claim("aside").source("late", "B").into(memory)
    workspace = part_of(memory, "aside")
    memory.link("aside", "SOURCED_FROM", "late")
    workspace.loaded.refresh()
    assert {"aside", "late", "rival"} <= loaded(workspace)
    assert workspace.coverage
    assert_agrees(workspace.rated, other.load())


def test_a_fetch_cannot_overwrite_a_correction_made_meanwhile(case_file):
    small_memory().into(case_file)
    workspace = part_of(case_file, "a")
    fetched = workspace.loaded.fetch(large.around(["a"]))
    do(workspace, "retract", "a")
    assert workspace.loaded.take_in(fetched) is None


def test_the_store_searches_as_the_window_does(memory, monkeypatch):
    monkeypatch.setattr("engramscope.stores.neo4j.transaction.SEARCH_PAGE", 4)
    sketch = (
        Sketch()
        .claim("accents", content="Café in ŁÓDŹ, Große Straße")
        .claim("cjk", content="東京の倉庫 한국어")
    )
    sketch.claim("syntax", content='a "quoted" C:\\path (.*) \\E 100%\nnext line').claim(
        "number", content=1234
    )
    sketch.claim("withheld", content="", withheld_content="Secret recipe").claim("greek", content="ΟΔΌΣ")
    sketch.entity("alias", aliases=["Northwind"]).entity("bare", aliases="Southwind").source(
        "s", ref="doc:77"
    )
    index = sketch.into(memory).load()
    for text in (
        *(
            "CAFE lodz",
            "straße café",
            "STRASSE",
            "倉庫",
            "한국",
            '"quoted"',
            "c:\\path",
            "(.*)",
            "\\e",
            "%",
            "line a",
        ),
        *("1234", "recipe", "οδος", "wind", "doc:77", "cjk", "active", "' OR true //", "cafe secret"),
    ):
        workspace = part_of(memory)
        bring(workspace, large.matching(text))
        assert loaded(workspace) == set(index.graph.keys(Query.parse(text).mask(index))), text


def test_fields_and_exclusions_find_what_common_words_would_crowd_out(memory, monkeypatch):
    monkeypatch.setattr(large, "MOST_MATCHES", 3)
    sketch = Sketch().source("diary", citation="Ada's diary").source("log").entity("ada", name="Ada")
    for number in range(12):
        sketch.claim(f"c{number}", "log", content=f"A common thing, number {number}")
    sketch.claim("hers", "log", content="A common cold").link("ada", "PARTICIPATED_IN", "hers")
    sketch.claim("written", "diary", content="Cold is common").into(memory)
    for text, wanted in {
        "about:ada common": {"hers"},
        "source:diary": {"written"},
        "common -thing": {"hers", "written"},
        '"common cold"': {"hers"},
        "about:ada OR source:diary": {"hers", "written"},
    }.items():
        workspace = part_of(memory)
        assert bring(workspace, large.matching(text)) == ""
        assert set(workspace.rated.graph.keys(Query.parse(text).mask(workspace.rated))) == wanted, text
    assert "Only the loaded records" in bring(part_of(memory), large.matching("kind:event"))
    monkeypatch.setattr(large, "MOST_CANDIDATES", 5)
    assert "may be missing" in bring(part_of(memory), large.matching("common -number -cold"))


def test_a_search_can_be_cancelled(memory):
    def cancel_searching(stage, fraction):
        assert stage.startswith("Searching")
        raise Cancelled

    small_memory().into(memory)
    with pytest.raises(Cancelled):
        part_of(memory).loaded.fetch(large.matching("acme"), cancel_searching)


def test_caps_are_kept_and_owned_up_to(memory, monkeypatch):
    for cap in ("MOST_NEIGHBOURS", "MOST_MATCHES"):
        monkeypatch.setattr(large, cap, 10)
    one_loud_source(120).write_to(memory.open().store)
    workspace = part_of(memory, "source-0")
    assert "More than 10 records link" in bring(workspace, large.around(["source-0"]))
    assert 10 < len(loaded(workspace)) <= 21
    assert "More than 10 records match" in bring(workspace, large.matching("fact"))
    assert bring(workspace, large.matching("source-0")) == ""
    assert len(workspace.preview([request("retract", "source-0")]).changeset.changes.nodes) > 60


def test_disputes_left_out_at_the_start_are_owned_up_to(case_file, monkeypatch):
    monkeypatch.setattr(large, "MOST_DISPUTES", 1)
    workspace = small_memory().claim("x").claim("y").contradiction("x", "y").into(case_file)
    workspace.loaded.load_part(large.to_start_with(5))
    assert "1 of 2 unresolved contradictions" in workspace.coverage.caveat


def test_missing_and_repeated_ids_get_the_keys_that_they_have_in_the_whole(memory):
    sketch = (
        Sketch().source("s").source("t", id=7).claim("one", "s", "t", id="twice").claim("two", id="twice")
    )
    whole = sketch.entity("e").link("one", "CONCERNS", "e").into(memory).load()
    workspace = part_of(memory, "twice")
    bring(workspace, large.named(["e"]))
    assert loaded(workspace) == set(whole.graph.rows)
    assert_agrees(workspace.rated, whole)


@pytest.mark.parametrize("has_constraint", [False, True])
@pytest.mark.clears_plans
def test_through_neo4j_routing_nothing_is_written_not_even_an_index(neo4j, has_constraint):
    server, whole = neo4j.server, small_memory().into(neo4j).load()
    if has_constraint:
        server.run("CREATE CONSTRAINT memory_id FOR (n:Memory) REQUIRE n.id IS UNIQUE")
    try:
        before = server.run("SHOW INDEXES YIELD name"), neo4j.dump()
        with open_memory(
            resolve(server.uri.replace("bolt", "neo4j")), read_only=False
        ).workspace as workspace:
            bring(workspace, large.matching("limited"))
            assert "twin" in loaded(workspace)
            assert_agrees(workspace.rated, whole)
        assert (server.run("SHOW INDEXES YIELD name"), neo4j.dump()) == before
    finally:
        server.run("DROP CONSTRAINT memory_id IF EXISTS")


def test_a_large_graph_that_is_no_memory_gets_a_sentence(memory):
    sketch = Sketch()
    for number in range(9):
        sketch.node(f"n{number}", ["Movie"])
    sketch.into(memory)
    with pytest.raises(UserError, match="9 nodes, mostly labelled Movie, but none"):
        open_memory(resolve(memory.target), read_only=True)


def test_a_limit_that_is_no_number_gets_a_sentence(case_file, monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "lots")
    with pytest.raises(UserError, match=LIMIT_VARIABLE) as raised:
        open_memory(case_file.path, read_only=True)
    assert is_one_sentence(str(raised.value))
