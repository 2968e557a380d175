"""Joins a table's statements into claims, sources, entities and contradictions."""

import re
from collections.abc import Iterable, Iterator

from engramscope.importers.ids import comparable, minted_id
from engramscope.importers.reading import Reading, some_of
from engramscope.importers.table.sheet import Sheet
from engramscope.importers.table.statements import Statement, read_statements
from engramscope.memory.errors import UserError
from engramscope.memory.mint import Mint
from engramscope.memory.own_cells import OTHER_COLUMN
from engramscope.memory.rating import UNJUDGED, Rating, letter_of
from engramscope.memory.records import Link, Node
from engramscope.memory.times import epoch
from engramscope.memory.values import Value
from engramscope.memory.vocabulary import Kind, LinkType, Resolution
from engramscope.memory.wording import listed, quoted

_ORIGIN = "table"
_REFERENCE_MARKS = (re.compile(r"[;|\n]"), re.compile(r"[;|\n,]"), re.compile(r"[;|,\s]"))


def read_claims(sheet: Sheet, reading: Reading) -> Iterator[Node | Link]:
    return join_statements(read_statements(sheet, reading), sheet, reading)


def join_statements(statements: Iterable[Statement], sheet: Sheet, reading: Reading) -> Iterator[Node | Link]:
    table = _Table(sheet, reading)
    for statement in statements:
        table.add(statement)
    yield from table.records()


def _source_id(row: Statement) -> str | None:
    if not (row.source or row.agent):
        return None
    # Two spellings of one name must not corroborate each other. In an address, case matters.
    name = comparable(row.source if "://" in row.source else row.source.casefold())
    return minted_id("source", _ORIGIN, name, comparable(row.agent))


