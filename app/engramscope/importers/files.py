"""Recognises a file by its content, and reads it as a stream of nodes and links."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from engramscope.importers import apoc, apoc_csv, memory_server, query_rows
from engramscope.importers.editable import Document
from engramscope.importers.json_stream import JsonRecord, JsonStream
from engramscope.importers.markdown import MarkdownFile, is_markdown, read_markdown
from engramscope.importers.memory_server_file import MemoryServerFile
from engramscope.importers.reading import Reading, ReadOptions, UnknownFormat, some_of
from engramscope.importers.table.claims import TableRecords
from engramscope.importers.table.columns import is_claim_heading
from engramscope.importers.table.json_list import sheet_of_records
from engramscope.importers.table.sheet import LINES_SEARCHED, Sheet, TextSheet
from engramscope.importers.table.statements import read_statements
from engramscope.importers.table.workbook import is_workbook, sheet_of_workbook
from engramscope.importers.text import FENCE, TextFile, open_bytes
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.wording import encodable

# A table's title may start with a bracket too: "[Draft] Claims".
_JSON = re.compile(r'\{\s*("|\}|$)|\[\s*([\[\]{"]|null|$)')
_RECORDS_TRIED = 20
# These formats are not read. Taken for a table, they would give scraps of text as claims.
_BY_A_LINE = {
    "an HTML page": r"<(?i:!doctype html|html\b)",
    "GraphML": r"(<\?xml.*>)?<graphml\b",
    "XML": r"<\?xml\b",
    "RDF": r"@prefix \S*: *<|PREFIX \S*: *<|<\S+> <\S+> .+ \.$",
    "a Cypher script": r"(CREATE|MERGE) ?\(\w*:|:begin$|UNWIND \[",
    "an SQL script": r"CREATE TABLE .*\(|INSERT INTO .*(VALUES|\()",
    "a Graphviz graph": r"(strict )?(di)?graph\b[^,]*\{$",
}
_YAML = re.compile(r"(- )?[\w-]+:( |$)")
_MARKDOWN = re.compile(r"(#{1,6}|[-*+]|\d+\.) ")


def read_graph_file(
    path: Path, progress: Progress = silent, reading: Reading | None = None
) -> Iterator[Node | Link]:
    """Yields a file's nodes and links, and notes in `reading` what was left out or assumed."""
    reading = reading or Reading(name_of(path))
    with open_file(path, reading, progress) as records:
        if isinstance(records, Sheet):
            records = TableRecords(read_statements(records, reading), records, reading).records()
        if (first := next(records, None)) is None:
            raise UserError(f"No record of {reading.name} can be read, so there is nothing to import.")
        yield from chain([first], records)
    if reading.unused_fields:
        reading.warnings.append(
            f"What {reading.name} holds under {some_of(list(reading.unused_fields))} "
            "is no part of a node or link, and was left out."
        )


@contextmanager
def open_file(path: Path, reading: Reading, progress: Progress) -> Iterator[Sheet | Iterator[Node | Link]]:
    """Opens a claims table of any format as a Sheet, and any other file as a stream of nodes and links."""
    if is_markdown(path):
        yield read_markdown(path, reading, progress)
        return
    unedited = reading.unedited.get(path)
    with nullcontext(io.BytesIO(unedited)) if unedited else open_bytes(path, progress) as file:
        reading.path = encodable(str(path.resolve())) if path.is_file() else None
        if is_workbook(file):
            sheet = sheet_of_workbook(file, reading, progress)
        elif _is_json(text := TextFile(file, reading, progress)):
            yield _by_dialect(JsonStream(text.chunks(), reading).records(), reading, progress)
            return
        else:
            sheet = _text_sheet(text, reading)
        yield apoc_csv.read_export(sheet, reading) if apoc_csv.is_export(sheet) else sheet


def writable_format(path: Path, options: ReadOptions) -> str:
    """Returns the name of the file's format if corrections can be written back to it, or else ""."""
    if is_markdown(path):
        return MarkdownFile.origin
    reading = Reading(name_of(path), replace(options, skip_bad_records=True))
    with suppress(UserError), open_bytes(path, silent) as file:
        if not is_workbook(file) and _is_json(text := TextFile(file, reading, silent)):
            records = islice(JsonStream(text.chunks(), reading).records(), _RECORDS_TRIED)
            return MemoryServerFile.origin if any(map(memory_server.is_record, records)) else ""
    return ""


def document_of(path: Path, content: bytes, reading: Reading) -> Document:
    return (MarkdownFile if is_markdown(path) else MemoryServerFile)(content, reading)


def name_of(path: Path) -> str:
    return encodable(path.name)


def _is_json(text: TextFile) -> bool:
    start = next(filter(None, map(str.strip, text.chunks("Checking"))), "")
    if not start:
        raise UserError(f"{text.name} is empty, so there is nothing to import.")
    return bool(_JSON.match(re.sub(rf"^({FENCE}[a-z]*\s*|//.*\s*)+", "", start)))


def _text_sheet(text: TextFile, reading: Reading) -> Sheet:
    """Opens a text as a table. If it looks like another format, only a convincing header is accepted."""
    if known_as := _other_format(islice(text.lines("Checking"), LINES_SEARCHED)):
        with suppress(UnknownFormat):
            sheet = TextSheet(text, reading)
            is_headed = "claim" in sheet.columns and (len(sheet.columns) > 1 or not sheet.title)
            if is_headed or apoc_csv.is_export(sheet):
                return sheet
        raise UnknownFormat(reading.name, known_as=known_as)
    return TextSheet(text, reading)


def _other_format(start: Iterable[str]) -> str:
    """Names the unreadable format that these first lines show, in words that follow "is", or returns ""."""
    lines = [line for line in map(str.strip, start) if line]
    for name, pattern in _BY_A_LINE.items():
        if any(re.match(pattern, line[:1000]) for line in lines):
            return name
    for name, mark in (("YAML", _YAML), ("Markdown without .md at the end of its name", _MARKDOWN)):
        if sum(bool(mark.match(line)) for line in lines) > max(2, len(lines) / 2):
            return name
    return ""


def _by_dialect(
    rest: Iterator[JsonRecord], reading: Reading, progress: Progress
) -> Sheet | Iterator[Node | Link]:
    """Reads JSON in the dialect of its first recognised record. A marker or a version may come first."""
    tried: list[JsonRecord] = []
    for record in islice(rest, _RECORDS_TRIED):
        tried.append(record)
        if memory_server.is_record(record):
            return memory_server.read_memory(chain(tried, rest), reading)
        # A query's column may be called `nodes` too, so what is in a container is allowed to repeat.
        if apoc.is_record(record.value) and not record.member:
            return apoc.read_export(chain(tried, rest), reading)
        if query_rows.holds_records(record.value):
            return query_rows.read_rows(chain(tried, rest), reading)
        if record.is_listed and isinstance(record.value, dict) and any(map(is_claim_heading, record.value)):
            break
    return sheet_of_records(chain(tried, rest), reading, progress)
