"""Shows another engine's graph as a canonical memory, and writes steps back in its terms."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from engramscope.corrections.changes import Changes, ChangeSet, NativeChanges
from engramscope.corrections.forecast import Forecast
from engramscope.engines.keys import KeyedNodes
from engramscope.engines.projection.engine import ProjectedEngine
from engramscope.engines.projection.forecast import NativeWrites, forecast_of
from engramscope.engines.projection.other_texts import other_texts_of
from engramscope.engines.projection.reader import Miscount, ProjectedReader
from engramscope.engines.projection.tenant_history import Share, TenantReader
from engramscope.engines.projection.translation import Translation
from engramscope.engines.projection.users import Users
from engramscope.engines.projection.view import NativeView, ViewCache
from engramscope.engines.protocol import MemoryStore, Stale
from engramscope.memory.other_texts import KeyedTexts
from engramscope.memory.progress import Progress, silent
from engramscope.memory.values import as_text
from engramscope.stores.protocol import Handle, Reader, Store, Writer
from engramscope.stores.selection import Selection


class ProjectedStore(MemoryStore):
    engine: ProjectedEngine

    def __init__(self, native: Store, engine: ProjectedEngine, tenant: str | None = None) -> None:
        super().__init__(native, engine, tenant)
        self._miscount = Miscount()
        self._shares: dict[str, Share] = {}
        self._cache = ViewCache()

    def view(self, native: Reader, *, for_a_step: bool = False) -> NativeView:
        return NativeView(native, self.engine, self.tenant, self._cache, for_a_step=for_a_step)

    @contextmanager
    def reading(self) -> Iterator[ProjectedReader]:
        with self.native.reading() as native:
            if self.tenant is None:
                yield ProjectedReader(self.view(native), self._miscount)
            else:
                yield TenantReader(self.view(native), self._miscount, self._shares)

    @contextmanager
    def writing(
        self, *, journalled: bool = False, progress: Progress = silent
    ) -> Iterator["ProjectedWriter"]:
        with self.native.writing(journalled=journalled, progress=progress) as native:
            yield ProjectedWriter(native, self)

    def other_texts(self, keys: Collection[str], *, is_all: bool) -> KeyedTexts:
        with self.reading() as reader:
            yield from other_texts_of(reader.view, keys, is_all=is_all)

    def tenants(self) -> dict[str, int]:
        if not (name := self.engine.tenant_name) and not self.engine.user:
            return {}
        with self.native.reading() as native:
            if self.engine.user:
                return dict.fromkeys(sorted(Users(native, self.engine, None).names.values()), 0)
            entities = native.select_nodes(Selection(self.engine.entity.label, [name]))
            return dict(sorted(Counter(as_text(each.properties.get(name)) for each in entities).items()))

    def forecast(self, changes: Changes) -> Forecast:
        if not changes:
            return Forecast()
        with self.native.reading() as native:
            view = self.view(native, for_a_step=True)
            translation = Translation(view, changes)
            writes = list(NativeWrites(view, translation.edits, changes))
            return replace(forecast_of(translation), writes=writes)


class ProjectedWriter(ProjectedReader):
    def __init__(self, native: Writer, store: ProjectedStore) -> None:
        super().__init__(store.view(native))
        self._writer, self._store = native, store
        self.lock_journal, self.append = native.lock_journal, native.append

    def write_step(self, step: ChangeSet, locked: KeyedNodes, progress: Progress) -> Changes:
        progress("Writing", None)
        changes = step.changes
        # The first translation tells what to lock, and the second reads that as it then is.
        held = Translation(self._store.view(self._writer, for_a_step=True), changes).edits.lock(self._writer)
        translation = Translation(self._store.view(self._writer, for_a_step=True), changes)
        translation.edits.lock(self._writer, held)
        _check_as_previewed(step, forecast_of(translation) if changes else Forecast())
        translation.edits.write(self._writer)
        native = NativeChanges(
            self._store.engine.name, translation.tenants, translation.edits.changes(), translation.twins
        )
        return replace(changes, native=native)

    def lock(self, handles: Collection[Handle]) -> None:
        records = [record for record in self.view.by_key(handles).values() if record.handle]
        self._writer.lock_links([each.handle or "" for each in records if each.shape.form == "link"])
        self._writer.lock({each.handle or "" for each in records if each.shape.form != "link"})
        # What was read before the locks were taken may be out of date.
        self.view = self._store.view(self._writer)

    def lock_links(self, handles: Collection[Handle]) -> None:
        """A canonical link lives in the record where it starts, which `lock` locks."""


def _check_as_previewed(step: ChangeSet, forecast: Forecast) -> None:
    previewed = {leftover.passage for leftover in step.forecast.uncleared}
    if unseen := [leftover for leftover in forecast.uncleared if leftover.passage not in previewed]:
        raise Stale(unseen[0].text)
    if forecast.sentence != step.forecast.sentence:
        raise Stale(step.summary)
