"""Decides which rows of a table are one claim, and the id that each claim goes by."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engramscope.importers.ids import comparable, id_of_entity, minted_id
from engramscope.importers.reading import EarlierClaim, Reading
from engramscope.importers.table.columns import folded
from engramscope.importers.table.statements import ID_ORIGIN, Statement
from engramscope.memory.cells import OTHER_COLUMN
from engramscope.memory.records import Node
from engramscope.memory.sameness import Identity, event_day, identity_of_node, may_have_happened_again
from engramscope.memory.text import same_text_key
from engramscope.memory.times import epoch
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Kind
from engramscope.memory.wording import quoted

HAS_ONE_DAY = "has_one_day"
"""Marks an imported event that stands for its own day alone. Releases up to 0.2.0 joined all its days."""
TENANT_HEADINGS = ("tenant", "tenantid", "groupid", "userid")


class TableClaim(NamedTuple):
    identity: Identity
    """The words keep their spelling here, because ids are made from them."""
    rows: list[Statement]

    @property
    def given_id(self) -> str:
        return next((row.id for row in self.rows if row.id), "")


def entity_id(name: str) -> str:
    return id_of_entity(ID_ORIGIN, name.casefold())


def claims_among(rows: Iterable[Statement], *, is_export: bool) -> list[TableClaim]:
    """Joins rows into claims, in the table's order. In our own export each id is a claim, even a repeat."""
    by_text = defaultdict(list)
    for row in rows:
        by_text[row.id if is_export and row.id else comparable(row.claim)].append(row)
    claims = (claim for alike in by_text.values() for claim in _told_apart(alike))
    return sorted(claims, key=lambda claim: claim.rows[0].line)


def _told_apart(rows: list[Statement]) -> list[TableClaim]:
    """Splits rows with the same words into claims.

    Rows that share an id are one claim. A row with an empty cell joins the only claim that it can be.
    """
    kind = next((row.kind for row in rows if row.kind is not None), Kind.FACT)
    if len(rows) == 1:
        return [TableClaim(_identity(rows[0], kind), rows)]
    if all(row.kind is None for row in rows) and _recurs(rows):
        kind, rows = Kind.EVENT, [row._replace(kind=Kind.EVENT) for row in rows]
    with_id: dict[str, Identity] = {}
    claims = defaultdict(list)
    for row in rows:
        own = _identity(row, kind)
        claims[with_id.setdefault(row.id, own) if row.id else own].append(row)
    has_subjects, is_undated = any(each.subjects for each in claims), all(each.day is None for each in claims)
    full = [c for c in claims if bool(c.subjects) == has_subjects and (c.day is None) == is_undated]
    for vague in claims.keys() - full:
        if len(fitting := [each for each in full if vague.may_be(each)]) == 1:
            claims[fitting[0]] += claims.pop(vague)
    return [TableClaim(each, sorted(same, key=lambda row: row.line)) for each, same in claims.items()]


def _recurs(rows: list[Statement]) -> bool:
    """Tells whether one source reports the same deed over a month apart. Several may just be late with it."""
    times = defaultdict(list)
    for row in rows:
        if row.when:
            times[row.attributions[0].source_id].append(epoch(row.when.time))
    return any(may_have_happened_again(rows[0].claim, max(each) - min(each)) for each in times.values())


def _identity(row: Statement, kind: Kind) -> Identity:
    # A fact's date says when it was reported.
    occurred = epoch(row.when.time) if row.when and kind is not Kind.FACT else math.nan
    tenant = next((cell for name, cell in row.others.items() if folded(name) in TENANT_HEADINGS), "")
    subjects = frozenset(map(entity_id, row.entities))
    return Identity(comparable(row.claim), subjects, tenant, event_day(row.claim, kind, occurred))


