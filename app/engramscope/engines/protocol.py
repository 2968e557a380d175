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
"""These properties hold ids, times and fixed terms, and so never a statement's words."""
_IN_A_GRAPH = set(NODE_PROPERTIES) - {"content", "name"}
NO_OTHER_TEXT = FIXED_PROPERTIES | _IN_A_GRAPH | {"entity_type", "reclassify_history"}
"""These properties are not other texts: a Graph has them already, or they hold only our own terms."""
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
    """The claim starts and ends at these offsets in the text."""


class Sample:
    """Reads the first few records of a database whose engine is not known yet."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def nodes(self, label: str, *names: str) -> list[Properties]:
        """Returns the named properties of the first nodes with the label. An empty label matches any."""
        return [node.properties for node in self._reader.select_nodes(Selection(label, names, most=_SAMPLE))]

    def links(self, label: str, *names: str) -> list[Properties]:
        return [link.properties for link in self._reader.select_links(Selection(label, names, most=_SAMPLE))]

    def labels(self, label: str) -> list[frozenset[str]]:
        """Returns the full set of labels of each of the first nodes with this label."""
        return [node.labels for node in self._reader.select_nodes(Selection(label, most=_SAMPLE))]


class Engine(ABC):
    name: str
    indexes: frozenset[str] = frozenset()
    """Only this engine makes indexes with these names, so they tell whose an empty database is."""
    still_recalled: str = ""
    """This sentence says what the agent sees of a claim that is retracted and not forgotten."""
    caveat = ""
    """This sentence names any way in which the agent can reach a claim even when it is forgotten."""
    is_projected = False
    """A projected engine's canonical nodes are worked out from records of another shape."""

    @abstractmethod
    def recognises(self, sample: Sample) -> bool: ...

    @abstractmethod
    def why_not(self, action: str) -> str:
        """Returns a sentence on why the action is not offered, or "" if it is."""

    def hides_already(self, nodes: NodeColumns) -> Mask:
        """Flags the statements whose words the agent surely cannot reach, whichever release hid them."""
        return nodes.forgotten

    def node_oddities(self, node: Node) -> list[str]:
        """Describes what is off about a canonical node, for the list of data problems."""
        return []

    def link_oddities(self, link: Link) -> list[str]:
        return []


class NativeDetails(Protocol):
    """Answers questions about the records beneath the canonical ones. The empty defaults suit EngraMCP."""

    def excerpts(self, key: str) -> list[Excerpt]:
        """Returns the passages that a claim was read from, or that an entity or a source holds."""
        return []

    def leftovers(self, keys: Collection[str] | None = None) -> list[Leftover]:
        """Returns the passages that may still tell the agent a forgotten claim, or one among `keys`."""
        return []

    def lost_properties(self, keys: Collection[str]) -> dict[str, list[str]]:
        """Maps each damaged node among these to the missing properties without which the engine fails."""
        return {}

    def undone_corrections(self) -> set[str]:
        """Returns the keys of the nodes whose corrections the engine has overwritten in its own records."""
        return set()

    def unshown(self) -> list[str]:
        """Returns a sentence on each sort of record that the engine may recall but is too damaged to show."""
        return []

    def native_differences(self, entry: Entry) -> list[str]:
        """Returns a sentence on each native value that is not as this step wrote it."""
        return []


class MemoryReader(GraphReader, NativeDetails, Protocol):
    """One transaction's view of a memory's canonical nodes and links."""

    def superseded_by(self, keys: Collection[str]) -> list[str]:
        """Returns the keys of the claims whose successor is one of these."""


class MemoryWriter(MemoryReader, JournalWriter, Protocol):
    """A transaction that writes whole steps, since a single canonical write means nothing to some engines."""

    def write_step(self, step: ChangeSet, locked: KeyedNodes, progress: Progress) -> Changes:
        """Writes the step, whose evidence is `locked`, and returns the changes to put in the journal.

        It raises Stale if the result would not be the one that was previewed.
        """


class ImportWriter(MemoryReader, GraphWriter, Protocol):
    """A transaction that adds canonical nodes and links one by one. See `importing.py`."""


class MemoryStore(ABC):
    """A store as a canonical memory. Several threads may use it, each with a transaction of its own."""

    def __init__(self, native: Store, engine: Engine, tenant: str | None = None) -> None:
        self.native = native
        """This store has the records as they are stored, for a dump, a snapshot or an import."""
        self.engine = engine
        self.tenant = tenant
        """Only this tenant is shown. With None, all are shown together."""
        self.name, self.location = native.name, native.location
        self.read_only, self.why_read_only = native.read_only, native.why_read_only
        self.address = self.location.address + ("" if tenant is None else f"#{tenant}")
        """The address names this memory and tenant in the user's settings, layouts and scans."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[MemoryReader]: ...

    @abstractmethod
    def writing(
        self, *, journalled: bool = False, progress: Progress = silent
    ) -> AbstractContextManager[MemoryWriter]:
        """Opens a transaction that is committed on leaving the block, and rolled back on an exception."""

    @abstractmethod
    def other_texts(self, keys: Collection[str], *, is_all: bool) -> KeyedTexts:
        """Yields what these nodes store besides their text. `is_all` says that `keys` has every node."""

    def forecast(self, changes: Changes) -> Forecast:
        """Says what the agent will see afterwards. Raises Rejected if the engine cannot express a change."""
        return Forecast()

    def check_unattached_step(self) -> None:
        """Raises if a step that touches only our own records would land in another program's database."""
        return

    def tenants(self) -> dict[str, int]:
        """Maps each tenant's name to the number of entities that are its own."""
        return {}

    @property
    def search_index(self) -> FullTextIndex | None:
        return None

    @property
    def is_lost(self) -> bool:
        return self.native.is_lost

    def ping(self) -> None:
        self.native.ping()

    def close(self) -> None:
        self.native.close()
