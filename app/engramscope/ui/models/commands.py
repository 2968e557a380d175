"""The commands that use a language model."""

from pathlib import Path
from typing import TYPE_CHECKING

from engramscope.ui.commands import Command
from engramscope.ui.models.setup import ModelDialog

if TYPE_CHECKING:
    from engramscope.ui.workbench import Workbench


def model_commands(bench: "Workbench") -> list[Command]:
    session = bench.session
    return [
        Command(
            "add_from_document",
            "Add from a document…",
            "Edit/add",
            lambda: add_from_document(bench),
            "Ctrl+Shift+N",
            lambda: session.can_write,
        ),
        Command(
            "model", "Language model…", "Edit/settings", lambda: ModelDialog(session.tasks, bench).open()
        ),
    ]


def add_from_document(bench: "Workbench", path: Path | None = None) -> None:
    from engramscope.ui.models.document import DocumentDialog

    dialog = DocumentDialog(bench.session, bench)
    dialog.open()
    if path:
        dialog.load(path)
