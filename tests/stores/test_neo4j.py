"""What only Neo4j can get wrong."""

import re

import pytest

from engramscope.memory.errors import UserError
from engramscope.memory.values import Typed
from engramscope.stores.neo4j.transaction import Neo4jTransaction
from engramscope.stores.protocol import NodeUpdate
from engramscope.stores.selection import Selection
from engramscope.workspace import large
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import do, is_one_sentence, redo, request, undo
from tests.support.memories import DEMO
from tests.support.sketch import small_memory

OWN_TYPES = """{
    region: datetime('2026-07-01T12:00:00.123456789[Europe/Paris]'),
    repeated_hour: datetime('2026-10-25T02:30:00+01:00[Europe/Paris]'),
    first_of_it: datetime('2026-10-25T02:30:00.000000001+02:00[Europe/Paris]'),
    london: datetime('2026-01-01T12:00[Europe/London]'),
    far_summer: datetime('2050-07-01T12:00[Europe/Paris]'),
    utc: datetime('2026-07-01T12:00:00.5Z'), offset: datetime('1969-07-01T12:00:00.000000007-03:30'),
    local: localdatetime('2026-07-01T12:00:00.123456789'), midnight: localdatetime('2026-07-01T00:00'),
    day: date('0987-02-03'), clock: time('23:59:59.999999999+05:45'), utc_clock: time('01:02Z'),
    local_clock: localtime('00:00:00.000000001'),
    span: duration({months: 14, days: -3, seconds: 86401, nanoseconds: 7}),
    back: duration({seconds: -1, nanoseconds: -500}), instant: duration({nanoseconds: -1}),
    no_time: duration('PT0S'),
    flat: point({x: 1.5, y: -2}), solid: point({x: 1, y: 2, z: 3}),
    place: point({longitude: -1.2, latitude: 60.1}), aloft: point({longitude: 1, latitude: 2, height: 3}),
    bytes: $bytes, days: [date('2026-01-01'), date('2026-01-02')], places: [point({x: 1, y: 2})],
    moments: [datetime('2026-07-01T12:00[Asia/Kathmandu]')], spans: [duration('P1D')],
    never: datetime('9999-12-31T23:59:59-05:00'), always: datetime('0001-01-01T00:00+01:00'),
    last_hour: datetime('9999-12-31T23:59[America/New_York]'),
    last_summer: datetime('9999-07-01T12:00[Europe/Paris]'),
    millis_as_seconds: datetime({epochSeconds: 1767225600000}), year_zero: datetime('0000-01-01T00:00Z'),
    ides: date('-0044-03-15'), far_local: localdatetime('+10000-01-01T00:00:00.000000001'),
    far_days: [date('2026-01-01'), date('+999999999-12-31')],
    eve: date('0000-12-31'), local_eve: localdatetime('0000-12-31T12:00'),
    zoned_eve: datetime('0000-12-31T12:00+01:00'), eves: [datetime('0000-12-31T12:00Z')],
    zone_of_java: datetime('2026-07-01T12:00[SystemV/AST4]'),
    whole: 1, fraction: 1.0, endless: 1.0 / 0, not_a_number: 0.0 / 0, nothing: []
}"""
AS_NEO4J_SEES_IT = """
    MATCH (n {id: 'twin'})<-[r:MENTIONS]-() UNWIND [n, r] AS each UNWIND keys(each) AS name
    WITH name, each[name] AS value
    RETURN name, valueType(value), [item IN [] + value | toString(item)] ORDER BY name
"""


def failure_of(action):
    with pytest.raises(UserError) as failure:
        action()
    assert is_one_sentence(str(failure.value))
    return failure.value


def forget_schema(server):
    server.run("DROP CONSTRAINT engramscope_journal IF EXISTS")


def footprint(server):
    queries = ("SHOW INDEXES YIELD name", "SHOW CONSTRAINTS YIELD name", "MATCH (n) RETURN count(n)")
    return [server.run(query) for query in queries]


def test_times_are_real_date_times(neo4j):
    do(small_memory().into(neo4j), "retract", "a")
    types = neo4j.server.run(
        "MATCH (n {id: 'a'})<-[r:CONTRADICTS]-() "
        "UNWIND [n.created_at, n.retracted_at, n.corrected_at, r.created_at, r.resolved_at] AS time "
        "RETURN DISTINCT valueType(time)"
    )
    assert [found for (found,) in types] == ["ZONED DATETIME NOT NULL"]


def test_nodes_of_mixed_shapes_are_read_whole_and_in_the_order_asked(neo4j):
    utc, paris = "2026-07-01T12:00:00Z", "2026-07-01T12:00:00+02:00[Europe/Paris]"
    shapes = {
        f"{{at: datetime('{utc}')}}": {"at": Typed("DateTime", utc)},
        "{}": {},
        f"{{seen: datetime('{utc}'), size: 1}}": {"seen": Typed("DateTime", utc), "size": 1},
        f"{{at: datetime('{paris}')}}": {"at": Typed("DateTime", paris)},
        f"{{at: '{utc}'}}": {"at": utc},
        f"{{seen: datetime('{utc}'), size: [1.5]}}": {"seen": Typed("DateTime", utc), "size": [1.5]},
    }
    handles = [neo4j.server.run(f"CREATE (n:Memory {each}) RETURN elementId(n)")[0][0] for each in shapes]
    with Workspace.open(neo4j.server.uri) as workspace, workspace.store.reading() as reader:
        read = reader.nodes(handles[::-1])[::-1]
    assert [(node.handle, node.properties) for node in read] == [*zip(handles, shapes.values(), strict=True)]


