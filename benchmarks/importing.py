"""What an import costs against a plain loop, and how that grows with the import and with the memory."""

import csv
import hashlib
import json
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.report import Figure, at_most, timed
from benchmarks.scanning import write_claims
from engramscope.stores.casefile.transaction import SCHEMA
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.workspace import Workspace


def figures(rows: int, many: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "claims.csv")
        write_claims(table, many, many // 100)
        ours = timed(lambda: import_files(Path(folder, "case.engram"), [table]))
        plain = timed(lambda: plain_import(Path(folder, "plain.sqlite"), table))
    yield at_most(f"Import of {many:,} claims against a plain loop into SQLite", ours, plain, 4)
    few = rows // 10
    small = _import_and_undo(few, few)
    yield at_most(f"Import and undo: {rows:,} rows against {few:,}", _import_and_undo(few, rows), small, 13)
    name = f"Import and undo {few:,} rows: into {10 * rows:,} claims against {few:,}"
    yield at_most(name, _import_and_undo(10 * rows, few), small, 2)


def plain_import(database: Path, table: Path) -> None:
    """The same nodes and links in the same tables and indexes, with what the cells say and no checks."""
    handles: dict[tuple[str, str], int | None] = {}

    def node(label: str, text: str, **more: str) -> int | None:
        if (label, text) not in handles:
            key = hashlib.sha256(f"{label} {text}".encode()).hexdigest()[:32]
            row = key, label, json.dumps({"id": key, "text": text, **more})
            handles[label, text] = sql.execute("INSERT INTO nodes VALUES (NULL, ?, ?, ?)", row).lastrowid
        return handles[label, text]

    def link(start: int | None, label: str, end: int | None, **properties: str) -> None:
        sql.execute(
            "INSERT INTO links VALUES (NULL, ?, ?, ?, ?)", (start, label, end, json.dumps(properties))
        )

    with closing(sqlite3.connect(database)) as sql, table.open(newline="") as file:
        sql.executescript(SCHEMA)
        for cells in csv.DictReader(file):
            claim = node("Fact", cells["claim"], date=cells["date"])
            link(claim, "SOURCED_FROM", node("Source", cells["source"]), date=cells["date"])
            link(claim, "CONCERNS", node("Agent", cells["entities"]))
        sql.commit()


def _import_and_undo(old: int, new: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "case.engram")
        import_files(case, [_table(Path(folder, "old.csv"), old)])
        table = _table(Path(folder, "new.csv"), new)
        with Workspace.open(case) as workspace:
            importing = timed(lambda: import_files(case, [table]))
            return importing + timed(lambda: workspace.commit(workspace.preview_undo()))


def _table(path: Path, rows: int) -> Path:
    lines = (f"Claim {row} of {path.stem},Log {row % 20},Subject {row % 50}\n" for row in range(rows))
    path.write_text("claim,source,entities\n" + "".join(lines), "utf-8")
    return path
