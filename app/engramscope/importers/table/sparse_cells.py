"""Closes the gaps in an Excel workbook, because calamine allocates every cell up to the farthest one."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Sequence
from functools import reduce
from typing import IO, NamedTuple

_CELL = re.compile(rb"""(<(?:\w+:)?c(?=[\s/>]))(?:([^<>]*?\sr=["'])([A-Z]{1,3})([0-9]{1,7})\b)?""")
_FEW_CELLS, _MOST_BYTES = 200_000, 50 * 10**6


class Packed(NamedTuple):
    """A workbook, with the number from 0 that each of its rows and columns had in the user's."""

    file: IO[bytes]
    rows: Sequence[int] = range(2**32)
    columns: Sequence[int] = range(2**32)


def packed(archive: zipfile.ZipFile) -> Packed | None:
    """The workbook without its unused rows and columns, if those are most of it."""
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
