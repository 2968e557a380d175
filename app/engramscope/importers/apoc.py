"""APOC's JSON export."""

from engramscope.importers.properties import Malformed, read_name, read_properties
from engramscope.memory.records import Link, Node


def read_record(found: object) -> Node | Link:
    if not isinstance(found, dict) or found.get("type") not in ("node", "relationship"):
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
    return str(found["id"])
