"""What a file that the user brings is, by its content."""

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
    """A memory as it is, though a model can also read it as a document. It may be a folder."""
    TABLE = auto()
    """A file also counts as a table if it cannot be read until the user names its encoding or sheet."""
    DOCUMENT = auto()
    """Prose, which only a language model can make claims of."""


def kind_of(path: Path, progress: Progress = silent) -> FileKind:
    """Raises UnknownFormat for text of any other kind."""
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
