"""Gathers one step's writes to an engine's own graph, writes them, proves them and reads them back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from engramscope.corrections.automatic import Values
from engramscope.corrections.changes import Changes, LinkChange, NativeChanges, NodeChange
from engramscope.engines.keys import ends_of, native_keys
from engramscope.engines.projection.engine import ProjectedEngine, Record
from engramscope.engines.projection.shadows import OwnRecords, record_properties
from engramscope.engines.writing import prove_no_stray, stray_names, write_nodes
from engramscope.memory.own_records import RECORD_LABEL, record_key
from engramscope.memory.records import updated
from engramscope.memory.values import Properties, Value, as_list, as_text, new_values, same
from engramscope.stores.protocol import Handle, Reader, StoredLink, StoredNode, Writer
from engramscope.stores.selection import Selection


class Anchor(NamedTuple):
    key: str
    handle: Handle | None
    """A node that the step creates has no handle yet."""


@dataclass
class _NodeEdit:
    stored: StoredNode | None
    """This is the node as it was read, with at least the properties that change."""
    labels: frozenset[str] | None
    """The node has these labels after the step. None means that the step deletes it."""
    values: dict[str, Value | None] = field(default_factory=dict)


class _LinkEdit(NamedTuple):
    handle: Handle | None
    start: Anchor
    end: Anchor
    change: LinkChange
    replaces: Handle | None = None
    """A link moves by being copied, and this is the handle of the original."""

    def route(self, made: Mapping[str, Handle]) -> tuple[Handle, str, Handle]:
        """Returns the link's start, label and end. `made` has the handles of the step's new nodes."""
        start, end = (each.handle or made[each.key] for each in (self.start, self.end))
        return start, self.change.label, end


_Held = tuple[Collection[Handle], Collection[Handle]]
"""This pairs the handles of the locked nodes with those of the locked links."""


class NativeEdits:
    def __init__(self, own: OwnRecords) -> None:
        self._own = own
        self._nodes: dict[Anchor, _NodeEdit] = {}
        self._links: list[_LinkEdit] = []
        self._copies: dict[Handle, int] = {}
        """This maps each link that moves to the index of its copy in `_links`."""
        self._named: defaultdict[tuple[bool, Handle], set[str]] = defaultdict(set)

    def name(self, handle: Handle, names: Iterable[str], *, of_link: bool = False) -> None:
        """Allows these properties of an engine's record to change. `write` proves that no other does.

        Name only what an own record can put back, and never derive the names from the values to be written.
        """
        self._named[of_link, handle].update(names)

    def set(self, key: str, node: StoredNode, values: Values, labels: frozenset[str] | None = None) -> None:
        edit = self._nodes.setdefault(Anchor(key, node.handle), _NodeEdit(node, node.labels))
        if edit.stored and edit.labels is not None:
            edit.stored = edit.stored._replace(properties={**node.properties, **edit.stored.properties})
            edit.labels = edit.labels if labels is None else labels
            edit.values.update(values)

    def create(self, key: str, labels: frozenset[str], values: Values) -> None:
        """A second call for the same key sets further properties."""
        self._nodes.setdefault(Anchor(key, None), _NodeEdit(None, labels)).values.update(values)

    def delete(self, key: str, node: StoredNode) -> None:
        self._nodes[Anchor(key, node.handle)] = _NodeEdit(node, None)

    def link(
        self, start: Anchor, label: str, end: Anchor, properties: Properties, replaces: Handle | None = None
    ) -> None:
        change = LinkChange(start.key, label, end.key, None, properties)
        if replaces:
            self._copies[replaces] = len(self._links)
        self._links.append(_LinkEdit(None, start, end, change, replaces))

    def relink(self, start: Anchor, link: StoredLink, end: Anchor, after: Properties | None) -> None:
        """Gives the link other properties, or deletes it if `after` is None."""
        change = LinkChange(start.key, link.label, end.key, link.properties, after)
        self._links.append(_LinkEdit(link.handle, start, end, change))

    def set_on_link(self, start: Anchor, link: StoredLink, end: Anchor, values: Values) -> None:
        """If the step also moves the link, its copy takes the values."""
        after = updated(link.properties, values)
        if (place := self._copies.get(link.handle)) is None:
            self.relink(start, link, end, after)
        else:
            copy = self._links[place]
            self._links[place] = copy._replace(change=replace(copy.change, after=after))

    def keep(self, kind: str, name: str, data: Mapping[str, Any] | None) -> None:
        """Writes a shadow, a removed record or a passage, or deletes it if `data` is None."""
        self.set_own(record_key(kind, name), data and record_properties(kind, name, data))

    def set_own(self, key: str, values: Values | None) -> None:
        """Writes an own record, or deletes it if `values` is None. An existing one must have been read."""
        stored = self._own.stored.get(key)
        if stored and values is None:
            self.delete(key, stored)
        elif stored and values:
            self.set(key, stored, values)
        elif values:
            self.create(key, frozenset([RECORD_LABEL]), values)

    def _node_changes(self) -> Iterator[tuple[Handle | None, NodeChange]]:
        for (key, handle), edit in self._nodes.items():
            if edit.stored is None:
                yield handle, NodeChange(key, None, edit.labels, None, updated({}, edit.values))
                continue
            old, labels = edit.stored.properties, edit.stored.labels
            values = {name: value for name, value in edit.values.items() if not same(old.get(name), value)}
            if edit.labels is None:
                yield handle, NodeChange(key, labels, None, old, None)
            elif values or labels != edit.labels:
                before = {name: old[name] for name in values if name in old}
                yield handle, NodeChange(key, labels, edit.labels, before, updated({}, values))

    def changes(self) -> Changes:
        """Returns the native changes for the journal, without the own records, which follow from them."""
        nodes = [change for _, change in self._node_changes() if not change.node.is_own_record]
        return Changes(nodes, [edit.change for edit in self._links])

    def own_changes(self) -> list[NodeChange]:
        return [change for _, change in self._node_changes() if change.node.is_own_record]

    def lock(self, writer: Writer, locked: _Held = ((), ())) -> _Held:
        """Locks what these edits touch and `locked` lacks. Returns all that they touch."""
        ends = [end for edit in self._links for end in (edit.start, edit.end)]
        nodes = {anchor.handle for anchor in (*self._nodes, *ends) if anchor.handle}
        links = {edit.handle for edit in self._links if edit.handle}
        writer.lock_links(links.difference(locked[1]))
        writer.lock(nodes.difference(locked[0]))
        return nodes, links

    def write(self, writer: Writer) -> None:
        """Writes the edits, and raises StrayWrite if a property that was not named has changed."""
        changes = list(self._node_changes())
        nodes = {h: c.key for h, c in changes if h and c.after is not None and not c.node.is_own_record}
        links = {e.handle: e.start.key for e in self._links if e.handle and e.change.after is not None}
        before = _to_compare(writer, nodes, [*links, *self._copies])
        made = write_nodes(writer, changes)
        self._write_links(writer, made)
        writer.delete_nodes([handle for handle, change in changes if handle and change.after is None])
        for (of_link, handle), after in _to_compare(writer, nodes, links).items():
            key = (links if of_link else nodes)[handle]
            prove_no_stray(key, before[of_link, handle], after, self._named[of_link, handle])
        self._prove_moved(writer, before, made)

    def _prove_moved(
        self, reader: Reader, before: Mapping[tuple[bool, Handle], Properties], made: Mapping[str, Handle]
    ) -> None:
        """Compares each moved link with its original, since a link moves by being copied."""
        moved = [(edit.replaces, edit.start.key, edit.route(made)) for edit in self._links if edit.replaces]
        found = defaultdict(list)
        for label in {route[1] for *_, route in moved}:
            starts = {start for *_, (start, each, _) in moved if each == label}
            for link in reader.select_links(Selection(label, None, touching=starts, to_compare=True)):
                found[link.start, label, link.end].append(link.properties)
        for original, key, route in moved:
            old, named = before[True, original], self._named[True, original]
            copy = min(found[route], key=lambda new: len(stray_names(old, new, named)), default={})
            prove_no_stray(key, old, copy, named)

    def _write_links(self, writer: Writer, made: Mapping[str, Handle]) -> None:
        created, updates, deleted = [], [], []
        for edit in self._links:
            before, after = edit.change.before or {}, edit.change.after
            if edit.handle is None:
                created.append((*edit.route(made), after or {}))
            elif after is None:
                deleted.append(edit.handle)
            else:
                updates.append((edit.handle, new_values(before, after)))
        writer.delete_links(deleted)
        writer.update_links(updates)
        writer.create_links(created)


def _to_compare(
    reader: Reader, nodes: Collection[Handle], links: Collection[Handle]
) -> dict[tuple[bool, Handle], Properties]:
    """Reads records by whether each is a link and its handle, since a case file numbers both from 1."""
    stored_nodes = reader.select_nodes(Selection(names=None, handles=nodes, to_compare=True))
    found = {(False, node.handle): node.properties for node in stored_nodes}
    stored_links = reader.select_links(Selection(names=None, handles=links, to_compare=True))
    return found | {(True, link.handle): link.properties for link in stored_links}


def journalled(
    native: Reader, engine: ProjectedEngine, records: Sequence[Record]
) -> Iterator[tuple[Record, Properties | None, Properties | None]]:
    """Yields each native edit of these records with its properties before and after, oldest first.

    A side is None where a link was made or deleted. The removal and return of a node are left out.
    """
    by_id = {engine.key_of(record): record for record in records}
    for entry in native.entries([record.key for record in records]) if records else ():
        written = Changes.from_body(native.entry_body(entry.id)).native
        edits = written.edits if written else Changes()
        for node in edits.nodes:
            if node.key in by_id and node.labels_before == node.labels_after:
                yield by_id[node.key], node.before, node.after
        for link in edits.links:
            if record := by_id.get(as_text((link.before or link.after or {}).get(engine.key_name))):
                yield record, link.before, link.after


def native_differences(native: Reader, engine: ProjectedEngine, written: NativeChanges) -> list[str]:
    """Returns a sentence on each record that the engine's graph does not hold as it was written."""
    key_name, changes = engine.key_name, written.edits
    keys = {*changes.keys}
    names = sorted({key_name, *(name for change in changes.nodes for name in change.names)})
    labels = {shape.label for shape in engine.shapes if shape.form == "node"}
    nodes = {
        node.handle: node
        for label in labels
        for node in native.select_nodes(Selection(label, names, among=(key_name, keys)))
    }
    by_key = {as_text(node.properties[key_name]): node for node in nodes.values()}
    problems = [
        f"The {engine.name} node {change.key} is not as it was written."
        for change in changes.nodes
        if not _node_holds(change, by_key.get(change.key), labels)
    ]
    stored = _links_at(native, key_name, list(nodes), changes.links)
    made = {(each.route, each.after.get(key_name)) for each in changes.links if each.after is not None}
    for change in changes.links:
        if change.after is None and (change.route, (change.before or {}).get(key_name)) in made:
            continue
        meant = change.before if change.after is None else change.after
        is_there = any(_link_holds(meant or {}, properties) for properties in stored.get(change.route, ()))
        if is_there == (change.after is None) and not (is_there and change.label in written.twins):
            state = "is still there" if is_there else "is not as it was written"
            problems.append(
                f"The {engine.name} link {change.label} from {change.start} to {change.end} {state}."
            )
    return problems


