"""An export from a case file, against a plain loop that dumps and writes the finished pages."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import frontmatter
import numpy as np

from benchmarks.report import Figure, at_most
from engramscope.layout import arrange
from engramscope.wiki import ExportOptions, write_export
from engramscope.workspace.exports.vault import plan_vault
from engramscope.workspace.workspace import Workspace

RUNS = 3


def figures(medium: Path, small: Path) -> Iterator[Figure]:
    many, plain, many_pages = min(_export(medium) for _ in range(RUNS))
    few, _, few_pages = min(_export(small) for _ in range(RUNS))
    yield at_most(f"Export of {many_pages:,} pages, against a plain loop", many, plain, 3)
    yield at_most(f"Time for each page, against {few_pages:,} pages", many / many_pages, few / few_pages, 1.2)


def _export(path: Path) -> tuple[float, float, int]:
    with Workspace.open(path, read_only=True) as workspace, tempfile.TemporaryDirectory() as folder:
        rated = workspace.rated
        graph = rated.graph
        positions = arrange(len(graph), graph.links.start, graph.links.end)
        start = time.perf_counter()
        plan = plan_vault(
            workspace,
            rated,
            np.arange(len(graph)),
            Path(folder, "ours"),
            ExportOptions(),
            positions=positions,
        )
        write_export(plan)
        ours = time.perf_counter() - start
        pages = [(each.page.content, each.page.frontmatter.model_dump(mode="json")) for each in plan.pages]
        start = time.perf_counter()
        for number, (content, properties) in enumerate(pages):
            Path(folder, f"{number}.md").write_text(
                frontmatter.dumps(frontmatter.Post(content, **properties)), "utf-8"
            )
        return ours, time.perf_counter() - start, len(pages)