def test_its_own_types_survive_a_merge_and_its_undo(neo4j):
    workspace = small_memory().into(neo4j)
    neo4j.server.run(
        f"MATCH (n {{id: 'twin'}})<-[r:MENTIONS]-() WITH n, r, {OWN_TYPES} AS odd SET n += odd, r += odd",
        bytes=b"\0\xff\x80",
    )
    seen, dumped = neo4j.server.run(AS_NEO4J_SEES_IT), neo4j.dump()
    do(workspace, "merge_entities", "acme", merge_with="twin")
    for reverse in (undo, redo, undo):
        reverse(workspace)
    assert neo4j.server.run(AS_NEO4J_SEES_IT) == seen
    assert neo4j.stored("twin")["bytes"] == b"\0\xff\x80"
    assert neo4j.dump() == dumped


def test_a_time_beyond_the_years_of_python_is_read_and_changed_like_any_other(neo4j):
    far, day = Typed("DateTime", "+10000-01-01T00:00:00+01:00"), Typed("Date", "-0044-03-15")
    [(node, link)] = neo4j.server.run(
        "CREATE (n:Memory {until: datetime($far)})-[r:MENTIONS {until: datetime($far)}]->(:Memory) "
        "RETURN elementId(n), elementId(r)",
        far=far.text,
    )
    store = neo4j.open().store.native

    def read():
        with store.reading() as reader:
            found = [reader.nodes([node], ["until"]), reader.links([node], "out", names=["until"])]
        return [each.properties["until"] for (each,) in found]

    assert read() == [far, far]
    with store.writing() as writer:
        writer.update_nodes([NodeUpdate(node, {"until": day}, frozenset(), frozenset())])
        writer.update_links([(link, {"until": [day]})])
    assert read() == [day, [day]]


@pytest.mark.clears_plans
def test_looking_writes_nothing_not_even_an_index(neo4j):
    neo4j.fill(DEMO)
    forget_schema(neo4j.server)
    before = footprint(neo4j.server)
    workspace = neo4j.open()
    workspace.load()
    workspace.journal()
    list(workspace.dump())
    workspace.correct([request("retract", "source-poisoned")], dry_run=True)
    workspace.correct([request("retract", "nobody")])
    assert footprint(neo4j.server) == before
    do(workspace, "retract", "source-poisoned")
    assert ["engramscope_journal"] in map(list, neo4j.server.run("SHOW CONSTRAINTS YIELD name"))


@pytest.mark.clears_plans
def test_a_file_that_is_no_graph_leaves_not_even_a_constraint(neo4j, tmp_path):
    forget_schema(neo4j.server)
    before = footprint(neo4j.server)
    (tmp_path / "notes.txt").write_text("Buy milk")
    assert "is not a graph" in str(failure_of(lambda: neo4j.fill(tmp_path / "notes.txt")))
    assert footprint(neo4j.server) == before


def test_the_routing_scheme_works(neo4j):
    small_memory().into(neo4j)
    with Workspace.open(neo4j.target.replace("bolt:", "neo4j:")) as workspace:
        do(workspace, "contest", "a")


def operators(plan):
    yield plan["operatorType"]
    for child in plan.get("children", ()):
        yield from operators(child)


@pytest.mark.clears_plans
def test_handles_are_sought_and_never_scanned_for(neo4j, monkeypatch):
    run, profiled = Neo4jTransaction._run, []

    def profiling(self, query, *rows, **parameters):
        if "= row" not in query:
            return run(self, query, *rows, **parameters)
        result = run(self, f"PROFILE {query}", *rows, **parameters)
        records = list(result)
        profiled.append((query, list(operators(result.consume().profile))))
        return records

    monkeypatch.setattr(Neo4jTransaction, "_run", profiling)
    # The planner's choice depends on the counts it sees, so it plans for a tiny graph and for a larger one.
    workspace = small_memory().into(neo4j)
    for _ in range(2):
        neo4j.server.run("CALL db.clearQueryCaches()")
        do(workspace, "retract", "a")
        do(workspace, "merge_entities", "acme", merge_with="twin")
        undo(workspace)
        undo(workspace)
        neo4j.fill(DEMO)
    assert len({query for query, _ in profiled}) > 10
    assert {query: plan for query, plan in profiled if any("Scan" in step for step in plan)} == {}


@pytest.mark.clears_plans
def test_a_read_is_planned_once_however_many_nodes_it_asks_for(neo4j):
    neo4j.fill(DEMO)
    store = neo4j.open().store.native

    def plans_after_reading(*sizes):
        neo4j.server.run("CALL db.clearQueryCaches()")
        with store.reading() as reader:
            handles = [node.handle for node in reader.scan_nodes(["id"])]
            for size in sizes:
                assert len(reader.nodes(handles[:size])) == size
                assert len(list(reader.select_nodes(Selection(handles=handles[:size])))) == size
        ((cleared,),) = neo4j.server.run("CALL db.clearQueryCaches()")
        return int(re.search(r"\d+", cleared)[0])

    assert plans_after_reading(1, 5, 50) == plans_after_reading(1) > plans_after_reading()


@pytest.mark.parametrize(
    ("agent", "words"),
    [("Neo4j/5.9.0", "runs Neo4j 5.9, and this needs 5.17 or newer"), ("Neo4j/2026.08.1", "refused")],
)
def test_a_server_too_old_for_a_query_is_named_as_the_cause(neo4j, monkeypatch, agent, words):
    workspace = small_memory().into(neo4j)
    monkeypatch.setattr(workspace.store.native, "_agent", agent)
    monkeypatch.setattr("engramscope.stores.neo4j.transaction.SEARCHED_TEXT", "unknownFunction(n)")
    assert words in str(failure_of(lambda: workspace.loaded.load_part(large.matching("claim"))))
