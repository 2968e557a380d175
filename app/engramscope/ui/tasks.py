"""Runs work in the background.

Reads run in parallel, and a new read replaces the one with the same name. Writes run one at a time.
"""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress

T = TypeVar("T")
Work = Callable[[Progress], T]
Done = Callable[[T], None]
Failed = Callable[[UserError], None]
LAYOUT_TASK, IMAGE_TASK = "layout", "image"
"""The canvas cannot show the graph until the reads with these names have finished."""
_REPORT_SECONDS = 0.05


class _Courier(QObject):
    """Carries calls to the UI thread. It outlives every window, so a late worker can always post."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()


_courier = cache(_Courier)


@dataclass(eq=False)
class Task:
    work: Work[Any]
    done: Done[Any]
    failed: Failed
    stage: str
    """The progress bar shows this text. A task with an empty stage gets no progress bar."""
    name: str = ""
    writes: bool = False
    saves_file: bool = False
    """Closing lets a write that saves a file finish, and stops any other."""
    fraction: float | None = None
    cancelled: bool = False
    reported_at: float = 0


class Tasks(QObject):
    changed = Signal()
    failed = Signal(UserError)
    """A task has failed that was given no `failed` callback of its own."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._courier = _courier()
        self._reads: dict[str, Task] = {}
        self._queue: list[Task] = []

    @property
    def _tasks(self) -> list[Task]:
        return [*self._queue, *self._reads.values()]

    @property
    def is_idle(self) -> bool:
        return not self._tasks

    @property
    def is_writing(self) -> bool:
        return any(task.writes for task in self._tasks)

    @property
    def shown(self) -> Task | None:
        return next((task for task in self._tasks if task.stage), None)

    def is_reading(self, name: str) -> bool:
        return name in self._reads

    def give_way(self, progress: Progress) -> Progress:
        """Wraps `progress` so that the work pauses while the graph is being laid out or drawn.

        Otherwise numpy, which does those jobs, would keep waiting for the GIL.
        """

        def report(stage: str, fraction: float | None) -> None:
            progress(stage, fraction)
            while self.is_reading(LAYOUT_TASK) or self.is_reading(IMAGE_TASK):
                time.sleep(_REPORT_SECONDS / 2)
                progress(stage, fraction)

        return report

    def read(
        self, name: str, work: Work[T], done: Done[T], failed: Failed | None = None, stage: str = ""
    ) -> Task:
        self.drop(name)
        task = self._reads[name] = Task(work, done, failed or self.failed.emit, stage, name)
        self._start(task)
        return task

    def write(self, work: Work[T], done: Done[T], failed: Failed | None = None, stage: str = "") -> Task:
        return self._enqueue(Task(work, done, failed or self.failed.emit, stage, writes=True))

    def read_in_turn(
        self, work: Work[T], done: Done[T], failed: Failed | None = None, stage: str = ""
    ) -> Task:
        """Queues a read with the writes, so that neither overtakes the other."""
        return self._enqueue(Task(work, done, failed or self.failed.emit, stage))

    def save(self, path: Path, work: Work[T], done: Done[T], stage: str) -> None:
        """Saves a file. Like a read, this holds up no correction, but closing waits for it."""
        task = self.read(str(path), work, done, stage=stage)
        task.writes = task.saves_file = True

    def post(self, call: Callable[[], None]) -> None:
        """Schedules a call on the UI thread. It is safe to use from any thread."""
        self._courier.posted.emit(call)

    def drop(self, name: str) -> None:
        """Stops a read without calling either of its callbacks."""
        if task := self._reads.pop(name, None):
            task.cancelled = True
            self.changed.emit()

    def cancel(self, task: Task) -> None:
        """Ends a read at once. A queued task is only asked to stop, since it may be too late for that."""
        task.cancelled = True
        if self._reads.get(task.name) is task:
            self.drop(task.name)
            task.failed(Cancelled())

    def cancel_writes(self, *, spare_files: bool) -> None:
        """Asks the writes to stop. The reads queued with them end at once, since one of those may hang."""
        # The last goes first, so that no task starts before it has been cancelled.
        for task in reversed(self._tasks):
            if task in self._queue and not task.writes:
                task.cancelled = True
                self._finish(task, partial(task.failed, Cancelled()))
            elif task.writes and not (spare_files and task.saves_file):
                self.cancel(task)

    def drop_all(self) -> None:
        """Stops every task without calling its callbacks. No write may be running."""
        for task in self._tasks:
            task.cancelled = True
        self._reads, self._queue = {}, []

    def _enqueue(self, task: Task) -> Task:
        self._queue.append(task)
        if len(self._queue) == 1:
            self._start(task)
        return task

    def _start(self, task: Task) -> None:
        threading.Thread(target=self._run, args=(task,), name="engramscope-task", daemon=True).start()
        # A task without a stage may start during a paint, when the progress bar must not repaint.
        if task.stage:
            self.changed.emit()

    def _run(self, task: Task) -> None:
        try:
            outcome = partial(task.done, task.work(partial(self._report, task)))
        except UserError as error:
            outcome = partial(task.failed, error)
        except Exception as error:
            outcome = partial(_report_bug, task, error)
        self.post(partial(self._finish, task, outcome))
        if task.stage and sys.platform == "linux":
            # glibc holds on to the memory that long work has freed, mostly where no other thread can use it.
            ctypes.CDLL(None).malloc_trim(0)

    def _report(self, task: Task, stage: str, fraction: float | None) -> None:
        if task.cancelled:
            raise Cancelled
        if task.stage:
            task.stage, task.fraction = stage, fraction
            if time.monotonic() - task.reported_at > _REPORT_SECONDS:
                task.reported_at = time.monotonic()
                self.post(lambda: None if task.cancelled else self.changed.emit())

    def _finish(self, task: Task, outcome: Callable[[], None]) -> None:
        if self._reads.get(task.name) is task:
            del self._reads[task.name]
        elif task in self._queue:
            was_running = task is self._queue[0]
            self._queue.remove(task)
            if was_running and self._queue:
                self._start(self._queue[0])
        else:
            return
        try:
            outcome()
        finally:
            self.changed.emit()


def _report_bug(task: Task, error: Exception) -> None:
    task.failed(UserError(f"Something unexpected went wrong ({type(error).__name__}); please report it."))
    raise error
