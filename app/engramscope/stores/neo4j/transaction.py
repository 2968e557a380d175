"""All the Cypher. Values always travel as parameters; labels, which cannot, go through `_name`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal

import neo4j

from engramscope.corrections.journal import Entry
from engramscope.memory.times import TIME_PROPERTIES
from engramscope.memory.values import Properties, Value
from engramscope.stores.neo4j.values import properties_for_driver, properties_from_driver
from engramscope.stores.protocol import Handle, NodeUpdate, StoredLink, StoredNode

JOURNAL_CONSTRAINT = (
    "CREATE CONSTRAINT engramscope_journal IF NOT EXISTS FOR (j:EngramscopeJournal) REQUIRE j.name IS UNIQUE"
)
_NOT_OURS = "NOT n:EngramscopeEntry AND NOT n:EngramscopeJournal"
_ENTRY = "e {" + ", ".join(f".{name}" for name in Entry.model_fields) + "}"
_EACH_NODE = "UNWIND $rows AS row MATCH (n) WHERE elementId(n) = row[0]"
_EACH_LINK = "UNWIND $rows AS row MATCH ()-[r]->() WHERE elementId(r) = row[0]"


def _name(name: str) -> str:
    # Cypher 5 expands \uXXXX before it looks for the closing backtick, so a backslash is escaped too.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def _labelled(labels: Iterable[str]) -> str:
    return "".join(f":{_name(label)}" for label in sorted(labels))


def _projection(variable: str, names: Sequence[str] | None) -> str:
    if names is None:
        return f"properties({variable})"
    # The driver is slow to build its time objects, and a Graph only needs the instant.
    values = (f"{variable}.{_name(name)}" for name in names)
    pairs = zip(names, values, strict=True)
    return (
        "[" + ", ".join(f"toStringOrNull({v})" if name in TIME_PROPERTIES else v for name, v in pairs) + "]"
    )


def _properties(found: Any, names: Sequence[str] | None) -> dict[str, Value]:
    if names is not None:
        found = {name: value for name, value in zip(names, found, strict=True) if value is not None}
    return properties_from_driver(found)


_label_set = cache(frozenset[str])


class Neo4jTransaction:
    def __init__(self, transaction: neo4j.Transaction) -> None:
        self._transaction = transaction

    def _run(self, query: str, **parameters: Any) -> neo4j.Result:
        return self._transaction.run(query, parameters)

    def _each(self, query: str, rows: Sequence[Any]) -> list[neo4j.Record]:
        return list(self._run(query, rows=rows)) if rows else []

    def _number(self, query: str) -> int:
        return int(self._run(query).single(strict=True)[0])

    def count(self) -> tuple[int, int]:
        # Each of these comes from Neo4j's counters, without a scan.
        nodes, entries, heads = (
            self._number(f"MATCH (n{label}) RETURN count(n)")
            for label in ("", ":EngramscopeEntry", ":EngramscopeJournal")
        )
        return nodes - entries - heads, self._number("MATCH ()-[r]->() RETURN count(r)")

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        query = f"MATCH (n) WHERE {_NOT_OURS} RETURN elementId(n), labels(n), {_projection('n', names)}"
        for handle, labels, found in self._run(query):
            yield StoredNode(handle, _label_set(tuple(labels)), _properties(found, names))

    def scan_links(self, names: Sequence[str] | None = None) -> Iterator[StoredLink]:
        ends = "elementId(r), elementId(a), type(r), elementId(b)"
        for handle, start, label, end, found in self._run(
            f"MATCH (a)-[r]->(b) RETURN {ends}, {_projection('r', names)}"
        ):
            yield StoredLink(handle, start, label, end, _properties(found, names))

    def find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        # One IN rather than a look-up for each: without an index on id, that is one scan and not many.
        query = "MATCH (n:Memory) WHERE n.id IN $rows RETURN n.id, elementId(n)"
        return [(found, handle) for found, handle in self._each(query, list(ids))]

    def nodes(self, handles: Collection[Handle]) -> list[StoredNode]:
        query = f"{_EACH_NODE} AND {_NOT_OURS} RETURN row[0], labels(n), properties(n)"
        return [
            StoredNode(handle, _label_set(tuple(labels)), properties_from_driver(found))
            for handle, labels, found in self._each(query, _rows(handles))
        ]

    def links(
        self, handles: Collection[Handle], direction: Literal["out", "in"], labels: Sequence[str] = ()
    ) -> list[StoredLink]:
        link = f"[r:{'|'.join(map(_name, labels))}]" if labels else "[r]"
        pattern = f"(n)-{link}->()" if direction == "out" else f"(n)<-{link}-()"
        returned = "elementId(r), elementId(startNode(r)), type(r), elementId(endNode(r)), properties(r)"
        records = self._each(f"{_EACH_NODE} MATCH {pattern} RETURN {returned}", _rows(handles))
        return [StoredLink(r[0], r[1], r[2], r[3], properties_from_driver(r[4])) for r in records]

    def entries(self, keys: Collection[str] | None = None) -> list[Entry]:
        touching = "" if keys is None else "WHERE any(key IN e.node_ids WHERE key IN $keys)"
        query = f"MATCH (e:EngramscopeEntry) {touching} RETURN {_ENTRY} ORDER BY e.sequence"
        return [Entry(**found) for (found,) in self._run(query, keys=list(keys or ()))]

    def entry(self, entry_id: str) -> Entry | None:
        record = self._run(f"MATCH (e:EngramscopeEntry {{id: $id}}) RETURN {_ENTRY}", id=entry_id).single()
        return Entry(**record[0]) if record else None

    def entry_body(self, entry_id: str) -> str:
        query = "MATCH (e:EngramscopeEntry {id: $id}) RETURN e.body"
        return str(self._run(query, id=entry_id).single(strict=True)[0])

    def lock_journal(self) -> int:
        self._run(
            "MERGE (j:EngramscopeJournal {name: 'journal'}) SET j.locked = true REMOVE j.locked"
        ).consume()
        return self._number("MATCH (e:EngramscopeEntry) RETURN coalesce(max(e.sequence), 0)")

    def lock(self, handles: Collection[Handle]) -> None:
        # Writing takes the node's lock until the commit, and removing the property leaves no trace.
        self._each(
            f"{_EACH_NODE} SET n.engramscope_lock = true REMOVE n.engramscope_lock", _rows(sorted(handles))
        )

    def lock_links(self, handles: Collection[Handle]) -> None:
        rows = _rows(sorted(handles))
        self._each(f"{_EACH_LINK} SET r.engramscope_lock = true REMOVE r.engramscope_lock", rows)

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]:
        by_labels = defaultdict(list)
        for place, (labels, properties) in enumerate(nodes):
            by_labels[labels].append([place, properties_for_driver(properties)])
        handles: dict[int, Handle] = {}
        for labels, rows in by_labels.items():
            creating = f"CREATE (n{_labelled(labels)}) SET n = row[1]"
            query = f"UNWIND $rows AS row {creating} RETURN row[0], elementId(n)"
            handles.update((place, handle) for place, handle in self._each(query, rows))
        return [handles[place] for place in range(len(nodes))]

    def update_nodes(self, updates: Sequence[NodeUpdate]) -> None:
        by_labels = defaultdict(list)
        for handle, values, added, removed in updates:
            by_labels[added, removed].append([handle, properties_for_driver(values)])
        for (added, removed), rows in by_labels.items():
            adding = f", n{_labelled(added)}" if added else ""
            removing = f" REMOVE n{_labelled(removed)}" if removed else ""
            self._each(f"{_EACH_NODE} SET n += row[1]{adding}{removing}", rows)

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        self._each(f"{_EACH_NODE} DELETE n", _rows(handles))

    def create_links(self, links: Sequence[tuple[Handle, str, Handle, Properties]]) -> None:
        by_label = defaultdict(list)
        for start, label, end, properties in links:
            by_label[label].append([start, end, properties_for_driver(properties)])
        for label, rows in by_label.items():
            far_end = "MATCH (m) WHERE elementId(m) = row[1]"
            self._each(f"{_EACH_NODE} {far_end} CREATE (n)-[r:{_name(label)}]->(m) SET r = row[2]", rows)

    def update_links(self, updates: Sequence[tuple[Handle, Mapping[str, Value | None]]]) -> None:
        rows = [[handle, properties_for_driver(values)] for handle, values in updates]
        self._each(f"{_EACH_LINK} SET r += row[1]", rows)

    def delete_links(self, handles: Sequence[Handle]) -> None:
        self._each(f"{_EACH_LINK} DELETE r", _rows(handles))

    def append(self, entry: Entry, keys: Sequence[str], body: str) -> None:
        values = {**entry.model_dump(), "node_ids": list(keys), "body": body}
        self._run("CREATE (e:EngramscopeEntry) SET e = $values", values=values).consume()


def _rows(handles: Iterable[Handle]) -> list[list[Handle]]:
    return [[handle] for handle in handles]
