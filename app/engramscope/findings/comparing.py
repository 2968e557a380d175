"""Comparing the words of two claims: do they say the same, or can only one of them hold?

Each signal scores how much of the two claims is alike, times how telling their difference is. The factors
were set by reading findings; docs/findings.md says how well they do.
"""

import math
from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from engramscope.findings import lexicon
from engramscope.findings.amounts import Amount, Measure
from engramscope.findings.finding import LOWEST_SCORE
from engramscope.findings.pair import Pair
from engramscope.findings.sentence import Sentence
from engramscope.findings.slots import gaps, rival_phrases
from engramscope.memory.wording import one_line

_NOWHERE = range(0)
_HAS = ("has", "have", "owns")
_TELLING = lexicon.OWNING | lexicon.POSSESSIVES | {"of", "for"}


class Timing(StrEnum):
    """What the wording says of two clashing claims' order in time."""

    PRESENT = "present"
    """The value can change, so claims of different dates are a change."""
    PAST = "past"
    """Both speak of the past, so their dates excuse nothing."""
    NEWS = "news"
    """The leading claim tells of a change, so it is the newer."""
    NEVER = "never"
    """The leading claim says "never". The other is a change if it came later, and otherwise a conflict."""


class Clash(NamedTuple):
    score: float = 0.0
    first_says: str = ""
    second_says: str = ""
    timing: Timing = Timing.PRESENT
    first_leads: bool = True


class Comparison(NamedTuple):
    sameness: float
    clash: Clash
    kinship: float
    """How likely it is that both speak of the same thing, whatever they say of it."""


class _Signal(NamedTuple):
    score: float
    leader: Sentence
    own_places: range
    other_places: range
    timing: Timing


def compare(first: Sentence, second: Sentence, weights: Mapping[str, float]) -> Comparison:
    pair = Pair(first, second, weights)
    if not pair.same_subject:
        return Comparison(0, Clash(), 0)
    signals = [*_amounts(pair), *_opposites(pair), *_values(pair)] if pair.same_denial and pair.shared else []
    for one, other in ((first, second), (second, first)):
        signals += (*_denial(pair, one, other), *_update(pair, one, other))
    clash = Clash(timing=_timing(pair))
    best = max(signals, key=attrgetter("score"), default=None)
    if best and (score := best.score * pair.same_subject) >= LOWEST_SCORE:
        leads = best.leader is first
        mine, theirs = (best.own_places, best.other_places)[:: 1 if leads else -1]
        clash = Clash(score, one_line(first.quote(mine)), one_line(second.quote(theirs)), best.timing, leads)
    kinship = pair.same_subject * pair.same_occasion * pair.same_footing * max(0.15, pair.overlap())
    kinship *= 0.4 if first.is_deed and second.is_deed else 1
    return Comparison(_sameness(pair) * (1 - clash.score**2), clash, kinship)


def _sameness(pair: Pair) -> float:
    first, second = pair.first, pair.second
    if not pair.shared:
        return 0.0
    # Squares, so that rare words decide. An amount counts as much as a usual word.
    usual = pair.weigh(pair.shared, power=2) / len(pair.shared)
    shared = usual * (len(pair.shared) + len(first.amounts) - len(pair.unmatched[0]))
    unshared = max(
        pair.weigh(own, power=2) + usual * len(amounts)
        for own, amounts in zip(pair.own, pair.unmatched, strict=True)
    )
    differences = sum(map(len, (*pair.own, *pair.unmatched)))
    score = shared / (shared + unshared) * 0.9 ** sum(map(len, pair.unmatched))
    # One telling difference decides between claims that are otherwise alike. Among many it may be wording.
    doubt = pair.same_subject
    if not pair.same_denial:
        doubt *= 0.1
    if pair.rival_amounts:
        doubt *= 0.1
    if first.is_intention != second.is_intention:
        doubt *= 0.6
    if differences <= 3 and pair.turns_on_small_words():
        doubt *= 0.3
    if (
        all(pair.own)
        and differences <= 8
        and len(gaps(first, pair.own[0])) == len(gaps(second, pair.own[1])) <= 1
    ):
        # One phrase swapped for another may be a synonym, but is more often another fact.
        doubt *= 0.45
    score *= doubt ** (1 if differences <= 2 else min(1, 5 / len(pair.shared)) * (2.5 / differences) ** 2)
    # "Jon opens a studio" and "Gina admires Jon's studio". In a long sentence the subject is less sure.
    are_named = first.verb and first.subject & first.names and second.subject & second.names
    if are_named and first.subject.isdisjoint(second.subject) and len(first.words) + len(second.words) < 40:
        score *= 0.75
    if any(
        a.measure is b.measure and a.allows(b) and abs(a.value - b.value) > 0.07 * abs(a.value)
        for a in first.amounts
        for b in second.amounts
    ):
        # "More than 100" allows 120, but does not say it.
        score *= 0.7
    return score if differences or first.words == second.words else score * 0.97


