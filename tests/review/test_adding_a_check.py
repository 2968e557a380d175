"""The example in docs/architecture.md, saved as one new file, shows everywhere."""

import importlib
import re
import sys
from pathlib import Path

import pytest

from engramscope.cli.main import main
from engramscope.review import checks
from engramscope.review.check import UnderReview
from engramscope.review.registry import all_checks, findings_involving
from tests.support.sketch import Sketch

ARCHITECTURE = Path(__file__).parents[2] / "docs" / "architecture.md"
EXAMPLE = re.search(r"## Adding a check\n.*?```python\n(.*?)```", ARCHITECTURE.read_text("utf-8"), re.DOTALL)[
    1
]


@pytest.fixture
def add_check(tmp_path, monkeypatch):
    folder = tmp_path / "checks"
    folder.mkdir()
    monkeypatch.setattr(checks, "__path__", [*checks.__path__, str(folder)])

    def add(source):
        (folder / "added.py").write_text(source, "utf-8")
        importlib.invalidate_caches()

    yield add
    sys.modules.pop(f"{checks.__name__}.added", None)


@pytest.fixture
def workspace(add_check, case_file):
    add_check(EXAMPLE)
    sketch = Sketch().source("log").claim("fact", "log", content="The pump is running.")
    sketch.claim("gate", "log", content="Is the gate open?").claim(
        "tide", "log", content="When is high tide?"
    )
    return sketch.into(case_file)


def run(*words):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(list(map(str, words)))


def test_the_command_line_and_the_report_have_it(workspace, case_file, capsys, tmp_path):
    run("review", case_file.target)
    assert capsys.readouterr().out.splitlines()[-1].split() == ["2", "questions", "Only", "a", "question"]
    run("report", case_file.target, tmp_path / "audit.html")
    assert "Is the gate open?" in (tmp_path / "audit.html").read_text("utf-8").partition("Only a question")[2]


def test_a_dossier_has_it(workspace):
    graph = workspace.rated.graph
    found = findings_involving(UnderReview(workspace.rated), graph.mask(graph.rows_of(["fact", "tide"])))
    assert list(found) == [("Only a question", [graph.rows["tide"]])]


def test_the_window_lists_it_and_settles_it_with_one_key(workspace, case_file, analyst):
    analyst.open(case_file)
    assert analyst.counts()["Only a question"] == 2
    analyst.press("J")
    assert "Is this worth remembering?" in analyst.read(analyst.bench.disputes)
    analyst.decide("9")
    analyst.decide("0")
    assert [case_file.stored(key)["status"] for key in ("gate", "tide")] == ["retracted", "active"]
    assert analyst.counts()["Only a question"] == 0


def test_an_id_cannot_be_taken_twice(add_check):
    add_check(EXAMPLE.replace('"questions"', '"unsourced"'))
    with pytest.raises(TypeError, match="same id"):
        all_checks()
