"""The scan of an unchanged case file is answered without loading it, and is never out of date."""

import time

import pytest

from engramscope.findings.finding import FindingKind
from engramscope.memory.progress import silent
from engramscope.operations.erase import ErasureRequest, plan_erasure
from engramscope.profile import scans
from engramscope.profile.folders import data_folder
from engramscope.workspace import scanning
from engramscope.workspace.erasing import erase
from engramscope.workspace.model_scan.answers import Answer, Answers, mark_of
from engramscope.workspace.scanning import Scanner
from tests.support.correcting import do, undo
from tests.support.engines import ENGINES
from tests.support.memories import DATA, DEMO
from tests.support.sketch import Sketch

DAY = 86_400


@pytest.fixture
def demo(case_file, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    case_file.fill(DEMO)
    scanned(case_file)
    return case_file


def scanned(memory, **options):
    """The findings, and whether the memory was loaded for them."""
    workspace = memory.open(**options)
    found = Scanner(workspace.store.address).scan_stored(workspace)
    return found, workspace.loaded.rated_if_loaded is not None


def in_full(memory):
    workspace = memory.open()
    return Scanner(workspace.store.address).scan(workspace.load())


def kept_text():
    return "".join(file.read_text("utf-8") for file in data_folder().glob("scan-*"))


def test_the_findings_are_those_of_a_full_scan_on_any_day(demo, monkeypatch):
    do(demo.open(), "dismiss_finding", "claim-echoed", kind="dated")
    scanned(demo)
    today, dated = time.time(), set()
    for days in (-5000, 0, 400):
        monkeypatch.setattr(time, "time", lambda days=days: today + days * DAY)
        found, was_loaded = scanned(demo)
        assert (found, was_loaded) == (in_full(demo), False)
        dated.add(tuple(each for each in found if each.kind is FindingKind.DATED))
    assert len(dated) == 3


def test_a_claim_with_no_time_is_kept_too(case_file, tmp_path):
    (table := tmp_path / "undated.csv").write_text("claim\nThe road will be resurfaced next week\n")
    case_file.fill(table)
    assert [scanned(case_file), scanned(case_file)] == [([], True), ([], False)]


@pytest.mark.parametrize(
    "change",
    [
        lambda memory: do(memory.open(), "retract", "claim-built"),
        lambda memory: memory.fill(DATA / "repeated-claims.csv"),
        lambda memory: memory.tamper("claim-built", content="The cold store was built in 2010."),
        lambda memory: memory.link("claim-built", "CONTRADICTS", "claim-built-later"),
    ],
)
def test_any_write_shows_even_one_that_leaves_no_entry(demo, change):
    before, _ = scanned(demo)
    change(demo)
    after, _ = scanned(demo)
    assert before != after == in_full(demo)
    assert scanned(demo) == (after, False)


def test_a_step_that_is_made_and_undone_during_a_scan_is_not_remembered(demo, monkeypatch):
    before, colleague = in_full(demo), demo.open()
    demo.tamper("claim-built", note="So that it is loaded again")

    def load_between_two_steps(workspace, progress):
        do(colleague, "retract", "claim-built")
        rated = workspace.load()
        undo(colleague)
        return rated

    with monkeypatch.context() as patch:
        patch.setattr(scanning, "load_memory", load_between_two_steps)
        assert scanned(demo)[0] != before
    assert scanned(demo) == (before, True)


def test_a_models_findings_show(demo):
    workspace = demo.open()
    claims = {"claim-built": mark_of(workspace.rated.graph, "claim-built")}
    junk = Answer(kind=FindingKind.JUNK, claims=claims, later={}, score=0.9, reason="Of no use.")
    Answers(reader="model", found=[junk]).save(workspace.store.address)
    assert "model" in {each.found_by for each in scanned(demo)[0]}


def test_another_release_scans_afresh(demo, monkeypatch):
    monkeypatch.setattr(scans, "__version__", "99.0")
    assert [scanned(demo)[1], scanned(demo)[1]] == [True, False]


def test_a_damaged_file_only_costs_a_scan(demo):
    before, _ = scanned(demo)
    (kept,) = data_folder().glob("scan-*.*.json")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert scanned(demo) == (before, True)


def test_each_tenant_has_its_own_findings(case_file):
    sketch = Sketch().source("log")
    for key, tenant in (("a", "x"), ("b", "y"), ("c", "x")):
        sketch.claim(key, "log", content="The gate is open", group_id=tenant)
    sketch.into(case_file)
    assert [len(scanned(case_file, tenant=tenant)[0]) for tenant in "xyxy"] == [1, 0, 1, 0]


def test_an_engine_whose_facts_lapse_with_time_is_always_loaded(case_file):
    case_file.fill(ENGINES["Graphiti"])
    assert [scanned(case_file)[1], scanned(case_file)[1]] == [True, True]


def test_retracted_words_leave_at_any_next_scan(demo):
    assert "frozen fish" in kept_text()
    do(demo.open(), "retract", "claim-no-fish")
    in_full(demo)
    assert "frozen fish" not in kept_text()


def test_erased_words_leave_at_once(demo):
    store = demo.open().store
    erase(store, plan_erasure(store, ErasureRequest((), ["frozen fish"], {}), silent), "tester", "")
    assert "frozen fish" not in kept_text()
