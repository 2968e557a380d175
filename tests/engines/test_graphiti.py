import json

import pytest

from engramscope.analysis.origins import origins
from engramscope.engines.protocol import Stale
from engramscope.memory.errors import UserError
from engramscope.memory.times import now, parse_time
from engramscope.memory.vocabulary import Family
from engramscope.review.checks.duplicates import alike_names
from engramscope.review.checks.retired import retirements
from engramscope.stores.protocol import NodeUpdate
from engramscope.stores.selection import Selection
from engramscope.workspace.inspection.node import read_stored
from engramscope.workspace.mirror import Mirror
from tests.support.correcting import commit, do, refusal, request, undo
from tests.support.engines import (
    engine_sets,
    key_of,
    keys_of,
    native,
    native_records,
    native_state,
    native_text,
    opened,
)

PLATINUM = "LedgerOne holds a platinum certificate from Vexmoor Audit."
PLATINUM_ID = "ca9547a0-9e87-422b-b9dc-3dfccc0f5e0d"
LEDGER = {"name": "LedgerOne", "group_id": "ops"}


@pytest.fixture
def workspace(case_file):
    return opened(case_file, "Graphiti")


def withholding(workspace, *more):
    return workspace.preview([request("retract", PLATINUM_ID, withhold=True), *more])


def summary(workspace):
    return native(workspace, **LEDGER)["summary"]


def test_a_fact_is_a_claim_whose_sources_are_its_episodes(workspace):
    rated = workspace.load()
    graph = rated.graph
    assert graph.text(graph.rows[PLATINUM_ID]) == PLATINUM
    billing = graph.rows[key_of(workspace, "runs its billing")]
    assert (rated.ratings.sources[billing], rated.ratings.independent[billing]) == (3, 3)
    assert {each.name: len(each.sources) for each in origins(graph)}["asset register"] == 2


def test_episodes_with_one_description_are_one_witness(workspace):
    engine_sets(workspace, {"name": "note 3"}, source_description="asset register")
    rated = workspace.load()
    assert rated.ratings.independent[rated.graph.rows[key_of(workspace, "runs its billing")]] == 2


def test_the_passage_is_marked_in_the_episode(workspace):
    def marked():
        ((_, text, (start, end)),) = read_stored(workspace, PLATINUM_ID).excerpts
        return text[start:end]

    engine_sets(workspace, {"name": "note 4"}, content=f"Good news. {PLATINUM} Buy now.")
    assert marked() == PLATINUM
    paraphrase = "Vexmoor Audit gave LedgerOne a platinum certificate."
    engine_sets(workspace, {"name": "note 4"}, content=f"Good news. {paraphrase} Buy now.")
    assert marked() == paraphrase


def test_the_successor_is_found_through_the_episode_or_else_at_the_subject(workspace):
    tarn, marrow = key_of(workspace, "Tarn"), key_of(workspace, "Marrow")
    for edges in ([marrow, tarn], [marrow]):
        engine_sets(workspace, {"name": "note 5"}, entity_edges=edges)
        graph = workspace.load().graph
        assert [graph.keys(pair) for pair in retirements(graph)] == [[tarn, marrow]]
    do(workspace, "dismiss_finding", tarn, kind="retired")
    assert retirements(workspace.load().graph) == []


def test_merging_a_successor_away_leaves_the_fact_that_it_retired_unmarked(workspace):
    before, tarn = native_state(workspace), key_of(workspace, "Tarn")
    retired = native(workspace, uuid=tarn)
    do(workspace, "merge_claims", PLATINUM_ID, merge_with=[key_of(workspace, "Marrow")])
    assert workspace.nodes([tarn])[tarn].successor == PLATINUM_ID
    assert native(workspace, uuid=tarn) == retired
    assert "[OUTDATED]" not in native_text(workspace)
    do(workspace, "supersede", tarn)
    assert f"[OUTDATED] {retired['fact']}" in summary(workspace)
    undo(workspace)
    undo(workspace)
    assert native_state(workspace) == before


