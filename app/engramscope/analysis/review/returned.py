"""What an analyst took out of the memory, and the agent has stored again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.memory.graph import Graph
from engramscope.memory.rating import UNJUDGED
from engramscope.memory.records import TAKEN_KEY_SUFFIX
from engramscope.memory.sameness import Identity, identity_of_row, is_from_origins, origins_of_claim
from engramscope.memory.text import same_text_key
from engramscope.memory.vocabulary import Family, LinkType

RETURNED = "returned"


class FormerEntity(NamedTuple):
    """An entity or a claim that a step, which still stands, merged away or split."""

    name: str
    successors: tuple[str, ...]
    was_merged: bool
    left_at: float
    claim: Identity | None = None
    """What it said, if it was a claim."""


MergedCopies = Mapping[str, Sequence[Identity]]
"""What the claims said that were merged into each survivor."""


class Return(NamedTuple):
    row: int
    earlier: int
    """The retracted statement, or the entity that took the former one's place."""
    why: str
    is_certain: bool
    """Whether the earlier decision plainly covers it, so that `enforce` may apply that unasked."""


def returns(
    graph: Graph, former: Sequence[FormerEntity] = (), near: Sequence[tuple[int, int]] = ()
) -> list[Return]:
    """`near` are pairs of a live claim and a retracted one in almost the same words."""
    entities = _entities(graph, [each for each in former if each.claim is None])
    found = {each.row: each for each in (*_statements(graph, merged_copies(former)), *entities)}
    for row, earlier in near:
        if not graph.nodes.is_vouched_for[row] and not _are_told_apart(graph, row, earlier):
            found.setdefault(row, Return(row, earlier, "nearly repeats a retracted claim", False))
    dismissals = Dismissals(graph)
    still_open = (each for each in found.values() if not dismissals.covers(RETURNED, graph.keys(each[:2])))
    return sorted(still_open, key=lambda each: (not each.is_certain, graph.key(each.row)))


def merged_copies(former: Iterable[FormerEntity]) -> MergedCopies:
    found = defaultdict(list)
    for each in former:
        if each.claim and each.was_merged:
            found[each.successors[0]].append(each.claim)
    return found


def copies_of(
    graph: Graph, rows: Sequence[int], spared: Sequence[int], merged: MergedCopies
) -> dict[int, list[int]]:
    """What falls with each statement: the same claim from the same origin, unless it has more behind it."""
    may_fall = graph.statements & ~graph.gone & ~graph.nodes.is_vouched_for & ~graph.mask([*rows, *spared])
    saying, dismissals = defaultdict(list), Dismissals(graph)
    for row in np.flatnonzero(may_fall).tolist():
        saying[identity_of_row(graph, row)].append(row)
    # Of many equal claims in one step, the first takes the copies.
    firsts: dict[tuple[Identity, frozenset[str], int], int] = {}
    for row in rows:
        for said in _identities(graph, row, merged) & saying.keys():
            firsts.setdefault((said, origins_of_claim(graph, row), _best_letter(graph, row)), row)
    found = defaultdict(list)
    for (said, origins, letter), row in firsts.items():
        found[row] += [
            copy
            for copy in saying[said]
            if is_from_origins(graph, copy, origins)
            and _best_letter(graph, copy) >= letter
            and not dismissals.covers(RETURNED, graph.keys([copy, row]))
        ]
    return found


def _best_letter(graph: Graph, row: int) -> int:
    """One agent may bring both a rumour and a record, and the record must not fall with the rumour."""
    sources = graph.outgoing(LinkType.SOURCED_FROM)[row] or [row]
    return int(graph.nodes.reliability[sources].min(initial=UNJUDGED))


def _identities(graph: Graph, row: int, merged: MergedCopies) -> set[Identity]:
    """A claim also stands for the words of the copies that were merged into it."""
    own, copies = identity_of_row(graph, row), merged.get(graph.key(row), ())
    return {own, *copies, *(copy._replace(subjects=own.subjects) for copy in copies)}


