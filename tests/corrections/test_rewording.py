"""Changing words without changing evidence: rewording a claim, reusing a source, and renaming an entity."""

import pytest

from tests.support.correcting import do, refusal, undo
from tests.support.sketch import Sketch


@pytest.fixture
def workspace(memory):
    return (
        Sketch()
        .source("call", "C", citation=None, ref="Call with Ada")
        .source("log", "B")
        .source("forged", "A", status="retracted")
        .claim("one", "call", column_turn="D1:3", ingested_at="2025-01-01T00:00:00Z")
        .claim("two", "call", "log")
        .entity("ada", name="Ada", aliases=["A. Vale"])
        .link("ada", "PARTICIPATED_IN", "one")
        .into(memory)
    )


def replaced(workspace, key, **payload):
    """The new claim's grade and neighbours, and how many nodes the memory gained."""
    before = workspace.load()
    do(workspace, "replace", key, content="Reworded", **payload)
    rated = workspace.load()
    (row,) = (rated.graph.nodes.text == "Reworded").nonzero()[0]
    near = set(rated.graph.keys(rated.graph.touching()[row])) & before.graph.rows.keys()
    return rated.grade(row), near, len(rated.graph) - len(before.graph)


@pytest.mark.parametrize(
    "payload",
    [
        {"keep_sources": True},
        {"source_id": "call"},
        {"source": {"citation": "Call with Ada"}, "confidence_hint": "F"},
    ],
)
def test_a_rewording_keeps_the_rating_and_makes_no_source(workspace, memory, payload):
    untouched = memory.dump()
    assert replaced(workspace, "one", **payload) == ("C3", {"call", "ada"}, 1)
    graph = workspace.rated.graph
    (new,) = graph.keys(graph.nodes.text == "Reworded")
    assert memory.stored(new)["column_turn"] == "D1:3"
    assert graph.nodes.learned[graph.rows[new]] == graph.nodes.learned[graph.rows["one"]]
    undo(workspace)
    assert memory.dump() == untouched


@pytest.mark.parametrize(
    ("payload", "outcome"),
    [
        ({"keep_sources": True}, ({"call", "log"}, 1)),
        ({"source": {"citation": "Source log"}}, ({"log"}, 1)),
        ({"source": {"citation": "Another"}}, (set(), 2)),
        ({}, (set(), 2)),
    ],
)
def test_a_replacement_has_only_the_sources_asked_for(workspace, payload, outcome):
    assert replaced(workspace, "two", **payload)[1:] == outcome


def test_a_source_that_exists_is_linked_once_and_only_while_it_stands(workspace, memory):
    do(workspace, "add_source", "one", source_id="log")
    assert len(memory.stored_links("one", "SOURCED_FROM", "log")) == 1
    for code, action, payload in (
        ("already_linked", "add_source", {"source_id": "log"}),
        ("invalid_status", "add_source", {"source_id": "forged"}),
        ("invalid_target", "add_source", {"source_id": "ada"}),
        ("validation_error", "add_source", {"source_id": "log", "confidence_hint": "A"}),
        ("validation_error", "replace", {"content": "x", "keep_sources": True, "source_id": "log"}),
    ):
        assert refusal(workspace, action, "one", **payload).error_code == code


def test_a_renamed_entity_keeps_its_old_name_as_an_alias_unless_told_not_to(workspace, memory):
    untouched = memory.dump()
    assert do(workspace, "rename_entity", "ada", name="A. Vale").summary == "Rename “Ada” to “A. Vale”"
    assert (memory.stored("ada")["name"], memory.stored("ada")["aliases"]) == ("A. Vale", ["Ada"])
    assert refusal(workspace, "rename_entity", "ada", name="A. Vale ").error_code == "unchanged"
    do(workspace, "rename_entity", "ada", name="Ada Vale", keep_alias=False)
    assert memory.stored("ada")["aliases"] == ["Ada"]
    undo(workspace)
    undo(workspace)
    assert memory.dump() == untouched
