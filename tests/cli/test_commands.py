import errno
import json
import os
import re
import subprocess
import sys
from typing import NamedTuple

import pytest

from engramscope.cli.main import main
from tests.support.correcting import is_one_sentence
from tests.support.memories import DEMO
from tests.support.sketch import Sketch, small_memory

REASON = ("--payload", '{"reason": "Out of date"}')


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def failed_with(self, words):
        return self.status == 1 and words in self.err and is_one_sentence(self.err.removesuffix("\n"))


@pytest.fixture
def run(capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def target(case_file):
    small_memory().into(case_file)
    return case_file.target


def line(key, action="retract", **more):
    return json.dumps(
        {"target_id": key, "action": action, "payload": {"reason": "Überholt"}, **more}, ensure_ascii=False
    )


def test_a_whole_audit(memory, run):
    target = memory.target
    added = run("import", target, small_memory().write(memory.folder), "--json").json
    assert (added["nodes"], added["links"], added["skipped"]) == (11, 12, [])
    before = run("dump", target).out

    listed = {node["id"]: node for node in run("list", target, "--json").json}
    assert (
        listed["b"].items() >= {"kind": "Fact", "text": "Claim b", "rating": "D3", "status": "active"}.items()
    )
    assert (listed["acme"]["rating"], listed["acme"]["status"]) == (None, None)
    why = run("why", target, "rival", "--json").json
    assert (why["id"], why["rating"], why["independent_sources"]) == ("rival", "A4", 2)

    previewed = run("correct", target, "a", "retract", *REASON, "--dry-run").json
    assert (previewed["status"], run("dump", target).out) == ("preview", before)
    applied = run("correct", target, "a", "retract", *REASON, "--author", "ada")
    assert (applied.status, applied.err, applied.json["status"]) == (0, "", "applied")
    assert set(applied.json) == {"target_id", "action", "status", "error_code", "message", "details"}
    assert applied.json["details"] == {
        **previewed["details"],
        "entry": 1,
        "verified": True,
        "differences": [],
    }

    assert run("undo", target, "--json").json[0]["step"] == 1
    assert run("dump", target).out == before
    assert "verified" in run("redo", target, "1").out
    history = run("history", target, "--json").json
    assert [(e["action"], e["author"]) for e in history] == [
        ("retract", "ada"),
        ("undo", "tester"),
        ("redo", "tester"),
    ]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["--search", "ACME limited"], ["twin"]),
        (["--kind", "claim", "--min-rating", "D3"], ["b"]),
        (["--kind", "rule,Pattern"], ["pattern", "rule"]),
        (["--status", "retracted"], []),
        (["--kind", "source", "--since", "2026-04-13", "--until", "2026-04-13"], ["good", "poor"]),
        (["--since", "2026-04-14"], []),
        (["--as-of", "2026-04-12"], []),
        (["--as-of", "2026-04-13", "--kind", "rule"], ["rule"]),
    ],
)
def test_filters(run, target, filters, expected):
    assert [node["id"] for node in run("list", target, "--json", *filters).json] == expected


def test_plain_output(run, target):
    run("correct", target, "b", "contest", *REASON)
    assert "D4  Fact         contested  Claim b  [b]" in run("list", target).out
    assert "└─ D Source: Source poor [poor] (root)" in run("why", target, "b").out
    assert "tester  Contest “Claim b”  Reason: Out of date" in run("history", target, "--id", "rule").out
    assert run("history", target, "--format", "csv").out.startswith('\ufeff"sequence"')
    assert "(dry run)" in run("undo", target, "--dry-run").out


def test_remembered_text_cannot_drive_the_terminal(run, case_file):
    Sketch().claim("a", content="\x1b[2Jgone").into(case_file)
    assert "\x1b" not in run("list", case_file.target).out + run("why", case_file.target, "a").out


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_batch_is_one_step(run, target, tmp_path, encoding, newline):
    (tmp_path / "batch").write_bytes(newline.join([line("a"), "", line("b")]).encode(encoding))
    assert [r["status"] for r in run("correct", target, "--batch", tmp_path / "batch").json] == [
        "applied"
    ] * 2
    assert [entry["reason"] for entry in run("history", target, "--json").json] == ["Überholt"]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (line("nobody"), "Request 2: Nothing has the id"),
        (line("b")[:-1], "Line 2 of batch cannot be read, because it is not valid JSON"),
        (line("b", dry_run=True), "Line 2 of batch does not take `dry_run`"),
        (line("b")[:-1] + ', "target_id": "rival"}', "`target_id` is given twice"),
        ('{"target_id": "b"}', "Line 2 of batch needs `action`"),
        ("[1]", "a JSON array"),
    ],
)
def test_one_bad_line_stops_a_batch(run, target, tmp_path, second, words):
    (tmp_path / "batch").write_text(f"{line('a')}\n{second}\n", "utf-8")
    assert run("correct", target, "--batch", tmp_path / "batch").failed_with(words)
    assert run("history", target, "--json").json == []


