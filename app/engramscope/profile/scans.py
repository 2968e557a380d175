"""Remembers which claims of a memory a scan has compared, and with what result."""

import hashlib
import json
from pathlib import Path

from engramscope import __version__
from engramscope.findings.comparing import Clash, Comparison, Timing
from engramscope.findings.scan import Compared
from engramscope.memory.errors import UserError
from engramscope.profile.folders import data_folder, write_whole

SCAN_FORMAT = 2


def _path(name: str) -> Path:
    return data_folder() / f"scan-{hashlib.sha256(ascii(name).encode()).hexdigest()[:16]}.json"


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
