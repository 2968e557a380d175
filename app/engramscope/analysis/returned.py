"""Finds what an analyst took out of the memory and the agent has stored again."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.search import OtherTexts
from engramscope.memory.columns import Mask
from engramscope.memory.erased import digests_of
from engramscope.memory.graph import Graph
from engramscope.memory.rating import UNJUDGED
from engramscope.memory.records import TAKEN_KEY_SUFFIX
from engramscope.memory.sameness import (
    Identity,
    identity_of_row,
    is_from_origins,
    may_have_happened_again,
    origins_of_claim,
)
from engramscope.memory.text import same_text_key
from engramscope.memory.vocabulary import Family, LinkType

RETURNED = "returned"


class Departure(NamedTuple):
    """An entity or a claim that was merged away or split by a step that has not been undone."""

    key: str
    name: str
    successors: tuple[str, ...]
    was_merged: bool
    left_at: float
    claim: Identity | None = None
    """Only a claim has this identity; for an entity it is None."""


MergedIdentities = Mapping[str, Sequence[Identity]]
"""Maps a survivor's key to the identities of the claims that were merged into it."""


class Return(NamedTuple):
    row: int
    earlier: int
    """This is the row of the retracted statement or of the merge's survivor, or `row` if there is neither."""
    why: str
    is_certain: bool
    """The earlier decision plainly covers this node, so `enforce` may apply it without asking."""


def returns(
    graph: Graph,
    former: Sequence[Departure] = (),
    near: Sequence[tuple[int, int]] = (),
    undone: Collection[str] = (),
    other_texts: OtherTexts | None = None,
) -> list[Return]:
    """Lists the nodes that have come back despite a correction, the certain ones first.

    `near` holds pairs of a live claim and a retracted one in almost the same words. `undone` holds the keys
    of the nodes whose corrections the engine has overwritten.
    """
    entities = _returned_entities(graph, [each for each in former if each.claim is None])
    merged = merged_identities(former)
    statements = (*_returned_copies(graph, merged), *_repeated_statements(graph, merged))
    found = {each.row: each for each in (*statements, *entities)}
    for row, earlier in near:
        if not graph.nodes.is_vouched_for[row] and not _are_told_apart(graph, row, earlier):
            found.setdefault(row, Return(row, earlier, "nearly repeats a retracted claim", False))
    found.update(
        (row, Return(row, row, "has words that were erased", False))
        for row in _with_erased_words(graph, other_texts or OtherTexts())
    )
    dismissals = Dismissals(graph)
    still_open = [each for each in found.values() if not dismissals.covers(RETURNED, graph.keys(each[:2]))]
    for row in graph.rows_of(undone).tolist():
        still_open.append(Return(row, row, "the engine has overwritten its correction", True))
    return sorted(still_open, key=lambda each: (not each.is_certain, graph.key(each.row)))


def merged_copies(former: Iterable[Departure]) -> dict[str, list[Departure]]:
    """Groups the claims that were merged away by the key of their survivor."""
    found = defaultdict(list)
    for each in former:
        if each.claim and each.was_merged:
            found[each.successors[0]].append(each)
    return found


def merged_identities(former: Iterable[Departure]) -> MergedIdentities:
    merged = merged_copies(former)
    return {key: [each.claim for each in copies if each.claim] for key, copies in merged.items()}


def copies_of(
    graph: Graph, rows: Sequence[int], spared: Sequence[int], merged: MergedIdentities
) -> dict[int, list[int]]:
    """Finds the copies to retract with each row: the same claim, from the same origin, no better sourced."""
    may_fall = graph.statements & ~graph.gone & ~graph.nodes.is_vouched_for & ~graph.mask([*rows, *spared])
    saying, dismissals = defaultdict(list), Dismissals(graph)
    for row in np.flatnonzero(may_fall).tolist():
        saying[identity_of_row(graph, row)].append(row)
    # Of many equal claims in one step, the first takes the copies.
    firsts: dict[tuple[Identity, frozenset[str], int], int] = {}
    for row in rows:
        for said in _identities(graph, row, merged) & saying.keys():
            firsts.setdefault((said, origins_of_claim(graph, row), _best_letter(graph, row)), row)
    found: defaultdict[int, list[int]] = defaultdict(list)
    for (said, origins, letter), row in firsts.items():
        found[row] += [
            copy
            for copy in saying[said]
            if is_from_origins(graph, copy, origins)
            and _best_letter(graph, copy) >= letter
            and not _may_be_another_event(graph, copy, graph.nodes.learned[row])
            and not dismissals.covers(RETURNED, graph.keys([copy, row]))
        ]
    return found


