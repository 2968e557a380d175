"""The canonical interface: all that the rest of the program knows of a memory, whichever engine wrote it.

Canonical nodes and links have EngraMCP's shape. `engramcp/` implements this interface directly, and
`projection/` implements it for the other engines. `known.through_engine` picks the implementation.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from engramscope.corrections.changes import Changes, ChangeSet
from engramscope.corrections.forecast import Forecast, Leftover
from engramscope.engines.keys import KeyedNodes
from engramscope.memory.columns import NODE_PROPERTIES, Mask, NodeColumns
from engramscope.memory.errors import UserError
from engramscope.memory.journal import Entry
from engramscope.memory.other_texts import KeyedTexts
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import (
    DECIDED_WITHHOLDING,
    END_IS_STATED,
    FALLEN_SUCCESSOR,
    MARKED_PAST,
    WITHHELD_FROM,
    WITHHELD_WHILE_PAST,
    Link,
    Node,
)
from engramscope.memory.times import TIME_PROPERTIES
from engramscope.memory.values import Properties
from engramscope.memory.wording import quoted
from engramscope.stores.neo4j.search_index import FullTextIndex
from engramscope.stores.protocol import GraphReader, GraphWriter, JournalWriter, Reader, Store
from engramscope.stores.selection import Selection

_NAMING_OTHERS = ("superseded_by", "merged_from_ids", "split_from", "repeat_of", "replaces", "moved_from")
FIXED_PROPERTIES = frozenset(
    {
        *("id", "status", "status_cause", "temporal_precision", "derivation_depth", "derivation_run_id"),
        *(WITHHELD_FROM, DECIDED_WITHHOLDING, MARKED_PAST, END_IS_STATED, FALLEN_SUCCESSOR),
        *(WITHHELD_WHILE_PAST, *TIME_PROPERTIES, *_NAMING_OTHERS, "group_id"),
    }
)
"""The properties that hold ids, times and fixed terms, and so never a statement's words."""
_IN_A_GRAPH = set(NODE_PROPERTIES) - {"content", "name"}
NO_OTHER_TEXT = FIXED_PROPERTIES | _IN_A_GRAPH | {"entity_type", "reclassify_history"}
"""The properties that a graph already has, or that hold only our own terms."""
_SAMPLE = 50


class Stale(UserError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"{quoted(text)} changed after the preview, so nothing was written; preview it again."
        )


class Excerpt(NamedTuple):
    """An episode, message or summary, as the agent would read it now."""

    title: str
    text: str
    marked: tuple[int, int] | None = None
    """Where the claim stands in the text."""


class Sample:
    """A look at the first few records of a database whose engine is not known yet."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def nodes(self, label: str, *names: str) -> list[Properties]:
        """The named properties of nodes with the label. An empty label stands for any."""
        return [node.properties for node in self._reader.select_nodes(Selection(label, names, most=_SAMPLE))]

    def links(self, label: str, *names: str) -> list[Properties]:
        return [link.properties for link in self._reader.select_links(Selection(label, names, most=_SAMPLE))]

    def labels(self, label: str) -> list[frozenset[str]]:
        """All the labels of nodes with this label."""
        return [node.labels for node in self._reader.select_nodes(Selection(label, most=_SAMPLE))]


class Engine(ABC):
    name: str
    indexes: frozenset[str] = frozenset()
    """Names of indexes that only this engine makes. They tell whose an empty database is."""
    still_recalled: str = ""
    """A sentence on what its agent sees of a claim that is retracted and not forgotten."""
    caveat = ""
    """A sentence on any way in which the agent can reach a claim even when it is forgotten."""
    is_projected = False
    """Whether its canonical nodes are worked out from records of another shape."""

    @abstractmethod
    def recognises(self, sample: Sample) -> bool: ...

    @abstractmethod
    def why_not(self, action: str) -> str:
        """A sentence on why the action is not offered, or nothing if it is."""

    def hides_already(self, nodes: NodeColumns) -> Mask:
        """The statements whose words are certainly out of the agent's reach, whichever release hid them."""
        return nodes.forgotten

    def node_oddities(self, node: Node) -> list[str]:
        """What is off about a canonical node, for the list of data problems."""
        return []

    def link_oddities(self, link: Link) -> list[str]:
        return []


