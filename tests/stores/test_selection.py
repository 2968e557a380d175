import math

import pytest

from engramscope.memory.times import parse_time
from engramscope.stores.selection import Selection

NAMES = ("name", "group", "tags", "at")


@pytest.fixture
def store(memory):
    def node(label, name, day, **more):
        return frozenset([label]), {"name": name, "at": parse_time(f"2026-01-0{day}T00:00:00Z"), **more}

    store = memory.open().store.native
    with store.writing() as writer:
        ann, bo, cy, _ = writer.create_nodes(
            [
                node("Person", "Ann Müller", 1, group="a", tags=["x", "y"], vector=[0.5, math.nan]),
                node("Person", "Bo", 3, group="a", tags=["y"]),
                node("Person", "Cy", 2, group="b"),
                node("Personal", "Bo", 4),
            ]
        )
        writer.create_links([(ann, "KNOWS", bo, {"name": "old"}), (bo, "KNOWS", cy, {"name": "new"})])
        writer.create_links([(cy, "LIKES", cy, {"name": "self"})])
    return store


def test_each_condition_selects_alike_on_both_stores(store):
    def names(**conditions):
        return [n.properties["name"] for n in reader.select_nodes(Selection("Person", NAMES, **conditions))]

    def links(label, **conditions):
        return sorted(
            e.properties["name"] for e in reader.select_links(Selection(label, NAMES, **conditions))
        )

    with store.reading() as reader:
        assert names(equal=("group", "b")) == ["Cy"]
        assert names(among=("name", ["Bo", "Di"])) == ["Bo"]
        assert names(listing=("tags", ["x", "z"])) == ["Ann Müller"]
        assert names(containing=("name", ["n müll"])) == ["Ann Müller"]
        assert names(words=(["name", "tags"], ["muller", "x"])) == ["Ann Müller"]
        assert names(beyond=["name", "group", "at"]) == ["Ann Müller", "Bo"]
        assert names(newest="at", most=2) == ["Bo", "Cy"]
        (ann,) = reader.select_nodes(Selection("Person", NAMES, listing=("tags", ["x"])))
        assert ann.properties.keys() == set(NAMES)
        assert ann.properties["at"] == parse_time("2026-01-01T00:00:00Z")
        (cy,) = reader.select_nodes(Selection("", NAMES, among=("name", ["Cy"])))
        assert names(handles=[cy.handle]) == ["Cy"]
        assert links("", touching=[cy.handle]) == ["new", "self"]
        assert links("KNOWS", touching=[ann.handle, cy.handle]) == ["new", "old"]
        assert reader.tally(Selection("KNOWS"), of_links=True) == 2
        assert reader.tally(Selection("Person", NAMES, equal=("group", "a")), of_links=False) == 2


@pytest.mark.parametrize(
    ("conditions", "people", "tags"),
    [
        ({"equal": ("group", "a")}, 2, 3),
        ({"among": ("name", ["Bo", "Cy"])}, 2, 1),
        ({"listing": ("tags", ["x"])}, 1, 2),
        ({"containing": ("name", ["ann"])}, 1, 2),
        ({"words": (["name"], ["muller"])}, 1, 2),
        ({"newest": "at", "most": 1}, 1, 1),
        ({"among": ("name", ["Bo", "x"]), "listing": ("tags", ["x", "z"])}, 0, 0),
        ({"among": ("group", ["a", "y"]), "listing": ("tags", ["x"])}, 1, 2),
    ],
)
def test_a_tally_obeys_each_condition(store, conditions, people, tags):
    with store.reading() as reader:
        wanted = Selection("Person", **conditions)
        assert reader.tally(wanted, of_links=False) == people
        assert reader.tally(wanted, of_links=False, items="tags") == tags


def test_two_conditions_do_not_share_their_values():
    wanted = Selection(among=("name", ["Bo"]), listing=("tags", ["x"]))
    assert wanted.matches({"name": "Bo", "tags": ["x"]})
    assert not wanted.matches({"name": "x", "tags": ["Bo"]})


def test_a_property_may_be_asked_for_twice(store):
    twice = ("name", "name")
    with store.reading() as reader:
        (node,) = reader.select_nodes(Selection("Personal", twice))
        (link,) = reader.select_links(Selection("LIKES", twice))
    assert (node.properties, link.properties) == ({"name": "Bo"}, {"name": "self"})
