"""Adds imported nodes and links to a store, never overwriting or repeating what is there."""

from collections import defaultdict
from collections.abc import Iterable

from pydantic import BaseModel, Field

from engramscope.memory.records import Link, Node, memory_id
from engramscope.memory.values import Properties, Typed, encode, plain
from engramscope.memory.wording import counted, quoted
from engramscope.stores.protocol import Handle, StoredLink, StoredNode, Writer

BATCH = 5000
_GENERATED_ID_LENGTH = 32


class ImportReport(BaseModel):
    nodes: int = 0
    links: int = 0
    nodes_already_there: int = 0
    links_already_there: int = 0
    skipped: list[str] = Field(default_factory=list)
    """A sentence for each node or link that was left out."""
    warnings: list[str] = Field(default_factory=list)
    """Sentences on what was assumed, or on a file as a whole."""

    def summary(self) -> str:
        added = f"Added {counted(self.nodes, 'node')} and {counted(self.links, 'link')}."
        there = f"{counted(self.nodes_already_there, 'node')} and {counted(self.links_already_there, 'link')}"
        return added + f" {there} were already there." * bool(
            self.nodes_already_there or self.links_already_there
        )


def add_records(
    writer: Writer, records: Iterable[Node | Link], report: ImportReport, stamp: Typed | None = None
) -> None:
    """Add one file's records. Their keys mean something only within that file.

    A value that is the `stamp` itself tells only when this import ran, so comparisons pass over it.
    """
    addition = _Addition(writer, report, stamp)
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
            addition.add(nodes, links)
            nodes, links = [], []
    addition.add(nodes, links + early)


def _content(labels: frozenset[str], properties: Properties) -> str:
    # As a dump spells it, because a file cannot say which strings were times.
    return encode([sorted(labels), plain(properties)])


def _words(text: str) -> list[str]:
    return text.casefold().split()


class _Addition:
    def __init__(self, writer: Writer, report: ImportReport, stamp: Typed | None) -> None:
        self._writer = writer
        self._stamp = stamp
        self._report = report
        self._old_by_id: defaultdict[str | None, list[Handle]] = defaultdict(list)
        for node in writer.scan_nodes(["id"]):
            self._old_by_id[memory_id(node.labels, node.properties)].append(node.handle)
        self._unmatched: defaultdict[str, list[Handle]] = defaultdict(list)
        self._old_nodes: dict[str | None, list[StoredNode]] = {}
        self._old_links: defaultdict[tuple[Handle, str, Handle], list[StoredLink]] = defaultdict(list)
        self._old_by_handle: dict[Handle, StoredNode] = {}
        self._handles: dict[str, Handle] = {}
        self._clashing: dict[str, str] = {}

    def add(self, nodes: list[Node], links: list[Link]) -> None:
        self._read_old({memory_id(node.labels, node.properties) for node in nodes})
        new_nodes = [node for node in nodes if self._is_new(node)]
        handles = self._writer.create_nodes([(node.labels, node.properties) for node in new_nodes])
        self._handles.update(zip((node.key for node in new_nodes), handles, strict=True))
        new_links = [link for link in links if self._is_new_link(link)]
        self._writer.create_links([(*self._route(link), link.properties) for link in new_links])
        self._report.nodes += len(new_nodes)
        self._report.links += len(new_links)

    def _read_old(self, ids: set[str | None]) -> None:
        handles = [handle for found in ids for handle in self._old_by_id.pop(found, ())]
        for node in self._writer.nodes(handles):
            self._old_nodes.setdefault(memory_id(node.labels, node.properties), []).append(node)
            self._old_by_handle[node.handle] = node
            self._unmatched[_content(node.labels, node.properties)].append(node.handle)
        for link in self._writer.links(handles, "out"):
            self._old_links[link.start, link.label, link.end].append(link)

    def _is_new(self, node: Node) -> bool:
        found = memory_id(node.labels, node.properties)
        if found not in self._old_nodes:
            return True
        properties = self._as_of(self._old_nodes[found][0].properties, node.properties)
        if alike := self._unmatched[_content(node.labels, properties)]:
            self._handles[node.key] = alike.pop(0)
            self._report.nodes_already_there += 1
            return False
        if found is None:
            return True
        old, text = self._old_nodes[found][0], Node(node.key, node.labels, properties).text
        # A generated id tells the reader nothing.
        name = f"{found} ({quoted(text)})" if len(found) >= _GENERATED_ID_LENGTH else found
        self._report.skipped.append(f"The id {name} is already there with other content, which was kept.")
        # With the same text it is the same memory, corrected since. Otherwise its links belong elsewhere.
        if _words(Node(node.key, old.labels, old.properties).text) == _words(text):
            self._handles[node.key] = old.handle
        else:
            self._clashing[node.key] = found
        return False

    def _as_of(self, old: Properties, new: Properties) -> Properties:
        return {name: old.get(name, value) if value is self._stamp else value for name, value in new.items()}

    def _route(self, link: Link) -> tuple[Handle, str, Handle]:
        return self._handles[link.start], link.label, self._handles[link.end]

    def _is_new_link(self, link: Link) -> bool:
        for key in (link.start, link.end):
            if key not in self._handles:
                lost = f"the skipped node {self._clashing[key]}" if key in self._clashing else None
                end = lost or f"node {quoted(key)}, which is not in the file"
                self._report.skipped.append(f"A {link.label} link was left out, because it touches {end}.")
                return False
        old = self._old_links.get(self._route(link))
        if not old:
            return True
        is_stamped = self._stamp is not None and link.properties.get("created_at") is self._stamp
        if twin := next((each for each in old if self._is_alike(each.properties, link.properties)), None):
            self._report.links_already_there += 1
        elif is_stamped:
            # With no time of its own to tell it by, it is one of the old links, corrected since.
            self._keep_old(link)
            return False
        elif twin := next((each for each in old if _same_birth(each.properties, link.properties)), None):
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
        return encode(plain(old)) == encode(plain(self._as_of(old, new)))


def _same_birth(first: Properties, second: Properties) -> bool:
    return str(first.get("created_at")) == str(second.get("created_at"))
