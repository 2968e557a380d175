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
from engramscope.findings.meaning import Opinion
from engramscope.findings.scan import Compared
from engramscope.memory.errors import UserError
from engramscope.profile.folders import data_folder, write_whole

SCAN_FORMAT = 1
"""Raise it whenever the rules of comparing change, too."""


def _path(name: str, ending: str = "json") -> Path:
    return data_folder() / f"scan-{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}.{ending}"


def save_scan(name: str, compared: Compared) -> None:
    stored = {
        "format": [SCAN_FORMAT, __version__],
        "examined": list(compared.examined),
        "pairs": list(compared.pairs.items()),
        "embedded": list(compared.embedded),
        "opinions": list(compared.opinions.items()),
    }
    write_whole(_path(name), json.dumps(stored).encode())


def load_scan(name: str) -> Compared:
    """A missing or unreadable file only costs a fresh scan. So does another release's, whose rules differ."""
    try:
        stored = json.loads(_path(name).read_bytes())
        if stored["format"] != [SCAN_FORMAT, __version__]:
            return Compared()
        return Compared(
            set(stored["examined"]),
            {(one, two): _comparison(*each) for (one, two), each in stored["pairs"]},
            set(stored["embedded"]),
            {
                (one, two): Opinion(_comparison(*each), *rest)
                for (one, two), (each, *rest) in stored["opinions"]
            },
        )
    except (OSError, UserError, ValueError, LookupError, TypeError):
        return Compared()


def _comparison(sameness: float, clash: tuple[float, str, str, str, bool], kinship: float) -> Comparison:
    score, first_says, second_says, timing, first_leads = clash
    return Comparison(sameness, Clash(score, first_says, second_says, Timing(timing), first_leads), kinship)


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
