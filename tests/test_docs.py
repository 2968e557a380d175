"""The manual's links lead somewhere, and its Python runs."""

import re
from pathlib import Path

import pytest

from engramscope import api

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_PAGE = (ROOT / "docs/python.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_exist(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_python_examples_run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", PYTHON_PAGE, re.DOTALL)), {})
    printed = capsys.readouterr().out
    assert "rating='A1'" in printed
    assert "[rule-poisoned]: active → dissolved" in printed
    assert "The dry ice contract ends" in printed
    assert (tmp_path / "vault/synthesis/Alarms.md").exists()


def test_the_public_names_are_those_documented():
    table = PYTHON_PAGE.partition("## The names")[2]
    documented = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE)))
    assert sorted(documented) == sorted(api.__all__)
