"""Reads a graph file as a stream of nodes and links."""

from collections.abc import Iterator
from pathlib import Path

from engramscope.importers import apoc
from engramscope.importers.properties import Malformed
from engramscope.importers.strict_json import parse_object
from engramscope.importers.text import numbered_lines
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node

_EXPECTED = "engramscope reads APOC JSON Lines, as `apoc.export.json.all` or `engramscope dump` writes them"


def read_graph_file(path: Path, progress: Progress = silent) -> Iterator[Node | Link]:
    seen: dict[str, int] = {}
    records = 0
    for number, line in numbered_lines(path, progress):
        try:
            record = apoc.read_record(parse_object(line))
            if isinstance(record, Node) and seen.setdefault(record.key, number) != number:
                raise Malformed(f"node {record.key} was already given on line {seen[record.key]}")
        except (Malformed, RecursionError) as error:
            cause = str(error) if isinstance(error, Malformed) else "it is nested too deeply"
            if not records:
                raise UserError(
                    f"{path.name} is not a graph (line {number}: {cause}); {_EXPECTED}."
                ) from None
            raise UserError(f"Line {number} of {path.name} cannot be read, because {cause}.") from None
        records += 1
        yield record
    if not records:
        raise UserError(f"{path.name} is empty, so there is nothing to import.")
