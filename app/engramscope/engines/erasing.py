"""Finds and writes all that an erasure changes: in the engine's records, our own, and the journal."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from engramscope.corrections.changes import Changes
from engramscope.engines.projection.engine import PREFIXES, End, ProjectedEngine, Record
from engramscope.engines.projection.passages import Passage, sentences_in
from engramscope.engines.projection.shadows import PASSAGE
from engramscope.engines.projection.users import Users
from engramscope.engines.projection.view import NativeView
from engramscope.engines.protocol import Engine
from engramscope.engines.scrubbing import ABOUT_A_RECORD, Erasure, Scrubber
from engramscope.memory.erased import PLACEHOLDER, LooseWordFinder, WordFinder
from engramscope.memory.errors import UserError
from engramscope.memory.journal import EMPTIED, JOURNAL_FORMAT, Entry
from engramscope.memory.own_records import ERASED, RECORD_LABEL, WORDS
from engramscope.memory.progress import Progress
from engramscope.memory.quotations import WORD
from engramscope.memory.records import ODD_KEY_PREFIX, TAKEN_KEY_SUFFIX
from engramscope.memory.secrets import masked
from engramscope.memory.values import Properties, Value, as_list, as_text, decode, encode, new_values
from engramscope.memory.vocabulary import Kind
from engramscope.memory.wording import one_line, quoted
from engramscope.stores.protocol import Handle, NodeUpdate, Reader, StoredLink, StoredNode, Writer
from engramscope.stores.selection import Selection

TEXT, EMBEDDING, OWN_RECORD, ENTRY = "text", "embedding", "own record", "journal entry"
LABEL = "label, property name or tenant's name"
"""These are kinds of Place. A LABEL cannot be changed, since engines find their records by it."""
PASSAGE_TO_CHECK = "passage to check"
"""A place of this kind does not hold the erased words, but may say the same in other words."""

_EVERYTHING = Selection(names=None, to_compare=True)


class Place(NamedTuple):
    kind: str
    title: str
    text: str = ""
    """This is the text as it reads after the erasure."""
    address: str = ""
    """No other place in the store has the same address."""

    @property
    def glimpse(self) -> str:
        """Returns one line of the text around its first erased part, with any remaining credential masked."""
        text = masked(self.text)
        start = max(0, text.find(PLACEHOLDER) - 40)
        return one_line("…" * bool(start) + text[start:], 160)


class Rewriting:
    """Works out all that an erasure changes in a store, from what it reads in one transaction."""

    def __init__(self, native: Reader, engine: Engine, erasure: Erasure, progress: Progress) -> None:
        self._native, self._engine, self._erasure = native, engine, erasure
        self._key_name = engine.key_name if isinstance(engine, ProjectedEngine) else "id"
        self._scrubber = Scrubber(erasure, self._key_name)
        self.places: list[Place] = []
        self.left: list[Place] = []
        """These places hold the erased words and cannot be changed."""
        self.to_check: list[Place] = []
        """These texts keep a surname, or another spelling of what is erased."""
        self._loose = LooseWordFinder(WordFinder(erasure.finder.texts))
        self.removed: set[str] = set()
        """The records at these addresses are removed."""
        self.reworded: set[str] = set()
        self._gone_nodes: set[Handle] = set()
        self._gone_links: set[Handle] = set()
        self._node_values: dict[Handle, dict[str, Value | None]] = {}
        self._link_values: dict[Handle, dict[str, Value | None]] = {}
        self._entries: list[tuple[Entry, Sequence[str] | None, str]] = []
        self._names: set[str] = set()
        progress("Searching the memory", None)
        self._keep_keys_apart()
        if isinstance(engine, ProjectedEngine) and not engine.is_keyed:
            self._follow_made_keys(NativeView(native, engine, None))
        if isinstance(engine, ProjectedEngine) and erasure.disowned:
            self._disown(engine)
        total = max(1, sum(native.count()))
        for done, record in enumerate(_records(native)):
            if not done % 500:
                progress("Searching the memory", done / total)
            self._scrub_record(record)
        for entry, body in native.entries_with_bodies():
            progress("Searching the journal", None)
            self._scrub_entry(entry, body)
        self.left = [Place(LABEL, "") for name in self._names if erasure.finder.spans(name)]
        self.reworded |= self._scrubber.renamed.keys()

    def lock(self, writer: Writer) -> None:
        writer.lock_links({*self._gone_links, *self._link_values})
        writer.lock({*self._gone_nodes, *self._node_values})

    def write(self, writer: Writer) -> None:
        writer.delete_links(sorted(self._gone_links))
        writer.delete_nodes(sorted(self._gone_nodes))
        writer.update_nodes([NodeUpdate(*each) for each in self._node_values.items()])
        writer.update_links(list(self._link_values.items()))
        writer.rewrite_entries(self._entries)

    def _disown(self, engine: ProjectedEngine) -> None:
        names = Users(self._native, engine, None).names
        user = [handle for handle, name in names.items() if name == self._erasure.tenant]
        links = self._native.links(user, "out", engine.owning, names=())
        ends = self._native.nodes({link.end for link in links}, [self._key_name])
        shared = {end.handle for end in ends if self._key_by_id(end.properties) in self._erasure.disowned}
        self._gone_links.update(link.handle for link in links if link.end in shared)

    def _keep_keys_apart(self) -> None:
        """Renames the keys that hold erased words, and numbers any that would otherwise become equal."""
        found = self._native.select_nodes(Selection(names=list({"id", self._key_name})))
        keys = {as_text(node.properties.get(self._key_name) or node.properties.get("id")) for node in found}
        # An undo may bring back a node that only the journal has.
        keys.update(
            node["id"] for _, body in self._native.entries_with_bodies() for node in decode(body)["nodes"]
        )
        for key in sorted(keys - {*self._erasure.gone}):
            is_own = key not in self._erasure.foreign and not ABOUT_A_RECORD.fullmatch(key)
            first = TAKEN_KEY_SUFFIX.sub("", key)
            if is_own and (new := self._scrubber.text(first) + key.removeprefix(first)) != key:
                self._scrubber.rename(key, new, " ", keys)

    def _follow_made_keys(self, view: NativeView) -> None:
        """Gives new keys to the claims whose keys are made from words that the erasure changes."""
        engine, scrubber = view.engine, self._scrubber
        claims = [shape for shape in engine.shapes if shape.form != "node"]
        records = {record.key: record for shape in claims for record in view.scan(shape)}
        records |= {key: record for key, record in view.parked.items() if record.shape in claims}
        taken = set(records)

        def key_afterwards(record: Record) -> str:
            ends = tuple(end._replace(native_key=scrubber.text(end.native_key)) for end in record.ends)
            return engine.key_of(record._replace(properties=scrubber.value(record.properties), ends=ends))

        for key, record in records.items():
            stored = view.stored.get(key, record)
            if key in self._erasure.gone:
                if record.shape.form == "link":
                    self._gone_links.update(filter(None, [record.handle]))
                else:
                    item = record.text(record.shape.names[0])
                    scrubber.gone_items.setdefault(record.ends[0].native_key, set()).update(
                        prefix + item for prefix in ("", *PREFIXES)
                    )
                continue
            home = view.shadows[key].home if key in view.shadows else []
            ends = tuple(End(each, TAKEN_KEY_SUFFIX.sub("", each), each) for each in home)
            first = record._replace(ends=ends or record.ends)
            if (new := key_afterwards(first)) != engine.key_of(first):
                scrubber.rename(key, new, "~", taken)
            if stored.handle and (found_as := key_afterwards(stored)) != engine.key_of(stored):
                scrubber.found_as[key] = found_as

    def _scrub_record(self, record: StoredNode | StoredLink) -> None:
        old, is_node = record.properties, isinstance(record, StoredNode)
        labels = record.labels if isinstance(record, StoredNode) else frozenset([record.label])
        is_ours = RECORD_LABEL in labels
        if is_ours and old.get("record") == ERASED:
            return
        key = self._key_of(record, is_ours)
        address = f"{'node' if is_node else 'link'} {record.handle}"
        gone = self._gone_nodes if is_node else self._gone_links
        ends = (record.start, record.end) if isinstance(record, StoredLink) else ()
        if key in self._erasure.gone or record.handle in gone or not self._gone_nodes.isdisjoint(ends):
            gone.add(record.handle)
            self.removed.add(address)
            return
        is_foreign = self._scrubber.is_foreign(key, old)
        if not is_foreign:
            self._names.update(labels, old, [as_text(old.get("group_id"))])
        new = self._scrubber.properties(old, key, is_ours=is_ours, is_foreign=is_foreign)
        if not (is_ours or is_foreign):
            self.to_check += [
                Place(PASSAGE_TO_CHECK, _title(self._engine, record, new, name), text)
                for name, value in new.items()
                for text in (value if isinstance(value, list) else [value])
                if isinstance(text, str) and self._is_doubtful(text)
            ]
        if new is old or not (changed := new_values(old, new)):
            return
        (self._node_values if is_node else self._link_values)[record.handle] = changed
        self.reworded.add(key or ODD_KEY_PREFIX + record.handle)
        if is_ours:
            self.places.append(Place(OWN_RECORD, "A record of engramscope's own", "", address))
            return
        for name, value in changed.items():
            items = [item for item in as_list(value) if item not in as_list(old[name])]
            kind = EMBEDDING if value is None else TEXT
            if value is None or items:
                title = _title(self._engine, record, new, name)
                self.places.append(Place(kind, title, as_text(items), f"{address} {name}"))

    def _is_doubtful(self, text: str) -> bool:
        has_surname = any(name in text and name in WORD.findall(text) for name in self._erasure.surnames)
        return has_surname or bool(self._loose.spans(text))

    def _key_of(self, record: StoredNode | StoredLink, is_ours: bool) -> str:
        """Returns the key of the node that the record is, or is about."""
        get = record.properties.get
        if not is_ours:
            odd = ODD_KEY_PREFIX + record.handle if isinstance(record, StoredNode) else ""
            return odd if odd in self._erasure.gone else self._key_by_id(record.properties)
        if about := ABOUT_A_RECORD.fullmatch(as_text(get("id"))):
            return about[2].rpartition("/")[0] if get("record") == PASSAGE else about[2]
        return as_text(get("of") if get("record") == WORDS else get("id"))

    def _key_by_id(self, properties: Properties) -> str:
        native_id = as_text(properties.get(self._key_name))
        return self._erasure.keys_by_id.get(native_id, native_id)

    def _scrub_entry(self, entry: Entry, body: str) -> None:
        if entry.format > JOURNAL_FORMAT:
            raise UserError(f"Entry #{entry.sequence} was written by a newer engramscope; upgrade to erase.")
        erasure, old = self._erasure, decode(body)
        keys = Changes.from_json(old).keys
        tenants = (old.get("native") or {}).get("tenants")
        is_foreign = bool(erasure.tenant and tenants and erasure.tenant not in tenants)
        new = self._scrubber.value(old, is_ours=True, is_foreign=is_foreign)
        said = {name: getattr(entry, name) for name in ("summary", "reason", "author")}
        if any(key in erasure.gone for key in keys):
            said |= {name: erasure.titles.scrub(said[name]) for name in ("summary", "reason")}
        said = {name: self._scrubber.prose(text, is_foreign) for name, text in said.items()}
        changes = Changes.from_json(new)
        # A node that was merged away may still have a page in a vault.
        departed = (node for node in old["nodes"] if node["after"] is None and new is not old)
        self.reworded.update(
            node["id"] for node in departed if self._scrubber.value(node, is_ours=True) is not node
        )
        if keys and not changes and entry.step == entry.sequence:
            said["action"] = EMPTIED
        after = entry.model_copy(update=said)
        if after != entry or new is not old:
            self._entries.append((after, None if new is old else changes.journal_keys, encode(new)))
            self.places.append(Place(ENTRY, f"History entry #{entry.sequence}", after.summary, entry.id))


def _title(engine: Engine, record: StoredNode | StoredLink, properties: Properties, name: str) -> str:
    """Names one property of a record in the manual's words, such as: Summary of the subject “Ann”."""
    part = "text" if name in ("content", "fact") else name.replace("_", " ")
    called = as_text(properties.get("name")) if isinstance(record, StoredNode) else ""
    return (
        f"{part.capitalize()} of the {_noun(engine, record)} {quoted(called, 40) if called else ''}".strip()
    )


