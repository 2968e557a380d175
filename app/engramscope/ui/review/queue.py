"""The items of the chosen review list and, where they leave room, the first of those that follow."""

from collections.abc import Sequence
from functools import lru_cache, partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import contrast, marked_differences
from engramscope.memory.progress import Progress
from engramscope.review.check import ReviewList
from engramscope.review.checks.disputes import SIDES_NAMED, DisputeCheck
from engramscope.review.weigher import Weigher
from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.basics import column, framed, label
from engramscope.ui.widgets.lists import FittedList, Line

LEAST_SHARED = 0.4
MOST_BEFORE_UPCOMING = 3
"""A list with more items than this has the room to itself."""
UPCOMING_OF_EACH = 3


class Queue(QWidget):
    upcoming_chosen = Signal(str, int)
    """The id of a list, and a place in it."""

    def __init__(self, tasks: Tasks, weigher: Weigher) -> None:
        super().__init__()
        self.items, self.upcoming = FittedList("Items to review"), FittedList("Up next")
        self._tasks, self._weigher = tasks, weigher
        self._orders: dict[tuple[str, ...], tuple[str, ...]] = {}
        """By a dispute's keys, the order of its cards. It is worked out for the rows near the screen."""
        self._rated: RatedGraph | None = None
        self._asked: set[tuple[str, ...]] = set()
        self._unordered: list[tuple[str, ...]] = []
        self._ordering = QTimer(self, singleShot=True, interval=0)
        self._ordering.timeout.connect(self._order_sides)
        self._places: list[tuple[ReviewList, int]] = []
        heading = column(label("UP NEXT", "section"), margins=(11, 10, 0, 2))
        self._next = framed(column(heading, self.upcoming, spacing=0))
        # The items come first, and what is up next has what they leave. Neither may make the window taller.
        layout = column(spacing=0)
        for part, stretch in ((self.items, 100), (self._next, 1)):
            part.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
            layout.addWidget(part, stretch)
        self.setLayout(layout)
        self.upcoming.clicked.connect(lambda index: self._choose(index.row()))
        self.upcoming.entered_row.connect(self._choose)
        self.items.verticalHeader().sectionResized.connect(self._make_room)
        self.show_advice("Counting…")

    def show_advice(self, advice: str) -> None:
        self.items.fill(0, lambda _: Line(""), advice)
        self._places = []
        self._make_room()

    def show_list(
        self, chosen: ReviewList, current: int | None, following: Sequence[ReviewList], advice: str
    ) -> None:
        if chosen.rated is not self._rated:
            self._rated, self._asked, self._unordered = chosen.rated, set(), []
        self.items.fill(chosen.count, partial(self._line, chosen), advice, current)
        if current is None:
            self.items.scrollToTop()
        self._show_upcoming(following if chosen.count <= MOST_BEFORE_UPCOMING else ())

    def _show_upcoming(self, following: Sequence[ReviewList]) -> None:
        # Only an item's first node is named, so two items that begin alike would read as one.
        by_first: dict[tuple[int, ...], tuple[ReviewList, int]] = {}
        for each in following:
            for place in range(min(each.count, UPCOMING_OF_EACH)):
                by_first.setdefault(tuple(each.item_rows(place)[:1]), (each, place))
        places = self._places = list(by_first.values())
        lines = [Line(self._line(each, place).text, each.title) for each, place in places]
        self.upcoming.fill(len(lines), lines.__getitem__)
        self._make_room()

    def _make_room(self) -> None:
        self._next.setVisible(bool(self._places))
        # An empty list needs room for its advice.
        height = self.items.verticalHeader().length() or self.items.row_height * 3 // 2
        self.items.setMaximumHeight(height if self._places else self.maximumHeight())

    def _choose(self, row: int) -> None:
        review_list, place = self._places[row]
        self.upcoming_chosen.emit(review_list.id, place)

    def _line(self, review_list: ReviewList, place: int) -> Line:
        rated, item = review_list.rated, review_list.item(place)
        graph = rated.graph
        if not isinstance(review_list.check, DisputeCheck):
            has_chip = len(item.rows) == 1 and review_list.check.items_are_nodes
            return Line(item.text, item.detail, (rated, item.rows[0]) if has_chip else None)
        keys = tuple(graph.keys(list(item.rows)))
        if keys not in self._asked:
            self._asked.add(keys)
            self._unordered.append(keys)
            self._ordering.start()
        listed, as_cards = (
            [graph.text(graph.rows[key]) for key in order[:SIDES_NAMED]]
            for order in (keys, self._orders.get(keys, keys))
        )
        detail = (
            item.detail if listed == as_cards else item.detail.replace(contrast(listed), contrast(as_cards))
        )
        return Line(question(tuple(as_cards)), detail)

    def _order_sides(self) -> None:
        """The first side that a line names must be the one that the key 1 upholds."""
        rated, disputes = self._rated, list(self._unordered)
        assert rated

        def work(progress: Progress) -> dict[tuple[str, ...], tuple[str, ...]]:
            found = {}
            for keys in disputes:
                self._tasks.give_way(progress)("Weighing", None)
                weighing = self._weigher.weigh(rated, rated.graph.rows_of(keys))
                if weighing and set(weighing.keys) == set(keys):
                    found[keys] = weighing.keys
            return found

        def show(found: dict[tuple[str, ...], tuple[str, ...]]) -> None:
            self._orders |= found
            self._unordered = [keys for keys in self._unordered if keys not in disputes]
            self.items.refit()

        self._tasks.read("order of sides", work, show)


@lru_cache(maxsize=256)
def question(texts: tuple[str, ...]) -> str:
    """What the sides have in common, with a blank where they differ."""
    first, *others = (text[:300] for text in texts)
    pieces = marked_differences(first, others)
    if sum(len(text) for text, differs in pieces if not differs) < LEAST_SHARED * len(first):
        return " or ".join(f"“{text}”" for text in (first, *others))
    return "".join("___" if differs else text for text, differs in pieces)
