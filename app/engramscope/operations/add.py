"""Adds imported nodes and links to a store, never overwriting, repeating or restoring anything."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from pydantic import BaseModel

from engramscope.corrections.automatic import CORRECTED_AT, own_resolution, own_status
from engramscope.engines.protocol import ImportWriter
from engramscope.memory.records import (
    AGENT_ONLY,
    MARKED_PAST,
    MOVED_FROM,
    POSITION,
    UNDATED,
    WITHHELD_FROM,
    Link,
    Node,
    memory_id,
    updated,
)
from engramscope.memory.text import same_text_key
from engramscope.memory.values import Properties, Typed, encode, plain
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted, quoted
from engramscope.operations.earlier_imports import Removals
from engramscope.stores.protocol import Handle, StoredLink, StoredNode

BATCH = 5000
GENERATED_ID_LENGTH = 32


class ImportReport(BaseModel):
    nodes: int = 0
    links: int = 0
    nodes_already_there: int = 0
    links_already_there: int = 0
    skipped: list[str] = []
    """Each sentence names a node, link or record that was left out."""
    warnings: list[str] = []
    """These sentences say what was assumed, or remark on a file as a whole."""
    entry: int | None = None
    """This is the import's number in the history. The first filling of an empty memory has none."""

    def summary(self) -> str:
        words = f"Added {counted(self.nodes, 'record')} and {counted(self.links, 'link')}."
        if self.nodes_already_there or self.links_already_there:
            records, links = self.nodes_already_there, self.links_already_there
            words += f" {counted(records, 'record')} and {counted(links, 'link')} were already there."
        return words


@dataclass
class Added:
    nodes: list[Handle] = field(default_factory=list)
    links: list[tuple[Handle, str, Handle, Properties]] = field(default_factory=list)


def _content(labels: frozenset[str], properties: Properties) -> str:
    # Values are spelled as in a dump, because a file cannot say which strings were times.
    return encode([sorted(labels), plain(properties)])


def _is_same_memory(old: Node, new: Node) -> bool:
    """Tells whether two nodes with one id are the same memory, corrected since, rather than a reused id."""
    if old.family is Family.ENTITY and new.family is Family.ENTITY and len(old.key) >= GENERATED_ID_LENGTH:
        return True
    return same_text_key(new.text) in map(same_text_key, old.names)


