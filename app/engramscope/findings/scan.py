"""One pass over a memory's claims, which compares only what an earlier pass has not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from engramscope.findings import ranking
from engramscope.findings.comparing import Comparison, compare
from engramscope.findings.finding import LOWEST_SCORE, ClaimText, Finding
from engramscope.findings.moments import Moment, moment_in
from engramscope.findings.neighbours import TermIndex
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


@dataclass
class Compared:
    """What scans have worked out so far, by the marks of wordings. It is all that a later scan needs."""

    examined: set[str] = field(default_factory=set)
    pairs: dict[tuple[str, str], Comparison] = field(default_factory=dict)
    """The lower mark first. Pairs that came to nothing are left out."""


class Scan:
    def __init__(self, claims: Iterable[ClaimText], earlier: Compared | None = None) -> None:
        self.wordings = wordings_of(claims)
        self.by_mark = {wording.mark: wording for wording in self.wordings}
        earlier, present = earlier or Compared(), self.by_mark
        self.compared = Compared(
            earlier.examined & present.keys(),
            {pair: each for pair, each in earlier.pairs.items() if pair[0] in present and pair[1] in present},
        )
        self.sentence = lru_cache(maxsize=20_000)(lambda place: Sentence(self.wordings[place].text))
        self._earlier = earlier.examined
        self._index: TermIndex | None = None
        self._is_news: list[bool] = []

    def index(self, progress: Progress = silent) -> TermIndex:
        if self._index is None:
            terms, is_news = [], []
            for batch in in_batches(self.wordings, "Reading claims", progress):
                for tokens in (tokens_of(spelled_out(wording.text)) for wording in batch):
                    terms.append(terms_in(tokens))
                    is_news.append(may_be_news(tokens))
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
            self.compare(place, other)

    def compare(self, place: int, other: int) -> Comparison:
        if self.wordings[other].mark < self.wordings[place].mark:
            place, other = other, place
        pair = self.wordings[place].mark, self.wordings[other].mark
        found = self.compared.pairs.get(pair)
        found = found or compare(self.sentence(place), self.sentence(other), self.index().weights)
        if found.sameness >= _LEAST_SAMENESS or found.clash.score >= LOWEST_SCORE:
            self.compared.pairs[pair] = found
        return found

    def findings(self, now: float, settled: ranking.Settled = ranking.never_settled) -> list[Finding]:
        """From what has been compared so far."""
        pairs = self.compared.pairs
        simple = chain(
            ranking.copies(self.wordings),
            ranking.near_repeats(self.by_mark, pairs, settled),
            (finding for claim, moment in self._moments for finding in ranking.dated(claim, moment, now)),
        )
        unsettled = (finding for finding in simple if not settled(finding.kind, finding.ids))
        return ranking.ranked(chain(unsettled, ranking.clashes(self.by_mark, pairs, settled)))

    @cached_property
    def _moments(self) -> list[tuple[ClaimText, Moment]]:
        """Only the newest copy, as a claim that has just been said again is not out of date."""
        newest = (wording.claims[-1] for wording in self.wordings)
        return [(claim, moment) for claim in newest if (moment := moment_in(claim.text))]

    def similar(self, key: str, count: int, progress: Progress = silent) -> list[tuple[str, float]]:
        """The claims most like this one, with a likeness from 0 to 1. Another wording appears once."""
        place = self._places.get(key)
        if place is None:
            return []
        own = [(claim.id, 1.0) for claim in self.wordings[place].claims[-count - 1 :] if claim.id != key]
        _, nearest = next(self.index(progress).nearest(np.array([place]), count))
        others = [(self.wordings[other].claims[-1].id, min(cosine, 1.0)) for other, cosine in nearest]
        # Copies may take half of the list, or else they would hide a claim that disagrees.
        others = [each for each in others if each[1] >= _LEAST_COSINE]
        return (own[: max(count // 2, count - len(others))] + others)[:count]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {claim.id: place for place, wording in enumerate(self.wordings) for claim in wording.claims}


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
    for batch in batched(asking, _BATCH):
        for place, nearest in scan.index().nearest(np.array(batch), _NEIGHBOURS_OF_NEWS):
            wording = scan.wordings[place]
            original = next(claim.id for claim in reversed(wording.claims) if claim.id in keys)
            alike = [other for other, _ in nearest if scan.compare(place, other).sameness >= _RETURNED]
            # One retracted heartbeat does not speak for the rest.
            for other in alike if wording.is_routine else [place, *alike]:
                found |= {claim.id: original for claim in scan.wordings[other].claims if claim.id not in keys}
    return list(found.items())
