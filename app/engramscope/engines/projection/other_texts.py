"""Reads the texts of an engine's records that a projection leaves out: episodes, summaries and attributes."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache

from engramscope.engines.projection.engine import ProjectedEngine, Record, Shape
from engramscope.engines.projection.view import NativeView
from engramscope.engines.protocol import NO_OTHER_TEXT
from engramscope.memory.other_texts import OtherText, texts_of
from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.values import as_text
from engramscope.stores.protocol import Handle, StoredNode
from engramscope.stores.selection import Selection

_MOST_HOPS = 3
"""Three links lead from a tool call, through its step and its trace, to a message."""


def other_texts_of(
    view: NativeView, keys: Collection[str], *, is_all: bool
) -> Iterator[tuple[str, OtherText]]:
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
