"""The command that turns comparing by meaning on and off, and asks before any download."""

from PySide6.QtWidgets import QWidget

from engramscope.ui.commands import Command
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.dialogs import Question
from engramscope.workspace.meaning import DOWNLOAD_NOTICE, is_installed, needs_download


def meaning_command(session: Session, parent: QWidget) -> Command:
    def turn_on() -> None:
        session.by_meaning.turn_on()
        session.remember(by_meaning=session.by_meaning.is_on)

    def ask_if(must_download: bool) -> None:
        if must_download:
            Question(parent, "Download the models?", DOWNLOAD_NOTICE, "Download", turn_on).open()
        else:
            turn_on()

    def toggle() -> None:
        if session.by_meaning.is_on:
            session.by_meaning.turn_off()
            session.remember(by_meaning=False)
        else:
            session.tasks.read("meaning", lambda _: is_installed() and needs_download(), ask_if)

    return Command(
        "by_meaning", "Compare by meaning", "Edit/settings", toggle, checked=lambda: session.by_meaning.is_on
    )
