"""Which `corrected_at` a node has once a step is undone or redone."""

from collections.abc import Iterable

from engramscope.corrections.changes import Changes
from engramscope.memory.values import Value

CORRECTED_AT = "corrected_at"


def stamped_keys(changes: Changes) -> list[str]:
    edited = (node for node in changes.nodes if node.before is not None and node.after is not None)
    return [node.key for node in edited if CORRECTED_AT in node.names]


def due_stamps(keys: Iterable[str], steps: Iterable[tuple[Changes, bool]]) -> dict[str, Value | None]:
    """That of the latest step that stands or, with none, what the node had before the first.

    `steps` are the original steps on these nodes, oldest first, each with whether it stands.
    """
    wanted = set(keys)
    due: dict[str, Value | None] = {}
    for changes, stands in steps:
        stamped = wanted.intersection(stamped_keys(changes))
        for node in (node for node in changes.nodes if node.key in stamped):
            due.setdefault(node.key, (node.before or {}).get(CORRECTED_AT))
            if stands:
                due[node.key] = (node.after or {}).get(CORRECTED_AT)
    return due
