"""The status that a node's sources or base claims call for."""

from dataclasses import dataclass, field

from engramscope.corrections import automatic
from engramscope.corrections.draft import Draft
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType, Status

_RESTS_ON = {
    Family.CLAIM: (LinkType.SOURCED_FROM, Family.SOURCE),
    Family.DERIVED: (LinkType.DERIVED_FROM, Family.CLAIM),
}


def status_beneath(node: Node) -> Status:
    """The node's status with any automatic one lifted."""
    return Status.of(automatic.own_status(node.properties)["status"], node.family)


@dataclass
class _Tally:
    """What lies directly under one node."""

    sound: set[str] = field(default_factory=set)
    doubted: set[str] = field(default_factory=set)
    derived: list[str] = field(default_factory=list)

    def count(self, lower: Node) -> None:
        is_doubted = lower.status > (Status.CONTESTED if lower.family is Family.SOURCE else Status.ACTIVE)
        (self.doubted if is_doubted else self.sound).add(lower.key)
        (self.sound if is_doubted else self.doubted).discard(lower.key)


class Grounds:
    """Keeps its tallies current, so that a node with 10,000 grounds is not counted again for each of them."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._tallies: dict[str, _Tally] = {}

    def status_changed(self, key: str) -> None:
        lower = self._draft.nodes[key]
        for family, (link_type, lower_family) in _RESTS_ON.items():
            for upper in self._draft.starts(key, link_type) if lower.family is lower_family else ():
                if upper.key in self._tallies and upper.family is family:
                    self._tallies[upper.key].count(lower)

    def due_status(self, node: Node) -> Status:
        """The worse of the node's own status and the one that its grounds call for."""
        own = status_beneath(node)
        if node.family is Family.DERIVED:
            return max(own, self._from_base_claims(node))
        if node.family is Family.CLAIM and (tally := self._tally(node)).doubted and not tally.sound:
            return max(own, Status.RETRACTED)
        return own

    def _from_base_claims(self, node: Node) -> Status:
        seen, waiting = {node.key}, [node]
        sound = doubted = doubted_below = False
        while waiting and not (sound and doubted):
            tally = self._tally(waiting.pop())
            sound |= bool(tally.sound)
            doubted |= bool(tally.doubted)
            for lower in (self._draft.nodes[key] for key in tally.derived if key not in seen):
                seen.add(lower.key)
                waiting.append(lower)
                # Only its own status: an automatic one follows from the same claims, and in a cycle
                # it would keep itself alive.
                doubted_below |= status_beneath(lower) is not Status.ACTIVE
        if doubted and not sound:
            return Status.DISSOLVED
        return Status.CONTESTED if doubted or doubted_below else Status.ACTIVE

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
