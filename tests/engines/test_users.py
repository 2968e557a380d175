"""neo4j-agent-memory's users, traces, older relations and own merges, added to a graph that it wrote."""

import json

import pytest

from engramscope.agents.cognee.plan import Destination, plan_sync
from engramscope.agents.mcp.tools import MemoryTools
from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.memory.times import parse_time
from engramscope.memory.vocabulary import Family
from engramscope.operations.erase import ErasureRequest, commit_erasure, plan_erasure
from engramscope.review.check import UnderReview
from engramscope.review.checks.housekeeping import DataProblems
from engramscope.stores.protocol import NodeUpdate
from engramscope.workspace.inspection.problems import find_problems
from tests.support.correcting import commit, do, redo, refusal, request, undo
from tests.support.engines import (
    ENGINES,
    engine_sets,
    key_of,
    keys_of,
    native,
    native_records,
    native_state,
    native_text,
    opened,
)

ENGINE = "neo4j-agent-memory"
PLATINUM = "LedgerOne holds a platinum certificate from Vexmoor Audit."
LEDGER, VEXMOOR = "f1442c4c-dcf5-4d2d-b8e9-405c63b82457", "a5ebdcb7-8509-41d1-874f-b982a9fec798"
CERTIFIED, KESTWICK = "b0b3d121-3965-4b76-a194-3fbb7b52bbe9", "9c226477-8ec8-4ff0-b6ef-f3e9f0c22a3b"
TALKS = {"ops": "0b146db5-c035-498a-9293-a4c5fb1157e9", "lab": "e4b0e18c-d573-4c85-a5f4-0bdbd7cae30e"}


def engine_adds(workspace, nodes=(), links=()):
    """A node is a label and properties. A link is its start, type and end, and perhaps properties."""
    handles = {node.properties.get("id"): node.handle for node in native_records(workspace)[0]}
    with workspace.store.native.writing() as writer:
        made = writer.create_nodes([(frozenset([label]), properties) for label, properties in nodes])
        handles.update(zip((properties.get("id") for _, properties in nodes), made, strict=True))
        writer.create_links([(handles[a], label, handles[b], dict(*more)) for a, label, b, *more in links])


def preference(key, text, **more):
    return "Preference", {"id": key, "category": "food", "preference": text, "embedding": [0.5, 0.5], **more}


def preferences_of(workspace, user):
    """What the engine's `get_preferences_for` would return."""
    nodes, links = native_records(workspace)
    by_handle = {node.handle: node for node in nodes}
    own = [by_handle[e.end] for e in links if by_handle[e.start].properties.get("identifier") == user]
    return sorted(
        (n.properties for n in own if "Preference" in n.labels), key=lambda each: each["preference"]
    )


@pytest.fixture
def both(memory):
    memory.fill(ENGINES[ENGINE])
    workspace = memory.open()
    said = {"role": "user", "content": "Is vegetarian. Book a table."}
    engine_adds(
        workspace,
        [
            preference("veg", "Is vegetarian"),
            preference("hiv", "Needs HIV medication reminders at 8"),
            preference("fish", "Eats fish now", context="Is vegetarian. Changed in May."),
            *(("Message", {"id": f"said-{user}", **said}) for user in TALKS),
        ],
        [
            *((user, "HAS_PREFERENCE", "veg") for user in TALKS),
            *(("ops", "HAS_PREFERENCE", key) for key in ("hiv", "fish")),
            *((talk, "HAS_MESSAGE", f"said-{user}") for user, talk in TALKS.items()),
            ("veg", "APPLIES_TO", LEDGER),
        ],
    )
    return workspace


def told(workspace, query):
    return (
        MemoryTools(workspace.store).get_memory({"query": query}, "agent").model_dump_json(exclude={"meta"})
    )


def test_a_user_sees_what_is_theirs_and_what_all_share(both, memory):
    ops, lab = memory.open(tenant="ops"), memory.open(tenant="lab")
    assert list(both.store.tenants()) == ["lab", "ops"]
    assert {"veg", "hiv", "said-ops", CERTIFIED, LEDGER} <= ops.load().graph.rows.keys()
    assert {"veg", "hiv", "said-ops", "said-lab", CERTIFIED} & lab.load().graph.rows.keys() == {
        "veg",
        "said-lab",
        CERTIFIED,
    }
    assert "HIV" in told(ops, "medication")
    assert "HIV" not in told(lab, "medication")
    assert refusal(lab, "retract", "hiv").error_code == "not_found"

    do(both, "merge_entities", VEXMOOR, merge_with=KESTWICK)
    do(both, "contest", CERTIFIED)
    assert "platinum" in told(ops, "Vexmoor")
    assert CERTIFIED in told(lab, "Vexmoor")
    assert "platinum" not in told(lab, "Vexmoor")
    assert "platinum" not in str(lab.journal().entries)


