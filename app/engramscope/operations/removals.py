"""What corrections have taken out of a memory, so that an import does not bring it back."""

from collections import defaultdict
from collections.abc import Collection

from engramscope.engines.protocol import MemoryReader
from engramscope.memory.journal import IMPORT, Journal
from engramscope.memory.records import Node, memory_id
from engramscope.memory.values import Properties, as_list
from engramscope.operations.undo import changes_of

_LINEAGE = ("merged_from_ids", "split_from")


class Removals:
    """Asks the journal and the nodes: a dump has no journal, and EngraMCP overwrites `merged_from_ids`."""

    def __init__(self, reader: MemoryReader) -> None:
        self._reader = reader
        journal = Journal(reader.entries())
        self._unread = {
            entry.id
            for entry in journal.entries
            if entry.step == entry.sequence and entry.action != IMPORT and not journal.is_undone(entry)
        }
        self._heirs: defaultdict[str, set[str]] = defaultdict(set)
        self.nodes: dict[str, Node] = {}
        """The nodes that the journal shows to have been removed, as they were."""
        self.routes: set[tuple[str, str, str]] = set()
        """The routes of the links that were removed from the nodes asked about so far."""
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
                        self.nodes[node.key] = Node(
                            node.key, node.labels_before or frozenset(), node.before or {}
                        )
                self.routes.update(link.route for link in changes.links if link.after is None)

    def heirs(self, gone: str) -> set[str]:
        """The nodes that have taken the place of one that is not there, through any merges and splits."""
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
