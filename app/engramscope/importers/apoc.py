"""APOC's JSON export."""

from collections.abc import Iterable, Iterator
from typing import Any

from engramscope.importers.properties import Malformed, read_name, read_properties, read_text
from engramscope.importers.reading import Reading
from engramscope.memory.records import Link, Node
from engramscope.memory.wording import one_line

_FIELDS = {
    "node": {"type", "id", "labels", "properties"},
    "relationship": {"type", "id", "label", "properties", "start", "end"},
}


def is_record(found: object) -> bool:
    return isinstance(found, dict) and found.get("type") in ("node", "relationship")


def read_export(records: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Node | Link]:
    """From records with their line numbers."""
    lines: dict[str, int] = {}
    for line, found in records:
        record = read_record(found)
        if isinstance(record, Node):
            if record.key in lines:
                raise Malformed(
                    f"node {one_line(record.key)} was already given on line {lines[record.key]:,}"
                )
            lines[record.key] = line
        if unknown := found.keys() - _FIELDS[found["type"]]:
            reading.leave_out(*sorted(unknown))
        yield record


def read_record(found: object) -> Node | Link:
    if not isinstance(found, dict) or not is_record(found):
        raise Malformed("it has no `type` of node or relationship")
    properties = read_properties(found.get("properties"))
    if found["type"] == "relationship":
        label = read_name(found.get("label"), "the relationship's `label`")
        return Link(
            _number(found.get("start"), "`start`"), label, _number(found.get("end"), "`end`"), properties
        )
    labels = found.get("labels") or []
    if not isinstance(labels, list):
        raise Malformed("`labels` is not a list")
    return Node(
        _number(found, "the node"), frozenset(read_name(label, "a label") for label in labels), properties
    )


def _number(found: object, what: str) -> str:
    """Neo4j's internal number for a node, which is not the memory's `id` property."""
    if not isinstance(found, dict) or not isinstance(found.get("id"), str | int):
        raise Malformed(f"{what} has no `id`")
    return read_text(str(found["id"]), f"the `id` of {what}")
