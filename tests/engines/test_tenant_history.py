"""A tenant's history and exports show nothing of another tenant, even after a step that spans both."""

import numpy as np
import pytest

from engramscope.memory.errors import UserError
from engramscope.workspace.exports.claims_table import claims_table
from engramscope.workspace.exports.history import export_history
from engramscope.workspace.inspection.node import read_stored
from engramscope.workspace.mirror import Mirror
from tests.support.correcting import commit, do, request, undo
from tests.support.engines import key_of, native_state, opened
from tests.wiki.memories import export
from tests.workspace.test_report import report


def test_a_tenant_sees_only_its_own_part_of_a_step(memory):
    both = opened(memory, "Graphiti")
    lab = memory.open(tenant="lab")
    mirror = Mirror(lab.store)
    size = len(mirror.current().graph)
    theirs, ours = key_of(both, "platinum"), key_of(both, "trialling")
    requests = [
        request("retract", theirs, reason="Vexmoor is a sham"),
        request("contest", ours, reason="The trial ended"),
        request("rate_origin", "agent:finance wiki", reliability="B"),
    ]
    commit(both, both.preview(requests))
    undo(both)
    commit(both, both.preview_redo())
    do(both, "rate_origin", "agent:finance wiki", reliability="A")
    do(both, "annotate", theirs, note="Vexmoor again")

    journal, vault, rated = lab.journal(), memory.folder / "vault", lab.load()
    assert [entry.sequence for entry in journal.entries] == [1, 2, 3]
    export(lab, vault, retracted=True)
    histories = [
        *(export_history(lab, journal, form) for form in ("csv", "jsonl")),
        export_history(lab, lab.journal([theirs]), "csv"),
        str(read_stored(lab, ours)),
        " ".join(file.read_text("utf-8") for file in vault.rglob("*.md")),
        " ".join(report(memory, "--tenant", "lab").parts.values()),
    ]
    assert all("The trial ended" in text and "trialling" in text for text in histories)
    for text in (*histories, claims_table(lab, rated, np.arange(len(rated.graph))).text):
        assert [word for word in ("Vexmoor", "platinum", "finance wiki", theirs) if word in text] == []
    assert len(mirror.current().graph) == size
    assert "platinum" in export_history(both, both.journal(), "csv")


def test_one_tenant_cannot_undo_its_half_of_a_step(case_file):
    both = opened(case_file, "Graphiti")
    commit(
        both, both.preview([request("contest", key_of(both, words)) for words in ("platinum", "trialling")])
    )
    before = native_state(both)
    with pytest.raises(UserError, match="undo it with no tenant chosen"):
        undo(case_file.open(tenant="lab"))
    assert native_state(both) == before
