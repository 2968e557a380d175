import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramscope.analysis.diagram import FAN, UNFOLD_BY, Box, diagram
from engramscope.analysis.provenance import Follow, chain
from engramscope.analysis.remarks import remarks_on
from engramscope.memory.vocabulary import Kind
from engramscope.workspace.inspection.why import explanation_json, explanation_lines
from tests.support.sketch import Sketch, small_memory


def sentences(sketch, key):
    rated = sketch.rated()
    return remarks_on(rated, rated.graph.rows[key]).sentences


def layers(rated, key, follow=Follow.ORIGINS):
    found = diagram(rated, rated.graph.rows[key], follow)
    return [[box.folded or rated.graph.key(box.row) for box in layer] for layer in found.layers]


def echoed(**root):
    sketch = Sketch().source("root", **root)
    for key in "xyz":
        sketch.source(key).link(key, "CITES", "root")
    return sketch


def test_echoes_are_named_with_their_root():
    assert (
        sentences(echoed().claim("c", *"xyz"), "c")[0]
        == "3 sources, 1 independent: all go back to “Source root”."
    )
    sketch = echoed().source("p", ref="site").source("q", ref="site").source("r").claim("c", *"xyzpqr")
    assert sentences(sketch, "c")[0] == (
        "6 sources, 3 independent: 3 go back to “Source root”; 2 go back to the same reference, “site”."
    )


def test_a_retracted_root_still_joins_its_echoes_and_is_the_weakest_step():
    assert sentences(echoed(status="retracted").claim("c", *"xyz"), "c") == [
        "3 sources, 1 independent: all go back to “Source root”.",
        "The weakest step is “Source root”, which is retracted.",
    ]


@pytest.mark.parametrize(("other", "is_said"), [("bot", True), ("human", False), ("", False)])
def test_one_agent(other, is_said):
    sketch = Sketch().source("x", agent_id="bot").source("y", agent_id=other).claim("c", "x", "y")
    assert ("Everything came through one agent, bot." in sentences(sketch, "c")) is is_said


def test_an_agent_is_one_whatever_its_case_and_the_space_around_it():
    sketch = (
        Sketch().source("x", citation=None, agent_id=" Bot ").source("y", citation=None, agent_id="Bot\n")
    )
    assert sentences(sketch.claim("c", "x", "y"), "c")[:2] == [
        "2 sources, 1 independent: all came through Bot with no reference or citation.",
        "Everything came through one agent, Bot.",
    ]


def test_the_weakest_step():
    assert sentences(small_memory(), "rule")[-1] == "The weakest step is “Source poor”, which is rated D."
    sketch = small_memory().claim("bare").link("pattern", "DERIVED_FROM", "bare")
    assert sentences(sketch, "rule")[-1] == "The weakest step is “Claim bare”, which is unsourced."


def test_layers_run_from_the_rule_to_the_roots_with_claims_aligned():
    sketch = small_memory().claim("direct", "good").link("rule", "DERIVED_FROM", "direct")
    rated = sketch.source("root").link("poor", "CITES", "root").rated()
    expected = [["rule"], ["concept"], ["pattern"], ["a", "b", "direct"], ["good", "poor"], ["root"]]
    assert list(map(sorted, layers(rated, "rule"))) == expected
    assert layers(rated, "root", Follow.DEPENDANTS)[1:3] == [["poor"], ["b", "rival"]]


def test_dependent_sources_stay_together():
    rated = echoed().source("p").source("q").claim("c", *"xpyqz").rated()
    assert "xyz" in "".join(layers(rated, "c")[1])


def test_cycles_and_self_links_become_loops():
    sketch = Sketch().source("x").source("y").claim("c", "x")
    rated = sketch.link("x", "CITES", "y").link("y", "CITES", "x").link("y", "CITES", "y").rated()
    assert layers(rated, "c") == [["c"], ["x"], ["y"]]
    assert diagram(rated, 2, Follow.ORIGINS).loops == [(Box(1), Box(0)), (Box(1), Box(1))]
    assert "\n".join(explanation_lines(rated, 2)).count("followed elsewhere") == 2


