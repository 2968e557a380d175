"""Reads a sheet of an Excel or OpenDocument workbook as a table."""

import io
import lzma
import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date
from functools import reduce
from typing import IO, NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from engramscope.importers import limits
from engramscope.importers.reading import NeedsChoice, Reading, some_of
from engramscope.importers.table.sheet import LINES_SEARCHED, Row, Sheet, header_among
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import one_line, quoted

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CELL = re.compile(rb"""(<(?:\w+:)?c(?=[\s/>]))(?:([^<>]*?\sr=["'])([A-Z]{1,3})([0-9]{1,7})\b)?""")
_FEW_CELLS, _MOST_BYTES = 200_000, 50 * 10**6


class Packed(NamedTuple):
    """Holds a workbook whose gaps may be closed, with the index that each row and column had originally."""

    file: IO[bytes]
    rows: Sequence[int] = range(2**32)
    columns: Sequence[int] = range(2**32)


def is_workbook(file: IO[bytes]) -> bool:
    """Checks only the container, so another ZIP or Office file passes too, and is refused when it is read."""
    file.seek(0)
    return file.read(4) in (_ZIP, _OLD_OFFICE)


def sheet_of_workbook(file: IO[bytes], reading: Reading, progress: Progress) -> Sheet:
    """Reads the chosen sheet or, with no choice, the only one that has a claim column."""
    sheets = {
        name: _as_sheet(rows, reading, progress) for name, rows in _read(file, reading, progress).items()
    }
    reading.sheets = list(sheets)
    if not sheets:
        raise UserError(f"{reading.name} is empty, so there is nothing to import.")
    if chosen := reading.options.sheet:
        names = [name for name in sheets if name.strip().casefold() == chosen.strip().casefold()]
        problem = f"{reading.name} has no sheet {quoted(chosen)} with anything in it"
    else:
        names = [name for name, sheet in sheets.items() if "claim" in sheet.columns] or list(sheets)
        problem = f"More than one sheet of {reading.name} could hold the claims"
    if len(names) != 1:
        remedy = f"it has {some_of(reading.sheets)}, so name one with --sheet NAME"
        raise NeedsChoice(problem, remedy, "choose the sheet")
    if len(sheets) > 1 and not chosen:
        others = some_of([name for name in sheets if name != names[0]])
        reading.warnings.append(f"The sheet {quoted(names[0])} of {reading.name} was read, and not {others}.")
    return sheets[names[0]]


def _read(file: IO[bytes], reading: Reading, progress: Progress) -> dict[str, list[Row]]:
    sheets, workbook = {}, Packed(file)
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > limits.TABLE_BYTES:
                    raise UserError(
                        f"Unpacked, {reading.name} is over the limit of {limits.TABLE_WORDS}; split it."
                    )
                workbook = _packed(archive) or workbook
        workbook.file.seek(0)
        with CalamineWorkbook.from_filelike(workbook.file) as book:
            for about in (each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet):
                progress(f"Reading {reading.name}", None)
                sheets[about.name] = _rows(book.get_sheet_by_name(about.name), workbook)
    except PasswordError:
        raise UserError(f"{reading.name} has a password; save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{reading.name} is an archive, a document or a damaged workbook ({one_line(str(error))}); "
            "unpack it, or save the sheet as CSV."
        ) from None
    return {name: rows for name, rows in sheets.items() if rows}


def _rows(sheet: CalamineSheet, workbook: Packed) -> list[Row]:
    top, left = sheet.start or (0, 0)
    grid = [[_spelled(value) for value in row] for row in sheet.to_python()]
    # A cell that is merged down over several rows holds for each of them.
    rows, columns = workbook.rows[top : top + len(grid)], workbook.columns[left : left + sheet.width]
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first in rows and column in columns:
            start, place = bisect_left(rows, first), bisect_left(columns, column)
            for cells in grid[start + 1 : bisect_right(rows, last)]:
                cells[place] = grid[start][place]
    return [Row(row + 1, cells) for row, cells in zip(rows, grid, strict=True) if any(cells)]


def _spelled(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value).replace("\r\n", "\n")


def _as_sheet(rows: list[Row], reading: Reading, progress: Progress) -> Sheet:
    place = header_among([row.cells for row in rows[:LINES_SEARCHED]], reading.options.columns)
    sheet = Sheet(rows[place:], reading, progress)
    sheet.title = " ".join(cell for row in rows[:place] for cell in row.cells if cell)
    return sheet


def _packed(archive: zipfile.ZipFile) -> Packed | None:
    """Closes the gaps in a sparse workbook, because calamine allocates every cell up to the farthest one."""
    members = archive.infolist()
    if sum(member.file_size for member in members) > _MOST_BYTES:
        return None
    try:
        parts = {member.filename: archive.read(member) for member in members}
    except (RuntimeError, EOFError, OSError, ValueError, zlib.error, lzma.LZMAError):
        return None  # calamine says what is wrong with it.
    sheets = {name: xml for name, xml in parts.items() if re.search(r"sheets/[^/]+\.xml$", name)}
    letters, digits = set[bytes](), set[bytes]()
    for cell in (cell for xml in sheets.values() for cell in _CELL.finditer(xml)):
        # A cell with no address lies next to the one before it, so nothing can be renumbered.
        if not cell[3]:
            return None
        letters.add(cell[3])
        digits.add(cell[4])
    rows, columns = sorted({int(each) - 1 for each in digits}), sorted(map(_column_number, letters))
    if not rows or (rows[-1] + 1) * (columns[-1] + 1) < max(_FEW_CELLS, 2 * len(rows) * len(columns)):
        return None
    new_rows = {row + 1: b"%d" % place for place, row in enumerate(rows, 1)}
    new_columns = {_column_name(column): _column_name(place) for place, column in enumerate(columns)}

    def renumbered(cell: re.Match[bytes]) -> bytes:
        return cell[1] + cell[2] + new_columns[cell[3]] + new_rows[int(cell[4])]

    with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name, part in parts.items():
            copy.writestr(name, _CELL.sub(renumbered, part) if name in sheets else part)
    return Packed(file, rows, columns)


def _column_number(name: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, name, 0) - 1


def _column_name(number: int) -> bytes:
    return (_column_name(number // 26 - 1) if number >= 26 else b"") + bytes([ord("A") + number % 26])
