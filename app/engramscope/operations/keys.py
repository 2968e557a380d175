"""Translates between a store's handles and the keys that the rest of the program uses."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from engramscope.memory.records import ODD_KEY_PREFIX, Link, Node, memory_id
from engramscope.stores.protocol import Handle, Reader, StoredLink, StoredNode


def key_for(node: StoredNode, id_counts: Counter[str]) -> str:
    found = memory_id(node.labels, node.properties)
    return found if found and id_counts[found] == 1 else ODD_KEY_PREFIX + node.handle


class KeyedNodes:
    """The nodes read so far in one transaction: in full, or with only the named properties."""

    def __init__(self, reader: Reader, names: Sequence[str] | None = None) -> None:
        self._reader = reader
        self._names = names
        self._id_counts: Counter[str] = Counter()
        self.nodes: dict[Handle, Node] = {}
        self.handles: dict[str, Handle] = {}

    def resolve(self, keys: Collection[str]) -> set[Handle]:
        """Read the nodes with these keys, and return the handles of those that exist."""
        unknown = [key for key in keys if key not in self.handles]
        found = self._find(key for key in unknown if not key.startswith(ODD_KEY_PREFIX))
        odd = (key.removeprefix(ODD_KEY_PREFIX) for key in unknown if key.startswith(ODD_KEY_PREFIX))
        self.read([*found, *odd])
        return {self.handles[key] for key in keys if key in self.handles}

    def is_repeated(self, key: str) -> bool:
        return self._id_counts[key] > 1

    def read(self, handles: Iterable[Handle]) -> None:
        unread = {handle for handle in handles if handle not in self.nodes}
        stored = self._reader.nodes(unread, self._names) if unread else []
        self._find(filter(None, (memory_id(node.labels, node.properties) for node in stored)))
        for node in stored:
            key = key_for(node, self._id_counts)
            self.nodes[node.handle] = Node(key, node.labels, node.properties)
            self.handles[key] = node.handle

    def links(self, stored: Collection[StoredLink]) -> dict[Handle, Link]:
        """These links by handle, with keys for ends. One whose end has just been deleted is gone too."""
        self.read(handle for link in stored for handle in (link.start, link.end))
        nodes = self.nodes
        return {
            link.handle: Link(nodes[link.start].key, link.label, nodes[link.end].key, link.properties)
            for link in stored
            if link.start in nodes and link.end in nodes
        }

    def _find(self, ids: Iterable[str]) -> list[Handle]:
        uncounted = {found for found in ids if found not in self._id_counts}
        matches = self._reader.find(uncounted) if uncounted else []
        self._id_counts.update(found for found, _ in matches)
        return [handle for _, handle in matches]
