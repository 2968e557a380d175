import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay, KDTree

from engramscope.layout import arrange, forces
from engramscope.layout.topology import Topology
from engramscope.layout.untangling import count_crossings, untangle
from tests.layout import graphs
from tests.support.effort import examples

SHAPES = {
    "pair": graphs.path(2),
    "loops and parallels": graphs.graph(3, [(0, 0), (0, 1), (1, 0), (0, 1), (2, 2)]),
    "lone nodes": graphs.graph(500, []),
    "little star": graphs.star(7),
    "star": graphs.star(300),
    "big star": graphs.star(4_000),
    "two big stars": graphs.with_leaves(graphs.star(1_500), 1, 1_500),
    "many stars": graphs.side_by_side(*[graphs.star(size) for size in (33, 34, 120, 129, 900)]),
    "clique": graphs.clique(70),
    "path": graphs.path(200),
    "long path": graphs.path(3_000),
    "small communities": graphs.communities(4, 30),
    "large communities": graphs.communities(10, 300),
    "twin hubs": graphs.graph(2_002, [(hub, node) for hub in (0, 1) for node in range(2, 2_002)]),
    "rosettes of every size": graphs.chats([*range(1, 70), 3_000], [(0, 1)] * 70),
    "rosettes about many subjects": graphs.chats([9] * 200, [(n % 25, n % 7, 0) for n in range(200)]),
    "mixed": graphs.side_by_side(graphs.grid(30), graphs.star(40), *[graphs.clique(4)] * 30),
}


@pytest.mark.parametrize("name", SHAPES)
def test_nodes_keep_their_distance(name):
    positions = arrange(*SHAPES[name])
    assert positions.shape == (SHAPES[name][0], 2)
    assert positions.dtype == np.float32
    assert graphs.smallest_gap(positions) >= 0.4


@settings(max_examples=examples(10, 40))
@given(st.data())
def test_any_small_graph_is_drawn_and_extended_without_overlap(data):
    count = data.draw(st.integers(2, 25))
    node = st.integers(0, count - 1)
    shape = graphs.graph(count, data.draw(st.lists(st.tuples(node, node), max_size=50)))
    known = arrange(*shape)
    assert graphs.smallest_gap(known) >= 0.4
    known[data.draw(st.lists(node))] = np.nan
    assert graphs.smallest_gap(arrange(*shape, known=known)) >= 0.4


def test_no_nodes_and_one_node():
    assert arrange(*graphs.graph(0, [])).shape == (0, 2)
    assert arrange(*graphs.graph(1, [(0, 0)])).tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("starts", "ends", "known"),
    [([0], [2], None), ([-1], [0], None), ([0, 1], [1], None), ([0], [1], np.zeros((3, 2), np.float32))],
)
def test_inconsistent_input_is_refused(starts, ends, known):
    with pytest.raises(ValueError, match=r"must|outside"):
        arrange(2, np.array(starts, np.int32), np.array(ends, np.int32), known=known)


@pytest.mark.parametrize(("count", "size"), [(5, 30), (8, 80), (20, 250), (20, 350)])
def test_communities_are_separated(count, size):
    assert graphs.share_beside_own_community(arrange(*graphs.communities(count, size)), size) > 0.95


@pytest.mark.parametrize("side", [8, 35])
def test_a_grid_unfolds_with_links_about_one_long(side):
    shape = graphs.grid(side)
    positions = arrange(*shape)
    assert count_crossings(positions, Topology.simplified(*shape)) <= len(shape[1]) // 100
    assert np.median(graphs.link_lengths(shape, positions)) == pytest.approx(1, abs=0.2)


def test_untangling_undoes_a_crossing():
    topology = Topology.simplified(*graphs.path(4))
    crossed = np.array([[0.0, 0.0], [1.0, 1.0], [1.0, 0.0], [0.0, 1.0]])
    assert count_crossings(crossed, topology) == 1
    assert count_crossings(untangle(crossed, topology, 5, np.random.default_rng(0)), topology) == 0


