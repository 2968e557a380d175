"""Finds a table's separator and its header, and reads the rows below."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile
from typing import NamedTuple

from engramscope.importers import limits
from engramscope.importers.reading import Reading, UnknownFormat
from engramscope.importers.table.columns import folded, match_columns, unique_headings
from engramscope.importers.text import TextFile
from engramscope.memory.errors import UserError

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\0"
"""A separator that no text holds."""
_LINES_SEARCHED, _LONGEST_HEADER = 60, 200_000
_UNSEEN = " \t\n\xa0\u200b\u202f\u2060\ufeff\u3000"
_TOO_WIDE = f"it has more than the limit of {limits.TABLE_COLUMNS:,} columns"
_FORCED_TEXT = re.compile(r'="(.*)"', re.DOTALL)

# The module has one limit for the whole process. A quote that is never closed runs into it.
csv.field_size_limit(limits.TEXT_CHARACTERS)


class Row(NamedTuple):
    line: int
    cells: list[str]


class _Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]


class Sheet:
    def __init__(self, text: TextFile, reading: Reading) -> None:
        self._text, self.name, self.progress = text, text.name, text.progress
        lines = islice(text.lines("Checking"), _LINES_SEARCHED)
        self._start = list(takewhile(lambda line: len(line) < _LONGEST_HEADER, lines))
        header = _named_header(self._start, reading.options.columns) or _first_full_row(self._start)
        if header is None:
            raise UnknownFormat(text.name)
        if text.size > limits.TABLE_BYTES:
            limit = f"{limits.TABLE_BYTES // 10**6} MB"
            raise UserError(f"{text.name} is larger than the limit of {limit} for a table; split it.")
        self._header = header
        self.headings = unique_headings(header.cells)
        self.columns = match_columns(self.headings, reading.options.columns)

    @property
    def title(self) -> str:
        """Whatever stands above the header, other than Excel's hint at the separator."""
        above = (line.strip(_UNSEEN + _SEPARATORS + '"') for line in self._start[: self._header.line - 1])
        return " ".join(line for line in above if line and line.lower() != "sep=")

    def rows(self, verb: str) -> Iterator[Row]:
        """Those that hold something. They may be shorter or longer than the header."""
        header = [folded(cell) for cell in self._header.cells]
        line = self._header.line + 1
        length = 0

        def checked() -> Iterator[str]:
            nonlocal length
            for text in islice(self._text.lines(verb), self._header.line, None):
                length += len(text)
                yield self._checked(text, line, length)

        reader = _reader(checked(), self._header.separator, strict=True)
        try:
            for cells in reader:
                length = 0
                if len(cells) > limits.TABLE_COLUMNS:
                    raise self.unreadable(line, _TOO_WIDE)
                cells = [_trimmed(cell) for cell in cells]
                # Tables that were joined end to end repeat their header.
                if any(cells) and not (folded(cells[0]) == header[0] and list(map(folded, cells)) == header):
                    yield Row(line, cells)
                line = self._header.line + reader.line_num + 1  # type: ignore[attr-defined]
        except csv.Error as error:
            too_long = f"a cell is longer than the limit of {limits.TEXT_CHARACTERS:,} characters"
            quotes = "its quotation marks do not pair up; close the cell, and double any mark inside it"
            raise self.unreadable(line, too_long if "limit" in str(error) else quotes) from None

    def unreadable(self, line: int, cause: str) -> UserError:
        return UserError(f"Line {line:,} of {self.name} cannot be read, because {cause}.")

    def _checked(self, text: str, line: int, row_length: int) -> str:
        if row_length > limits.RECORD_CHARACTERS:
            raise self.unreadable(
                line, f"its row is longer than the limit of {limits.RECORD_CHARACTERS:,} characters"
            )
        return _unpadded(text, self._header.separator) if '" ' in text else text


def _unpadded(line: str, separator: str) -> str:
    """Without the spaces between a closing quote and the separator, if the line is a whole row."""
    cell = re.compile(f' *(?:("(?:[^"]|"")*+") *|((?!")[^{separator}\n]*+))([{separator}]|\n?\\Z)')
    parts, at = [], 0
    while match := cell.match(line, at):
        parts += [match[1] or match[2], match[3]]
        # A row that is too wide is about to be refused, so the rest of it is not needed.
        if match[3] != separator or len(parts) > 2 * limits.TABLE_COLUMNS:
            return "".join(parts)
        at = match.end()
    return line


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _trimmed(cell: str) -> str:
    cell = cell.strip(_UNSEEN).strip()
    forced = _FORCED_TEXT.fullmatch(cell) if cell.startswith("=") else None
    return forced[1].strip() if forced else cell


def _candidates(lines: list[str], separator: str) -> Iterator[_Header]:
    """Each line's row, read afresh, so that a stray quote in a title does no harm."""
    for place in range(len(lines)):
        reader = _reader(lines[place : place + 3], separator)
        cells = [_trimmed(cell) for cell in next(reader, [])]
        if any(cells) and len(cells) <= limits.TABLE_COLUMNS:
            yield _Header(place + reader.line_num, separator, cells)  # type: ignore[attr-defined]


def _named_header(lines: list[str], chosen: Mapping[str, str]) -> _Header | None:
    """The row that names the most fields."""
    best, most = None, (0, 0)
    for separator in (_ONE_COLUMN, *_SEPARATORS):
        for place, row in enumerate(_candidates(lines, separator)):
            fields = match_columns(row.cells, chosen)
            filled = sum(map(bool, row.cells))
            if separator == _ONE_COLUMN and any(mark in row.cells[0] for mark in _SEPARATORS):
                continue
            # In prose a lone "Text" or "# Claims" is a heading, and "Source: x" no table either.
            is_bare = row.cells[0].lower() == "claim" or (not place and row.cells[0][:1].isalpha())
            is_header = len(fields) > 1 or ("claim" in fields and (len(row.cells) > 1 or is_bare))
            if is_header and (len(fields), filled) > most:
                best, most = row, (len(fields), filled)
    return best


def _first_full_row(lines: list[str]) -> _Header | None:
    """For a table whose headings are all unknown: nearly every row must be as wide as this one."""
    best = None
    for separator in _SEPARATORS:
        rows = list(_candidates(lines, separator))
        widths = Counter(len(row.cells) for row in rows)
        for width, count in widths.most_common(1):
            if width > (len(best.cells) if best else 1) and count >= max(2, 0.7 * len(rows)):
                full = [row for row in rows if len(row.cells) == width]
                best = next((row for row in full[:10] if sum(map(bool, row.cells)) > max(1, width / 2)), best)
    return best
