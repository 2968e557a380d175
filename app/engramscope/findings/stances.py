"""How agents say that something is still to do, is done, or was wrong."""

import re
from functools import lru_cache
from typing import NamedTuple

from engramscope.findings import lexicon

_LONGEST_READ = 400
_TO_DO = re.compile(
    rf"^\W*(?:\d+[.)] )?(?:{lexicon.PLAN_HEADING.pattern}:|"
    rf"(?:(?:phase|task) \d+: )?(?:[\w &]{{1,30}} - )?(?={lexicon.TASK_VERB.pattern} ))"
)
_CORRECTION = re.compile(rf"^\W*(?:\w+ )?{lexicon.CORRECTION.pattern}[\W\d]{{0,15}}[:：]")
_DONE = re.compile(f"{lexicon.FINISHED.pattern}|{lexicon.MADE.pattern}")
_CLAUSE_END = re.compile(r"[.;!?] |, (?:but|so|which|and it)\b")


class Stance(NamedTuple):
    wanted: str = ""
    """The words for what is still to do, or still wrong."""
    is_fault: bool = False
    done: str = ""
    """The words for what it reports as done."""
    is_correction: bool = False


@lru_cache(maxsize=20_000)
def stance_of(text: str) -> Stance:
    text = text[:_LONGEST_READ].lower()
    if _CORRECTION.match(text):
        return Stance(is_correction=True)
    if lexicon.DROPPED.search(text):
        return Stance(done=lexicon.DROPPED.sub(" ", text))
    to_do, done = _TO_DO.match(text), _DONE.search(text)
    need, is_unfinished = to_do or lexicon.NEED.search(text), lexicon.UNFINISHED.search(text)
    is_said_first = done and not (need and need.start() <= done.start())
    if done and is_said_first and not is_unfinished and not lexicon.HEDGE.search(text, 0, done.start()):
        return Stance(done=_DONE.sub(" ", _CLAUSE_END.split(text)[0]))
    if need:
        return Stance(_CLAUSE_END.split(text[need.end() :])[0])
    if is_unfinished:
        return Stance(lexicon.UNFINISHED.sub(" ", text))
    if lexicon.FAULT.search(text):
        return Stance(lexicon.FAULT.sub(" ", text), is_fault=True)
    return Stance()
