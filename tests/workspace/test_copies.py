"""Which claims fall with a retracted one, and which of those that come later `enforce` takes."""

import pytest

from engramscope.agents.mcp.tools import MemoryTools
from engramscope.analysis.scanned import claim_texts, scannable
from engramscope.cli.main import main
from engramscope.findings.scan import Scan
from engramscope.memory.times import now
from engramscope.memory.vocabulary import Kind
from engramscope.workspace.enforcement import enforce
from tests.support.correcting import commit, do, request, statuses, undo
from tests.support.engines import engine_sets, keys_of, native, opened
from tests.support.sketch import Sketch
from tests.workspace.test_enforcement import agent_writes, returned

PARIS, FAILED = "Lives in Paris", "The backup failed."
JANUARY, SEPTEMBER = "2026-01-05T02:00:00Z", "2026-09-05T02:00:00Z"


def told(sketch, key, subject="alice", *, by="chat", letter="C", content=PARIS, **properties):
    """As EngraMCP stores a message: with a source of its own, which names only the agent."""
    sketch.source(f"of {key}", letter, citation=None, agent_id=by)
    return sketch.claim(key, f"of {key}", content=content, **properties).link(key, "CONCERNS", subject)


def people():
    return told(Sketch().entity("alice", name="Alice").entity("bob", name="Bob"), "lie")


def crowded():
    sketch = told(people(), "copy", content="lives in  Paris.")
    told(sketch, "bobs", "bob")
    told(sketch, "other origin", by="census")
    told(sketch, "better", letter="A")
    told(sketch, "other tenant", group_id="travel")
    return told(sketch, "rival", content="Lives in Rome").contradiction("rival", "lie")


def later(memory, key, subject="alice", **properties):
    agent_writes(memory, told(Sketch(), key, subject, created_at=now().text, **properties))


def test_copies_from_the_same_origin_fall_in_the_same_step_and_come_back_on_undo(memory):
    workspace = crowded().into(memory)
    before = memory.dump()
    preview = workspace.preview([request("retract", "lie")])
    assert preview.changeset.summary == f"Retract “{PARIS}”, with 1 copy"
    commit(workspace, preview)
    assert statuses(workspace) == {"lie": "retracted", "copy": "retracted"}
    assert workspace.nodes(["copy"])["copy"].is_forgotten
    assert returned(workspace) == {"other origin": "lie", "better": "lie"}
    assert enforce(workspace)[1] is None
    undo(workspace)
    assert memory.dump() == before


def test_copies_come_back_with_a_reinstated_claim_and_fall_with_it_again(memory):
    workspace = crowded().into(memory)
    do(workspace, "retract", "lie", withhold=True)
    assert workspace.nodes(["copy"])["copy"].is_withheld
    do(workspace, "reinstate", "lie")
    assert (statuses(workspace), memory.stored("copy")["content"]) == ({}, "lives in  Paris.")
    do(workspace, "retract", "lie", withhold=False)
    assert (statuses(workspace)["copy"], memory.stored("copy")["content"]) == (
        "retracted",
        "lives in  Paris.",
    )


@pytest.mark.parametrize("way", ["verdict", "replace", "batch", "command line", "mcp", "part"])
def test_copies_fall_whichever_way_the_claim_is_retracted(case_file, way, monkeypatch):
    workspace = crowded().into(case_file)
    if way == "verdict":
        do(workspace, "resolve_contradiction", "rival", other_id="lie", outcome="target_wins")
    elif way == "replace":
        do(workspace, "replace", "lie", content="Lives in Lyon")
    elif way == "batch":
        commit(workspace, workspace.preview([request("retract", "lie"), request("retract", "copy")]))
    elif way == "command line":
        with pytest.raises(SystemExit, match="0"):
            main(["correct", case_file.target, "lie", "retract", "--payload", '{"reason": "Checked"}'])
    elif way == "mcp":
        asked = {"target_id": "lie", "action": "retract", "payload": {"reason": "Checked"}}
        MemoryTools(workspace.store, ["retract"]).correct_memory(asked, "agent")
    else:
        monkeypatch.setattr("engramscope.workspace.loaded.load_limit", lambda: 1)
        do(workspace, "retract", "lie")
    assert statuses(workspace) == {"lie": "retracted", "copy": "retracted"}


def test_a_poor_copy_never_takes_the_older_original(case_file):
    sketch = Sketch().source("log", "A").source("forum", "E")
    workspace = (
        sketch.claim("first", "log", content=PARIS).claim("copy", "forum", content=PARIS).into(case_file)
    )
    do(workspace, "retract", "copy")
    enforcement, receipt = enforce(workspace)
    assert (statuses(workspace), receipt, enforcement.left_for_review) == ({"copy": "retracted"}, None, 1)


def test_enforce_takes_only_the_same_claim_from_the_same_origin_stored_later(case_file):
    workspace = people().into(case_file)
    do(workspace, "retract", "lie")
    later(case_file, "again")
    later(case_file, "bobs", "bob")
    later(case_file, "other origin", by="census")
    agent_writes(case_file, told(Sketch(), "older"))
    agent_writes(case_file, Sketch().claim("about nobody", "of lie", content=PARIS, created_at=now().text))
    assert enforce(workspace)[0].retracted == ["again"]
    assert returned(workspace).keys() == {"other origin", "older", "about nobody"}

    do(workspace, "retract", "other origin", repeat_of="lie")
    later(case_file, "census again", by="census")
    assert enforce(workspace)[0].retracted == ["census again"]


