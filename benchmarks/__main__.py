"""Runs the named benchmarks, or all, and prints each figure beside its target."""

import gc
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtWidgets import QApplication

from benchmarks import (
    corrections_growth,
    drawing,
    engines_growth,
    exporting,
    graphiti,
    growth,
    importing,
    layouts,
    loading,
    retracting,
    scanning,
    starting,
    working,
)
from benchmarks.memories import Memory, conversations, one_loud_source, realistic
from benchmarks.report import Figure, faster
from engramscope.stores.casefile.store import CaseFile

SMALL, MEDIUM, LARGE, LARGEST = 1_000, 10_000, 100_000, 250_000
KEPT = Path("build/bench")
"""Generated memories and compiled kernels are kept here between runs."""


def case_file(size: int, generator: Callable[[int], Memory] = realistic) -> Path:
    """A copy of its own for each use, since some benchmarks write."""
    kept = KEPT / f"{generator.__name__}-{size}.engram"
    if not kept.exists():
        partial = kept.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        generator(size).write_to(CaseFile.create(partial))
        partial.rename(kept)
    return Path(shutil.copy(kept, os.environ["ENGRAMSCOPE_HOME"]))


def _drawing() -> Iterator[Figure]:
    yield from drawing.figures(case_file(LARGE), "realistic")
    yield from drawing.figures(case_file(LARGE, one_loud_source), "one loud source")


def _loading() -> Iterator[Figure]:
    with loading.temporary_server() as server:
        seconds = loading.measure(server, LARGE)
    yield faster("Load from Neo4j and rate, against the bare driver fetching the same columns", *seconds, 2)


def _retracting() -> Iterator[Figure]:
    with loading.temporary_server() as server:
        yield from retracting.figures(server, MEDIUM)


def _engines_growth() -> Iterator[Figure]:
    with loading.temporary_server() as server:
        yield from engines_growth.figures(server)


BENCHMARKS: dict[str, Callable[[], Iterator[Figure]]] = {
    "drawing": _drawing,
    "layout": lambda: layouts.figures(LARGE, MEDIUM),
    "loading": _loading,
    "retracting": _retracting,
    "graphiti": lambda: graphiti.figures(LARGE),
    "working": lambda: working.figures(case_file(LARGE), case_file(SMALL)),
    "starting": lambda: starting.figures(
        {"3,500 nodes from chats": case_file(3_500, conversations), "3,500 realistic nodes": case_file(3_500)}
    ),
    "growth": lambda: growth.figures(case_file(MEDIUM), case_file(LARGE), case_file(LARGEST)),
    "corrections": corrections_growth.figures,
    "engines": _engines_growth,
    "scan": lambda: scanning.figures(MEDIUM, LARGE),
    "import": lambda: importing.figures(MEDIUM, LARGE),
    "export": lambda: exporting.figures(case_file(MEDIUM), case_file(SMALL)),
}


def main(names: list[str]) -> None:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"There is no benchmark {min(unknown)}; choose from {', '.join(BENCHMARKS)}.")
    KEPT.mkdir(parents=True, exist_ok=True)
    gc.set_threshold(100_000, 50, 100)  # As every command does.
    QApplication([])
    print("| At 100,000 nodes unless stated | Measured | Target | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"ENGRAMSCOPE_HOME": home, "NUMBA_CACHE_DIR": str(KEPT.resolve() / "numba")}
        for name in names or BENCHMARKS:
            for figure in BENCHMARKS[name]():
                print(figure, flush=True)


main(sys.argv[1:])