def _statements(graph: Graph, merged: MergedCopies) -> Iterator[Return]:
    nodes, is_claim = graph.nodes, graph.is_a(Family.CLAIM)
    # A conclusion that merely lost its grounds may be drawn again from others.
    fallen = graph.statements & graph.withdrawn & ~nodes.is_enforced & (is_claim | nodes.is_decided)
    earlier_with: defaultdict[str, set[int]] = defaultdict(set)
    for row in np.flatnonzero(fallen).tolist():
        for words in {
            same_text_key(graph.text(row)),
            *(each.words for each in merged.get(graph.key(row), ())),
        }:
            earlier_with[words].add(row)
    if not earlier_with:
        return
    live = np.flatnonzero(graph.statements & ~graph.withdrawn & ~nodes.forgotten)
    said = zip(live.tolist(), map(same_text_key, nodes.text[live].tolist()), strict=True)
    alike = {row: identity_of_row(graph, row) for row, words in said if words in earlier_with}
    vouched_for = {each for row, each in alike.items() if nodes.is_vouched_for[row]}
    earlier_as, weighed = (
        defaultdict(list),
        {row for each in alike.values() for row in earlier_with[each.words]},
    )
    for row in sorted(weighed, key=graph.key):
        for each in _identities(graph, row, merged):
            earlier_as[each].append(row)
    # An analyst who retracts another origin's repeat has decided about that origin too.
    also_from: defaultdict[Identity, frozenset[str]] = defaultdict(frozenset)
    for row in np.flatnonzero(graph.withdrawn & nodes.is_enforced).tolist() if alike else ():
        also_from[identity_of_row(graph, row)] |= origins_of_claim(graph, row)
    loosely = defaultdict(list)
    for each, rows in earlier_as.items():
        loosely[each.words].append((_loosely(graph, rows[-1], each), rows[-1]))
    for row, own in alike.items():
        if nodes.is_vouched_for[row]:
            continue
        if own in earlier_as:
            repeats = (
                _repeat(graph, row, earlier, also_from[own], own in vouched_for)
                for earlier in earlier_as[own]
            )
            # An analyst's own decision counts most, and then one that withheld the text.
            yield max(
                repeats, key=lambda r: (r.is_certain, nodes.is_decided[r.earlier], nodes.withheld[r.earlier])
            )
            continue
        loose = _loosely(graph, row, own)
        if (earlier := next((at for each, at in loosely[own.words] if loose.may_be(each)), None)) is not None:
            yield Return(row, earlier, "has the words of a retracted claim, and may be the same", False)


def _repeat(graph: Graph, row: int, earlier: int, also_from: frozenset[str], is_vouched_for: bool) -> Return:
    """The row is the same claim as the earlier one."""
    nodes, why, is_certain = graph.nodes, "repeats a retracted claim", False
    origins = origins_of_claim(graph, earlier)
    if is_vouched_for:
        why += ", and a reinstated one"
    elif not nodes.is_decided[earlier]:
        if graph.withdrawn[graph.outgoing(LinkType.SOURCED_FROM)[earlier]].any():
            why = "repeats a claim from a retracted source"
    elif not any(is_from_origins(graph, row, each) for each in (origins, origins | also_from)):
        why += ", from another origin"
    elif not _is_stored_after(graph, row, earlier):
        why = "was already there when the same claim was retracted"
    else:
        is_certain = True
    return Return(row, earlier, why, is_certain)


def _is_stored_after(graph: Graph, row: int, earlier: int) -> bool:
    """An engine may keep no times. The copies of its day fell with the claim, so any other came later."""
    stored = graph.nodes.stored
    return bool(stored[row] >= graph.nodes.retracted[earlier] or np.isnan(stored[[row, earlier]]).all())


def _loosely(graph: Graph, row: int, said: Identity) -> Identity:
    """With names for subjects, as engines make an entity twice, and with a day only if one was stated."""
    names = frozenset(same_text_key(graph.text(each)) for each in graph.rows_of(said.subjects).tolist())
    is_stated = graph.kind(row).is_temporal and graph.nodes.precision[row] != "unknown"
    return said._replace(subjects=names, day=said.day if is_stated else None)


def _are_told_apart(graph: Graph, row: int, earlier: int) -> bool:
    """Whether two claims that read alike are about other subjects, or about other days."""
    own, other = (_loosely(graph, each, identity_of_row(graph, each)) for each in (row, earlier))
    if own.words != other.words:
        own = own._replace(words=other.words, subjects=other.subjects)
    return not own.may_be(other)


def _entities(graph: Graph, former: Sequence[FormerEntity]) -> Iterator[Return]:
    nodes, by_name = graph.nodes, {same_text_key(each.name): each for each in former}
    for row in np.flatnonzero(graph.is_a(Family.ENTITY)).tolist() if former else ():
        gone = by_name.get(same_text_key(nodes.text[row]))
        successors = graph.rows_of(gone.successors).tolist() if gone else []
        if (
            not gone
            or not successors
            or row in successors
            or nodes.tenant[row] != nodes.tenant[successors[0]]
        ):
            continue
        if not set(gone.successors).isdisjoint(nodes.distinct_from[row]):
            continue
        # A namesake that was there all along may well be somebody else.
        is_new = bool(nodes.learned[row] >= gone.left_at or TAKEN_KEY_SUFFIX.search(graph.key(row)))
        is_certain = gone.was_merged and is_new and graph.kind(row) is graph.kind(successors[0])
        why = f"has the name of an entity that was {'merged away' if gone.was_merged else 'split'}"
        yield Return(row, successors[0], why, is_certain)
