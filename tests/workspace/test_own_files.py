"""The user's own files are private, and survive being unreadable or damaged."""

import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest

from engramscope.atomic_files import write_whole
from engramscope.memory.errors import UserError
from engramscope.profile.folders import config_folder, data_folder, log_folder
from engramscope.profile.scans import load_scan, load_vectors, save_vectors
from engramscope.profile.settings import editing_settings, load_settings
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.files.working_copies import case_file_for
from engramscope.workspace.scanning import Scanner
from engramscope.workspace.workspace import Workspace
from tests.support.memories import DEMO
from tests.support.sketch import small_memory
from tests.support.systems import needs_modes


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(*folders):
    return [path for folder in folders for path in folder.rglob("*") if path.stat().st_mode & 0o077]


@needs_modes
def test_what_holds_a_memory_is_private(tmp_path):
    graph, made = small_memory().write(tmp_path), tmp_path / "made"
    made.mkdir()
    import_files(made / "case.engram", [graph])
    workspace = Workspace.open(made / "case.engram")
    snapshot(workspace.store, made / "snapshot.engram")
    write_whole(made / "report.html", b"Claim a")
    case_file_for(graph)
    with workspace.store.native.writing() as writer:
        writer._sql.execute("DELETE FROM links")
        assert (made / "case.engram-journal").exists()
        assert open_to_others(made, data_folder()) == []


@needs_modes
@pytest.mark.parametrize("folder", [config_folder, data_folder, log_folder])
def test_a_folder_of_an_earlier_release_becomes_private(folder):
    assert folder().stat().st_mode & 0o777 == 0o700
    folder().chmod(0o755)
    assert folder().stat().st_mode & 0o777 == 0o700


def test_settings_that_cannot_be_read_are_left_alone(monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "Permission denied")

    with editing_settings() as settings:
        settings.theme = "dark"
    with monkeypatch.context() as patch:
        # A file's mode would not stop the administrator, as whom tests may run.
        patch.setattr(Path, "read_bytes", refuse)
        assert load_settings().theme == "system"
        with pytest.raises(UserError, match="Permission denied"), editing_settings():
            pass
    assert [path.name for path in config_folder().iterdir()] == ["settings.json"]
    assert load_settings().theme == "dark"


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("pairs", 0, 1, 0), "high"),
        (("pairs", 0, 1, 0), float("nan")),
        (("pairs", 0, 1, 1, 0), None),
        (("pairs", 0, 1, 1, 1), 7),
        (("pairs", 0, 1, 1), "clash"),
        (("pairs", 0, 0, 0), 7),
        (("examined",), "text"),
        (("examined", 0), 7),
    ],
)
def test_a_wrongly_typed_value_in_a_scans_cache_means_a_fresh_scan(case_file, place, value):
    case_file.fill(DEMO)
    rated = case_file.open().load()
    fresh = Scanner("memory").scan(rated)
    assert load_scan("memory").pairs
    (cache,) = data_folder().glob("scan-*.json")
    holder = stored = json.loads(cache.read_text("utf-8"))
    for step in place[:-1]:
        holder = holder[step]
    holder[place[-1]] = value
    cache.write_text(json.dumps(stored), "utf-8")
    assert not load_scan("memory").examined
    assert Scanner("memory").scan(rated) == fresh


def test_wrongly_typed_vectors_are_embedded_again():
    save_vectors("memory", {1: np.ones(3, np.float16)})
    assert list(load_vectors("memory")) == [1]
    save_vectors("memory", {1: np.array(["a", "b"])})
    assert load_vectors("memory") == {}
