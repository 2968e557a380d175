"""Comparing the words of two claims: do they say the same, or can only one of them hold?

Each signal scores how much of the two claims is alike, times how telling their difference is. The factors
were set by reading findings; docs/findings.md says how well they do.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from engramscope.findings import lexicon
from engramscope.findings.amounts import Amount, Measure
from engramscope.findings.sentence import Sentence
from engramscope.memory.wording import quoted


class Order(StrEnum):
    """What the wording says of the two claims' order in time."""

    FIRST_IS_NEWER = "first"
    SECOND_IS_NEWER = "second"
    BY_DATE = "dates"
    """The value can change, so claims of different dates are a change."""
    TIMELESS = "timeless"
    """Both speak of the past, so their dates excuse nothing."""


class Clash(NamedTuple):
    score: float = 0.0
    reason: str = ""
    order: Order = Order.BY_DATE


class Comparison(NamedTuple):
    sameness: float
    clash: Clash
    kinship: float
    """How likely it is that both speak of the same thing, whatever they say of it."""


def compare(first: Sentence, second: Sentence, weights: Mapping[str, float]) -> Comparison:
    return _Pair(first, second, weights).comparison()


class _Gap(NamedTuple):
    """A run of words that the other claim lacks."""

    start: int
    end: int
    terms: frozenset[str]