def test_an_end_date_that_is_still_to_come_retires_nothing(workspace):
    future = parse_time("2999-01-01T00:00:00Z")
    engine_sets(
        workspace, {"uuid": PLATINUM_ID}, invalid_at=future, expired_at=parse_time("2026-01-01T00:00Z")
    )
    graph = workspace.load().graph
    assert not graph.superseded[graph.rows[PLATINUM_ID]]


def test_a_restored_fact_that_the_engine_retires_again_shows_as_retired(workspace):
    tarn = key_of(workspace, "Tarn")
    dates = {"invalid_at": native(workspace, uuid=tarn)["invalid_at"], "expired_at": now()}
    do(workspace, "reinstate", tarn)
    assert not workspace.load().graph.superseded.any()
    engine_sets(workspace, {"uuid": tarn}, **dates)
    assert len(retirements(workspace.load().graph)) == 1


def test_retracting_and_superseding_use_its_own_dates(workspace):
    marrow, invoices = key_of(workspace, "Marrow"), key_of(workspace, "invoices")
    do(workspace, "retract", PLATINUM_ID, withhold=False)
    do(workspace, "supersede", marrow, other_id=invoices)
    retracted, superseded = native(workspace, uuid=PLATINUM_ID), native(workspace, uuid=marrow)
    assert retracted["fact"] == f"[RETRACTED] {PLATINUM}"
    assert retracted["invalid_at"] == retracted["expired_at"]
    assert superseded["invalid_at"] == native(workspace, uuid=invoices)["valid_at"]
    assert (superseded["fact"], superseded["expired_at"].type) == (
        "[OUTDATED] LedgerOne is hosted in Marrow Datacentre.",
        "DateTime",
    )
    assert f"[RETRACTED] {PLATINUM}\n[OUTDATED] LedgerOne is hosted in Marrow" in summary(workspace)
    assert native(workspace, name="note 4")["content"] == PLATINUM


def test_what_the_engine_appends_survives_the_commit_and_the_undo(memory):
    workspace = opened(memory, "Graphiti")
    before, line = summary(workspace), "\nQF Ltd buys fuel from Pelagar Oil."
    preview = withholding(workspace)
    engine_sets(workspace, LEDGER, summary=before + line)
    commit(workspace, preview)
    assert summary(workspace) == before.replace(f"{PLATINUM}\n", "") + line
    engine_sets(workspace, LEDGER, summary=summary(workspace) + "\nIt is blue.")
    engine_sets(workspace, {"name": "Vexmoor Audit"}, summary="It is in Leith.")
    undo(workspace)
    assert summary(workspace) == f"{before}{line}\nIt is blue."
    assert native(workspace, name="Vexmoor Audit")["summary"] == f"{PLATINUM}\nIt is in Leith."


def test_a_sentence_comes_back_into_a_summary_that_was_written_anew(workspace):
    commit(workspace, withholding(workspace))
    engine_sets(workspace, LEDGER, summary="A billing system.")
    undo(workspace)
    assert summary(workspace) == f"A billing system.\n{PLATINUM}"


def test_prose_that_appears_after_the_preview_makes_it_stale(workspace):
    preview = withholding(workspace)
    engine_sets(workspace, LEDGER, summary="It has Vexmoor's top seal.")
    before = native_state(workspace)
    with pytest.raises(Stale):
        workspace.commit(preview)
    assert native_state(workspace) == before


def test_a_paraphrase_is_left_alone_unless_it_is_rewritten(workspace):
    prose = "It has Vexmoor's top seal. It is fast."
    engine_sets(workspace, LEDGER, summary=f"{PLATINUM} {prose}")
    before = native_state(workspace)
    preview = withholding(workspace)
    (leftover,) = preview.changeset.forecast.leftovers
    assert leftover.text == prose
    assert "withheld" not in str(preview.effects[0])
    commit(workspace, preview)
    assert (summary(workspace), workspace.leftovers()) == (prose, [leftover])
    undo(workspace)

    engine_sets(workspace, LEDGER, summary=f"{PLATINUM} {prose}\nIt is blue.")
    edit = request("rewrite_passage", PLATINUM_ID, passage=leftover.passage, text="It is fast.", was=prose)
    preview = withholding(workspace, edit)
    assert "will no longer return" in preview.warning
    commit(workspace, preview)
    assert (summary(workspace), workspace.leftovers()) == ("It is fast.\nIt is blue.", [])
    do(workspace, "reinstate", PLATINUM_ID)
    engine_sets(workspace, LEDGER, summary=summary(workspace).removesuffix("\nIt is blue."))
    assert native_state(workspace) == before


