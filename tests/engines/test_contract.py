"""What holds for every engine, on the graph that it wrote itself."""

import random

import pytest

from engramscope.agents.mcp.tools import MemoryTools
from engramscope.analysis.origins import origins
from engramscope.corrections.actions import ACTIONS
from engramscope.memory.errors import UserError
from engramscope.memory.times import now
from engramscope.memory.vocabulary import Family
from engramscope.stores.casefile.transaction import CaseTransaction
from engramscope.stores.protocol import NodeUpdate
from engramscope.workspace import large
from engramscope.workspace.enforcement import plan_enforcement
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.inspection.problems import find_problems
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import commit, do, is_one_sentence, redo, refusal, request, undo
from tests.support.effort import examples
from tests.support.engines import ENGINES, key_of, keys_of, native_records, native_state, native_text, opened
from tests.support.memories import DEMO, CaseFileMemory

STEPS = 8
PLATINUM = "platinum certificate"
# A test with "neo4j" in its name would be taken for one that needs the server.
pytestmark = pytest.mark.parametrize("engine", ENGINES, ids=["graphiti", "mcp-memory", "agent-memory"])


def picture(rated):
    graph, nodes, links = rated.graph, rated.graph.nodes, rated.graph.links
    columns = (nodes.text, nodes.status, nodes.withheld, nodes.superseded, nodes.superseded_by, nodes.aliases)
    rows = {key: (rated.grade(row), *(column[row] for column in columns)) for key, row in graph.rows.items()}
    routes = zip(graph.keys(links.start), links.label, graph.keys(links.end), links.resolution, strict=True)
    return rows, sorted(routes), sorted(graph.records)


def any_request(dice, graph):
    claims, entities, sources = (
        sorted(graph.keys(graph.is_a(family))) or ["none"]
        for family in (Family.CLAIM, Family.ENTITY, Family.SOURCE)
    )
    withhold, pick = dice.random() < 0.6, dice.choice
    doubted = sorted(graph.keys(graph.retired | (graph.nodes.status > 1))) or claims
    verdict = {"other_id": pick(claims), "outcome": "target_wins", "link": True, "withhold": withhold}
    return pick(
        [
            request("contest", pick(claims)),
            *[request("retract", pick(claims), withhold=withhold)] * 3,
            request("retract", pick(sources), withhold=withhold),
            *[request("reinstate", pick(doubted))] * 2,
            request("supersede", pick(claims), other_id=pick(claims), withhold=withhold),
            request("resolve_contradiction", pick(claims), **verdict),
            request("mark_contradiction", pick(claims), other_id=pick(claims)),
            request("merge_claims", pick(claims), merge_with=[pick(claims)]),
            *[request("merge_entities", pick(entities), merge_with=pick(entities))] * 2,
            request("annotate", pick(claims + entities), note="Seen"),
            request("rate_source", pick(sources), reliability="B"),
            request("rate_origin", pick(["agent:asset register", "agent:user"]), reliability="A"),
            request("add_citation", pick(sources), other_id=pick(sources)),
        ]
    )


def seeds(memory):
    return range(examples(1, 3 if isinstance(memory, CaseFileMemory) else 1))


@pytest.mark.slow
def test_any_sequence_does_as_previewed_and_undoes_exactly(memory, engine):
    for seed in seeds(memory):
        memory.clear()
        dice, workspace = random.Random(seed), opened(memory, engine)
        start, states, steps = memory.dump(), [], []
        while len(steps) < STEPS:
            preview = workspace.preview(
                [any_request(dice, workspace.rated.graph) for _ in range(dice.choice([1, 1, 2]))]
            )
            if not preview.refusals and preview.changeset.changes:
                states.append(native_state(workspace))
                steps.append(commit(workspace, preview).sequence)
                assert picture(workspace.rated) == picture(workspace.load()), (
                    seed,
                    preview.changeset.summary,
                )
        end = native_state(workspace)
        for state in reversed(states):
            undo(workspace)
            assert native_state(workspace) == state, seed
        for step in steps:
            redo(workspace, step)
        assert native_state(workspace) == end, seed
        undo_in_any_order(workspace, dice.sample(steps, len(steps)))
        assert native_state(workspace) == states[0], seed
        assert memory.dump() == start, seed


def undo_in_any_order(workspace, steps):
    while steps:
        for step in steps:
            try:
                preview = workspace.preview_undo(step)
            except UserError:
                continue
            commit(workspace, preview)
            assert picture(workspace.rated) == picture(workspace.load())
            steps.remove(step)
            break
        else:
            pytest.fail(f"None of the steps {steps} can be undone")


def test_opening_names_the_engine_and_writes_nothing(memory, engine):
    workspace = opened(memory, engine)
    before = memory.dump()
    graph = workspace.load().graph
    assert workspace.engine.name == engine
    assert keys_of(workspace, PLATINUM)
    assert not graph.is_a(Family.UNKNOWN).any()
    assert find_problems(workspace.store, graph) == {}
    with workspace.store.reading() as reader:
        assert reader.count() == graph.size
    assert (memory.dump(), workspace.journal().entries) == (before, [])


@pytest.mark.slow
def test_a_part_rates_as_the_whole(memory, engine):
    workspace = opened(memory, engine)
    tarn, marrow = (keys_of(workspace, f"{place} Datacentre")[0] for place in ("Tarn", "Marrow"))
    do(workspace, "contest", key_of(workspace, PLATINUM))
    do(workspace, "mark_contradiction", marrow, other_id=key_of(workspace, PLATINUM))
    for origin in origins(workspace.rated.graph):
        do(workspace, "rate_origin", origin.key, reliability="B")
    whole = picture(workspace.load())[0]
    for choice, expected in (
        (large.named([tarn]), tarn),
        (large.matching("PLATINUM"), marrow),
        (large.to_start_with(10), marrow),
        (large.around([key_of(workspace, "Marrow Datacentre", Family.ENTITY)]), marrow),
    ):
        part = picture(workspace.loaded.load_part(choice))[0]
        assert expected in part
        assert len(part) < len(whole)
        assert part == {key: whole[key] for key in part}


