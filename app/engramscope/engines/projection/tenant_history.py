"""The journal as one tenant sees it. Of a step that spans several tenants, it sees only its own part."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from engramscope.corrections.changes import Changes, tenant_key
from engramscope.engines.projection.reader import Miscount, ProjectedReader
from engramscope.engines.projection.view import NativeView
from engramscope.memory.journal import JOURNAL_FORMAT, Entry, PartialEntry
from engramscope.memory.origin_keys import origin_keys
from engramscope.memory.own_records import ERASED, ORIGIN_GRADE, RECORD_KEY_PREFIX, record_key
from engramscope.memory.values import as_list, as_text, decode, encode
from engramscope.memory.vocabulary import Kind
from engramscope.memory.wording import quoted
from engramscope.stores.protocol import Reader

_GRADE = record_key(ORIGIN_GRADE, "")
_REASONS = ("retract_reason", "contest_reason", "supersede_reason", "reliability_reason")


class Share(NamedTuple):
    """What a tenant sees of one entry."""

    entry: Entry | None
    """The entry as the tenant sees it, or None if nothing in it is the tenant's."""
    body: str | None = None
    """The tenant's part of the body, or None if the whole body is the tenant's."""


class ShareReader(ABC):
    """Works out a tenant's share of each entry once, for a reader of any engine."""

    _native: Reader
    _kept: dict[str, Share]
    """By entry id. It outlives the reader, so that each entry's body is read only once."""

    @cached_property
    def _shares(self) -> dict[str, Share]:
        """An erasure rewrites entries, even one that another tenant made."""
        erasures = {as_text(record.properties.get("id")) for record in self._native.own_records(ERASED)}
        if erasures - self._kept.keys():
            self._kept.clear()
            self._kept.update(dict.fromkeys(erasures, Share(None)))
        return self._kept

    def _share(self, entry: Entry) -> Share:
        if entry.id not in self._shares:
            self._shares[entry.id] = self._read_share(entry)
        return self._shares[entry.id]

    @abstractmethod
    def _read_share(self, entry: Entry) -> Share: ...


class TenantReader(ProjectedReader, ShareReader):
    def __init__(self, view: NativeView, miscount: Miscount, shares: dict[str, Share]) -> None:
        super().__init__(view, miscount)
        self._kept = shares

    def entries(self, keys: Collection[str] | None = None, after: int = 0) -> list[Entry]:
        filed_under = [tenant_key(self.view.tenant), tenant_key(None)] if keys is None else keys
        return [seen for entry in super().entries(filed_under, after) if (seen := self._share(entry).entry)]

    def entry(self, entry_id: str) -> Entry | None:
        entry = super().entry(entry_id)
        return self._share(entry).entry if entry else None

    def entry_body(self, entry_id: str) -> str:
        if entry_id not in self._shares:
            self.entry(entry_id)
        return self._shares[entry_id].body or super().entry_body(entry_id)

    def _read_share(self, entry: Entry) -> Share:
        if entry.format > JOURNAL_FORMAT:
            return Share(entry.model_copy(update={"summary": "A step of a newer engramscope", "reason": ""}))
        changes = Changes.from_json(decode(super().entry_body(entry.id)))
        ours = self._own_keys(changes)
        if ours.issuperset(changes.keys) and not self._quotes_others(changes):
            return Share(entry)
        part = Changes(
            [node for node in changes.nodes if node.key in ours],
            [link for link in changes.links if link.start in ours and link.end in ours],
            {key: due for key, due in changes.drift.items() if key in ours},
        )
        return Share(self._reworded(entry, part) if part else None, encode(part.as_json()))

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
        for node in changes.nodes:
            if node.key.startswith(RECORD_KEY_PREFIX) and node.key not in grades:
                about[node.key] = as_list((node.after or node.before or {}).get("ids"))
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
        """Its own summary and reason may quote any tenant, so both are made anew from this one's nodes."""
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
