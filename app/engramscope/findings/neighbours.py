"""Which claims are worth comparing: those of one subject that share their rarer terms.

The work for one claim is bounded, so the whole grows in step with the number of claims, even in one subject.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import scipy  # It loads `sparse` on first use, which takes a fifth of a second.
from numpy.typing import NDArray

from engramscope.findings.finding import ClaimText
from engramscope.memory.columns import Mask, Rows

MOST_SUBJECTS = 6
_RAREST_TERMS = 10
_LONGEST_LIST = 96
"""The claims that hold a commoner term are split into lists of this length, and meet only within one."""
_SHORTLIST = 24
_SMOOTHING = 50
"""Imagined claims that hold none of the terms, so that in a tiny memory all terms weigh about the same."""


class Subjects:
    """The groups within which claims are compared.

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
    def __init__(self, claims: Sequence[ClaimText], terms: Sequence[Sequence[str]]) -> None:
        counts = Counter(chain.from_iterable(terms))
        rarity = np.log((len(claims) + _SMOOTHING) / (np.fromiter(counts.values(), float, len(counts)) + 1))
        self.weights = dict(zip(counts, rarity.tolist(), strict=True))
        self._vectors = _vectors(terms, {term: number for number, term in enumerate(counts)}, rarity)
        self._lists, self._members = _lists(self._vectors, Subjects(claims))

    def nearest(self, places: Rows, count: int) -> Iterator[tuple[int, list[tuple[int, float]]]]:
        """For each of these claims, its nearest others with their cosines, the nearest first."""
        met = (self._lists[places] @ self._members).tocoo()
        asking, other = met.coords
        keep = places[asking] != other
        asking, other, _ = best_of_each(asking[keep], other[keep], met.data[keep], max(count, _SHORTLIST))
        cosines = (self._vectors[places[asking]] * self._vectors[other]).sum(axis=1, dtype=np.float32)
        asking, other, cosines = best_of_each(asking, other, cosines, count)
        bounds = np.searchsorted(asking, np.arange(len(places) + 1)).tolist()
        found = list(zip(other.tolist(), cosines.tolist(), strict=True))
        for at, place in enumerate(places.tolist()):
            yield place, found[bounds[at] : bounds[at + 1]]


def _vectors(
    terms: Sequence[Sequence[str]], numbers: dict[str, int], rarity: NDArray[np.floating]
) -> "scipy.sparse.csr_array":
    lengths = np.fromiter(map(len, terms), np.intp, len(terms))
    columns = np.fromiter(map(numbers.__getitem__, chain.from_iterable(terms)), np.int32, lengths.sum())
    rows = np.repeat(np.arange(len(terms), dtype=np.int32), lengths)
    values = rarity[columns] / np.sqrt(np.bincount(rows, rarity[columns] ** 2, len(terms)))[rows]
    return scipy.sparse.csr_array((values.astype(np.float32), (rows, columns)), (len(terms), len(numbers)))


def best_of_each(
    asking: Rows, other: Rows, scores: NDArray[np.floating], count: int
) -> tuple[Rows, Rows, NDArray[np.floating]]:
    """The entries with the highest scores for each asker, sorted by asker and then by score."""
    order = np.argsort(asking - scores.astype(float) / (2 * scores.max(initial=1)), kind="stable")
    order = order[_ranks(asking[order]) < count]
    return asking[order], other[order], scores[order]


def _ranks(keys: Rows) -> Rows:
    """For sorted keys, how many equal ones come before each."""
    places = np.arange(len(keys), dtype=np.int32)
    is_first = np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)]
    return np.asarray(places - np.maximum.accumulate(np.where(is_first, places, 0)))


def _lists(vectors: "scipy.sparse.csr_array", subjects: Subjects) -> "tuple[scipy.sparse.csr_array, ...]":
    """The lists of claims that share a group and a term: which each claim looks in, and who is on each."""
    member, weight, is_first = _in_list_order(_rarest(vectors)[subjects.members], subjects.groups)
    # Most lists have only one claim, which meets nobody there.
    is_met = ~(is_first & np.append(is_first[1:], True))
    member, weight = member[is_met], weight[is_met]
    claim, group = subjects.members[member], subjects.groups[member]
    # Beside each list is one of only its claims without a subject, in which the rest of a tenant looks.
    column = 2 * (np.cumsum(is_first[is_met], dtype=np.int32) - 1)
    is_loose = subjects.is_loose[claim]
    shape = vectors.shape[0], int(column.max(initial=0)) + 2
    looks = scipy.sparse.csr_array(
        (weight, (claim, column + (subjects.is_everyone[group] & ~is_loose))), shape
    )
    members = scipy.sparse.csr_array((weight, (column, claim)), shape[::-1])
    loose = scipy.sparse.csr_array((weight[is_loose], (column[is_loose] + 1, claim[is_loose])), shape[::-1])
    return looks, members + loose


def _rarest(vectors: "scipy.sparse.csr_array") -> "scipy.sparse.csr_array":
    entries = vectors.tocoo()
    claim, term, weight = best_of_each(entries.row, entries.col, entries.data, _RAREST_TERMS)
    return scipy.sparse.csr_array((weight, (claim, term)), vectors.shape)


def _in_list_order(terms: "scipy.sparse.csr_array", groups: Rows) -> tuple[Rows, NDArray[np.floating], Mask]:
    """For each term of each member of a group: the member, the weight, and whether it starts a list."""
    member = np.repeat(np.arange(len(groups), dtype=np.int32), np.diff(terms.indptr))
    keys = (groups.astype(np.int64) * terms.shape[1])[member] + terms.indices
    order = np.argsort(keys, kind="stable").astype(np.int32)
    keys.sort()
    return member[order], terms.data[order], _ranks(keys) % _LONGEST_LIST == 0
