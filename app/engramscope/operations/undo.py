"""Plans an undo or a redo, and names the later change when one is in the way."""

from dataclasses import replace

from engramscope.corrections.changes import Changes, ChangeSet
from engramscope.corrections.inverse import SHARED_LISTS, InTheWay, due_stamps, revert, scope_of, stamped_keys
from engramscope.corrections.preview import Preview
from engramscope.engines.protocol import MemoryReader, MemoryStore
from engramscope.memory.errors import UserError
from engramscope.memory.journal import (
    EMPTIED,
    ENFORCE,
    ERASE,
    IMPORT,
    JOURNAL_FORMAT,
    REDO,
    UNDO,
    Entry,
    Journal,
    PartialEntry,
)
from engramscope.memory.progress import Progress
from engramscope.memory.records import Node
from engramscope.memory.times import epoch
from engramscope.memory.values import Value
from engramscope.operations.evidence import evidence_with_succession

_ENFORCED_AGAIN = (
    "The next `enforce` will do this again. To keep a repeat, mark it as no problem (`dismiss_finding`)."
)


def changes_of(reader: MemoryReader, entry: Entry) -> Changes:
    if entry.format > JOURNAL_FORMAT:
        raise UserError(f"Entry #{entry.sequence} was written by a newer engramscope; upgrade to use it.")
    return Changes.from_body(reader.entry_body(entry.id))


def standing_corrections(reader: MemoryReader) -> list[Entry]:
    """Lists the steps that have not been undone, other than imports."""
    journal = Journal(reader.entries())
    steps = (entry for entry in journal.entries if entry.step == entry.sequence and entry.action != IMPORT)
    return [step for step in steps if not journal.is_undone(step)]


def reinstated_after(store: MemoryStore, when: float) -> list[Node]:
    """Finds the nodes whose status has improved since then, each with the values that it first lost."""
    found: dict[str, Node] = {}
    with store.reading() as reader:
        later = (e for e in Journal(reader.entries()).entries if epoch(e.at) > when and e.action != IMPORT)
        for change in (change for entry in later for change in changes_of(reader, entry).nodes):
            if change.labels_before and change.labels_after:
                old = Node(change.key, change.labels_before, change.before or {})
                if old.status > Node(change.key, change.labels_after, change.after or {}).status:
                    found.setdefault(change.key, old)
    return list(found.values())


def plan_reversal(
    reader: MemoryReader, action: str, name: int | str | None, author: str, reason: str, progress: Progress
) -> Preview:
    journal = Journal(reader.entries())
    entry = _entry_to_revert(journal, action, name)
    if isinstance(entry, PartialEntry):
        raise UserError(
            f"Another tenant has a part in step #{entry.step}; {action} it with no tenant chosen."
        )
    changes = changes_of(reader, entry)
    stamps, scope = _stamps_after(reader, journal, entry, changes), scope_of(changes)
    # An undo may have had nothing left to change on a node that its step corrected.
    evidence = evidence_with_succession(reader, replace(scope, targets=scope.targets.union(stamps)), progress)
    shared: set[tuple[str, str]] = set()
    while True:
        try:
            inverse, outcome = revert(changes, evidence, stamps, shared)
            break
        except InTheWay as obstacle:
            culprit = _culprit(reader, journal, entry, obstacle)
            edited = {(obstacle.key, name) for name in obstacle.names if name in SHARED_LISTS}
            if action == UNDO and culprit and culprit.action == UNDO and "content" in obstacle.names:
                # Asking for a redo first would send a series of undos round in a circle.
                edited = {(obstacle.key, "content")}
            elif culprit:
                edited = set()
            if edited <= shared:
                cannot = f"Step #{entry.step} cannot be {'undone' if action == UNDO else 'redone'}"
                raise UserError(f"{cannot}: {obstacle}, {_cause_and_remedy(culprit)}.") from None
            shared |= edited
    original = journal.original(entry)
    summary = f"{action.title()} #{entry.step}: {original.summary}"
    changeset = ChangeSet(inverse, evidence, author, action, summary, reason, entry.step)
    caveat = _ENFORCED_AGAIN if action == UNDO and original.action == ENFORCE else ""
    return Preview(changeset, outcome, caveat=caveat)


def _stamps_after(
    reader: MemoryReader, journal: Journal, entry: Entry, changes: Changes
) -> dict[str, Value | None]:
    """Works out the `corrected_at` that each of the step's nodes will have once the entry is reverted."""
    original = journal.original(entry)
    own = changes if original == entry else changes_of(reader, original)
    keys = stamped_keys(own)
    steps = (
        (own, entry.action == UNDO)
        if step == original
        else (changes_of(reader, step), not journal.is_undone(step))
        for step in (reader.entries(keys) if keys else ())
        if step.step == step.sequence
    )
    return due_stamps(keys, steps)


def _entry_to_revert(journal: Journal, action: str, name: int | str | None) -> Entry:
    if name is None:
        entry = journal.next_to_undo() if action == UNDO else journal.next_to_redo()
        if entry is None:
            raise UserError(f"There is nothing to {action}.")
        return entry
    entry = journal.latest(journal.find(name))
    if journal.original(entry).action == ERASE:
        raise UserError(f"Step #{entry.step} is an erasure, which cannot be undone.")
    if journal.original(entry).action == EMPTIED:
        raise UserError(
            f"All that step #{entry.step} changed has been erased, so there is nothing to {action}."
        )
    if action == UNDO and entry.action == UNDO:
        raise UserError(f"Step #{entry.step} is already undone; redo it to bring it back.")
    if action == REDO and entry.action != UNDO:
        raise UserError(f"Step #{entry.step} still stands, so there is nothing to redo.")
    return entry


def _culprit(reader: MemoryReader, journal: Journal, entry: Entry, obstacle: InTheWay) -> Entry | None:
    touching = reader.entries([obstacle.key])
    for later in reversed([other for other in touching if other.sequence > entry.sequence]):
        stood = [
            other.action != UNDO
            for other in touching
            if other.step == later.step and other.sequence < entry.sequence
        ]
        # A step that was made and undone again since then has changed nothing.
        flipped = journal.is_undone(later) == (stood[-1] if stood else False)
        if flipped and journal.latest(later) == later and obstacle.could_come_from(changes_of(reader, later)):
            return later
    return None


def _cause_and_remedy(culprit: Entry | None) -> str:
    if culprit is None:
        return "outside engramscope; make a new correction instead"
    remedy = REDO if culprit.action == UNDO else UNDO
    where = f"in entry #{culprit.sequence} by {culprit.author} ({culprit.summary})"
    return f"{where}; {remedy} #{culprit.step} first"
