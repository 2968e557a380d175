"""Shows what an import added, left out and assumed."""

from collections.abc import Mapping, Sequence

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from engramscope.importers.reading import grouped
from engramscope.memory.wording import counted, one_line
from engramscope.operations.add import ImportReport
from engramscope.ui.widgets.basics import Page, button, column, paragraph, section
from engramscope.ui.widgets.dialogs import Dialog
from engramscope.ui.widgets.toast import Toast
from engramscope.workspace.opening import Opened

_MOST_SHOWN = 100
_WIDTH, _TALLEST = 600, 520


class Sentences(Page):
    """Shows an import's notes under their titles, and is hidden while there are none."""

    def fill(self, groups: Mapping[str, Sequence[str]]) -> None:
        widgets: list[QWidget] = []
        for title, sentences in groups.items():
            lines = grouped(sentences)
            if sentences:
                widgets.append(section(f"{title} ({len(sentences):,})"))
            widgets += [paragraph(one_line(each, 600), selectable=True) for each in lines[:_MOST_SHOWN]]
            if len(lines) > _MOST_SHOWN:
                widgets.append(paragraph(f"And {len(lines) - _MOST_SHOWN:,} more.", "muted"))
        self.show_content(column(*widgets, None))
        self.setVisible(bool(widgets))

    def height_of_text(self, width: int) -> int:
        content = self.widget()
        room = width - self.verticalScrollBar().sizeHint().width()
        return max(content.heightForWidth(room), 0) if content else 0


class ReportDialog(Dialog):
    def __init__(self, parent: QWidget, name: str, report: ImportReport) -> None:
        super().__init__("Import report", parent)
        headline = f"Imported {name}" if report.nodes or report.links else f"Nothing was added from {name}"
        whole = "\n".join([report.summary(), *report.skipped, *report.warnings])
        copy = button("Copy the report", lambda: QGuiApplication.clipboard().setText(whole))
        sentences = Sentences("What was left out or assumed")
        self.lay_out(paragraph(report.summary()), sentences, beside=[copy], grow=sentences, headline=headline)
        sentences.fill({"Left out": report.skipped, "Worth checking": report.warnings})
        self.cancel_button.setFocus()
        if sentences.isHidden():
            copy.hide()
            self.fit_to_text()
        else:
            self.resize(_WIDTH, min(sentences.height_of_text(_WIDTH - 32) + 124, _TALLEST))


def offer_report(toast: Toast, opened: Opened) -> None:
    """Offers the import's notes on a newly opened file. The toast stays if any record was left out."""
    report = opened.imported
    if report and (count := len(report.skipped) + len(report.warnings)):
        toast.tell(
            f"Opened, with {counted(count, 'note')} on what was left out or assumed. {opened.remark}",
            ("Show…", lambda: ReportDialog(toast.window(), opened.title, report).open()),
            is_bad=bool(report.skipped),
            aside=not report.skipped,
        )
