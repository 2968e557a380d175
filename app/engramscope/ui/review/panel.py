"""The review lists with their live counts, and the items of the chosen one."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QSplitter

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.review.lists import Reviewer, ReviewList
from engramscope.analysis.sides import marked_differences
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.ui.commands import Commands
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import column, framed, paragraph, row
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.inspection.problems import PROBLEMS, Problems, find_problems, problem_list

DISPUTE_LISTS = ("disputes", "settled")
LEAST_SHARED = 0.4
MOST_CHECKED_UNASKED = 20_000


class ReviewPanel(QSplitter):
    visited = Signal(str)
    """An item of the list with this id has been selected."""

    def __init__(self, session: Session) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._session, self._state = session, session.state
        self._reviewer = Reviewer(session.settings.last_visit)
        self._data_check = DataCheck(session)
        self._data_check.finished.connect(self._count)
        self._rated = self._state.rated
        self._visited: tuple[str, ...] = ()
        """The nodes of the highlighted item, once the analyst has been there."""
        self._advance = self._return = False
        self.all: list[ReviewList] = []
        self.titles, self.items = LineList("Review lists", lines=1), LineList("Items to review")
        self.titles.fill(0, lambda _: Line(""), "Counting…")
        self.about = paragraph(role="muted")
        self._links = row(None, spacing=0, margins=(6, 0, 6, 0))
        self.addWidget(framed(column(self.titles, margins=(0, 4, 0, 4)), "panel"))
        self.addWidget(
            framed(
                column(column(self.about, margins=(11, 6, 8, 0)), self._links, self.items, spacing=2), "panel"
            )
        )
        self.setStretchFactor(1, 1)
        self.setSizes([self.titles.row_height * 13 + 8, 1])
        self.setFocusProxy(self.items)
        self.titles.moved_to.connect(self._start_list)
        self.titles.entered_row.connect(self._enter_items)
        self.items.moved_to.connect(self._visit)
        self.items.entered_row.connect(self._visit)
        self._state.graph_changed.connect(self.recount)

    @property
    def chosen(self) -> ReviewList | None:
        return self.all[self.titles.current or 0] if self.all else None

    def add_links(self, commands: Commands) -> None:
        self._accept = commands.button("accept_suggestions", "Accept suggestions…", "link")
        self._select = commands.button("select_list", "Select all", "link")
        for place, link in enumerate((self._select, self._accept)):
            self._links.insertWidget(place, link)
            link.hide()

    def recount(self) -> None:
        self._check_data()
        self._count()

    def _check_data(self) -> None:
        self._data_check.run(is_asked_for=self.chosen is not None and self.chosen.id == PROBLEMS)

    def _count(self) -> None:
        rated, problems = self._state.rated, self._data_check.problems

        def work(progress: Progress) -> list[ReviewList]:
            return [*self._reviewer.lists(rated), problem_list(rated.graph, problems)]

        self._session.tasks.read("review", work, lambda lists: self._show(rated, lists))

    def choose(self, name: str) -> None:
        self.titles.set_current([each.id for each in self.all].index(name))
        self._start_list()

    def step(self, by: int) -> None:
        """An item that has slid into a finished one's place comes next, and must not be skipped."""
        self.items.step(0 if by > 0 and not self._visited else by)

    def select_all(self) -> None:
        if chosen := self.chosen:
            self._select_rows([node for place in range(chosen.count) for node in chosen.item_rows(place)])

    def advance_after_correction(self) -> None:
        """Once the lists have caught up, go on to whatever has taken the place of a finished item."""
        selection = self._state.selection
        is_at_item = bool(self._visited) and not (selection and set(self._visited).isdisjoint(selection))
        self._advance = self._advance or is_at_item

    def advance_after_verdict(self) -> None:
        """Even if the dispute was reached from elsewhere, or one of its sources is selected."""
        self._advance = True
        if self.chosen and self.chosen.id == "disputes" and not self._visited:
            self.items.set_current(self.items.current or 0)

    def return_to(self, keys: Iterable[str]) -> None:
        """Once the lists have caught up, go back to an item that an undo has reopened."""
        self._visited, self._return = tuple(keys), True

    def _start_list(self) -> None:
        self._visited, self._advance = (), False
        self._check_data()
        self._fill_items(None)

    def _show(self, rated: RatedGraph, lists: list[ReviewList]) -> None:
        self._rated, self.all, place = rated, lists, self.items.current
        lines = [Line(each.title, aside=f"{each.count:,}", is_faded=not each.count) for each in lists]
        if self._data_check.problems is None:
            lines[-1] = Line(lists[-1].title, aside="not checked", is_faded=True)
        self.titles.fill(len(lines), lines.__getitem__, current=self.titles.current or 0)
        # The highlight follows its item, since others may have come or gone above it.
        kept = _place_of(lists[self.titles.current or 0], rated.graph.rows_of(self._visited).tolist())
        self._fill_items(place if kept is None else kept)
        advance, self._advance = self._advance, False
        go_back, self._return = self._return, False
        if kept is not None and go_back:
            self._visit(kept)
        elif kept is None:
            self._visited = ()
            if advance and self.items.current is not None:
                self._visit(self.items.current)

    def _fill_items(self, current: int | None) -> None:
        chosen, rated = self.chosen, self._rated
        if chosen is None:
            return

        def line(place: int) -> Line:
            item = chosen.item(place)
            if chosen.id in DISPUTE_LISTS:
                return Line(question(tuple(map(rated.graph.text, item.rows[:4]))), item.detail)
            if chosen.id == PROBLEMS:
                return Line(item.text, item.detail)
            return Line(item.text, item.detail, (rated, item.rows[0]) if len(item.rows) == 1 else None)

        coverage = self._session.workspace.coverage
        self.about.setText(f"{chosen.about} {coverage.caveat}" if coverage else chosen.about)
        self._accept.setVisible(chosen.id == "disputes" and chosen.count > 0)
        self._select.setVisible(chosen.count > 0)
        is_unchecked = chosen.id == PROBLEMS and self._data_check.problems is None
        self.items.fill(chosen.count, line, "" if is_unchecked else "Nothing is on this list.", current)
        if current is None:
            self.items.scrollToTop()

    def _enter_items(self) -> None:
        self.items.setFocus()
        self.items.step(0)

    def _visit(self, place: int) -> None:
        if chosen := self.chosen:
            rows = chosen.item_rows(place)
            self._visited, self._advance = tuple(self._rated.graph.keys(rows)), False
            self._select_rows(rows)
            self.visited.emit(chosen.id)

    def _select_rows(self, rows: Sequence[int]) -> None:
        self._state.select(self._rated.graph.keys(rows), reveal=True)


