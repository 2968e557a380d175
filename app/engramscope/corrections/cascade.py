"""What follows automatically when a status changes."""

from collections.abc import Mapping

from engramscope.corrections import automatic
from engramscope.corrections.draft import Draft
from engramscope.corrections.withholding import restore_text
from engramscope.memory.records import Link, Node
from engramscope.memory.values import Typed, encode
from engramscope.memory.vocabulary import Cause, Family, LinkType, Resolution, Status


def due_status(draft: Draft, node: Node) -> Status:
    """The worse of the node's own status and the one that its grounds call for."""
    own = _own_status(node)
    if node.family is Family.DERIVED:
        return max(own, _from_base_claims(draft, node))
    if node.family is Family.CLAIM:
        sources = [end for end in draft.ends(node.key, LinkType.SOURCED_FROM) if end.family is Family.SOURCE]
        if sources and all(source.status.is_withdrawn for source in sources):
            return max(own, Status.RETRACTED)
    return own


def _own_status(node: Node) -> Status:
    return Status.of(automatic.own_status(node.properties)["status"], node.family)


def _from_base_claims(draft: Draft, node: Node) -> Status:
    seen, waiting = {node.key}, [node]
    sound = doubted = doubted_below = False
    while waiting:
        for lower in draft.ends(waiting.pop().key, LinkType.DERIVED_FROM):
            if lower.key in seen:
                continue
            seen.add(lower.key)
            if lower.family is Family.CLAIM:
                sound |= lower.status is Status.ACTIVE
                doubted |= lower.status is not Status.ACTIVE
            elif lower.family is Family.DERIVED:
                # Only its own status: an automatic one follows from the same claims, and in a cycle
                # it would keep itself alive.
                doubted_below |= _own_status(lower) is not Status.ACTIVE
                waiting.append(lower)
        if sound and doubted:
            break
    if doubted and not sound:
        return Status.DISSOLVED
    return Status.CONTESTED if doubted or doubted_below else Status.ACTIVE


def due_resolution(draft: Draft, link: Link) -> Resolution:
    found = Resolution.of(link.properties)
    if found not in (Resolution.UNRESOLVED, Resolution.CLOSED):
        return found
    retracted = any(draft.nodes[key].status.is_withdrawn for key in (link.start, link.end))
    return Resolution.CLOSED if retracted else Resolution.UNRESOLVED


class Cascade:
    """Collects what a step has stirred, and brings it into line with the rules.

    Derived nodes wait until `finish`, so that retracting 10,000 claims under one Pattern works it out once.
    """

    def __init__(self, draft: Draft, at: Typed, tolerated: Mapping[str, str] | None = None) -> None:
        self._draft = draft
        self._at = at
        self._tolerated = tolerated or {}
        self._stirred: dict[str, None] = {}
        self._walked_above: set[str] = set()
        self._links: set[int] = set()

    def status_changed(self, key: str) -> None:
        node = self._draft.nodes[key]
        claims = self._draft.starts(key, LinkType.SOURCED_FROM) if node.family is Family.SOURCE else []
        for claim in claims:
            self._stirred[claim.key] = None
            if self._settle(claim.key):
                self._stir_above(claim.key)
        self._stirred[key] = None
        self._settle(key)
        self._stir_above(key)

    def link_changed(self, slot: int) -> None:
        self._links.add(slot)

    def catch_up(self, key: str) -> None:
        """Make one node's status current, before an action looks at it."""
        if key in self._stirred and key in self._draft.nodes:
            self._settle(key)

    def finish(self) -> dict[str, str]:
        """Settle all that is left, and return what had already drifted from the rules before the step."""
        draft = self._draft
        keys = [key for key in self._stirred if key in draft.nodes]
        for key in keys:
            if draft.nodes[key].family is Family.DERIVED:
                self._settle(key)
        for key in keys:
            was, node = draft.evidence.nodes.get(key), draft.nodes[key]
            if not node.status.is_withdrawn and was and (was.status.is_withdrawn or not was.is_withheld):
                restore_text(draft, key)
            if not was or was.status.is_withdrawn != node.status.is_withdrawn:
                self._links.update(slot for slot, _ in draft.touching(key, LinkType.CONTRADICTS))
        for slot in self._links:
            self._settle_link(slot)
        return self._drift()

    def _stir_above(self, key: str) -> None:
        waiting = [key]
        while waiting:
            lower = waiting.pop()
            if lower not in self._walked_above:
                self._walked_above.add(lower)
                above = self._draft.starts(lower, LinkType.DERIVED_FROM)
                derived = [node.key for node in above if node.family is Family.DERIVED]
                self._stirred.update(dict.fromkeys(derived))
                waiting += derived

    def _settle(self, key: str) -> bool:
        node = self._draft.nodes[key]
        due = due_status(self._draft, node)
        if self._tolerated.get(key) == _mismatch(node.status, due):
            return False
        if due is not _own_status(node):
            cause = Cause.CASCADE if node.family is Family.DERIVED else Cause.SOURCE
            if due is not node.status:
                self._draft.set(key, automatic.with_automatic_status(node.properties, due, cause))
        elif due is not node.status:
            self._draft.set(key, automatic.own_status(node.properties))
        return due is not node.status

    def _settle_link(self, slot: int) -> None:
        link = self._draft.links[slot]
        if not link or link.type is not LinkType.CONTRADICTS:
            return
        found, due = Resolution.of(link.properties), due_resolution(self._draft, link)
        if due is found or self._tolerated.get(encode(link.route)) == _mismatch(found, due):
            return
        if due is Resolution.CLOSED:
            self._draft.set_link(slot, automatic.with_closing(link.properties, self._at))
        else:
            self._draft.set_link(slot, automatic.own_resolution(link.properties))

    def _drift(self) -> dict[str, str]:
        before = Draft(self._draft.evidence)
        drift = {}
        for key in self._stirred:
            if (node := before.nodes.get(key)) and (status := due_status(before, node)) is not node.status:
                drift[key] = _mismatch(node.status, status)
        for link in (before.links[slot] for slot in self._links if slot < len(before.links)):
            if link and link.type is LinkType.CONTRADICTS:
                found, due = Resolution.of(link.properties), due_resolution(before, link)
                if due is not found:
                    drift[encode(link.route)] = _mismatch(found, due)
        return drift


def _mismatch(found: Status | Resolution, due: Status | Resolution) -> str:
    return f"{found.name} for {due.name}".lower()
