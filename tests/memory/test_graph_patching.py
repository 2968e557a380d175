"""A patched graph is the one that reading everything again would give."""

from hypothesis import given
from hypothesis import strategies as st

from engramscope.memory.graph import Graph
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import Kind

NODES = [Node(key, Kind.FACT.labels, {"id": key}) for key in "abc"]
ENDS = st.sampled_from([node.key for node in NODES])
GRADES = st.fixed_dictionaries({"credibility": st.integers(1, 6)})
LINKS = st.lists(st.builds(Link, ENDS, st.sampled_from(["CITES", "CITE", "OWN"]), ENDS, GRADES), max_size=8)


def links_of(graph):
    links = graph.links
    return sorted(
        zip(graph.keys(links.start), links.label, graph.keys(links.end), links.credibility, strict=True)
    )


@given(LINKS, LINKS, LINKS)
def test_links_replace_those_on_their_routes_and_unlinked_routes_go(old, new, unlinked):
    touched = {link.route for link in (*new, *unlinked)}
    expected = Graph.build(NODES, [*(link for link in old if link.route not in touched), *new])
    assert links_of(Graph.build(NODES, old).patched([], new, (), unlinked)) == links_of(expected)


@given(LINKS)
def test_links_that_only_change_their_values_keep_their_rows(old):
    graph = Graph.build(NODES, old)
    regraded = [Link(*link.route, {"credibility": 2}) for link in reversed(old)]
    patched = graph.patched([], regraded, (), ())
    assert patched.has_shape_of(graph)
    assert patched.links.credibility.tolist() == [2] * len(old)
    assert [patched.links.start.tolist(), patched.links.end.tolist()] == [
        graph.links.start.tolist(),
        graph.links.end.tolist(),
    ]
