"""Compares the words of two claims: do they say the same, or can only one of them hold?

Each signal scores how much of the two claims is alike, times a factor for each doubt.
"""

import math
from collections.abc import Iterator, Mapping
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple

from engramscope.findings import lexicon
from engramscope.findings.amounts import Amount, Measure
from engramscope.findings.finding import (
    CUT_OFF,
    DOUBTFUL,
    LIKELY,
    LOWEST_SCORE,
    RULED_OUT,
    SURE,
    UNLIKELY,
    UNSURE,
)
from engramscope.findings.pair import Pair
from engramscope.findings.sentence import Sentence
from engramscope.findings.slots import gaps, rival_phrases
from engramscope.findings.tokens import tokens_of
from engramscope.memory.wording import one_line

_NOWHERE = range(0)
_BEFORE_A_TOTAL = ("has", "have", "owns", "contains", "all", "total")
_REORDERED = 0.97
_TELLING_DIFFERENCES = 2.5
_FEW_TERMS = 5


class Timing(StrEnum):
    """Tells what the wording of two clashing claims says about their order in time."""

    PRESENT = "present"
    """The value can change, so claims of different dates are a change."""
    PAST = "past"
    """Both speak of the past, so they conflict whatever their dates."""
    CLOSES = "closes"
    """The leading claim says that what the other wants is done. A task that comes later is a new task."""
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
    sameness: float = 0.0
    clash: Clash = Clash()


class _Signal(NamedTuple):
    score: float
    leader: Sentence
    own_places: range
    other_places: range
    timing: Timing


def _strict(share: float) -> float:
    """Weighs a share from 0 to 1 that says little unless it is nearly whole."""
    return share**2


def _lenient(share: float) -> float:
    """Weighs a share from 0 to 1 of which even a small part says much."""
    return math.sqrt(share)


def compare(first: Sentence, second: Sentence, weights: Mapping[str, float]) -> Comparison:
    pair = Pair(first, second, weights)
    if not pair.same_subject:
        return Comparison()
    signals: list[_Signal] = []
    events: list[_Signal] = []
    for one, other in ((first, second), (second, first)):
        signals += (*_denial(pair, one, other), *_update(pair, one, other))
        events += (*_done(pair, one, other), *_ending(pair, one, other), *_correction(pair, one, other))
    if pair.same_denial and pair.shared:
        signals += (*_amounts(pair), *_opposites(pair), *_values(pair))
    # Events do not rest on the sentences' shape, so only two different names count against them.
    clash = _clash(
        pair, events, 1 if first.is_observation or pair.same_subject > UNLIKELY else pair.same_subject
    )
    if clash.score < CUT_OFF:
        clash = max(clash, _clash(pair, signals, pair.same_subject * _same_part(pair)))
    return Comparison(_sameness(pair) * (1 - _strict(clash.score)), clash)


def _same_part(pair: Pair) -> float:
    """Returns a factor for two observations that may be about different parts or occasions of an entity."""
    both = pair.first, pair.second
    gives_old_value = any(
        each.has_ended or (each.change is not None and "from" in each.words) for each in both
    )
    if gives_old_value or not pair.first.is_observation:
        return 1.0
    if all(each.heading for each in both):
        # Only the key tells whether two values are rivals, and `statuses` reads that.
        return RULED_OUT
    told = {each.token_terms[each.change] for each in both if each.change is not None}
    return DOUBTFUL if all(own - told for own in pair.own) else 1.0


def _clash(pair: Pair, signals: list[_Signal], factor: float) -> Clash:
    best = max(signals, key=attrgetter("score"), default=None)
    if not best or best.score * factor < LOWEST_SCORE:
        return Clash()
    leads = best.leader is pair.first
    mine, theirs = (best.own_places, best.other_places)[:: 1 if leads else -1]
    says = one_line(pair.first.quote(mine)), one_line(pair.second.quote(theirs))
    return Clash(best.score * factor, *says, best.timing, leads)


def _sameness(pair: Pair) -> float:
    first, second = pair.first, pair.second
    if not pair.shared:
        return 0.0
    # An amount counts as much as a usual word.
    usual = pair.weigh_rare(pair.shared) / len(pair.shared)
    shared = usual * (len(pair.shared) + len(first.amounts) - len(pair.unmatched[0]))
    unshared = max(
        pair.weigh_rare(own) + usual * len(amounts)
        for own, amounts in zip(pair.own, pair.unmatched, strict=True)
    )
    differences = sum(map(len, (*pair.own, *pair.unmatched)))
    score = shared / (shared + unshared) * SURE ** sum(map(len, pair.unmatched))
    # One telling difference decides between claims that are otherwise alike. Among many it may be wording.
    doubt = pair.same_subject
    if pair.rival_amounts or not pair.same_denial:
        doubt *= RULED_OUT
    if first.is_intention != second.is_intention:
        doubt *= DOUBTFUL
    if pair.turns_on_small_words():
        doubt *= UNLIKELY
    if all(pair.own) and len(gaps(first, pair.own[0])) == len(gaps(second, pair.own[1])) <= 1:
        # One phrase swapped for another may be a synonym, but is more often another fact.
        doubt *= UNSURE
    if differences >= _TELLING_DIFFERENCES:
        fading = min(1, _FEW_TERMS / len(pair.shared)) * _strict(_TELLING_DIFFERENCES / differences)
        doubt **= fading
    score *= doubt
    if first.is_observation or second.is_observation:
        score *= _as_lines_of_a_list(pair)
    if differences:
        # A merge would lose a word, so it is never sure enough to be accepted unread.
        return min(score, SURE)
    return score if first.words == second.words else score * _REORDERED


