import json

import pytest

from engramscope.agents.cognee.items import read_claims
from engramscope.agents.mcp.tools import MemoryTools
from engramscope.cli.main import main
from engramscope.importers.apoc import read_record
from engramscope.memory.progress import silent
from engramscope.memory.times import now
from engramscope.review.check import UnderReview
from engramscope.review.registry import Reviewer
from engramscope.workspace.enforcement import ENFORCER, enforce, plan_enforcement, read_departures
from tests.support.correcting import do, request, statuses, undo
from tests.support.sketch import Sketch, small_memory

LIE = "Berth 12 is closed."


def agent_writes(memory, sketch):
    """As an engine does: straight into the store, with no entry and no cascade."""
    records = list(map(read_record, sketch.records))
    nodes = [record for record in records if hasattr(record, "labels")]
    links = [record for record in records if not hasattr(record, "labels")]
    with memory.open().store.writing() as writer:
        writer.create_nodes([(node.labels, node.properties) for node in nodes])
        handles = dict(writer.find({key for link in links for key in (link.start, link.end)}))
        writer.create_links([(handles[e.start], e.label, handles[e.end], e.properties) for e in links])


def repeat(content=LIE):
    return Sketch().claim("again", "s", content=content, created_at=now().text)


def returned(workspace):
    rated = workspace.load()
    (found,) = [
        each
        for each in Reviewer().lists(UnderReview(rated, read_departures(workspace)))
        if each.id == "returned"
    ]
    return dict(rated.graph.keys(found.item_rows(place)) for place in range(found.count))


def harbour(memory):
    sketch = (
        Sketch().source("s").claim("lie", "s", content=LIE).claim("truth", "s", content="Berth 12 is open.")
    )
    return sketch.into(memory)


def test_an_exact_repeat_gets_the_earlier_decision_as_one_undoable_step(memory):
    workspace = harbour(memory)
    do(workspace, "retract", "lie", withhold=True)
    again = repeat(content="berth  12 is CLOSED!").source("t")
    again.claim("other", "t", content="Berth 13 is closed.").derived(
        "pattern", "again", content=f"Often: {LIE}"
    )
    agent_writes(memory, again.claim("elsewhere", "t", content=LIE, group_id="travel"))
    assert returned(workspace) == {"again": "lie"}
    before = memory.dump()
    assert enforce(workspace, dry_run=True)[0]
    assert memory.dump() == before

    _, receipt = enforce(workspace)
    assert (receipt.verified, receipt.entry.author, receipt.entry.action) == (True, ENFORCER, "enforce")
    assert statuses(workspace) == {"lie": "retracted", "again": "retracted", "pattern": "dissolved"}
    assert memory.stored("again")["content"] == memory.stored("pattern")["content"] == ""
    assert (returned(workspace), enforce(workspace)[1]) == ({}, None)
    undo(workspace)
    assert memory.dump() == before


def test_what_an_analyst_has_vouched_for_is_exempt(case_file):
    workspace = harbour(case_file)
    first = do(workspace, "retract", "lie")
    agent_writes(case_file, repeat())
    stale = workspace.load()
    enforce(workspace)
    do(workspace, "reinstate", "again")
    do(workspace, "replace", "truth", content="Berth 12 is open!")
    assert (returned(workspace), enforce(workspace)[1]) == ({}, None)
    assert not plan_enforcement(workspace, stale)

    # The enforced copy is no decision of its own, and must not take the original with it.
    for _ in range(2):
        undo(workspace)
    undo(workspace, first.sequence)
    assert (returned(workspace), enforce(workspace)[1]) == ({}, None)


def test_a_repeat_from_another_source_than_the_retracted_one_is_only_listed(case_file):
    workspace = harbour(case_file)
    do(workspace, "retract", "s")
    agent_writes(case_file, Sketch().source("t").claim("again", "t", content=LIE))
    enforcement, receipt = enforce(workspace)
    assert (receipt, enforcement.left_for_review, returned(workspace)) == (None, 1, {"again": "lie"})
    do(workspace, "dismiss_finding", "again", kind="returned", other_ids=["lie"])
    assert returned(workspace) == {}