def _may_be_another_event(graph: Graph, row: int, since: float) -> bool:
    is_undated = bool(np.isnan(graph.nodes.occurred[row]))
    return is_undated and may_have_happened_again(graph.text(row), graph.nodes.learned[row] - since)


def _best_letter(graph: Graph, row: int) -> int:
    """Returns the best letter among a claim's sources, so that a solid report never falls with a rumour."""
    sources = graph.outgoing(LinkType.SOURCED_FROM)[row] or [row]
    return int(graph.nodes.reliability[sources].min(initial=UNJUDGED))


def _identities(graph: Graph, row: int, merged: MergedIdentities) -> set[Identity]:
    """Returns the identities of a claim and its merged copies. None names a subject that it has left."""
    own, copies = identity_of_row(graph, row), merged.get(graph.key(row), ())
    unmoved = (copy for copy in copies if copy.subjects <= own.subjects)
    return {own, *unmoved, *(copy._replace(subjects=own.subjects) for copy in copies)}


def _repeated_statements(graph: Graph, merged: MergedIdentities) -> Iterator[Return]:
    nodes = graph.nodes
    # A conclusion that merely lost its grounds may be drawn again from others.
    fallen = graph.statements & graph.withdrawn & (graph.is_a(Family.CLAIM) | nodes.is_decided)
    decided = np.flatnonzero(fallen & ~nodes.is_enforced).tolist()
    if not decided:
        return
    earlier_with = defaultdict(list)
    for row in decided:
        earlier_with[same_text_key(graph.text(row))].append(row)
        for copy in merged.get(graph.key(row), ()):
            earlier_with[copy.words].append(row)
    live = graph.statements & ~graph.withdrawn & ~nodes.forgotten
    alike = _identities_with_words(graph, live, earlier_with.keys())
    words = {each.words for each in alike.values()}
    decisions = _Decisions(graph, {row for each in words for row in earlier_with[each]}, merged)
    for row, said in _identities_with_words(graph, fallen & nodes.is_enforced, words).items():
        decisions.also_from[said] |= origins_of_claim(graph, row)
    vouched_for = {said for row, said in alike.items() if nodes.is_vouched_for[row]}
    for row, said in alike.items():
        if not nodes.is_vouched_for[row] and (found := decisions.on(row, said, said in vouched_for)):
            yield found


def _returned_copies(graph: Graph, merged: MergedIdentities) -> Iterator[Return]:
    """Yields the claims that were merged away, and that the engine has stored again under the same key."""
    kept = graph.rows_of(merged).tolist()
    survivors = {copy: row for row in kept if not graph.retired[row] for copy in merged[graph.key(row)]}
    if not survivors:
        return
    live = graph.statements & ~graph.retired
    for row, said in _identities_with_words(graph, live, {copy.words for copy in survivors}).items():
        is_back = survivors.get(said, row) != row and TAKEN_KEY_SUFFIX.search(graph.key(row))
        if is_back and said in _identities(graph, survivors[said], merged):
            yield Return(row, survivors[said], "was merged into another claim", True)


def _identities_with_words(graph: Graph, among: Mask, words: Container[str]) -> dict[int, Identity]:
    rows = np.flatnonzero(among)
    said = zip(rows.tolist(), map(same_text_key, graph.nodes.text[rows].tolist()), strict=True)
    return {row: identity_of_row(graph, row) for row, each in said if each in words}


