"""Recognises a file by its content, and reads it as a stream of nodes and links."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from engramscope.importers import apoc, memory_server, query_rows
from engramscope.importers.json_stream import JsonStream
from engramscope.importers.properties import Malformed
from engramscope.importers.reading import Reading, UnknownFormat, some_of
from engramscope.importers.table.claims import read_claims
from engramscope.importers.table.sheet import Sheet
from engramscope.importers.text import TextFile, open_text
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.wording import encodable, one_line

# A table's title may start with a bracket too: "[Draft] Claims".
_JSON = re.compile(r'\{\s*("|\}|$)|\[\s*([\[\]{"]|null|$)')


def read_graph_file(
    path: Path, progress: Progress = silent, reading: Reading | None = None
) -> Iterator[Node | Link]:
    """What was left out or assumed is noted in `reading`."""
    reading = reading or Reading(name_of(path))
    with open_text(path, reading, progress) as text:
        yield from _read_json(text, reading) if is_json(text) else read_claims(Sheet(text, reading), reading)
    if reading.unused_fields:
        reading.warnings.append(
            f"What {reading.name} holds under {some_of(list(reading.unused_fields))} "
            "is no part of a node or link, and was left out."
        )


def name_of(path: Path) -> str:
    return encodable(path.name)


def is_json(text: TextFile) -> bool:
    start = next(filter(None, map(str.strip, text.chunks("Checking"))), "")
    if not start:
        raise UserError(f"{text.name} is empty, so there is nothing to import.")
    return bool(_JSON.match(start))


def _read_json(text: TextFile, reading: Reading) -> Iterator[Node | Link]:
    stream, is_graph = JsonStream(text.chunks()), False
    try:
        for record in _by_dialect(stream, reading):
            is_graph = True
            yield record
    except Malformed as error:
        cause = encodable(one_line(str(error), 300))
        raise UserError(f"Line {stream.place} of {text.name} cannot be read, because {cause}.") from None
    if not is_graph:
        raise UnknownFormat(text.name, "it is JSON with no node or relationship in it")


def _by_dialect(stream: JsonStream, reading: Reading) -> Iterator[Node | Link]:
    rest = stream.records()
    if (first := next(rest, None)) is None:
        return
    records = chain([first], rest)
    if memory_server.is_record(first[1]):
        yield from memory_server.read_memory((found for _, found in records), reading)
    # A query's column may be called `nodes` too, so what is in a container is allowed to repeat.
    elif apoc.is_record(first[1]) and not first[0]:
        yield from apoc.read_export(((stream.line, found) for _, found in records), reading)
    else:
        yield from query_rows.read_rows(records, reading)
