"""The dialog that says how much a model scan would send and where, and starts it in the background."""

import shlex
import subprocess
import sys
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit, QWidget

from engramscope.engines.protocol import MemoryStore
from engramscope.llm.setup import provider_for
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.ui.llm.setup import ModelLine
from engramscope.ui.session.scanning import SENDING
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import button, default_button, named, paragraph, row, say, section
from engramscope.ui.widgets.dialogs import TaskDialog

if TYPE_CHECKING:
    from engramscope.llm.scanning import ModelRun

_WHY = (
    "Most outdated claims are superseded in other words, or under another subject, where rules miss it. "
    "A strong model finds it. Its findings join the lists, and nothing is changed until you settle them."
)


def _mcp_command(store: MemoryStore) -> str:
    tenant = [] if store.tenant is None else ["--tenant", store.tenant]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["engramscope", "mcp", store.location.address, *tenant, "--review"])


class ModelScanDialog(TaskDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Scan with a model", session.tasks, parent)
        self._session = session
        self._run: ModelRun | None = None
        self.model, self.amount = ModelLine(session.tasks, "Claims"), paragraph()
        self.send_button = default_button("Send", self._send)
        command = named(QLineEdit(_mcp_command(session.workspace.store), readOnly=True), "MCP server")
        command.setCursorPosition(0)
        self.lay_out(
            *(paragraph(_WHY), self.model, self.amount, self.problem),
            section("With no API key"),
            paragraph("Your own agent can do this instead. Give it this MCP server:", "muted"),
            row(command, button("Copy", lambda: QGuiApplication.clipboard().setText(command.text()))),
            buttons=[self.send_button],
        )
        self.fit_to_text(490)
        self.model.changed.connect(self.plan)
        self.plan()

    def plan(self) -> None:
        session, choice, rated = self._session, self.model.choice, self._session.state.today
        self.stop_reading()
        self.send_button.setEnabled(False)
        say(self.problem, "")
        say(self.amount, "Counting what there is to send…" if choice else "")

        def work(progress: Progress) -> "ModelRun":
            from engramscope.llm.scanning import ModelRun  # It loads asyncio, which is slow.

            assert choice
            return ModelRun(session.workspace.store, rated, provider_for(choice), progress)

        if choice:
            self.read(work, self._offer)

    def _offer(self, run: "ModelRun") -> None:
        self._run = run
        say(self.amount, run.amount)
        self.send_button.setEnabled(bool(run.batches))
        self.send_button.setFocus()

    def show_failure(self, error: UserError) -> None:
        say(self.amount, "")
        say(self.problem, str(error))

    def _send(self) -> None:
        session, run = self._session, self._run
        assert run

        def finish(_: None) -> None:
            session.scan.start()
            session.told.emit(run.summary)

        def stop(error: UserError) -> None:
            if isinstance(error, Cancelled):
                session.told.emit(
                    "Stopped. The answers so far are kept, and the next scan goes on from there."
                )
            else:
                session.tasks.failed.emit(error)

        def send(progress: Progress) -> None:
            run.send(progress, lambda: session.state.today)

        session.scan.resume()
        session.tasks.read(SENDING, send, finish, stop, "Sending claims")
        self.accept()
