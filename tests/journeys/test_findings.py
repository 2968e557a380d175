"""Settling what the scan finds, with one key each."""

import threading

import pytest

from engramscope.memory.errors import UserError
from engramscope.ui.session import scanning
from tests.support.sketch import Sketch

SPRING, AUTUMN = "2024-03-04T09:00:00Z", "2024-10-07T09:00:00Z"


def on_screen(analyst):
    return [card.key for card in analyst.bench.disputes.cards]


def status(memory, *keys):
    return [memory.stored(key)["status"] for key in keys]


def village():
    """One fault of each kind, and nothing links them."""
    sketch = Sketch().source("diary", "B").source("letter", "C")
    for key, source, text, when in (
        ("stone", "diary", "The old mill is built of stone.", SPRING),
        ("not-stone", "letter", "The old mill is not built of stone.", SPRING),
        ("seven", "diary", "The bakery opens at 7:00.", SPRING),
        ("eight", "letter", "The bakery now opens at 8:00.", AUTUMN),
        ("swans", "diary", "Two swans nest by the weir.", SPRING),
        ("swans-again", "letter", "two swans nest by the weir", AUTUMN),
        ("roof", "diary", "The chapel roof will be mended next month.", SPRING),
    ):
        sketch.claim(key, source, content=text, ingested_at=when)
    return sketch


@pytest.fixture
def in_village(case_file, analyst):
    village().into(case_file)
    analyst.open(case_file)
    return analyst


@pytest.mark.slow
def test_each_kind_of_finding_is_settled_with_one_key_and_undone(memory, analyst):
    village().into(memory)
    analyst.open(memory)
    bench, untouched = analyst.bench, memory.dump()
    lists = ["Possible conflicts", "Possible changes", "Repeated claims", "Worded for a past moment"]
    assert analyst.lines(bench.review.titles) == ["Contradictions | 1", "Outdated | 2", "Repeats | 1"]

    analyst.press("J")
    assert "Can both be true?" in analyst.read(bench.disputes)
    analyst.decide(str(on_screen(analyst).index("stone") + 1))
    assert status(memory, "stone", "not-stone") == ["active", "retracted"]

    analyst.command("review changes")
    assert on_screen(analyst) == ["seven", "eight"]
    analyst.decide("7")
    assert memory.stored("seven")["superseded_by"] == "eight"
    assert analyst.grade("seven") == "B3"

    analyst.command("review repeated")
    analyst.decide("8")
    assert memory.stored("swans-again") is None
    assert analyst.grade("swans") == "B2"

    analyst.command("review past moment")
    analyst.decide("7")
    assert "It was no longer true" in analyst.read(bench.inspector)
    assert [analyst.counts()[title] for title in lists] == [0] * 4

    for _ in lists:
        analyst.press("Ctrl+Z")
        analyst.confirm()
    assert memory.dump() == untouched
    assert [analyst.counts()[title] for title in lists] == [1] * 4
    assert set(on_screen(analyst)) == {"stone", "not-stone"}


@pytest.mark.slow
def test_a_run_of_findings_takes_one_key_each(case_file, analyst):
    sketch = Sketch().source("log")
    for town in ("Arden", "Brill", "Corfe", "Dunmow", "Eltham", "Frome"):
        sketch.entity(town, name=town)
        for key, text in ((f"{town}-yes", f"{town} has a market."), (f"{town}-no", f"{town} has no market.")):
            sketch.claim(key, "log", content=text).link(key, "CONCERNS", town)
    sketch.into(case_file)
    analyst.open(case_file)
    analyst.press("J")
    seen = set()
    for key in "129078":
        seen.add(on_screen(analyst)[0].partition("-")[0])
        analyst.decide(key)
    assert len(seen) == len(case_file.journal_actions()) == 6
    assert analyst.counts()["Possible conflicts"] == 0
    assert not analyst.bench.disputes.can_settle


def test_an_outcome_says_what_it_would_change(case_file, analyst):
    sketch = Sketch().source("log").claim("a", "log").claim("b", "log").claim("c", "log")
    sketch.contradiction("a", "b").contradiction("b", "c").into(case_file)
    analyst.open(case_file)
    analyst.press("J")
    assert "3 retracted" in analyst.read(analyst.bench.disputes.offers["neither"])