def _timing(pair: Pair) -> Timing:
    return Timing.PAST if pair.first.is_past and pair.second.is_past else Timing.PRESENT


def _amounts(pair: Pair) -> Iterator[_Signal]:
    """Two numbers or dates for the same thing."""
    first, second = pair.first, pair.second
    if not pair.rival_amounts:
        return
    alike = pair.overlap() ** 2 * pair.same_occasion * pair.same_footing * pair.same_setting()
    for mine, theirs in pair.rival_amounts:
        score = 0.92 * alike * _same_role(first, mine, second, theirs)
        if first.is_deed and second.is_deed:
            # In "approved invoice 1041" the number names the invoice.
            names_object = (
                mine.start - 1 != first.verb and first.places[mine.start - 1] and not first.unit(mine)
            )
            score *= 0.4 if mine.is_occasion or (names_object and mine.measure is Measure.COUNT) else 0.75
        if (
            _is_holding(first, mine)
            and _is_holding(second, theirs)
            and first.places[mine.end] == second.places[theirs.end]
        ):
            # Whatever else they say of the dogs, one has either two or three.
            score = max(score, 0.65 * pair.same_footing * pair.same_setting() ** 0.5 * pair.same_occasion)
        if mine.is_occasion and first.predicate != second.predicate:
            score *= 0.6
        timing = Timing.PAST if first.is_history(mine) else _timing(pair)
        yield _Signal(score, first, mine.places, theirs.places, timing)


def _is_holding(sentence: Sentence, amount: Amount) -> bool:
    """Whether the claim counts all that its subject has of something, as in "Ann has two dogs named…"."""
    is_counted = amount.start - 1 == sentence.verb and len(sentence.unit(amount)) > 0
    is_limited = sentence.word(amount.end + 1) in lexicon.PREPOSITIONS
    return is_counted and not is_limited and sentence.word(sentence.verb) in _HAS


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


def _opposites(pair: Pair) -> Iterator[_Signal]:
    """Words that exclude each other, such as open and closed."""
    first, second = pair.first, pair.second
    for term in sorted(pair.own[0]):
        for rival in sorted(lexicon.opposites_of(term) & pair.own[1]):
            terms = frozenset((term, rival))
            score = 0.9 * pair.overlap(terms) ** 2.5 * pair.same_footing * (0.3 if pair.rival_amounts else 1)
            if first.predicate in lexicon.MANY_VALUES and first.predicate not in terms:
                score *= 0.6
            mine, theirs = first.places.index(term), second.places.index(rival)
            yield _Signal(score, first, range(mine, mine + 1), range(theirs, theirs + 1), _timing(pair))


