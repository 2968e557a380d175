"""A page belongs to one memory, wherever that memory is kept."""

import shutil
from pathlib import Path

import frontmatter
import pytest

from engramscope import api
from tests.support.correcting import do
from tests.support.memories import CaseFileMemory
from tests.support.sketch import Sketch
from tests.wiki.memories import depot, export, snapshot


def sketch(text, **properties):
    """Every such memory has the same ids and times, and differs in one claim."""
    shared = Sketch().source("log").entity("ada", name="Ada").claim("c2", "log", content="Ada is on call.")
    return shared.claim("c1", "log", content=text, **properties).link("c1", "CONCERNS", "ada")


@pytest.fixture
def travel(tmp_path):
    (tmp_path / "travel").mkdir()
    return sketch("The flight leaves at nine.").into(CaseFileMemory(tmp_path / "travel"))


@pytest.fixture
def ops(store):
    return sketch("The pager is muted.").into(store)


@pytest.mark.parametrize("folders", [("Ops", "Travel"), ("", "")])
def test_each_memory_refreshes_only_its_own_pages(store, ops, travel, vault, folders):
    (vault / ".obsidian").mkdir(parents=True)
    stored = store.dump(), store.journal_actions()
    export(ops, vault / folders[0])
    pager = vault / folders[0] / "concepts/The pager is muted.md"
    pager.write_text(pager.read_text("utf-8") + "My note.\n", "utf-8")
    first = snapshot(vault)
    assert export(travel, vault / folders[1]).written == 5
    assert first.items() <= snapshot(vault).items()
    assert (store.dump(), store.journal_actions()) == stored
    both = snapshot(vault)
    do(ops, "contest", "c1")
    assert export(ops, vault / folders[0]).kept_files == []
    assert export(travel, vault / folders[1]).written == 0
    after = snapshot(vault)
    assert after.keys() == both.keys()
    assert all(after[file] == both[file] for file in both.keys() - first.keys())
    assert frontmatter.load(pager)["status"] == "contested"
    assert pager.read_text("utf-8").endswith("My note.\n")
    assert api.check_vault(vault) == []


def test_pages_follow_their_memory_into_a_snapshot_and_a_renamed_file(ops, travel, vault, tmp_path):
    export(ops, vault)
    export(travel, vault)
    before = snapshot(vault)
    api.snapshot(ops.store, tmp_path / "copy.engram")
    with api.Workspace.open(tmp_path / "copy.engram") as copy:
        assert export(copy, vault).written == 0
        do(copy, "rename_entity", "ada", name="Ada Byron")
        do(copy, "merge_claims", "c1", merge_with=["c2"])
    with api.Workspace.open((tmp_path / "copy.engram").rename(tmp_path / "renamed.engram")) as renamed:
        export(renamed, vault)
    assert snapshot(vault).keys() == before.keys()
    assert frontmatter.load(vault / "entities/Ada.md")["title"] == "Ada Byron"
    assert frontmatter.load(vault / "entities/Ada (2).md")["title"] == "Ada"


def test_another_programs_edit_does_not_disown_the_pages(store, ops, vault):
    export(ops, vault)
    before = snapshot(vault)
    store.tamper("c1", content="The pager is loud.")
    export(ops, vault)
    assert snapshot(vault).keys() == before.keys()
    assert frontmatter.load(vault / "concepts/The pager is muted.md")["title"] == "The pager is loud."


def test_another_memory_at_the_same_address_gets_pages_of_its_own(store, ops, vault):
    export(ops, vault)
    before = snapshot(vault)
    store.clear()
    export(sketch("The flight leaves at nine.", created_at="2026-05-01T00:00:00Z").into(store), vault)
    assert before.items() < snapshot(vault).items()


def test_one_table_imported_twice_is_two_memories(vault, tmp_path):
    (table := tmp_path / "claims.csv").write_text("id,claim,source\nc1,The pager is muted.,Log\n")
    (vault / ".obsidian").mkdir(parents=True)
    for name in ("Ops", "Travel"):
        api.import_files(tmp_path / f"{name}.engram", [table])
        with api.Workspace.open(tmp_path / f"{name}.engram") as workspace:
            assert export(workspace, vault / name).written == 3
    assert len(list(vault.rglob("*.md"))) == 6


@pytest.mark.parametrize("folder", ["Travel", "Ops"])
def test_pages_of_format_1_are_not_taken_for_another_memorys(vault, folder):
    shutil.copytree(Path(__file__).with_name("format-1"), vault / "Ops")
    (vault / ".obsidian").mkdir()
    before, other = snapshot(vault), depot()
    for key in ("weekly", "outage", "habit"):
        other.remove(key)
    other.set("nightly", content="Trains run nightly.", created_at="2026-05-01T00:00:00Z")
    other.export(vault / folder)
    assert before.items() < snapshot(vault).items()
    files = snapshot(vault).keys()
    assert depot().export(vault / "Ops").written == 10
    assert snapshot(vault).keys() == files
