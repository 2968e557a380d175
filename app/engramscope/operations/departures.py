"""The entities and claims that standing steps merged away or split, as the journal has them."""

from collections import defaultdict
from collections.abc import Container

from engramscope.analysis.returned import Departure
from engramscope.corrections.changes import Changes
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.journal import ENFORCE, ERASE, Entry, Journal, PartialEntry
from engramscope.memory.sameness import SUBJECT_LINKS, identity_of_node
from engramscope.memory.times import epoch
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.operations.load import as_node
from engramscope.operations.undo import changes_of

_MAY_REMOVE_NODES = ("merge_entities", "merge_claims", "split_entity", "batch", ENFORCE)
_by_entry: dict[str, dict[str, Departure]] = {}
"""Only an erasure changes an entry, so each is read once until then."""


def departures(reader: MemoryReader) -> list[Departure]:
    """The engine overwrites what a merge leaves on the survivor, so only the journal is sure to know."""
    journal, departed = Journal(reader.entries()), dict[str, Departure]()
    succeeded_by: defaultdict[str, set[str]] = defaultdict(set)
    erasures = {entry.id for entry in journal.entries if entry.action == ERASE}
    if erasures - _by_entry.keys():
        _by_entry.clear()
        _by_entry.update((each, {}) for each in erasures)
    for entry in journal.entries:
        if entry.action not in _MAY_REMOVE_NODES or journal.is_undone(entry):
            continue
        # A tenant's part of an entry has the id of the whole, and must not stand in for it.
        known = {} if isinstance(entry, PartialEntry) else _by_entry
        if entry.id not in known:
            known[entry.id] = _departures_in(entry, changes_of(reader, entry))
        for key, gone in known[entry.id].items():
            handed_on = succeeded_by.pop(key, set())
            for earlier_key in handed_on:
                earlier = departed[earlier_key]
                departed[earlier_key] = earlier._replace(
                    successors=(*(each for each in earlier.successors if each != key), *gone.successors),
                    was_merged=earlier.was_merged and gone.was_merged,
                )
            departed[key] = gone
            for successor in gone.successors:
                succeeded_by[successor] |= {key, *handed_on}
    return list(departed.values())


def merged_texts(reader: MemoryReader) -> dict[str, list[str]]:
    """Returns the texts of the copies that were merged into each claim, by that claim's key."""
    found = defaultdict(list)
    for each in departures(reader):
        if each.claim and each.was_merged:
            found[each.successors[0]].append(each.name)
    return dict(found)


def forgotten_texts(reader: MemoryReader, besides: Container[str] = ()) -> list[str]:
    """Reads what the forgotten claims and their merged copies said, without loading the graph."""
    stored = reader.nodes(reader.having("withheld_content"), ("id", "content", "withheld_content"))
    forgotten = [node for node in map(as_node, stored) if node.is_forgotten and node.key not in besides]
    merged = merged_texts(reader) if forgotten else {}
    return [text for node in forgotten for text in (node.text, *merged.get(node.key, ()))]


def _departures_in(entry: Entry, changes: Changes) -> dict[str, Departure]:
    merged_into, split_into, subjects = {}, defaultdict(list), defaultdict(set)
    for change in changes.nodes:
        after = change.after or {}
        merged_into.update(dict.fromkeys(as_list(after.get("merged_from_ids")), change.key))
        split_into[after.get("split_from")].append(change.key)
    for link in changes.links:
        if link.after is None and LinkType.of(link.label) in SUBJECT_LINKS:
            subjects[link.start].add(link.end)
            subjects[link.end].add(link.start)
    removed = (change.node for change in changes.nodes if change.after is None)
    return {
        node.key: Departure(
            node.text,
            (merged_into[node.key],) if node.key in merged_into else tuple(split_into[node.key]),
            node.key in merged_into,
            epoch(entry.at),
            identity_of_node(node, subjects[node.key]) if node.family is Family.CLAIM else None,
        )
        for node in removed
        if node.family in (Family.ENTITY, Family.CLAIM)
    }
