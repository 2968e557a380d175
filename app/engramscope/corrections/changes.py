"""What a step writes, as values before and after. The preview, the write and the journal all share it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from uuid import uuid4

from engramscope.corrections.evidence import Evidence
from engramscope.corrections.forecast import Forecast
from engramscope.memory.own_records import RECORD_KEY_PREFIX, record_key
from engramscope.memory.records import FALLEN_SUCCESSOR, Link, Node
from engramscope.memory.values import Properties, decode, encode, has_vector

_GROWING_LISTS = ("annotations", "earlier_contest_reasons")
"""Any agent may add to these. Recording all of one with each addition would take quadratic space."""


@dataclass(frozen=True, slots=True)
class NodeChange:
    """Holds the changed properties before and after. One that is absent on a side was not stored there.

    A side is None where the node did not exist, and the other then holds every property.
    """

    key: str
    labels_before: frozenset[str] | None
    labels_after: frozenset[str] | None
    before: Properties | None
    after: Properties | None
    excerpts: Sequence[str] = ()
    """For these lists, each side has only the items that the other lacks. Only the journal has any."""

    def excerpted(self) -> "NodeChange":
        """Returns the change as the journal keeps it, with only the differing items of lists that grow."""
        before, after, excerpts = self.before or {}, self.after or {}, list(self.excerpts)
        for name in _GROWING_LISTS:
            old, new = before.get(name), after.get(name)
            if name not in excerpts and isinstance(old, list) and isinstance(new, list) and old and new:
                before = {**before, name: list((Counter(old) - Counter(new)).elements())}
                after = {**after, name: list((Counter(new) - Counter(old)).elements())}
                excerpts.append(name)
        return replace(self, before=before, after=after, excerpts=tuple(excerpts)) if excerpts else self

    @property
    def names(self) -> set[str]:
        return {*(self.before or ()), *(self.after or ())}

    @property
    def node(self) -> Node:
        """Returns the created or deleted node. An edited node has only the properties that change."""
        labels = self.labels_after or self.labels_before or frozenset()
        return Node(self.key, labels, self.after or self.before or {})

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.key,
            "labels_before": None if self.labels_before is None else sorted(self.labels_before),
            "labels_after": None if self.labels_after is None else sorted(self.labels_after),
            "before": self.before,
            "after": self.after,
            **({"excerpts": list(self.excerpts)} if self.excerpts else {}),
        }

    @staticmethod
    def from_json(found: Mapping[str, Any]) -> "NodeChange":
        sides = found["labels_before"], found["labels_after"]
        old, new = (None if labels is None else frozenset(labels) for labels in sides)
        return NodeChange(found["id"], old, new, found["before"], found["after"], found.get("excerpts", ()))


@dataclass(frozen=True, slots=True)
class LinkChange:
    """Holds all of one link's properties before and after. A side is None where the link did not exist."""

    start: str
    label: str
    end: str
    before: Properties | None
    after: Properties | None

    @property
    def route(self) -> tuple[str, str, str]:
        return self.start, self.label, self.end

    @property
    def link_before(self) -> Link | None:
        return None if self.before is None else Link(self.start, self.label, self.end, self.before)

    @property
    def link_after(self) -> Link | None:
        return None if self.after is None else Link(self.start, self.label, self.end, self.after)

    def as_json(self) -> dict[str, Any]:
        ends = {"start": self.start, "label": self.label, "end": self.end}
        return {**ends, "before": self.before, "after": self.after}


def tenant_key(tenant: str | None) -> str:
    """Returns the key that a tenant's entries are filed under, which gives it a history of its own."""
    return record_key("tenant", tenant) if tenant is not None else record_key("tenants", "all")


RETIRES_AGAIN = record_key("retirements", "again")
"""An entry is also filed under this key if it has any `retired_again`, so that those are quick to find."""


