"""Reads APOC's CSV export, which has a row for each node and then one for each relationship."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engramscope.importers import apoc
from engramscope.importers.ids import plain_number
from engramscope.importers.json_stream import JsonRecord
from engramscope.importers.reading import Reading
from engramscope.importers.table.columns import APOC_HEADINGS, apoc_heading, folded
from engramscope.importers.table.sheet import Sheet
from engramscope.memory.errors import UserError
from engramscope.memory.records import Link, Node

_TYPED = re.compile(
    r"(.+):(string|int|long|short|byte|float|double|boolean|point|\w*date|\w*time|duration)(\[\])?"
)
_LABELS = re.compile(r"(:[^\W\d]\w+)+")
_BULK_HEADINGS = {":LABEL", ":START_ID"}
_TEXTS = {"id", "content", "withheld_content", "name", "ref", "citation", "values_before_cascade"}
_NUMBERS = {"derivation_depth", "similarity_score", "strength", "weight", "gap_seconds"}
_WHOLE_NUMBERS = {"credibility", "derivation_depth"}
_INTEGER_TYPES = {"int", "long", "short", "byte"}


def is_export(sheet: Sheet) -> bool:
    return "_labels" in _own_columns(sheet) or not _BULK_HEADINGS.isdisjoint(sheet.header)


def _own_columns(sheet: Sheet) -> dict[str, int]:
    """Finds APOC's own columns. If their headings were retyped, the first row's labels give them away."""
    exact = {name: place for place, each in enumerate(sheet.header) if (name := apoc_heading(each))}
    if {"_id", "_labels"} <= exact.keys():
        return exact
    # `_id` stands before a property of the same name, and the others stand after one.
    names = [f"_{folded(each.partition(':')[0])}" for each in sheet.header]
    own = {name: place for place, name in enumerate(names) if name in APOC_HEADINGS}
    own |= ({"_id": names.index("_id")} if "_id" in own else {}) | exact
    first = next(sheet.rows("Checking"), None) if "_labels" in own else None
    if not (first and _LABELS.fullmatch("".join(first.cells[own["_labels"] :][:1]))):
        return {}
    # Without links, `id` and `type` are the nodes' own properties.
    return own if {"_start", "_end"} <= own.keys() else {"_labels": own["_labels"], **exact}


def read_export(sheet: Sheet, reading: Reading) -> Iterator[Node | Link]:
    if not _BULK_HEADINGS.isdisjoint(sheet.header):
        raise UserError(
            f"{sheet.name} is one of the files of a bulk export, which do not stand alone; "
            "export the graph as one file, without bulkImport."
        )
    reading.warnings.append(
        f"{sheet.name} is APOC's CSV, in which a number may read as text; its JSON export keeps the types."
    )
    yield from apoc.read_export(_records(sheet, reading), reading)


def _records(sheet: Sheet, reading: Reading) -> Iterator[JsonRecord]:
    """Gives each row the form that it has in the JSON export."""
    own, header = _own_columns(sheet), sheet.header
    # Somebody has retyped the headings, and a memory's properties are in lower case.
    if not header[own["_labels"]].startswith("_labels"):
        header = ["_".join(each.lower().split()) for each in header]
    for row in sheet.rows("Importing"):
        if any(row.cells[len(header) :]):
            reading.bad_record(sheet.place(row.line), "it has more cells than there are headings")
            continue
        cells = {place: cell for place, cell in enumerate(row.cells) if cell}
        fields = {name: cells.pop(place, "") for name, place in own.items()}
        record: dict[str, Any] = {"properties": dict(_property(header[n], cell) for n, cell in cells.items())}
        if fields.get("_start") or fields.get("_type"):
            ends = {
                side: {"id": plain_number(fields.get(f"_{side}", "")) or None} for side in ("start", "end")
            }
            record |= {"type": "relationship", "label": fields.get("_type"), **ends}
        else:
            labels = list(filter(None, fields["_labels"].split(":")))
            number = plain_number(fields.get("_id", f"line {row.line}"))
            record |= {"type": "node", "id": number or None, "labels": labels}
        yield JsonRecord(row.line, 0, "", record)


def _property(heading: str, cell: str) -> tuple[str, Any]:
    """Reads a cell's name and value. Lists and points are JSON, and `useTypes` puts types in headings."""
    typed = _TYPED.fullmatch(heading)
    name = typed[1] if typed else heading
    if name in _WHOLE_NUMBERS or (typed and typed[2] in _INTEGER_TYPES):
        cell = plain_number(cell)
    is_number = name in _NUMBERS or bool(typed and typed[2] != "string")
    if name not in _TEXTS and (is_number or cell.startswith(("[", '{"crs"'))):
        with suppress(ValueError, RecursionError):
            return name, json.loads(cell)
    return name, cell
