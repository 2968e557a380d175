"""How the models' answers are used. `with_real_models.py` tries the models themselves."""

from itertools import islice

import numpy as np

from engramscope.findings import scan as scanning
from engramscope.findings.finding import ClaimText
from engramscope.findings.scan import Scan
from engramscope.profile.scans import load_scan, save_scan

CONTRADICTION, NEITHER = [9, 0, 0], [0, 0, 9]


class Scripted:
    """Texts with the same first word mean nearly the same, and every pair gets the same answer."""

    def __init__(self, answer):
        self.answer, self.read = answer, []

    def vectors(self, texts):
        topics = sorted({text.split()[0] for text in texts})
        return np.eye(len(topics), dtype=np.float32)[[topics.index(text.split()[0]) for text in texts]]

    def logits(self, pairs):
        self.read += pairs
        return np.array([self.answer] * len(pairs), np.float32)


def by_words(texts, earlier=None, tenants="xxxxxxxx"):
    scan = Scan([ClaimText(str(at), text, tenant=tenants[at]) for at, text in enumerate(texts)], earlier)
    list(scan.steps())
    return scan


def worthwhile(scan, models):
    list(scan.steps_by_meaning(models))
    return [finding.ids for finding in scan.findings(0, by_meaning=True) if finding.is_worthwhile]


def test_the_models_word_counts_only_for_pairs_that_pass_the_guards():
    texts = [
        "Aldric died in his palace",
        "Aldric was murdered in his palace",
        "Berth 12 is shut",
        "Berth 13 is shut",
    ]
    assert worthwhile(by_words(texts), Scripted(CONTRADICTION)) == []
    assert worthwhile(by_words(texts, tenants="xyxx"), Scripted(CONTRADICTION)) == []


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
    texts = ["Ann likes tea", "Ann likes reading novels", "Gate 4 is open", "Gate 4 is closed"]
    scan, models = by_words(texts), Scripted(CONTRADICTION)
    list(islice(scan.steps_by_meaning(models), 2))
    assert models.read == [("Gate 4 is closed", "Gate 4 is open")]
    save_scan("memory", scan.compared)
    assert worthwhile(by_words(texts, load_scan("memory")), models)[0] == ("2", "3")
    assert models.read[1:] == [("Ann likes reading novels", "Ann likes tea")]
