"""An import does not bring back what was erased."""

import json

import pytest

from tests.support.memory_files import MemoryFile, as_lines, entity
from tests.workspace.test_erasing import erased

SECRET = "zq7Kx9wVt3mPb5"
ROWS = [
    ("Likes tea", "Bob", ""),
    ("Has a flat in the old town", "Bob", ""),
    (f"The door opens with {SECRET}", "Bob", ""),
    ("Rides a bike", "Mara Qarsten", ""),
    ("Sells ink", "Bob", f"Mara Qarsten told us {SECRET}"),
]
FILES = {
    "plain.csv": "claim,entities,note\n" + "\n".join(map(",".join, ROWS)),
    "numbered.csv": "id,claim,entities,note\n" + "\n".join(f"{n},{','.join(r)}" for n, r in enumerate(ROWS)),
    "mem0.json": json.dumps(
        [
            {"id": f"{n:032x}", "memory": text, "entities": name, "note": note, "user_id": "ann"}
            for n, (text, name, note) in enumerate(ROWS)
        ]
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_list_or_table_is_imported_again_without_what_was_erased(tmp_path, name):
    file = MemoryFile(tmp_path / name, FILES[name])
    gone = [file.keys[text] for text in ("Likes tea", "Has a flat in the old town", "Mara Qarsten")]
    erased(file.workspace, ids=gone, texts=[SECRET])
    before = list(file.workspace.dump())

    report = file.take_in()

    assert list(file.workspace.dump()) == before
    assert report.skipped == [f"Left out 5 records of {name} with what was erased from this memory."]
    assert SECRET not in report.model_dump_json()


def test_another_claim_may_have_an_erased_rows_number_or_another_tenants_words(tmp_path):
    file = MemoryFile(tmp_path / "a.csv", "id,claim,user_id\n1,Has a flat in the old town,\n,Likes tea,ann")
    erased(file.workspace, ids=["1"])
    erased(file.workspace, ids=[file.keys["Likes tea"]])
    file.path.write_text("id,claim,user_id,note\n1,The shop opens at nine,,\n,Likes tea,bob,")
    assert file.take_in().skipped == []
    assert file.keys.keys() == {"The shop opens at nine", "Likes tea"}


def test_a_new_row_comes_without_the_erased_words_in_its_other_cells(tmp_path):
    file = MemoryFile(tmp_path / "a.csv", f"claim\nThe door opens with {SECRET}")
    erased(file.workspace, texts=[SECRET])
    file.path.write_text(f"claim,source,note\nSells ink,Mail {SECRET},Key {SECRET}", "utf-8")
    assert file.take_in().nodes == 2
    assert SECRET not in "".join(file.workspace.dump())


def test_a_memory_file_that_holds_only_what_was_erased_brings_nothing_back(tmp_path):
    file = MemoryFile(tmp_path / "memory.jsonl", as_lines(entity("Mara Qarsten", "Rides a bike")))
    erased(file.workspace, ids=[file.keys["Mara Qarsten"]])
    assert file.take_in().nodes == 0
