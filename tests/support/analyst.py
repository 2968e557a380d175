"""Drives the real window as a person would: with the mouse and the keyboard, reading what is on screen."""

import threading

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from engramscope.ui.canvas.legend import Legend
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.connecting.watch import LostBanner
from engramscope.ui.disputes.view import DisputeView
from engramscope.ui.inspector.panel import Inspector
from engramscope.ui.panels.history import HistoryPanel
from engramscope.ui.panels.provenance import ProvenanceView
from engramscope.ui.panels.recall import RecallView
from engramscope.ui.panels.timeline import Timeline
from engramscope.ui.review.comparison import SideBySide
from engramscope.ui.review.panel import ReviewPanel
from engramscope.ui.shell.filter_bar import FilterBar
from engramscope.ui.shell.navigator import Navigator
from engramscope.ui.shell.palette import Palette
from engramscope.ui.shell.status_line import StatusLine
from engramscope.ui.shell.top_bar import SearchBox
from engramscope.ui.shell.window import Window
from engramscope.ui.subjects.view import SubjectsView
from engramscope.ui.table.view import NodeTable
from engramscope.ui.widgets.dialogs import WritingDialog
from engramscope.ui.widgets.nodes import NodeRow

LEFT, NO_KEY = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 60_000
PARTS = {
    "canvas": Canvas,
    "legend": Legend,
    "table": NodeTable,
    "subjects": SubjectsView,
    "provenance": ProvenanceView,
    "side_by_side": SideBySide,
    "disputes": DisputeView,
    "recall": RecallView,
    "review": ReviewPanel,
    "history": HistoryPanel,
    "timeline": Timeline,
    "inspector": Inspector,
    "search": SearchBox,
    "filter_bar": FilterBar,
    "status": StatusLine,
    "banner": LostBanner,
    "navigator": Navigator,
}


class Analyst:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = None
        self.start()

    def start(self):
        self.window = Window()
        self.window.show()
        self.window.resize(1280, 720)
        self.settle()

    def quit(self):
        while dialog := self.dialog:
            dialog.reject()
            self.settle()
        self.window.close_unasked()
        self.wait(lambda: self.window.isHidden() and not background_threads())
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def restart(self):
        self.quit()
        self.start()

    @property
    def bench(self):
        """The workbench, with each of `PARTS` as an attribute, such as `bench.canvas`."""
        bench = self.window.bench
        if bench and not hasattr(bench, "canvas"):
            vars(bench).update({name: bench.findChild(kind) for name, kind in PARTS.items()})
        return bench

    @property
    def state(self):
        return self.bench.session.state

    @property
    def dialog(self):
        windows = QApplication.topLevelWidgets()
        writing = (each for each in windows if isinstance(each, WritingDialog) and each.isVisible())
        return QApplication.activeModalWidget() or next(writing, None)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        for _ in range(2):
            QApplication.processEvents()
            self.wait(lambda: self.window.is_at_rest)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        front = self.dialog or self.window
        if not front.isActiveWindow() and not QApplication.activePopupWidget():
            # There is no window manager to do this.
            front.activateWindow()
            self.wait(front.isActiveWindow)

    def open(self, memory, **options):
        """A server through the connect dialog; a file as the command line would."""
        if server := getattr(memory, "server", None):
            self.connect(server.uri, server.user, server.password, **options)
        else:
            self.window.open(memory.target, **options)
            self.settle()
        assert self.bench is not None

    def connect(self, address, user, password, read_only=False):
        if not self.dialog:
            self.press("Ctrl+Shift+O")
        form = self.dialog.form
        for field, text in ((form.address, address), (form.user, user), (form.password, password)):
            self.fill(field, text)
        self.dialog.read_only.setChecked(read_only)
        self.press("Return")

    def press(self, *shortcuts):
        for shortcut in shortcuts:
            keys = QKeySequence(shortcut)[0]
            target = QApplication.activePopupWidget() or QApplication.focusWidget() or self.window
            QTest.keyClick(target, keys.key(), keys.keyboardModifiers())
            self.settle()

    def command(self, words):
        """Through the palette."""
        self.press("Ctrl+K")
        self.type(words)
        self.press("Return")
        assert not isinstance(self.dialog, Palette), f"No command to run for {words!r}"

    def decide(self, key):
        """Read the dispute that is on screen, and press a verdict's key."""
        self.wait(lambda: self.bench.disputes.has_been_seen)
        self.press(key)

    def open_sketch(self, sketch, folder):
        self.window.open(sketch.write(folder))
        self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.settle()

    def fill(self, field, text):
        field.setFocus()
        field.clear()
        self.type(text)

    def click(self, widget, point=None, keys=NO_KEY):
        if isinstance(widget, QAbstractButton):
            assert widget.isVisible()
            assert widget.isEnabled()
            point = point or QPoint(10, widget.height() // 2)
        QTest.mouseClick(widget, LEFT, keys, point or widget.rect().center())
        self.settle()

    def click_button(self, within, text):
        (found,) = [b for b in within.findChildren(QAbstractButton) if b.isVisible() and b.text() == text]
        self.click(found)

    def click_line(self, lines, text):
        place = next(place for place, line in enumerate(self.lines(lines)) if text in line)
        index = lines.model().index(place)
        lines.scrollTo(index)
        self.click(lines.viewport(), lines.visualRect(index).center())

    def click_node(self, key, keys=NO_KEY):
        canvas = self.bench.canvas
        self.bench.views.setCurrentWidget(canvas)
        canvas.fit()
        self.click(canvas.viewport(), canvas.point_of(key), keys)

    def drag(self, points, keys=NO_KEY):
        screen = self.bench.canvas.viewport()
        QTest.mousePress(screen, LEFT, keys, points[0])
        for point in points[1:]:
            move = QMouseEvent(
                QEvent.Type.MouseMove, point, screen.mapToGlobal(point), Qt.MouseButton.NoButton, LEFT, keys
            )
            QApplication.sendEvent(screen, move)
        QTest.mouseRelease(screen, LEFT, keys, points[-1])
        self.settle()

    def confirm(self, reason=None):
        """In the correction dialog: give the reason, wait for the preview, and confirm."""
        if reason:
            self.fill(self.dialog.form.fields["reason"], reason)
        self.wait(lambda: self.dialog.preview)
        self.click(self.dialog.confirm_button)
        assert self.dialog is None, self.read(self.dialog)

    def read(self, widget):
        return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())

    def lines(self, lines):
        found = (lines.line(place) for place in range(lines.count))
        return [" | ".join(filter(None, [line.text, line.detail, line.aside])) for line in found]

    def rows(self, widget):
        return [row.key for row in widget.findChildren(NodeRow) if row.isVisible()]

    def shown(self):
        return set(self.state.graph.keys(self.state.shown))

    def counts(self):
        """How many items each check has found, by its title."""
        return {each.title: each.count for each in self.bench.review.all}

    def grade(self, key):
        return self.state.rated.grade(self.state.graph.rows[key])


def background_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("engramscope")]
