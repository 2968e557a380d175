"""How an engine other than EngraMCP describes its native records. It does no I/O and holds no query."""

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
    """The time as Python's `isoformat` spells it, for an engine that keeps times as text."""
    return time.text.partition("[")[0].replace("Z", "+00:00")


@dataclass(frozen=True, eq=False)
class Shape:
    """One sort of native record."""

    label: str
    """A node's label or a link's type. Empty for links of any type."""
    kind: Kind | None
    """What it is shown as. A record with none is not shown, but may hold passages."""
    names: tuple[str, ...]
    """The properties to read. Leave out embeddings and long texts."""
    form: Literal["node", "link", "item"] = "node"
    """A link joins two entities. An item is one string in an entity's list, the property `names[0]`."""
    written: tuple[str, ...] = ()
    """Further properties that `express` writes. They are read only for a step."""
    outline: tuple[str, ...] = ()
    """The properties by which `successors` judges a candidate."""
    text: tuple[str, ...] = ()
    """The properties that a search looks in."""
    quoted: str = ""
    """The property with a claim's words as passages quote them, as one text or a list."""
    times: tuple[str, ...] = ()
    """The properties that hold native times. The first says when the record was made."""
    references: tuple["Reference", ...] = ()
    pointer: str = ""
    """A type of link to one other node. It is read and written as if it were a property with its key."""
    link_text: tuple[str, str] = ("", "")
    """A type of link that leads to it, and a property of such links that repeats its text.

    Those texts are read and written as if they were a JSON list in its own property of that name.
    """
    required: Properties = field(default_factory=dict)
    """The properties without which the engine fails on it, each with an empty value that it accepts."""
    is_owned: bool = False
    """Whether it belongs to the users from whom the engine's `owning` links lead to it."""

    @property
    def id(self) -> str:
        return f"{self.form} {self.label}"


class Reference(NamedTuple):
    """A property that names other records, and is shown as links to them."""

    name: str
    link: LinkType
    target: Shape
    by: str
    """The target's property that the values are."""
    is_list: bool = False


class End(NamedTuple):
    """An entity that a link or an item hangs on."""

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
    """A link's start and end, or the entity that holds an item."""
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
    """The field that holds the text, if the property is a JSON object, or `EVERY_FIELD`."""
    is_testimony: bool = False
    """Testimony records what somebody said, so a doubt is not written into it."""
    is_remote: bool = False
    """A remote passage is about something else, and counts only if it names the claim's entities."""

    @property
    def id(self) -> str:
        return f"{self.holder.key}/{self.name}"


class Decision(NamedTuple):
    """What analysts have decided about a record, as far as that differs from the engine's own view."""

    prefix: str = ""
    """One of `PREFIXES`, or nothing."""
    is_in_text: bool = True
    """Whether the prefix is written. An earlier release left a supersession to the engine's dates."""
    ended: tuple[Typed, Typed] | None = None
    """When a retracted or superseded claim stopped holding, and when that was decided."""
    successor: Record | None = None
    is_restored: bool = False
    """The engine had retired the claim, and it is current again."""
    is_moved: bool = False
    """A merge has given it other ends."""
    aliases: Sequence[str] = ()
    """The names of the entities that were merged into this one."""


class Lookup(Protocol):
    """Finds the records around some others. Each call may be a query, so ask for many at once."""

    def among(self, shape: Shape, name: str, values: Collection[str]) -> list[Record]:
        """The records whose property has one of the values."""

    def listing(self, shape: Shape, name: str, values: Collection[str]) -> list[Record]:
        """The records whose list property holds one of the values."""

    def by_key(self, keys: Collection[str]) -> dict[str, Record]: ...

    def outlines(self, keys: Collection[str]) -> dict[str, Record]:
        """The records with at least their `outline`, which a load has at hand without reading them again."""

    def labels(self, record: Record) -> frozenset[str]: ...

    def at(self, shape: Shape, entities: Collection[str]) -> Mapping[str, list[Record]]:
        """The links or items at each of these entities."""

    def linked(
        self, records: Iterable[Record], label: str, direction: Direction, shape: Shape
    ) -> Mapping[str, list[Record]]:
        """For each record's key, the nodes of that shape at the far end of its native links."""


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
    """Whether an entity's further properties are filled by a model, and reach the agent."""
    writes_back = False
    """Whether it saves records whole as it read them, and so may bring back a mark that was lifted since."""
    labels_name = ""
    """The attribute in which an entity repeats its labels."""
    key_name: str
    """The property that identifies a native node."""
    is_keyed = True
    """Whether claims have the property `key_name` too. If not, a claim's key is made from its content."""
    tenant_name = ""
    """The property that names a record's tenant, if the engine has tenants."""
    user: Shape | None = None
    """The shape of the engine's users, if they are its tenants. The first of its `text` is their name."""
    owning: tuple[str, ...] = ()
    """The types of link that lead from a user to what is that user's."""
    heir_name: str = ""
    """The property by which its own merge names, on the old entity, the one that took its place."""
    validity: tuple[str, ...] = ()
    """The properties by which the engine retires a claim."""
    united: tuple[str, ...] = ()
    """An entity's passages to which a merge adds those of the duplicate."""
    actions: Collection[str] = _DECISIONS
    cannot_add: str
    """Why only `actions` are offered, in words that follow "because"."""

    def why_not(self, action: str) -> str:
        if action in self.actions:
            return ""
        return f"{action} is not offered on a {self.name} memory, because {self.cannot_add}."

    def key_of(self, record: Record) -> str:
        """The key that follows from a native record's own content. Empty if it has none."""
        key = record.properties.get(self.key_name)
        return key if isinstance(key, str) else ""

    def start_of(self, key: str) -> str:
        """If `key_of` made the key up for a link with no id, the key of the entity where that link starts."""
        return ""

    def predicate(self, link: Properties) -> str:
        """What tells apart the links between two entities, when the engine's own merge copies them."""
        return ""

    @abstractmethod
    def project(self, record: Record) -> Values:
        """The canonical properties of the record's node. One that the engine retired has `superseded_at`."""

    def successors(self, retired: Sequence[Record], lookup: Lookup) -> Mapping[str, str]:
        """For claims that the engine retired, the key of the claim that took the place of each."""
        return {}

    def predecessors(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        """The claims that the engine may have retired for these. `successors` has the last word."""
        return iter(())

    def derived(self, records: Sequence[Record], name: str, lookup: Lookup) -> Iterator[tuple[Record, Value]]:
        """For records that have lost this required property, its value as far as the graph still tells it."""
        return iter(())

    def can_mark(self, claim: Record) -> bool:
        """Whether a mark on the claim reaches the agent. If not, the claim leaves the graph once retired."""
        return True

    @abstractmethod
    def express(self, record: Record, decision: Decision) -> Values:
        """The native properties that tell the agent of a decision. None removes one."""

    @abstractmethod
    def seen(self, record: Record, decision: Decision) -> str:
        """What the agent sees of a claim after `express`, in words that follow "still returns 2 claims"."""

    def sentences(self, claim: Record) -> list[str]:
        """The claim's words as passages would quote them."""
        return [as_text(self.project(claim).get("content"))]

    def own_places(self, record: Record) -> Iterator[PassageField]:
        """The passages that a record holds."""
        return iter(())

    def places(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[tuple[Record, PassageField]]:
        """The passages that the engine wrote from each claim, or read it from."""
        return iter(())

    def is_source_of(self, holder: Record, claim: Record) -> bool:
        """Whether a record that quotes the claim belongs to it, though the engine links them in no way."""
        return False

    def kin(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        """Other claims that probably state the same facts."""
        return iter(())
