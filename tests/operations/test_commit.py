"""Between the preview and the receipt."""

from contextlib import contextmanager

import pytest

from engramscope.engines.protocol import Stale
from tests.support.correcting import commit, grades, request, statuses
from tests.support.sketch import small_memory


@pytest.fixture
def workspace(memory):
    return small_memory().into(memory)


@pytest.mark.parametrize(
    "meddle",
    [
        lambda memory: memory.tamper("a", content="Reworded"),
        lambda memory: memory.tamper("a", retract_reason="Theirs"),
        lambda memory: memory.tamper("b", status="retracted"),
        lambda memory: memory.tamper("poor", reliability="A"),
        lambda memory: memory.link("pattern", "DERIVED_FROM", "rival"),
        lambda memory: memory.link("b", "CONTRADICTS", "a"),
        lambda memory: memory.tamper_links("SOURCED_FROM", credibility=5),
        lambda memory: memory.tamper_links("CONTRADICTS", resolution_status="resolved_in_favor_of_target"),
    ],
    ids=["text", "overwritten value", "sibling", "source", "new ground", "new rival", "grade", "verdict"],
)
def test_a_stale_preview_writes_nothing(memory, workspace, meddle):
    preview = workspace.preview([request("retract", "a")])
    meddle(memory)
    before = memory.dump()
    with pytest.raises(Stale, match="nothing was written; preview it again"):
        workspace.commit(preview)
    assert (memory.dump(), memory.journal_actions()) == (before, [])
    commit(workspace, workspace.preview([request("retract", "a")]))


def test_changes_that_do_not_matter_are_let_through_and_kept(memory, workspace):
    preview = workspace.preview([request("retract", "a")])
    memory.tamper("a", embedding=[0.5])
    memory.tamper("acme", name="Renamed")
    memory.tamper_links("SOURCED_FROM", page=7)
    commit(workspace, preview)
    assert memory.stored("a")["embedding"] == [0.5]
    assert [link["page"] for link in memory.stored_links("a", "SOURCED_FROM", "good")] == [7]


def test_a_merge_does_not_lose_a_link_made_after_its_preview(memory, workspace):
    preview = workspace.preview([request("merge_entities", "acme", merge_with="twin")])
    memory.link("rival", "MENTIONS", "twin")
    with pytest.raises(Stale):
        workspace.commit(preview)


def test_a_merge_does_not_lose_what_a_link_gained_after_its_preview(memory, workspace):
    merge = [request("merge_entities", "acme", merge_with="twin")]
    preview = workspace.preview(merge)
    memory.tamper_links("MENTIONS", span="4-8")
    with pytest.raises(Stale):
        workspace.commit(preview)
    commit(workspace, workspace.preview(merge))
    assert [link["span"] for link in memory.stored_links("b", "MENTIONS", "acme")] == ["4-8"]


def test_committing_twice_applies_once(memory, workspace):
    preview = workspace.preview([request("annotate", "a", note="Once")])
    assert commit(workspace, preview) == commit(workspace, preview)
    assert (len(memory.stored("a")["annotations"]), memory.journal_actions()) == (1, ["annotate"])


def test_reading_back_says_exactly_what_differs(memory, workspace, monkeypatch):
    preview, reading = workspace.preview([request("retract", "a")]), workspace.store.reading

    @contextmanager
    def overtaken():
        memory.tamper("a", status="active")
        memory.link("rival", "CONTRADICTS", "a")
        with reading() as reader:
            yield reader

    monkeypatch.setattr(workspace.store, "reading", overtaken)
    assert workspace.commit(preview).differences == [
        "`status` of a is “active”, not “retracted”.",
        "The CONTRADICTS link from rival to a with {} should not be there.",
    ]


def test_one_refusal_stops_a_batch_unless_refusals_are_skipped(memory, workspace):
    requests = [request("retract", "a"), request("retract", "acme"), request("retract", "b")]
    codes = [result.error_code for result in workspace.correct(requests)]
    assert (codes, statuses(workspace)) == (["batch_refused", "invalid_target", "batch_refused"], {})
    receipt = workspace.commit(workspace.preview(requests, skip_rejected=True))
    assert (receipt.verified, receipt.entry.summary) == (True, "Retract 2 claims")


def test_a_correction_brings_along_evidence_newer_than_the_load(memory, workspace):
    workspace.load()
    small_memory().source("late", "A").link("b", "SOURCED_FROM", "late").into(memory)
    commit(workspace, workspace.preview([request("contest", "b")]))
    assert grades(workspace.rated) == grades(memory.open().load())
