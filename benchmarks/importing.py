"""How the cost of an import and its undo grows with the import, and with the memory that it goes into."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Figure, at_most, timed
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.workspace import Workspace


def figures(rows: int) -> Iterator[Figure]:
    few = rows // 10
    small = _import_and_undo(few, few)
    yield at_most(f"Import and undo: {rows:,} rows against {few:,}", _import_and_undo(few, rows), small, 13)
    name = f"Import and undo {few:,} rows: into {10 * rows:,} claims against {few:,}"
    yield at_most(name, _import_and_undo(10 * rows, few), small, 2)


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
    path.write_text("claim,source,entities\n" + "".join(lines))
    return path
