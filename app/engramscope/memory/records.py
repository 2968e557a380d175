"""One node or link with its stored properties."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.times import epoch, show_day, show_time
from engramscope.memory.values import Properties, Value, as_list, as_text, encode
from engramscope.memory.vocabulary import MEMORY_LABEL, Family, Kind, LinkType, Status

ODD_KEY_PREFIX = "@node/"
"""This starts the key of a node whose `id` is missing or repeated, and so cannot be its key."""
TAKEN_KEY_SUFFIX = re.compile(r"~\d+$")
"""This ends the key of another engine's record whose own key is taken, as by one that we removed."""
NOBODY, AGENT_ONLY, EVERYONE = "nobody", "agent", "everyone"
WITHHELD_FROM = "withheld_from"
"""A forgotten node has `AGENT_ONLY` here while exports may still quote it. Absent, it means `EVERYONE`."""
DECIDED_WITHHOLDING = "decided_withholding"
"""On a retracted node, this says from whom to hide its text and the text of whatever falls with it."""
MARKED_PAST = "marked_past"
"""A superseded claim has this property if its text is to tell the agent that it is past."""
WITHHELD_WHILE_PAST = "withheld_while_past"
"""A superseded claim has this property if its text is withheld whenever it counts as past."""
END_IS_STATED = "valid_until_stated"
"""This marks a `valid_until` that an analyst gave. Any other is only the latest that the end can be."""
FALLEN_SUCCESSOR = "retracted_successor"
"""A superseded claim that is current again keeps here the key of its retracted successor."""
UNDATED = "undated"
"""This marks an imported claim whose file gave no time. Its `ingested_at` is only that of the import."""
MOVED_FROM = "moved_from"
"""A claim that was reworded for another entity keeps here the id of the entity that it left."""
POSITION = "position"
"""An imported observation keeps here its place in its file. Agents append, so a higher one is later."""

_kind_of = cache(Kind.of)


# These are cached because a large step asks for them many times for each node.
@cache
def _family_of(labels: frozenset[str]) -> Family:
    return Kind.of(labels).family


@lru_cache(maxsize=1024)
def _status_of(stored: str | None, labels: frozenset[str]) -> Status:
    return Status.of(stored, _family_of(labels))


def memory_id(labels: frozenset[str], properties: Properties) -> str | None:
    """Returns the node's id if it can serve as a key. The caller must check that no other node has it."""
    found = properties.get("id")
    is_addressed = MEMORY_LABEL in labels or RECORD_LABEL in labels
    if is_addressed and isinstance(found, str) and found and not found.startswith(ODD_KEY_PREFIX):
        return found
    return None


def updated(properties: Properties, values: Mapping[str, Value | None]) -> dict[str, Value]:
    """Returns a copy of the properties with these values set. None removes a property."""
    merged: dict[str, Any] = {**properties, **values}
    for name, value in values.items():
        if value is None:
            del merged[name]
    return merged


