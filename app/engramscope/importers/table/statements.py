"""Each row of a table as what it states: one claim, from one source."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engramscope.importers import limits
from engramscope.importers.reading import DateOrder, NeedsChoice, Reading, some_of
from engramscope.importers.table.columns import FIELDS, folded
from engramscope.importers.table.date_order import settle_order
from engramscope.importers.table.dates import When, read_date
from engramscope.importers.table.sheet import Row, Sheet
from engramscope.memory.errors import UserError
from engramscope.memory.rating import CREDIBILITY_WORDS, LETTERS, RELIABILITY_WORDS
from engramscope.memory.vocabulary import Family, Kind
from engramscope.memory.wording import counted, listed, quoted

_BLANKS = frozenset({"-", "--", "–", "—", "?", "n/a", "n.a.", "#n/a", "null", "none", "nan", "\\n"})
# These could be somebody's name, so they are blank only where no name belongs.
_BLANK_VALUES = _BLANKS | {"na", "unknown", "tbd"}
# A sheet's footer, and the fence round a table that was copied from a chat.
_NO_CLAIMS = frozenset({"-", "–", "—", "#n/a", "total", "total:", "totals", "grand total", "```"})
_NAMING = ("source", "entities", "agent", "id", "contradicts")
_KINDS = {str(kind).lower(): kind for kind in Kind if kind.family is Family.CLAIM}
_LIST_MARKS = re.compile(r"[;|\n]")
_COMMAS = re.compile(r",(?!\s*(?:inc|ltd|llc|llp|plc|co|corp|jr|sr|s\.a)\b\.?\s*(?:,|$))", re.IGNORECASE)
_EXPECTED = {
    "rating": "a rating such as B2",
    "reliability": "a letter from A to F",
    "credibility": "a digit from 1 to 6",
    "kind": listed(list(_KINDS), "or"),
}
Grades = tuple[int | None, int | None]
"""Reliability and credibility."""

_RATING = re.compile(r"(?P<letter>[a-f])?[\s\-‐-―−/.,:_]*(?:0?(?P<digit>[1-6])(?:[.,]0+)?)?")
_WORDS: dict[str, Grades] = {
    **{words: (grade, None) for grade, words in enumerate(RELIABILITY_WORDS, 1)},
    **{words: (None, grade) for grade, words in enumerate(CREDIBILITY_WORDS, 1)},
    "confirmed by other sources": (None, 1),
    "cannot be judged": (None, None),
}
_EXPLAINED = re.compile(r"(?P<code>[a-f1-6])[\s\-‐-―:.=(]+(?P<words>[a-z ]+)\)?")


class Statement(NamedTuple):
    line: int
    claim: str
    source: str
    reliability: int | None
    credibility: int | None
    kind: Kind | None
    when: When | None
    entities: list[str]
    agent: str
    id: str
    contradicts: str
    others: dict[str, str]
    """The cells of the columns that are no field, by heading."""


def read_statements(sheet: Sheet, reading: Reading) -> Iterator[Statement]:
    _check_columns(sheet, reading)
    if sheet.title:
        reading.warnings.append(f"Above the header of {sheet.name}, {quoted(sheet.title)} was left out.")
    order, entity_marks = _survey(sheet, reading)
    others = {place: name for place, name in enumerate(sheet.headings) if place not in sheet.columns.values()}
    for row in sheet.rows("Reading"):
        cells = _fields(row, sheet)
        if not cells["claim"]:
            held = quoted(", ".join(filter(None, row.cells)))
            reading.skipped.append(f"Line {row.line:,} of {sheet.name} has no claim, so {held} was left out.")
            continue
        kind = _KINDS.get(folded(cells["kind"]).removesuffix("s"))
        if cells["kind"] and kind is None:
            raise _unexpected("kind", cells["kind"], row, sheet)
        yield Statement(
            row.line,
            cells["claim"],
            cells["source"],
            *_grades(cells, row, sheet),
            kind,
            read_date(cells["date"]).by_order[order] if cells["date"] else None,
            [name for part in entity_marks.split(cells["entities"]) if (name := part.strip())],
            cells["agent"],
            cells["id"],
            cells["contradicts"],
            {others[place]: cell for place, cell in enumerate(row.cells) if cell and place in others},
        )


def _check_columns(sheet: Sheet, reading: Reading) -> None:
    has = f"its columns are {some_of(sheet.headings)}"
    for field, heading in reading.options.columns.items():
        if field not in FIELDS:
            raise UserError(f"A table has no field {quoted(field)}; use {listed(FIELDS, 'or')}.")
        if heading and field not in sheet.columns:
            raise UserError(f"{sheet.name} has no column {quoted(heading)}; {has}.")
    if "claim" not in sheet.columns:
        raise NeedsChoice(
            f"No column of {sheet.name} is headed “claim”",
            f"{has}, so name one with --column claim=HEADING",
            "choose the column that holds the claims",
        )


def _fields(row: Row, sheet: Sheet) -> dict[str, str]:
    cells = dict.fromkeys(FIELDS, "")
    for field, place in sheet.columns.items():
        cell = row.cells[place] if place < len(row.cells) else ""
        blanks = _NO_CLAIMS if field == "claim" else _BLANKS if field in _NAMING else _BLANK_VALUES
        if cell.lower() not in blanks:
            cells[field] = cell
    return cells


def _survey(sheet: Sheet, reading: Reading) -> tuple[DateOrder, re.Pattern[str]]:
    """What only the whole table can say: the order of its dates, and what separates its entities."""
    dates: dict[str, int] = {}
    short: list[int] = []
    width, has_marks, split_at_comma = len(sheet.headings), False, ""
    for count, row in enumerate(sheet.rows("Checking"), 1):
        if count > limits.TABLE_ROWS:
            raise UserError(f"{sheet.name} has more than the limit of {limits.TABLE_ROWS:,} rows; split it.")
        if any(row.cells[width:]):
            raise sheet.unreadable(
                row.line,
                f"it has {len(row.cells):,} cells under {counted(width, 'heading')}; "
                "put quotation marks round any text that holds the separator",
            )
        if len(row.cells) <= max(sheet.columns.values()):
            short.append(row.line)
        cells = _fields(row, sheet)
        if cells["date"] and cells["claim"]:
            dates.setdefault(cells["date"], row.line)
        has_marks = has_marks or bool(_LIST_MARKS.search(cells["entities"]))
        split_at_comma = split_at_comma or (cells["entities"] if _COMMAS.search(cells["entities"]) else "")
    if short:
        reading.warnings.append(
            f"{sheet.name} has {counted(len(short), 'row')} with fewer cells than headings, first on line "
            f"{short[0]:,}; the missing cells were read as empty."
        )
    if split_at_comma and not has_marks:
        reading.warnings.append(
            f"Entities in {sheet.name} such as {quoted(split_at_comma)} were split at commas."
        )
    return settle_order(dates, reading), _LIST_MARKS if has_marks else _COMMAS


def _grades(cells: dict[str, str], row: Row, sheet: Sheet) -> Grades:
    letters, digits = set(), set()
    for field in ("rating", "reliability", "credibility"):
        if cells[field]:
            grades = read_grades(cells[field])
            # A bare number under "rating" may well be stars, on which more is better.
            if grades is None or (any(grades) and not grades[field == "credibility"]):
                raise _unexpected(field, cells[field], row, sheet)
            letters.add(grades[0])
            digits.add(grades[1])
    if len(letters - {None}) > 1 or len(digits - {None}) > 1:
        raise sheet.unreadable(row.line, "its rating, reliability and credibility disagree; correct one")
    return next(filter(None, letters), None), next(filter(None, digits), None)


def _unexpected(field: str, cell: str, row: Row, sheet: Sheet) -> NeedsChoice:
    return NeedsChoice(
        f"The {field} {quoted(cell)} on line {row.line:,} of {sheet.name} is not {_EXPECTED[field]}",
        f"correct it, or keep the column as text with --column {field}=",
        f"correct it, or set {field.capitalize()} to None",
    )


@lru_cache(maxsize=256)
def read_grades(cell: str) -> Grades | None:
    """None if the cell spells no grade."""
    text = " ".join(unicodedata.normalize("NFKC", cell[:100]).lower().split()).lstrip("'")
    if text in _WORDS:
        return _WORDS[text]
    if (explained := _EXPLAINED.fullmatch(text)) and explained["words"] in _WORDS:
        code, meaning = read_grades(explained["code"]), _WORDS[explained["words"]]
        return code if meaning in (code, (None, None)) else None
    match = _RATING.fullmatch(text)
    if not match or not text[:1].isalnum():
        return None
    letter, digit = match["letter"], match["digit"]
    return LETTERS.index(letter.upper()) + 1 if letter else None, int(digit) if digit else None
