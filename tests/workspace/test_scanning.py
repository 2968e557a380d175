import json

import pytest

from engramscope.analysis.scanned import still_open
from engramscope.findings import scan as scanning
from engramscope.memory.errors import Cancelled
from engramscope.profile.folders import data_folder
from engramscope.review.check import Needs, UnderReview
from engramscope.review.registry import Reviewer
from engramscope.workspace import scanning as use_case
from engramscope.workspace.scanning import Scanner
from tests.support.correcting import do, undo
from tests.support.memories import DEMO
from tests.support.sketch import Sketch

CONFLICT = ("claim-built", "claim-built-later")
CHANGE = ("claim-gate-early", "claim-gate-late")
COPIES = ("claim-sign-in", "claim-sign-in-again")


@pytest.fixture
def demo(case_file):
    case_file.fill(DEMO)
    return case_file.open()


@pytest.fixture
def comparisons(monkeypatch):
    seen, compare = [], scanning.compare
    monkeypatch.setattr(scanning, "compare", lambda *pair: seen.append(pair) or compare(*pair))
    return seen


def scan(workspace, **options):
    return Scanner(workspace.store.address).scan(workspace.rated, **options)


def worthwhile(findings):
    return {finding.ids: str(finding.kind) for finding in findings if finding.is_worthwhile}


def test_the_demos_unlinked_faults_are_found_and_nothing_is_written(memory):
    memory.fill(DEMO)
    before, workspace = memory.dump(), memory.open()
    assert worthwhile(scan(workspace)) == {
        CONFLICT: "conflict",
        CHANGE: "change",
        ("claim-fish", "claim-no-fish"): "change",
        COPIES: "repeat",
        ("claim-sign-in", "claim-sign-in-reworded"): "repeat",
        ("claim-resurfacing",): "dated",
        ("claim-echoed",): "dated",
    }
    assert (memory.dump(), memory.journal_actions()[1:]) == (before, [])


@pytest.mark.parametrize(
    ("ids", "action", "payload"),
    [
        (CONFLICT, "retract", {}),
        (CONFLICT, "dismiss_finding", {"kind": "conflict", "other_ids": [CONFLICT[1]]}),
        (
            CONFLICT,
            "resolve_contradiction",
            {"other_id": CONFLICT[1], "outcome": "acknowledged", "link": True},
        ),
        (CHANGE, "supersede", {"other_id": CHANGE[1]}),
        (COPIES, "merge_claims", {"merge_with": [COPIES[1]]}),
    ],
)
def test_a_settled_finding_stays_away_until_the_step_is_undone(demo, ids, action, payload):
    scanner = Scanner(demo.store.address)
    before = scanner.scan(demo.rated)
    do(demo, action, ids[0], **payload)
    rest = {key: kind for key, kind in worthwhile(before).items() if key != ids}
    assert worthwhile(still_open(demo.rated.graph, before)) == rest
    assert worthwhile(scanner.scan(demo.rated)) == worthwhile(scan(demo)) == rest
    undo(demo)
    assert worthwhile(scanner.scan(demo.rated)) == worthwhile(before)


def test_a_stopped_scan_reports_what_it_has_and_goes_on_in_another_scanner(demo, monkeypatch, comparisons):
    monkeypatch.setattr(scanning, "_BATCH", 20)
    monkeypatch.setattr(use_case, "_FIRST_PAUSE", 0)
    whole = Scanner("another memory").scan(demo.rated)
    in_all, reports = len(comparisons), []

    def stop_halfway(stage, fraction):
        if stage == "Comparing claims" and fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        scan(demo, progress=stop_halfway, report=reports.append)
    assert COPIES in worthwhile(reports[0])
    comparisons.clear()
    assert worthwhile(scan(demo)) == worthwhile(whole)
    assert 0 < len(comparisons) < in_all
    comparisons.clear()
    assert (worthwhile(scan(demo)), comparisons) == (worthwhile(whole), [])


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format": 0}', b"\xff\xfe"])
def test_a_damaged_cache_only_costs_a_fresh_scan(demo, damage):
    before = scan(demo)
    (cache,) = data_folder().glob("scan-*.json")
    cache.write_bytes(damage)
    assert scan(demo) == before


def test_withheld_words_leave_the_cache_at_the_next_scan(demo):
    scan(demo)
    (cache,) = data_folder().glob("scan-*.json")
    assert "frozen fish" in json.dumps(json.loads(cache.read_text("utf-8")))
    do(demo, "retract", "claim-no-fish", withhold=True)
    scan(demo)
    assert "frozen fish" not in cache.read_text("utf-8")


def test_tenants_are_read_from_the_memory(case_file):
    sketch = Sketch().source("log")
    for key, tenant in (("a", "x"), ("b", "y"), ("c", "x")):
        sketch.claim(key, "log", content="The gate is open", group_id=tenant)
    assert worthwhile(scan(sketch.into(case_file))) == {("a", "c"): "repeat"}


def test_the_lists_hold_each_kind_down_to_the_cut_off(demo):
    graph, findings = demo.rated.graph, scan(demo)
    every = Reviewer().lists(UnderReview(demo.rated, findings=findings))
    lists = {each.id: each for each in every if each.check.needs is Needs.SCAN}
    assert {name: each.count for name, each in lists.items()} == {
        "conflicts": 1,
        "changes": 2,
        "repeats": 2,
        "dated": 2,
        "junk": 0,
    }
    assert len(findings) > 7
    assert tuple(graph.keys(lists["conflicts"].item(0).rows)) == lists["conflicts"].found[0].ids == CONFLICT


def test_similar_claims_are_the_copies_and_then_the_nearest(demo):
    scanner, graph = Scanner(demo.store.address), demo.rated.graph
    similar = [
        (graph.key(row), likeness) for row, likeness in scanner.similar(demo.rated, graph.rows[COPIES[0]])
    ]
    assert similar[0] == (COPIES[1], 1)
    assert similar[1][0] == "claim-sign-in-reworded"
    assert scanner.similar(demo.rated, graph.rows["source-poisoned"]) == []
    do(demo, "merge_claims", COPIES[0], merge_with=[COPIES[1]])
    graph = demo.rated.graph
    assert graph.key(scanner.similar(demo.rated, graph.rows[COPIES[0]])[0][0]) == "claim-sign-in-reworded"


def test_a_retracted_claim_that_is_back_in_other_words_is_listed_as_returned(demo):
    do(demo, "retract", COPIES[0])
    (returned,) = (each for each in Reviewer().lists(UnderReview(demo.rated)) if each.id == "returned")
    pairs = [demo.rated.graph.keys(returned.item_rows(place)) for place in range(returned.count)]
    assert pairs == [["claim-sign-in-reworded", COPIES[0]]]
    assert demo.nodes(COPIES)[COPIES[1]].status.is_withdrawn
