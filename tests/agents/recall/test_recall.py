import sqlite3
from contextlib import closing

import pytest

from engramscope.agents.mcp.tools import MemoryTools
from engramscope.agents.recall.answer import can_be_recalled
from engramscope.analysis.relevance import IndexedRelevance, Relevance
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.values import Typed
from engramscope.memory.vocabulary import Kind
from engramscope.operations import load
from engramscope.stores.casefile.transaction import CaseTransaction
from engramscope.workspace import mirror
from engramscope.workspace.mirror import Mirror
from tests.support.memories import DEMO
from tests.support.sketch import Sketch, small_memory


def outage():
    return (
        Sketch()
        .source("log", "A", ref="file:log")
        .source("audit", "B")
        .source("blog", "E")
        .claim("nightly", "log", "audit", content="Backups of the ledger run nightly", embedding=[0.5] * 384)
        .claim("weekly", "blog", content="Backups of the ledger run weekly")
        .contradiction("weekly", "nightly", detected_at="2026-04-14T00:00:00Z")
        .claim("disk", "log", content="The disk filled up", kind=Kind.EVENT)
        .claim("crash", "log", content="The database crashed", kind=Kind.EVENT)
        .claim("outage", "log", content="Checkout had an outage", kind=Kind.EVENT)
        .claim("refund", "log", content="Customers were refunded", kind=Kind.DECISION)
        .link("outage", "CAUSED_BY", "crash")
        .link("disk", "LEADS_TO", "crash")
        .link("outage", "LEADS_TO", "refund")
        .derived("habit", "weekly", content="Backup policies are lax")
        .entity("robert", name="Robert Müller", aliases=["Bob"])
        .link("robert", "PARTICIPATED_IN", "outage")
        .claim("tokyo", "log", content="東京のサーバーは毎晩再起動する")
    )


def correct(workspace, key, action, **payload):
    (result,) = workspace.correct([CorrectionRequest(target_id=key, action=action, payload=payload)])
    assert result.ok, result.message
    return result


class Agent:
    def __init__(self, memory):
        self.tools = MemoryTools(memory.open().store)

    def ask(self, query, **more):
        return self.tools.get_memory({"query": query, **more}, "agent")

    def ids(self, query, **more):
        return [memory.id for memory in self.ask(query, **more).memories]


@pytest.fixture
def loads(monkeypatch):
    """Grows by one with each whole load."""
    seen, original = [], load.load_graph
    monkeypatch.setattr(load, "load_graph", lambda *given: seen.append(1) or original(*given))
    return seen


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When do the ledger's backups run?", ["nightly", "weekly", "habit"]),
        ("weekly backup", ["weekly", "habit", "nightly"]),
        ("what is our POLICY", ["habit"]),
        ("crashing databases", ["crash"]),
        ("what did Bob do", ["outage"]),
        ("muller", ["outage"]),
        ("東京はいつ再起動する", ["tokyo"]),
        ("led", []),
        ("' OR 1=1 // .* ☃", []),
    ],
)
def test_memories_come_in_order_of_relevance(case_file, question, expected):
    outage().into(case_file)
    assert Agent(case_file).ids(question) == expected


def test_only_embeddings_are_left_out_and_another_long_list_keeps_its_latest_items(case_file):
    notes = [f"Note {number}" for number in range(101)]
    Sketch().claim("a", content="Backups run", annotations=notes, sizes=[1.5, 2.5]).into(case_file)
    vectors = {"floats": [0.5] * 101, "whole": [1] * 101, "typed": Typed("Vector", "f32" + " 0.5" * 101)}
    with case_file.open().store.native.writing() as writer:
        writer.create_nodes([(Kind.FACT.labels, {"id": "b", "content": "Disks spin", **vectors})])
    (found,) = Agent(case_file).ask("disks").memories
    assert found.properties.keys().isdisjoint(vectors)
    (found,) = Agent(case_file).ask("backups").memories
    assert (found.properties["annotations"], found.properties["sizes"]) == (notes[1:], [1.5, 2.5])


def test_a_memory_has_its_rating_sources_and_open_contradictions(memory):
    outage().into(memory)
    answer = Agent(memory).ask("nightly")
    (found,) = answer.memories
    assert (found.type, found.content, found.confidence) == (
        "Fact",
        "Backups of the ledger run nightly",
        "A4",
    )
    assert [(s.id, s.ref, s.reliability, s.credibility) for s in found.sources] == [
        ("log", "file:log", "A", "6"),
        ("audit", None, "B", "6"),
    ]
    assert found.properties["status"] == "active"
    assert "embedding" not in found.properties
    (conflict,) = answer.contradictions
    assert (conflict.memory_id, conflict.detected_at) == ("nightly", "2026-04-14T00:00:00Z")
    assert (conflict.contradicting_memory.id, conflict.contradicting_memory.confidence) == ("weekly", "E5")


