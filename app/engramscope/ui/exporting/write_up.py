"""Lets the Export dialog ask a model for a write-up. Nothing is sent until the button is pressed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engramscope.llm.asker import Asker
from engramscope.llm.providers.contract import Usage
from engramscope.llm.setup import provider_for
from engramscope.llm.write_up import draft_write_up
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.ui.llm.setup import ModelLine
from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.basics import button, column, paragraph, row, say
from engramscope.wiki import ExportPlan, WriteUp

_TASK = "write-up"


class WriteUpBar(QWidget):
    changed = Signal()
    """There is a new draft, or the analyst discarded one."""
    busy_changed = Signal()

    def __init__(self, tasks: Tasks) -> None:
        super().__init__()
        self._tasks = tasks
        self._plan: ExportPlan | None = None
        self._askers: list[Asker] = []
        self.draft: WriteUp | None = None
        self.model = ModelLine(tasks, "For a write-up, the claims' text")
        self.draft_button = button("Write up", self._start)
        self.stop_button = button("Stop", self._stop)
        self.discard_button = button("Discard draft", self._discard)
        self.outcome, self.problem = paragraph(role="muted"), paragraph(role="error", selectable=True)
        line = row(
            self.draft_button, self.stop_button, self.discard_button, self.model, grow=self.model, spacing=8
        )
        self.setLayout(column(line, self.outcome, self.problem))
        self.model.changed.connect(self._update)
        self._tell("")

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_reading(_TASK)

    def offer(self, plan: ExportPlan | None) -> None:
        """Sets the plan whose claims would be sent, or None while there is none."""
        self._plan = plan
        self._update()

    def drop(self, remark: str = "") -> None:
        """Discards the draft, or stops the one being written, and shows the remark if there was either."""
        if self.draft or self.is_busy:
            self._tasks.drop(_TASK)
            self.draft = None
            self._tell(remark)

    def _start(self) -> None:
        plan, choice, askers = self._plan, self.model.choice, self._askers
        if plan is None or choice is None:
            return

        def work(progress: Progress) -> WriteUp:
            # This runs in the background, because the keyring and the vendor's package load slowly.
            asker = Asker(provider_for(choice))
            askers.append(asker)
            return draft_write_up(asker, plan, progress)

        self._tasks.read(_TASK, work, self._drafted, self._failed, "Writing up")
        self._tell("")
        self.stop_button.setFocus()
        self.busy_changed.emit()

    def _drafted(self, draft: WriteUp) -> None:
        self.draft = draft
        part = f"{draft.claims_read:,} of " if draft.claims_read < draft.claims_total else ""
        self._tell(f"Drafted from {part}{counted(draft.claims_total, 'claim')}. Read it before you export.")
        self.changed.emit()

    def _stop(self) -> None:
        self._tasks.drop(_TASK)
        self._failed(Cancelled("Stopped."))

    def _failed(self, error: UserError) -> None:
        self._tell(str(error), is_problem=not isinstance(error, Cancelled))
        self.busy_changed.emit()

    def _discard(self) -> None:
        self.drop("The draft was discarded.")
        self.changed.emit()

    def _tell(self, remark: str, *, is_problem: bool = False) -> None:
        usage = sum((asker.usage for asker in self._askers), Usage())
        used = f" Used so far: {usage}." if remark and usage != Usage() else ""
        say(self.outcome, "" if is_problem else remark + used)
        say(self.problem, remark + used if is_problem else "")
        self._update()

    def _update(self) -> None:
        self.draft_button.setText("Write up again" if self.draft else "Write up")
        self.draft_button.setEnabled(self._plan is not None and self.model.choice is not None)
        self.draft_button.setVisible(not self.is_busy)
        self.stop_button.setVisible(self.is_busy)
        self.discard_button.setVisible(self.draft is not None and not self.is_busy)
        self.model.link.setEnabled(not self.is_busy)
