"""Installs the commands that export a vault, a report or a snapshot, or publish to Cognee."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from shiboken6 import isValid

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.progress import Progress
from engramscope.memory.times import DAY_SECONDS
from engramscope.memory.wording import one_line
from engramscope.operations.load import load_graph
from engramscope.ui.commands import Command
from engramscope.ui.connecting.dialog import ConnectDialog, Purpose, ServerChoice
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.tasks import Failed, Task
from engramscope.ui.widgets.basics import captioned, checkbox, default_button
from engramscope.ui.widgets.dialogs import Dialog, choose_file_to_save
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.workspace.connecting.saved import save_connection
from engramscope.workspace.files.snapshots import describe_copy, snapshot

_PERIODS = {"All": 0, "The last 24 hours": 1, "The last 7 days": 7, "The last 30 days": 30}


def install_exports(bench: Workbench) -> None:
    bench.commands.add(
        Command("export", "Export to Obsidian…", "File/use", partial(_export, bench), "Ctrl+E"),
        Command("report", "Audit report…", "File/use", lambda: AuditReportDialog(bench).open()),
        Command("publish", "Publish to Cognee…", "File/use", partial(_publish, bench), "Ctrl+Shift+P"),
        Command("snapshot", "Save a snapshot…", "File/copy", partial(_save_snapshot, bench)),
        Command("copy_to_neo4j", "Copy to an empty Neo4j…", "File/copy", partial(_copy_to_neo4j, bench)),
    )


def _export(bench: Workbench) -> None:
    # The export and publish dialogs are imported on first use, because they would slow every launch.
    from engramscope.ui.exporting.dialog import ExportDialog

    ExportDialog(bench.session, bench).open()


def _publish(bench: Workbench) -> None:
    from engramscope.ui.exporting.cognee import PublishDialog

    PublishDialog(bench.session, bench).open()


def _save_snapshot(bench: Workbench) -> None:
    session = bench.session

    def save(path: Path) -> None:
        def work(progress: Progress) -> str:
            return (
                f"{describe_copy(snapshot(session.workspace.store, path, progress))} The snapshot is {path}."
            )

        # The snapshot is queued as a write, so that no correction from this window lands halfway through it.
        session.tasks.write(work, session.told.emit, stage="Saving a snapshot").saves_file = True

    choose_file_to_save(bench, "Save a snapshot", "snapshot.engram", ["Case files (*.engram)"], save)


def _copy_to_neo4j(bench: Workbench) -> None:
    session, store = bench.session, bench.session.workspace.store

    def copy(choice: ServerChoice, failed: Failed) -> Task:
        def work(progress: Progress) -> str:
            copied = describe_copy(snapshot(store, choice.connection, progress))
            unsaved = save_connection(choice.connection) if choice.save else ""
            return f"{copied} The copy is in {choice.connection.address}. {unsaved}".strip()

        return session.tasks.write(work, finish, failed, "Copying")

    def finish(report: str) -> None:
        # The dialog may have been closed after it was too late to cancel the copy.
        if isValid(dialog):
            dialog.accept()
        session.told.emit(report)

    detail = f"Copies {one_line(store.name, 40)} with its history. This window stays on the original."
    purpose = Purpose("Copy to an empty Neo4j", detail, "Copy", copy, wants_empty=True)
    dialog = ConnectDialog(bench, session.tasks, purpose)
    dialog.open()


class AuditReportDialog(Dialog):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Audit report", bench)
        self._bench = bench
        self.period = Dropdown("Corrections", _PERIODS.items())
        self.withheld = checkbox("Include text that was withheld from exports")
        self.save_button = default_button("Save…", self._ask_where)
        about = (
            "One page that opens in any browser and prints well: the whole memory's ratings, what was found, "
            "each correction, what is still open, and what the agent can still recall."
        )
        self.lay_out(
            captioned({"Corrections": self.period}), self.withheld, buttons=[self.save_button], advice=about
        )
        self.fit_to_text()

    def _ask_where(self) -> None:
        bench, days, include_withheld = self._bench, self.period.currentData(), self.withheld.isChecked()
        since = time.time() - days * DAY_SECONDS if days else None
        self.accept()
        choose_file_to_save(
            bench,
            "Save the audit report",
            f"audit-{time.strftime('%Y-%m-%d')}.html",
            ["Web page (*.html)"],
            lambda path: save_report(bench, path, since, include_withheld=include_withheld),
        )


def save_report(bench: Workbench, path: Path, since: float | None, *, include_withheld: bool) -> None:
    session = bench.session

    def work(progress: Progress) -> None:
        from engramscope.workspace.exports.report import check_report_path, write_report  # It loads slowly.

        check_report_path(path)
        # The window may hold only part of the memory, or lag behind the agent.
        with session.workspace.store.reading() as reader:
            rated = RatedGraph.of(load_graph(reader, progress))
        write_report(
            session.workspace,
            rated,
            session.scan.scanner,
            path,
            since=since,
            include_withheld=include_withheld,
            meaning=session.scan.meaning,
            progress=progress,
        )

    def tell(_: None) -> None:
        offer = "Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path))
        bench.toast.tell(f"The audit report is {path}.", offer)

    session.tasks.save(path, work, tell, "Writing the report")
