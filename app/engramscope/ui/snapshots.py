"""Saving the open memory, history included, as a case file."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from engramscope.memory.progress import Progress
from engramscope.ui.commands import Command
from engramscope.ui.parts.dialogs import choose_file_to_save
from engramscope.ui.session import Session
from engramscope.workspace.snapshots import describe_copy, snapshot


def snapshot_commands(session: Session, owner: QWidget) -> list[Command]:
    def ask_where() -> None:
        kinds = ["Case files (*.engram)"]
        choose_file_to_save(
            owner, "Save a snapshot", "snapshot.engram", kinds, lambda path: save_snapshot(session, path)
        )

    return [Command("snapshot", "Save a snapshot…", "File/copy", ask_where)]


def save_snapshot(session: Session, path: Path) -> None:
    def work(progress: Progress) -> str:
        return f"{describe_copy(snapshot(session.workspace.store, path, progress))} The snapshot is {path}."

    # In the queue of writes, so that none of our own corrections falls in the middle of it.
    session.tasks.write(work, session.told.emit, stage="Saving a snapshot")
