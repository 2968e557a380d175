"""Time and memory to open a case file for the first time, each size in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Figure, at_most, duration


def figures(medium: Path, large: Path, largest: Path) -> Iterator[Figure]:
    (few_seconds, few_mb), (many_seconds, many_mb), (most_seconds, most_mb) = map(
        _in_own_process, (medium, large, largest)
    )
    yield at_most("Open, rate, lay out and draw: 100,000 against 10,000", many_seconds, few_seconds, 12)
    measured = f"{many_mb:.0f} MB ({few_mb:.0f} MB at 10,000)"
    yield Figure("Peak resident memory", measured, "at most 600 MB", many_mb <= 600)
    yield Figure(
        "Peak resident memory at 250,000",
        f"{most_mb:.0f} MB (opened in {duration(most_seconds)})",
        "1 GB",
        most_mb < 1000,
    )


def _in_own_process(path: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "ENGRAMSCOPE_HOME": home}
        printed = subprocess.check_output(
            [sys.executable, "-m", "benchmarks.growth", str(path)], env=environment
        )
    seconds, megabytes = json.loads(printed)
    return seconds, megabytes


def _open(path: Path) -> None:
    from PySide6.QtWidgets import QApplication

    from benchmarks.screen import opened

    QApplication([])
    start = time.perf_counter()
    with opened(path):
        # Unlike getrusage, this does not inherit the parent's peak.
        peak = next(
            line
            for line in Path("/proc/self/status").read_text("utf-8").splitlines()
            if line.startswith("VmHWM")
        )
        print(json.dumps([time.perf_counter() - start, int(peak.split()[1]) * 1024 / 1e6]))


if __name__ == "__main__":
    _open(Path(sys.argv[1]))