def _node_holds(change: NodeChange, node: StoredNode | None, labels: set[str]) -> bool:
    if change.after is None or labels.isdisjoint(change.labels_after or ()):
        return node is None
    return node is not None and all(_holds(change.after.get(n), node.properties.get(n)) for n in change.names)


def _holds(meant: Value | None, found: Value | None) -> bool:
    """Compares values, allowing for what the agent may have added to a text or a list since the write."""
    if isinstance(meant, str) and isinstance(found, str):
        return found.startswith(meant) if meant else not found
    return same(meant, as_list(found)[: len(meant)] if isinstance(meant, list) else found)


def _link_holds(meant: Properties, found: Properties) -> bool:
    return all(same(value, found.get(name)) for name, value in meant.items() if not isinstance(value, list))


def _links_at(
    native: Reader, key_name: str, handles: Sequence[Handle], changes: Sequence[LinkChange]
) -> dict[tuple[str, str, str], list[Properties]]:
    """Reads the links at these nodes, by route. It skips lists, to spare reading every embedding."""
    sides = [side for change in changes for side in (change.before, change.after) if side]
    names = sorted({name for side in sides for name, value in side.items() if not isinstance(value, list)})
    links = [
        link
        for label in {change.label for change in changes}
        for link in native.select_links(Selection(label, names, touching=handles))
    ]
    keys, found = native_keys(native, key_name, ends_of(links)), defaultdict(list)
    for link in links:
        found[keys.get(link.start, ""), link.label, keys.get(link.end, "")].append(link.properties)
    return found
