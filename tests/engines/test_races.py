"""An engine reads records, waits for its model, and writes them back whole over what was corrected since."""

import random

import pytest

from engramscope.corrections.changes import RETIRES_AGAIN
from engramscope.engines.projection.engine import PREFIXES
from engramscope.memory.progress import silent
from engramscope.memory.times import now
from engramscope.memory.vocabulary import Family
from engramscope.review.checks.returned import Returned
from engramscope.stores.casefile.transaction import CaseTransaction
from engramscope.stores.protocol import NodeUpdate
from engramscope.workspace.enforcement import enforce, undone_corrections
from engramscope.workspace.reviewing import run_checks
from tests.engines.test_sequences import any_batch
from tests.support.correcting import do, request, undo
from tests.support.effort import examples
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


def start_ingesting(workspace):
    """Returns a function that saves the entities and facts as they are now, as Graphiti's queries do."""
    nodes, links = native_records(workspace)
    uuids = {node.handle: node.properties["uuid"] for node in nodes}

    def replacing(stored, properties):
        return dict.fromkeys(stored.properties) | properties

    def finish():
        now_nodes, now_links = native_records(workspace)
        by_uuid = {node.properties["uuid"]: node for node in now_nodes}
        handles = {uuid: node.handle for uuid, node in by_uuid.items()}
        by_route = {(link.start, link.properties["uuid"], link.end): link for link in now_links}
        with workspace.store.native.writing() as writer:
            for _, labels, properties in (node for node in nodes if "Entity" in node.labels):
                if stored := by_uuid.get(properties["uuid"]):
                    values = replacing(stored, properties)
                    writer.update_nodes([NodeUpdate(stored.handle, values, labels, frozenset())])
                else:
                    (handles[properties["uuid"]],) = writer.create_nodes([(labels, properties)])
            for _, start, label, end, properties in (link for link in links if link.label == "RELATES_TO"):
                start, end = handles[uuids[start]], handles[uuids[end]]
                if stored := by_route.get((start, properties["uuid"], end)):
                    writer.update_links([(stored.handle, replacing(stored, properties))])
                else:
                    writer.create_links([(start, label, end, properties)])

    return finish


def undo_all(workspace):
    while workspace.journal().next_to_undo():
        undo(workspace)


def entity(workspace, name):
    return key_of(workspace, name, Family.ENTITY)


CORRECTIONS = {
    "retract": lambda w: do(w, "retract", PLATINUM_ID),
    "retract visibly": lambda w: do(w, "retract", PLATINUM_ID, withhold=False),
    "retract the last line": lambda w: do(w, "retract", key_of(w, "invoices")),
    "contest": lambda w: do(w, "contest", PLATINUM_ID),
    "supersede": lambda w: do(w, "supersede", PLATINUM_ID),
    "restore": lambda w: do(w, "reinstate", key_of(w, "Tarn")),
    "merge claims": lambda w: do(w, "merge_claims", key_of(w, "Marrow"), merge_with=[PLATINUM_ID]),
    "merge entities": lambda w: do(w, "merge_entities", entity(w, "Quillon"), merge_with=entity(w, "QF Ltd")),
}


@pytest.mark.parametrize("is_enforced", [True, False], ids=["enforced", "undone at once"])
@pytest.mark.parametrize("correction", CORRECTIONS)
def test_an_overwritten_correction_is_applied_again_and_can_be_undone(workspace, correction, is_enforced):
    before, finish = native_state(workspace), start_ingesting(workspace)
    CORRECTIONS[correction](workspace)
    corrected = native_state(workspace)
    assert not enforce(workspace)[0]
    finish()
    assert native_state(workspace) != corrected
    if is_enforced:
        (returned,) = run_checks(workspace, workspace.load(), [Returned()], list, silent)
        assert returned.count
        assert enforce(workspace)[1].verified
        assert native_state(workspace) == corrected
        assert not enforce(workspace)[0]
    undo_all(workspace)
    assert native_state(workspace) == before


@pytest.mark.parametrize("is_retracted", [False, True])
@pytest.mark.parametrize("survivor", ["Quillon", "Pelagar"])
def test_a_link_written_back_at_a_merged_entity_is_dropped(workspace, survivor, is_retracted):
    """Merging into Pelagar gives the link the same entity at both ends."""
    before, finish = native_state(workspace), start_ingesting(workspace)
    fuel = key_of(workspace, "QF Ltd buys fuel")
    if is_retracted:
        do(workspace, "retract", fuel)
    kept = next(
        key
        for key in keys_of(workspace, survivor, Family.ENTITY)
        if native(workspace, uuid=key)["group_id"] == "ops"
    )
    do(workspace, "merge_entities", kept, merge_with=entity(workspace, "QF Ltd"))
    finish()
    assert fuel in undone_corrections(workspace)
    assert enforce(workspace)[1].verified
    assert not undone_corrections(workspace)
    copies = [link for link in native_records(workspace)[1] if link.properties["uuid"] == fuel]
    assert len(copies) == (0 if is_retracted else 1)
    undo_all(workspace)
    assert native_state(workspace) == before


