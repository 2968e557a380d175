import csv
import io
from datetime import date

import pytest

from engramscope.memory.errors import UserError
from tests.support.reading import SAMPLES, Read
from tests.support.workbooks import ods, xlsx

HEADER, *TEXTS = csv.reader(io.StringIO(SAMPLES["claims.csv"].decode()))
ROWS = [[*row[:3], int(row[3]), row[4], date.fromisoformat(row[5]), *row[6:]] for row in TEXTS]
either = pytest.mark.parametrize("workbook", [xlsx, ods])


@either
@pytest.mark.parametrize("above", [[], [["Claims of April"], [""]]])
def test_a_sheet_gives_the_graph_of_its_csv(tmp_path, workbook, above):
    content = workbook({"Notes": [["Read me first"]], "Empty": [], "April": [*above, HEADER, *ROWS]})
    read = Read(tmp_path, content)
    assert read.graph == Read(tmp_path, SAMPLES["claims.csv"]).graph
    assert read.warnings[0] == "The sheet “April” of input was read, and not “Notes”."


@either
def test_one_of_several_sheets_has_to_be_chosen(tmp_path, workbook):
    content = workbook({"Q1": [["claim"], ["It rains"]], "Q2": [["id", "claim"], [7, "It snows"]]})
    for options in ({}, {"sheet": "Q3"}):
        with pytest.raises(UserError, match="“Q1” and “Q2”, so name one with --sheet"):
            Read(tmp_path, content, **options)
    assert Read(tmp_path, content, sheet="q2").node("It snows")["id"] == "7"


def test_a_cell_that_is_merged_down_holds_for_each_row(tmp_path):
    content = xlsx({"Claims": [["claim", "source"], ["a", "Log"], ["b", ""], ["c", ""]]}, merged=["B2:B3"])
    assert Read(tmp_path, content).routes("SOURCED_FROM") == [("a", "Log"), ("b", "Log")]


@either
def test_a_fault_is_named_by_its_row(tmp_path, workbook):
    with pytest.raises(UserError, match="“4” on row 3 of input"):
        Read(tmp_path, workbook({"Claims": [[""], ["claim", "rating"], ["a", 4]]}))
    with pytest.raises(UserError, match="damaged workbook"):
        Read(tmp_path, workbook({"Claims": ROWS})[:300])
