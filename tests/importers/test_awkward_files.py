"""Files after those that were once misread or refused, each imported and then read back."""

import json
import re
import shutil

import pytest

from engramscope.analysis.origins import origins
from engramscope.api import ExportOptions, Filters, chosen_rows, plan_vault, write_export
from engramscope.importers.reading import ReadOptions
from engramscope.memory.errors import UserError
from engramscope.memory.times import epoch
from engramscope.memory.vocabulary import Family
from engramscope.review.checks.bursts import bursts
from engramscope.workspace.contents import load_memory
from engramscope.workspace.files.imports import import_files
from tests.support.correcting import do, statuses
from tests.support.memories import DATA

BILLING, SHOP = (DATA / "awkward" / "02-same-name" / name / "memory.jsonl" for name in ("billing", "shop"))


def file(number):
    return next((DATA / "awkward").glob(f"{number:02}-*"))


def opened(memory, family=Family.CLAIM):
    """By text."""
    rated = load_memory(memory.open())
    rows = (row for row in range(len(rated.graph)) if rated.graph.family(row) is family)
    return {rated.graph.text(row): rated.summary(row) for row in rows}


def server_file(path, *observations):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        json.dumps({"name": "Database", "entityType": "service", "observations": observations}), "utf-8"
    )
    return path


def test_several_sources_in_a_cell(case_file):
    case_file.fill(file(1))
    assert list(opened(case_file, Family.SOURCE)) == ["Vendor manual", "Status page"]
    assert opened(case_file)["The queue keeps messages for 7 days"].rating == "B2"
    assert [len(origin.claims) for origin in origins(case_file.open().rated.graph)] == [2, 1]


def test_two_files_of_one_name_are_two_sources_and_two_origins(memory):
    memory.fill(BILLING, SHOP)
    workspace, sources = memory.open(), opened(memory, Family.SOURCE)
    assert [origin.key for origin in origins(workspace.rated.graph)] == [
        "file:memory.jsonl",
        "file:shop/memory.jsonl",
    ]
    do(workspace, "retract", sources["memory.jsonl"].id)
    assert {text: claim.status for text, claim in opened(memory).items()} == {
        "Database: Runs PostgreSQL 16": "retracted",
        "Database: Runs MySQL 8": "active",
    }
    report = memory.fill(SHOP, BILLING)
    assert (report.nodes, report.links, report.skipped) == (0, 0, [])


@pytest.mark.parametrize(
    ("name", "observations", "is_moved", "sources"),
    [
        ("a/memory.jsonl", "1234", False, 1),
        ("a/memory.jsonl", "9", False, 1),
        ("b/memory.jsonl", "1234", False, 1),
        ("b/renamed.jsonl", "124", True, 1),
        ("b/memory.jsonl", "124", False, 2),
        ("b/memory.jsonl", "189", True, 2),
    ],
    ids=["grown", "rewritten", "copied", "moved and edited", "from one template", "another's"],
)
def test_a_file_that_moves_or_grows_is_the_same_source(
    case_file, tmp_path, name, observations, is_moved, sources
):
    case_file.fill(first := server_file(tmp_path / "a" / "memory.jsonl", *"123"))
    if is_moved:
        first.unlink()
    case_file.fill(server_file(tmp_path / name, *observations))
    assert len(opened(case_file, Family.SOURCE)) == sources


def test_what_an_earlier_release_imported_is_not_added_twice(case_file, tmp_path):
    shutil.copy(DATA / "release-0.1.0" / "imported.engram", case_file.path)
    before = case_file.dump()
    case_file.fill(
        file(1),
        SHOP,
        BILLING,
        file(9),
        DATA / "inputs" / "claims.csv",
        DATA / "inputs" / "memory-server.jsonl",
    )
    assert case_file.dump() == before
    assert (
        case_file.fill(
            server_file(tmp_path / "memory.jsonl", "Runs MySQL 8", "Has a replica", "Runs PostgreSQL 16")
        ).nodes
        == 1
    )


def test_browsers_quotation_marks(case_file):
    case_file.fill(file(3))
    assert {text: claim.id for text, claim in opened(case_file).items()} == {
        "Backups run nightly": "c1",
        "The cache is in Frankfurt": "c2",
    }
    assert list(opened(case_file, Family.SOURCE)) == ["Ops runbook"]


def test_apocs_csv_is_a_graph(memory):
    report = memory.fill(file(4))
    assert (report.nodes, report.links, statuses(memory.open())) == (3, 2, {"c2": "retracted"})
    assert opened(memory)["Backups run nightly"].rating == "B2"


