"""A file that is opened gets a case file in the data folder, which takes the corrections."""

import glob
import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from engramscope.atomic_files import write_whole
from engramscope.engines.importing import canonical_records
from engramscope.importers.files import name_of, read_graph_file
from engramscope.importers.ids import comparable, mostly_shared
from engramscope.importers.markdown import markdown_files
from engramscope.importers.reading import Reading, ReadOptions
from engramscope.importers.text import check_size
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import encodable
from engramscope.operations.add import ImportReport
from engramscope.profile.folders import data_folder
from engramscope.stores.casefile.store import SUFFIX, CaseFile
from engramscope.workspace.files.case_files import NameTaken, new_case_file
from engramscope.workspace.files.imports import add_files, is_case_file

_FINGERPRINT = "-" + "[0-9a-f]" * 8


class Original(BaseModel):
    """The file that a copy was made from. Release 0.1.0 kept no such record."""

    file: str
    options: ReadOptions = ReadOptions()
    fingerprints: list[str] = Field(default_factory=list)
    """The fingerprint of each version of the file that the copy has taken in."""

    @property
    def path(self) -> Path:
        return Path(self.file)


@dataclass(frozen=True)
class WorkingCopy:
    path: Path
    imported: ImportReport | None = None
    """The report of the import that made it."""
    newer: Original | None = None
    """The file as it is now, if it has changed since the copy was corrected."""


def case_file_for(
    path: Path, progress: Progress = silent, options: ReadOptions | None = None, *, fresh: bool = False
) -> WorkingCopy:
    """A case file stands for itself. Any other gets the copy that has its corrections, unless `fresh`."""
    if is_case_file(path):
        return WorkingCopy(path, newer=_changed_original(path, progress))
    copies = _copies(path)
    own = [(copy, known) for copy, known in copies.items() if known and known.path == path.resolve()]
    now = fingerprinted(path, options or (own[0][1].options if own else ReadOptions()), progress)
    exact = data_folder() / f"{path.stem[:60]}-{now.fingerprints[0]}{SUFFIX}"
    if not fresh:
        for copy, known in copies.items():
            if (known and now.fingerprints[0] in known.fingerprints) or (
                copy == exact and _is_corrected(copy)
            ):
                return _reopened(copy, now)
        if corrected := _corrected_copy(copies, now, progress):
            return WorkingCopy(corrected, newer=now)
    if not exact.exists():
        with suppress(NameTaken), new_case_file(exact) as store:
            report = add_files(store, [path], progress, now.options)
            write_whole(exact.with_suffix(".import.json"), json.dumps(report.model_dump()).encode())
    return _reopened(exact, now)


def note_taken_in(copy: Path, original: Original) -> None:
    """The copy now holds this version of its file."""
    before = known.fingerprints if (known := original_of(copy)) else [copy.stem.rpartition("-")[2]]
    now = original.model_copy(update={"fingerprints": list(dict.fromkeys(before + original.fingerprints))})
    if now != known:
        write_whole(copy.with_suffix(".original.json"), json.dumps(now.model_dump()).encode())


def options_for(copy: Path | None) -> ReadOptions:
    """How the file of a working copy is read."""
    return known.options if copy and (known := original_of(copy)) else ReadOptions()


def title_of(path: Path) -> str:
    """A working copy goes by the name of its file."""
    if not is_working_copy(path):
        return name_of(path)
    return name_of(known.path) if (known := original_of(path)) else path.stem.rpartition("-")[0]


def whereabouts(path: Path) -> str:
    """Words that tell two memories of one title apart."""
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
    """The working copies of any file of this name, the latest written first."""
    found = data_folder().glob(f"{glob.escape(path.stem[:60])}{_FINGERPRINT}{SUFFIX}")
    return {copy: original_of(copy) for copy in sorted(found, key=lambda copy: -copy.stat().st_mtime)}


def _changed_original(copy: Path, progress: Progress) -> Original | None:
    """The changed original of a copy that is opened by its own path, as a recent memory is."""
    if is_working_copy(copy) and (known := original_of(copy)):
        with suppress(OSError):
            now = fingerprinted(known.path, known.options, progress)
            if not any(
                each and now.fingerprints[0] in each.fingerprints for each in _copies(known.path).values()
            ):
                return now
    return None


def _corrected_copy(copies: dict[Path, Original | None], now: Original, progress: Progress) -> Path | None:
    """A corrected copy of this path or, if its file is unknown or has moved, of mostly the same claims."""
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
    """Another engine's records are of no known kind until they are opened."""
    nodes = (record for record in canonical_records(records) if isinstance(record, Node))
    return {comparable(node.text) for node in nodes if node.family in (Family.CLAIM, Family.UNKNOWN)}


def _is_corrected(copy: Path) -> bool:
    with suppress(UserError), CaseFile(copy, read_only=True).reading() as reader:
        return bool(reader.entries())
    return False


def fingerprinted(path: Path, options: ReadOptions, progress: Progress) -> Original:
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
