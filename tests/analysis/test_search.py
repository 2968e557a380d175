from hypothesis import given
from hypothesis import strategies as st

from engramscope.analysis.search import SHORTEST_PART_OF_AN_ID, SearchIndex
from tests.support.sketch import Sketch

TEXTS = {"ab": "ba", "abababab": "b", "bbbbbba": "aab aaabbb", "a": "abababa bb"}


@given(st.lists(st.text("ab ", max_size=9), max_size=12))
def test_earlier_searches_never_change_an_answer(queries):
    sketch = Sketch()
    for key, text in TEXTS.items():
        sketch.claim(key, content=text)
    graph = sketch.rated().graph
    index = SearchIndex(graph.nodes)

    def holds(key, word):
        return word in TEXTS[key] or word == key or (len(word) >= SHORTEST_PART_OF_AN_ID and word in key)

    for typed in (query[:end] for query in queries for end in range(len(query) + 1)):
        expected = [key for key in TEXTS if all(holds(key, word) for word in typed.split())]
        assert graph.keys(index.matches(typed)) == expected
