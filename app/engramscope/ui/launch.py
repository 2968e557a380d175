"""Starts the application."""

import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engramscope.memory.errors import UserError
from engramscope.workspace.folders import cache_folder

_POLL_MILLISECONDS = 100


def launch(target: str | None, *, demo: bool, read_only: bool, screenshot: Path | None) -> None:
    _choose_platform(needs_display=screenshot is None)
    # The package's own folder may not be writable, and compiling takes seconds.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))
    app = QApplication.instance() or QApplication(sys.argv[:1])
    app.setApplicationName("engramscope")
    from engramscope.ui.window import Window

    window = Window()
    window.show()
    failures: list[UserError] = []
    failed = failures.append if screenshot else None
    if demo:
        window.open_demo(read_only, failed)
    elif target:
        window.open(target, read_only, failed)
    elif not (screenshot or read_only):
        window.resume()

    def poll() -> None:
        if screenshot and window.is_settled:
            timer.stop()
            if not failures and not window.grab().save(str(screenshot), "PNG"):
                failures.append(UserError(f"{screenshot} cannot be written; check that its folder exists."))
            window.close()

    # Python only notices Ctrl+C while it runs, so the timer ticks even with no screenshot to take.
    timer = QTimer(window, interval=_POLL_MILLISECONDS)
    timer.timeout.connect(poll)
    timer.start()
    signal.signal(signal.SIGINT, lambda *_: window.close())
    app.exec()
    if failures:
        raise failures[0]


def _choose_platform(*, needs_display: bool) -> None:
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        if needs_display:
            raise UserError(
                "There is no display to open the window on; "
                "`engramscope --help` lists what works without one."
            )
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
