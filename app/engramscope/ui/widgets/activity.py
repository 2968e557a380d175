"""Shows the progress of background work, with a button to cancel it."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.basics import button, label, row

_QUIET_MILLISECONDS = 200
_STEPS = 1000


class Activity(QWidget):
    """A progress bar that appears once work has lasted long enough to notice."""

    def __init__(self, tasks: Tasks, *, can_cancel: bool = True) -> None:
        super().__init__()
        self._tasks = tasks
        self._stage = label(role="muted")
        self._bar = QProgressBar(textVisible=False, maximum=_STEPS)
        self._bar.setFixedWidth(110)
        self._bar.setAccessibleName("Progress")
        self.cancel_button = button("Cancel", self._cancel, "link")
        self.setLayout(row(self._stage, self._bar, self.cancel_button))
        self.cancel_button.setVisible(can_cancel)
        self._delay = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._delay.timeout.connect(self.show)
        tasks.changed.connect(self._update)
        self.hide()

    def _update(self) -> None:
        task = self._tasks.shown
        if task is None:
            self._delay.stop()
            self.hide()
            return
        self._stage.setText("Stopping…" if task.cancelled else f"{task.stage}…")
        self._bar.setMaximum(0 if task.fraction is None else _STEPS)
        self._bar.setValue(round((task.fraction or 0) * _STEPS))
        if self.isHidden() and not self._delay.isActive():
            self._delay.start()

    def _cancel(self) -> None:
        if task := self._tasks.shown:
            self._tasks.cancel(task)
            self._update()
