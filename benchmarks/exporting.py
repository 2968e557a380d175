"""An export's processor time, against a plain loop that dumps and writes the finished pages."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import frontmatter
import numpy as np

from benchmarks.memories import hourglass
from benchmarks.report import Figure, at_most
from engramscope.engines.known import through_engine
from engramscope.layout import arrange
from engramscope.stores.casefile.store import CaseFile
from engramscope.wiki import ExportOptions, write_export
from engramscope.workspace.exports.vault import plan_vault
from engramscope.workspace.workspace import Workspace

RUNS = 3


def figures(medium: Path, small: Path) -> Iterator[Figure]:
    many, plain, many_pages = min(_export(medium) for _ in range(RUNS))
    few, _, few_pages = min(_export(small) for _ in range(RUNS))
    yield at_most(f"Export of {many_pages:,} pages, against a plain loop", many, plain, 3)
    yield at_most(f"Time for each page, against {few_pages:,} pages", many / many_pages, few / few_pages, 1.2)
    name = "Planning an export of 1,000 Rules over one Concept over 1,000 Patterns, against 100"
    yield at_most(name, planning(1000), planning(100), 13)


def planning(size: int) -> float:
    """Processor time for an hourglass, in which every Rule rests on every claim."""
    with tempfile.TemporaryDirectory() as folder:
        hourglass(size).write_to(store := CaseFile.create(Path(folder, "hourglass.engram")))
        workspace, times = Workspace(through_engine(store)), []
        for _ in range(RUNS):
            rated = workspace.load()
            rows = np.arange(len(rated.graph))
            positions = np.column_stack([rows % 50, rows // 50]).astype(np.float32)
            start = time.process_time()
            plan_vault(workspace, rated, rows, Path(folder, "vault"), ExportOptions(), positions=positions)
            times.append(time.process_time() - start)
        return min(times)


def _export(path: Path) -> tuple[float, float, int]:
    with Workspace.open(path, read_only=True) as workspace, tempfile.TemporaryDirectory() as folder:
        rated = workspace.rated
        graph = rated.graph
        positions = arrange(len(graph), graph.links.start, graph.links.end)
        start = time.process_time()
        plan = plan_vault(
            workspace,
            rated,
            np.arange(len(graph)),
            Path(folder, "ours"),
            ExportOptions(),
            positions=positions,
        )
        write_export(plan)
        ours = time.process_time() - start
        pages = [(each.page.content, each.page.frontmatter.model_dump(mode="json")) for each in plan.pages]
        start = time.process_time()
        for number, (content, properties) in enumerate(pages):
            Path(folder, f"{number}.md").write_text(
                frontmatter.dumps(frontmatter.Post(content, **properties)), "utf-8"
            )
        return ours, time.process_time() - start, len(pages)
