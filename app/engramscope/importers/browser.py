"""Reads a node or relationship from Neo4j Browser, which spells values as the JavaScript driver does."""

from typing import Any

from engramscope.importers.properties import read_labels, read_name, read_properties, read_text
from engramscope.memory.records import Link, Node
from engramscope.memory.times import parse_time, spell_fraction
from engramscope.memory.values import CRS_NAMES, WGS84, WGS84_3D, Properties, Typed

_DAY, _CLOCK = {"year", "month", "day"}, {"hour", "minute", "second", "nanosecond"}
_OFFSET, _REGION = "timeZoneOffsetSeconds", "timeZoneId"
_DURATION = ("months", "days", "seconds", "nanoseconds")


def is_record(found: dict[str, Any]) -> bool:
    has_id = "identity" in found or "elementId" in found
    return has_id and ("labels" in found or ("type" in found and "properties" in found))


def read_record(found: dict[str, Any]) -> Node | Link:
    properties = _properties(found.get("properties"))
    if "labels" not in found:
        start, end = (_number(found, side, f"{side}NodeElementId") for side in ("start", "end"))
        return Link(start, read_name(found["type"], "the relationship's `type`"), end, properties)
    return Node(identity(found), read_labels(found["labels"]), properties)


def identity(found: dict[str, Any]) -> str:
    return _number(found, "identity", "elementId")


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
    if (
        isinstance(found, dict)
        and found.keys() == {"low", "high"}
        and set(map(type, found.values())) == {int}
    ):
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
