"""What only a case file can get wrong."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from engramscope.memory.errors import UserError
from engramscope.stores.casefile.store import CaseFile
from engramscope.workspace.connecting.credentials_file import read_credentials
from engramscope.workspace.files.imports import import_files, kind_of
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.files.working_copies import case_file_for
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import do, is_one_sentence, request
from tests.support.memories import DEMO
from tests.support.sketch import small_memory


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_refused_untouched(path, words):
    before = contents(path.parent)
    for attempt in (lambda: Workspace.open(path).load(), lambda: import_files(path, [DEMO])):
        with pytest.raises(UserError, match=words) as failure:
            attempt()
        assert is_one_sentence(str(failure.value))
    assert contents(path.parent) == before


def test_looking_leaves_every_byte_alone(case_file):
    workspace = small_memory().into(case_file)
    before = contents(case_file.folder)
    workspace.load()
    workspace.journal()
    workspace.correct([request("retract", "a")], dry_run=True)
    assert contents(case_file.folder) == before


@pytest.mark.parametrize("content", [b"", b"Buy milk", b"\x89PNG\r\n\x1a\n" + bytes(200)])
def test_a_file_that_is_no_database(tmp_path, content):
    (tmp_path / "x.engram").write_bytes(content)
    assert_refused_untouched(tmp_path / "x.engram", "is not a case file")


def test_a_folder(tmp_path):
    (tmp_path / "x.engram").mkdir()
    assert_refused_untouched(tmp_path / "x.engram", "cannot be read")


def test_another_programs_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "x.engram")) as connection:
        connection.execute("CREATE TABLE nodes (id)")
    assert_refused_untouched(tmp_path / "x.engram", "another program's SQLite database")


def test_a_newer_format(case_file):
    case_file.sql("PRAGMA user_version = 3")
    assert_refused_untouched(case_file.path, "newer engramscope")


def test_a_file_cut_short(case_file):
    case_file.fill(DEMO)
    case_file.path.write_bytes(case_file.path.read_bytes()[:50_000])
    assert_refused_untouched(case_file.path, "is damaged")


def test_opening_creates_no_file(tmp_path):
    with pytest.raises(UserError, match="There is no file"):
        Workspace.open(tmp_path / "x.engram")
    assert contents(tmp_path) == {}


def test_a_name_that_means_something_in_a_uri(tmp_path):
    path = tmp_path / "50% of #1 & more é.engram"
    import_files(path, [DEMO])
    assert len(Workspace.open(path).load().graph) > 100
    assert list(contents(tmp_path)) == [path.name]


def test_the_journal_cannot_be_edited(case_file):
    do(small_memory().into(case_file), "contest", "a")
    for statement in ("UPDATE journal SET author = 'x'", "DELETE FROM journal"):
        with pytest.raises(sqlite3.IntegrityError, match="never edited"):
            case_file.sql(statement)


def is_locked_for_other_programs(path):
    attempt = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
    return b"locked" in subprocess.run([sys.executable, "-c", attempt, path], capture_output=True).stderr


@pytest.mark.parametrize(
    "look",
    [
        CaseFile,
        kind_of,
        case_file_for,
        read_credentials,
        lambda path: import_files(path.with_name("other.engram"), [path]),
        lambda path: snapshot(Workspace.open(path).store, path.with_name("copy.engram")),
    ],
)
def test_looking_at_a_file_keeps_the_lock_of_a_write_in_progress(case_file, look):
    small_memory().into(case_file)
    with CaseFile(case_file.path).writing():
        with suppress(UserError):
            look(case_file.path)
        assert is_locked_for_other_programs(case_file.path)
    assert not is_locked_for_other_programs(case_file.path)
