"""Finds a table's header and rows and, if the table is text, its separator."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, takewhile
from typing import NamedTuple

from engramscope.importers import limits
from engramscope.importers.reading import Reading, UnknownFormat
from engramscope.importers.table.columns import apoc_heading, folded, match_columns, unique_headings
from engramscope.importers.text import FENCE, TextFile
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, in_batches

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\0"
"""No text holds this separator, so it reads each line as one cell."""
LINES_SEARCHED, _LONGEST_HEADER = 60, 200_000
_UNSEEN = " \t\n\xa0\u200b\u202f\u2060\ufeff\u3000"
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
    is_first: bool


def too_many_columns(what: str) -> UserError:
    return UserError(f"{what} has more than the limit of {limits.TABLE_COLUMNS:,} columns; remove some.")


class Sheet:
    """Holds a workbook's sheet or a JSON list in memory. The first of the given rows is the header."""

    def __init__(
        self, rows: list[Row], reading: Reading, progress: Progress, *, is_json: bool = False
    ) -> None:
        self._rows, self._reading, self.progress = rows[1:], reading, progress
        self.name, self.is_json, self._unit = reading.name, is_json, "record" if is_json else "row"
        self.title = ""
        """The title is whatever stands above the header."""
        self.header = [_trimmed(cell) for cell in rows[0].cells]
        self.headings = unique_headings(self.header)
        self.columns = match_columns(self.headings, reading.options.columns, is_json=is_json)
        self.is_own_export = "source_ratings" in self.columns

    def at(self, line: int) -> str:
        return f"{self._unit} {line:,}"

    def place(self, line: int) -> str:
        return self.at(line).capitalize()

    def rows(self, verb: str) -> Iterator[Row]:
        """Yields the rows that hold something. They may be shorter or longer than the header."""
        header = [folded(cell) for cell in self.header]
        for line, found in self._all_rows(verb):
            cells = list(map(_trimmed, found))
            if not any(cells) or (cells[0] == FENCE and not any(cells[1:])):
                continue
            # Tables that were joined end to end repeat their header. The shortest cell tells soonest.
            if folded(min(cells, key=len)) not in header or list(map(folded, cells)) != header:
                yield Row(line, cells)

    def _all_rows(self, verb: str) -> Iterator[Row]:
        for batch in in_batches(self._rows, f"{verb} {self.name}", self.progress):
            yield from batch


class TextSheet(Sheet):
    """Holds only the header, and reads the other rows from the file each time."""

    def __init__(self, text: TextFile, reading: Reading) -> None:
        lines = list(islice(text.lines("Checking"), LINES_SEARCHED))
        start = list(takewhile(lambda line: len(line) < _LONGEST_HEADER, lines))
        rows = (row for separator in (_ONE_COLUMN, *_SEPARATORS) for row in _candidates(start, separator))
        header = _named_header(rows, reading.options.columns) or _first_full_row(start)
        if header is None:
            is_too_wide = any(
                line.count(mark) >= limits.TABLE_COLUMNS for line in lines[:3] for mark in _SEPARATORS
            )
            raise too_many_columns(text.name) if is_too_wide else UnknownFormat(text.name)
        if text.size > limits.TABLE_BYTES:
            raise UserError(f"{text.name} is larger than the limit of {limits.TABLE_WORDS}; split it.")
        super().__init__([Row(header.line, header.cells)], reading, text.progress)
        self._text, self._header, self._unit = text, header, "line"
        above = (line.strip(_UNSEEN + _SEPARATORS + '"') for line in start[: header.line - 1])
        # Excel's hint at the separator is no title.
        self.title = " ".join(line for line in above if line and line.lower() != "sep=")

    def _all_rows(self, verb: str) -> Iterator[Row]:
        rest = islice(self._text.lines(verb), self._header.line, None)
        line, length = self._header.line + 1, 0
        taken: list[str] = []
        again: deque[str] = deque()

        def lines() -> Iterator[str]:
            nonlocal length
            while text := again.popleft() if again else next(rest, ""):
                taken.append(text)
                length += len(text)
                yield self._checked(text, line, length)

        reader = _reader(lines(), self._header.separator, strict=True)
        while True:
            taken.clear()
            length = 0
            try:
                cells = next(reader, None)
            except csv.Error as error:
                too_long = f"a cell is longer than the limit of {limits.TEXT_CHARACTERS:,} characters"
                quotes = "its quotation marks do not pair up (close the cell, and double any mark inside it)"
                self._reading.bad_record(self.place(line), too_long if "limit" in str(error) else quotes)
                # A quotation mark that is never closed has swallowed the good rows after it.
                again.extendleft(reversed(taken[1:]))
                reader, line = _reader(lines(), self._header.separator, strict=True), line + 1
                continue
            if cells is None:
                return
            if len(cells) > limits.TABLE_COLUMNS:
                raise too_many_columns(f"{self.place(line)} of {self.name}")
            yield Row(line, cells)
            line += len(taken)

    def _checked(self, text: str, line: int, row_length: int) -> str:
        if row_length > limits.RECORD_CHARACTERS:
            limit = f"the limit of {limits.RECORD_CHARACTERS:,} characters"
            raise UserError(f"At line {line:,} of {self.name}, a row is longer than {limit}; split it.")
        return _unpadded(text, self._header.separator) if '" ' in text else text


