"""Answers what a file's reader asks of the memory that the file goes into."""

from collections.abc import Collection

from engramscope.importers.reading import FileSource
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import LinkType
from engramscope.operations.load import read_nodes
from engramscope.stores.protocol import Handle, Reader


class StoredImports:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return read_nodes(self._reader, ids)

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
