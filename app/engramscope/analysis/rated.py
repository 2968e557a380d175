"""Holds a Graph together with its ratings, which is what every view and report reads."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from engramscope.analysis.bases import Bases
from engramscope.analysis.independence import Independence
from engramscope.analysis.provenance import dependants, grounds
from engramscope.analysis.ratings import Ratings, rate, rerate
from engramscope.analysis.search import OtherTexts, SearchIndex
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.rating import UNJUDGED, Rating, letter_of
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family


class NodeSummary(BaseModel, frozen=True):
    id: str
    kind: str
    text: str
    rating: str | None
    status: str | None
    reliability: str | None = None
    """Only a source has a reliability, which is its letter."""
    superseded_by: str | None = None


@dataclass(frozen=True, eq=False)
class RatedGraph:
    graph: Graph
    ratings: Ratings
    other_texts: OtherTexts = field(default_factory=OtherTexts)
    """These are empty until a workspace has read them."""
    today: "RatedGraph | None" = None
    """In the graph of an earlier time, `today` is the graph that it was made from and `as_of` that time."""
    as_of: float | None = None
    reinstated_after: Callable[[float], list[Node]] = lambda when: []
    """This gives the nodes reinstated after a time, as they were before. Only the journal knows them."""

    @staticmethod
    def of(graph: Graph) -> "RatedGraph":
        return RatedGraph(graph, rate(graph))

    def following(self, patched: Graph, stale: Rows) -> "RatedGraph":
        """Rates a patched version of this graph, without redoing what the patch cannot have changed."""
        rated = replace(self, graph=patched, ratings=rerate(patched, self.graph, self.ratings, stale))
        if index := self.ready_index_of(patched):
            vars(rated)["search_index"] = index
        return rated

    def with_other_texts(self, texts: OtherTexts) -> "RatedGraph":
        rated = copy(self)
        vars(rated)["other_texts"] = texts
        return rated

    def ready_index_of(self, patched: Graph) -> SearchIndex | None:
        index = vars(self).get("search_index")
        return index if index and index.covers(patched.nodes) else None

    def warm_up(self) -> "RatedGraph":
        """Builds, off the UI thread, what the first click or keystroke would otherwise wait for."""
        self.search_index.covers(self.graph.nodes)
        self.graph.touching()
        grounds(self.graph)
        dependants(self.graph)
        return self

    @cached_property
    def search_index(self) -> SearchIndex:
        return SearchIndex(self.graph.nodes)

    @cached_property
    def independence(self) -> Independence:
        return Independence(self.graph)

    @cached_property
    def bases(self) -> Bases:
        return Bases(self.graph, self.ratings)

    @cached_property
    def is_unjudged(self) -> bool:
        """Says whether all statements share one rating with the letter F, which is not worth showing."""
        rows = np.flatnonzero(self.graph.statements)
        return len(rows) > 1 and not self.ratings_differ(rows) and self.ratings.letter[rows[0]] == UNJUDGED

    def ratings_differ(self, rows: Rows) -> bool:
        letters, digits = self.ratings.letter[rows], self.ratings.digit[rows]
        return bool((letters != letters[:1]).any() or (digits != digits[:1]).any())

    def rating(self, row: int) -> Rating | None:
        letter, digit = self.ratings.letter[row], self.ratings.digit[row]
        return Rating(int(letter), int(digit)) if digit else None

    def grade(self, row: int) -> str:
        """Returns a rating such as "B2" for a statement, a letter for a source, and "" for an entity."""
        letter, digit = self.ratings.letter[row], self.ratings.digit[row]
        return f"{letter_of(letter)}{digit or ''}" if letter else ""

    def summary(self, row: int) -> NodeSummary:
        graph, grade = self.graph, self.grade(row) or None
        is_source = graph.family(row) is Family.SOURCE
        return NodeSummary(
            id=graph.key(row),
            kind=str(graph.kind(row)),
            text=graph.text(row),
            rating=None if is_source else grade,
            status=graph.status(row).word,
            reliability=grade if is_source else None,
            superseded_by=graph.nodes.superseded_by[row] or None,
        )
