"""Translates between a store's handles and the keys that the rest of the program uses."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from engramscope.corrections.changes import Changes, LinkChange
from engramscope.memory.records import ODD_KEY_PREFIX, Link, Node, memory_id
from engramscope.memory.values import as_text
from engramscope.stores.protocol import GraphReader, Handle, StoredLink


class KeyedNodes:
    """Reads nodes and keeps them for one transaction, in full or with only the named properties."""

    def __init__(self, reader: GraphReader, names: Sequence[str] | None = None) -> None:
        self._reader = reader
        self._names = names
        self._id_counts: Counter[str] = Counter()
        self.nodes: dict[Handle, Node] = {}
        self.handles: dict[str, Handle] = {}

    def resolve(self, keys: Collection[str]) -> set[Handle]:
        """Reads the nodes with these keys, and returns the handles of those that exist."""
        unknown = [key for key in keys if key not in self.handles]
        found = self._find(key for key in unknown if not key.startswith(ODD_KEY_PREFIX))
        self.read([*found, *odd_handles(unknown)])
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
            key = found if found and self._id_counts[found] == 1 else ODD_KEY_PREFIX + handle
            self.nodes[handle] = Node(key, labels, properties)
            self.handles[key] = handle

    def links(self, stored: Collection[StoredLink]) -> dict[Handle, Link]:
        """Returns these links by handle, with keys as ends. A link whose end was just deleted is left out."""
        self.read(ends_of(stored))
        nodes = self.nodes
        return {
            handle: Link(nodes[start].key, label, nodes[end].key, properties)
            for handle, start, label, end, properties in stored
            if start in nodes and end in nodes
        }

    def links_on(self, routes: Collection[tuple[str, str, str]]) -> dict[Handle, Link]:
        """Reads the links with these routes (start, label and end), with all their properties."""
        starts = self.resolve({start for start, _, _ in routes})
        labels = sorted({label for _, label, _ in routes})
        found = self.links(self._reader.links(starts, "out", labels) if starts else [])
        return {handle: link for handle, link in found.items() if link.route in routes}

    def _find(self, ids: Iterable[str]) -> list[Handle]:
        uncounted = {found for found in ids if found not in self._id_counts}
        matches = self._reader.find(uncounted) if uncounted else []
        self._id_counts.update(found for found, _ in matches)
        return [handle for _, handle in matches]


def native_keys(native: GraphReader, key_name: str, handles: Collection[Handle]) -> dict[Handle, str]:
    """Maps the handle of each native node to the key that its engine gave it."""
    return {node.handle: as_text(node.properties.get(key_name)) for node in native.nodes(handles, [key_name])}


def ends_of(links: Iterable[StoredLink]) -> set[Handle]:
    return {handle for link in links for handle in (link.start, link.end)}


def odd_handles(keys: Iterable[str]) -> set[Handle]:
    """Returns the handle inside each key that was made from one for lack of a usable id."""
    return {key.removeprefix(ODD_KEY_PREFIX) for key in keys if key.startswith(ODD_KEY_PREFIX)}


def readdressed(changes: Changes, handles: Mapping[Handle, Handle]) -> Changes:
    """Swaps the handles in the keys of nodes with no id, since a copy of such a node has another handle."""

    def moved(key: str) -> str:
        if not key.startswith(ODD_KEY_PREFIX):
            return key
        return ODD_KEY_PREFIX + handles.get(key.removeprefix(ODD_KEY_PREFIX), "gone")

    return replace(
        changes,
        nodes=[replace(node, key=moved(node.key)) for node in changes.nodes],
        links=[replace(link, start=moved(link.start), end=moved(link.end)) for link in changes.links],
        drift={moved(key): due for key, due in changes.drift.items()},
    )


def unnamed_new_nodes(changes: Changes) -> set[str]:
    """Returns the keys of new nodes with no id, which change on writing. Only an import's redo makes any."""
    return {node.key for node in changes.nodes if node.before is None and node.key.startswith(ODD_KEY_PREFIX)}


def existing_routes(changes: Sequence[LinkChange]) -> set[tuple[str, str, str]]:
    return {change.route for change in changes if change.before is not None}
