"""Makes a step of what an import has added: the cascade follows, and the journal records both."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from uuid import uuid4

from engramscope.corrections.automatic import TEXT_PROPERTIES, automatic_cause
from engramscope.corrections.changes import Changes
from engramscope.corrections.evidence import Scope
from engramscope.corrections.step import Step
from engramscope.engines.keys import KeyedNodes
from engramscope.engines.protocol import ImportWriter
from engramscope.memory.errors import UserError
from engramscope.memory.journal import IMPORT, Entry
from engramscope.memory.progress import Progress
from engramscope.memory.records import Link, Node
from engramscope.memory.times import now
from engramscope.memory.values import new_values
from engramscope.memory.vocabulary import GROUND_LINKS, Family, LinkType, Status
from engramscope.memory.wording import counted
from engramscope.operations.add import Added
from engramscope.operations.evidence import StoredEvidence
from engramscope.stores.protocol import Handle, NodeUpdate

LONGEST_ENTRY_BYTES = 900_000_000
"""SQLite holds no more than 1 GB in a row."""


def record_import(
    writer: ImportWriter, added: Added, author: str, summary: str, progress: Progress
) -> tuple[Entry, Changes]:
    """Runs the cascade and appends the entry, in the transaction that did the adding."""
    stored = _read_back(writer, added, progress)
    nodes = stored.addresses.nodes
    new_nodes = {nodes[handle].key: nodes[handle] for handle in added.nodes}
    new_links = [
        Link(nodes[start].key, label, nodes[end].key, rest) for start, label, end, rest in added.links
    ]
    old_links, new_handles = _old_links_and_new_handles(stored, new_links)

    # The step starts from the memory as it was, so that its changes are those that an undo takes back.
    old_nodes = {key: node for key, node in stored.evidence.nodes.items() if key not in new_nodes}
    step = Step(replace(stored.evidence, nodes=old_nodes, links=list(old_links.values())), author, now())
    for node in new_nodes.values():
        step.draft.add_node(node)
    for link in new_links:
        step.cascade.link_changed(step.draft.add_link(link))
    for key in dict.fromkeys(link.start for link in new_links if link.type in GROUND_LINKS):
        step.cascade.status_changed(key)
    for key in _under_withheld(writer, stored, step, new_nodes):
        step.forget(key, withhold=True)
    changes = step.finish(progress)

    _write_cascade(writer, stored, step, [*old_links, *new_handles])
    body = changes.as_body()
    if len(body.encode()) > LONGEST_ENTRY_BYTES:
        raise UserError("The import is too large to be undone, so nothing was written; import it in parts.")
    sequence = writer.lock_journal() + 1
    entry = Entry(
        sequence=sequence,
        id=uuid4().hex,
        at=step.at.text,
        author=author,
        action=IMPORT,
        summary=summary,
        reason="",
        step=sequence,
        format=changes.format,
    )
    writer.append(entry, changes.keys, body)
    return entry, changes


def followed(changes: Changes) -> list[str]:
    """Describes, in sentences for the import's report, the statuses that the cascade gave or lifted."""
    counts: Counter[tuple[bool, Status]] = Counter()
    for node in changes.nodes:
        after, is_new = node.after or {}, node.before is None
        if automatic_cause(after) or automatic_cause(node.before or {}):
            counts[is_new, Status.of(after.get("status"), Family.CLAIM)] += 1
    return [
        f"{counted(count, 'new record')} came in {status}, by cascade."
        if is_new
        else f"What was imported made {counted(count, 'earlier record')} {status}."
        for (is_new, status), count in counts.items()
    ]


def _read_back(writer: ImportWriter, added: Added, progress: Progress) -> StoredEvidence:
    """Reads the evidence for what was added.

    A link's end is no target, or the evidence would hold every claim that an old source ever gave.
    """
    progress("Reading the evidence", None)
    addresses = KeyedNodes(writer, ["id"])
    changed = {*added.nodes, *(start for start, *_ in added.links)}
    addresses.read(changed)
    stored = StoredEvidence(writer, Scope(frozenset(node.key for node in addresses.nodes.values())), progress)
    stored.addresses.read(end for _, _, end, _ in added.links)
    return stored


def _old_links_and_new_handles(
    stored: StoredEvidence, new: list[Link]
) -> tuple[dict[Handle, Link], list[Handle | None]]:
    """Returns the evidence's old links, and the handle of each new link that is in the evidence."""
    old = dict(stored.links)
    alike = defaultdict(list)
    for handle, link in old.items():
        alike[link.identity].append(handle)
    handles = [found.pop() if (found := alike.get(link.identity)) else None for link in new]
    for handle in filter(None, handles):
        del old[handle]
    return old, handles


def _under_withheld(
    writer: ImportWriter, stored: StoredEvidence, step: Step, keys: Iterable[str]
) -> Iterator[str]:
    """Yields the nodes that rest on withheld text, or on a source whose claims were withheld when it fell."""

    @cache
    def is_withheld(key: str) -> bool:
        node = step.draft.nodes[key]
        if node.family is not Family.SOURCE or not node.status.is_withdrawn:
            return node.is_withheld
        claims = writer.neighbours([stored.addresses.handles[key]], "in", LinkType.SOURCED_FROM.spellings)
        found = writer.nodes(claims, [*TEXT_PROPERTIES, "status_cause"])
        return any(Node(*each).is_withheld and automatic_cause(each.properties) for each in found)

    for key in keys:
        if any(is_withheld(lower.key) for type_ in GROUND_LINKS for lower in step.draft.ends(key, type_)):
            yield key


def _write_cascade(
    writer: ImportWriter, stored: StoredEvidence, step: Step, handles: list[Handle | None]
) -> None:
    """Writes what the cascade changed. `handles` has the handles of the draft's links, slot by slot."""
    writer.update_nodes(
        [
            NodeUpdate(handle, new_values(old.properties, new.properties))
            for handle, old in stored.addresses.nodes.items()
            if (new := step.draft.nodes.get(old.key, old)) is not old
        ]
    )
    writer.update_links(
        [
            (handle, new_values(stored.links[handle].properties, link.properties))
            for handle, link in zip(handles, step.draft.links, strict=True)
            if handle and link and link.type is LinkType.CONTRADICTS and link != stored.links[handle]
        ]
    )
