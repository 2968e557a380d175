"""Every oddity opens, draws, rates and exports, and is listed as a data problem."""

import frontmatter
import numpy as np
import pytest

from engramscope.memory.vocabulary import Kind
from engramscope.wiki import ExportOptions, check_vault, write_export
from engramscope.workspace.exports.vault import plan_vault
from engramscope.workspace.inspection.problems import find_problems
from engramscope.workspace.workspace import Workspace
from tests.support.memories import DEMO
from tests.support.sketch import Sketch

LONG = "Sixty-four kilobytes. " * 3000


def messy_memory():
    return (
        Sketch()
        .source("lower", "b")
        .source("beyond", "Z")
        .source("loop-1")
        .source("loop-2")
        .link("loop-1", "CITES", "loop-2")
        .link("loop-2", "CITE", "loop-1")
        .claim("number")
        .link("number", "SOURCED_FROM", "lower", credibility=2)
        .claim("looped", "loop-1", "loop-2")
        .claim("bare", "beyond", status=None, content=None)
        .claim("listed", content=["two", "parts"])
        .claim("deleted", status="deleted")
        .claim("float-time", updated_at=1776500000.25)
        .claim("local-time", kind=Kind.EVENT, occurred_at="2026-04-13T09:00")
        .claim("no-time", ingested_at="last Tuesday")
        .claim("text-time")
        .claim("nameless", "lower", id=None)
        .claim("twin-1", id="twin")
        .claim("twin-2", id="twin")
        .claim("selfish", "lower")
        .contradiction("selfish", "selfish")
        .claim("long", content=LONG)
        .claim("hebrew", content="הגיבוי רץ בכל לילה")
        .claim("embedded", embedding=[0.25] * 1536)
        .derived("hen", "egg", "number")
        .derived("egg", "hen", derivation_depth="1")
        .node(
            "extra",
            {"Memory", "Fact", "Pinned"},
            content="Extra",
            status="active",
            ingested_at="2026-04-13T09:00Z",
        )
        .node("gadget", {"Memory", "Gadget"}, name="Gadget")
        .node("stranger", {"User"}, name="Stranger")
        .link("gadget", "LIKES", "stranger")
    )


EXPECTED = {
    "`reliability` is not a capital from A to F, and is read all the same": ["lower"],
    "`reliability` is not a capital from A to F, and counts as F": ["beyond"],
    "Is in a cycle of citations": ["loop-1", "loop-2"],
    "Is in a cycle of derivations": ["egg", "hen"],
    "A source's `credibility` is not text from 1 to 6, and is read all the same": ["number"],
    "Has no `content`": ["bare"],
    "Has no `status`": ["bare"],
    "`content` is not text": ["listed"],
    "`status` is not one that EngraMCP accepts here, and is read as active": ["deleted"],
    "`updated_at` is a number rather than a time, and is read all the same": ["float-time"],
    "`occurred_at` has no time zone, and is read as UTC": ["local-time"],
    "`ingested_at` cannot be read as a time": ["no-time"],
    "`created_at` is text rather than a time, and is read all the same": ["text-time"],
    "Has no usable `id`, so it cannot be corrected": [""],
    "Shares its `id` with another record, so it cannot be corrected": ["twin", "twin"],
    "Has a CONTRADICTS link to itself": ["selfish"],
    "`content` is very long, and is shown shortened": ["long"],
    "`content` has right-to-left text, which can show in another order than it is stored": ["hebrew"],
    "`embedding` is a vector, which is kept and not used": ["embedded"],
    "`derivation_depth` is not the number 1, as a Pattern's should be": ["egg"],
    "Has labels other than Fact:Memory, which EngraMCP rejects": ["extra"],
    "Has no label of a known kind, so it has no rating": ["gadget"],
    "Lacks the label Memory, so the agent does not see it and it has no rating": ["stranger"],
    "Has a link of the unknown type LIKES, which is drawn and otherwise ignored": ["gadget"],
}


@pytest.mark.long
def test_a_messy_graph(memory, analyst, tmp_path):
    messy_memory().into(memory)
    memory.tamper("text-time", created_at="2026-04-13T09:00:00Z")
    untouched = memory.dump()
    analyst.open(memory)
    bench, rated, graph = analyst.bench, analyst.state.rated, analyst.state.graph
    assert bench.canvas.current_scene().drawn.sum() == 25
    grades = {key: analyst.grade(key) for key in ("number", "looped", "bare", "selfish", "egg")}
    assert grades == {"number": "B2", "looped": "C3", "bare": "F3", "selfish": "B3", "egg": "B3"}

    analyst.command("review data problems")
    items = [bench.review.chosen.item(place) for place in range(bench.review.chosen.count)]
    assert {item.text: sorted(graph.nodes.id[item.rows]) for item in items} == EXPECTED
    analyst.click_line(bench.review.items, "cannot be read as a time")
    assert "`ingested_at` cannot be read as a time." in analyst.read(bench.inspector)
    bench.turn_to(bench.provenance)
    for key in graph.rows:
        analyst.state.go_to(key)
        analyst.settle()
        assert graph.text(graph.rows[key])[:100] in analyst.read(bench.inspector)

    vault = tmp_path / "vault"
    write_export(plan_vault(bench.session.workspace, rated, np.arange(len(graph)), vault, ExportOptions()))
    pages = {page["memory_id"]: page for page in map(frontmatter.load, vault.rglob("*.md"))}
    assert graph.rows.keys() <= pages.keys()
    assert LONG.strip() in pages["long"].content
    assert check_vault(vault) == []

    analyst.state.select(["embedded"])
    analyst.press("C")
    analyst.confirm("Odd")
    assert len(set(memory.dump()) - set(untouched)) == 1
    assert memory.stored("embedded")["embedding"] == [0.25] * 1536


def test_the_demo_has_no_data_problems(case_file):
    case_file.fill(DEMO)
    workspace = case_file.open()
    assert find_problems(workspace.store, workspace.rated.graph) == {}


def test_the_window_saves_a_snapshot(at_work, memory, tmp_path):
    at_work.bench.commands["snapshot"].trigger()
    at_work.dialog.fileSelected.emit(str(tmp_path / "monday.engram"))
    at_work.dialog.reject()
    at_work.settle()
    assert "Copied 161 records, 226 links" in at_work.read(at_work.bench.toast)
    with Workspace.open(tmp_path / "monday.engram") as copy:
        assert list(copy.dump()) == memory.dump()
