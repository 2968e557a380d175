"""Starts the application, and ends it."""

import gc
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engramscope.memory.errors import UserError
from engramscope.profile.folders import cache_folder
from engramscope.ui.shell.bug_report import BugReporter

if TYPE_CHECKING:
    from engramscope.ui.shell.window import Window

_POLL_MILLISECONDS = 100
_GOODBYE_SECONDS = 0.1
"""On exit, worker threads get just long enough to close a connection, not to finish their work."""
_SELF_TEST_GOODBYE_SECONDS = 2


def launch(
    target: str | None, *, demo: bool, read_only: bool, screenshot: Path | None, tenant: str | None = None
) -> None:
    _choose_platform(needs_display=screenshot is None)
    window, reporter = _show_window()
    failures: list[UserError] = []
    failed = failures.append if screenshot else None
    if demo:
        window.open_demo(read_only, failed)
    elif target:
        window.open(target, read_only, failed, tenant)
    elif not (screenshot or read_only):
        window.resume()

    def poll() -> None:
        if screenshot and (window.is_at_rest or reporter.bugs):
            timer.stop()
            failures.extend(UserError(bug.sentence) for bug in reporter.bugs)
            if not failures and not window.grab().save(str(screenshot), "PNG"):
                failures.append(UserError(f"{screenshot} cannot be written; check that its folder exists."))
            window.close_unasked()

    # Python handles a signal only while Python code runs, so the timer ticks even without a screenshot.
    timer = QTimer(window, interval=_POLL_MILLISECONDS)
    timer.timeout.connect(poll)
    timer.start()
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: QTimer.singleShot(0, window, window.close_unasked))
    QApplication.exec()
    if failures:
        raise failures[0]
    if not _workers_have_stopped(_GOODBYE_SECONDS):
        # No worker is writing, because the window waits for writes before it closes. Python's own
        # shutdown would hang on a kernel that is compiling, or free what a reader is still using.
        os._exit(0)


def self_test() -> Iterator[str]:
    """Runs the self-test offscreen and in a temporary folder, so that it touches none of the user's files."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ |= {"ENGRAMSCOPE_HOME": folder, "QT_QPA_PLATFORM": "offscreen"}
        os.environ.pop("ENGRAMSCOPE_LOAD_LIMIT", None)
        window, reporter = _show_window()
        from engramscope.ui.self_test import SelfTest

        try:
            yield from SelfTest(window, reporter, Path(folder)).steps()
        finally:
            window.close()
            _workers_have_stopped(_SELF_TEST_GOODBYE_SECONDS)


def _show_window() -> tuple["Window", BugReporter]:
    # numba needs a cache because compiling takes seconds, and the package's folder may not be writable.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))
    # The window multiplies no large matrices, and idle BLAS threads would spin while it starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        # The offscreen platform warns about every feature that it lacks.
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
    # numpy releases the GIL at every call, and by default waits 5 ms to get it back from a busy worker.
    sys.setswitchinterval(0.001)
    app = QApplication.instance() or QApplication(sys.argv[:1])
    app.setApplicationName("engramscope")
    QApplication.setDesktopFileName("engramscope")
    # Imported objects live as long as the program, so the garbage collector need never scan them.
    gc.disable()
    from engramscope.ui.shell.window import Window

    gc.freeze()
    gc.enable()
    window = Window()
    window.show()
    return window, BugReporter(window)


def _workers_have_stopped(seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    workers = [thread for thread in threading.enumerate() if thread.name.startswith("engramscope")]
    for worker in workers:
        worker.join(max(0, deadline - time.monotonic()))
    return not any(worker.is_alive() for worker in workers)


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
