"""What every store has to do alike."""

import json

import pytest

from engramscope.corrections.evidence import Scope
from engramscope.memory.errors import UserError
from engramscope.memory.values import Typed, point
from engramscope.memory.vocabulary import Kind
from engramscope.operations.evidence import StoredEvidence
from engramscope.stores.protocol import NodeUpdate, ReadOnly
from engramscope.workspace.contents import load_memory, row_of
from engramscope.workspace.files.imports import add_files
from tests.support.correcting import do, is_one_sentence, redo, refusal, request, undo
from tests.support.memories import DATA, DEMO
from tests.support.sketch import Sketch, small_memory

ODD_NAMES = [
    "back`tick",
    "``",
    "\\u0060",
    "\\u005Cu0060",
    "\\\\u0060",
    "ends with \\",
    "x`) DETACH DELETE n //",
    'it\'s "quoted"',
    "$rows {0} %s ?",
    "two\nlines\u2028",
    "עברית 記憶 🧠",
]


def awkward_values():
    return Sketch().entity(
        "odd",
        created_at="2026-03-29T02:30:00.123456789+02:00[Europe/Athens]",
        updated_at="2026-04-13T09:00",
        observed_at="2026-04-13",
        occurred_at="2026-04-13T09:00:00-03:30",
        occurred_until="some day",
        ingested_at=1776070800.5,
        numbers=[2**63 - 1, -(2**63)],
        embedding=[0.1, 1.0, -0.0, 1e-320],
        flags=[True, False],
        nothing=[],
        empty="",
        text="nul \0 and " + "long " * 13_000,
        place={"crs": "wgs-84", "latitude": 60.1, "longitude": -1.2},
    )


def content_of(lines):
    """Nodes and links, whatever their order and numbering."""
    records = [json.loads(line) for line in lines]
    ids = {r["id"]: r["properties"]["id"] for r in records if r["type"] == "node"}
    for record in records:
        record["id"] = None
        record["labels"] = sorted(record.get("labels", ()))
        record |= {end: ids[record[end]["id"]] for end in ("start", "end") if end in record}
    return sorted(json.dumps(record, sort_keys=True) for record in records)


@pytest.mark.parametrize("file", [DEMO, DATA / "engram-written.jsonl"], ids=["demo", "engram"])
def test_a_dump_holds_every_node_link_and_property(memory, file):
    memory.fill(file)
    assert content_of(memory.dump()) == content_of(file.read_text("utf-8").splitlines())


def test_both_stores_dump_the_same_bytes_and_read_them_back(case_file, neo4j, tmp_path):
    files = [DEMO, DATA / "engram-written.jsonl", awkward_values().write(tmp_path)]
    case_file.fill(*files)
    neo4j.fill(*reversed(files))
    dumped = case_file.dump()
    assert neo4j.dump() == dumped

    copy = tmp_path / "dump.jsonl"
    copy.write_text("\n".join(dumped), "utf-8")
    for memory in (case_file, neo4j):
        memory.clear()
        memory.fill(copy)
        assert memory.dump() == dumped


def test_values_keep_their_types(memory):
    found = awkward_values().into(memory).nodes(["odd"])["odd"].properties
    assert found["created_at"] == Typed("DateTime", "2026-03-29T02:30:00.123456789+02:00[Europe/Athens]")
    assert found["updated_at"] == Typed("LocalDateTime", "2026-04-13T09:00:00")
    assert found["observed_at"] == Typed("Date", "2026-04-13")
    assert found["occurred_until"] == "some day"
    assert found["place"] == point(4326, -1.2, 60.1)
    assert repr(found["embedding"]) == "[0.1, 1.0, -0.0, 1e-320]"


def test_nodes_updated_together_each_get_their_own_values(memory):
    at = Typed("DateTime", "2026-04-13T09:00:00.000000001Z")
    weights = [1, 1.0, True, None, [1], [1.0], Typed("DateTime", "2026-04-13T09:00:00Z"), at]
    store, none = memory.open().store.native, frozenset()
    with store.writing() as writer:
        handles = writer.create_nodes([(Kind.FACT.labels, {"weight": 0, "old": "x"})] * len(weights))
        each = [{"weight": weight, "at": at, "old": None} for weight in weights]
        # The first three are equal to Python.
        for part in (slice(3), slice(3, None)):
            writer.update_nodes(
                [NodeUpdate(*pair, none, none) for pair in zip(handles, each, strict=True)][part]
            )
    with store.reading() as reader:
        found = {node.handle: node.properties for node in reader.nodes(handles)}
    assert [repr(found[handle].get("weight")) for handle in handles] == list(map(repr, weights))
    assert all(found[handle]["at"] == at and "old" not in found[handle] for handle in handles)


def test_asking_for_thousands_of_ids_finds_what_asking_for_a_few_does(memory):
    store = memory.open().store.native
    with store.writing() as writer:
        stored = [{"id": "once"}, {"id": "twice"}, {"id": "twice"}, {"id": 7}, {}, {"id": "other"}]
        once, first, second, *_ = writer.create_nodes([(Kind.FACT.labels, each) for each in stored])
    few = ["once", "twice", "7", ""]
    with store.reading() as reader:
        for ids in (few, [*few, *(f"absent-{number}" for number in range(3000))]):
            assert sorted(reader.find(ids)) == sorted([("once", once), ("twice", first), ("twice", second)])


