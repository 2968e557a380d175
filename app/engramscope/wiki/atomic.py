"""Writing one file so that it is either as it was or complete, and never replaces something unforeseen."""

import os
import shutil
from functools import partial
from pathlib import Path

from engramscope.memory.permissions import PRIVATE_FILE
from engramscope.wiki.vault import TEMPORARY_PREFIX, TEMPORARY_SUFFIX


class AtomicWriter:
    def __init__(self) -> None:
        self._temporary_name = f"{TEMPORARY_PREFIX}{os.urandom(6).hex()}{TEMPORARY_SUFFIX}"

    def write(self, file: Path, text: str, expected: str | None) -> bool:
        """False, with nothing changed, if the file is no longer as expected; None expects no file."""
        temporary = file.with_name(self._temporary_name)
        try:
            with open(temporary, "xb", opener=partial(os.open, mode=PRIVATE_FILE)) as stream:
                stream.write(_encoded(text))
                if expected is not None:  # The old file may hold the only copy of the user's notes.
                    stream.flush()
                    os.fsync(stream.fileno())
            return _create(temporary, file) if expected is None else _replace(temporary, file, expected)
        finally:
            temporary.unlink(missing_ok=True)


def move(old: Path, new: Path) -> bool:
    """False, with nothing changed, if the new name has been taken."""
    if not _create(old, new):
        return False
    old.unlink(missing_ok=True)
    return True


def holds(file: Path, text: str) -> bool:
    return not file.is_symlink() and file.is_file() and file.read_bytes() == _encoded(text)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _create(temporary: Path, file: Path) -> bool:
    try:
        os.link(temporary, file)  # Unlike a rename, this fails if the name has been taken.
    except OSError:
        if os.path.lexists(file):
            return False
        temporary.rename(file)  # FAT and some network drives have no hard links.
    return True


def _replace(temporary: Path, file: Path, expected: str) -> bool:
    if not holds(file, expected):
        return False
    shutil.copymode(file, temporary)
    temporary.replace(file)
    return True
