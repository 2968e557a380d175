"""The list of engines, and telling which of them wrote a store."""

from contextlib import suppress

from engramscope.engines.engramcp import EngraMcp
from engramscope.engines.engramcp.store import EngraMcpStore
from engramscope.engines.graphiti import Graphiti
from engramscope.engines.mcp_neo4j_memory import McpNeo4jMemory
from engramscope.engines.neo4j_agent_memory import Neo4jAgentMemory
from engramscope.engines.projection.store import EngineStore, ProjectedStore
from engramscope.engines.protocol import Engine, ProjectedEngine
from engramscope.engines.unsupported import UNSUPPORTED
from engramscope.memory.errors import UserError
from engramscope.memory.values import Properties
from engramscope.memory.wording import listed, quoted
from engramscope.stores.protocol import Reader, Store
from engramscope.stores.selection import Selection

ENGRAMCP = EngraMcp()
ENGINES: tuple[Engine, ...] = (ENGRAMCP, Graphiti(), McpNeo4jMemory(), Neo4jAgentMemory(), *UNSUPPORTED)
"""The first that recognises a store is its engine."""
_SAMPLE = 50
_MOST_TENANTS_NAMED = 10


class _StoreSample:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def nodes(self, label: str, *names: str) -> list[Properties]:
        return [node.properties for node in self._reader.select_nodes(Selection(label, names, most=_SAMPLE))]

    def links(self, label: str, *names: str) -> list[Properties]:
        return [link.properties for link in self._reader.select_links(Selection(label, names, most=_SAMPLE))]

    def labels(self, label: str) -> list[frozenset[str]]:
        return [node.labels for node in self._reader.select_nodes(Selection(label, most=_SAMPLE))]


def recognise(native: Reader) -> Engine | None:
    sample = _StoreSample(native)
    return next((engine for engine in ENGINES if engine.recognises(sample)), None)


def awaited_engine(native: Store) -> Engine | None:
    """The engine that has set up its indexes in a database, even if it has stored nothing yet."""
    # Not every user may list the indexes.
    with suppress(UserError), native.reading() as reader:
        names = reader.index_names()
        return next((engine for engine in ENGINES if not names.isdisjoint(engine.indexes)), None)
    return None


def through_engine(native: Store, tenant: str | None = None) -> Store:
    """The store as a canonical memory. One that no engine recognises is read as EngraMCP's."""
    with native.reading() as reader:
        engine = recognise(reader) or ENGRAMCP
    if tenant is not None:
        _check_tenant(native, engine, tenant)
    if isinstance(engine, ProjectedEngine):
        return ProjectedStore(native, engine, tenant)
    return EngraMcpStore(native, engine) if engine is ENGRAMCP else EngineStore(native, engine)


def _check_tenant(native: Store, engine: Engine, tenant: str) -> None:
    tenants = ProjectedStore(native, engine).tenants() if isinstance(engine, ProjectedEngine) else {}
    if not tenants:
        raise UserError(f"{native.name} holds no {engine.name} tenants; leave the tenant out.")
    if tenant not in tenants:
        raise UserError(
            f"{native.name} has no tenant {quoted(tenant)}; choose {named_tenants(tenants, 'or')}."
        )


def named_tenants(tenants: dict[str, int], joiner: str = "and") -> str:
    names = [quoted(name, 40) for name in list(tenants)[:_MOST_TENANTS_NAMED]]
    if more := len(tenants) - len(names):
        names.append(f"{more:,} more")
    return listed(names, joiner)


def engine_of(store: Store) -> Engine:
    return store.engine if isinstance(store, EngineStore) else ENGRAMCP


def native_of(store: Store) -> Store:
    """The store beneath any engine, as a dump or a snapshot needs it."""
    return store.native if isinstance(store, EngineStore) else store


def tenant_of(store: Store) -> str | None:
    return store.tenant if isinstance(store, ProjectedStore) else None


def tenants_of(store: Store) -> dict[str, int]:
    return store.tenants() if isinstance(store, ProjectedStore) else {}