def test_a_withheld_claim_is_nowhere_in_the_engines_graph_and_comes_back_whole(memory, engine):
    workspace = opened(memory, engine)
    before, claim = native_state(workspace), key_of(workspace, PLATINUM)
    kin = [each.id for each in workspace.preview([request("retract", claim, withhold=True)]).restatements]
    preview = workspace.preview([request("retract", key, withhold=True) for key in (claim, *kin)])
    assert "will no longer return" in preview.warning
    commit(workspace, preview)
    assert "platinum" not in native_text(workspace)
    assert "CERTIFIED_BY" not in native_text(workspace)
    assert "sends invoices" in native_text(workspace)
    assert not MemoryTools(workspace.store).get_memory({"query": "platinum"}, "agent").memories
    commit(workspace, workspace.preview([request("reinstate", key) for key in (claim, *kin)]))
    assert native_state(workspace) == before


def test_the_preview_never_calls_a_fact_withheld_while_a_twin_still_tells_it(case_file, engine):
    workspace = opened(case_file, engine)
    preview = workspace.preview([request("retract", key_of(workspace, PLATINUM), withhold=True)])
    commit(workspace, preview)
    assert ("may still say the same" in preview.warning) == ("CERTIFIED_BY" in native_text(workspace))


def test_a_contest_reaches_the_agent_and_adds_no_property(memory, engine):
    def names():
        nodes, links = native_records(workspace)
        return {name for record in (*nodes, *links) for name in record.properties}

    workspace = opened(memory, engine)
    before = names()
    preview = workspace.preview([request("contest", key_of(workspace, PLATINUM))])
    commit(workspace, preview)
    assert "[CONTESTED]" in preview.warning
    assert "[CONTESTED]" in native_text(workspace)
    assert names() == before
    assert not keys_of(workspace, "[CONTESTED]")


def test_what_the_engine_cannot_express_is_refused_with_the_reason(case_file, engine):
    workspace = opened(case_file, engine)
    before, claim = case_file.dump(), key_of(workspace, PLATINUM)
    unoffered = [action for action in ACTIONS if workspace.engine.why_not(action)]
    assert {"add_claim", "replace", "reclassify", "split_entity"} <= set(unoffered)
    for action in unoffered:
        result = refusal(workspace, action, claim)
        assert result.error_code == "not_supported"
        assert engine in result.message
        assert is_one_sentence(result.message)
    sent = MemoryTools(workspace.store).send_memory({"content": "The depot is shut."}, "agent")
    assert (sent.status, case_file.dump()) == ("rejected", before)


def test_an_import_is_refused(memory, engine):
    memory.fill(ENGINES[engine])
    before = memory.dump()
    with pytest.raises(UserError, match=f"holds a {engine} memory"):
        memory.fill(DEMO)
    assert memory.dump() == before


def test_a_snapshot_and_a_dump_are_native_and_keep_the_corrections(memory, engine, tmp_path):
    workspace = opened(memory, engine)
    before = native_state(workspace)
    do(workspace, "retract", key_of(workspace, PLATINUM), withhold=True)
    snapshot(workspace.store, tmp_path / "copy.engram")
    (tmp_path / "dump.jsonl").write_text("\n".join(memory.dump()), "utf-8")
    import_files(tmp_path / "dumped.engram", [tmp_path / "dump.jsonl"])
    with (
        Workspace.open(tmp_path / "copy.engram") as copy,
        Workspace.open(tmp_path / "dumped.engram") as dumped,
    ):
        assert picture(copy.load()) == picture(dumped.load()) == picture(workspace.load())
        undo(copy)
        do(dumped, "reinstate", key_of(dumped, PLATINUM))
        assert native_state(copy) == native_state(dumped) == before


def test_a_claim_that_the_engine_stores_again_is_caught_and_enforced(memory, engine):
    workspace = opened(memory, engine)
    claim = key_of(workspace, PLATINUM)
    nodes, links = native_records(workspace)
    do(workspace, "retract", claim, withhold=True)
    with workspace.store.native.writing() as writer:
        for node in (node for node in nodes if PLATINUM in str(node.properties)):
            writer.update_nodes([NodeUpdate(node.handle, node.properties, frozenset(), frozenset())])
        for link in (link for link in links if PLATINUM in str(link.properties)):
            renamed = {name: "new" if value == claim else value for name, value in link.properties.items()}
            renamed |= {"created_at": now()} if "created_at" in renamed else {}
            writer.create_links([(link.start, link.label, link.end, renamed)])
    assert len(keys_of(workspace, PLATINUM)) == 2
    commit(workspace, plan_enforcement(workspace, workspace.load()).preview)
    assert "platinum" not in native_text(workspace)


def test_a_write_that_the_engines_graph_does_not_show_is_not_verified(case_file, engine, monkeypatch):
    workspace = opened(case_file, engine)
    preview = workspace.preview([request("contest", key_of(workspace, PLATINUM))])
    written = CaseTransaction.update_nodes

    def only_our_own(transaction, updates):
        written(transaction, [update for update in updates if "data" in update.values])

    monkeypatch.setattr(CaseTransaction, "update_nodes", only_our_own)
    monkeypatch.setattr(CaseTransaction, "update_links", lambda transaction, updates: None)
    assert any(engine in sentence for sentence in workspace.commit(preview).differences)