def test_a_rewriting_of_text_that_has_changed_is_left_out_and_said(workspace):
    engine_sets(workspace, LEDGER, summary="It has the top seal.")
    (leftover,) = withholding(workspace).changeset.forecast.leftovers
    engine_sets(workspace, LEDGER, summary="Quite another text.")
    edit = request("rewrite_passage", PLATINUM_ID, passage=leftover.passage, text="", was=leftover.text)
    preview = withholding(workspace, edit)
    assert "changed meanwhile" in preview.warning
    commit(workspace, preview)
    assert summary(workspace) == "Quite another text."
    assert "no passage" in refusal(workspace, "rewrite_passage", PLATINUM_ID, passage="x/y", text="").message


def test_the_sentence_is_cut_from_its_own_episode_and_listed_in_the_tenants_others(workspace):
    said = f"QF Ltd buys fuel from Pelagar Oil. {PLATINUM}"
    for name in ("note 4", "note 6"):
        engine_sets(workspace, {"name": name}, content=said)
    engine_sets(workspace, {"name": "note 9"}, content=PLATINUM)
    engine_sets(workspace, {"name": "note 7"}, content=f"I doubt that {PLATINUM}")
    preview = withholding(workspace)
    commit(workspace, preview)
    assert native(workspace, name="note 4")["content"] == "QF Ltd buys fuel from Pelagar Oil."
    assert native(workspace, name="note 6")["content"] == said
    assert native(workspace, name="note 9")["content"] == PLATINUM
    assert {each.text for each in preview.changeset.forecast.uncleared} == {said, f"I doubt that {PLATINUM}"}


def test_a_merge_moves_facts_mentions_and_summary(workspace):
    survivor, duplicate = (key_of(workspace, name, Family.ENTITY) for name in ("Quillon", "QF Ltd"))
    do(workspace, "merge_entities", survivor, merge_with=duplicate)
    assert duplicate not in native_text(workspace)
    assert native(workspace, name="BUYS_FUEL_FROM", group_id="ops")["source_node_uuid"] == survivor
    assert native(workspace, uuid=survivor)["summary"].endswith("\nQF Ltd buys fuel from Pelagar Oil.")


def test_merging_claims_leaves_the_survivors_evidence_alone(workspace):
    marrow = key_of(workspace, "Marrow")
    do(workspace, "merge_claims", marrow, merge_with=[PLATINUM_ID])
    assert native(workspace, uuid=PLATINUM_ID) is None
    assert native(workspace, name="note 4")["content"] == PLATINUM
    rated = workspace.load()
    assert rated.ratings.sources[rated.graph.rows[marrow]] == 2


def test_tenants_are_kept_apart(memory):
    both = opened(memory, "Graphiti")
    ops, lab = memory.open(tenant="ops"), memory.open(tenant="lab")
    assert len(ops.load().graph) + len(lab.load().graph) == len(both.load().graph)
    assert alike_names(both.rated.graph) == []
    first, second = keys_of(both, "Pelagar Oil", Family.ENTITY)
    assert "tenants" in refusal(both, "merge_entities", first, merge_with=second).message
    assert (
        "tenants"
        in refusal(both, "mark_contradiction", PLATINUM_ID, other_id=key_of(both, "trialling")).message
    )
    assert refusal(lab, "contest", PLATINUM_ID).status == "not_found"
    entry = do(ops, "retract", PLATINUM_ID, withhold=True)
    assert [each.journal().entries for each in (ops, lab, both)] == [[entry], [], [entry]]
    assert not keys_of(lab, "platinum")
    with pytest.raises(UserError, match="choose “lab” or “ops”"):
        memory.open(tenant="sales")


