"""Plans a write-back from the file as it is now, and carries it out."""

import difflib
import os
from itertools import zip_longest
from pathlib import Path

from pydantic import BaseModel, Field

from engramscope.atomic_files import write_if_unchanged
from engramscope.engines.protocol import MemoryStore
from engramscope.importers.editable import Document, FileEntry, Spot
from engramscope.importers.files import document_of, name_of, writable_format
from engramscope.importers.markdown import markdown_files
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.importers.text import read_bytes
from engramscope.memory.erased import Digests
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import ERASED
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import counted, encodable, quoted
from engramscope.profile.folders import delete
from engramscope.stores.casefile.store import refuse_database
from engramscope.workspace.files.working_copies import options_for
from engramscope.workspace.write_back.applying import apply
from engramscope.workspace.write_back.decisions import Decisions
from engramscope.workspace.write_back.edits import Edits, edits_in, erase_from, rename, take_back
from engramscope.workspace.write_back.ledger import Ledger

ATTEMPTS = 5


class WriteBack(BaseModel):
    """Reports what a write-back would do, or has done."""

    file: str
    corrections: int
    """Counts the claims and subjects on which the file differs from the corrections."""
    lost: list[str]
    """Lists the ids of those that an earlier write-back had put right, and that are wrong again."""
    diff: str
    written: bool = False
    backups: list[str] = []
    ids: frozenset[str] = Field(frozenset(), exclude=True)
    """Holds the ids of all the claims and subjects that the agent has in the file."""

    def summary(self) -> str:
        name, some = name_of(Path(self.file)), counted(self.corrections, "correction")
        if not self.diff:
            return f"{name} has every correction already."
        if self.written:
            return f"Wrote {some} to {name}, and read it back."
        return f"{some} {'has' if self.corrections == 1 else 'have'} not reached {name}."


class _Revision:
    """Holds one file as it is (`content`), and as it should be (`wanted`)."""

    def __init__(
        self, path: Path, content: bytes, document: Document, ledger: Ledger, erased: Digests
    ) -> None:
        self.path, self.content, self.wanted = path, content, b""
        self.document, self.ledger, self.erased = document, ledger, erased
        self.earlier, self.edits = ledger.edits_in(content), Edits()
        self._before = self._shown()
        self._names = {entry.said(role) for entry in self._before for role in ("subject", "object")}
        self._lines = document.outline()
        take_back(document, self.earlier)
        self.holds_erased = erase_from(document, erased) or any(map(erased.are_in, self._lines))
        self.ids = {document.id_of(spot) for spot in document.spots() if _is_theirs(spot)}

    def _shown(self) -> set[FileEntry]:
        return {spot.entry for spot in self.document.spots() if not spot.entry.is_out}

    def finish(self, names: dict[str, str]) -> None:
        self.edits = edits_in(self.document)
        self.edits.names = names
        self.edits.renamed_ids = {
            old: (self.document.id_by_name(new), self.document.entity_id(old)) for old, new in names.items()
        }
        claims = [
            (spot, name, self.document.id_of(spot))
            for spot in self.document.spots()
            for name in spot.parts[::2]
            if name in names and spot.entry.word("text") and not spot.entry.is_ours
        ]
        self.edits.spellings = rename(self.document, names, {})
        for spot, name, key in claims:
            self.edits.renamed_claims.setdefault(name, {})[self.document.id_by_words(spot)] = key
        self.wanted = self.document.encoded()

    def unreached(self) -> tuple[set[str], set[str]]:
        """Returns the causes of the changes, and those of them that had been written before."""
        names = self.edits.names
        # A subject that was made to hold claims comes and goes with them.
        causes = {
            entry.cause
            for entry in self._before ^ self._shown()
            if not (entry.is_ours and any(listing.entries for listing in entry.listings))
        }
        causes |= {name for name, _ in names.items() ^ self.earlier.names.items()}
        # These are old names that the file still has, and lines that still have what was erased.
        causes |= (names.keys() & self._names) - set(names.values())
        causes |= set(self.edits.known_as.values()) - set(self.earlier.known_as.values())
        lost = causes & {cause for cause, _ in self.edits.marks & self.ledger.last_written.marks}
        return causes, {self.document.entity_id(each) if each in names else each for each in lost}

    def check(self) -> None:
        """Raises unless the file may be written, and would then be read as it is meant."""
        if not os.access(self.path, os.W_OK):
            raise UserError(f"{self.path} is read-only, so nothing was written.")
        meant, name = self.document.texts(), self.document.name
        reading = Reading(name, ReadOptions(encoding=self.document.encoding))
        if (found := type(self.document)(self.wanted, reading).texts()) != meant:
            text = next(one or other for one, other in zip_longest(meant, found) if one != other)
            raise UserError(
                f"Nothing was written, because {name} would be misread at {quoted(self.erased.scrub(text))}; "
                "look for a code block that is not closed, or reword the claim."
            )

    def diff(self) -> str:
        name = self.document.name
        lines = difflib.unified_diff(self._lines, self.document.outline(), name, name, n=0, lineterm="")
        return "".join(f"{self.erased.scrub(line)}\n" for line in lines)


