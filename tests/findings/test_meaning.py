"""How the models' answers are used. `with_real_models.py` tries the models themselves."""

from itertools import islice

import pytest

from engramscope.findings import scan as scanning
from engramscope.findings.finding import ClaimText
from engramscope.findings.scan import Scan
from engramscope.profile.scans import load_scan, save_scan

CAR = ["Maria donated her old car to the shelter", "Maria donates her old car to a shelter"]
FEE = ["The fee is $1,200", "The fee is 1200 dollars"]
OTHERS = ["Gate 4 is open", "Gate 4 is closed", "Ann likes tea", "Ann likes coffee"]


class Scripted:
    """Every pair gets the same answer."""

    def __init__(self, answer):
        self.answer, self.read = answer, []

    def __call__(self, pairs):
        self.read += map(sorted, pairs)
        return [self.answer] * len(pairs)


def by_words(texts, earlier=None):
    scan = Scan([ClaimText(str(at), text) for at, text in enumerate(texts)], earlier)
    list(scan.steps())
    return scan


def listed(scan, **options):
    return sorted(finding.ids for finding in scan.findings(0, **options) if finding.is_worthwhile)


@pytest.mark.parametrize(("answer", "repeats"), [(1.0, [("0", "1")]), (0.0, [])])
def test_the_model_rereads_only_listed_repeats_and_can_drop_them(answer, repeats):
    scan, judge = by_words(CAR + OTHERS), Scripted(answer)
    list(scan.steps_by_meaning(judge))
    assert judge.read == [CAR]
    assert listed(scan, by_meaning=True) == [*repeats, ("2", "3")]
    assert listed(scan) == [("0", "1"), ("2", "3")]


def test_reading_goes_on_after_a_stop(monkeypatch):
    monkeypatch.setattr(scanning, "_PAIRS_READ_AT_ONCE", 1)
    scan, judge = by_words(CAR + FEE), Scripted(0.0)
    list(islice(scan.steps_by_meaning(judge), 1))
    assert len(judge.read) == 1
    save_scan("memory", scan.compared)
    later = by_words(CAR + FEE, load_scan("memory"))
    list(later.steps_by_meaning(judge))
    assert (sorted(judge.read), listed(later, by_meaning=True)) == ([CAR, FEE], [])
