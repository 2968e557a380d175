"""Background reads and writes."""

import threading

import pytest
from PySide6.QtCore import QObject

from engramscope.memory.errors import Cancelled, UserError
from engramscope.ui.tasks import Tasks
from tests.support.analyst import background_threads


@pytest.fixture
def tasks(qtbot):
    owner = QObject()
    yield Tasks(owner)
    qtbot.waitUntil(lambda: not background_threads())


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


def test_a_superseded_read_is_never_delivered(tasks, gate, qtbot):
    heard = []
    tasks.read("name", lambda _: gate.wait() and "old", heard.append)
    tasks.read("name", lambda _: "new", heard.append)
    qtbot.waitUntil(lambda: tasks.is_idle)
    gate.set()
    qtbot.waitUntil(lambda: not background_threads())
    tasks.post(lambda: heard.append("end"))
    qtbot.waitUntil(lambda: "end" in heard)
    assert heard == ["new", "end"]


def test_writes_run_in_order_and_a_failure_does_not_block_the_next(tasks, gate, qtbot):
    ran, heard = [], []

    def fail(_):
        gate.wait()
        ran.append("first")
        raise UserError("No room.")

    tasks.write(fail, heard.append, lambda error: heard.append(str(error)))
    tasks.write(lambda _: ran.append("second"), lambda _: heard.append(threading.current_thread()))
    tasks.read("meanwhile", lambda _: "read", heard.append)
    qtbot.waitUntil(lambda: bool(heard))
    assert ran == []
    gate.set()
    qtbot.waitUntil(lambda: tasks.is_idle)
    assert ran == ["first", "second"]
    assert heard == ["read", "No room.", threading.main_thread()]


def test_a_cancelled_read_is_given_up_at_once(tasks, gate):
    heard = []
    tasks.cancel(tasks.read("slow", lambda _: gate.wait(), heard.append, heard.append))
    assert tasks.is_idle
    assert [type(each) for each in heard] == [Cancelled]


@pytest.mark.parametrize("can_stop", [True, False])
def test_a_cancelled_write_reports_what_really_happened(tasks, gate, qtbot, can_stop):
    heard = []

    def work(progress):
        gate.wait()
        if can_stop:
            progress("Writing", None)
        return "written"

    tasks.cancel(tasks.write(work, heard.append, heard.append))
    assert tasks.is_writing
    gate.set()
    qtbot.waitUntil(lambda: tasks.is_idle)
    assert [type(each) for each in heard] == [Cancelled if can_stop else str]


@pytest.mark.parametrize("spare_files", [True, False])
def test_a_file_is_saved_on_closing_unless_nobody_is_there(tasks, gate, qtbot, tmp_path, spare_files):
    heard = []
    tasks.save(tmp_path, lambda progress: gate.wait() and progress("Saving", None), heard.append, "")
    tasks.cancel_writes(spare_files=spare_files)
    assert tasks.is_writing == spare_files
    gate.set()
    qtbot.waitUntil(lambda: tasks.is_idle)
    assert len(heard) == spare_files


def test_work_too_small_to_show_starts_without_a_signal(tasks, qtbot):
    with qtbot.assertNotEmitted(tasks.changed):
        tasks.read("image", lambda _: None, lambda _: None)
    qtbot.waitUntil(lambda: tasks.is_idle)
