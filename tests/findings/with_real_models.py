"""The meaning extra, with the published models. `make test-meaning` runs this; `make test` does not."""

import json
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

from engramscope.agents.mcp.tools import MemoryTools
from engramscope.cli.main import main
from engramscope.memory.errors import UserError
from engramscope.ui.llm import commands as command
from engramscope.workspace import meaning as models
from engramscope.workspace.meaning import EMBEDDER, JUDGE, Meaning
from engramscope.workspace.scanning import Scanner
from tests.support.correcting import do
from tests.support.sketch import Sketch

TEXTS = {
    "twelve": "Berth 12 is closed.",
    "thirteen": "Berth 13 is closed.",
    "gave": "Maria donated her old van to the shelter.",
    "gives": "Maria donates her old van to a shelter.",
    "dog": "The depot's brown guard dog chased the yard's old grey cat.",
    "cat": "The depot's old grey cat chased the yard's brown guard dog.",
    "open": "The north gate is open.",
    "closed": "The north gate is closed.",
    "car": "Ann bought a new automobile.",
    "soup": "Bo cooked leek soup for the neighbours.",
}


@pytest.fixture
def workspace(case_file):
    sketch = Sketch().source("book")
    for key, text in TEXTS.items():
        sketch.claim(key, "book", content=text)
    return sketch.into(case_file)


def worthwhile(findings):
    return {(finding.kind, *finding.ids) for finding in findings if finding.is_worthwhile}


def test_the_model_drops_a_false_repeat_and_keeps_what_is_true(workspace, case_file, capsys):
    by_words = worthwhile(Scanner(workspace.store.address).scan(workspace.rated))
    with pytest.raises(SystemExit) as stop:
        main(["scan", case_file.target, "--meaning", "--json"])
    assert stop.value.code == 0
    printed = json.loads(capsys.readouterr().out)
    found = {(each["kind"], *each["ids"]) for each in printed if each["worthwhile"]}
    assert found == {("conflict", "closed", "open"), ("repeat", "gave", "gives")}
    assert by_words - found == {("repeat", "cat", "dog")}
    assert not any("twelve" in each["ids"] for each in printed)
    assert worthwhile(Scanner(workspace.store.address).scan(workspace.rated)) == by_words


def test_a_second_scan_needs_no_model(workspace, monkeypatch):
    address = workspace.store.address
    first = Scanner(address).scan(workspace.rated, meaning=Meaning(address))
    monkeypatch.delattr(models, "_model")
    assert Scanner(address).scan(workspace.rated, meaning=Meaning(address)) == first


def test_recall_finds_a_synonym_until_it_is_retracted(workspace):
    def recalled(tools):
        return [each.id for each in tools.get_memory({"query": "Who has a car?"}, "agent").memories]

    tools = MemoryTools(workspace.store, meaning=Meaning(workspace.store.address))
    assert (recalled(MemoryTools(workspace.store)), recalled(tools)) == ([], ["car"])
    do(workspace, "retract", "car")
    assert recalled(tools) == []


def test_the_models_load_from_a_folder(workspace, tmp_path, monkeypatch):
    address = workspace.store.address
    expected = Scanner(address).scan(workspace.rated, meaning=Meaning(address))
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(UserError, match="holds no model"):
        Meaning(address)
    for name in (EMBEDDER, JUDGE):
        (tmp_path / name.partition("/")[2]).symlink_to(
            Path(try_to_load_from_cache(name, "config.json")).parent
        )
    assert Scanner("elsewhere").scan(workspace.rated, meaning=Meaning("elsewhere")) == expected


def test_the_window_asks_first_then_scans_and_searches_by_meaning(workspace, case_file, analyst, monkeypatch):
    # The window's short waits then need not cover loading the models.
    Scanner("warm").scan(workspace.rated, meaning=Meaning("warm"))
    monkeypatch.setattr(command, "needs_download", lambda: True)
    analyst.open(case_file)
    analyst.command("Compare by meaning")
    assert "huggingface.co" in analyst.read(analyst.dialog)
    assert not analyst.bench.session.scan.meaning
    analyst.click_button(analyst.dialog, "Download")
    analyst.settle()
    assert ("conflict", "closed", "open") in worthwhile(analyst.bench.session.scan.findings)

    analyst.restart()
    analyst.open(case_file)
    analyst.settle()
    assert analyst.bench.session.scan.meaning
    for search, shown in (("vehicle", {"car"}), ("vehicle -soup", set())):
        analyst.state.change_filters(search=search)
        analyst.settle()
        assert set(analyst.shown()) == shown
