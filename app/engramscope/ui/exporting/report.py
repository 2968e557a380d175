"""Saving an audit report for people who do not have the app."""

import time
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.progress import Progress
from engramscope.operations.load import load_graph
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.widgets.basics import button, checkbox, column, label, named, paragraph, row
from engramscope.ui.widgets.dialogs import Dialog, choose_file_to_save
from engramscope.ui.widgets.dropdown import Dropdown

_PERIODS = {"All": 0, "The last 24 hours": 1, "The last 7 days": 7, "The last 30 days": 30}
_DAY_SECONDS = 86_400


class AuditReportDialog(Dialog):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Audit report", bench)
        self._bench = bench
        self.period = named(Dropdown(), "Corrections")
        for title, days in _PERIODS.items():
            self.period.addItem(title, days)
        self.withheld = checkbox("Include text that was withheld from exports")
        self.save_button = button("Save…", self._ask_where, "primary")
        self.save_button.setDefault(True)
        about = (
            "One page that opens in any browser and prints well: the whole memory's ratings, what was found, "
            "each correction, what is still open, and what the agent can still recall."
        )
        self.setLayout(
            column(
                label("Audit report", "headline"),
                paragraph(about, "muted"),
                row(label("Corrections"), self.period, None),
                self.withheld,
                row(None, button("Cancel", self.reject), self.save_button),
                spacing=10,
                margins=16,
            )
        )
        self.fit_to_text()

    def _ask_where(self) -> None:
        bench, days, include_withheld = self._bench, self.period.currentData(), self.withheld.isChecked()
        since = time.time() - days * _DAY_SECONDS if days else None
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
        from engramscope.workspace.exports.report import check_report_path, write_report  # Slow to load.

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

    session.tasks.read("report", work, tell, stage="Writing the report")