def test_apocs_csv_with_types_and_a_heading_on_both_sides(case_file, tmp_path):
    (path := tmp_path / "typed.csv").write_text(
        "_id:id,_labels:label,aliases,id,n:int,_start:id,_end:id,_type:label,n\n"
        '0,:Agent:Memory,"[""PG""]",7,7,,,,\n,,,,,0,0,KNOWS,8'
    )
    case_file.fill(path)
    assert [json.loads(line)["properties"] for line in case_file.dump()] == [
        {"aliases": ["PG"], "id": "7", "n": 7},
        {"n": "8"},
    ]


def test_a_graph_that_merely_uses_the_label_opens(case_file, tmp_path):
    case_file.fill(file(5))
    assert ["Runs on port 8080" in text for text in opened(case_file)] == [True]
    case_file.clear()
    (path := tmp_path / "other").write_text(
        '{"type": "node", "id": "0", "labels": ["Memory"], "properties": {"name": "x"}}'
    )
    assert "not an EngraMCP memory" in case_file.fill(path).warnings[0]
    assert list(opened(case_file, Family.UNKNOWN)) == ["x"]


@pytest.mark.parametrize(
    ("number", "text", "learned"),
    [
        (6, "Billing: Runs on port 8080", None),
        (7, "Billing: Runs on port 8080", "2025-05-11T15:54:05.242Z"),
        (9, "Billing: Runs on port 8080", "2025-03-24T14:38:53.603Z"),
        (11, "The depot sensor read 48 F", "2010-01-29T08:35:43Z"),
        (14, "Deploys happen on Tuesdays", "2026-04-13T16:00:00Z"),
        (16, "Backups run nightly", "2026-04-13"),
    ],
)
def test_one_claim_with_its_time(case_file, number, text, learned):
    report = case_file.fill(file(number))
    (claim,) = opened(case_file).values()
    assert claim.text == text
    if learned:
        assert case_file.open().nodes([claim.id])[claim.id].learned == epoch(learned)
    if number in (6, 11, 16):
        assert (report.warnings, report.skipped) == ([], [])


def test_one_bad_record(case_file):
    with pytest.raises(UserError, match="--skip-bad-records"):
        case_file.fill(file(8))
    report = import_files(case_file.path, [file(8)], options=ReadOptions(skip_bad_records=True))
    assert list(opened(case_file)) == ["Billing: Runs on port 8080", "Queue: Keeps 7 days"]
    assert ["observation 2 of “Queue”" in sentence for sentence in report.skipped] == [True]


def test_tables_that_number_their_rows(memory):
    files = sorted(file(10).iterdir())
    assert "--column id=" in memory.fill(*files).warnings[0]
    assert set(opened(memory)) == {"Backups run nightly", "The invoice service uses TLS 1.3"}
    assert memory.fill(*files).nodes == 0


def test_a_rows_number_that_was_merged_away_is_free_for_another_claim(case_file, tmp_path):
    (path := tmp_path / "rows").write_text("id,claim\n1,It rains\n2,it rains.")
    case_file.fill(path)
    do(case_file.open(), "merge_claims", "1", merge_with="2")
    assert case_file.fill(path).nodes == 0
    path.write_text("id,claim\n2,It snows")
    assert case_file.fill(path).nodes == 1


def test_a_dump_is_strict_json_and_keeps_what_is_not_a_number(memory):
    more = '{"type": "node", "id": "0", "properties": {"far": [1.5, -Infinity], "word": "NaN"}}'
    (path := memory.folder / "more").write_text(more, "utf-8")
    memory.fill(file(13), path)
    dump = memory.dump()
    found = [json.loads(line, parse_constant=pytest.fail) for line in dump]
    assert [record["non_finite"] for record in found] == [["far"], ["score"]]
    path.write_text("\n".join(dump), "utf-8")
    memory.clear()
    memory.fill(path)
    assert memory.dump() == dump
    assert memory.stored("f1")["score"] != memory.stored("f1")["score"]


def test_a_type_that_nobody_gave_is_not_shown(case_file, tmp_path):
    case_file.fill(DATA / "inputs" / "claims.csv", DATA / "inputs" / "memory-server.jsonl", file(6))
    workspace = case_file.open()
    rows = chosen_rows(workspace.rated, [], 0, Filters())
    write_export(plan_vault(workspace, workspace.rated, rows, tmp_path / "vault", ExportOptions()))
    pages = [next((tmp_path / "vault").rglob(f"{name}.md")) for name in ("Dana", "José", "Billing")]
    types = [re.search(r"\*\* · \w+( \(.*?\))?", page.read_text("utf-8"))[1] for page in pages]
    assert types == [None, " (person)", " (service)"]


def test_an_import_is_not_a_burst(case_file, tmp_path):
    (path := tmp_path / "rows").write_text(
        "claim,agent\n" + "".join(f"Claim {n},scribe\n" for n in range(40)), "utf-8"
    )
    case_file.fill(path)
    assert bursts(case_file.open().rated.graph) == []
