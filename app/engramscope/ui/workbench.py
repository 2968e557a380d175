"""One open memory on screen: search on top, lists on the left, a view in the middle, the inspector on the right."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget, QWidget

from engramscope.corrections.journal import UNDO
from engramscope.ui.canvas.commands import TOOLS, canvas_commands
from engramscope.ui.canvas.legend import Legend
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command, Commands
from engramscope.ui.correcting.corrector import Corrector
from engramscope.ui.correcting.dialog import CorrectionDialog
from engramscope.ui.disputes.view import DisputeView
from engramscope.ui.exporting import ExportDialog
from engramscope.ui.history import HistoryPanel
from engramscope.ui.inspector.panel import Inspector
from engramscope.ui.parts.basics import column, framed, row, tool
from engramscope.ui.parts.toast import Toast
from engramscope.ui.session import Session
from engramscope.ui.sidebar import ReviewPanel
from engramscope.ui.status_line import StatusLine
from engramscope.ui.top_bar import SearchBox, TopBar
from engramscope.workspace.opening import Opened
from engramscope.workspace.receipts import Receipt


class Workbench(QWidget):
    def __init__(self, opened: Opened, window_commands: Commands) -> None:
        super().__init__()
        self.session = session = Session(opened.workspace, opened.settings, self)
        self._remark = opened.remark
        self.corrector = Corrector(session, self)
        self.search = SearchBox(session.state)
        self.canvas, self.legend = Canvas(session), Legend(session.state)
        self.disputes = DisputeView(session)
        self.review, self.history = ReviewPanel(session), HistoryPanel(session, self.corrector)
        self.views = _tabs({"Graph": self.canvas, "Dispute": self.disputes})
        self.lists = _tabs({"Review": self.review, "History": self.history})
        self.commands = Commands(
            self, [*self.corrector.commands(), *canvas_commands(self.canvas), *self._commands()]
        )
        self.inspector = Inspector(session, self.commands)
        self.status = StatusLine(session, self.commands)
        self.toast = Toast(self.views)
        self._lay_out()
        self._connect()

    def begin(self) -> None:
        self.commands.refresh()
        self.canvas.setFocus()
        self.session.start()
        if self._remark:
            self.toast.tell(self._remark)

    def close_down(self) -> None:
        self.session.stop()

    def _lay_out(self) -> None:
        tools = framed(row(*(tool(self.commands[name]) for name in TOOLS), spacing=1, margins=3), "card")
        self.canvas.add_overlays(tools, self.legend)
        panes = QSplitter(handleWidth=1)
        for pane in (self.lists, self.views, self.inspector):
            panes.addWidget(pane)
        panes.setSizes([264, 700, 316])
        panes.setStretchFactor(1, 1)
        layout = column(TopBar(self.search, self.commands), panes, self.status, spacing=0)
        layout.setStretchFactor(panes, 1)
        self.setLayout(layout)

    def _connect(self) -> None:
        session, state = self.session, self.session.state
        for signal in (
            state.selection_changed,
            state.shown_changed,
            session.journal_changed,
            self.disputes.shown,
            self.views.currentChanged,
        ):
            signal.connect(self.commands.refresh)
        session.tasks.failed.connect(self.toast.complain)
        session.told.connect(self.toast.tell)
        session.committed.connect(self._report)
        self.corrector.previewed.connect(self._show_what_changes)
        self.canvas.menu_wanted.connect(self._show_context_menu)
        self.review.dispute_chosen.connect(lambda: self.views.setCurrentWidget(self.disputes))

    def _commands(self) -> list[Command]:
        session, state = self.session, self.session.state
        return [
            Command("refresh", "Refresh", "File/use", session.refresh, "F5", icon="refresh"),
            Command(
                "export",
                "Export to Obsidian…",
                "File/use",
                lambda: ExportDialog(session, self).open(),
                "Ctrl+E",
            ),
            Command("search", "Search", "Edit/select", self.search.take_focus, "Ctrl+F; /"),
            Command(
                "select_all",
                "Select all that is shown",
                "Edit/select",
                lambda: state.select(state.graph.keys(state.shown)),
                "Ctrl+A",
            ),
            Command("show_all", "Show all", "View/show", state.show_all, "Shift+A"),
            Command(
                "weigh",
                "Weigh side by side",
                "Go/view",
                lambda: self.views.setCurrentWidget(self.disputes),
                "D",
            ),
            Command(
                "legend",
                "Legend",
                "View/parts",
                lambda: self.legend.setVisible(self.legend.isHidden()),
                "L",
                icon="map-legend",
                checked=lambda: not self.legend.isHidden(),
            ),
        ]

    def _report(self, receipt: Receipt) -> None:
        entry = receipt.entry
        offer = ("Redo…" if entry.action == UNDO else "Undo…", partial(self.corrector.reverse, entry))
        if receipt.verified:
            self.toast.tell(f"Written and verified. {entry.summary}", offer)
        else:
            self.toast.tell(
                f"Written, but not verified. {' '.join(receipt.differences[:4])}", offer, is_bad=True
            )

    def _show_what_changes(self, dialog: CorrectionDialog) -> None:
        right = self.canvas.mapToGlobal(QPoint(self.canvas.width(), 0)).x()
        self.canvas.frame_emphasis(max(0, min(right - dialog.x(), self.canvas.width() // 2)))

    def _show_context_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in ("Correct", "View/show", "File/use"):
            self.commands.fill(menu, name, only_enabled=True)
        menu.popup(point)


def _tabs(pages: dict[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    for title, page in pages.items():
        tabs.addTab(page, title)
    return tabs
