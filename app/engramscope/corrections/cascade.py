"""Works out what follows automatically when a status changes."""

from collections.abc import Mapping

from engramscope.corrections import automatic
from engramscope.corrections.draft import Draft
from engramscope.corrections.forgetting import restore_text
from engramscope.corrections.grounds import Grounds, status_beneath
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.records import FALLEN_SUCCESSOR, Link, Node
from engramscope.memory.values import Typed, encode
from engramscope.memory.vocabulary import Cause, Family, LinkType, Resolution, Status


def due_resolution(draft: Draft, link: Link) -> Resolution:
    found = Resolution.of(link.properties)
    if found not in (Resolution.UNRESOLVED, Resolution.CLOSED):
        return found
    retired = any(draft.nodes[key].is_retired for key in (link.start, link.end))
    return Resolution.CLOSED if retired else Resolution.UNRESOLVED


class Cascade:
    """Collects the nodes and links that a step has touched, and brings them into line with the rules.

    Derived nodes wait until `finish`, so that retracting 10,000 claims under one Pattern works it out once.
    `tolerated` is the drift that an undo must leave as the original step found it.
    """

    def __init__(self, draft: Draft, at: Typed, tolerated: Mapping[str, str] | None = None) -> None:
        self._draft = draft
        self._grounds = Grounds(draft)
        self._at = at
        self._tolerated = tolerated or {}
        self._affected: dict[str, None] = {}
        self._walked_above: set[str] = set()
        self._links: set[int] = set()
        self._texts: set[str] = set()
        self._past: set[str] = set()

    def status_changed(self, key: str) -> None:
        node = self._draft.nodes[key]
        self._grounds.status_changed(key)
        claims = self._draft.starts(key, LinkType.SOURCED_FROM) if node.family is Family.SOURCE else []
        for claim in claims:
            self._affected[claim.key] = None
            if self._recompute(claim.key):
                self._mark_above(claim.key)
        self._affected[key] = None
        self._recompute(key)
        self._mark_above(key)
        self._recompute_succession([key, *(claim.key for claim in claims)])

    def text_changed(self, key: str) -> None:
        self._texts.add(key)

    def link_changed(self, slot: int) -> None:
        self._links.add(slot)

    def contradictions_changed(self, key: str) -> None:
        for slot, _ in self._draft.touching(key, LinkType.CONTRADICTS):
            self._links.add(slot)

    def grounds_moved(self, key: str) -> None:
        """Call this when a claim has taken over the sources and conclusions of other claims."""
        self._grounds.recount_around(key)
        self._walked_above.discard(key)
        self.status_changed(key)

    def catch_up(self, key: str) -> None:
        """Brings one node's status up to date, before an action looks at it."""
        if key in self._affected and key in self._draft.nodes:
            self._recompute(key)

    def finish(self, progress: Progress = silent) -> dict[str, str]:
        """Recomputes all that is left, and returns what had drifted from the rules before the step."""
        draft = self._draft
        keys = [key for key in self._affected if key in draft.nodes]
        derived = [key for key in keys if draft.nodes[key].family is Family.DERIVED]
        for batch in in_batches(derived, "Working out what follows", progress, 500):
            for key in batch:
                self._recompute(key)
        for key in {*keys, *self._texts, *self._past & draft.nodes.keys()}:
            was, node = draft.evidence.nodes.get(key), draft.nodes[key]
            # A claim that is merely past is told to the agent, unless it was withheld on request.
            is_hidden = node.is_retired if node.is_withheld else node.status.is_withdrawn
            if not is_hidden and was and (was.is_retired or not was.is_forgotten):
                restore_text(draft, key)
            if not was or was.is_retired != node.is_retired:
                self.contradictions_changed(key)
        for slot in self._links:
            self._recompute_link(slot)
        return self._drift()

    def _mark_above(self, key: str) -> None:
        waiting = [key]
        while waiting:
            lower = waiting.pop()
            if lower not in self._walked_above:
                self._walked_above.add(lower)
                for upper in self._draft.starts(lower, LinkType.DERIVED_FROM):
                    if upper.family is Family.DERIVED:
                        self._affected[upper.key] = None
                        waiting.append(upper.key)

    def _recompute(self, key: str) -> bool:
        node = self._draft.nodes[key]
        due = self._grounds.due_status(node)
        if due is node.status or self._tolerated.get(key) == _mismatch(node.status, due):
            return False
        if due is status_beneath(node):
            self._draft.set(key, automatic.own_status(node.properties))
        else:
            cause = Cause.CASCADE if node.family is Family.DERIVED else Cause.SOURCE
            self._draft.set(key, automatic.with_automatic_status(node.properties, due, cause))
        # What lies above a derived node goes by that node's own status alone.
        if node.family is not Family.DERIVED:
            self._grounds.status_changed(key)
        return True

    def _recompute_succession(self, keys: list[str]) -> None:
        """Makes a claim current while its successor is retracted, so that a forged update buries no truth."""
        seen, waiting = set(keys), list(keys)
        while waiting:
            node = self._draft.nodes[waiting.pop()]
            earlier = {claim.key for claim in self._draft.superseded_by(node.key)} - seen
            seen |= earlier
            waiting += earlier
            if node.successor:
                self._past.add(node.key)
                mismatch = _succession_mismatch(self._draft, node)
                if mismatch and self._tolerated.get(_succession_key(node)) != mismatch:
                    self._draft.set(node.key, {FALLEN_SUCCESSOR: _fallen_successor(self._draft, node)})

    def _recompute_link(self, slot: int) -> None:
        link = self._draft.links[slot]
        if not link or link.type is not LinkType.CONTRADICTS:
            return
        found, due = Resolution.of(link.properties), due_resolution(self._draft, link)
        if due is found or self._tolerated.get(encode(link.route)) == _link_mismatch(self._draft, link):
            return
        if due is Resolution.CLOSED:
            self._draft.set_link(slot, automatic.with_closing(link.properties, self._at))
        else:
            self._draft.set_link(slot, automatic.own_resolution(link.properties))

    def _drift(self) -> dict[str, str]:
        before = self._draft.as_found()
        grounds, drift = Grounds(before), {}
        for key in self._affected:
            if (node := before.nodes.get(key)) and (status := grounds.due_status(node)) is not node.status:
                drift[key] = _mismatch(node.status, status)
        for key in sorted(self._past & before.nodes.keys()):
            if mismatch := _succession_mismatch(before, before.nodes[key]):
                drift[_succession_key(before.nodes[key])] = mismatch
        for link in (before.links[slot] for slot in self._links):
            if link and link.type is LinkType.CONTRADICTS:
                found, due = Resolution.of(link.properties), due_resolution(before, link)
                if due is not found:
                    drift[encode(link.route)] = _link_mismatch(before, link)
        return drift


