"""Tells who owns each record, in an engine whose users own some records and share the rest."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from engramscope.engines.keys import native_keys
from engramscope.engines.projection.engine import ProjectedEngine, Record
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import LinkType
from engramscope.stores.protocol import Handle, Reader
from engramscope.stores.selection import Selection


class Users:
    def __init__(self, native: Reader, engine: ProjectedEngine, tenant: str | None) -> None:
        self._native, self._engine, self._tenant = native, engine, tenant
        self._owners: dict[Handle, tuple[str, ...]] = {}

    @cached_property
    def names(self) -> dict[Handle, str]:
        if (shape := self._engine.user) is None:
            return {}
        users = self._native.select_nodes(Selection(shape.label, shape.text))
        return {user.handle: as_text(user.properties.get(shape.text[0])) for user in users}

    @property
    def are_several(self) -> bool:
        """With only one user nothing counts as owned, since there is nobody to keep it from."""
        return len(self.names) > 1

    def owning(self, handles: Collection[Handle]) -> Mapping[Handle, tuple[str, ...]]:
        """Maps each of these nodes to the users from whom the engine's `owning` links lead to it."""
        owners = self._owners
        if unknown := {handle for handle in handles if handle not in owners}:
            owners.update((each, (self.names[each],) if each in self.names else ()) for each in unknown)
            links = self._native.links(unknown, "in", self._engine.owning, names=())
            self.owning({link.start for link in links})
            for link in links:
                owners[link.end] = tuple(sorted({*owners[link.end], *owners[link.start]}))
        return owners

    @cached_property
    def by_key(self) -> Mapping[str, tuple[str, ...]]:
        """Maps the key of each node that users link to directly, even an emptied one, to those users."""
        links = self._native.links(self.names.keys(), "out", self._engine.owning, names=())
        keys = native_keys(self._native, self._engine.key_name, {link.end for link in links})
        found = defaultdict(set)
        for link in links:
            found[keys[link.end]].add(self.names[link.start])
        return {key: tuple(sorted(names)) for key, names in found.items()}

    def shows(self, record: Record) -> bool:
        return self._tenant is None or not record.users or self._tenant in record.users

    def affected(self, record: Record) -> tuple[str, ...]:
        """Returns the users for whom a correction of the record is made, or none if all share it."""
        return (self._tenant,) if self._tenant in record.users and self._tenant is not None else record.users

    def others_words(self, record: Record) -> list[str]:
        """Returns the words that a shared claim quotes from a conversation that is not the chosen user's."""
        if self._tenant is None or not record.shape.quoted or not self.are_several:
            return []
        names = [each.name for each in record.shape.references if each.link is LinkType.SOURCED_FROM]
        sources = {key for name in names for key in as_list(record.properties.get(name))}
        quotations = as_list(record.properties.get(record.shape.quoted))
        return [] if sources <= self._tenants_keys else list(filter(None, map(str, quotations)))

    @cached_property
    def _tenants_keys(self) -> set[str]:
        found: set[Handle] = set()
        reached = {handle for handle, name in self.names.items() if name == self._tenant}
        while reached := set(self._native.neighbours(reached, "out", self._engine.owning)) - found:
            found |= reached
        return set(native_keys(self._native, self._engine.key_name, found).values())