class _Table:
    def __init__(self, sheet: Sheet, reading: Reading) -> None:
        self._sheet, self._reading, self._mint = sheet, reading, Mint(reading.stamp)
        self._claims: dict[str, list[Statement]] = {}
        self._sources: dict[str, list[Statement]] = {}
        self._by_id: dict[str, tuple[str, int]] = {}
        self._entities: set[str] = set()
        self._kept_columns: dict[str, None] = {}

    def add(self, row: Statement) -> None:
        text = comparable(row.claim)
        self._claims.setdefault(text, []).append(row)
        if source := _source_id(row):
            self._sources.setdefault(source, []).append(row)
        if row.id and (first := self._by_id.setdefault(row.id, (text, row.line)))[0] != text:
            cause = f"line {first[1]:,} has the id {quoted(row.id)} for another claim; change one of them"
            raise self._sheet.unreadable(row.line, cause)
        self._kept_columns.update(dict.fromkeys(row.others))

    def records(self) -> Iterator[Node | Link]:
        name = self._sheet.name
        if not self._claims:
            raise UserError(f"{name} has no claim under its header, so there is nothing to import.")
        if self._kept_columns:
            self._warn(
                f"What {name} has under {some_of(list(self._kept_columns))} is kept as text on each claim."
            )
        yield from (self._source(key, rows) for key, rows in self._sources.items())
        keys = {
            text: next((row.id for row in rows if row.id), None) or minted_id("claim", _ORIGIN, text)
            for text, rows in self._claims.items()
        }
        # A claim goes by its line, which an id from the table cannot be mistaken for.
        for place, (text, rows) in enumerate(self._claims.items()):
            if not place % 1000:
                self._sheet.progress(f"Importing {name}", place / len(keys))
            claim = self._claim(keys[text], rows)
            yield Node(str(rows[0].line), claim.labels, claim.properties)
            yield from self._links(str(rows[0].line), rows)
        yield from self._contradictions()

    def _warn(self, sentence: str) -> None:
        self._reading.warnings.append(sentence)

    def _source(self, key: str, rows: list[Statement]) -> Node:
        first = rows[0]
        lines = {row.reliability: row.line for row in reversed(rows) if row.reliability}
        worst = max(lines.keys() - {UNJUDGED}, default=UNJUDGED)
        if len(lines) > 1:
            given = listed([f"{letter_of(grade)} on line {lines[grade]:,}" for grade in sorted(lines)])
            self._warn(
                f"The source {quoted(first.source or first.agent)} is rated {given} of {self._sheet.name}; "
                f"a source has one letter, so it has {letter_of(worst)}."
            )
        # As `ref`, so that one source which several agents brought counts once.
        return self._mint.node(
            key,
            Kind.SOURCE,
            type=_ORIGIN,
            reliability=letter_of(worst),
            ref=first.source or None,
            agent_id=first.agent or None,
        )

    def _claim(self, key: str, rows: list[Statement]) -> Node:
        kinds = list(dict.fromkeys(row.kind for row in rows if row.kind is not None)) or [Kind.FACT]
        about = f"The claim on line {rows[0].line:,} of {self._sheet.name}"
        if len(kinds) > 1:
            self._warn(f"{about} is given as {listed([str(kind) for kind in kinds])}; it has the first.")
        more: dict[str, Value | None] = {**self._times(kinds[0], rows, about), **_other_cells(rows)}
        if other_ids := list(dict.fromkeys(row.id for row in rows if row.id not in ("", key))):
            self._warn(f"{about} also has the id {some_of(other_ids)}; it goes by {quoted(key)}.")
            more["other_ids"] = other_ids
        unsourced = [row for row in rows if not (row.source or row.agent)]
        if rated := [row for row in unsourced if row.reliability or row.credibility]:
            ratings = [str(Rating(row.reliability or UNJUDGED, row.credibility or UNJUDGED)) for row in rated]
            more["confidence"] = ratings[0]
            if len(unsourced) < len(rows) or len(set(ratings)) > 1:
                self._warn(f"{about} is rated on other rows too, so a rating with no source does not count.")
        return self._mint.node(key, kinds[0], content=rows[0].claim, **more)

    def _times(self, kind: Kind, rows: list[Statement], about: str) -> dict[str, Value | None]:
        dates = list(dict.fromkeys(row.when for row in rows if row.when))
        when = min(dates, key=lambda each: epoch(each.time), default=None)
        # Sources may well report a fact on different days, and their links keep those.
        if len(dates) > 1 and (kind is not Kind.FACT or not all(row.source or row.agent for row in rows)):
            self._warn(f"{about} has several dates; it has the earliest.")
        time = when.time if when else self._reading.stamp
        if kind.is_temporal:
            return {"occurred_at": time, "temporal_precision": when.precision if when else "unknown"}
        return {"observed_at" if kind is Kind.OBSERVATION else "ingested_at": time}

    def _links(self, claim: str, rows: list[Statement]) -> Iterator[Node | Link]:
        for source, digit, when in dict.fromkeys(
            (_source_id(row), row.credibility, row.when) for row in rows
        ):
            if source:
                yield self._mint.sourcing(claim, source, digit or UNJUDGED, when.time if when else None)
        names = (name for row in reversed(rows) for name in row.entities)
        for key, name in {
            minted_id("entity", _ORIGIN, comparable(each.casefold())): each for each in names
        }.items():
            if key not in self._entities:
                self._entities.add(key)
                yield self._mint.node(key, Kind.AGENT, name=name, type="system")
            yield self._mint.link(claim, LinkType.CONCERNS, key)

    def _contradictions(self) -> Iterator[Link]:
        pairs: set[frozenset[int]] = set()
        for rows in self._claims.values():
            for row in (row for row in rows if row.contradicts):
                for other in self._named_by(row):
                    pair = frozenset((rows[0].line, other))
                    if len(pair) == 1:
                        self._skip(row, "a claim cannot contradict itself")
                    elif pair not in pairs:
                        pairs.add(pair)
                        yield self._mint.link(
                            str(rows[0].line),
                            LinkType.CONTRADICTS,
                            str(other),
                            resolution_status=Resolution.UNRESOLVED.stored,
                            detected_at=self._reading.stamp,
                            detection_run_id="import",
                        )

    def _named_by(self, row: Statement) -> Iterator[int]:
        """The cell holds ids or claims. A claim may hold a separator, so long pieces are tried first."""
        splits = [[row.contradicts], *(marks.split(row.contradicts) for marks in _REFERENCE_MARKS)]
        splits = [[piece.strip() for piece in split if piece.strip()] for split in splits]
        whole = next((split for split in splits if all(map(self._line_of, split))), None)
        for piece in whole or max(splits[:3], key=lambda split: sum(bool(self._line_of(p)) for p in split)):
            if line := self._line_of(piece):
                yield line
            else:
                self._skip(row, f"{quoted(piece)} is neither an id nor a claim in that table")

    def _line_of(self, reference: str) -> int | None:
        text = self._by_id[reference][0] if reference in self._by_id else comparable(reference)
        return self._claims[text][0].line if text in self._claims else None

    def _skip(self, row: Statement, cause: str) -> None:
        self._reading.skipped.append(
            f"A contradiction on line {row.line:,} of {self._sheet.name} was left out, because {cause}."
        )


def _other_cells(rows: list[Statement]) -> dict[str, Value]:
    cells: dict[str, dict[str, None]] = {}
    for row in rows:
        for heading, cell in row.others.items():
            cells.setdefault(OTHER_COLUMN + "_".join(heading.lower().split()), {})[cell] = None
    return {name: list(found) if len(found) > 1 else next(iter(found)) for name, found in cells.items()}