def test_the_cascade_reaches_what_another_program_wrote(memory):
    workspace = small_memory().into(memory)
    do(workspace, "retract", "poor", withhold=True)
    late = (
        Sketch()
        .claim("late", "poor")
        .derived("retry", "b")
        .derived("mixed", "a", "b")
        .contradiction("a", "b")
    )
    agent_writes(memory, late)
    before = memory.dump()
    enforce(workspace)
    found = statuses(workspace)
    assert [found[key] for key in ("late", "retry", "mixed")] == ["retracted", "dissolved", "contested"]
    assert [memory.stored(key)["content"] for key in ("late", "retry", "mixed")] == ["", "", "Pattern mixed"]
    assert memory.stored_links("a", "CONTRADICTS", "b")[0]["resolution_status"] == "acknowledged"
    assert enforce(workspace)[1] is None
    undo(workspace)
    assert memory.dump() == before


def test_a_merged_entity_that_is_back_is_merged_again_and_a_split_one_is_listed(memory):
    workspace = small_memory().entity("john", name="John").entity("namesake", name="Acme Ltd").into(memory)
    do(workspace, "merge_entities", "acme", merge_with="twin")
    do(workspace, "split_entity", "john", split_into=["John Ash", "John Elm"])
    back = Sketch().entity("back", name="ACME Ltd", created_at=now().text).entity("john2", name="John")
    agent_writes(memory, back)
    assert returned(workspace).keys() == {"back", "john2", "namesake"}
    enforce(workspace)
    assert returned(workspace).keys() == {"john2", "namesake"}
    assert memory.stored("back") is None


def test_a_merge_is_undone_after_the_engine_has_merged_into_the_survivor(memory):
    workspace = small_memory().into(memory)
    do(workspace, "merge_entities", "acme", merge_with="twin")
    memory.tamper("acme", merged_from_ids=["mention"], aliases=[*memory.stored("acme")["aliases"], "Acme Co"])
    undo(workspace)
    assert (memory.stored("acme")["merged_from_ids"], memory.stored("acme")["aliases"]) == (
        ["mention"],
        ["ACME", "Acme Co"],
    )
    assert len(memory.stored_links("b", "MENTIONS", "twin")) == 1


def test_withholding_closes_a_contradiction_that_came_after_the_retraction(memory):
    workspace = harbour(memory)
    do(workspace, "retract", "lie", withhold=False)
    agent_writes(memory, Sketch().contradiction("truth", "lie"))
    before = memory.dump()
    do(workspace, "retract", "lie", withhold=True)
    assert memory.stored_links("truth", "CONTRADICTS", "lie")[0]["resolution_status"] == "acknowledged"
    undo(workspace)
    assert memory.dump() == before

    # Nor may the undo of an earlier step, which had closed the link, open it beside the withheld text.
    closing = do(workspace, "retract", "truth")
    do(workspace, "retract", "lie", withhold=True)
    undo(workspace, closing.sequence)
    assert memory.stored_links("truth", "CONTRADICTS", "lie")[0]["resolution_status"] == "acknowledged"


@pytest.mark.parametrize("is_loaded", [False, True])
def test_the_preview_names_what_goes_on_repeating_withheld_words(case_file, is_loaded):
    sketch = Sketch().source("s", citation=f"“{LIE}” said the note").claim("lie", "s", content=LIE)
    sketch.claim("twin", "s", content="Note: berth 12 is closed").claim(
        "longer", content="Berth 12 is closedown"
    )
    workspace = (
        sketch.derived("pattern", "lie", "longer", content="Berth 12 is often closed")
        .derived("vague", "lie", "longer")
        .into(case_file)
    )
    if is_loaded:
        workspace.load()
    preview = workspace.preview([request("retract", "lie", withhold=True)])
    assert {each.id: each.can_withhold for each in preview.restatements} == {
        "pattern": True,
        "twin": True,
        "s": False,
    }
    (result,) = workspace.correct([request("retract", "lie", withhold=True)], dry_run=True)
    assert "the Pattern “Berth 12 is often closed”" in result.details["warning"]


@pytest.mark.parametrize("merged_earlier", [0, 1, 2])
def test_the_preview_names_what_repeats_the_words_of_a_merged_copy(case_file, merged_earlier):
    first, second = "Nobody may moor at the east quay.", "The twelfth berth is shut."
    sketch = Sketch().source("s", citation=f"Chat: {first}").claim("lie", content=LIE)
    sketch.claim("first", content=first).claim("second", content=second).claim("near", "s", content="Quay")
    sketch.claim("twin", content=f"Note: {second}").claim("far", content="Crane")
    workspace = sketch.derived("pattern", "second", "near", content="The twelfth berth is often shut").into(
        case_file
    )
    do(workspace, "annotate", "far", note=f"Odd, since {first}", reason=None)
    merges = [
        request("merge_claims", "second", merge_with=["first"]),
        request("merge_claims", "lie", merge_with=["second"]),
    ]
    for merge in merges[:merged_earlier]:
        workspace.correct([merge])
    preview = workspace.preview([*merges[merged_earlier:], request("retract", "lie")])
    assert {each.id for each in preview.restatements} == {"s", "twin", "pattern", "far"}


