"""An import into a memory that holds something is a step like any other."""

import cProfile
import json
import pstats
import sqlite3
from contextlib import closing

import pytest
from neo4j.exceptions import ServiceUnavailable

from engramscope.memory.errors import UserError
from engramscope.stores.casefile.store import CaseFile
from engramscope.stores.connection import Connection
from engramscope.stores.neo4j.failures import explain
from engramscope.workspace.files.imports import import_files
from tests.support.correcting import do, redo, statuses, undo
from tests.support.sketch import Sketch

TABLE = """claim,source,entities,id
Backups run nightly,Runbook,Postgres,nightly
Backups run weekly,Blog,PG;John,weekly
John owns the queue,Runbook,John,owns
"""


def table(memory, rows="", name="claims.csv"):
    (path := memory.folder / name).write_text(TABLE + rows, "utf-8")
    return path


def key_of(workspace, text):
    graph = workspace.load().graph
    return next(graph.key(row) for row in range(len(graph)) if graph.text(row) == text)


@pytest.fixture
def workspace(memory):
    assert memory.fill(table(memory)).entry is None
    return memory.open()


def test_it_is_journalled_undone_and_redone(memory, workspace):
    before = memory.dump()
    report = memory.fill(table(memory, "The queue keeps 7 days,Status page,Queue;John,days\n"))
    after, (entry,) = memory.dump(), workspace.journal(["days"]).entries
    assert (report.entry, entry.action, entry.author) == (1, "import", "tester")
    assert entry.summary == "Import 3 records and 3 links from “claims.csv”"
    assert memory.fill(memory.folder / "claims.csv").entry is None
    undo(workspace)
    assert memory.dump() == before
    redo(workspace)
    assert memory.dump() == after


def test_a_row_from_a_retracted_source_comes_in_retracted(memory, workspace):
    blog = key_of(workspace, "Blog")
    do(workspace, "retract", blog)
    rival = "claim,source,id,contradicts\nNo backups,Blog,never,nightly\nBackups run nightly,Runbook,nightly,"
    (memory.folder / "more.csv").write_text(rival, "utf-8")
    report = memory.fill(memory.folder / "more.csv")
    assert statuses(workspace) == {blog: "retracted", "weekly": "retracted", "never": "retracted"}
    assert "1 new record came in retracted, by cascade." in report.warnings
    assert memory.stored_links("never", "CONTRADICTS", "nightly")[0]["resolution_status"] == "acknowledged"
    undo(workspace, 1)
    assert statuses(workspace) == {}
    assert memory.stored_links("never", "CONTRADICTS", "nightly")[0]["resolution_status"] == "unresolved"
    undo(workspace, 2)
    assert memory.stored("never") is None


def test_what_falls_under_withheld_text_is_withheld_too(memory):
    sketch = (
        Sketch().source("hidden").source("shown").claim("a", "hidden").claim("b", "shown").source("plain")
    )
    workspace = sketch.into(memory)
    do(workspace, "retract", "hidden", withhold=True)
    do(workspace, "retract", "shown", withhold=False)
    do(workspace, "retract", "plain")
    before = memory.dump()
    sketch.claim("c", "hidden").claim("d", "shown").claim("e", "plain").derived("p", "a")
    memory.fill(sketch.write(memory.folder))
    assert [bool(memory.stored(key)["content"]) for key in "cdep"] == [False, True, False, False]
    assert {key for key, node in workspace.nodes(list("cdep")).items() if node.is_withheld} == {"c", "p"}
    undo(workspace)
    assert memory.dump() == before


def test_a_pattern_over_a_retracted_claim_comes_in_dissolved(memory):
    workspace = Sketch().claim("a").claim("b").into(memory)
    do(workspace, "retract", "a")
    before = memory.dump()
    more = Sketch().claim("a").claim("b").derived("over a", "a").derived("over both", "a", "b")
    memory.fill(more.write(memory.folder))
    assert statuses(workspace) == {"a": "retracted", "over a": "dissolved", "over both": "contested"}
    undo(workspace)
    assert memory.dump() == before


def test_a_claim_that_only_an_import_keeps_alive_falls_with_its_undo(memory, workspace):
    memory.fill(table(memory, "Backups run weekly,Runbook,,weekly\n"))
    do(workspace, "retract", key_of(workspace, "Blog"))
    assert "weekly" not in statuses(workspace)
    undo(workspace, 1)
    assert statuses(workspace)["weekly"] == "retracted"


@pytest.mark.parametrize("is_overwritten", [False, True])
def test_a_merged_entity_stays_merged(memory, workspace, is_overwritten):
    kept, gone = key_of(workspace, "Postgres"), key_of(workspace, "PG")
    do(workspace, "merge_entities", kept, merge_with=gone)
    if is_overwritten:
        memory.tamper(kept, merged_from_ids=["another"])
    report = memory.fill(table(memory, "PG is at version 16,Runbook,PG,version\n"))
    assert (report.nodes, report.links, report.skipped, memory.stored(gone)) == (1, 2, [], None)
    assert len(memory.stored_links("version", "CONCERNS", kept)) == 1
    undo(workspace, 1)
    assert len(memory.stored_links("weekly", "CONCERNS", gone)) == 1


