"""The user's own columns: what an imported table had beyond the fields of a claim."""

from collections.abc import Sequence

from engramscope.importers.table.claims import OTHER_COLUMN
from engramscope.memory.progress import Progress, silent
from engramscope.memory.values import Properties, as_list, as_text
from engramscope.workspace.workspace import Workspace

_BATCH = 2000


def own_cells(properties: Properties) -> dict[str, str]:
    """One claim's cells by heading. Where several rows made the claim, their cells are joined."""
    return {
        name.removeprefix(OTHER_COLUMN): "; ".join(map(as_text, as_list(value)))
        for name, value in sorted(properties.items())
        if name.startswith(OTHER_COLUMN)
    }


def read_own_columns(
    workspace: Workspace, keys: Sequence[str], progress: Progress = silent
) -> dict[str, dict[str, str]]:
    """For each heading, these nodes' cells by key. A Graph lacks them, so this reads the store."""
    columns: dict[str, dict[str, str]] = {}
    for first in range(0, len(keys), _BATCH):
        progress("Reading your own columns", first / len(keys))
        for key, node in workspace.nodes(keys[first : first + _BATCH]).items():
            for heading, cell in own_cells(node.properties).items():
                columns.setdefault(heading, {})[key] = cell
    return dict(sorted(columns.items()))
