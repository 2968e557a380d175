"""Puts a translated step into plain words: what the agent will see, and every record that changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.corrections.forecast import OWN_RECORD, PASSAGE_KIND, Forecast, Write
from engramscope.engines.projection.edits import NativeEdits
from engramscope.engines.projection.engine import PassageField, Record
from engramscope.engines.projection.passages import text_in
from engramscope.engines.projection.shadows import PASSAGE, REMOVED, SHADOW
from engramscope.engines.projection.translation import Translation
from engramscope.engines.projection.view import NativeView
from engramscope.memory.own_records import RECORD_KEY_PREFIX
from engramscope.memory.records import Node
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted, listed, quoted

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n")
_KEPT = {SHADOW: "the decision", REMOVED: "what was taken out", PASSAGE: "the earlier wording"}


def forecast_of(step: Translation) -> Forecast:
    engine = step.view.engine
    forgotten = [revision.record for revision in step.revisions.values() if revision.is_forgotten_anew]
    leftovers, kin = step.repeats.leftovers([*forgotten, *step.hidden_copies]), _kin(step, forgotten)
    sentences = [f"{engine.name} still returns {counted(n, 'claim')}, {how}." for how, n in step.seen.items()]
    if forgotten:
        these = "this claim" if len(forgotten) == 1 else f"these {len(forgotten):,} claims"
        counts = {"passage": sum(not each.is_cleared for each in leftovers), "other claim": len(kin)}
        where = [counted(count, noun) for noun, count in counts.items() if count]
        but = f", but may still say the same in {listed(where)}" if where else ""
        sentences.append(f"{engine.name} will no longer return {these}{but}.")
        if not step.repeats.is_thorough:
            sentences.append("With so many claims, only the passages that they came from were searched.")
        sentences.append(engine.caveat)
    sentences += _other_effects(step)
    if not sentences and not step.edits.changes():
        sentences.append(f"Nothing changes for the agent, since {engine.name} has no place for this.")
    return Forecast(" ".join(filter(None, sentences)), leftovers, kin)


def _other_effects(step: Translation) -> Iterator[str]:
    name = step.view.engine.name
    if cleared := sum(revision.is_current_again for revision in step.revisions.values()):
        yield f"{name} returns {counted(cleared, 'claim')} as current again."
    if step.unmarkable:
        yield f"{name} stops returning {counted(step.unmarkable, 'claim')} that it cannot mark."
    if copies := len(step.merges(Family.CLAIM)):
        yield f"{name} stops returning {counted(copies, 'copy', 'copies')}."
    if step.merges(Family.ENTITY):
        yield f"{name} may make the merged entity anew when it hears that name again."
    if titles := list(dict.fromkeys(step.amender.outdated)):
        yield f"{listed(titles)} changed meanwhile, so the rewriting was left out."
    if restored := sum(any(mend.new is not None for mend in each.values()) for each in step.mends.values()):
        yield f"{name} can read {counted(restored, 'record')} again."
    if broken := len(step.mends) - restored:
        yield f"{name} will fail on {counted(broken, 'record')} again."


def _kin(step: Translation, forgotten: Sequence[Record]) -> list[Node]:
    """Returns the other claims that probably state the forgotten facts, and still reach the agent."""
    view, revisions = step.view, step.revisions
    shown = {record.key for record in view.engine.kin(forgotten, view) if view.users.shows(record)}
    nodes = [Node(*stored) for stored in step.reader.nodes(sorted(shown))]
    after = [revisions[node.key].after if node.key in revisions else node for node in nodes]
    return [node for node in after if node and not node.is_forgotten]


class NativeWrites:
    """Lists all that a step writes besides its own nodes, which the preview already lists."""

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
    """Returns the key of the native record that an own record is about."""
    return name.rpartition("/")[0] if kind == PASSAGE else name


def _rewording(old: str, new: str) -> str:
    """Describes a change of text by the sentences or lines that are lost and gained."""
    before, after = (Counter(filter(None, _BETWEEN_SENTENCES.split(text))) for text in (old, new))
    lost, gained = " ".join(before - after), " ".join(after - before)
    if lost and gained:
        return f"{quoted(lost)} becomes {quoted(gained)}"
    if lost:
        return f"loses {quoted(lost)}"
    return f"gains {quoted(gained)}" if gained else "changes"
