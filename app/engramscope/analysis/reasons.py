"""Explains a node's rating in sentences."""

import numpy as np

from engramscope.analysis.origins import grading_origin, origin_grades
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.ratings import DEFAULT_DIGIT, IMPROBABLE_DIGIT, standing_contradictions
from engramscope.memory.rating import CREDIBILITY_WORDS, RELIABILITY_WORDS, UNJUDGED, letter_of
from engramscope.memory.vocabulary import Family, Status
from engramscope.memory.wording import counted, quoted


def rating_reasons(rated: RatedGraph, row: int) -> list[str]:
    family = rated.graph.family(row)
    if family is Family.CLAIM:
        return _claim_reasons(rated, row)
    if family is Family.DERIVED:
        return _derived_reasons(rated, row)
    if family is Family.SOURCE:
        letter = rated.ratings.letter[row]
        rating = f"This source is rated {letter_of(letter)}: {RELIABILITY_WORDS[letter - 1]}."
        lends = ["It is retracted, so it lends nothing to its claims."] if rated.graph.withdrawn[row] else []
        return [rating, _who_graded(rated, row), *lends]
    return []


def _claim_reasons(rated: RatedGraph, row: int) -> list[str]:
    graph, ratings = rated.graph, rated.ratings
    sources = rated.independence.sources_of(row)
    live = [source for source in sources if not graph.withdrawn[source]]
    if not live:
        lack = "Every source it had is retracted" if sources else "It has no source"
        if rated.grade(row) == "F6":
            return [f"{lack}, so it cannot be judged."]
        return [f"{lack}; {rated.grade(row)} is the confidence stored on the claim itself."]

    best = min(live, key=lambda source: (ratings.letter[source], graph.key(source)))
    which = "its only source" if len(live) == 1 else f"the best of its {len(live):,} sources"
    reasons = [f"The letter {rated.grade(best)} comes from {which}, {quoted(graph.text(best))}."]
    reasons.append(_who_graded(rated, best))
    if retracted := len(sources) - len(live):
        reasons.append(f"{counted(retracted, 'retracted source does', 'retracted sources do')} not count.")
    if ratings.recorded[row] == UNJUDGED:
        reasons.append(f"No credibility was recorded, so the digit starts at {_digit(DEFAULT_DIGIT)}.")
    else:
        reasons.append(f"The digit starts at {_digit(ratings.recorded[row])}, the best one recorded.")
    reasons.append(_contradiction(rated, row) if ratings.floor[row] else _corroboration(rated, row))
    if not ratings.floor[row] and (unjudged := _unjudged_witnesses(rated, row)):
        reasons.append(unjudged)
    if graph.status(row) is Status.CONTESTED:
        reasons.append(f"It is contested, which worsens the digit by one, up to {IMPROBABLE_DIGIT}.")
    return reasons


def _who_graded(rated: RatedGraph, source: int) -> str:
    graph, letter = rated.graph, rated.grade(source)
    if origin := grading_origin(graph, source, origin_grades(graph)):
        kind, _, name = origin.partition(":")
        return f"The source has {letter} because an analyst rated its origin, the {kind} {quoted(name)}."
    if graph.nodes.is_decided[source]:
        return f"An analyst gave {letter} to the source itself, which outranks any rating of its origin."
    return f"The source came with {letter}; no analyst has rated it or its origin."


def _digit(digit: int) -> str:
    return f"{digit} ({CREDIBILITY_WORDS[digit - 1]})"


def _contradiction(rated: RatedGraph, row: int) -> str:
    near, far = standing_contradictions(rated.graph)
    rivals = sorted(np.unique(far[near == row]).tolist(), key=rated.graph.key)
    ratings = rated.ratings
    strongest = min(rivals, key=lambda rival: ratings.letter[rival] if ratings.sources[rival] else UNJUDGED)
    others = f" and {counted(len(rivals) - 1, 'other')}" if len(rivals) > 1 else ""
    opening = f"It is contradicted by {quoted(rated.graph.text(strongest))}"
    if ratings.floor[row] == IMPROBABLE_DIGIT:
        outranked = "and the other side has a better source"
        return f"{opening}{others}, {outranked}, so the digit is {_digit(IMPROBABLE_DIGIT)}."
    return f"{opening}{others}, so the digit is no better than {_digit(ratings.floor[row])}."


def _corroboration(rated: RatedGraph, row: int) -> str:
    sources, independent = rated.ratings.sources[row], rated.ratings.independent[row]
    if sources == 1:
        return "No second source corroborates it."
    if independent == 1:
        return f"Its {sources:,} sources count as one, so they do not corroborate it."
    count = f"Its {sources:,} sources are independent"
    if independent < sources:
        count = f"Its {sources:,} sources count as {independent:,} independent ones"
    return f"{count}; each after the first improves the digit by one, down to 1."


def _unjudged_witnesses(rated: RatedGraph, row: int) -> str:
    groups = rated.independence.witnesses(row)
    count = sum(rated.ratings.letter[group].min() == UNJUDGED for group in groups)
    if len(groups) < 2 or not count:
        return ""
    are = counted(count, "of those is", "of those are")
    return f"{are} rated F: the digit counts independent sources, however little is known of them."


def _derived_reasons(rated: RatedGraph, row: int) -> list[str]:
    graph, ratings = rated.graph, rated.ratings
    base = rated.bases.of(row)
    retracted, worst = base.claims - base.live_claims, base.worst_source
    aside = f", not counting {retracted:,} retracted" if retracted else ""
    rests = f"It rests on {counted(base.live_claims, 'claim')}{aside}."
    if not ratings.best_base_digit[row] or worst is None:
        return [rests, "No sourced claim lies under it, so it cannot be judged."]
    return [
        rests,
        f"The letter {rated.grade(worst)} comes from the worst of their sources, "
        f"{quoted(graph.text(worst))}.",
        _who_graded(rated, worst),
        f"The best digit among them is {ratings.best_base_digit[row]}, and each level of derivation "
        f"({graph.nodes.depth[row]} here) worsens it by one, up to {UNJUDGED}.",
    ]
