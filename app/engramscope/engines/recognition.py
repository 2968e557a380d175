"""Tells which engine wrote a store, says what it holds, and keeps new nodes out of others' graphs."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from engramscope.engines.engramcp import ENGRAMCP
from engramscope.engines.graphiti import Graphiti
from engramscope.engines.mcp_neo4j_memory import McpNeo4jMemory
from engramscope.engines.neo4j_agent_memory import Neo4jAgentMemory
from engramscope.engines.projection.engine import ProjectedEngine
from engramscope.engines.protocol import Engine, Sample
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.vocabulary import MEMORY_LABEL, Kind
from engramscope.memory.wording import counted, listed, one_line
from engramscope.stores.protocol import Reader, Store
from engramscope.stores.selection import Selection

_SURVEYED = 10_000
_LABELS_NAMED = 3


class _Unsupported(Engine):
    """An engine that is recognised only so that it can be refused by name."""

    def __init__(self, name: str, sign: Callable[[Sample], bool]) -> None:
        self.name, self._sign = name, sign

    def recognises(self, sample: Sample) -> bool:
        return self._sign(sample)

    def why_not(self, action: str) -> str:
        return f"engramscope cannot correct a graph of {self.name} yet."


def _is_graphrag(sample: Sample) -> bool:
    return bool(sample.nodes("__KGBuilder__") or sample.links("FROM_CHUNK"))


def _is_mem0(sample: Sample) -> bool:
    return any(node.keys() == {"name", "user_id"} for node in sample.nodes("", "name", "user_id", "id"))


def _is_langchain(sample: Sample) -> bool:
    """With its default options LangChain leaves no sign, and its graph is then merely unknown."""
    has_documents = any(len(node) == 2 for node in sample.nodes("Document", "id", "text"))
    return (has_documents and bool(sample.links("MENTIONS"))) or any(sample.nodes("__Entity__", "id"))


ENGINES: tuple[Engine, ...] = (
    *(ENGRAMCP, Graphiti(), McpNeo4jMemory(), Neo4jAgentMemory()),
    _Unsupported("Cognee", lambda sample: bool(sample.nodes("__Node__"))),
    _Unsupported("neo4j-graphrag", _is_graphrag),
    _Unsupported("mem0", _is_mem0),
    _Unsupported("LangChain", _is_langchain),
)
"""A store belongs to the first of these engines that recognises it."""


def recognise(native: Reader) -> Engine | None:
    sample = Sample(native)
    return next((engine for engine in ENGINES if engine.recognises(sample)), None)


def _awaited_engine(native: Store) -> Engine | None:
    """Returns the engine that has set up its indexes in a database, even if it has stored nothing yet."""
    # Not every user may list the indexes.
    with suppress(UserError), native.reading() as reader:
        names = reader.index_names()
        return next((engine for engine in ENGINES if not names.isdisjoint(engine.indexes)), None)
    return None


@dataclass(frozen=True)
class Survey:
    """Describes a database that no engine recognises, by the labels of its first nodes."""

    labels: list[str]
    """These are the most frequent labels, in falling order."""
    is_memory: bool
    """This is true if some node has one of EngraMCP's kinds."""
    has_memory_label: bool

    def __str__(self) -> str:
        return f"mostly labelled {listed(self.labels)}" if self.labels else "without labels"


def survey(native: Store) -> Survey:
    with native.reading() as reader:
        nodes = list(reader.select_nodes(Selection(most=_SURVEYED)))
    counts = Counter(label for node in nodes for label in sorted(node.labels))
    labels = [one_line(label, 40) for label, _ in counts.most_common(_LABELS_NAMED)]
    return Survey(
        labels, any(Kind.of(node.labels) is not Kind.UNKNOWN for node in nodes), MEMORY_LABEL in counts
    )


def describe(native: Store) -> tuple[str, int, bool]:
    """Returns words to follow the store's name, its number of nodes, and whether it is a readable memory."""
    with native.reading() as reader:
        nodes, engine = reader.count()[0], recognise(reader)
    found = survey(native)
    is_memory = isinstance(engine, ProjectedEngine) or (found.is_memory and engine in (None, ENGRAMCP))
    if not nodes:
        holds = "is empty"
    elif isinstance(engine, ProjectedEngine):
        holds = f"holds a {engine.name} memory of {counted(nodes, 'node')}"
    elif engine and engine is not ENGRAMCP:
        holds = f"holds a graph of {engine.name}, which engramscope cannot read yet"
    elif is_memory:
        holds = f"holds a memory of {counted(nodes, 'node')}"
    else:
        among = f" among the first {_SURVEYED:,}" if nodes > _SURVEYED else ""
        holds = f"holds {counted(nodes, 'node')}, {found}, but no memory that engramscope knows{among}"
    return holds, nodes, is_memory


def no_memory(name: str, nodes: int, found: Survey | None = None) -> UserError:
    held = counted(nodes, "node") + (f", {found}" if found else "")
    others = listed([engine.name for engine in ENGINES if isinstance(engine, ProjectedEngine)], "or")
    return UserError(
        f"{name} holds {held}, but none is an EngraMCP memory, nor one of {others}; check the database name."
    )


def check_destination(native: Store) -> Engine | None:
    """Refuses another program's graph. For an empty database, returns any engine that is set up to use it."""
    with native.reading() as reader:
        engine, is_empty = recognise(reader), not reader.count()[0]
    if is_empty:
        return _awaited_engine(native)
    if isinstance(engine, ProjectedEngine):
        raise refusal(native, f"holds a {engine.name} memory, and {engine.name} must add to that itself")
    if engine is not None and engine is not ENGRAMCP:
        raise refusal(native, f"holds a graph of {engine.name}, which engramscope cannot write to")
    # No other program uses a case file, so anything may go into one.
    if engine is None and native.location.is_server:
        found = survey(native)
        if not found.is_memory and found.labels != [RECORD_LABEL]:
            raise refusal(native, f"holds a graph that engramscope does not know, {found}")
    return None


def refusal(native: Store, cause: str) -> UserError:
    return UserError(f"{native.name} {cause}, so nothing was written; use a new case file instead.")
