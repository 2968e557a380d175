"""Finds where the sentences of a passage begin and end.

In doubt there is no break. A sentence that is not seen as whole is only listed, whereas cutting a piece out
of a longer one can turn its meaning.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from engramscope.memory.quotations import Span
from engramscope.memory.text import same_text_key

Speakers = tuple[str, ...] | None
"""A sentence begins after the colon of these labels. With None, one begins after every stop and colon."""

_CLOSERS = "\"'”’»)」"
_BREAK = re.compile(
    rf"(?<!\s)\s*\n\s*|(?<=[。！？])(?![。！？」])\s*|(?:(?<=[.!?…:])|(?<=[.!?][{_CLOSERS}]))\s+"
)
_ENCLOSED = re.compile(
    r'"[^"\n]*"|“[^“”]*”|„[^„“]*“|«[^«»]*»|「[^「」]*」|\([^()\n]*\)|(?<!\S)[\'‘]\w.{0,500}?[\'’](?!\w)'
)
_LABEL = re.compile(
    r"^[ \t]*(?:\[[^\]\n]{1,40}\] ?)?([^\s:]{1,40}(?: [^\s:]{1,40}){0,2}):(?=\s|$)", re.MULTILINE
)
_ROLE = r"user|assistant|system|human|ai|agent|bot|tool|customer|speaker"
_WITH_ROLE = re.compile(rf"(?:{_ROLE})(?:[ _]?\d+| ?\(.*\))?|.*\((?:{_ROLE})\)", re.IGNORECASE)
_TITLES = re.compile(
    "mrs?|ms|mx|messrs|mme|mlle|dr|dra|prof|rev|fr|hr|sra|srta|sig|ing|hon|pres|gov|sen|rep|amb|atty|gen|col|"
    r"maj|capt|lt|sgt|cpl|adm|cmdr|det|insp|supt|asst|assoc|mt|vs|cf|viz|e\.g|i\.e",
    re.IGNORECASE,
)
"""These abbreviations stand before something, and so never end a sentence."""
_ABBREVIATION = re.compile(
    r"[^\W\d_]|(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}|[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]+|"
    "(?i:inc|co|corp|bros|dept|univ|inst|ave|etc|al|approx|ca|est|esp|incl|excl|fig|vol|sec|ref|tel|esq|"
    "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
)
"""This matches an initial, a dotted form ("U.S"), a word with no vowel ("Ltd"), or a common abbreviation."""
_OPENER = re.compile(
    r"(?:The|This|That|These|Those|There|An?|I|You|He|She|It|We|They|His|Her|Its|Our|Their|My|But)\b(?!\.)"
)
_JOINING = re.compile(
    "that|whether|if|unless|because|although|though|when|while|until|since|and|or|nor|but|not|only|except|"
    "which|who|the|an?|of|to|in|at|for|from|with|by|as|than"
)
_QUOTES = str.maketrans("“”„‘’", '"""\'\'')


def labels_in(text: str) -> set[str]:
    """Returns the words before a colon at the start of each line: a speaker, or a word such as "Myth"."""
    return set(_LABEL.findall(text))


def is_role(label: str) -> bool:
    """Tells whether a speaker is named by a role, as in "user" or "Ann(user)"."""
    return bool(_WITH_ROLE.fullmatch(label))


def whole_spans(text: str, sentence: str, speakers: Speakers = ()) -> list[Span]:
    """Finds where the text has the sentence, or run of sentences, whole and not as part of a longer one."""
    flat, starts, ends = _flattened(text, speakers)
    sought, places = _flattened(sentence, speakers)[0], []
    at = flat.find(sought) if sought else -1
    while at >= 0:
        start, end = starts.get(at), ends.get(at + len(sought))
        if start is not None and end is not None and sentence_key(text[start:end]) == sentence_key(sentence):
            places.append((start, end))
        at = flat.find(sought, at + 1)
    return places


def sentence_key(sentence: str) -> tuple[str, bool]:
    """Returns a key that is equal for the same words, except that a question differs from a statement."""
    return same_text_key(sentence.translate(_QUOTES)), sentence.rstrip(" \n.!").endswith(("?", "？"))


@lru_cache(maxsize=64)
def _flattened(text: str, speakers: Speakers) -> tuple[str, dict[int, int], dict[int, int]]:
    """Joins the sentences' words, and maps each start and each end in that string to its offset in `text`."""
    pieces, starts, ends, length = [], {}, {}, 0
    for start, end in sentence_spans(text, speakers):
        if words := sentence_key(text[start:end])[0]:
            pieces.append(words)
            starts[length], ends[length + len(words)] = start, end
            length += len(words) + 1
    return " ".join(pieces), starts, ends


def sentence_spans(text: str, speakers: Speakers = ()) -> Iterator[Span]:
    start, last = len(text) - len(text.lstrip()), len(text.rstrip())
    labels = {found.end() for found in _LABEL.finditer(text) if found[1] in (speakers or ())}
    enclosed = {at for found in _ENCLOSED.finditer(text) for at in range(found.start() + 1, found.end())}
    for gap in _BREAK.finditer(text, start, last):
        end = gap.start()
        if speakers is None or end in labels or (end not in enclosed and _is_break(text, start, gap)):
            if start < end:
                yield start, end
            start = gap.end()
    if start < last:
        yield start, last


def _is_break(text: str, start: int, gap: re.Match[str]) -> bool:
    before = text[max(start, gap.start() - 40) : gap.start()].split() or [""]
    word, following = before[-1].lstrip("\"'“‘(["), text[gap.end() : gap.end() + 20]
    stem, is_new_line = word.removesuffix("."), "\n" in gap[0]
    if word.endswith((":", ",", ";", "：", "、", "，", "—")) or (stem != word and _is_title(stem)):
        return False
    if is_new_line:
        # Summaries put each fact on a line, often with no stop, but prose may be wrapped anywhere.
        is_closed = word.rstrip(_CLOSERS).endswith(tuple(".!?…。！？"))
        return is_closed or not any(map(_JOINING.fullmatch, (word, *following.split()[:1])))
    if word.endswith(("…", "..")) or (word.endswith(tuple(_CLOSERS)) and following[:1].islower()):
        return False
    if stem != word and _ABBREVIATION.fullmatch(stem):
        return bool(_OPENER.match(following))
    is_list_number = len(before) == 1 and stem.isdigit()
    return not is_list_number


def _is_title(word: str) -> bool:
    """A word in capitals, such as "HR" or "MS", is a name and not a title."""
    return bool(_TITLES.fullmatch(word)) and not word.isupper()
