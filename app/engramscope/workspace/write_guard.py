"""Keeps new nodes out of any graph that they could damage."""

from engramscope.engines.known import ENGRAMCP, awaited_engine, recognise
from engramscope.engines.projection.dumps import restore_times
from engramscope.engines.protocol import Engine, ProjectedEngine
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import RECORD_LABEL
from engramscope.stores.casefile.store import CaseFile
from engramscope.stores.protocol import Store, Writer
from engramscope.workspace.connecting.other_graphs import survey


def check_destination(native: Store) -> Engine | None:
    """Refuse another program's graph. For an empty database, return the engine that is waiting to use it."""
    with native.reading() as reader:
        engine, is_empty = recognise(reader), not reader.count()[0]
    if is_empty:
        return awaited_engine(native)
    if isinstance(engine, ProjectedEngine):
        raise _refusal(native, f"holds a {engine.name} memory, and {engine.name} must add to that itself")
    if engine is not None and engine is not ENGRAMCP:
        raise _refusal(native, f"holds a graph of {engine.name}, which engramscope cannot write to")
    # No other program uses a case file, so anything may go into one.
    if engine is None and not isinstance(native, CaseFile):
        found = survey(native)
        if not found.is_memory and found.labels != [RECORD_LABEL]:
            raise _refusal(native, f"holds a graph that engramscope does not know, {found}")
    return None


def check_addition(native: Store) -> None:
    """For a step that touches no memory, and so could be written into any database at all."""
    if awaited := check_destination(native):
        raise _refusal(native, f"is set up for {awaited.name}, which must add to it itself")


def finish_first_filling(native: Store, writer: Writer, awaited: Engine | None) -> Engine | None:
    """Return the engine whose graph the files turned out to hold."""
    engine = recognise(writer)
    if awaited and engine is not awaited:
        raise _refusal(native, f"is set up for {awaited.name}, which could not read these files")
    if isinstance(engine, ProjectedEngine):
        restore_times(writer, engine)
    return engine


def _refusal(native: Store, cause: str) -> UserError:
    return UserError(f"{native.name} {cause}, so nothing was written; use a new case file instead.")
