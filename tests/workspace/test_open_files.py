"""Windows lets nobody replace or delete a file that another program has open."""

import errno
import os
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from engramscope import atomic_files
from engramscope.atomic_files import write_if_unchanged, write_whole
from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.operations.erase import ErasureRequest, plan_erasure
from engramscope.workspace.erasing import erase, finish_erasures
from tests.support.correcting import is_one_sentence
from tests.support.memory_files import MemoryFile
from tests.support.systems import IS_WINDOWS
from tests.wiki.memories import depot, files_by_id

IS_OPEN = "it is open in another program"


@contextmanager
def held_open(path):
    """Other systems have no such rule, so there the two calls are made to fail as they do on Windows."""

    def refusing(call):
        def refuse(*files, **options):
            if path in map(Path, files):
                raise PermissionError(errno.EACCES, "Access is denied")
            return call(*files, **options)

        return refuse

    with path.open("rb"), pytest.MonkeyPatch.context() as patch:
        if not IS_WINDOWS:
            patch.setattr(os, "replace", refusing(os.replace))
            patch.setattr(os, "unlink", refusing(os.unlink))
        yield


def refusal(work):
    with pytest.raises(UserError) as failure:
        work()
    assert is_one_sentence(str(failure.value))
    return str(failure.value)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "report.html").write_bytes(b"Old")
    return tmp_path / "report.html"


def test_an_export_names_the_open_page_and_writes_the_rest(tmp_path):
    memory, vault = depot(), tmp_path / "vault"
    memory.export(vault)
    pages = files_by_id(vault)
    memory.set("log", reliability="E")
    memory.set("nightly", status="contested")
    with held_open(pages["log"]):
        assert f"{pages['log']} ({IS_OPEN}" in refusal(lambda: memory.export(vault))
    assert [vault / page.path for page in memory.plan(vault).pages if page.state != "unchanged"] == [
        pages["log"]
    ]
    assert not list(vault.rglob("*.tmp"))
    assert memory.export(vault).written == 1


def test_a_write_back_names_the_open_file_and_writes_the_rest(tmp_path):
    (folder := tmp_path / "memory").mkdir()
    first, second = folder / "MEMORY.md", folder / "shop.md"
    for each in (first, second):
        each.write_bytes(b"## Shop\n- Has two servers\n")
    memory = MemoryFile(folder)
    memory.do("retract", "Has two servers")
    with held_open(first):
        assert f"{first} cannot be written: {IS_OPEN}" in refusal(memory.save)
    assert (first.read_bytes(), second.read_bytes()) == (b"## Shop\n- Has two servers\n", b"## Shop\n")
    assert len(memory.save().backups) == 1
    assert first.read_bytes() == b"## Shop\n"


def test_an_erasure_names_the_open_backup_and_deletes_it_later(tmp_path):
    memory = MemoryFile(tmp_path / "MEMORY.md", "## Shop\n- Has two servers\n- Is run by Quillon\n")
    memory.do("retract", "Has two servers")
    (backup,), store = map(Path, memory.save().backups), memory.workspace.store
    preview = plan_erasure(store, ErasureRequest(texts=["Quillon"]), silent)
    with held_open(backup):
        assert f"{backup} cannot be deleted: {IS_OPEN}" in refusal(lambda: erase(store, preview, "me", ""))
    finish_erasures(store)
    assert not backup.exists()


def test_a_single_file_that_stays_open_is_named_and_left_whole(file):
    with held_open(file):
        assert f"{file} cannot be written: {IS_OPEN}" in refusal(lambda: write_whole(file, b"New"))
    assert [each.read_bytes() for each in file.parent.iterdir()] == [b"Old"]


def test_a_file_that_is_open_for_a_moment_is_written(file, monkeypatch):
    with ExitStack() as scanner:
        scanner.enter_context(held_open(file))
        monkeypatch.setattr(atomic_files.time, "sleep", lambda _: scanner.close())
        write_whole(file, b"New")
    assert file.read_bytes() == b"New"


def test_what_the_other_program_writes_meanwhile_is_kept(file, monkeypatch):
    def finish_writing(_seconds):
        file.write_bytes(b"Theirs")
        agent.close()

    with ExitStack() as agent:
        agent.enter_context(held_open(file))
        monkeypatch.setattr(atomic_files.time, "sleep", finish_writing)
        assert not write_if_unchanged(file, b"Ours", b"Old")
    assert [each.read_bytes() for each in file.parent.iterdir()] == [b"Theirs"]


@pytest.mark.skipif(not IS_WINDOWS, reason="Elsewhere a read-only file can be replaced.")
def test_a_read_only_file_is_called_so_and_no_copy_is_left(file):
    file.chmod(0o444)
    with pytest.raises(PermissionError, match="it is read-only"):
        write_if_unchanged(file, b"New", b"Old")
    assert list(file.parent.iterdir()) == [file]