def test_a_memory_has_the_fields_that_engramcps_have(memory):
    sketch = outage().link("outage", "MENTIONS", "ana").entity("ana", reclassified_to="Engineer")
    sketch.link("ana", "PARTICIPATED_IN", "outage", role="witness", credibility="2").into(memory)
    (found,) = Agent(memory).ask("checkout").memories
    assert (found.properties["id"], found.properties["content"]) == ("outage", "Checkout had an outage")
    assert {each.id: (each.role, each.confidence, each.dynamic_type) for each in found.participants} == {
        "ana": ("witness", "2", "Engineer"),
        "robert": (None, None, None),
    }


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"a": {"status": "retracted"}}, "contested"),
        ({"a": {"status": "retracted"}, "b": {"status": "retracted"}}, None),
        ({"a": {"status": "retracted"}, "poor": {"status": "retracted"}}, None),
        ({"a": {"superseded_by": "rival"}}, "active"),
        ({"a": {"superseded_by": "rival"}, "b": {"superseded_by": "rival"}}, None),
    ],
)
def test_a_conclusion_that_another_program_left_active_falls_with_its_claims(
    memory, monkeypatch, changes, told
):
    small_memory().into(memory)
    for key, values in changes.items():
        memory.tamper(key, **values)
    for load_limit in ("1000", "1"):
        monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", load_limit)
        answer = Agent(memory).ask("pattern concept rule")
        assert [found.properties["status"] for found in answer.memories] == ([told] * 3 if told else [])
        assert answer.meta.total_found == len(answer.memories)
    assert memory.stored("rule")["status"] == "active"


def test_causal_chains_stop_at_the_depth_and_at_a_retraction(memory):
    workspace, agent = outage().into(memory), Agent(memory)

    def chain(**more):
        return [(s.relation, s.target_id) for s in agent.ask("checkout", **more).memories[0].causal_chain]

    assert chain() == [("CAUSED_BY", "crash"), ("CAUSED_BY", "disk"), ("LEADS_TO", "refund")]
    assert chain(max_depth=1) == [("CAUSED_BY", "crash"), ("LEADS_TO", "refund")]
    correct(workspace, "crash", "retract", reason="It never did")
    assert chain() == [("LEADS_TO", "refund")]


def test_options_narrow_the_answer(case_file):
    outage().into(case_file)
    agent = Agent(case_file)
    assert agent.ids("backups", min_confidence="b4") == ["nightly"]
    assert agent.ids("backups", min_confidence="B3") == []
    meta = agent.ask("backups", limit=1).meta
    assert (meta.total_found, meta.returned, meta.truncated, meta.graph_hits) == (3, 1, True, 1)
    assert len(agent.ask("backups").contradictions) == 1
    assert agent.ask("backups", include_contradictions=False).contradictions == []
    assert agent.ask("nightly", include_sources=False).memories[0].sources == []
    assert [p.name for p in agent.ask("checkout").memories[0].participants] == ["Robert Müller"]
    compact = agent.ask("checkout nightly", compact=True)
    assert [m.sources + m.participants + m.causal_chain for m in compact.memories] == [[], []]
    assert compact.contradictions == []


def test_corrections_from_elsewhere_are_seen_without_loading_again(memory, loads):
    analyst, agent = outage().into(memory), Agent(memory)
    assert agent.ids("backups", min_confidence="B2") == []

    correct(analyst, "weekly", "contest", reason="Only a blog says so")
    doubted = agent.ask("weekly").memories[0].properties
    assert (doubted["status"], doubted["contest_reason"]) == ("contested", "Only a blog says so")

    correct(
        analyst, "nightly", "resolve_contradiction", other_id="weekly", outcome="target_wins", reason="Log"
    )
    answer = agent.ask("backups", min_confidence="B2")
    assert [(found.id, found.confidence) for found in answer.memories] == [("nightly", "A2")]
    assert "weekly" not in agent.ask("weekly lax backups").model_dump_json(exclude={"meta"})

    correct(analyst, "log", "retract", reason="Forged")
    assert [source.id for source in agent.ask("nightly").memories[0].sources] == ["audit"]
    assert agent.ids("checkout") == []

    analyst.commit(analyst.preview_undo())
    added = correct(analyst, "", "add_claim", content="Checkout is back")
    assert set(agent.ids("checkout")) == {"outage", added.target_id}
    assert len(loads) == 1


def test_changes_that_bypass_the_journal_are_seen_too(memory, monkeypatch):
    outage().into(memory)
    agent = Agent(memory)
    assert agent.ids("disk") == ["disk"]
    memory.tamper("disk", status="retracted")
    answer = agent.ask("disk")
    assert (answer.memories, answer.meta.total_found) == ([], 0)

    Sketch().claim("later", content="A new disk arrived").into(memory)
    assert agent.ids("disk") == ["later"]

    memory.tamper("disk", status="active")
    monkeypatch.setattr(mirror, "LONGEST_TRUST_SECONDS", 0)
    assert set(agent.ids("disk")) == {"disk", "later"}


