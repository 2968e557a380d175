"""Nothing is covered, cut short or left in the other theme's colours."""

import shutil
import threading
from pathlib import Path

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QColor, QGuiApplication, QIcon

from engramscope.ui.shell.window import Window
from engramscope.ui.theme import icon, theme
from engramscope.ui.widgets.dialogs import _FILE_DIALOG_ICONS
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.ui.widgets.form import NodePicker
from tests.journeys.test_export import plan
from tests.support.memories import DATA


def change_theme(analyst, name):
    analyst.window.commands[f"theme_{name}"].trigger()
    analyst.settle()


def on_screen(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def test_every_icon_is_drawn_and_stands_out_in_both_themes(in_demo):
    commands = (*in_demo.window.commands, *in_demo.bench.commands)
    names = {command.icon for command, _ in commands if command.icon} | set(_FILE_DIALOG_ICONS.values())
    for shade in ("light", "dark"):
        change_theme(in_demo, shade)
        for name in names:
            picture = icon(name).pixmap(24).toImage()
            pixels = (
                picture.pixelColor(x, y) for x in range(picture.width()) for y in range(picture.height())
            )
            ink = next(pixel for pixel in pixels if pixel.alpha() == 255)
            assert abs(ink.lightness() - QColor(theme().window).lightness()) > 80
            faint = icon(name).pixmap(32, QIcon.Mode.Disabled).toImage()
            assert 0 < max(faint.pixelColor(x, y).alpha() for x in range(32) for y in range(32)) < 128


def test_marked_words_and_a_previews_links_follow_the_theme(in_demo, tmp_path):
    in_demo.press("J")
    dialog = plan(in_demo, tmp_path)
    for name in ("dark", "light"):
        change_theme(in_demo, name)
        assert theme().warning_ground in in_demo.bench.disputes.cards[0].text.text()
        assert theme().accent in dialog.page.toHtml()


def test_a_message_keeps_clear_of_the_legend(in_demo):
    bench = in_demo.bench
    in_demo.press("T")
    bench.toast.tell("Something went wrong, and this stays until it is dismissed.", is_bad=True)
    in_demo.press("V")
    assert bench.toast.isVisible()
    assert not on_screen(bench.toast).intersects(on_screen(bench.legend))


def test_the_queue_has_no_gaps_and_names_the_sides_in_the_order_of_their_cards(in_demo):
    items = in_demo.bench.review.items
    in_demo.click_line(items, "Tundrel")
    assert items.line(items.current).detail == "96 or 72 or 120"
    assert (items.line(0).detail, items.line(0).footnote) == ("0.3 or 6", "3 conclusions at stake")
    assert "96" in in_demo.bench.disputes.cards[0].text.text()
    rows = [(items.rowHeight(n), sum(text.height for text in items.texts(items.line(n)))) for n in (1, 2, 3)]
    assert len({row - text for row, text in rows}) == 1


def test_a_table_opens_with_its_nodes_and_its_own_columns_in_sight(analyst, tmp_path):
    rows = [f"Gate {n} is shut,Log {n},Ann,2026-01-0{n},D{n}:3,{n}" for n in range(1, 4)]
    (tmp_path / "log.csv").write_text(
        "\n".join(["claim,source,entities,date,turn,conversation", *rows]), "utf-8"
    )
    analyst.window.open(tmp_path / "log.csv")
    analyst.settle()
    bench, table = analyst.bench, analyst.bench.table
    assert bench.toast.isVisible()
    for needed in (bench.canvas.viewport(), bench.status):
        assert not on_screen(bench.toast).intersects(on_screen(needed))
    analyst.press("T", "Shift+F")
    last = max(place for place, each in enumerate(table.listing.columns) if each.is_own)
    assert table.columnViewportPosition(last) + table.columnWidth(last) <= table.viewport().width()
    assert bench.filter_bar.choices["kinds"].findText("Agent") < 0
    analyst.fill(bench.search, "gate")
    analyst.click_button(bench.status, "Show all")
    assert table.hasFocus()


def test_a_picker_ranks_its_candidates_in_the_background(in_demo, monkeypatch):
    threads = []

    def rank(rated, like, candidates):
        threads.append(threading.current_thread())
        return candidates

    monkeypatch.setattr("engramscope.ui.widgets.form.most_alike_first", rank)
    in_demo.state.select(["claim-echoed"])
    in_demo.press("X")
    assert in_demo.dialog.findChild(NodePicker).list.count > 0
    assert threading.main_thread() not in threads


def test_a_narrow_dropdown_lists_its_choices_whole(qtbot):
    box, choice = Dropdown(), "Nivara service bulletin 26-14"
    qtbot.addWidget(box)
    box.addItem(choice)
    box.setFixedWidth(60)
    box.show()
    box.showPopup()
    assert box.view().viewport().width() > box.fontMetrics().horizontalAdvance(choice)
    box.hidePopup()


def test_the_first_window_is_maximised_on_a_screen_that_it_would_overhang(analyst, monkeypatch):
    assert analyst.window.screen().availableSize().width() < 1280
    monkeypatch.setattr(QGuiApplication, "platformName", lambda: "xcb")
    window = Window()
    assert window.isMaximized()
    window.deleteLater()


def test_a_memory_does_not_open_on_an_empty_view(in_demo):
    in_demo.press("D", "Ctrl+W")
    in_demo.click(in_demo.window.start.buttons["demo"])
    assert in_demo.bench.canvas.isVisible()


def test_the_start_screen_lists_what_is_recent_only_once_there_is_something(analyst):
    start = analyst.window.start
    assert "RECENT" not in analyst.read(start)
    assert not start.recent.isVisible()
    analyst.click(start.buttons["demo"])
    analyst.press("Ctrl+W")
    assert start.recent.isVisible()
    assert start.recent.height() < 2 * start.recent.row_height


def test_a_table_without_ratings_still_tells_claims_from_subjects_and_sources(analyst, tmp_path):
    analyst.window.open(Path(shutil.copy(DATA / "inputs" / "memory-server.jsonl", tmp_path)))
    analyst.settle()
    analyst.press("T")
    model = analyst.bench.table.listing
    assert model.columns[0].title == "Text"
    marked = [node for place, node in enumerate(model.nodes) if model.indent(model.index(place, 0))]
    assert set(map(model.rated.graph.text, marked)) == {"memory-server.jsonl", "José", "Acme"}
