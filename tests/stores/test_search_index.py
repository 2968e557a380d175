"""With its index, a search of Neo4j finds exactly what the scan finds."""

import pytest

from engramscope.memory.progress import silent
from engramscope.memory.text import fold
from engramscope.stores.neo4j.search_index import IndexState
from engramscope.stores.protocol import ReadOnly
from tests.support.sketch import Sketch

TEXTS = {
    "Zürich's depot floods": ["zurich", "URIC", "floods depot", "h's"],
    "Zu\u0308rich, decomposed": ["zürich,"],
    "Die Straße ist naß": ["strasse", "asse", "nas"],
    "A ﬁsh and an oﬃce™": ["fish", "ish", "office", "cet"],
    "ØRESUND ŁÓDŹ İstanbul ＷＩＤＥ it’s": ["oresund", "lodz", "istanbul", "wide", "it's"],
    "Москва ΟΔΟΣ": ["МОСК", "οδος"],
    "東京のサーバーは毎晩再起動する": ["再起動", "サーバー"],
    "서울의 창고 राजधानी दिल्ली": ["울의", "दिल्ली"],
    'a/b \\d+ [x-z] (?i) "q" ~1 a&b <1-9> @# ^$ \\': [
        "a/b",
        "\\d+",
        "[x-z]",
        "(?i)",
        '"q"',
        "~1",
        "&",
        "<1-9>",
        "\\",
    ],
    "x" * 250 + "straddling" + "y" * 300: ["straddling"],
    "😀" * 125 + "beyond" + "Pneumonoultramicroscopicsilicovolcanoconiosis": [
        "beyond",
        "microscopicsilicovolcanoconi",
    ],
    "to be AND not": ["be and", "NOT"],
}
ELSEWHERE = ["bobby", "robert", "wiki.example/ops", "secret", "c1", "stranger", "c0 depot"]


@pytest.fixture
def index(neo4j):
    return neo4j.open().store.native.search_index


def found(store, text):
    stages = []
    with store.reading() as reader:
        handles = reader.search(fold(text).split(), 100, lambda stage, _: stages.append(stage))
    return sorted(handles), stages[0]


@pytest.mark.slow
@pytest.mark.clears_plans
def test_the_index_finds_what_the_scan_finds(neo4j, index):
    sketch = (
        Sketch().entity("e", name="Robert", aliases=["Bob", "Bobby"]).node("x", ["Person"], name="Stranger")
    )
    sketch.source("s", ref="https://wiki.example/ops").claim("w", content="", withheld_content="Secret")
    for number, text in enumerate(TEXTS):
        sketch.claim(f"c{number}", content=text)
    store = sketch.into(neo4j).store
    searches = [*(each for several in TEXTS.values() for each in several), *ELSEWHERE]
    scanned = {text: found(store, text)[0] for text in searches}
    assert [text for text in searches if not scanned[text]] == []

    index.create(silent)
    assert {text: found(store, text) for text in searches} == {
        text: (handles, "Searching the index") for text, handles in scanned.items()
    }
    assert found(store, "zurich absent")[0] == found(store, "straddled")[0] == []
    neo4j.tamper("c0", content="Written afterwards")
    assert len(found(store, "afterward")[0]) == 1


def test_no_index_is_made_or_dropped_read_only(neo4j, index):
    with pytest.raises(ReadOnly):
        neo4j.open(read_only=True).store.native.search_index.create()
    assert index.state() is IndexState.ABSENT
