"""Reads what an export's pages need, so that pages from a large database equal those from all of it."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.progress import Progress
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.operations import subgraph
from engramscope.stores.protocol import Handle
from engramscope.wiki import ExportOptions, ExportPlan, WriteUp
from engramscope.wiki.scope import NOT_NODES
from engramscope.wiki.vault import read_vault
from engramscope.wiki.write_up_marks import write_ups_in
from engramscope.workspace.exports.vault import plan_vault
from engramscope.workspace.workspace import Workspace

_MARKS_OF_A_SUCCESSOR = ("merged_from_ids", "split_from")


def plan_from_part(
    workspace: Workspace,
    keys: Collection[str],
    depth: int,
    vault: Path,
    options: ExportOptions,
    progress: Progress,
    write_up: WriteUp | None = None,
) -> ExportPlan:
    rated = read_for_export(workspace, keys, depth, vault, progress)
    rows = np.flatnonzero(rated.graph.touching().reach(rated.graph.rows_of(keys), depth))
    return plan_vault(workspace, rated, rows, vault, options, write_up=write_up, progress=progress)


def read_for_export(
    workspace: Workspace, keys: Collection[str], depth: int, vault: Path, progress: Progress
) -> RatedGraph:
    """Nothing here is capped: a page lists or counts every neighbour of its node."""
    found = read_vault(vault, progress)
    cited = [citation.key for write_up in write_ups_in(found).values() for citation in write_up.citations]
    in_vault = [key for key in dict.fromkeys([*found.pages_by_id(), *cited]) if not key.startswith(NOT_NODES)]
    with workspace.store.reading() as reader:
        chosen = frontier = subgraph.handles_of(reader, keys)
        for _ in range(depth):
            progress("Reading the neighbours", None)
            frontier = set(subgraph.neighbours(reader, frontier)) - chosen
            chosen = chosen | frontier
        paged = subgraph.reach(reader, chosen | _refreshed(reader, in_vault), subgraph.DOWNWARDS, progress)
        withheld = reader.having("withheld_content")
        mentioned = {
            *subgraph.neighbours(reader, paged),
            # A reason or a note on any page may quote these. Their subjects tell them from other claims.
            *withheld,
            *reader.neighbours(withheld, "out", [type_.name for type_ in SUBJECT_LINKS]),
            *subgraph.reach(reader, paged, subgraph.TO_CONCLUSIONS, progress),
        }
        return RatedGraph.of(subgraph.read_part(reader, mentioned, progress=progress).graph())


def _refreshed(reader: MemoryReader, in_vault: list[str]) -> set[Handle]:
    """An export also refreshes the pages that are there already, and links those of merged nodes onwards."""
    found = subgraph.handles_of(reader, in_vault)
    if len(found) != len(in_vault):
        found.update(handle for name in _MARKS_OF_A_SUCCESSOR for handle in reader.having(name))
    return found
