"""Answers what a file's reader asks of the memory that the file goes into."""

from collections import defaultdict
from collections.abc import Collection

from engramscope.engines.protocol import MemoryReader
from engramscope.importers.reading import EarlierClaim, FileSource
from engramscope.memory.records import Node
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.memory.times import epoch
from engramscope.memory.vocabulary import LinkType
from engramscope.operations.load import read_links, read_nodes
from engramscope.operations.removals import Removals
from engramscope.stores.protocol import Handle


class StoredImports:
    def __init__(self, reader: MemoryReader) -> None:
        self._reader = reader

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return read_nodes(self._reader, ids)

    def claims(self, ids: Collection[str]) -> dict[str, EarlierClaim]:
        if not self._reader.count()[0]:
            return {}
        nodes, removals = self.nodes(ids), Removals(self._reader)
        removals.ask_about(set(ids) - nodes.keys())
        # The links of a claim that was merged away are now its survivor's.
        holders = {key: {key} for key in nodes}
        for key in removals.nodes.keys() & (set(ids) - nodes.keys()):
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
