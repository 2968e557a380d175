"""Writes nodes, and proves before the transaction ends that only the named properties have changed."""

from collections.abc import Collection, Iterable

from engramscope.corrections.changes import NodeChange
from engramscope.memory.errors import UserError
from engramscope.memory.values import Properties, new_values
from engramscope.memory.wording import quoted
from engramscope.stores.protocol import GraphWriter, Handle, NodeUpdate


class StrayWrite(UserError):
    def __init__(self, key: str, name: str) -> None:
        super().__init__(
            f"This step would also have changed {quoted(name)} of {quoted(key)}, so nothing was written; "
            "please report this as a bug."
        )


def write_nodes(
    writer: GraphWriter, changes: Iterable[tuple[Handle | None, NodeChange]]
) -> dict[str, Handle]:
    """Creates and updates nodes, and returns the new ones' handles by key. Deletions wait for the links."""
    created, updates = {}, []
    for handle, change in changes:
        old, new = change.labels_before or frozenset(), change.labels_after or frozenset()
        if change.before is None:
            created[change.key] = (new, change.after or {})
        elif change.after is not None:
            assert handle
            updates.append(NodeUpdate(handle, new_values(change.before, change.after), new - old, old - new))
    made = dict(zip(created, writer.create_nodes(list(created.values())), strict=True))
    writer.update_nodes(updates)
    return made


def stray_names(before: Properties, after: Properties, named: Collection[str]) -> list[str]:
    return sorted(name for name in new_values(before, after) if name not in named)


def prove_no_stray(key: str, before: Properties, after: Properties, named: Collection[str]) -> None:
    """Raises if a property outside `named` changed, which rolls the step back. Both sides must be whole."""
    if stray := stray_names(before, after, named):
        raise StrayWrite(key, stray[0])
