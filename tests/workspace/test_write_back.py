import json
import random
import stat
from pathlib import Path

import pytest

from engramscope.cli.main import main
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.memory.vocabulary import Family
from engramscope.operations.erase import ErasureRequest, plan_erasure
from engramscope.profile.folders import data_folder
from engramscope.workspace.erasing import erase
from engramscope.workspace.write_back import writing
from tests.support.effort import IS_LONG
from tests.support.memory_files import MemoryFile, as_lines, entity, relation
from tests.support.systems import link, needs_modes

RECORDS = [
    entity("Zoë", "Lives in Oslo", "Has a cat", "Plays chess", version=1),
    entity("Bob", "Sells ink", note={"kept": [1.50]}),
    entity("Robert", "Likes tea", "Sells ink"),
    relation("Zoë", "works_with", "Bob", since=2020),
    relation("Robert", "knows", "Zoë"),
]
LINES = as_lines(*RECORDS)
WHOLE = {
    "entities": [{key: value for key, value in each.items() if key != "type"} for each in RECORDS[:3]],
    "relations": [{key: value for key, value in each.items() if key != "type"} for each in RECORDS[3:]],
}
MARKDOWN = """---
name: notes
---
Kept by the agent.

# Memory

## Zoë
- Lives in Oslo
- Has a cat
  - It is grey
- Plays chess,
  and wins

```sh
- not a claim
```

## Bob
Sells ink

1. Owes us money

| Day    | Drink  |
|--------|--------|
| Monday | Sencha |
| Friday | Oolong |

## Robert ##
* Likes tea
"""
FORMS = {
    "lines.jsonl": LINES.encode(),
    "windows.jsonl": (LINES + "\n\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.jsonl": LINES.encode("utf-16"),
    "escaped.jsonl": "".join(json.dumps(each) + "\n" for each in RECORDS).encode(),
    "pretty.json": json.dumps(WHOLE, indent=2, ensure_ascii=False).encode(),
    "array.json": json.dumps(RECORDS, indent="\t").replace("\n", "\r\n").encode(),
    "keyed.json": json.dumps(
        {**WHOLE, "entities": {each["name"]: {"observations": each["observations"]} for each in RECORDS[:3]}}
    ).encode(),
    "objects.jsonl": as_lines(
        *(entity(each["name"], *({"text": o, "n": 1} for o in each["observations"])) for each in RECORDS[:3])
    ).encode(),
    "notes.md": MARKDOWN.encode(),
    "windows.md": MARKDOWN.replace("\n", "\r\n").encode("utf-8-sig"),
    "entries.md": "Zoë lives in Oslo\n§\nBob sells ink\n\nand pens\n§\nRobert likes tea".encode(),
}


@pytest.fixture
def file(tmp_path):
    return MemoryFile(tmp_path / "memory.jsonl", LINES)


@pytest.fixture
def notes(tmp_path):
    return MemoryFile(tmp_path / "MEMORY.md", MARKDOWN)


def test_each_correction_changes_its_own_words_and_nothing_else(file):
    file.do("retract", "Zoë: Has a cat")
    file.do("contest", "Zoë works with Bob")
    file.do("replace", "Zoë: Lives in Oslo", content="Zoë: Lives in Bergen", keep_sources=True)
    file.do("supersede", "Robert knows Zoë")
    file.do("add_claim", "new", content="Rides a bike")
    file.do("add_link", "new", other_id=file.keys["Bob"], type="CONCERNS")
    planned = file.plan()
    assert (file.text, planned.corrections, planned.lost) == (LINES, 5, [])
    assert {"-Zoë: Has a cat", "+Zoë: Lives in Bergen"} < set(planned.diff.splitlines())

    report = file.save()

    assert file.text == as_lines(
        entity("Zoë", "Lives in Bergen", "Plays chess", version=1),
        entity("Bob", "Sells ink", "Rides a bike", note={"kept": [1.50]}),
        RECORDS[2],
        relation("Zoë", "[CONTESTED] works_with", "Bob", since=2020),
    )
    (backup,) = map(Path, report.backups)
    assert backup.read_bytes() == LINES.encode()
    assert file.take_in().nodes == 0


@needs_modes
def test_the_file_keeps_its_permissions_and_its_backup_is_private(file):
    file.path.chmod(0o640)
    file.do("retract", "Zoë: Has a cat")
    (backup,) = map(Path, file.save().backups)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file.path, backup)] == [0o640, 0o600]
    assert not file.save().written


