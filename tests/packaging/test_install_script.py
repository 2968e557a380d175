"""The bundle's install.sh, around a stand-in for the program."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The bundle is for Linux.")


@pytest.fixture
def bundle(tmp_path):
    folder = tmp_path / "unpacked"
    shutil.copytree(ROOT / "packaging/bundle/desktop", folder / "desktop")
    shutil.copy(ROOT / "resources/icons/engramscope.svg", folder / "desktop")
    shutil.copy(ROOT / "packaging/bundle/install.sh", folder)
    (folder / "engramscope").write_text("#!/bin/sh\necho bundled\n")
    (folder / "engramscope").chmod(0o755)
    return folder


@pytest.fixture
def user_home(tmp_path):
    folder = tmp_path / "Ann's $ home"
    folder.mkdir()
    return folder


@pytest.fixture
def run(user_home):
    environment = {"HOME": str(user_home), "XDG_DATA_HOME": str(user_home / "data"), "PATH": os.defpath}
    return lambda *words: subprocess.check_output(words, env=environment, encoding="utf-8")


def test_installing_adds_the_command_the_menu_entry_and_the_file_type(bundle, user_home, run):
    run(bundle / "install.sh")
    shutil.rmtree(bundle)
    data = user_home / "data"
    assert run(user_home / ".local/bin/engramscope") == "bundled\n"
    assert run("desktop-file-validate", data / "applications/engramscope.desktop") == ""
    assert (data / "icons/hicolor/scalable/apps/engramscope.svg").is_file()
    assert "application/x-engramscope-case:*.engram" in (data / "mime/globs2").read_text("utf-8")
    assert "x-engramscope-case=engramscope.desktop" in (data / "applications/mimeinfo.cache").read_text(
        "utf-8"
    )


def test_installing_again_leaves_nothing_of_the_earlier_version(bundle, user_home, run):
    installed = user_home / ".local/lib/engramscope"
    run(bundle / "install.sh")
    (installed / "old.so").touch()
    run(bundle / "install.sh")
    run(installed / "install.sh")
    assert sorted(each.name for each in installed.iterdir()) == ["desktop", "engramscope", "install.sh"]


def test_uninstalling_leaves_only_the_users_own_files(bundle, user_home, run):
    own = user_home / "data/engramscope/demo.engram"
    own.parent.mkdir(parents=True)
    own.touch()
    run(bundle / "install.sh")
    run(user_home / ".local/lib/engramscope/install.sh", "--uninstall")
    assert list(user_home.rglob("*engramscope*")) == [own.parent]
    assert own.exists()


def test_the_command_of_another_installation_is_left_alone(bundle, user_home, run):
    from_pip = user_home / ".local/bin/engramscope"
    from_pip.parent.mkdir(parents=True)
    from_pip.write_text("from pip")
    run(bundle / "install.sh")
    run(bundle / "install.sh", "--uninstall")
    assert from_pip.read_text("utf-8") == "from pip"
