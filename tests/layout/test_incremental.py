import numpy as np
import pytest
from scipy.spatial import Delaunay

from engramscope.layout import arrange
from tests.layout import graphs

BASE = graphs.grid(8)
SIZE = BASE[0]


@pytest.fixture(scope="module")
def picture():
    return arrange(*BASE)


def extend(shape, picture):
    """Lay out the new nodes, checking what must hold for every extension."""
    known = np.full((shape[0], 2), np.nan, np.float32)
    known[: len(picture)] = picture
    given = known.copy()
    positions = arrange(*shape, known=known)
    assert np.array_equal(known, given, equal_nan=True)
    assert np.array_equal(positions[: len(picture)], picture)
    assert np.array_equal(positions, arrange(*shape, known=known))
    assert graphs.smallest_gap(positions) >= 0.4
    return positions


def test_nothing_new_changes_nothing(picture):
    extend(BASE, picture)


def test_nothing_known_is_a_fresh_layout(picture):
    assert np.array_equal(arrange(*BASE, known=np.full_like(picture, np.nan)), picture)


def test_new_nodes_settle_near_their_neighbours(picture):
    shape = graphs.grown(BASE, 3, [(27, SIZE), (28, SIZE), (SIZE, SIZE + 1), (0, SIZE + 2)])
    assert graphs.link_lengths(shape, extend(shape, picture))[-4:].max() < 2.5


def test_a_node_with_distant_neighbours_stays_by_one(picture):
    shape = graphs.grown(BASE, 1, [(0, SIZE), (SIZE - 1, SIZE)])
    assert graphs.link_lengths(shape, extend(shape, picture))[-2:].min() < 2


def test_a_flood_of_leaves_gathers_round_its_hub(picture):
    shape = graphs.with_leaves(BASE, 27, 5_000)
    assert graphs.link_lengths(shape, extend(shape, picture)).max() < 0.6 * np.sqrt(5_000)


def test_a_long_new_chain_holds_together(picture):
    shape = graphs.grown(graphs.side_by_side(BASE, graphs.path(200)), 0, [(0, SIZE)])
    assert np.median(graphs.link_lengths(shape, extend(shape, picture))[-200:]) < 2


def test_a_mostly_new_graph_still_shows_its_communities():
    shape = graphs.communities(10, 150)
    assert graphs.share_beside_own_community(extend(shape, arrange(*graphs.path(3))), 150) > 0.9


def test_new_components_go_beside_the_picture(picture):
    positions = extend(graphs.side_by_side(BASE, graphs.star(4), graphs.graph(2, [])), picture)
    assert (Delaunay(picture).find_simplex(positions[SIZE:]) == -1).all()
    assert np.ptp(positions, axis=0).max() < 2.5 * np.ptp(picture, axis=0).max()


def test_components_arriving_one_by_one_keep_the_picture_landscape(picture):
    for count in range(1, 150):
        picture = extend(graphs.grown(BASE, count, []), picture)
    width, height = np.ptp(picture, axis=0)
    assert 1 < width / height < 1.8
    assert width * height < 5 * len(picture)


def test_snapshots_are_never_partial(picture):
    shape = graphs.side_by_side(BASE, graphs.communities(20, 300))
    known = np.concatenate([picture, np.full((6_000, 2), np.nan, np.float32)])
    snapshots = []
    arrange(*shape, known=known, report=lambda _, snapshot: snapshots.append(snapshot))
    assert all(snapshot is None or snapshot.shape == known.shape for snapshot in snapshots)
