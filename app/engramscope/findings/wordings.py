"""Gathers the claims that are copies of one another, so that each wording is compared only once."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from engramscope.findings.finding import ClaimText
from engramscope.memory.text import same_text_key

SAME_SITTING = 3600
_NEARBY_LINES = 2
FEWEST_ROUTINE = 5
"""This many claims that differ only in a time stamp are a log. Fewer may be a meeting that was moved."""
FEWEST_READINGS = 200
_UUID = r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
_MOMENT = r"(?:\d{4}-\d\d-\d\d[t ])?\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:z|[+-]\d\d:?\d\d)?"
_STAMP = re.compile(rf"{_UUID}|{_MOMENT}|\b1\d{{9}}(?:\d{{3}}|\.\d+)?\b")
_NUMBER = re.compile(rf"{_UUID}|\b(?=[a-f]*\d)[0-9a-f]{{6,}}\b|\d+(?:[.,:-]\d+)*")
_DIGIT = re.compile(r"\d")
_ROUTINE = re.compile(
    r"heart ?beat|keep-?alive|health ?check|\b(?:ping|tick|poll(?:ed|ing)?|alive|uptime|seq|check-in)\b"
    r"|nothing to (?:report|do)|no (?:new|changes?)\b|all systems"
)


@dataclass(frozen=True, slots=True)
class Wording:
    mark: str
    """The mark is a hash of the wording, its subjects and its tenant, and is the same in later scans."""
    claims: list[ClaimText]
    """The oldest claim comes first."""
    is_routine: bool
    """Routine claims are a log, such as heartbeats, and differ only in their stamps or counters."""


def wordings_of(claims: Iterable[ClaimText]) -> list[Wording]:
    """Groups claims into wordings, whose order does not depend on the order of the claims."""
    copies: dict[tuple[str, tuple[str, ...], str], list[ClaimText]] = defaultdict(list)
    for claim in claims:
        if key := same_text_key(claim.text):
            copies[claim.tenant, claim.subjects, key].append(claim)
    found = []
    for pattern in (_STAMP, _NUMBER):
        forms = defaultdict(list)
        for tenant, subjects, key in copies:
            if _DIGIT.search(key):
                forms[tenant, subjects, pattern.sub("\0", key)].append(key)
        for (tenant, subjects, form), keys in forms.items():
            if len(keys) >= FEWEST_ROUTINE and _is_log(form, len(keys), is_stamped=pattern is _STAMP):
                log = [claim for key in keys for claim in copies.pop((tenant, subjects, key))]
                found.append(((tenant, subjects, form), log, True))
    found += [(name, same, False) for name, same in copies.items()]
    found.sort(key=lambda each: each[0])
    return [Wording(_mark(name), sorted(same, key=by_age), is_log) for name, same, is_log in found]


def by_age(claim: ClaimText) -> tuple[float, int, str]:
    return -math.inf if math.isnan(claim.time) else claim.time, claim.place or 0, claim.id


def comes_after(claim: ClaimText, other: ClaimText) -> bool:
    """Says whether `claim` is known to be later, by its date or, failing that, by its place in a list."""
    if abs(claim.time - other.time) > SAME_SITTING:
        return claim.time > other.time
    return _lines_apart(claim, other) > 0


def are_side_by_side(first: ClaimText, second: ClaimText) -> bool:
    """Says whether the claims may be two items of one list, as "Port: 80" and "Port: 443" are."""
    is_one_sitting = not abs(first.time - second.time) > SAME_SITTING
    return (
        first.is_observation
        and second.is_observation
        and is_one_sitting
        and abs(_lines_apart(first, second)) <= _NEARBY_LINES
    )


def _lines_apart(claim: ClaimText, other: ClaimText) -> int:
    if claim.place is None or other.place is None or claim.subjects != other.subjects:
        return 0
    return claim.place - other.place


def _is_log(form: str, count: int, *, is_stamped: bool) -> bool:
    """Says whether claims of this form are a log. "Berth 12 is closed" is not: 12 says which berth."""
    ends_in_its_number = form.count("\0") == 1 and form.rstrip(")]").endswith("\0")
    return is_stamped or bool(_ROUTINE.search(form)) or (count >= FEWEST_READINGS and ends_in_its_number)


def _mark(name: object) -> str:
    return hashlib.blake2b(ascii(name).encode(), digest_size=8).hexdigest()