def test_a_hubs_leaves_fill_a_disc_of_their_own():
    positions = arrange(*graphs.with_leaves(graphs.communities(4, 100), 0, 50_000))
    from_hub = np.linalg.norm(positions - positions[0], axis=1)
    radius = from_hub[400:].max()
    assert radius < 0.4 * np.sqrt(50_000)
    assert (from_hub[400:] < radius / 2).mean() == pytest.approx(0.25, abs=0.02)
    assert from_hub[1:400].min() > radius - 1
    assert graphs.smallest_gap(positions) >= 0.4


def test_claims_ring_their_source_and_sources_gather_about_their_lesser_subject():
    shape = graphs.chats([10] * 60, [(0, 1 + source // 20) for source in range(60)])
    positions = arrange(*shape)
    rosettes = positions[4:].reshape(60, 11, 2)
    sources, claims = rosettes[:, 0], rosettes[:, 1:].reshape(-1, 2)
    assert (KDTree(sources).query(claims)[1] == np.repeat(np.arange(60), 10)).all()
    assert (KDTree(positions[1:4]).query(sources)[1] == np.repeat(np.arange(3), 20)).all()
    room_for_names = KDTree(positions[4:]).query(positions[:4])[0]
    assert room_for_names.min() > 1.5


def test_many_tiny_components_fill_a_landscape():
    shape = graphs.side_by_side(*[graphs.path(size) for size in (1, 2, 3)] * 7_000, *[graphs.star(4)] * 500)
    positions = arrange(*shape)
    width, height = np.ptp(positions, axis=0)
    assert width / height == pytest.approx(4 / 3, abs=0.1)
    assert width * height < 5 * shape[0]
    assert graphs.smallest_gap(positions) >= 0.4


def test_small_components_stay_outside_a_large_one():
    ring = graphs.grown(graphs.path(60), 0, [(0, 59)])
    positions = arrange(*graphs.side_by_side(ring, *[graphs.path(3)] * 5, graphs.graph(100, [])))
    assert (Delaunay(positions[:60]).find_simplex(positions[60:]) == -1).all()


@pytest.mark.parametrize("shape", [graphs.communities(3, 15), graphs.communities(10, 150)])
def test_the_seed_decides_the_picture_even_on_several_threads(shape):
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(lambda seed: arrange(*shape, seed=seed), [5, 5, 6])
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.long
def test_the_number_of_cores_does_not_change_the_picture(monkeypatch):
    shape = graphs.communities(20, 350)
    monkeypatch.setattr(forces, "THREADS", 1)
    alone = arrange(*shape)
    monkeypatch.setattr(forces, "THREADS", 3)
    assert np.array_equal(alone, arrange(*shape))


def test_reports_advance_and_carry_a_few_complete_snapshots():
    shape = graphs.side_by_side(graphs.communities(20, 300), graphs.graph(50, []))
    reports = []
    positions = arrange(*shape, report=lambda *report: reports.append(report))
    fractions = [fraction for fraction, _ in reports]
    snapshots = [snapshot for _, snapshot in reports if snapshot is not None]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert 2 <= len(snapshots) <= 5
    assert all(snapshot.shape == positions.shape and np.isfinite(snapshot).all() for snapshot in snapshots)
    assert np.array_equal(positions, arrange(*shape))


def test_raising_from_report_cancels():
    fractions = []

    def cancel_midway(fraction, _):
        fractions.append(fraction)
        if fraction > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        arrange(*graphs.communities(20, 300), report=cancel_midway)
    assert fractions[-1] < 0.6


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys, numpy, engramscope.layout
assert "scipy" not in sys.modules and "numba" not in sys.modules
nodes = numpy.arange(3500, dtype="int32")
engramscope.layout.arrange(3500, nodes, nodes // 3)
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