def test_a_tables_rows_are_corrected_and_come_back_as_they_were(notes):
    notes.do("replace", "Monday | Sencha", content="Monday | Matcha")
    notes.do("retract", "Friday | Oolong")
    notes.save()
    assert notes.text == MARKDOWN.replace("Sencha |\n| Friday | Oolong", "Matcha")
    assert notes.take_in().nodes == 0
    notes.undo()
    notes.undo()
    notes.save()
    assert notes.text == MARKDOWN


def test_a_merge_and_a_rename_reach_the_relations(file):
    file.do("merge_entities", "Bob", merge_with=file.keys["Robert"])
    file.do("rename_entity", "Zoë", name="Zoë Lind")
    assert file.save().corrections == 2
    assert file.records == [
        entity("Zoë Lind", "Lives in Oslo", "Has a cat", "Plays chess", version=1),
        entity("Bob", "Sells ink", "Likes tea", note={"kept": [1.50]}),
        relation("Zoë Lind", "works_with", "Bob", since=2020),
        relation("Bob", "knows", "Zoë Lind"),
    ]


def test_what_the_agent_writes_under_either_name_of_a_renamed_entity_is_that_entitys(file):
    file.do("rename_entity", "Bob", name="Bob Ames")
    file.save()
    records = file.records
    records[1]["observations"].append("Sells pens")
    file.path.write_text(as_lines(*records, entity("Bob", "Is tall")), "utf-8")
    assert file.take_in().nodes == 2
    file.save()
    assert [each["observations"] for each in file.records if "Bob" in each.get("name", "")] == [
        ["Sells ink", "Sells pens", "Is tall"]
    ]


def test_a_split_sends_each_claim_to_its_part(file):
    links = {"Zoë Lind": [file.keys["Zoë: Has a cat"]], "Zoë": [file.keys["Zoë: Plays chess"]]}
    file.do("split_entity", "Zoë", split_into=["Zoë", "Zoë Lind"], links=links)
    assert file.save().corrections == 1
    assert {each["name"]: each["observations"] for each in file.records if "Zoë" in each.get("name", "")} == {
        "Zoë": ["Lives in Oslo", "Plays chess"],
        "Zoë Lind": ["Lives in Oslo", "Has a cat"],
    }


def test_a_replaced_relation_stays_a_relation_if_it_names_two_entities(file):
    file.do("replace", "Zoë works with Bob", content="Zoë manages Robert", keep_sources=True)
    file.do("replace", "Robert knows Zoë", content="Robert knows nobody here", keep_sources=True)
    file.save()
    assert file.records[2:] == [
        entity("Robert", "Likes tea", "Sells ink", "Robert knows nobody here"),
        relation("Zoë", "manages", "Robert", since=2020),
    ]


def test_an_undo_finds_the_place_among_what_the_agent_has_written_since(file):
    file.do("retract", "Zoë: Has a cat")
    file.save()
    file.path.write_text(
        as_lines(entity("Ann"), entity("Zoë", "Is 30", "Lives in Oslo", "Plays chess")), "utf-8"
    )
    file.undo()
    file.save()
    assert file.records == [
        entity("Ann"),
        entity("Zoë", "Is 30", "Lives in Oslo", "Has a cat", "Plays chess"),
    ]


def test_a_marked_line_that_the_agent_deletes_stays_deleted(file):
    file.do("contest", "Zoë: Has a cat")
    file.save()
    file.path.write_text(without := file.text.replace('"[CONTESTED] Has a cat",', ""), "utf-8", newline="")
    file.undo()
    assert not file.save().written
    assert file.text == without