def plan_write_back(store: MemoryStore, path: Path, progress: Progress = silent) -> WriteBack:
    return _report(path, _revise(store, path, progress))


def write_back(store: MemoryStore, path: Path, progress: Progress = silent) -> WriteBack:
    """Writes the corrections to the files, and starts again if one changes, as the agent takes no lock."""
    report: WriteBack | None = None
    for _ in range(ATTEMPTS):
        revisions = _revise(store, path, progress)
        report = report or _report(path, revisions)
        changed = [each for each in revisions if each.wanted != each.content]
        if not changed:
            return report
        for each in changed:
            each.check()
        progress("Writing", None)
        # From here on nothing may cancel, or the report would deny what has been written.
        progress, report.written = silent, True
        failures = []
        for each in changed:
            try:
                report.backups += _write(each)
            except OSError as error:
                failures.append(f"{each.path} cannot be written: {error.strerror}")
        if failures:
            rest = "; the other files were written" if len(failures) < len(changed) else ""
            raise UserError(f"{'; '.join(failures)}{rest}.")
    raise UserError(
        f"{name_of(path)} keeps changing, and may lack corrections; try again when the agent rests."
    )


def _write(revision: _Revision) -> list[str]:
    """Replaces the file, and returns its backup's path. A file with erased text gets no backup."""
    revision.ledger.note(revision.content, revision.earlier, revision.edits)
    is_written, backups = False, []
    try:
        backups = [] if revision.holds_erased else [revision.ledger.back_up(revision.content)]
        is_written = write_if_unchanged(revision.path, revision.wanted, revision.content)
    finally:
        if not is_written:
            revision.ledger.note(revision.content, revision.earlier, revision.earlier)
            while backups:
                delete(backups.pop())
    return [encodable(str(backup)) for backup in backups]


def _revise(store: MemoryStore, path: Path, progress: Progress) -> list[_Revision]:
    address, options = store.native.location.address, options_for(store.location.path)
    with store.native.reading() as native:
        erased = Digests(native.own_records(ERASED))
    files, revisions = markdown_files(path), []
    for done, (file, name) in enumerate(files.items()):
        progress(f"Reading {name}", done / len(files))
        refuse_database(file, "a memory file")
        content, ledger = read_bytes(file), Ledger(address, file)
        if not ledger.exists and not writable_format(file, options):
            raise UserError(
                f"{name} cannot be written back; only the MCP memory server's file and Markdown can."
            )
        document = document_of(file, content, Reading(name, options))
        revisions.append(_Revision(file.resolve(), content, document, ledger, erased))
    # A new claim that belongs in no particular file goes into the first one.
    revisions.sort(key=lambda each: each.document.name.lower() != "memory.md")
    documents = [each.document for each in revisions]
    progress("Reading the corrections", None)
    with store.reading() as reader:
        decisions = Decisions(reader, _ids(revisions))
    was_known = any(each.ledger.exists or each.holds_erased for each in revisions)
    if not (decisions.knows_the_file or was_known):
        raise UserError(
            f"{store.name} has nothing from {name_of(path)}; name the file that it was made from."
        )
    for revision, names in zip(revisions, apply(documents, decisions), strict=True):
        for spot in revision.document.spots():
            added = decisions.nodes.get(spot.entry.cause) if spot.entry.is_ours else None
            if added and spot.entry.is_subject and added.text == spot.subject:
                revision.document.know_as(spot.subject, added.key)
        revision.finish(names)
    return revisions


def _ids(revisions: list[_Revision]) -> frozenset[str]:
    return frozenset(key for each in revisions for key in each.ids)


def _is_theirs(spot: Spot) -> bool:
    return not spot.entry.is_ours and (spot.entry.is_subject or bool(spot.entry.word("text")))


def _report(path: Path, revisions: list[_Revision]) -> WriteBack:
    changed = [each for each in revisions if each.wanted != each.content]
    unreached = [each.unreached() for each in changed]
    return WriteBack(
        file=encodable(str(path)),
        corrections=len(set[str]().union(*(causes for causes, _ in unreached))) or len(changed),
        lost=sorted(set[str]().union(*(lost for _, lost in unreached))),
        diff=encodable("".join(each.diff() for each in changed)),
        ids=_ids(revisions),
    )
