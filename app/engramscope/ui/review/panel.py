"""What needs attention: the review lists that hold something, and the items of the chosen one."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.returned import Departure
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.review.check import Lead, Needs, Problems, ReviewList, UnderReview
from engramscope.review.registry import Reviewer
from engramscope.review.weigher import Weigher
from engramscope.ui.commands import Commands
from engramscope.ui.review.queue import Queue
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import button, column, framed, label, paragraph, row, say
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.enforcement import former_entities, undone_corrections
from engramscope.workspace.inspection.problems import can_repair, find_problems

MOST_TITLES_IN_SIGHT = 14
_SCANNING = "Scanning for repeats, conflicts and changes. They will show here as they are found."
_ALL_EMPTY = "No list holds anything to settle. That is no proof that all is true, so grade who says it."
MOST_CHECKED_UNASKED = 20_000
_LARGE = 20_000
_FRAME_SECONDS = 0.1


class ReviewPanel(QWidget):
    visited = Signal(object)
    """An item of this list has been selected."""
    exhausted = Signal()
    """The analyst asked for the next item, and there is none."""
    counted = Signal()

    def __init__(self, session: Session, weigher: Weigher) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._reviewer = Reviewer()
        self._last_visit = session.settings.last_visit
        self._data_check = DataCheck(session)
        self._data_check.finished.connect(self._count)
        self._rated = self._state.rated
        self._visited: tuple[str, ...] = ()
        """The nodes of the highlighted item, once the analyst has been there."""
        self._advance = self._return = False
        self._returned: tuple[list[Departure], set[str]] = [], set()
        self._was_scanning = self._has_been_scanned = False
        """The state of the scan when the lists were last counted."""
        self.all: list[ReviewList] = []
        self._listed: list[ReviewList] = []
        """The lists that are not folded away."""
        self._chosen_id: str | None = None
        """Until the analyst has begun on a list, none is chosen and the most important one is shown."""
        self._is_unfolded = False
        self.titles, self.queue = LineList("Review lists", lines=1), Queue(session.tasks, weigher)
        self.items = self.queue.items
        self.fold_button = button("", self._toggle_fold, "quiet")
        self.about = paragraph(role="muted")
        self._links = row(None, spacing=0, margins=(6, 0, 6, 0))
        self._list_links: dict[str, QPushButton] = {}
        self._lay_out()
        self.titles.moved_to.connect(lambda place: self.choose(self._listed[place].id))
        self.titles.entered_row.connect(self._enter_items)
        self.items.moved_to.connect(self._visit)
        self.items.entered_row.connect(self._visit)
        self.queue.upcoming_chosen.connect(self._jump_to)
        self._state.graph_changed.connect(self.recount)
        session.scan.changed.connect(self._count)

    def _lay_out(self) -> None:
        self.titles.fill(0, lambda _: Line(""))
        self.titles.setFixedHeight(self.titles.row_height)
        heading = row(label("WHAT NEEDS ATTENTION", "section"), margins=(11, 0, 0, 4))
        self._under_titles = row(self.fold_button, None, spacing=0, margins=(6, 0, 6, 0))
        lists = framed(
            column(heading, self.titles, self._under_titles, spacing=0, margins=(0, 10, 0, 5)), "panel"
        )
        rule = framed(row(), "rule")
        rule.setFixedHeight(1)
        about = column(self.about, margins=(11, 8, 8, 0))
        layout = column(lists, rule, spacing=0)
        layout.addWidget(framed(column(about, self._links, self.queue, spacing=2), "panel"), 1)
        self.setLayout(layout)
        self.setFocusProxy(self.items)

    @property
    def chosen(self) -> ReviewList | None:
        named = (each for each in self.all if each.id == self._chosen_id)
        return next(named, None) or next((each for each in self.all if each.needs_attention), None)

    @property
    def lead(self) -> Lead:
        """What the side-by-side view has to know about the highlighted item."""
        chosen, place = self.chosen, self.items.current
        return chosen.lead(place) if chosen and place is not None else None

    @property
    def can_repair(self) -> bool:
        return can_repair(self._data_check.problems)

    def add_links(self, commands: Commands) -> None:
        bulk_commands = dict(check.bulk_command for check in self._reviewer.checks if check.bulk_command)
        for name, title in ({"select_list": "Select all"} | bulk_commands).items():
            link = commands.button(name, title, "link")
            self._links.insertWidget(len(self._list_links), link)
            self._list_links[name] = link
            link.hide()
        self._data_check.finished.connect(commands.refresh)
        model_scan = commands.button("model_scan", role="link")
        model_scan.setToolTip("A language model finds most of the outdated claims that the rules miss")
        self._under_titles.addWidget(model_scan)

    def recount(self) -> None:
        self._check_data()
        self._count()

    def _check_data(self) -> None:
        self._data_check.run(
            is_asked_for=self.chosen is not None and self.chosen.check.needs is Needs.DATA_CHECK
        )

    def _count(self) -> None:
        rated, problems, scan = self._state.rated, self._data_check.problems, self._session.scan
        findings, is_scanning, is_complete = scan.findings, scan.is_running, scan.is_complete
        is_corrected = bool(self.all) and rated is not self._rated

        def work(progress: Progress) -> list[ReviewList]:
            if is_corrected and len(rated.graph) > _LARGE:
                # The picture is what confirms a correction, and its redraw starts with the next frame.
                time.sleep(_FRAME_SECONDS)
                progress = self._session.tasks.give_way(progress)
            former, undone = self._read_returned()
            memory = UnderReview(rated, former, findings, problems, self._last_visit, undone)
            return self._reviewer.lists(memory, progress)

        def show(lists: list[ReviewList]) -> None:
            self._was_scanning, self._has_been_scanned = is_scanning, is_complete
            self._show(rated, lists)
            self.counted.emit()

        self._session.tasks.read("review", work, show)

    def _read_returned(self) -> tuple[list[Departure], set[str]]:
        """While the store cannot be read, the last answer stands, so that the lists go on working."""
        with suppress(UserError):
            workspace = self._session.workspace
            self._returned = former_entities(workspace), undone_corrections(workspace)
        return self._returned

    def choose(self, name: str) -> None:
        self._chosen_id, self._visited, self._advance, self._return = name, (), False, False
        self._check_data()
        if self.chosen and self.chosen.check.needs is Needs.SCAN:
            self._session.scan.resume()
        self._fill_titles()
        self._fill_items(None)

    def step(self, by: int) -> None:
        """Past the end of a list, go on to the next that needs attention."""
        # An item that has slid into a finished one's place comes next, and must not be skipped.
        is_at_end = bool(self._visited) and self.items.current == self.items.count - 1
        if by < 0 or (self.items.count and not is_at_end):
            self.items.step(0 if by > 0 and not self._visited else by)
        elif following := self._following():
            self._jump_to(following[0].id, 0)
        elif self.all:
            self.exhausted.emit()

    def _following(self) -> list[ReviewList]:
        place = next((place for place, each in enumerate(self.all) if each is self.chosen), 0)
        return [each for each in self.all[place + 1 :] + self.all[:place] if each.needs_attention]

    def _jump_to(self, name: str, place: int) -> None:
        if self.queue.upcoming.hasFocus():
            self.items.setFocus()
        self.choose(name)
        self.items.set_current(place)
        self._visit(place)

    def select_all(self) -> None:
        if chosen := self.chosen:
            self._select_rows([node for place in range(chosen.count) for node in chosen.item_rows(place)])

    def advance_after_correction(self) -> None:
        """Once the lists have caught up, go on to whatever has taken the place of a finished item."""
        selection = self._state.selection
        is_at_item = bool(self._visited) and not (selection and set(self._visited).isdisjoint(selection))
        self._advance = self._advance or is_at_item

    def advance_after_verdict(self) -> None:
        """Goes on even if the dispute was reached from elsewhere, or one of its sources is selected."""
        self._advance = True
        if self.chosen and self.chosen.check.question and not self._visited:
            self.items.set_current(self.items.current or 0)

    def return_to(self, keys: Iterable[str]) -> None:
        """Once the lists have caught up, go back to an item that an undo has reopened."""
        self._visited, self._return = tuple(keys), True

    def _toggle_fold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self._fill_titles()

    def _show(self, rated: RatedGraph, lists: list[ReviewList]) -> None:
        self._rated, self.all, place = rated, lists, self.items.current
        visited = rated.graph.rows_of(self._visited).tolist()
        if self._return:
            holding = (
                each for each in (self.chosen, *self.all) if each and each.place_of(visited) is not None
            )
            self._chosen_id = next((each.id for each in holding if each.needs_attention), self._chosen_id)
        self._fill_titles()
        # The highlight follows its item, since others may have come or gone above it.
        kept = self.chosen.place_of(visited) if self.chosen else None
        self._fill_items(place if kept is None else kept)
        if self._return and kept is None and self._was_scanning:
            # The scan has yet to find again what the undo reopened.
            return
        advance, self._advance = self._advance, False
        go_back, self._return = self._return, False
        if kept is not None and go_back:
            self._visit(kept)
        elif kept is None:
            self._visited = ()
            if advance and self.items.current is not None:
                self._visit(self.items.current)

    def _fill_titles(self) -> None:
        chosen = self.chosen
        # A list that was not checked is not known to be empty, so it is not folded away.
        unfolded = [each for each in self.all if each.count or each is chosen or self._shortfall(each)]
        self._listed = listed = self.all if self._is_unfolded else unfolded
        lines = [
            Line(each.title, aside=self._count_of(each), is_faded=not each.needs_attention) for each in listed
        ]
        current = next((place for place, each in enumerate(listed) if each is chosen), None)
        self.titles.setFixedHeight(self.titles.row_height * min(len(lines), MOST_TITLES_IN_SIGHT))
        self.titles.fill(len(lines), lines.__getitem__, current=current)
        empty = counted(len(self.all) - len(unfolded), "empty list")
        self.fold_button.setText(f"Hide {empty}" if self._is_unfolded else f"Show {empty}")
        self.fold_button.setVisible(len(unfolded) < len(self.all))

    def _shortfall(self, review_list: ReviewList) -> str:
        """Why a list may hold less than there is to find. Empty where it is complete."""
        needs = review_list.check.needs
        if needs is Needs.DATA_CHECK and self._data_check.problems is None:
            return "not checked"
        if needs is not Needs.SCAN:
            return ""
        if not self._session.scan.is_on:
            return "not scanned"
        return "" if self._has_been_scanned else "scanning"

    def _count_of(self, review_list: ReviewList) -> str:
        if shortfall := self._shortfall(review_list):
            return f"{review_list.count:,}+" if review_list.count else shortfall
        return f"{review_list.count:,}"

    def _fill_items(self, current: int | None) -> None:
        chosen = self.chosen
        for name, link in self._list_links.items():
            link.setVisible(name in self._commands_for(chosen))
        coverage = self._session.workspace.coverage
        say(self.about, f"{chosen.about if chosen else ''} {coverage.caveat if coverage else ''}".strip())
        if chosen is None:
            self.queue.show_advice(
                _SCANNING if self._was_scanning and not self._has_been_scanned else _ALL_EMPTY
            )
            return
        following = self._following()
        onward = f" Press J for “{following[0].title}”." if following else ""
        advice = "" if self._shortfall(chosen) else f"Nothing is on this list.{onward}"
        self.queue.show_list(chosen, current, following, advice)

    def _commands_for(self, chosen: ReviewList | None) -> list[str]:
        if not chosen or not chosen.count:
            return []
        names, check = ["select_list"], chosen.check
        if check.bulk_command and (check.needs is not Needs.DATA_CHECK or self.can_repair):
            names.append(check.bulk_command[0])
        return names

    def _enter_items(self) -> None:
        self.items.setFocus()
        self.items.step(0)

    def _visit(self, place: int) -> None:
        if chosen := self.chosen:
            rows = chosen.item_rows(place)
            self._chosen_id = chosen.id
            self._visited, self._advance, self._return = tuple(self._rated.graph.keys(rows)), False, False
            self._select_rows(rows)
            self.visited.emit(chosen)

    def _select_rows(self, rows: Sequence[int]) -> None:
        self._state.select(self._rated.graph.keys(rows), reveal=True)


class DataCheck(QObject):
    """Looks for data problems in the background, which means reading every stored property."""

    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._checked: Graph | None = None
        self.problems: Problems | None = None

    def run(self, *, is_asked_for: bool) -> None:
        """Unasked, only a small memory is checked, and only when the answer may have changed."""
        workspace, graph, checked = self._session.workspace, self._session.state.graph, self._checked
        is_small = len(graph) <= MOST_CHECKED_UNASKED and workspace.coverage is None
        if graph is not checked and (is_asked_for or (is_small and self._is_outdated(graph))):
            self._checked = graph
            self._session.tasks.read(
                "problems",
                lambda progress: find_problems(workspace.store, graph, progress),
                self._found,
                self._failed,
                "Checking the data",
            )

    def _is_outdated(self, graph: Graph) -> bool:
        if self._checked is None:
            return True
        if self._checked.rows is graph.rows:
            return can_repair(self.problems)
        return bool(self.problems) or not graph.rows.keys() <= self._checked.rows.keys()

    def _found(self, problems: Problems) -> None:
        self.problems = problems
        self.finished.emit()

    def _failed(self, error: UserError) -> None:
        self._checked = None
        self._session.tasks.failed.emit(error)
