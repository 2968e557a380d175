"""Lets files be dropped anywhere on the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engramscope.ui.theme import theme
from engramscope.ui.widgets.basics import column, framed, label, row

_GAP, _VEIL = 14, 225


class DropZone(QWidget):
    """Veils the window while files hover over it."""

    def __init__(self, over: QWidget, hint: Callable[[], str], dropped: Callable[[list[Path]], None]) -> None:
        super().__init__(over)
        self._over, self._hint, self._dropped = over, hint, dropped
        self._words = label(role="drop-hint")
        frame = framed(column(None, row(None, self._words, None), None), "drop-zone")
        self.setLayout(column(frame, margins=_GAP))
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        over.setAcceptDrops(True)
        over.installEventFilter(self)

    def take_over(self) -> None:
        """Stops child widgets from accepting drops, since views and text fields would swallow the files."""
        for widget in self._over.findChildren(QWidget):
            widget.setAcceptDrops(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        veil = QColor(theme().canvas)
        veil.setAlpha(_VEIL)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), veil)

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
            self.setGeometry(self._over.rect())
            self.show()
            self.raise_()
        elif event.type() == QEvent.Type.Drop:
            self.hide()
            self._dropped(paths)
        return True
