"""Writes a planned export, leaving alone any file that has changed since the plan was made."""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

from engramscope.atomic_files import (
    PRIVATE_FOLDER,
    FileRefused,
    holds,
    move_unless_taken,
    patiently,
    write_if_unchanged,
)
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.wording import counted, listed
from engramscope.wiki.plan import ExportPlan, PlannedFile, PlannedPage
from engramscope.wiki.vault import unopened_root

_CHANGED_MEANWHILE = "It changed after the export was planned; export again to refresh it."


class KeptFile(BaseModel, frozen=True):
    file: str
    """The path is relative to the export's folder."""
    reason: str


class ExportResult(BaseModel, frozen=True):
    """The counts are of pages. `kept_files` also names a kept canvas, and any file left uncleaned."""

    written: int
    unchanged: int
    kept: int
    kept_files: list[KeptFile]
    entry_page: Path
    obsidian_url: str
    unopened_vault: Path | None = None
    """If this is set, Obsidian has to open that folder as a vault before `obsidian_url` works."""

    @property
    def advice(self) -> str:
        if not self.unopened_vault:
            return ""
        action = "In Obsidian, choose “Open folder as vault” and pick"
        return f"This folder is not a vault yet. {action} {self.unopened_vault}"


def write_export(plan: ExportPlan, progress: Progress = silent) -> ExportResult:
    _refuse_problems(plan)
    run = _Export(plan.folder)
    entry, *others = plan.pages
    # The entry page goes last, so that it never leads to pages that an interruption left unwritten.
    files = [*others, *plan.extras, entry]
    try:
        for batch in in_batches(files, "Writing pages", progress, 50):
            run.write(batch)
        for temporary in plan.temporary_files:
            with suppress(FileNotFoundError, PermissionError):  # Another export may still be writing it.
                temporary.unlink()
    except Cancelled as error:
        if not run.written:
            raise
        raise Cancelled(f"Cancelled after {counted(run.written, 'page')}; export again to finish.") from error
    except OSError as error:
        raise UserError(_explain(error, plan.folder)) from error
    # This is a failure and not a kept page, because the file may still hold what was retracted or erased.
    if run.refusals:
        raise UserError(f"All was written but {listed(run.refusals, most=5)}; see to that and export again.")
    entry_page = _absolute(plan.folder, entry.path)
    return ExportResult(
        written=run.written,
        unchanged=run.unchanged,
        kept=len(plan.pages) - run.written - run.unchanged,
        kept_files=run.kept,
        entry_page=entry_page,
        obsidian_url="obsidian://open?path=" + quote(os.fsencode(entry_page), safe=""),
        unopened_vault=unopened_root(plan.folder),
    )


class _Export:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.written = self.unchanged = 0
        self.kept: list[KeptFile] = []
        self.refusals: list[str] = []

    def write(self, batch: Sequence[PlannedFile]) -> None:
        ready: set[Path] = set()
        for item in batch:
            file = _absolute(self._folder, item.moved_from or item.path)
            try:
                self._write(item, file, ready)
            except FileRefused as error:
                self.refusals.append(f"{file} ({error.strerror})")

    def _write(self, item: PlannedFile, file: Path, ready: set[Path]) -> None:
        is_written, reason = False, item.note
        if item.found and not item.text:
            if holds(file, _encoded(item.found)):
                patiently(file, file.unlink)
            elif file.exists():
                reason = _CHANGED_MEANWHILE
        elif item.text != item.found or item.moved_from:
            if file.parent not in ready:
                _make_real_folder(file.parent)
                ready.add(file.parent)
            expected = None if item.found is None else _encoded(item.found)
            is_written = write_if_unchanged(file, _encoded(item.text), expected)
            if not is_written and not holds(file, _encoded(item.text)):
                reason = _CHANGED_MEANWHILE
            if item.moved_from and not (
                file.exists() and move_unless_taken(file, _absolute(self._folder, item.path))
            ):
                reason = _CHANGED_MEANWHILE
        if reason:
            self.kept.append(KeptFile(file=item.path.as_posix(), reason=reason))
        elif isinstance(item, PlannedPage):
            self.written += is_written
            self.unchanged += not is_written


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _absolute(folder: Path, path: Path) -> Path:
    file = folder / path
    return Path(os.path.normpath(file)) if path.parts[0] == ".." else file


def _make_real_folder(folder: Path) -> None:
    """Creates the folder and its parents, and refuses one that has become a symbolic link since planning."""
    if Path(os.path.realpath(folder)) != folder:
        raise UserError(
            f"{folder} is reached by a link, which could lead out of the vault; make it a real folder."
        )
    if not folder.parent.is_dir():
        _make_real_folder(folder.parent)
    folder.mkdir(PRIVATE_FOLDER, exist_ok=True)


def _refuse_problems(plan: ExportPlan) -> None:
    for item in plan.pages:
        if item.problems:
            raise UserError(
                f"Nothing was written, because {item.path} is not valid ({item.problems[0].rstrip('.')}); "
                "leave that node out of the selection."
            )


def _explain(error: OSError, folder: Path) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"The disk that holds {folder} is full; free some space and export again to finish."
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
        return f"{folder} is read-only, or part of it is; make it writable or choose another folder."
    return (
        f"Writing to {folder} failed ({error.strerror or error}); put that right and export again to finish."
    )