def test_both_stores_give_the_same_evidence(case_file, neo4j):
    def evidence_in(memory):
        memory.fill(DEMO)
        workspace = memory.open()
        keys = sorted(workspace.load().graph.rows)
        with workspace.store.reading() as reader:
            for targets in (keys, keys[::2], keys[::7], keys[::40]):
                found = StoredEvidence(reader, Scope(frozenset(targets))).evidence
                yield list(found.nodes), sorted(link.identity for link in found.links)

    assert list(evidence_in(neo4j)) == list(evidence_in(case_file))


def test_odd_labels_link_types_names_and_ids_stay_data(memory):
    sketch = Sketch().entity("keeper")
    for name in ODD_NAMES:
        sketch.node(name, {*Kind.AGENT.labels, name}, name=name, **{f"{name}!": name})
        sketch.link(name, name, name, **{name: 1})
    workspace = sketch.into(memory)
    before = memory.dump()
    assert content_of(before) == content_of(map(json.dumps, sketch.records))

    merges = [request("merge_entities", "keeper", merge_with=name) for name in ODD_NAMES]
    assert all(result.details["verified"] for result in workspace.correct(merges))
    assert all(memory.stored_links("keeper", name, "keeper") for name in ODD_NAMES)
    undo(workspace)
    assert memory.dump() == before


def test_missing_and_repeated_ids_are_shown_but_not_corrected(memory):
    sketch = Sketch().source("s").claim("1", "s", id="twice").claim("2", "s", id="twice")
    workspace = sketch.claim("3", "s", id=None).claim("4", id=7).claim("5", id=["x"]).into(memory)
    rated, before = workspace.load(), memory.dump()
    assert len(rated.graph) == 6
    with pytest.raises(UserError, match="exactly one"):
        row_of(rated, "twice")
    odd_keys = set(rated.graph.rows) - {"s"}
    assert set(workspace.nodes(odd_keys)) == odd_keys
    for key in ["twice", "@node/nonsense", *odd_keys]:
        assert refusal(workspace, "retract", key).error_code == "ambiguous_id"

    do(workspace, "retract", "s")
    assert workspace.load().graph.withdrawn.sum() == 4
    undo(workspace)
    assert memory.dump() == before


def test_importing_twice_adds_nothing(memory):
    sketch = awkward_values().claim("1", id=None).claim("2", id="twice").claim("3", id="twice")
    file = sketch.link("1", "SUPPORTS", "2").link("1", "SUPPORTS", "2").write(memory.folder)
    first, before = memory.fill(DEMO, file), memory.dump()
    second = memory.fill(DEMO, file)
    assert (second.nodes, second.links, second.skipped) == (0, 0, [])
    assert (second.nodes_already_there, second.links_already_there) == (first.nodes, first.links)
    assert memory.dump() == before


def test_importing_again_keeps_corrections(memory):
    file = small_memory().write(memory.folder)
    memory.fill(file)
    do(memory.open(), "retract", "a", withhold=True)
    corrected = memory.dump()
    assert memory.fill(file).warnings == ["“Claim a” has been corrected here, and stays as it is."]
    assert memory.dump() == corrected


def test_a_failed_import_adds_nothing(memory):
    broken = memory.folder / "broken.jsonl"
    broken.write_text(small_memory().write(memory.folder).read_text("utf-8") + '{"type": "no', "utf-8")
    with pytest.raises(UserError, match=r"Line \d+ of broken.jsonl"):
        memory.fill(DEMO, broken)
    assert memory.dump() == []


def test_read_only_is_enforced_by_the_store(memory):
    do(small_memory().into(memory), "contest", "b")
    before, workspace = memory.dump(), memory.open(read_only=True)
    for write in (
        lambda: workspace.correct([request("retract", "a")]),
        lambda: workspace.commit(workspace.preview_undo()),
        lambda: add_files(workspace.store.native, [DEMO]),
    ):
        with pytest.raises(ReadOnly, match="nothing was written"):
            write()
    with pytest.raises(UserError), workspace.store.native.reading() as reader:
        reader.create_nodes([(frozenset({"Memory"}), {})])
    assert memory.dump() == before
    assert memory.journal_actions() == ["contest"]


def test_an_empty_store_gets_a_sentence(memory):
    with pytest.raises(UserError, match="is empty") as failure:
        load_memory(memory.open())
    assert is_one_sentence(str(failure.value))


def test_a_graph_that_is_no_memory_gets_a_sentence(memory):
    with pytest.raises(UserError, match="none is an EngraMCP memory"):
        load_memory(Sketch().node("film", {"Movie"}).into(memory))


def test_the_journal_has_a_stamp_that_each_entry_changes(memory):
    workspace = small_memory().into(memory)

    def stamp():
        with workspace.store.native.reading() as reader:
            return reader.journal_stamp()

    assert stamp() == ""
    do(workspace, "retract", "a")
    first = stamp()
    assert first == stamp() != ""
    undo(workspace)
    assert stamp() not in ("", first)


def test_the_journal_is_no_part_of_the_graph_and_outlives_the_connection(memory):
    workspace = small_memory().into(memory)
    size = len(workspace.load().graph)
    entry = do(workspace, "retract", "a")
    undo(memory.open())
    redo(memory.open(author="colleague"))
    later = memory.open()
    assert len(later.load().graph) == size
    assert [(e.sequence, e.action, e.author, e.step) for e in later.journal().entries] == [
        (1, "retract", "tester", 1),
        (2, "undo", "tester", 1),
        (3, "redo", "colleague", 1),
    ]
    assert later.journal(["pattern"]).entries[0] == entry
    assert later.journal(["acme"]).entries == []
