"""Finds what an engine's own merge of entities leaves behind: the old entity, and the claims it copied."""

from functools import cached_property

from engramscope.engines.keys import ends_of, native_keys
from engramscope.engines.projection.engine import ProjectedEngine
from engramscope.memory.values import as_text
from engramscope.stores.protocol import Handle, Reader, StoredNode
from engramscope.stores.selection import Selection


class EngineMerges:
    def __init__(self, native: Reader, engine: ProjectedEngine) -> None:
        self._native, self._engine = native, engine

    @cached_property
    def _entities(self) -> dict[str, StoredNode]:
        """Reads the entities that were merged, and those that they were merged into, by key."""
        native, name, heir = self._native, self._engine.key_name, self._engine.heir_name
        if not heir or not native.may_have_property(heir):
            return {}
        merged = native.nodes(native.having(heir), [name, heir])
        keys = {as_text(node.properties.get(heir)) for node in merged}
        heirs = native.select_nodes(Selection(self._engine.entity.label, [name, heir], among=(name, keys)))
        return {as_text(node.properties.get(name)): node for node in (*merged, *heirs)}

    @cached_property
    def heirs(self) -> dict[str, str]:
        """Maps each merged entity to the one that stands for it now, if that still exists."""
        named = {k: as_text(n.properties.get(self._engine.heir_name)) for k, n in self._entities.items()}
        heirs = {}
        for key in named:
            line = [key]
            while (heir := named[line[-1]]) in named and heir not in line:
                line.append(heir)
            if line[1:] and heir not in line:
                heirs[key] = line[-1]
        return heirs

    @cached_property
    def copies(self) -> dict[Handle, Handle]:
        """Maps each link that was left at a merged entity to its copy at the heir."""
        native, name, heirs = self._native, self._engine.key_name, self.heirs
        handles = [node.handle for node in self._entities.values()]
        links = [
            link
            for shape in self._engine.shapes
            if heirs and shape.form == "link"
            for link in native.select_links(Selection(shape.label, shape.names, touching=handles))
        ]
        keys = native_keys(native, name, ends_of(links))
        left, live = {}, {}
        for link in links:
            start, end = keys[link.start], keys[link.end]
            route = heirs.get(start, start), self._engine.predicate(link.properties), heirs.get(end, end)
            if start in heirs or end in heirs:
                left[link.handle] = route
            else:
                live[route] = link.handle
        return {handle: live[route] for handle, route in left.items() if route in live}
