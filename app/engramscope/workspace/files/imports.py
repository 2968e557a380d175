"""Tells what kind a file is, imports files into a named store, and makes the demo's case file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from enum import Enum, auto
from pathlib import Path

from engramscope.bundled import resource
from engramscope.engines.importing import (
    canonical_records,
    finish_first_filling,
    foreign_file_warnings,
    import_writer,
)
from engramscope.engines.recognition import check_destination
from engramscope.importers.files import name_of, open_file, read_graph_file
from engramscope.importers.markdown import is_markdown
from engramscope.importers.reading import NeedsChoice, Reading, ReadOptions, UnknownFormat, grouped, some_of
from engramscope.importers.table.sheet import Sheet
from engramscope.memory.erased import Digests
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import ERASED
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import JOURNAL_LABELS, Kind
from engramscope.memory.wording import counted
from engramscope.operations.add import Added, Addition, ImportReport
from engramscope.operations.earlier_imports import StoredImports
from engramscope.operations.import_step import followed, record_import
from engramscope.profile.folders import data_folder
from engramscope.stores.casefile.store import SUFFIX, is_sqlite, refuse_database
from engramscope.stores.protocol import Store
from engramscope.workspace.connecting.targets import Target, open_store, resolve
from engramscope.workspace.erasing import unerased
from engramscope.workspace.files.case_files import NameTaken, clear_partials, new_case_file
from engramscope.workspace.workspace import default_author
from engramscope.workspace.write_back.ledger import unedited

Options = ReadOptions | Mapping[Path, ReadOptions] | None


def import_files(
    target: Target, files: Sequence[Path], progress: Progress = silent, options: Options = None
) -> ImportReport:
    """Adds the files' contents, all or nothing. A case file that does not exist is created."""
    found = resolve(target)
    if isinstance(found, Path) and found.exists():
        clear_partials(found.parent)
    elif isinstance(found, Path):
        if found.suffix != SUFFIX:
            raise UserError(
                f"{found} is neither a Neo4j address nor a case file, whose name ends in {SUFFIX}."
            )
        try:
            with new_case_file(found) as new:
                return add_files(new, files, progress, options)
        except NameTaken:
            # The files go into the case file that is there now, unless one is a pipe and so is used up.
            if not all(file.is_file() for file in files):
                raise
    with closing(open_store(found)) as store:
        return add_files(store, files, progress, options)


def add_files(
    store: Store,
    files: Sequence[Path],
    progress: Progress = silent,
    options: Options = None,
    author: str | None = None,
) -> ImportReport:
    """Adds the files as one step. The first filling of an empty memory is a plain copy, with no entry."""
    report = ImportReport()
    awaited = check_destination(store)
    with store.reading() as reader:
        is_empty = not reader.count()[0]
    with store.writing(journalled=not is_empty, progress=progress) as native:
        writer = import_writer(native)
        added = Added() if writer.lock_journal() or writer.count()[0] else None
        foreign: list[str] = []
        erased = Digests(native.own_records(ERASED))
        for file in files:
            chosen = options.get(file) if isinstance(options, Mapping) else options
            reading = Reading(name_of(file), chosen or ReadOptions(), earlier=StoredImports(writer))
            reading.unedited, known_as = unedited(store.location.address, file, reading.options, erased)
            records = _memory_records(file, reading, progress, foreign)
            if known_as:
                records = (_as_known(each, known_as) for each in records)
            if erased:
                records = unerased(records, erased, reading)
            Addition(writer, report, reading.stamp, added).add(records)
            report.skipped += reading.skipped
            report.warnings += reading.warnings
        engine = None if added else finish_first_filling(store, native, awaited)
        report.warnings += foreign_file_warnings(foreign, engine)
        if added and (report.nodes or report.links):
            names = some_of([name_of(file) for file in files])
            summary = (
                f"Import {counted(report.nodes, 'record')} and {counted(report.links, 'link')} from {names}"
            )
            entry, changes = record_import(writer, added, author or default_author(), summary, progress)
            report.entry = entry.sequence
            report.warnings += followed(changes)
        report.warnings = grouped(report.warnings)
        # This is the last chance to cancel.
        progress("Saving", None)
    return report


def _as_known(record: Node | Link, known_as: Mapping[str, str]) -> Node | Link:
    if isinstance(record, Link):
        return record.moved(record.end, known_as[record.end]) if record.end in known_as else record
    key = known_as.get(record.key)
    return Node(key, record.labels, {**record.properties, "id": key}) if key else record


def _memory_records(
    file: Path, reading: Reading, progress: Progress, foreign: list[str]
) -> Iterator[Node | Link]:
    """Yields a file's records without any journal, and adds its name to `foreign` if none is EngraMCP's."""
    refuse_database(file, "a graph or a table")
    nodes = memories = journal_nodes = 0
    for record in canonical_records(read_graph_file(file, progress, reading)):
        if isinstance(record, Node):
            # APOC exports a corrected database with its journal, whose entries belong to that database.
            if record.labels & JOURNAL_LABELS:
                journal_nodes += 1
                continue
            nodes += 1
            memories += record.kind is not Kind.UNKNOWN and not _has_observations(record)
        yield record
    if journal_nodes:
        history = f"another database's history ({counted(journal_nodes, 'record')})"
        reading.warnings.append(f"{reading.name} holds {history}, which was left out.")
    if nodes and not memories:
        foreign.append(reading.name)


def _has_observations(node: Node) -> bool:
    """Recognises a node of mcp-neo4j-memory, which uses the same label as EngraMCP."""
    return "observations" in node.properties and "id" not in node.properties


def is_case_file(path: Path) -> bool:
    """Recognises a case file by content or by name, so that opening a false one says what is wrong."""
    return is_sqlite(path) or path.suffix == SUFFIX


class FileKind(Enum):
    CASE_FILE = auto()
    GRAPH = auto()
    MARKDOWN = auto()
    """Markdown, a file or a folder, is a memory as it stands. A model can also read it as a document."""
    TABLE = auto()
    """A file also counts as a table if it cannot be read until the user names its encoding or sheet."""
    DOCUMENT = auto()
    """A document is prose, from which only a language model can make claims."""


def kind_of(path: Path, progress: Progress = silent) -> FileKind:
    """Returns the file's kind, or raises UnknownFormat if it is of none."""
    if is_case_file(path):
        return FileKind.CASE_FILE
    if is_markdown(path):
        return FileKind.MARKDOWN
    reading = Reading(name_of(path), ReadOptions(skip_bad_records=True))
    try:
        with open_file(path, reading, progress) as found:
            if not isinstance(found, Sheet):
                return FileKind.GRAPH
    except NeedsChoice:
        pass
    except UnknownFormat:
        if path.suffix.lower() != ".txt":
            raise
        return FileKind.DOCUMENT
    return FileKind.TABLE


def demo_path() -> Path:
    return data_folder() / f"demo{SUFFIX}"


def demo_case_file(*, reset: bool = False) -> Path:
    """Returns the user's own copy of the demo, which is made on first use."""
    if reset or not demo_path().exists():
        with suppress(NameTaken), new_case_file(demo_path(), replace=reset) as store:
            add_files(store, [resource("demo.jsonl")], options=ReadOptions(encoding="utf-8"))
    return demo_path()
