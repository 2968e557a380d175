"""Keeps own records about an engine's records: what the engine cannot hold, and what we changed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from engramscope.engines.projection.engine import PREFIXES
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import record_key
from engramscope.memory.records import Link
from engramscope.memory.times import parse_time
from engramscope.memory.values import Properties, Value, decode, encode, has_vector, same
from engramscope.stores.protocol import Reader, StoredNode

SHADOW, REMOVED, PASSAGE = "shadow", "removed", "passage"
"""These are kinds of own record. What was removed is kept apart from its shadow, as embeddings are large."""
ENGINE_RECORDS = (SHADOW, REMOVED, PASSAGE)
ENGINE_RECORD_FORMATS = {SHADOW: 1, REMOVED: 2, PASSAGE: 2}


@dataclass
class Shadow:
    """Holds all that we keep about one native record. It is deleted when there is nothing left to keep."""

    values: dict[str, Value | None] = field(default_factory=dict)
    """These canonical properties, such as status and notes, differ from the record's projection."""
    links: list[list[Any]] = field(default_factory=list)
    """Each row has the label, end and properties of a link from the record that the engine does not hold."""
    unlinked: list[list[Any]] = field(default_factory=list)
    """Each row has the label, end and properties of a projected link that a correction removed."""
    own: dict[str, Value | None] = field(default_factory=dict)
    """These are the engine's values of the properties that we overwrote."""
    written: dict[str, Value | None] = field(default_factory=dict)
    found_as: str = ""
    """This is what `key_of` gives for the record as now stored, if that is not the key that it goes by."""
    home: list[str] = field(default_factory=list)
    """This holds the keys of the record's ends before a merge moved it.

    For one user's copy of a shared claim, it holds the id of that claim. For a link that the engine's own
    merge left behind, it holds the key of the copy.
    """
    parked: dict[str, Any] = field(default_factory=dict)
    """While the record is out of the graph, this holds its shape, label, named properties and ends."""
    is_gone: bool = False
    """A record is gone once it has been merged into another, and is then not shown."""
    positions: dict[str, int] = field(default_factory=dict)
    """For an item, this holds its place in the list of each entity that it has left."""

    def names(self, key: str) -> bool:
        """Tells whether the key is an end of the record, now or before a merge, or of one of its links."""
        ends = (end[0] for end in self.parked.get("ends", ()))
        return key in (*self.home, *ends, *(row[1] for row in self.links))

    def overtaken(self, stored: Properties) -> set[str]:
        """Returns the properties that we wrote and the engine has written again since."""
        return {name for name, value in self.written.items() if not alike(stored.get(name), value)}

    def reverted(self, stored: Properties) -> set[str]:
        """Returns the overtaken properties that have the engine's old value again, perhaps with a mark."""
        return {
            name
            for name in self.overtaken(stored)
            if alike(found := stored.get(name), own := self.own.get(name))
            or found in [f"{mark}{own}" for mark in PREFIXES]
        }

    def is_retired_again(self, uncorrected: Properties, validity: Collection[str]) -> bool:
        """Tells whether the engine has given the claim a new end, and not just written the old one back."""
        return any(not alike(uncorrected.get(name), self.own[name]) for name in validity if name in self.own)

    def uncorrected(self, stored: Properties) -> Properties:
        """Returns the stored properties with the engine's own values put back."""
        overtaken = self.overtaken(stored) - self.reverted(stored)
        merged = {**stored, **{name: value for name, value in self.own.items() if name not in overtaken}}
        return {name: value for name, value in merged.items() if value is not None}

    def as_json(self) -> dict[str, Any] | None:
        kept = (self.values, self.links, self.unlinked, self.written, self.home, self.parked)
        return {name: value for name, value in vars(self).items() if value} if any(kept) else None


def as_row(link: Link) -> list[Any]:
    return [link.label, link.end, dict(link.properties)]


def alike(first: object, second: object) -> bool:
    """Tells whether two values are the same, even if a time has come as text."""
    if same(first, second):
        return True
    time = parse_time(str(first))
    return time is not None and time == parse_time(str(second))


def record_properties(kind: str, name: str, data: Mapping[str, Any]) -> Properties:
    # Format 2 of what was removed adds only vectors, so the rest stays readable by earlier releases.
    is_plain = kind == REMOVED and not has_vector(data["properties"])
    return {
        "id": record_key(kind, name),
        "record": kind,
        "format": 1 if is_plain else ENGINE_RECORD_FORMATS[kind],
        "data": encode(data),
    }


class OwnRecords:
    """Reads our own records, and remembers them as stored so that a step can change them."""

    def __init__(self, native: Reader) -> None:
        self._native = native
        self.stored: dict[str, StoredNode] = {}

    def read(self, ids: Iterable[str]) -> None:
        found = self._native.find([id_ for id_ in ids if id_ not in self.stored])
        self.stored |= _by_id(self._native.nodes([handle for _, handle in found]))

    def every(self, kind: str) -> dict[str, dict[str, Any]]:
        """Returns the data of each record of this kind, by the name of what it is about."""
        records = _by_id(self._native.own_records(kind))
        self.stored |= records
        return {id_.removeprefix(record_key(kind, "")): _data(each) for id_, each in records.items()}

    def removed(self, key: str) -> dict[str, Any]:
        """Returns all that is needed to put a parked node or link back, its embedding included."""
        self.read([id_ := record_key(REMOVED, key)])
        if id_ not in self.stored:
            raise UserError(f"Our record of what {key} was has been deleted, so it cannot be put back.")
        return _data(self.stored[id_])


def _by_id(records: Iterable[StoredNode]) -> dict[str, StoredNode]:
    return {str(record.properties["id"]): record for record in records}


def _data(record: StoredNode) -> dict[str, Any]:
    newest = ENGINE_RECORD_FORMATS[str(record.properties["record"])]
    if record.properties.get("format") not in range(1, newest + 1):
        raise UserError("This memory was corrected by a newer engramscope; upgrade to open it.")
    found: dict[str, Any] = decode(str(record.properties["data"]))
    return found
