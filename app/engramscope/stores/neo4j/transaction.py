"""The queries. Values always travel as parameters; labels, which cannot, go through `_name`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, cast

import neo4j

from engramscope.memory.journal import Entry
from engramscope.memory.own_records import RECORD_KEY_PREFIX, RECORD_LABEL
from engramscope.memory.progress import Progress
from engramscope.memory.records import LinkTable
from engramscope.memory.times import TIME_PROPERTIES
from engramscope.memory.values import Properties, Value, same
from engramscope.stores.neo4j.search_index import INDEX_NAME, FullTextIndex, candidates_query
from engramscope.stores.neo4j.searching import SEARCHED_TEXT, pattern_for, searched_text
from engramscope.stores.neo4j.values import (
    AS_TEXT,
    GROUPED_PROPERTIES,
    as_text_for_server,
    for_driver,
    from_driver,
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
_NOT_OURS = "NOT n:EngramscopeEntry AND NOT n:EngramscopeJournal"
_ENTRY = "e {" + ", ".join(f".{name}" for name in Entry.model_fields) + "}"
_EACH_ROW = "UNWIND $each.rows AS row"
_EACH_NODE = f"{_EACH_ROW} MATCH (n) WHERE elementId(n) = row"
_EACH_LINK = f"{_EACH_ROW} MATCH ()-[r]->() WHERE elementId(r) = row"
# For rows that hold more than the handle, which comes first.
_NODE_OF_EACH, _LINK_OF_EACH = f"{_EACH_NODE}[0]", f"{_EACH_LINK}[0]"
_OF_EACH = {"n": _NODE_OF_EACH, "r": _LINK_OF_EACH}
_BATCH = 2000
_SCANNED_PER_SEEK = 4
"""So many nodes are scanned in the time that an index takes to find one."""
SEARCH_PAGE = 100_000


def _name(name: str) -> str:
    # Cypher 5 expands \uXXXX before it looks for the closing backtick, so a backslash is escaped too.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def _labelled(labels: Iterable[str]) -> str:
    return "".join(f":{_name(label)}" for label in sorted(labels))


def _link_pattern(direction: Direction, labels: Sequence[str]) -> str:
    link = f"[r:{'|'.join(map(_name, labels))}]" if labels else "[r]"
    return f"(n)-{link}->(m)" if direction == "out" else f"(n)<-{link}-(m)"


def _in_columns(variable: str, expressions: Iterable[str]) -> str:
    """Ends a query with a few wide records, since the driver spends far more on a record than on a value.

    The server holds only references to all that matched, and reads their values a batch at a time.
    """
    # Cypher refuses two columns of one name, and a property may be asked for twice.
    columns = ", ".join(
        f"[{variable} IN batch | {expression}] AS column{place}"
        for place, expression in enumerate(expressions)
    )
    return (
        f"WITH collect({variable}) AS matched UNWIND range(0, size(matched) - 1, {_BATCH}) AS place "
        f"WITH matched[place..place + {_BATCH}] AS batch RETURN {columns}"
    )


def _columns(
    variable: str, first: Iterable[str], names: Sequence[str] | None, times: Collection[str] = ()
) -> str:
    """Ends a query with `first`, and then the named properties or, given no names, all of them."""
    if names is None:
        return f"{_in_columns(variable, first)}, {GROUPED_PROPERTIES} AS groups"
    # The driver is slow to build its time objects, and a Graph only needs the instant.
    values = [("toStringOrNull({}.{})" if n in times else "{}.{}").format(variable, _name(n)) for n in names]
    return _in_columns(variable, [*first, *values])


def _properties_from_columns(
    columns: Sequence[list[Any]], names: Sequence[str], size: int
) -> list[dict[str, Value | None]]:
    properties: list[dict[str, Value | None]] = [{} for _ in range(size)]
    for name, column in zip(names, columns, strict=True):
        for found, value in zip(properties, column, strict=True):
            if value is not None:
                found[name] = value if type(value) is str else from_driver(value)
    return properties


def _selecting(selection: Selection, *, of_links: bool) -> tuple[str, dict[str, Any]]:
    """The start of a query that leaves the selected nodes or links in `n`, and its parameters."""
    element = f"n:{_name(selection.label)}" if selection.label else "n"
    match = f"MATCH ()-[{element}]->()" if of_links else f"MATCH ({element})"
    tests = [] if of_links or selection.label else [_NOT_OURS]
    given: dict[str, Any] = {}
    if selection.handles is not None:
        match, given["rows"] = f"{_EACH_ROW} {match}", list(selection.handles)
        tests.append("elementId(n) = row")
    elif selection.touching is not None:
        match = f"{_EACH_ROW} MATCH (m) WHERE elementId(m) = row MATCH (m)-[{element}]-() WITH DISTINCT n"
        given["rows"] = list(selection.touching)
    for parameter, condition, test in (
        ("equal", selection.equal, "n.{} = $equal"),
        ("among", selection.among, "n.{} IN $among"),
        ("listing", selection.listing, "any(item IN [] + n.{} WHERE item IN $listing)"),
        (
            "parts",
            selection.containing,
            "any(text IN [toLower(toStringOrNull(n.{}))] WHERE "
            "any(part IN $parts WHERE all(word IN split(part, ' ') WHERE text CONTAINS word)))",
        ),
    ):
        if condition:
            name, wanted = condition
            tests.append(test.format(_name(name)))
            given[parameter] = wanted if isinstance(wanted, str) else list(wanted)
    if selection.words:
        tests.append(f"{searched_text([], list(map(_name, selection.words[0])))} =~ $pattern")
        given["pattern"] = pattern_for(selection.words[1])
    where = f" WHERE {' AND '.join(tests)}" if tests else ""
    newest = f"n.{_name(selection.newest)}"
    order = f" WITH n ORDER BY {newest} IS NULL, {newest} DESC" if selection.newest else ""
    limit = "" if selection.most is None else f" WITH n LIMIT {selection.most:d}"
    return match + where + order + limit, given


_LINK_COLUMNS = _in_columns(
    "r",
    [
        *("elementId(startNode(r))", "type(r)", "elementId(endNode(r))", "r.credibility"),
        *(f"CASE type(r) WHEN 'CONTRADICTS' THEN r.{name} END" for name in LinkTable._fields[4:]),
    ],
)
_label_set = cache(frozenset[str])
_ROUTE = ("elementId(r)", "elementId(startNode(r))", "type(r)", "elementId(endNode(r))")


class Neo4jTransaction:
    def __init__(
        self, transaction: neo4j.Transaction, waiter: Waiter | None = None, index: FullTextIndex | None = None
    ) -> None:
        self._transaction, self._waiter, self._index = transaction, waiter, index

    def _run(self, query: str, rows: Sequence[Any] = (), **parameters: Any) -> neo4j.Result:
        # The rows go in a map. Given a bare list, Neo4j plans the query anew for each tenfold of its size.
        return self._transaction.run(query, parameters, each={"rows": rows})

    def _each(self, query: str, rows: Sequence[Any], **parameters: Any) -> Iterable[neo4j.Record]:
        """The records as they arrive, so that the server reads the next while we convert one."""
        return self._run(query, rows=rows, **parameters) if rows else ()

    def _write(self, query: str, rows: Sequence[Any], **parameters: Any) -> list[neo4j.Record]:
        """Any write may have to wait for another program's lock."""
        assert self._waiter
        return self._waiter.wait_for(lambda: list(self._each(query, rows, **parameters))) if rows else []

    def _number(self, query: str) -> int:
        return int(self._run(query).single(strict=True)[0])

    def _nodes(
        self, query: str, names: Sequence[str] | None = None, times: Collection[str] = (), /, **given: Any
    ) -> Iterator[StoredNode]:
        """Runs a query that leaves the wanted nodes in `n`."""
        records = self._run(f"{query} {_columns('n', ('elementId(n)', 'labels(n)'), names, times)}", **given)
        return chain.from_iterable(
            map(
                StoredNode,
                handles,
                map(_label_set, map(tuple, labels)),
                self._properties("n", handles, columns, names),
            )
            for handles, labels, *columns in records
        )

    def _links(
        self, query: str, names: Sequence[str] | None = None, times: Collection[str] = (), /, **given: Any
    ) -> Iterator[StoredLink]:
        """Runs a query that leaves the wanted links in `r`."""
        records = self._run(f"{query} {_columns('r', _ROUTE, names, times)}", **given)
        return chain.from_iterable(
            map(StoredLink, handles, starts, labels, ends, self._properties("r", handles, columns, names))
            for handles, starts, labels, ends, *columns in records
        )

    def _properties(
        self, variable: str, handles: list[Handle], columns: list[Any], names: Sequence[str] | None
    ) -> list[Properties]:
        found = (
            ungrouped(*columns) if names is None else _properties_from_columns(columns, names, len(handles))
        )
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
            asking = f"{_OF_EACH[variable]} WITH row, {variable}[row[2]] AS value WHERE value IS NOT NULL"
            for place, name, *spelled in self._run(f"{asking} RETURN row[1], row[2], {AS_TEXT}", unread):
                found[place][name] = from_text(*spelled)
        return cast(list[Properties], found)

    def _write_as_text(
        self, variable: str, written: Iterable[tuple[Handle, Mapping[str, Value | None]]]
    ) -> None:
        """Follows a write, with those of its values that are beyond the driver."""
        by_assignment = defaultdict(list)
        for handle, values in written:
            for name, value in values.items():
                if value is not None and is_beyond_driver(value):
                    rebuilt, parts = as_text_for_server(value)
                    by_assignment[f"{variable}.{_name(name)} = {rebuilt}"].append([handle, parts])
        for assignment, rows in by_assignment.items():
            self._write(f"{_OF_EACH[variable]} SET {assignment}", rows)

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
        return self._nodes(f"MATCH (n) WHERE {_NOT_OURS}", names, TIME_PROPERTIES)

    def scan_links(self) -> Iterator[StoredLink]:
        return self._links("MATCH ()-[r]->()")

    def link_tables(self, labels: Sequence[str] = ()) -> Iterator[LinkTable]:
        return map(LinkTable._make, self._run(f"MATCH {_link_pattern('out', labels)} {_LINK_COLUMNS}"))

    def links_from(self, handles: Collection[Handle]) -> LinkTable:
        batches = list(self._each(f"{_EACH_NODE} MATCH (n)-[r]->() {_LINK_COLUMNS}", list(handles)))
        places = range(len(LinkTable._fields))
        return LinkTable._make([value for batch in batches for value in batch[place]] for place in places)

    def find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        # One IN rather than a look-up for each: without an index on id, that is one scan and not many.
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
        if wanted < _BATCH:
            return False
        return wanted * _SCANNED_PER_SEEK > self._number("MATCH (n:Memory) RETURN count(n)")

    def own_records(self, kind: str | None = None) -> list[StoredNode]:
        query = f"MATCH (n:{RECORD_LABEL}) WHERE $kind IS NULL OR n.record = $kind"
        return list(self._nodes(query, kind=kind))

    def nodes(self, handles: Collection[Handle], names: Sequence[str] | None = None) -> list[StoredNode]:
        these = f"{_EACH_NODE} AND {_NOT_OURS}"
        return list(self._nodes(these, names, TIME_PROPERTIES, rows=list(handles))) if handles else []

    def links(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str] = (),
        known: Collection[Handle] = (),
        names: Sequence[str] | None = None,
    ) -> list[StoredLink]:
        query = f"{_EACH_NODE} MATCH {_link_pattern(direction, labels)} WHERE NOT elementId(m) IN $known.ends"
        given = {"rows": list(handles), "known": {"ends": list(known)}}
        return list(self._links(query, names, **given)) if handles else []

    def neighbours(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str],
        most: int | None = None,
    ) -> list[Handle]:
        limit = "" if most is None else "LIMIT $most"
        query = f"{_EACH_NODE} MATCH {_link_pattern(direction, labels)} WITH DISTINCT m {limit}"
        return self._handles(query, rows=list(handles), most=most)

    def neighbours_among(
        self, handles: Collection[Handle], ids: Collection[str], others: Collection[Handle]
    ) -> list[Handle]:
        query = f"{_EACH_NODE} MATCH (n)--(m) WITH DISTINCT m WHERE m.id IN $ids OR elementId(m) IN $others"
        return self._handles(query, rows=list(handles), ids=list(ids), others=list(others))

    def search(self, words: Sequence[str], most: int, progress: Progress) -> list[Handle]:
        def matches(among: str, **parameters: Any) -> list[Handle]:
            query = f"{among} WHERE {_NOT_OURS} AND {SEARCHED_TEXT} =~ $pattern WITH n AS m LIMIT $most"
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
        """Those that are neither memories nor ours. An index has to name a label, so it leaves them out."""
        known = (self._number(f"MATCH (n:{label}) RETURN count(n)") for label in ("Memory", RECORD_LABEL))
        return self.count()[0] > sum(known)

    def latest(self, most: int) -> list[Handle]:
        # Cypher sorts text and numbers above times, and a mistyped time should not pass for the newest.
        order = "m.created_at IS :: ZONED DATETIME NOT NULL DESC, m.created_at DESC"
        return self._handles(f"MATCH (m:Memory) WITH m ORDER BY {order} LIMIT $most", most=most)

    def having(self, name: str) -> list[Handle]:
        return self._handles(f"MATCH (m) WHERE m.{_name(name)} IS NOT NULL")

    def may_have_property(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for (name,) in list(self._run("CALL db.propertyKeys()")))

    def select_nodes(self, selection: Selection) -> Iterator[StoredNode]:
        query, given = _selecting(selection, of_links=False)
        return self._nodes(query, selection.names, selection.times, **given)

    def select_links(self, selection: Selection) -> Iterator[StoredLink]:
        query, given = _selecting(selection, of_links=True)
        return self._links(f"{query} WITH n AS r", selection.names, selection.times, **given)

    def tally(self, selection: Selection, *, of_links: bool) -> int:
        query, given = _selecting(selection, of_links=of_links)
        return int(self._run(f"{query} RETURN count(n)", **given).single(strict=True)[0])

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

    def lock_journal(self) -> int:
        head = "MERGE (j:EngramscopeJournal {name: $each.rows[0]})"
        self._write(f"{head} SET j.locked = true REMOVE j.locked", ["journal"])
        return self._number("MATCH (e:EngramscopeEntry) RETURN coalesce(max(e.sequence), 0)")

    def lock(self, handles: Collection[Handle]) -> None:
        # Writing takes the node's lock until the commit, and removing the property leaves no trace.
        self._write(f"{_EACH_NODE} SET n.engramscope_lock = true REMOVE n.engramscope_lock", sorted(handles))

    def lock_links(self, handles: Collection[Handle]) -> None:
        self._write(f"{_EACH_LINK} SET r.engramscope_lock = true REMOVE r.engramscope_lock", sorted(handles))

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]:
        by_labels = defaultdict(list)
        for place, (labels, properties) in enumerate(nodes):
            by_labels[labels].append([place, properties_for_driver(properties)])
        handles: dict[int, Handle] = {}
        for labels, rows in by_labels.items():
            creating = f"CREATE (n{_labelled(labels)}) SET n = row[1]"
            query = f"{_EACH_ROW} {creating} RETURN row[0], elementId(n)"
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
            adding = f", n{_labelled(added)}" if added else ""
            removing = f" REMOVE n{_labelled(removed)}" if removed else ""
            query = f"{_NODE_OF_EACH} SET n += $shared, n += row[1]{adding}{removing}"
            self._write(query, rows, shared=shared)
        self._write_as_text("n", ((update.handle, update.values) for update in updates))

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        self._write(f"{_EACH_NODE} DELETE n", handles)

    def create_links(self, links: Sequence[tuple[Handle, str, Handle, Properties]]) -> None:
        by_label = defaultdict(list)
        for place, (start, label, end, properties) in enumerate(links):
            by_label[label].append([start, end, properties_for_driver(properties), place])
        for label, rows in by_label.items():
            far_end = "MATCH (m) WHERE elementId(m) = row[1]"
            creating = f"CREATE (n)-[r:{_name(label)}]->(m) SET r = row[2]"
            lacking = "WITH row, r WHERE size(keys(r)) < size(keys(row[2])) RETURN row[3], elementId(r)"
            unfinished = self._write(f"{_NODE_OF_EACH} {far_end} {creating} {lacking}", rows)
            self._write_as_text("r", ((handle, links[place][3]) for place, handle in unfinished))

    def update_links(self, updates: Sequence[tuple[Handle, Mapping[str, Value | None]]]) -> None:
        rows = [[handle, properties_for_driver(values)] for handle, values in updates]
        self._write(f"{_LINK_OF_EACH} SET r += row[1]", rows)
        self._write_as_text("r", updates)

    def delete_links(self, handles: Sequence[Handle]) -> None:
        self._write(f"{_EACH_LINK} DELETE r", handles)

    def append(self, entry: Entry, keys: Sequence[str], body: str) -> None:
        values = {**entry.model_dump(), "node_ids": list(keys), "body": body}
        self._run("CREATE (e:EngramscopeEntry) SET e = $values", values=values).consume()
