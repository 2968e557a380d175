"""How the cost of a correction grows, on the shapes that would make it quadratic."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.memories import hourglass
from benchmarks.report import Figure, at_most, timed
from engramscope.corrections.requests import CorrectionRequest
from engramscope.engines.known import through_engine
from engramscope.stores.casefile.store import CaseFile
from engramscope.workspace.workspace import Workspace


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        few, many = (_preview_seconds(Path(folder), size) for size in (100, 1000))
        yield at_most("Preview under 1,000 Rules over one Concept, against 100", many, few, 13)
        (few, few_bytes), (many, many_bytes) = (_annotate(Path(folder), count) for count in (50, 500))
    yield at_most("500 notes on one node, against 50", many, few, 13)
    measured = f"{many_bytes / few_bytes:.1f}× ({many_bytes / 1e6:.2f} MB against {few_bytes / 1e6:.2f} MB)"
    yield Figure("The file's growth by those notes", measured, "at most 13×", many_bytes <= 13 * few_bytes)


def _hourglass(path: Path, size: int) -> tuple[Workspace, str]:
    memory, store = hourglass(size, one_source=True), CaseFile.create(path)
    memory.write_to(store)
    return Workspace(through_engine(store)), memory.nodes[0].key


def _preview_seconds(folder: Path, size: int) -> float:
    workspace, source = _hourglass(folder / f"rules-{size}.engram", size)
    requests = [CorrectionRequest(target_id=source, action="retract", payload={"reason": "Measured"})]
    return min(timed(lambda: workspace.preview(requests).effects) for _ in range(3))


def _annotate(folder: Path, count: int) -> tuple[float, int]:
    path = folder / f"notes-{count}.engram"
    workspace, source = _hourglass(path, 1)
    notes = [
        CorrectionRequest(target_id=source, action="annotate", payload={"note": f"{n:03} " * 50})
        for n in range(count)
    ]
    empty = path.stat().st_size
    return timed(lambda: [workspace.correct([note]) for note in notes]), path.stat().st_size - empty
