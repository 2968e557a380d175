"""Reads a flat JSON or JSON Lines list of memories or claims, such as mem0's, as a table."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

from engramscope.importers import limits
from engramscope.importers.json_stream import JsonRecord
from engramscope.importers.properties import TOO_DEEP, Malformed, named, read_text
from engramscope.importers.reading import Reading, UnknownFormat
from engramscope.importers.table.columns import is_claim_heading
from engramscope.importers.table.sheet import Row, Sheet, too_many_columns
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress

_ENDS = (("from", "to"), ("source", "target"), ("source_id", "target_id"), ("src", "dst"))
_LINK_TYPES = ("rel", "relation", "relationship", "predicate", "label", "weight")


def sheet_of_records(records: Iterable[JsonRecord], reading: Reading, progress: Progress) -> Sheet:
    """Makes a sheet with the records' keys for headings. A nested key is headed as in `metadata.source`."""
    places: dict[str, int] = {}
    held: list[dict[str, str]] = []
    size, is_list = 0, False
    for record in chain.from_iterable(map(_unkeyed, records)):
        if record.member in ("entities", "relations") or (record.member and not record.is_listed):
            reading.leave_out(record.member)
        elif not record.is_marker:
            try:
                cells = dict(_cells(record.value))
            except Malformed as error:
                reading.bad_record(record.place, error)
                continue
            for heading in cells:
                places.setdefault(heading, len(places))
            held.append(cells)
            is_list |= record.is_listed or len(held) > 1
            size += len(cells) + sum(map(len, cells.values()))
        if len(places) > limits.TABLE_COLUMNS:
            raise too_many_columns(reading.name)
        if size > limits.TABLE_BYTES:
            raise UserError(f"{reading.name} is larger than the limit of {limits.TABLE_WORDS}; split it.")
    if len(held) * len(places) > limits.TABLE_CELLS:
        limit = f"the limit of {limits.TABLE_CELLS:,} cells"
        raise UserError(f"The {len(places):,} different keys of {reading.name} make a table over {limit}.")
    rows = [Row(line, [cells.get(key, "") for key in places]) for line, cells in enumerate(held, 1)]
    sheet = Sheet([Row(0, list(places)), *rows], reading, progress, is_json=True)
    if "claim" not in sheet.columns and (known_as := _other_format(places)):
        raise UnknownFormat(reading.name, known_as=known_as)
    if "claim" not in sheet.columns and not is_list and not reading.bad_records:
        raise UnknownFormat(reading.name, "it is JSON with no node, relationship or claim in it")
    return sheet


def _other_format(keys: Collection[str]) -> str:
    """Names the format of a JSON list with these keys and no claims, or returns "" if it may be a table."""
    if "op" in keys and any(key.startswith(("entity.", "node.")) for key in keys):
        return "a log of operations on a graph"
    # Messages have a `from` and a `to` as well, but nothing that names a link's type.
    has_ends = any(start in keys and end in keys for start, end in _ENDS)
    return "another program's graph" if has_ends and any(key in keys for key in _LINK_TYPES) else ""


def _unkeyed(record: JsonRecord) -> list[JsonRecord]:
    """Turns an object that holds each memory under its id into a list of those memories."""
    found = record.value if isinstance(record.value, dict) and not record.is_listed else {}
    if found and all(isinstance(each, dict) and any(map(is_claim_heading, each)) for each in found.values()):
        return [record._replace(member="", value={"key": key, **each}) for key, each in found.items()]
    return [record]


def _cells(found: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if prefix.count(".") > limits.NESTING:
        raise Malformed(TOO_DEEP)
    if isinstance(found, str):
        found = {"claim": found}
    if not isinstance(found, dict):
        raise Malformed("it is neither an object nor a text")
    for key, value in found.items():
        heading = read_text(prefix + key, "a key")
        if isinstance(value, dict):
            yield from _cells(value, f"{heading}.")
        elif value is not None and value != []:
            yield heading, read_text(_spelled(value), f"`{heading}`")


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        value = [str(item) if isinstance(item, int) else item for item in map(named, value)]
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
