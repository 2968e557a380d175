"""Gives each opened file a working copy: a case file in the data folder, which takes the corrections."""

import glob
import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import BaseModel

from engramscope.atomic_files import write_whole
from engramscope.engines.importing import canonical_records
from engramscope.importers.files import name_of, read_graph_file, writable_format
from engramscope.importers.ids import comparable, mostly_shared
from engramscope.importers.markdown import markdown_files
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.importers.text import check_size
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import Family, Kind
from engramscope.memory.wording import encodable
from engramscope.operations.add import ImportReport
from engramscope.profile.folders import data_folder
from engramscope.stores.casefile.store import SUFFIX, CaseFile
from engramscope.workspace.files.case_files import NameTaken, new_case_file
from engramscope.workspace.files.imports import add_files, is_case_file
from engramscope.workspace.workspace import Workspace

_FINGERPRINT = "-" + "[0-9a-f]" * 8


class Original(BaseModel):
    """The file that a copy was made from. Release 0.1.0 kept no such record."""

    file: str
    options: ReadOptions = ReadOptions()
    fingerprints: list[str] = []
    """The copy has taken in the versions of the file that have these fingerprints."""

    @property
    def path(self) -> Path:
        return Path(self.file)

    def is_taken_in_by(self, known: "Original | None") -> bool:
        return known is not None and self.fingerprints[0] in known.fingerprints


@dataclass(frozen=True)
class WorkingCopy:
    path: Path
    imported: ImportReport | None = None
    newer: Original | None = None
    """This is the file's present version, if the file has changed since the copy was corrected."""


def case_file_for(
    path: Path, progress: Progress = silent, options: ReadOptions | None = None, *, fresh: bool = False
) -> WorkingCopy:
    """Returns a case file as it is. Any other file gets the copy that has its corrections, unless `fresh`."""
    if is_case_file(path):
        return WorkingCopy(path, newer=_changed_original(path, progress))
    copies = _copies(path)
    own = [(copy, known) for copy, known in copies.items() if known and known.path == path.resolve()]
    now = _fingerprinted(path, options or (own[0][1].options if own else ReadOptions()), progress)
    exact = data_folder() / f"{path.stem[:60]}-{now.fingerprints[0]}{SUFFIX}"
    if not fresh:
        for copy, known in copies.items():
            if now.is_taken_in_by(known) or (copy == exact and _is_corrected(copy)):
                return _reopened(copy, now)
        if corrected := _corrected_copy(copies, now, progress):
            return WorkingCopy(corrected, newer=now)
    if not exact.exists():
        with suppress(NameTaken), new_case_file(exact) as store:
            report = add_files(store, [path], progress, now.options)
            write_whole(exact.with_suffix(".import.json"), json.dumps(report.model_dump()).encode())
    return _reopened(exact, now)


def note_taken_in(copy: Path, original: Original) -> None:
    """Records that the copy now holds this version of its file."""
    before = known.fingerprints if (known := original_of(copy)) else [copy.stem.rpartition("-")[2]]
    now = original.model_copy(update={"fingerprints": list(dict.fromkeys(before + original.fingerprints))})
    if now != known:
        write_whole(copy.with_suffix(".original.json"), json.dumps(now.model_dump()).encode())


def options_for(copy: Path | None) -> ReadOptions:
    return known.options if copy and (known := original_of(copy)) else ReadOptions()


def title_of(path: Path) -> str:
    """Returns a case file's name or, for a working copy, the name of its original."""
    if not is_working_copy(path):
        return name_of(path)
    return name_of(known.path) if (known := original_of(path)) else path.stem.rpartition("-")[0]


def whereabouts(path: Path) -> str:
    """Says where a memory is or came from, to tell two of the same title apart."""
    if not is_working_copy(path):
        return str(path.parent)
    known = original_of(path)
    copy = f"Copy {path.stem.rpartition('-')[2]}"
    return f"{copy}, from {encodable(str(known.path.parent))}" if known else copy


def is_working_copy(path: Path) -> bool:
    if not re.fullmatch(f".*{_FINGERPRINT}", path.stem, re.DOTALL):
        return False
    return path.resolve().parent == data_folder().resolve()


def _reopened(copy: Path, original: Original) -> WorkingCopy:
    note_taken_in(copy, original)
    with suppress(OSError, ValueError):
        report = json.loads(copy.with_suffix(".import.json").read_bytes())
        return WorkingCopy(copy, ImportReport.model_validate(report))
    return WorkingCopy(copy)


def original_of(copy: Path) -> Original | None:
    with suppress(OSError, ValueError):
        return Original.model_validate(json.loads(copy.with_suffix(".original.json").read_bytes()))
    return None


