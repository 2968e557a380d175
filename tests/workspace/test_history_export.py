import csv
import io
import json

import pytest

from engramscope.memory.vocabulary import Family
from engramscope.workspace.exports.history import export_history
from tests.support.correcting import do, undo
from tests.support.engines import ENGINES, opened
from tests.support.sketch import Sketch, small_memory
from tests.workspace.test_report import run


def test_json_lines_hold_who_when_why_before_and_after(memory):
    workspace = small_memory().into(memory)
    do(workspace, "rate_source", "poor", reliability="E", reason="Two\u2028lines")
    undo(workspace)
    step, undone = map(json.loads, export_history(workspace, workspace.journal(), "jsonl").splitlines())
    assert (step["author"], step["reason"], step["undone"], step["format"]) == (
        "tester",
        "Two\u2028lines",
        True,
        1,
    )
    (change,) = step["changes"]["nodes"]
    assert (change["before"], change["after"]["reliability"]) == ({"reliability": "D"}, "E")
    assert undone["changes"]["nodes"][0]["after"] == change["before"]


def table_of(workspace, **options):
    text = export_history(workspace, workspace.journal(), "csv", **options)
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


def test_csv_has_a_row_for_each_changed_value(case_file):
    workspace = small_memory().into(case_file)
    do(workspace, "merge_entities", "acme", merge_with="twin", reason='One, "two"\nthree')
    table = table_of(workspace)
    cells = {(row["subject"], row["property"]): (row["before"], row["after"]) for row in table}
    assert cells["twin", "name"] == ("Acme Ltd", "")
    assert cells["b MENTIONS acme", "(link)"] == ("", "present")
    assert {row["reason"] for row in table} == {'One, "two"\nthree'}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "'quoted"])
def test_a_csv_cell_stays_text(case_file, text):
    small_memory().claim(text, content=text).into(case_file)
    workspace = case_file.open(author=text)
    do(workspace, "retract", text, reason=text, withhold=True)
    (row,) = (row for row in table_of(workspace, include_withheld=True) if row["property"] == "content")
    assert {row[column] for column in ("author", "reason", "subject", "before")} == {f"'{text}"}


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_withheld_text_is_exported_only_on_request(case_file, capsys, form):
    table = case_file.folder / "claims.csv"
    table.write_text(
        "id,claim,source,entities,hint\n"
        "secret,The Zürgau vault is behind shelf 4711,chat,Bank,four-seven\n"
        "copy,Quillon opens with two prime pairs,log,Bank,forty-seven\n"
        "hours,The bank opens at nine,log,Bank,ask Ann\n",
        "utf-8",
    )
    workspace = Sketch().source("earlier").into(case_file)  # The import that makes a file is no step.
    assert run("import", case_file.target, table) == 0
    do(workspace, "annotate", "hours", note="Compare:\nThe\nZürgau vault is behind shelf 4711")
    do(workspace, "merge_claims", "secret", merge_with=["copy"])
    do(workspace, "retract", "hours", reason="Out of date")
    do(workspace, "retract", "secret", withhold=True, reason="Nobody should know 4711")

    def printed(*flags):
        capsys.readouterr()
        assert run("history", case_file.target, *flags) == 0
        return capsys.readouterr().out

    secrets = ["rgau", "shelf 4711", "know 4711", "Quillon", "four-seven", "forty-seven"]
    shown = printed("--format", form)
    assert [words for words in secrets if words in shown] == []
    assert all(words in shown for words in ("The bank opens at nine", "ask Ann", "should know (withheld)"))
    for whole in (printed("--format", form, "--include-withheld"), printed("--json")):
        assert all(words in whole for words in secrets)


@pytest.mark.parametrize("engine", ENGINES)
def test_withheld_text_stays_out_on_every_engine(case_file, engine):
    workspace = opened(case_file, engine)
    graph = workspace.load().graph
    claims = (graph.is_a(Family.CLAIM) & ~graph.retired).nonzero()[0]
    row = max(claims, key=lambda row: len(graph.text(row)))
    ending = " ".join(graph.text(row).split()[-4:])
    do(workspace, "contest", graph.key(row))
    do(workspace, "retract", graph.key(row), withhold=True)
    assert ending in export_history(workspace, workspace.journal(), "jsonl", include_withheld=True)
    assert ending not in export_history(workspace, workspace.journal(), "jsonl")


def test_credentials_are_masked(case_file):
    sketch = Sketch().source("chat").claim("login", "chat", content="The password is hunter2-Zq7kx!")
    workspace = sketch.into(case_file)
    do(workspace, "retract", "login")
    (row,) = (row for row in table_of(workspace) if row["property"] == "content")
    assert row["before"].startswith("The password is ••••••")
