"""The user's own columns: what an imported table had beyond the fields of a claim."""

from collections.abc import Sequence

from engramscope.memory.own_cells import OTHER_COLUMN, own_cells
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.workspace.workspace import Workspace


def read_own_columns(
    workspace: Workspace, keys: Sequence[str], progress: Progress = silent
) -> dict[str, dict[str, str]]:
    """For each heading, these nodes' cells by key. A Graph lacks them, so this reads the store."""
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
