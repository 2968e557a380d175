"""Settling disputes from the keyboard, and what the verdicts teach."""

import threading
import time

import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engramscope.ui.disputes import view as dispute_view
from tests.support.sketch import Sketch


def timetable(disputes, sides=2):
    """The source "good" is always right, and the others each say something else."""
    sketch = Sketch().source("good", "F")
    for side in range(1, sides):
        sketch.source(f"bad{side}", "F")
    for number in range(disputes):
        keys = [f"bus{number}-{side}" for side in range(sides)]
        for side, key in enumerate(keys):
            sketch.claim(key, f"bad{side}" if side else "good", content=f"Bus {number} leaves at 9:1{side}")
            for earlier in keys[:side]:
                sketch.contradiction(key, earlier)
    return sketch


@pytest.fixture
def at_buses(case_file, analyst):
    timetable(4).into(case_file)
    analyst.open(case_file)
    analyst.press("J")
    analyst.wait(lambda: analyst.bench.disputes.has_been_seen)
    return analyst


def on_screen(analyst):
    return [card.key for card in analyst.bench.disputes.cards]


def key_for(analyst, claim):
    return str(on_screen(analyst).index(claim) + 1)


def tap(*keys):
    """Without letting the window catch up."""
    for key in keys:
        QTest.keyClick(QApplication.focusWidget(), key)


def test_one_key_settles_and_moves_on_and_the_verdicts_teach(memory, analyst):
    timetable(8).into(memory)
    analyst.open(memory)
    bench, untouched = analyst.bench, memory.dump()
    assert analyst.lines(bench.review.items)[0] == "Bus 0 leaves at ___ | 9:10 or 9:11"
    analyst.press("J")
    for number in range(4):
        assert set(on_screen(analyst)) == {f"bus{number}-0", f"bus{number}-1"}
        analyst.decide(key_for(analyst, f"bus{number}-0"))
        assert f"“Bus {number} leaves at 9:10” is right" in analyst.read(bench.toast)
        assert memory.stored(f"bus{number}-1")["status"] == "retracted"
    assert on_screen(analyst)[0] == "bus4-0"
    assert "right in 4 of 4" in analyst.read(bench.inspector)

    analyst.decide("0")
    assert memory.stored_links("bus4-1", "CONTRADICTS", "bus4-0")[0]["resolution_status"] == "acknowledged"
    assert (analyst.counts()["Open disputes"], analyst.counts()["Settled disputes"]) == (3, 5)

    analyst.press("Ctrl+Shift+Y")
    analyst.dialog.form.fields["percent"].setValue(70)
    analyst.wait(lambda: "3 of 3 open disputes" in analyst.read(analyst.dialog))
    analyst.confirm("The record is clear")
    assert [memory.stored(f"bus7-{side}")["status"] for side in (0, 1)] == ["active", "retracted"]
    assert analyst.counts()["Open disputes"] == 0

    analyst.command("review settled")
    assert "Settled dispute with 2 sides" in analyst.read(bench.disputes)
    assert [card.side.outcome for card in bench.disputes.cards] == ["won", "lost"]

    analyst.press("Shift+G")
    origins = bench.inspector.overview.origins
    assert any("bad1 | right in 0 of 7, so E?" in line for line in analyst.lines(origins))

    for _ in memory.journal_actions():
        analyst.press("Ctrl+Z")
        analyst.confirm()
    assert memory.dump() == untouched
    analyst.press("Shift+G")
    assert "right in" not in "".join(analyst.lines(origins))


def test_the_sides_say_what_differs_and_what_is_at_stake(in_demo):
    analyst, bench = in_demo, in_demo.bench
    analyst.press("J")
    assert on_screen(analyst) == ["claim-accurate", "claim-reads-high"]
    right, wrong = bench.disputes.cards
    assert ("0.3", True) in right.side.pieces
    assert "2 SOURCES, 2 INDEPENDENT" in analyst.read(right)
    assert "Then: 1 retracted" in analyst.read(right)
    assert "rule-poisoned" in analyst.rows(wrong)
    assert "WHY SIDE 1 IS SUGGESTED" in analyst.read(bench.inspector)
    assert "WHY SIDE 1" not in analyst.read(bench.disputes)

    analyst.press("I", "Tab", "Return")
    assert analyst.state.selection == ("claim-accurate",)
    assert "WHY SIDE 1 IS SUGGESTED" in analyst.read(bench.disputes)


def test_many_sides_all_fit_across_the_view(analyst, tmp_path):
    analyst.open_sketch(timetable(1, sides=6), tmp_path)
    analyst.press("J")
    view = analyst.bench.disputes
    assert len(view.cards) == 6
    assert all(card.mapTo(view, card.rect().topRight()).x() < view.width() for card in view.cards)
    winner = on_screen(analyst)[5]
    analyst.decide("6")
    graph = analyst.state.graph
    assert [key for key in graph.keys(~graph.withdrawn) if key.startswith("bus")] == [winner]


