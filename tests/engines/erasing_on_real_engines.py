"""The real engines after an erasure. Only `make test-engines` runs this."""

import re

import pytest

from engramscope.memory.vocabulary import Family
from tests.engines.on_real_engines import INVOICES, PLATINUM, TARN, agent  # noqa: F401
from tests.support.correcting import do, undo
from tests.support.engines import keys_of
from tests.workspace.test_erasing import PERSON, erased, stored_text

KEY = "zq7Kx9wVt3mPb5Rr8Yd2"
LEAK = (f"LedgerOne logs in to Vault {KEY}.", "LedgerOne", "LOGS_IN_TO", f"Vault {KEY}")
AUDIT = (f"{PERSON} audits LedgerOne.", PERSON, "AUDITS", "LedgerOne")
TRACES = re.compile(f".{{0,60}}(?:{KEY}|qarsten).{{0,20}}", re.IGNORECASE)
pytestmark = pytest.mark.timeout(900)


def test_the_engine_reads_and_writes_on_after_an_erasure(agent, neo4j):  # noqa: F811
    for statement in (TARN, LEAK, AUDIT, PLATINUM):
        agent.hear(*statement)
    agent.do("reflect")
    question = "LedgerOne logs in to Vault, audits, Qarsten"
    assert agent.paths_with(KEY, question)
    assert agent.paths_with("Qarsten", question)
    workspace = neo4j.open()
    earlier = [do(workspace, "retract", key) for key in keys_of(workspace, "platinum")]

    erased(workspace, ids=keys_of(workspace, "Qarsten", Family.ENTITY), texts=[KEY])

    assert TRACES.findall(stored_text(neo4j)) == []
    assert agent.paths_with(KEY, question) | agent.paths_with("Qarsten", question) == set()
    assert agent.paths_with("Vault (erased)", question)
    agent.hear(*INVOICES)
    # This one meets the records that have lost their embeddings.
    agent.hear("LedgerOne logs in to Vault (erased).", "LedgerOne", "LOGS_IN_TO", "Vault (erased)")
    agent.do("reflect")
    assert agent.paths_with("sends invoices", "LedgerOne invoices")
    for step in reversed(earlier):
        undo(workspace, step.sequence)
    assert agent.paths_with("platinum")
    assert TRACES.findall(stored_text(neo4j)) == []
