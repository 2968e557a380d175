"""The commands that hand a memory over: as a vault, a report or a snapshot, or to Cognee."""

from functools import partial

from engramscope.ui.commands import Command
from engramscope.ui.exporting.report import AuditReportDialog
from engramscope.ui.exporting.snapshots import snapshot_commands
from engramscope.ui.shell.workbench import Workbench


def install_exports(bench: Workbench) -> None:
    bench.commands.add(
        Command("export", "Export to Obsidian…", "File/use", partial(_export, bench), "Ctrl+E"),
        Command("report", "Audit report…", "File/use", lambda: AuditReportDialog(bench).open()),
        Command("publish", "Publish to Cognee…", "File/use", partial(_publish, bench), "Ctrl+Shift+P"),
        *snapshot_commands(bench.session, bench),
    )


def _export(bench: Workbench) -> None:
    """This dialog and the next are loaded on first use, because their packages would slow every launch."""
    from engramscope.ui.exporting.dialog import ExportDialog

    ExportDialog(bench.session, bench).open()


def _publish(bench: Workbench) -> None:
    from engramscope.ui.cognee.dialog import PublishDialog

    PublishDialog(bench.session, bench).open()
