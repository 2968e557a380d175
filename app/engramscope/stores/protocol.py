"""The native interface: nodes and links exactly as a database holds them, whichever engine wrote them.

`GraphReader` and `JournalWriter` are the parts that the canonical interface of `engines/protocol.py` shares.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from engramscope.memory.errors import UserError
from engramscope.memory.journal import Entry
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import LinkTable
from engramscope.memory.values import Properties, Value
from engramscope.stores.location import Location
from engramscope.stores.neo4j.search_index import FullTextIndex
from engramscope.stores.selection import Selection

Handle = str
"""A handle is a store's name for a node or link. It may be reused, so trust it only within a transaction."""
Direction = Literal["out", "in"]

WAITING = "Waiting for the database"
"""This stage is reported during a wait for a lock."""
WAITING_REPORT_SECONDS = 0.1


class StoredNode(NamedTuple):
    handle: Handle
    labels: frozenset[str]
    properties: Properties


class StoredLink(NamedTuple):
    handle: Handle
    start: Handle
    label: str
    end: Handle
    properties: Properties


class NodeUpdate(NamedTuple):
    handle: Handle
    values: Mapping[str, Value | None]
    labels_added: frozenset[str] = frozenset()
    labels_removed: frozenset[str] = frozenset()


class Unreachable(UserError):
    """The store cannot be reached. Nothing was written."""


class ReplyLost(Unreachable):
    """The connection broke during a commit, which may or may not have happened."""


class ReadOnly(UserError):
    """The store was opened read-only, or its database refuses writes."""


class Busy(UserError):
    """Another writer was in the way. Nothing was written, and trying again may work."""


class NotText(UserError):
    def __init__(self) -> None:
        super().__init__("An id, name or reason is not valid Unicode, so nothing was written; type it again.")


class GraphReader(Protocol):
    """One transaction's view of a graph and its journal, from `with store.reading() as reader`.

    It knows nodes and links by handle, and applies no rule. Most methods take many handles at once, because
    a round trip to a server costs far more than a record does.
    """

    def count(self) -> tuple[int, int]:
        """Returns the number of nodes and the number of links."""

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        """Yields every node. With `names`, other properties may be missing and times may come as text."""

    def link_tables(self, labels: Sequence[str] = ()) -> Iterator[LinkTable]:
        """Yields all links, or those with one of the labels, in batches of thousands. Ends are handles."""

    def links_from(self, handles: Collection[Handle]) -> LinkTable: ...

    def find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        """Returns the id and handle of each Memory node and own record that has one of these ids."""

    def own_records(self, kind: str | None = None) -> list[StoredNode]:
        """Returns the own records of one kind, or of all kinds but WORDS, without scanning other nodes."""

    def nodes(self, handles: Collection[Handle], names: Sequence[str] | None = None) -> list[StoredNode]:
        """Reads these nodes. With `names`, other properties may be missing."""

    def links(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str] = (),
        known: Collection[Handle] = (),
        names: Sequence[str] | None = None,
    ) -> list[StoredLink]:
        """Returns these nodes' links that have one of the labels, or all their links if no label is given.

        A link whose far end is in `known` may be left out, and so may the properties not in `names`.
        """

    def neighbours(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str],
        most: int | None = None,
    ) -> list[Handle]:
        """Returns the distinct far ends of these nodes' links with one of the labels."""

    def neighbours_among(
        self, handles: Collection[Handle], ids: Collection[str], others: Collection[Handle]
    ) -> list[Handle]:
        """Returns these nodes' neighbours, either way, whose id is in `ids` or handle is in `others`."""

    def search(self, words: Sequence[str], most: int, progress: Progress) -> list[Handle]:
        """Finds nodes whose SEARCHED_PROPERTIES hold all these folded words, ignoring case and accents."""

    def latest(self, most: int) -> list[Handle]:
        """Returns the Memory nodes that were created last."""

    def having(self, name: str) -> list[Handle]: ...

    def may_have_property(self, prefix: str) -> bool:
        """Returns False only if no node has a property whose name starts with the prefix. It is quick."""

    def entries(self, keys: Collection[str] | None = None, after: int = 0) -> list[Entry]:
        """Returns the entries after that number, oldest first. With `keys`, only those filed under one."""

    def entry(self, entry_id: str) -> Entry | None: ...

    def entry_body(self, entry_id: str) -> str: ...


