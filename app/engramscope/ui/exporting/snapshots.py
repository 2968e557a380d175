"""Saving the open memory, history included, as a case file or into an empty Neo4j."""

from pathlib import Path

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from engramscope.memory.progress import Progress
from engramscope.memory.wording import one_line
from engramscope.ui.commands import Command
from engramscope.ui.connecting.dialog import ConnectDialog, Purpose, ServerChoice
from engramscope.ui.session.session import Session
from engramscope.ui.tasks import Failed, Task
from engramscope.ui.widgets.dialogs import choose_file_to_save
from engramscope.workspace.connecting.saved import save_connection
from engramscope.workspace.files.snapshots import describe_copy, snapshot


def snapshot_commands(session: Session, owner: QWidget) -> list[Command]:
    def ask_where() -> None:
        kinds = ["Case files (*.engram)"]
        choose_file_to_save(
            owner, "Save a snapshot", "snapshot.engram", kinds, lambda path: save_snapshot(session, path)
        )

    return [
        Command("snapshot", "Save a snapshot…", "File/copy", ask_where),
        Command(
            "copy_to_neo4j", "Copy to an empty Neo4j…", "File/copy", lambda: _ask_for_server(session, owner)
        ),
    ]


def save_snapshot(session: Session, path: Path) -> None:
    def work(progress: Progress) -> str:
        return f"{describe_copy(snapshot(session.workspace.store, path, progress))} The snapshot is {path}."

    # In the queue of writes, so that none of our own corrections falls in the middle of it.
    session.tasks.write(work, session.told.emit, stage="Saving a snapshot")


def _ask_for_server(session: Session, owner: QWidget) -> None:
    store = session.workspace.store

    def copy(choice: ServerChoice, failed: Failed) -> Task:
        def work(progress: Progress) -> str:
            copied = describe_copy(snapshot(store, choice.connection, progress))
            unsaved = save_connection(choice.connection) if choice.save else ""
            return f"{copied} The copy is in {choice.connection.address}. {unsaved}".strip()

        return session.tasks.write(work, finish, failed, "Copying")

    def finish(report: str) -> None:
        # The dialog may have been closed when the copy was past stopping.
        if isValid(dialog):
            dialog.accept()
        session.told.emit(report)

    detail = f"Copies {one_line(store.name, 40)} with its history. This window stays on the original."
    purpose = Purpose("Copy to an empty Neo4j", detail, "Copy", copy, wants_empty=True)
    dialog = ConnectDialog(owner, session.tasks, purpose)
    dialog.open()
