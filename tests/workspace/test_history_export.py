import csv
import io
import json

import pytest

from engramscope.workspace.exports.history import export_history
from tests.support.correcting import do, undo
from tests.support.sketch import small_memory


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


def table_of(workspace):
    text = export_history(workspace, workspace.journal(), "csv")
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
    (row,) = (row for row in table_of(workspace) if row["property"] == "content")
    assert {row[column] for column in ("author", "reason", "subject", "before")} == {f"'{text}"}