def test_a_typed_reason_is_no_verdict_and_is_kept(at_buses, case_file):
    analyst = at_buses
    analyst.press("Y")
    analyst.type("Seen at stop 12, J")
    assert case_file.journal_actions() == []
    loser = on_screen(analyst)[1]
    tap(Qt.Key.Key_Return, "1")
    analyst.settle()
    assert case_file.stored(loser)["status"] == "retracted"
    assert analyst.bench.session.journal.entries[0].reason == "Seen at stop 12, J"
    assert analyst.bench.disputes.reason.text() == ""


def test_a_double_tap_settles_one_dispute(at_buses, case_file):
    tap("1", "1", "2")
    assert "already has a verdict" in at_buses.read(at_buses.bench.toast)
    at_buses.settle()
    assert len(case_file.journal_actions()) == 1


def test_a_held_key_settles_nothing_more(at_buses, case_file):
    repeat = QKeyEvent(QEvent.Type.KeyRelease, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier, "1", True)
    QApplication.sendEvent(QApplication.focusWidget(), repeat)
    tap("1")
    at_buses.settle()
    assert case_file.journal_actions() == []
    assert not any(at_buses.bench.commands[name].autoRepeat() for name in ("side_1", "side_9", "acknowledge"))


def test_a_key_that_outruns_the_screen_does_nothing_and_says_so(at_buses, case_file):
    analyst, view = at_buses, at_buses.bench.disputes
    view.shown.connect(lambda: tap("1"), Qt.ConnectionType.SingleShotConnection)
    tap("j", "1")
    analyst.settle()
    assert case_file.journal_actions() == []
    assert "Press it again" in analyst.read(analyst.bench.toast)


def test_a_key_is_taken_for_the_item_on_screen_while_its_preview_is_late(at_buses, case_file, monkeypatch):
    analyst, view, gate = at_buses, at_buses.bench.disputes, threading.Event()
    workspace = analyst.bench.session.workspace
    preview_each = workspace.preview_each

    def late(steps, *more, **options):
        # A verdict's own preview is of one step, and those that are made ahead are of every outcome.
        if len(steps) > 1:
            gate.wait(60)
        return preview_each(steps, *more, **options)

    monkeypatch.setattr(workspace, "preview_each", late)
    tap("j")
    analyst.wait(lambda: view.has_been_seen)
    assert "Then:" not in analyst.read(view)
    tap(key_for(analyst, "bus1-0"))
    analyst.wait(lambda: view.given)
    gate.set()
    analyst.settle()
    assert [case_file.stored(f"bus{n}-1")["status"] for n in range(3)] == ["active", "retracted", "active"]


def test_the_time_that_the_sides_take_to_draw_does_not_count_as_reading_them(at_buses, monkeypatch):
    view, card, seen = at_buses.bench.disputes, dispute_view.SideCard, []
    monkeypatch.setattr(
        dispute_view, "SideCard", lambda *more, **options: time.sleep(0.2) or card(*more, **options)
    )

    def look():
        QTimer.singleShot(1, lambda: seen.append(view.has_been_seen))

    view.shown.connect(look, Qt.ConnectionType.SingleShotConnection)
    tap("j")
    at_buses.wait(lambda: seen)
    assert seen == [False]


def test_verdicts_behind_a_slow_write_are_all_written(at_buses, case_file):
    analyst, view, gate = at_buses, at_buses.bench.disputes, threading.Event()
    analyst.bench.session.tasks.write(lambda _: gate.wait(60), lambda _: None)
    for number in range(2):
        tap(key_for(analyst, f"bus{number}-0"), "j")
        analyst.wait(lambda: view.has_been_seen)
    gate.set()
    analyst.settle()
    assert [case_file.stored(f"bus{n}-1")["status"] for n in range(3)] == ["retracted", "retracted", "active"]
    assert "bus2-0" in on_screen(analyst)
    analyst.press("J")
    assert "bus3-0" in on_screen(analyst)


def test_a_verdict_on_what_has_changed_is_refused_aloud(at_buses, case_file):
    analyst = at_buses
    case_file.tamper(on_screen(analyst)[1], status="contested")
    analyst.press("1")
    assert case_file.journal_actions() == []
    assert "Not written: “Bus 0" in analyst.read(analyst.bench.disputes)
    analyst.decide("1")
    assert len(case_file.journal_actions()) == 1
    assert "Not written" not in analyst.read(analyst.bench.disputes)


def test_a_dispute_reached_from_the_graph_moves_on_too(in_demo):
    in_demo.click_node("claim-outage-long")
    in_demo.press("D")
    in_demo.decide("1")
    assert on_screen(in_demo) == ["claim-accurate", "claim-reads-high"]


def test_undoing_a_verdict_goes_back_to_its_dispute(at_buses):
    analyst, first = at_buses, set(on_screen(at_buses))
    analyst.decide("1")
    second = set(on_screen(analyst))
    analyst.press("Ctrl+Z")
    analyst.confirm()
    assert set(on_screen(analyst)) == first != second
    analyst.decide("2")
    assert set(on_screen(analyst)) == second
