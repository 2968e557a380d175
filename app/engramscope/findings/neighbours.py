"""Picks the claims that are worth comparing: those of one subject that share their rarer terms.

The work for one claim is bounded, so the whole grows in step with the number of claims, even in one subject.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from engramscope.findings.finding import ClaimText
from engramscope.memory.adjacency import Adjacency
from engramscope.memory.columns import Mask, Rows

MOST_SUBJECTS = 6
_RAREST_TERMS = 10
_LONGEST_LIST = 96
"""The claims that hold a commoner term are split into lists of this length, and meet only within one."""
_SHORTLIST = 24
_SMOOTHING = 50
"""This many imagined claims hold no term, so that in a tiny memory all terms weigh about the same."""


class Subjects:
    """Sorts claims into the groups within which they are compared.

    A claim is in the group of each of its subjects. Where a tenant has claims without a subject, all its
    claims form one more group, in which a pair counts if either has none.
    """

    def __init__(self, claims: Sequence[ClaimText]) -> None:
        self.is_loose = np.array([not claim.subjects for claim in claims], bool)
        loose_tenants = {claim.tenant for claim in claims if not claim.subjects}
        numbers: dict[tuple[str, str | None], int] = {}
        members, groups = [], []
        for place, claim in enumerate(claims):
            everyone = [None] if claim.tenant in loose_tenants else []
            for subject in (*claim.subjects[:MOST_SUBJECTS], *everyone):
                members.append(place)
                groups.append(numbers.setdefault((claim.tenant, subject), len(numbers)))
        self.members, self.groups = np.array(members, np.int32), np.array(groups, np.int32)
        self.is_everyone = np.array([subject is None for _, subject in numbers], bool)


class TermIndex:
    """Finds each claim's nearest others. It avoids scipy.sparse, whose import takes a tenth of a launch."""

    def __init__(self, claims: Sequence[ClaimText], terms: Iterable[Sequence[str]]) -> None:
        numbers: dict[str, int] = {}
        held = ((at, numbers.setdefault(term, len(numbers))) for at, own in enumerate(terms) for term in own)
        claim, term = np.fromiter(chain.from_iterable(held), np.int32).reshape(-1, 2).T
        rarity = np.log((len(claims) + _SMOOTHING) / (np.bincount(term) + 1))
        self.weights = dict(zip(numbers, rarity.tolist(), strict=True))
        self._terms, self._worth = Adjacency(len(claims), claim, term), rarity**2
        self._lengths = np.sqrt(np.bincount(claim, self._worth[term], len(claims)))
        rarest = Adjacency(len(claims), *_best_of_each(claim, term, rarity[term], _RAREST_TERMS)[:2])
        self._make_lists(rarest, Subjects(claims))

    def _make_lists(self, rarest: Adjacency, subjects: Subjects) -> None:
        """Builds a list of the claims that share each group and term, and notes where each claim looks."""
        member, term = rarest.pairs(subjects.members)
        order, is_first = _in_lists(subjects.groups[member] * np.int64(len(self._worth)) + term)
        member, term = member[order], term[order]
        claim, group = subjects.members[member], subjects.groups[member]
        # Each list has a twin with only its subjectless claims, in which the tenant's other claims look.
        number, is_loose = 2 * (np.cumsum(is_first, dtype=np.int32) - 1), subjects.is_loose[claim]
        self._list_worth = np.repeat(self._worth[term[is_first]], 2)
        self._looks_in = Adjacency(
            len(self._lengths), claim, number + (subjects.is_everyone[group] & ~is_loose)
        )
        self._on_list = Adjacency(
            len(self._list_worth), np.append(number, number[is_loose] + 1), np.append(claim, claim[is_loose])
        )

    def nearest(self, places: Rows, count: int) -> Iterator[tuple[int, list[tuple[int, float]]]]:
        """Yields each of these claims with its nearest others and their cosines, the nearest first."""
        asking, other = self._shortlist(places, max(count, _SHORTLIST))
        asking, other, cosines = _best_of_each(asking, other, self._cosines(places, asking, other), count)
        bounds = np.searchsorted(asking, np.arange(len(places) + 1)).tolist()
        found = list(zip(other.tolist(), cosines.tolist(), strict=True))
        for at, place in enumerate(places.tolist()):
            yield place, found[bounds[at] : bounds[at + 1]]

    def _shortlist(self, places: Rows, count: int) -> tuple[Rows, Rows]:
        """Pairs each index into `places` with the `count` claims that share the rarest lists with it."""
        asking, lists = self._looks_in.pairs(places)
        look, other = self._on_list.pairs(lists)
        # Packing the three values into one number and sorting that is several times quicker than argsort.
        size, looks = np.int64(len(self._lengths)), max(1, len(lists))
        pairs, look = np.divmod(np.sort((asking[look] * size + other) * looks + look), looks)
        firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
        asking, other = np.divmod(pairs[firsts], size)
        scores = np.add.reduceat(self._list_worth[lists][look], firsts) / self._lengths[other]
        keep = places[asking] != other
        return _best_of_each(asking[keep], other[keep], scores[keep], count)[:2]

    def _cosines(self, places: Rows, asking: Rows, other: Rows) -> NDArray[np.floating]:
        (asker, own_term), (pair, term) = self._terms.pairs(places), self._terms.pairs(other)
        own, theirs = asker * np.int64(len(self._worth)) + own_term, asking[pair] * len(self._worth) + term
        is_shared = np.isin(theirs, own)
        shared = np.bincount(pair[is_shared], self._worth[term[is_shared]], len(other))
        return np.asarray(shared / (self._lengths[places[asking]] * self._lengths[other]))


def _in_lists(keys: Rows) -> tuple[Rows, Mask]:
    """Returns an order that puts equal keys in lists, and marks each list's start. Sorts `keys` in place."""
    order = np.argsort(keys, kind="stable").astype(np.int32)
    keys.sort()
    is_first = _ranks(keys) % _LONGEST_LIST == 0
    # Most lists have only one claim, which meets nobody there.
    is_met = ~(is_first & np.append(is_first[1:], True))
    return order[is_met], is_first[is_met]


def _best_of_each(
    asking: Rows, other: Rows, scores: NDArray[np.floating], count: int
) -> tuple[Rows, Rows, NDArray[np.floating]]:
    """Keeps the `count` entries with the highest scores for each asker, sorted by asker and then score."""
    order = np.argsort(asking - scores.astype(float) / (2 * scores.max(initial=1)), kind="stable")
    order = order[_ranks(asking[order]) < count]
    return asking[order], other[order], scores[order]


def _ranks(keys: Rows) -> Rows:
    """Counts, for each of these sorted keys, the equal ones before it."""
    places = np.arange(len(keys), dtype=np.int32)
    is_first = np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)]
    return np.asarray(places - np.maximum.accumulate(np.where(is_first, places, 0)))
