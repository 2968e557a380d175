"""Joins a table's statements into claims, sources, entities and contradictions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from engramscope.corrections.automatic import with_closing
from engramscope.importers.file_sources import Telling, file_sourcing
from engramscope.importers.ids import comparable, plain_number
from engramscope.importers.reading import Reading, some_of
from engramscope.importers.table.columns import folded
from engramscope.importers.table.joining import (
    HAS_ONE_DAY,
    TENANT_HEADINGS,
    ClaimIds,
    TableClaim,
    claims_among,
    entity_id,
)
from engramscope.importers.table.name_lists import spelled_list
from engramscope.importers.table.sheet import Sheet
from engramscope.importers.table.statements import ID_ORIGIN, STATUSES, Attribution, Statement
from engramscope.memory.cells import OTHER_COLUMN
from engramscope.memory.errors import UserError
from engramscope.memory.mint import Mint
from engramscope.memory.rating import UNJUDGED, Rating, letter_of
from engramscope.memory.records import AGENT_ONLY, EVERYONE, MARKED_PAST, UNDATED, WITHHELD_FROM, Link, Node
from engramscope.memory.times import epoch
from engramscope.memory.values import Value
from engramscope.memory.vocabulary import Kind, LinkType, Resolution
from engramscope.memory.wording import listed, quoted

_SOURCING = frozenset({"source", "rating", "reliability", "credibility"})
_REFERENCE_MARKS = (re.compile(r"[;|\n]"), re.compile(r"[;|\n,]"), re.compile(r"[;|,\s]"))


class TableRecords:
    def __init__(self, statements: Iterable[Statement], sheet: Sheet, reading: Reading) -> None:
        self._sheet, self._reading, self._mint = sheet, reading, Mint(reading.stamp)
        self._is_export, self._warn = sheet.is_own_export, reading.warnings.append
        self._rows: list[Statement] = []
        self._claims: dict[str, TableClaim] = {}
        self._sources: dict[str, list[tuple[int, Attribution]]] = {}
        self._by_id: dict[str, Statement] = {}
        self._entities: set[str] = set()
        self._kept_columns: dict[str, None] = {}
        self._retired: set[str] = set()
        # A program's list names no sources, and without one its claims could never be graded.
        self._is_own_source = sheet.is_json and _SOURCING.isdisjoint(sheet.columns)
        for statement in statements:
            self._add(statement)

    def _add(self, row: Statement) -> None:
        first = self._by_id.setdefault(row.id, row) if row.id else row
        if not self._is_export and first is not row and comparable(first.claim) != comparable(row.claim):
            cause = f"{self._sheet.at(first.line)} has the id {quoted(row.id)} for another claim"
            self._reading.bad_record(self._sheet.place(row.line), f"{cause} (--column id= ignores the ids)")
            return
        self._rows.append(row)
        for each in row.attributions:
            if (source := each.source_id) and not self._is_own_source:
                self._sources.setdefault(source, []).append((row.line, each))
        self._kept_columns.update(dict.fromkeys(row.others))

    def records(self) -> Iterator[Node | Link]:
        name = self._sheet.name
        if not self._rows:
            raise UserError(f"{name} has no claim under its header, so there is nothing to import.")
        if kept := [heading for heading in self._kept_columns if folded(heading) not in TENANT_HEADINGS]:
            self._warn(f"What {name} has under {some_of(kept)} is kept as text on each claim.")
        claims = claims_among(self._rows, is_export=self._is_export)
        ids = ClaimIds(claims, self._reading, is_export=self._is_export)
        for found in claims:
            if (first := self._claims.setdefault(ids.id_of(found), found)) is not found:
                first.rows.extend(found.rows)
                first.rows.sort(key=lambda row: row.line)
        yield from (self._source(key, rows) for key, rows in self._sources.items())
        for key, mentions in self._sources.items():
            for echoed in sorted({each.echoes for _, each in mentions if each.echoes} - {key}):
                yield self._mint.link(key, LinkType.CITES, echoed)
        for place, (key, (identity, rows)) in enumerate(self._claims.items()):
            if not place % 1000:
                self._sheet.progress(f"Importing {name}", place / len(self._claims))
            more: dict[str, Value | None] = {
                "group_id": identity.tenant or None,
                HAS_ONE_DAY: None if identity.day is None else True,
            }
            # What an earlier release stored without these is still the same node.
            if stored := ids.earlier.get(key):
                more = {name: value for name, value in more.items() if name in stored.node.properties}
            claim = self._claim(key, rows, more)
            if claim.is_retired:
                self._retired.add(claim.key)
            yield claim
            yield from self._links(claim.key, rows)
        yield from self._contradictions()
        if self._is_own_source:
            tellings = {
                key: Telling(str(row.line), row.when.time if row.when else None, row.attributions[0].agent)
                for key, (_, (row, *_)) in self._claims.items()
            }
            yield from file_sourcing(tellings, self._entities, "JSON list", self._reading)

    def _source(self, key: str, rows: list[tuple[int, Attribution]]) -> Node:
        first = rows[0][1]
        lines = {each.reliability: line for line, each in reversed(rows) if each.reliability}
        worst = max(lines.keys() - {UNJUDGED}, default=UNJUDGED)
        if len(lines) > 1:
            given = listed(
                [f"{letter_of(grade)} on {self._sheet.at(lines[grade])}" for grade in sorted(lines)]
            )
            self._warn(
                f"The source {quoted(first.source or first.agent)} is rated {quoted(given, 200)} of "
                f"{self._sheet.name}; a source has one letter, so it has {quoted(letter_of(worst))}."
            )
        # The name is stored as `ref`, so that one source which several agents brought counts once.
        return self._mint.node(
            key,
            Kind.SOURCE,
            type=ID_ORIGIN,
            reliability=letter_of(worst),
            ref=first.source or None,
            agent_id=first.agent or None,
        )

    def _claim(self, key: str, rows: list[Statement], more: dict[str, Value | None]) -> Node:
        kinds = list(dict.fromkeys(row.kind for row in rows if row.kind is not None)) or [Kind.FACT]
        about = f"The claim on {self._sheet.at(rows[0].line)} of {self._sheet.name}"
        if len(kinds) > 1:
            self._warn(
                f"{about} is given as {listed([quoted(str(kind)) for kind in kinds])}; it has the first."
            )
        more["content"] = rows[0].claim
        more |= self._times(kinds[0], rows, about) | _other_cells(rows) | self._status(rows, about)
        if other_ids := list(dict.fromkeys(row.id for row in rows if row.id not in ("", key))):
            more["other_ids"] = other_ids
            if key in (row.id for row in rows):
                self._warn(f"{about} has several ids; it goes by {quoted(key)}.")
        attributions = [each for row in rows for each in row.attributions]
        unsourced = [each for each in attributions if not (each.source or each.agent)]
        if rated := [each for each in unsourced if each.reliability or each.credibility]:
            ratings = [
                str(Rating(each.reliability or UNJUDGED, each.credibility or UNJUDGED)) for each in rated
            ]
            more["confidence"] = ratings[0]
            if len(unsourced) < len(attributions) or len(set(ratings)) > 1:
                self._warn(f"{about} is rated on other rows too, so a rating with no source does not count.")
        # A claim's key is its row's number, which an id from the table cannot be mistaken for.
        return self._mint.node(str(rows[0].line), kinds[0], id=key, **more)

    def _status(self, rows: list[Statement], about: str) -> dict[str, Value | None]:
        statuses = {row.status for row in rows if row.status}
        worst = max(statuses, key=STATUSES.index, default="active")
        if len(statuses) > 1:
            self._warn(f"{about} has several statuses; it is {quoted(worst)}.")
        values = next((row.supersession for row in rows if row.supersession), {})
        if values:
            values = {**values, MARKED_PAST: True}
        if later := values.get("superseded_by"):
            values["superseded_by"] = self._id_as_given(str(later))
        if audience := {"retracted": AGENT_ONLY, "withheld": EVERYONE}.get(worst):
            hidden = {"content": "", "withheld_content": rows[0].claim, WITHHELD_FROM: audience}
            return {**values, "status": "retracted", **hidden}
        return {**values, "status": "active" if worst == "superseded" else worst}

    def _id_as_given(self, reference: str) -> str:
        """Spells an id as the id column does, since a spreadsheet may have made 7 into `7.0` elsewhere."""
        claims = [] if reference in self._by_id else self._claims_called(reference)
        return (claims[0].given_id if len(claims) == 1 else "") or reference

    def _times(self, kind: Kind, rows: list[Statement], about: str) -> dict[str, Value | None]:
        dates = list(dict.fromkeys(row.when for row in rows if row.when))
        when = min(dates, key=lambda each: epoch(each.time), default=None)
        # Sources may well report a fact on different days, and their links keep those.
        if len(dates) > 1 and (
            kind is not Kind.FACT or not all(row.attributions[0].source_id for row in rows)
        ):
            self._warn(f"{about} has several dates; it has the earliest.")
        time = when.time if when else self._reading.stamp
        times: dict[str, Value | None] = {UNDATED: None if when else True}
        if kind.is_temporal:
            return times | {"occurred_at": time, "temporal_precision": when.precision if when else "unknown"}
        return times | {"observed_at" if kind is Kind.OBSERVATION else "ingested_at": time}

    def _links(self, claim: str, rows: list[Statement]) -> Iterator[Node | Link]:
        for source, digit, when in dict.fromkeys(
            (each.source_id, each.credibility, row.when) for row in rows for each in row.attributions
        ):
            if source and not self._is_own_source:
                yield self._mint.sourcing(claim, source, digit or UNJUDGED, when.time if when else None)
        names = (name for row in reversed(rows) for name in row.entities)
        for key, name in {entity_id(each): each for each in names}.items():
            if key not in self._entities:
                self._entities.add(key)
                # EngraMCP needs a type. `given_type` knows that nobody gave this one.
                yield self._mint.node(key, Kind.AGENT, name=name, type="system")
            yield self._mint.link(claim, LinkType.CONCERNS, key)

    def _contradictions(self) -> Iterator[Link]:
        pairs: set[frozenset[int]] = set()
        for _, rows in self._claims.values():
            for row in (row for row in rows if row.contradicts):
                for other in self._named_by(row):
                    pair = frozenset((rows[0].line, other))
                    if len(pair) == 1:
                        self._skip(row, "a claim cannot contradict itself")
                    elif pair not in pairs:
                        pairs.add(pair)
                        yield self._contradiction(str(rows[0].line), str(other))

    def _contradiction(self, start: str, end: str) -> Link:
        stamp = self._reading.stamp
        values: dict[str, Value | None] = {"resolution_status": Resolution.UNRESOLVED.stored}
        if not self._retired.isdisjoint((start, end)):
            values |= with_closing({"resolution_status": Resolution.UNRESOLVED.stored}, stamp)
        return self._mint.link(
            start, LinkType.CONTRADICTS, end, detected_at=stamp, detection_run_id="import", **values
        )

    def _named_by(self, row: Statement) -> Iterator[int]:
        """Yields the first line of each claim that the row's `contradicts` cell names, by id or by text.

        A claim's text may hold a separator, so long pieces are tried first.
        """
        splits = [
            spelled_list(row.contradicts) or [row.contradicts],
            *(marks.split(row.contradicts) for marks in _REFERENCE_MARKS),
        ]
        splits = [[piece.strip() for piece in split if piece.strip()] for split in splits]
        whole = next((split for split in splits if all(map(self._claims_called, split))), None)
        likeliest = max(splits[:3], key=lambda split: sum(bool(self._claims_called(p)) for p in split))
        for piece in whole or likeliest:
            claims = self._claims_called(piece)
            if len(claims) > 1:
                own = self._claim_on[row.line].identity
                claims = [
                    each for each in claims if own._replace(words=each.identity.words).may_be(each.identity)
                ]
            if len(claims) == 1:
                yield claims[0].rows[0].line
            elif self._claims_called(piece):
                self._skip(row, f"several claims read {quoted(piece)}; name one by its id")
            else:
                self._skip(row, f"{quoted(piece)} is neither an id nor a claim in that table")

    def _claims_called(self, reference: str) -> list[TableClaim]:
        if reference in self._by_id:
            return [self._claim_on[self._by_id[reference].line]]
        if by_text := self._by_text.get(comparable(reference)):
            return by_text
        lines = {self._claim_on[line].rows[0].line for line in self._by_number[plain_number(reference)]}
        return [self._claim_on[lines.pop()]] if len(lines) == 1 else []

    @cached_property
    def _claim_on(self) -> dict[int, TableClaim]:
        return {row.line: claim for claim in self._claims.values() for row in claim.rows}

    @cached_property
    def _by_text(self) -> dict[str, list[TableClaim]]:
        found = defaultdict(list)
        for claim in self._claims.values():
            found[claim.identity.words].append(claim)
        return found

    @cached_property
    def _by_number(self) -> defaultdict[str, list[int]]:
        found = defaultdict(list)
        for key, row in self._by_id.items():
            found[plain_number(key)].append(row.line)
        return found

    def _skip(self, row: Statement, cause: str) -> None:
        self._reading.skipped.append(
            f"A contradiction on {self._sheet.at(row.line)} of {self._sheet.name} was left out, "
            f"because {cause}."
        )


def _other_cells(rows: list[Statement]) -> dict[str, Value]:
    cells: dict[str, dict[str, None]] = {}
    for row in rows:
        for heading, cell in row.others.items():
            cells.setdefault(OTHER_COLUMN + "_".join(heading.lower().split()), {})[cell] = None
    return {name: list(found) if len(found) > 1 else next(iter(found)) for name, found in cells.items()}
