"""How the models' answers are used. `with_real_models.py` tries the models themselves."""

from itertools import islice

import numpy as np
import pytest

from engramscope.findings import scan as scanning
from engramscope.findings.finding import ClaimText
from engramscope.findings.scan import Scan
from engramscope.profile.scans import load_scan, save_scan

CONTRADICTION, ENTAILMENT, NEITHER = [9, 0, 0], [0, 9, 0], [0, 0, 9]


class Scripted:
    """Every pair gets the same answer."""

    def __init__(self, answer):
        self.answer, self.read = answer, []

    def logits(self, pairs):
        self.read += pairs
        return np.array([self.answer] * len(pairs), np.float32)


def by_words(texts, earlier=None):
    scan = Scan([ClaimText(str(at), text) for at, text in enumerate(texts)], earlier)
    list(scan.steps())
    return scan


def worthwhile(scan, models):
    list(scan.steps_by_meaning(models))
    return [finding.ids for finding in scan.findings(0, by_meaning=True) if finding.is_worthwhile]


@pytest.mark.parametrize("answer", [CONTRADICTION, ENTAILMENT])
def test_the_model_lists_nothing_that_the_words_do_not(answer):
    texts = [
        "Aldric died in his summer palace",
        "Aldric was murdered in his summer palace",
        "Berth 12 is shut",
        "Berth 13 is shut",
    ]
    models = Scripted(answer)
    assert worthwhile(by_words(texts), models) == []
    assert {text for pair in models.read for text in pair} == set(texts[:2])


def test_a_signal_needs_the_models_agreement_unless_it_tells_of_a_change():
    texts = [
        "Varn is located in Finland",
        "Varn is located in Europe",
        "Rent is $400",
        "Rent was raised to $450",
    ]
    scan = by_words(texts)
    assert worthwhile(scan, Scripted(NEITHER)) == [("2", "3")]
    assert ("0", "1") in [finding.ids for finding in scan.findings(0) if finding.is_worthwhile]


def test_reading_starts_with_the_likeliest_and_goes_on_after_a_stop(monkeypatch):
    monkeypatch.setattr(scanning, "_PAIRS_READ_AT_ONCE", 1)
    texts = ["Ann likes green tea", "Ann likes green tea with milk", "Gate 4 is open", "Gate 4 is closed"]
    scan, models = by_words(texts), Scripted(CONTRADICTION)
    list(islice(scan.steps_by_meaning(models), 1))
    assert sorted(models.read[0]) == sorted(texts[2:])
    save_scan("memory", scan.compared)
    assert worthwhile(by_words(texts, load_scan("memory")), models) == [("2", "3")]
    assert [sorted(pair) for pair in models.read[2:]] == [texts[:2]] * 2
