"""Measures what two claims' words have in common, and whether they speak of the same thing."""

import math
from collections.abc import Iterable, Mapping

from engramscope.findings import lexicon
from engramscope.findings.amounts import Amount, Measure
from engramscope.findings.finding import DOUBTFUL, LIKELY, UNLIKELY, UNSURE
from engramscope.findings.sentence import Sentence


class Pair:
    def __init__(self, first: Sentence, second: Sentence, weights: Mapping[str, float]) -> None:
        self.first, self.second, self._weights = first, second, weights
        self.shared = first.terms & second.terms
        self.own = first.terms - self.shared, second.terms - self.shared
        self.unmatched = _unmatched(first, second), _unmatched(second, first)
        self.rival_amounts = [
            (mine, theirs)
            for mine in self.unmatched[0]
            for theirs in self.unmatched[1]
            if mine.measure is theirs.measure
        ]
        self.same_denial = (first.denial is None) == (second.denial is None)
        self.same_subject, self.same_footing = self._same_subject(), self._same_footing()
        # A date and another number that both differ are two readings, taken at two times.
        are_days = {mine.measure in (Measure.DATE, Measure.WEEKDAY) for mine, _ in self.rival_amounts}
        self.same_occasion = UNLIKELY if len(are_days) == 2 else 1.0

    def weigh(self, terms: Iterable[str]) -> float:
        # fsum is exact, so a score does not depend on the order of a set, which differs in each process.
        return math.fsum(self._weights.get(term, 1.0) for term in terms)

    def weigh_rare(self, terms: Iterable[str]) -> float:
        """Sums the squares of the weights, so that rare words decide."""
        return math.fsum(self._weights.get(term, 1.0) ** 2 for term in terms)

    def overlap(self, without: frozenset[str] = frozenset()) -> float:
        """Returns the weighted cosine of the claims' terms, ignoring unshared terms that are in `without`."""
        shared = self.weigh(self.shared)
        if not shared:
            return 0.0
        mine, theirs = (shared + self.weigh(own - without) for own in self.own)
        return shared / math.sqrt(mine * theirs)

    def share(self, terms: frozenset[str], within: frozenset[str]) -> float:
        return self.weigh(terms & within) / (self.weigh(terms) or 1)

    def _same_subject(self) -> float:
        first, second = self.first, self.second
        if any(first.is_label(a) and second.is_label(b) for a, b in self.rival_amounts):
            return 0.0
        mine, theirs = first.subject & self.own[0], second.subject & self.own[1]
        if mine and theirs:
            are_named = mine & first.names and theirs & second.names and first.verb and second.verb
            return UNLIKELY if are_named else UNSURE
        if first.subject and second.subject and first.subject.isdisjoint(second.subject):
            # "Ann owes Bo" and "Bo owes Ann" have all their words in common.
            verb = first.word(first.verb)
            is_same_verb = verb == second.word(second.verb) and verb not in lexicon.COPULAS
            return UNLIKELY if is_same_verb and (verb or first.subject <= second.names) else LIKELY
        return 1.0

    def _same_footing(self) -> float:
        """Returns a low factor if a subject has more words ("Ann's brother"), or only one claim is a plan."""
        first, second = self.first, self.second
        extra = (first.subject & self.own[0] | second.subject & self.own[1]) - lexicon.SAME_THING
        return (UNSURE if extra else 1) * (1 if first.is_intention == second.is_intention else DOUBTFUL)

    def turns_on_small_words(self) -> bool:
        """Says whether the claims differ as in "with"/"without", "was"/"is" or "A to B"/"B to A"."""
        mine, theirs = set(self.first.words), set(self.second.words)
        is_contrast = any(
            words & mine and words & theirs and words <= mine ^ theirs for words in lexicon.CONTRASTS
        )
        return is_contrast or not lexicon.QUALIFIERS.isdisjoint(mine ^ theirs) or self._swap_roles()

    def _swap_roles(self) -> bool:
        mine, theirs = self.first.roles, self.second.roles
        moves = {(mine[term], theirs[term]) for term in mine.keys() & theirs.keys()}
        return any(old != new and (new, old) in moves for old, new in moves)

    def same_setting(self, without: frozenset[str] = frozenset()) -> float:
        """Returns a low factor if each claim has its own name: 4th in Ireland agrees with 11th in Peru."""
        mine, theirs = self.own[0] & self.first.names, self.own[1] & self.second.names
        return DOUBTFUL if mine - without and theirs - without else 1.0


def _unmatched(sentence: Sentence, other: Sentence) -> list[Amount]:
    return [
        mine
        for mine in sentence.amounts
        if not any(mine.measure is theirs.measure and mine.allows(theirs) for theirs in other.amounts)
    ]
