import json
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from engramscope.cli.main import app, main
from tests.support.memories import DEMO
from tests.support.sketch import Sketch, small_memory

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "command-line.md").read_text(encoding="utf-8")


@pytest.fixture
def run(capsys):
    def run(*words, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return err if status else json.loads(out) if "--json" in words else out

    return run


@pytest.fixture
def target(case_file):
    small_memory().into(case_file)
    return case_file.target


def test_a_verdict_moves_from_the_disputes_to_the_scorecards(target, run):
    (dispute,) = run("disputes", target, "--json")
    assert (dispute["claims"], dispute["suggested"]) == (["a", "rival"], "rival")
    assert f"{dispute['confidence']:.0%}  A4  Claim rival  [rival]" in run("disputes", target)
    assert (run("scorecards", target, "--json"), "no verdicts" in run("scorecards", target)) == ([], True)

    verdict = json.dumps({"other_id": "rival", "outcome": "target_wins", "reason": "Checked"})
    run("correct", target, "a", "resolve_contradiction", "--payload", verdict)
    assert (run("disputes", target, "--json"), run("disputes", target)) == (
        [],
        "There are no open disputes.\n",
    )
    assert run("scorecards", target).splitlines() == [
        "-  source  Source poor: right in 0 of 1",
        "-  source  Source good: right in 1 of 2",
    ]
    assert [item["ids"] for item in run("review", target, "settled", "--json")] == [["a", "rival"]]


def test_every_review_list_is_as_long_as_its_count(case_file, run):
    case_file.fill(DEMO)
    for each in run("review", case_file.target, "--json"):
        assert len(run("review", case_file.target, each["list"], "--json")) == each["count"]
        assert len(run("review", case_file.target, each["list"]).splitlines()) == each["count"] + 1
        assert f"`{each['list']}`" in (DOCS / "reviewing.md").read_text(encoding="utf-8")
    assert "use disputes, " in run("review", case_file.target, "nonsense", status=2)


def test_check_fails_while_a_list_needs_attention_and_a_record_fails_only_by_name(case_file, run):
    Sketch().source("log").claim("a", "log").claim("b", "log").contradiction("a", "b").into(case_file)
    target = case_file.target
    for words in ((), ("disputes",), ("--json",)):
        assert "1 on disputes" in run("review", target, *words, "--check", status=1)
    run("review", target, "secrets", "--check")
    assert run("review", target, "retired", "--check", "--json") == []

    verdict = json.dumps({"other_id": "b", "outcome": "target_wins", "reason": "Checked"})
    run("correct", target, "a", "resolve_contradiction", "--payload", verdict)
    run("review", target, "--check")
    assert "1 on settled" in run("review", target, "settled", "--check", status=1)


@pytest.mark.parametrize("has_sources", [False, True])
def test_check_asks_for_sources_only_where_the_memory_keeps_them(case_file, run, has_sources):
    sketch = Sketch().claim("a", content="The gate is red.")
    (sketch.source("log") if has_sources else sketch).into(case_file)
    run("review", case_file.target, "--check", status=int(has_sources))
    assert "1 on unsourced" in run("review", case_file.target, "unsourced", "--check", status=1)


def test_why_draws_a_tree_in_either_direction(target, run):
    assert run("why", target, "pattern").splitlines()[:5] == [
        "D4 Pattern: Pattern pattern [pattern]",
        "├─ A4 Fact: Claim a [a]",
        "│  └─ A Source: Source good [good] (root)",
        "└─ D3 Fact: Claim b [b]",
        "   └─ D Source: Source poor [poor] (root)",
    ]
    above = run("why", target, "poor", "--reverse", "--json")["provenance"]["branches"]
    assert [branch["id"] for branch in above] == ["b", "rival"]
    assert run("why", target, "acme", "--json")["rating"] is None


def test_list_refuses_a_source_that_is_not_there(target, run):
    assert "Nothing has the id" in run("list", target, "--source", "mistyped", status=1)


def test_remembered_text_cannot_drive_the_terminal(case_file, run):
    sketch = Sketch().claim("a", content="\x1b[2Jwiped").claim("b\x07").contradiction("a", "b\x07")
    sketch.into(case_file)
    for command, *rest in (["list"], ["disputes"], ["why", "a"], ["review", "disputes"]):
        assert not {"\x1b", "\x07"} & set(run(command, case_file.target, *rest))


def test_the_documented_examples_run_and_their_keys_are_documented(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("resources").mkdir()
    Path("resources/demo.jsonl").write_bytes(DEMO.read_bytes())
    Path("vault").mkdir()
    examples = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).replace("\\\n", "").splitlines()
    assert examples
    for example in examples:
        _, *words = shlex.split(example, comments=True)
        printed = run(*words)
        assert printed, example
        if "--json" in words:
            for key in printed[0] if isinstance(printed, list) else printed:
                assert f"`{key}`" in PAGE, example


def test_every_command_and_option_is_documented():
    commands = dict(get_command(app).commands)
    commands |= {f"cognee {name}": each for name, each in commands["cognee"].commands.items()}
    for name, command in commands.items():
        assert re.search(rf"`{name}\b", PAGE)
        for word in (
            word for parameter in command.params for word in parameter.opts if word.startswith("--")
        ):
            assert word in PAGE.replace("--no-", "--")