@pytest.mark.parametrize("stale", [LINES, LINES + "\n" + as_lines(entity("Ann", "Is new"))])
def test_a_correction_that_the_file_has_lost_is_named_and_written_again(file, stale):
    file.do("retract", "Zoë: Has a cat")
    file.save()
    file.path.write_bytes(stale.encode())
    file.do("retract", "Zoë: Plays chess")
    report = file.save()
    assert (report.corrections, report.lost) == (2, [file.keys["Zoë: Has a cat"]])
    assert file.text == stale.replace(',"Has a cat","Plays chess"', "")


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_write_that_the_agent_races_is_made_again(file, monkeypatch, moment):
    real, agents = writing.write_if_unchanged, LINES + "\n" + as_lines(entity("Ann", "Is new"))

    def raced(*arguments):
        monkeypatch.setattr(writing, "write_if_unchanged", real)
        is_written = moment == "after" and real(*arguments)
        file.path.write_bytes(agents.encode())
        return is_written or real(*arguments)

    monkeypatch.setattr(writing, "write_if_unchanged", raced)
    file.do("retract", "Zoë: Has a cat")
    file.save()
    assert file.text == agents.replace('"Has a cat",', "")


def test_what_a_fork_has_marked_as_deleted_is_no_correction(tmp_path):
    text = as_lines(entity("Ann", {"text": "Old", "deleted": True}, "[CONTESTED] Is tall"))
    assert not MemoryFile(tmp_path / "fork.jsonl", text).plan().diff


