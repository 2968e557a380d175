"""Keeps a memory's backups, and the edits that stand in each of its files, in a private folder."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from engramscope.atomic_files import PRIVATE_FOLDER, write_whole
from engramscope.importers.editable import Word
from engramscope.importers.files import document_of, writable_format
from engramscope.importers.markdown import markdown_files
from engramscope.importers.memory_server_file import MemoryServerFile
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.importers.text import read_bytes
from engramscope.memory.erased import Digests
from engramscope.memory.errors import UserError
from engramscope.profile.folders import data_folder, delete
from engramscope.workspace.write_back.edits import Edits, erase_from, take_back

BACKUPS_KEPT = 10


class _Stored(BaseModel):
    format: Literal[1] = 1
    edits: Edits = Edits()
    replaced: str = ""
    """The file had this digest before the last write. A crash or a careless writer may bring it back."""
    earlier: Edits = Edits()
    """These edits stood in the file before the last write."""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _folder(address: str) -> Path:
    return data_folder() / "write-back" / _digest(address.encode(errors="surrogateescape"))


class Ledger:
    """Keeps the edits and backups of one file, for the memory at `address`."""

    def __init__(self, address: str, file: Path) -> None:
        self._path = _folder(address) / f"{_digest(bytes(file.resolve()))}.json"
        self._suffix = file.suffix

    @property
    def exists(self) -> bool:
        return self._path.exists()

    def edits_in(self, content: bytes) -> Edits:
        stored = _read(self._path)
        return stored.earlier if stored.replaced == _digest(content) else stored.edits

    @property
    def last_written(self) -> Edits:
        return _read(self._path).edits

    def note(self, content: bytes, earlier: Edits, edits: Edits) -> None:
        """Records the edits. Call this before the file, which holds `content`, is replaced."""
        for folder in (self._path.parent.parent, self._path.parent):
            folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        stored = _Stored(edits=edits, replaced=_digest(content), earlier=earlier)
        write_whole(self._path, stored.model_dump_json().encode())

    def back_up(self, content: bytes) -> Path:
        """Saves a backup. The first one is kept for good, and of the others only the latest few."""
        name = f"{self._path.stem}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{self._suffix}.bak"
        write_whole(backup := self._path.with_name(name), content)
        for old in sorted(backup.parent.glob(f"{self._path.stem}-*.bak"))[1 : 1 - BACKUPS_KEPT]:
            delete(old)
        return backup


def _read(path: Path) -> _Stored:
    try:
        return _Stored.model_validate_json(read_bytes(path)) if path.exists() else _Stored()
    except ValidationError:
        raise UserError(
            f"{path} is damaged, or is from a newer engramscope; upgrade, or remove it."
        ) from None


def erase_from_ledgers(address: str, erased: Digests) -> None:
    """Deletes the memory's backups, and takes what was erased out of the lines that are kept for an undo."""
    for backup in _folder(address).glob("*.bak"):
        delete(backup)
    for path in _folder(address).glob("*.json"):
        stored = _read(path)
        for edits in (stored.edits, stored.earlier):
            _erase_from_edits(edits, erased)
        write_whole(path, stored.model_dump_json().encode())


def _erase_from_edits(edits: Edits, erased: Digests) -> None:
    edits.names = {
        old: new for old, new in edits.names.items() if not (erased.are_in(old) or erased.are_in(new))
    }
    edits.spellings = {name: raw for name, raw in edits.spellings.items() if name in edits.names}
    for name in edits.renamed_ids.keys() - edits.names.keys():
        edits.subjects_known_as.update([edits.renamed_ids.pop(name)])
        edits.known_as |= edits.renamed_claims.pop(name, {})
    for kept in edits.taken.values():
        kept[:] = [taken for taken in kept if not erased.is_gone(taken.id)]
        for taken in kept:
            pieces = taken.entry.pieces
            for at, piece in enumerate(pieces):
                if isinstance(piece, str):  # Only in JSON can there be text around the words.
                    pieces[at] = MemoryServerFile.scrubbed(piece, erased.scrub)
                elif isinstance(piece, Word) and erased.are_in(piece.text):
                    piece.text = piece.raw = erased.scrub(piece.text)
                    taken.entry.known_as = taken.id


def unedited(
    address: str, path: Path, options: ReadOptions, erased: Digests
) -> tuple[dict[Path, bytes], dict[str, str]]:
    """Returns each file's content without our edits and without erased text, where it may have either.

    The second result maps the id that a subject's name gives to the id that the memory has for it.
    """
    found, known_as = {}, dict[str, str]()
    for file, name in markdown_files(path).items():
        if (ledger := Ledger(address, file)).exists or (
            erased and file.is_file() and writable_format(file, options)
        ):
            document = document_of(file, content := read_bytes(file), Reading(name, options))
            take_back(document, ledger.edits_in(content))
            erase_from(document, erased)
            for spot in document.spots():
                spot.entry.is_out |= bool(spot.entry.known_as)
            found[file] = document.encoded()
            known_as |= document.known_as
    return found, known_as
