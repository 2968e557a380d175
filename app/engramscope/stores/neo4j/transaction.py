"""Reads and writes a memory within one transaction on Neo4j."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, cast

import neo4j

from engramscope.memory.journal import Entry
from engramscope.memory.own_records import RECORD_KEY_PREFIX, RECORD_LABEL, WORDS
from engramscope.memory.progress import Progress
from engramscope.memory.records import LinkTable
from engramscope.memory.times import TIME_PROPERTIES
from engramscope.memory.values import Properties, Value, same
from engramscope.stores.neo4j.cypher import (
    BATCH,
    EACH_LINK,
    EACH_NODE,
    EACH_ROW,
    LINK_COLUMNS,
    NODE_FIELDS,
    NODE_OF_EACH,
    NOT_OURS,
    OF_EACH,
    ROUTE,
    SEARCHED_TEXT,
    labelled,
    link_pattern,
    pattern_for,
    quoted,
    selecting,
    with_properties,
)
from engramscope.stores.neo4j.search_index import INDEX_NAME, FullTextIndex, candidates_query
from engramscope.stores.neo4j.values import (
    AS_TEXT,
    as_text_for_server,
    for_driver,
    from_columns,
    from_text,
    is_beyond_driver,
    properties_for_driver,
    ungrouped,
)
from engramscope.stores.neo4j.waiting import Waiter
from engramscope.stores.protocol import Direction, Handle, NodeUpdate, StoredLink, StoredNode
from engramscope.stores.selection import Selection

JOURNAL_CONSTRAINT = (
    "CREATE CONSTRAINT engramscope_journal IF NOT EXISTS FOR (j:EngramscopeJournal) REQUIRE j.name IS UNIQUE"
)
_ENTRY = "e {" + ", ".join(f".{name}" for name in Entry.model_fields) + "}"
_SCANNED_PER_SEEK = 4
"""Neo4j scans about this many nodes in the time that an index takes to find one."""
SEARCH_PAGE = 100_000
_WHOLE = Selection(names=None)
_label_set = cache(frozenset[str])


class Neo4jTransaction:
    def __init__(
        self, transaction: neo4j.Transaction, waiter: Waiter, index: FullTextIndex | None = None
    ) -> None:
        self._transaction, self._waiter, self._index = transaction, waiter, index

    def _run(self, query: str, rows: Sequence[Any] = (), **parameters: Any) -> neo4j.Result:
        # The rows go in a map. Given a bare list, Neo4j plans the query anew for each tenfold of its size.
        return self._transaction.run(query, parameters, each={"rows": rows})

    def _write(self, query: str, rows: Sequence[Any], **parameters: Any) -> list[neo4j.Record]:
        """Runs a writing query so that a wait for another program's lock can be cancelled."""
        return self._waiter.wait_for(lambda: list(self._run(query, rows, **parameters))) if rows else []

    def _number(self, query: str, **parameters: Any) -> int:
        return int(self._run(query, **parameters).single(strict=True)[0])

    def _nodes(self, query: str, wanted: Selection = _WHOLE, /, **given: Any) -> Iterator[StoredNode]:
        """Runs a query that leaves the wanted nodes in `n`."""
        for handles, labels, columns in self._batches(query, "n", NODE_FIELDS, wanted, given):
            properties = self._properties("n", handles, columns, wanted.names)
            yield from map(StoredNode, handles, map(_label_set, map(tuple, labels)), properties)

    def _links(self, query: str, wanted: Selection = _WHOLE, /, **given: Any) -> Iterator[StoredLink]:
        """Runs a query that leaves the wanted links in `r`."""
        for handles, starts, labels, ends, columns in self._batches(query, "r", ROUTE, wanted, given):
            properties = self._properties("r", handles, columns, wanted.names)
            yield from map(StoredLink, handles, starts, labels, ends, properties)

    def _batches(
        self, query: str, variable: str, first: Iterable[str], wanted: Selection, given: dict[str, Any]
    ) -> neo4j.Result:
        names = {"names": list(wanted.names or ()), "times": list(wanted.times)}
        return self._run(f"{query} {with_properties(variable, first, wanted)}", wanted=names, **given)

    def _properties(
        self, variable: str, handles: list[Handle], columns: list[Any], names: Sequence[str] | None
    ) -> list[Properties]:
        found = ungrouped(columns) if names is None else from_columns(columns, names, len(handles))
        if None in chain.from_iterable(map(dict.values, found)):
            unread = [
                (handles[place], place, name)
                for place, properties in enumerate(found)
                for name, value in properties.items()
                if value is None
            ]
            for _, place, name in unread:
                # The agent may have removed it since.
                del found[place][name]
            asking = f"{OF_EACH[variable]} WITH row, {variable}[row[2]] AS value WHERE value IS NOT NULL"
            for place, name, *spelled in self._run(f"{asking} RETURN row[1], row[2], {AS_TEXT}", unread):
                found[place][name] = from_text(*spelled)
        return cast(list[Properties], found)

    def _write_as_text(
        self, variable: str, written: Iterable[tuple[Handle, Mapping[str, Value | None]]]
    ) -> None:
        """Follows a write, and sets the values that the driver could not send."""
        by_assignment = defaultdict(list)
        for handle, values in written:
            for name, value in values.items():
                if value is not None and is_beyond_driver(value):
                    rebuilt, parts = as_text_for_server(value)
                    by_assignment[f"{variable}.{quoted(name)} = {rebuilt}"].append([handle, parts])
        for assignment, rows in by_assignment.items():
            self._write(f"{OF_EACH[variable]} SET {assignment}", rows)

    def count(self) -> tuple[int, int]:
        # Each of these comes from Neo4j's counters, without a scan.
        nodes, entries, heads = (
            self._number(f"MATCH (n{label}) RETURN count(n)")
            for label in ("", ":EngramscopeEntry", ":EngramscopeJournal")
        )
        return nodes - entries - heads, self._number("MATCH ()-[r]->() RETURN count(r)")

    def _handles(self, query: str, **parameters: Any) -> list[Handle]:
        """Runs a query that ends with the wanted nodes in `m`."""
        found = self._run(f"{query} RETURN collect(elementId(m))", **parameters).single(strict=True)
        return list(found[0])

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        return self._nodes(f"MATCH (n) WHERE {NOT_OURS}", Selection(names=names, times=TIME_PROPERTIES))

    def scan_links(self) -> Iterator[StoredLink]:
        return self._links("MATCH ()-[r]->()")

    def link_tables(self, labels: Sequence[str] = ()) -> Iterator[LinkTable]:
        return map(LinkTable._make, self._run(f"MATCH {link_pattern('out', labels)} {LINK_COLUMNS}"))

    def links_from(self, handles: Collection[Handle]) -> LinkTable:
        batches = list(self._run(f"{EACH_NODE} MATCH (n)-[r]->() {LINK_COLUMNS}", list(handles)))
        places = range(len(LinkTable._fields))
        return LinkTable._make([value for batch in batches for value in batch[place]] for place in places)

    def find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        # Without an index on id, a single IN costs one scan, whereas a look-up for each id costs many.
        # Neo4j takes an index whenever it can, which a function around the property prevents.
        id_of = "coalesce(n.id)" if self._is_scan_quicker(len(ids)) else "n.id"
        query = f"MATCH (n:{{}}) WHERE {id_of} IN $ids RETURN collect(n.id), collect(elementId(n))"
        of_records = [id_ for id_ in ids if id_.startswith(RECORD_KEY_PREFIX)]
        return [
            pair
            for label, wanted in ((RECORD_LABEL, of_records), ("Memory", list(ids)))
            if wanted
            for found, handles in self._run(query.format(label), ids=wanted)
            for pair in zip(found, handles, strict=True)
        ]

    def _is_scan_quicker(self, wanted: int) -> bool:
        if wanted < BATCH:
            return False
        return wanted * _SCANNED_PER_SEEK > self._number("MATCH (n:Memory) RETURN count(n)")

    def own_records(self, kind: str | None = None) -> list[StoredNode]:
        query = f"MATCH (n:{RECORD_LABEL}) WHERE coalesce(n.record, '') {'=' if kind else '<>'} $kind"
        return list(self._nodes(query, kind=kind or WORDS))

    def nodes(self, handles: Collection[Handle], names: Sequence[str] | None = None) -> list[StoredNode]:
        these = f"{EACH_NODE} AND {NOT_OURS}"
        wanted = Selection(names=names, times=TIME_PROPERTIES)
        return list(self._nodes(these, wanted, rows=list(handles))) if handles else []

    def links(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str] = (),
        known: Collection[Handle] = (),
        names: Sequence[str] | None = None,
    ) -> list[StoredLink]:
        query = f"{EACH_NODE} MATCH {link_pattern(direction, labels)} WHERE NOT elementId(m) IN $known.ends"
        given = {"rows": list(handles), "known": {"ends": list(known)}}
        return list(self._links(query, Selection(names=names), **given)) if handles else []

    def neighbours(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str],
        most: int | None = None,
    ) -> list[Handle]:
        limit = "" if most is None else "LIMIT $most"
        query = f"{EACH_NODE} MATCH {link_pattern(direction, labels)} WITH DISTINCT m {limit}"
        return self._handles(query, rows=list(handles), most=most)

    def neighbours_among(
        self, handles: Collection[Handle], ids: Collection[str], others: Collection[Handle]
    ) -> list[Handle]:
        query = f"{EACH_NODE} MATCH (n)--(m) WITH DISTINCT m WHERE m.id IN $ids OR elementId(m) IN $others"
        return self._handles(query, rows=list(handles), ids=list(ids), others=list(others))

    def search(self, words: Sequence[str], most: int, progress: Progress) -> list[Handle]:
        def matches(among: str, **parameters: Any) -> list[Handle]:
            query = f"{among} WHERE {NOT_OURS} AND {SEARCHED_TEXT} =~ $pattern WITH n AS m LIMIT $most"
            return self._handles(query, pattern=pattern_for(words), most=most, **parameters)

        if self._index and self._index.is_usable() and (candidates := candidates_query(words)):
            progress("Searching the index", None)
            indexed = "CALL db.index.fulltext.queryNodes($index, $candidates) YIELD node AS n"
            found = matches(indexed, index=INDEX_NAME, candidates=candidates)
            if len(found) < most and self._has_foreign_nodes():
                found += matches("MATCH (n) WHERE NOT n:Memory WITH n")
            return found[:most]
        # A query cannot be stopped halfway, so the scan is cut into pages. Skipping nodes costs little.
        total, found = self._number("MATCH (n) RETURN count(n)"), []
        for skipped in range(0, total, SEARCH_PAGE):
            progress("Searching the database", skipped / total)
            found += matches("MATCH (n) WITH n SKIP $skipped LIMIT $size", skipped=skipped, size=SEARCH_PAGE)
            if len(found) >= most:
                break
        return found[:most]

    def _has_foreign_nodes(self) -> bool:
        """Tells whether some nodes are neither memories nor ours. The index covers only Memory nodes."""
        known = (self._number(f"MATCH (n:{label}) RETURN count(n)") for label in ("Memory", RECORD_LABEL))
        return self.count()[0] > sum(known)

    def latest(self, most: int) -> list[Handle]:
        # Cypher sorts text and numbers above times, and a mistyped time should not pass for the newest.
        order = "m.created_at IS :: ZONED DATETIME NOT NULL DESC, m.created_at DESC"
        return self._handles(f"MATCH (m:Memory) WITH m ORDER BY {order} LIMIT $most", most=most)

    def having(self, name: str) -> list[Handle]:
        return self._handles(f"MATCH (m) WHERE m.{quoted(name)} IS NOT NULL")

    def may_have_property(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for (name,) in list(self._run("CALL db.propertyKeys()")))

    def select_nodes(self, selection: Selection) -> Iterator[StoredNode]:
        query, given = selecting(selection, of_links=False)
        return iter(()) if selection.is_empty else self._nodes(query, selection, **given)

    def select_links(self, selection: Selection) -> Iterator[StoredLink]:
        query, given = selecting(selection, of_links=True)
        return iter(()) if selection.is_empty else self._links(f"{query} WITH n AS r", selection, **given)

    def tally(self, selection: Selection, *, of_links: bool, items: str = "") -> int:
        query, given = selecting(selection, of_links=of_links)
        total = f"sum(size([] + n.{quoted(items)}))" if items else "count(n)"
        return self._number(f"{query} RETURN {total}", **given)

    def index_names(self) -> set[str]:
        return {name for (name,) in self._run("SHOW INDEXES YIELD name")}

    def entries(self, keys: Collection[str] | None = None, after: int = 0) -> list[Entry]:
        touching = "" if keys is None else "AND any(key IN e.node_ids WHERE key IN $keys)"
        wanted = f"MATCH (e:EngramscopeEntry) WHERE e.sequence > $after {touching}"
        query = f"{wanted} RETURN {_ENTRY} ORDER BY e.sequence"
        return [Entry(**found) for (found,) in self._run(query, keys=list(keys or ()), after=after)]

    def entry(self, entry_id: str) -> Entry | None:
        record = self._run(f"MATCH (e:EngramscopeEntry {{id: $id}}) RETURN {_ENTRY}", id=entry_id).single()
        return Entry(**record[0]) if record else None

    def entry_body(self, entry_id: str) -> str:
        query = "MATCH (e:EngramscopeEntry {id: $id}) RETURN e.body"
        return str(self._run(query, id=entry_id).single(strict=True)[0])

    def entries_with_bodies(self) -> Iterator[tuple[Entry, str]]:
        found = self._run(f"MATCH (e:EngramscopeEntry) RETURN {_ENTRY}, e.body ORDER BY e.sequence")
        return ((Entry(**entry), body) for entry, body in found)

    def journal_stamp(self) -> str:
        # Neo4j keeps a counter for each label, whereas finding the last entry's id would take a scan.
        length = self._number("MATCH (n:EngramscopeEntry) RETURN count(n)")
        return str(length) if length else ""

    def lock_journal(self) -> int:
        head = "MERGE (j:EngramscopeJournal {name: $each.rows[0]})"
        self._write(f"{head} SET j.locked = true REMOVE j.locked", ["journal"])
        return self._number("MATCH (e:EngramscopeEntry) RETURN coalesce(max(e.sequence), 0)")

    def lock(self, handles: Collection[Handle]) -> None:
        # Writing takes the node's lock until the commit, and removing the property leaves no trace.
        self._write(f"{EACH_NODE} SET n.engramscope_lock = true REMOVE n.engramscope_lock", sorted(handles))

    def lock_links(self, handles: Collection[Handle]) -> None:
        self._write(f"{EACH_LINK} SET r.engramscope_lock = true REMOVE r.engramscope_lock", sorted(handles))

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]:
        by_labels = defaultdict(list)
        for place, (labels, properties) in enumerate(nodes):
            by_labels[labels].append([place, properties_for_driver(properties)])
        handles: dict[int, Handle] = {}
        for labels, rows in by_labels.items():
            creating = f"CREATE (n{labelled(labels)}) SET n = row[1]"
            query = f"{EACH_ROW} {creating} RETURN row[0], elementId(n)"
            handles.update((place, handle) for place, handle in self._write(query, rows))
        self._write_as_text("n", ((handle, nodes[place][1]) for place, handle in handles.items()))
        return [handles[place] for place in range(len(nodes))]

    def update_nodes(self, updates: Sequence[NodeUpdate]) -> None:
        alike = defaultdict(list)
        for update in updates:
            alike[update.labels_added, update.labels_removed, tuple(update.values)].append(update)
        for (added, removed, names), group in alike.items():
            # A large step gives most nodes the same status, reason and time, so those are sent once.
            first = group[0].values
            own = [name for name in names if not all(same(u.values[name], first[name]) for u in group)]
            shared = {name: for_driver(first[name]) for name in names if name not in own}
            rows = [[u.handle, {name: for_driver(u.values[name]) for name in own}] for u in group]
            adding = f", n{labelled(added)}" if added else ""
            removing = f" REMOVE n{labelled(removed)}" if removed else ""
            query = f"{NODE_OF_EACH} SET n += $shared, n += row[1]{adding}{removing}"
            self._write(query, rows, shared=shared)
        self._write_as_text("n", ((update.handle, update.values) for update in updates))

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        self._write(f"{EACH_NODE} DELETE n", handles)

    def create_links(self, links: Sequence[tuple[Handle, str, Handle, Properties]]) -> None:
        by_label = defaultdict(list)
        for place, (start, label, end, properties) in enumerate(links):
            by_label[label].append([start, end, properties_for_driver(properties), place])
        for label, rows in by_label.items():
            far_end = "MATCH (m) WHERE elementId(m) = row[1]"
            creating = f"CREATE (n)-[r:{quoted(label)}]->(m) SET r = row[2]"
            # A value that is beyond the driver went as null, and so left no property.
            lacking = "WITH row, r WHERE size(keys(r)) < size(keys(row[2])) RETURN row[3], elementId(r)"
            unfinished = self._write(f"{NODE_OF_EACH} {far_end} {creating} {lacking}", rows)
            self._write_as_text("r", ((handle, links[place][3]) for place, handle in unfinished))

    def update_links(self, updates: Sequence[tuple[Handle, Mapping[str, Value | None]]]) -> None:
        # The planner takes a database that this transaction has just filled for empty, and then scans its
        # links instead of seeking one. With IN, it scans them once and not once for each row.
        values = {handle: properties_for_driver(each) for handle, each in updates}
        query = "MATCH ()-[r]->() WHERE elementId(r) IN $each.rows SET r += $values[elementId(r)]"
        self._write(query, list(values), values=values)
        self._write_as_text("r", updates)

    def delete_links(self, handles: Sequence[Handle]) -> None:
        self._write(f"{EACH_LINK} DELETE r", handles)

    def append(self, entry: Entry, keys: Sequence[str], body: str) -> None:
        values = {**entry.model_dump(), "node_ids": list(keys), "body": body}
        self._run("CREATE (e:EngramscopeEntry) SET e = $values", values=values).consume()

    def rewrite_entries(self, entries: Sequence[tuple[Entry, Sequence[str] | None, str]]) -> None:
        values = {}
        for entry, keys, body in entries:
            refiled = {} if keys is None else {"node_ids": list(keys)}
            values[entry.id] = {**entry.model_dump(), "body": body, **refiled}
        query = "MATCH (e:EngramscopeEntry) WITH e, $values[e.id] AS new WHERE new IS NOT NULL SET e += new"
        self._run(query, values=values).consume()