@pytest.mark.parametrize(
    ("follow", "expected"),
    [(Follow.CAUSES, "cba"), (Follow.EFFECTS, "cde"), (Follow.EARLIER, "cde"), (Follow.LATER, "cba")],
)
def test_causal_and_temporal_chains_read_both_link_types(follow, expected):
    sketch = Sketch()
    for key in "abcde":
        sketch.claim(key, kind=Kind.EVENT)
    for first, second in ("ab", "cd"):
        sketch.link(first, "LEADS_TO", second).link(first, "FOLLOWED", second)
    for first, second in ("cb", "ed"):
        sketch.link(first, "CAUSED_BY", second).link(first, "PRECEDED", second)
    assert layers(sketch.rated(), "c", follow) == [[key] for key in expected]


def test_a_fan_of_5000_folds_and_keeps_the_way_to_the_weakest_step():
    sketch = Sketch().source("rumour", "E")
    for number in range(5000):
        sketch.source(f"s{number}", "A" if number == 4321 else "C")
    rated = sketch.link("s4321", "CITES", "rumour").claim("c", *(f"s{n}" for n in range(5000))).rated()
    _, fan, beyond = layers(rated, "c")
    assert ("s4321" in fan, beyond, fan[-1]) == (True, ["rumour"], 5000 - FAN - 1)
    row = rated.graph.rows["c"]
    unfolded = diagram(rated, row, Follow.ORIGINS, {row: 1})
    assert (len(unfolded.layers[1]), unfolded.reach) == (len(fan) + UNFOLD_BY, 5001)
    told = explanation_json(rated, row)
    assert (told["independent_sources"], told["weakest"]) == (5000, "rumour")
    assert len(told["provenance"]["branches"]) + told["provenance"]["folded"] == 5000


def test_a_fold_does_not_count_what_another_branch_shows():
    sketch = Sketch()
    for number in range(10):
        sketch.source(f"s{number}")
    sketch.claim("wide", *(f"s{n}" for n in range(10))).claim("narrow", "s9").derived("p", "wide", "narrow")
    assert [box for box in layers(sketch.rated(), "p")[2] if isinstance(box, int)] == [10 - FAN - 1]


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 23)) | st.tuples(*[st.integers(0, 23)] * 2), min_size=30
    )
)
def test_any_tangle_is_drawn_onwards_and_accounts_for_every_link(pairs):
    sketch = Sketch()
    for row in range(24):
        (sketch.derived, sketch.claim, sketch.source)[row % 3](str(row))
    for start, end in pairs:
        sketch.link(str(start), "DERIVED_FROM", str(end))
    rated = sketch.rated()
    found = diagram(rated, 0, Follow.ORIGINS)
    depth = {box: number for number, layer in enumerate(found.layers) for box in layer}
    assert all(depth[box] < depth[after] for box, after in found.steps)
    assert found.remarks.weakest is None or Box(found.remarks.weakest) in depth
    for box in (box for box in depth if not box.folded):
        drawn = sum(after.folded or 1 for before, after in found.steps + found.loops if before == box)
        assert drawn == len(chain(rated.graph, Follow.ORIGINS)[box.row])


def test_an_explanation_does_not_depend_on_the_order_in_which_nodes_were_stored():
    def explained(*claims):
        sketch = Sketch().source("log", "A")
        for key in claims:
            sketch.claim(key, "log")
        rated = sketch.derived("pattern", *claims).derived("rule", "pattern", kind=Kind.RULE).rated()
        top = explanation_json(rated, rated.graph.rows["log"], Follow.DEPENDANTS)["provenance"]
        weakest = explanation_json(rated, rated.graph.rows["pattern"])["weakest"]
        return weakest, [(each["id"], each["branches"][0]["repeated"]) for each in top["branches"]]

    assert explained("a", "b") == explained("b", "a") == ("a", [("a", False), ("b", True)])


def test_of_equally_weak_steps_the_earliest_learned_is_named():
    sketch = Sketch().source("log", "A").claim("a", "log").claim("b", "log", ingested_at="2001-01-01T00:00Z")
    rated = sketch.claim("undated", "log", ingested_at=None).derived("pattern", "a", "b", "undated").rated()
    assert explanation_json(rated, rated.graph.rows["pattern"])["weakest"] == "b"
