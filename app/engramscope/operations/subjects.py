"""Names what claims are about, since the same words may be said of two people."""

from collections import defaultdict
from collections.abc import Collection

from engramscope.engines.keys import KeyedNodes
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType


def subject_names(store: MemoryStore, loaded: Graph | None, keys: Collection[str]) -> dict[str, list[str]]:
    """By the key of each node that has subjects. The store is read only for those that are not loaded."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    if loaded is not None:
        concerns = loaded.outgoing(LinkType.CONCERNS)
        for row in loaded.rows_of(keys).tolist():
            names[loaded.key(row)].update(map(loaded.text, concerns[row]))
    if unknown := [key for key in keys if key not in names]:
        with store.reading() as reader:
            keyed = KeyedNodes(reader)
            stored = reader.links(keyed.resolve(unknown), "out", LinkType.CONCERNS.spellings)
            for link in keyed.links(stored).values():
                names[link.start].add(keyed.nodes[keyed.handles[link.end]].text)
    return {key: sorted(found) for key, found in names.items() if found}