def test_a_mirror_follows_steps_that_reshape_the_graph(memory, loads):
    def picture(rated):
        graph, links = rated.graph, rated.graph.links
        routes = zip(
            graph.keys(links.start), links.label, graph.keys(links.end), links.resolution, strict=True
        )
        return {rated.summary(row) for row in range(len(graph))}, sorted(routes)

    analyst = small_memory().into(memory)
    copy = Mirror(memory.open().store)
    copy.current()
    correct(analyst, "acme", "merge_entities", merge_with="twin")
    correct(analyst, "a", "replace", reason="Typo", content="Claim A")
    followed = [picture(copy.current())]
    analyst.commit(analyst.preview_undo())
    correct(analyst, "acme", "split_entity", split_into=["One", "Two"])
    correct(analyst, "poor", "add_citation", other_id="good")
    followed.append(picture(copy.current()))
    assert len(loads) == 1
    assert followed[0] != followed[1] == picture(analyst.load())


def test_above_the_load_limit_the_store_is_searched(memory, monkeypatch, loads):
    memory.fill(DEMO)
    outage().into(memory)
    whole = Agent(memory).ask("ledger nightly", limit=1)
    monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", "10")
    part = Agent(memory).ask("ledger nightly", limit=1)
    assert [found.id for found in part.memories] == ["nightly"]
    assert (part.memories, part.contradictions) == (whole.memories, whole.contradictions)
    assert len(loads) == 1


@pytest.mark.parametrize("load_limit", ["1000", "1"])
def test_a_question_reads_no_entry_again_but_heeds_a_new_one(case_file, monkeypatch, load_limit):
    monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", load_limit)
    workspace, agent = outage().into(case_file), Agent(case_file)
    correct(workspace, "tokyo", "retract", reason="It never did")
    correct(workspace, "disk", "annotate", note="Then: the database crashed")
    assert "database crashed" in agent.ask("disk").model_dump_json()
    read, entries = [], CaseTransaction.entries

    def noting(*arguments, **options):
        read.extend(found := entries(*arguments, **options))
        return found

    monkeypatch.setattr(CaseTransaction, "entries", noting)
    assert (agent.ids("refunded"), read) == (["refund"], [])
    correct(workspace, "crash", "retract", reason="It never did")
    assert "database crashed" not in agent.ask("disk").model_dump_json()


@pytest.mark.parametrize("load_limit", ["1000", "1"])
def test_a_word_is_found_though_its_stem_is_spelt_otherwise(case_file, monkeypatch, load_limit):
    monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", load_limit)
    words, sketch = ["reliability", "capabilities", "try", "using", "dying", "skies"], Sketch()
    for word in words:
        sketch.claim(word, content=f"Of {word}.")
    sketch.into(case_file)
    agent = Agent(case_file)
    assert [agent.ids(word) for word in words] == [[word] for word in words]


@pytest.mark.parametrize(
    ("content", "word"),
    [("राजधानी दिल्ली।", "दिल्ली"), ("شريط، ثم", "شريط"), ("It costs €500", "500"), ("Deployed✅", "deploy")],
)
def test_signs_of_any_script_end_a_word(case_file, content, word):
    Sketch().claim("a", content=content).into(case_file)
    assert Agent(case_file).ids(word) == ["a"]


def test_a_mirror_follows_the_journal_of_a_restored_backup(case_file):
    analyst, agent = outage().into(case_file), Agent(case_file)
    with closing(sqlite3.connect(case_file.path)) as live, closing(sqlite3.connect(":memory:")) as backup:
        live.backup(backup)
        for content in ("One", "Two"):
            correct(analyst, "", "add_claim", content=content)
        agent.ids("disk")
        backup.backup(live)
    correct(analyst, "disk", "retract", reason="Wrong")
    assert agent.ids("disk") == []
    correct(analyst, "disk", "reinstate", reason="Right")
    assert agent.ids("disk") == ["disk"]


def test_an_index_scores_as_a_scan_does():
    rated = outage().rated()
    among = can_be_recalled(rated, "F6")
    scan, index = Relevance(rated, among), IndexedRelevance(rated, among)
    for question in ("backup policy of the ledger", "Bob's outages", "東京は再起動する", "京"):
        assert scan.scores(question).any()
        assert index.scores(question).tolist() == scan.scores(question).tolist()


def test_a_step_taken_during_a_question_costs_no_load(case_file, monkeypatch, loads):
    analyst, agent = outage().into(case_file), Agent(case_file)
    current = Mirror.current

    def overtaken(*given):
        monkeypatch.setattr(Mirror, "current", current)
        rated = current(*given)
        correct(analyst, "weekly", "retract", reason="Wrong")
        return rated

    monkeypatch.setattr(Mirror, "current", overtaken)
    assert agent.ids("ledger", limit=5) == ["nightly"]
    assert len(loads) == 1
