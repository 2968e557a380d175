"""Shows another engine's graph as a canonical memory, and writes steps back in its terms."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from engramscope.corrections.changes import Changes, ChangeSet, NativeChanges
from engramscope.corrections.forecast import Forecast
from engramscope.engines.keys import KeyedNodes
from engramscope.engines.projection.engine import ProjectedEngine, Record, Shape
from engramscope.engines.projection.forecast import NativeWrites, forecast_of
from engramscope.engines.projection.reader import Miscount, ProjectedReader
from engramscope.engines.projection.tenant_history import Share, TenantReader
from engramscope.engines.projection.translation import Translation
from engramscope.engines.projection.users import Users
from engramscope.engines.projection.view import NativeView, ViewCache
from engramscope.engines.protocol import NO_OTHER_TEXT, MemoryStore, Stale
from engramscope.memory.other_texts import KeyedTexts, OtherText, texts_of
from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.progress import Progress, silent
from engramscope.memory.values import as_text
from engramscope.stores.protocol import Handle, Reader, Store, StoredNode, Writer
from engramscope.stores.selection import Selection

_MOST_HOPS = 3
"""Three links lead from a tool call, through its step and its trace, to a message."""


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
            yield from _other_texts(reader.view, keys, is_all=is_all)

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


def _other_texts(view: NativeView, keys: Collection[str], *, is_all: bool) -> KeyedTexts:
    """Reads the texts that a projection leaves out: episodes, summaries and attributes."""
    engine, native = view.engine, view.native
    among = None if is_all else (engine.key_name, keys)
    shapes = {
        shape.label: shape for shape in engine.shapes if shape.form == "node" and shape.kind is not None
    }
    shown: dict[Handle, str] = {}
    unshown: dict[Handle, list[OtherText]] = {}
    for label in [""] if is_all else shapes:
        for node in native.select_nodes(Selection(label, None, among=among, without_embeddings=True)):
            key = as_text(node.properties.get(engine.key_name))
            if shape := next((shapes[each] for each in node.labels if each in shapes), None):
                shown[node.handle] = key
                record = Record(shape, key, node.handle, shape.label, node.properties)
                yield from ((key, text) for text in _texts(engine, record))
            elif RECORD_LABEL not in node.labels and (texts := _borrowed(node)):
                unshown[node.handle] = texts
    if view.tenant is not None and view.users.are_several:
        # Another user's trace must not be shown with a node that both users share.
        owners = view.users.owning([*shown, *unshown])
        foreign = {handle for handle, users in owners.items() if users and view.tenant not in users}
        shown = {handle: key for handle, key in shown.items() if handle not in foreign}
        unshown = {handle: texts for handle, texts in unshown.items() if handle not in foreign}
    for shape in engine.shapes:
        if shape.form == "link" and engine.is_keyed:
            usual = {*_projected(engine, shape), *(f"{name}_embedding" for name in shape.text)}
            wanted = Selection(shape.label, None, among=among, without_embeddings=True, beyond=usual)
            for link in native.select_links(wanted):
                key = as_text(link.properties.get(engine.key_name))
                record = Record(shape, key, link.handle, link.label, link.properties)
                yield from ((key, text) for text in _texts(engine, record))
    for key, shadow in view.shadows.items():
        if key in keys:
            values = {name: value for name, value in shadow.values.items() if value is not None}
            yield from ((key, text) for _, text in texts_of(values, NO_OTHER_TEXT))
    for handle, key in _nearest_shown(view, unshown, shown).items():
        yield from ((key, text) for text in unshown[handle])


def _texts(engine: ProjectedEngine, record: Record) -> Iterator[OtherText]:
    titles = {place.name: place.title for place in engine.own_places(record)}
    for name, text in texts_of(record.properties, _projected(engine, record.shape)):
        yield text._replace(place=titles.get(name, text.place))


@cache
def _projected(engine: ProjectedEngine, shape: Shape) -> set[str]:
    """Returns the properties that are shown whole, or that only tie records together."""
    partly_shown = shape.text if len(shape.text) > 1 else ()
    items = (each.names[0] for each in engine.shapes if each.form == "item")
    return {*shape.names, *shape.times, *shape.written, *items, "labels", "entity_edges"}.difference(
        partly_shown
    )


def _borrowed(node: StoredNode) -> list[OtherText]:
    label = min(node.labels, default="node")
    return [
        OtherText(f"Linked {label}, {text.place.lower()}", text.text, is_borrowed=True)
        for _, text in texts_of(node.properties, ("labels",))
    ]


def _nearest_shown(
    view: NativeView, unshown: Collection[Handle], shown: Mapping[Handle, str]
) -> dict[Handle, str]:
    if not unshown:
        return {}
    links = view.native.select_links(Selection(touching=list(unshown)))
    pairs = sorted(pair for link in links for pair in ((link.start, link.end), (link.end, link.start)))
    keys = dict(shown)
    for _ in range(_MOST_HOPS):
        keys |= {near: keys[far] for near, far in pairs if far in keys and near not in keys}
    return {handle: keys[handle] for handle in unshown if handle in keys}
