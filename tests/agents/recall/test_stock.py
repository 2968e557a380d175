"""What a stock EngraMCP would return. The rules are those of its get_memory at commit 329219d."""

import pytest

from engramscope.agents.recall.contract import GetMemoryInput
from engramscope.agents.recall.stock import stock_answer
from tests.support.correcting import do
from tests.support.sketch import Sketch, small_memory


def told(workspace, query, **more):
    with workspace.store.reading() as reader:
        found = stock_answer(reader, GetMemoryInput(query=query, **more))
    return [" ".join(filter(None, [each.key, each.fate, each.way])) for each in found]


@pytest.mark.parametrize(
    ("query", "more", "expected"),
    [
        ("LEDGER", {}, ["new", "old"]),
        ("edge", {}, ["new", "old"]),
        ("ledgers", {}, []),
        ("is it late?", {}, ["new"]),
        ("is", {}, ["new", "old"]),
        ("東京", {}, []),
        ("ledger", {"limit": 1}, ["new"]),
        ("ledger", {"min_confidence": "B2"}, ["old"]),
    ],
)
def test_any_word_matches_inside_a_statement_and_the_latest_comes_first(case_file, query, more, expected):
    sketch = (
        Sketch().claim("old", content="The ledger is in 東京", confidence="A1").entity("e", name="Ledger")
    )
    sketch.claim("new", content="The Ledger is late", updated_at="2026-05-01T00:00:00Z")
    assert told(sketch.into(case_file), query, **more) == expected


def test_what_it_has_reclassified_comes_before_anything_later(memory):
    workspace = Sketch().claim("a").claim("b", updated_at="2026-05-01T00:00:00Z").into(memory)
    memory.tamper("a", updated_at=1000.5)
    assert told(workspace, "claim") == ["a", "b"]


def test_a_retracted_statement_is_told_only_if_it_was_kept_visible(memory):
    workspace = small_memory().link("b", "LEADS_TO", "rival").into(memory)
    do(workspace, "retract", "b", withhold=False)
    do(workspace, "supersede", "a", withhold=False)
    assert {"a superseded", "b retracted", "rival"} == set(told(workspace, "claim"))
    assert told(workspace, "rival") == ["rival", "b retracted in a causal chain"]
    assert told(workspace, "rule") == ["rule dissolved"]
    do(workspace, "retract", "b")
    assert told(workspace, "rival") == ["rival"]


def test_a_contradiction_that_the_engine_links_later_tells_nothing_forgotten(case_file):
    workspace = Sketch().claim("rival").claim("gone").into(case_file)
    do(workspace, "retract", "gone")
    case_file.link("rival", "CONTRADICTS", "gone")
    assert told(workspace, "rival") == ["rival"]


def test_an_open_contradiction_gives_away_text_that_an_earlier_release_left_on_the_node(case_file):
    sketch = Sketch().claim("rival").claim("gone", status="retracted", content="", withheld_content="Secret")
    workspace = sketch.contradiction("rival", "gone").into(case_file)
    assert told(workspace, "rival") == ["rival", "gone retracted as a contradiction"]
