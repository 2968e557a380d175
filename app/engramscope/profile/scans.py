"""Remembers what a scan has compared and found in a memory, and the vectors that a model gave its texts."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from engramscope import __version__
from engramscope.atomic_files import write_whole
from engramscope.findings.comparing import Comparison
from engramscope.findings.finding import Finding
from engramscope.findings.moments import Moment
from engramscope.findings.scan import Compared
from engramscope.memory.errors import UserError
from engramscope.profile.folders import data_folder, delete

SCAN_FORMAT = 3
"""Raise this number whenever the rules of comparing or ranking change, too."""


class _StoredScan(BaseModel, strict=True, allow_inf_nan=False, defer_build=True):
    format: tuple[int, str]
    examined: set[str]
    pairs: list[tuple[tuple[str, str], Comparison]]
    opinions: list[tuple[tuple[str, str], float]]


class Found(BaseModel, defer_build=True, ser_json_inf_nan="constants"):
    """Holds a scan's findings, apart from the dated claims, which are judged anew at each reading."""

    lasting: list[Finding]
    moments: list[tuple[str, float, Moment]]
    """Each item has the key and time of a claim whose wording holds only for a while, and its `Moment`."""


def _path(name: str, ending: str = "json") -> Path:
    return data_folder() / f"scan-{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}.{ending}"


def _found_path(name: str, fingerprint: str) -> Path:
    return _path(name, f"{SCAN_FORMAT}-{__version__}-{fingerprint}.json")


def _delete(name: str, ending: str) -> None:
    for path in data_folder().glob(_path(name, ending).name):
        delete(path)


def save_scan(name: str, compared: Compared) -> None:
    stored = {
        "format": [SCAN_FORMAT, __version__],
        "examined": list(compared.examined),
        "pairs": list(compared.pairs.items()),
        "opinions": list(compared.opinions.items()),
    }
    _delete(name, "*.json")  # What an earlier scan found may quote a claim that has since been withdrawn.
    write_whole(_path(name), json.dumps(stored).encode())


def load_scan(name: str) -> Compared:
    """Reads what was compared. A missing or unreadable file, or another release's, gives an empty result."""
    try:
        stored = _StoredScan.model_validate_json(_path(name).read_bytes())
    except (OSError, UserError, ValidationError):
        return Compared()
    if stored.format != (SCAN_FORMAT, __version__):
        return Compared()
    return Compared(stored.examined, dict(stored.pairs), dict(stored.opinions))


def save_found(name: str, fingerprint: str, found: Found) -> None:
    _delete(name, "*.json")
    write_whole(_found_path(name, fingerprint), found.model_dump_json().encode())


def load_found(name: str, fingerprint: str) -> Found | None:
    with suppress(OSError, UserError, ValidationError):
        return Found.model_validate_json(_found_path(name, fingerprint).read_bytes())
    return None


def delete_scans(names: Iterable[str], is_telling: Callable[[str], bool]) -> None:
    """Deletes the named scans, and any other whose text `is_telling` flags, such as a deleted tenant's."""
    for name in names:
        _delete(name, "*")
    for path in data_folder().glob("scan-*.json"):
        with suppress(OSError, ValueError):
            if is_telling(json.dumps(json.loads(path.read_bytes()), ensure_ascii=False)):
                delete(path)


def text_mark(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def save_vectors(name: str, vectors: dict[int, NDArray[np.float16]]) -> None:
    content = io.BytesIO()
    np.savez(content, marks=np.array(list(vectors), np.uint64), vectors=np.array(list(vectors.values())))
    write_whole(_path(name, "npz"), content.getvalue())


def load_vectors(name: str) -> dict[int, NDArray[np.float16]]:
    """Reads the vectors by `text_mark`. A missing or unreadable file gives none, so they are made again."""
    try:
        with np.load(_path(name, "npz")) as stored:
            marks, vectors = stored["marks"], stored["vectors"]
        is_sound = (marks.dtype, marks.ndim, vectors.dtype.kind, vectors.ndim) == (np.uint64, 1, "f", 2)
        return dict(zip(marks.tolist(), vectors, strict=True)) if is_sound else {}
    except (OSError, UserError, ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile):
        return {}
