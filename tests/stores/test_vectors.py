"""Neo4j's VECTOR type. The test server is older than that, so the values are the driver's own."""

import json

import pytest
from neo4j.vector import Vector

from engramscope.memory.values import decode, encode
from engramscope.stores.neo4j.values import for_driver, from_driver
from engramscope.workspace.files.snapshots import snapshot
from engramscope.workspace.workspace import Workspace
from tests.support.correcting import do, undo
from tests.support.engines import engine_sets, key_of, native, opened

VECTORS = [
    Vector([0.1, -3.4e38, float("nan")], "f32"),
    Vector([0.1, float("inf"), -0.0], "f64"),
    Vector([-128, 127], "i8"),
    Vector([2**63 - 1], "i64"),
]


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector.dtype.value)
def test_a_vector_goes_back_to_the_driver_as_it_came(vector):
    again = for_driver(decode(encode(from_driver(vector))))
    assert (again.dtype, again.raw()) == (vector.dtype, vector.raw())


def test_a_vector_outlasts_a_retraction_and_a_snapshot_and_only_then_are_formats_new(case_file, tmp_path):
    workspace, vector = opened(case_file, "Graphiti"), Vector([0.5, 2.0], "f32")
    plain, key = key_of(workspace, "trialling"), key_of(workspace, "platinum")

    def formats(claim):
        entry = do(workspace, "retract", claim)
        removed = case_file.sql("SELECT properties FROM nodes WHERE id LIKE ?", f"%removed:{claim}")
        return case_file.sql("PRAGMA user_version")[0][0], entry.format, json.loads(removed[0][0])["format"]

    assert formats(plain) == (1, 2, 1)
    engine_sets(workspace, {"uuid": key}, fact_embedding=from_driver(vector))
    assert formats(key) == (2, 3, 2)
    snapshot(workspace.store, tmp_path / "copy.engram")
    with Workspace.open(tmp_path / "copy.engram") as copy:
        undo(copy)
        assert for_driver(native(copy, uuid=key)["fact_embedding"]).raw() == vector.raw()
        assert any('"fact_embedding":[0.5,2.0]' in line for line in copy.dump())