class NativeDetails(Protocol):
    """What only the records beneath the canonical ones can tell. The defaults suit EngraMCP, with none."""

    def excerpts(self, key: str) -> list[Excerpt]:
        """The passages that a claim was read from, or that an entity or a source holds."""
        return []

    def leftovers(self, keys: Collection[str] | None = None) -> list[Leftover]:
        """The passages in which forgotten claims, or those among these, may still reach the agent."""
        return []

    def lost_properties(self, keys: Collection[str]) -> dict[str, list[str]]:
        """For each of these nodes that lacks any, the properties without which the engine fails."""
        return {}

    def undone_corrections(self) -> set[str]:
        """The keys of the nodes whose corrections the engine has overwritten in its own records."""
        return set()

    def unshown(self) -> list[str]:
        """A sentence on each sort of record that the engine may recall, and that is too damaged to show."""
        return []

    def native_differences(self, entry: Entry) -> list[str]:
        """A sentence on each native value that is not as this step wrote it."""
        return []


class MemoryReader(GraphReader, NativeDetails, Protocol):
    """One transaction's view of a memory's canonical nodes and links."""

    def superseded_by(self, keys: Collection[str]) -> list[str]:
        """The keys of the claims whose successor is one of these."""


class MemoryWriter(MemoryReader, JournalWriter, Protocol):
    """A transaction that writes whole steps, since a single canonical write means nothing to some engines."""

    def write_step(self, step: ChangeSet, locked: KeyedNodes, progress: Progress) -> Changes:
        """Write the step, whose evidence is `locked`, and return the changes as the journal is to have them.

        It raises Stale if the result would not be the one that was previewed.
        """


class ImportWriter(MemoryReader, GraphWriter, Protocol):
    """A transaction that adds canonical nodes and links one by one. See `importing.py`."""


class MemoryStore(ABC):
    """A store as a canonical memory. Several threads may use it, each with a transaction of its own."""

    def __init__(self, native: Store, engine: Engine, tenant: str | None = None) -> None:
        self.native = native
        """The records as they are stored, for a dump, a snapshot or an import."""
        self.engine = engine
        self.tenant = tenant
        """The one tenant that is shown, or None for all together."""
        self.name, self.location = native.name, native.location
        self.read_only, self.why_read_only = native.read_only, native.why_read_only
        self.address = self.location.address + ("" if tenant is None else f"#{tenant}")
        """Names this memory and tenant in the user's settings, layouts and scans."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[MemoryReader]: ...

    @abstractmethod
    def writing(
        self, *, journalled: bool = False, progress: Progress = silent
    ) -> AbstractContextManager[MemoryWriter]:
        """One transaction, which is committed on leaving the block and rolled back on an exception."""

    @abstractmethod
    def other_texts(self, keys: Collection[str], *, is_all: bool) -> KeyedTexts:
        """What these nodes store besides their text. With `is_all` the keys are those of every node."""

    def forecast(self, changes: Changes) -> Forecast:
        """What the agent will see after these changes. Raises Rejected if the engine cannot express them."""
        return Forecast()

    def check_unattached_step(self) -> None:
        """Raise if a step that touches only our own records would land in another program's database."""
        return

    def tenants(self) -> dict[str, int]:
        """Each tenant's name, with the number of entities that are its own."""
        return {}

    @property
    def search_index(self) -> FullTextIndex | None:
        """The optional full-text index, if this memory can have one."""
        return None

    @property
    def is_lost(self) -> bool:
        return self.native.is_lost

    def ping(self) -> None:
        self.native.ping()

    def close(self) -> None:
        self.native.close()
