"""The file that a working copy was made from, as the agent goes on writing to it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engramscope.importers.files import name_of, read_graph_file, writable_format
from engramscope.importers.markdown import markdown_files
from engramscope.importers.reading import Reading
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Kind
from engramscope.operations.add import ImportReport
from engramscope.workspace.files.imports import add_files
from engramscope.workspace.files.working_copies import (
    Original,
    WorkingCopy,
    fingerprinted,
    note_taken_in,
    original_of,
)
from engramscope.workspace.workspace import Workspace


@dataclass(frozen=True)
class SourceFile:
    copy: Path
    original: Original
    is_followed: bool = False
    """Whether corrections can be written back to the file, and what is new in it is brought in."""

    @property
    def path(self) -> Path:
        return self.original.path

    def signature(self) -> object:
        """Something cheap that changes whenever the file does."""
        with suppress(OSError, UserError):
            found = {file: file.stat() for file in markdown_files(self.path)}
            return [(file, each.st_mtime_ns, each.st_size, each.st_ino) for file, each in found.items()]
        return None

    def unread_version(self) -> Original | None:
        try:
            now, known = fingerprinted(self.path, self.original.options, silent), original_of(self.copy)
        except OSError as error:
            raise UserError(f"{self.path} cannot be read: {error.strerror}.") from None
        return None if known and now.fingerprints[0] in known.fingerprints else now

    def bring_in(self, version: Original, workspace: Workspace, progress: Progress) -> ImportReport:
        report = add_files(workspace.store.native, [self.path], progress, version.options, workspace.author)
        note_taken_in(self.copy, version)
        return report


def source_file(copy: WorkingCopy, graph: Graph) -> SourceFile | None:
    """None for a case file of the user's own, and for a copy whose file is gone."""
    original = copy.newer or original_of(copy.path)
    if not original or not (original.path.is_file() or original.path.is_dir()):
        return None
    is_writable = bool(writable_format(original.path, original.options))
    return SourceFile(
        copy.path, original, is_writable and not (copy.newer and _is_another_memory(original, graph))
    )


def _is_another_memory(original: Original, graph: Graph) -> bool:
    """What has taken a file's place may have nothing to do with it, and must not be mixed in unasked."""
    with suppress(UserError):
        records = read_graph_file(original.path, silent, Reading(name_of(original.path), original.options))
        nodes = (each for each in records if isinstance(each, Node) and each.kind is not Kind.SOURCE)
        return not any(node.key in graph.rows for node in nodes)
    return False