def test_with_no_user_chosen_nothing_reaches_an_agent(both):
    assert "several tenants" in told(both, "medication")
    assert "HIV" not in told(both, "medication")
    with pytest.raises(UserError, match="several tenants"):
        plan_sync(both.store, ["hiv"], Destination.of(both.store, "http://127.0.0.1:9", "all"))
    graph = both.load().graph
    assert len({graph.nodes.tenant[graph.rows[key]] for key in ("veg", "hiv", "said-lab")}) == 3


def test_an_only_user_needs_no_choice(both):
    (lab,) = (node for node in native_records(both)[0] if node.properties.get("identifier") == "lab")
    with both.store.native.writing() as writer:
        writer.update_nodes([NodeUpdate(lab.handle, {}, frozenset(), lab.labels)])
    assert "HIV" in told(both, "medication")
    do(both, "retract", "veg")
    assert "vegetarian" not in native_text(both)


@pytest.mark.parametrize(
    ("action", "target", "payload", "left"),
    [
        ("retract", "veg", {}, []),
        ("retract", "veg", {"withhold": False}, ["[RETRACTED] Is vegetarian"]),
        ("contest", "veg", {}, ["[CONTESTED] Is vegetarian"]),
        ("supersede", "veg", {"other_id": "fish"}, ["[OUTDATED] Is vegetarian"]),
        ("annotate", "veg", {"note": "Ask again"}, ["Is vegetarian"]),
        ("merge_claims", "fish", {"merge_with": ["veg"]}, []),
    ],
)
def test_a_shared_preference_is_corrected_for_the_chosen_user_alone(
    both, memory, action, target, payload, left
):
    ops, lab = memory.open(tenant="ops"), memory.open(tenant="lab")
    before, theirs = native_state(both), preferences_of(both, "lab")
    do(ops, action, target, **payload)
    own = [each for each in preferences_of(both, "ops") if "vegetarian" in each["preference"]]
    assert [each["preference"] for each in own] == left
    # The engine would give a marked preference of the same category to the next user who states it.
    assert all((each["category"] == "food") == (action == "annotate") for each in own)
    assert preferences_of(both, "lab") == theirs
    assert native(both, id="said-lab")["content"] == "Is vegetarian. Book a table."
    (node,) = lab.nodes(keys_of(lab, "vegetarian")).values()
    assert not node.is_retired
    assert "annotations" not in node.properties
    assert lab.journal().entries == [] == lab.journal([node.key]).entries
    after = native_state(both)
    undo(both)
    assert native_state(both) == before
    assert lab.journal(["veg"]).entries == []
    redo(ops)
    assert len(native_state(both)[0]) == len(after[0])
    assert preferences_of(both, "lab") == theirs


def test_each_user_corrects_a_shared_preference_in_turn(both, memory):
    ops, lab = memory.open(tenant="ops"), memory.open(tenant="lab")
    before = native_state(both)
    assert "choose the tenant" in refusal(both, "retract", "veg").message
    do(ops, "contest", "veg")
    do(ops, "retract", "veg")
    do(lab, "contest", key_of(lab, "vegetarian"))
    assert [each["preference"] for each in preferences_of(both, "lab")] == ["[CONTESTED] Is vegetarian"]
    for workspace in (lab, ops, ops):
        undo(workspace)
    assert native_state(both) == before


def test_a_preference_is_cut_from_its_users_message_and_contexts(both, memory):
    ops, before = memory.open(tenant="ops"), native_state(both)
    first = do(ops, "retract", "veg")
    assert native(both, id="said-ops")["content"] == "Book a table."
    assert native(both, id="fish")["context"] == "Changed in May."
    second = do(ops, "retract", "fish")
    undo(ops, first.sequence)
    undo(ops, second.sequence)
    assert native_state(both) == before


def test_reasoning_loses_a_retracted_sentence(both, memory):
    result = json.dumps({"hits": [PLATINUM, f"Seen in May. {PLATINUM}", "", 3], "next": "None é"})
    engine_adds(
        both,
        [
            ("ReasoningTrace", {"id": "trace", "task": "Vet the vendor", "outcome": f"Done. {PLATINUM}"}),
            ("ReasoningStep", {"id": "step", "thought": PLATINUM, "observation": f"{PLATINUM} Good."}),
            ("ToolCall", {"id": "call", "arguments": "{}", "result": result}),
        ],
        [("ops", "HAS_TRACE", "trace"), ("trace", "HAS_STEP", "step"), ("step", "USES_TOOL", "call")],
    )
    before, lab = native_state(both), memory.open(tenant="lab")
    preview = lab.preview([request("retract", CERTIFIED)])
    assert "another user" in (shown := str(preview.changeset.forecast))
    assert not any(words in shown for words in ("Seen in May", "Outcome of", "Message from"))
    commit(lab, preview)
    assert "platinum" not in native_text(both)
    assert native(both, id="trace")["outcome"] == "Done."
    assert json.loads(native(both, id="call")["result"]) == {
        "hits": ["", "Seen in May.", "", 3],
        "next": "None é",
    }
    undo(lab)
    assert native_state(both) == before


