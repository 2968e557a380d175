"""Looking at an earlier day, and at what has changed since the last visit."""

import threading
from datetime import UTC, datetime

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engramscope.analysis import filters
from engramscope.analysis.earlier import as_of
from engramscope.memory.progress import silent
from engramscope.operations.erase import ErasureRequest, plan_erasure
from engramscope.profile.folders import config_folder
from engramscope.ui.panels.timeline import EarlierDayBanner
from engramscope.ui.saving.commands import Saving
from engramscope.ui.session import state as view_state
from engramscope.ui.shell.top_bar import TopBar
from engramscope.workspace.erasing import erase
from tests.support.correcting import do, request
from tests.support.memory_files import as_lines, entity
from tests.support.sketch import Sketch, small_memory


def test_the_handle_leads_to_an_earlier_day_that_takes_no_correction(in_demo):
    analyst, state, timeline = in_demo, in_demo.state, in_demo.bench.timeline
    session, everything = analyst.bench.session, analyst.shown()
    banner, positions = analyst.bench.part(EarlierDayBanner), session.arrangement.positions
    analyst.press("Shift+T")
    plot = timeline.plot.viewport()
    start = timeline.plot.mapFromScene(timeline.handle.scenePos()).x()
    QTest.mouseMove(plot, QPoint(start, 30), 30)
    QTest.mousePress(plot, Qt.MouseButton.LeftButton, pos=QPoint(start, 30))
    for x in (start - 20, start - 100, start // 2):
        QTest.qWait(20)  # The plot ignores moves that follow each other closely.
        QTest.mouseMove(plot, QPoint(x, 30))
    QTest.mouseRelease(plot, Qt.MouseButton.LeftButton, pos=QPoint(start // 2, 30))
    analyst.settle()
    assert "held true then" in analyst.read(banner)
    assert "claim-warming" in analyst.shown()
    assert "claim-instruction" not in state.graph.rows
    assert set(state.today.graph.keys(session.scopes()["What is shown"])) == analyst.shown()

    state.go_to("claim-warming")
    for view in ("table", "subjects", "provenance", "graph"):
        analyst.bench.commands[view].trigger()
        analyst.settle()
    refusals = []
    session.commit(session.workspace.preview([request("retract", "claim-warming")]), print, refusals.append)
    analyst.wait(lambda: refusals)
    assert "back to today" in str(refusals[0])
    assert not session.workspace.journal(["claim-warming"]).entries

    analyst.click_button(banner, "Back to today")
    assert (analyst.shown(), banner.isVisible(), session.can_write) == (everything, False, True)
    assert np.array_equal(session.arrangement.positions, positions)


def test_a_visit_begins_with_what_was_removed_corrected_retired_and_added(analyst, case_file):
    small_memory().claim("dropped").claim("outdated").into(case_file)
    analyst.open(case_file)
    analyst.restart()
    do(case_file.open(author="Ines"), "contest", "b")
    do(case_file.open(), "merge_entities", "acme", merge_with="twin")
    now = datetime.now(UTC).isoformat()
    case_file.tamper("outdated", superseded_at=now, retired_by="engine")
    case_file.sql("DELETE FROM nodes WHERE id = ?", "dropped")
    Sketch().claim("fresh", created_at=now).into(case_file)
    analyst.open(case_file)
    (changes,) = [each for each in analyst.bench.review.all if each.id == "new"]
    assert [(item.text, item.detail.split(" · ")[0]) for item in map(changes.item, range(changes.count))] == [
        ("1 record whose text is gone", "Removed, and not by a correction"),
        ("Contest “Claim b”", "Corrected by Ines"),
        ("Claim outdated", "Superseded by the engine"),
        ("Claim fresh", "Added"),
    ]
    analyst.command("review since my last")
    for _ in range(4):
        analyst.bench.review.items.step(1)
        analyst.settle()
    assert analyst.state.selection == ("fresh",)


@pytest.mark.long
def test_an_earlier_day_is_worked_out_in_the_background_and_tells_nothing_later(in_demo, monkeypatch):
    analyst, threads = in_demo, set()

    def watched(rated, when):
        threads.add(threading.current_thread())
        return as_of(rated, when)

    for module in (view_state, filters):
        monkeypatch.setattr(module, "as_of", watched)
    analyst.state.select(["claim-warming"])
    analyst.press("R")
    analyst.confirm("Misread")
    analyst.press("Shift+T", "Shift+F")
    analyst.click(analyst.bench.part(TopBar).tools["as_of"])
    assert "claim-warming" in analyst.shown()
    assert "Retracted: Misread" not in analyst.read(analyst.bench.inspector)
    assert "shows an earlier day" in analyst.read(analyst.bench.inspector)
    analyst.bench.search.setText("warm")
    analyst.press("F5")
    assert analyst.state.rated.as_of is not None
    assert threads
    assert threading.main_thread() not in threads


def removals(analyst):
    (changes,) = [each for each in analyst.bench.review.all if each.id == "new"]
    items = map(changes.item, range(changes.count))
    return [item.text for item in items if item.detail.startswith(("Removed", "Deleted"))]


@pytest.mark.long
def test_what_the_agent_deleted_from_its_file_is_shown_for_one_visit(analyst, tmp_path):
    def visit():
        analyst.restart()
        analyst.window.open(file)
        analyst.settle()
        return removals(analyst)

    file = tmp_path / "memory.jsonl"
    file.write_text(
        as_lines(entity("Ann", "Lives in Oslo", "Has a cat", "Sells ink", "Rows", "Sings")), "utf-8"
    )
    assert visit() == []
    graph = analyst.state.graph
    for key, text in (("R", "Ann: Rows"), ("C", "Ann: Sings")):
        analyst.state.select(graph.keys(graph.nodes.text == text))
        analyst.press(key)
        analyst.confirm("Not so")
    analyst.press("Ctrl+S", "Return")
    analyst.window.close_unasked()
    file.write_text(file.read_text("utf-8").replace('"Has a cat",', ""), "utf-8")
    assert visit() == ["Ann: Has a cat"]
    assert visit() == []
    file.write_text(file.read_text("utf-8").replace('"Sells ink",', ""), "utf-8")
    analyst.bench.part(Saving).watch.look()
    analyst.settle()
    assert removals(analyst) == ["Ann: Sells ink"]

    session, graph = analyst.bench.session, analyst.state.graph
    (key,), store = graph.keys(graph.nodes.text == "Ann: Has a cat"), session.workspace.store
    assert key in (config_folder() / "settings.json").read_text("utf-8")
    erase(store, plan_erasure(store, ErasureRequest([key], [], {}), silent), "Ines", "")
    analyst.restart()
    assert key not in (config_folder() / "settings.json").read_text("utf-8")


def test_a_removed_claim_is_quoted_where_its_text_is_known_and_was_not_erased(analyst, case_file):
    workspace = small_memory().claim("secret").claim("seen").into(case_file)
    before = set(workspace.rated.graph.rows)
    do(workspace, "add_claim", "", content="The ferry leaves at noon")
    graph = workspace.rated.graph
    (added,) = set(graph.keys(graph.statements)) - before
    analyst.open(case_file)
    analyst.restart()
    case_file.sql("DELETE FROM nodes WHERE id = ?", added)
    analyst.open(case_file)
    assert removals(analyst) == ["The ferry leaves at noon"]

    erase(
        workspace.store, plan_erasure(workspace.store, ErasureRequest(["secret"], [], {}), silent), "Ines", ""
    )
    case_file.sql("DELETE FROM nodes WHERE id = ?", "seen")
    analyst.press("F5")
    assert sorted(removals(analyst)) == ["Claim seen", "The ferry leaves at noon"]