class NativeChanges(NamedTuple):
    """Holds what a step wrote to the graph of an engine other than EngraMCP."""

    engine: str
    tenants: Sequence[str]
    edits: "Changes"
    twins: Sequence[str] = ()
    """These are the types of the deleted links whose identical twin remains, as after a merge of entities."""


@dataclass(frozen=True)
class Changes:
    nodes: Sequence[NodeChange] = ()
    links: Sequence[LinkChange] = ()
    drift: Mapping[str, str] = field(default_factory=dict)
    """This says what disobeyed the cascade before the step, and what was due. An undo restores it."""
    native: NativeChanges | None = None
    """The changes to another engine's graph are known only once the step is written."""

    def __bool__(self) -> bool:
        return bool(self.nodes or self.links)

    @property
    def format(self) -> int:
        """Returns the oldest journal format that can hold these changes."""
        changes: list[NodeChange | LinkChange] = [*self.nodes, *self.links]
        sides = (side for change in changes for side in (change.before, change.after))
        if any(map(has_vector, sides)) or (self.native and self.native.edits.format == 3):
            return 3
        is_new = any(
            node.key.startswith(RECORD_KEY_PREFIX) or node.excerpted().excerpts for node in self.nodes
        )
        return 2 if is_new or self.native else 1

    @property
    def keys(self) -> list[str]:
        """Lists every node that changes, or that gains, loses or changes a link."""
        ends = (key for link in self.links for key in (link.start, link.end))
        return list(dict.fromkeys([*(node.key for node in self.nodes), *ends]))

    @property
    def links_before(self) -> list[Link]:
        return [link for change in self.links if (link := change.link_before)]

    @property
    def retired_again(self) -> list[str]:
        """Lists the claims that are superseded again, after being reinstated or outliving their successor."""
        return [
            node.key
            for node in self.nodes
            if "retired_by" in (node.after or ()) or FALLEN_SUCCESSOR in (node.before or ())
        ]

    @property
    def journal_keys(self) -> list[str]:
        """Lists the keys to file the entry under: its nodes and, on another engine's graph, its tenants."""
        if self.native is None:
            return self.keys
        tenants = [tenant_key(tenant) for tenant in self.native.tenants]
        return self.keys + (tenants or [tenant_key(None)]) + ([RETIRES_AGAIN] if self.retired_again else [])

    def as_json(self) -> dict[str, Any]:
        native = self.native and {**self.native._asdict(), "edits": self.native.edits.as_json()}
        return {
            "nodes": [node.excerpted().as_json() for node in self.nodes],
            "links": [link.as_json() for link in self.links],
            "drift": [list(pair) for pair in self.drift.items()],
            **({"native": native} if native else {}),
        }

    def as_body(self) -> str:
        return encode(self.as_json())

    @staticmethod
    def from_body(body: str) -> "Changes":
        return Changes.from_json(decode(body))

    @staticmethod
    def from_json(found: Mapping[str, Any]) -> "Changes":
        nodes = [NodeChange.from_json(node) for node in found["nodes"]]
        if native := found.get("native"):
            native = NativeChanges(**{**native, "edits": Changes.from_json(native["edits"])})
        return Changes(nodes, [LinkChange(**link) for link in found["links"]], dict(found["drift"]), native)


@dataclass(frozen=True)
class ChangeSet:
    """One step, ready to write: what changes, who changes it and why, and the evidence it was planned from.

    The commit reads that evidence again under lock, and refuses the step if it differs. So the analyst
    gets what the preview showed, or nothing.
    """

    changes: Changes
    evidence: Evidence
    author: str
    action: str
    summary: str
    reason: str
    step: int | None = None
    """An undo or a redo has the sequence number of the original step here."""
    forecast: Forecast = field(default_factory=Forecast)
    """The commit refuses the step if the agent would be left seeing more than this says."""
    erasures: int | None = None
    """This counts the erasures before the step was planned. After another, it could bring words back."""
    id: str = field(default_factory=lambda: uuid4().hex)
    """This becomes the journal entry's id, which is how a step is never applied twice."""
