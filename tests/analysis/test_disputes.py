import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramscope.analysis.disputes import by_stake, dispute_around, open_disputes, settled_disputes, stake
from engramscope.analysis.sides import contrast, marked_differences, sides_of
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.workspace.inspection.node import inspect
from tests.support.sketch import Sketch, small_memory


def claims(*keys):
    sketch = Sketch()
    for key in keys:
        sketch.claim(key)
    return sketch


def keys_of(graph, disputes):
    return ["".join(graph.keys(dispute.claims)) for dispute in disputes]


@given(st.lists(st.tuples(*[st.sampled_from("lkjihgfedcba")] * 2), max_size=14))
def test_disputes_are_the_connected_groups(pairs):
    sketch = claims(*"lkjihgfedcba")
    for start, end in pairs:
        sketch.contradiction(start, end)
    graph = sketch.rated().graph
    near = graph.touching(LinkType.CONTRADICTS)
    groups = {"".join(sorted(graph.keys(near.reach([row])))) for row in range(len(graph))}
    found = open_disputes(graph)
    assert keys_of(graph, found) == sorted(group for group in groups if len(group) > 1)
    assert sorted(link for each in found for link in each.links) == graph.open_contradictions.tolist()


def test_what_most_rests_on_comes_first_then_the_best_connected():
    sketch = claims(*"abcdefgh").entity("depot").link("c", "MENTIONS", "depot")
    sketch.derived("p", "e", "f").derived("gone", "a", status="dissolved")
    sketch.derived("q", "g").derived("above", "q", kind=Kind.CONCEPT).link("q", "DERIVED_FROM", "above")
    for start, end in ("ab", "cd", "ef", "gh"):
        sketch.contradiction(start, end)
    graph = sketch.link("d", "MENTIONS", "depot").rated().graph
    ordered = by_stake(graph, open_disputes(graph))
    assert keys_of(graph, ordered) == ["gh", "ef", "cd", "ab"]
    assert [stake(graph, each.claims) for each in ordered] == [2, 1, 0, 0]


def test_a_partly_settled_dispute():
    sketch = claims(*"abcd").contradiction("a", "b", resolution_status="resolved_in_favor_of_target")
    rated = sketch.contradiction("b", "c").contradiction("d", "d").rated()
    graph = rated.graph
    assert keys_of(graph, settled_disputes(graph)) == ["ab"]
    around = {key: dispute_around(graph, graph.rows_of(key)) for key in "abd"}
    assert (around["a"].is_open, around["b"].is_open, around["d"]) == (False, True, None)
    assert keys_of(graph, [around["a"], around["b"]]) == ["ab", "bc"]
    assert {graph.key(side.row): side.outcome for side in sides_of(rated, around["a"])} == {
        "a": "lost",
        "b": "won",
    }


def test_sides_hold_their_witnesses_dependants_and_rivals():
    rated = small_memory().rated()
    graph = rated.graph
    sides = sides_of(rated, open_disputes(graph)[0])
    assert [graph.key(side.row) for side in sides] == ["rival", "a"]
    assert [graph.keys(group) for group in sides[0].witnesses] == [["good"], ["poor"]]
    assert graph.keys(sides[1].dependants) == ["rule", "concept", "pattern"]
    assert (graph.keys(sides[1].rivals), sides[1].outcome) == (["rival"], "")
    assert sides[0].pieces == [("Claim ", False), ("rival", True)]


def test_the_inspector_shows_a_pair_as_open_while_any_link_is():
    sketch = claims("a", "b").contradiction("a", "b").contradiction("a", "a")
    rated = sketch.contradiction("a", "b", resolution_status="acknowledged").rated()
    assert inspect(rated, 0).rivals == [(1, "open")]


@pytest.mark.parametrize(
    ("text", "other", "marked"),
    [
        ("It costs 1.40 a kilo.", "it costs 2.40 a kilo.", ["1.40"]),
        ("Loads need not be held", "Loads must be held", ["need not"]),
        ("It is open", "It is not open", []),
        ("Leaves  at\n09:15", "Leaves at 09:50", ["09:15"]),
        ("It is -5 °C", "It is 5 °C", ["-"]),
        ("会议在北京举行", "会议在上海举行", ["北京"]),
        ("倉庫は3時に開く。", "倉庫は5時に開く。", ["3"]),
        ("회의는 서울에서 열린다", "회의는 부산에서 열린다", ["서울에서"]),
        ("वह दिल्ली में है", "वह दिल्लू में है", ["दिल्ली"]),
        ("Cafe\u0301 shut", "Café open", ["shut"]),
    ],
)
def test_differing_words(text, other, marked):
    assert [piece for piece, differs in marked_differences(text, [other]) if differs] == marked


@given(st.text(), st.text())
def test_marking_keeps_the_text_whole(text, other):
    assert "".join(piece for piece, _ in marked_differences(text, [other])) == text


def test_contrast_keeps_only_what_differs():
    assert contrast([f"It lasts {hours} hours." for hours in (72, 96, 120)]) == "72 or 96 or 120"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["The gate is open at night.", "The gate is not open at night."], "is open or is not open"),
        (["Never salt the yard.", "Salt the yard."], "Never salt or Salt"),
        (["It opens.", "It opens late."], "opens or opens late"),
        (["门今天开放", "门今天不开放"], "天开 or 天不开"),
        (["It is open", "it is OPEN"], "the same words"),
        (["", "Open"], "(empty) or Open"),
    ],
)
def test_a_side_with_no_word_of_its_own_is_shown_in_context(texts, expected):
    assert contrast(texts) == expected
