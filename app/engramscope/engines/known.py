"""Opens a native store as a canonical memory, through the engine that wrote it."""

from engramscope.engines.engramcp import ENGRAMCP
from engramscope.engines.engramcp.store import EngraMcpStore
from engramscope.engines.projection.engine import ProjectedEngine
from engramscope.engines.projection.store import ProjectedStore
from engramscope.engines.protocol import Engine, MemoryStore
from engramscope.engines.recognition import recognise
from engramscope.engines.unsupported import UnsupportedStore
from engramscope.memory.errors import UserError
from engramscope.memory.wording import listed, quoted
from engramscope.stores.protocol import Store

_MOST_TENANTS_NAMED = 10


def through_engine(native: Store, tenant: str | None = None) -> MemoryStore:
    """The store as a canonical memory. One that no engine recognises is read as EngraMCP's."""
    with native.reading() as reader:
        engine = recognise(reader) or ENGRAMCP
    if tenant is not None:
        _check_tenant(native, engine, tenant)
    if isinstance(engine, ProjectedEngine):
        return ProjectedStore(native, engine, tenant)
    return EngraMcpStore(native, engine) if engine is ENGRAMCP else UnsupportedStore(native, engine)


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