def test_a_fact_whose_entity_the_engine_deleted_cannot_come_back(workspace):
    commit(workspace, withholding(workspace))
    engine_sets(workspace, {"name": "Vexmoor Audit"}, uuid="another")
    assert "has deleted “Vexmoor Audit”" in refusal(workspace, "reinstate", PLATINUM_ID).message


def test_two_records_with_one_uuid_are_shown_and_not_corrected(workspace):
    engine_sets(workspace, {"uuid": key_of(workspace, "invoices")}, uuid=PLATINUM_ID)
    assert keys_of(workspace, "invoices") == [f"{PLATINUM_ID}~2"]
    assert refusal(workspace, "contest", PLATINUM_ID).error_code == "ambiguous_id"


def test_a_long_running_reader_reloads_only_when_the_engine_has_written(workspace):
    engine_sets(workspace, {"uuid": PLATINUM_ID}, episodes=["one that was removed"])
    mirror = Mirror(workspace.store)
    assert mirror.current() is mirror.current()
    before = mirror.current()
    do(workspace, "contest", PLATINUM_ID)
    after = mirror.current()
    assert after.graph.rows is before.graph.rows
    assert after.graph.status(after.graph.rows[PLATINUM_ID]).word == "contested"
    with workspace.store.native.writing() as writer:
        writer.create_nodes([(frozenset({"Episodic"}), {"uuid": "new", "group_id": "ops"})])
    assert "new" in mirror.current().graph.rows


def test_words_that_the_engine_writes_into_a_longer_sentence_are_reported_and_can_be_edited_away(workspace):
    commit(workspace, withholding(workspace))
    engine_sets(workspace, LEDGER, summary=f"A billing system. They say that {PLATINUM}")
    (leftover,) = workspace.leftovers()
    assert leftover.text == summary(workspace)
    do(
        workspace,
        "rewrite_passage",
        PLATINUM_ID,
        passage=leftover.passage,
        text="A system.",
        was=leftover.text,
    )
    assert (summary(workspace), workspace.leftovers()) == ("A system.", [])


def test_the_preview_says_when_nothing_reaches_the_agent(workspace):
    assert (
        "Nothing changes for the agent"
        in workspace.preview([request("annotate", PLATINUM_ID, note="Hm")]).warning
    )
    assert "as current again" in workspace.preview([request("reinstate", key_of(workspace, "Tarn"))]).warning


def test_one_tenant_cannot_grade_an_origin_that_another_shares(case_file):
    both = opened(case_file, "Graphiti")
    ops, lab = case_file.open(tenant="ops"), case_file.open(tenant="lab")
    entry = do(ops, "rate_origin", "agent:finance wiki", reliability="B")
    assert [each.journal().entries for each in (ops, lab)] == [[entry], []]
    engine_sets(both, {"name": "note 3"}, group_id="lab", source_description="asset register")
    assert "Another tenant" in refusal(ops, "rate_origin", "agent:asset register", reliability="A").message
    do(both, "rate_origin", "agent:asset register", reliability="A")
    with pytest.raises(UserError, match="Another tenant"):
        undo(lab)


def test_a_fact_is_followed_into_names_attributes_broken_lines_and_json(memory):
    workspace, fact = opened(memory, "Graphiti"), 'Zoë says "go live".'
    episodes = [native(workspace, name=name)["uuid"] for name in ("note 1", "note 4")]
    engine_sets(workspace, {"uuid": PLATINUM_ID}, fact=fact, episodes=episodes)
    engine_sets(workspace, {"name": "note 1"}, content='Hello. Zoë says\n"go live". Bye.')
    engine_sets(workspace, {"name": "note 2"}, content=json.dumps({"said": fact}))
    engine_sets(workspace, {"name": "note 4"}, content=fact, name=fact)
    engine_sets(workspace, LEDGER, bio=f"Old. {fact}", auditor="Vexmoor Audit", size="large")
    before, episode = native_state(workspace), native(workspace, name=fact)["uuid"]
    preview = withholding(workspace)
    titles = {each.title for each in preview.changeset.forecast.leftovers}
    assert {"Episode “note 2”", "Attribute “auditor” of “LedgerOne”"} <= titles
    assert not any("size" in title for title in titles)
    commit(workspace, preview)
    assert native(workspace, name="note 1")["content"] == "Hello. Bye."
    assert native(workspace, **LEDGER)["bio"] == "Old."
    assert native(workspace, name=fact) is None
    undo(workspace)
    do(workspace, "retract", episode, withhold=True)
    undo(workspace)
    do(workspace, "retract", PLATINUM_ID, withhold=True)
    first, second = native(workspace, name="PostRelay")["uuid"], native(workspace, **LEDGER)["uuid"]
    do(workspace, "merge_entities", first, merge_with=second)
    undo(workspace)
    undo(workspace)
    assert native_state(workspace) == before