@pytest.mark.parametrize("action", ["retract", "contest"])
def test_a_relation_with_no_id_is_shown_and_corrected(both, memory, action):
    engine_sets(both, {"id": CERTIFIED}, id=None)
    before, key = native_state(both), key_of(both, "platinum")
    do(both, "merge_entities", KESTWICK, merge_with=VEXMOOR)
    do(memory.open(), action, key)
    assert ("platinum" in native_text(both)) == ("[CONTESTED]" in native_text(both)) == (action == "contest")
    undo(both)
    undo(both)
    assert native_state(both) == before


@pytest.mark.parametrize("action", ["retract", "contest", "merge_entities"])
def test_the_engines_own_merge_is_shown_once_and_corrected_whole(both, action):
    copy = {**native(both, id=CERTIFIED), "migrated_from": VEXMOOR}
    engine_adds(both, links=[(LEDGER, "RELATED_TO", KESTWICK, copy)])
    engine_sets(both, {"id": VEXMOOR}, merged_into=KESTWICK)
    before, graph = native_state(both), both.load().graph
    assert keys_of(both, "platinum") == [CERTIFIED]
    assert VEXMOOR not in graph.rows
    about = graph.keys(graph.touching()[graph.rows[KESTWICK]])
    assert set(about) == {CERTIFIED, key_of(both, "certified by")}
    if action == "merge_entities":
        do(both, action, key_of(both, "PostRelay", Family.ENTITY), merge_with=LEDGER)
        assert keys_of(both, "platinum") == [CERTIFIED]
    else:
        do(both, action, CERTIFIED)
        descriptions = [
            e.properties.get("description")
            for e in native_records(both)[1]
            if e.properties.get("id") == CERTIFIED
        ]
        assert descriptions == ([] if action == "retract" else ["[CONTESTED]"] * 2)
        assert ("platinum" in native_text(both)) == (action == "contest")
    undo(both)
    assert native_state(both) == before


@pytest.mark.parametrize(
    ("engine", "damaged", "lost", "counted"),
    [
        (ENGINE, {"id": VEXMOOR}, "id", {"1 Entity node", "1 RELATED_TO link"}),
        (ENGINE, {"predicate": "TRIALS"}, "id", {"1 Fact node"}),
        ("Graphiti", {"name": "TRIALS"}, "uuid", {"1 RELATES_TO link"}),
        ("mcp-neo4j-memory", {"name": "PostRelay"}, "name", {"1 Memory node", "1 link"}),
    ],
)
def test_what_cannot_be_shown_is_counted(case_file, engine, damaged, lost, counted):
    case_file.fill(ENGINES[engine])
    workspace = case_file.open()

    def unshown():
        rated = workspace.load()
        items = DataProblems().find(UnderReview(rated, problems=find_problems(workspace.store, rated.graph)))
        sentences = (DataProblems().describe(rated, item)[0] for item in items)
        return {each.partition(" cannot be shown")[0] for each in sentences if "cannot be shown" in each}

    assert unshown() == set()
    engine_sets(workspace, damaged, **{lost: None})
    assert unshown() == counted


@pytest.fixture
def extracted(memory):
    """The links that the engine's `link_entity_to_message` makes, and `get_entity_provenance` returns."""
    workspace = opened(memory, ENGINE)
    (message,) = native(workspace, id=key_of(workspace, "platinum"))["source_message_ids"]
    contexts = {LEDGER: PLATINUM, VEXMOOR: f"{PLATINUM} It hangs in the hall."}
    links = [
        (
            entity,
            "EXTRACTED_FROM",
            message,
            {"context": text, "created_at": parse_time(f"2026-01-0{day}T00:00Z")},
        )
        for day, (entity, text) in enumerate(contexts.items(), 1)
    ]
    engine_adds(workspace, links=links)
    return workspace


def contexts_of(workspace):
    return sorted(
        e.properties["context"] for e in native_records(workspace)[1] if e.label == "EXTRACTED_FROM"
    )


@pytest.mark.parametrize("merges", [False, True])
def test_retracting_cuts_the_context_on_links_even_as_a_merge_moves_them(extracted, merges):
    before = native_state(extracted)
    merge = [request("merge_entities", KESTWICK, merge_with=VEXMOOR)] if merges else []
    commit(extracted, extracted.preview([request("retract", key_of(extracted, "platinum")), *merge]))
    assert contexts_of(extracted) == ["", "It hangs in the hall."]
    undo(extracted)
    assert native_state(extracted) == before


def test_erasing_reaches_the_context_on_links_and_an_undo_does_not_bring_it_back(extracted):
    do(extracted, "retract", key_of(extracted, "platinum"))
    preview = plan_erasure(extracted.store, ErasureRequest(texts=["platinum", "the hall"]), silent)
    commit_erasure(extracted.store, preview, "Ann", "Asked for", silent)
    undo(extracted)
    assert [text.split()[:3] for text in contexts_of(extracted)] == [PLATINUM.split()[:3]] * 2
    assert "platinum" not in native_text(extracted)
    assert "the hall" not in native_text(extracted)
