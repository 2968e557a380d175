"""Finds wording that holds only for the moment when it was written, such as "currently" or "next month"."""

import re
from typing import NamedTuple

from engramscope.memory.times import DAY_SECONDS

_SEASON = "spring|summer|autumn|fall|winter"
_WEEKDAY = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_OPEN_ENDED = (
    r"still (?:open|pending|waiting|failing|broken|blocked|missing|unresolved)|not yet|"
    r"(?:^|(?<=: )|(?<=is )|(?<=are )|(?<='m ))(?:waiting (?:for|on)|awaiting|in progress|blocked (?:by|on))"
)
_PHRASES = (
    # Each row has phrases, the days for which they hold, and how much they mislead afterwards. A plan that
    # still reads as coming is worst. "Yesterday" only misdates something that did happen.
    (r"tomorrow|tonight|later today|завтра|demain|amanhã|domani|ngày mai|내일", 2, 0.95),
    (rf"(?:next|this coming) (?:week(?:end)?|{_WEEKDAY})|in (?:a few|a couple of|\w+) days(?! of)", 14, 0.9),
    (r"next month|later this month", 62, 0.9),
    (rf"next (?:quarter|semester|term|year|{_SEASON})|later this year", 500, 0.85),
    (r"upcoming|(?<!as )soon(?! after| as)|(?<=is )about to|in the near future", 120, 0.7),
    (r"right now|at the moment|for now|for the time being|temporarily", 60, 0.8),
    (_OPEN_ENDED, 30, 0.75),
    (r"currently|at present|presently|these days|nowadays", 180, 0.65),
    (rf"today(?!'s)|this (?:morning|afternoon|evening|week(?:end)?|{_WEEKDAY})", 10, 0.6),
    (r"this (?:month|quarter|sprint)", 92, 0.55),
    (r"yesterday|last night", 14, 0.6),
)
_UNSPACED_PHRASES = (
    (r"明天|后天|後天|今晚|明日", 2, 0.95),
    (r"下周|下週|来週|下个月|下個月|来月", 62, 0.9),
    (r"今天|昨天|昨日|本周|今週", 14, 0.6),
    (r"尚未|等待中|进行中|進行中", 30, 0.75),
)
_ALL_PHRASES = (*_PHRASES, *_UNSPACED_PHRASES)
_ANY = re.compile(
    rf"\b(?:{'|'.join(f'({phrases})' for phrases, _, _ in _PHRASES)})\b|"
    + "|".join(f"({phrases})" for phrases, _, _ in _UNSPACED_PHRASES)
)
_HINTS = re.compile(
    r"to(?:mo|ni|day)|next|this|days|upcoming|soon|about to|future|now|moment|being|tempor|current|present|"
    r"yester|last|still|yet|waiting|progress|blocked|demain|domani|[^\0-\x7f]"
)
_ANCHOR = re.compile(r"\bas (?:of|at)\b|\b(?:19|20)\d\d\b")


class Moment(NamedTuple):
    harm: float
    lasts: float
    """The claim stays true for this many seconds."""
    phrase: str


def moment_in(text: str) -> Moment | None:
    lower = text.lower()
    # A claim that also gives a date can still be understood.
    if not _HINTS.search(lower) or _ANCHOR.search(lower):
        return None
    moments = []
    for found in _ANY.finditer(lower):
        _, days, harm = _ALL_PHRASES[(found.lastindex or 1) - 1]
        is_title = found.start() > 0 and text[found.start() : found.end()].istitle()
        # "The next week" counts from another day than that of the writing.
        if not is_title and not (found[0].startswith("next") and lower.endswith("the ", 0, found.start())):
            moments.append(Moment(harm, days * DAY_SECONDS, found[0]))
    return max(moments, default=None)