def _mismatch(found: Status | Resolution, due: Status | Resolution) -> str:
    return f"{found.name} for {due.name}".lower()


def _fallen_successor(draft: Draft, claim: Node) -> str | None:
    """Returns the successor's key if the successor is retracted, and so is every later claim in the chain."""
    seen, later = {claim.key}, claim
    while later.was_superseded and later.successor in draft.nodes and later.successor not in seen:
        later = draft.nodes[later.successor]
        seen.add(later.key)
        if not later.status.is_withdrawn:
            return None
    if later is claim:
        # Nothing is known of a successor that the engine has deleted.
        return claim.successor if claim.was_superseded and not claim.is_superseded else None
    return claim.successor


def is_buried(draft: Draft, claim: Node) -> bool:
    """Tells whether the claim is still superseded, though it ought to be current again."""
    return claim.is_superseded and _fallen_successor(draft, claim) is not None


def _succession_key(claim: Node) -> str:
    return encode([claim.key, "SUPERSEDED_BY", claim.successor])


def _succession_mismatch(draft: Draft, claim: Node) -> str:
    due = _fallen_successor(draft, claim)
    if claim.properties.get(FALLEN_SUCCESSOR) == due:
        return ""
    return "past for current" if due else "current for past"


def _link_mismatch(draft: Draft, link: Link) -> str:
    """Says how a link disobeys the rules, noting a forgotten end so that no undo reopens the link."""
    mismatch = _mismatch(Resolution.of(link.properties), due_resolution(draft, link))
    is_forgotten = any(draft.nodes[key].is_forgotten for key in (link.start, link.end))
    # Journal entries hold this spelling in their `drift`.
    return f"{mismatch}, withheld" if is_forgotten else mismatch
