"""Defines the base classes of a check, the input that it reads, and the review list that it makes."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.disputes import stake
from engramscope.analysis.provenance import dependants
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.returned import Departure
from engramscope.findings.finding import Finding
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.journal import Entry
from engramscope.memory.own_records import LIST_KIND_PREFIX
from engramscope.memory.secrets import masked
from engramscope.memory.wording import counted
from engramscope.review.weighing import MOST_SIDES, Question, Weighing, sides_among

Item = TypeVar("Item")
Problems = Mapping[str, Sequence[str]]
"""Problems map each sentence about odd data to the keys of the nodes that it is true of."""


class Needs(Enum):
    """Names what has to be read or run before a check can find anything."""

    GRAPH = auto()
    SCAN = auto()
    DATA_CHECK = auto()
    LAST_VISIT = auto()
    """Only the window records visits, so the command line and the report have no such list."""


class Queue(Enum):
    """The window groups the lists by these kinds of fault, in this order. Each has a title and a meaning."""

    CONTRADICTIONS = "Contradictions", "Claims that cannot all be true."
    OUTDATED = "Outdated", "Claims that may no longer be true."
    RISKY = "Risky", "Secrets, and what may have been planted."
    REPEATS = "Repeats", "The same thing, stored more than once."
    WEAKLY_SOURCED = "Weakly sourced", "Claims with little to back them."
    CLUTTER = "Clutter", "Junk, mixed-up names and damaged data."


class Meanwhile(NamedTuple):
    """Holds the changes since the last visit that left no timestamp in the graph."""

    steps: Sequence[tuple[Entry, Sequence[str]]] = ()
    """These are other people's journal entries, each with the keys of the nodes that it changed."""
    removed: Sequence[str] = ()
    """Each record that is gone has its text here, or "" if the text is not known."""
    left_the_file: Sequence[str] = ()
    """These are the keys of the claims that have newly gone missing from the followed file."""


@dataclass(frozen=True, eq=False)
class UnderReview:
    """Holds a memory, with all that has been read or worked out about it for the checks."""

    rated: RatedGraph
    departures: Sequence[Departure] = ()
    findings: Sequence[Finding] = ()
    problems: Problems | None = None
    """This is None until the data has been checked."""
    last_visit: float | None = None
    undone: Collection[str] = ()
    """These are the keys of the nodes whose corrections the engine has overwritten."""
    meanwhile: Meanwhile = field(default_factory=Meanwhile)

    @property
    def graph(self) -> Graph:
        return self.rated.graph


