"""Translates between a store's handles and the keys that the rest of the program uses."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from engramscope.memory.records import ODD_KEY_PREFIX, Link, Node, memory_id
from engramscope.stores.protocol import Handle, Reader, StoredLink


def key_for(handle: Handle, id_: str | None, id_counts: Counter[str]) -> str:
    return id_ if id_ and id_counts[id_] == 1 else ODD_KEY_PREFIX + handle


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
        # A store reads fastest in the order in which it keeps them.
        unread = sorted(set(handles).difference(self.nodes))
        stored = self._reader.nodes(unread, self._names) if unread else []
        ids = [memory_id(labels, properties) for _, labels, properties in stored]
        self._find(filter(None, ids))
        for (handle, labels, properties), found in zip(stored, ids, strict=True):
            key = key_for(handle, found, self._id_counts)
            self.nodes[handle] = Node(key, labels, properties)
            self.handles[key] = handle

    def links(self, stored: Collection[StoredLink]) -> dict[Handle, Link]:
        """These links by handle, with keys for ends. One whose end has just been deleted is gone too."""
        self.read({link.start for link in stored} | {link.end for link in stored})
        nodes = self.nodes
        return {
            handle: Link(nodes[start].key, label, nodes[end].key, properties)
            for handle, start, label, end, properties in stored
            if start in nodes and end in nodes
        }

    def links_on(self, routes: Collection[tuple[str, str, str]]) -> dict[Handle, Link]:
        """The links on these routes, with all their properties."""
        starts = self.resolve({start for start, _, _ in routes})
        labels = sorted({label for _, label, _ in routes})
        found = self.links(self._reader.links(starts, "out", labels) if starts else [])
        return {handle: link for handle, link in found.items() if link.route in routes}

    def _find(self, ids: Iterable[str]) -> list[Handle]:
        uncounted = {found for found in ids if found not in self._id_counts}
        matches = self._reader.find(uncounted) if uncounted else []
        self._id_counts.update(found for found, _ in matches)
        return [handle for _, handle in matches]
