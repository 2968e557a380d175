"""Reads each row of a table as a statement: one claim, and where it comes from."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from engramscope.importers import limits
from engramscope.importers.ids import comparable, minted_id, plain_number
from engramscope.importers.properties import Malformed
from engramscope.importers.reading import BadRecord, NeedsChoice, Reading, some_of
from engramscope.importers.table.columns import EXPORT_FIELDS, FIELDS, folded
from engramscope.importers.table.dates import When, certain_time, read_dates
from engramscope.importers.table.name_lists import (
    COMMAS,
    LIST_MARKS,
    bare_lists,
    names_in,
    spelled_list,
    split_sources,
)
from engramscope.importers.table.sheet import Row, Sheet
from engramscope.memory.cells import unguarded
from engramscope.memory.errors import UserError
from engramscope.memory.rating import CREDIBILITY_WORDS, LETTERS, RELIABILITY_WORDS
from engramscope.memory.values import Typed, Value
from engramscope.memory.vocabulary import Family, Kind
from engramscope.memory.wording import counted, listed, quoted

_BLANKS = frozenset({"-", "--", "–", "—", "?", "n/a", "n.a.", "#n/a", "null", "none", "nan", "\\n"})
# These could be somebody's name, so they are blank only where no name belongs.
_BLANK_VALUES = _BLANKS | {"na", "unknown", "tbd"}
# These are no claims. "Total" starts the footer of a sheet.
_NO_CLAIMS = frozenset({"-", "–", "—", "#n/a", "total", "total:", "totals", "grand total"})
_NAMING = ("source", "entities", "agent", "id", "contradicts")
_KINDS = {str(kind).lower(): kind for kind in Kind if kind.family is Family.CLAIM}
ID_ORIGIN = "table"
STATUSES = ("active", "superseded", "contested", "retracted", "withheld")
"""A claim's statuses run from the best to the worst."""
_QUOTED = re.compile(r'"(.*)"', re.DOTALL)
_NO_TEXT = re.compile(r"\[.*\]|\{.*\}|null|true|false|-?[\d.]*|-?\d[\d.,]*(?:[eE][+-]\d+)?", re.DOTALL)
_ROWS_SAMPLED = 200
Grades = tuple[int | None, int | None]
"""The first grade is the reliability, and the second the credibility."""

_RATING = re.compile(r"(?P<letter>[a-f])?[\s\-‐-―−/.,:_]*(?:0?(?P<digit>[1-6])(?:[.,]0+)?)?")
_WORDS: dict[str, Grades] = {
    **{words: (grade, None) for grade, words in enumerate(RELIABILITY_WORDS, 1)},
    **{words: (None, grade) for grade, words in enumerate(CREDIBILITY_WORDS, 1)},
    "confirmed by other sources": (None, 1),
    "cannot be judged": (None, None),
}
_EXPLAINED = re.compile(r"(?P<code>[a-f1-6])[\s\-‐-―:.=(]+(?P<words>[a-z ]+)\)?")
_DATES = "2026-04-13 or 2026-04-13 09:30+02:00"
_EXPECTED = {
    "rating": "a rating such as B2",
    "reliability": "a letter from A to F",
    "credibility": "a digit from 1 to 6",
    "date": f"a date such as {_DATES}",
    "kind": listed(list(_KINDS), "or"),
}


class Attribution(NamedTuple):
    """One source of a row, with its grades there. With neither name, the grades are the claim's."""

    source: str
    agent: str
    reliability: int | None
    credibility: int | None
    echoes: str | None = None
    """This is the id of another source of the row, of which this one is not independent."""

    @property
    def source_id(self) -> str | None:
        return _source_id(self.source, self.agent) if self.source or self.agent else None


@lru_cache(maxsize=4096)
def _source_id(source: str, agent: str) -> str:
    # Two spellings of one name must not corroborate each other. In an address, case matters.
    name = comparable(source if "://" in source else source.casefold())
    return minted_id("source", ID_ORIGIN, name, comparable(agent))


class Statement(NamedTuple):
    line: int
    claim: str
    attributions: list[Attribution]
    """This list is never empty: a row without a source has one attribution without a name."""
    kind: Kind | None
    when: When | None
    entities: list[str]
    id: str
    contradicts: str
    status: str
    others: dict[str, str]
    """This has the cells of the columns that match no field, by heading."""
    supersession: dict[str, Value | None]


class _Unexpected(Malformed):
    def __init__(self, field: str, cell: str) -> None:
        self.field, self.what = field, f"{field} {quoted(cell)}"
        self.fault = "cannot be read" if field == "date" else f"is not {_EXPECTED[field]}"
        super().__init__(f"its {self.what} is not {_EXPECTED[field]}")


