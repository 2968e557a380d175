"""Tells which kind of memory a store holds and which nodes, or explains why it holds none."""

from collections.abc import Sequence

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.engines.recognition import no_memory, survey
from engramscope.importers.markdown import MarkdownFile
from engramscope.importers.memory_server import ORIGIN
from engramscope.memory.cells import OTHER_COLUMN, own_cells
from engramscope.memory.columns import Rows
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.memory.wording import listed, quoted
from engramscope.workspace.large import Choice
from engramscope.workspace.workspace import Workspace


def load_memory(workspace: Workspace, progress: Progress = silent, part: Choice | None = None) -> RatedGraph:
    """Loads the graph, and refuses one in which there would be nothing to look at.

    If a `part` is given and the database is above the load limit, only that part is loaded.
    """
    name, workspace.loaded.reads_other_texts = workspace.store.name, True
    if part and workspace.loaded.is_too_large():
        return workspace.loaded.load_part(part, progress)
    rated = workspace.load(progress)
    if not len(rated.graph):
        raise UserError(f"{name} is empty; check the database name, or import a graph into it first.")
    if rated.graph.is_a(Family.UNKNOWN).all():
        found = survey(workspace.store.native)
        # An import takes nodes labelled Memory without a warning, so its case file has to open.
        if not (found.has_memory_label and workspace.store.location.path):
            raise no_memory(name, len(rated.graph), found)
    return rated


def row_of(rated: RatedGraph, key: str) -> int:
    graph = rated.graph
    if key in graph.rows:
        return graph.rows[key]
    if twins := graph.keys(graph.nodes.id == key):
        raise UserError(f"The id {key} does not name exactly one memory; use {listed(twins[:5], 'or')}.")
    raise UserError(f"Nothing has the id {quoted(key, 100)}; check the id with `list`.")


def file_sources(workspace: Workspace, graph: Graph) -> Rows:
    """Finds the sources that stand for memory files, in a case file whose claims mostly come from them."""
    sources = np.flatnonzero(graph.is_a(Family.SOURCE))
    files = sources[np.isin(graph.nodes.ref[sources], [ORIGIN, MarkdownFile.origin])]
    is_most = 2 * len(graph.incoming(LinkType.SOURCED_FROM).step(files)) >= graph.is_a(Family.CLAIM).sum()
    return files if is_most and not workspace.store.location.is_server else files[:0]


def kind_of_memory(workspace: Workspace, graph: Graph) -> str:
    """Returns the engine's name or, for an imported case file, the name of its files' format."""
    if len(files := file_sources(workspace, graph)):
        return str(graph.nodes.ref[files[0]])
    claims = graph.keys(graph.is_a(Family.CLAIM))
    is_imported = 2 * sum(key.startswith("claim_") for key in claims) > len(claims)
    return "Table" if is_imported and not workspace.store.location.is_server else workspace.engine.name


def read_own_columns(
    workspace: Workspace, keys: Sequence[str], progress: Progress = silent
) -> dict[str, dict[str, str]]:
    """Reads an imported table's further columns, which a Graph lacks, by heading and then by key."""
    with workspace.store.reading() as reader:
        # Most memories have none, and reading every claim whole takes seconds in a large one.
        if not reader.may_have_property(OTHER_COLUMN):
            return {}
    columns: dict[str, dict[str, str]] = {}
    for batch in in_batches(keys, "Reading your own columns", progress):
        for key, node in workspace.nodes(batch).items():
            for heading, cell in own_cells(node.properties).items():
                columns.setdefault(heading, {})[key] = cell
    return dict(sorted(columns.items()))
