"""Says what a database holds when no engine recognises it."""

from collections import Counter
from dataclasses import dataclass

from engramscope.engines.known import native_of
from engramscope.memory.vocabulary import MEMORY_LABEL, Kind
from engramscope.memory.wording import listed, one_line
from engramscope.stores.protocol import Store
from engramscope.stores.selection import Selection

SAMPLE = 10_000
LABELS_NAMED = 3


@dataclass(frozen=True)
class Survey:
    labels: list[str]
    """The commonest first."""
    is_memory: bool
    """Some node is of one of EngraMCP's kinds."""
    has_memory_label: bool

    def __str__(self) -> str:
        return f"mostly labelled {listed(self.labels)}" if self.labels else "without labels"


def survey(store: Store) -> Survey:
    with native_of(store).reading() as reader:
        nodes = list(reader.select_nodes(Selection(most=SAMPLE)))
    counts = Counter(label for node in nodes for label in sorted(node.labels))
    labels = [one_line(label, 40) for label, _ in counts.most_common(LABELS_NAMED)]
    return Survey(
        labels, any(Kind.of(node.labels) is not Kind.UNKNOWN for node in nodes), MEMORY_LABEL in counts
    )
