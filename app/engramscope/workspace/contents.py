"""Finding a memory in a store and a node in a memory, or saying why there is none."""

from engramscope.analysis.rated import RatedGraph
from engramscope.engines.recognition import no_memory, survey
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import listed, quoted
from engramscope.workspace.large.choices import Choice
from engramscope.workspace.workspace import Workspace


def load_memory(workspace: Workspace, progress: Progress = silent, part: Choice | None = None) -> RatedGraph:
    """Load the graph, refusing one in which there would be nothing to look at.

    A caller that can do with a `part` gets only that from a database above the limit.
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
    raise UserError(f"No node has the id {quoted(key, 100)}; check the id with `list`.")
