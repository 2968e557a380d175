"""Tells an import what the memory already has, and what corrections have taken out of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from engramscope.engines.protocol import MemoryReader
from engramscope.importers.reading import EarlierClaim, FileSource
from engramscope.memory.records import Node, memory_id
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.memory.times import epoch
from engramscope.memory.values import Properties, as_list
from engramscope.memory.vocabulary import LinkType
from engramscope.operations.load import read_links, read_nodes
from engramscope.operations.undo import changes_of, standing_corrections
from engramscope.stores.protocol import Handle

_LINEAGE = ("merged_from_ids", "split_from")


class Removals:
    """Knows what corrections have taken out of a memory, so that an import does not bring it back.

    It asks the journal and the nodes, since a dump has no journal and EngraMCP overwrites `merged_from_ids`.
    """

    def __init__(self, reader: MemoryReader) -> None:
        self._reader = reader
        self._unread = {entry.id for entry in standing_corrections(reader)}
        self._heirs: defaultdict[str, set[str]] = defaultdict(set)
        self.nodes: dict[str, Node] = {}
        """Holds each node that the journal shows to have been removed, as it was then."""
        self.routes: set[tuple[str, str, str]] = set()
        """Holds the routes of the links that were removed from the nodes asked about so far."""
        handles = {handle for name in _LINEAGE for handle in reader.having(name)}
        for node in reader.nodes(handles, ["id", *_LINEAGE]):
            if found := memory_id(node.labels, node.properties):
                self._note_heir(found, node.properties)

    def ask_about(self, ids: Collection[str]) -> None:
        for entry in self._reader.entries(ids) if self._unread else ():
            if entry.id in self._unread:
                self._unread.remove(entry.id)
                changes = changes_of(self._reader, entry)
                for node in changes.nodes:
                    self._note_heir(node.key, node.after or {})
                    if node.after is None:
                        self.nodes[node.key] = node.node
                self.routes.update(link.route for link in changes.links if link.after is None)

    def heirs(self, gone: str) -> set[str]:
        """Follows merges and splits to the nodes that have taken the place of one that is not there."""
        living: set[str] = set()
        seen, waiting = {gone}, self._heirs.get(gone)
        while waiting:
            self.ask_about(waiting)
            seen |= waiting
            found = {key for key, _ in self._reader.find(waiting)}
            living |= found
            waiting = {heir for key in waiting - found for heir in self._heirs.get(key, ())} - seen
        return living

    def _note_heir(self, key: str, properties: Properties) -> None:
        for name in _LINEAGE:
            for gone in as_list(properties.get(name)):
                self._heirs[str(gone)].add(key)


class StoredImports:
    def __init__(self, reader: MemoryReader) -> None:
        self._reader = reader

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return read_nodes(self._reader, ids)

    def claims(self, ids: Iterable[str]) -> dict[str, EarlierClaim]:
        if not self._reader.count()[0]:
            return {}
        asked = set(ids)
        nodes, removals = self.nodes(asked), Removals(self._reader)
        removals.ask_about(missing := asked - nodes.keys())
        # The links of a claim that was merged away are now its survivor's.
        holders = {key: {key} for key in nodes}
        for key in removals.nodes.keys() & missing:
            if heirs := removals.heirs(key):
                nodes[key], holders[key] = removals.nodes[key], heirs
        every = set[str]().union(*holders.values())
        subjects, reported = defaultdict(set), defaultdict(set)
        for link in read_links(self._reader, every, LinkType.SOURCED_FROM, *SUBJECT_LINKS) if every else ():
            if link.type is LinkType.SOURCED_FROM:
                reported[link.start].add(epoch(link.properties.get("extracted_at")))
            else:
                subjects[link.start].add(link.end)
        entities = self.nodes(set[str]().union(*subjects.values()))
        return {
            key: EarlierClaim(
                node,
                [entities[end] for holder in holders[key] for end in subjects[holder] if end in entities],
                {time for holder in holders[key] for time in reported[holder]},
            )
            for key, node in nodes.items()
        }

    def file_sources(self, ref: str) -> list[FileSource]:
        found = []
        for handle, labels, properties in self._reader.nodes(self._reader.having("citation")):
            if properties.get("ref") == ref:
                claims = self._reader.neighbours([handle], "in", LinkType.SOURCED_FROM.spellings)
                entities = self._reader.neighbours(claims, "out", LinkType.CONCERNS.spellings)
                source = Node(str(properties.get("id")), labels, properties)
                found.append(FileSource(source, self._ids(claims), self._ids(entities)))
        return found

    def _ids(self, handles: list[Handle]) -> set[str]:
        return {str(node.properties.get("id")) for node in self._reader.nodes(handles, ["id"])}