def _noun(engine: Engine, record: StoredNode | StoredLink) -> str:
    """A node that the window does not show goes by its label, such as "community"."""
    form, labels = ("node", record.labels) if isinstance(record, StoredNode) else ("link", {record.label, ""})
    kind: Kind | None = Kind.of(labels)
    if isinstance(engine, ProjectedEngine):
        kind = next((each.kind for each in engine.shapes if each.form == form and each.label in labels), None)
    if kind is not None and kind is not Kind.UNKNOWN:
        return kind.family.noun
    if form == "link":
        return "link"
    label = min(labels, key=lambda label: (label == "Memory", label), default="record")
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", label).lower()


def _records(native: Reader) -> Iterator[StoredNode | StoredLink]:
    yield from native.select_nodes(_EVERYTHING)
    yield from native.select_links(_EVERYTHING)


def keys_by_id(native: Reader, engine: Engine) -> dict[str, str]:
    """Maps native ids to keys where they differ, as when a user's copy takes a shared claim's key."""
    if not isinstance(engine, ProjectedEngine) or not engine.user:
        return {}
    view = NativeView(native, engine, None)
    shapes = [shape for shape in engine.shapes if shape.is_owned and shape.kind is Kind.FACT]
    records = [*(record for shape in shapes for record in view.scan(shape)), *view.parked.values()]
    ids = {
        each.key: view.stored.get(each.key, each).text(engine.key_name)
        for each in records
        if each.shape in shapes
    }
    return {id_: key for key, id_ in ids.items() if id_ != key}


