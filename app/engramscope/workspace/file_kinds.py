"""What a file that the user brings is, by its content."""

from enum import Enum, auto
from pathlib import Path

from engramscope.importers.files import is_json, name_of
from engramscope.importers.reading import Reading, UnknownEncoding
from engramscope.importers.table.sheet import Sheet
from engramscope.importers.text import open_text
from engramscope.memory.progress import Progress, silent
from engramscope.workspace.importing import is_case_file


class FileKind(Enum):
    CASE_FILE = auto()
    GRAPH = auto()
    TABLE = auto()
    """Also text of which nothing can be said until the user names its encoding."""


def kind_of(path: Path, progress: Progress = silent) -> FileKind:
    """Raises UnknownFormat for text of any other kind."""
    if is_case_file(path):
        return FileKind.CASE_FILE
    reading = Reading(name_of(path))
    try:
        with open_text(path, reading, progress) as text:
            if is_json(text):
                return FileKind.GRAPH
            Sheet(text, reading)
    except UnknownEncoding:
        pass
    return FileKind.TABLE
