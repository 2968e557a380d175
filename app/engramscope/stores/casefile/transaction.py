"""Defines the case file's tables, and all the SQL that reads and writes them."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, starmap
from typing import Any, TypeVar

from engramscope.memory.journal import Entry
from engramscope.memory.own_records import RECORD_KEY_PREFIX, RECORD_LABEL, WORDS, record_key
from engramscope.memory.progress import Progress, batched
from engramscope.memory.records import LinkTable, memory_id, updated
from engramscope.memory.text import fold
from engramscope.memory.values import Properties, Value, as_list, as_text, decode, encode, has_vector
from engramscope.stores.protocol import Direction, Handle, NodeUpdate, StoredLink, StoredNode
from engramscope.stores.selection import SEARCHED_PROPERTIES, Selection

R = TypeVar("R", StoredNode, StoredLink)

_NEVER_EDITED = """CREATE TRIGGER journal_is_never_edited BEFORE UPDATE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is never edited'); END;"""
CASE_FORMAT = 2
"""This is the newest format that can be read. A file has format 1 until it is given a vector."""
SCHEMA = f"""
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
{_NEVER_EDITED}
CREATE TRIGGER journal_is_never_cut BEFORE DELETE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is never edited'); END;
"""

_NODES = "SELECT handle, labels, properties FROM nodes"
_LINKS = "SELECT handle, start_node, label, end_node, properties FROM links"
_RATED_LINKS = """
SELECT CAST(start_node AS TEXT), label, CAST(end_node AS TEXT),
    CASE WHEN label = 'CONTRADICTS' OR instr(properties, '"credibility"') THEN properties ELSE 'null' END
FROM links"""
_EVERYTHING = """
SELECT CAST(handle || labels || properties AS BLOB) FROM nodes
UNION ALL SELECT CAST(start_node || ' ' || label || ' ' || end_node || properties AS BLOB) FROM links
UNION ALL SELECT CAST(id AS BLOB) FROM journal"""
_ID_WITHIN = "id >= ? AND id < ?"
_ENDS = {"out": ("start_node", "end_node"), "in": ("end_node", "start_node")}
_ENTRY_COLUMNS = ("sequence", "id", "at", "author", "action", "summary", "reason", "step", "format")
_ENTRIES = f"SELECT {', '.join(_ENTRY_COLUMNS)} FROM journal"
_VALUES_PER_QUERY = 900
_MOST_SOUGHT_UNPARSED = 20
_BATCH = 2000


class CaseTransaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def count(self) -> tuple[int, int]:
        nodes, links = self._sql.execute(
            "SELECT (SELECT count(*) FROM nodes), count(*) FROM links"
        ).fetchone()
        return nodes, links

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for (row,) in self._sql.execute(_EVERYTHING):
            digest.update(row)
        return digest.hexdigest()

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        return map(_node, self._sql.execute(_NODES))

    def scan_links(self) -> Iterator[StoredLink]:
        return map(_link, self._sql.execute(_LINKS))

    def link_tables(self, labels: Sequence[str] = ()) -> Iterator[LinkTable]:
        rows = self._sql.execute(f"{_RATED_LINKS} WHERE true{_label_test(labels)} ORDER BY handle", labels)
        while batch := rows.fetchmany(_BATCH):
            yield _link_table(batch)

    def links_from(self, handles: Collection[Handle]) -> LinkTable:
        return _link_table(list(self._among(_RATED_LINKS + " WHERE start_node IN ({})", handles)))

    def find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        rows = self._among("SELECT id, handle FROM nodes WHERE id IN ({})", ids)
        return [(found, str(handle)) for found, handle in rows]

    def own_records(self, kind: str | None = None) -> list[StoredNode]:
        if kind:
            rows = self._sql.execute(f"{_NODES} WHERE {_ID_WITHIN}", _bounds(record_key(kind, "")))
        else:
            bounds = [*_bounds(RECORD_KEY_PREFIX), *_bounds(record_key(WORDS, ""))]
            rows = self._sql.execute(f"{_NODES} WHERE {_ID_WITHIN} AND NOT ({_ID_WITHIN})", bounds)
        return [node for node in map(_node, rows) if RECORD_LABEL in node.labels]

    def nodes(self, handles: Collection[Handle], names: Sequence[str] | None = None) -> list[StoredNode]:
        return list(map(_node, self._among(_NODES + " WHERE handle IN ({})", handles)))

    def links(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str] = (),
        known: Collection[Handle] = (),
        names: Sequence[str] | None = None,
    ) -> list[StoredLink]:
        query = f"{_LINKS} WHERE {_ENDS[direction][0]} IN ({{}}){_label_test(labels)}"
        return list(map(_link, self._among(query, handles, labels)))

    def neighbours(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str],
        most: int | None = None,
    ) -> list[Handle]:
        near, far = _ENDS[direction]
        query = f"SELECT {far} FROM links WHERE {near} IN ({{}}){_label_test(labels)}"
        found: dict[Handle, None] = {}
        for (handle,) in self._among(query, handles, labels):
            if len(found) == most:
                break
            found[str(handle)] = None
        return list(found)

    def neighbours_among(
        self, handles: Collection[Handle], ids: Collection[str], others: Collection[Handle]
    ) -> list[Handle]:
        found = set()
        for near, far in _ENDS.values():
            query = f"SELECT {far}, id FROM links JOIN nodes ON nodes.handle = {far} WHERE {near} IN ({{}})"
            found |= {str(h) for h, id_ in self._among(query, handles) if id_ in ids or str(h) in others}
        return list(found)

    def search(self, words: Sequence[str], most: int, progress: Progress) -> list[Handle]:
        # Most rows can be ruled out unparsed, by the words that JSON spells as they are.
        plain = [word for word in words if encode(word) == f'"{word}"']
        rows, wanted = self._sql.execute(_NODES), Selection(words=(SEARCHED_PROPERTIES, words))
        found: list[Handle] = []
        while len(found) < most and (batch := rows.fetchmany(_BATCH)):
            progress("Searching the database", None)
            for word in plain:
                batch = [row for row in batch if word in fold(row[2])]
            found += [node.handle for node in map(_node, batch) if wanted.matches(node.properties)]
        return found[:most]

    def latest(self, most: int) -> list[Handle]:
        # SQLite does not take NaN for JSON.
        created = "CASE WHEN json_valid(properties) THEN json_extract(properties, '$.created_at.text') END"
        query = f"SELECT handle FROM nodes WHERE instr(labels, '\"Memory\"') ORDER BY {created} DESC LIMIT ?"
        return [str(handle) for (handle,) in self._sql.execute(query, [most])]

    def having(self, name: str) -> list[Handle]:
        likely = map(_node, self._sql.execute(_NODES + " WHERE instr(properties, ?)", [encode(name)]))
        return [node.handle for node in likely if name in node.properties]

    def may_have_property(self, prefix: str) -> bool:
        query = "SELECT 1 FROM nodes WHERE instr(properties, ?) LIMIT 1"
        return self._sql.execute(query, [encode(prefix).removesuffix('"')]).fetchone() is not None

    def select_nodes(self, selection: Selection) -> Iterator[StoredNode]:
        rows = self._selected(selection, of_links=False)
        nodes = (StoredNode(str(row[0]), _labels(row[1]), _named(row[2], selection)) for row in rows)
        return _chosen((n for n in nodes if not selection.label or selection.label in n.labels), selection)

    def select_links(self, selection: Selection) -> Iterator[StoredLink]:
        links = (
            StoredLink(str(handle), str(start), label, str(end), _named(stored, selection))
            for handle, start, label, end, stored in self._selected(selection, of_links=True)
        )
        return _chosen(links, selection)

    def tally(self, selection: Selection, *, of_links: bool, items: str = "") -> int:
        selection = replace(selection, names=[*selection.tested, items] if items else selection.tested)
        found = (self.select_links if of_links else self.select_nodes)(selection)
        return sum(len(as_list(each.properties.get(items))) if items else 1 for each in found)

    def index_names(self) -> set[str]:
        return set()

    def _selected(self, selection: Selection, *, of_links: bool) -> Iterator[Any]:
        """Returns the rows that may belong to the selection, ruling out most others without parsing them."""
        if selection.is_empty:
            return iter(())
        tests, given = ["true"], []
        if selection.label:
            tests.append("label = ?" if of_links else "instr(labels, ?)")
            given.append(selection.label if of_links else encode(selection.label))
        if selection.label == RECORD_LABEL:
            tests.append(_ID_WITHIN)
            given += _bounds(RECORD_KEY_PREFIX)
        for _, values in filter(None, (selection.among, selection.listing)):
            if len(values) <= _MOST_SOUGHT_UNPARSED:
                tests.append(f"({' OR '.join(['instr(properties, ?)'] * len(values))})")
                given += map(encode, values)
        if selection.beyond:
            others = "SELECT 1 FROM json_each(properties) WHERE key NOT IN (SELECT value FROM json_each(?))"
            tests.append(f"CASE WHEN json_valid(properties) THEN EXISTS ({others}) ELSE true END")
            given.append(encode(list(selection.beyond)))
        properties = _named_column(selection.names)
        if of_links:
            query = f"SELECT handle, start_node, label, end_node, {properties} FROM links WHERE "
        else:
            query = f"SELECT handle, labels, {properties} FROM nodes WHERE "
        where = " AND ".join(tests)
        if selection.handles is not None:
            return self._among(f"{query}handle IN ({{}}) AND {where}", selection.handles, given)
        if selection.label == RECORD_LABEL and selection.among and selection.among[0] == "id":
            return self._among(f"{query}id IN ({{}}) AND {where}", selection.among[1], given)
        if selection.touching is None:
            return self._sql.execute(query + where, given)
        ends = (
            self._among(f"{query}{end} IN ({{}}) AND {where}", selection.touching, given)
            for end in _ENDS["out"]
        )
        return iter(sorted({row for rows in ends for row in rows}))

    def entries(self, keys: Collection[str] | None = None, after: int = 0) -> list[Entry]:
        later = f"{_ENTRIES} WHERE sequence > {after:d}"
        if keys is None:
            return list(map(_entry, self._sql.execute(later + " ORDER BY sequence")))
        touching = " AND sequence IN (SELECT sequence FROM journal_nodes WHERE key IN ({}))"
        return list(map(_entry, sorted(set(self._among(later + touching, keys)))))

    def entry(self, entry_id: str) -> Entry | None:
        return next(map(_entry, self._sql.execute(_ENTRIES + " WHERE id = ?", [entry_id])), None)

    def entry_body(self, entry_id: str) -> str:
        return str(self._sql.execute("SELECT body FROM journal WHERE id = ?", [entry_id]).fetchone()[0])

    def entries_with_bodies(self) -> Iterator[tuple[Entry, str]]:
        rows = self._sql.execute(f"SELECT {', '.join(_ENTRY_COLUMNS)}, body FROM journal ORDER BY sequence")
        return ((_entry(row[:-1]), row[-1]) for row in rows)

    def journal_stamp(self) -> str:
        last = self._sql.execute("SELECT id FROM journal ORDER BY sequence DESC LIMIT 1").fetchone()
        return str(last[0]) if last else ""

    def lock_journal(self) -> int:
        return int(self._sql.execute("SELECT coalesce(max(sequence), 0) FROM journal").fetchone()[0])

    def lock(self, handles: Collection[Handle]) -> None:
        """A writing transaction already has the whole file to itself."""

    def lock_links(self, handles: Collection[Handle]) -> None:
        """A writing transaction already has the whole file to itself."""

    def _note_vectors(self, written: Iterable[Mapping[str, Value | None]]) -> None:
        if any(map(has_vector, written)):
            self._sql.execute(f"PRAGMA user_version = {CASE_FORMAT}")

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]:
        self._note_vectors(properties for _, properties in nodes)
        insert = "INSERT INTO nodes (id, labels, properties) VALUES (?, ?, ?)"
        self._sql.executemany(insert, starmap(_node_row, nodes))
        # Nobody else can write meanwhile, so the handles are consecutive.
        (last,) = self._sql.execute("SELECT last_insert_rowid()").fetchone()
        return list(map(str, range(last - len(nodes) + 1, last + 1)))

    def update_nodes(self, updates: Sequence[NodeUpdate]) -> None:
        self._note_vectors(update.values for update in updates)
        found = {node.handle: node for node in self.nodes([update.handle for update in updates])}
        for handle, values, added, removed in updates:
            row = _node_row(found[handle].labels - removed | added, updated(found[handle].properties, values))
            self._sql.execute(
                "UPDATE nodes SET id = ?, labels = ?, properties = ? WHERE handle = ?", (*row, handle)
            )

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        self._sql.executemany("DELETE FROM nodes WHERE handle = ?", zip(handles))

    def create_links(self, links: Sequence[tuple[Handle, str, Handle, Properties]]) -> None:
        self._note_vectors(properties for *_, properties in links)
        insert = "INSERT INTO links (start_node, label, end_node, properties) VALUES (?, ?, ?, ?)"
        self._sql.executemany(insert, ((*route, encode(properties)) for *route, properties in links))

    def update_links(self, updates: Sequence[tuple[Handle, Mapping[str, Value | None]]]) -> None:
        self._note_vectors(values for _, values in updates)
        for handle, values in updates:
            link = _link(self._sql.execute(_LINKS + " WHERE handle = ?", [handle]).fetchone())
            properties = encode(updated(link.properties, values))
            self._sql.execute("UPDATE links SET properties = ? WHERE handle = ?", (properties, handle))

    def delete_links(self, handles: Sequence[Handle]) -> None:
        self._sql.executemany("DELETE FROM links WHERE handle = ?", zip(handles))

    def append(self, entry: Entry, keys: Sequence[str], body: str) -> None:
        row = [*(getattr(entry, column) for column in _ENTRY_COLUMNS), body]
        self._sql.execute(
            f"INSERT INTO journal ({', '.join(_ENTRY_COLUMNS)}, body) VALUES ({_placeholders(row)})", row
        )
        self._sql.executemany(
            "INSERT INTO journal_nodes VALUES (?, ?)", ((key, entry.sequence) for key in keys)
        )

    def rewrite_entries(self, entries: Sequence[tuple[Entry, Sequence[str] | None, str]]) -> None:
        self._sql.execute("DROP TRIGGER IF EXISTS journal_is_never_edited")
        self._sql.executemany(
            "UPDATE journal SET author = ?, action = ?, summary = ?, reason = ?, body = ? WHERE sequence = ?",
            ((e.author, e.action, e.summary, e.reason, body, e.sequence) for e, _, body in entries),
        )
        self._sql.execute(_NEVER_EDITED)
        refiled = {entry.sequence: keys for entry, keys, _ in entries if keys is not None}
        unfiling = "DELETE FROM journal_nodes WHERE sequence IN (SELECT value FROM json_each(?))"
        self._sql.execute(unfiling, [json.dumps(list(refiled))])
        rows = ((key, sequence) for sequence, keys in refiled.items() for key in keys)
        self._sql.executemany("INSERT INTO journal_nodes VALUES (?, ?)", rows)

    def _among(self, query: str, values: Collection[str], more: Sequence[str] = ()) -> Iterator[Any]:
        """Runs a query with `IN ({})`, in pieces small enough for any build of SQLite."""
        for piece in batched(list(values), _VALUES_PER_QUERY):
            yield from self._sql.execute(query.format(_placeholders(piece)), [*piece, *more])