def _unpadded(line: str, separator: str) -> str:
    """Removes the spaces between a closing quote and the separator, if the line is a whole row."""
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
    """Reads each line's row afresh, so that a stray quote in a title does no harm."""
    is_first = True
    for place in range(len(lines)):
        reader = _reader(lines[place : place + 3], separator)
        cells = [_trimmed(cell) for cell in next(reader, [])]
        if any(cells) and len(cells) <= limits.TABLE_COLUMNS:
            yield _Header(place + reader.line_num, separator, cells, is_first)  # type: ignore[attr-defined]
            is_first = False


def header_among(rows: list[list[str]], chosen: Mapping[str, str]) -> int:
    """Finds the header's index among a workbook's first rows. With no known heading, the fullest wins."""
    candidates = [
        _Header(place, "", [_trimmed(cell) for cell in cells], not place) for place, cells in enumerate(rows)
    ]
    return (
        _named_header(candidates, chosen) or max(candidates, key=lambda row: sum(map(bool, row.cells)))
    ).line


def _named_header(rows: Iterable[_Header], chosen: Mapping[str, str]) -> _Header | None:
    """Finds the row that names the most fields."""
    best, most = None, (0, 0)
    for row in rows:
        fields = {*match_columns(row.cells, chosen), *filter(None, map(apoc_heading, row.cells))}
        filled = sum(map(bool, row.cells))
        if row.separator == _ONE_COLUMN and any(mark in row.cells[0] for mark in _SEPARATORS):
            continue
        # In prose a lone "Text" or "# Claims" is a heading, and "Source: x" no table either.
        is_bare = row.cells[0].lower() == "claim" or (row.is_first and row.cells[0][:1].isalpha())
        is_header = len(fields) > 1 or ("claim" in fields and (len(row.cells) > 1 or is_bare))
        if is_header and (len(fields), filled) > most:
            best, most = row, (len(fields), filled)
    return best


def _first_full_row(lines: list[str]) -> _Header | None:
    """Finds the header where no heading is known. Nearly every row must be as wide as it."""
    best = None
    for separator in _SEPARATORS:
        rows = list(_candidates(lines, separator))
        widths = Counter(len(row.cells) for row in rows)
        for width, count in widths.most_common(1):
            if width > (len(best.cells) if best else 1) and count >= max(2, 0.7 * len(rows)):
                full = [row for row in rows if len(row.cells) == width]
                best = next((row for row in full[:10] if sum(map(bool, row.cells)) > max(1, width / 2)), best)
    return best