def _place_of(review_list: ReviewList, rows: list[int]) -> int | None:
    groups, wanted = review_list.groups, set(rows)
    if isinstance(groups, np.ndarray) and len(groups):
        return next(iter(np.flatnonzero(np.isin(groups, rows).all(axis=1)).tolist()), None)
    return next((n for n, group in enumerate(groups) if group[0] in wanted and set(group) == wanted), None)


@lru_cache(maxsize=256)
def question(texts: tuple[str, ...]) -> str:
    """What the sides have in common, with a blank where they differ."""
    first, *others = (text[:300] for text in texts)
    pieces = marked_differences(first, others)
    shared = sum(len(text) for text, differs in pieces if not differs)
    if shared < LEAST_SHARED * len(first) or shared == len(first):
        return " or ".join(f"“{text}”" for text in (first, *others))
    return "".join("___" if differs else text for text, differs in pieces)


class DataCheck(QObject):
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._checked: Graph | None = None
        self.problems: Problems | None = None

    def run(self, *, is_asked_for: bool) -> None:
        """Unasked, only a small memory is checked, and only when it has been loaded or has changed shape."""
        workspace, graph, checked = self._session.workspace, self._session.state.graph, self._checked
        is_small = len(graph) <= MOST_CHECKED_UNASKED and workspace.coverage is None
        is_due = is_asked_for or (is_small and (checked is None or checked.rows is not graph.rows))
        if is_due and graph is not checked:
            self._checked = graph
            self._session.tasks.read(
                "problems",
                lambda progress: find_problems(workspace.store, graph, progress),
                self._found,
                self._failed,
                "Checking the data",
            )

    def _found(self, problems: Problems) -> None:
        self.problems = problems
        self.finished.emit()

    def _failed(self, error: UserError) -> None:
        self._checked = None
        self._session.tasks.failed.emit(error)
