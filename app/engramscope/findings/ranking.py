"""Turns compared pairs into findings, the best first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product

from engramscope.findings.comparing import Clash, Comparison, Timing
from engramscope.findings.finding import (
    CUT_OFF,
    DOUBTFUL,
    LIKELY,
    LOWEST_SCORE,
    RULED_OUT,
    UNLIKELY,
    UNSURE,
    ClaimText,
    Finding,
    FindingKind,
)
from engramscope.findings.moments import Moment
from engramscope.findings.wordings import SAME_SITTING, Wording, are_side_by_side, by_age, comes_after
from engramscope.memory.secrets import find_credentials
from engramscope.memory.times import DAY_SECONDS
from engramscope.memory.wording import counted, quoted

Settled = Callable[[FindingKind, tuple[str, ...]], bool]
"""This says whether an analyst has already dealt with a finding of this kind on these claims."""
Pairs = Mapping[tuple[str, str], Comparison]
Scores = Mapping[tuple[str, str], float]

_MONTH = 30 * DAY_SECONDS
_SAME_TERMS, _SAME_LOG, _NOT_EXACT = 0.96, 0.98, 0.99
_FURTHER_PARTNER = 0.72
_COPIES_CHECKED = 10


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (-finding.score, -len(finding.ids), finding.ids))


def copies(wordings: Iterable[Wording]) -> Iterator[Finding]:
    for wording in wordings:
        if len(wording.claims) < 2:
            continue
        if wording.is_routine:
            ids = tuple(claim.id for claim in wording.claims)
            yield Finding(FindingKind.REPEAT, ids, _SAME_LOG, "They differ only in a time stamp or a number.")
            continue
        by_day = defaultdict(list)
        for claim in wording.claims:
            by_day[claim.day].append(claim)
        yield from (_same_words(claims) for claims in by_day.values() if len(claims) > 1)


def _same_words(claims: list[ClaimText]) -> Finding:
    ids = tuple(claim.id for claim in claims)
    if _are_two_events(claims[0], claims[-1]):
        reason = "They have the same words, but tell of events at different times."
        return Finding(FindingKind.REPEAT, ids, DOUBTFUL, reason)
    return Finding(FindingKind.REPEAT, ids, 1.0, "They have the same words.", is_exact=True)


def near_repeats(wordings: Mapping[str, Wording], alike: Scores, settled: Settled) -> Iterator[Finding]:
    """Yields groups of alike wordings. Each is represented by its oldest claim, which a merge would keep."""
    scores = {}
    for (first, second), sameness in alike.items():
        if sameness >= LOWEST_SCORE:
            claims = sorted((wordings[first].claims[0], wordings[second].claims[0]), key=by_age)
            if not settled(FindingKind.REPEAT, (claims[0].id, claims[1].id)):
                scores[first, second] = sameness * (DOUBTFUL if _are_two_events(*claims) else 1)
    for marks, score in _groups(scores):
        claims = sorted((wordings[mark].claims[0] for mark in marks), key=by_age)
        ids = tuple(claim.id for claim in claims)
        how = "differ at most in small words or their order" if score > _SAME_TERMS else "say much the same"
        yield Finding(FindingKind.REPEAT, ids, round(min(score, _NOT_EXACT), 3), f"They {how}.")


def _groups(scores: Scores) -> Iterator[tuple[tuple[str, ...], float]]:
    """Forms groups in which all repeat one another, as A may be like B, and B like C, but A unlike C."""
    group_of: dict[str, tuple[str, ...]] = {}
    lowest = {}
    for pair, score in sorted(scores.items(), key=lambda each: (-each[1], each[0])):
        mine, theirs = (group_of.get(mark, (mark,)) for mark in pair)
        if mine == theirs:
            continue
        across = (scores.get((min(each), max(each)), 0) for each in product(mine, theirs))
        if mine + theirs == pair or min(across) >= CUT_OFF:
            group_of |= dict.fromkeys(mine + theirs, mine + theirs)
            lowest[mine + theirs] = score
        else:
            yield pair, score * _FURTHER_PARTNER
    yield from ((group, score) for group, score in lowest.items() if group_of[group[0]] == group)


def clashes(
    wordings: Mapping[str, Wording], pairs: Pairs, statuses: Iterable[Finding], settled: Settled
) -> Iterator[Finding]:
    """Yields conflicts and changes between wordings' newest claims. All that one overtakes is one finding."""
    newest = {wording.claims[-1].id: wording for wording in wordings.values()}
    found = [
        _clash(wordings[first].claims[-1], wordings[second].claims[-1], comparison.clash)
        for (first, second), comparison in pairs.items()
        if comparison.clash.score >= LOWEST_SCORE
    ]
    outdated: set[str] = set()
    by_later = defaultdict(list)
    for finding in ranked([*statuses, *found]):
        (old, new), score = finding.ids, finding.score
        is_change = finding.kind is FindingKind.CHANGE
        # A weaker partner counts for less even if the best is settled, so that settling promotes nothing.
        if old in outdated or (not is_change and new in outdated):
            score *= UNLIKELY
        outdated.update([old] if is_change else [])
        of_copies = product(*(newest[key].claims[-_COPIES_CHECKED:] for key in (old, new)))
        if score < LOWEST_SCORE or any(settled(finding.kind, (a.id, b.id)) for a, b in of_copies):
            continue
        if any(find_credentials(newest[key].claims[-1].text) for key in (old, new)):
            # The reason could quote a password without the words around it, which masking relies on.
            finding = replace(finding, reason="They differ, and hold a credential.")
        finding = replace(finding, score=round(score, 3))
        if is_change and finding.is_worthwhile:
            by_later[new].append(finding)
        else:
            yield finding
    for new, group in by_later.items():
        olds = sorted((newest[each.ids[0]].claims[-1] for each in group), key=by_age)
        reasons = {each.reason for each in group}
        reason = reasons.pop() if len(reasons) == 1 else "The later claim replaces them."
        ids = (*(claim.id for claim in olds), new)
        yield replace(group[0], ids=ids, reason=reason, outdated_count=len(olds))


