"""Finds two phrases that fill the same slot, as in "lives in Lyon" and "lives in Porto"."""

from collections.abc import Iterator

from engramscope.findings import lexicon
from engramscope.findings.finding import DOUBTFUL, SURE, UNSURE
from engramscope.findings.pair import Pair
from engramscope.findings.sentence import Sentence

_WITHIN_A_PHRASE = ("of", "the", "and", "s")


def rival_phrases(pair: Pair) -> Iterator[tuple[range, range, float]]:
    """Yields the places of each such phrase in both claims, and how surely the slot holds only one value."""
    first, second = pair.first, pair.second
    theirs = {_slot(second, gap): gap for gap in gaps(second, pair.own[1])}
    for mine in gaps(first, pair.own[0]):
        if (slot := _slot(first, mine)) and (other := theirs.get(slot)):
            yield mine, other, min(_exclusiveness(first, mine), _exclusiveness(second, other))


def gaps(sentence: Sentence, own: frozenset[str]) -> list[range]:
    """Returns the runs of words whose terms are in `own`, which are those that the other claim lacks."""
    runs: list[range] = []
    is_open = False
    for at, term in enumerate(sentence.token_terms):
        if term in own and at != sentence.predicate_at:
            runs.append(range(runs.pop().start if is_open else at, at + 1))
            is_open = True
        elif term or at == sentence.verb or sentence.words[at] not in _WITHIN_A_PHRASE:
            is_open = False
    return runs


def _slot(sentence: Sentence, gap: range) -> tuple[str, str] | None:
    """Returns the term and any preposition that lead up to a phrase, if the phrase follows the verb."""
    if gap.start <= sentence.subject_end:
        return None
    at = gap.start - 1
    while at > 0 and sentence.words[at] in lexicon.DETERMINERS:
        at -= 1
    preposition = sentence.words[at] if sentence.words[at] in lexicon.PREPOSITIONS else ""
    slot = sentence.term_before(gap.start), preposition
    return lexicon.SAME_ATTRIBUTE.get(slot, slot)


def _exclusiveness(sentence: Sentence, gap: range) -> float:
    """Scores how surely a slot holds one value. Most hold many: a service uses Redis, and Kafka too."""
    words, terms = sentence.words, sentence.terms_at(gap)
    if sentence.verb is None or ":" in words[: gap.start]:
        return 0.0
    is_name = bool(terms & sentence.names) or any(map(str.isdecimal, "".join(terms)))
    lead = words[max(0, gap.start - 3) : gap.start]
    is_defined = (
        words[0] in ("the", "my", "our") or "s" in words[: sentence.verb] or words[sentence.verb] == "="
    )
    is_equation = words[sentence.verb] in lexicon.COPULAS and gap.start <= sentence.verb + 2
    # A thing "was created by" one maker, but whoever "created a parser" goes on to create more.
    is_doer = sentence.is_observation or (sentence.is_past and words[sentence.verb] not in lexicon.COPULAS)
    if (
        (sentence.term_before(gap.start) in lexicon.ONE_VALUE and (not is_doer or lead[-1] == "by"))
        or _slot(sentence, gap) in lexicon.SAME_ATTRIBUTE.values()
        or (lead[:1] == ["the"] and lead[-1] == "of")
        or (is_equation and is_defined)
    ):
        return SURE if is_name else DOUBTFUL
    return UNSURE if is_name and not sentence.is_deed else 0.0
