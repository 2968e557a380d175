"""Finds the records that lack a required property or have lost a correction, and what to put back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from engramscope.engines.projection.edits import journalled
from engramscope.engines.projection.engine import Record
from engramscope.engines.projection.repeats import Repeats
from engramscope.engines.projection.shadows import PASSAGE
from engramscope.engines.projection.view import NativeView
from engramscope.memory.values import Properties, Value, as_list, same
from engramscope.stores.selection import Selection


class Mend(NamedTuple):
    old: Value | None
    new: Value | None


Mends = dict[str, dict[str, Mend]]
"""Mends are kept by the record's key, and then by the property's name."""


def lost_properties(view: NativeView, keys: Collection[str]) -> dict[str, list[str]]:
    return {
        record.key: lost
        for record, stored in _required_of(view, list(view.by_key(keys).values()))
        if (lost := [name for name in record.shape.required if name not in stored])
    }


def undone_corrections(view: NativeView) -> set[str]:
    """Finds the nodes whose corrections the engine has undone, mostly by writing back an earlier state."""
    shadows, validity, repeats = view.shadows, view.engine.validity, Repeats(view)
    if not shadows and not view.native.journal_stamp():
        return set()
    undone = view.remade | {key for key, _, _ in repeats.lifted_marks()}
    written = [key for key, each in shadows.items() if each.written or each.home]
    overwritten = view.by_key([*written, *view.write_backs.retired_again])
    for key in overwritten.keys() & view.stored.keys() & shadows.keys():
        reverted = shadows[key].reverted(view.stored[key].properties)
        if shadows[key].is_retired_again(overwritten[key].properties, validity):
            reverted.difference_update(validity)
        if reverted:
            undone.add(key)
    repeats.read_amended_for(shadows.keys())
    survivors = {
        gone: key
        for key, shadow in shadows.items()
        if not shadow.is_gone
        for gone in as_list(shadow.values.get("merged_from_ids"))
    }
    undone |= {survivors.get(key, key) for key in repeats.undone}
    return set(view.by_key({*undone, *view.write_backs.stale, *view.write_backs.left_behind}))


def repairs(view: NativeView, records: Sequence[Record]) -> Mends:
    """Finds a value for each lost property: the old one where that can be had, or else an empty one."""
    lost = lost_properties(view, [record.key for record in records])
    damaged = [record for record in records if record.key in lost]
    known = {
        (record.key, name): value
        for name in {name for names in lost.values() for name in names}
        for record, value in view.engine.derived([r for r in damaged if name in lost[r.key]], name, view)
    }
    for passage in view.own.every(PASSAGE).values():
        if passage["written"] is not None:
            known[passage["holder"], passage["name"]] = passage["written"]
    for record, before, after in journalled(view.native, view.engine, damaged):
        if before is not None and after is not None:
            known.update(
                {(record.key, name): old for name, old in before.items() if old and name not in after}
            )
    return {
        r.key: {name: Mend(None, known.get((r.key, name), r.shape.required[name])) for name in lost[r.key]}
        for r in damaged
    }


def undone_repairs(view: NativeView, records: Sequence[Record]) -> Mends:
    """Undoing a repair removes only values that are as it left them, since any other is the engine's."""
    given: dict[str, Properties] = {}
    for record, before, after in journalled(view.native, view.engine, records):
        if before is not None and after is not None:
            added = {
                name: after[name] for name in record.shape.required if name in after and name not in before
            }
            if added:
                given[record.key] = added
    mends: Mends = defaultdict(dict)
    for record, stored in _required_of(view, records):
        for name, value in stored.items():
            if same(given.get(record.key, {}).get(name), value):
                mends[record.key][name] = Mend(value, None)
    return dict(mends)


def _required_of(view: NativeView, records: Sequence[Record]) -> Iterator[tuple[Record, Properties]]:
    for shape in dict.fromkeys(record.shape for record in records if record.shape.required):
        present = {record.handle: record for record in records if record.shape is shape and record.handle}
        selection = Selection(names=list(shape.required), handles=present.keys())
        select = view.native.select_links if shape.form == "link" else view.native.select_nodes
        yield from [(present[stored.handle], stored.properties) for stored in select(selection)]
