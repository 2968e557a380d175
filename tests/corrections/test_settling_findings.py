from contextlib import suppress

from engramscope.agents.mcp.tools import MemoryTools
from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.track_records import TrackRecords
from engramscope.cli.main import main
from tests.support.correcting import do, grades, refusal, statuses, undo
from tests.support.sketch import Sketch, small_memory


def recalled(workspace, query):
    return [each.id for each in MemoryTools(workspace.store).get_memory({"query": query}, "a").memories]


def move():
    return (
        Sketch()
        .source("april", "B", ref="april")
        .source("june", "A", ref="june")
        .claim("old", "april", content="The depot is in Leith")
        .claim("new", "june", content="The depot is in Oban", occurred_at="2026-06-01T00:00:00Z")
        .derived("pattern", "old")
    )


def test_a_superseded_claim_is_past_and_nobody_was_wrong(memory):
    workspace = move().contradiction("new", "old").into(memory)
    before = memory.dump()
    do(workspace, "supersede", "old", other_id="new", withhold=True)
    rated = workspace.load()
    assert (grades(rated)["old"], grades(rated)["new"], statuses(workspace)) == ("B3", "A3", {})
    assert TrackRecords(rated).scorecards() == []
    assert rated.summary(rated.graph.rows["old"]).superseded_by == "new"
    assert workspace.nodes(["old"])["old"].properties["valid_until"].text == "2026-06-01T00:00:00Z"
    assert recalled(workspace, "depot") == ["new"]
    assert memory.stored("old")["content"] == ""
    assert memory.stored_links("new", "CONTRADICTS", "old")[0]["resolution_status"] != "unresolved"
    assert refusal(workspace, "supersede", "new", other_id="old").error_code == "invalid_status"

    do(workspace, "reinstate", "old")
    assert sorted(recalled(workspace, "depot")) == ["new", "old"]
    undo(workspace)
    undo(workspace)
    assert memory.dump() == before


def test_a_claim_can_be_past_with_no_successor(case_file):
    workspace = move().into(case_file)
    assert do(workspace, "supersede", "old").summary == "Supersede “The depot is in Leith”"
    assert recalled(workspace, "depot") == ["new"]


def test_a_verdict_links_the_pair_itself_and_neither_may_be_right(case_file):
    workspace = move().into(case_file)
    before = case_file.dump()
    do(workspace, "resolve_contradiction", "new", other_id="old", outcome="target_wins", link=True)
    assert statuses(workspace) == {"old": "retracted", "pattern": "dissolved"}
    undo(workspace)
    assert case_file.dump() == before
    do(workspace, "resolve_contradiction", "new", other_id="old", outcome="neither", link=True)
    assert statuses(workspace) == {"old": "retracted", "new": "retracted", "pattern": "dissolved"}


def test_the_survivor_of_a_merge_gains_every_source_link_note_and_doubt(memory):
    sketch = small_memory().source("third", "C").claim("c", "third", "good").link("c", "SUPPORTS", "b")
    workspace = sketch.into(memory)
    do(workspace, "annotate", "c", note="Seen twice")
    before = memory.dump()
    do(workspace, "merge_claims", "c", merge_with=["b"])
    assert memory.stored("b") is None
    assert grades(workspace.rated)["c"] == grades(workspace.load())["c"] == "A1"
    assert len(memory.stored_links("pattern", "DERIVED_FROM", "c")) == 1
    assert len(memory.stored_links("c", "MENTIONS", "twin")) == 1
    assert memory.stored_links("c", "SUPPORTS", "c") == []
    undo(workspace)
    assert memory.dump() == before

    do(workspace, "contest", "c")
    do(workspace, "merge_claims", "b", merge_with="c")
    assert "Seen twice" in memory.stored("b")["annotations"][0]
    assert statuses(workspace)["b"] == "contested"


def test_claims_of_two_tenants_are_never_merged(case_file):
    workspace = Sketch().claim("a", group_id="ops").claim("b", group_id="travel").into(case_file)
    assert "different tenants" in refusal(workspace, "merge_claims", "a", merge_with=["b"]).message


def test_a_dismissal_is_kept_in_the_memory(memory):
    workspace = small_memory().into(memory)
    size = len(workspace.rated.graph)
    do(workspace, "dismiss_finding", "b", kind="change", other_ids=["a"])
    graph = memory.open().rated.graph
    dismissals = Dismissals(graph)
    assert len(graph) == size
    assert dismissals.covers("conflict", ["a", "b"])
    assert not dismissals.covers("repeat", ["a", "b"])
    assert not dismissals.covers("conflict", ["a", "rival"])
    undo(workspace)
    assert not Dismissals(workspace.rated.graph).covers("change", ["a", "b"])


def test_the_past_follows_its_successor_into_a_merge(memory):
    workspace = move().claim("twin", "june", content="The depot is in Oban").into(memory)
    do(workspace, "supersede", "old", other_id="new")
    before = memory.dump()
    do(workspace, "merge_claims", "twin", merge_with=["new"])
    assert memory.stored("old")["superseded_by"] == "twin"
    undo(workspace)
    assert memory.dump() == before


def test_superseding_keeps_an_end_of_the_claims_own_and_never_ends_before_the_start(case_file):
    sketch = Sketch().claim("old", valid_until="2030-01-01T00:00:00Z")
    workspace = sketch.claim("new", ingested_at="2020-01-01T00:00:00Z").into(case_file)
    own = case_file.stored("old")["valid_until"]
    do(workspace, "supersede", "old", other_id="new")
    assert case_file.stored("old")["valid_until"] == case_file.stored("old")["superseded_at"]
    do(workspace, "reinstate", "old")
    assert case_file.stored("old")["valid_until"] == own


def test_a_loser_that_turns_out_to_be_past_costs_its_source_nothing(case_file):
    workspace = move().contradiction("new", "old").into(case_file)
    do(workspace, "resolve_contradiction", "new", other_id="old", outcome="target_wins")
    do(workspace, "reinstate", "old")
    do(workspace, "supersede", "old", other_id="new")
    assert TrackRecords(workspace.load()).scorecards() == []


def test_a_past_claim_is_shown_as_past(case_file, capsys):
    workspace = move().into(case_file)
    do(workspace, "supersede", "old", other_id="new")
    for command, *rest, expected in (
        ("list", "superseded  The depot is in Leith"),
        ("why", "old", "(superseded by new)"),
    ):
        with suppress(SystemExit):
            main([command, workspace.store.address, *rest])
        assert expected in capsys.readouterr().out
