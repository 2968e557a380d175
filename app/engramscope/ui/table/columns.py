"""Defines the table's columns: what each shows, how it sorts, and whether it varies enough to be shown."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from engramscope.analysis.dossiers import kind_word, show_moment, subject_links
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.secrets import masked_value
from engramscope.memory.times import DAY_SECONDS, show_day
from engramscope.memory.vocabulary import Family, LinkType

_MOST_NAMED = 20


@dataclass(frozen=True)
class TableColumn:
    title: str
    width: int
    text: Callable[[RatedGraph, int], str]
    values: Callable[[RatedGraph, Rows], np.ndarray] | None = None
    """The column sorts by these numbers if they are given, and otherwise by its text."""
    field: str | None = None
    """The column highlights matches of this search field. "" means plain words, and None means nothing."""
    is_a_time: bool = False
    is_own: bool = False

    def order(self, rated: RatedGraph, rows: Rows, *, is_falling: bool = False) -> Rows:
        """Sorts the rows. Empty cells come last in either direction."""
        if self.values:
            values = self.values(rated, rows)
            is_empty = np.isnan(values)
        else:
            values = np.array([self.text(rated, node)[:48].casefold() for node in rows.tolist()], str)
            is_empty = values == ""
        filled = rows[~is_empty][np.argsort(values[~is_empty], kind="stable")]
        return np.concatenate([filled[::-1] if is_falling else filled, rows[is_empty]])

    def varies(self, rated: RatedGraph) -> bool:
        """Tells whether the column differs among claims. Sources and entities leave most cells empty."""
        graph = rated.graph
        rows = np.flatnonzero(graph.statements)
        if len(rows) < 2:
            rows = np.arange(len(graph))
        if self.values:
            values = self.values(rated, rows)
            return len(np.unique(np.floor(values / DAY_SECONDS) if self.is_a_time else values)) > 1
        texts = (self.text(rated, node) for node in rows.tolist())
        first = next(texts, "")
        return any(text != first for text in texts)


def _by_rating(rated: RatedGraph, rows: Rows) -> np.ndarray:
    letter, digit = rated.ratings.letter[rows], rated.ratings.digit[rows]
    return np.asarray(np.where(digit > 0, digit, 7) * 10 + np.where(letter > 0, letter, 7))


def _by_status(rated: RatedGraph, rows: Rows) -> np.ndarray:
    return np.asarray(rated.graph.nodes.status[rows] + rated.graph.superseded[rows] / 2)


def _sources(rated: RatedGraph, node: int) -> str:
    graph, independent = rated.graph, rated.ratings.independent[node]
    sources = graph.outgoing(LinkType.SOURCED_FROM)[node]
    names = "; ".join(map(graph.text, sources[:_MOST_NAMED]))
    if len(sources) < 2:
        return names
    echoes = f", {independent:,} independent" if independent < len(sources) else ""
    return f"({len(sources):,}{echoes}) {names}"


def _subjects(rated: RatedGraph, node: int) -> str:
    graph = rated.graph
    near = [] if graph.family(node) is Family.ENTITY else subject_links(graph)[node][:_MOST_NAMED]
    return "; ".join(map(graph.text, near))


def _agents(rated: RatedGraph, node: int) -> str:
    rows = [node, *rated.graph.outgoing(LinkType.SOURCED_FROM)[node][:_MOST_NAMED]]
    return ", ".join(sorted(set(filter(None, rated.graph.nodes.agent[rows]))))


def _occurred(rated: RatedGraph, node: int) -> str:
    return "" if math.isnan(rated.graph.nodes.occurred[node]) else show_moment(rated.graph, node)


def _learned(rated: RatedGraph, node: int) -> str:
    return show_day(rated.graph.nodes.learned[node])


RATING = TableColumn("Rating", 62, RatedGraph.grade, _by_rating)
TEXT = TableColumn("Text", 0, lambda rated, node: rated.graph.text(node), field="")
_BEFORE_OWN = (
    RATING,
    TEXT,
    TableColumn("Occurred", 95, _occurred, lambda r, rows: r.graph.nodes.occurred[rows], is_a_time=True),
    TableColumn("Sources", 136, _sources, field="source"),
)
_AFTER_OWN = (
    TableColumn("Status", 84, lambda rated, node: rated.graph.standing(node), _by_status),
    TableColumn(
        "Kind", 92, lambda r, n: kind_word(r.graph.kind(n)), lambda r, rows: r.graph.nodes.kind[rows]
    ),
    TableColumn("About", 110, _subjects, field="about"),
    TableColumn("Agent", 110, _agents, field="agent"),
    TableColumn("Learned", 97, _learned, lambda r, rows: r.graph.nodes.learned[rows], is_a_time=True),
)
COLUMNS = (*_BEFORE_OWN, *_AFTER_OWN)


@lru_cache(maxsize=1)
def constant_titles(rated: RatedGraph, columns: tuple[TableColumn, ...]) -> set[str]:
    """Returns the titles of the columns that do not vary. This is slow, since it reads all their cells."""
    return {each.title for each in columns if each is not TEXT and not each.varies(rated)}


def with_own_columns(own: Mapping[str, Mapping[str, str]]) -> tuple[TableColumn, ...]:
    """Returns the built-in columns and the user's. Their headings are lower case, so no titles clash."""
    return (*_BEFORE_OWN, *(_own(heading, cells) for heading, cells in own.items()), *_AFTER_OWN)


def _own(heading: str, cells: Mapping[str, str]) -> TableColumn:
    def text(rated: RatedGraph, node: int) -> str:
        return masked_value(heading, cells.get(rated.graph.key(node), ""))

    try:
        values = partial(_numbers, {key: float(cell) for key, cell in cells.items()})
    except ValueError:
        values = None
    # The width suits nine cells in ten, since a rare long one can wrap.
    usual = int(np.percentile([0, *map(len, cells.values())], 90, method="higher"))
    return TableColumn(heading, min(160, 16 + 7 * max(len(heading), usual, 5)), text, values, is_own=True)


def _numbers(cells: Mapping[str, float], rated: RatedGraph, rows: Rows) -> np.ndarray:
    return np.array([cells.get(key, math.nan) for key in rated.graph.keys(rows)])
