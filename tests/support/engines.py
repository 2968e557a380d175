"""The graphs that other engines wrote, and ways to look at them as their agents would."""

import json

from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.values import encode
from engramscope.memory.vocabulary import Family
from engramscope.stores.protocol import NodeUpdate
from tests.support.memories import DATA

ENGINES = {
    "Graphiti": DATA / "engines" / "graphiti-written.jsonl",
    "mcp-neo4j-memory": DATA / "engines" / "mcp-neo4j-memory-written.jsonl",
    "neo4j-agent-memory": DATA / "engines" / "neo4j-agent-memory-written.jsonl",
}


def opened(memory, engine, **options):
    memory.fill(ENGINES[engine])
    return memory.open(**options)


def keys_of(workspace, words, family=Family.CLAIM):
    graph = workspace.load().graph
    return sorted(
        key for key, row in graph.rows.items() if graph.family(row) is family and words in graph.text(row)
    )


def key_of(workspace, words, family=Family.CLAIM):
    (key,) = keys_of(workspace, words, family)
    return key


def native_records(workspace):
    """The engine's own nodes and links, as stored."""
    with workspace.store.native.reading() as reader:
        return [n for n in reader.scan_nodes() if RECORD_LABEL not in n.labels], list(reader.scan_links())


def native_state(workspace):
    """Unlike a dump, it tells a native time from text."""
    nodes, links = native_records(workspace)
    spelled = {node.handle: encode([sorted(node.labels), node.properties]) for node in nodes}
    routes = (encode([spelled[e.start], e.label, spelled[e.end], e.properties]) for e in links)
    return sorted(spelled.values()), sorted(routes)


def native_text(workspace):
    return json.dumps(native_state(workspace))


def native(workspace, **wanted):
    """The properties of the one native node or link that has these values, or None."""
    nodes, links = native_records(workspace)
    found = [each.properties for each in (*nodes, *links) if wanted.items() <= each.properties.items()]
    assert len(found) <= 1
    return found[0] if found else None


def engine_sets(workspace, wanted, **values):
    """Change a native node or link behind engramscope's back, as the engine does."""
    nodes, links = (
        [e.handle for e in found if wanted.items() <= e.properties.items()]
        for found in native_records(workspace)
    )
    assert len(nodes) + len(links) == 1
    with workspace.store.native.writing() as writer:
        writer.update_nodes([NodeUpdate(handle, values, frozenset(), frozenset()) for handle in nodes])
        writer.update_links([(handle, values) for handle in links])
