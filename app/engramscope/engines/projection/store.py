"""A store that shows another engine's graph as a canonical memory, and writes steps back in its terms."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import NoReturn

from engramscope.corrections.changes import Changes, NativeChanges
from engramscope.corrections.forecast import Forecast
from engramscope.engines.projection.edits import native_differences
from engramscope.engines.projection.reader import Miscount, ProjectedReader
from engramscope.engines.projection.tenant_history import Share, TenantReader
from engramscope.engines.projection.translation import Translation
from engramscope.engines.projection.view import NativeView
from engramscope.engines.projection.written import writes_of
from engramscope.engines.protocol import Engine, ProjectedEngine
from engramscope.memory.errors import UserError
from engramscope.memory.journal import Entry
from engramscope.memory.progress import Progress, silent
from engramscope.memory.values import Properties, Value, as_text
from engramscope.stores.protocol import Handle, NodeUpdate, Reader, Store, Writer
from engramscope.stores.selection import Selection


class EngineStore(Store):
    """A store whose graph is not EngraMCP's. By itself it refuses both reading and writing."""

    def __init__(self, native: Store, engine: Engine) -> None:
        self.native, self.engine = native, engine
        super().__init__(native.address, native.name, read_only=native.read_only)
        self.why_read_only = native.why_read_only

    @property
    def is_lost(self) -> bool:
        return self.native.is_lost

    @is_lost.setter
    def is_lost(self, is_lost: bool) -> None:
        self.native.is_lost = is_lost

    def ping(self) -> None:
        self.native.ping()

    def close(self) -> None:
        self.native.close()

    def reading(self) -> AbstractContextManager[Reader]:
        raise self._refusal()

    def _writing(self, progress: Progress) -> AbstractContextManager[Writer]:
        raise self._refusal()

    def _prepare_journal(self, progress: Progress) -> None:
        """The native store does that, once it is asked to write."""

    def _refusal(self) -> UserError:
        return UserError(
            f"{self.name} holds a graph of {self.engine.name}, which engramscope cannot read or write yet; "
            "nothing in it was changed."
        )


class ProjectedStore(EngineStore):
    engine: ProjectedEngine

    def __init__(self, native: Store, engine: ProjectedEngine, tenant: str | None = None) -> None:
        super().__init__(native, engine)
        self.tenant = tenant
        """None to show all tenants together."""
        if tenant is not None:
            self.address = f"{native.address}#{tenant}"
        self._miscount = Miscount()
        self._shares: dict[str, Share] = {}

    @contextmanager
    def reading(self) -> Iterator[ProjectedReader]:
        with self.native.reading() as native:
            view = NativeView(native, self.engine, self.tenant)
            if self.tenant is None:
                yield ProjectedReader(view, self._miscount)
            else:
                yield TenantReader(view, self._miscount, self._shares)

    @contextmanager
    def writing(
        self, *, journalled: bool = False, progress: Progress = silent
    ) -> Iterator["ProjectedWriter"]:
        with self.native.writing(journalled=journalled, progress=progress) as native:
            yield ProjectedWriter(native, self)

    def tenants(self) -> dict[str, int]:
        """Each tenant's name, with its number of entities."""
        if not (name := self.engine.tenant_name):
            return {}
        with self.native.reading() as native:
            entities = native.select_nodes(Selection(self.engine.entity.label, [name]))
            return dict(sorted(Counter(as_text(each.properties.get(name)) for each in entities).items()))

    def forecast(self, changes: Changes) -> Forecast:
        """Raises Rejected if the engine cannot express the changes."""
        if not changes:
            return Forecast()
        with self.native.reading() as native:
            view = NativeView(native, self.engine, self.tenant, for_a_step=True)
            translation = Translation(view, changes)
            return replace(translation.forecast(), writes=writes_of(view, translation.edits, changes))

    def translate(self, native: Reader, changes: Changes) -> Translation:
        return Translation(NativeView(native, self.engine, self.tenant, for_a_step=True), changes)

    def differences(self, changes: Changes) -> list[str]:
        with self.native.reading() as native:
            return native_differences(native, self.engine, changes.native) if changes.native else []


class ProjectedWriter(ProjectedReader):
    """Writes whole steps only, because a single canonical write has no meaning to the engine."""

    def __init__(self, native: Writer, store: ProjectedStore) -> None:
        super().__init__(NativeView(native, store.engine, store.tenant), Miscount())
        self._writer, self._store = native, store

    def write_step(self, changes: Changes) -> tuple[Changes, Forecast]:
        """Returns the changes with their native values, and what the agent will see after them."""
        # The first translation tells what to lock, and the second reads that as it then is.
        locked = self._store.translate(self._writer, changes).edits.lock(self._writer)
        translation = self._store.translate(self._writer, changes)
        translation.edits.lock(self._writer, locked)
        forecast = translation.forecast() if changes else Forecast()
        translation.edits.write(self._writer)
        native = NativeChanges(
            self._store.engine.name, translation.tenants, translation.edits.changes(), translation.twins
        )
        return replace(changes, native=native), forecast

    def lock_journal(self) -> int:
        return self._writer.lock_journal()

    def lock(self, handles: Collection[Handle]) -> None:
        records = [record for record in self.view.by_key(handles).values() if record.handle]
        self._writer.lock_links([each.handle or "" for each in records if each.shape.form == "link"])
        self._writer.lock({each.handle or "" for each in records if each.shape.form != "link"})
        # What was read before the locks were taken may be out of date.
        self.view = NativeView(self._writer, self._store.engine, self._store.tenant)

    def lock_links(self, handles: Collection[Handle]) -> None:
        """A canonical link lives in the record where it starts, which `lock` locks."""

    def append(self, entry: Entry, keys: Sequence[str], body: str) -> None:
        self._writer.append(entry, keys, body)

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]:
        self._refuse()

    def update_nodes(self, updates: Sequence[NodeUpdate]) -> None:
        self._refuse()

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        self._refuse()

    def create_links(self, links: Sequence[tuple[Handle, str, Handle, Properties]]) -> None:
        self._refuse()

    def update_links(self, updates: Sequence[tuple[Handle, Mapping[str, Value | None]]]) -> None:
        self._refuse()

    def delete_links(self, handles: Sequence[Handle]) -> None:
        self._refuse()

    def _refuse(self) -> NoReturn:
        engine = self._store.engine
        raise UserError(f"Nothing can be added to a {engine.name} memory, because {engine.cannot_add}.")
