import pytest

from engramscope.analysis.filters import Filters
from engramscope.analysis.independence import citing_sources
from engramscope.memory.rating import Rating
from engramscope.memory.times import epoch
from engramscope.memory.vocabulary import Kind, Status
from tests.support.sketch import Sketch

HASHED = "claim_72bad0c41f9e"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("CREME zurich", ["accents"]),
        ("lodz STRASSE", ["accents"]),
        ("zürich missing", []),
        ("北京", ["chinese"]),
        ("ｶﾞｽ", ["japanese"]),
        ("カス", []),
        ("서울", ["korean"]),
        ("big blue", ["ibm"]),
        ("IBM", ["ibm"]),
        ("example.org/post", ["post"]),
        ("secret", ["withheld"]),
        (HASHED, [HASHED]),
        ("0C41F9", [HASHED]),
        ("72 hours", []),
        ("bad", []),
        (".*", []),
    ],
)
def test_search(query, expected):
    sketch = Sketch().claim("accents", content="Crème from Zürich, Łódź Straße")
    sketch.claim("chinese", content="会议在北京举行").claim("japanese", content="ガスが漏れた")
    sketch.claim("korean", content="서울에서 열린다").claim(HASHED, content="It lasts 96 hours")
    sketch.entity("ibm", name="A computer firm", aliases=["Big Blue"]).source("post", ref="example.org/post")
    rated = sketch.claim("withheld", content="", withheld_content="A secret").rated()
    assert rated.graph.keys(Filters(search=query).mask(rated)) == expected


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (Filters(search=" "), "x y a b c p e"),
        (Filters(kinds={Kind.EVENT, Kind.AGENT}), "b e"),
        (Filters(statuses={Status.CONTESTED}), "c"),
        (Filters(min_rating=Rating.parse("B3")), "a"),
        (Filters(min_rating=Rating.parse("D4")), "a b c p"),
        (Filters(ratings={Rating.parse("A4")}), "c p"),
        (Filters(agent="bot"), "x a c"),
        (Filters(source="x"), "x y a b c p"),
        (Filters(source="y"), "y b"),
        (Filters(source="missing"), ""),
        (Filters(run="run"), "p"),
        (Filters(since=epoch("2027-01-01")), "a"),
        (Filters(until=epoch("2020-01-01")), ""),
        (Filters(until=epoch("2020-01-01"), time="occurred"), "b"),
        (Filters(agent="bot", kinds={Kind.FACT}, statuses={Status.ACTIVE}), "a"),
    ],
)
def test_filters(filters, expected):
    sketch = Sketch().source("x", "A", agent_id="bot").source("y", "D").link("y", "CITES", "x")
    sketch.claim("a", "x", ingested_at="2027-01-01T00:00:00Z")
    sketch.claim("b", "y", kind=Kind.EVENT, occurred_at="2020-01-01T00:00:00Z")
    rated = sketch.claim("c", "x", status="contested").derived("p", "a").entity("e").rated()
    assert rated.graph.keys(filters.mask(rated)) == expected.split()


def test_blanks_and_the_time_axis_are_no_filter():
    assert not Filters(search=" ", time="occurred").is_set
    assert Filters(since=0).is_set


def test_citing_sources_are_found_through_retracted_ones_and_cycles():
    sketch = Sketch().source("x").source("y", status="retracted").source("z").source("cited")
    for start, end in ("yx", "zy", "xz", ("x", "cited")):
        sketch.link(start, "CITES", end)
    graph = sketch.rated().graph
    assert graph.keys(citing_sources(graph, graph.rows_of("x"))) == ["z"]
