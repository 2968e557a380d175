"""Rewrites the lists in which an engine keeps claims as strings, and keeps each item's place for an undo."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from engramscope.engines.projection.engine import Record
from engramscope.engines.projection.record_editor import RecordEditor, Target
from engramscope.engines.projection.shadows import SHADOW
from engramscope.engines.projection.view import NativeView
from engramscope.memory.records import updated
from engramscope.memory.values import Value


def place_items(view: NativeView, editor: RecordEditor, targets: Sequence[Target]) -> None:
    """Rewrites the lists that hold the targets. Each is made from a fresh read, so the agent's items stay."""
    changed = {target.record.key: target for target in targets if target.record.shape.form == "item"}
    holders = {end.key: end for target in changed.values() for end in (*target.record.ends, *target.ends)}
    for shape in {target.record.shape for target in changed.values()}:
        name, held = shape.names[0], view.at(shape, holders.keys())
        for item in view.parked.values():
            if item.shape is shape and view.shadows[item.key].is_gone and item.ends[0].key in holders:
                held[item.ends[0].key].append(item)
        for key, end in holders.items():
            before = _in_order(view, key, held[key])
            for place, item in enumerate(before):
                if item.key in changed:
                    changed[item.key].shadow.positions[key] = place
            staying = [item for item in before if item.key not in changed or changed[item.key].ends[0] == end]
            arriving = [t for t in changed.values() if t.ends[0] == end != t.record.ends[0]]
            after = _with_arrivals(key, staying, arriving)
            for place, item in enumerate(after):
                if item.key in changed:
                    changed[item.key].shadow.positions[key] = place
                elif not item.handle and (shadow := view.shadows[item.key]).positions.get(key) != place:
                    # The items before one that is out of the list have come or gone.
                    moved = replace(shadow, positions={**shadow.positions, key: place})
                    editor.edits.keep(SHADOW, item.key, moved.as_json())
            old, new = _texts(view, name, before, {}), _texts(view, name, after, changed)
            editor.set_on_holder(view.by_key([key]).get(key), end, {name: old}, {name: new})


def _in_order(view: NativeView, holder: str, items: Sequence[Record]) -> list[Record]:
    """Returns the list with the items that steps took out put back in their old places."""
    ordered = [item for item in items if item.handle]
    parked = (
        (view.shadows[i.key].positions.get(holder, len(items)), i.key, i) for i in items if not i.handle
    )
    for place, _, item in sorted(parked):
        ordered.insert(place, item)
    return ordered


def _with_arrivals(holder: str, staying: Sequence[Record], arriving: Sequence[Target]) -> list[Record]:
    """An item that returns takes its old place, and one that is new here goes at the end."""

    def place(target: Target) -> tuple[int, int]:
        positions, last = target.shadow.positions, len(staying) + len(arriving)
        return positions.get(holder, last), positions.get(target.record.ends[0].key, last)

    items = list(staying)
    for target in sorted(arriving, key=place):
        items.insert(place(target)[0], target.record)
    return items


def _texts(
    view: NativeView, name: str, items: Sequence[Record], changed: Mapping[str, Target]
) -> list[Value]:
    texts = []
    for item in items:
        if target := changed.get(item.key):
            if target.values is not None:
                texts.append(updated(item.properties, target.values)[name])
        elif item.handle:
            texts.append(view.stored.get(item.key, item).properties[name])
    return texts