class Check(Question, ABC, Generic[Item]):
    """A check makes one review list. With a `question`, its items go side by side and get `outcomes`."""

    id: str
    title: str
    about: str
    queue: Queue | None = None
    """A list that holds no faults, such as a record of decisions, has no queue and stands by itself."""
    importance: int
    """The window and the report show higher numbers first. At 0, the list is only a record of decisions."""
    printed_at = 100
    """This is the list's place in the output of `engramscope review`, which scripts may rely on."""
    needs = Needs.GRAPH
    dossier_label = ""
    """A subject's dossier labels each item with this. Without it, the dossier leaves the check out."""
    bulk_command: tuple[str, str] | None = None
    """This gives the name and title of a window command that deals with the whole list."""
    items_are_nodes = True
    """This is False where an item is a sentence about many nodes, which the report should not quote."""
    items_repeat_last_node = False
    """This is True if an item's first node restates its last, so that the report must withhold both."""
    is_known_by_selection = False
    """This is True if `Weigher` recognises an item from the selected nodes alone."""
    report_about = ""
    """The report shows this instead of `about`, where `about` speaks to somebody at the window."""

    @abstractmethod
    def find(self, memory: UnderReview) -> Sequence[Item]:
        """Returns the items, the most pressing first."""

    @abstractmethod
    def rows(self, graph: Graph, item: Item) -> Sequence[int] | Rows: ...

    @abstractmethod
    def describe(self, rated: RatedGraph, item: Item) -> tuple[str, str]:
        """Returns an item's text and detail. It is called only for items that are shown."""

    def applies_to(self, graph: Graph) -> bool:
        return True

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        """Returns all that `find` reads. The check runs again only when one of these changes."""
        return (memory.rated,)

    def explanation(self, memory: UnderReview) -> str:
        return self.about

    def report_detail(self, rated: RatedGraph, item: Item) -> str:
        return self.describe(rated, item)[1]

    def involving(self, memory: UnderReview, claims: Mask) -> Iterator[list[int]]:
        """Yields the rows of each open item that holds one of the claims."""
        for item in self.undismissed(memory.graph, self.find(memory), Dismissals(memory.graph)):
            if claims[rows := list(self.rows(memory.graph, item))].any():
                yield rows

    @property
    def dismissal_kind(self) -> str:
        """Returns the `kind` with which `dismiss_finding` takes one item off this list."""
        return LIST_KIND_PREFIX + self.id

    def undismissed(self, graph: Graph, items: Sequence[Item], dismissals: Dismissals) -> Sequence[Item]:
        kind = self.dismissal_kind
        if kind not in dismissals.kinds:
            return items
        return [item for item in items if not dismissals.covers(kind, graph.keys(self.rows(graph, item)))]

    def weigh(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
        """Puts one item's nodes side by side. It stays open until one is retired, or it is dismissed."""
        graph, claims = rated.graph, rows.tolist()
        is_dismissed = Dismissals(graph).covers(self.dismissal_kind, graph.keys(rows))
        is_open = not (is_dismissed or graph.retired[rows].any())
        return Weighing(rated, self, claims, sides_among(rated, claims[:MOST_SIDES]), is_open)


def is_same_input(old: object, new: object) -> bool:
    if old is new:
        return True
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return np.array_equal(old, new, equal_nan=old.dtype.kind == "f")
    return bool(old == new)


class NodeCheck(Check[int]):
    @abstractmethod
    def flagged(self, memory: UnderReview) -> Mask: ...

    def weight(self, rated: RatedGraph, rows: Rows) -> np.ndarray:
        """Returns a number for each of these nodes. The list shows the highest first."""
        return dependants(rated.graph).degree[rows]

    def detail(self, rated: RatedGraph, row: int) -> str:
        return " · ".join(filter(None, [str(rated.graph.kind(row)), stake_in_words(rated.graph, row)]))

    def find(self, memory: UnderReview) -> Sequence[int]:
        rows = np.flatnonzero(self.flagged(memory))
        found: list[int] = rows[np.argsort(-self.weight(memory.rated, rows), kind="stable")].tolist()
        return found

    def rows(self, graph: Graph, item: int) -> Sequence[int]:
        return (item,)

    def describe(self, rated: RatedGraph, item: int) -> tuple[str, str]:
        return rated.graph.text(item), self.detail(rated, item)


def stake_in_words(graph: Graph, row: int) -> str:
    count = stake(graph, [row])
    return counted(count, "conclusion rests on it", "conclusions rest on it") if count else ""


Lead = Finding | Check[Any] | None
"""A lead is the finding or check that a selection came from, where the nodes alone do not tell."""


class ReviewItem(NamedTuple):
    rows: Sequence[int]
    text: str
    detail: str


@dataclass(frozen=True, eq=False)
class ReviewList:
    check: Check[Any]
    rated: RatedGraph
    about: str
    found: Sequence[Any]

    @property
    def id(self) -> str:
        return self.check.id

    @property
    def title(self) -> str:
        return self.check.title

    @property
    def count(self) -> int:
        return len(self.found)

    @property
    def needs_attention(self) -> bool:
        return self.count > 0 and self.check.importance > 0

    @cached_property
    def ratings_differ(self) -> bool:
        return isinstance(self.check, NodeCheck) and self.rated.ratings_differ(np.array(self.found, np.intp))

    def item_rows(self, place: int) -> list[int]:
        return list(map(int, self.check.rows(self.rated.graph, self.found[place])))

    def item(self, place: int) -> ReviewItem:
        text, detail = self.check.describe(self.rated, self.found[place])
        return ReviewItem(self.item_rows(place), masked(text), masked(detail))

    def lead(self, place: int) -> Lead:
        if isinstance(item := self.found[place], Finding):
            return item
        return None if self.check.is_known_by_selection else self.check

    def place_of(self, rows: Sequence[int]) -> int | None:
        """Finds the place of the item with exactly these rows. On a list of single nodes, any one will do."""
        wanted, graph = set(rows), self.rated.graph
        if not wanted:
            return None
        if isinstance(self.check, NodeCheck):
            return next((place for place, row in enumerate(self.found) if row in wanted), None)
        groups = (self.check.rows(graph, item) for item in self.found)
        return next(
            (n for n, group in enumerate(groups) if len(group) == len(wanted) and set(group) == wanted), None
        )
