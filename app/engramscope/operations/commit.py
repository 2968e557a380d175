"""Writes a ChangeSet and its journal entry in one transaction, if what it was planned from still holds."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from engramscope.corrections.changes import Changes, ChangeSet, NodeChange
from engramscope.corrections.evidence import Evidence
from engramscope.engines.keys import KeyedNodes, existing_routes, unnamed_new_nodes
from engramscope.engines.protocol import MemoryReader, MemoryStore, MemoryWriter, Stale
from engramscope.memory.columns import LINK_PROPERTIES
from engramscope.memory.errors import UserError
from engramscope.memory.journal import Entry
from engramscope.memory.own_records import ERASED
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Node
from engramscope.memory.times import now
from engramscope.memory.values import Value, as_text, same
from engramscope.memory.wording import quoted
from engramscope.operations.evidence import StoredEvidence
from engramscope.operations.subgraph import handles_of
from engramscope.stores.protocol import WAITING, Busy, ReplyLost, Unreachable

T = TypeVar("T")
ATTEMPTS = 4
_PREVIEWS = 3
PAUSE_SECONDS = 0.5


class OutcomeUnknown(Unreachable):
    def __init__(self, store: MemoryStore) -> None:
        super().__init__(
            f"The connection to {store.name} broke during the commit, so it holds either the whole step or "
            "none of it; reconnect and look in the history to see which."
        )


def despite_other_writers(preview_and_commit: Callable[[], T]) -> T:
    """Repeats a preview and its commit if another writer got in between. It is for unattended steps."""
    for _ in range(_PREVIEWS - 1):
        with suppress(Stale):
            return preview_and_commit()
    return preview_and_commit()


def commit(store: MemoryStore, changeset: ChangeSet, progress: Progress = silent) -> Entry:
    """Writes the step and its entry. Committing it again writes nothing, and returns the same entry."""
    attempts_left = ATTEMPTS
    while True:
        try:
            with store.writing(journalled=True, progress=progress) as writer:
                return _apply(writer, changeset, progress)
        except ReplyLost:
            return _entry_after_lost_reply(store, changeset)
        except Busy:
            attempts_left -= 1
            if not attempts_left:
                raise
            time.sleep(PAUSE_SECONDS)


def _entry_after_lost_reply(store: MemoryStore, changeset: ChangeSet) -> Entry:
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


def _apply(writer: MemoryWriter, changeset: ChangeSet, progress: Progress) -> Entry:
    progress(WAITING, None)
    sequence = writer.lock_journal() + 1
    if written := writer.entry(changeset.id):
        return written
    if changeset.erasures not in (None, len(writer.own_records(ERASED))):
        raise Stale("The history")
    planned, changes = changeset.evidence, changeset.changes
    _lock(writer, changeset)
    fresh = StoredEvidence(writer, planned.scope, progress, LINK_PROPERTIES)
    if differing := planned.first_difference(fresh.evidence):
        raise Stale(differing.text)
    for change in changes.nodes:
        _check_before(change, fresh)

    changes = writer.write_step(changeset, fresh.addresses, progress)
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
    writer.append(entry, changes.journal_keys, changes.as_body())
    progress("Committing", None)
    return entry


def _lock(writer: MemoryWriter, changeset: ChangeSet) -> None:
    """Locks links before nodes. Other writers lock a link before its ends, so this avoids a deadlock."""
    if routes := existing_routes(changeset.changes.links):
        writer.lock_links(list(KeyedNodes(writer, ["id"]).links_on(routes)))
    writer.lock(handles_of(writer, changeset.evidence.nodes.keys()))


def _check_before(change: NodeChange, fresh: StoredEvidence) -> None:
    node = fresh.evidence.nodes.get(change.key)
    if change.before is None or node is None:
        if node or change.before is not None or change.key in fresh.evidence.repeated_ids:
            raise Stale(change.key)
        return
    names = {*node.properties, *change.before} if change.after is None else change.names
    holds = all(same(node.properties.get(name), change.before.get(name)) for name in names)
    if node.labels != change.labels_before or not holds:
        raise Stale(node.text)


def differences(reader: MemoryReader, changes: Changes, expected: Evidence) -> list[str]:
    if unnamed := unnamed_new_nodes(changes):
        changes = Changes(
            [node for node in changes.nodes if node.key not in unnamed],
            [link for link in changes.links if unnamed.isdisjoint((link.start, link.end))],
        )
    addresses = KeyedNodes(reader)
    addresses.resolve(changes.keys)
    found = {node.key: node for node in addresses.nodes.values()}
    sentences = [text for each in changes.nodes for text in _node_differences(each, found.get(each.key))]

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
    # A tenant's claim that goes back to being shared has the other tenants as well.
    for name in sorted(set(change.names) - {"group_id"}):
        read, meant = node.properties.get(name), change.after.get(name)
        if not same(read, meant):
            yield f"`{name}` of {change.key} is {_shown(read)}, not {_shown(meant)}."


def _shown(value: Value | None) -> str:
    return "absent" if value is None else quoted(as_text(value))
