"""Reads the rows of a query from Neo4j Browser or APOC. Nodes and links repeat, in paths, lists and maps."""

from collections.abc import Iterable, Iterator
from typing import Any

from engramscope.importers import apoc, limits
from engramscope.importers.json_stream import JsonRecord
from engramscope.importers.properties import (
    TOO_DEEP,
    Malformed,
    read_labels,
    read_name,
    read_properties,
    read_text,
)
from engramscope.importers.reading import Reading
from engramscope.memory.records import Link, Node
from engramscope.memory.times import parse_time, spell_fraction
from engramscope.memory.values import CRS_NAMES, WGS84, WGS84_3D, Properties, Typed, encode
from engramscope.memory.wording import one_line

_DAY, _CLOCK = {"year", "month", "day"}, {"hour", "minute", "second", "nanosecond"}
_OFFSET, _REGION = "timeZoneOffsetSeconds", "timeZoneId"
_DURATION = ("months", "days", "seconds", "nanoseconds")


def holds_records(row: Any) -> bool:
    """Tells whether the value holds a node or link, even a malformed one."""
    try:
        return any(_records(row, "", Reading(""), depth=1))
    except Malformed:
        return True


def read_rows(rows: Iterable[JsonRecord], reading: Reading) -> Iterator[Node | Link]:
    """Reads nodes and links from rows, or from single cells with their column's name."""
    contents: dict[tuple[str, str], int] = {}
    for row in rows:
        try:
            for number, record in _records(row.value, row.member, reading, depth=1):
                if isinstance(record, Node):
                    what, content = "node", hash((record.labels, encode(record.properties)))
                else:
                    what, content = "relationship", hash(record.identity)
                if (what, number) not in contents:
                    contents[what, number] = content
                    yield record
                elif contents[what, number] != content:
                    raise Malformed(f"{what} {one_line(number)} was already given, with other content")
        except Malformed as error:
            reading.bad_record(row.place, error, "The rest of its row")


def _records(found: Any, column: str, reading: Reading, depth: int) -> Iterator[tuple[str, Node | Link]]:
    if depth > limits.NESTING:
        raise Malformed(TOO_DEEP)
    if isinstance(found, list):
        for item in found:
            yield from _records(item, column, reading, depth + 1)
    elif not isinstance(found, dict):
        if found is not None:
            reading.leave_out(column or "(unnamed)")
    elif _is_from_browser(found):
        yield _browser_record(found)
    elif _is_meant_for_apoc(found):
        record = apoc.read_record(found)
        yield str(found.get("id", record)), record
    else:
        is_path = "segments" in found or "rels" in found
        for name, value in found.items():
            if not (is_path and name == "length"):
                yield from _records(value, column or name, reading, depth + 1)


def _is_meant_for_apoc(found: dict[str, Any]) -> bool:
    """Recognises even a damaged APOC record, so that it is refused and not left out as plain values."""
    if apoc.is_record(found):
        return "id" in found or "start" in found
    return found.keys() >= {"id", "labels", "properties"} or found.keys() >= {"id", "label", "start", "end"}


def _is_from_browser(found: dict[str, Any]) -> bool:
    has_id = "identity" in found or "elementId" in found
    return has_id and ("labels" in found or ("type" in found and "properties" in found))


def _browser_record(found: dict[str, Any]) -> tuple[str, Node | Link]:
    """Reads a node or link and its number. Browser spells values as the JavaScript driver does."""
    number = _number(found, "identity", "elementId")
    properties = _properties(found.get("properties"))
    if "labels" not in found:
        start, end = (_number(found, side, f"{side}NodeElementId") for side in ("start", "end"))
        return number, Link(start, read_name(found["type"], "the relationship's `type`"), end, properties)
    return number, Node(number, read_labels(found["labels"]), properties)


def _number(found: dict[str, Any], name: str, newer_name: str) -> str:
    number = _integer(found.get(name, found.get(newer_name)))
    return read_text(str(number) if isinstance(number, int) else number, f"`{name}`")


def _properties(found: object) -> Properties:
    if isinstance(found, dict):
        found = {
            name: [_value(item) for item in value] if isinstance(value, list) else _value(value)
            for name, value in found.items()
        }
    return read_properties(found)


def _integer(found: Any) -> Any:
    is_pair = isinstance(found, dict) and found.keys() == {"low", "high"}
    if is_pair and set(map(type, found.values())) == {int}:
        return (found["high"] << 32) + (found["low"] & 0xFFFFFFFF)
    return found


def _value(found: Any) -> Any:
    """Converts one of the driver's values. An unknown one is left for `read_properties` to refuse."""
    found = _integer(found)
    if not isinstance(found, dict):
        return found
    parts = {name: _integer(part) for name, part in found.items() if part is not None}
    if isinstance(srid := parts.get("srid"), int) and srid in CRS_NAMES:
        axes = ("longitude", "latitude", "height") if srid in (WGS84, WGS84_3D) else "xyz"
        return {"crs": CRS_NAMES[srid], **dict(zip(axes, map(parts.get, "xyz"), strict=True))}
    region = parts.pop(_REGION, "")
    if not all(type(part) is int and abs(part) < 2**63 for part in parts.values()):
        return found
    if parts.keys() == set(_DURATION):
        return _duration(*(parts[name] for name in _DURATION))
    return _time(parts, region) or found


def _duration(months: int, days: int, seconds: int, nanoseconds: int) -> Typed:
    total = seconds * 10**9 + nanoseconds
    whole, fraction = divmod(abs(total), 10**9)
    return Typed(
        "Duration", f"P{months}M{days}DT{'-' if total < 0 else ''}{whole}{spell_fraction(f'{fraction:09}')}S"
    )


def _time(parts: dict[str, int], region: object) -> Typed | None:
    names = parts.keys() - {_OFFSET}
    if names not in (_DAY, _CLOCK, _DAY | _CLOCK):
        return None
    day = "{year:04}-{month:02}-{day:02}".format(**parts) if names >= _DAY else "2000-01-01"
    if names == _DAY:
        return parse_time(day)
    clock = "{hour:02}:{minute:02}:{second:02}.{nanosecond:09}".format(**parts)
    if (offset := parts.get(_OFFSET)) is not None:
        if offset % 60:
            return None
        clock += f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}:{abs(offset) // 60 % 60:02}"
    moment = parse_time(f"{day}T{clock}" + (f"[{region}]" if region else ""))
    if moment and names == _CLOCK:
        return None if region else Typed("LocalTime" if offset is None else "Time", moment.text[11:])
    return moment
