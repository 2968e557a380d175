"""Opens, creates and locks a case file.

Only SQLite may open one. On POSIX, closing any other handle on it drops every lock that this process holds.
"""

import errno
import os
import re
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from engramscope.atomic_files import PRIVATE_FILE
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.stores.casefile.transaction import CASE_FORMAT, SCHEMA, CaseTransaction
from engramscope.stores.protocol import WAITING, WAITING_REPORT_SECONDS, NotText, Reader, Store, Writer

SUFFIX = ".engram"
APPLICATION_ID = int.from_bytes(b"Engr")
_LOCK_WAIT_SECONDS = 30

_NOT_READ, _NOT_WRITTEN = ", so it could not be read", ", so nothing was written"
_PROBLEMS = {
    sqlite3.SQLITE_FULL: "The disk that holds {name} is full{outcome}; free some space.",
    sqlite3.SQLITE_IOERR: "The disk that holds {name} is full or failing{outcome}; check it.",
    sqlite3.SQLITE_BUSY: "Another program has {name} locked{outcome}; try again when it is done.",
    sqlite3.SQLITE_READONLY: "{name} or its folder is write-protected{outcome}; work on a copy.",
    sqlite3.SQLITE_CANTOPEN: "{name} cannot be opened; check that it is still there and that you may use it.",
}
_DAMAGED = "{name} is damaged ({error}) and was left untouched; restore it from a backup."


def is_sqlite(path: Path) -> bool:
    return not path.is_dir() and _stamp(path) is not None


def refuse_database(path: Path, wanted: str) -> None:
    """Raises if the file is an SQLite database.

    Call it before reading a file that the user chose, which could be a case file that is in use.
    """
    if is_sqlite(path):
        raise UserError(f"{path.name} is a case file or another database, not {wanted}; choose another file.")


def _uri(path: Path, options: str = "mode=rw") -> str:
    # SQLite refuses a host in the address, so a Windows share's host goes into the path.
    return re.sub("^file://(?!/)", "file:////", path.as_uri()) + f"?{options}"


def _stamp(path: Path) -> tuple[int, int] | None:
    """Reads an SQLite database's application id and version, without locking or recovering it."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        raise UserError(f"There is no file {path}; check the path.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    if stat.S_ISDIR(mode) or not os.access(path, os.R_OK):
        cause = errno.EISDIR if stat.S_ISDIR(mode) else errno.EACCES
        raise UserError(f"{path} cannot be read: {os.strerror(cause)}.")
    if not stat.S_ISREG(mode):
        return None
    try:
        with closing(sqlite3.connect(_uri(path.resolve(), "mode=ro&immutable=1"), uri=True)) as connection:
            # This lets SQLite read the header of a file that is shorter than it says, as in mid-commit.
            connection.execute("PRAGMA writable_schema = ON")
            has_schema, application, version = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("schema_version", "application_id", "user_version")
            )
    except sqlite3.DatabaseError:
        return None
    return (application, version) if has_schema else None


class CaseFile(Store):
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path.resolve()
        super().__init__(str(self.path), path.name, read_only=read_only)
        self.has_readers = True
        """A new file has no readers while it is filled under a name that nobody else knows."""
        # Only the header is read, so that SQLite never changes a file that is not ours.
        if (stamp := _stamp(path)) is None:
            raise UserError(f"{self.name} is not a case file; to read a graph file, import it into one.")
        application, version = stamp
        if application != APPLICATION_ID:
            raise UserError(f"{self.name} is another program's SQLite database, not a case file.")
        if version > CASE_FORMAT:
            raise UserError(
                f"{self.name} has case format {version}, from a newer engramscope; upgrade to open it."
            )

    @staticmethod
    def create(path: Path) -> "CaseFile":
        try:
            # SQLite gives the files that it keeps beside this one the same permissions.
            path.touch(PRIVATE_FILE, exist_ok=False)
        except OSError as error:
            raise UserError(f"{path} cannot be created: {error.strerror}.") from None
        stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1;"
        try:
            with _explained(path.name, _NOT_WRITTEN), closing(sqlite3.connect(path)) as connection:
                connection.executescript(f"BEGIN; {stamp} {SCHEMA} COMMIT;")
        except UserError:
            path.unlink()
            raise
        return CaseFile(path)

    def reading(self) -> AbstractContextManager[Reader]:
        return self._transaction(silent, _NOT_READ, "PRAGMA query_only = ON", "BEGIN")

    def writing(
        self, *, journalled: bool = False, progress: Progress = silent
    ) -> AbstractContextManager[Writer]:
        self._check_writable()
        # Spilling changes to the file before the commit saves memory, but locks every reader out.
        spilling = f"PRAGMA cache_spill = {'OFF' if self.has_readers else 'ON'}"
        return self._transaction(
            progress, _NOT_WRITTEN, "PRAGMA foreign_keys = ON", spilling, "BEGIN IMMEDIATE"
        )

    def fingerprint(self) -> str:
        with self._transaction(silent, _NOT_READ, "BEGIN") as transaction:
            return transaction.fingerprint()

    def compact(self) -> None:
        # We keep no write-ahead log, but another program may have switched one on.
        with self._transaction(silent, _NOT_WRITTEN, "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)", "BEGIN"):
            return

    def close(self) -> None:
        """Nothing stays open between transactions."""

    @contextmanager
    def _transaction(self, progress: Progress, outcome: str, *opening: str) -> Iterator[CaseTransaction]:
        # Even a reader asks for write access where it can have it: only so can SQLite roll back
        # what a killed writer left behind.
        with _explained(self.name, outcome), closing(_Connection(self.path, progress)) as connection:
            for statement in opening:
                connection.execute(statement).fetchall()
            yield CaseTransaction(connection)
            connection.execute("COMMIT")


class _Connection(sqlite3.Connection):
    """Waits for a lock in short turns, since nothing can interrupt SQLite's own wait, not even Ctrl+C.

    It also closes its cursors. One left half read, as in a traceback, would otherwise keep the file locked.
    """

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(_uri(path), WAITING_REPORT_SECONDS, isolation_level=None, uri=True)
        self._progress = progress
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                cursor = super().execute(sql, parameters)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                self._progress(WAITING, None)
            else:
                self._cursors.add(cursor)
                return cursor

    def close(self) -> None:
        for cursor in self._cursors:
            cursor.close()
        super().close()


@contextmanager
def _explained(name: str, outcome: str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise NotText from None
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        problem = _PROBLEMS.get(primary_code, _DAMAGED)
        raise UserError(problem.format(name=name, outcome=outcome, error=error)) from error