def users_by_id(native: Reader, engine: Engine) -> dict[str, tuple[str, ...]]:
    """Maps native ids to their users. That includes traces and tool calls, which are not canonical nodes."""
    if not isinstance(engine, ProjectedEngine) or not (users := Users(native, engine, None)).are_several:
        return {}
    nodes = native.scan_nodes([engine.key_name])
    keys = {node.handle: node.properties.get(engine.key_name) for node in nodes}
    owners = users.owning(keys)
    return {str(key): owners[handle] for handle, key in keys.items() if key and owners[handle]}


def quoted_sentences(native: Reader, engine: Engine, keys: Collection[str]) -> dict[str, list[str]]:
    """Returns each claim's words as the engine's passages quote them, if it has passages."""
    if not isinstance(engine, ProjectedEngine):
        return {}
    view = NativeView(native, engine, None)
    found = {key: engine.sentences(record) for key, record in view.by_key(keys).items()}
    # A sentence that an analyst rewrote said the claim in other words, and is still kept for an undo.
    for passage in map(Passage.from_json, view.own.every(PASSAGE).values()):
        for place, each in enumerate(passage.amendments):
            if each.kind == "rewrite" and each.owner in found:
                before = replace(passage, amendments=passage.amendments[:place]).text()
                found[each.owner] += set(sentences_in(before)) - set(sentences_in(each.text))
    return found