@pytest.mark.parametrize("correction", ["supersede", "retract visibly"])
def test_an_end_that_the_engine_wrote_back_does_not_outlast_a_reinstating(workspace, correction):
    before = native_state(workspace)
    standing = native(workspace, uuid=PLATINUM_ID)
    CORRECTIONS[correction](workspace)
    finish = start_ingesting(workspace)
    do(workspace, "reinstate", PLATINUM_ID)
    finish()
    enforce(workspace)
    assert native(workspace, uuid=PLATINUM_ID) == standing
    undo_all(workspace)
    assert native_state(workspace) == before


@pytest.mark.parametrize("is_enforced", [True, False], ids=["enforced", "undone at once"])
@pytest.mark.parametrize(
    ("read", "overwritten"),
    [
        (["reinstate"], ["supersede"]),
        (["reinstate"], ["retract"]),
        (["reinstate", "contest"], ["supersede"]),
        (["reinstate", "supersede"], ["reinstate"]),
        (["reinstate", "supersede"], ["reinstate", "contest"]),
        (["reinstate", "supersede"], ["reinstate", "supersede"]),
    ],
    ids=" and ".join,
)
def test_our_earlier_dates_do_not_replace_the_end_that_the_engine_gave(
    workspace, read, overwritten, is_enforced
):
    before, retired = native_state(workspace), key_of(workspace, "Tarn")
    for action in read:
        do(workspace, action, retired)
    finish = start_ingesting(workspace)
    for action in overwritten:
        do(workspace, action, retired)
    corrected = native(workspace, uuid=retired)
    finish()
    assert undone_corrections(workspace) == {retired}
    if is_enforced:
        assert enforce(workspace)[1].verified
        assert native(workspace, uuid=retired) == corrected
    undo_all(workspace)
    assert native_state(workspace) == before


@pytest.mark.parametrize("then", [None, "annotate", "contest", "retract"])
@pytest.mark.parametrize(
    ("action", "words"), [("reinstate", "Tarn"), ("retract", "Marrow")], ids=["restored", "successor fell"]
)
def test_an_end_that_an_undo_gave_back_outlasts_a_reading_without_it(workspace, action, words, then):
    before, retired = native_state(workspace), key_of(workspace, "Tarn")
    do(workspace, action, key_of(workspace, words))
    assert "invalid_at" not in native(workspace, uuid=retired)
    finish = start_ingesting(workspace)
    undo(workspace)
    if then:
        do(workspace, then, retired, **({"note": "Seen"} if then == "annotate" else {}))
        undo(workspace)
    assert not undone_corrections(workspace)
    summaries = {n.properties["uuid"]: n.properties.get("summary") for n in native_records(workspace)[0]}
    finish()
    # Only the fact is written back here, since a summary's lost line is no matter of its end.
    for uuid, summary in summaries.items():
        engine_sets(workspace, {"uuid": uuid}, summary=summary)
    assert undone_corrections(workspace) == {retired}
    assert workspace.nodes([retired])[retired].is_superseded
    assert enforce(workspace)[1].verified
    assert native_state(workspace) == before
    assert not undone_corrections(workspace)


def lose_an_end_that_an_undo_gave_back(workspace):
    retired = key_of(workspace, "Tarn")
    do(workspace, "reinstate", retired)
    undo(workspace)
    engine_sets(workspace, {"uuid": retired}, invalid_at=None, expired_at=None)
    return retired


def test_readings_search_the_journal_for_lost_ends_only_when_it_has_grown(case_file, workspace, monkeypatch):
    other = case_file.open()
    key_of(other, "Tarn")
    retired = lose_an_end_that_an_undo_gave_back(workspace)
    asked, entries = [], CaseTransaction.entries

    def noting(self, keys=None, after=0):
        asked.append(keys)
        return entries(self, keys, after)

    monkeypatch.setattr(CaseTransaction, "entries", noting)
    for _ in range(3):
        assert other.nodes([retired])[retired].is_superseded
    assert asked.count([RETIRES_AGAIN]) == 1


def test_a_lost_end_is_found_even_if_the_journal_has_changed_under_the_same_stamp(workspace, monkeypatch):
    monkeypatch.setattr(CaseTransaction, "journal_stamp", lambda self: "2")
    retired = lose_an_end_that_an_undo_gave_back(workspace)
    assert undone_corrections(workspace) == {retired}
    assert workspace.nodes([retired])[retired].is_superseded


def test_a_new_end_from_the_engine_replaces_the_one_that_an_undo_gave_back(workspace):
    retired = key_of(workspace, "Tarn")
    do(workspace, "reinstate", retired)
    undo(workspace)
    engine_sets(workspace, {"uuid": retired}, expired_at=now())
    before = native_state(workspace)
    assert not undone_corrections(workspace)
    do(workspace, "reinstate", retired)
    assert "expired_at" not in native(workspace, uuid=retired)
    undo(workspace)
    assert native_state(workspace) == before


