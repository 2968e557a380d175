"""Two phrases that fill the same slot, as in "lives in Lyon" and "lives in Porto"."""

from collections.abc import Iterator

from rapidfuzz.distance import Prefix
from rapidfuzz.fuzz import ratio

from engramscope.findings import lexicon
from engramscope.findings.finding import DOUBTFUL, SURE, UNSURE
from engramscope.findings.pair import Pair
from engramscope.findings.sentence import Sentence

_WITHIN_A_PHRASE = ("of", "the", "and", "s")
_ONE_SPELLING = 88


def rival_phrases(pair: Pair) -> Iterator[tuple[range, range, float]]:
    """The places of each such phrase in the two claims, and how surely the slot holds one value only."""
    first, second = pair.first, pair.second
    theirs = {_slot(second, gap): gap for gap in gaps(second, pair.own[1])}
    own = ((gap, _slot(first, gap)) for gap in gaps(first, pair.own[0]))
    found = [(gap, theirs[slot]) for gap, slot in own if slot and slot in theirs]
    # Two claims may also differ only in how they end, in words that recur elsewhere in them.
    start = Prefix.similarity(first.words, second.words)
    endings = range(start, len(first.words)), range(start, len(second.words))
    if start > first.subject_end and _is_name(first, endings[0]) and _is_name(second, endings[1]):
        found.append(endings)
    for mine, other in found:
        mine, other = _whole_phrase(first, mine), _whole_phrase(second, other)
        if _is_value(first, mine) and _is_value(second, other) and not _are_spellings(pair, mine, other):
            yield mine, other, min(_exclusiveness(first, mine), _exclusiveness(second, other))


def gaps(sentence: Sentence, own: frozenset[str]) -> list[range]:
    """The runs of words that the other claim lacks."""
    runs: list[range] = []
    is_open = False
    for at, term in enumerate(sentence.places):
        if term in own and at != sentence.predicate_at:
            runs.append(range(runs.pop().start if is_open else at, at + 1))
            is_open = True
        elif term or at == sentence.verb or sentence.words[at] not in _WITHIN_A_PHRASE:
            is_open = False
    return runs


def _is_name(sentence: Sentence, places: range) -> bool:
    tokens = [sentence.tokens[at] for at in places if sentence.words[at] not in _WITHIN_A_PHRASE]
    return bool(tokens) and all(token.is_name for token in tokens)


def _slot(sentence: Sentence, gap: range) -> tuple[str, str] | None:
    """What leads up to a phrase that follows the verb: a term, and any preposition."""
    if gap.start <= sentence.subject_end:
        return None
    at = gap.start - 1
    while at > 0 and sentence.words[at] in lexicon.DETERMINERS:
        at -= 1
    preposition = sentence.words[at] if sentence.words[at] in lexicon.PREPOSITIONS else ""
    slot = sentence.term_before(gap.start), preposition
    return lexicon.SAME_ATTRIBUTE.get(slot, slot)


def _whole_phrase(sentence: Sentence, gap: range) -> range:
    """ "United States" and "United Kingdom" begin alike."""
    start = gap.start
    while (
        start - 1 > sentence.subject_end
        and sentence.tokens[start - 1].is_name
        and sentence.tokens[start].is_name
    ):
        start -= 1
    return range(start, gap.stop)


def _is_value(sentence: Sentence, gap: range) -> bool:
    """Neither the verb, nor the unit of a number."""
    is_verb = sentence.predicate_at in gap and not (len(gap) == 1 and gap.stop == len(sentence.words))
    return not is_verb and not any(amount.end == gap.start for amount in sentence.amounts)


def _are_spellings(pair: Pair, mine: range, theirs: range) -> bool:
    """Sam and Samuel, Kiev and Kyiv, or the UN and the United Nations."""
    shorter, longer = sorted(
        (
            [s.words[at] for at in places if s.tokens[at].term]
            for s, places in ((pair.first, mine), (pair.second, theirs))
        ),
        key=lambda words: len("".join(words)),
    )
    short, long = "".join(shorter), "".join(longer)
    if any(map(str.isdecimal, short)) or not short.isalpha():
        return False
    is_short_form = len(short) > 2 and long.startswith(short)
    return (
        is_short_form or short == "".join(word[0] for word in longer) or ratio(short, long) >= _ONE_SPELLING
    )


def _exclusiveness(sentence: Sentence, gap: range) -> float:
    """Most slots hold many values: a service uses Redis, and Kafka too."""
    words, terms = sentence.words, sentence.terms_at(gap)
    if sentence.verb is None or ":" in words[: gap.start]:
        return 0.0
    is_name = bool(terms & sentence.names) or any(map(str.isdecimal, "".join(terms)))
    lead = words[max(0, gap.start - 3) : gap.start]
    is_defined = (
        words[0] in ("the", "my", "our") or "s" in words[: sentence.verb] or words[sentence.verb] == "="
    )
    is_equation = words[sentence.verb] in lexicon.COPULAS and gap.start <= sentence.verb + 2
    # One is "created by" one maker, but "Created a parser" and "Designed for speed" go on with other lines.
    has_one_value = sentence.term_before(gap.start) in lexicon.ONE_VALUE
    if (
        (has_one_value and (not sentence.is_observation or lead[-1] == "by"))
        or _slot(sentence, gap) in lexicon.SAME_ATTRIBUTE.values()
        or (lead[:1] == ["the"] and lead[-1] == "of")
        or (is_equation and is_defined)
    ):
        return SURE if is_name else DOUBTFUL
    return UNSURE if is_name and not sentence.is_deed else 0.0
