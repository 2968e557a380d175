"""Scans a memory's claims, and compares only what an earlier scan has not."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, starmap

import numpy as np

from engramscope.findings import ranking, statuses
from engramscope.findings.comparing import Comparison, compare
from engramscope.findings.finding import CUT_OFF, LOWEST_SCORE, UNSURE, ClaimText, Finding
from engramscope.findings.moments import Moment, moment_in
from engramscope.findings.neighbours import TermIndex
from engramscope.findings.sentence import Sentence
from engramscope.findings.tokens import terms_in
from engramscope.findings.wordings import wordings_of
from engramscope.memory.progress import Progress, batched, in_batches, silent

_BATCH = 500
_NEIGHBOURS, _MOST_SIMILAR = 3, 8
"""A scan compares a claim with _NEIGHBOURS of its nearest, and a look-up of one claim with _MOST_SIMILAR."""
_LEAST_COMPARED, _LEAST_SIMILAR = 0.18, 0.3
"""These are cosines. A denial or a change shares few words with the claim that it overturns."""
_LEAST_SAMENESS = 0.25
_RETURNED = 0.6
_ONE_VALUE_RELATION = re.compile(r" (?:lives in|works (?:at|for)|married to|born in) ", re.IGNORECASE)
_PAIRS_READ_AT_ONCE = 32
Judge = Callable[[Sequence[tuple[str, str]]], Iterable[float]]
"""A judge is a model that says, for each pair of texts, how surely one of them follows from the other."""


@dataclass
class Compared:
    """Holds what scans have worked out so far, by the marks of wordings. A later scan needs nothing else."""

    examined: set[str] = field(default_factory=set)
    pairs: dict[tuple[str, str], Comparison] = field(default_factory=dict)
    """Each pair has the lower mark first. Pairs that neither repeat nor clash are left out."""
    opinions: dict[tuple[str, str], float] = field(default_factory=dict)

    def only(self, marks: Set[str]) -> "Compared":
        return Compared(
            self.examined & marks,
            {pair: each for pair, each in self.pairs.items() if pair[0] in marks and pair[1] in marks},
            {pair: each for pair, each in self.opinions.items() if pair[0] in marks and pair[1] in marks},
        )


class Scan:
    def __init__(self, claims: Iterable[ClaimText], earlier: Compared | None = None) -> None:
        self.wordings = wordings_of(claims)
        self.by_mark = {wording.mark: wording for wording in self.wordings}
        self.compared = (earlier or Compared()).only(set(self.by_mark))
        self._sentence = lru_cache(maxsize=10_000)(Sentence)
        self._index: TermIndex | None = None

    def index(self, progress: Progress = silent) -> TermIndex:
        if self._index is None:
            claims = [wording.claims[0] for wording in self.wordings]
            reading = chain.from_iterable(in_batches(claims, "Reading claims", progress))
            self._index = TermIndex(claims, (terms_in(claim.said) for claim in reading))
        return self._index

    def steps(self, progress: Progress = silent) -> Iterator[None]:
        """Compares what is new. It yields whenever `compared` has grown, and may be abandoned there."""
        examined = self.compared.examined
        new = [place for place, wording in enumerate(self.wordings) if wording.mark not in examined]
        for batch in in_batches(new, "Comparing claims", progress, _BATCH):
            pairs = {
                (min(place, other), max(place, other))
                for place, nearest in self.index(progress).nearest(np.array(batch), _NEIGHBOURS)
                for other, cosine in nearest
                if cosine >= _LEAST_COMPARED
            }
            for pair, found in starmap(self.compare, pairs):
                if found.sameness >= _LEAST_SAMENESS or found.clash.score >= LOWEST_SCORE:
                    self.compared.pairs[pair] = found
            examined.update(self.wordings[place].mark for place in batch)
            yield

    def compare(self, place: int, other: int) -> tuple[tuple[str, str], Comparison]:
        if self.wordings[other].mark < self.wordings[place].mark:
            place, other = other, place
        pair = self.wordings[place].mark, self.wordings[other].mark
        first, second = self.wordings[place].claims[0], self.wordings[other].claims[0]
        if pair in self.compared.pairs or _are_separate_links(first, second):
            return pair, self.compared.pairs.get(pair, Comparison())
        # Beside a claim with no subject, only the name says whom an observation is about.
        is_bare = bool(first.subjects and second.subjects)
        mine, theirs = (
            self._sentence(each.said, is_observation=each.is_observation or each.is_relation)
            if is_bare
            else self._sentence(each.text)
            for each in (first, second)
        )
        return pair, compare(mine, theirs, self.index().weights)

    def steps_by_meaning(self, judge: Judge, progress: Progress = silent) -> Iterator[None]:
        """Has a model reread the listed repeats. It finds too many pairs alike, so it may not add any."""
        pairs, opinions = self.compared.pairs, self.compared.opinions
        waiting = [pair for pair in pairs if pairs[pair].sameness >= CUT_OFF and pair not in opinions]
        for batch in in_batches(waiting, "Reading close pairs", progress, _PAIRS_READ_AT_ONCE):
            claims = ((self.by_mark[one].claims[0], self.by_mark[other].claims[0]) for one, other in batch)
            opinions.update(zip(batch, judge([(one.said, other.said) for one, other in claims]), strict=True))
            yield

    def findings(
        self, now: float, settled: ranking.Settled = lambda kind, ids: False, *, by_meaning: bool = False
    ) -> list[Finding]:
        pairs, opinions = self.compared.pairs, self.compared.opinions
        disputed = {pair for pair in opinions if by_meaning and opinions[pair] < CUT_OFF}
        sameness = {pair: each.sameness * (UNSURE if pair in disputed else 1) for pair, each in pairs.items()}
        simple = chain(
            ranking.copies(self.wordings),
            ranking.near_repeats(self.by_mark, sameness, settled),
            (finding for claim, moment in self.moments for finding in ranking.dated(claim, moment, now)),
        )
        unsettled = (finding for finding in simple if not settled(finding.kind, finding.ids))
        return ranking.ranked(chain(unsettled, ranking.clashes(self.by_mark, pairs, self._statuses, settled)))

    @cached_property
    def _statuses(self) -> list[Finding]:
        return list(statuses.overtaken(wording.claims[-1] for wording in self.wordings))

    @cached_property
    def moments(self) -> list[tuple[ClaimText, Moment]]:
        """Lists the claims worded for one moment. Only the newest copy counts, as it may still be fresh."""
        newest = (wording.claims[-1] for wording in self.wordings)
        return [(claim, moment) for claim in newest if (moment := moment_in(claim.said))]

    def similar(self, key: str, progress: Progress = silent) -> list[tuple[str, float]]:
        """Returns the claims most like this one, with a likeness from 0 to 1. Other wordings appear once."""
        if (place := self.places.get(key)) is None:
            return []
        # Only a few copies are listed, or they would hide a claim that disagrees.
        copies = [claim.id for claim in self.wordings[place].claims[-_NEIGHBOURS - 1 :] if claim.id != key]
        _, nearest = next(self.index(progress).nearest(np.array([place]), _MOST_SIMILAR))
        return [(each, 1.0) for each in copies[-_NEIGHBOURS:]] + [
            (self.wordings[other].claims[-1].id, min(cosine, 1.0))
            for other, cosine in nearest
            if cosine >= _LEAST_SIMILAR
        ]

    @cached_property
    def places(self) -> dict[str, int]:
        return {claim.id: place for place, wording in enumerate(self.wordings) for claim in wording.claims}

    def has_all_of(self, other: "Scan") -> bool:
        return other.by_mark.keys() <= self.by_mark.keys() and other.places.keys() <= self.places.keys()


def _are_separate_links(first: ClaimText, second: ClaimText) -> bool:
    """Says whether a relation rules out comparing the two claims, as most relations take many values."""
    relations = [claim for claim in (first, second) if claim.is_relation]
    if all(_ONE_VALUE_RELATION.search(claim.text) for claim in relations):
        return False
    is_same_way = first.text.partition(" ")[0] == second.text.partition(" ")[0]
    return len(relations) == 1 or first.subjects != second.subjects or not is_same_way


def repeats_of(originals: Sequence[ClaimText], others: Sequence[ClaimText]) -> list[tuple[str, str]]:
    """Pairs the id of each of `others` that says much the same as an original with that original's id."""
    subjects = {(claim.tenant, subject) for claim in originals for subject in claim.subjects or [None]}
    tenants = {claim.tenant for claim in originals}
    vocabulary = {word for claim in originals for word in claim.text.lower().split()}

    def could_repeat(claim: ClaimText) -> bool:
        """Tests roughly, which spares reading most of a large memory after each retraction."""
        shares_subject = any((claim.tenant, subject) in subjects for subject in (None, *claim.subjects))
        if claim.tenant not in tenants or (claim.subjects and not shares_subject):
            return False
        words = claim.text.lower().split()
        return not claim.text.isascii() or 3 * len(vocabulary.intersection(words)) >= len(set(words))

    if not (near := list(filter(could_repeat, others))):
        return []
    scan, keys = Scan([*originals, *near]), {claim.id for claim in originals}
    asking = [place for place, each in enumerate(scan.wordings) if any(c.id in keys for c in each.claims)]
    batches = (scan.index().nearest(np.array(each), _MOST_SIMILAR) for each in batched(asking, _BATCH))
    found: dict[str, str] = {}
    for place, nearest in chain.from_iterable(batches):
        wording = scan.wordings[place]
        original = next(claim.id for claim in reversed(wording.claims) if claim.id in keys)
        alike = [other for other, _ in nearest if scan.compare(place, other)[1].sameness >= _RETURNED]
        # Retracting one line of a log, such as a heartbeat, says nothing about its other lines.
        for other in alike if wording.is_routine else [place, *alike]:
            found |= {claim.id: original for claim in scan.wordings[other].claims if claim.id not in keys}
    return list(found.items())
