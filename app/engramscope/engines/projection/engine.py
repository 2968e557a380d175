"""Lets an engine other than EngraMCP describe its native records. It does no I/O and holds no query."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from engramscope.corrections.automatic import Values
from engramscope.engines.protocol import Engine
from engramscope.memory.values import Properties, Typed, Value, as_text
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.stores.protocol import Direction, Handle

CONTESTED, RETRACTED, OUTDATED = "[CONTESTED] ", "[RETRACTED] ", "[OUTDATED] "
"""These go before a claim's text, because the text is all that every path of recall shows the agent."""
PREFIXES = (CONTESTED, RETRACTED, OUTDATED)
EVERY_FIELD = "*"
"""As a passage's `field`, this takes all the texts in a JSON value of any shape as one passage."""


def time_as_text(time: Typed) -> str:
    """Spells a time as Python's `isoformat` does, for an engine that keeps times as text."""
    return time.text.partition("[")[0].replace("Z", "+00:00")


@dataclass(frozen=True, eq=False)
class Shape:
    """Describes one sort of native record."""

    label: str
    """This is a node's label or a link's type. It is empty for links of any type."""
    kind: Kind | None
    """The record is shown as this kind. A record with none is not shown, but may hold passages."""
    names: tuple[str, ...]
    """These properties are read. Leave out embeddings and long texts."""
    form: Literal["node", "link", "item"] = "node"
    """A link joins two entities. An item is one string in an entity's list, the property `names[0]`."""
    written: tuple[str, ...] = ()
    """`express` also writes these properties. They are read only for a step."""
    outline: tuple[str, ...] = ()
    """`successors` judges a candidate by these properties."""
    text: tuple[str, ...] = ()
    """A search looks in these properties."""
    quoted: str = ""
    """This property holds a claim's words as passages quote them, as one text or a list."""
    times: tuple[str, ...] = ()
    """These properties hold native times. The first says when the record was made."""
    references: tuple["Reference", ...] = ()
    pointer: str = ""
    """A link of this type leads to one other node. It is treated as a property that holds that node's key."""
    link_text: tuple[str, str] = ("", "")
    """This names a type of link that leads to the record, and the links' property that repeats its text.

    Those texts are read and written as if they were a JSON list in the record's property of that name.
    """
    required: Properties = field(default_factory=dict)
    """The engine fails on a record that lacks one of these. Each maps to an empty value that it accepts."""
    is_owned: bool = False
    """An owned record belongs to the users from whom the engine's `owning` links lead to it."""

    @property
    def id(self) -> str:
        return f"{self.form} {self.label}"


class Reference(NamedTuple):
    """A property that names other records, and is shown as links to them."""

    name: str
    link: LinkType
    target: Shape
    by: str
    """The values are matched against this property of the target."""
    is_list: bool = False


class End(NamedTuple):
    """An entity that is one end of a link, or that holds an item."""

    key: str
    native_key: str
    name: str


class Record(NamedTuple):
    """A native record as the engine would have it, had nobody corrected it."""

    shape: Shape
    key: str
    handle: Handle | None
    """A record has no handle while a correction keeps it out of the graph."""
    label: str
    properties: Properties
    ends: tuple[End, ...] = ()
    """These are a link's start and end, or the entity that holds an item."""
    users: tuple[str, ...] = ()
    """A record has users only in a database with several, and only if they do not all share it."""

    def text(self, name: str) -> str:
        return as_text(self.properties.get(name))


class PassageField(NamedTuple):
    """A passage: a text that the engine gives its agent, and that may repeat claims."""

    holder: Record
    name: str
    title: str
    field: str = ""
    """If the property is JSON, this names the field that holds the text, or is `EVERY_FIELD`."""
    is_testimony: bool = False
    """Testimony records what somebody said, so a doubt is not written into it."""
    is_remote: bool = False
    """A remote passage is about something else, and counts only if it names the claim's entities."""

    @property
    def id(self) -> str:
        return f"{self.holder.key}/{self.name}"


class Decision(NamedTuple):
    """Says what analysts have decided about a record, where that differs from the engine's own view."""

    prefix: str = ""
    """This is one of `PREFIXES`, or empty."""
    is_in_text: bool = True
    """If False, the prefix is not written. An earlier release left a supersession to the engine's dates."""
    ended: tuple[Typed, Typed] | None = None
    """These are the times when a retracted or superseded claim stopped holding, and when that was decided."""
    successor: Record | None = None
    is_restored: bool = False
    """The engine had retired the claim, and it is current again."""
    is_moved: bool = False
    """A merge has given the record other ends."""
    aliases: Sequence[str] = ()
    """Entities with these names were merged into this one."""