class Addition:
    """Adds one file's records, and lists them in `added`. Their keys mean something only within that file.

    A value that is the `stamp` itself tells only when this import ran, so comparisons pass over it.
    """

    def __init__(self, writer: ImportWriter, report: ImportReport, stamp: Typed, added: Added | None) -> None:
        self._writer, self._report, self._stamp, self._added = writer, report, stamp, added
        self._was_empty = not writer.count()[0]
        self._removals = Removals(writer)
        self._asked: set[str | None] = set()
        self._unmatched: defaultdict[str, list[Handle]] = defaultdict(list)
        self._old_nodes: dict[str | None, list[StoredNode]] = {}
        self._old_links: defaultdict[tuple[Handle, str, Handle], list[StoredLink]] = defaultdict(list)
        self._old_by_handle: dict[Handle, StoredNode] = {}
        self._handles: dict[str, Handle] = {}
        self._old_ids: dict[str, str] = {}
        """Maps a key of the file to its id, if the memory has that id or once had it."""
        self._left_out: dict[str, str] = {}
        """Describes each node to which no link can be made, for the report on the skipped links."""

    def add(self, records: Iterable[Node | Link]) -> None:
        nodes: list[Node] = []
        links: list[Link] = []
        early: list[Link] = []
        seen: set[str] = set()
        for record in records:
            if isinstance(record, Node):
                nodes.append(record)
                seen.add(record.key)
            else:
                (links if record.start in seen and record.end in seen else early).append(record)
            if len(nodes) + len(links) >= BATCH:
                self._add_batch(nodes, links)
                nodes, links = [], []
        self._add_batch(nodes, links + early)

    def _add_batch(self, nodes: list[Node], links: list[Link]) -> None:
        self._read_old({memory_id(node.labels, node.properties) for node in nodes})
        new_nodes = [node for node in nodes if self._is_new(node)]
        handles = self._writer.create_nodes([(node.labels, node.properties) for node in new_nodes])
        self._handles.update(zip((node.key for node in new_nodes), handles, strict=True))
        new_links = [(*self._route(link), link.properties) for link in links if self._is_new_link(link)]
        self._writer.create_links(new_links)
        self._report.nodes += len(new_nodes)
        self._report.links += len(new_links)
        if self._added:
            self._added.nodes += handles
            self._added.links += new_links

    def _read_old(self, ids: Collection[str | None]) -> None:
        """Reads the stored nodes with these ids. Each id is looked up once, before this file can add it."""
        if self._was_empty or not (unasked := set(ids) - self._asked):
            return
        self._asked |= unasked
        named = [found for found in unasked if found]
        self._removals.ask_about(named)
        handles = [handle for _, handle in self._writer.find(named)]
        if None in unasked:
            every = self._writer.scan_nodes(["id"])
            handles += [node.handle for node in every if not memory_id(node.labels, node.properties)]
        for node in self._writer.nodes(handles):
            self._old_nodes.setdefault(memory_id(node.labels, node.properties), []).append(node)
            self._old_by_handle[node.handle] = node
            self._unmatched[_content(node.labels, node.properties)].append(node.handle)
        for link in self._writer.links(handles, "out"):
            self._old_links[link.start, link.label, link.end].append(link)

    def _is_new(self, node: Node) -> bool:
        found = memory_id(node.labels, node.properties)
        if found not in self._old_nodes:
            return not (found and self._give_to_heir(node, found))
        old = self._old_nodes[found][0]
        if found:
            self._old_ids[node.key] = found
        new = Node(node.key, node.labels, self._with_old_stamps(old.properties, node.properties))
        alike = self._unmatched[_content(new.labels, new.properties)]
        if alike or (found and _adds_nothing(new, old)):
            self._handles[node.key] = alike.pop(0) if alike else old.handle
            self._report.nodes_already_there += 1
            return False
        if found is None:
            return True
        is_same = _is_same_memory(Node(found, old.labels, old.properties), new)
        if is_same:
            self._handles[node.key] = old.handle
        else:
            self._left_out[node.key] = f"the skipped node {quoted(found)}"
        if is_same and CORRECTED_AT in old.properties:
            self._report.nodes_already_there += 1
            self._report.warnings.append(f"{quoted(new.text)} has been corrected here, and stays as it is.")
        else:
            named = f"The id {quoted(found)} ({quoted(new.text)})"
            self._report.skipped.append(f"{named} is already there with other content, which was kept.")
        return False

    def _give_to_heir(self, node: Node, gone: str) -> bool:
        """Returns whether the node was merged or split away. If it has a single heir, that gets its links."""
        heirs = self._removals.heirs(gone)
        self._read_old(heirs)
        # An heir that this very file has added does not count.
        old = [self._old_nodes[heir][0] for heir in heirs if heir in self._old_nodes]
        if not old:
            return False
        # A short id, such as a row's number, may now be another claim's.
        was = self._removals.nodes.get(gone) or Node(gone, old[0].labels, old[0].properties)
        may_be_reused = node.family is not Family.ENTITY and len(gone) < GENERATED_ID_LENGTH
        if may_be_reused and not _is_same_memory(was, node):
            return False
        self._old_ids[node.key] = gone
        self._report.nodes_already_there += 1
        if len(old) == 1:
            self._handles[node.key] = old[0].handle
        else:
            self._left_out[node.key] = (
                f"{quoted(node.text)}, which was split; link it to the part that is meant"
            )
        return True

    def _with_old_stamps(self, old: Properties, new: Properties) -> Properties:
        return {name: old.get(name, value) if value is self._stamp else value for name, value in new.items()}

    def _route(self, link: Link) -> tuple[Handle, str, Handle]:
        return self._handles[link.start], link.label, self._handles[link.end]

    def _is_new_link(self, link: Link) -> bool:
        if (self._old_ids.get(link.start), link.label, self._old_ids.get(link.end)) in self._removals.routes:
            self._report.links_already_there += 1
            return False
        for key in (link.start, link.end):
            if key not in self._handles:
                end = self._left_out.get(key) or f"node {quoted(key)}, which is not in the file"
                self._report.skipped.append(f"A {link.label} link was left out, because it touches {end}.")
                return False
        # Both ends have been merged into one node, so the link no longer says anything.
        if link.start != link.end and self._handles[link.start] == self._handles[link.end]:
            self._report.links_already_there += 1
            return False
        if not (old := self._old_links.get(self._route(link))):
            return True
        if twin := next((each for each in old if self._is_alike(each.properties, link.properties)), None):
            self._report.links_already_there += 1
        elif link.properties.get("created_at") is self._stamp:
            # A link with no time of its own is taken for an old one that has been corrected since.
            self._keep_old(link)
            return False
        elif twin := next(
            (each for each in old if _created_together(each.properties, link.properties)), None
        ):
            self._keep_old(link)
        else:
            return True
        old.remove(twin)
        return False

    def _keep_old(self, link: Link) -> None:
        old = self._old_by_handle[self._handles[link.start]]
        start = quoted(Node(link.start, old.labels, old.properties).text)
        self._report.skipped.append(
            f"A {link.label} link is already there with other values, which were kept; it starts at {start}."
        )

    def _is_alike(self, old: Properties, new: Properties) -> bool:
        given = encode(plain(self._with_old_stamps(old, new)))
        return given == encode(plain(old)) or given == encode(plain(updated(old, own_resolution(old))))


def _adds_nothing(new: Node, old: StoredNode) -> bool:
    """Tells whether the new node adds nothing to the old, which may have gained properties or fallen."""
    own = updated(old.properties, own_status(old.properties))
    given = dict(new.properties)
    # Releases up to 0.2.0 did not say from whom a text is withheld, and hid only what they were asked to.
    given.pop(MARKED_PAST, None)
    # Nor did they keep these two. A position also shifts whenever the file gains or loses a line above it.
    given.pop(UNDATED, None)
    given.pop(POSITION, None)
    if given.pop(WITHHELD_FROM, None) == AGENT_ONLY and "withheld_content" in given:
        given["content"] = given.pop("withheld_content")
    if "withheld_content" not in given and not own.get("content"):
        own = updated(own, {"content": own.get("withheld_content", own.get("content"))})
    if MOVED_FROM in own:
        given.pop("content", None)
    shared = {name: own[name] for name in given if name in own}
    return _content(new.labels, given) == _content(old.labels, shared)


def _created_together(first: Properties, second: Properties) -> bool:
    return str(first.get("created_at")) == str(second.get("created_at"))
