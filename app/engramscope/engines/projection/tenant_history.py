"""Shows the journal to one tenant, who sees only its own part of a step that spans several tenants."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from engramscope.corrections.changes import Changes, tenant_key
from engramscope.engines.projection.reader import Miscount, ProjectedReader
from engramscope.engines.projection.view import NativeView
from engramscope.memory.journal import JOURNAL_FORMAT, Entry, PartialEntry
from engramscope.memory.origin_keys import origin_keys
from engramscope.memory.own_records import ERASED, ORIGIN_GRADE, RECORD_KEY_PREFIX, record_key
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Kind
from engramscope.memory.wording import quoted
from engramscope.stores.protocol import Reader

_GRADE = record_key(ORIGIN_GRADE, "")
_REASONS = ("retract_reason", "contest_reason", "supersede_reason", "reliability_reason")


class Share(NamedTuple):
    """Holds what a tenant sees of one entry."""

    entry: Entry | None
    """This is None if nothing in the entry is the tenant's."""
    body: str | None = None
    """This is the tenant's part of the body, or None if the whole body is the tenant's."""


@dataclass
class TenantJournal:
    """Reads the journal as a store's reader does, but gives only the tenant's share of each entry."""

    native: Reader
    read_share: Callable[[Entry], Share]
    kept: dict[str, Share]
    """The shares are kept by entry id. They outlive the transaction, so that each body is read only once."""
    filed_under: Collection[str] | None = None
    """If given, every entry of the tenant's is filed under one of these keys."""

    def entries(self, keys: Collection[str] | None = None, after: int = 0) -> list[Entry]:
        entries = self.native.entries(self.filed_under if keys is None else keys, after)
        return list(filter(None, map(self._as_seen, entries)))

    def entry(self, entry_id: str) -> Entry | None:
        entry = self.native.entry(entry_id)
        return entry and self._as_seen(entry)

    def entry_body(self, entry_id: str) -> str:
        if entry_id not in self._shares:
            self.entry(entry_id)
        return self._shares[entry_id].body or self.native.entry_body(entry_id)

    @cached_property
    def _shares(self) -> dict[str, Share]:
        """Returns the kept shares, and drops them after any tenant's erasure, since that rewrites entries."""
        erasures = {as_text(record.properties.get("id")) for record in self.native.own_records(ERASED)}
        if erasures - self.kept.keys():
            self.kept.clear()
            self.kept.update(dict.fromkeys(erasures, Share(None)))
        return self.kept

    def _as_seen(self, entry: Entry) -> Entry | None:
        if entry.id not in self._shares:
            self._shares[entry.id] = self.read_share(entry)
        return self._shares[entry.id].entry


class TenantReader(ProjectedReader):
    def __init__(self, view: NativeView, miscount: Miscount, shares: dict[str, Share]) -> None:
        super().__init__(view, miscount)
        filed_under = [tenant_key(view.tenant), tenant_key(None)]
        journal = TenantJournal(view.native, self._read_share, shares, filed_under)
        self.entries, self.entry, self.entry_body = journal.entries, journal.entry, journal.entry_body

    def _read_share(self, entry: Entry) -> Share:
        if entry.format > JOURNAL_FORMAT:
            return Share(entry.model_copy(update={"summary": "A step of a newer engramscope", "reason": ""}))
        changes = Changes.from_body(self._native.entry_body(entry.id))
        ours = self._own_keys(changes)
        if ours.issuperset(changes.keys) and not self._quotes_others(changes):
            return Share(entry)
        part = Changes(
            [node for node in changes.nodes if node.key in ours],
            [link for link in changes.links if link.start in ours and link.end in ours],
            {key: due for key, due in changes.drift.items() if key in ours},
        )
        return Share(self._reworded(entry, part) if part else None, part.as_body())

    def _quotes_others(self, changes: Changes) -> bool:
        """A step that was taken with no user chosen may name a shared claim by another user's words."""
        users = self.view.users
        if not users.are_several or (changes.native and self.view.tenant in changes.native.tenants):
            return False
        return any(map(users.others_words, self.view.by_key(changes.keys).values()))

    def _own_keys(self, changes: Changes) -> set[str]:
        keys = set(changes.keys)
        grades = {key for key in keys if key.startswith(_GRADE)}
        is_only_ours = changes.native is not None and list(changes.native.tenants) == [self.view.tenant]
        if is_only_ours and len(keys) == 1:
            return keys
        # A grade holds in the whole database, but an origin's name is only for the tenants that use it.
        ours = {key for key in grades if self._has_origin(key.removeprefix(_GRADE))}
        if is_only_ours:
            return ours | (keys - grades)
        if changes.native and changes.native.tenants and self.view.tenant not in changes.native.tenants:
            return ours
        about = {key: [key] for key in keys - grades}
        for change in changes.nodes:
            if change.key.startswith(RECORD_KEY_PREFIX) and change.key not in grades:
                about[change.key] = as_list(change.node.properties.get("ids"))
        held = {*self.view.by_key({key for ids in about.values() for key in ids}), *self.view.parked}
        return ours | {key for key, ids in about.items() if ids and held.issuperset(ids)}

    def _has_origin(self, origin: str) -> bool:
        return any(origin in origin_keys("", agent, name, [origin]) for agent, name in self._sources)

    @cached_property
    def _sources(self) -> set[tuple[str, str]]:
        shapes = (shape for shape in self.view.engine.shapes if shape.kind is Kind.SOURCE)
        sources = (self.uncorrected(record) for shape in shapes for record in self.view.scan(shape))
        return {(as_text(source.properties.get("agent_id")), source.text) for source in sources}

    def _reworded(self, entry: Entry, part: Changes) -> PartialEntry:
        """Makes a new summary and reason from this tenant's nodes, since the old may quote any tenant."""
        keys = [node.key for node in part.nodes] or part.keys
        first = self.view.by_key(keys[:1]).get(keys[0])
        what = quoted(self.uncorrected(first).text) if first else "a record"
        more = f" and {len(keys) - 1:,} more" if keys[1:] else ""
        summary = f"Correct {what}{more}, in a step across tenants"
        if entry.step != entry.sequence:
            summary = f"{entry.action.title()} #{entry.step}: {summary}"
        written = (node.after or {} for node in part.nodes if entry.step == entry.sequence)
        reasons = dict.fromkeys(as_text(each[name]) for each in written for name in _REASONS if name in each)
        return PartialEntry(**{**entry.model_dump(), "summary": summary, "reason": "\n".join(reasons)})
