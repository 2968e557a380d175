"""The commands that use a language model."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from engramscope.ui.commands import Command
from engramscope.ui.llm.meaning import meaning_command
from engramscope.ui.llm.setup import ModelDialog
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Workbench


def install_models(bench: Workbench) -> None:
    session = bench.session
    bench.commands.add(
        Command(
            "add_from_document",
            "Add from a document…",
            "Edit/add",
            lambda: add_from_document(session, bench),
            "Ctrl+Shift+N",
            lambda: session.can_write and not session.workspace.engine.why_not("add_claim"),
        ),
        Command(
            "model", "Language model…", "Edit/settings", lambda: ModelDialog(session.tasks, bench).open()
        ),
        meaning_command(session, bench),
    )


def add_from_document(session: Session, parent: QWidget, path: Path | None = None) -> None:
    from engramscope.ui.llm.document import DocumentDialog

    dialog = DocumentDialog(session, parent)
    dialog.open()
    if path:
        dialog.load(path)
