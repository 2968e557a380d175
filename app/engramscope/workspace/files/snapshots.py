"""Copies a memory, with its history and every type intact, to a new case file or an empty database."""

from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

from engramscope.corrections.changes import Changes
from engramscope.engines.keys import readdressed
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import UserError
from engramscope.memory.journal import JOURNAL_FORMAT
from engramscope.memory.progress import Progress, batched, silent
from engramscope.memory.wording import counted
from engramscope.operations.load import watched
from engramscope.stores.casefile.store import SUFFIX
from engramscope.stores.protocol import Handle, Reader, Store, Writer
from engramscope.workspace.connecting.targets import Target, open_store, resolve
from engramscope.workspace.files.case_files import new_case_file

_BATCH = 5000


class CopyReport(BaseModel):
    nodes: int = 0
    links: int = 0
    entries: int = 0
    links_left_out: int = 0
    """Counts the links to nodes that the agent wrote after the nodes had been copied."""


def snapshot(source: MemoryStore, destination: Target, progress: Progress = silent) -> CopyReport:
    """Copies the memory whole or not at all, and never over anything that is already there."""
    found = resolve(destination)
    if isinstance(found, Path) and not found.exists():
        if found.suffix != SUFFIX:
            raise UserError(f"A case file's name ends in {SUFFIX}; choose one such as {found.stem}{SUFFIX}.")
        with new_case_file(found) as store:
            return _copy(source, store, progress)
    with closing(open_store(found)) as store:
        return _copy(source, store, progress)


def describe_copy(report: CopyReport) -> str:
    history = counted(report.entries, "history entry", "history entries")
    text = f"Copied {counted(report.nodes, 'record')}, {counted(report.links, 'link')} and {history}."
    if report.links_left_out:
        text += f" {counted(report.links_left_out, 'link')} written meanwhile had to be left out."
    return text


def _copy(source: MemoryStore, destination: Store, progress: Progress) -> CopyReport:
    with destination.writing(progress=progress) as writer:
        if writer.lock_journal() or writer.count()[0]:
            raise UserError(
                f"{destination.name} is not empty, so nothing was copied; "
                "choose a new file or an empty database."
            )
        with source.native.reading() as reader:
            return _copy_all(reader, writer, progress)


def _copy_all(reader: Reader, writer: Writer, progress: Progress) -> CopyReport:
    entries, (node_count, link_count) = reader.entries(), reader.count()
    if any(entry.format > JOURNAL_FORMAT for entry in entries):
        raise UserError(
            "The history was written by a newer engramscope, so nothing was copied; upgrade first."
        )
    handles: dict[Handle, Handle] = {}
    for nodes in batched(watched(reader.scan_nodes(), node_count, "Copying records", progress), _BATCH):
        made = writer.create_nodes([(node.labels, node.properties) for node in nodes])
        handles.update(zip((node.handle for node in nodes), made, strict=True))
    report = CopyReport(nodes=len(handles), entries=len(entries))
    for links in batched(watched(reader.scan_links(), link_count, "Copying links", progress), _BATCH):
        whole = [link for link in links if link.start in handles and link.end in handles]
        writer.create_links([(handles[e.start], e.label, handles[e.end], e.properties) for e in whole])
        report.links += len(whole)
        report.links_left_out += len(links) - len(whole)
    for done, entry in enumerate(entries):
        progress("Copying the history", done / len(entries))
        changes = readdressed(Changes.from_body(reader.entry_body(entry.id)), handles)
        writer.append(entry, changes.journal_keys, changes.as_body())
    # Neo4j has no snapshot reads, so a correction made meanwhile could be in the copy by halves.
    if reader.entries() != entries:
        raise UserError("Somebody made a correction during the copy, so nothing was saved; try again.")
    return report