def _bounds(prefix: str) -> list[str]:
    """Returns the bounds for `_ID_WITHIN`. The prefix ends in a colon, and a semicolon sorts next."""
    return [prefix, prefix[:-1] + ";"]


def _placeholders(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _label_test(labels: Sequence[str]) -> str:
    return f" AND label IN ({_placeholders(labels)})" if labels else ""


def _named_column(names: Sequence[str] | None) -> str:
    """Returns SQL that picks out the named properties, which spares Python parsing the embeddings.

    SQLite does not take NaN for JSON, so a record that holds one comes whole.
    """
    if names is None or not all(name.isidentifier() for name in names):
        return "properties"
    if not names:
        return "'[]'"
    # With one path SQLite would give a bare value and not an array.
    paths = ", ".join(f"'$.{name}'" for name in (*names, names[0]))
    return f"CASE WHEN json_valid(properties) THEN json_extract(properties, {paths}) ELSE properties END"


def _named(stored: str, selection: Selection) -> Properties:
    found, names = _parsed(stored), selection.names
    if names is None:
        return dict(found)
    values = found if isinstance(found, list) else map(found.get, names)
    return {name: value for name, value in zip(names, values, strict=False) if value is not None}


def _chosen(records: Iterator[R], selection: Selection) -> Iterator[R]:
    records = (record for record in records if selection.matches(record.properties))
    if name := selection.newest:
        records = iter(sorted(records, key=lambda record: as_text(record.properties.get(name)), reverse=True))
    return islice(records, selection.most)


def _parsed(stored: str, parse: Callable[[str], Any] = decode) -> Any:
    try:
        return parse(stored)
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


def _link_table(rows: Sequence[tuple[str, str, str, str]]) -> LinkTable:
    # All rows are parsed at once. That leaves the times undecoded, but ratings do not read them.
    properties = _parsed(f"[{','.join(row[3] for row in rows)}]", json.loads)
    starts, labels, ends = ([row[place] for row in rows] for place in range(3))
    return LinkTable.from_columns(starts, labels, ends, [found or {} for found in properties])


def _entry(row: tuple[Any, ...]) -> Entry:
    return Entry(**dict(zip(_ENTRY_COLUMNS, row, strict=True)))
