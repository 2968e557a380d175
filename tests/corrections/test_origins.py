import json

import pytest

from engramscope.analysis.origins import origins
from engramscope.analysis.reasons import rating_reasons
from engramscope.analysis.remarks import remarks_on
from engramscope.cli.main import main
from engramscope.memory.origin_keys import place_of
from engramscope.review.check import UnderReview
from engramscope.review.registry import Reviewer
from engramscope.workspace import large
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import commit, do, grades, refusal, request, undo
from tests.support.sketch import Sketch


def chatter():
    """As EngraMCP writes it: a Source rated C for each message, which names only its agent."""
    sketch = Sketch()
    for number in range(3):
        sketch.source(f"m{number}", citation=None, agent_id="scout")
    sketch.source("page", "B", ref="https://www.example.org/a", agent_id="scout")
    return sketch.claim("thrice", "m0", "m1", "m2").claim("once", "m0").claim("read", "page")


def test_one_agent_saying_a_thing_three_times_is_one_witness():
    rated = chatter().source("other", citation=None, agent_id="pilot").claim("two", "m0", "other").rated()
    assert (grades(rated)["thrice"], grades(rated)["two"]) == ("C3", "C2")
    row = rated.graph.rows["thrice"]
    assert (
        remarks_on(rated, row).sentences[0]
        == "3 sources, 1 independent: all came through scout with no reference or citation."
    )
    (echoes,) = [each for each in Reviewer().lists(UnderReview(rated)) if each.id == "echoes"]
    assert [echoes.item_rows(place) for place in range(echoes.count)] == [[row]]


@pytest.mark.parametrize(
    ("ref", "place"),
    [
        ("https://WWW.Example.org:8443/a?b=c.txt", "host:example.org"),
        ("example.com/report.pdf", "host:example.com"),
        ("file:///srv/notes.md", "file:/srv/notes.md"),
        ("docs/runbook.md#restart", "file:docs/runbook.md"),
        ("Audit report, May", ""),
        ("Release 1.2", ""),
        ("ops@example.org", ""),
        ("http://[broken", ""),
    ],
)
def test_a_ref_names_a_host_a_file_or_neither(ref, place):
    assert place_of(ref) == place


def test_a_grade_reaches_later_sources_and_yields_to_more_specific_ones(memory):
    workspace = chatter().into(memory)
    before = memory.dump()
    preview = workspace.preview([request("rate_origin", "agent:scout", reliability="E")])
    assert {each.id: each.rating_change for each in preview.effects}["thrice"] == "C3 → E3"
    commit(workspace, preview)
    assert memory.stored("m0")["reliability"] == "C"
    assert grades(workspace.load())["read"] == "E3"
    undo(workspace)
    assert memory.dump() == before

    do(workspace, "rate_source", "m0", reliability="A")
    do(workspace, "rate_origin", "host:example.org", reliability="D")
    do(workspace, "rate_origin", "agent:scout", reliability="E")
    assert [grades(workspace.rated)[key] for key in ("once", "read", "m1")] == ["A3", "D3", "E"]
    Sketch().source("late", citation=None, agent_id="scout").claim("new", "late").into(memory)
    rated = workspace.load()
    assert grades(rated)["new"] == "E3"
    assert "rated its origin, the agent “scout”" in rating_reasons(rated, rated.graph.rows["new"])[1]
    assert "the source itself" in rating_reasons(rated, rated.graph.rows["once"])[1]
    assert grades(memory.open().loaded.load_part(large.named(["new"])))["new"] == "E3"
    (effect,) = memory.open().preview([request("contest", "new")]).effects
    assert effect.rating_change == "E3 → E4"

    snapshot(workspace.store, memory.folder / "copy.engram")
    with Workspace.open(memory.folder / "copy.engram") as copy:
        assert grades(copy.rated) == grades(rated)


def test_origins_are_listed_and_a_mistyped_one_is_refused(case_file, capsys):
    workspace = chatter().source("manual").claim("told", "manual").into(case_file)
    assert refusal(workspace, "rate_origin", "agent:scuot", reliability="A").status == "not_found"
    do(workspace, "rate_origin", "agent:scout", reliability="b")
    with pytest.raises(SystemExit):
        main(["origins", case_file.target, "--json"])
    assert json.loads(capsys.readouterr().out) == [
        {"origin": "agent:scout", "sources": 4, "claims": 3, "reliability": "B"},
        {"origin": "host:example.org", "sources": 1, "claims": 1, "reliability": None},
        {"origin": "source:Source manual", "sources": 1, "claims": 1, "reliability": None},
    ]
    assert len(origins(workspace.rated.graph)) == 3
    assert refusal(workspace, "annotate", "engramscope:origin:agent:scout", note="x").status == "not_found"
