"""Dialogs that run no event loop of their own, so background work goes on reporting while they show."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QLineEdit, QSplitter, QToolButton, QWidget
from shiboken6 import isValid

from engramscope.memory.errors import UserError
from engramscope.ui.tasks import Done, Failed, Task, Tasks, Work
from engramscope.ui.theme import icon
from engramscope.ui.widgets.basics import (
    LayoutItem,
    button,
    column,
    default_button,
    named,
    notice,
    paragraph,
    row,
    say,
    set_role,
)

T = TypeVar("T")
Chosen = Callable[[Path], object]
_PRESSES = (QEvent.Type.MouseButtonPress, QEvent.Type.KeyPress)
_DRAGS = (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)
_FILE_DIALOG_ICONS = {
    "backButton": "back",
    "forwardButton": "forward",
    "toParentButton": "parent",
    "newFolderButton": "new-folder",
    "listModeButton": "grid",
    "detailModeButton": "list",
}


class Dialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def lay_out(
        self,
        *body: LayoutItem,
        buttons: Sequence[QWidget] = (),
        beside: Sequence[QWidget] = (),
        grow: LayoutItem = None,
        headline: str = "",
        advice: str = "",
    ) -> None:
        """Puts the body between a headline, which defaults to the title, and a row of Cancel and `buttons`.

        With no buttons, Cancel reads Close. The widgets in `beside` go at the left of that row, and the
        item that is given as `grow` takes the spare height.
        """
        heading = column(paragraph(headline or self.windowTitle(), "headline"), spacing=4)
        if advice:
            heading.addWidget(paragraph(advice, "muted"))
        self.cancel_button = (
            button("Cancel", self.cancel) if buttons else default_button("Close", self.cancel)
        )
        foot = row(*beside, None, self.cancel_button, *buttons, margins=(0, 4, 0, 0))
        self._layout = column(heading, *body, foot, grow=grow, spacing=8, margins=16)
        self.setLayout(self._layout)

    def fit_to_text(self, width: int = 370) -> None:
        """Keeps the dialog just as tall as its text, which gets at least this width."""
        self._layout.addStrut(width)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)

    def cancel(self) -> None:
        self.reject()

    def work_at_risk(self) -> str:
        """Returns a sentence about what closing would lose, or "" if the dialog may close without asking."""
        return ""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (event.matches(QKeySequence.StandardKey.Cancel) and self._asks_first()):
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._asks_first():
            event.ignore()
        else:
            super().closeEvent(event)

    def _asks_first(self) -> bool:
        if loss := self.work_at_risk():
            Question(self, "Discard your work?", loss, {"Discard": self.reject}, "Go back").open()
        return bool(loss)


class TaskDialog(Dialog):
    """Runs one read at a time, and drops it on closing. During a write, Cancel only stops the write."""

    typing_milliseconds = 250
    writing: Task | None = None

    def __init__(self, title: str, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(title, parent)
        self._tasks, self._read_name = tasks, type(self).__name__
        self.problem = notice("error")
        self._typing = QTimer(self, singleShot=True, interval=self.typing_milliseconds)
        self._typing.timeout.connect(self.plan)
        self.finished.connect(self.stop_reading)

    def plan(self) -> None:
        """Subclasses override this to start working out their preview."""

    def plan_after_typing(self) -> None:
        self.stop_reading()
        self._typing.start()

    def read(self, work: Work[T], done: Done[T], stage: str = "") -> None:
        self._tasks.read(self._read_name, work, done, self.show_failure, stage)

    @property
    def is_reading(self) -> bool:
        return self._tasks.is_reading(self._read_name)

    def stop_reading(self) -> None:
        self._typing.stop()
        self._tasks.drop(self._read_name)

    def show_failure(self, error: UserError) -> None:
        say(self.problem, str(error))

    def reject(self) -> None:
        if self.writing:
            self._tasks.cancel(self.writing)
        else:
            super().reject()


class WritingDialog(TaskDialog):
    """A dialog for a long write. It acts as modal, but closing the window behind it stops the write.

    Qt ignores a request to close the window behind a modal dialog, so this one blocks the input itself.
    """

    def __init__(self, title: str, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(title, tasks, parent)
        self._behind = parent.window()

    def write(self, work: Work[T], done: Done[T], failed: Failed, stage: str) -> None:
        """Starts the write. If the dialog closes, `done` still runs, but the window shows any failure."""

        def finish(outcome: T) -> None:
            self.writing = None
            done(outcome)

        def fail(error: UserError) -> None:
            self.writing = None
            if isValid(self):
                failed(error)
            else:
                self._tasks.failed.emit(error)

        self.writing = self._tasks.write(work, finish, fail, stage)

    def open(self) -> None:
        if sys.platform == "darwin":  # The menus are outside the window there, and would stay live.
            super().open()
        else:
            self._behind.windowHandle().installEventFilter(self)
            self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if not self.isVisible():
            return False
        is_held = not self.close() if kind == QEvent.Type.Close else event.isInputEvent() or kind in _DRAGS
        if is_held:
            # Accepting a ShortcutOverride keeps the key from triggering the window's shortcuts.
            event.setAccepted(kind == QEvent.Type.ShortcutOverride)
        if kind in _PRESSES:
            self.activateWindow()
        return is_held

    def closeEvent(self, event: QCloseEvent) -> None:
        """Stops any write and closes at once. Staying open to report, as Cancel does, would block a quit."""
        if self.writing:
            self._tasks.cancel(self.writing)
            self.done(self.DialogCode.Rejected)
        else:
            super().closeEvent(event)


class Question(Dialog):
    """Offers a button for each choice. The last is the main one, but Return presses it only if `is_safe`."""

    def __init__(
        self,
        parent: QWidget,
        question: str,
        detail: str,
        choices: Mapping[str, Callable[[], object]],
        refusal: str = "Cancel",
        *,
        is_safe: bool = False,
    ) -> None:
        super().__init__([*choices][-1], parent)
        buttons = [button(text, self.accept) for text in choices]
        for each, chosen in zip(buttons, choices.values(), strict=True):
            each.clicked.connect(lambda *_, chosen=chosen: chosen())
        self.agree_button = buttons[-1]
        set_role(self.agree_button, "primary")
        self.agree_button.setDefault(is_safe)
        self.lay_out(paragraph(detail), buttons=buttons, headline=question)
        self.cancel_button.setText(refusal)
        self.fit_to_text()


class NamePrompt(Dialog):
    def __init__(
        self, parent: QWidget, title: str, detail: str, verb: str, given: Callable[[str], object]
    ) -> None:
        super().__init__(title, parent)
        self.name = named(QLineEdit(placeholderText="Name"), "Name")
        agree = default_button(verb, self.accept)
        agree.setEnabled(False)
        self.name.textChanged.connect(lambda text: agree.setEnabled(bool(text.strip())))
        self.lay_out(self.name, buttons=[agree], advice=detail)
        self.fit_to_text()
        self.accepted.connect(lambda: given(self.name.text().strip()))


def list_and_detail(lines: QWidget, detail: QWidget, widths: list[int]) -> QSplitter:
    panes = QSplitter(childrenCollapsible=False, handleWidth=8)
    panes.setStyleSheet("QSplitter::handle { background: transparent }")
    panes.addWidget(lines)
    panes.addWidget(detail)
    panes.setSizes(widths)
    return panes


def choose_file(parent: QWidget, title: str, kinds: Sequence[str], chosen: Chosen) -> None:
    dialog = _file_dialog(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters(kinds)
    dialog.open()


def choose_folder(parent: QWidget, title: str, chosen: Chosen) -> None:
    dialog = _file_dialog(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def choose_file_to_save(parent: QWidget, title: str, name: str, kinds: Sequence[str], chosen: Chosen) -> None:
    """Asks where to save a file. Each of `kinds` looks like "CSV (*.csv)", and sets the file's suffix."""
    dialog = _file_dialog(parent, title, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(kinds)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kind.rpartition(".")[2].rstrip(")")))
    dialog.selectFile(name)
    dialog.open()


def _file_dialog(parent: QWidget, title: str, chosen: Chosen) -> QFileDialog:
    dialog = QFileDialog(parent, title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    # Qt's fallback file dialog draws black icons whatever the theme.
    for each in dialog.findChildren(QToolButton):
        if name := _FILE_DIALOG_ICONS.get(each.objectName()):
            each.setIcon(icon(name))
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    return dialog