def test_a_mark_that_the_engine_read_does_not_stick_to_a_fact_that_it_made_again(workspace):
    before = native(workspace, uuid=PLATINUM_ID)
    do(workspace, "contest", PLATINUM_ID)
    finish = start_ingesting(workspace)
    do(workspace, "retract", PLATINUM_ID)
    corrected = native_state(workspace)
    finish()
    enforce(workspace)
    assert native_state(workspace) == corrected
    undo_all(workspace)
    assert native(workspace, uuid=PLATINUM_ID) == before


@pytest.mark.parametrize("is_enforced", [True, False], ids=["enforced", "undone at once"])
def test_the_ends_of_a_merge_do_not_stick_to_a_fact_that_the_engine_made_again(workspace, is_enforced):
    before, fuel = native_state(workspace), key_of(workspace, "QF Ltd buys fuel")
    CORRECTIONS["merge entities"](workspace)
    finish = start_ingesting(workspace)
    do(workspace, "retract", fuel)
    finish()
    if is_enforced:
        assert enforce(workspace)[1].verified
    undo_all(workspace)
    assert native_state(workspace) == before


def test_a_lifted_mark_that_the_engine_writes_back_is_removed_again(workspace):
    before = native_state(workspace)
    do(workspace, "contest", PLATINUM_ID)
    finish = start_ingesting(workspace)
    undo(workspace)
    finish()
    assert undone_corrections(workspace) == {PLATINUM_ID}
    assert enforce(workspace)[1].verified
    assert native_state(workspace) == before


def test_undoing_a_contest_also_removes_its_mark_where_the_engine_wrote_that_back(workspace):
    before = native_state(workspace)
    do(workspace, "contest", PLATINUM_ID)
    finish = start_ingesting(workspace)
    do(workspace, "reinstate", PLATINUM_ID)
    finish()
    undo(workspace)
    undo(workspace)
    assert undone_corrections(workspace) == set()
    assert native_state(workspace) == before


def test_an_overwritten_rewriting_comes_back_and_keeps_what_the_engine_added(workspace):
    prose = f"{PLATINUM} It has Vexmoor's top seal."
    engine_sets(workspace, LEDGER, summary=prose)
    passage = f"{native(workspace, **LEDGER)['uuid']}/summary"
    edit = request("rewrite_passage", PLATINUM_ID, passage=passage, text="It is fast.")
    workspace.correct([request("retract", PLATINUM_ID), edit])
    engine_sets(workspace, LEDGER, summary=f"{prose}\nIt is blue.")
    assert undone_corrections(workspace) == {PLATINUM_ID}
    enforce(workspace)
    assert native(workspace, **LEDGER)["summary"] == "It is fast.\nIt is blue."


def test_a_sentence_that_a_new_claim_stands_on_is_not_cut_again(workspace):
    do(workspace, "retract", PLATINUM_ID)
    engine_sets(workspace, LEDGER, summary=f"A billing system. {PLATINUM}")
    assert undone_corrections(workspace) == {PLATINUM_ID}
    engine_sets(workspace, {"uuid": key_of(workspace, "invoices")}, fact=PLATINUM)
    assert undone_corrections(workspace) == set()


def test_an_observation_that_is_replaced_by_its_unmarked_self_is_marked_again(case_file):
    workspace = opened(case_file, "mcp-neo4j-memory")
    before, ledger = native_state(workspace), {"name": "LedgerOne"}
    observations = native(workspace, **ledger)["observations"]
    do(workspace, "contest", key := key_of(workspace, observations[0]))
    contested = native_state(workspace)
    engine_sets(workspace, ledger, observations=observations)
    assert undone_corrections(workspace) == {key}
    enforce(workspace)
    assert native_state(workspace) == contested
    undo_all(workspace)
    assert native_state(workspace) == before


SEEDS = list(dict.fromkeys([11, 44, 118, 42, 73, 74, *range(1000)]))
"""The first six have each shown a fault."""


@pytest.mark.parametrize("seed", SEEDS[: examples(3, 25)])
def test_random_corrections_during_ingestions_are_undone_to_the_end(workspace, seed):
    dice, claims = random.Random(seed), keys_of(workspace, "")
    retired = native(workspace, uuid=key_of(workspace, "Tarn"))
    for _ in range(4):
        finish = start_ingesting(workspace)
        preview = workspace.preview(any_batch(dice, workspace.load().graph), skip_rejected=True)
        assert not preview.changeset.changes or workspace.commit(preview).verified
        finish()
        if dice.random() < 0.5:
            _, receipt = enforce(workspace)
            assert receipt is None or receipt.verified
            assert not undone_corrections(workspace)
    undo_all(workspace)
    assert keys_of(workspace, "") == claims
    enforce(workspace)
    assert not any(mark in native_text(workspace) for mark in PREFIXES)
    assert native(workspace, uuid=retired["uuid"]) == retired
