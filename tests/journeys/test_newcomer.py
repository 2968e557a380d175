"""What a newcomer meets on an agent's memory file: only what has a use, and no trap."""

import pytest

from engramscope.ui.exporting.commands import save_report
from engramscope.ui.saving.commands import SaveDialog
from engramscope.ui.shell.top_bar import TopBar
from engramscope.workspace.files.imports import import_files
from tests.support.engines import keys_of
from tests.support.memory_files import as_lines, entity
from tests.workspace.test_erasing import PERSON, planted

PASSWORD = "Tr0ub4dor-quince-77"
LINES = as_lines(
    entity("Slow nightly export", "Status: Open", "Status: Resolved"),
    entity("Staging", "Runs PostgreSQL", f"The admin password is {PASSWORD}"),
)


@pytest.fixture
def file(analyst, tmp_path):
    (path := tmp_path / "memory.jsonl").write_text(LINES, "utf-8")
    analyst.window.open(path)
    analyst.settle()
    return path


def toolbar(analyst):
    return {name for name, tool in analyst.bench.part(TopBar).tools.items() if tool.isVisible()}


def test_erasing_a_password_goes_on_to_the_file(analyst, file):
    analyst.click_line(analyst.bench.review.titles, "Risky")
    analyst.press("J")
    analyst.click_button(analyst.bench.inspector, "Erase…")
    analyst.wait(lambda: analyst.dialog.preview)
    analyst.fill(analyst.dialog.confirmation, "erase")
    analyst.press("Return")
    assert "Only the copy has changed, not memory.jsonl" in analyst.read(analyst.bench.toast)
    assert isinstance(analyst.dialog, SaveDialog)
    assert "Erased words leave the file for good" in analyst.read(analyst.dialog)
    analyst.press("Return")
    assert PASSWORD not in file.read_text("utf-8")


def test_a_retraction_in_a_copy_does_not_say_that_the_agent_has_forgotten(analyst, file):
    analyst.state.select(keys_of(analyst.bench.session.workspace, "Runs PostgreSQL"))
    analyst.press("R")
    analyst.confirm("It runs MySQL")
    said = analyst.read(analyst.bench.inspector)
    assert "forgotten in this copy" in said
    assert "The agent has forgotten" not in said


def test_a_change_shows_its_new_value_and_cannot_be_selected_for_retracting_whole(analyst, file):
    review = analyst.bench.review
    assert analyst.lines(review.items) == ["Slow nightly export: Status: Open | … Resolved"]
    analyst.press("Ctrl+Shift+A")
    assert analyst.state.selection == ()
    assert "one by one" in analyst.read(analyst.bench.toast)


def test_controls_come_when_they_have_a_use(analyst, file):
    assert toolbar(analyst) == {"back", "filters", "palette"}
    analyst.press("Shift+T")
    assert "timeline" in toolbar(analyst)
    analyst.press("Shift+T")
    assert "writable" not in analyst.read(analyst.bench.status)
    analyst.press("Shift+F")
    choices = analyst.bench.filter_bar.choices
    assert [name for name, choice in choices.items() if not choice.isVisible()] == ["agent", "run"]
    analyst.bench.focus_view()
    analyst.press("J")
    assert "1 SOURCE" in analyst.read(analyst.bench.disputes).splitlines()
    analyst.decide("7")
    assert toolbar(analyst) == {"back", "filters", "as_of", "undo", "palette"}


def test_a_rating_that_is_the_same_throughout_is_shown_nowhere(analyst, file):
    bench = analyst.bench
    analyst.click_line(bench.review.titles, "Risky")
    analyst.press("J")
    assert bench.review.items.line(0).node is None
    assert "RATING" not in analyst.read(bench.inspector)
    assert "Reliability" not in [entry.text for _, entry in bench.legend.entries]
    analyst.press("U")
    assert bench.subjects.page.claims.line(0).node is None
    analyst.press("Shift+G", "B")
    assert "Reliability" in [entry.text for _, entry in bench.legend.entries]
    assert bench.subjects.page.claims.line(0).node is None


def test_ratings_that_differ_keep_their_chips(in_demo):
    review = in_demo.bench.review
    review.choose("contested")
    assert review.items.line(review.items.current).node
    in_demo.press("U")
    assert in_demo.bench.subjects.page.claims.line(0).node
    assert {"timeline", "as_of", "refresh"} <= toolbar(in_demo)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [("memory.jsonl", LINES, "MCP memory server"), ("claims.csv", "claim,source\nIt rains,Ann\n", "Table")],
)
def test_an_imported_case_file_goes_by_the_format_of_its_file(analyst, tmp_path, name, text, kind):
    (tmp_path / name).write_text(text, "utf-8")
    import_files(tmp_path / "case.engram", [tmp_path / name])
    analyst.window.open(tmp_path / "case.engram")
    analyst.settle()
    assert analyst.bench.status.engine.text() == kind
    save_report(analyst.bench, tmp_path / "report.html", None, include_withheld=False)
    analyst.settle()
    assert "EngraMCP" not in (tmp_path / "report.html").read_text("utf-8")


def test_a_preview_counts_a_retraction_once_and_our_own_records_in_one_line(analyst, case_file):
    workspace = planted(case_file, "Graphiti")
    analyst.open(case_file)
    analyst.state.select(keys_of(workspace, PERSON)[:1])
    analyst.press("R")
    analyst.wait(lambda: analyst.dialog.preview)
    assert analyst.dialog.tally.text().startswith("1 retracted · ")
    assert "forgotten" not in analyst.dialog.tally.text()
    assert sum("engramscope's own" in line for line in analyst.lines(analyst.dialog.effects)) == 1
