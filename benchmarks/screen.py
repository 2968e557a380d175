"""Opens the real window, and sends it real input events."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from engramscope.ui.shell.window import Window
from engramscope.ui.shell.workbench import Workbench

LEFT, NO_BUTTON, NO_KEY = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
FRAME_SECONDS = 1 / 60
_PATIENCE_SECONDS = 240


def run_until(condition: Callable[[], object]) -> None:
    """Sleeps between events as the real loop does, so that waiting takes no time from the workers."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    tick = QTimer(interval=2)
    tick.start()
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The window did not settle.")
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def pause(seconds: float) -> None:
    end = time.monotonic() + seconds
    run_until(lambda: time.monotonic() >= end)


def settle(window: Window) -> None:
    for _ in range(2):
        pause(0.03)
        run_until(lambda: window.is_at_rest)


@contextmanager
def opened(path: Path) -> Iterator[tuple[Window, Workbench]]:
    window = Window()
    window.show()
    window.resize(1280, 720)
    window.open(path)
    settle(window)
    assert window.bench is not None
    yield window, window.bench
    window.close()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class PaintCounter(QObject):
    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.count = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self.count += event.type() == QEvent.Type.Paint
        return False

    def until_painted(self, act: Callable[[], object], also: Callable[[], object] = lambda: True) -> float:
        """Seconds from the act to the end of the paint that shows it."""
        start = time.perf_counter()
        act()
        before = self.count
        run_until(lambda: self.count > before and also())
        return time.perf_counter() - start


def mouse(widget: QWidget, kind: QEvent.Type, point: QPointF) -> None:
    button = NO_BUTTON if kind == QEvent.Type.MouseMove else LEFT
    held = NO_BUTTON if kind == QEvent.Type.MouseButtonRelease else LEFT
    QApplication.sendEvent(widget, QMouseEvent(kind, point, widget.mapToGlobal(point), button, held, NO_KEY))


def wheel(widget: QWidget, point: QPointF, eighths: int) -> None:
    phase = Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(
        point, widget.mapToGlobal(point), QPoint(), QPoint(0, eighths), NO_BUTTON, NO_KEY, phase, False
    )
    QApplication.sendEvent(widget, event)
