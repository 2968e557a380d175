"""Tells from its content what kind of file the user has brought."""

from enum import Enum, auto
from pathlib import Path

from engramscope.importers.files import name_of, open_file
from engramscope.importers.markdown import is_markdown
from engramscope.importers.reading import NeedsChoice, Reading, ReadOptions, UnknownFormat
from engramscope.importers.table.sheet import Sheet
from engramscope.memory.progress import Progress, silent
from engramscope.workspace.files.imports import is_case_file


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