def test_a_similar_claim_is_weighed_and_the_sides_can_be_swapped(in_village, case_file):
    analyst, inspector = in_village, in_village.bench.inspector
    analyst.state.select(["seven"])
    analyst.settle()
    assert "SIMILAR CLAIMS" in analyst.read(inspector)
    analyst.click_button(inspector, "Compare")
    analyst.restart()
    analyst.open(case_file)
    assert "Did it change?" in analyst.read(analyst.bench.disputes)
    analyst.press("S")
    assert "Side 2 is past" in analyst.read(analyst.bench.disputes)
    analyst.decide("7")
    assert case_file.stored("eight")["superseded_by"] == "seven"
    analyst.state.select(["seven"])
    analyst.settle()
    assert "SUPERSEDES\nThe bakery now opens at 8:00.\nsuperseded" in analyst.read(analyst.bench.inspector)


def test_any_two_claims_can_be_weighed(in_village, case_file):
    in_village.state.select(["roof", "eight"])
    in_village.press("D")
    assert "How do these two relate?" in in_village.read(in_village.bench.disputes)
    in_village.decide("2")
    assert status(case_file, "roof", "eight") == ["retracted", "active"]


@pytest.mark.long
def test_exact_repeats_are_merged_at_once_or_retracted_as_a_group(case_file, analyst):
    sketch = Sketch().source("log")
    for number in range(60):
        sketch.claim(f"beat{number}", "log", content="The pump is running.")
    sketch.claim("tide", "log", content="High tide floods the slip.")
    sketch.claim("tide-again", "log", content="High tide floods the slip").into(case_file)
    analyst.open(case_file)
    analyst.click_line(analyst.bench.review.items, "The pump")
    assert "6 of 60 are shown" in analyst.read(analyst.bench.disputes)
    analyst.click_button(analyst.bench.disputes, "R   Retract all…")
    analyst.wait(lambda: analyst.dialog.preview)
    assert "60 retracted" in analyst.read(analyst.dialog)
    analyst.press("Esc", "Ctrl+Shift+M")
    assert case_file.journal_actions() == []
    analyst.confirm()
    assert len(analyst.state.graph) == 3
    assert len(case_file.journal_actions()) == 1


@pytest.mark.long
def test_the_menu_supersedes_merges_and_rates_an_origin(in_village, case_file):
    analyst = in_village
    analyst.state.select(["eight", "seven"])
    analyst.command("supersede")
    analyst.confirm("New hours")
    assert case_file.stored("seven")["superseded_by"] == "eight"
    analyst.state.select(["swans-again"])
    analyst.command("merge claims")
    analyst.type("swans")
    analyst.confirm()
    assert case_file.stored("swans") is None


def test_a_list_that_was_not_scanned_does_not_pass_for_empty(case_file, analyst, monkeypatch):
    monkeypatch.setattr(scanning, "MOST_SCANNED_UNASKED", 3)
    village().into(case_file)
    analyst.open(case_file)
    titles = analyst.bench.review.titles
    assert "Contradictions | not scanned" in analyst.lines(titles)
    analyst.click_line(titles, "Contradictions")
    assert "Contradictions | 1" in analyst.lines(titles)


def test_a_scan_that_is_stopped_says_so(in_village, monkeypatch):
    from engramscope.workspace.scanning import Scanner

    session, gate = in_village.bench.session, threading.Event()
    monkeypatch.setattr(Scanner, "scan", lambda *_: gate.wait(60))
    session.scan.start()
    session.tasks.cancel(session.tasks.shown)
    gate.set()
    in_village.settle()
    assert "Contradictions | 1+" in in_village.lines(in_village.bench.review.titles)


def test_no_model_is_touched_until_the_download_is_agreed_to(in_village, monkeypatch):
    def offline(address):
        raise UserError("The models could not be loaded.")

    monkeypatch.setattr("engramscope.ui.llm.commands.is_installed", lambda: True)
    monkeypatch.setattr("engramscope.ui.llm.commands.needs_download", lambda: True)
    monkeypatch.setattr("engramscope.ui.session.scanning.Meaning", offline)
    analyst, bench = in_village, in_village.bench
    analyst.command("compare by meaning")
    assert "huggingface.co" in analyst.read(analyst.dialog)
    analyst.press("Esc")
    assert not bench.toast.isVisible()

    analyst.command("compare by meaning")
    analyst.click(analyst.dialog.agree_button)
    assert "could not be loaded" in analyst.read(bench.toast)
    assert analyst.counts()["Possible conflicts"] == 1


def test_the_day_on_which_a_claim_ended_can_be_given(in_demo):
    in_demo.state.select(["claim-gate-early", "claim-gate-late"])
    in_demo.command("supersede")
    in_demo.fill(in_demo.dialog.form.fields["until"], "2026-05-20")
    in_demo.confirm("New hours")
    in_demo.state.select(["claim-gate-early"])
    in_demo.settle()
    assert "It was true until 20 May 2026." in in_demo.read(in_demo.bench.inspector)
