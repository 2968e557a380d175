"""Bringing graph files in: into a named store, as a working copy, or as the demo."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from engramscope.bundled import resource
from engramscope.importers.files import read_graph_file
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import JOURNAL_LABELS, MEMORY_LABEL
from engramscope.memory.wording import counted
from engramscope.stores.adding import ImportReport, add_records
from engramscope.stores.casefile.store import SUFFIX, CaseFile, is_sqlite
from engramscope.stores.protocol import Store
from engramscope.workspace.folders import data_folder
from engramscope.workspace.targets import Target, open_store, resolve


def import_files(target: Target, files: Sequence[Path], progress: Progress = silent) -> ImportReport:
    """Add the files' contents, all or nothing. A case file that does not exist is created."""
    found = resolve(target)
    if isinstance(found, Path) and not found.exists():
        if found.suffix != SUFFIX:
            raise UserError(
                f"{found} is neither a Neo4j address nor a case file, whose name ends in {SUFFIX}."
            )
        return _build_case_file(found, files, progress)
    with closing(open_store(found)) as store:
        return add_files(store, files, progress)


def add_files(store: Store, files: Sequence[Path], progress: Progress = silent) -> ImportReport:
    report = ImportReport()
    with store.writing() as writer:
        writer.lock_journal()
        for file in files:
            add_records(writer, _memory_records(file, report, progress), report)
    return report


def _memory_records(file: Path, report: ImportReport, progress: Progress) -> Iterator[Node | Link]:
    nodes = memories = journal_nodes = 0
    for record in read_graph_file(file, progress):
        if isinstance(record, Node):
            # APOC exports a corrected database with its journal, whose entries belong to that database.
            if record.labels & JOURNAL_LABELS:
                journal_nodes += 1
                continue
            nodes += 1
            memories += MEMORY_LABEL in record.labels
        yield record
    if journal_nodes:
        history = f"another database's history ({counted(journal_nodes, 'node')})"
        report.warnings.append(f"{file.name} holds {history}, which was left out.")
    if nodes and not memories:
        report.warnings.append(
            f"No node in {file.name} has the label {MEMORY_LABEL}, so it is not an EngraMCP memory and "
            "nothing in it can be rated or corrected; check that it is the right file."
        )


def _build_case_file(path: Path, files: Sequence[Path], progress: Progress) -> ImportReport:
    """Built under another name, so that a failure leaves no case file behind."""
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}; create it, or choose another place.")
    partial = path.with_name(f".{uuid4().hex}.partial")
    store = CaseFile.create(partial)
    store.name = path.name
    try:
        report = add_files(store, files, progress)
        # SQLite would roll what a killed writer left of an earlier file back into this one.
        _rollback_file(path).unlink(missing_ok=True)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
        _rollback_file(partial).unlink(missing_ok=True)
    return report


def _rollback_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


def case_file_for(path: Path, progress: Progress = silent) -> Path:
    """The path itself for a case file. A graph file is never written to, so it gets a working copy.

    The copy is found again by the file's content, with the corrections made in it.
    """
    if is_sqlite(path) or path.suffix == SUFFIX:
        return path
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    copy = data_folder() / f"{path.stem[:60]}-{digest[:8]}{SUFFIX}"
    if not copy.exists():
        _build_case_file(copy, [path], progress)
    return copy


def demo_path() -> Path:
    return data_folder() / f"demo{SUFFIX}"


def demo_case_file(*, reset: bool = False) -> Path:
    """The user's own copy of the demo, made on first use."""
    if reset or not demo_path().exists():
        _build_case_file(demo_path(), [resource("demo.jsonl")], silent)
    return demo_path()
