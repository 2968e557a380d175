"""A preview names every record that its step then writes."""

import pytest

from engramscope.corrections.forecast import OWN_RECORD, PASSAGE_KIND
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.vocabulary import Family
from engramscope.workspace.receipts import step_details
from tests.support.engines import ENGINES, key_of, opened


def retraction(key):
    return [CorrectionRequest(target_id=key, action="retract", payload={"reason": "No", "withhold": True})]


@pytest.mark.parametrize("engine", ENGINES, ids=["graphiti", "mcp", "agent-memory"])
def test_every_native_node_that_is_written_was_named(case_file, engine):
    workspace = opened(case_file, engine)
    graph = workspace.load().graph
    kinds = set()
    for key in graph.keys(graph.is_a(Family.CLAIM) & ~graph.retired)[:5]:
        preview = workspace.preview(retraction(key))
        details = step_details(preview)
        written = workspace.changes(workspace.commit(preview).entry).native.edits
        named = [*details["changes"], *(each for each in details["writes"] if each["kind"] != OWN_RECORD)]
        assert {node.key for node in written.nodes} <= {each["id"] for each in named}
        assert [each for each in details["writes"] if not each["subject"]] == []
        assert engine == "neo4j-agent-memory" or details["changes"][0]["subjects"]
        kinds |= {each["kind"] for each in details["writes"]}
    assert OWN_RECORD in kinds
    assert engine != "Graphiti" or PASSAGE_KIND in kinds


def test_each_passage_is_named_with_the_sentence_that_it_loses(case_file):
    workspace = opened(case_file, "Graphiti")
    writes = workspace.preview(retraction(key_of(workspace, "platinum"))).changeset.forecast.writes
    passages = {write.subject: write.change for write in writes if write.kind == PASSAGE_KIND}
    assert {"Episode “note 4”", "Summary of “LedgerOne”", "Summary of “Vexmoor Audit”"} <= passages.keys()
    assert set(passages.values()) == {"loses “LedgerOne holds a platinum certificate from Vexmoor Audit.”"}