def _copies(path: Path) -> dict[Path, Original | None]:
    """Finds the working copies of any file of this name, the latest written first."""
    found = data_folder().glob(f"{glob.escape(path.stem[:60])}{_FINGERPRINT}{SUFFIX}")
    return {copy: original_of(copy) for copy in sorted(found, key=lambda copy: -copy.stat().st_mtime)}


def _changed_original(copy: Path, progress: Progress) -> Original | None:
    """Returns a copy's original if that has changed, since recent memories are opened by the copy's path."""
    if is_working_copy(copy) and (known := original_of(copy)):
        with suppress(OSError):
            now = _fingerprinted(known.path, known.options, progress)
            if not any(map(now.is_taken_in_by, _copies(known.path).values())):
                return now
    return None


def _corrected_copy(copies: dict[Path, Original | None], now: Original, progress: Progress) -> Path | None:
    """Finds the file's corrected copy. One whose file is unknown or has moved counts if most claims match."""
    claims: set[str] | None = None
    for copy, known in copies.items():
        is_anothers = known and known.file != now.file and known.path.exists()
        if is_anothers or not _is_corrected(copy):
            continue
        if known and known.file == now.file:
            return copy
        if claims is None:
            claims = _claims(read_graph_file(now.path, progress, Reading(name_of(now.path), now.options)))
        with CaseFile(copy, read_only=True).reading() as reader:
            if mostly_shared(claims, _claims(Node(*stored) for stored in reader.scan_nodes())):
                return copy
    return None


def _claims(records: Iterable[Node | Link]) -> set[str]:
    """Returns the claims' texts. Unknown kinds count too, since another engine's records have none yet."""
    nodes = (record for record in canonical_records(records) if isinstance(record, Node))
    return {comparable(node.text) for node in nodes if node.family in (Family.CLAIM, Family.UNKNOWN)}


def _is_corrected(copy: Path) -> bool:
    with suppress(UserError), CaseFile(copy, read_only=True).reading() as reader:
        return bool(reader.entries())
    return False


def _fingerprinted(path: Path, options: ReadOptions, progress: Progress) -> Original:
    digest = hashlib.sha256()
    for each, name in markdown_files(path).items():
        check_size(name, size := each.stat().st_size)
        digest.update(name.encode() if path.is_dir() else b"")
        with each.open("rb") as file:
            while file.tell() < size and (content := file.read(1 << 22)):
                progress(f"Checking {name}", file.tell() / size)
                digest.update(content)
    if options != ReadOptions():
        # Release 0.1.0 named its copies so, and had only these three options.
        first = ("columns", "date_order", "encoding")
        chosen = {name: value for name, value in asdict(options).items() if value or name in first}
        digest.update(json.dumps(chosen, sort_keys=True).encode())
    return Original(file=str(path.resolve()), options=options, fingerprints=[digest.hexdigest()[:8]])


@dataclass(frozen=True)
class SourceFile:
    """The file that a working copy was made from, as the agent goes on writing to it."""

    copy: Path
    original: Original
    is_followed: bool = False
    """If true, corrections can be written back to the file, and what is new in it is brought in."""

    @property
    def path(self) -> Path:
        return self.original.path

    def signature(self) -> object:
        """Returns something cheap that changes whenever the file does."""
        with suppress(OSError, UserError):
            found = {file: file.stat() for file in markdown_files(self.path)}
            return [(file, each.st_mtime_ns, each.st_size, each.st_ino) for file, each in found.items()]
        return None

    def unread_version(self) -> Original | None:
        try:
            now, known = _fingerprinted(self.path, self.original.options, silent), original_of(self.copy)
        except OSError as error:
            raise UserError(f"{self.path} cannot be read: {error.strerror}.") from None
        return None if now.is_taken_in_by(known) else now

    def bring_in(self, version: Original, workspace: Workspace, progress: Progress) -> ImportReport:
        report = add_files(workspace.store.native, [self.path], progress, version.options, workspace.author)
        note_taken_in(self.copy, version)
        return report


def source_file(copy: WorkingCopy, graph: Graph) -> SourceFile | None:
    """Returns the file behind a working copy, or None if that is gone or this is the user's own case file."""
    original = copy.newer or original_of(copy.path)
    if not original or not (original.path.is_file() or original.path.is_dir()):
        return None
    is_writable = bool(writable_format(original.path, original.options))
    return SourceFile(
        copy.path, original, is_writable and not (copy.newer and _is_another_memory(original, graph))
    )


def _is_another_memory(original: Original, graph: Graph) -> bool:
    """Tells whether the file now shares no node with the graph, and so must not be mixed in unasked."""
    with suppress(UserError):
        records = read_graph_file(original.path, silent, Reading(name_of(original.path), original.options))
        nodes = (each for each in records if isinstance(each, Node) and each.kind is not Kind.SOURCE)
        return not any(node.key in graph.rows for node in nodes)
    return False
