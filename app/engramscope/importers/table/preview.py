"""Shows how a table would be read, for the user to check before anything is written."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from engramscope.analysis.rated import RatedGraph
from engramscope.importers.files import name_of, open_file
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.importers.table.claims import TableRecords
from engramscope.importers.table.joining import claims_among
from engramscope.importers.table.sheet import Sheet
from engramscope.importers.table.statements import Statement, read_statements
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType

ROWS_SHOWN = 50


@dataclass
class TablePreview:
    headings: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    cells: list[list[str]] = field(default_factory=list)
    """`cells` has the first rows as they stand in the file, and `statements` as they are understood."""
    statements: list[Statement] = field(default_factory=list)
    ratings: dict[int, str] = field(default_factory=dict)
    """This has the rating that each of those rows gets when the table is opened by itself, by line."""
    nodes: Counter[Family] = field(default_factory=Counter)
    contradictions: int = 0
    notes: list[str] = field(default_factory=list)
    problem: UserError | None = None
    """This says why the table cannot be read with these options."""


def preview_table(path: Path, options: ReadOptions, progress: Progress = silent) -> TablePreview:
    """Reads the whole table, so that a problem in its last row shows too."""
    reading, preview = Reading(name_of(path), options), TablePreview()
    try:
        with open_file(path, reading, progress) as sheet:
            if isinstance(sheet, Sheet):
                _fill(preview, sheet, reading)
            else:
                reading.warnings.append(f"{reading.name} is a graph, so it has no columns to choose.")
    except Cancelled:
        raise
    except UserError as error:
        preview.problem = error
    preview.sheets, preview.notes = reading.sheets, [*reading.skipped, *reading.warnings]
    return preview


def _fill(preview: TablePreview, sheet: Sheet, reading: Reading) -> None:
    preview.headings, preview.columns = sheet.headings, sheet.columns
    preview.cells.extend(row.cells for row in islice(sheet.rows("Checking"), ROWS_SHOWN))
    statements = list(read_statements(sheet, reading))
    preview.statements = statements[:ROWS_SHOWN]
    nodes, links = [], []
    for record in TableRecords(statements, sheet, reading).records():
        if isinstance(record, Node):
            preview.nodes[record.family] += 1
            nodes.append(record)
        elif record.type is not LinkType.CONCERNS:
            preview.contradictions += record.type is LinkType.CONTRADICTS
            links.append(record)
    sheet.progress("Rating", None)
    rated = RatedGraph.of(Graph.build(nodes, links))
    for _, rows in claims_among(statements, is_export=sheet.is_own_export):
        if rows[0].line > preview.statements[-1].line:
            break
        place = rated.graph.rows.get(str(rows[0].line))
        grade = "" if place is None else rated.grade(place)
        preview.ratings.update((row.line, grade) for row in rows)
