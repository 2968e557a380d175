"""The rules that the reference cases do not reach."""

from itertools import pairwise

import pytest

from engramscope.analysis.reasons import rating_reasons
from engramscope.memory.vocabulary import Kind
from tests.support.correcting import grades
from tests.support.sketch import Sketch


def grade(sketch, key="claim"):
    rated = sketch.rated()
    assert rating_reasons(rated, rated.graph.rows[key])
    return grades(rated)[key]


def sources(**letters):
    sketch = Sketch()
    for key, letter in letters.items():
        sketch.source(key, letter)
    return sketch


@pytest.mark.parametrize(("own", "expected"), [(None, "F6"), ("B2", "B2"), ("Z9", "F6"), (0.9, "F6")])
def test_a_claim_with_no_source(own, expected):
    assert grade(Sketch().claim("claim", confidence=own)) == expected


@pytest.mark.parametrize(
    ("recorded", "expected"), [(["5"], "B5"), ([2], "B2"), (["6", "4"], "B4"), (["0", "x", None], "B3")]
)
def test_the_best_recorded_digit_is_the_start(recorded, expected):
    sketch = sources(s="b").claim("claim")
    for digit in recorded:
        sketch.link("claim", "SOURCED_FROM", "s", credibility=digit)
    assert grade(sketch) == expected


def test_contesting_worsens_the_digit_up_to_5():
    sketch = sources(s="B", t="A").claim("claim", "s", status="contested")
    assert grade(sketch) == "B4"
    assert grade(sketch.claim("rival", "t").contradiction("rival", "claim")) == "B5"


@pytest.mark.parametrize(("ref", "expected"), [("doc:1", "B3"), ("", "B2"), (None, "B2")])
def test_an_equal_ref_makes_sources_dependent(ref, expected):
    assert grade(Sketch().source("s", "B", ref=ref).source("t", ref=ref).claim("claim", "s", "t")) == expected


def test_dependence_is_transitive():
    sketch = Sketch().source("s", ref="x").source("t", ref="x").source("u").link("t", "CITE", "u")
    assert grade(sketch.claim("claim", "s", "u", "t")) == "C3"


@pytest.mark.parametrize(("hops", "expected"), [(10, "C3"), (11, "C2")])
def test_citations_are_followed_for_ten_hops(hops, expected):
    chain = [f"s{number}" for number in range(hops + 1)]
    sketch = sources(**dict.fromkeys(chain, "C")).claim("claim", chain[0], chain[-1])
    for citing, cited in pairwise(chain):
        sketch.link(citing, "CITES", cited)
    assert grade(sketch) == expected


def test_a_retracted_source_lends_nothing():
    sketch = sources(s="D").source("gone", "A", status="retracted").claim("claim", "s")
    assert grade(sketch.link("claim", "SOURCED_FROM", "gone", credibility="1")) == "D3"


def test_echoes_of_a_retracted_root_stay_one_witness():
    sketch = sources(s="C", t="C").source("root", status="retracted").claim("claim", "s", "t")
    assert grade(sketch.link("s", "CITES", "root").link("t", "CITES", "root")) == "C3"


@pytest.mark.parametrize(
    ("resolution", "start", "end"),
    [
        ("unresolved", "A4", "C5"),
        ("acknowledged", "A4", "C5"),
        ("resolved_in_favor_of_source", "A3", "C5"),
        ("resolved_in_favor_of_target", "A4", "C3"),
    ],
)
def test_a_contradiction_stands_against_whoever_has_not_won(resolution, start, end):
    sketch = sources(s="A", t="C").claim("start", "s").claim("end", "t")
    sketch.contradiction("start", "end", resolution_status=resolution)
    assert (grade(sketch, "start"), grade(sketch, "end")) == (start, end)


def test_a_retracted_claim_is_rated_but_counts_against_nobody():
    sketch = sources(s="A", t="C").claim("gone", "s", status="retracted").claim("claim", "t")
    sketch.contradiction("gone", "claim").derived("pattern", "gone").derived("both", "gone", "claim")
    assert [grade(sketch, key) for key in ("gone", "claim", "pattern", "both")] == ["A4", "C3", "F6", "C4"]


def test_a_derived_node_takes_the_worst_letter_and_the_best_digit():
    sketch = sources(s="A", t="B", u="E").claim("claim", "s", "t", "u").claim("other", "s").claim("bare")
    sketch.derived("pattern", "claim", "other", "bare").derived("rule", "pattern", kind=Kind.RULE)
    sketch.derived("unfounded", "bare")
    assert [grade(sketch, key) for key in ("pattern", "rule", "unfounded")] == ["E2", "E4", "F6"]


def test_cycles_and_self_links_end():
    sketch = sources(s="B", t="C").link("s", "CITES", "t").link("t", "CITES", "s").link("s", "CITES", "s")
    sketch.claim("claim", "s", "t").contradiction("claim", "claim")
    sketch.derived("p", "q", "p").derived("q", "p", "claim")
    assert [grade(sketch, key) for key in ("claim", "p", "q")] == ["B3", "C4", "C4"]


def test_an_empty_graph():
    assert grades(Sketch().rated()) == {}