class ClaimIds:
    """Gives each claim the id under which the memory has it, or else one that is free.

    The first claim with some words has the id made from those alone, and any further one has an id made from
    its whole identity. Rows that an earlier release joined keep the one id that it gave them.
    """

    def __init__(self, claims: Sequence[TableClaim], reading: Reading, *, is_export: bool) -> None:
        self._reading, self._is_export = reading, is_export
        rows = sorted((row for claim in claims for row in claim.rows if row.id), key=lambda row: -row.line)
        self._first_given = {comparable(row.claim): row.id for row in rows}
        self._days = {(claim.identity.words, claim.identity.day) for claim in claims}
        self.earlier: dict[str, EarlierClaim] = {}
        if reading.earlier:
            self.earlier = reading.earlier.claims(key for claim in claims for key in self._choices(claim))
        self._given_out: set[str] = set()

    def id_of(self, claim: TableClaim) -> str:
        key = self._stored_id(claim) or self._new_id(claim)
        self._given_out.add(key)
        return key

    def _choices(self, claim: TableClaim) -> list[str]:
        first_given = self._first_given.get(claim.identity.words)
        return list(filter(None, [claim.given_id, _full_id(claim), first_given, _plain_id(claim)]))

    def _stored_id(self, claim: TableClaim) -> str:
        given = claim.given_id
        for key in self._choices(claim) if self.earlier else ():
            if (stored := self.earlier.get(key)) and self._is_same_claim(key, stored, claim):
                has_id = given in (key, *as_list(stored.node.properties.get("other_ids")))
                if not given or has_id or given in self.earlier:
                    return key
        return ""

    def _new_id(self, claim: TableClaim) -> str:
        """Prefers the table's id, unless another claim has it, as happens when tables count from 1."""
        given, plain = claim.given_id, _plain_id(claim)
        if given in self.earlier:
            self._reading.warnings.append(
                f"The id {quoted(given)} belongs to {quoted(self.earlier[given].node.text)}, so "
                f"{quoted(claim.rows[0].claim)} has an id of its own; if ids only number the rows, "
                "give --column id=."
            )
        elif given:
            return given
        return _full_id(claim) if plain in self.earlier or plain in self._given_out else plain

    def _is_same_claim(self, key: str, stored: EarlierClaim, claim: TableClaim) -> bool:
        if same_text_key(stored.node.text) != same_text_key(claim.identity.words):
            return False
        if self._is_export or key == _full_id(claim):
            return True
        # A claim that was stored with less than this row says can become only one of the table's claims.
        may_grow = key not in self._given_out
        own, tenants = claim.identity, _tenants(stored.node)
        names = [{entity.key, *_other_ids(entity)} for entity in stored.subjects]
        is_covered = own.subjects <= set[str]().union(*names)
        if "group_id" in stored.node.properties:
            is_tenants = own.tenant == stored.node.properties["group_id"]
        else:
            is_tenants = not own.tenant or own.tenant in tenants or (may_grow and not tenants)
        return (
            (is_covered or (may_grow and all(own.subjects & each for each in names)))
            and is_tenants
            and self._has_day(stored, claim)
        )

    def _has_day(self, stored: EarlierClaim, claim: TableClaim) -> bool:
        node, day = stored.node, claim.identity.day
        stored_day = identity_of_node(node, ()).day
        if None in (day, stored_day) or day == stored_day:
            return True
        if HAS_ONE_DAY in node.properties:
            return False
        if node.properties.get("temporal_precision") == "unknown":
            return True
        # A joined event has its earliest day. Only the links to its sources kept the others.
        dated = [row for row in claim.rows if row.when]
        if any(each.source_id for row in dated for each in row.attributions):
            return any(epoch(row.when.time) in stored.reported for row in dated if row.when)
        return (claim.identity.words, stored_day) in self._days


def _plain_id(claim: TableClaim) -> str:
    return minted_id("claim", ID_ORIGIN, claim.identity.words)


def _full_id(claim: TableClaim) -> str:
    words, subjects, tenant, day = claim.identity
    return minted_id("claim", ID_ORIGIN, words, tenant, "" if day is None else str(day), *sorted(subjects))


def _tenants(claim: Node) -> set[str]:
    return {
        as_text(cell)
        for name, cells in claim.properties.items()
        if folded(name.removeprefix(OTHER_COLUMN)) in TENANT_HEADINGS
        for cell in as_list(cells)
    }


def _other_ids(entity: Node) -> list[str]:
    """Lists the ids that a table would give to this entity, or to one that it was merged or split from."""
    get = entity.properties.get
    related = as_list(get("merged_from_ids")) + as_list(get("split_from"))
    return [*map(entity_id, entity.names), *map(str, related)]
