"""Dialogs that run no event loop of their own, so background work goes on reporting while they show."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QSplitter, QToolButton, QWidget

from engramscope.ui.tasks import Task, Tasks
from engramscope.ui.theme import icon
from engramscope.ui.widgets.basics import button, column, named, paragraph, row, set_role

Chosen = Callable[[Path], object]
_SMALL_WIDTH = 400
_PRESSES = (QEvent.Type.MouseButtonPress, QEvent.Type.KeyPress)
_DRAGS = (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)
_FILE_DIALOG_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "format-list-bulleted",
}


class Dialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def fit_to_text(self) -> None:
        """Qt guesses a narrower width for wrapped text, and so leaves gaps between the lines."""
        self.setMinimumWidth(_SMALL_WIDTH)
        self.resize(_SMALL_WIDTH, self.heightForWidth(_SMALL_WIDTH))

    def work_at_risk(self) -> str:
        """A sentence on what closing would lose, where that is worth a question."""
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
            Question(self, "Discard your work?", loss, "Discard", self.reject, "Go back").open()
        return bool(loss)


class WritingDialog(Dialog):
    """For a long write: modal in all but that the window behind can be closed, which stops the write.

    Qt drops a close that is aimed behind a modal dialog, so this one holds back the input itself.
    """

    writing: Task | None = None

    def __init__(self, title: str, tasks: Tasks, parent: QWidget) -> None:
        super().__init__(title, parent)
        self._tasks, self._behind = tasks, parent.window()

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
            # An override that is accepted keeps the key from the window's shortcuts.
            event.setAccepted(kind == QEvent.Type.ShortcutOverride)
        if kind in _PRESSES:
            self.activateWindow()
        return is_held

    def closeEvent(self, event: QCloseEvent) -> None:
        """Unlike Cancel, this does not stay to report: a close that is refused would stop a quit too."""
        if self.writing:
            self._tasks.cancel(self.writing)
            super().reject()
        else:
            super().closeEvent(event)

    def reject(self) -> None:
        if self.writing:
            self._tasks.cancel(self.writing)
        else:
            super().reject()


class Question(Dialog):
    def __init__(
        self,
        parent: QWidget,
        question: str,
        detail: str,
        verb: str,
        agreed: Callable[[], object],
        refusal: str = "Cancel",
    ) -> None:
        super().__init__(verb, parent)
        self.agree_button = button(verb, self.accept, "primary")
        buttons = row(None, button(refusal, self.reject), self.agree_button)
        self.setLayout(
            column(paragraph(question, "headline"), paragraph(detail), buttons, spacing=10, margins=16)
        )
        self.fit_to_text()
        self.accepted.connect(agreed)


class NamePrompt(Dialog):
    def __init__(
        self, parent: QWidget, title: str, detail: str, verb: str, given: Callable[[str], object]
    ) -> None:
        super().__init__(title, parent)
        self.name = named(QLineEdit(placeholderText="Name"), "Name")
        agree = button(verb, self.accept, "primary")
        agree.setDefault(True)
        agree.setEnabled(False)
        self.name.textChanged.connect(lambda text: agree.setEnabled(bool(text.strip())))
        buttons = row(None, button("Cancel", self.reject), agree)
        lines = paragraph(title, "headline"), paragraph(detail, "muted"), self.name, buttons
        self.setLayout(column(*lines, spacing=10, margins=16))
        self.fit_to_text()
        self.accepted.connect(lambda: given(self.name.text().strip()))


def list_and_detail(lines: QWidget, detail: QWidget, widths: list[int]) -> QSplitter:
    panes = QSplitter(childrenCollapsible=False, handleWidth=8)
    panes.setStyleSheet("QSplitter::handle { background: transparent }")
    panes.addWidget(lines)
    panes.addWidget(detail)
    panes.setSizes(widths)
    set_role(lines, "boxed")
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
    """Each kind reads like "CSV (*.csv)"; choosing one sets the file's ending."""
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
    # Where the desktop has no dialog of its own, Qt's draws black arrows whatever the theme.
    for each in dialog.findChildren(QToolButton):
        if name := _FILE_DIALOG_ICONS.get(each.objectName()):
            each.setIcon(icon(name))
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    return dialog
