"""Writes a ChangeSet and its journal entry in one transaction, if what it was planned from still holds."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from engramscope.corrections.changes import Changes, ChangeSet, LinkChange, NodeChange
from engramscope.corrections.evidence import Evidence
from engramscope.engines.projection.store import ProjectedWriter
from engramscope.memory.columns import LINK_PROPERTIES
from engramscope.memory.errors import UserError
from engramscope.memory.journal import Entry
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.records import ODD_KEY_PREFIX, Node
from engramscope.memory.times import now
from engramscope.memory.values import Properties, Value, as_text, encode, new_values, same
from engramscope.memory.wording import quoted
from engramscope.operations.copy import readdressed
from engramscope.operations.evidence import StoredEvidence
from engramscope.operations.keys import KeyedNodes
from engramscope.operations.subgraph import handles_of
from engramscope.stores.proof import prove_no_stray
from engramscope.stores.protocol import (
    WAITING,
    Busy,
    Handle,
    NodeUpdate,
    Reader,
    ReplyLost,
    Store,
    Unreachable,
    Writer,
)
from engramscope.stores.selection import Selection

T = TypeVar("T")
ATTEMPTS = 4
_PREVIEWS = 3
PAUSE_SECONDS = 0.5


class Stale(UserError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"{quoted(text)} changed after the preview, so nothing was written; preview it again."
        )


class OutcomeUnknown(Unreachable):
    def __init__(self, store: Store) -> None:
        super().__init__(
            f"The connection to {store.name} broke during the commit, so it holds either the whole step or "
            "none of it; reconnect and look in the history to see which."
        )


def despite_other_writers(preview_and_commit: Callable[[], T]) -> T:
    """Where nobody looks at the preview, one that another writer has outdated is made again."""
    for _ in range(_PREVIEWS - 1):
        with suppress(Stale):
            return preview_and_commit()
    return preview_and_commit()


def commit(store: Store, changeset: ChangeSet, progress: Progress = silent) -> Entry:
    """Committing the same ChangeSet again writes nothing and returns the same entry."""
    attempts_left = ATTEMPTS
    while True:
        try:
            with store.writing(journalled=True, progress=progress) as writer:
                return _apply(writer, changeset, progress)
        except ReplyLost:
            return _find_out(store, changeset)
        except Busy:
            attempts_left -= 1
            if not attempts_left:
                raise
            time.sleep(PAUSE_SECONDS)


def _find_out(store: Store, changeset: ChangeSet) -> Entry:
    for attempt in range(ATTEMPTS):
        time.sleep(attempt * PAUSE_SECONDS)
        try:
            with store.writing() as writer:
                # The lock waits for the lost commit, should the server still be working on it.
                writer.lock_journal()
                entry = writer.entry(changeset.id)
        except UserError:
            continue
        if entry is None:
            raise Unreachable(f"The connection to {store.name} broke, and nothing was written; try again.")
        return entry
    raise OutcomeUnknown(store)


def _apply(writer: Writer, changeset: ChangeSet, progress: Progress) -> Entry:
    progress(WAITING, None)
    sequence = writer.lock_journal() + 1
    if written := writer.entry(changeset.id):
        return written
    planned, changes = changeset.evidence, changeset.changes
    _lock(writer, changeset)
    fresh = StoredEvidence(writer, planned.scope, progress, LINK_PROPERTIES)
    if differing := planned.first_difference(fresh.evidence):
        raise Stale(differing.text)
    for change in changes.nodes:
        _check_before(change, fresh)

    if isinstance(writer, ProjectedWriter):
        changes = _write_through_engine(writer, changeset, progress)
    else:
        changes = _write(writer, changes, fresh, progress)
    entry = Entry(
        sequence=sequence,
        id=changeset.id,
        at=now().text,
        author=changeset.author,
        action=changeset.action,
        summary=changeset.summary,
        reason=changeset.reason,
        step=changeset.step or sequence,
        format=changes.format,
    )
    writer.append(entry, changes.journal_keys, encode(changes.as_json()))
    progress("Committing", None)
    return entry


def _write(writer: Writer, changes: Changes, fresh: StoredEvidence, progress: Progress) -> Changes:
    handles = dict(fresh.addresses.handles)
    _write_nodes(writer, changes.nodes, handles, progress)
    _write_links(writer, changes.links, fresh, handles, progress)
    writer.delete_nodes([handles[change.key] for change in changes.nodes if change.after is None])
    _prove_nodes(writer, changes.nodes, fresh, progress)
    if _unnamed_new_nodes(changes):
        moved = {key.removeprefix(ODD_KEY_PREFIX): handle for key, handle in handles.items()}
        return readdressed(changes, moved)
    return changes


def _write_through_engine(writer: ProjectedWriter, changeset: ChangeSet, progress: Progress) -> Changes:
    progress("Writing", None)
    changes, forecast = writer.write_step(changeset.changes)
    previewed = {leftover.passage for leftover in changeset.forecast.uncleared}
    if unseen := [leftover for leftover in forecast.uncleared if leftover.passage not in previewed]:
        raise Stale(unseen[0].text)
    if forecast.sentence != changeset.forecast.sentence:
        raise Stale(changeset.summary)
    return changes


def _unnamed_new_nodes(changes: Changes) -> set[str]:
    """Only the redo of an import makes nodes with no id. They go by their handles, so their keys change."""
    return {node.key for node in changes.nodes if node.before is None and node.key.startswith(ODD_KEY_PREFIX)}


def _lock(writer: Writer, changeset: ChangeSet) -> None:
    """Links first: a writer that changes one locks it before its ends, and must not deadlock with us."""
    if routes := _existing_routes(changeset.changes.links):
        writer.lock_links(list(KeyedNodes(writer, ["id"]).links_on(routes)))
    writer.lock(handles_of(writer, changeset.evidence.nodes.keys()))


def _existing_routes(changes: Sequence[LinkChange]) -> set[tuple[str, str, str]]:
    return {change.route for change in changes if change.before is not None}


def _check_before(change: NodeChange, fresh: StoredEvidence) -> None:
    node = fresh.evidence.nodes.get(change.key)
    if change.before is None or node is None:
        if node or change.before is not None or change.key in fresh.evidence.repeated_ids:
            raise Stale(change.key)
    elif node.labels != change.labels_before or not _holds(node, change, change.before):
        raise Stale(node.text)


def _holds(node: Node, change: NodeChange, before: Properties) -> bool:
    names = {*node.properties, *before} if change.after is None else change.names
    return all(same(node.properties.get(name), before.get(name)) for name in names)


def _write_nodes(
    writer: Writer, changes: Sequence[NodeChange], handles: dict[str, Handle], progress: Progress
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
    writer: Writer, changes: Sequence[NodeChange], fresh: StoredEvidence, progress: Progress
) -> None:
    edited = [change for change in changes if change.before is not None and change.after is not None]
    for batch in in_batches(edited, "Checking", progress):
        by_handle = {fresh.addresses.handles[change.key]: change for change in batch}
        for handle, _, properties in writer.nodes(by_handle.keys()):
            change = by_handle[handle]
            prove_no_stray(change.key, fresh.addresses.nodes[handle].properties, properties, change.names)


def _write_links(
    writer: Writer,
    changes: Sequence[LinkChange],
    fresh: StoredEvidence,
    handles: dict[str, Handle],
    progress: Progress,
) -> None:
    alike = defaultdict(list)
    stored = fresh.addresses.links_on(_existing_routes(changes))
    for handle, link in stored.items():
        alike[link.identity].append(handle)
    for batch in in_batches(changes, "Writing links", progress):
        created, updates, deleted = [], [], []
        for change in batch:
            old = change.link_before
            if old is None:
                created.append((handles[change.start], change.label, handles[change.end], change.after or {}))
            elif not alike[old.identity]:
                raise Stale(fresh.evidence.nodes[old.start].text)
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


def differences(reader: Reader, changes: Changes, expected: Evidence) -> list[str]:
    if unnamed := _unnamed_new_nodes(changes):
        changes = Changes(
            [node for node in changes.nodes if node.key not in unnamed],
            [link for link in changes.links if unnamed.isdisjoint((link.start, link.end))],
        )
    addresses = KeyedNodes(reader)
    addresses.resolve(changes.keys)
    found = {node.key: node for node in addresses.nodes.values()}
    sentences = [
        text for change in changes.nodes for text in _node_differences(change, found.get(change.key))
    ]

    routes = {link.route for link in changes.links}
    read = Counter(link.identity for link in addresses.links_on(routes).values())
    meant = Counter(link.identity for link in expected.links if routes and link.route in routes)
    for wrong, state in ((meant - read, "is missing"), (read - meant, "should not be there")):
        sentences += [
            f"The {label} link from {start} to {end} with {rest} {state}."
            for start, label, end, rest in wrong
        ]
    return sentences


def _node_differences(change: NodeChange, node: Node | None) -> Iterator[str]:
    if node is None or change.after is None:
        if node or change.after is not None:
            yield f"{change.key} {'is still there' if node else 'is missing'}."
        return
    if node.labels != change.labels_after:
        yield f"{change.key} has the labels {':'.join(sorted(node.labels))}."
    for name in sorted(change.names):
        read, meant = node.properties.get(name), change.after.get(name)
        if not same(read, meant):
            yield f"`{name}` of {change.key} is {_shown(read)}, not {_shown(meant)}."


def _shown(value: Value | None) -> str:
    return "absent" if value is None else quoted(as_text(value))
