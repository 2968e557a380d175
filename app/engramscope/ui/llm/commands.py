"""Installs the commands that use a language model, or the local models that compare by meaning."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from engramscope.ui.commands import Command
from engramscope.ui.session.scanning import SENDING
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.widgets.dialogs import Question
from engramscope.workspace.meaning import DOWNLOAD_NOTICE, is_installed, needs_download


def install_models(bench: Workbench) -> None:
    """The dialogs are imported on first use, because the providers would slow every launch."""
    session = bench.session

    def scan() -> None:
        from engramscope.ui.llm.scan import ModelScanDialog

        ModelScanDialog(session, bench).open()

    def set_up() -> None:
        from engramscope.ui.llm.setup import ModelDialog

        ModelDialog(session.tasks, bench).open()

    bench.commands.add(
        Command(
            "add_from_document",
            "Add from a document…",
            "Edit/add",
            lambda: add_from_document(session, bench),
            "Ctrl+Shift+N",
            lambda: session.offers("add_claim"),
        ),
        Command(
            "model_scan",
            "Scan with a model…",
            "Edit/add",
            scan,
            enabled=lambda: not session.tasks.is_reading(SENDING),
        ),
        Command("model", "Language model…", "Edit/settings", set_up),
        _meaning_command(session, bench),
    )


def add_from_document(session: Session, parent: QWidget, path: Path | None = None) -> None:
    from engramscope.ui.llm.document import DocumentDialog

    dialog = DocumentDialog(session, parent)
    dialog.open()
    if path:
        dialog.load(path)


def _meaning_command(session: Session, parent: QWidget) -> Command:
    def turn_on() -> None:
        session.scan.set_meaning(True)
        session.remember(by_meaning=bool(session.scan.meaning))

    def ask_if(must_download: bool) -> None:
        if must_download:
            Question(parent, "Download the models?", DOWNLOAD_NOTICE, {"Download": turn_on}).open()
        else:
            turn_on()

    def toggle() -> None:
        if session.scan.meaning:
            session.scan.set_meaning(False)
            session.remember(by_meaning=False)
        else:
            session.tasks.read("meaning", lambda _: is_installed() and needs_download(), ask_if)

    return Command(
        "by_meaning",
        "Compare by meaning",
        "Edit/settings",
        toggle,
        checked=lambda: bool(session.scan.meaning),
    )