def test_a_merge_holds_in_a_dump_which_has_no_journal(case_file):
    case_file.fill(table(case_file))
    workspace = case_file.open()
    kept, gone = key_of(workspace, "Postgres"), key_of(workspace, "PG")
    do(workspace, "merge_entities", kept, merge_with=gone)
    (dump := case_file.folder / "dump").write_text("\n".join(case_file.dump()), "utf-8")
    case_file.clear()
    case_file.fill(dump)
    report = case_file.fill(table(case_file))
    assert (report.nodes, report.links) == (0, 0)


def test_a_split_entity_stays_split(memory, workspace):
    john = key_of(workspace, "John")
    parts = {"split_into": ["John A", "John B"], "links": {"John A": ["weekly"], "John B": ["owns"]}}
    do(workspace, "split_entity", john, **parts)
    report = memory.fill(table(memory, "John left,Runbook,John,left\n"))
    assert (report.nodes, report.links, memory.stored(john)) == (1, 1, None)
    assert ["“John”, which was split" in sentence for sentence in report.skipped] == [True]
    undo(workspace, 1)
    assert memory.stored(john)["name"] == "John"


def test_a_link_that_a_correction_removed_stays_out(memory):
    sketch = Sketch().entity("a").entity("b").link("a", "POSSIBLY_SAME_AS", "b")
    workspace = sketch.into(memory)
    do(workspace, "dismiss_duplicate", "a", other_id="b")
    assert memory.fill(sketch.write(memory.folder)).links == 0


def test_nodes_without_an_id_are_undone_and_redone_again_and_again(memory, workspace):
    before, nodes = memory.dump(), [{"type": "node", "id": key, "labels": ["Note"]} for key in "01"]
    link = {"type": "relationship", "label": "NEXT", "start": {"id": "0"}, "end": {"id": "1"}}
    (path := memory.folder / "odd.json").write_text(json.dumps([*nodes, link]), "utf-8")
    memory.fill(path)
    after = memory.dump()
    for _ in range(2):
        undo(workspace)
        assert memory.dump() == before
        redo(workspace)
        assert memory.dump() == after


def test_an_undo_names_the_later_step_that_is_in_its_way(memory, workspace):
    memory.fill(table(memory, "The queue keeps 7 days,Runbook,,days\n"))
    do(workspace, "contest", "days")
    with pytest.raises(UserError, match="undo #2 first"):
        workspace.preview_undo(1)


def test_reads_go_on_while_it_runs(memory, workspace, monkeypatch):
    monkeypatch.setattr("engramscope.stores.casefile.store._LOCK_WAIT_SECONDS", 0.2)
    before, seen = memory.dump(), []

    def read_at_the_end(stage, fraction):
        if stage == "Saving":
            seen.append(memory.dump())

    # More than SQLite's cache holds.
    rows = "".join(f"{number} {'long ' * 20_000},Runbook,,\n" for number in range(40))
    import_files(memory.target, [table(memory, rows)], read_at_the_end)
    assert seen == [before]


def test_a_read_that_fails_does_not_speak_of_writing(case_file, monkeypatch):
    monkeypatch.setattr("engramscope.stores.casefile.store._LOCK_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(case_file.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UserError, match="locked, so it could not be read"):
            case_file.dump()
        with (
            pytest.raises(UserError, match="locked, so nothing was written"),
            CaseFile(case_file.path).writing(),
        ):
            pass
    lost, server = ServiceUnavailable(), Connection(uri="bolt://127.0.0.1")
    assert ["written" in str(explain(lost, server, is_write=each)) for each in (False, True)] == [False, True]


@pytest.mark.slow
@pytest.mark.long
def test_the_cost_grows_with_the_import_and_not_with_the_memory(case_file):
    def cost(old, new):
        case_file.clear()
        case_file.fill(table(case_file, "".join(f"Old {n},Runbook,John,\n" for n in range(old))))
        path = table(case_file, "".join(f"New {n},Log {n % 9},John;Thing {n % 7},\n" for n in range(new)))
        with cProfile.Profile() as profile:
            case_file.fill(path)
            undo(case_file.open())
        return pstats.Stats(profile).total_calls, case_file.sql("SELECT sum(length(body)) FROM journal")[0][0]

    small, larger_import, larger_memory = cost(40, 40), cost(40, 400), cost(2000, 40)
    assert all(large < 11 * base for large, base in zip(larger_import, small, strict=True))
    assert all(large < 1.2 * base for large, base in zip(larger_memory, small, strict=True))
