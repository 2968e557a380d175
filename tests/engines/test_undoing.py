"""Steps on what each engine wrote can be undone to the end, in any order."""

import random
from itertools import permutations

import pytest

from engramscope.memory.vocabulary import Family
from engramscope.stores.protocol import NodeUpdate
from engramscope.stores.selection import Selection
from engramscope.workspace.enforcement import enforce
from tests.engines.test_sequences import any_batch
from tests.support.correcting import do, undo
from tests.support.effort import examples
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


def hear(workspace, subject, object_):
    """Writes as mcp-neo4j-memory does, which makes an entity for any name that it lacks."""
    with workspace.store.native.writing() as writer:
        for name in (subject, object_):
            if not list(writer.select_nodes(Selection("Memory", ["name"], among=("name", [name])))):
                entity = {"name": name, "type": "thing", "observations": []}
                writer.create_nodes([(frozenset({"Memory", "thing"}), entity)])
        nodes = {n.properties["name"]: n for n in writer.select_nodes(Selection("Memory", None))}
        start, end = nodes[subject], nodes[object_]
        said = list(dict.fromkeys([*start.properties["observations"], f"{subject} bills {object_}."]))
        writer.update_nodes([NodeUpdate(start.handle, {"observations": said}, frozenset(), frozenset())])
        if not any(link.end == end.handle for link in writer.links([start.handle], "out", ["BILLS"])):
            writer.create_links([(start.handle, "BILLS", end.handle, {})])


@pytest.mark.parametrize("seed", range(examples(1, 35)))
def test_random_steps_are_undone_to_the_end_though_the_agent_uses_old_names_again(case_file, seed):
    dice, workspace = random.Random(seed), opened(case_file, "mcp-neo4j-memory")
    graph = workspace.load().graph
    names = sorted(graph.nodes.text[graph.is_a(Family.ENTITY)])[:4]
    for _ in range(5):
        preview = workspace.preview(any_batch(dice, workspace.load().graph), skip_rejected=True)
        assert not preview.changeset.changes or workspace.commit(preview).verified
        hear(workspace, *dice.sample(names, 2))
        if dice.random() < 0.5:
            enforce(workspace)
    while workspace.journal().next_to_undo():
        undo(workspace)
    assert set(graph.nodes.text) <= set(workspace.load().graph.nodes.text)
