"""The status line shows the database, its engine, whether it is writable, and what is new or hidden."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QWidget

from engramscope.memory.wording import counted, one_line
from engramscope.ui.commands import Command, Commands
from engramscope.ui.connecting.watch import LostBanner
from engramscope.ui.session.external_changes import ExternalChanges
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Slot, Workbench
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import ElidedLabel, button, label, literal, row, say, set_role, tooltip
from engramscope.workspace.contents import kind_of_memory
from engramscope.workspace.files.working_copies import is_working_copy, title_of

_HOW_TO_LOAD_MORE = "The database is too large to load whole. Search, or select something, to bring in more."


def _described(session: Session) -> str:
    name, path = session.workspace.store.name, session.recent.location.path
    if path is None:
        return f"Neo4j: {name}"
    return f"Copy of {title_of(path)}" if is_working_copy(path) else f"Case file: {name}"


class StatusLine(QFrame):
    def __init__(self, bench: Workbench, changes: ExternalChanges) -> None:
        super().__init__()
        session, commands, store = bench.session, bench.commands, bench.session.workspace.store
        self._state, self._workspace, self._watch = session.state, session.workspace, session.watch
        self.database = ElidedLabel(_described(session))
        self.database.setToolTip(tooltip(store.address))
        self.engine = label(kind_of_memory(self._workspace, self._state.graph), "tag")
        self.tenant = self._tenant_picker(bench)
        self.access = label("read-only", "warning-tag") if store.read_only else label("writable", "tag")
        # A copy is not tagged "writable", because the analyst would take that to mean the original file.
        self._tells_access = store.read_only or not session.is_a_copy
        self.offline = label("disconnected", "error-tag")
        self.loaded = label(role="warning-tag")
        self.news = News(session, commands, changes)
        self._all_news = row(self.news, spacing=8)
        self.activity = Activity(session.tasks)
        self.counts = label(role="muted")
        self._show_all = commands.button("show_all", role="link")
        left = self.database, self.engine, self.tenant, self.access, self.offline, self.loaded, self._all_news
        right = self.activity, self.counts, self._show_all
        self.setLayout(row(*left, None, *right, spacing=8, margins=(12, 3, 12, 3)))
        self.setFixedHeight(self.fontMetrics().height() + 12)
        set_role(self, "foot")
        self._state.shown_changed.connect(self._count)
        self._state.selection_changed.connect(self._count)
        self._count()
        self._state.graph_changed.connect(self._show_connection)
        self._watch.changed.connect(self._show_connection)
        self._show_connection()
        self.tenant.setVisible(len(bench.opened.tenants) > 1)

    def add_news(self, widget: QWidget) -> None:
        self._all_news.insertWidget(0, widget)

    def _tenant_picker(self, bench: Workbench) -> QPushButton:
        def title(name: str | None) -> str:
            return "All tenants" if name is None else f"Tenant: {one_line(name, 30) or '(unnamed)'}"

        tenants, current = bench.opened.tenants, self._workspace.store.tenant
        picker, menu = button(f"{title(current)} ▾", lambda: None, "link"), QMenu(self)
        menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        for name in (None, *tenants):
            size = "" if name is None or not tenants[name] else f"\t{counted(tenants[name], 'subject')}"
            choice = menu.addAction(literal(title(name)) + size, partial(bench.tenant_chosen.emit, name))
            choice.setCheckable(True)
            choice.setChecked(name == current)
        picker.setMenu(menu)
        return picker

    def _show_connection(self) -> None:
        self.offline.setVisible(self._watch.obstacle is not None)
        is_as_opened = self._watch.obstacle is None and self._state.filters.as_of is None
        self.access.setVisible(is_as_opened and self._tells_access)

    def _count(self) -> None:
        state, coverage = self._state, self._workspace.coverage
        total, shown = len(state.graph), int(np.count_nonzero(state.shown))
        selected = f"{len(state.selection):,} selected · " if state.selection else ""
        if shown == total:
            self.counts.setText(f"{selected}All {total:,} shown")
        else:
            self.counts.setText(f"{selected}{shown:,} of {total:,} shown · {total - shown:,} hidden")
        self._show_all.setVisible(shown < total or state.filters.is_set)
        self.loaded.setVisible(coverage is not None)
        if coverage:
            self.loaded.setText(f"{coverage.of(total)} loaded")
            self.loaded.setToolTip(tooltip(f"{_HOW_TO_LOAD_MORE} {coverage.shortfall}".strip()))


class News(QWidget):
    """Tells what others have written. Unlike a banner, it moves nothing under the mouse when it appears."""

    def __init__(self, session: Session, commands: Commands, changes: ExternalChanges) -> None:
        super().__init__()
        self._state, self._changes = session.state, changes
        self.arrived, self.returned = label(role="accent-tag"), label(role="warning-tag")
        for tag in (self.arrived, self.returned):
            # In a crowded line the tags are cut short rather than widen the window.
            tag.setMinimumWidth(1)
        self.show_button = button("Show", self._show_claims, "link")
        self.refresh_button = commands.button("refresh", role="link")
        self.enforce_button = commands.button("enforce", "Enforce…", "link")
        arrivals = self.arrived, self.show_button, self.refresh_button
        self.setLayout(row(*arrivals, self.returned, self.enforce_button, spacing=4))
        changes.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        changes = self._changes
        news = [counted(len(changes.claims), "new claim")] if changes.claims else []
        if changes.waiting is not None:
            news = [f"{changes.waiting:,} new" if changes.waiting else "changed by others"]
        if changes.steps:
            news.append(f"{counted(changes.steps, 'step')} by others")
        say(self.arrived, " · ".join(news))
        self.show_button.setText("Show" if changes.claims else "Dismiss")
        self.show_button.setVisible(bool(news) and changes.waiting is None)
        self.refresh_button.setVisible(changes.waiting is not None)
        against = "Some go against" if news else "The agent has gone against"
        say(self.returned, f"{against} your corrections" if changes.to_enforce else "")
        self.returned.setToolTip(tooltip(changes.to_enforce))
        self.enforce_button.setVisible(bool(changes.to_enforce))

    def _show_claims(self) -> None:
        if self._changes.claims:
            self._state.select(self._changes.claims, reveal=True)
        self._changes.dismiss()


def install_status_line(bench: Workbench) -> None:
    session = bench.session
    bench.commands.add(Command("refresh", "Refresh", "File/use", session.refresh, "F5", icon="refresh"))
    changes = ExternalChanges(session)
    line = StatusLine(bench, changes)
    bench.put(Slot.BOTTOM, line)
    bench.put(Slot.UNDER_TOP, LostBanner(session.watch, bench.login_wanted.emit))
    bench.closing.connect(changes.stop)
    # These buttons vanish once they are used, and Qt would then pass the focus to the Back button.
    for link in line.findChildren(QPushButton):
        link.clicked.connect(bench.focus_view)