class Reader(GraphReader, Protocol):
    """A native reader, which can also pick records by their stored labels and properties."""

    def scan_links(self) -> Iterator[StoredLink]: ...

    def select_nodes(self, selection: Selection) -> Iterator[StoredNode]: ...

    def select_links(self, selection: Selection) -> Iterator[StoredLink]: ...

    def tally(self, selection: Selection, *, of_links: bool, items: str = "") -> int:
        """Counts the selected nodes or links. With `items`, it counts the items in that list property."""

    def index_names(self) -> set[str]: ...

    def entries_with_bodies(self) -> Iterator[tuple[Entry, str]]: ...

    def journal_stamp(self) -> str:
        """Returns a text that each new entry changes, or "" for an empty journal. It needs no scan."""


class JournalWriter(GraphReader, Protocol):
    """A transaction that takes locks and adds to the journal, from `with store.writing() as writer`.

    It reads its own writes. They are kept together when the block ends well, and none is kept if it raises.
    Call `lock_journal` first, so that two engramscope programs never write at the same time.
    """

    def lock_journal(self) -> int:
        """Waits for every other engramscope writer, and returns the last sequence number."""

    def lock(self, handles: Collection[Handle]) -> None: ...

    def lock_links(self, handles: Collection[Handle]) -> None: ...

    def append(self, entry: Entry, keys: Sequence[str], body: str) -> None: ...


class GraphWriter(JournalWriter, Protocol):
    """A transaction that writes single nodes and links."""

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]: ...

    def update_nodes(self, updates: Sequence[NodeUpdate]) -> None: ...

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        """Raises if one of the nodes still has links."""

    def create_links(self, links: Sequence[tuple[Handle, str, Handle, Properties]]) -> None: ...

    def update_links(self, updates: Sequence[tuple[Handle, Mapping[str, Value | None]]]) -> None: ...

    def delete_links(self, handles: Sequence[Handle]) -> None: ...


class Writer(Reader, GraphWriter, Protocol):
    """A native reader that also writes."""

    def rewrite_entries(self, entries: Sequence[tuple[Entry, Sequence[str] | None, str]]) -> None:
        """Overwrites entries, for an erasure alone. Each comes with its keys (None keeps them) and body."""


class Store(ABC):
    """A Neo4j database or a case file. Several threads may use it, each with a transaction of its own."""

    search_index: FullTextIndex | None = None

    def __init__(self, address: str, name: str, *, read_only: bool) -> None:
        self.location = Location(address)
        self.name = name
        self.read_only = read_only
        self.why_read_only = ""
        """This holds a sentence if the database refuses writes although the user asked for them."""
        self.is_lost = False
        """This is true from when the connection breaks until a transaction begins again."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[Reader]: ...

    def ping(self) -> None:
        """Raises whatever stands in the way of reading just now."""
        with self.reading():
            return

    @abstractmethod
    def writing(
        self, *, journalled: bool = False, progress: Progress = silent
    ) -> AbstractContextManager[Writer]:
        """Opens a transaction that is committed on leaving the block, and rolled back on an exception.

        While it waits for another writer's lock, it keeps calling `progress`, which may cancel the wait.
        Give `journalled` if it will add to the journal, which a server must first set up.
        """

    def fingerprint(self) -> str | None:
        """Returns a digest that any program's write changes, or None on a server, which has no cheap one."""
        return None

    def compact(self) -> None:
        """Clears deleted bytes out of the store's files. A server's files are beyond our reach."""
        return

    def _check_writable(self) -> None:
        if self.read_only:
            by_choice = f"{self.name} is open read-only, so nothing was written; reopen it to write."
            raise ReadOnly(self.why_read_only or by_choice)

    @abstractmethod
    def close(self) -> None: ...