def read_statements(sheet: Sheet, reading: Reading) -> Iterator[Statement]:
    _check_columns(sheet, reading)
    if sheet.title:
        reading.warnings.append(f"Above the header of {sheet.name}, {quoted(sheet.title)} was left out.")
    survey = _Survey(sheet, reading)
    for row in sheet.rows("Reading"):
        try:
            if statement := survey.statement(row):
                yield statement
        except Malformed as error:
            if isinstance(error, _Unexpected) and not reading.options.skip_bad_records:
                mend = f"write it like {_DATES}" if error.field == "date" else "correct it"
                raise BadRecord(
                    f"The {error.what} on {sheet.at(row.line)} of {sheet.name} {error.fault}",
                    f"{mend}, keep the column as text with --column {error.field}=, "
                    "or leave the row out with --skip-bad-records",
                    f"{mend}, set {error.field.capitalize()} to None, or skip bad records",
                ) from None
            reading.bad_record(sheet.place(row.line), error)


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


class _Survey:
    """Surveys the whole table first, to read each row by what only that shows, such as the order of dates."""

    def __init__(self, sheet: Sheet, reading: Reading) -> None:
        self._sheet, self._reading, self._is_export = sheet, reading, sheet.is_own_export
        self._warn = reading.warnings.append
        self._others = {n: name for n, name in enumerate(sheet.headings) if n not in sheet.columns.values()}
        self._is_quoted = not sheet.is_json and _is_from_browser(sheet)
        dates: dict[str, str] = {}
        sources: dict[tuple[str, str], None] = {}
        entities: dict[str, None] = {}
        short: list[int] = []
        for count, row in enumerate(sheet.rows("Checking"), 1):
            if count > limits.TABLE_ROWS:
                raise UserError(
                    f"{sheet.name} has more than the limit of {limits.TABLE_ROWS:,} rows; split it."
                )
            if len(row.cells) <= max(sheet.columns.values()):
                short.append(row.line)
            if (cells := self._fields(row))["claim"] and not any(row.cells[len(sheet.headings) :]):
                dates.setdefault(cells["date"], sheet.at(row.line))
                sources[cells["source"], cells["agent"]] = entities[cells["entities"]] = None
        if self._is_quoted:
            self._warn(
                f"The quotation marks that Neo4j Browser puts round every text were taken off {sheet.name}."
            )
        if short:
            self._warn(
                f"{sheet.name} has {counted(len(short), 'row')} with fewer cells than headings, first on "
                f"{sheet.at(short[0])}; the missing cells were read as empty."
            )
        self._entity_lists = {} if self._is_export else bare_lists(entities)
        marks = self._marks_between([cell for cell in entities if spelled_list(cell) is None])
        self._split_entities = marks.split
        self._sources = {} if self._is_export else self._split(list(sources))
        self._dates = read_dates(dates, reading)

    def _marks_between(self, entities: list[str]) -> re.Pattern[str]:
        if self._is_export or any(map(LIST_MARKS.search, entities)):
            return LIST_MARKS
        if example := next(filter(COMMAS.search, entities), None):
            self._warn(f"Entities in {self._sheet.name} such as {quoted(example)} were split at commas.")
        return COMMAS

    def _split(self, cells: list[tuple[str, str]]) -> dict[str, list[str]]:
        """Splits each source cell into names. `cells` has the source and the agent of each row."""
        split = split_sources(dict.fromkeys(cell for cell, _ in cells), self._reading)
        lists = {_source_id(cell, agent): cell for cell, agent in cells if split[cell] != [cell] and cell}
        # Release 0.1.0 took a list for one source. Its parts would corroborate it, or outlive it.
        for key in self._reading.earlier.nodes(lists) if self._reading.earlier else ():
            split[lists[key]] = [lists[key]]
            self._warn(f"{quoted(lists[key])} was imported as one source before, and stays one.")
        if example := next(
            (cell for cell, names in split.items() if len(names) > 1 and cell[0] != "["), None
        ):
            self._warn(f"Sources in {self._sheet.name} such as {quoted(example)} were read as several.")
        return split

    def _text(self, cell: str) -> str:
        if self._is_quoted and cell == "null":
            return ""
        if self._is_quoted and (inside := _QUOTED.fullmatch(cell)):
            return inside[1].replace('\\"', '"').strip()
        # In anybody else's table, two apostrophes may be meant as they are.
        if cell.startswith("'") and (self._is_export or not cell.startswith("''")):
            return unguarded(cell).strip()
        return cell

    def _fields(self, row: Row) -> dict[str, str]:
        cells = dict.fromkeys(FIELDS + EXPORT_FIELDS, "")
        for field, place in self._sheet.columns.items():
            cell = self._text(row.cells[place]) if place < len(row.cells) else ""
            blanks = _NO_CLAIMS if field == "claim" else _BLANKS if field in _NAMING else _BLANK_VALUES
            if cell.lower() not in blanks or (self._is_export and field in ("claim", *_NAMING)):
                cells[field] = cell
        return cells

    def statement(self, row: Row) -> Statement | None:
        """Returns None for a row without a claim, and raises Malformed for one that cannot be read."""
        sheet, cells = self._sheet, self._fields(row)
        if any(row.cells[len(sheet.headings) :]):
            raise Malformed(
                f"it has {len(row.cells):,} cells under {counted(len(sheet.headings), 'heading')} "
                "(put quotation marks round any text that holds the separator)"
            )
        if not cells["claim"]:
            held = quoted(", ".join(filter(None, row.cells)))
            self._reading.skipped.append(
                f"{sheet.place(row.line)} of {sheet.name} has no claim, so {held} was left out."
            )
            return None
        kind = _KINDS.get(folded(cells["kind"]).removesuffix("s"))
        if cells["kind"] and kind is None:
            raise _Unexpected("kind", cells["kind"])
        if cells["date"] and cells["date"] not in self._dates:
            raise _Unexpected("date", cells["date"])
        others = {
            self._others[n]: text
            for n, cell in enumerate(row.cells)
            if n in self._others and (text := self._text(cell))
        }
        status = folded(cells["status"])
        # Many a table has a status of its own, such as "open".
        if cells["status"] and status not in STATUSES:
            status, others[sheet.headings[sheet.columns["status"]]] = "", cells["status"]
        return Statement(
            row.line,
            cells["claim"],
            self._attributions(cells),
            kind,
            self._dates.get(cells["date"]),
            self._entity_lists.get(cells["entities"]) or names_in(cells["entities"], self._split_entities),
            cells["id"],
            cells["contradicts"],
            status,
            others,
            _supersession(cells, self._reading.stamp),
        )

    def _attributions(self, cells: dict[str, str]) -> list[Attribution]:
        if not cells["source_ratings"]:
            grades = _grades(cells)
            names = self._sources.get(cells["source"]) or names_in(cells["source"]) or [""]
            return [Attribution(name, cells["agent"], *grades) for name in names]
        ratings = names_in(cells["source_ratings"])
        fields = "source", "source_agents", "source_echoes"
        sources, agents, echoes = (_name_for_each(ratings, cells[field]) for field in fields)
        found = [
            Attribution(source, agent, *_grades({"rating": rating}))
            for source, agent, rating in zip(sources, agents, ratings, strict=True)
        ]
        ids = {str(place): each.source_id for place, each in enumerate(found, 1)}
        return [each._replace(echoes=ids.get(place)) for each, place in zip(found, echoes, strict=True)]


