"""The Review panel, which lists the queues that need attention and the items of the chosen queue."""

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
from engramscope.review.check import Lead, Needs, Problems, ReviewList, UnderReview
from engramscope.review.registry import Reviewer
from engramscope.review.weigher import Weigher
from engramscope.ui.commands import Commands
from engramscope.ui.review.queue import QueuedLists, QueueItems, queued
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import column, framed, label, paragraph, row, say
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.enforcement import read_departures, undone_corrections
from engramscope.workspace.inspection.problems import can_repair, find_problems

_SCANNING = "Scanning for repeats, conflicts and changes. They will show here as they are found."
_ALL_EMPTY = "There is nothing to settle. That is no proof that all is true, so rate who says it."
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
        """These are the keys of the highlighted item's nodes, once the analyst has gone to it."""
        self._advance = self._return = False
        self._returned: tuple[list[Departure], set[str]] = [], set()
        self._was_scanning = self._has_been_scanned = False
        """These record the state of the scan when the lists were last counted."""
        self.all: list[ReviewList] = []
        self._queues: list[QueuedLists] = []
        self._listed: list[QueuedLists] = []
        """Only these queues have a line on screen."""
        self._chosen_id: str | None = None
        """This is the id of the chosen check. While it is None, the first queue with work is shown."""
        self.titles, self.items = LineList("Queues", lines=1), QueueItems(session.tasks, weigher)
        self._meaning, self.about = paragraph(role="muted"), paragraph(role="muted")
        self._links = row(None, spacing=0, margins=(6, 0, 6, 0))
        self._list_links: dict[str, QPushButton] = {}
        self._lay_out()
        self.titles.moved_to.connect(lambda place: self._open(self._listed[place].lists[0].id))
        self.titles.entered_row.connect(self._enter_items)
        self.items.moved_to.connect(self._visit)
        self.items.entered_row.connect(self._visit)
        self._state.graph_changed.connect(self.recount)
        session.scan.changed.connect(self._count)

    def _lay_out(self) -> None:
        self.titles.setFixedHeight(self.titles.row_height)
        heading = row(label("WHAT NEEDS ATTENTION", "section"), margins=(11, 0, 0, 4))
        self._under_titles = row(None, spacing=0, margins=(6, 0, 6, 0))
        lists = framed(
            column(heading, self.titles, self._under_titles, spacing=0, margins=(0, 10, 0, 5)), "panel"
        )
        # What depends on the highlighted item is below the items, so that they never move under the mouse.
        about = column(self.about, margins=(11, 6, 8, 0))
        self._foot = framed(column(_rule(), about, self._links, spacing=2, margins=(0, 0, 0, 6)), "ground")
        self._foot.hide()
        meaning = column(self._meaning, margins=(11, 8, 8, 0))
        items = framed(column(meaning, self.items, spacing=0), "panel")
        self.setLayout(column(lists, _rule(), items, self._foot, grow=items, spacing=0))
        self.setFocusProxy(self.items)

    @property
    def queue(self) -> QueuedLists | None:
        named = (queue for queue in self._queues if any(each.id == self._chosen_id for each in queue.lists))
        return next(named, None) or next((each for each in self._queues if each.needs_attention), None)

    @property
    def chosen(self) -> ReviewList | None:
        """Returns the list that holds the highlighted item or, with no highlight, the queue's first item."""
        queue = self.queue
        return queue.at(self.items.current or 0)[0] if queue and queue.count else None

    @property
    def lead(self) -> Lead:
        """Returns the finding or check that tells the side-by-side view what to ask about the item."""
        highlighted = self._highlighted()
        return highlighted[0].lead(highlighted[1]) if highlighted else None

    def _highlighted(self) -> tuple[ReviewList, int] | None:
        queue, place = self.queue, self.items.current
        return queue.at(place) if queue and place is not None else None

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
        self._under_titles.insertWidget(0, model_scan)

    def recount(self) -> None:
        self._check_data()
        self._count()

    def _check_data(self) -> None:
        self._data_check.run(is_asked_for=self._is_at(Needs.DATA_CHECK))

    def _is_at(self, needs: Needs) -> bool:
        queue = self.queue if self._chosen_id else None
        return queue is not None and any(each.check.needs is needs for each in queue.lists)

    def _count(self) -> None:
        rated, problems, scan = self._state.rated, self._data_check.problems, self._session.scan
        findings, is_scanning, is_complete = scan.findings, scan.is_running, scan.is_complete
        is_corrected = bool(self.all) and rated is not self._rated

        def work(progress: Progress) -> list[ReviewList]:
            if is_corrected and len(rated.graph) > _LARGE:
                # The analyst is waiting for the canvas to show the correction, so its redraw goes first.
                time.sleep(_FRAME_SECONDS)
                progress = self._session.tasks.give_way(progress)
            former, undone = self._read_returned()
            meanwhile = self._session.last_visit.meanwhile()
            memory = UnderReview(rated, former, findings, problems, self._last_visit, undone, meanwhile)
            return self._reviewer.lists(memory, progress)

        def show(lists: list[ReviewList]) -> None:
            self._was_scanning, self._has_been_scanned = is_scanning, is_complete
            self._show(rated, lists)
            self.counted.emit()

        self._session.tasks.read("review", work, show)

    def _read_returned(self) -> tuple[list[Departure], set[str]]:
        """Reads the merged-away nodes and overwritten corrections. On a failure, the last answer stands."""
        with suppress(UserError):
            workspace = self._session.workspace
            self._returned = read_departures(workspace), undone_corrections(workspace)
        return self._returned

    def choose(self, name: str) -> None:
        """Opens a check's queue, at the check's first item if it has found anything."""
        self._open(name)
        self._fill_items(self._place_in(name, 0) if any(e.id == name and e.count for e in self.all) else None)
        self.items.scrollTo(self.items.currentIndex(), self.items.ScrollHint.PositionAtTop)

    def _open(self, name: str) -> None:
        self._chosen_id, self._visited, self._advance, self._return = name, (), False, False
        self._fill_titles()
        self._fill_items(None)
        self._check_data()
        if self._is_at(Needs.SCAN):
            self._session.scan.resume()

    def _place_in(self, name: str, place: int) -> int | None:
        """Converts a place on a list to one in the open queue. Past the list's end, the next list begins."""
        if queue := self.queue:
            for each in queue.lists:
                if each.id == name:
                    return queue.start_of(each) + min(place, each.count)
        return None

    def step(self, by: int) -> None:
        """Moves through the items. Past the end of a queue, it opens the next that needs attention."""
        # An item that has slid into a finished one's place comes next, and must not be skipped.
        is_at_end = bool(self._visited) and self.items.current == self.items.count - 1
        if by < 0 or (self.items.count and not is_at_end):
            self.items.step(0 if by > 0 and not self._visited else by)
        elif following := self._following():
            self._open(following.lists[0].id)
            self.items.step(0)
        elif self.all:
            self.exhausted.emit()

    def _following(self) -> QueuedLists | None:
        queues, queue = self._queues, self.queue
        place = queues.index(queue) if queue else 0
        return next((each for each in queues[place + 1 :] + queues[:place] if each.needs_attention), None)

    @property
    def can_select_all(self) -> bool:
        """Is false for items with several sides, since one side may be right and no correction suits both."""
        return self.chosen is not None and not (
            self.chosen.check.question and len(self.chosen.item_rows(0)) > 1
        )

    def select_all(self) -> None:
        """Selects the items of the chosen list only, since no correction suits a whole queue."""
        if (chosen := self.chosen) and self.can_select_all:
            self._select_rows([node for place in range(chosen.count) for node in chosen.item_rows(place)])
        elif chosen:
            self._session.told.emit(
                "Each of these items has a side that may be right, so settle them one by one."
            )

    def advance_after_correction(self) -> None:
        """Arranges to visit the next item once the lists are recounted, if the step settled this one."""
        selection = self._state.selection
        is_at_item = bool(self._visited) and not (selection and set(self._visited).isdisjoint(selection))
        self._advance = self._advance or is_at_item

    def advance_after_verdict(self) -> None:
        """Arranges to visit the next item, even if the dispute was opened elsewhere or is deselected."""
        self._advance = True
        if self.chosen and self.chosen.check.question and not self._visited:
            self.items.set_current(self.items.current or 0)

    def return_to(self, keys: Iterable[str]) -> None:
        """Arranges to go back to an item that an undo has reopened, once the lists are recounted."""
        self._visited, self._return = tuple(keys), True

    def _show(self, rated: RatedGraph, lists: list[ReviewList]) -> None:
        was = self._highlighted()
        self._rated, self.all, self._queues = rated, lists, queued(lists)
        visited = rated.graph.rows_of(self._visited).tolist()
        if self._return:
            chosen_first = sorted(lists, key=lambda each: each.id != self._chosen_id)
            holding = (e.id for e in chosen_first if e.needs_attention and e.place_of(visited) is not None)
            self._chosen_id = next(holding, self._chosen_id)
        # The highlight follows its item, since others may have come or gone above it.
        found = next((each.place_of(visited) for each in lists if each.id == self._chosen_id), None)
        kept = None if found is None else self._place_in(self._chosen_id or "", found)
        self._fill_items(self._place_in(was[0].id, was[1]) if was and kept is None else kept)
        self._fill_titles()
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
        # A queue that was not checked is not known to be empty, so it keeps its line.
        self._listed = listed = [
            each
            for each in self._queues
            if each.needs_attention or each is self.queue or any(map(self._why_incomplete, each.lists))
        ]
        lines = [Line(e.title, aside=self._count_of(e.lists), is_faded=not e.needs_attention) for e in listed]
        self.titles.setFixedHeight(self.titles.row_height * len(lines))
        self.titles.fill(
            len(lines), lines.__getitem__, current=listed.index(self.queue) if self.queue else None
        )

    def _why_incomplete(self, review_list: ReviewList) -> str:
        """Returns why a list may be incomplete, such as "not scanned", or else an empty string."""
        needs = review_list.check.needs
        if needs is Needs.DATA_CHECK and self._data_check.problems is None:
            return "not checked"
        if needs is not Needs.SCAN:
            return ""
        if not self._session.scan.is_on:
            return "not scanned"
        return "" if self._has_been_scanned else "scanning"

    def _count_of(self, lists: list[ReviewList]) -> str:
        count = sum(each.count for each in lists)
        if shortfall := next(filter(None, map(self._why_incomplete, lists)), ""):
            return f"{count:,}+" if count else shortfall
        return f"{count:,}"

    def _fill_items(self, current: int | None) -> None:
        queue = self.queue
        say(self._meaning, queue.about if queue else "")
        if queue is None:
            is_scanning = self._was_scanning and not self._has_been_scanned
            self.items.show_advice(_SCANNING if is_scanning else _ALL_EMPTY)
        else:
            following = self._following()
            onward = f" Press J for “{following.title}”." if following else ""
            advice = (
                "" if any(map(self._why_incomplete, queue.lists)) else f"Nothing is waiting here.{onward}"
            )
            self.items.show_queue(queue, current, advice)
        self._fill_foot()

    def _fill_foot(self) -> None:
        chosen, coverage = self.chosen, self._session.workspace.coverage
        for name, link in self._list_links.items():
            link.setVisible(name in self._commands_for(chosen))
        about = f"{chosen.title}. {chosen.about}" if chosen else ""
        say(self.about, f"{about} {coverage.caveat if coverage else ''}".strip())
        self._foot.setVisible(bool(chosen or coverage))

    def _commands_for(self, chosen: ReviewList | None) -> list[str]:
        if not chosen:
            return []
        names, check = ["select_list"] if self.can_select_all else [], chosen.check
        can_do = self._session.can_write and (check.needs is not Needs.DATA_CHECK or self.can_repair)
        if check.bulk_command and can_do:
            names.append(check.bulk_command[0])
        return names

    def _enter_items(self) -> None:
        self.items.setFocus()
        self.items.step(0)

    def _visit(self, place: int) -> None:
        if queue := self.queue:
            chosen, place = queue.at(place)
            rows = chosen.item_rows(place)
            self._chosen_id = chosen.id
            self._visited, self._advance, self._return = tuple(self._rated.graph.keys(rows)), False, False
            self._fill_foot()
            self._select_rows(rows)
            self.visited.emit(chosen)

    def _select_rows(self, rows: Sequence[int]) -> None:
        self._state.select(self._rated.graph.keys(rows), reveal=True)


def _rule() -> QWidget:
    rule = framed(row(), "rule")
    rule.setFixedHeight(1)
    return rule


class DataCheck(QObject):
    """Looks for data problems in the background, which means reading every stored property."""

    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._checked: Graph | None = None
        self.problems: Problems | None = None

    def run(self, *, is_asked_for: bool) -> None:
        """Starts the check. Unless it is asked for, it runs only on a small memory that may have changed."""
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
