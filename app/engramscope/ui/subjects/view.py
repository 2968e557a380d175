"""The Subjects view, which lists the subjects by number of claims beside the chosen one's dossier."""

import numpy as np
from PySide6.QtWidgets import QSplitter, QStackedWidget

from engramscope.analysis.dossiers import Subject, subject_links, subjects, told_apart
from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.vocabulary import Family
from engramscope.ui.commands import INTERNAL, Command, Commands
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.subjects.dossier_page import DossierPage
from engramscope.ui.widgets.basics import column, empty_state, framed
from engramscope.ui.widgets.lists import Line, LineList, ListSearch

_WIDTHS = [210, 490]
_Counted = tuple[RatedGraph, list[Subject], dict[int, str]]


class SubjectsView(QStackedWidget):
    """Shows the dossier of the entity last selected anywhere, and keeps it while claims are selected."""

    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._key: str | None = None
        self._counted: _Counted | None = None
        self._keys: list[str] = []
        self.list, self.page = LineList("Subjects", lines=1), DossierPage(session, commands)
        focus_policy = self.list.focusPolicy()
        self.search = ListSearch(self.list, "Find a subject")
        self.list.setFocusPolicy(focus_policy)
        self._panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._panes.addWidget(framed(column(column(self.search, margins=(8, 10, 8, 0)), self.list), "panel"))
        self._panes.addWidget(framed(column(self.page), "panel"))
        self._panes.setStretchFactor(1, 1)
        self._panes.setSizes(_WIDTHS)
        advice = "Select a claim and choose “Add a subject”, or import a table with an “entities” column."
        self._empty = empty_state("No claim has a subject yet", advice)
        self.addWidget(self._panes)
        self.addWidget(self._empty)
        self.setFocusProxy(self.list)
        self.search.textChanged.connect(self._fill)
        self.search.returnPressed.connect(self._enter_first)
        self.list.moved_to.connect(lambda place: self._state.select([self._keys[place]]))
        self.list.entered_row.connect(lambda: self.page.setFocus())
        self._state.graph_changed.connect(self._count)
        self._state.selection_changed.connect(self._follow_selection)

    def showEvent(self, event: object) -> None:
        self._count()

    def _count(self) -> None:
        rated = self._state.rated

        def work(_: object) -> _Counted:
            found = subjects(rated.graph)
            return rated, found, told_apart(rated.graph, found)

        if self.isVisible():
            self._session.tasks.read("subjects", work, self._show)

    def _show(self, counted: _Counted) -> None:
        self._counted, (rated, found, _) = counted, counted
        self.setCurrentWidget(self._panes if found else self._empty)
        self.setFocusProxy(self.list if found else self._empty)
        if found and self._key not in rated.graph.rows:
            self._key = self._heir() or rated.graph.key(found[0].row)
        self._fill()
        self._read()

    def _heir(self) -> str | None:
        """Finds the entity that took most of the open dossier's claims in a split or a merge."""
        was, graph = self.page.dossier, self._state.graph
        links = subject_links(graph)
        near = links.far[links.slots(graph.rows_of(was.graph.keys(was.claims) if was else ()))]
        entities = near[graph.is_a(Family.ENTITY)[near]]
        return graph.key(int(np.bincount(entities).argmax())) if len(entities) else None

    def _fill(self) -> None:
        if self._counted is None:
            return
        (rated, found, names), query = self._counted, Query.parse(self.search.text())
        counts, every = dict(found), np.array([subject.row for subject in found], np.intp)
        rows = query.named_first(rated.graph, every[query.mask(rated)[every]])
        self._keys = rated.graph.keys(rows)

        def line(place: int) -> Line:
            row = int(rows[place])
            return Line(names.get(row, rated.graph.text(row)), aside=f"{counts[row]:,}")

        self.list.fill(len(rows), line, "No subject has that name.", self._place())

    def _place(self) -> int | None:
        return self._keys.index(self._key) if self._key in self._keys else None

    def _enter_first(self) -> None:
        if self._keys:
            self.list.step(0)
            self.page.setFocus()

    def _follow_selection(self) -> None:
        node, graph = self._state.current, self._state.graph
        if node is not None and graph.family(node) is Family.ENTITY and graph.key(node) != self._key:
            self._key = graph.key(node)
            self.list.set_current(self._place())
            self._read()

    def _read(self) -> None:
        if self.isVisible() and self._key in self._state.graph.rows:
            self.page.read(self._state.graph.rows[self._key])


def install_subjects(bench: Workbench) -> None:
    view = SubjectsView(bench.session, bench.commands)

    def open_dossier() -> None:
        bench.turn_to(view)
        view.page.setFocus()

    def has_subjects() -> bool:
        return bool(bench.session.state.graph.is_a(Family.ENTITY).any())

    bench.add_view(Pane("subjects", "Subjects", view, "U", has_use=has_subjects))
    bench.commands.add(Command("open_dossier", "Read the selected subject's dossier", INTERNAL, open_dossier))
    bench.offer_context_menu(view.list, view.page.claims)
