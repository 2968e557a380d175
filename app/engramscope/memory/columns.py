"""A Graph's columns hold what is drawn, searched and rated. Other properties are fetched on demand."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engramscope.memory.origin_keys import place_of
from engramscope.memory.rating import UNJUDGED, Rating, digit_grade, letter_grade
from engramscope.memory.records import (
    DECIDED_WITHHOLDING,
    END_IS_STATED,
    FALLEN_SUCCESSOR,
    MARKED_PAST,
    POSITION,
    UNDATED,
    WITHHELD_FROM,
    Link,
    LinkTable,
    Node,
)
from engramscope.memory.times import epoch
from engramscope.memory.values import Value, as_list, as_text
from engramscope.memory.vocabulary import Kind, LinkType, Resolution

Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Codes = NDArray[np.uint8]
Objects = NDArray[np.object_]
Times = NDArray[np.float64]

NODE_TIMES = (
    "ingested_at",
    "derived_at",
    "created_at",
    "occurred_at",
    "observed_at",
    "valid_until",
    "superseded_at",
    "retracted_at",
    "contested_at",
)
NODE_PROPERTIES = (
    *("id", "content", "withheld_content", "name", "aliases", "status", "status_cause", "confidence"),
    *("reliability", "ref", "citation", "agent_id", "derivation_depth", "derivation_run_id", "distinct_from"),
    *("type", "rated_at", "reinstated_at", "replaces", "repeat_of", "group_id"),
    *("superseded_by", "retired_by", FALLEN_SUCCESSOR, END_IS_STATED, MARKED_PAST),
    *(WITHHELD_FROM, DECIDED_WITHHOLDING),
    *("temporal_precision", "relation_type", UNDATED, POSITION),
    *NODE_TIMES,
)
LINK_PROPERTIES = LinkTable._fields[3:]
_DEPTHS = [kind.depth for kind in Kind]


def _column(dtype: type) -> Any:
    return field(metadata={"dtype": dtype})


@dataclass(frozen=True, eq=False)
class Columns:
    """Holds arrays of equal length. They are never changed in place, so threads can share them."""

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[Any, ...]]) -> Self:
        dtypes = enumerate(column.metadata["dtype"] for column in fields(cls))
        return cls(*(np.fromiter(map(itemgetter(place), rows), dtype, len(rows)) for place, dtype in dtypes))

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        if not pieces:
            return cls.from_rows([])
        return cls(*(np.concatenate([getattr(piece, c.name) for piece in pieces]) for c in fields(cls)))

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    def take(self, rows: Rows | Mask) -> Self:
        return type(self)(*(array[rows] for array in self._arrays().values()))

    def assigned(self, rows: Rows, values: Self) -> Self:
        """Returns the columns with these rows replaced. Only the columns that differ are copied."""
        changed = {}
        for name, new in values._arrays().items():
            array = getattr(self, name)
            if not np.array_equal(array[rows], new, equal_nan=array.dtype.kind == "f"):
                changed[name] = array.copy()
                changed[name][rows] = new
        return replace(self, **changed)


@dataclass(frozen=True, eq=False)
class NodeColumns(Columns):
    key: Objects = _column(object)
    id: Objects = _column(object)
    kind: Codes = _column(np.uint8)
    family: Codes = _column(np.uint8)
    status: Codes = _column(np.uint8)
    text: Objects = _column(object)
    aliases: Objects = _column(object)
    distinct_from: Objects = _column(object)
    # Forgotten text is out of the agent's reach. Withheld text is kept out of exports as well.
    forgotten: Mask = _column(np.bool_)
    withheld: Mask = _column(np.bool_)
    # These hold a source's letter, or the rating in a claim's own `confidence` property.
    reliability: Codes = _column(np.uint8)
    credibility: Codes = _column(np.uint8)
    depth: Codes = _column(np.uint8)
    ref: Objects = _column(object)
    agent: Objects = _column(object)
    run: Objects = _column(object)
    occurred: Times = _column(np.float64)
    learned: Times = _column(np.float64)
    # This is when the node was written to this memory, which an import does long after it was learned.
    stored: Times = _column(np.float64)
    retracted: Times = _column(np.float64)
    contested: Times = _column(np.float64)
    # The cascade gave the node its status.
    is_automatic: Mask = _column(np.bool_)
    superseded_at: Times = _column(np.float64)
    fallen_successor: Objects = _column(object)
    superseded: Mask = _column(np.bool_)
    superseded_by: Objects = _column(object)
    retired_by_engine: Mask = _column(np.bool_)
    valid_until: Times = _column(np.float64)
    end_is_stated: Mask = _column(np.bool_)
    tenant: Objects = _column(object)
    # A source's place is the key of its host or file. A bare source has neither ref nor citation.
    place: Objects = _column(object)
    is_bare: Mask = _column(np.bool_)
    # An analyst gave this source its letter, or this statement its status.
    is_decided: Mask = _column(np.bool_)
    # An analyst reinstated this statement, or wrote it in another's place.
    is_vouched_for: Mask = _column(np.bool_)
    # The statement was retracted only because it repeats another.
    is_enforced: Mask = _column(np.bool_)
    is_person: Mask = _column(np.bool_)
    # This says how exact `occurred` is: "month", "approximate" and so on.
    precision: Objects = _column(object)
    # An imported observation has its place in its file, and any other node has -1.
    position: NDArray[np.int64] = _column(np.int64)
    is_relation: Mask = _column(np.bool_)

    @staticmethod
    def of(nodes: Iterable[Node]) -> "NodeColumns":
        return NodeColumns.from_rows([_node_row(node) for node in nodes])


def _node_row(node: Node) -> tuple[Any, ...]:
    get, kind = node.properties.get, node.kind
    is_source, is_superseded, depth = kind is Kind.SOURCE, node.is_superseded, _DEPTHS[kind]
    reliability = credibility = UNJUDGED
    if is_source:
        reliability = letter_grade(get("reliability")) or UNJUDGED
    elif own := Rating.parse(get("confidence")):
        reliability, credibility = own.reliability, own.credibility
    stored_id, ref = get("id"), as_text(get("ref")).strip()
    return (
        node.key,
        node.key if stored_id == node.key else as_text(stored_id),
        kind,
        node.family,
        node.status,
        node.text,
        _texts(get("aliases")),
        _texts(get("distinct_from")),
        node.is_forgotten,
        node.is_withheld,
        reliability,
        credibility,
        depth and (digit_grade(get("derivation_depth")) or depth),
        ref,
        sys.intern(as_text(get("agent_id"))),
        sys.intern(as_text(get("derivation_run_id"))),
        epoch(node.occurred),
        node.learned,
        epoch(get("created_at") or get("ingested_at") or get("derived_at")),
        epoch(get("retracted_at")),
        epoch(get("contested_at")),
        get("status_cause") in ("cascade", "source"),
        epoch(get("superseded_at")),
        as_text(get(FALLEN_SUCCESSOR)),
        is_superseded,
        as_text(get("superseded_by")) if is_superseded else "",
        is_superseded and get("retired_by") is not None,
        epoch(get("valid_until") if get(FALLEN_SUCCESSOR) is None else None),
        get(END_IS_STATED) is not None,
        sys.intern(node.tenant),
        _place(node) if is_source else "",
        is_source and not (ref or as_text(get("citation")).strip()),
        get("rated_at") is not None if is_source else get("status_cause") == "analyst",
        get("reinstated_at") is not None or get("replaces") is not None,
        get("repeat_of") is not None,
        as_text(get("type")).lower() == "person",
        sys.intern(as_text(get("temporal_precision"))),
        position if isinstance(position := get(POSITION), int) and 0 <= position < sys.maxsize else -1,
        get("relation_type") is not None,
    )


def _place(source: Node) -> str:
    get = source.properties.get
    place = place_of(as_text(get("ref")).strip())
    if not place and get("type") == "file" and place_of(as_text(get("citation"))).startswith("file:"):
        # An import gives a second file of one name a longer citation.
        return f"file:{get('citation')}"
    return place


def _texts(value: Value | None) -> tuple[str, ...]:
    return () if value is None else tuple(map(str, as_list(value)))


@dataclass(frozen=True, eq=False)
class LinkColumns(Columns):
    start: NDArray[np.int32] = _column(np.int32)
    end: NDArray[np.int32] = _column(np.int32)
    label: Objects = _column(object)
    type: Codes = _column(np.uint8)
    credibility: Codes = _column(np.uint8)
    resolution: Codes = _column(np.uint8)

    @staticmethod
    def of(links: Iterable[Link], rows: Mapping[str, int]) -> "LinkColumns":
        listed = list(links)
        columns = (list(map(attrgetter(name), listed)) for name in ("start", "label", "end", "properties"))
        return LinkColumns.of_table(LinkTable.from_columns(*columns), rows)

    @staticmethod
    def of_table(table: LinkTable, rows: Mapping[str, int]) -> "LinkColumns":
        """Builds the columns, leaving out any link with an end that has no row."""
        count = len(table.labels)
        start, end = (
            np.fromiter(map(rows.get, ends, repeat(-1)), np.int32, count)
            for ends in (table.starts, table.ends)
        )
        type_of = {label: LinkType.of(label).value for label in set(table.labels)}
        types = np.fromiter(map(type_of.__getitem__, table.labels), np.uint8, count)
        grades = (
            UNJUDGED if value is None else digit_grade(value) or UNJUDGED for value in table.credibility
        )
        resolution = np.full(count, Resolution.UNRESOLVED, np.uint8)
        for place in np.flatnonzero(types == LinkType.CONTRADICTS.value).tolist():
            resolution[place] = Resolution.of(table.properties(place))
        labels = np.fromiter(map(sys.intern, table.labels), object, count)
        links = LinkColumns(start, end, labels, types, np.fromiter(grades, np.uint8, count), resolution)
        return links.take((start >= 0) & (end >= 0))
