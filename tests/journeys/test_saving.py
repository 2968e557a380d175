"""Correcting the file that an agent reads, while the agent goes on writing to it."""

import pytest

from engramscope.memory.errors import Cancelled
from engramscope.ui.saving.commands import Saving
from tests.support.memory_files import as_lines, entity

LINES = as_lines(entity("Ann", "Lives in Oslo", "Has a cat"), entity("Bob", "Sells ink"))


def opened(analyst, path, text):
    path.write_text(text, "utf-8")
    analyst.window.open(path)
    analyst.settle()
    return path


def retract(analyst, text):
    graph = analyst.state.graph
    analyst.state.select(graph.keys(graph.nodes.text == text))
    analyst.press("R")
    analyst.wait(lambda: analyst.dialog.preview)
    said = analyst.read(analyst.dialog)
    analyst.confirm("Not so")
    return said + analyst.read(analyst.bench.toast)


@pytest.fixture
def file(analyst, tmp_path):
    return opened(analyst, tmp_path / "memory.jsonl", LINES)


def test_a_correction_is_counted_saved_lost_and_saved_on_closing(analyst, file):
    status = analyst.bench.status
    assert status.engine.text() == "MCP memory server"
    retract(analyst, "Ann: Has a cat")
    assert "1 correction has not reached the file" in analyst.read(status)

    analyst.press("Ctrl+S")
    assert (analyst.dialog.diff.toPlainText(), file.read_text("utf-8")) == ("−  Ann: Has a cat", LINES)
    layout = analyst.dialog.diff.document().firstBlock().blockFormat()
    assert layout.leftMargin() == -layout.textIndent() > 0
    analyst.press("Return")
    assert "cat" not in file.read_text("utf-8")
    assert "correction" not in analyst.read(status)

    file.write_text(stale := LINES.replace('"Sells ink"', '"Sells ink","Sells pens"'), "utf-8")
    analyst.bench.part(Saving).watch.poll()
    analyst.wait(lambda: "1 new claim" in analyst.read(status))
    analyst.settle()
    assert "The file has lost 1 correction" in analyst.read(status)
    analyst.state.select([])
    analyst.click(analyst.bench.part(Saving).show_button)
    assert [analyst.state.graph.text(row) for row in analyst.state.selected_rows] == ["Ann: Has a cat"]

    session, heard = analyst.bench.session, []
    positions = session.arrangement.positions
    session.arrangement.lay_out()
    session.tasks.write(lambda _: None, lambda _: None)
    session.catch_up(lambda new, gone: None, heard.append)
    analyst.window.close()
    analyst.wait(lambda: analyst.dialog)
    analyst.settle()
    analyst.click_button(analyst.dialog, "Cancel")
    assert analyst.bench
    assert (session.arrangement.is_arranging, [type(each) for each in heard]) == (False, [Cancelled])
    assert session.arrangement.positions is not positions
    analyst.press("Ctrl+W")
    analyst.click_button(analyst.dialog, "Save")
    assert (analyst.bench, file.read_text("utf-8")) == (None, stale.replace(',"Has a cat"', ""))


def test_what_is_not_saved_is_still_there_next_time_with_what_is_new(analyst, file):
    retract(analyst, "Ann: Has a cat")
    analyst.press("Ctrl+W")
    analyst.click_button(analyst.dialog, "Close without saving")
    assert (analyst.bench, file.read_text("utf-8")) == (None, LINES)
    opened(analyst, file, LINES.replace("Sells ink", "Sells pens"))
    assert analyst.dialog is None
    assert "Bob: Sells pens" in analyst.state.graph.nodes.text
    assert "1 correction has not reached the file" in analyst.read(analyst.bench.status)


def test_nothing_is_said_of_an_agent_for_a_table(analyst, tmp_path):
    opened(analyst, tmp_path / "claims.json", '[{"claim": "Ann has a cat"}, {"claim": "Bob sells ink"}]')
    assert analyst.bench.status.engine.text() == "Table"
    assert "agent" not in retract(analyst, "Ann has a cat")
    assert not analyst.bench.commands["save"].isEnabled()


def test_a_dropped_markdown_file_is_offered_as_a_memory_first(analyst, file, tmp_path):
    (notes := tmp_path / "MEMORY.md").write_text("## Shop\n- Has two servers\n")
    analyst.window.file_router.drop([notes])
    analyst.settle()
    analyst.press("Return")
    assert analyst.bench.status.engine.text() == "Markdown memory"
    assert "Has two servers" in analyst.state.graph.nodes.text