def _clash(first: ClaimText, second: ClaimText, clash: Clash) -> Finding:
    leader, other = (first, second) if clash.first_leads else (second, first)
    older, newer = sorted((first, second), key=by_age)
    if comes_after(older, newer):
        older, newer = newer, older
    is_later, score, days_apart = comes_after(newer, older), clash.score, newer.time - older.time
    is_news = clash.timing in (Timing.NEWS, Timing.CLOSES)
    if is_news and is_later and leader is older:
        # The change was told of first, so the other claim may be a second change or an old value come back.
        is_change, score = False, score * (RULED_OUT if clash.timing is Timing.CLOSES else UNSURE)
    elif is_news:
        is_change, older, newer = True, other, leader
    else:
        is_change = is_later and (
            leader is older if clash.timing is Timing.NEVER else clash.timing is Timing.PRESENT
        )
        if _are_two_events(older, newer) or are_side_by_side(older, newer):
            score *= UNLIKELY
    if days_apart > SAME_SITTING and (is_change or clash.timing is Timing.NEVER):
        # The further apart they are, the likelier they tell of two occasions, or that a third lies between.
        score *= 1 - (1 - LIKELY) * min(1, days_apart / _MONTH)
    says = (clash.first_says, clash.second_says)[:: 1 if older is first else -1]
    reason = (
        "The later one says that this is done."
        if clash.timing is Timing.CLOSES
        else _reason(*says, is_change=is_change)
    )
    kind = FindingKind.CHANGE if is_change else FindingKind.CONFLICT
    return Finding(kind, (older.id, newer.id), score, reason)


def _reason(older: str, newer: str, *, is_change: bool) -> str:
    if older and newer:
        if is_change:
            return f"{quoted(older)} has become {quoted(newer)}."
        return f"One says {quoted(older)} where the other says {quoted(newer)}."
    which = "One" if not is_change else "The older" if older else "The newer"
    return f"{which} says {quoted(older or newer)}, and the other says otherwise."


def _are_two_events(older: ClaimText, newer: ClaimText) -> bool:
    return older.is_event and newer.is_event and newer.time - older.time > SAME_SITTING


def dated(claim: ClaimText, moment: Moment, now: float) -> Iterator[Finding]:
    age = now - claim.time
    if age > moment.lasts:
        reason = f"It says {quoted(moment.phrase)}, and is {_span(age)} old."
        yield Finding(FindingKind.DATED, (claim.id,), moment.harm, reason)


def _span(seconds: float) -> str:
    days = int(seconds / DAY_SECONDS)
    return counted(days // 30, "month") if days >= 60 else counted(days, "day")