@dataclass(frozen=True, slots=True)
class Node:
    key: str
    labels: frozenset[str]
    properties: Properties

    @property
    def kind(self) -> Kind:
        return _kind_of(self.labels)

    @property
    def family(self) -> Family:
        return _family_of(self.labels)

    @property
    def status(self) -> Status:
        stored = self.properties.get("status")
        return _status_of(stored if isinstance(stored, str) else None, self.labels)

    @property
    def is_forgotten(self) -> bool:
        """Tells whether the node's text is out of the agent's reach."""
        return "withheld_content" in self.properties and not self.properties.get("content")

    @property
    def is_withheld(self) -> bool:
        """Tells whether the node is forgotten, and somebody asked that its text stay out of exports too."""
        return self.is_forgotten and self.properties.get(WITHHELD_FROM) != AGENT_ONLY

    @property
    def was_superseded(self) -> bool:
        """Tells whether the node has been superseded, even if it is current again as its successor fell."""
        return bool(self.properties.get("superseded_by") or self.properties.get("superseded_at"))

    @property
    def is_superseded(self) -> bool:
        return self.was_superseded and FALLEN_SUCCESSOR not in self.properties

    @property
    def successor(self) -> str:
        """Returns the key of the claim that superseded this one, even if that has since been retracted."""
        return as_text(self.properties.get("superseded_by") or self.properties.get(FALLEN_SUCCESSOR))

    @property
    def is_retired(self) -> bool:
        return self.status.is_withdrawn or self.is_superseded

    @property
    def fate(self) -> str:
        """Says how a retired node was retired: "retracted", "dissolved" or "superseded"."""
        return str(self.status) if self.status.is_withdrawn else "superseded"

    @property
    def is_own_record(self) -> bool:
        return RECORD_LABEL in self.labels

    @property
    def occurred(self) -> Value | None:
        return self.properties.get("occurred_at") or self.properties.get("observed_at")

    @property
    def tenant(self) -> str:
        return as_text(self.properties.get("group_id"))

    @property
    def learned(self) -> float:
        get = self.properties.get
        return epoch(None if get(UNDATED) else get("ingested_at") or get("derived_at") or get("created_at"))

    @property
    def text(self) -> str:
        """Returns the text that the node goes by: its content, name or citation. It is never empty."""
        get = self.properties.get
        if self.kind is Kind.SOURCE:
            return as_text(get("citation") or get("ref") or get("name")) or self._unnamed_source()
        found = as_text(get("content") or get("withheld_content") or get("name"))
        return found or f"({':'.join(sorted(self.labels - {MEMORY_LABEL})) or 'node'} with no text)"

    @property
    def names(self) -> list[str]:
        """Lists an entity's name, and then its aliases."""
        return [self.text, *map(str, as_list(self.properties.get("aliases")))]

    def _unnamed_source(self) -> str:
        who = as_text(self.properties.get("agent_id")) or "Unnamed source"
        when = show_time(self.learned, with_seconds=True)
        return f"{who}, {when}" if when else f"{who} {self.key}"


def ending(day: str, *, is_stated: bool) -> str:
    """Says when a superseded claim ended. The day is exact only if an analyst stated it."""
    if not day:
        return "no longer true"
    return f"true until {day}" if is_stated else f"no longer true by {day}"


def past_wording(node: Node) -> str:
    day = show_day(epoch(node.properties.get("valid_until")))
    return ending(day, is_stated=END_IS_STATED in node.properties)


@dataclass(frozen=True, slots=True)
class Link:
    """Links have no id: one is known by its ends, its label and its properties."""

    start: str
    label: str
    end: str
    properties: Properties

    @property
    def type(self) -> LinkType:
        return LinkType.of(self.label)

    @property
    def route(self) -> tuple[str, str, str]:
        return self.start, self.label, self.end

    @property
    def identity(self) -> tuple[str, str, str, str]:
        return *self.route, encode(self.properties)

    def other_end(self, key: str) -> str:
        return self.end if self.start == key else self.start

    def moved(self, old: str, new: str) -> "Link":
        """Returns a copy of the link in which the end `old` is replaced by `new`."""
        start, end = (new if key == old else key for key in (self.start, self.end))
        return Link(start, self.label, end, self.properties)


class LinkTable(NamedTuple):
    """Holds many links as a sequence for each field, with only the properties that ratings read."""

    starts: Sequence[str]
    labels: Sequence[str]
    ends: Sequence[str]
    credibility: Sequence[Any]
    resolution_status: Sequence[Any]
    resolved_by: Sequence[Any]

    @staticmethod
    def of(links: Sequence[tuple[str, str, str, Properties]]) -> "LinkTable":
        return LinkTable.from_columns(*([link[place] for link in links] for place in range(4)))

    @staticmethod
    def from_columns(
        starts: Sequence[Any], labels: Sequence[Any], ends: Sequence[Any], properties: Sequence[Any]
    ) -> "LinkTable":
        values = ([found.get(name) for found in properties] for name in LinkTable._fields[3:])
        return LinkTable(starts, labels, ends, *values)

    def properties(self, place: int) -> Properties:
        columns = zip(self._fields[3:], self[3:], strict=True)
        return {name: column[place] for name, column in columns if column[place] is not None}
