"""Nothing is covered, cut short or left in the other theme's colours."""

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

from engramscope.ui.shell.window import Window
from engramscope.ui.theme import theme
from engramscope.ui.widgets.dropdown import Dropdown
from tests.journeys.test_export import plan


def change_theme(analyst, name):
    analyst.window.commands[f"theme_{name}"].trigger()
    analyst.settle()


def on_screen(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def test_the_start_screens_icons_follow_the_theme(analyst):
    picture = analyst.window.start.buttons["demo"].findChild(QLabel)
    change_theme(analyst, "light")
    in_light = picture.pixmap().toImage()
    change_theme(analyst, "dark")
    assert picture.pixmap().toImage() != in_light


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
