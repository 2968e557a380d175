"""Making a case file so that it appears whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from engramscope.memory.errors import UserError
from engramscope.stores.casefile.store import CaseFile


@contextmanager
def new_case_file(path: Path) -> Iterator[CaseFile]:
    """Filled under another name, and moved into place when the block ends well."""
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}; create it, or choose another place.")
    partial = path.with_name(f".{uuid4().hex}.partial")
    store = CaseFile.create(partial)
    store.name = path.name
    try:
        yield store
        _move_into_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)
        _rollback_file(partial).unlink(missing_ok=True)


def _move_into_place(partial: Path, path: Path) -> None:
    try:
        # SQLite would roll what a killed writer left of an earlier file back into this one.
        _rollback_file(path).unlink(missing_ok=True)
        partial.replace(path)
    except OSError as error:  # Windows cannot replace a file that any program has open.
        raise UserError(
            f"{path} cannot be replaced ({error.strerror}); close what uses it, or choose another name."
        ) from None


def _rollback_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")
