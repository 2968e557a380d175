import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from engramscope.memory.errors import Cancelled, UserError
from engramscope.wiki import check_vault, write_export
from tests.support.systems import link, needs_modes
from tests.wiki.memories import edit, files_by_id, page, snapshot

EXPORT_AND_REPORT = """
import sys, pathlib
from engramscope.memory.errors import UserError
from tests.wiki.memories import demo
vault = pathlib.Path(sys.argv[1])
try:
    demo().export(vault)
except UserError as error:
    print(error)
for file in vault.rglob("*"):
    assert file.is_dir() or file.read_text("utf-8").endswith("%%\\n"), file
"""


def texts(vault):
    return {file.relative_to(vault): content for file, (content, _) in snapshot(vault).items()}


def test_files_that_we_did_not_write_are_never_touched(memory, vault):
    for name in (
        "concepts/BACKUPS RUN NIGHTLY.md",
        "synthesis/Memory.canvas",
        "Claims.base",
        ".obsidian/graph.json",
    ):
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / name).write_text("Mine")
    (vault / "Lookalike.md").write_text("---\nmemory_id: nightly\n---\nOn engramscope")
    before = snapshot(vault)
    memory.export(vault)
    assert before.items() <= snapshot(vault).items()
    assert files_by_id(vault)["nightly"].name == "Backups run nightly (2).md"
    assert check_vault(vault) == []


def test_a_subfolder_shares_names_and_pages_with_its_vault(memory, vault):
    (vault / ".obsidian").mkdir(parents=True)
    (vault / "Backup log.md").write_text("Mine")
    folder = vault / "agents" / "memory"
    memory.export(folder)
    assert files_by_id(vault)["log"] == folder / "sources" / "Backup log (2).md"
    assert not (folder / ".obsidian").exists()
    assert '"agents/memory/sources/Forum post.md"' in (folder / "synthesis/Memory.canvas").read_text("utf-8")
    files_by_id(vault)["forum"].rename(vault / "Forum post.md")
    memory.set("forum", reliability="A")
    assert Path("../../Forum post.md") in [item.path for item in memory.plan(folder).pages]
    memory.export(folder)
    assert (files_by_id(vault)["forum"].parent, page(vault, "forum")["rating"]) == (vault, "A")
    assert check_vault(folder) == []


def test_a_folder_that_differs_only_by_case_is_reused(memory, vault):
    (vault / "Sources").mkdir(parents=True)
    memory.export(vault)
    assert files_by_id(vault)["log"].parent.name == "Sources"


def test_changes_between_plan_and_write_are_kept(memory, exported):
    memory.set("nightly", status="contested")
    memory.add("new", "Fact", "Brand new")
    plan, files = memory.plan(exported), files_by_id(exported)
    edit(files["nightly"], "lang:", "mine: 1\nlang:")
    files["depot"].rename(exported / "Moved.md")
    (exported / "concepts" / "Brand new.md").write_text("Mine")
    assert write_export(plan).kept == 3
    assert page(exported, "nightly")["mine"] == 1
    assert (exported / "concepts" / "Brand new.md").read_text("utf-8") == "Mine"
    assert not files["depot"].exists()


def test_one_invalid_page_stops_all_writing(memory, vault):
    plan = memory.plan(vault)
    flawed = replace(plan.pages[-1], problems=("A link leads to no file.",))
    with pytest.raises(UserError, match="Nothing was written"):
        write_export(replace(plan, pages=(*plan.pages[:-1], flawed)))
    assert not vault.exists()


def test_an_interrupted_export_finishes_on_the_next_run(memory, vault, tmp_path):
    for number in range(80):
        memory.add(f"c{number}", "Fact", "The same words")
        memory.link(f"c{number}", "SOURCED_FROM", "log")

    def cancel_halfway(_stage, fraction):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled, match="after 50 pages"):
        write_export(memory.plan(vault), cancel_halfway)
    (vault / "concepts" / ".engramscope-0123456789ab.tmp").write_text("Left by a killed export")
    assert memory.export(vault).unchanged == 50
    memory.export(tmp_path / "whole")
    assert texts(vault) == texts(tmp_path / "whole")


def test_a_failed_write_leaves_the_old_page_whole(memory, exported, monkeypatch):
    def fail(_descriptor):
        raise OSError(5, "Input/output error")

    before = snapshot(exported)
    memory.set("nightly", status="contested")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(UserError, match="Input/output error"):
        memory.export(exported)
    assert snapshot(exported) == before


def test_a_file_system_without_hard_links_works(memory, vault, monkeypatch):
    def refuse(*_paths):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert memory.export(vault).written == 10


@needs_modes
def test_a_vaults_new_pages_and_folders_are_private(exported):
    made = [path for path in exported.rglob("*") if ".obsidian" not in path.parts]
    assert {path.stat().st_mode & 0o777 for path in made} == {0o600, 0o700}


@needs_modes
def test_a_refreshed_page_keeps_its_permissions(memory, exported):
    file = files_by_id(exported)["nightly"]
    file.chmod(0o640)
    memory.set("nightly", status="contested")
    memory.export(exported)
    assert file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("after_planning", [False, True])
def test_a_linked_folder_is_refused(memory, vault, tmp_path, after_planning):
    outside = tmp_path / "outside"
    outside.mkdir()
    vault.mkdir()
    plan = memory.plan(vault) if after_planning else None
    link(vault / "concepts", outside)
    with pytest.raises(UserError, match="out of the vault"):
        write_export(plan or memory.plan(vault))
    assert not list(outside.iterdir())


def test_linked_files_and_settings_are_not_written_through(memory, vault, tmp_path):
    outside = tmp_path / "outside"
    memory.export(outside)
    (outside / ".obsidian" / "graph.json").unlink()
    (vault / "sources").mkdir(parents=True)
    link(vault / "sources" / "Backup log.md", outside / "sources" / "Backup log.md")
    link(vault / "sources" / "Forum post.md", outside / "absent.md")
    link(vault / ".obsidian", outside / ".obsidian")
    before = snapshot(outside)
    memory.set("log", reliability="A")
    assert memory.export(vault).written == 10
    assert snapshot(outside) == before


@pytest.mark.parametrize(("file", "target"), [("vault", "vault"), ("vault", "vault/below"), ("sources", ".")])
def test_a_file_in_place_of_a_folder_gets_a_sentence(memory, tmp_path, file, target):
    (tmp_path / file).write_text("Mine")
    with pytest.raises(UserError, match="folder"):
        memory.plan(tmp_path / target)


@pytest.mark.parametrize(("mount_options", "cause"), [("ro", "is read-only"), ("size=64k", "is full")])
def test_a_read_only_or_full_disk_gets_a_sentence(tmp_path, mount_options, cause):
    """On a real file system, mounted where only the child process sees it. Root ignores chmod."""
    mounted = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'mount -t tmpfs -o {mount_options} none "$0" && exec "$@"',
        tmp_path,
    ]
    if sys.platform != "linux" or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("needs Linux with user namespaces")
    command = [*mounted, sys.executable, "-c", EXPORT_AND_REPORT, tmp_path]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=Path(__file__).parents[2])
    assert run.returncode == 0, run.stderr
    assert cause in run.stdout
