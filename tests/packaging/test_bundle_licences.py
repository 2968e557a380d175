"""The checks that stop a bundle from being built with the wrong licences, or without them."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import numpy
import pytest
import shiboken6

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("dpkg-query"), reason="Bundles are built on Debian."),
]
ROOT = Path(__file__).parents[2]


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    monkeypatch.syspath_prepend(ROOT / "packaging/bundle")
    return importlib.import_module


def entries(*sources):
    return [(Path(source).name, str(source), "DATA") for source in sources]


@pytest.mark.long
def test_each_file_brings_its_owners_licence(recipe, tmp_path):
    sources = numpy.__file__, shiboken6.__file__, json.__file__, shutil.which("tar")
    recipe("notices").write_notices(entries(*sources), tmp_path)
    licences = tmp_path / "licences"
    assert {each.name for each in licences.iterdir()} == {"numpy", "shiboken6", "python", "tar"}
    assert "NumPy Developers" in (licences / "numpy/LICENSE.txt").read_text("utf-8")
    assert "LESSER GENERAL PUBLIC" in (licences / "shiboken6/LGPL-3.0.txt").read_text("utf-8")
    assert f"numpy {numpy.__version__}" in (tmp_path / "THIRD-PARTY-NOTICES.txt").read_text("utf-8")


@pytest.mark.long
def test_every_package_that_the_program_needs_has_a_licence_text(recipe):
    licensed = {owner.name for owner in recipe("notices")._python_packages().values() if owner.texts}
    assert recipe("installation").required_packages() - licensed == set()


def test_a_package_without_licence_text_stops_the_build(recipe, tmp_path, monkeypatch):
    notices = recipe("notices")
    about = tmp_path / "bare-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: bare\nVersion: 1.0\nLicense: MIT\n")
    (about / "RECORD").write_text("bare.py,,\n")
    (tmp_path / "bare.py").touch()
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    monkeypatch.setattr(notices, "_python_packages", notices._python_packages.__wrapped__)
    with pytest.raises(SystemExit, match="no licence text for bare"):
        notices.write_notices(entries(tmp_path / "bare.py"), tmp_path)


def test_a_file_of_unknown_origin_stops_the_build(recipe, tmp_path, monkeypatch):
    # Listing every installed file takes seconds, and none of them is this one.
    monkeypatch.setattr(recipe("notices"), "_python_packages", dict)
    with pytest.raises(SystemExit, match="its licence is unknown"):
        recipe("notices").write_notices(entries(tmp_path / "libstray.so"), tmp_path)


@pytest.mark.parametrize(
    "name", ["PySide6/Qt/lib/libQt6VirtualKeyboard.so.6", "libreadline.so.8", "igraph/_igraph.abi3.so"]
)
def test_what_only_the_gpl_allows_stops_the_build(recipe, name):
    with pytest.raises(SystemExit, match="GPL"):
        recipe("trimming").refuse_gpl([name])
