import random

import pytest

from engramscope.findings import scan as scanning
from engramscope.findings.finding import ClaimText
from engramscope.findings.scan import Scan, repeats_of

OPEN, SHUT = "The north gate is open", "The north gate is closed"


def scanned(claims, earlier=None):
    scan = Scan(claims, earlier)
    list(scan.steps())
    return scan


def ids_found(*claims):
    return [finding.ids for finding in scanned(claims).findings(0) if finding.is_worthwhile]


def chatter(count):
    chance = random.Random(1)
    words = ["".join(chance.choices("bdfgklmprtvz", k=3)) + "a" for _ in range(400)]
    return [ClaimText(f"chat-{at}", " ".join(chance.sample(words, 6)), ("yard",)) for at in range(count)]


@pytest.mark.parametrize(
    "form",
    [
        "Heartbeat {n}: all is well",
        "Agent checked in at 2025-03-01T{h:02}:{m:02}:{s:02}Z",
        "Агент на связи в {h:02}:{m:02}:{s:02}",
        "Still running (#{n})",
    ],
)
def test_thousands_of_heartbeats_are_one_finding(form):
    texts = (form.format(n=n, h=n // 3600, m=n // 60 % 60, s=n % 60) for n in range(2000))
    (finding,) = scanned(ClaimText(str(at), text) for at, text in enumerate(texts)).findings(0)
    assert (finding.kind, len(finding.ids), finding.is_exact) == ("repeat", 2000, False)


def test_copies_are_one_exact_repeat_and_conflict_only_once():
    copies = [
        ClaimText(key, text, time=at)
        for at, (key, text) in enumerate(zip("cab", [OPEN, f"{OPEN}.", OPEN.lower()], strict=True))
    ]
    repeat, conflict = scanned([*copies, ClaimText("shut", SHUT, time=3)]).findings(0)
    assert (repeat.ids, repeat.is_exact) == (("c", "a", "b"), True)
    assert (conflict.kind, conflict.ids) == ("conflict", ("b", "shut"))


@pytest.mark.parametrize("text", [OPEN, SHUT])
@pytest.mark.parametrize(
    ("mine", "theirs", "is_compared"),
    [
        ({"subjects": ("a",)}, {"subjects": ("a", "b")}, True),
        ({"subjects": ("a",)}, {}, True),
        ({}, {}, True),
        ({"subjects": ("a",)}, {"subjects": ("b",)}, False),
        ({"tenant": "x"}, {"tenant": "y"}, False),
        ({"tenant": "x", "subjects": ("a",)}, {"subjects": ("a",)}, False),
    ],
)
def test_claims_meet_within_a_subject_and_never_across_tenants(text, mine, theirs, is_compared):
    loose = ClaimText("loose", "A note about nothing")
    found = ids_found(ClaimText("1", OPEN, **mine), ClaimText("2", text, **theirs), loose)
    assert found == ([("1", "2")] if is_compared else [])


def test_a_group_of_repeats_never_holds_two_claims_that_disagree():
    texts = [
        "The large freezer in the north depot holds the vaccine pallets" + end
        for end in ("", " at -20", " at -70")
    ]
    findings = scanned(ClaimText(str(at), text) for at, text in enumerate(texts)).findings(0)
    assert [f.kind for f in findings if {"1", "2"} <= set(f.ids) and f.is_worthwhile] == ["conflict"]


def test_a_pair_is_found_among_many_in_whatever_order_the_claims_come():
    claims = [*chatter(700), ClaimText("open", OPEN, ("yard",)), ClaimText("shut", SHUT, ("yard",))]
    findings = scanned(claims).findings(0)
    assert findings[0].ids == ("open", "shut")
    assert scanned(claims[::-1]).findings(0) == findings


def test_a_later_scan_compares_only_what_is_new(monkeypatch):
    claims = [*chatter(100), ClaimText("never", "Ann has never used the north gate", ("yard",))]
    earlier = scanned(claims).compared
    compared, compare = [], scanning.compare
    monkeypatch.setattr(scanning, "compare", lambda *pair: compared.append(pair) or compare(*pair))
    assert scanned(claims, earlier).compared == earlier
    assert compared == []
    later = scanned([*claims, ClaimText("used", "Ann used the north gate with her van", ("yard",))], earlier)
    assert later.findings(0)[0].ids == ("never", "used")
    assert len(compared) == 1


def test_what_comes_back_is_a_repeat_and_not_its_correction():
    gone = [ClaimText("gone", "The supplier of dry ice is about to go bankrupt", ("ice",))]
    others = [
        ClaimText("back", "Our dry ice supplier is about to go bankrupt.", ("ice",)),
        ClaimText("denial", "The supplier of dry ice is not about to go bankrupt", ("ice",)),
        ClaimText("elsewhere", gone[0].text, ("ice",), tenant="other"),
        ClaimText("namesake", gone[0].text, ("film",)),
    ]
    unrelated = ClaimText("review", "The film is long", ("film",))
    assert repeats_of([*gone, unrelated], others) == [("back", "gone")]
