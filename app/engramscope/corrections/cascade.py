"""What follows automatically when a status changes."""

from collections.abc import Mapping

from engramscope.corrections import automatic
from engramscope.corrections.draft import Draft
from engramscope.corrections.grounds import Grounds, status_beneath
from engramscope.corrections.withholding import restore_text
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.records import Link
from engramscope.memory.values import Typed, encode
from engramscope.memory.vocabulary import Cause, Family, LinkType, Resolution, Status


def due_resolution(draft: Draft, link: Link) -> Resolution:
    found = Resolution.of(link.properties)
    if found not in (Resolution.UNRESOLVED, Resolution.CLOSED):
        return found
    retired = any(draft.nodes[key].is_retired for key in (link.start, link.end))
    return Resolution.CLOSED if retired else Resolution.UNRESOLVED


class Cascade:
    """Collects what a step has stirred, and brings it into line with the rules.

    Derived nodes wait until `finish`, so that retracting 10,000 claims under one Pattern works it out once.
    """

    def __init__(self, draft: Draft, at: Typed, tolerated: Mapping[str, str] | None = None) -> None:
        self._draft = draft
        self._grounds = Grounds(draft)
        self._at = at
        self._tolerated = tolerated or {}
        self._stirred: dict[str, None] = {}
        self._walked_above: set[str] = set()
        self._links: set[int] = set()
        self._texts: set[str] = set()

    def status_changed(self, key: str) -> None:
        node = self._draft.nodes[key]
        self._grounds.status_changed(key)
        claims = self._draft.starts(key, LinkType.SOURCED_FROM) if node.family is Family.SOURCE else []
        for claim in claims:
            self._stirred[claim.key] = None
            if self._settle(claim.key):
                self._stir_above(claim.key)
        self._stirred[key] = None
        self._settle(key)
        self._stir_above(key)

    def text_changed(self, key: str) -> None:
        self._texts.add(key)

    def link_changed(self, slot: int) -> None:
        self._links.add(slot)

    def contradictions_changed(self, key: str) -> None:
        for slot, _ in self._draft.touching(key, LinkType.CONTRADICTS):
            self._links.add(slot)

    def grounds_moved(self, key: str) -> None:
        """The claim has gained sources, and conclusions that rested on other claims."""
        self._grounds.recount_around(key)
        self._walked_above.discard(key)
        self.status_changed(key)

    def catch_up(self, key: str) -> None:
        """Make one node's status current, before an action looks at it."""
        if key in self._stirred and key in self._draft.nodes:
            self._settle(key)

    def finish(self, progress: Progress = silent) -> dict[str, str]:
        """Settle all that is left, and return what had already drifted from the rules before the step."""
        draft = self._draft
        keys = [key for key in self._stirred if key in draft.nodes]
        derived = [key for key in keys if draft.nodes[key].family is Family.DERIVED]
        for batch in in_batches(derived, "Working out what follows", progress, 500):
            for key in batch:
                self._settle(key)
        for key in {*keys, *self._texts}:
            was, node = draft.evidence.nodes.get(key), draft.nodes[key]
            if not node.is_retired and was and (was.is_retired or not was.is_withheld):
                restore_text(draft, key)
            if not was or was.is_retired != node.is_retired:
                self.contradictions_changed(key)
        for slot in self._links:
            self._settle_link(slot)
        return self._drift()

    def _stir_above(self, key: str) -> None:
        waiting = [key]
        while waiting:
            lower = waiting.pop()
            if lower not in self._walked_above:
                self._walked_above.add(lower)
                for upper in self._draft.starts(lower, LinkType.DERIVED_FROM):
                    if upper.family is Family.DERIVED:
                        self._stirred[upper.key] = None
                        waiting.append(upper.key)

    def _settle(self, key: str) -> bool:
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

    def _settle_link(self, slot: int) -> None:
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
        for key in self._stirred:
            if (node := before.nodes.get(key)) and (status := grounds.due_status(node)) is not node.status:
                drift[key] = _mismatch(node.status, status)
        for link in (before.links[slot] for slot in self._links):
            if link and link.type is LinkType.CONTRADICTS:
                found, due = Resolution.of(link.properties), due_resolution(before, link)
                if due is not found:
                    drift[encode(link.route)] = _link_mismatch(before, link)
        return drift


def _mismatch(found: Status | Resolution, due: Status | Resolution) -> str:
    return f"{found.name} for {due.name}".lower()


def _link_mismatch(draft: Draft, link: Link) -> str:
    """So that no undo reopens a link beside text that has been withheld since."""
    mismatch = _mismatch(Resolution.of(link.properties), due_resolution(draft, link))
    is_withheld = any(draft.nodes[key].is_withheld for key in (link.start, link.end))
    return f"{mismatch}, withheld" if is_withheld else mismatch
