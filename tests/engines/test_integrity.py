"""A step changes only the properties that it names, and its undo gives every one back."""

import pytest

from engramscope.engines.projection.edits import NativeEdits
from engramscope.engines.projection.record_editor import RecordEditor
from engramscope.engines.writing import StrayWrite
from engramscope.memory.vocabulary import Family
from engramscope.stores.casefile.transaction import CaseTransaction
from engramscope.stores.neo4j.transaction import Neo4jTransaction
from engramscope.stores.selection import Selection
from tests.support.correcting import commit, do, request, undo
from tests.support.engines import ENGINES, engine_sets, key_of, keys_of, native, native_state, opened
from tests.support.memories import DEMO

EPISODE = "95601eba-c42a-4b26-b2a5-68c19be084e5"
PLATINUM = "platinum certificate"
each_engine = pytest.mark.parametrize("engine", ENGINES, ids=["graphiti", "mcp-memory", "agent-memory"])


def test_retracting_an_episode_and_undoing_keeps_its_list_of_facts(memory):
    workspace = opened(memory, "Graphiti")
    before, edges = native_state(workspace), native(workspace, uuid=EPISODE)["entity_edges"]
    do(workspace, "retract", EPISODE, withhold=False)
    assert native(workspace, uuid=EPISODE)["entity_edges"] == edges
    undo(workspace)
    assert native_state(workspace) == before


def test_a_graded_episode_keeps_a_text_that_has_its_fact_inside_a_longer_sentence(memory):
    workspace = opened(memory, "Graphiti")
    fact = native(workspace, uuid=key_of(workspace, PLATINUM))
    episode = fact["episodes"][0]
    engine_sets(
        workspace, {"uuid": episode}, content=f"I hear that {fact['fact'][:-1]} now. The code is 4711."
    )
    before = native_state(workspace)
    do(workspace, "rate_source", episode, reliability="B")
    do(workspace, "retract", episode, withhold=True)
    assert "The code is 4711." in native(workspace, uuid=episode)["content"]
    undo(workspace)
    undo(workspace)
    assert native_state(workspace) == before


def spoil(monkeypatch, **stray):
    """Make each store's updates of the engine's records write these values too."""
    for store in (CaseTransaction, Neo4jTransaction):

        def update_nodes(transaction, updates, write=store.update_nodes):
            write(transaction, [u._replace(values={**u.values, **stray}) for u in updates])

        def update_links(transaction, updates, write=store.update_links):
            write(transaction, [(handle, {**values, **stray}) for handle, values in updates])

        monkeypatch.setattr(store, "update_nodes", update_nodes)
        monkeypatch.setattr(store, "update_links", update_links)


def assert_is_rolled_back(memory, workspace, preview, name):
    before, entries = memory.dump(), workspace.journal().entries
    with pytest.raises(StrayWrite, match=name):
        workspace.commit(preview)
    assert (memory.dump(), workspace.journal().entries) == (before, entries)


@each_engine
def test_a_write_to_a_property_that_was_not_named_is_rolled_back(memory, engine, monkeypatch):
    workspace = opened(memory, engine)
    preview = workspace.preview([request("contest", key_of(workspace, PLATINUM))])
    spoil(monkeypatch, colour="red")
    assert_is_rolled_back(memory, workspace, preview, "colour")


def test_on_engramcp_too(memory, monkeypatch):
    memory.fill(DEMO)
    workspace = memory.open()
    preview = workspace.preview([request("annotate", keys_of(workspace, "")[0], note="Seen")])
    spoil(monkeypatch, created_at=None)
    assert_is_rolled_back(memory, workspace, preview, "created_at")


def test_a_changed_embedding_is_noticed_though_neo4j_does_not_send_it(neo4j, monkeypatch):
    workspace = opened(neo4j, "Graphiti")
    claim, vector = key_of(workspace, PLATINUM), [place / 1024 for place in range(1024)]
    engine_sets(workspace, {"uuid": claim}, fact_embedding=vector)
    with workspace.store.native.reading() as reader:
        (link,) = reader.select_links(Selection(names=None, among=("uuid", [claim]), to_compare=True))
    assert len(link.properties["fact_embedding"]) == 2
    preview = workspace.preview([request("contest", claim)])
    write = Neo4jTransaction.update_links
    swapped = {"fact_embedding": [vector[1], vector[0], *vector[2:]]}
    monkeypatch.setattr(
        Neo4jTransaction, "update_links", lambda t, updates: write(t, [(h, v | swapped) for h, v in updates])
    )
    assert_is_rolled_back(neo4j, workspace, preview, "fact_embedding")


def test_a_translation_that_drops_a_property_is_rolled_back(case_file, monkeypatch):
    workspace = opened(case_file, "Graphiti")
    place = RecordEditor._place_node

    def careless(editor, target, sides, *rest):
        place(editor, target, sides._replace(stored={**sides.stored, "entity_edges": ["read too"]}), *rest)

    monkeypatch.setattr(RecordEditor, "_place_node", careless)
    preview = workspace.preview([request("rate_source", EPISODE, reliability="B")])
    assert_is_rolled_back(case_file, workspace, preview, "entity_edges")


def test_a_link_that_a_merge_moves_keeps_its_properties(memory, monkeypatch):
    workspace = opened(memory, "Graphiti")
    tarn, marrow = (key_of(workspace, f"{name} Datacentre", Family.ENTITY) for name in ("Tarn", "Marrow"))
    preview = workspace.preview([request("merge_entities", tarn, merge_with=marrow)])
    link = NativeEdits.link

    def careless(edits, start, label, end, properties, *rest):
        link(edits, start, label, end, {n: v for n, v in properties.items() if n != "group_id"}, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(NativeEdits, "link", careless)
        assert_is_rolled_back(memory, workspace, preview, "group_id")
    commit(workspace, preview)


@each_engine
@pytest.mark.parametrize(("kept", "merged"), [("Tarn", "Marrow"), ("Marrow", "Tarn")])
def test_undoing_merges_of_claims_and_of_their_entities_puts_each_claim_back(case_file, engine, kept, merged):
    workspace = opened(case_file, engine)
    before, graph = native_state(workspace), workspace.load().graph
    tarn, marrow = (key_of(workspace, f"{name} Datacentre", Family.ENTITY) for name in ("Tarn", "Marrow"))
    entities = {"Tarn": tarn, "Marrow": marrow}
    claims = {}
    for name, key in entities.items():
        with workspace.store.reading() as reader:
            links = [e for e in reader.links([key], "in", ["CONCERNS"]) if e.properties["role"] == "object"]
        claims[name] = next(e.start for e in links if "hosted" in graph.text(graph.rows[e.start]).lower())
    steps = [do(workspace, "reinstate", key) for key in claims.values() if graph.superseded[graph.rows[key]]]
    steps.append(do(workspace, "merge_claims", claims["Tarn"], merge_with=[claims["Marrow"]]))
    between = native_state(workspace)
    do(workspace, "merge_entities", entities[kept], merge_with=entities[merged])
    undo(workspace)
    assert native_state(workspace) == between
    for _ in steps:
        undo(workspace)
    assert native_state(workspace) == before
