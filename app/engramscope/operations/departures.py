"""Reads from the journal what steps took out of the graph: merged or split nodes, and earlier wordings."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from engramscope.analysis.returned import Departure, merged_copies
from engramscope.corrections.changes import Changes
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.journal import ENFORCE, ERASE, Entry, Journal, PartialEntry
from engramscope.memory.sameness import SUBJECT_LINKS, identity_of_node
from engramscope.memory.times import epoch
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.operations.load import as_node
from engramscope.operations.undo import changes_of

_MAY_REMOVE_NODES = ("merge_entities", "merge_claims", "split_entity", "batch", ENFORCE)
_MAY_REWORD_CLAIMS = ("move_claim", "split_entity", "batch")
_TEXT_PROPERTIES = ("content", "withheld_content")


class _Step(NamedTuple):
    departures: list[Departure]
    wordings: dict[str, list[str]]
    """Maps the key of each claim that the step reworded to its texts before and after."""


def departures(reader: MemoryReader, journal: Journal | None = None) -> list[Departure]:
    """Lists the nodes that standing steps merged away or split, each with its final successors.

    The engine overwrites a survivor's `merged_from_ids`, so only the journal is sure to know.
    """
    return _final_departures(departures_step_by_step(reader, journal))


def departures_step_by_step(reader: MemoryReader, journal: Journal | None = None) -> list[Departure]:
    """Lists each departure as its own step made it, whatever became of its successors."""
    journal = journal or Journal(reader.entries())
    entries = (e for e in journal.entries if e.action in _MAY_REMOVE_NODES and not journal.is_undone(e))
    return [gone for step in _read_steps(reader, journal, entries) for gone in step.departures]


def former_texts(
    reader: MemoryReader, journal: Journal | None = None, planned: Changes | None = None
) -> dict[str, list[str]]:
    """Returns, by a claim's key, the other wordings that it and the copies merged into it have had.

    These must be hidden wherever the claim's own text is. A `planned` step counts as already written.
    """
    journal = journal or Journal(reader.entries())
    last = _step_of(planned, math.nan) if planned else _Step([], {})
    # The history goes on quoting a wording whose step was undone.
    rewording = (each for each in journal.entries if each.action in _MAY_REWORD_CLAIMS)
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for step in (*_read_steps(reader, journal, rewording), last):
        for key, wordings in step.wordings.items():
            texts[key] += wordings
    departed = _final_departures([*departures_step_by_step(reader, journal), *last.departures])
    for key, copies in merged_copies(departed).items():
        texts[key] += [text for copy in copies for text in (copy.name, *texts.get(copy.key, ()))]
    return dict(texts)


def forgotten_texts_by_key(reader: MemoryReader) -> dict[str, list[str]]:
    """Reads each forgotten claim's text and its former texts, without loading the graph."""
    stored = reader.nodes(reader.having("withheld_content"), ("id", *_TEXT_PROPERTIES))
    forgotten = [node for node in map(as_node, stored) if node.is_forgotten]
    former = former_texts(reader) if forgotten else {}
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for node in forgotten:
        texts[node.key] += [node.text, *former.get(node.key, ())]
    return dict(texts)


def forgotten_texts(reader: MemoryReader) -> list[str]:
    return [text for texts in forgotten_texts_by_key(reader).values() for text in texts]


def _read_steps(reader: MemoryReader, journal: Journal, entries: Iterable[Entry]) -> Iterator[_Step]:
    cached = _steps_read_since(tuple(entry.id for entry in journal.entries if entry.action == ERASE))
    for entry in entries:
        # A tenant's part of an entry has the id of the whole, and must not stand in for it.
        known = {} if isinstance(entry, PartialEntry) else cached
        if entry.id not in known:
            known[entry.id] = _step_of(changes_of(reader, entry), epoch(entry.at))
        yield known[entry.id]


@lru_cache(maxsize=1)
def _steps_read_since(erasures: tuple[str, ...]) -> dict[str, _Step]:
    """Returns the cache of steps by entry id. Only an erasure changes entries, so each starts a new one."""
    return {}


def _final_departures(in_order: Iterable[Departure]) -> list[Departure]:
    """Follows chains, so that a node merged into one that later left names that one's successors."""
    departed: dict[str, Departure] = {}
    succeeded_by: defaultdict[str, set[str]] = defaultdict(set)
    for gone in in_order:
        handed_on = succeeded_by.pop(gone.key, set())
        for earlier_key in handed_on:
            earlier = departed[earlier_key]
            departed[earlier_key] = earlier._replace(
                successors=(*(each for each in earlier.successors if each != gone.key), *gone.successors),
                was_merged=earlier.was_merged and gone.was_merged,
            )
        departed[gone.key] = gone
        for successor in gone.successors:
            succeeded_by[successor] |= {gone.key, *handed_on}
    return list(departed.values())


def _step_of(changes: Changes, at: float) -> _Step:
    return _Step(_departures_in(changes, at), _wordings_in(changes))


def _wordings_in(changes: Changes) -> dict[str, list[str]]:
    found = {}
    for change in changes.nodes:
        sides = change.before or {}, change.after or {}
        texts = {as_text(side.get(name)) for side in sides for name in _TEXT_PROPERTIES} - {""}
        if len(texts) > 1:
            found[change.key] = sorted(texts)
    return found


def _departures_in(changes: Changes, at: float) -> list[Departure]:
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
    return [
        Departure(
            node.key,
            node.text,
            (merged_into[node.key],) if node.key in merged_into else tuple(split_into[node.key]),
            node.key in merged_into,
            at,
            identity_of_node(node, subjects[node.key]) if node.family is Family.CLAIM else None,
        )
        for node in removed
        if node.family in (Family.ENTITY, Family.CLAIM)
    ]
