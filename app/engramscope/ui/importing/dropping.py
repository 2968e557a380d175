"""Lets files be dropped anywhere on the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from engramscope.ui.parts.basics import column, label, row, set_role

_GAP = 10


class DropZone(QFrame):
    """Frames the window while files hover over it."""

    def __init__(self, over: QWidget, hint: Callable[[], str], dropped: Callable[[list[Path]], None]) -> None:
        super().__init__(over)
        self._over, self._hint, self._dropped = over, hint, dropped
        set_role(self, "drop-zone")
        self._words = label(role="drop-hint")
        self.setLayout(column(None, row(None, self._words, None), None))
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        over.setAcceptDrops(True)
        over.installEventFilter(self)

    def take_over(self) -> None:
        """Views and text fields would otherwise swallow what is dropped on them."""
        for widget in self._over.findChildren(QWidget):
            widget.setAcceptDrops(False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.hide()
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if not paths:
            return False
        # A file manager deletes what it believes was moved.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if isinstance(event, QDragEnterEvent):
            self._words.setText(self._hint())
            self.setGeometry(self._over.rect().adjusted(_GAP, _GAP, -_GAP, -_GAP))
            self.show()
            self.raise_()
        elif event.type() == QEvent.Type.Drop:
            self.hide()
            self._dropped(paths)
        return True
