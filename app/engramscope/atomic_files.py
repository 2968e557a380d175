"""Writes files so that a crash leaves the old one or the new one, and no other user can read a new one."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from engramscope.memory.errors import UserError

T = TypeVar("T")
PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
"""A file that holds a memory's text starts private to its user, who can share it afterwards."""
_PREFIX, _SUFFIX = ".engramscope-", ".tmp"
_PAUSES_SECONDS = (0.01, 0.04, 0.15, 0.3)


class FileRefused(PermissionError):
    """One file cannot be replaced or deleted, though the others in its folder may be."""


def patiently(path: Path, change: Callable[[], T]) -> T:
    """Retries a change briefly, since Windows refuses it while a virus scanner has the file open."""
    pauses = list(_PAUSES_SECONDS)
    while True:
        try:
            return change()
        except PermissionError as error:
            if not path.is_file():
                raise
            if not os.access(path, os.W_OK):
                raise FileRefused(error.errno, "it is read-only") from error
            if not pauses:
                raise FileRefused(error.errno, "it is open in another program, or protected") from error
        time.sleep(pauses.pop(0))


def write_whole(path: Path, content: bytes) -> None:
    """Writes the file in one step, replacing any file of that name."""
    try:
        with _temporary_beside(path, content) as temporary:
            patiently(path, partial(temporary.replace, path))
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None


def write_if_unchanged(path: Path, content: bytes, expected: bytes | None) -> bool:
    """Writes the file only if it holds `expected`, or is missing where that is None. Tells if it wrote."""
    # The old file may hold the only copy of the user's notes, so the new one must reach the disk first.
    with _temporary_beside(path, content, sync=expected is not None) as temporary:
        if expected is None:
            return move_unless_taken(temporary, path)
        # Each try compares afresh, because whoever has the file open may be writing to it.
        return patiently(path, partial(_replace_if_unchanged, temporary, path, expected))


def _replace_if_unchanged(temporary: Path, path: Path, expected: bytes) -> bool:
    if not holds(path, expected):
        return False
    shutil.copymode(path, temporary)
    # Under sudo, the file would otherwise be lost to its owner. Windows has no chown.
    with suppress(OSError, AttributeError):
        os.chown(temporary, path.stat().st_uid, path.stat().st_gid)
    temporary.replace(path)
    return True


def move_unless_taken(old: Path, new: Path) -> bool:
    """Moves the file and returns True, unless something already has the new name."""
    try:
        os.link(old, new)  # Unlike a rename, this fails if the name has been taken.
    except OSError:
        # FAT and some network drives have no hard links, so an empty file reserves the name.
        try:
            new.touch(PRIVATE_FILE, exist_ok=False)
        except FileExistsError:
            return False
        patiently(new, partial(old.replace, new))
    patiently(old, partial(old.unlink, missing_ok=True))
    return True


def holds(path: Path, content: bytes) -> bool:
    return not path.is_symlink() and path.is_file() and path.read_bytes() == content


def is_temporary(name: str) -> bool:
    """Recognises the name of a temporary file, which a killed write may leave behind."""
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


@contextmanager
def _temporary_beside(path: Path, content: bytes, *, sync: bool = False) -> Iterator[Path]:
    temporary = path.with_name(f"{_PREFIX}{os.urandom(6).hex()}{_SUFFIX}")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=PRIVATE_FILE)) as stream:
            stream.write(content)
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        yield temporary
    finally:
        with suppress(OSError):
            temporary.chmod(PRIVATE_FILE)  # Windows will not delete it if it was made read-only.
            temporary.unlink()