class _Pair:
    def __init__(self, first: Sentence, second: Sentence, weights: Mapping[str, float]) -> None:
        self.first, self.second, self._weights = first, second, weights
        self.shared = first.terms & second.terms
        self.shared_weight = self.weigh(self.shared)
        self.own = first.terms - self.shared, second.terms - self.shared
        self.unmatched = _unmatched(first, second), _unmatched(second, first)
        self.rival_amounts = [
            (mine, theirs)
            for mine in self.unmatched[0]
            for theirs in self.unmatched[1]
            if mine.measure is theirs.measure
        ]
        self.same_denial = (first.denial is None) == (second.denial is None)

    def weigh(self, terms: Iterable[str]) -> float:
        return sum(map(self._weights.__getitem__, terms))

    def overlap(self, without: frozenset[str] = frozenset()) -> float:
        """The cosine of the two claims' terms, by weight."""
        shared = self.shared_weight
        if not shared:
            return 0.0
        mine, theirs = (shared + self.weigh(own - without) for own in self.own)
        return shared / math.sqrt(mine * theirs)

    def comparison(self) -> Comparison:
        subject = self._same_subject()
        if not self.shared or not subject:
            return Comparison(0, Clash(), 0)
        swaps = [*self._amounts(), *self._rivals(), *self._values()] if self.same_denial else []
        clashes = [
            *swaps,
            *self._denial(self.first, self.second, Order.FIRST_IS_NEWER),
            *self._denial(self.second, self.first, Order.SECOND_IS_NEWER),
            *self._update(self.first, self.second, Order.FIRST_IS_NEWER),
            *self._update(self.second, self.first, Order.SECOND_IS_NEWER),
        ]
        best = max(clashes, default=Clash())
        sameness = self._sameness() * (1 - best.score) * math.sqrt(subject)
        return Comparison(
            sameness, best._replace(score=best.score * subject), subject * self._same_occasion()
        )

    def _same_subject(self) -> float:
        first, second = self.first, self.second
        if any(first.is_label(a) and second.is_label(b) for a, b in self.rival_amounts):
            return 0.0
        mine, theirs = first.subject & self.own[0], second.subject & self.own[1]
        if mine and theirs:
            if mine & first.names and theirs & second.names and first.verb and second.verb:
                return 0.1 if len(self.own[0]) + len(self.own[1]) <= len(mine) + len(theirs) + 2 else 0.3
            return 0.45
        if first.subject and second.subject and first.subject.isdisjoint(second.subject):
            # "Ann owes Bo" and "Bo owes Ann" have all their words in common.
            return 0.4 if first.word(first.verb) == second.word(second.verb) != "is" else 0.8
        return 1.0

    def _same_occasion(self) -> float:
        """A date and another number that both differ are two readings, taken at two times."""
        differing = {mine.is_occasion for mine, _ in self.rival_amounts}
        return 0.3 if len(differing) == 2 else 1.0

    def _sameness(self) -> float:
        first, second = self.first, self.second
        usual = self.shared_weight / len(self.shared)
        shared = self.shared_weight + usual * (len(first.amounts) - len(self.unmatched[0]))
        mine, theirs = (
            self.weigh(own) + usual * len(amounts)
            for own, amounts in zip(self.own, self.unmatched, strict=True)
        )
        score = shared / (shared + (mine + theirs) / 4 + max(mine, theirs) / 2)
        if not self.same_denial:
            score *= 0.5 if min(len(first.terms), len(second.terms)) > 8 else 0.1
        if self.rival_amounts:
            score *= 0.5 if mine + theirs > 4 * usual else 0.1
        if first.is_intention != second.is_intention:
            score *= 0.8
        if all(self.own) and _gaps(first, self.own[0])[1:] == _gaps(second, self.own[1])[1:] == []:
            # One phrase swapped for another may be a synonym, but is more often another fact.
            score *= 0.6
        return score if mine or theirs or first.words == second.words else score * 0.97

    def _order(self) -> Order:
        return Order.TIMELESS if self.first.is_past and self.second.is_past else Order.BY_DATE

    def _amounts(self) -> Iterator[Clash]:
        first, second = self.first, self.second
        if not self.rival_amounts:
            return
        alike = self.overlap() ** 2 * self._same_occasion() * self._one_sided()
        for mine, theirs in self.rival_amounts:
            score = 0.92 * alike * _same_role(first, mine, second, theirs)
            if first.is_deed and second.is_deed:
                score *= 0.5 if mine.is_occasion else 0.75
            shown = first.quote(mine.start, mine.end), second.quote(theirs.start, theirs.end)
            yield Clash(score, _against(*shown), self._order())

    def _one_sided(self) -> float:
        """ "Ann's brother" is not Ann, and what she plans is not what she does."""
        differs = self.first.subject & self.own[0] or self.second.subject & self.own[1]
        return (0.65 if differs else 1) * (1 if self.first.is_intention == self.second.is_intention else 0.6)

    def _rivals(self) -> Iterator[Clash]:
        """Words that exclude each other, such as open and closed."""
        first, second = self.first, self.second
        for mine, theirs in _rival_terms(first, second, self.own):
            terms = frozenset((first.places[mine], second.places[theirs]))
            score = 0.9 * self.overlap(terms) ** 3 * (0.3 if self.rival_amounts else 1)
            if first.predicate in lexicon.MANY_VALUES and first.predicate not in terms:
                score *= 0.5
            shown = first.quote(mine, mine + 1), second.quote(theirs, theirs + 1)
            yield Clash(score * self._one_sided(), _against(*shown), self._order())

    def _values(self) -> Iterator[Clash]:
        """Two phrases in the same slot, such as "lives in Lyon" and "lives in Porto"."""
        first, second = self.first, self.second
        if not all(self.own) or first.denial is not None:
            return
        their_gaps = {_slot(second, gap): gap for gap in _gaps(second, self.own[1])}
        slots = [
            (gap, their_gaps[slot])
            for gap in _gaps(first, self.own[0])
            if (slot := _slot(first, gap)) and slot in their_gaps
        ]
        for mine, theirs in slots:
            alike = self.overlap(mine.terms | theirs.terms)
            score = min(_exclusiveness(first, mine), _exclusiveness(second, theirs)) * alike**2
            if any(a.is_occasion for a, _ in self.rival_amounts):
                score *= 0.3
            shown = first.quote(mine.start, mine.end), second.quote(theirs.start, theirs.end)
            yield Clash(score * self._one_sided(), _against(*shown), self._order())

    def _denial(self, denier: Sentence, other: Sentence, newer: Order) -> Iterator[Clash]:
        if denier.denial is None or not denier.denied:
            return
        kinds = frozenset(filter(None, map(lexicon.KINDS_OF.get, other.terms)))
        affirmed = (other.terms | kinds) - other.denied
        met = denier.denied & affirmed
        if not met or denier.denied & other.denied:
            return
        claimed = denier.denied | (denier.subject - other.denied)
        covered = self.weigh(claimed & affirmed) / self.weigh(claimed)
        covered = min(covered, self.weigh(met) / self.weigh(denier.denied))
        score = 0.95 * covered * (0.7 + 0.3 * self.overlap())
        if other.is_intention and not denier.is_intention:
            score *= 0.6
        if any(amount.start > denier.denial for amount, _ in self._seen_from(denier)):
            # "Not on Monday" agrees with "on Tuesday".
            score *= 0.3
        start = max(0, denier.denial - (denier.word(denier.denial) == "not"))
        reason = f"One says {quoted(denier.quote(start, denier.denial + 7))}, and the other says otherwise."
        order = Order.TIMELESS if denier.word(denier.denial) == "never" else self._order()
        yield Clash(score, reason, newer if denier.has_ended else order)

    def _seen_from(self, sentence: Sentence) -> list[tuple[Amount, Amount]]:
        """The rival amounts, with that sentence's own first."""
        return self.rival_amounts if sentence is self.first else [pair[::-1] for pair in self.rival_amounts]

    def _update(self, new: Sentence, old: Sentence, newer: Order) -> Iterator[Clash]:
        """One claim says that something has changed, and the other gives a value that it had."""
        if new.change is None or old.denial is not None or new.denial is not None:
            return
        word = new.word(new.change)
        alike = self._topic(new, old)
        for fresh, stale in self._seen_from(new):
            if fresh.start < new.change or new.is_former(fresh) or old.is_former(stale):
                continue
            score = alike * _same_role(new, fresh, old, stale) * _plausibility(word, fresh, stale)
            if any(new.is_former(a) and a.measure is stale.measure and a.allows(stale) for a in new.amounts):
                score = math.sqrt(score)
            if fresh is not next(a for a in new.amounts if a.start > new.change and not new.is_former(a)):
                score *= 0.7
            if old.change is not None:
                score *= 0.8
            shown = old.quote(stale.start, stale.end), new.quote(fresh.start, fresh.end)
            yield Clash(0.95 * score, _became(*shown, word), newer)

    def _topic(self, new: Sentence, old: Sentence) -> float:
        """How well the thing that changed, named before its new value, is found in the older claim."""
        change = new.change or 0
        end = next((amount.end + 3 for amount in new.amounts if amount.start > change), len(new.words))
        topic = new.terms_at(at for at in range(min(end, len(new.words))) if at != change)
        found = self.weigh(topic & old.terms) / (self.weigh(topic) or 1)
        return math.sqrt(found * math.sqrt(self.overlap()))