def _as_lines_of_a_list(pair: Pair) -> float:
    """Returns a factor for observations, which agents write in one form. A sure repeat adds nothing."""
    first, second = pair.first, pair.second
    is_other_heading = first.heading - second.heading and second.heading - first.heading
    both_add = all(own or amounts for own, amounts in zip(pair.own, pair.unmatched, strict=True))
    is_other_stage = bool(first.stance.wanted) != bool(second.stance.wanted)
    return UNSURE if is_other_heading or both_add or is_other_stage else 1.0


def _timing(pair: Pair) -> Timing:
    return Timing.PAST if pair.first.is_past and pair.second.is_past else Timing.PRESENT


def _amounts(pair: Pair) -> Iterator[_Signal]:
    """Signals two different numbers or dates for the same thing."""
    first, second = pair.first, pair.second
    for mine, theirs in pair.rival_amounts:
        alike = SURE * _strict(pair.overlap()) * _same_unit(first, mine, second, theirs)
        if first.unit(mine) & second.unit(theirs) and _is_total(first, mine) and _is_total(second, theirs):
            # Whatever else they say, a subject has two dogs or three.
            alike = max(alike, LIKELY)
        score = alike * pair.same_occasion * pair.same_footing * pair.same_setting()
        # Whoever paid $4 for a coffee may pay $5 for the next, and "more than 100" allows 120.
        if first.is_deed or second.is_deed or mine.is_rough or theirs.is_rough:
            score *= RULED_OUT
        yield _Signal(score, first, mine.places, theirs.places, _timing(pair))


def _is_total(sentence: Sentence, amount: Amount) -> bool:
    following = sentence.word(amount.end + len(sentence.unit(amount)))
    return sentence.word(amount.start - 1) in _BEFORE_A_TOTAL and following not in lexicon.PREPOSITIONS


def _same_unit(first: Sentence, mine: Amount, second: Sentence, theirs: Amount) -> float:
    """Returns a low factor for counts of different things: three dogs do not contradict two cats."""
    units = first.unit(mine), second.unit(theirs)
    return UNLIKELY if mine.measure is Measure.COUNT and all(units) and not units[0] & units[1] else 1.0


def _opposites(pair: Pair) -> Iterator[_Signal]:
    """Signals words that exclude each other, such as "open" and "closed"."""
    first, second = pair.first, pair.second
    for term in sorted(pair.own[0]):
        for rival in sorted(lexicon.RIVALS.get(term, set()) & pair.own[1]):
            alike = _strict(pair.overlap(frozenset((term, rival)))) * pair.same_footing
            score = SURE * alike * (UNLIKELY if pair.rival_amounts else 1)
            mine, theirs = first.token_terms.index(term), second.token_terms.index(rival)
            yield _Signal(score, first, range(mine, mine + 1), range(theirs, theirs + 1), _timing(pair))


def _values(pair: Pair) -> Iterator[_Signal]:
    """Signals two different phrases in a slot that holds only one value."""
    first, second = pair.first, pair.second
    if not any(pair.own) or first.denial is not None or pair.same_subject < DOUBTFUL:
        return
    for mine, theirs, exclusiveness in rival_phrases(pair):
        apart = first.terms_at(mine) | second.terms_at(theirs)
        alike = pair.overlap(apart) * pair.same_footing
        if (first.change is None) == (second.change is None):
            score = exclusiveness * _strict(alike) * pair.same_setting(apart)
            yield _Signal(score * (UNLIKELY if pair.rival_amounts else 1), first, mine, theirs, _timing(pair))
        else:
            # News comes with its circumstances, which need not be alike: "moved to Berlin last month".
            sides = (second, theirs, mine) if first.change is None else (first, mine, theirs)
            yield _Signal(exclusiveness * _lenient(alike), *sides, Timing.NEWS)