def _is_from_browser(sheet: Sheet) -> bool:
    """Tells whether every text column is in quotation marks. A table of quotations has only one such."""
    rows = list(islice(sheet.rows("Checking"), _ROWS_SAMPLED))

    def is_quoted(place: int) -> bool | None:
        texts = [
            cell for row in rows for cell in row.cells[place : place + 1] if not _NO_TEXT.fullmatch(cell)
        ]
        # Somebody may have added a few rows by hand.
        return 2 * sum(bool(_QUOTED.fullmatch(cell)) for cell in texts) > len(texts) if texts else None

    places = sheet.columns.values() if len(sheet.columns) > 1 else range(len(sheet.headings))
    return bool(is_quoted(sheet.columns["claim"])) and False not in map(is_quoted, places)


def _name_for_each(ratings: list[str], cell: str) -> list[str]:
    names = spelled_list(cell) or names_in(cell) or [""] * len(ratings)
    if len(names) != len(ratings):
        raise Malformed(f"it has {counted(len(ratings), 'source rating')} beside {quoted(cell)}")
    return names


def _supersession(cells: dict[str, str], stamp: Typed) -> dict[str, Value | None]:
    if not (cells["superseded_by"] or cells["valid_until"] or folded(cells["status"]) == "superseded"):
        return {}
    end = certain_time(cells["valid_until"])
    if cells["valid_until"] and not end:
        raise Malformed(f"its valid_until {quoted(cells['valid_until'])} is not {_EXPECTED['date']}")
    return {"superseded_by": cells["superseded_by"] or None, "superseded_at": stamp, "valid_until": end}


def _grades(cells: dict[str, str]) -> Grades:
    letters, digits = set(), set()
    for field in ("rating", "reliability", "credibility"):
        if cells.get(field):
            grades = _read_grades(cells[field])
            # A bare number under "rating" may well be stars, on which more is better.
            if grades is None or (any(grades) and not grades[field == "credibility"]):
                raise _Unexpected(field, cells[field])
            letters.add(grades[0])
            digits.add(grades[1])
    if len(letters - {None}) > 1 or len(digits - {None}) > 1:
        raise Malformed("its rating, reliability and credibility disagree")
    return next(filter(None, letters), None), next(filter(None, digits), None)


@lru_cache(maxsize=256)
def _read_grades(cell: str) -> Grades | None:
    """Returns None if the cell spells no grade."""
    text = " ".join(unicodedata.normalize("NFKC", cell[:100]).lower().split()).lstrip("'")
    if text in _WORDS:
        return _WORDS[text]
    if (explained := _EXPLAINED.fullmatch(text)) and explained["words"] in _WORDS:
        code, meaning = _read_grades(explained["code"]), _WORDS[explained["words"]]
        return code if meaning in (code, (None, None)) else None
    match = _RATING.fullmatch(plain_number(text))
    if not match or not text[:1].isalnum():
        return None
    letter, digit = match["letter"], match["digit"]
    return LETTERS.index(letter.upper()) + 1 if letter else None, int(digit) if digit else None
