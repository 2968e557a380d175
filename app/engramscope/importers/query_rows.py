"""Reads the rows of a query from Neo4j Browser or APOC. Nodes and links repeat, in paths, lists and maps."""

from collections.abc import Iterable, Iterator
from typing import Any

from engramscope.importers import apoc, browser, limits
from engramscope.importers.json_stream import JsonRecord
from engramscope.importers.properties import TOO_DEEP, Malformed
from engramscope.importers.reading import Reading
from engramscope.memory.records import Link, Node
from engramscope.memory.values import encode
from engramscope.memory.wording import one_line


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
    elif browser.is_record(found):
        yield browser.identity(found), browser.read_record(found)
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
