import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engramscope.analysis.query import Query, spans_of
from engramscope.analysis.search import SHORTEST_PART_OF_AN_ID
from engramscope.memory.vocabulary import Kind
from tests.support.sketch import Sketch

TEXTS = {"ab": "ba", "abababab": "b", "bbbbbba": "aab aaabbb", "a": "abababa bb"}


@given(st.lists(st.text("ab ", max_size=9), max_size=12))
def test_earlier_searches_never_change_an_answer(queries):
    sketch = Sketch()
    for key, text in TEXTS.items():
        sketch.claim(key, content=text)
    rated = sketch.rated()
    graph = rated.graph

    def holds(key, word):
        return word in TEXTS[key] or word == key or (len(word) >= SHORTEST_PART_OF_AN_ID and word in key)

    for typed in (query[:end] for query in queries for end in range(len(query) + 1)):
        expected = [key for key in TEXTS if all(holds(key, word) for word in typed.split())]
        assert graph.keys(Query.parse(typed).mask(rated)) == expected


KENNEL = (
    Sketch()
    .source("s1", "B", citation="Call 1", agent_id="scribe")
    .source("s12", "D", citation="Call 12", agent_id="scribe-two")
    .claim("dog", "s1", content="Zoë adopted a  rescue\ndog", ingested_at="2025-05-31T23:00:00Z")
    .claim("cat", "s12", content="The dog met a rescue cat", status="retracted")
    .claim("cold", "s12", kind=Kind.EVENT, content="Stored at -70, see http://x.test and kind:regards")
    .entity("zoey", name="Zoey Hart")
    .entity("zoe", name="Zoë", aliases=["Z"])
    .link("dog", "CONCERNS", "zoe")
    .link("zoey", "PARTICIPATED_IN", "cold")
    .rated()
)


@pytest.mark.parametrize(
    ("text", "wanted"),
    {
        "rescue dog": "dog cat",
        '"rescue dog"': "dog",
        "“rescue dog”": "dog",
        '"rescue d': "dog",
        "rescue -cat": "dog",
        'rescue -"rescue dog"': "cat",
        "adopted OR stored": "dog cold",
        "dog adopted OR stored": "dog",
        "-70": "cold",
        "http://x.test": "cold",
        "about:zoe": "dog",
        "ABOUT:z": "dog",
        "about:zo": "dog cold",
        "kind:claim -about:zoe": "cat cold",
        'source:"call 1"': "dog",
        "source:call": "dog cat cold",
        "source:s12": "cat cold",
        "agent:scribe": "dog",
        "agent:two": "cat cold",
        "kind:event": "cold",
        "kind:regards": "cold",
        "dog status:retracted": "cat",
        "dog status:current": "dog",
        "kind:claim rating:b": "dog",
        "kind:claim date:2025-05": "dog",
        "kind:claim before:2026": "dog",
        "kind:claim after:2025-05-31": "cat cold",
        "adopted about: - OR": "dog",
    }.items(),
)
def test_the_syntax(text, wanted):
    assert KENNEL.graph.keys(Query.parse(text).mask(KENNEL)) == wanted.split()


@given(st.lists(st.sampled_from([*'-" :“ß\u0301\0', "OR", "about:", "date:", "rating:", "2023", "-13", "b"])))
def test_any_text_is_a_query(pieces):
    assert len(Query.parse("".join(pieces)).mask(KENNEL)) == len(KENNEL.graph)


def test_a_value_that_a_field_cannot_take_is_explained():
    assert "such as 2023" in Query.parse("date:2023-13").advice
    assert not Query.parse("date:2023-12 turn:4").advice


def test_a_field_name_before_a_space_is_a_word_like_any_other():
    assert Query.parse("Status: Open").sought() == ["status:", "open"]
    assert Query.parse("open status: ").sought() == ["open"]


def test_a_name_puts_its_entity_first():
    query, graph = Query.parse("zoe"), KENNEL.graph
    assert graph.keys(query.named_first(graph, np.flatnonzero(query.mask(KENNEL)))) == ["zoe", "zoey", "dog"]


def test_matches_are_found_in_the_text_as_it_is_written():
    text = "Straße: Zoe\u0308 and  ZOË"
    assert [text[a:b] for a, b in spans_of(text, ["strasse", "and zoe"])] == ["Straße", "and  ZOË"]
