"""A working copy of the evidence, which actions edit and from which the changes are read off."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from itertools import zip_longest

from engramscope.corrections.automatic import STATUS_PROPERTIES, TEXT_PROPERTIES, Values
from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.corrections.evidence import Evidence
from engramscope.memory.records import FALLEN_SUCCESSOR, Link, Node, updated
from engramscope.memory.values import new_values, same
from engramscope.memory.vocabulary import LinkType

_Slots = defaultdict[str, list[int]]
"""Holds the slots of the links of one type, by the key of one end."""


class Draft:
    """Links are known here by their slot in `links`; a removed link leaves None behind."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.nodes = dict(evidence.nodes)
        self.links: list[Link | None] = []
        self._out: list[_Slots] = [defaultdict(list) for _ in LinkType]
        self._in: list[_Slots] = [defaultdict(list) for _ in LinkType]
        self._superseded: defaultdict[str, list[str]] = defaultdict(list)
        for key, node in self.nodes.items():
            self._note_successor(key, node.properties)
        for link in evidence.links:
            self.add_link(link)

    def as_found(self) -> "Draft":
        """Returns a read-only draft without the edits. It shares the indexes, which only ever grow."""
        found = copy(self)
        added = len(self.links) - len(self.evidence.links)
        found.nodes, found.links = dict(self.evidence.nodes), [*self.evidence.links, *[None] * added]
        return found

    def set(self, key: str, values: Values) -> None:
        node = self.nodes[key]
        self.nodes[key] = Node(key, node.labels, updated(node.properties, values))
        self._note_successor(key, values)

    def _note_successor(self, key: str, values: Values) -> None:
        if later := values.get("superseded_by") or values.get(FALLEN_SUCCESSOR):
            self._superseded[str(later)].append(key)

    def superseded_by(self, later: str) -> list[Node]:
        """Finds the claims that `later` superseded, even those that are current again as it is retracted."""
        past = (
            self.nodes[key] for key in dict.fromkeys(self._superseded.get(later, ())) if key in self.nodes
        )
        return [node for node in past if node.successor == later]

    def relabel(self, key: str, labels: frozenset[str]) -> None:
        self.nodes[key] = replace(self.nodes[key], labels=labels)

    def add_node(self, node: Node) -> None:
        self.nodes[node.key] = node

    def remove_node(self, key: str) -> None:
        del self.nodes[key]

    def add_link(self, link: Link) -> int:
        slot, type_ = len(self.links), LinkType.of(link.label)
        self.links.append(link)
        self._out[type_][link.start].append(slot)
        self._in[type_][link.end].append(slot)
        return slot

    def set_link(self, slot: int, values: Values) -> None:
        if link := self.links[slot]:
            self.links[slot] = replace(link, properties=updated(link.properties, values))

    def remove_link(self, slot: int) -> None:
        self.links[slot] = None

    def touching(self, key: str, *types: LinkType) -> list[tuple[int, Link]]:
        """Returns the node's links of these types, or of any if none is given, each with its slot."""
        slots: list[int] = []
        for type_ in types or LinkType:
            slots += self._out[type_].get(key, ())
            slots += self._in[type_].get(key, ())
        return [(slot, link) for slot in sorted(set(slots)) if (link := self.links[slot])] if slots else []

    def between(self, first: str, second: str, type_: LinkType) -> list[tuple[int, Link]]:
        def degree(key: str) -> int:
            return sum(len(side[type_].get(key, ())) for side in (self._out, self._in))

        near, far = sorted((first, second), key=degree)
        return [(slot, link) for slot, link in self.touching(near, type_) if link.other_end(near) == far]

    def ends(self, key: str, type_: LinkType) -> list[Node]:
        slots = self._out[type_].get(key)
        return [self.nodes[link.end] for slot in slots if (link := self.links[slot])] if slots else []

    def starts(self, key: str, type_: LinkType) -> list[Node]:
        slots = self._in[type_].get(key)
        return [self.nodes[link.start] for slot in slots if (link := self.links[slot])] if slots else []

    def outcome(self) -> Evidence:
        """Returns the evidence as it will be once the changes are written."""
        return replace(self.evidence, nodes=self.nodes, links=[link for link in self.links if link])

    def changes(self, drift: Mapping[str, str]) -> Changes:
        return Changes(list(self._node_changes()), list(self._link_changes()), drift)

    def _node_changes(self) -> Iterator[NodeChange]:
        for key, old in self.evidence.nodes.items():
            new = self.nodes.get(key)
            if new is None:
                yield NodeChange(key, old.labels, None, old.properties, None)
            elif new is not old and (change := _difference(old, new)):
                yield change
        for key, new in self.nodes.items():
            if key not in self.evidence.nodes:
                yield NodeChange(key, None, new.labels, None, new.properties)

    def _link_changes(self) -> Iterator[LinkChange]:
        for old, new in zip_longest(self.evidence.links, self.links):
            if new is not old and (link := old or new):
                before, after = (side.properties if side else None for side in (old, new))
                if not same(before, after):
                    yield LinkChange(link.start, link.label, link.end, before, after)


def _difference(old: Node, new: Node) -> NodeChange | None:
    before, after = old.properties, new.properties
    names = set(new_values(before, after))
    if not names and old.labels == new.labels:
        return None
    # These only make sense together, so an undo has to see all of them.
    for group in (STATUS_PROPERTIES, TEXT_PROPERTIES):
        if not names.isdisjoint(group):
            names.update(group)
    in_order = sorted(names)
    return NodeChange(
        old.key,
        old.labels,
        new.labels,
        {name: before[name] for name in in_order if name in before},
        {name: after[name] for name in in_order if name in after},
    )
