"""Scan with a model: say how much would go where, then send it while the analyst works on."""

import shlex
import subprocess
import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engramscope.engines.protocol import MemoryStore
from engramscope.llm.setup import provider_for
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.ui.llm.setup import ModelLine
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import button, column, paragraph, row, say
from engramscope.ui.widgets.dialogs import Dialog

if TYPE_CHECKING:
    from engramscope.llm.scanning import ModelRun

SENDING, _PLANNING = "model scan", "model scan plan"
_WHY = (
    "Most outdated claims are superseded in other words, or under another subject, where rules miss it. "
    "A strong model finds it. Its findings join the lists, and nothing is changed until you settle them."
)


def _own_agent_advice(store: MemoryStore) -> str:
    tenant = [] if store.tenant is None else ["--tenant", store.tenant]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    command = join(["engramscope", "mcp", store.location.address, *tenant, "--review"])
    return f"Your own agent can do this instead, with no API key. Give it this MCP server:\n{command}"


class ModelScanDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Scan with a model", parent)
        self._session = session
        self._run: ModelRun | None = None
        self.model = ModelLine(session.tasks, "Claims")
        self.amount, self.problem = paragraph(), paragraph(role="error")
        self.send_button = button("Send", self._send, "primary")
        self.send_button.setDefault(True)
        own_agent = paragraph(_own_agent_advice(session.workspace.store), "muted")
        own_agent.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        texts = paragraph("Scan with a model", "headline"), paragraph(_WHY), self.model, self.amount
        buttons = row(None, button("Cancel", self.reject), self.send_button)
        self.setLayout(column(*texts, self.problem, own_agent, None, buttons, spacing=10, margins=16))
        self.resize(520, 290)
        self.model.changed.connect(self._plan)
        self.finished.connect(lambda: session.tasks.drop(_PLANNING))
        self._plan()

    def _plan(self) -> None:
        session, choice, rated = self._session, self.model.choice, self._session.state.today
        session.tasks.drop(_PLANNING)
        self.send_button.setEnabled(False)
        say(self.problem, "")
        say(self.amount, "Counting what there is to send…" if choice else "")

        def plan(progress: Progress) -> "ModelRun":
            from engramscope.llm.scanning import ModelRun  # Loads asyncio.

            assert choice
            return ModelRun(session.workspace.store, rated, provider_for(choice), progress)

        if choice:
            session.tasks.read(_PLANNING, plan, self._offer, self._complain)

    def _offer(self, run: "ModelRun") -> None:
        self._run = run
        say(self.amount, run.amount)
        self.send_button.setEnabled(bool(run.batches))
        self.send_button.setFocus()

    def _complain(self, error: UserError) -> None:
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
