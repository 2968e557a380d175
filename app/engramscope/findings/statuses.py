"""Finds lines that a later line on the same subject replaces: an old value of a key, or a finished plan."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from engramscope.findings import lexicon
from engramscope.findings.finding import DOUBTFUL, LIKELY, SURE, ClaimText, Finding, FindingKind
from engramscope.findings.wordings import are_side_by_side, by_age, comes_after
from engramscope.memory.wording import one_line, quoted

_KEYED = re.compile(r"\W{0,9}(\w[\w /()-]{0,40}?)[\s*]{0,2}(?::\**\s|：)\s*(\S.{0,200})")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\b(?:as of |on )?\d{4}-\d\d(?:-\d\d)?\b")
_RECENCY = lexicon.phrases(
    "current, latest, new, now, updated?, final, actual, atual", "当前, 目前, 最新, 現在の?"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_LONGEST_QUOTE = 40


class _Line(NamedTuple):
    claim: ClaimText
    heading: str
    key: str
    """The key is the heading without words such as "current". A later line is matched by it."""
    value: str
    gist: str
    """The gist is the value in lower case, without dates and brackets."""

    @property
    def is_status(self) -> bool:
        return any(found.end() == len(self.key) for found in lexicon.STATUS_KEY.finditer(self.key))

    @property
    def is_open(self) -> bool:
        return bool(lexicon.OPEN_STATUS.match(self.gist) or lexicon.UNFINISHED.search(self.gist))

    @property
    def is_finished(self) -> bool:
        is_said = self.gist.startswith("closed") or lexicon.FINISHED.search(self.gist)
        return bool(is_said) and not self.is_open and not lexicon.HEDGE.search(_opening(self.gist))


def overtaken(claims: Iterable[ClaimText]) -> Iterator[Finding]:
    subjects = defaultdict(list)
    for claim in claims:
        if len(claim.subjects) == 1 and (claim.is_observation or ":" in claim.text):
            subjects[claim.tenant, claim.subjects].append(claim)
    for own in subjects.values():
        lines = list(map(_line, sorted(own, key=by_age)))
        yield from _later_values(lines)
        yield from _finished_plans(lines)
        yield from _mended_faults(lines)


def _line(claim: ClaimText) -> _Line:
    keyed = _KEYED.match(claim.said)
    heading, value = (_gist(keyed[1]), keyed[2]) if keyed else ("", "")
    return _Line(claim, heading, _gist(_RECENCY.sub(" ", heading)), value, _gist(value))


def _gist(text: str) -> str:
    return " ".join(_ASIDE.sub(" ", text.lower()).split()).strip(" .*")


def _opening(text: str) -> str:
    return re.split(r"[:;,.] | - ", text, maxsplit=1)[0]


def _later_values(lines: list[_Line]) -> Iterator[Finding]:
    by_key = defaultdict(list)
    for line in lines:
        by_key[line.key].append(line)
    for same in (same for key, same in by_key.items() if key):
        for old, new in pairwise(same):
            if old.is_finished and new.is_open and not comes_after(new.claim, old.claim):
                old, new = new, old
            if old.gist != new.gist and (score := _replaces(new, old, is_only_pair=len(same) == 2)):
                was, now = (quoted(one_line(line.value, _LONGEST_QUOTE)) for line in (old, new))
                yield _change(old, new, score, f"{was} has become {now}.")


def _replaces(new: _Line, old: _Line, *, is_only_pair: bool) -> float:
    """Scores how surely `new` replaces `old`. A status, version or count has one value; "Note:" has many."""
    if old.is_status and old.is_open and new.is_finished:
        return SURE
    if not comes_after(new.claim, old.claim) or (old.is_finished and not new.is_open):
        return 0.0
    has_one_value = (
        old.is_status or lexicon.ONE_VALUE_KEY.search(old.key) or old.heading.startswith("current")
    )
    is_recount = is_only_pair and _NUMBER.sub("0", old.gist) == _NUMBER.sub("0", new.gist)
    return LIKELY if has_one_value or (is_recount and not are_side_by_side(old.claim, new.claim)) else 0.0


def _finished_plans(lines: list[_Line]) -> Iterator[Finding]:
    plans: list[_Line] = []
    for line in lines:
        if plans and _finishes_all(line):
            earlier, plans = [plan for plan in plans if comes_after(line.claim, plan.claim)], []
            yield from (_change(plan, line, LIKELY, "The later one says it is all done.") for plan in earlier)
        elif lexicon.PLAN_HEADING.fullmatch(line.heading) or (
            line.key in ("status", "state") and line.is_open
        ):
            plans.append(line)


def _mended_faults(lines: list[_Line]) -> Iterator[Finding]:
    """Yields the symptoms that an entity which is named for one fault still states after its fix."""
    name = lines[0].claim.text[: lines[0].claim.name_length].replace("_", " ").lower()
    if not lexicon.FAULT_NAME.search(name):
        return
    fixes = [
        each for each in lines if lexicon.MENDED.fullmatch(each.key) or (each.is_status and each.is_finished)
    ]
    for line in lines if fixes else ():
        said = line.claim.said.lower()
        is_symptom = lexicon.SYMPTOM.search(said) and not lexicon.HISTORY.search(said)
        if is_symptom and line is not fixes[0] and not comes_after(line.claim, fixes[0].claim):
            yield _change(line, fixes[0], DOUBTFUL, "The later one says that this is fixed.")


def _finishes_all(line: _Line) -> bool:
    if line.is_status:
        return line.is_finished and lexicon.WHOLE.issuperset(lexicon.STATUS_KEY.sub("", line.key).split())
    if line.gist and lexicon.FINISHED.fullmatch(line.key):
        # "Fixed: the slow query" tells of one thing among others.
        return False
    claim = line.claim
    rest, cues = lexicon.FINISHED.subn(" ", _opening(_gist(claim.said[:200])))
    words, name = (
        set(re.findall(r"[^\W\d_]+", text.lower())) for text in (rest, claim.text[: claim.name_length])
    )
    return cues > 0 and words <= lexicon.WHOLE | name


def _change(old: _Line, new: _Line, score: float, reason: str) -> Finding:
    return Finding(FindingKind.CHANGE, (old.claim.id, new.claim.id), score, reason)