def test_a_note_is_journalled_without_the_notes_before_it(case_file):
    workspace = harbour(case_file)
    before = case_file.dump()
    entries = [do(workspace, "annotate", "lie", note=f"Note {number}") for number in range(4)]
    ((body,),) = case_file.sql("SELECT body FROM journal WHERE id = ?", entries[-1].id)
    assert ("Note 3" in body, "Note 2" in body) == (True, False)
    assert [entry.format for entry in entries] == [1, 2, 2, 2]
    undo(workspace, entries[2].sequence)
    assert [json.loads(note)["note"] for note in case_file.stored("lie")["annotations"]] == [
        "Note 0",
        "Note 1",
        "Note 3",
    ]
    for place in (1, 3, 0):
        undo(workspace, entries[place].sequence)
    assert case_file.dump() == before


def test_the_command_watches_until_it_is_interrupted(case_file, capsys, monkeypatch):
    do(harbour(case_file), "retract", "lie")
    pauses = iter([lambda: agent_writes(case_file, repeat()), lambda: None])

    def pause(seconds):
        if not (happening := next(pauses, None)):
            raise KeyboardInterrupt
        happening()

    monkeypatch.setattr("engramscope.cli.correcting.time.sleep", pause)
    with pytest.raises(SystemExit, match="0"):
        main(["enforce", case_file.target, "--every", "5", "--json"])
    printed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(each["status"], each["retracted"]) for each in printed] == [
        ("nothing", []),
        ("applied", ["again"]),
    ]


def test_near_repeats_are_listed_as_claims_fall_and_never_enforced(case_file):
    texts = {
        "cold": "The Leith depot stores vaccines in the north freezer",
        "cold again": "The Leith depot stores its vaccines in the north freezer",
        "vans": "Three refrigerated vans leave the harbour every morning",
        "vans again": "Every morning three refrigerated vans leave the harbour",
    }
    sketch, reviewer = Sketch(), Reviewer()
    for key, text in texts.items():
        sketch.claim(key, content=text)
    workspace = sketch.into(case_file)

    def listed():
        (found,) = [each for each in reviewer.lists(UnderReview(workspace.rated)) if each.id == "returned"]
        return dict(workspace.rated.graph.keys(found.item_rows(place)) for place in range(found.count))

    assert listed() == {}
    first = do(workspace, "retract", "cold")
    assert listed() == {"cold again": "cold"}
    do(workspace, "retract", "vans")
    assert listed() == {"cold again": "cold", "vans again": "vans"}
    undo(workspace, first.sequence)
    assert listed() == {"vans again": "vans"}
    assert enforce(workspace)[1] is None


def test_copies_are_withheld_with_the_first_and_an_undo_says_that_it_will_not_last(case_file):
    workspace = harbour(case_file)
    do(workspace, "retract", "lie", withhold=False)
    agent_writes(case_file, repeat())
    enforce(workspace)
    assert case_file.stored("again")["content"] == LIE
    assert "next `enforce`" in workspace.preview_undo().warning
    assert do(workspace, "retract", "lie", withhold=True).summary == f"Withhold “{LIE}”"
    assert (workspace.nodes(["again"])["again"].is_withheld, enforce(workspace)[1]) == (True, None)


def test_notes_and_citations_that_quote_withheld_text_are_named_and_not_served(case_file):
    sketch = Sketch().source("s", citation=f"Chat: {LIE}").claim("lie", "s", content=LIE)
    workspace = sketch.claim("near", "s", content="Quay").claim("far", content="Quay").into(case_file)
    do(workspace, "annotate", "far", note=f"Odd, since {LIE.upper()}", reason=None)
    preview = workspace.preview([request("retract", "lie", withhold=True)])
    assert {each.id for each in preview.restatements} == {"s", "far"}
    assert workspace.commit(preview).entry.summary == f"Retract “{LIE}”, and withhold 1 text"
    answer = MemoryTools(workspace.store).get_memory({"query": "quay"}, "agent")
    assert len(answer.memories) == 2
    assert "berth" not in answer.model_dump_json().lower()
    assert "Chat: (withheld)" in read_claims(workspace.store, ["near"], "ops", silent).standing["near"].text