class Lookup(Protocol):
    """Finds the records around some others. Each call may be a query, so ask for many at once."""

    def among(self, shape: Shape, name: str, values: Collection[str]) -> list[Record]:
        """Returns the records whose property has one of the values."""

    def listing(self, shape: Shape, name: str, values: Collection[str]) -> list[Record]:
        """Returns the records whose list property holds one of the values."""

    def by_key(self, keys: Collection[str]) -> dict[str, Record]: ...

    def outlines(self, keys: Collection[str]) -> dict[str, Record]:
        """Returns records with at least their `outline` properties, which a load need not read again."""

    def labels(self, record: Record) -> frozenset[str]: ...

    def at(self, shape: Shape, entities: Collection[str]) -> Mapping[str, list[Record]]:
        """Returns the links or items at each of these entities."""

    def linked(
        self, records: Iterable[Record], label: str, direction: Direction, shape: Shape
    ) -> Mapping[str, list[Record]]:
        """Maps each record's key to the nodes of that shape at the far end of its links with the label."""


_DECISIONS = (
    *("contest", "retract", "reinstate", "supersede", "apply_cascade", "annotate", "rewrite_passage"),
    *("resolve_contradiction", "mark_contradiction", "merge_claims", "merge_entities"),
    *("rate_source", "rate_origin", "add_citation", "dismiss_duplicate", "dismiss_finding", "repair"),
)


class ProjectedEngine(Engine):
    is_projected = True
    shapes: tuple[Shape, ...]
    entity: Shape
    has_attributes = False
    """If True, a model fills in further properties of an entity, and they reach the agent."""
    writes_back = False
    """If True, the engine saves records whole as it read them, and so may bring back a lifted mark."""
    labels_name = ""
    """An entity repeats its labels in this property."""
    key_name: str
    """This property identifies a native node."""
    is_keyed = True
    """If True, claims have the property `key_name` too. If not, a claim's key is made from its content."""
    tenant_name = ""
    """This property names a record's tenant, if the engine has tenants."""
    user: Shape | None = None
    """Users have this shape, if they are the engine's tenants. The first of its `text` holds their name."""
    owning: tuple[str, ...] = ()
    """Links of these types lead from a user to the records that the user owns."""
    heir_name: str = ""
    """After the engine's own merge, this property of the old entity names the one that took its place."""
    validity: tuple[str, ...] = ()
    """The engine retires a claim by setting these properties."""
    united: tuple[str, ...] = ()
    """A merge adds the duplicate's text to these passages of the surviving entity."""
    actions: Collection[str] = _DECISIONS
    cannot_add: str
    """This says why only `actions` are offered, in words that follow "because"."""

    def why_not(self, action: str) -> str:
        if action in self.actions:
            return ""
        return f"{action} is not offered on a {self.name} memory, because {self.cannot_add}."

    def key_of(self, record: Record) -> str:
        """Returns the key that a native record's own content gives it, or "" if there is none."""
        key = record.properties.get(self.key_name)
        return key if isinstance(key, str) else ""

    def start_of(self, key: str) -> str:
        """If `key_of` made this key up for a link with no id, returns the key of the link's start."""
        return ""

    def predicate(self, link: Properties) -> str:
        """Returns the text that tells apart two entities' links when the engine's own merge copies them."""
        return ""

    @abstractmethod
    def project(self, record: Record) -> Values:
        """Returns the record's canonical properties. A claim that the engine retired has `superseded_at`."""

    def successors(self, retired: Sequence[Record], lookup: Lookup) -> Mapping[str, str]:
        """Maps the key of each claim that the engine retired to the key of the claim that took its place."""
        return {}

    def predecessors(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        """Yields the claims that the engine may have retired for these. `successors` has the last word."""
        return iter(())

    def derived(self, records: Sequence[Record], name: str, lookup: Lookup) -> Iterator[tuple[Record, Value]]:
        """Yields each record with the value of its lost property `name`, where the graph still tells it."""
        return iter(())

    def can_mark(self, claim: Record) -> bool:
        """Tells whether a mark on the claim reaches the agent. If not, a retired claim leaves the graph."""
        return True

    @abstractmethod
    def express(self, record: Record, decision: Decision) -> Values:
        """Returns the native properties that tell the agent of a decision. A value of None removes one."""

    @abstractmethod
    def seen(self, record: Record, decision: Decision) -> str:
        """Says what the agent sees after `express`, in words that follow "still returns 2 claims"."""

    def sentences(self, claim: Record) -> list[str]:
        """Returns the claim's words as passages would quote them."""
        return [as_text(self.project(claim).get("content"))]

    def own_places(self, record: Record) -> Iterator[PassageField]:
        """Yields the passages that a record holds."""
        return iter(())

    def places(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[tuple[Record, PassageField]]:
        """Yields each claim with every passage that the engine wrote from it, or read it from."""
        return iter(())

    def is_source_of(self, holder: Record, claim: Record) -> bool:
        """Tells whether a record that quotes the claim belongs to it, though no link joins them."""
        return False

    def kin(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        """Yields other claims that probably state the same facts."""
        return iter(())
