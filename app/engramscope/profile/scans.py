"""Remembers what a scan has compared in a memory, and the vectors that a model gave its texts."""

import hashlib
import io
import json
import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engramscope import __version__
from engramscope.findings.comparing import Clash, Comparison, Timing
from engramscope.findings.scan import Compared
from engramscope.memory.errors import UserError
from engramscope.profile.folders import data_folder, write_whole

SCAN_FORMAT = 2


def _path(name: str, ending: str = "json") -> Path:
    return data_folder() / f"scan-{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}.{ending}"


def save_scan(name: str, compared: Compared) -> None:
    stored = {
        "format": [SCAN_FORMAT, __version__],
        "examined": list(compared.examined),
        "pairs": list(compared.pairs.items()),
    }
    write_whole(_path(name), json.dumps(stored).encode())


def load_scan(name: str) -> Compared:
    """A missing or unreadable file only costs a fresh scan. So does another release's, whose rules differ."""
    try:
        stored = json.loads(_path(name).read_bytes())
        if stored["format"] != [SCAN_FORMAT, __version__]:
            return Compared()
        pairs = {
            (first, second): Comparison(
                float(sameness), Clash(float(score), one, two, Timing(timing), leads), *rest
            )
            for (first, second), (sameness, (score, one, two, timing, leads), *rest) in stored["pairs"]
        }
        return Compared(set(stored["examined"]), pairs)
    except (OSError, UserError, ValueError, LookupError, TypeError):
        return Compared()


def text_mark(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def save_vectors(name: str, vectors: dict[int, NDArray[np.float16]]) -> None:
    content = io.BytesIO()
    np.savez(content, marks=np.array(list(vectors), np.uint64), vectors=np.array(list(vectors.values())))
    write_whole(_path(name, "npz"), content.getvalue())


def load_vectors(name: str) -> dict[int, NDArray[np.float16]]:
    """By `text_mark`. A missing or unreadable file only costs embedding the texts again."""
    try:
        with np.load(_path(name, "npz")) as stored:
            return dict(zip(stored["marks"].tolist(), stored["vectors"], strict=True))
    except (OSError, UserError, ValueError, LookupError, EOFError, zipfile.BadZipFile):
        return {}
