"""One open memory: search on top, lists on the left, a view in the middle, the inspector on the right."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QSplitter, QTabWidget, QWidget

from engramscope.analysis.filters import Filters
from engramscope.analysis.review.lists import ReviewList
from engramscope.analysis.review.returned import RETURNED
from engramscope.corrections.preview import Preview
from engramscope.corrections.restatements import newly_forgotten
from engramscope.memory.errors import UserError
from engramscope.memory.journal import UNDO
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted
from engramscope.profile.folders import write_whole
from engramscope.profile.settings import Panes, editing_settings, load_settings
from engramscope.ui.canvas.commands import canvas_bar, canvas_commands, picture_file
from engramscope.ui.canvas.legend import Legend
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command, Commands, shortcut_text
from engramscope.ui.connecting.watch import LostBanner
from engramscope.ui.correcting.corrector import Corrector
from engramscope.ui.correcting.dialog import CorrectionDialog
from engramscope.ui.disputes.view import DisputeView
from engramscope.ui.disputes.weighing import Weigher
from engramscope.ui.inspector.panel import Inspector
from engramscope.ui.panels.history import HistoryPanel
from engramscope.ui.panels.timeline import Timeline
from engramscope.ui.provenance.view import ProvenanceView
from engramscope.ui.recall.view import RecallView
from engramscope.ui.review.comparison import SideBySide, is_entity_pair
from engramscope.ui.review.panel import ReviewPanel, is_weighed
from engramscope.ui.review.scorecards import ScorecardPanel
from engramscope.ui.session.arrivals import Arrivals
from engramscope.ui.session.session import Session
from engramscope.ui.shell.filter_bar import FilterBar
from engramscope.ui.shell.navigator import Navigator
from engramscope.ui.shell.palette import Palette, PaletteItem
from engramscope.ui.shell.status_line import StatusLine
from engramscope.ui.shell.top_bar import SearchBox, TopBar
from engramscope.ui.subjects.view import SubjectsView
from engramscope.ui.table.view import NodeTable
from engramscope.ui.widgets.basics import column
from engramscope.ui.widgets.dialogs import choose_file_to_save
from engramscope.ui.widgets.toast import Toast
from engramscope.workspace.opening import Opened
from engramscope.workspace.receipts import Receipt
from engramscope.workspace.unforgotten import unforgotten_requests


class Workbench(QWidget):
    login_wanted = Signal()

    def __init__(
        self,
        opened: Opened,
        window_commands: Commands,
        own_commands: Callable[["Workbench"], list[Command]],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.session = session = Session(opened, self)
        self._state = state = session.state
        self._remark, self._window_commands = opened.remark, window_commands
        self.corrector, self.search = Corrector(session, self), SearchBox(state)
        self.canvas, self.table = Canvas(session), NodeTable(session)
        self.subjects = SubjectsView(session)
        weigher = Weigher(session.scan.similar)
        self.provenance, self.disputes = ProvenanceView(session), DisputeView(session, weigher)
        self.side_by_side = SideBySide(state, self.disputes)
        self.review, self.history = ReviewPanel(session, weigher), HistoryPanel(session, self.corrector)
        self.scorecards = ScorecardPanel(session, self.corrector)
        self.recall = RecallView(session)
        self.navigator = Navigator(session, self.canvas)
        self.views = _tabs(
            "Views",
            {
                "Graph": self.canvas,
                "Table": self.table,
                "Subjects": self.subjects,
                "Provenance": self.provenance,
                "Side by side": self.side_by_side,
                "Recall": self.recall,
            },
        )
        self.lists = _tabs(
            "Lists", {"Review": self.review, "Scorecards": self.scorecards, "History": self.history}
        )
        tables = (
            self.corrector.commands(),
            self.navigator.commands(),
            canvas_commands(self.canvas),
            own_commands(self),
        )
        self.commands = Commands(self, [command for table in tables for command in table])
        self.legend, self.timeline = Legend(state, self.canvas), Timeline(state)
        self.filter_bar = FilterBar(state, self.commands)
        self.optional_widgets = {"legend": self.legend, "filters": self.filter_bar, "timeline": self.timeline}
        self.inspector = Inspector(session, self.commands, weigher)
        self.arrivals = Arrivals(session)
        self.status = StatusLine(session, self.commands, self.arrivals, opened.tenants)
        self.banner = LostBanner(session.watch, self.login_wanted.emit)
        self.toast = Toast(self.views, self.lists)
        self._panes = QSplitter(self, handleWidth=1)
        # Qt gives the focus of a click to the nearest widget around it that takes it.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._lay_out()
        self._connect()

    def begin(self) -> None:
        panes = load_settings().panes
        self._panes.setSizes(panes.widths)
        for tabs, title in ((self.views, panes.view), (self.lists, panes.list_tab)):
            tabs.setCurrentIndex(
                next((place for place in range(tabs.count()) if tabs.tabText(place) == title), 0)
            )
        for name, widget in self.optional_widgets.items():
            widget.setVisible(name in panes.shown)
        self.session.start()
        self.navigator.resume(self.session.settings.last_view)
        if not self._state.selection and self.views.currentWidget() in (self.provenance, self.side_by_side):
            # They would be empty.
            self.views.setCurrentWidget(self.canvas)
        self.review.recount()
        self.commands.refresh()
        self.views.currentWidget().setFocus()
        if self._remark:
            self.toast.tell(self._remark, aside=True)
        if self.session.can_write and not self.session.is_a_copy:
            workspace, graph = self.session.workspace, self._state.graph
            self.session.tasks.read(
                "unforgotten",
                lambda progress: len(unforgotten_requests(workspace, graph, progress)),
                self._offer_forgetting,
            )

    def close_down(self) -> None:
        view, list_tab = (tabs.tabText(tabs.currentIndex()) for tabs in (self.views, self.lists))
        shown = [name for name, widget in self.optional_widgets.items() if not widget.isHidden()]
        with suppress(UserError), editing_settings() as settings:
            settings.panes = Panes(widths=self._panes.sizes(), view=view, list_tab=list_tab, shown=shown)
        self.arrivals.stop()
        self.session.stop(self.navigator.view())

    def turn_to(self, page: QWidget) -> None:
        (self.views if self.views.indexOf(page) >= 0 else self.lists).setCurrentWidget(page)
        if page is self.recall:
            self.recall.take_question()
        else:
            page.setFocus()

    def open_dossier(self, key: str) -> None:
        self._state.select([key])
        self.turn_to(self.subjects)
        self.subjects.page.setFocus()

    def weigh(self, keys: Sequence[str]) -> None:
        """A finding's claims, or any two."""
        self._state.select(keys)
        self.turn_to(self.side_by_side)

    def step(self, move: Callable[[int], None], by: int) -> None:
        self.lists.setCurrentWidget(self.review)
        move(by)

    def toggle_widget(self, name: str) -> None:
        widget = self.optional_widgets[name]
        widget.setVisible(widget.isHidden())
        (widget if widget.isVisible() and widget.focusProxy() else self.views.currentWidget()).setFocus()
        self.canvas.redraw()

    def escape(self) -> None:
        """Undo the most recent kind of narrowing, and give the keys back to the view."""
        view = self.views.currentWidget()
        if self.search.hasFocus() or (self.search.text() and not self._state.selection):
            self.search.clear()
        elif view.hasFocus() or self.review.items.hasFocus():
            self._state.select(())
        self.toast.hide()
        view.setFocus()

    def copy_ids(self) -> None:
        QGuiApplication.clipboard().setText("\n".join(self._state.selection))

    def ask_where_to_save_picture(self) -> None:
        self.turn_to(self.canvas)
        choose_file_to_save(
            self, "Save the picture", "graph.png", ["PNG (*.png)", "SVG (*.svg)"], self.save_picture
        )

    def save_picture(self, path: Path) -> None:
        content = picture_file(self.canvas, path)
        self.session.tasks.write(
            lambda _: write_whole(path, content), lambda _: self.toast.tell(f"Saved the picture as {path}.")
        )

    def open_palette(self) -> None:
        entries = [
            PaletteItem(command.title, shortcut_text(action), action.trigger if action.isEnabled() else None)
            for command, action in (*self.commands, *self._window_commands)
        ]
        entries += [
            PaletteItem(f"Review: {each.title}", "", partial(self._open_list, each.id))
            for each in self.review.all
        ]
        Palette([*entries, *self.navigator.view_entries()], self).open()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """A click on a bar or a button ends one-key grading too, by giving the keys back to the view."""
        self.views.currentWidget().setFocus()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        # X11 now and then passes a repeat off as a fresh press, so ignoring repeats is not enough.
        if event.isAutoRepeat() and event.text().isdigit():
            self.disputes.hold_off()
        super().keyReleaseEvent(event)

    def _offer_forgetting(self, count: int) -> None:
        if count:
            corrections = counted(count, "earlier correction has", "earlier corrections have")
            news = f"{corrections} not reached the agent."
            offer = ("Make it forget…", self.commands["forget_earlier"].trigger)
            self.toast.tell(f"{self._remark or ''} {news}".strip(), offer, aside=True)

    def _give_keys_to_tab(self, tabs: QTabWidget, place: int) -> None:
        if page := tabs.widget(place):
            self.turn_to(page)

    def _follow_tab(self, tabs: QTabWidget, place: int) -> None:
        """A page that is shown takes the keys, unless they are moving through the tabs or a review list."""
        if not (tabs.tabBar().hasFocus() or self.review.isAncestorOf(self.window().focusWidget())):
            self._give_keys_to_tab(tabs, place)

    def _open_list(self, name: str) -> None:
        self.review.choose(name)
        self.turn_to(self.review)
        self.review.items.step(0)

    def _lay_out(self) -> None:
        bar = canvas_bar(self.legend, self.commands)
        self.canvas.add_bar(bar)
        self.toast.keep_clear_of(bar, self.disputes.foot)
        self.review.add_links(self.commands)
        self.addActions([action for _, action in self.commands])
        middle = column(self.views, self.timeline, spacing=0)
        middle.setStretch(0, 1)
        # Containers get their parent while they are empty, since Qt styles all that they hold again.
        self._panes.addWidget(self.lists)
        QFrame(self._panes).setLayout(middle)
        self._panes.addWidget(self.inspector)
        # Tab goes round in the order in which widgets get their parent.
        self.status.setParent(self)
        self._panes.setStretchFactor(1, 1)
        layout = column(
            TopBar(self.search, self.commands),
            self.banner,
            self.filter_bar,
            self._panes,
            self.status,
            spacing=0,
        )
        layout.setStretchFactor(self._panes, 1)
        self.setLayout(layout)

    def _connect(self) -> None:
        session, state = self.session, self._state
        changes = (
            state.selection_changed,
            state.shown_changed,
            session.journal_changed,
            session.scan.changed,
            self.navigator.moved,
        )
        for signal in (*changes, self.disputes.shown, self.views.currentChanged):
            signal.connect(self.commands.refresh)
        for tabs in (self.views, self.lists):
            tabs.tabBarClicked.connect(partial(self._give_keys_to_tab, tabs))
            tabs.currentChanged.connect(partial(self._follow_tab, tabs))
        self.side_by_side.follow(self.commands)
        session.tasks.failed.connect(self.toast.complain)
        session.told.connect(self.toast.tell)
        session.committed.connect(self._report)
        self.corrector.previewed.connect(self._show_what_changes)
        self.canvas.menu_wanted.connect(self._show_context_menu)
        self.table.menu_wanted.connect(self._show_context_menu)
        self.canvas.node_opened.connect(self.navigator.focus)
        self.table.node_opened.connect(self._open_row)
        self.inspector.listing_wanted.connect(self._list)
        self.inspector.overview.subject_chosen.connect(self.open_dossier)
        self.subjects.page.command_wanted.connect(lambda name: self.commands[name].trigger())
        self.subjects.page.weighing_wanted.connect(self.weigh)
        for lines in (self.subjects.list, self.subjects.page.claims):
            self._offer_context_menu(lines)
        self.navigator.redrawn.connect(self._show_nodes)
        for widget in (self.review.items, self.scorecards.list, self.provenance.drawing, self.recall.page):
            self._offer_context_menu(widget)
        self.disputes.settled.connect(self.review.advance_after_verdict)
        self.disputes.retraction_wanted.connect(self.commands["retract"].trigger)
        self.review.visited.connect(self._show_item)
        self.review.exhausted.connect(self._go_past_the_lists)
        self.search.left_for_results.connect(self._show_results)
        # These vanish once they are used, and Qt would pass the focus on to Back.
        for link in self.status.findChildren(QPushButton):
            link.clicked.connect(lambda: self.views.currentWidget().setFocus())

    def _offer_context_menu(self, widget: QWidget) -> None:
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(lambda at: self._show_context_menu(widget.mapToGlobal(at)))

    def _open_row(self) -> None:
        state = self._state
        if state.current is not None and state.graph.family(state.current) is Family.ENTITY:
            self.open_dossier(state.selection[0])
        else:
            self.turn_to(self.canvas)
            state.select(state.selection, reveal=True)

    def _list(self, keys: list[str]) -> None:
        state = self._state
        state.set_view(Filters(time=state.filters.time), frozenset(keys), state.hidden - set(keys))
        self.turn_to(self.table)

    def _show_nodes(self) -> None:
        if not self.table.isVisible():
            self.turn_to(self.canvas)

    def _show_results(self) -> None:
        self.turn_to(self.table)
        self.table.start_at_the_top()

    def _go_past_the_lists(self) -> None:
        if self.review.items.count:
            self.toast.tell("That was the last item, and no other list holds anything.")
        else:
            self.inspector.grade_origins()

    def _show_item(self, review_list: ReviewList) -> None:
        if is_weighed(review_list):
            self.views.setCurrentWidget(self.side_by_side)
            if review_list.id == RETURNED and is_entity_pair(self._state):
                # The entity that stayed goes on the left, since a merge is into the left.
                self._state.select(self._state.selection[::-1])
            self.disputes.take_up(self._state.selection, self.review.finding)
        elif self.side_by_side.isVisible():
            self.views.setCurrentWidget(self.canvas)

    def _report(self, receipt: Receipt, preview: Preview) -> None:
        entry = receipt.entry
        verdict = self.disputes.given.get(entry.step)
        offer = ("Redo…" if entry.action == UNDO else "Undo…", partial(self.corrector.reverse, entry))
        if receipt.verified:
            summary = verdict.wording if verdict and entry.step == entry.sequence else entry.summary
            if not self.session.is_a_copy and (forgetting := _forgetting(preview)):
                summary = f"{summary.removesuffix('.')}. {forgetting}"
            self.toast.tell(f"Written and verified. {summary}", offer)
        else:
            self.toast.tell(
                f"Written, but not verified. {' '.join(receipt.differences[:4])}", offer, is_bad=True
            )
        if entry.step == entry.sequence:
            self.review.advance_after_correction()
        elif verdict and entry.action == UNDO and self.disputes.isVisible():
            self.review.return_to(verdict.claims)

    def _show_what_changes(self, dialog: CorrectionDialog) -> None:
        right = self.canvas.mapToGlobal(QPoint(self.canvas.width(), 0)).x()
        self.canvas.frame_emphasis(max(0, min(right - dialog.x(), self.canvas.width() // 2)))

    def _show_context_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in ("Correct", "View/show"):
            self.commands.fill(menu, name, only_enabled=True)
        menu.addSeparator()
        names = ("provenance", "copy_ids", "export") if self._state.selection else ("fit", "save_picture")
        menu.addActions([self.commands[name] for name in names])
        menu.popup(point)


def _forgetting(preview: Preview) -> str:
    if not (forgotten := newly_forgotten(preview.changeset.changes)):
        return ""
    sentence = f"The agent has forgotten {counted(len(forgotten), 'statement')}"
    if preview.restatements or preview.changeset.forecast.uncleared:
        return f"{sentence}, but may read the same elsewhere."
    return f"{sentence}."


def _tabs(name: str, pages: dict[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.tabBar().setAccessibleName(name)
    for title, page in pages.items():
        tabs.addTab(page, title)
    return tabs
