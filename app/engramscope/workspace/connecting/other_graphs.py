"""Says what a database holds when that is not an EngraMCP memory."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from engramscope.memory.vocabulary import MEMORY_LABEL, Kind
from engramscope.memory.wording import listed, one_line
from engramscope.stores.protocol import Store, StoredNode

SAMPLE = 10_000
LABELS_NAMED = 3
_MCP_MEMORY = "mcp-neo4j-memory"


@dataclass(frozen=True)
class Survey:
    labels: list[str]
    """The commonest first."""
    maker: str | None
    is_memory: bool

    def __str__(self) -> str:
        mostly = f"mostly labelled {listed(self.labels)}" if self.labels else "without labels"
        return f"{mostly}, as {self.maker} writes them" if self.maker else mostly


def survey(store: Store) -> Survey:
    with store.reading() as reader:
        nodes = list(islice(reader.scan_nodes(["id", "observations"]), SAMPLE))
    counts = Counter(label for node in nodes for label in sorted(node.labels))
    labels = [one_line(label, 40) for label, _ in counts.most_common(LABELS_NAMED)]
    maker = _maker(nodes, counts)
    has_our_kinds = any(Kind.of(node.labels) is not Kind.UNKNOWN for node in nodes)
    return Survey(labels, maker, has_our_kinds and maker != _MCP_MEMORY)


def _maker(nodes: list[StoredNode], labels: Counter[str]) -> str | None:
    if "__Node__" in labels:
        return "Cognee"
    if "Entity" in labels and "Episodic" in labels:
        return "Graphiti"
    memories = [node.properties for node in nodes if MEMORY_LABEL in node.labels]
    if memories and all("observations" in found and "id" not in found for found in memories):
        return _MCP_MEMORY
    return None
