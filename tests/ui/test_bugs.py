import sys
import threading

import pytest
from pydantic import SecretStr
from PySide6.QtGui import QGuiApplication

from engramscope.cli.main import main
from engramscope.profile import bug_log
from engramscope.profile.folders import log_folder
from engramscope.ui.shell.bug_report import BugReporter
from engramscope.workspace.workspace import Workspace


def fail(message):
    raise RuntimeError(message)


def logged():
    return (log_folder() / "engramscope.log").read_text("utf-8")


@pytest.mark.qt_no_exception_capture
def test_a_bug_shows_copyable_details_once_and_the_window_goes_on(in_demo, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    BugReporter(in_demo.window)
    tasks = in_demo.bench.session.tasks
    for _ in range(2):
        tasks.read("broken", lambda _: fail("<b>Oops</b>"), print)
        in_demo.settle()
    in_demo.click(in_demo.dialog.copy_button)
    copied = QGuiApplication.clipboard().text()
    assert copied.count("RuntimeError: <b>Oops</b>") == 1
    assert ", in fail" in copied
    assert copied in logged()
    assert str(log_folder()) in in_demo.read(in_demo.dialog)
    in_demo.press("Esc", "J")
    assert (in_demo.dialog, len(in_demo.state.selection)) == (None, 2)


def test_the_log_holds_no_secret(monkeypatch):
    monkeypatch.setenv("COGNEE_API_KEY", "from-the-environment")
    typed = SecretStr("pä\\ss'word")
    password = typed.get_secret_value()
    message = f"{password} {password!r} {password.encode()} "
    message += "from-the-environment bolt://me:hunter2@db Bearer abc.def"
    bug = bug_log.record_bug(RuntimeError(message))
    hidden = '[hidden] "[hidden]" b"[hidden]" [hidden] bolt://[hidden]@db Bearer [hidden]'
    assert bug.details.endswith(f"RuntimeError: {hidden}\n")
    assert bug.details in logged()


def test_the_log_rotates(monkeypatch):
    monkeypatch.setattr(bug_log, "LOG_BYTES", 1000)
    for number in range(5):
        bug_log.record_bug(RuntimeError(f"number {number} " + "x" * 600))
    assert [path.suffix for path in sorted(log_folder().iterdir())] == [".log", ".1", ".2"]
    assert "number 4" in logged()


def test_a_bug_in_a_command_is_one_sentence_and_a_log_entry(case_file, monkeypatch, capsys):
    monkeypatch.setattr(Workspace, "journal", lambda *_: fail("Oops"))
    with pytest.raises(SystemExit, match="1"):
        main(["history", case_file.target])
    assert capsys.readouterr().err == (
        "Something unexpected went wrong (RuntimeError); please report it, "
        f"with the details in {log_folder() / 'engramscope.log'}.\n"
    )
    assert "RuntimeError: Oops" in logged()
