"""A memory under test. `stored`, `tamper` and `link` go to the database directly, past the product."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from engramscope.bundled import resource
from engramscope.stores.casefile.store import CaseFile
from engramscope.stores.neo4j.search_index import INDEX_NAME
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.workspace import Workspace

DATA = Path(__file__).parents[1] / "data"
DEMO = resource("demo.jsonl")


class Memory:
    def __init__(self, folder, target):
        self.folder = folder
        self.target = target
        self._opened = []
        self.clear()

    def fill(self, *files):
        return import_files(self.target, files)

    def open(self, **options):
        self._opened.append(Workspace.open(self.target, **options))
        return self._opened[-1]

    def dump(self):
        with Workspace.open(self.target, read_only=True) as workspace:
            return list(workspace.dump())

    def close(self):
        while self._opened:
            self._opened.pop().close()


class CaseFileMemory(Memory):
    def __init__(self, folder):
        self.path = folder / "case.engram"
        super().__init__(folder, str(self.path))

    def clear(self):
        self.path.unlink(missing_ok=True)
        CaseFile.create(self.path)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def stored(self, key):
        rows = self.sql("SELECT properties FROM nodes WHERE id = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def stored_links(self, start, label, end):
        handle = "(SELECT handle FROM nodes WHERE id = ?)"
        query = (
            f"SELECT properties FROM links WHERE start_node = {handle} AND label = ? AND end_node = {handle}"
        )
        return [json.loads(found) for (found,) in self.sql(query, start, label, end)]

    def journal_actions(self):
        return [action for (action,) in self.sql("SELECT action FROM journal ORDER BY sequence")]

    def tamper(self, key, **values):
        patch = "UPDATE nodes SET properties = json_patch(properties, ?) WHERE id = ?"
        self.sql(patch, json.dumps(values), key)

    def tamper_links(self, label, **values):
        patch = "UPDATE links SET properties = json_patch(properties, ?) WHERE label = ?"
        self.sql(patch, json.dumps(values), label)

    def link(self, start, label, end):
        handle = "(SELECT handle FROM nodes WHERE id = ?)"
        self.sql(f"INSERT INTO links VALUES (NULL, {handle}, ?, {handle}, '{{}}')", start, label, end)


class Neo4jMemory(Memory):
    def __init__(self, folder, server):
        self.server = server
        super().__init__(folder, server.uri)

    def clear(self):
        self.server.run(f"DROP INDEX {INDEX_NAME} IF EXISTS")
        self.server.clear()

    def stored(self, key):
        records = self.server.run("MATCH (n:Memory {id: $key}) RETURN properties(n)", key=key)
        return records[0][0] if records else None

    def stored_links(self, start, label, end):
        query = "MATCH ({id: $start})-[r]->({id: $end}) WHERE type(r) = $label RETURN properties(r)"
        return [found for (found,) in self.server.run(query, start=start, label=label, end=end)]

    def journal_actions(self):
        query = "MATCH (e:EngramscopeEntry) RETURN e.action ORDER BY e.sequence"
        return [action for (action,) in self.server.run(query)]

    def tamper(self, key, **values):
        self.server.run("MATCH (n:Memory {id: $key}) SET n += $values", key=key, values=values)

    def tamper_links(self, label, **values):
        self.server.run(
            "MATCH ()-[r]->() WHERE type(r) = $label SET r += $values", label=label, values=values
        )

    def link(self, start, label, end):
        query = f"MATCH (a {{id: $start}}), (b {{id: $end}}) CREATE (a)-[:{label}]->(b)"
        self.server.run(query, start=start, end=end)
