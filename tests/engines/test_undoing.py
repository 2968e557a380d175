"""Steps on what each engine wrote can be undone to the end, in any order."""

from itertools import permutations

import pytest

from engramscope.memory.vocabulary import Family
from tests.support.correcting import do, undo
from tests.support.engines import engine_sets, key_of, native, native_state, opened

LEDGER = {"name": "LedgerOne"}


def test_a_withholding_is_undone_after_the_retraction_beneath_it(case_file):
    workspace = opened(case_file, "Graphiti")
    before, key = native_state(workspace), key_of(workspace, "platinum")
    retraction = do(workspace, "retract", key_of(workspace, "note 4", Family.SOURCE))
    do(workspace, "retract", key, withhold=True)
    undo(workspace, retraction.sequence)
    undo(workspace)
    assert native_state(workspace) == before


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_observations_come_back_in_their_order(case_file, order):
    workspace, said = opened(case_file, "mcp-neo4j-memory"), [f"Note {letter}." for letter in "abcde"]
    engine_sets(workspace, LEDGER, observations=said[:3])
    ledger, other = (key_of(workspace, name, Family.ENTITY) for name in ("LedgerOne", "QF Ltd"))
    steps = [
        do(workspace, "merge_claims", key_of(workspace, "Note b"), merge_with=[key_of(workspace, "Note a")]),
        do(workspace, "merge_entities", ledger, merge_with=other),
    ]
    engine_sets(workspace, LEDGER, observations=native(workspace, **LEDGER)["observations"] + said[3:])
    steps.append(do(workspace, "retract", key_of(workspace, "Note d")))
    for place in order:
        undo(workspace, steps[place].sequence)
    assert native(workspace, **LEDGER)["observations"] == said
