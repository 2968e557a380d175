"""Reports a bug in a dialog and in the log. The About box, which says where the log is, is here too."""

import sys
import threading
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal, qVersion
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from engramscope import __version__
from engramscope.profile.bug_log import Bug, record_bug
from engramscope.profile.folders import log_folder
from engramscope.ui.widgets.basics import button, named, paragraph
from engramscope.ui.widgets.dialogs import Dialog

_CAVEAT = "These details hold no password, but may quote a memory."


class BugDialog(Dialog):
    def __init__(self, bug: Bug, parent: QWidget) -> None:
        super().__init__("Something went wrong", parent)
        self.details = named(QPlainTextEdit(bug.details, readOnly=True, tabChangesFocus=True), "Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.details.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.copy_button = button("Copy the details", self._copy)
        advice = (
            "This is a fault in engramscope. A correction is written whole or not at all, and History shows "
            "which. You can carry on; if the window misbehaves, restart it."
        )
        where = f" They are also in {bug.log}." if bug.log else ""
        caveat = paragraph(_CAVEAT + where, "muted", selectable=True)
        self.lay_out(paragraph(advice), self.details, caveat, beside=[self.copy_button], grow=self.details)
        self.resize(680, 440)
        self.cancel_button.setFocus()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.details.toPlainText())
        self.copy_button.setText("Copied")


class BugReporter(QObject):
    """Replaces Python's exception hooks, which Qt calls for an error in any slot or event handler."""

    _found = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._seen: set[tuple[object, ...]] = set()
        self.bugs: list[Bug] = []
        # The signal is queued because the error may come from another thread, or in the middle of a paint.
        self._found.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = self._report
        threading.excepthook = lambda hook: self._report(hook.exc_type, hook.exc_value, hook.exc_traceback)

    def _report(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        while trace and trace.tb_next:
            trace = trace.tb_next
        # An error in painting recurs with every frame, so each place is reported only once.
        place = (kind, trace and trace.tb_frame.f_code, trace and trace.tb_lineno)
        if error and place not in self._seen:
            self._seen.add(place)
            self.bugs.append(record_bug(error))
            self._found.emit(self.bugs[-1])

    def _show(self, bug: Bug) -> None:
        front = QApplication.activeModalWidget() or self._window
        if isinstance(front, BugDialog):
            front.details.appendPlainText(bug.details)
        elif front.isVisible():
            BugDialog(bug, front).open()


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("About engramscope", parent)
        licence = (
            f"Under the Apache License 2.0. It uses Qt {qVersion()} and Qt for Python under the GNU LGPL 3."
        )
        self.lay_out(
            paragraph("See, trace and correct what an AI agent believes."),
            paragraph(licence, "muted"),
            paragraph(f"Unexpected errors are logged in {log_folder()}.", "muted", selectable=True),
            headline=f"engramscope {__version__}",
        )
        self.fit_to_text()
