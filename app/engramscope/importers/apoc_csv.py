"""APOC's CSV export: a row for each node, and then one for each relationship."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from engramscope.importers import apoc
from engramscope.importers.json_stream import JsonRecord
from engramscope.importers.reading import Reading
from engramscope.importers.table.columns import APOC_HEADINGS, apoc_heading
from engramscope.importers.table.sheet import Sheet
from engramscope.memory.errors import UserError
from engramscope.memory.records import Link, Node

_TYPED = re.compile(
    r"(.+):(string|int|long|short|byte|float|double|boolean|point|\w*date|\w*time|duration)(\[\])?"
)
_BULK_HEADINGS = {":LABEL", ":START_ID"}
_TEXTS = {"id", "content", "withheld_content", "name", "ref", "citation", "values_before_cascade"}
_NUMBERS = {"derivation_depth", "similarity_score", "strength", "weight", "gap_seconds"}


def is_export(header: Sequence[str]) -> bool:
    return {"_id", "_labels"} <= set(map(apoc_heading, header)) or not _BULK_HEADINGS.isdisjoint(header)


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
    """Each row as the JSON export has it."""
    own = [apoc_heading(heading) for heading in sheet.header]
    # Somebody has changed the case of the headings, and a memory's properties are in lower case.
    header = sheet.header if "_labels" in "".join(sheet.header) else [each.lower() for each in sheet.header]
    for row in sheet.rows("Importing"):
        if any(row.cells[len(own) :]):
            reading.bad_record(sheet.place(row.line), "it has more cells than there are headings")
            continue
        cells = list(zip_longest(own, header, row.cells[: len(own)], fillvalue=""))
        fields = {name: cell for name, _, cell in cells if name in APOC_HEADINGS}
        record: dict[str, Any] = {
            "properties": dict(_property(h, c) for name, h, c in cells if c and not name)
        }
        if fields.get("_start") or fields.get("_type"):
            ends = {side: {"id": fields.get(f"_{side}") or None} for side in ("start", "end")}
            record |= {"type": "relationship", "label": fields.get("_type"), **ends}
        else:
            labels = list(filter(None, fields["_labels"].split(":")))
            record |= {"type": "node", "id": fields["_id"] or None, "labels": labels}
        yield JsonRecord(row.line, 0, "", record)


def _property(heading: str, cell: str) -> tuple[str, Any]:
    """Lists and points are spelled as JSON. With `useTypes`, a heading also names its type."""
    typed = _TYPED.fullmatch(heading)
    name = typed[1] if typed else heading
    is_number = name in _NUMBERS or bool(typed and typed[2] != "string")
    if name not in _TEXTS and (is_number or cell.startswith(("[", '{"crs"'))):
        with suppress(ValueError, RecursionError):
            return name, json.loads(cell)
    return name, cell
