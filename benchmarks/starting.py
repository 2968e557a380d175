"""From launch to settled, each in a process of its own. A first launch has empty folders and caches."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.report import Figure, at_most, duration

RUNS = 7


class Launch(NamedTuple):
    """Seconds from the start of the process."""

    picture: float
    """Until the graph is laid out, sharp and labelled."""
    settled: float
    """Until all background work is done too, the scan for findings included."""


def figures(memories: dict[str, Path]) -> Iterator[Figure]:
    # Nothing is timed while Python still has modules to compile.
    _twice("--demo")
    # In turns, since a machine's speed drifts.
    plot, first, second = _medians((_launch("--bare"), *_twice("--demo")) for _ in range(RUNS))
    bare = plot.settled
    yield at_most("The demo from launch to settled, against a bare pyqtgraph plot", second.settled, bare, 2.5)
    yield at_most("The same, the first time after installing", first.settled, bare, 2.5)
    for shape, path in memories.items():
        first, second = _medians(_twice(str(path)) for _ in range(RUNS))
        name = f"The first picture of {shape} after installing, against the second"
        yield at_most(name, first.picture, second.picture, 1.5)
        yield at_most("The same, until the first scan has ended too", first.settled, second.settled, 1.5)
    yield Figure("A bare pyqtgraph plot", duration(bare))


def _medians(runs: Iterable[tuple[Launch, ...]]) -> tuple[Launch, ...]:
    return tuple(Launch(*map(median, zip(*same, strict=True))) for same in zip(*runs, strict=True))


def _twice(target: str) -> tuple[Launch, Launch]:
    with tempfile.TemporaryDirectory() as home:
        return _launch(target, home), _launch(target, home)


def _launch(target: str, home: str = "") -> Launch:
    environment = {**os.environ, "ENGRAMSCOPE_HOME": home}
    for name in ("NUMBA_CACHE_DIR", "PYTHONDONTWRITEBYTECODE"):
        environment.pop(name, None)
    start = time.time()
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.launched", target], env=environment)
    return Launch(*(moment - start for moment in json.loads(printed)))
