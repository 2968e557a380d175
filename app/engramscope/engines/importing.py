"""Does the engines' part of an import. Only an EngraMCP memory or an empty database takes one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from engramscope.corrections.automatic import Values
from engramscope.engines.engramcp import ENGRAMCP
from engramscope.engines.engramcp.store import EngraMcpWriter
from engramscope.engines.engramcp.wording import (
    CONTENT_MARK,
    WORDS_IN,
    as_canonical,
    holds_words,
    record_named,
)
from engramscope.engines.projection.engine import ProjectedEngine, Shape, time_as_text
from engramscope.engines.protocol import Engine, ImportWriter
from engramscope.engines.recognition import recognise, refusal
from engramscope.memory.records import Link, Node
from engramscope.memory.times import TIME_PROPERTIES, parse_time
from engramscope.memory.values import Properties, Typed, Value, as_text
from engramscope.stores.protocol import Handle, NodeUpdate, Store, StoredLink, StoredNode, Writer
from engramscope.stores.selection import Selection


def import_writer(native: Writer) -> ImportWriter:
    """The writer's store must have passed `check_destination`."""
    return EngraMcpWriter(native)


def finish_first_filling(native: Store, writer: Writer, awaited: Engine | None) -> Engine | None:
    """Returns the engine whose graph the files turned out to hold, and restores its native times."""
    engine = recognise(writer)
    if awaited and engine is not awaited:
        raise refusal(native, f"is set up for {awaited.name}, which could not read these files")
    if isinstance(engine, ProjectedEngine):
        _restore_times(writer, engine)
    return engine


def foreign_file_warnings(names: Sequence[str], engine: Engine | None) -> list[str]:
    if isinstance(engine, ProjectedEngine):
        return []
    if engine and engine is not ENGRAMCP:
        return [f"This is a graph of {engine.name}, which engramscope can keep and dump but not open yet."]
    return [
        f"{name} is not an EngraMCP memory, so nothing in it can be rated or corrected here; check that "
        "it is the right file, and import another engine's dump into a case file of its own."
        for name in names
    ]


def canonical_records(dumped: Iterable[Node | Link]) -> Iterator[Node | Link]:
    """Yields a file's nodes and links with forgotten words put back. The nodes that had any come last."""
    waiting: list[Node] = []
    records: list[Node] = []
    for each in dumped:
        if isinstance(each, Link):
            yield each
        elif holds_words(each.labels, each.properties):
            records.append(each)
        elif WORDS_IN in each.properties:
            waiting.append(each)
        elif CONTENT_MARK in each.properties:
            yield replace(each, properties=as_canonical(each.properties, None))
        else:
            yield each
    by_id = {as_text(record.properties.get("id")): record.properties for record in records}
    named = {record_named(node.properties) for node in waiting}
    for node in waiting:
        record = by_id.get(record_named(node.properties))
        yield replace(node, properties=as_canonical(node.properties, record))
    yield from (record for record in records if record.properties.get("id") not in named)


def _restore_times(writer: Writer, engine: ProjectedEngine) -> None:
    """Gives each time the type that the engine needs, native or text, since a dump has them all as text."""
    for shape in engine.shapes:
        selection = Selection(shape.label, sorted({*shape.times, *TIME_PROPERTIES.intersection(shape.names)}))
        if selection.names and shape.form == "link":
            writer.update_links(_updates(shape, writer.select_links(selection)))
        elif selection.names:
            updates = _updates(shape, writer.select_nodes(selection))
            writer.update_nodes([NodeUpdate(*update) for update in updates])


def _updates(shape: Shape, records: Iterable[StoredNode | StoredLink]) -> list[tuple[Handle, Values]]:
    return [(record.handle, values) for record in records if (values := _retyped(shape, record.properties))]


def _retyped(shape: Shape, properties: Properties) -> Values:
    values: dict[str, Value] = {}
    for name, value in properties.items():
        if name in shape.times and isinstance(value, str) and (time := parse_time(value)):
            values[name] = time
        elif name not in shape.times and isinstance(value, Typed):
            values[name] = time_as_text(value)
    return values