def _denial(pair: Pair, denier: Sentence, other: Sentence) -> Iterator[_Signal]:
    """Signals that one claim denies what the other says."""
    affirmed = other.terms - other.denied
    if denier.denial is None or denier.denied & other.denied or denier.denied.isdisjoint(affirmed):
        return
    score = SURE * _coverage(pair, denier, affirmed) * denier.firmness
    score *= LIKELY + (1 - LIKELY) * pair.overlap()
    word = denier.word(denier.denial)
    # A claim with another verb only mentions the thing: one who has no pets may work at a pet shelter.
    is_other_deed = other.predicate and other.predicate not in denier.denied
    if other.is_intention != denier.is_intention or (
        is_other_deed and not denier.has_ended and word != "never"
    ):
        score *= UNSURE
    if pair.rival_amounts:
        # "Not on Monday" agrees with "on Tuesday".
        score *= UNLIKELY
    timing = Timing.NEWS if denier.has_ended else Timing.NEVER if word == "never" else _timing(pair)
    places = range(min(denier.verb or 0, denier.denial), denier.denied_places.stop)
    yield _Signal(score, denier, places, _NOWHERE, timing)


def _coverage(pair: Pair, denier: Sentence, affirmed: frozenset[str]) -> float:
    """Scores how much of what is denied the other claim affirms."""
    covered = pair.share(denier.denied, affirmed)
    if denier.subject:
        covered *= UNSURE + (1 - UNSURE) * pair.share(denier.subject, affirmed)
    # "Any" is followed by a general word, for which the other claim has a particular one. Without it, a
    # word that is not met is a qualifier: not liking horror films agrees with liking comedies.
    is_sweeping = not {"any", "never", "anything"}.isdisjoint(denier.words)
    return covered if is_sweeping else _strict(covered)


def _ending(pair: Pair, new: Sentence, old: Sentence) -> Iterator[_Signal]:
    """Signals that one claim ends a liking or a habit which the other still has."""
    if new.denial is None or not new.has_ended or old.has_ended or new.word(new.denial) == "from":
        return
    thing = new.denied - lexicon.TASTES
    if thing and not lexicon.TASTES.isdisjoint(new.denied) and not lexicon.TASTES.isdisjoint(old.terms):
        score = SURE * pair.share(thing, old.terms) * pair.same_setting(new.terms - thing)
        yield _Signal(score, new, range(new.denial, new.denied_places.stop), _NOWHERE, Timing.NEWS)


def _done(pair: Pair, new: Sentence, old: Sentence) -> Iterator[_Signal]:
    """Signals that one claim reports as done or mended what the other still wants."""
    wanted = frozenset(_terms_of(old.stance.wanted)) - lexicon.ASIDES
    if (
        not wanted
        or new.stance.wanted
        or (old.stance.is_fault and not lexicon.MENDED.search(new.text.lower()))
    ):
        return
    is_same_verb = new.denial is None and new.has_done(_terms_of(old.stance.wanted)[0])
    if not (is_same_verb or new.stance.done):
        return
    reported = frozenset(_terms_of(new.stance.done or new.text)) - lexicon.ASIDES
    met, all_of_report = pair.share(wanted, new.terms | reported), pair.share(reported, wanted)
    if len(wanted & (new.terms | reported)) > 1:
        score = _strict(max(met, (met + all_of_report) / 2))
    else:
        # One word in common is enough only where the report is about nothing else.
        score = LIKELY if all_of_report == 1 and (met == 1 or "all" in new.words) else 0
    score *= UNSURE if pair.rival_amounts else SURE
    yield _Signal(score, new, _NOWHERE, _NOWHERE, Timing.CLOSES)


def _terms_of(text: str) -> list[str]:
    return [token.term for token in tokens_of(text) if token.term]


def _correction(pair: Pair, new: Sentence, old: Sentence) -> Iterator[_Signal]:
    """Signals that a claim which calls itself a correction overturns a claim that is like it."""
    if new.stance.is_correction and not old.stance.is_correction and len(pair.shared) > 1:
        score = DOUBTFUL * _lenient(min(1, pair.overlap() / UNLIKELY)) + RULED_OUT * pair.overlap()
        yield _Signal(score, new, range(1), _NOWHERE, Timing.NEWS)


def _update(pair: Pair, new: Sentence, old: Sentence) -> Iterator[_Signal]:
    """Signals that one claim changes a number or date, and the other gives the earlier value."""
    if new.change is None or old.denial is not None or (new.denial is not None and new.denial < new.change):
        return
    # "Raised by 5%" gives a step, and "revised on 3 May" the day of the change.
    values = (each for each in new.amounts if new.word(each.start - 1) not in ("from", "by", "on"))
    fresh = next((each for each in values if each.start > new.change), None)
    if not fresh or fresh not in pair.unmatched[new is pair.second]:
        return
    # The thing that changed is named before its new value, or as its unit.
    topic = new.terms_at(at for at in range(fresh.start) if at != new.change) - {"go"} | new.unit(fresh)
    alike = _lenient(pair.share(topic, old.terms) * _lenient(pair.overlap()) * pair.same_setting())
    for stale in (each for each in old.amounts if each.measure is fresh.measure):
        score = alike * _same_unit(new, fresh, old, stale) * (1 if old.change is None else LIKELY)
        yield _Signal(SURE * score, new, fresh.places, stale.places, Timing.NEWS)
