"""One pass over a memory's claims, which compares only what an earlier pass has not."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from engramscope.findings import meaning, ranking, stances, statuses
from engramscope.findings.comparing import Comparison, compare
from engramscope.findings.finding import LOWEST_SCORE, UNLIKELY, ClaimText, Finding
from engramscope.findings.meaning import Judge, Opinion
from engramscope.findings.moments import Moment, moment_in
from engramscope.findings.neighbours import TermIndex, share_a_group
from engramscope.findings.sentence import Sentence
from engramscope.findings.tokens import may_be_news, spelled_out, terms_in, tokens_of
from engramscope.findings.wordings import wordings_of
from engramscope.memory.progress import Progress, batched, in_batches, silent

_BATCH = 500
_NEIGHBOURS = 3
_NEIGHBOURS_OF_NEWS = 8
"""A denial or a change shares few words with the claim that it overturns, so it looks further."""
_LEAST_COSINE = 0.3
_LEAST_COSINE_OF_NEWS = 0.12
_LEAST_SAMENESS = 0.25
_RETURNED = 0.6
_ONE_END = re.compile(r" (?:lives in|works (?:at|for)|married to|born in) ", re.IGNORECASE)
_FEW_PAIRS = 300
"""Comparing so many takes less time than loading the library that would pick out the likely ones."""
_PAIRS_READ_AT_ONCE = 32


@dataclass
class Compared:
    """What scans have worked out so far, by the marks of wordings. It is all that a later scan needs."""

    examined: set[str] = field(default_factory=set)
    pairs: dict[tuple[str, str], Comparison] = field(default_factory=dict)
    """The lower mark first. Pairs that came to nothing are left out."""
    opinions: dict[tuple[str, str], Opinion] = field(default_factory=dict)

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
        earlier = earlier or Compared()
        self.compared = earlier.only(set(self.by_mark))
        self._sentence = lru_cache(maxsize=20_000)(Sentence)
        self._earlier = earlier.examined
        self._index: TermIndex | None = None
        self._is_news: list[bool] = []

    def index(self, progress: Progress = silent) -> TermIndex:
        if self._index is None:
            terms, is_news = [], []
            for batch in in_batches(self.wordings, "Reading claims", progress):
                for said in (wording.claims[0].said for wording in batch):
                    tokens = tokens_of(spelled_out(said))
                    terms.append(terms_in(tokens))
                    is_news.append(may_be_news(tokens) or any(stances.stance_of(said)))
            self._is_news = is_news
            self._index = TermIndex([wording.claims[0] for wording in self.wordings], terms)
        return self._index

    def steps(self, progress: Progress = silent) -> Iterator[None]:
        """Compare what is new. It pauses whenever `compared` has grown, and may be abandoned there."""
        examined = self.compared.examined
        new = [place for place, wording in enumerate(self.wordings) if wording.mark not in examined]
        for batch in in_batches(new, "Comparing claims", progress, _BATCH):
            self._examine(batch, self.index(progress))
            examined.update(self.wordings[place].mark for place in batch)
            yield

    def _examine(self, places: Sequence[int], index: TermIndex) -> None:
        pairs, is_news = set(), self._is_news
        for place, nearest in index.nearest(np.array(places), _NEIGHBOURS_OF_NEWS):
            for rank, (other, cosine) in enumerate(nearest):
                is_near = rank < _NEIGHBOURS and cosine >= _LEAST_COSINE
                # News that an earlier scan examined will not come looking for this claim.
                has_news = is_news[place] or (is_news[other] and self.wordings[other].mark in self._earlier)
                if is_near or (has_news and cosine >= _LEAST_COSINE_OF_NEWS):
                    pairs.add((min(place, other), max(place, other)))
        for place, other in pairs:
            pair, found = self.compare(place, other)
            if found.sameness >= _LEAST_SAMENESS or found.clash.score >= LOWEST_SCORE:
                self.compared.pairs[pair] = found

    def compare(self, place: int, other: int) -> tuple[tuple[str, str], Comparison]:
        if self.wordings[other].mark < self.wordings[place].mark:
            place, other = other, place
        pair = self.wordings[place].mark, self.wordings[other].mark
        found = self.compared.pairs.get(pair)
        return pair, found or self._compare(self.wordings[place].claims[0], self.wordings[other].claims[0])

    def _compare(self, first: ClaimText, second: ClaimText) -> Comparison:
        if _are_separate_links(first, second):
            return Comparison()
        # Beside a claim with no subject, only the name says whom an observation is about.
        is_bare = bool(first.subjects and second.subjects)
        mine, theirs = (
            self._sentence(each.said, is_observation=each.is_observation or each.is_relation)
            if is_bare
            else self._sentence(each.text)
            for each in (first, second)
        )
        return compare(mine, theirs, self.index().weights)

    def steps_by_meaning(self, judge: Judge, progress: Progress = silent) -> Iterator[None]:
        """Have the model reread the pairs that are listed or nearly so, the likeliest first."""
        pairs, opinions = self.compared.pairs, self.compared.opinions
        promise = {pair: max(each.sameness, each.clash.score) for pair, each in pairs.items()}
        waiting = [pair for pair in pairs if promise[pair] >= UNLIKELY and pair not in opinions]
        waiting.sort(key=lambda pair: -promise[pair])
        for batch in in_batches(waiting, "Reading close pairs", progress, _PAIRS_READ_AT_ONCE):
            texts = [(self.by_mark[first].text, self.by_mark[second].text) for first, second in batch]
            opinions.update(zip(batch, meaning.read(judge, texts), strict=True))
            yield

    def findings(
        self, now: float, settled: ranking.Settled = ranking.never_settled, *, by_meaning: bool = False
    ) -> list[Finding]:
        """From what has been compared so far."""
        pairs = self.compared.pairs
        if by_meaning:
            pairs = pairs | {pair: each.blended(pairs[pair]) for pair, each in self.compared.opinions.items()}
        simple = chain(
            ranking.copies(self.wordings),
            ranking.near_repeats(self.by_mark, pairs, settled),
            (finding for claim, moment in self._moments for finding in ranking.dated(claim, moment, now)),
        )
        unsettled = (finding for finding in simple if not settled(finding.kind, finding.ids))
        return ranking.ranked(chain(unsettled, ranking.clashes(self.by_mark, pairs, self._statuses, settled)))

    @cached_property
    def _statuses(self) -> list[Finding]:
        return list(statuses.overtaken(wording.claims[-1] for wording in self.wordings))

    @cached_property
    def _moments(self) -> list[tuple[ClaimText, Moment]]:
        """Only the newest copy, as a claim that has just been said again is not out of date."""
        newest = (wording.claims[-1] for wording in self.wordings)
        return [(claim, moment) for claim in newest if (moment := moment_in(claim.said))]

    def similar(self, key: str, progress: Progress = silent) -> list[tuple[str, float]]:
        """The claims most like this one, with a likeness from 0 to 1. Another wording appears once."""
        if (place := self.places.get(key)) is None:
            return []
        # Only a few copies, or they would hide a claim that disagrees.
        copies = [claim.id for claim in self.wordings[place].claims[-_NEIGHBOURS - 1 :] if claim.id != key]
        _, nearest = next(self.index(progress).nearest(np.array([place]), _NEIGHBOURS_OF_NEWS))
        return [(each, 1.0) for each in copies[-_NEIGHBOURS:]] + [
            (self.wordings[other].claims[-1].id, min(cosine, 1.0))
            for other, cosine in nearest
            if cosine >= _LEAST_COSINE
        ]

    @cached_property
    def places(self) -> dict[str, int]:
        """For each claim's id, the place of its wording."""
        return {claim.id: place for place, wording in enumerate(self.wordings) for claim in wording.claims}

    def has_all_of(self, other: "Scan") -> bool:
        return other.by_mark.keys() <= self.by_mark.keys() and other.places.keys() <= self.places.keys()


