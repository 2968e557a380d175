"""Makes a case file so that it appears whole or not at all, and never replaces another unasked."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from engramscope.atomic_files import PRIVATE_FILE, move_unless_taken, patiently
from engramscope.memory.errors import UserError
from engramscope.stores.casefile.store import CaseFile

_PARTIALS = f".{'[0-9a-f]' * 32}.partial"


class NameTaken(UserError):
    """Another program made the file while we were making ours."""


@contextmanager
def new_case_file(path: Path, *, replace: bool = False) -> Iterator[CaseFile]:
    """Yields a case file under another name, and moves it into place if the block ends well."""
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}; create it, or choose another place.")
    clear_partials(path.parent)
    partial = path.with_name(f".{uuid4().hex}.partial")
    with ExitStack() as cleanup:
        cleanup.callback(_remove, partial)
        try:
            cleanup.enter_context(_lock(partial))
        except OSError as error:
            raise UserError(f"{path} cannot be created: {error.strerror}.") from None
        store = CaseFile.create(partial)
        store.name, store.has_readers = path.name, False
        yield store
        _move_into_place(partial, path, replace)


def clear_partials(folder: Path) -> None:
    """Removes what killed runs left. A live run holds a lock, which the system frees however the run ends."""
    for partial in folder.glob(_PARTIALS):
        with suppress(OSError):  # This includes filelock's Timeout.
            with _lock(partial, blocking=False):
                pass  # Windows cannot remove the lock file while it is held.
            _remove(partial)


def _lock(partial: Path, *, blocking: bool = True) -> AbstractContextManager[object]:
    from filelock import FileLock  # It is slow to import, and most launches make no case file.

    return FileLock(_lock_file(partial), blocking=blocking)


def _remove(partial: Path) -> None:
    for file in (_rollback_file(partial), partial, _lock_file(partial)):
        with suppress(OSError):
            file.unlink()


def _move_into_place(partial: Path, path: Path, replace: bool) -> None:
    try:
        if not replace:
            if not _rollback_file(path).exists() and move_unless_taken(partial, path):
                return
            path.touch(PRIVATE_FILE, exist_ok=False)
        # SQLite would roll what a killed writer left of an earlier file back into this one.
        _rollback_file(path).unlink(missing_ok=True)
        patiently(path, lambda: partial.replace(path))
    except FileExistsError:
        raise NameTaken(
            f"Something else made {path} meanwhile, and it was left as it is; choose another name."
        ) from None
    except OSError as error:
        raise UserError(
            f"{path} cannot be replaced ({error.strerror}); close what uses it, or choose another name."
        ) from None


def _rollback_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


def _lock_file(partial: Path) -> Path:
    return partial.with_name(f"{partial.name}-lock")
