"""Opens a native store as a canonical memory, through the engine that wrote it."""

from collections.abc import Collection
from typing import NoReturn

from engramscope.engines.engramcp import ENGRAMCP
from engramscope.engines.engramcp.store import EngraMcpStore
from engramscope.engines.projection.engine import ProjectedEngine
from engramscope.engines.protocol import MemoryStore
from engramscope.engines.recognition import recognise
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import listed, quoted
from engramscope.stores.protocol import Store

_MOST_TENANTS_NAMED = 10


class _UnsupportedStore(MemoryStore):
    """An unsupported engine's graph can be opened for a dump or a snapshot, but has no canonical form."""

    def reading(self) -> NoReturn:
        raise UserError(
            f"{self.name} holds a graph of {self.engine.name}, which engramscope cannot read or write yet; "
            "nothing in it was changed."
        )

    def writing(self, *, journalled: bool = False, progress: Progress = silent) -> NoReturn:
        self.reading()

    def other_texts(self, keys: Collection[str], *, is_all: bool) -> NoReturn:
        self.reading()


def through_engine(native: Store, tenant: str | None = None) -> MemoryStore:
    """Wraps a store as a canonical memory. A store that no engine recognises is read as EngraMCP's."""
    with native.reading() as reader:
        engine = recognise(reader) or ENGRAMCP
    store: MemoryStore
    if isinstance(engine, ProjectedEngine):
        # This store and the next bring in the whole projection, for which most launches need not wait.
        from engramscope.engines.projection.store import ProjectedStore

        store = ProjectedStore(native, engine, tenant)
    elif engine is ENGRAMCP and tenant is not None:
        from engramscope.engines.engramcp.tenants import TenantStore

        store = TenantStore(native, engine, tenant)
    elif engine is ENGRAMCP:
        store = EngraMcpStore(native, engine)
    else:
        store = _UnsupportedStore(native, engine)
    if tenant is not None:
        _check_tenant(store, tenant)
    return store


def require_one_tenant(store: MemoryStore) -> None:
    """Raises if there are several tenants and none is chosen, lest an agent learn what others know."""
    if store.tenant is None and len(tenants := store.tenants()) > 1:
        raise UserError(
            f"{store.name} has several tenants; pick one, or give --tenant with {_named(tenants)}."
        )


def _check_tenant(store: MemoryStore, tenant: str) -> None:
    if not (tenants := store.tenants()):
        raise UserError(f"{store.name} holds no {store.engine.name} tenants; leave the tenant out.")
    if tenant not in tenants:
        raise UserError(f"{store.name} has no tenant {quoted(tenant)}; choose {_named(tenants)}.")


def _named(tenants: dict[str, int]) -> str:
    names = [quoted(name, 40) for name in list(tenants)[:_MOST_TENANTS_NAMED]]
    if more := len(tenants) - len(names):
        names.append(f"{more:,} more")
    return listed(names, "or")
