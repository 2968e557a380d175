"""Random steps on what each engine wrote: none harms a property that is not its business."""

import random

import pytest

from engramscope.memory.vocabulary import Family
from engramscope.stores.protocol import NodeUpdate
from tests.support.correcting import request, undo
from tests.support.effort import examples
from tests.support.engines import ENGINES, native_records, native_state, opened

STEPS = 6
BYSTANDER = "The door code is 4711."
PASSAGES = {"content", "summary", "description"}
# Listed here and not asked of the engines, so that a mistake in one of them shows.
MAY_CHANGE = {
    "Graphiti": {"fact", "invalid_at", "expired_at", "source_node_uuid", "target_node_uuid"},
    "mcp-neo4j-memory": {"observations"},
    "neo4j-agent-memory": {"predicate", "preference", "valid_until", "aliases", "surface_keys", "metadata"},
}
MAY_GO = {"invalid_at", "expired_at", "valid_until"}


def embed_sentences(dice, workspace):
    """Make some passages hold their sentences inside longer ones, and give each a sentence of no claim."""
    updates = []
    for node in native_records(workspace)[0]:
        for name in sorted(PASSAGES & node.properties.keys()):
            text = node.properties[name]
            text = dice.choice([text, f"I hear that {text.rstrip('.')} now."])
            updates.append(NodeUpdate(node.handle, {name: f"{text} {BYSTANDER}"}, frozenset(), frozenset()))
    with workspace.store.native.writing() as writer:
        writer.update_nodes(updates)


def any_batch(dice, graph):
    claims, entities, sources = (
        sorted(graph.keys(graph.is_a(family))) or ["none"]
        for family in (Family.CLAIM, Family.ENTITY, Family.SOURCE)
    )
    pick, withhold = dice.choice, dice.choice([{}, {"withhold": True}, {"withhold": False}])
    source = pick(sources)
    requests = [
        request("rate_source", source, reliability="B"),
        *[request("retract", source, **withhold)] * 2,
        request("retract", pick(claims), **withhold),
        request("reinstate", pick(sorted(graph.keys(graph.retired)) or claims)),
        request("contest", pick(claims)),
        request("supersede", pick(claims), other_id=pick(claims)),
        request("annotate", pick(entities), note="Seen"),
        request("merge_claims", pick(claims), merge_with=[pick(claims)]),
        request("merge_entities", pick(entities), merge_with=pick(entities)),
    ]
    return dice.sample(requests, dice.randint(1, 4))


def by_key(workspace):
    """The records that are in the engine's sight. One that a step took out has no label left."""
    (nodes, links), name = native_records(workspace), workspace.engine.key_name
    present = (*(node for node in nodes if node.labels), *links)
    return {each.properties[name]: each.properties for each in present if name in each.properties}


@pytest.mark.parametrize("engine", ENGINES, ids=["graphiti", "mcp-memory", "agent-memory"])
@pytest.mark.parametrize("seed", range(examples(1, 3)))
def test_no_step_changes_another_property_and_undoing_all_leaves_no_trace(case_file, engine, seed):
    dice, workspace = random.Random(seed), opened(case_file, engine)
    embed_sentences(dice, workspace)
    written, states = by_key(workspace), []
    while len(states) < STEPS:
        preview = workspace.preview(any_batch(dice, workspace.rated.graph), skip_rejected=True)
        if not preview.changeset.changes:
            continue
        states.append(native_state(workspace))
        assert not workspace.commit(preview).differences
        for key, now in by_key(workspace).items():
            was = written[key]
            assert was.keys() - now.keys() <= MAY_GO
            changed = {name for name in {*was, *now} if was.get(name) != now.get(name)}
            if "labels" in changed:
                # An entity that survives a merge takes the other's types, and loses none.
                assert "merged_from_ids" in workspace.nodes([key])[key].properties
                assert set(now["labels"]) > set(was["labels"])
            assert changed - {"labels"} <= MAY_CHANGE[engine] | PASSAGES
            assert all(BYSTANDER in now[name] for name in PASSAGES & was.keys())
    for state in reversed(states):
        undo(workspace)
        assert native_state(workspace) == state
