"""The case file's tables, and all the SQL that reads and writes them."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal

from engramscope.corrections.journal import Entry
from engramscope.memory.records import memory_id, updated
from engramscope.memory.values import Properties, Value, decode, encode
from engramscope.stores.protocol import Handle, NodeUpdate, StoredLink, StoredNode

SCHEMA = """
CREATE TABLE nodes (
    handle INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, labels TEXT NOT NULL, properties TEXT NOT NULL
);
CREATE INDEX nodes_by_id ON nodes (id);
CREATE TABLE links (
    handle INTEGER PRIMARY KEY AUTOINCREMENT,
    start_node INTEGER NOT NULL REFERENCES nodes, label TEXT NOT NULL,
    end_node INTEGER NOT NULL REFERENCES nodes, properties TEXT NOT NULL
);
CREATE INDEX links_out ON links (start_node, label);
CREATE INDEX links_in ON links (end_node, label);
CREATE TABLE journal (
    sequence INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at TEXT NOT NULL, author TEXT NOT NULL,
    action TEXT NOT NULL, summary TEXT NOT NULL, reason TEXT NOT NULL, step INTEGER NOT NULL,
    format INTEGER NOT NULL, body TEXT NOT NULL
);
CREATE TABLE journal_nodes (
    key TEXT NOT NULL, sequence INTEGER NOT NULL REFERENCES journal, PRIMARY KEY (key, sequence)
) WITHOUT ROWID;
CREATE TRIGGER journal_is_never_edited BEFORE UPDATE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is never edited'); END;
CREATE TRIGGER journal_is_never_cut BEFORE DELETE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is never edited'); END;
"""

_NODES = "SELECT handle, labels, properties FROM nodes"
_LINKS = "SELECT handle, start_node, label, end_node, properties FROM links"
_ENTRY_COLUMNS = ("sequence", "id", "at", "author", "action", "summary", "reason", "step", "format")
_ENTRIES = f"SELECT {', '.join(_ENTRY_COLUMNS)} FROM journal"
_VALUES_PER_QUERY = 900


class CaseTransaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def count(self) -> tuple[int, int]:
        nodes, links = self._sql.execute(
            "SELECT (SELECT count(*) FROM nodes), count(*) FROM links"
        ).fetchone()
        return nodes, links

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        nodes = map(_node, self._sql.execute(_NODES))
        if names is None:
            return nodes
        # Dropping the rest at once keeps embeddings out of memory.
        wanted = set(names)
        return (
            StoredNode(h, labels, {n: found[n] for n in wanted & found.keys()}) for h, labels, found in nodes
        )

    def scan_links(self, names: Sequence[str] | None = None) -> Iterator[StoredLink]:
        return map(_link, self._sql.execute(_LINKS))

    def find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        rows = self._among("SELECT id, handle FROM nodes WHERE id IN ({})", ids)
        return [(found, str(handle)) for found, handle in rows]

    def nodes(self, handles: Collection[Handle]) -> list[StoredNode]:
        return list(map(_node, self._among(_NODES + " WHERE handle IN ({})", handles)))

    def links(
        self, handles: Collection[Handle], direction: Literal["out", "in"], labels: Sequence[str] = ()
    ) -> list[StoredLink]:
        near = "start_node" if direction == "out" else "end_node"
        typed = f" AND label IN ({_marks(labels)})" if labels else ""
        return list(map(_link, self._among(f"{_LINKS} WHERE {near} IN ({{}}){typed}", handles, labels)))

    def entries(self, keys: Collection[str] | None = None) -> list[Entry]:
        if keys is None:
            return list(map(_entry, self._sql.execute(_ENTRIES + " ORDER BY sequence")))
        touching = " WHERE sequence IN (SELECT sequence FROM journal_nodes WHERE key IN ({}))"
        return list(map(_entry, sorted(set(self._among(_ENTRIES + touching, keys)))))

    def entry(self, entry_id: str) -> Entry | None:
        return next(map(_entry, self._sql.execute(_ENTRIES + " WHERE id = ?", [entry_id])), None)

    def entry_body(self, entry_id: str) -> str:
        return str(self._sql.execute("SELECT body FROM journal WHERE id = ?", [entry_id]).fetchone()[0])

    def lock_journal(self) -> int:
        return int(self._sql.execute("SELECT coalesce(max(sequence), 0) FROM journal").fetchone()[0])

    def lock(self, handles: Collection[Handle]) -> None:
        """A writing transaction already has the whole file to itself."""

    def lock_links(self, handles: Collection[Handle]) -> None:
        """As for nodes."""

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]:
        insert = "INSERT INTO nodes (id, labels, properties) VALUES (?, ?, ?)"
        return [str(self._sql.execute(insert, _node_row(*node)).lastrowid) for node in nodes]

    def update_nodes(self, updates: Sequence[NodeUpdate]) -> None:
        found = {node.handle: node for node in self.nodes([update.handle for update in updates])}
        for handle, values, added, removed in updates:
            row = _node_row(found[handle].labels - removed | added, updated(found[handle].properties, values))
            self._sql.execute(
                "UPDATE nodes SET id = ?, labels = ?, properties = ? WHERE handle = ?", (*row, handle)
            )

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        self._sql.executemany("DELETE FROM nodes WHERE handle = ?", zip(handles))

    def create_links(self, links: Sequence[tuple[Handle, str, Handle, Properties]]) -> None:
        insert = "INSERT INTO links (start_node, label, end_node, properties) VALUES (?, ?, ?, ?)"
        self._sql.executemany(insert, ((*route, encode(properties)) for *route, properties in links))

    def update_links(self, updates: Sequence[tuple[Handle, Mapping[str, Value | None]]]) -> None:
        for handle, values in updates:
            link = _link(self._sql.execute(_LINKS + " WHERE handle = ?", [handle]).fetchone())
            properties = encode(updated(link.properties, values))
            self._sql.execute("UPDATE links SET properties = ? WHERE handle = ?", (properties, handle))

    def delete_links(self, handles: Sequence[Handle]) -> None:
        self._sql.executemany("DELETE FROM links WHERE handle = ?", zip(handles))

    def append(self, entry: Entry, keys: Sequence[str], body: str) -> None:
        row = [*(getattr(entry, column) for column in _ENTRY_COLUMNS), body]
        self._sql.execute(
            f"INSERT INTO journal ({', '.join(_ENTRY_COLUMNS)}, body) VALUES ({_marks(row)})", row
        )
        self._sql.executemany(
            "INSERT INTO journal_nodes VALUES (?, ?)", ((key, entry.sequence) for key in keys)
        )

    def _among(self, query: str, values: Collection[str], more: Sequence[str] = ()) -> Iterator[Any]:
        """Run a query with `IN ({})`, in pieces small enough for any build of SQLite."""
        listed = list(values)
        for start in range(0, len(listed), _VALUES_PER_QUERY):
            piece = listed[start : start + _VALUES_PER_QUERY]
            yield from self._sql.execute(query.format(_marks(piece)), [*piece, *more])


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _parsed(stored: str) -> Any:
    try:
        return decode(stored)
    except (ValueError, TypeError, KeyError) as error:
        raise sqlite3.DatabaseError("a record is not valid JSON") from error


@cache
def _labels(stored: str) -> frozenset[str]:
    return frozenset(_parsed(stored))


def _node(row: tuple[int, str, str]) -> StoredNode:
    return StoredNode(str(row[0]), _labels(row[1]), _parsed(row[2]))


def _node_row(labels: frozenset[str], properties: Properties) -> tuple[str | None, str, str]:
    return memory_id(labels, properties), encode(sorted(labels)), encode(properties)


def _link(row: tuple[int, int, str, int, str]) -> StoredLink:
    return StoredLink(str(row[0]), str(row[1]), row[2], str(row[3]), _parsed(row[4]))


def _entry(row: tuple[Any, ...]) -> Entry:
    return Entry(**dict(zip(_ENTRY_COLUMNS, row, strict=True)))
