"""Reads APOC's JSON export."""

from collections.abc import Iterable, Iterator
from typing import Any

from engramscope.importers.json_stream import JsonRecord
from engramscope.importers.properties import Malformed, read_labels, read_name, read_properties, read_text
from engramscope.importers.reading import Reading
from engramscope.memory.records import Link, Node
from engramscope.memory.values import NON_FINITE, NON_FINITE_WORDS
from engramscope.memory.wording import one_line

_FIELDS = {
    "node": {"type", "id", "labels", "properties"},
    "relationship": {"type", "id", "label", "properties", "start", "end"},
}


def is_record(found: object) -> bool:
    return isinstance(found, dict) and found.get("type") in ("node", "relationship")


def read_export(records: Iterable[JsonRecord], reading: Reading) -> Iterator[Node | Link]:
    lines: dict[str, int] = {}
    for found in records:
        try:
            record = read_record(found.value)
            if isinstance(record, Node) and record.key in lines:
                raise Malformed(
                    f"node {one_line(record.key)} was already given on line {lines[record.key]:,}"
                )
        except Malformed as error:
            reading.bad_record(found.place, error)
            continue
        if isinstance(record, Node):
            lines[record.key] = found.line
        if unknown := found.value.keys() - _FIELDS[found.value["type"]] - {NON_FINITE}:
            reading.leave_out(*sorted(unknown))
        yield record


def read_record(found: object) -> Node | Link:
    if not isinstance(found, dict) or not is_record(found):
        raise Malformed("it has no `type` of node or relationship")
    given, marked = found.get("properties"), found.get(NON_FINITE)
    if isinstance(given, dict) and isinstance(marked, list):
        given = {name: _as_float(value) if name in marked else value for name, value in given.items()}
    properties = read_properties(given)
    if found["type"] == "relationship":
        label = read_name(found.get("label"), "the relationship's `label`")
        start, end = (_number(found.get(side), f"`{side}`") for side in ("start", "end"))
        return Link(start, label, end, properties)
    return Node(_number(found, "the node"), read_labels(found.get("labels") or []), properties)


def _as_float(found: Any) -> Any:
    if isinstance(found, list):
        return [float(item) if item in NON_FINITE_WORDS else item for item in found]
    return float(found) if found in NON_FINITE_WORDS else found


def _number(found: object, what: str) -> str:
    """Reads Neo4j's internal number for a node, which is not the memory's `id` property."""
    if not isinstance(found, dict) or not isinstance(found.get("id"), str | int):
        raise Malformed(f"{what} has no `id`")
    return read_text(str(found["id"]), f"the `id` of {what}")
