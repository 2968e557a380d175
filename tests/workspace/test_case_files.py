"""A new case file appears whole, and never in the place of another."""

import os
import subprocess
import sys

import pytest

from engramscope.memory.errors import UserError
from engramscope.workspace.files.case_files import new_case_file
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import do, statuses
from tests.support.sketch import Sketch

DIES_HALFWAY = """
import os, sys
from pathlib import Path
from engramscope.workspace.files.case_files import new_case_file

with new_case_file(Path(sys.argv[1])) as store, store.writing() as writer:
    writer.create_nodes([(frozenset(), {})])
    os._exit(0)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "cases").mkdir()
    return tmp_path / "cases"


def overtaking(path, scratch):
    """A Progress during whose first call somebody else makes the file and corrects it."""

    def progress(stage, fraction):
        if not path.exists():
            import_files(path, [Sketch().claim("theirs").write(scratch)])
            with Workspace.open(path) as workspace:
                do(workspace, "retract", "theirs")

    return progress


def test_a_name_that_cannot_be_replaced_is_explained_and_leaves_nothing_behind(folder):
    (taken := folder / "taken.engram").mkdir()
    with pytest.raises(UserError, match="cannot be replaced"), new_case_file(taken, replace=True):
        pass
    assert list(folder.iterdir()) == [taken]


@pytest.mark.parametrize("has_links", [True, False])
def test_an_import_that_is_overtaken_joins_the_file_that_appeared(folder, tmp_path, monkeypatch, has_links):
    def refuse(*paths):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    path, ours = folder / "case.engram", tmp_path / "ours.csv"
    ours.write_text("id,claim\nours,It rains")
    import_files(path, [ours], overtaking(path, tmp_path))
    with Workspace.open(path) as workspace:
        assert [entry.action for entry in workspace.journal().entries] == ["retract", "import"]
        assert (set(workspace.rated.graph.rows), statuses(workspace)) == (
            {"ours", "theirs"},
            {"theirs": "retracted"},
        )
    assert list(folder.iterdir()) == [path]


def test_a_snapshot_that_is_overtaken_is_refused(memory, folder, tmp_path):
    path, source = folder / "case.engram", Sketch().claim("ours").into(memory)
    with pytest.raises(UserError, match="meanwhile, and it was left as it is"):
        snapshot(source.store, path, overtaking(path, tmp_path))
    with Workspace.open(path) as workspace:
        assert statuses(workspace) == {"theirs": "retracted"}
    assert list(folder.iterdir()) == [path]


def test_what_a_killed_run_left_is_cleared_away_and_a_live_runs_is_not(folder):
    (others := folder / ".notes.partial").touch()
    with new_case_file(folder / "live.engram") as live:
        before = set(folder.iterdir())
        subprocess.run([sys.executable, "-c", DIES_HALFWAY, folder / "killed.engram"], check=True)
        assert len(list(folder.glob("*.partial"))) == 3
        with new_case_file(folder / "next.engram"):
            pass
        assert set(folder.glob("*.partial")) == {live.path, others}
        assert before <= set(folder.iterdir())
    import_files(folder / "next.engram", [])
    assert {path.name for path in folder.iterdir()} == {"live.engram", "next.engram", others.name}
