"""The items of the chosen review list and, where they leave room, the first of those that follow."""

from collections.abc import Sequence
from functools import lru_cache, partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.review.lists import ReviewList
from engramscope.analysis.sides import marked_differences
from engramscope.ui.widgets.basics import column, framed, label
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.inspection.problems import PROBLEMS

DISPUTE_LISTS = ("disputes", "settled")
LEAST_SHARED = 0.4
MOST_BEFORE_UPCOMING = 3
"""A list with more items than this has the room to itself."""
UPCOMING_OF_EACH = 3
_MEASURED = 8
_TEXT_MARGINS = 24


class Queue(QWidget):
    upcoming_chosen = Signal(str, int)
    """The id of a list, and a place in it."""

    def __init__(self) -> None:
        super().__init__()
        self.items, self.upcoming = LineList("Items to review"), LineList("Up next", lines=3)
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
        self.show_advice("Counting…")

    def show_advice(self, advice: str) -> None:
        self.items.fill(0, lambda _: Line(""), advice)
        self._make_room(0)

    def show_list(
        self,
        rated: RatedGraph,
        chosen: ReviewList,
        current: int | None,
        following: Sequence[ReviewList],
        advice: str,
    ) -> None:
        line = partial(_line, rated, chosen)
        first = [line(place).text[:300] for place in range(min(chosen.count, _MEASURED))]
        room, width_of = self.width() - _TEXT_MARGINS, self.fontMetrics().horizontalAdvance
        are_long = 2 * sum(width_of(text) > room for text in first) > len(first)
        self.items.set_lines(3 if are_long else 2)
        self.items.fill(chosen.count, line, advice, current)
        if current is None:
            self.items.scrollToTop()
        self._show_upcoming(rated, following if chosen.count <= MOST_BEFORE_UPCOMING else ())

    def _show_upcoming(self, rated: RatedGraph, following: Sequence[ReviewList]) -> None:
        # Only an item's first node is named, so two items that begin alike would read as one.
        by_first: dict[int, tuple[ReviewList, int]] = {}
        for each in following:
            for place in range(min(each.count, UPCOMING_OF_EACH)):
                by_first.setdefault(int(each.groups[place][0]), (each, place))
        places = self._places = list(by_first.values())
        self.upcoming.fill(len(places), lambda n: Line(_line(rated, *places[n]).text, places[n][0].title))
        self._make_room(len(places))

    def _make_room(self, upcoming: int) -> None:
        self._next.setVisible(upcoming > 0)
        # An empty list needs two rows for its advice.
        height = self.items.row_height * (self.items.count or 2)
        self.items.setMaximumHeight(height if upcoming else self.maximumHeight())

    def _choose(self, row: int) -> None:
        review_list, place = self._places[row]
        self.upcoming_chosen.emit(review_list.id, place)


def _line(rated: RatedGraph, review_list: ReviewList, place: int) -> Line:
    item = review_list.item(place)
    if review_list.id in DISPUTE_LISTS:
        return Line(question(tuple(map(rated.graph.text, item.rows[:4]))), item.detail)
    has_chip = len(item.rows) == 1 and review_list.id != PROBLEMS
    return Line(item.text, item.detail, (rated, item.rows[0]) if has_chip else None)


@lru_cache(maxsize=256)
def question(texts: tuple[str, ...]) -> str:
    """What the sides have in common, with a blank where they differ."""
    first, *others = (text[:300] for text in texts)
    pieces = marked_differences(first, others)
    if sum(len(text) for text, differs in pieces if not differs) < LEAST_SHARED * len(first):
        return " or ".join(f"“{text}”" for text in (first, *others))
    return "".join("___" if differs else text for text, differs in pieces)
