"""Focus, paths, history, saved views, pictures, and coming back."""

from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from engramscope.ui.canvas.commands import save_picture


def test_focus_expand_hide_and_the_way_back(in_demo):
    analyst = in_demo
    analyst.press("/")
    analyst.type("about to go bankrupt")
    analyst.press("Return", "F")
    near = analyst.shown()
    assert {"claim-echoed", "source-echo-root", "pattern-distress"} <= near
    assert f"{161 - len(near)} hidden" in analyst.read(analyst.bench.status)
    analyst.press("E")
    wider = analyst.shown()
    assert wider > near
    analyst.press("H")
    assert analyst.shown() == wider - {"claim-echoed"}
    analyst.press("Alt+Left", "Alt+Left")
    assert (analyst.shown(), analyst.state.selection) == (near, ("claim-echoed",))
    analyst.press("Alt+Right")
    assert analyst.shown() == wider
    analyst.press("Shift+A")
    assert len(analyst.shown()) == 161


def test_a_path_is_shown_on_the_graph_from_any_view(in_demo):
    in_demo.state.select(["rule-precool", "claim-door"])
    in_demo.press("P", "Shift+P")
    assert in_demo.shown() == {"rule-precool", "concept-handover", "pattern-dock-warming", "claim-door"}
    assert "3 links" in in_demo.read(in_demo.bench.toast)
    assert in_demo.bench.canvas.isVisible()


def test_a_dragged_node_is_pinned_until_it_is_released(in_demo):
    analyst, arrangement = in_demo, in_demo.bench.session.arrangement
    start = analyst.bench.canvas.point_of("claim-echoed")
    analyst.drag([start, start + QPoint(20, 0), start + QPoint(40, -10)])
    assert (analyst.bench.canvas.point_of("claim-echoed") - start - QPoint(40, -10)).manhattanLength() <= 2
    row = analyst.state.current
    place = arrangement.positions[row].tolist()
    analyst.press("Ctrl+L")
    assert arrangement.positions[row].tolist() == place
    analyst.press("Shift+I")
    assert not arrangement.pinned


@pytest.mark.long
def test_views_are_saved_and_the_window_reopens_as_it_was_left(at_work, memory):
    analyst = at_work
    analyst.state.select(["rule-poisoned"])
    analyst.press("F")
    analyst.command("colour by agent")
    poison = analyst.shown()
    analyst.press("Ctrl+D")
    analyst.type("Poison & co")
    analyst.press("Return", "Shift+A")
    analyst.command("colour by kind")
    analyst.press("/")
    analyst.type("dry ice")
    analyst.press("Return", "Shift+T", "Ctrl+2")
    left = analyst.shown(), analyst.state.selection

    analyst.restart()
    analyst.open(memory)
    bench = analyst.bench
    assert (analyst.shown(), analyst.state.selection) == left
    assert (bench.search.text(), analyst.state.colour_by) == ("dry ice", "kind")
    assert all(part.isVisible() for part in (bench.table, bench.timeline, bench.history))
    analyst.command("go to poison")
    assert (analyst.shown(), analyst.state.colour_by) == (poison, "agent")
    assert "ops-agent" in [entry.text for _, entry in bench.legend.entries]
    analyst.command("forget poison")
    assert bench.session.settings.saved_views == {}


def test_the_last_memory_is_opened_again(in_demo):
    in_demo.restart()
    in_demo.window.resume()
    in_demo.settle()
    assert len(in_demo.shown()) == 161


def test_the_picture_is_saved_as_png_or_svg(in_demo, tmp_path):
    analyst = in_demo
    analyst.state.select(["rule-poisoned"])
    analyst.press("F", "T")
    for name in ("graph.png", "graph.svg"):
        analyst.press("Ctrl+Shift+S")
        analyst.dialog.findChild(QLineEdit).setText(str(tmp_path / name))
        analyst.dialog.accept()
        analyst.settle()
    image = QImage(str(tmp_path / "graph.png"))
    assert image.size() == analyst.bench.canvas.viewport().size() * 2
    assert len({image.pixel(x, y) for x in range(0, image.width(), 9) for y in range(0, 900, 9)}) > 20
    assert "Mute freezer" in "".join(ElementTree.parse(tmp_path / "graph.svg").getroot().itertext())
    assert (tmp_path / "graph.svg").read_text("utf-8").count("<image") == 0

    save_picture(analyst.bench, tmp_path / "graph.png" / "inside.png")
    analyst.settle()
    assert analyst.bench.toast.property("role") == "error-toast"


def test_a_context_menu_offers_what_suits_the_node(in_demo):
    analyst, screen = in_demo, in_demo.bench.canvas.viewport()
    point = analyst.bench.canvas.point_of("source-poisoned")
    wish = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, screen.mapToGlobal(point))
    QApplication.sendEvent(screen, wish)
    menu = QApplication.activePopupWidget()
    offered = {action.text(): action for action in menu.actions()}
    assert {"Retract…", "Rate source…", "Provenance"} <= offered.keys()
    assert "Contest…" not in offered
    menu.close()


@pytest.mark.long
def test_back_returns_to_the_view_that_the_analyst_came_from(in_demo):
    analyst, bench = in_demo, in_demo.bench
    assert not bench.commands["back"].isEnabled()
    analyst.press("T", "J")
    dispute = analyst.state.selection
    assert bench.disputes.isVisible()
    analyst.press("Backspace")
    assert (bench.table.isVisible(), analyst.state.selection) == (True, ())
    analyst.press("Alt+Right")
    assert {card.key for card in bench.disputes.cards if card.isVisible()} == set(dispute)
    analyst.press("A", "Esc", "V", "Backspace")
    assert bench.recall.isVisible()
    analyst.press("Backspace", "Backspace", "Backspace")
    assert bench.canvas.hasFocus()
    assert not bench.commands["back"].isEnabled()


def test_the_menus_list_saved_views_and_recent_memories_as_they_are_now(in_demo):
    def opened(title):
        (menu,) = [each for each in in_demo.window.menuBar().findChildren(QMenu) if each.title() == title]
        menu.aboutToShow.emit()
        return menu.actions()

    assert [each.text() for each in opened("Saved views")] == ["None yet"]
    in_demo.state.select(["claim-echoed"])
    in_demo.bench.navigator.save_view("R&D")
    in_demo.state.select(())
    go, forget = opened("Saved views")
    assert forget.text() == "Forget the view “R&&D”"
    go.trigger()
    assert in_demo.state.selection == ("claim-echoed",)
    in_demo.press("Ctrl+W")
    opened("Open recent")[0].trigger()
    in_demo.settle()
    assert len(in_demo.shown()) == 161
