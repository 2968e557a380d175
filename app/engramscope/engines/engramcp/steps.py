"""Writes a step's nodes and links, and proves that no other property changed."""

from collections import defaultdict
from collections.abc import Sequence

from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.engines.keys import KeyedNodes, existing_routes, readdressed, unnamed_new_nodes
from engramscope.engines.protocol import Stale
from engramscope.memory.progress import Progress, in_batches
from engramscope.memory.records import ODD_KEY_PREFIX
from engramscope.memory.values import new_values
from engramscope.stores.proof import prove_no_stray
from engramscope.stores.protocol import (
    GraphWriter,
    Handle,
    NodeUpdate,
    Writer,
)
from engramscope.stores.selection import Selection


def write_changes(
    writer: GraphWriter, native: Writer, changes: Changes, locked: KeyedNodes, progress: Progress
) -> Changes:
    """Nodes go through `writer`, which stores their words. Links are stored as they are."""
    handles = dict(locked.handles)
    _write_nodes(writer, changes.nodes, handles, progress)
    _write_links(native, changes.links, locked, handles, progress)
    writer.delete_nodes([handles[change.key] for change in changes.nodes if change.after is None])
    _prove_nodes(writer, changes.nodes, locked, progress)
    if unnamed_new_nodes(changes):
        moved = {key.removeprefix(ODD_KEY_PREFIX): handle for key, handle in handles.items()}
        return readdressed(changes, moved)
    return changes


def _write_nodes(
    writer: GraphWriter, changes: Sequence[NodeChange], handles: dict[str, Handle], progress: Progress
) -> None:
    for batch in in_batches(changes, "Writing nodes", progress):
        created, updates = {}, []
        for change in batch:
            old, new = change.labels_before or frozenset(), change.labels_after or frozenset()
            if change.after is not None and change.before is None:
                created[change.key] = (new, change.after)
            elif change.after is not None and change.before is not None:
                values = new_values(change.before, change.after)
                updates.append(NodeUpdate(handles[change.key], values, new - old, old - new))
        handles.update(zip(created, writer.create_nodes(list(created.values())), strict=True))
        writer.update_nodes(updates)


def _prove_nodes(
    writer: GraphWriter, changes: Sequence[NodeChange], locked: KeyedNodes, progress: Progress
) -> None:
    edited = [change for change in changes if change.before is not None and change.after is not None]
    for batch in in_batches(edited, "Checking", progress):
        by_handle = {locked.handles[change.key]: change for change in batch}
        for handle, _, properties in writer.nodes(by_handle.keys()):
            change = by_handle[handle]
            prove_no_stray(change.key, locked.nodes[handle].properties, properties, change.names)


def _write_links(
    writer: Writer,
    changes: Sequence[LinkChange],
    locked: KeyedNodes,
    handles: dict[str, Handle],
    progress: Progress,
) -> None:
    alike = defaultdict(list)
    stored = locked.links_on(existing_routes(changes))
    for handle, link in stored.items():
        alike[link.identity].append(handle)
    for batch in in_batches(changes, "Writing links", progress):
        created, updates, deleted = [], [], []
        for change in batch:
            old = change.link_before
            if old is None:
                created.append((handles[change.start], change.label, handles[change.end], change.after or {}))
            elif not alike[old.identity]:
                raise Stale(locked.nodes[handles[old.start]].text)
            elif change.after is None:
                deleted.append(alike[old.identity].pop())
            else:
                updates.append((alike[old.identity].pop(), new_values(old.properties, change.after)))
        writer.create_links(created)
        writer.update_links(updates)
        writer.delete_links(deleted)
        named = dict(updates)
        for after in writer.select_links(Selection(names=None, handles=named)) if named else ():
            before = stored[after.handle]
            prove_no_stray(before.start, before.properties, after.properties, named[after.handle])
