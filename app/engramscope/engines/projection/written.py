"""Puts a step's native writes into plain words, so that its preview can name every record that changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.corrections.forecast import OWN_RECORD, PASSAGE_KIND, Write
from engramscope.engines.projection.edits import NativeEdits
from engramscope.engines.projection.engine import PassageField, Record
from engramscope.engines.projection.passages import text_in
from engramscope.engines.projection.shadows import PASSAGE, REMOVED, SHADOW
from engramscope.engines.projection.view import NativeView
from engramscope.memory.own_records import RECORD_KEY_PREFIX
from engramscope.memory.values import as_list, as_text
from engramscope.memory.wording import listed, quoted

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n")
_KEPT = {SHADOW: "the decision", REMOVED: "what was taken out", PASSAGE: "the earlier wording"}
"""What each kind of own record holds."""


class NativeWrites:
    """All that is written besides the step's own nodes, which the preview lists with their statuses."""

    def __init__(self, view: NativeView, edits: NativeEdits, step: Changes) -> None:
        self._view, self._engine = view, view.engine
        self._native, self._listed = edits.changes(), {node.key for node in step.nodes}
        self._own = [change for change in edits.own_changes() if change.key not in self._listed]
        holders = (_holder(*_kind_and_name(change)) for change in self._own)
        keys = {*self._native.keys, *holders, *self._listed}
        self._records = view.parked | view.by_key([k for k in keys if not k.startswith(RECORD_KEY_PREFIX)])
        self._claim_routes = {
            (record.ends[0].native_key, record.label, record.ends[1].native_key)
            for key in self._listed
            if (record := self._records.get(key)) and record.shape.form == "link"
        }

    def __iter__(self) -> Iterator[Write]:
        for node in self._native.nodes:
            yield from self._of_node(node)
        for link in self._native.links:
            if not self._is_listed(link):
                route = f"{self._name(link.start)} → {self._name(link.end)}"
                change = "removed" if link.after is None else "added" if link.before is None else "changed"
                yield Write(id=link.start, kind=f"{link.label} link", subject=route, change=change)
        yield from self._of_own_records()

    def _is_listed(self, link: LinkChange) -> bool:
        key = (link.before or link.after or {}).get(self._engine.key_name)
        return key in self._listed if self._engine.is_keyed else link.route in self._claim_routes

    def _of_node(self, change: NodeChange) -> Iterator[Write]:
        key, before, after = change.key, change.before or {}, change.after or {}
        record = self._records.get(key)
        if change.labels_before != change.labels_after and key in self._listed:
            return
        if record and not self._view.users.shows(record):
            yield Write(id=key, kind=PASSAGE_KIND, subject=self._name(key), change="changes")
            return
        places = self._places(record)
        for name in sorted(change.names):
            if place := places.get(name):
                old, new = (text_in(side.get(name), place.field) or "" for side in (before, after))
                yield Write(id=key, kind=PASSAGE_KIND, subject=place.title, change=_rewording(old, new))
            elif key not in self._listed or (record and name in record.shape.required):
                old, new = ("\n".join(map(str, as_list(side.get(name)))) for side in (before, after))
                kind, words = record.label if record else "Node", f"{name}: {_rewording(old, new)}"
                yield Write(id=key, kind=kind, subject=self._name(key), change=words)

    def _of_own_records(self) -> Iterator[Write]:
        """The records that are kept about one native record share a line."""
        kept: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for change in self._own:
            kind, name = _kind_and_name(change)
            verb = "no longer keeps" if change.after is None else "keeps"
            kept[_holder(kind, name), verb].append(_KEPT.get(kind, kind))
        for (key, verb), things in kept.items():
            change_words = f"{verb} {listed(sorted(set(things)))}"
            yield Write(id=key, kind=OWN_RECORD, subject=self._name(key), change=change_words)

    def _places(self, record: Record | None) -> dict[str, PassageField]:
        return {place.name: place for place in self._engine.own_places(record)} if record else {}

    def _name(self, key: str) -> str:
        record = self._records.get(key)
        if record is None:
            return key
        if not self._view.users.shows(record):
            return "A record of another user"
        projected = {} if record.shape.kind is None else self._engine.project(record)
        titles = (place.title for place in self._places(record).values())
        return as_text(projected.get("content")) or record.text("name") or next(titles, key)


def _kind_and_name(own: NodeChange) -> tuple[str, str]:
    kind, _, name = own.key.removeprefix(RECORD_KEY_PREFIX).partition(":")
    return kind, name


def _holder(kind: str, name: str) -> str:
    """The key of the native record that an own record is about."""
    return name.rpartition("/")[0] if kind == PASSAGE else name


def _rewording(old: str, new: str) -> str:
    """The sentences or lines that only one of the texts has."""
    before, after = (Counter(filter(None, _BETWEEN_SENTENCES.split(text))) for text in (old, new))
    lost, gained = " ".join(before - after), " ".join(after - before)
    if lost and gained:
        return f"{quoted(lost)} becomes {quoted(gained)}"
    if lost:
        return f"loses {quoted(lost)}"
    return f"gains {quoted(gained)}" if gained else "changes"
