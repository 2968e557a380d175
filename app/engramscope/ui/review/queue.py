"""Joins the review lists of one kind into a queue, and lists the queue's items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import takewhile
from operator import eq

from PySide6.QtCore import QTimer

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import marked_differences
from engramscope.memory.progress import Progress
from engramscope.review.check import Queue, ReviewList
from engramscope.review.checks.disputes import SIDES_NAMED, DisputeCheck, in_brief
from engramscope.review.weigher import Weigher
from engramscope.ui.tasks import Tasks
from engramscope.ui.widgets.lists import FittedList, Line

LEAST_SHARED = 0.4


@dataclass(frozen=True, eq=False)
class QueuedLists:
    title: str
    about: str
    lists: list[ReviewList]

    @property
    def count(self) -> int:
        return sum(each.count for each in self.lists)

    @property
    def needs_attention(self) -> bool:
        return any(each.needs_attention for each in self.lists)

    def start_of(self, review_list: ReviewList) -> int:
        return sum(each.count for each in self.lists[: self.lists.index(review_list)])

    def at(self, place: int) -> tuple[ReviewList, int]:
        """Returns the list that holds the queue's item at this place, and the item's place on that list."""
        for each in self.lists:
            if place < each.count:
                return each, place
            place -= each.count
        raise IndexError(place)


def queued(lists: Sequence[ReviewList]) -> list[QueuedLists]:
    """Groups the lists into their queues. Each list that belongs to none follows as a queue of its own."""
    queues = [QueuedLists(*queue.value, [e for e in lists if e.check.queue is queue]) for queue in Queue]
    alone = [QueuedLists(each.title, "", [each]) for each in lists if each.check.queue is None]
    return [each for each in queues + alone if each.lists]


class QueueItems(FittedList):
    def __init__(self, tasks: Tasks, weigher: Weigher) -> None:
        super().__init__("Items to review")
        self._tasks, self._weigher = tasks, weigher
        self._orders: dict[tuple[str, ...], tuple[str, ...]] = {}
        """Maps a dispute's keys to the order of its cards. Only lines near the screen are worked out."""
        self._rated: RatedGraph | None = None
        self._asked: set[tuple[str, ...]] = set()
        self._unordered: list[tuple[str, ...]] = []
        self._ordering = QTimer(self, singleShot=True, interval=0)
        self._ordering.timeout.connect(self._order_sides)
        self.show_advice("Counting…")

    def show_queue(self, queue: QueuedLists, current: int | None, advice: str) -> None:
        if (rated := queue.lists[0].rated) is not self._rated:
            self._rated, self._asked, self._unordered = rated, set(), []
        self.fill(queue.count, partial(self._headed_line, queue), advice, current)
        if current is None:
            self.scrollToTop()

    def _headed_line(self, queue: QueuedLists, place: int) -> Line:
        review_list, place = queue.at(place)
        line = self._line(review_list, place)
        is_headed = place == 0 and review_list.check.queue
        return replace(line, heading=f"{review_list.title} · {review_list.count:,}") if is_headed else line

    def _line(self, review_list: ReviewList, place: int) -> Line:
        rated, graph = review_list.rated, review_list.rated.graph
        if not isinstance(review_list.check, DisputeCheck):
            item = review_list.item(place)
            chip = (rated, item.rows[0]) if review_list.ratings_differ else None
            return Line(item.text, _without_shared_opening(item.detail, item.text), chip)
        keys = tuple(graph.keys(review_list.item_rows(place)))
        if keys not in self._asked:
            self._asked.add(keys)
            self._unordered.append(keys)
            self._ordering.start()
        sides = [graph.rows[key] for key in self._orders.get(keys, keys)]
        differences, at_stake = in_brief(graph, sides)
        return Line(question(tuple(map(graph.text, sides[:SIDES_NAMED]))), differences, footnote=at_stake)

    def _order_sides(self) -> None:
        """Orders the sides of the listed disputes as their cards will be, so that key 1 upholds the first."""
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
            self.refit()

        self._tasks.read("order of sides", work, show)


def _without_shared_opening(detail: str, text: str) -> str:
    """Cuts the opening words that `detail` shares with `text`, to leave room for those that differ."""
    words = detail.partition(" · ")[0].split()
    shared = len(list(takewhile(bool, map(eq, words[:-1], text.split()))))
    return " ".join(["…", *detail.split()[shared:]]) if shared > 1 else detail


@lru_cache(maxsize=256)
def question(texts: tuple[str, ...]) -> str:
    """Returns the words that the sides share, with blanks where they differ. Unlike sides are quoted."""
    first, *others = (text[:300] for text in texts)
    pieces = marked_differences(first, others)
    if sum(len(text) for text, differs in pieces if not differs) < LEAST_SHARED * len(first):
        return " or ".join(f"“{text}”" for text in (first, *others))
    return "".join("___" if differs else text for text, differs in pieces)
