"""Shortcuts, the manual's table of them, focus, and the names that a screen reader announces."""

import re
from collections import Counter
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QMenu, QWidget

from engramscope.ui.commands import SUBMENUS, Command
from engramscope.ui.features import COMMAND_ORDER, FEATURES
from engramscope.ui.shell.workbench import Pane

MANUAL = Path(__file__).parents[2] / "docs" / "window.md"
FILE_DIALOGS = ("export_table", "open", "import", "save_picture", "snapshot")
"""Commands that open Qt's own dialog."""


def shortcuts(analyst):
    actions = (*analyst.window.commands, *analyst.bench.commands)
    return [
        (keys.toString(), each.title.rstrip("…")) for each, action in actions for keys in action.shortcuts()
    ]


def nameless(root):
    stops = (
        each
        for each in root.findChildren(QWidget)
        if each.isVisible() and each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
    )
    return [
        f"{type(each).__name__} in {type(each.parent()).__name__}"
        for each in stops
        if not (each.accessibleName() or (isinstance(each, QAbstractButton) and each.text().strip()))
    ]


def test_no_two_commands_share_a_shortcut_and_those_in_the_manual_work(in_demo):
    actual = shortcuts(in_demo)
    assert [keys for keys, uses in Counter(keys for keys, _ in actual).items() if uses > 1] == []
    rows = re.findall(
        r"^\| (`.+`) \| (.+) \|$", MANUAL.read_text("utf-8").partition("## Shortcuts")[2], re.MULTILINE
    )
    listed = {(keys, title) for cell, title in rows for keys in re.findall("`(.+?)`", cell)}
    assert listed
    assert listed <= set(actual)


def test_letters_and_digits_are_only_text_in_a_field(in_demo):
    analyst, text = in_demo, "rcJK 120 tpdv/?+-"
    analyst.press("J")
    analyst.wait(lambda: analyst.bench.disputes.has_been_seen)
    chosen = analyst.state.selection
    for key, field in (("Y", analyst.bench.disputes.reason), ("/", analyst.bench.search)):
        analyst.press(key)
        analyst.type(text)
        analyst.press("Backspace")
        assert field.text() == text[:-1]
        analyst.press("Esc")
    assert (analyst.dialog, analyst.state.selection) == (None, chosen)
    assert analyst.bench.session.journal.entries == []


def test_every_ctrl_shortcut_works_from_every_text_field(in_demo):
    analyst, ran, tried = in_demo, [], set()
    actions = [action for _, action in (*analyst.window.commands, *analyst.bench.commands)]
    wanted = {
        keys.toString(): each for each in actions for keys in each.shortcuts() if "Ctrl" in keys.toString()
    }
    del wanted["Ctrl+A"]
    analyst.press("Shift+F", "Shift+T", "Esc", "J")
    for action in set(wanted.values()):
        action.triggered.disconnect()
        action.triggered.connect(lambda *_, action=action: ran.append(action))
    for place in range(analyst.bench.views.count()):
        analyst.bench.views.setCurrentIndex(place)
        analyst.settle()
        for field in set(analyst.window.findChildren(QLineEdit)) - tried:
            if field.isVisible() and field.isEnabled():
                tried.add(field)
                field.setFocus()
                for keys, action in wanted.items():
                    action.setEnabled(True)
                    ran.clear()
                    QTest.keySequence(QApplication.focusWidget(), QKeySequence(keys))
                    assert ran == [action], (keys, field.accessibleName())
    assert len(tried) >= 5


def test_a_field_keeps_select_all_and_the_undoing_of_its_own_typing(in_demo):
    in_demo.press("/")
    in_demo.type("alarm")
    in_demo.press("Ctrl+A")
    assert (in_demo.bench.search.selectedText(), in_demo.state.selection) == ("alarm", ())
    in_demo.press("Ctrl+Z")
    assert in_demo.bench.search.text() == ""


def test_every_view_takes_the_focus_and_everything_has_a_name(analyst):
    assert nameless(analyst.window) == []
    analyst.click(analyst.window.start.buttons["demo"])
    analyst.press("Shift+F", "Shift+T", "Esc", "J")
    for key in ("V", "T", "P", "D", "Ctrl+2", "Ctrl+1", "I"):
        analyst.press(key)
        assert QApplication.focusWidget().isVisible()
        assert nameless(analyst.window) == [], key