class _Decisions:
    """Indexes retracted statements by what they say, to find the retraction that covers a new one."""

    def __init__(self, graph: Graph, rows: Iterable[int], merged: MergedIdentities) -> None:
        self._graph = graph
        self._earlier: defaultdict[Identity, dict[object, int]] = defaultdict(dict)
        self._loosely: defaultdict[str, dict[Identity, int]] = defaultdict(dict)
        self.also_from: defaultdict[Identity, frozenset[str]] = defaultdict(frozenset)
        """Retracting another origin's repeat extends the decision to that origin, which is noted here."""
        nodes = graph.nodes
        for row in sorted(rows, key=lambda row: (np.nan_to_num(nodes.retracted[row]), graph.key(row))):
            # Of equal decisions, the earliest covers all that the others do.
            decision = origins_of_claim(graph, row), nodes.is_decided[row], nodes.withheld[row]
            for said in _identities(graph, row, merged):
                self._earlier[said].setdefault(decision, row)
                self._loosely[said.words].setdefault(_loose_identity(graph, row, said), row)

    def on(self, row: int, said: Identity, is_vouched_for: bool) -> Return | None:
        graph, nodes = self._graph, self._graph.nodes
        if said in self._earlier:
            earlier, also_from = self._earlier[said].values(), self.also_from[said]
            repeats = (_repeat(graph, row, each, also_from, is_vouched_for) for each in earlier)
            # An analyst's own decision counts most, and then one that withheld the text.
            return max(
                repeats, key=lambda r: (r.is_certain, nodes.is_decided[r.earlier], nodes.withheld[r.earlier])
            )
        loose = _loose_identity(graph, row, said)
        for other, first in self._loosely[said.words].items():
            if loose.may_be(other):
                return Return(row, first, "has the words of a retracted claim, and may be the same", False)
        return None


def _repeat(graph: Graph, row: int, earlier: int, also_from: frozenset[str], is_vouched_for: bool) -> Return:
    """Says why a claim that is the same as the earlier one is listed, and whether that is certain."""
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
    elif _may_be_another_event(graph, row, nodes.retracted[earlier]):
        why += ", but may have happened again since"
    else:
        is_certain = True
    return Return(row, earlier, why, is_certain)


def _is_stored_after(graph: Graph, row: int, earlier: int) -> bool:
    """Tells whether a claim was stored after the earlier one was retracted.

    An engine may keep no times. The copies that were there fell with the claim, so any other came later.
    """
    stored = graph.nodes.stored
    return bool(stored[row] >= graph.nodes.retracted[earlier] or np.isnan(stored[[row, earlier]]).all())


def _loose_identity(graph: Graph, row: int, said: Identity) -> Identity:
    """Loosens an identity: subjects go by name, as engines duplicate them, and only a stated day counts."""
    names = frozenset(same_text_key(graph.text(each)) for each in graph.rows_of(said.subjects).tolist())
    is_stated = graph.kind(row).is_temporal and graph.nodes.precision[row] != "unknown"
    return said._replace(subjects=names, day=said.day if is_stated else None)


def _are_told_apart(graph: Graph, row: int, earlier: int) -> bool:
    """Tells whether two claims that read alike are about different subjects or different days."""
    own, other = (_loose_identity(graph, each, identity_of_row(graph, each)) for each in (row, earlier))
    if own.words != other.words:
        own = own._replace(words=other.words, subjects=other.subjects)
    return not own.may_be(other)


def _returned_entities(graph: Graph, former: Sequence[Departure]) -> Iterator[Return]:
    nodes, by_name = graph.nodes, {same_text_key(each.name): each for each in former}
    for row in np.flatnonzero(graph.is_a(Family.ENTITY)).tolist() if former else ():
        gone = by_name.get(same_text_key(nodes.text[row]))
        if not gone or not (successors := graph.rows_of(gone.successors).tolist()):
            continue
        if row in successors or nodes.tenant[row] != nodes.tenant[successors[0]]:
            continue
        if not set(gone.successors).isdisjoint(nodes.distinct_from[row]):
            continue
        # A namesake that was there all along may well be somebody else.
        is_new = bool(nodes.learned[row] >= gone.left_at or TAKEN_KEY_SUFFIX.search(graph.key(row)))
        is_certain = gone.was_merged and is_new and graph.kind(row) is graph.kind(successors[0])
        why = f"has the name of a subject that was {'merged away' if gone.was_merged else 'split'}"
        yield Return(row, successors[0], why, is_certain)


def _with_erased_words(graph: Graph, others: OtherTexts) -> list[int]:
    """Finds the nodes with erased words. They stay listed, even if retracted, until they are erased too."""
    if not (erased := digests_of(graph.records)):
        return []
    said = zip(graph.nodes.key.tolist(), graph.nodes.text.tolist(), graph.nodes.tenant.tolist(), strict=True)
    return [
        row
        for row, (key, text, tenant) in enumerate(said)
        if erased.are_in(text, tenant) or any(erased.are_in(each.text, tenant) for each in others.of(key))
    ]