def _against(first: str, second: str) -> str:
    return f"One says {quoted(first)} where the other says {quoted(second)}."


def _became(old: str, new: str, word: str) -> str:
    return f"{quoted(old)} has become {quoted(new)}, in a claim that says {quoted(word)}."


def _unmatched(sentence: Sentence, other: Sentence) -> list[Amount]:
    return [
        mine
        for mine in sentence.amounts
        if not any(mine.measure is theirs.measure and mine.allows(theirs) for theirs in other.amounts)
    ]


def _same_role(first: Sentence, mine: Amount, second: Sentence, theirs: Amount) -> float:
    """How likely it is that two amounts measure the same thing."""
    units = first.unit(mine), second.unit(theirs)
    same_lead = first.term_before(mine.start) == second.term_before(theirs.start)
    if units[0] & units[1] or (same_lead and not any(units)):
        return 1.0
    if mine.measure is not Measure.COUNT:
        return 0.9 if same_lead else 0.8
    if all(units):
        return 0.3 if same_lead else 0.15
    # "The number of interviews rose to 5" names its unit earlier.
    return 0.9 if units[0] & second.terms or units[1] & first.terms else 0.3


def _plausibility(word: str, fresh: Amount, stale: Amount) -> float:
    if fresh.parts:
        return 0.5 if word in lexicon.RISES or word in lexicon.FALLS else 0.9
    if word in (lexicon.FALLS if fresh.value > stale.value else lexicon.RISES):
        return 0.4
    smaller, larger = sorted((abs(fresh.value), abs(stale.value)))
    return 1.0 if larger <= 2 * smaller else 0.8 if larger <= 5 * smaller else 0.55


def _rival_terms(
    first: Sentence, second: Sentence, own: tuple[frozenset[str], frozenset[str]]
) -> Iterator[tuple[int, int]]:
    for term in own[0]:
        rivals = {*lexicon.RIVALS.get(term, ())}
        if len(term) > 3:
            rivals.update(prefix + term for prefix in lexicon.NEGATIVE_PREFIXES)
            rivals.update(term.removeprefix(prefix) for prefix in lexicon.NEGATIVE_PREFIXES if len(term) > 5)
        for rival in rivals & own[1]:
            yield first.places.index(term), second.places.index(rival)


def _gaps(sentence: Sentence, own: frozenset[str]) -> list[_Gap]:
    runs: list[list[int]] = []
    is_open = False
    for at, term in enumerate(sentence.places):
        if term in own:
            if is_open:
                runs[-1].append(at)
            else:
                runs.append([at])
            is_open = True
        elif term or at == sentence.verb or sentence.words[at] not in ("of", "the", "and", "s"):
            is_open = False
    return [_Gap(run[0], run[-1] + 1, sentence.terms_at(run)) for run in runs]


def _slot(sentence: Sentence, gap: _Gap) -> tuple[str, str] | None:
    """What leads up to a phrase that follows the verb: a term, and any preposition."""
    if gap.start <= sentence.subject_end:
        return None
    at = gap.start - 1
    while at > 0 and sentence.words[at] in lexicon.DETERMINERS:
        at -= 1
    preposition = sentence.words[at] if sentence.words[at] in lexicon.PREPOSITIONS else ""
    return sentence.term_before(gap.start), preposition


def _exclusiveness(sentence: Sentence, gap: _Gap) -> float:
    """How surely this slot holds one value only."""
    is_name = bool(gap.terms & sentence.names) or any(map(str.isdecimal, "".join(gap.terms)))
    if sentence.verb is None:
        return 0.45 if gap.end == len(sentence.words) else 0.2
    lead = sentence.words[max(0, gap.start - 4) : gap.start]
    is_defined = (
        sentence.words[0] == "the"
        or "s" in sentence.words[: sentence.verb]
        or sentence.words[0] in ("my", "our")
    )
    is_equation = sentence.word(sentence.verb) in lexicon.COPULAS and gap.start <= sentence.verb + 2
    is_the_one = lead[-3:-2] == ["the"] and lead[-1] == "of"
    if sentence.term_before(gap.start) in lexicon.ONE_VALUE or is_the_one or (is_equation and is_defined):
        return 0.88 if is_name else 0.6
    if sentence.predicate in lexicon.MANY_VALUES or not (sentence.predicate or is_equation):
        return 0.3 if is_name else 0.1
    if sentence.is_deed:
        return 0.45 if is_name else 0.15
    return 0.7 if is_name else 0.3
