"""What the scan makes of memories as agents write them. The examples are made up, and model-labelled."""

import json
import math

import numpy as np
import pytest

from engramscope.analysis.dossiers import moments
from engramscope.findings.finding import ClaimText
from engramscope.findings.scan import Scan
from engramscope.workspace.scanning import Scanner
from tests.support.memories import DATA


def listed(workspace):
    graph, findings = workspace.rated.graph, Scanner(workspace.store.address).scan(workspace.rated)
    rows = (each for finding in findings if finding.is_worthwhile for each in finding.one_by_one())
    return sorted((str(each.kind), *(graph.text(graph.rows[key]) for key in each.ids)) for each in rows)


def imported(case_file, path, *observations, name="Gate"):
    path.write_text(json.dumps({"type": "entity", "name": name, "observations": observations}), "utf-8")
    case_file.fill(path)
    return case_file.open()


def found(text):
    """Bars part an entity's lines, and double bars part entities. Each finding is given by its lines."""
    lines = [(str(n), line) for n, entity in enumerate(text.split(" || ")) for line in entity.split(" | ")]
    scan = Scan(
        ClaimText(str(at), f"{subject}: {line}", (subject,), name_length=3, place=at)
        for at, (subject, line) in enumerate(lines)
    )
    list(scan.steps())
    return [" ".join([each.kind, *each.ids]) for each in scan.findings(0) if each.is_worthwhile]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("01-unrelated-observations.jsonl", []),
        ("02-several-relations.jsonl", []),
        (
            "03-stale-status.jsonl",
            [
                ("change", "Status: Open", "Status: RESOLVED"),
                ("change", "Status: Proposed", "Status: Completed"),
            ],
        ),
        (
            "04-fixed-but-standing.jsonl",
            [
                ("change", "is a hosted service", "CORRECTED"),
                ("change", "Has 4 tables", "All 9 tables"),
                ("change", "Missing indexes", "All indexes"),
            ],
        ),
        (
            "14-past-moment.json",
            [("dated", "still open"), ("dated", "yesterday"), ("dated", "Waiting for"), ("dated", "明天")],
        ),
        (
            "16-graphiti-wording.jsonl",
            [("change", "loves", "no longer likes"), ("repeat", "$2M", "$2,000,000")],
        ),
    ],
)
def test_a_file_gives_just_its_faults(case_file, name, expected):
    case_file.fill(DATA / "faults" / name)
    for finding, words in zip(listed(case_file.open()), expected, strict=True):
        assert all(part in text for part, text in zip(words, finding, strict=True))


@pytest.mark.parametrize(
    ("lines", "finding"),
    [
        ("Estado: pendiente | Estado: completado", "change 0 1"),
        ("状态：进行中 | 负责人是仓库组 | 状态：已完成", "change 0 2"),
        ("Статус: в работе | Статус: завершено", "change 0 1"),
        ("**Status**: In progress | **Current status**: Blocked by legal", "change 0 1"),
        ("Status: Resolved | Status: Open", "change 0 1"),
        ("Version: 1.2.0 | Version: 1.3.0", "change 0 1"),
        ("Running v1.2.0 | Written in Go | Upgraded to v1.3.0", "change 0 2"),
        ("Current version is 2.1.0 | Written in Go | Has a CLI | Current version is 2.2.0", "change 0 3"),
        ("Pallets: 40 | Heated | Fenced | Pallets: 55", "change 0 3"),
        ("Has 12 endpoints | Now has 15 endpoints", "change 0 1"),
        ("Lives in Lyon | Keeps bees | Plays chess | Lives in Porto", "change 0 3"),
        ("Timeout is 120 seconds | Timeout increased from 120 to 300 seconds for slow links", "change 0 1"),
        ("Uses Redis for sessions | No longer uses Redis", "change 0 1"),
        ("Uses Jenkins for builds | Migrated from Jenkins to Buildkite", "change 0 1"),
        ("Bug: the export button crashes | Fixed the export button crash", "change 0 1"),
        ("Label printing is not yet implemented | Label printing implemented", "change 0 1"),
        ("Phase 2 in progress | Phase 3 in progress | Phase 2 complete", "change 0 2"),
        ("PR #88 is still open | PR #88 was merged", "change 0 1"),
        ("导出功能尚未实现 | 导出功能已实现", "change 0 1"),
        ("Step 1: Draw it | Step 2: Weld it | Made of steel | Implementation complete", "change 0 1 3"),
        ("1. Remove the fallback tariff table | Removed the old fallback tariff table", "change 0 1"),
        ("Log aggregation | Log aggregation system", "repeat 0 1"),
    ],
)
def test_a_later_line_overtakes_an_earlier_one(lines, finding):
    assert found(lines) == [finding]


