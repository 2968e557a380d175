"""A whole memory with its history, copied to a new case file or an empty database."""

from contextlib import closing
from pathlib import Path

from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import counted
from engramscope.operations.copy import CopyReport, copy_all
from engramscope.stores.casefile.store import SUFFIX
from engramscope.stores.protocol import Store
from engramscope.workspace.connecting.targets import Target, open_store, resolve
from engramscope.workspace.files.case_files import new_case_file


def snapshot(source: MemoryStore, destination: Target, progress: Progress = silent) -> CopyReport:
    """Copy the memory whole or not at all, and never over anything that is already there."""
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
            return copy_all(reader, writer, progress)