@pytest.mark.parametrize("kind", [Kind.EVENT, Kind.FACT])
def test_an_event_of_another_day_is_another_claim(case_file, kind):
    sketch = told(people(), "january", content=FAILED, kind=kind, occurred_at=JANUARY)
    workspace = told(sketch, "september", content=FAILED, kind=kind, occurred_at=SEPTEMBER).into(case_file)
    do(workspace, "retract", "january")
    later(case_file, "january again", content=FAILED, kind=kind, occurred_at=JANUARY.replace("T02", "T09"))
    later(case_file, "today", content=FAILED, kind=kind, occurred_at=now().text)
    enforce(workspace)
    assert statuses(workspace).keys() == {"january", "january again"}
    # The date of a fact may be no more than when the engine heard it.
    assert returned(workspace).keys() == (set() if kind is Kind.EVENT else {"september", "today"})


@pytest.mark.parametrize(
    ("content", "fallen"),
    [
        (FAILED, {"january", "next day"}),
        ("The backup failed in 2019.", {"january", "next day", "september", "years on"}),
    ],
)
def test_an_undated_deed_that_is_told_months_later_may_be_another(case_file, content, fallen):
    sketch = people()
    for key, when in {"january": JANUARY, "next day": "2026-01-06T02:00:00Z", "september": SEPTEMBER}.items():
        told(sketch, key, content=content, created_at=when, ingested_at=when)
    workspace = sketch.into(case_file)
    do(workspace, "retract", "january")
    far = "2099-01-01T00:00:00Z"
    agent_writes(case_file, told(Sketch(), "years on", content=content, created_at=far, ingested_at=far))
    enforce(workspace)
    assert statuses(workspace).keys() == fallen


def test_what_simply_holds_is_the_same_claim_on_any_day(case_file):
    workspace = told(people(), "dated", "bob", occurred_at=JANUARY).into(case_file)
    do(workspace, "retract", "dated")
    later(case_file, "again", "bob", occurred_at=SEPTEMBER)
    assert enforce(workspace)[0].retracted == ["again"]


@pytest.mark.parametrize(
    ("kind", "time"),
    [(Kind.FACT, "occurred_at"), (Kind.OBSERVATION, "observed_at"), (Kind.DECISION, "occurred_at")],
)
def test_two_doses_months_apart_are_no_repeat(case_file, kind, time):
    sketch = people()
    for key, when in {"first": JANUARY, "first again": JANUARY, "second": SEPTEMBER}.items():
        told(sketch, key, content="Alice took 5 mg of warfarin", kind=kind, **{time: when})
    (finding,) = scanned(sketch.rated())
    assert (finding.ids, finding.is_exact) == (("first", "first again"), True)


def scanned(rated):
    scan = Scan(claim_texts(rated.graph, scannable(rated.graph)))
    list(scan.steps())
    return scan.findings(0)


def test_the_words_of_a_merged_copy_go_with_the_claim(case_file):
    workspace = told(people(), "reworded", content="Has a home in Paris").into(case_file)
    do(workspace, "merge_claims", "lie", merge_with="reworded")
    later(case_file, "before", content="Has a home in Paris")
    do(workspace, "retract", "lie")
    assert statuses(workspace).keys() == {"lie", "before"}
    later(case_file, "after", content="Has a home in Paris")
    later(case_file, "bobs", "bob", content="Has a home in Paris")
    assert (enforce(workspace)[0].retracted, returned(workspace)) == (["after"], {})


@pytest.mark.parametrize("has_merged_copy", [False, True])
def test_retracting_a_moved_claim_says_nothing_of_the_subject_that_it_left(case_file, has_merged_copy):
    sketch = Sketch().entity("alice", name="Alice").entity("bob", name="Bob")
    for key in ("moved", "copy", "own"):
        told(sketch, key, content="Alice: vegan")
    workspace = sketch.into(case_file)
    if has_merged_copy:
        do(workspace, "merge_claims", "moved", merge_with="copy")
    do(workspace, "move_claim", "moved", other_id="bob")
    do(workspace, "retract", "moved")
    assert statuses(workspace).keys() == {"moved"}
    later(case_file, "alices", content="Alice: vegan")
    later(case_file, "bobs", "bob", content="Bob: vegan")
    assert (enforce(workspace)[0].retracted, returned(workspace)) == (["bobs"], {})


def test_the_journal_knows_of_a_merged_copy_when_the_claim_no_longer_names_it(case_file):
    workspace = told(people(), "reworded", content="Has a home in Paris").into(case_file)
    do(workspace, "merge_claims", "lie", merge_with="reworded")
    case_file.tamper("lie", merged_from_ids=None)
    later(case_file, "before", content="Has a home in Paris")
    do(workspace, "retract", "lie")
    assert statuses(workspace).keys() == {"lie", "before"}


def test_an_engine_with_no_sources_or_times_is_enforced_subject_by_subject(case_file):
    workspace = opened(case_file, "mcp-neo4j-memory")
    first, second = {"name": "LedgerOne"}, {"name": "PostRelay"}
    engine_sets(workspace, first, observations=[PARIS, f"{PARIS}."])
    do(workspace, "retract", keys_of(workspace, PARIS)[0])
    assert native(workspace, **first)["observations"] == []
    for entity in (first, second):
        engine_sets(workspace, entity, observations=[PARIS])
    assert enforce(workspace)[0].left_for_review == 0
    assert [native(workspace, **entity)["observations"] for entity in (first, second)] == [[], [PARIS]]
