"""Works out the status that a node's sources or base claims call for."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Flag, auto

from engramscope.corrections import automatic
from engramscope.corrections.draft import Draft
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType, Status

_RESTS_ON = {
    Family.CLAIM: (LinkType.SOURCED_FROM, Family.SOURCE),
    Family.DERIVED: (LinkType.DERIVED_FROM, Family.CLAIM),
}
_BEARS = {lower: (link_type, upper) for upper, (link_type, lower) in _RESTS_ON.items()}


def status_beneath(node: Node) -> Status:
    """Returns the status that the node would have without any automatic one."""
    if not automatic.automatic_cause(node.properties):
        return node.status
    return Status.of(automatic.own_status(node.properties)["status"], node.family)


@dataclass(slots=True)
class _Tally:
    """Sorts the sources, claims and derived nodes that one node rests on directly."""

    sound: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)
    derived: list[str] = field(default_factory=list)

    def count(self, lower: Node) -> None:
        is_doubted = lower.status > (Status.CONTESTED if lower.family is Family.SOURCE else Status.ACTIVE)
        (self.doubted if is_doubted else self.sound).add(lower.key)
        (self.sound if is_doubted else self.doubted).discard(lower.key)


class _Below(Flag):
    """Says what a derived node rests on, at any depth."""

    SOUND_CLAIM = auto()
    DOUBTED_CLAIM = auto()
    DOUBTED_CONCLUSION = auto()


class Grounds:
    """Works out due statuses. It keeps tallies, so that 10,000 grounds are not counted again for each."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._tallies: dict[str, _Tally] = {}
        self._below: dict[str, _Below] = {}
        """Whenever this holds a derived node, it also holds all the derived nodes under it."""

    def status_changed(self, key: str) -> None:
        lower = self._draft.nodes[key]
        if bearing := _BEARS.get(lower.family):
            link_type, family = bearing
            for upper in self._draft.starts(key, link_type):
                if upper.key in self._tallies and upper.family is family:
                    self._tallies[upper.key].count(lower)
        self._forget_above(key)

    def recount_around(self, key: str) -> None:
        for upper in (key, *(node.key for node in self._draft.starts(key, LinkType.DERIVED_FROM))):
            self._tallies.pop(upper, None)

    def _forget_above(self, key: str) -> None:
        waiting = [key]
        while waiting and self._below:
            for upper in self._draft.starts(waiting.pop(), LinkType.DERIVED_FROM):
                if self._below.pop(upper.key, None) is not None:
                    waiting.append(upper.key)

    def due_status(self, node: Node) -> Status:
        """Returns the worse of the node's own status and the one that its grounds call for."""
        own, family = status_beneath(node), node.family
        if family is Family.DERIVED:
            return max(own, self._from_base_claims(node))
        if family is Family.CLAIM and not own.is_withdrawn:
            tally = self._tally(node)
            return Status.RETRACTED if tally.doubted and not tally.sound else own
        return own

    def _from_base_claims(self, node: Node) -> Status:
        if node.key not in self._below:
            self._look_below(node.key)
        below = self._below[node.key]
        if _Below.DOUBTED_CLAIM in below and _Below.SOUND_CLAIM not in below:
            return Status.DISSOLVED
        return Status.CONTESTED if below & ~_Below.SOUND_CLAIM else Status.ACTIVE

    def _look_below(self, top: str) -> None:
        """Walks down once and passes the findings upwards, so that Rules over one Concept share a walk."""
        below, nodes = self._below, self._draft.nodes
        uppers: defaultdict[str, list[str]] = defaultdict(list)
        below[top], waiting = _Below(0), [top]
        while waiting:
            key = waiting.pop()
            tally = self._tally(nodes[key])
            if tally.sound:
                below[key] |= _Below.SOUND_CLAIM
            if tally.doubted:
                below[key] |= _Below.DOUBTED_CLAIM
            for lower in tally.derived:
                uppers[lower].append(key)
                # Only its own status counts. An automatic one follows from the same claims, and in a cycle
                # it would keep itself alive.
                if status_beneath(nodes[lower]) is not Status.ACTIVE:
                    below[key] |= _Below.DOUBTED_CONCLUSION
                if lower not in below:
                    below[lower] = _Below(0)
                    waiting.append(lower)
        waiting = list(uppers)
        while waiting:
            lower = waiting.pop()
            for upper in uppers.get(lower, ()):
                if below[lower] & ~below[upper]:
                    below[upper] |= below[lower]
                    waiting.append(upper)

    def _tally(self, node: Node) -> _Tally:
        if node.key not in self._tallies:
            tally = self._tallies[node.key] = _Tally()
            link_type, lower_family = _RESTS_ON[node.family]
            for lower in self._draft.ends(node.key, link_type):
                if lower.family is lower_family:
                    tally.count(lower)
                elif lower.family is Family.DERIVED:
                    tally.derived.append(lower.key)
        return self._tallies[node.key]
