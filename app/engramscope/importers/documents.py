"""Loads a text or Markdown document for a model to read."""

from pathlib import Path

from engramscope.importers import limits
from engramscope.importers.files import name_of
from engramscope.importers.reading import Reading
from engramscope.importers.text import TextFile, open_bytes
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import encodable

_OTHER_FORMATS = ("%PDF-", "{\\rtf")


def read_document(path: Path, progress: Progress = silent) -> tuple[str, list[str]]:
    """Returns the text, and any warning about how it was read."""
    reading, text = Reading(name_of(path)), ""
    if path.suffix.lower() in (".pdf", ".doc", ".docx", ".odt"):
        raise _not_plain(reading.name)
    with open_bytes(path, progress) as file:
        for chunk in TextFile(file, reading, progress).chunks("Reading"):
            text += chunk
            if len(text) > limits.DOCUMENT_CHARACTERS:
                break
    if text.startswith(_OTHER_FORMATS):
        raise _not_plain(reading.name)
    check_document(text, reading.name)
    return text, reading.warnings


def check_document(text: str, name: str = "The document") -> None:
    if not text.strip():
        raise UserError(f"{name} is empty; give a document with some text in it.")
    if len(text) > limits.DOCUMENT_CHARACTERS:
        raise UserError(
            f"{name} is longer than the limit of {limits.DOCUMENT_CHARACTERS:,} characters; "
            "give only the part that matters."
        )
    if encodable(text) != text:
        raise UserError(f"{name} holds something that is not text; copy it again.")


def _not_plain(name: str) -> UserError:
    return UserError(f"{name} is not plain text or Markdown; copy its text, or save it as a .txt file.")
