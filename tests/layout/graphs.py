"""Graphs of known shape, as (node_count, starts, ends), and measures of their pictures."""

import numpy as np
from scipy.spatial import KDTree


def graph(node_count, links):
    links = np.array(links, np.int32).reshape(-1, 2)
    return node_count, links[:, 0], links[:, 1]


def links_of(shape):
    return np.stack(shape[1:], axis=1)


def side_by_side(*shapes):
    firsts = np.cumsum([0] + [shape[0] for shape in shapes])
    links = [links_of(shape) + first for shape, first in zip(shapes, firsts, strict=False)]
    return graph(int(firsts[-1]), np.concatenate(links))


def grown(shape, extra_nodes, extra_links):
    return graph(shape[0] + extra_nodes, np.concatenate([links_of(shape), np.reshape(extra_links, (-1, 2))]))


def with_leaves(shape, hub, count):
    return grown(shape, count, [(hub, shape[0] + leaf) for leaf in range(count)])


def star(leaves):
    return with_leaves(graph(1, []), 0, leaves)


def path(size):
    return graph(size, [(node, node + 1) for node in range(size - 1)])


def clique(size):
    return graph(size, np.transpose(np.triu_indices(size, 1)))


def grid(side):
    nodes = np.arange(side * side).reshape(side, side)
    down = np.stack([nodes[:-1].ravel(), nodes[1:].ravel()], axis=1)
    across = np.stack([nodes[:, :-1].ravel(), nodes[:, 1:].ravel()], axis=1)
    return graph(side * side, np.concatenate([down, across]))


def communities(count, size):
    """Node i is in community i // size. About one link in thirty joins two communities."""
    rng = np.random.default_rng(1)
    nodes = np.repeat(np.arange(count * size), 3)
    inside = np.stack([nodes, nodes // size * size + rng.integers(size, size=len(nodes))], axis=1)
    between = rng.integers(count * size, size=(len(nodes) // 30, 2))
    return graph(count * size, np.concatenate([inside, between]))


def chats(sizes, subjects):
    """The subjects, then each source followed by its claims. `subjects` has a tuple for each source."""
    links, source = [], max(map(max, subjects)) + 1
    for size, about in zip(sizes, subjects, strict=True):
        for claim in range(source + 1, source + 1 + size):
            links += [(claim, source), (claim, about[claim % len(about)])]
        source += size + 1
    return graph(source, links)


def smallest_gap(positions):
    return KDTree(positions).query(positions, k=2)[0][:, 1].min()


def link_lengths(shape, positions):
    return np.linalg.norm(positions[shape[1]] - positions[shape[2]], axis=1)


def share_beside_own_community(positions, size):
    nearest = KDTree(positions).query(positions, k=6)[1]
    return (nearest[:, 1:] // size == nearest[:, :1] // size).mean()
