"""Looks up what the standing corrections have made of a file's claims and subjects."""

from collections import defaultdict
from collections.abc import Collection

from engramscope.engines.protocol import MemoryReader
from engramscope.memory.records import Node
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.operations.earlier_imports import Removals
from engramscope.operations.load import read_links, read_nodes
from engramscope.operations.undo import changes_of, standing_corrections


class Decisions:
    """Reads, in one go, the nodes behind the ids of a file's lines, and the nodes that corrections added."""

    def __init__(self, reader: MemoryReader, ids: Collection[str]) -> None:
        self._made: dict[str, str] = {}
        """Maps each node that a correction added to the claim that it replaces, or to ""."""
        for entry in standing_corrections(reader):
            for change in changes_of(reader, entry).nodes:
                if change.before is None and change.after:
                    self._made[change.key] = as_text(change.after.get("replaces"))
        self._replacement = {old: new for new, old in self._made.items() if old}
        self._ids, keys, removals = set(ids), {*ids, *self._made}, Removals(reader)
        self.nodes = read_nodes(reader, keys)
        removals.ask_about(keys - self.nodes.keys())
        self._heirs = {key: removals.heirs(key) for key in keys - self.nodes.keys()}
        self.nodes |= read_nodes(reader, set[str]().union(*self._heirs.values()))
        claims = {key for key, node in self.nodes.items() if node.family is Family.CLAIM}
        links = read_links(reader, claims, *SUBJECT_LINKS)
        self.nodes |= read_nodes(reader, {key for link in links for key in (link.start, link.end)} - claims)
        self._subjects: defaultdict[str, list[str]] = defaultdict(list)
        for link in sorted(links, key=lambda link: link.type is not LinkType.CONCERNS):
            claim = link.start if link.start in claims else link.end
            self._subjects[claim].append(link.other_end(claim))

    @property
    def knows_the_file(self) -> bool:
        return any(key in self.nodes or self._heirs[key] for key in self._ids)

    def heirs(self, key: str) -> list[Node]:
        """Returns the node itself, or those that it was merged or split into, if the memory knows any."""
        keys = [key] if key in self.nodes else self._heirs.get(key, ())
        return sorted((self.nodes[each] for each in keys), key=lambda node: node.text)

    def outcome(self, key: str) -> Node | None:
        """Follows merges and replacements to the claim that stands for this one. It may be retired."""
        seen = {key}
        while claim := next(iter(self.heirs(key)), None):
            key = self._replacement.get(claim.key, claim.key)
            if not claim.is_retired or key == claim.key or key in seen:
                break
            seen.add(key)
        return claim

    def subjects(self, claim: Node) -> list[Node]:
        return [self.nodes[key] for key in self._subjects[claim.key]]

    def is_made(self, node: Node) -> bool:
        return node.key in self._made

    def additions(self) -> list[Node]:
        """Lists the added entities and current claims, except those that replace a claim of another file."""
        found = []
        for key in self._made:
            first = key
            while self._made.get(first):
                first = self._made[first]
            node = self.nodes.get(key)
            is_for_this_file = first in self._made or first in self._ids
            if node and is_for_this_file and not node.is_retired:
                found.append(node)
        return [node for node in found if node.family in (Family.CLAIM, Family.ENTITY)]