def _are_separate_links(first: ClaimText, second: ClaimText) -> bool:
    """A relation may have many values, and two entities may be related in many ways."""
    relations = [claim for claim in (first, second) if claim.is_relation]
    if all(_ONE_END.search(claim.text) for claim in relations):
        return False
    is_same_way = first.text.partition(" ")[0] == second.text.partition(" ")[0]
    return len(relations) == 1 or first.subjects != second.subjects or not is_same_way


def repeats_of(originals: Sequence[ClaimText], others: Sequence[ClaimText]) -> list[tuple[str, str]]:
    """Each of the other claims that says much the same as one of the originals, and that original."""
    subjects = {(claim.tenant, subject) for claim in originals for subject in claim.subjects or [None]}
    tenants = {claim.tenant for claim in originals}
    vocabulary = {word for claim in originals for word in claim.text.lower().split()}

    def could_repeat(claim: ClaimText) -> bool:
        """A rough test, which spares reading most of a large memory after each retraction."""
        shares_subject = any((claim.tenant, subject) in subjects for subject in (None, *claim.subjects))
        if claim.tenant not in tenants or (claim.subjects and not shares_subject):
            return False
        words = claim.text.lower().split()
        return not claim.text.isascii() or 3 * len(vocabulary.intersection(words)) >= len(set(words))

    near = list(filter(could_repeat, others))
    scan, keys = Scan([*originals, *near] if near else []), {claim.id for claim in originals}
    asking = [place for place, each in enumerate(scan.wordings) if any(c.id in keys for c in each.claims)]
    found: dict[str, str] = {}
    for place, candidates in _candidates(scan, asking):
        wording = scan.wordings[place]
        original = next(claim.id for claim in reversed(wording.claims) if claim.id in keys)
        alike = [other for other in candidates if scan.compare(place, other)[1].sameness >= _RETURNED]
        # One retracted heartbeat does not speak for the rest.
        for other in alike if wording.is_routine else [place, *alike]:
            found |= {claim.id: original for claim in scan.wordings[other].claims if claim.id not in keys}
    return list(found.items())


def _candidates(scan: Scan, asking: list[int]) -> Iterator[tuple[int, list[int]]]:
    """For each of these wordings, the others that are worth comparing with it."""
    claims = [wording.claims[0] for wording in scan.wordings]
    if len(asking) * len(claims) <= _FEW_PAIRS:
        for place in asking:
            grouped = (at for at, claim in enumerate(claims) if share_a_group(claims[place], claim))
            yield place, [at for at in grouped if at != place]
        return
    for batch in batched(asking, _BATCH):
        for place, nearest in scan.index().nearest(np.array(batch), _NEIGHBOURS_OF_NEWS):
            yield place, [other for other, _ in nearest]
