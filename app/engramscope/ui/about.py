"""The version, the licence, and where errors are logged."""

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QWidget

from engramscope import __version__
from engramscope.ui.parts.basics import button, column, paragraph, row
from engramscope.ui.parts.dialogs import Sheet
from engramscope.workspace.profile.folders import log_folder


class AboutDialog(Sheet):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("About engramscope", parent)
        licence = (
            f"Under the Apache License 2.0. It uses Qt {qVersion()} and Qt for Python under the GNU LGPL 3."
        )
        close = button("Close", self.reject, "primary")
        close.setDefault(True)
        self.setLayout(
            column(
                paragraph(f"engramscope {__version__}", "headline", selectable=True),
                paragraph("See, trace and correct what an AI agent believes."),
                paragraph(licence, "muted"),
                paragraph(f"Unexpected errors are logged in {log_folder()}.", "muted", selectable=True),
                row(None, close),
                spacing=10,
                margins=16,
            )
        )
        self.fit_to_text()
