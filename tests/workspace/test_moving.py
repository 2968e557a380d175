"""A claim that goes to another entity reads as that entity's, in the memory and in the file."""

import pytest

from engramscope.analysis.dossiers import dossier, subjects
from tests.support.correcting import request
from tests.support.memories import DATA
from tests.support.memory_files import MemoryFile, as_lines, entity, relation

CRACKED = "Pump North: Has a cracked housing"


@pytest.fixture
def pumps(tmp_path):
    return MemoryFile(tmp_path / "memory.jsonl", (DATA / "faults" / "17-wrong-subject.jsonl").read_bytes())


def dossiers(file):
    graph = file.workspace.load().graph
    found = (dossier(graph, subject.row) for subject in subjects(graph))
    return sorted((graph.text(each.entity), [each.wording(row) for row in each.claims]) for each in found)


def in_file(file):
    file.save()
    return sorted((each["name"], each["observations"]) for each in file.records if "name" in each)


def move(file):
    file.do("move_claim", CRACKED, other_id=file.keys["Pump South"])


def split(file):
    links = {"Pump South": [file.keys[CRACKED]]}
    file.do("split_entity", "Pump North", split_into=["Pump North", "Pump South"], links=links)


@pytest.mark.parametrize("correct", [move, split])
def test_an_observation_moves_to_the_entity_that_is_there_and_back(pumps, correct):
    text, keys, before = pumps.text, pumps.keys, dossiers(pumps)
    correct(pumps)
    after = [("Pump North", ["Was serviced in May"]), ("Pump South", ["Has a cracked housing"])]
    assert dossiers(pumps) == after == in_file(pumps)
    assert sorted(pumps.keys.values()) == sorted(keys.values())
    assert not pumps.take_in().skipped
    assert dossiers(pumps) == after
    pumps.undo()
    pumps.save()
    assert (pumps.text, pumps.keys, dossiers(pumps)) == (text, keys, before)


def test_a_split_into_a_new_and_an_existing_name(pumps):
    links = {"Pump South": [pumps.keys[CRACKED]]}
    pumps.do("split_entity", "Pump North", split_into=["Pump West", "Pump South"], links=links)
    assert [(name, len(claims)) for name, claims in dossiers(pumps)] == [("Pump South", 1), ("Pump West", 1)]
    assert in_file(pumps) == [
        ("Pump South", ["Has a cracked housing"]),
        ("Pump West", ["Was serviced in May"]),
    ]


@pytest.mark.parametrize(("old", "ends"), [(None, ("Cy", "Bo")), ("Bo", ("Al", "Cy"))])
def test_either_end_of_a_relation_moves(tmp_path, old, ends):
    records = [*map(entity, ("Al", "Bo", "Cy")), relation("Al", "works_with", "Bo")]
    file = MemoryFile(tmp_path / "memory.jsonl", as_lines(*records))
    file.do("move_claim", "Al works with Bo", other_id=file.keys["Cy"], from_id=file.keys.get(old))
    file.save()
    assert file.records[-1] == relation(ends[0], "works_with", ends[1])


def test_an_item_of_markdown_moves_under_the_other_heading(tmp_path):
    file = MemoryFile(tmp_path / "MEMORY.md", "## Al\n- Has a cat\n- Sings\n\n## Bo\n- Sells ink\n")
    file.do("move_claim", "Has a cat", other_id=file.keys["Bo"])
    file.save()
    assert file.text == "## Al\n- Sings\n\n## Bo\n- Sells ink\n- Has a cat\n"


def test_a_claim_does_not_move_to_where_it_is(pumps):
    wanted = request("move_claim", pumps.keys[CRACKED], other_id=pumps.keys["Pump North"])
    assert pumps.workspace.preview([wanted]).results[0].error_code == "already_linked"