def _values(pair: Pair) -> Iterator[_Signal]:
    """Two phrases in a slot that holds only one."""
    first, second = pair.first, pair.second
    if not any(pair.own) or first.denial is not None or pair.same_subject < 0.5:
        return
    for mine, theirs, exclusiveness in rival_phrases(pair):
        apart = first.terms_at(mine) | second.terms_at(theirs)
        teller = first if first.change is not None else second
        is_news = (first.change is None) != (second.change is None)
        if is_news:
            # News comes with its circumstances: "moved to Berlin last month".
            alike = max(
                pair.overlap(apart | pair.own[side] | {first.predicate, second.predicate}) for side in (0, 1)
            )
            score = math.sqrt(exclusiveness * min(1, exclusiveness * 1.2)) * math.sqrt(
                alike * pair.overlap(apart)
            )
            places = (mine, theirs) if teller is first else (theirs, mine)
            yield _Signal(score * pair.same_footing, teller, *places, Timing.NEWS)
        else:
            score = exclusiveness * pair.overlap(apart) ** 2 * pair.same_footing * pair.same_setting(apart)
            if any(amount.is_occasion for amount, _ in pair.rival_amounts):
                score *= 0.3
            yield _Signal(score, first, mine, theirs, _timing(pair))


def _denial(pair: Pair, denier: Sentence, other: Sentence) -> Iterator[_Signal]:
    """One claim denies what the other says."""
    if denier.denial is None or denier.denied & other.denied:
        return
    kinds = frozenset(filter(None, map(lexicon.KINDS_OF.get, other.terms)))
    affirmed = (other.terms | kinds) - other.denied
    if denier.denied.isdisjoint(affirmed):
        return
    score = 0.95 * _coverage(pair, denier, affirmed) * denier.firmness * (0.75 + 0.25 * pair.overlap())
    score *= _directness(denier, other)
    if other.is_intention != denier.is_intention:
        score *= 0.5
    if any(amount.start in denier.denied_places for amount, _ in pair.seen_from(denier)):
        # "Not on Monday" agrees with "on Tuesday".
        score *= 0.3
    word = denier.word(denier.denial)
    if word == "from" and denier.terms_at(range(denier.denied_places.stop, len(denier.words))) & other.names:
        score *= 0.3
    start = denier.denial - (word in ("not", "no") and denier.word(denier.denial - 1) in lexicon.AUXILIARIES)
    start = denier.change or 0 if word == "from" else start
    timing = Timing.NEWS if denier.has_ended else Timing.NEVER if word == "never" else _timing(pair)
    places = range(min(start, denier.denied_places.start), denier.denied_places.stop)
    yield _Signal(score, denier, places, _NOWHERE, timing)


def _coverage(pair: Pair, denier: Sentence, affirmed: frozenset[str]) -> float:
    """How much of what is denied the other claim affirms. Of "X or Y", one will do."""

    def share(terms: frozenset[str]) -> float:
        return pair.weigh(terms & affirmed) / (pair.weigh(terms) or 1)

    whole = share(denier.denied)
    runs = groupby(denier.denied_places, lambda at: denier.words[at] in ("or", "nor"))
    best = max(share(terms) if len(terms) > 1 else 0 for terms in (denier.terms_at(run) for _, run in runs))
    covered = max(whole, (whole + best) / 2) * (0.4 + 0.6 * share(denier.subject) if denier.subject else 1)
    # "Any" is followed by a general word, for which the other claim has a particular one. Without it, a
    # word that is not met is a qualifier: not liking horror films agrees with liking comedies.
    is_sweeping = not {"any", "never", "anything"}.isdisjoint(denier.words)
    return math.pow(covered, 0.8 if is_sweeping else 1.7)


def _directness(denier: Sentence, other: Sentence) -> float:
    """Whether the other claim asserts the denied thing, or only mentions it."""
    if denier.verb is None or other.verb is None:
        return 1.0
    whose = 1.0
    if denier.subject and other.subject and denier.word(denier.denial) != "from":
        is_other = denier.subject.isdisjoint(other.subject) or "s" in other.words[: other.verb]
        whose = 0.45 if is_other and other.subject - denier.terms else 1
    if other.predicate in denier.denied or denier.has_ended:
        return whose
    at = denier.denial or 0
    if "will" in other.words[other.verb : other.verb + 1] and "will" not in denier.words:
        return 0.4
    if "have" in denier.words[at : at + 3] or (
        denier.word(at - 1) in ("has", "have") and denier.word(at) == "no"
    ):
        return _ownership(other, denier.denied)
    is_same_verb = (other.word(other.verb) in lexicon.COPULAS) == (
        denier.word(denier.verb) in lexicon.COPULAS
    )
    if not other.predicate and not denier.predicate and is_same_verb and "been" not in denier.words:
        return whose
    return whose * (0.9 if other.is_past and denier.word(denier.denial) == "never" else 0.55)