def test_everything_in_every_dialog_has_a_name(in_demo):
    analyst, opened = in_demo, set()
    for key in ("claim-reuse", "claim-echoed", "source-wire", "agent-carrier"):
        analyst.state.select([key])
        for command, action in (*analyst.bench.commands, *analyst.window.commands):
            is_ours = command.title.endswith("…") and command.id not in FILE_DIALOGS
            if is_ours and action.isEnabled() and command.id not in opened:
                opened.add(command.id)
                action.trigger()
                analyst.settle()
                assert nameless(analyst.dialog) == [], command.id
                analyst.press("Esc")
    assert len(opened) > 15


def test_every_menu_fits_a_small_screen_with_room_to_spare(in_demo):
    in_demo.press("J")
    in_demo.state.select(["claim-accurate"])
    in_demo.bench.review.items.customContextMenuRequested.emit(QPoint())
    menus = in_demo.window.findChildren(QMenu)
    assert QApplication.activePopupWidget() in menus
    QApplication.activePopupWidget().hide()
    assert {"&View", "Colours"} <= {menu.title() for menu in menus}
    assert [menu.title() for menu in menus if menu.sizeHint().height() > 560] == []


def test_the_menus_open_on_few_entries_and_still_hold_every_command(in_demo):
    bar = in_demo.window.menuBar()
    top = [entry for title in bar.actions() for entry in title.menu().actions() if not entry.isSeparator()]
    assert len(top) <= 42
    reachable = {entry for menu in bar.findChildren(QMenu) for entry in menu.actions()}
    commands = [*in_demo.bench.commands, *in_demo.window.commands]
    assert [each.id for each, action in commands if action not in reachable and "(" not in each.menu] == []
    known = {name for command, _ in commands for name in (command.id, command.menu)}
    assert set(" ".join(SUBMENUS.values()).split()) <= known


def test_the_palette_puts_the_closest_title_first(in_demo):
    in_demo.command("table")
    assert in_demo.bench.table.hasFocus()
    in_demo.command("history")
    assert in_demo.bench.history.isVisible()


def click_tab(analyst, tabs, place):
    analyst.click(tabs.tabBar(), tabs.tabBar().tabRect(place).center())


def test_what_is_typed_after_clicking_the_recall_tab_is_a_question_and_grades_nothing(in_demo):
    analyst, bench = in_demo, in_demo.bench
    analyst.press("Shift+G", "B")
    click_tab(analyst, bench.views, bench.views.indexOf(bench.recall))
    analyst.type("Dock")
    assert bench.recall.question.text() == "Dock"
    assert len(bench.session.journal.entries) == 1


def test_a_click_on_any_tab_or_bar_takes_the_keys_from_the_origins(in_demo):
    analyst, bench = in_demo, in_demo.bench
    origins = bench.inspector.overview.origins
    for tabs in (bench.views, bench.lists):
        for place in filter(tabs.isTabVisible, range(tabs.count())):
            origins.begin()
            click_tab(analyst, tabs, place)
            page, focused = tabs.widget(place), QApplication.focusWidget()
            assert page is focused or page.isAncestorOf(focused), tabs.tabText(place)
    origins.begin()
    analyst.click(bench.status)
    assert bench.views.isAncestorOf(QApplication.focusWidget())


def test_a_feature_brings_its_tab_and_commands(analyst, monkeypatch):
    def install_notes(bench):
        notes = QLabel("Nothing yet")
        bench.add_list(Pane("notes", "Notes", notes, "Ctrl+4"))
        bench.commands.add(Command("new_note", "New note", "Edit/add", lambda: notes.setText("A note")))

    monkeypatch.setattr("engramscope.ui.shell.window.FEATURES", (*FEATURES, install_notes))
    analyst.window.open_demo()
    analyst.settle()
    analyst.press("Ctrl+4")
    analyst.command("new note")
    assert "A note" in analyst.read(analyst.bench.lists)
    assert [each.id for each, _ in analyst.bench.commands if each.id in COMMAND_ORDER] == COMMAND_ORDER
