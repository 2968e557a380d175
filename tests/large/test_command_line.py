"""Above the limit, the command line gives the answers that it gives below it."""

import json

import pytest

from engramscope.cli.main import main
from engramscope.workspace.loaded import LIMIT_VARIABLE
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import do
from tests.support.memories import DEMO


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*words, limit=None, may_load_all=True):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:  # noqa: PT012
            patch.setenv(LIMIT_VARIABLE, str(limit or ""))
            if not may_load_all:
                patch.delattr(Workspace, "load")
            main(list(map(str, words)))
        assert not stop.value.code
        return capsys.readouterr().out

    return run


def unordered(value):
    if isinstance(value, list):
        return sorted(map(unordered, value), key=json.dumps)
    return {name: unordered(item) for name, item in value.items()} if isinstance(value, dict) else value


def test_why_reads_only_a_part(memory, run):
    memory.fill(DEMO)
    for asked in (["rule-poisoned"], ["claim-echoed"], ["source-poisoned", "--reverse"]):
        words = ("why", memory.target, *asked, "--json")
        part, whole = run(*words, limit=5, may_load_all=False), run(*words)
        assert unordered(json.loads(part)) == unordered(json.loads(whole))


def test_lists_are_still_whole(case_file, run):
    case_file.fill(DEMO)
    for command in ("list", "review", "disputes"):
        assert run(command, case_file.target, limit=5) == run(command, case_file.target)


def test_pages_from_a_part_equal_those_from_the_whole(memory, run, tmp_path):
    memory.fill(DEMO)

    def export_both_ways(*asked):
        run("export", memory.target, tmp_path / "whole", *asked)
        run("export", memory.target, tmp_path / "part", *asked, limit=5, may_load_all=False)
        whole, part = (
            {path.relative_to(vault): path.read_text("utf-8") for path in vault.rglob("*.md")}
            for vault in (tmp_path / "whole", tmp_path / "part")
        )
        assert part == whole != {}

    export_both_ways("--id", "agent-carrier-ltd", "--depth", "1", "--name", "Carrier")
    workspace = memory.open()
    do(workspace, "split_entity", "agent-carrier-ltd", split_into=["North", "South"])
    export_both_ways("--id", "rule-poisoned", "--name", "Alarms")


@pytest.mark.clears_plans
def test_the_search_index_is_shown_created_and_dropped(neo4j, run):
    neo4j.fill(DEMO)
    asked = ([], ["--create"], ["--create"], [], ["--drop"])
    states = [json.loads(run("search-index", neo4j.target, "--json", *flags))["state"] for flags in asked]
    assert states == ["absent", "ready", "ready", "ready", "absent"]