def _ownership(sentence: Sentence, things: frozenset[str]) -> float:
    """How plainly its subject has one of these: "has three dogs" says so, and "her dog" implies it."""
    found = 0.3
    for at, term in enumerate(sentence.places):
        is_anothers = at > sentence.subject_end and "s" in sentence.words[: sentence.subject_end]
        if (term in things or lexicon.KINDS_OF.get(term) in things) and not is_anothers:
            before = range(max(0, at - 5), at)
            # Past numbers and articles, and at most one adjective.
            lead = [place for place in before if sentence.places[place] or sentence.words[place] in _TELLING][
                -2:
            ]
            if any(sentence.words[place] in lexicon.OWNING for place in lead):
                is_stated = sentence.verb in lead and sentence.word(sentence.verb) in _HAS
                found = max(found, 1.0 if is_stated else 0.85)
            elif any(sentence.words[place] in lexicon.POSSESSIVES for place in lead):
                found = max(found, 0.75)
    return found


def _update(pair: Pair, new: Sentence, old: Sentence) -> Iterator[_Signal]:
    """One claim says that a number or date has changed, and the other gives a value that it had."""
    if new.change is None or old.denial is not None or (new.denial is not None and new.denial < new.change):
        return
    unmatched = pair.unmatched[new is pair.second]
    fresh_values = [amount for amount in new.amounts if _is_new_value(new, amount)]
    for rank, fresh in enumerate(fresh_values):
        if fresh not in unmatched:
            continue
        alike = _topic(pair, new, old, fresh) * (0.7 if rank else 1) * pair.same_setting() ** 0.5
        formers = [each for each in new.amounts if each.measure is fresh.measure and new.is_former(each)]
        for stale in old.amounts:
            if stale.measure is not fresh.measure or old.is_former(stale):
                continue
            mentions = [each for each in new.amounts if each.measure is stale.measure and each.allows(stale)]
            is_named = any(each.start < new.change or each in formers for each in mentions)
            if mentions and not is_named:
                continue
            score = (
                alike * _same_role(new, fresh, old, stale) * _plausibility(new.word(new.change), fresh, stale)
            )
            if is_named:
                score **= 0.7
            elif formers:
                # It gives the earlier value itself, and that is another.
                score *= 0.6
            if old.change is not None:
                score *= 0.75
            yield _Signal(0.95 * score, new, fresh.places, stale.places, Timing.NEWS)


def _is_new_value(sentence: Sentence, amount: Amount) -> bool:
    """ "Raised by 5%" gives a step, and "revised on 3 May" the day of the change."""
    lead = sentence.word(amount.start - 1)
    if amount.start < (sentence.change or 0) or sentence.is_former(amount):
        return False
    if amount.is_occasion:
        return lead in ("to", "for", "until", "is", "now") or sentence.word(sentence.change) == "now"
    return lead != "by"


def _topic(pair: Pair, new: Sentence, old: Sentence, fresh: Amount) -> float:
    """How well the thing that changed, named before its new value or as its unit, is in the old claim."""
    places = (at for at in range(fresh.start) if at != new.change and new.words[at] not in ("went", "gone"))
    topic = new.terms_at(places) | new.unit(fresh)
    found = pair.weigh(topic & old.terms) / (pair.weigh(topic) or 1)
    return math.sqrt(found * math.sqrt(pair.overlap()))


def _plausibility(word: str, fresh: Amount, stale: Amount) -> float:
    if fresh.parts:
        return 0.5 if word in lexicon.RISES or word in lexicon.FALLS else 1.0
    if word in (lexicon.FALLS if fresh.value > stale.value else lexicon.RISES):
        return 0.4
    smaller, larger = sorted((abs(fresh.value), abs(stale.value)))
    return 1.0 if larger <= 2 * smaller else 0.8 if larger <= 5 * smaller else 0.55
