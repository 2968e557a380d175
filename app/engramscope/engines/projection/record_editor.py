"""Changes, moves, removes or restores native records, as a translation has decided."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engramscope.corrections.automatic import Values
from engramscope.corrections.requests import Rejected
from engramscope.engines.keys import ends_of, native_keys
from engramscope.engines.projection.edits import Anchor, NativeEdits
from engramscope.engines.projection.engine import End, Record
from engramscope.engines.projection.passages import with_text
from engramscope.engines.projection.repairs import Mend
from engramscope.engines.projection.repeats import Repeats
from engramscope.engines.projection.shadows import PASSAGE, REMOVED, Shadow
from engramscope.engines.projection.view import NativeView
from engramscope.memory.own_records import record_key
from engramscope.memory.records import updated
from engramscope.memory.values import Properties, as_list, as_text, decode, new_values, same
from engramscope.memory.wording import quoted
from engramscope.stores.protocol import Handle, StoredLink, StoredNode
from engramscope.stores.selection import Selection

_Anchored = tuple[StoredLink, Anchor, Anchor]
"""A link with its start and its end."""


@dataclass
class Target:
    record: Record
    ends: tuple[End, ...]
    values: Values | None
    """These are stored in place of the engine's own values. None takes the record out of the graph."""
    shadow: Shadow
    mends: Mapping[str, Mend] = field(default_factory=dict)
    """A repair changes what counts as the engine's own values, so it leaves nothing in the shadow."""
    stored_key: str = ""
    """The RecordEditor sets this to what `key_of` gives for the record as it will be stored."""
    parts: bool = False
    """If True, the chosen user gets a copy of a node that others share. `record` has the copy's id."""
    rejoins: Record | None = None
    """The users of such a copy go back to this shared node."""


class _Sides(NamedTuple):
    """Holds the properties that a step overwrites: as stored, as the engine had them, and as they will be."""

    stored: Properties
    own: Properties
    meant: Properties


