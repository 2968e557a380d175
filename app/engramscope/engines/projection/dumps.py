"""A dump spells times as text, and each engine needs certain of them, and no others, as native times."""

from collections.abc import Iterable

from engramscope.corrections.automatic import Values
from engramscope.engines.projection.engine import ProjectedEngine, Shape, time_as_text
from engramscope.memory.times import TIME_PROPERTIES, parse_time
from engramscope.memory.values import Properties, Typed, Value
from engramscope.stores.protocol import Handle, NodeUpdate, StoredLink, StoredNode, Writer
from engramscope.stores.selection import Selection


def restore_times(writer: Writer, engine: ProjectedEngine) -> None:
    """For a graph that has just been imported from a dump."""
    for shape in engine.shapes:
        selection = Selection(shape.label, sorted({*shape.times, *TIME_PROPERTIES.intersection(shape.names)}))
        if selection.names and shape.form == "link":
            writer.update_links(_updates(shape, writer.select_links(selection)))
        elif selection.names:
            updates = _updates(shape, writer.select_nodes(selection))
            writer.update_nodes([NodeUpdate(*update, frozenset(), frozenset()) for update in updates])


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