def test_a_link_to_the_file_stays_a_link(file, tmp_path):
    real = file.path.rename(tmp_path / "real.jsonl")
    link(file.path, real)
    file.do("retract", "Zoë: Has a cat")
    file.save()
    assert file.path.is_symlink()
    assert "cat" not in real.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("other.jsonl", as_lines(entity("Ann", "Is new")), "has nothing from"),
        ("t.csv", "claim\nA", "cannot be"),
    ],
)
def test_another_file_is_refused(file, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(UserError, match=cause):
        writing.write_back(file.workspace.store, tmp_path / name)


def test_markdown_keeps_its_shape(notes):
    notes.do("retract", "Has a cat")
    notes.do("retract", "Lives in Oslo")
    notes.do("contest", "Plays chess, and wins")
    notes.do("replace", "Sells ink", content="# of inks: 3", keep_sources=True)
    notes.do("merge_entities", "Bob", merge_with=notes.keys["Robert"])
    notes.do("rename_entity", "Zoë", name="Zoë Lind")
    notes.save()
    assert notes.text == (
        MARKDOWN.replace("## Zoë\n- Lives in Oslo\n- Has a cat", "## Zoë Lind\n- (removed)")
        .replace("Plays", "[CONTESTED] Plays")
        .replace("Sells ink", "\\# of inks: 3")
        .replace("## Robert ##\n*", "-")
    )
    assert notes.take_in().nodes == 0


def test_a_folder_is_corrected_in_every_file_that_says_so(tmp_path):
    (folder := tmp_path / "memory").mkdir()
    (folder / "MEMORY.md").write_text("## Shop\n- Has two servers\n- Sells ink\n")
    (folder / "shop.md").write_text("## Shop\n- Has two servers\n")
    (folder / "team.md").write_text("## Team\n- Meets on Mondays\n")
    memory = MemoryFile(folder)
    memory.do("retract", "Has two servers")
    memory.do("add_claim", "new", content="Has five people")
    memory.do("add_link", "new", other_id=memory.keys["Team"], type="CONCERNS")
    assert memory.save().corrections == 2
    assert [each.read_text("utf-8") for each in sorted(folder.iterdir())] == [
        "## Shop\n- Sells ink\n",
        "## Shop\n",
        "## Team\n- Meets on Mondays\n- Has five people\n",
    ]
    assert memory.take_in().nodes == 0


def test_the_same_words_are_corrected_on_each_day_and_in_each_file(tmp_path):
    (folder := tmp_path / "memory").mkdir()
    text = "\ufeff- Sells ink\n# 2026-01-01\n- It rained\n# 2026-01-02\n- It rained\n"
    for name in ("a.md", "b.md"):
        (folder / name).write_text(text, "utf-8")
    memory = MemoryFile(folder)
    memory.do("replace", "Sells ink", content="Sells pens", keep_sources=True)
    graph = memory.workspace.load().graph
    for key in graph.keys(graph.nodes.text == "It rained"):
        memory.do("contest", key)
    memory.save()
    wanted = text.replace("ink", "pens").replace("It", "[CONTESTED] It")
    assert [each.read_text("utf-8") for each in folder.iterdir()] == [wanted, wanted]


def test_what_would_be_misread_is_not_written(tmp_path):
    memory = MemoryFile(tmp_path / "MEMORY.md", text := "- Sells ink\n```\nnever closed\n")
    memory.do("add_claim", "new", content="Sells pens")
    with pytest.raises(UserError, match="misread at “Sells pens”"):
        memory.save()
    assert memory.text == text


def test_the_command_shows_the_diff_and_writes_unless_it_is_a_dry_run(file, capsys):
    def run(*flags):
        with pytest.raises(SystemExit, match="0"):
            main(["write-back", str(file.case), str(file.path), *flags])
        return capsys.readouterr().out

    file.do("retract", "Zoë: Has a cat")
    assert run("--dry-run").endswith("-Zoë: Has a cat\n1 correction has not reached memory.jsonl.\n")
    assert file.text == LINES
    assert json.loads(run("--json"))["written"]
    assert file.text == LINES.replace('"Has a cat",', "")


def erase_from(memory, **what):
    store = memory.workspace.store
    erase(
        store,
        plan_erasure(store, ErasureRequest(what.get("ids", ()), what.get("texts", ()), {}), silent),
        "me",
        "",
    )


def kept_bytes():
    return b"".join(each.read_bytes() for each in (data_folder() / "write-back").rglob("*.*"))


@pytest.mark.parametrize("name", ["escaped.jsonl", "notes.md"])
def test_an_erased_text_leaves_the_file_the_backups_and_the_lines_kept_for_an_undo(tmp_path, name):
    memory = MemoryFile(tmp_path / name, FORMS[name].replace(b"Oslo", b"Qarsten").replace(b"tea", b"Qarsten"))
    before, (first, _) = memory.text, sorted(key for key in memory.keys if "Qarsten" in key)
    step = memory.do("retract", first).sequence
    memory.save()
    assert b"Qarsten" in kept_bytes()

    erase_from(memory, texts=["Qarsten"])

    assert b"Qarsten" not in kept_bytes()
    assert memory.take_in().nodes == 0
    assert "Qarsten" not in memory.save().diff + memory.text + kept_bytes().decode()
    assert memory.take_in().nodes == 0
    memory.undo(step)
    memory.save()
    assert memory.text == before.replace("Qarsten", "(erased)")
    for key in [key for key in memory.keys if "(erased)" in key]:
        memory.do("retract", key)
    memory.save()
    assert "(erased)" not in memory.text


def test_an_erased_entity_leaves_the_file_and_is_not_imported_again(file):
    erase_from(file, ids=[file.keys["Robert"]])
    assert file.take_in().nodes == 0
    assert not file.save().backups
    assert file.text == as_lines(*RECORDS[:2], RECORDS[3])
    assert b"Robert" not in kept_bytes()


@pytest.mark.parametrize("is_markdown", [False, True])
@pytest.mark.parametrize("name", ["Cleo", "Vault (erased)"])
def test_an_added_or_partly_erased_entity_stays_one_and_can_be_corrected(tmp_path, name, is_markdown):
    memory = (
        MemoryFile(tmp_path / "MEMORY.md", "## Vault Kx7q\n- Is cold\n\n## Bob\n- Sells ink\n")
        if is_markdown
        else MemoryFile(
            tmp_path / "memory.jsonl", as_lines(entity("Vault Kx7q", "Is cold"), entity("Bob", "Sells ink"))
        )
    )
    erase_from(memory, texts=["Kx7q"])
    cleo = {"name": "Cleo", "entity_type": "person"}
    memory.workspace.correct([CorrectionRequest(target_id="new", action="add_entity", payload=cleo)])
    memory.do("move_claim", next(text for text in memory.keys if "ink" in text), other_id=memory.keys[name])
    memory.save()
    more = ("- Sells ink", "- Sells ink\n- Sings") if is_markdown else ('"Sells ink"', '"Sells ink","Sings"')
    memory.path.write_text(memory.text.replace(*more), "utf-8")

    assert memory.take_in().nodes == 1
    graph = memory.workspace.load().graph
    assert sorted(graph.nodes.text[graph.is_a(Family.ENTITY)]) == ["Bob", "Cleo", "Vault (erased)"]
    assert not memory.plan().diff
    rename = {"name": "Dora"}
    memory.workspace.correct(
        [CorrectionRequest(target_id=memory.keys[name], action="rename_entity", payload=rename)]
    )
    memory.save()
    assert (memory.text.count("Dora"), memory.text.count("Sings"), memory.text.count("ink")) == (1, 1, 1)
    assert name not in memory.text
    assert memory.take_in().nodes == 0


def test_an_entity_that_was_renamed_in_the_file_is_erased_with_its_lines(file):
    file.do("rename_entity", "Robert", name="Rupert")
    file.save()
    erase_from(file, ids=[file.keys["Rupert"]])
    assert file.take_in().nodes == 0
    file.save()
    assert file.text == as_lines(*RECORDS[:2], RECORDS[3])
    assert not {b"Robert", b"Rupert"} & set(kept_bytes().split(b'"'))


def test_lines_keep_their_ids_when_their_subjects_old_name_is_erased(file):
    file.do("rename_entity", "Robert", name="Rupert")
    file.save()
    erase_from(file, texts=["Robert"])
    file.save()
    assert file.take_in().nodes == 0
    file.do("retract", next(text for text in file.keys if "tea" in text))
    file.save()
    assert file.records[2] == entity("Rupert", "Sells ink")
    assert b"Robert" not in kept_bytes()


def test_the_journal_loses_the_words_that_an_erased_claim_had_before_a_move(file):
    file.do("move_claim", "Robert: Likes tea", other_id=file.keys["Bob"])
    erase_from(file, ids=[file.keys["Bob: Likes tea"]])
    assert b"Likes tea" not in file.case.read_bytes()


def correct_at_random(memory, chance, step):
    graph = memory.workspace.load().graph
    claims, entities = graph.keys(graph.beliefs), graph.keys(graph.is_a(Family.ENTITY))
    claim, other = chance.sample(claims, 2) if len(claims) > 1 else (None, None)
    choices = [("add_claim", f"new{step}", {"content": f"Added {step}"})]
    if claim:
        choices += [
            ("retract", claim, {}),
            ("contest", claim, {}),
            ("replace", claim, {"content": f'Wording "{step}" é', "keep_sources": True}),
            ("merge_claims", claim, {"merge_with": [other]}),
        ]
    if len(entities) > 1:
        one, another = chance.sample(entities, 2)
        choices += [
            ("rename_entity", one, {"name": f"Name {step}"}),
            ("merge_entities", one, {"merge_with": another}),
            ("split_entity", one, {"split_into": [f"Left {step}", f"Right {step}"]}),
        ]
    action, target, payload = chance.choice(choices)
    memory.do(action, target, **payload)


@pytest.mark.parametrize("seed", range(30 if IS_LONG else 1))
@pytest.mark.parametrize("name", FORMS)
def test_any_corrections_once_undone_leave_the_file_byte_for_byte(tmp_path, name, seed):
    memory, chance = MemoryFile(tmp_path / name, FORMS[name]), random.Random(f"{name}{seed}")
    assert not memory.save().written
    for step in range(5):
        correct_at_random(memory, chance, step)
        memory.save()
        assert memory.take_in().nodes == 0
    written = MemoryFile(tmp_path / f"written-{name}", memory.path.read_bytes())
    graph = memory.workspace.load().graph
    for row in graph.beliefs.nonzero()[0]:
        if graph.text(row).startswith(("Added", "Wording")):
            assert any(text.endswith(graph.text(row)) for text in written.keys)
    for _ in range(5):
        memory.undo()
        if chance.random() < 0.5:
            memory.save()
    memory.save()
    assert memory.path.read_bytes() == FORMS[name]
