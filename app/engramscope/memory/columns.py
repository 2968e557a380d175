"""The columns of a Graph: what is drawn, searched and rated. Other properties are fetched on demand."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engramscope.memory.rating import UNJUDGED, Rating, digit_grade, letter_grade
from engramscope.memory.records import Link, Node
from engramscope.memory.times import epoch
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Kind, LinkType, Resolution, Status

Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Codes = NDArray[np.uint8]
Objects = NDArray[np.object_]
Times = NDArray[np.float64]

NODE_TIMES = ("ingested_at", "derived_at", "created_at", "occurred_at", "observed_at")
NODE_PROPERTIES = (
    *("id", "content", "withheld_content", "name", "aliases", "status", "status_cause", "confidence"),
    *("reliability", "ref", "citation", "agent_id", "derivation_depth", "derivation_run_id", "distinct_from"),
    *NODE_TIMES,
)
LINK_PROPERTIES = ("credibility", "resolution_status", "resolved_by")


def _column(dtype: type) -> Any:
    return field(metadata={"dtype": dtype})


@dataclass(frozen=True, eq=False)
class Columns:
    """Equally long arrays. They are never changed in place, so threads can share them."""

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[Any, ...]]) -> Self:
        return cls(
            *(
                np.fromiter((row[place] for row in rows), column.metadata["dtype"], len(rows))
                for place, column in enumerate(fields(cls))
            )
        )

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    def take(self, rows: Rows | Mask) -> Self:
        return type(self)(*(array[rows] for array in self._arrays().values()))

    def extended(self, more: Self) -> Self:
        added = more._arrays()
        return type(self)(*(np.concatenate([array, added[name]]) for name, array in self._arrays().items()))

    def assigned(self, rows: Rows, values: Self) -> Self:
        """With these rows replaced. Only the columns that differ are copied."""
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
    withheld: Mask = _column(np.bool_)
    # A source's letter; on a claim, the rating in its own `confidence` property.
    reliability: Codes = _column(np.uint8)
    credibility: Codes = _column(np.uint8)
    depth: Codes = _column(np.uint8)
    ref: Objects = _column(object)
    agent: Objects = _column(object)
    run: Objects = _column(object)
    occurred: Times = _column(np.float64)
    learned: Times = _column(np.float64)

    @staticmethod
    def of(nodes: Iterable[Node]) -> "NodeColumns":
        return NodeColumns.from_rows([_node_row(node) for node in nodes])


def _node_row(node: Node) -> tuple[Any, ...]:
    get, kind = node.properties.get, node.kind
    family = kind.family
    reliability = credibility = UNJUDGED
    if kind is Kind.SOURCE:
        reliability = letter_grade(get("reliability")) or UNJUDGED
    elif own := Rating.parse(get("confidence")):
        reliability, credibility = own.reliability, own.credibility
    stored_id = get("id")
    return (
        node.key,
        node.key if stored_id == node.key else as_text(stored_id),
        kind,
        family,
        Status.of(get("status"), family),
        node.text,
        tuple(map(str, as_list(get("aliases")))),
        tuple(map(str, as_list(get("distinct_from")))),
        node.is_withheld,
        reliability,
        credibility,
        kind.depth and (digit_grade(get("derivation_depth")) or kind.depth),
        as_text(get("ref")).strip(),
        sys.intern(as_text(get("agent_id"))),
        sys.intern(as_text(get("derivation_run_id"))),
        epoch(get("occurred_at") or get("observed_at")),
        node.learned,
    )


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
        return LinkColumns.from_rows([_link_row(link, rows) for link in links])


def _link_row(link: Link, rows: Mapping[str, int]) -> tuple[Any, ...]:
    type_ = link.type
    return (
        rows[link.start],
        rows[link.end],
        sys.intern(link.label),
        type_,
        digit_grade(link.properties.get("credibility")) or UNJUDGED,
        Resolution.of(link.properties) if type_ is LinkType.CONTRADICTS else Resolution.UNRESOLVED,
    )
