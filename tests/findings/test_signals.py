"""What the scan makes of two claims. The examples are made up, and model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engramscope.findings.finding import ClaimText
from engramscope.findings.scan import Scan
from engramscope.memory.times import DAY_SECONDS as DAY

NOW = 1000 * DAY


def found(*texts, days_apart=0, **more):
    claims = [
        ClaimText(str(at), text, time=NOW - (len(texts) - 1 - at) * days_apart * DAY, **more)
        for at, text in enumerate(texts)
    ]
    scan = Scan(claims)
    list(scan.steps())
    return scan.findings(NOW)


def kinds(pair, **options):
    return [str(each.kind) for each in found(*pair.split(" | "), **options) if each.is_worthwhile]


@pytest.mark.parametrize(
    "pair",
    [
        "The orders database is PostgreSQL | The orders database is MySQL",
        "Berth 7 is closed | Berth 7 is open",
        "Arden has a market | Arden has no market",
        "The API listens on port 8080 | The API listens on port 9090",
        "timeout = 30 | timeout = 60",
        "The freezer is kept at -20 degrees | The freezer is kept at 20 degrees",
        "The driver is written in C# | The driver is written in C++",
        "Ann's blood group is A+ | Ann's blood group is A-",
        "Ann has two cats | Ann has 3 cats",
        "The licence is valid in Norway | The licence is invalid in Norway",
        "Ann eats meat | Ann doesn't eat meat",
        "I have never used any spreadsheet for expenses | Used a spreadsheet to track daily expenses",
        "Der Vertrag kostet 500 Euro im Monat | Der Vertrag kostet 700 Euro im Monat",
        "Цена билета 500 рублей | Цена билета 700 рублей",
        "会议室可容纳12人 | 会议室可容纳20人",
        "仓库有12个冷库 | 仓库有13个冷库",
        "تتسع القاعة الكبيرة لعدد ١٢ شخصا | تتسع القاعة الكبيرة لعدد ٢٠ شخصا",
        "他每天喝咖啡 | 他每天不喝咖啡",
        "Le serveur est disponible | Le serveur n'est pas disponible",
    ],
)
def test_a_conflict(pair):
    assert kinds(pair) == ["conflict"]


@pytest.mark.parametrize(
    "pair",
    [
        "Ann lives in Lisbon | Ann moved to Berlin",
        "Ann drinks coffee every morning | Ann stopped drinking coffee",
        "Ann is vegetarian | Ann is no longer vegetarian",
        "Ann lives in Lisbon | Ann used to live in Lisbon",
        "The team uses Jenkins for CI | We migrated CI from Jenkins to Buildkite",
        "The draft deadline is 20 April | The draft deadline was extended to 25 April",
        "Ann's rent is $1,400 a month | Ann's rent went up to $1,550",
    ],
)
def test_a_claim_that_tells_of_a_change_is_the_newer_without_any_dates(pair):
    old, new = pair.split(" | ")
    for texts, ids in (((old, new), ("0", "1")), ((new, old), ("1", "0"))):
        assert [(f.kind, f.ids) for f in found(*texts) if f.is_worthwhile] == [("change", ids)]


@pytest.mark.parametrize(
    ("pair", "kind"),
    [
        ("The capital of Ostrel is Varn | The capital of Ostrel is Ebling", "change"),
        ("Ann has never visited Peru | Ann visited Peru", "change"),
        ("Ann visited Peru | Ann has never visited Peru", "conflict"),
        ("Ann (born 3 May 1970) is a pilot | Ann (born 3 June 1970) is a pilot", "conflict"),
        ("The hall was built in 1931 | The hall was built in 1913", "conflict"),
    ],
)
def test_a_later_claim_is_a_change_only_if_the_thing_can_change(pair, kind):
    assert kinds(pair, days_apart=30) == [kind]


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("I need to renew my passport soon | I just finished renewing my passport", ["change"]),
        ("I just finished renewing my passport | I need to renew my passport soon", []),
        ("Ann needs to renew the passport | Bo renewed the passport", []),
        ("I love folk music | I actually used to like folk music, but not any more", ["change"]),
        ("Ann asked which ports Bo will be visiting | Bo visited the ports", []),
        ("I walked 4,300 steps at work | I walked 9,100 steps at work", []),
    ],
)
def test_tasks_and_tastes_are_overtaken_but_deeds_are_not(pair, expected):
    assert kinds(pair, days_apart=3) == expected


def test_a_reason_quotes_no_password():
    findings = found("The admin password is Tr0ub4dor9", "The admin password is C0rrectH0rse7", days_apart=3)
    assert [each.reason for each in findings if each.kind == "change"] == [
        "They differ, and hold a credential."
    ]


def test_a_reason_quotes_the_older_value_first():
    for old, new in (("Varn", "Ebling"), ("Ebling", "Varn")):
        (finding,) = found(f"The capital is {old}", f"The capital is {new}", days_apart=9)[:1]
        assert finding.reason == f"“{old}” has become “{new}”."


@pytest.mark.parametrize(
    "pair",
    [
        "Maria donated her old car to the shelter | Maria donates her old car to a shelter",
        "The fee is $1,200 | The fee is 1200 dollars",
        "The fund raised $1.1M | The fund raised $1,100,000",
        "The launch is on 3 March 2025 | The launch is on 2025-03-03",
        "Сервер перезагружается каждую ночь | Каждую ночь сервер перезагружается",
        "東京のサーバーは毎晩再起動する | 東京のサーバーは毎晩再起動します",
    ],
)
def test_a_repeat(pair):
    assert kinds(pair) == ["repeat"]


@pytest.mark.parametrize(
    "pair",
    [
        "Ann likes tea | Ann likes coffee",
        "Ann visited Rome | Ann visited Kyoto",
        "Ann founded Arden Freight | Ann founded Varn Cold Stores",
        "The hall seats more than 200 people | The hall seats 240 people",
        "Ann lives in Oslo | Bo lives in Oslo",
        "Ann lives in Oslo | Ann used to live in Lisbon",
        "Ann lives in Lisbon | Ann's sister lives in Oslo",
        "Ann owes Bo money | Bo owes Ann money",
        "Ann approved invoice 1041 | Ann approved invoice 1042",
        "Ann does not like horror films | Ann likes comedy films",
        "Ann wants to visit Peru | Ann has never visited Peru",
        "Ann will be in Peru for a month | Ann has never been to Peru",
        "Ann does not have any pets | Ann volunteers at a pet shelter",
        "The staging cluster has 3 nodes | The production cluster has 12 nodes",
        "The population was 9,000 in 1990 | The population was 12,500 in 2010",
        "The film grossed more than $100 million | The film grossed $120 million in its opening summer",
        "The first season has 10 episodes | The second season has 13 episodes",
        "The driver is written in C | The portal is written in C#",
    ],
)
def test_look_alikes_are_left_alone(pair):
    assert kinds(pair) == []


@pytest.mark.parametrize(
    "pair",
    [
        "Ann drinks coffee with sugar | Ann drinks coffee without sugar",
        "Ann flew from Oslo to Rome | Ann flew from Rome to Oslo",
        "Ann is taller than Bo | Bo is taller than Ann",
        "The backup runs at 3 am | The backup runs at 3 pm",
        "Ann was a teacher | Ann is a teacher",
        "Ann formerly worked at the depot | Ann works at the depot",
        "The compound is soluble in water | The compound is insoluble in water",
        "Ann must sign the form | Ann may sign the form",
        "All tests pass | Some tests pass",
        "Turn the alarm on at night | Turn the alarm off at night",
    ],
)
def test_a_merge_is_not_offered_where_a_small_word_changes_the_meaning(pair):
    assert "repeat" not in kinds(pair)


@pytest.mark.parametrize(
    "form", ["Berth {} is closed", "Причал {} закрыт", "{}号泊位已关闭", "Der Liegeplatz {} ist geschlossen"]
)
def test_numbered_things_are_not_even_a_weak_finding(form):
    assert found(*map(form.format, range(10, 260))) == []


def test_events_on_different_days_may_both_have_happened():
    assert kinds("The backup took 20 minutes | The backup took 45 minutes", days_apart=1, is_event=True) == []
    (same,) = found("The backup failed", "The backup failed", days_apart=1, is_event=True)
    assert not same.is_exact


@pytest.mark.parametrize(
    ("text", "days", "is_dated"),
    [
        ("The audit is next month", 100, True),
        ("The audit is next month", 20, False),
        ("Ann currently works nights", 400, True),
        ("Ann currently works nights", 30, False),
        ("Ann left the next week", 400, False),
        ("Ann reads USA Today", 400, False),
        ("As of May 2020 Ann currently works nights", 400, False),
    ],
)
def test_a_claim_is_dated_once_its_moment_has_passed(text, days, is_dated):
    assert kinds(f"{text} | Something else", days_apart=days) == (["dated"] if is_dated else [])


WORDS = """Ann 's not never no have has is was moved from to now by of the , . : ( - % $ # May 3 12 1,5 1.2.3
th pm 2024-03-01 12:30 one first or any and until went up C++ A- don't stopped than more
不 号 会议 ١٢ ² ß İ ½ \ud800"""


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from(WORDS.split()), max_size=7),
    st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=4), max_size=6),
)
def test_any_text_gives_sound_findings(common, endings):
    texts = [" ".join(words) for more in endings for words in (common + more, more + common)]
    for finding in found(*texts, days_apart=1):
        assert 0 < finding.score <= 1
        assert len(set(finding.ids)) == len(finding.ids)
        assert finding.reason.endswith(".")