@pytest.mark.parametrize(
    ("words", "status", "code"),
    [
        (["nobody", "retract", *REASON], "not_found", "not_found"),
        (["a", "forget", *REASON], "rejected", "invalid_action"),
        (["a", "retract"], "rejected", "validation_error"),
        (["a", "retract", *REASON, "--read-only"], "rejected", "read_only"),
    ],
)
def test_a_refused_correction_still_prints_its_result(run, target, words, status, code):
    refused = run("correct", target, *words)
    assert (refused.json["status"], refused.json["error_code"]) == (status, code)
    assert refused.failed_with(refused.json["message"])


def test_so_does_one_that_cannot_reach_its_store(run, tmp_path):
    assert (
        run("correct", tmp_path / "none.engram", "a", "retract", *REASON).json["error_code"] == "store_error"
    )


def test_failures_are_one_sentence(run, target, tmp_path):
    for words, expected in [
        (["list", tmp_path / "none.engram"], "There is no file"),
        (["list", DEMO], "is not a case file"),
        (["list", "http://example.invalid:7474"], "not a Bolt address"),
        (["why", target, "nobody"], "Nothing has the id"),
        (["undo", target], "nothing to undo"),
        (["correct", target, "a", "retract", "--payload", "{reason: x}"], "not valid JSON"),
        (["correct", target, "--batch", tmp_path], "cannot be read"),
        (["import", target, DEMO, "--read-only"], "cannot run with --read-only"),
        (["import", tmp_path / "new.db", DEMO], "ends in .engram"),
        (["import", tmp_path / "no" / "new.engram", DEMO], "There is no folder"),
        (["import", tmp_path / "new.engram", target], "case.engram is"),
    ]:
        assert run(*words).failed_with(expected), words
    assert not list(tmp_path.glob("*new*")) + list(tmp_path.glob(".*"))


def test_bytes_that_are_no_text(memory, run):
    small_memory().into(memory)
    latin = b"Jos\xe9".decode(errors="surrogateescape")
    assert run("correct", memory.target, "a", "retract", *REASON, "--author", latin).failed_with("Unicode")
    assert memory.journal_actions() == []


@pytest.mark.parametrize(
    "words",
    [
        ["lsit"],
        ["list"],
        ["list", "x.engram", "--min-rating", "Z9"],
        ["list", "x.engram", "--kind", "rumour"],
        ["list", "x.engram", "--since", "Tuesday"],
        ["list", "x.engram", "--password", "secret"],
        ["correct", "x.engram", "a"],
        ["correct", "x.engram", "a", "retract", "--batch", "file"],
        ["correct", "x.engram", "--batch", "file", "--payload", '{"withhold": true}'],
        ["x.engram", "--demo"],
    ],
)
def test_wrong_usage(run, words):
    wrong = run(*words)
    assert (wrong.status, wrong.out) == (2, "")


def test_importing_something_that_is_no_memory_says_so(run, tmp_path):
    file = Sketch().node("film", {"Movie"}).write(tmp_path)
    imported = run("import", tmp_path / "films.engram", file)
    assert imported.status == 0
    assert "is not an EngraMCP memory" in imported.out


def process(*words, **options):
    command = [sys.executable, "-X", "importtime", "-m", "engramscope", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def test_real_processes_load_no_qt_and_show_no_traceback(target, tmp_path):
    runs = [
        process("--help"),
        process("correct", target, "--batch", "-", input=line("a")),
        process("export", target, tmp_path / "vault", "--json"),
        process("why", target, "nobody"),
    ]
    assert [each.returncode for each in runs] == [0, 0, 0, 1]
    assert json.loads(runs[2].stdout).keys() >= {"written", "unchanged", "kept"}
    for each in runs:
        assert not any(word in each.stderr for word in ("PySide6", "pyqtgraph", "Traceback"))


@pytest.mark.parametrize("name", ["dump", "origins"], ids=["much output", "little output"])
def test_a_closed_pipe_ends_a_command_quietly(case_file, name, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    case_file.fill(DEMO)
    command = [sys.executable, "-m", "engramscope", name, case_file.target]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert child.stderr.read() == b""
    assert child.returncode == 1


def test_an_invalid_argument_is_a_bug_while_the_pipe_is_open(run, target, monkeypatch):
    def fail(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("engramscope.cli.files.open_workspace", fail)
    assert run("dump", target).failed_with("please report it")


@pytest.mark.parametrize(("text", "status", "said"), [("-", 2, "give --id"), ("Claim", 1, "add --yes")])
def test_the_null_device_is_asked_nothing(target, text, status, said):
    done = process("erase", target, "--text", text, stdin=subprocess.DEVNULL, timeout=120)
    assert done.returncode == status
    assert said in done.stderr


def test_a_piped_message_is_utf_8_whatever_the_code_page(target):
    done = process("why", target, "Zoë→東京", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Zoë→東京" in done.stderr


def test_an_import_expands_the_wildcards_that_the_shell_has_left(run, tmp_path):
    (folder := tmp_path / "[old]").mkdir()
    for name in ("a1.csv", "a2.csv", "b.csv"):
        (folder / name).write_text(f"claim,source\nIs in {name},Log\n", "utf-8")
    case = tmp_path / "case.engram"
    assert run("import", case, folder / "a*.csv").status == 0
    assert set(re.findall(r"Is in (\w+)", run("dump", case).out)) == {"a1", "a2"}
    assert run("import", case, folder / "a[12].csv").failed_with("There is no file")
    assert run("import", case, folder / "*.tsv").failed_with("*.tsv")
