"""How a table would be read, for the user to check before anything is written."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from engramscope.importers.files import is_json, name_of
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.importers.table.claims import join_statements
from engramscope.importers.table.sheet import Sheet
from engramscope.importers.table.statements import Statement, read_statements
from engramscope.importers.text import open_text
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType

ROWS_SHOWN = 50


@dataclass
class TablePreview:
    headings: list[str]
    columns: dict[str, int]
    """The column of each field that has one."""
    cells: list[list[str]] = field(default_factory=list)
    """The first rows as they stand in the file."""
    statements: list[Statement] = field(default_factory=list)
    """The first rows as they are understood."""
    nodes: Counter[Family] = field(default_factory=Counter)
    contradictions: int = 0
    notes: list[str] = field(default_factory=list)
    problem: UserError | None = None
    """Why the table cannot be read with these options."""


def preview_table(path: Path, options: ReadOptions, progress: Progress = silent) -> TablePreview:
    """The whole table is read, so that a problem in its last row shows too."""
    reading = Reading(name_of(path), options)
    with open_text(path, reading, progress) as text:
        if is_json(text):
            return TablePreview([], {}, notes=[f"{reading.name} is JSON, so it has no columns to choose."])
        sheet = Sheet(text, reading)
        preview = TablePreview(sheet.headings, sheet.columns)
        try:
            preview.cells.extend(row.cells for row in islice(sheet.rows("Checking"), ROWS_SHOWN))
            statements = list(read_statements(sheet, reading))
            preview.statements = statements[:ROWS_SHOWN]
            for record in join_statements(statements, sheet, reading):
                if isinstance(record, Node):
                    preview.nodes[record.family] += 1
                else:
                    preview.contradictions += record.type is LinkType.CONTRADICTS
        except Cancelled:
            raise
        except UserError as error:
            preview.problem = error
    preview.notes = [*reading.skipped, *reading.warnings]
    return preview