@pytest.mark.parametrize(
    "lines",
    [
        "File: gate.py | Heated | Fenced | File: yard.py",
        "Port: 80 | Port: 443",
        "Date: 2026-01-02 | Heated | Fenced | Date: 2026-02-03",
        "Listens on port 80 | Listens on port 443",
        "Status: Done | Status: Deployed",
        "Build status: failing | Review status: complete",
        "Status: complete | Next step: Paint it",
        "Step 1: Draw it | Status: partially implemented",
        "Step 1: Draw it | Tests completed",
        "Step 1: Draw it | Fixed: the hinge",
        "Step 1: Draw it | Is it done?",
        "Step 1: Draw it | Not complete",
        "Created the parser | Heated | Fenced | Created the printer",
        "Needs a label printer | The label printer will be added in May",
        "Needs a label printer | Label printer not fixed",
        "Add tests for the parser | Added tests for the printer",
        "Added the label printer | Needs a second label printer",
        "Needs a label printer || Added a label printer",
        "Needs two more fixes | Removed a comment that was no longer needed",
        "Key used to sign tokens | Can sign tokens",
        "Does not support Windows 7 | Supports Windows 11",
        "Fixed the service name in yard.yaml | Fixed the service name in gate.yaml",
        "Thread-safe with a mutex || Thread-safe with a mutex",
    ],
)
def test_lines_that_both_hold_are_left_alone(lines):
    assert found(lines) == []


@pytest.mark.parametrize(("name", "count"), [("Login Bug", 1), ("Login Page", 0), ("Known Issues", 0)])
def test_a_fix_overtakes_the_symptoms_only_of_an_entity_that_is_one_fault(case_file, tmp_path, name, count):
    lines = ["Users cannot sign in", "Root cause: a wrong key", "FIXED: rotated the certificate"]
    workspace = imported(case_file, tmp_path / "memory.jsonl", *lines, name=name)
    assert listed(workspace) == [("change", f"{name}: {lines[0]}", f"{name}: {lines[2]}")] * count


def test_an_undated_claim_is_not_learned_on_the_day_of_its_import(case_file, tmp_path):
    (table := tmp_path / "claims.csv").write_text("claim,kind\nThe gate is open,fact\nThe gate fell,event\n")
    case_file.fill(table)
    graph = imported(case_file, tmp_path / "memory.jsonl", "Is heated").rated.graph
    assert [math.isnan(time) for time in moments(graph, np.flatnonzero(graph.beliefs))] == [True] * 3


def test_what_a_file_gained_is_later_even_if_it_lost_lines_above(case_file, tmp_path):
    imported(case_file, tmp_path / "memory.jsonl", "Heated", "Fenced", "Lit", "Priority: Low")
    workspace = imported(case_file, tmp_path / "memory.jsonl", "Priority: Low", "Priority: High")
    assert listed(workspace) == [("change", "Gate: Priority: Low", "Gate: Priority: High")]


@pytest.mark.parametrize("is_sorted", [False, True])
def test_the_order_of_a_sorted_list_tells_nothing(case_file, tmp_path, is_sorted):
    lines = ["Priority: Low", *(f"{letter * 3}" for letter in "qazwsxedcrfvtgbyhnujmik"), "Priority: High"]
    workspace = imported(case_file, tmp_path / "memory.jsonl", *(sorted(lines) if is_sorted else lines))
    assert listed(workspace) == (
        [] if is_sorted else [("change", "Gate: Priority: Low", "Gate: Priority: High")]
    )


@pytest.mark.parametrize("values", [("Low", "High"), ("High", "Low")])
def test_mcp_neo4j_memory_keeps_its_order_too(memory, tmp_path, values):
    lines = [f"Priority: {value}" for value in values]
    node = {"name": "Gate", "type": "thing", "observations": lines}
    (path := tmp_path / "graph.jsonl").write_text(
        json.dumps({"type": "node", "id": "0", "labels": ["Memory", "thing"], "properties": node}), "utf-8"
    )
    memory.fill(path)
    assert listed(memory.open()) == [("change", *lines)]