class RecordEditor:
    def __init__(self, view: NativeView, repeats: Repeats) -> None:
        self._view, self._native, self._engine, self._repeats = view, view.native, view.engine, repeats
        self.edits = NativeEdits(view.own)
        self._whole_nodes: dict[Handle, StoredNode] = {}
        self._whole_links: dict[Handle, StoredLink] = {}
        self._revived: set[str] = set()
        self._adopted: dict[str, Record] = {}
        """These entities come back from a merge, and take over the nodes that the engine has made anew."""
        self._gone: set[str] = set()
        self._gifts: dict[str, dict[str, Any]] = {}
        """This maps each entity that is merged away to the labels and attributes that its survivor takes."""
        self._restored: dict[str, Handle] = {}

    def place(self, targets: Sequence[Target], merges: Mapping[str, str]) -> None:
        entities = [target for target in targets if target.record.shape is self._engine.entity]
        self._gone = set(merges)
        self._revived = {t.record.key for t in entities if t.record.handle is None and t.values is not None}
        self._adopted = {t.record.key: t.record for t in entities if t.record.key in self._view.remade}
        self._view.own.read(record_key(REMOVED, t.record.key) for t in targets if t.shadow.parked)
        self._read_whole(targets)
        moved = self._move_other_links(merges, targets)
        self._move_other_links_back()
        self._hand_over(merges)
        self._take_back()
        for target in targets:
            self._place(target, moved.get(target.record.key, []))
        self._place_passages()

    def _read_whole(self, targets: Sequence[Target]) -> None:
        """Reads in full, with their embeddings, only the records that are to be removed, moved or copied."""
        remade = [
            t.record for t in targets if t.values is None or t.ends != t.record.ends or t.parts or t.rejoins
        ]
        nodes = [record.handle for record in remade if record.handle and record.shape.form == "node"]
        links = [record.handle for record in remade if record.handle and record.shape.form == "link"]
        self._whole_nodes = {node.handle: node for node in self._native.nodes(nodes)}
        found = self._native.select_links(Selection(names=None, handles=links))
        self._whole_links = {link.handle: link for link in found}

    def _place(self, target: Target, moved_links: list[list[Any]]) -> None:
        record, shadow = target.record, target.shadow
        for copy in self._view.write_backs.left_behind.get(record.key, {}).values():
            self._drop_copy(target, copy)
        if record.key in self._view.remade and target.values is not None:
            self.edits.keep(REMOVED, record.key, None)
        own = updated(record.properties, {name: mend.new for name, mend in target.mends.items()})
        written = {n: v for n, v in (target.values or {}).items() if not same(own.get(n), v)}
        meant = updated(own, written)
        if record.handle or target.values is not None:
            self._reject_if_twin(record)
        # Two reads of a record may have asked for different properties, so only these are compared.
        is_stale = record.key in self._view.write_backs.stale
        stale = [record.shape.quoted, *self._engine.validity] if is_stale else []
        names = sorted({*shadow.written, *written, *target.mends, *stale})
        found = {name: mend.old for name, mend in target.mends.items()}
        stored = updated(self._view.stored.get(record.key, record).properties, found)
        sides = _Sides(*({n: side[n] for n in names if n in side} for side in (stored, own, meant)))
        if record.handle and record.shape.form != "item":
            self.edits.name(record.handle, names, of_link=record.shape.form == "link")
        if record.shape.form == "link":
            self._place_link(target, sides)
        elif target.parts:
            self._part(target, written)
        elif target.rejoins:
            self._rejoin(record, target.rejoins)
        elif record.shape.form == "node":
            self._place_node(target, sides, as_text(meant.get(record.shape.pointer)), moved_links)
        shadow.written, shadow.own = written, {name: own.get(name) for name in written}
        target.stored_key = self._engine.key_of(record._replace(properties=meant, ends=target.ends))
        shadow.parked = {}
        if target.values is None:
            shown = (*record.shape.names, *record.shape.written, record.shape.pointer)
            properties = {name: value for name, value in own.items() if name in shown}
            shadow.parked = {"shape": record.shape.id, "label": record.label, "properties": properties}
            shadow.parked["ends"] = target.ends

    def _drop_copy(self, target: Target, copy: Record) -> None:
        """Deletes a copy that the engine wrote at a moved link's old ends, and keeps what is new in it."""
        (link,) = self._native.select_links(Selection(names=None, handles=[copy.handle or ""]))
        self._unlink(copy, link)
        own, kept = target.record.properties, {*target.shadow.written, *copy.shape.written, *copy.shape.text}
        news = new_values(own, copy.properties).items()
        target.mends = {**{n: Mend(own.get(n), v) for n, v in news if n not in kept}, **target.mends}

    def _reject_if_twin(self, record: Record) -> None:
        if self._view.has_twin(record):
            name = quoted(record.text(self._engine.key_name), 60)
            problem = f"{self._engine.name} holds another record with the {self._engine.key_name} {name}"
            raise Rejected("ambiguous_id", f"{problem}; remove one of them first.")

    def _place_link(self, target: Target, sides: _Sides) -> None:
        record, (stored, own, meant) = target.record, sides
        changed = new_values(stored, meant)
        if record.handle is None:
            if target.values is not None:
                whole = updated(self._view.own.removed(record.key)["properties"], new_values(own, meant))
                self._link(record, target.ends, whole)
                self.edits.keep(REMOVED, record.key, None)
            return
        if link := self._whole_links.get(record.handle):
            self._unlink(record, link)
            if target.values is None:
                whole = updated(link.properties, new_values(stored, own))
                self.edits.keep(REMOVED, record.key, {"properties": whole})
            else:
                self._link(record, target.ends, updated(link.properties, changed))
        elif changed:
            # The journal and the receipt tell parallel links apart by the rest of what was read.
            read = updated(record.properties, {name: stored.get(name) for name in (*own, *stored, *meant)})
            link = StoredLink(record.handle, "", record.label, "", read)
            start, end = (Anchor(each.native_key, None) for each in record.ends)
            self.edits.relink(start, link, end, updated(read, changed))

    def _link(self, record: Record, ends: Sequence[End], properties: Properties) -> None:
        start, end = (self._anchor(each) for each in ends)
        self.edits.link(start, record.label, end, properties, record.handle)

    def _anchor(self, end: End) -> Anchor:
        entity = self._view.by_key([end.key]).get(end.key)
        if entity is None:
            problem = f"{self._engine.name} has deleted {quoted(end.name)}"
            raise Rejected("not_found", f"{problem}, so a claim about it cannot be put back.")
        return Anchor(end.native_key, entity.handle)

    def _place_node(self, target: Target, sides: _Sides, pointed_at: str, moved: list[list[Any]]) -> None:
        record, pointer, (stored, own, meant) = target.record, target.record.shape.pointer, sides
        key = self._engine.key_of(record)
        changed = new_values(stored, meant)
        if target.values is None:
            if record.handle:
                self._remove_node(record, new_values(stored, own), moved)
            return
        handle = record.handle
        if handle is None:
            handle = self._restore_node(record, {n: v for n, v in changed.items() if n != pointer})
        elif values := {name: value for name, value in changed.items() if name != pointer}:
            self.edits.set(key, StoredNode(handle, frozenset([record.label]), stored), values)
        if pointer and handle and (pointer in changed or not record.handle):
            self._point(record, Anchor(key, handle), pointed_at)

    def _part(self, target: Target, written: Values) -> None:
        """Gives the chosen user a corrected copy of a claim, and leaves the shared node to the others."""
        record, name, pointer = target.record, self._engine.key_name, target.record.shape.pointer
        node, own = self._whole_nodes[record.handle or ""], Anchor(self._engine.key_of(record), None)
        properties = updated(node.properties, {**written, name: own.key, pointer: None})
        if target.values is None:
            kept = {"labels": sorted(node.labels), "properties": properties, "links": []}
            self.edits.keep(REMOVED, record.key, kept)
            self.edits.create(own.key, frozenset(), {name: own.key})
        else:
            self.edits.create(own.key, node.labels, properties)
        for link, start, end in self._links_at(node.handle):
            if link.start == node.handle and not (link.label == pointer and pointer in written):
                self.edits.link(own, link.label, end, link.properties)
            elif self._view.users.names.get(link.start) == self._view.tenant:
                self.edits.relink(start, link, end, None)
                self.edits.link(start, link.label, own, link.properties, link.handle)
        if successor := self._anchor_of(record, as_text(written.get(pointer))):
            self.edits.link(own, pointer, successor, {})

    def _rejoin(self, record: Record, shared: Record) -> None:
        """Deletes a user's copy of a claim, and gives its links back to the shared node."""
        key, home = self._engine.key_of(record), Anchor(self._engine.key_of(shared), shared.handle)
        self.edits.keep(REMOVED, record.key, None)
        if node := self._whole_nodes[record.handle] if record.handle else self._emptied(key):
            routes = {(start, link.label, end) for link, start, end in self._links_at(home.handle or "")}
            for link, *ends in self._links_at(node.handle):
                self.edits.relink(ends[0], link, ends[1], None)
                start, end = (home if each.handle == node.handle else each for each in ends)
                is_ours = start == home and link.label == record.shape.pointer
                if not is_ours and (start, link.label, end) not in routes:
                    self.edits.link(start, link.label, end, link.properties, link.handle)
            self.edits.delete(key, node)

    def _anchor_of(self, record: Record, key: str) -> Anchor | None:
        """Finds the node of the record's shape that has this id, even if it has been emptied."""
        if not key:
            return None
        found = self._view.among(record.shape, self._engine.key_name, [key])
        node = next((each for each in found if each.handle), None) or self._emptied(key)
        return Anchor(key, node.handle) if node else None

    def _remove_node(self, record: Record, own: Values, moved_links: list[list[Any]]) -> None:
        node, key = self._whole_nodes[record.handle or ""], self._engine.key_of(record)
        properties = updated(node.properties, {**own, record.shape.pointer: None})
        kept = {"labels": sorted(node.labels), "properties": properties, "links": moved_links}
        self.edits.keep(REMOVED, record.key, kept | self._gifts.get(record.key, {}))
        if record.key in self._gone:
            self.edits.delete(key, node)
        else:
            # The engine finds nodes by label. An empty node stays, so that its links can stay too.
            emptied = dict.fromkeys(node.properties.keys() - {self._engine.key_name})
            self.edits.name(node.handle, emptied)
            self.edits.set(key, node, emptied, frozenset())

    def _restore_node(self, record: Record, values: Values) -> Handle | None:
        kept, key = self._view.own.removed(record.key), self._engine.key_of(record)
        labels, properties = frozenset(kept["labels"]), updated(kept["properties"], values)
        self.edits.keep(REMOVED, record.key, None)
        emptied = None if record.key in self._revived else self._emptied(key)
        if emptied:
            self._restored[record.key] = emptied.handle
            self.edits.name(emptied.handle, {*kept["properties"], *values})
            self.edits.set(key, emptied, properties, labels)
        else:
            self.edits.create(key, labels, properties)
        return emptied.handle if emptied else None

    def _emptied(self, key: str) -> StoredNode | None:
        name = self._engine.key_name
        nodes = self._native.select_nodes(Selection(names=[name], among=(name, [key])))
        return next((node for node in list(nodes) if not node.labels), None)

    def _point(self, record: Record, start: Anchor, key: str) -> None:
        label = record.shape.pointer
        pointers = self._anchored(self._native.links([start.handle or ""], "out", [label]))
        for link, _, other in pointers:
            if other.key != key:
                self.edits.relink(start, link, other, None)
        if all(other.key != key for *_, other in pointers) and (end := self._anchor_of(record, key)):
            self.edits.link(start, label, end, {})

    def _move_other_links(
        self, merges: Mapping[str, str], targets: Sequence[Target]
    ) -> dict[str, list[list[Any]]]:
        """Moves the links that are not claims, such as mentions, and lists them for an undo."""
        entities = self._view.by_key([*merges, *merges.values()])
        anchors = {key: Anchor(self._engine.key_of(each), each.handle) for key, each in entities.items()}
        gone = {anchors[key].handle or "": key for key in merges}
        claims = {target.record.handle for target in targets if target.record.shape.form == "link"}
        claims |= {
            handle for t in targets for handle in self._view.write_backs.left_behind.get(t.record.key, ())
        }
        near = self._native.select_links(Selection(touching=gone.keys()))
        handles = [link.handle for link in list(near) if link.handle not in claims]
        links = self._native.select_links(Selection(names=None, handles=handles))
        moved = defaultdict(list)
        for link, *old in self._anchored(links):
            new = [anchors[merges[gone[end.handle]]] if end.handle in gone else end for end in old]
            self.edits.relink(old[0], link, old[1], None)
            # A link between the two, such as one that asks whether they are the same, has been answered.
            if new[0] != new[1]:
                self.edits.link(new[0], link.label, new[1], link.properties, link.handle)
            row = [link.label, *(end.key for end in (*old, *new)), dict(link.properties)]
            moved[gone.get(link.start) or gone[link.end]].append(row)
        return moved

    def _hand_over(self, merges: Mapping[str, str]) -> None:
        """Gives each survivor the types and attributes that it lacks. `Amender.unite` deals with texts."""
        entities = self._view.by_key([*merges, *merges.values()] if self._engine.has_attributes else ())
        attributes = {key: dict(each) for key, each in self._view.attributes(entities.values()).items()}
        labels = {key: self._view.labels(entity) for key, entity in entities.items()}
        for gone, survivor in (pair for pair in merges.items() if entities):
            own, types = attributes[survivor], labels[gone] - labels[survivor]
            values = {n: v for n, v in attributes[gone].items() if n not in own and not isinstance(v, str)}
            if types or values:
                self._gifts[gone] = {"gave": [survivor, sorted(types), values]}
                labels[survivor] |= types
                own.update(values)
                self._retype(entities[survivor], labels[survivor], values)

    def _take_back(self) -> None:
        """Reverses `_hand_over` for revived entities. An attribute that the engine changed since stays."""
        gifts = [self._view.own.removed(key).get("gave") for key in sorted({*self._revived, *self._adopted})]
        survivors = self._view.by_key({gift[0] for gift in gifts if gift})
        for key, stored in self._view.attributes(survivors.values()).items():
            given = [gift for gift in gifts if gift and gift[0] == key]
            names = [n for _, _, values in given for n, value in values.items() if same(stored.get(n), value)]
            labels = self._view.labels(survivors[key]).difference(*(types for _, types, _ in given))
            self._retype(survivors[key], labels, dict.fromkeys(names))

    def _retype(self, entity: Record, labels: frozenset[str], values: Values) -> None:
        (node,), name = self._native.nodes([entity.handle or ""]), self._engine.labels_name
        if name in node.properties and name not in values:
            listed = [each for each in as_list(node.properties[name]) if each in labels]
            values = {**values, name: listed + sorted(labels - node.labels)}
        self.edits.name(node.handle, values)
        self.edits.set(self._engine.key_of(entity), node, values, labels)

    def _anchored(self, links: Iterable[StoredLink]) -> list[_Anchored]:
        links = list(links)
        keys = native_keys(self._native, self._engine.key_name, ends_of(links))
        return [(e, Anchor(keys[e.start], e.start), Anchor(keys[e.end], e.end)) for e in links]

    def _links_at(self, handle: Handle) -> list[_Anchored]:
        return self._anchored(self._native.select_links(Selection(names=None, touching=[handle])))

    def _unlink(self, record: Record, link: StoredLink) -> None:
        start, end = (each.native_key for each in record.ends)
        self.edits.relink(Anchor(start, link.start), link, Anchor(end, link.end), None)

    def _move_other_links_back(self) -> None:
        back = {key: self._view.parked[key] for key in self._revived} | self._adopted
        rows = [row for key in sorted(back) for row in self._view.own.removed(key)["links"]]
        revived = {self._engine.key_of(each): each.handle for each in back.values()}
        holders = {
            new for _, *keys, _ in rows for old, new in zip(keys[:2], keys[2:], strict=True) if old in revived
        }
        entities = self._view.among(self._engine.entity, self._engine.key_name, holders)
        survivors = {self._engine.key_of(each): each.handle for each in entities if each.handle}
        links = self._anchored(
            link
            for label in {row[0] for row in rows}
            for link in self._native.select_links(Selection(label, None, touching=list(survivors.values())))
        )
        for label, *old_and_new, properties in rows:
            old, new = old_and_new[:2], old_and_new[2:]
            if new[0] == new[1]:
                if all(key in revived or key in survivors for key in old):
                    start, end = (Anchor(key, (survivors | revived)[key]) for key in old)
                    self.edits.link(start, label, end, properties)
            elif alike := [e for e in links if [e[0].label, e[1].key, e[2].key] == [label, *new]]:
                # The engine may have updated the link since the merge moved it.
                found = next((each for each in alike if same(each[0].properties, properties)), alike[-1])
                links.remove(found)
                link, *now = found
                start, end = (
                    Anchor(k, revived[k]) if k in revived else at for k, at in zip(old, now, strict=True)
                )
                self.edits.relink(now[0], link, now[1], None)
                self.edits.link(start, label, end, link.properties, link.handle)

    def set_on_holder(self, holder: Record | None, end: End, before: Properties, values: Values) -> None:
        """Writes a passage or a list of items, after `place` has dealt with the record that holds it."""
        if holder is None:
            if any(values.values()):
                self._anchor(end)
        elif holder.key in self._revived:
            self.edits.create(end.native_key, frozenset(), values)
        elif holder.handle and holder.key not in self._gone:
            self.edits.name(holder.handle, values)
            node = StoredNode(holder.handle, frozenset([holder.label]), before)
            self.edits.set(end.native_key, node, values)

    def _place_passages(self) -> None:
        repeats = self._repeats
        back = {*self._revived, *self._restored, *self._adopted}
        repeats.read_amended([passage for passage in repeats.amended.values() if passage.holder in back])
        for name, passage in repeats.passages.items():
            holder = repeats.holders.get(name)
            if name not in repeats.amended and not passage.is_ours and passage.to_store() == passage.written:
                continue
            if holder and holder.key in self._restored:
                holder = holder._replace(handle=self._restored[holder.key])
            is_stored = holder is not None and (bool(holder.handle) or holder.key in self._revived)
            if holder and is_stored:
                stored, passage.written = repeats.stored[name], passage.to_store()
                before = {} if stored is None or holder.key in self._restored else {passage.name: stored}
                value = with_text(stored, passage.json_field, passage.written)
                if passage.name == holder.shape.link_text[1]:
                    self._set_on_links(repeats.links[name], passage.name, value)
                else:
                    self.set_on_holder(holder, self._view.end_of(holder), before, {passage.name: value})
            is_out_of_graph = holder is not None and (not is_stored or holder.key in self._gone)
            self.edits.keep(PASSAGE, name, vars(passage) if passage.is_ours or is_out_of_graph else None)

    def _set_on_links(self, links: Sequence[StoredLink], name: str, texts: str | None) -> None:
        if not (links and texts):
            return
        for (link, start, end), text in zip(self._anchored(links), decode(texts), strict=True):
            if text != link.properties[name]:
                self.edits.name(link.handle, [name], of_link=True)
                self.edits.set_on_link(start, link, end, {name: text})