def test_a_contest_is_marked_in_an_attribute_that_the_inspector_shows(workspace):
    engine_sets(workspace, LEDGER, description=f"A billing system. {PLATINUM}")
    before = native_state(workspace)
    do(workspace, "contest", PLATINUM_ID)
    shown = {
        each.title: each.text for each in read_stored(workspace, native(workspace, **LEDGER)["uuid"]).excerpts
    }
    assert shown["Attribute “description” of “LedgerOne”"] == f"A billing system. [CONTESTED] {PLATINUM}"
    undo(workspace)
    assert native_state(workspace) == before


def test_a_merge_keeps_the_duplicates_type_and_attributes(memory):
    workspace = opened(memory, "Graphiti")
    survivor, duplicate = (key_of(workspace, name, Family.ENTITY) for name in ("Quillon", "QF Ltd"))
    engine_sets(workspace, {"uuid": survivor}, description="A haulier.", city="Leith", labels=["Entity"])
    engine_sets(workspace, {"uuid": duplicate}, description="It is old.", city="Ayr", motto="On", trucks=12)

    def stored(uuid):
        return next(node for node in native_records(workspace)[0] if node.properties["uuid"] == uuid)

    with workspace.store.native.writing() as writer:
        handle = next(writer.select_nodes(Selection(names=["uuid"], among=("uuid", [duplicate])))).handle
        writer.update_nodes([NodeUpdate(handle, {}, frozenset({"Carrier"}), frozenset())])
    before = native_state(workspace)
    do(workspace, "merge_entities", survivor, merge_with=duplicate)
    _, labels, properties = stored(survivor)
    assert "Carrier" in labels
    expected = {"description": "A haulier.\nIt is old.", "city": "Leith", "motto": "On", "trucks": 12}
    assert (expected | {"labels": ["Entity", "Carrier"]}).items() <= properties.items()
    undo(workspace)
    assert native_state(workspace) == before


@pytest.mark.parametrize("is_expired", [False, True])
def test_a_fact_that_states_its_own_end_is_not_retired_and_keeps_that_date(workspace, is_expired):
    fact = {"uuid": PLATINUM_ID}
    began, ended = parse_time("2015-01-01T00:00Z"), parse_time("2018-01-01T00:00Z")
    expired = native(workspace, **fact)["created_at"] if is_expired else None
    text = "LedgerOne held a certificate from 2015 to 2018."
    engine_sets(workspace, fact, fact=text, valid_at=began, invalid_at=ended, expired_at=expired)
    graph = workspace.load().graph
    assert [graph.key(pair[0]) for pair in retirements(graph)] == [key_of(workspace, "Tarn")]
    do(workspace, "retract", PLATINUM_ID, withhold=False)
    do(workspace, "reinstate", PLATINUM_ID)
    assert native(workspace, **fact)["invalid_at"] == ended


def test_after_a_bulk_ingestion_a_successor_may_have_any_predicate_and_a_fact_with_none_is_first(workspace):
    tarn, marrow = key_of(workspace, "Tarn"), key_of(workspace, "Marrow")
    engine_sets(workspace, {"name": "note 5"}, entity_edges=[marrow])
    engine_sets(workspace, {"uuid": marrow}, name="MOVED_TO")
    engine_sets(
        workspace, {"uuid": PLATINUM_ID}, invalid_at=parse_time("2020-05-05T00:00Z"), expired_at=now()
    )
    graph = workspace.load().graph
    assert [graph.keys(pair) for pair in retirements(graph)] == [[PLATINUM_ID], [tarn, marrow]]
