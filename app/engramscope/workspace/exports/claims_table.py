"""Writes claims as they now stand to a CSV table that the importer reads back."""

import csv
import io
import json
import math
from collections.abc import Sequence
from typing import NamedTuple

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.redaction import Redaction
from engramscope.importers.table.columns import match_columns
from engramscope.memory.cells import guarded, own_cells
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.times import datetime_of
from engramscope.memory.values import Properties
from engramscope.memory.vocabulary import ENTITY_LINKS, Family, LinkType
from engramscope.memory.wording import counted, encodable, listed
from engramscope.workspace.workspace import Workspace

HEADINGS = (
    *("id", "claim", "kind", "rating", "status", "date", "entities"),
    *("sources", "source_ratings", "source_agents", "source_echoes"),
    *("contradicts", "superseded_by", "valid_until"),
)
_DATE_LENGTHS = {"unknown": 0, "year": 4, "month": 7, "day": 10}
_BATCH = 2000


class ClaimsTable(NamedTuple):
    text: str
    claims: int
    left_out: str
    """This sentence says which of the chosen rows the table lacks, if any."""


def claims_table(
    workspace: Workspace,
    rated: RatedGraph,
    rows: Rows,
    *,
    include_withheld: bool = False,
    progress: Progress = silent,
) -> ClaimsTable:
    """Writes a line for each claim among the rows, in their order."""
    redaction = Redaction(
        rated, workspace.former_texts(), include_withheld=include_withheld, is_read_back=True
    )
    rated, graph = redaction.rated, redaction.rated.graph
    is_claim, is_hidden = graph.is_a(Family.CLAIM)[rows], redaction.altered[rows]
    claims = rows[is_claim & ~is_hidden].tolist()
    in_table, lines, own = graph.mask(claims), [], []
    rivals = _rivals(graph, in_table)
    for batch in in_batches(claims, "Writing the table", progress, _BATCH):
        nodes = workspace.nodes(graph.keys(batch))
        for row in batch:
            properties = node.properties if (node := nodes.get(graph.key(row))) else {}
            lines.append(_line(rated, row, properties, rivals.get(row, [])))
            own.append({name: redaction.remark(cell, [row]) for name, cell in own_cells(properties).items()})
    names = sorted({name for cells in own for name in cells})
    output = io.StringIO()
    output.write("\ufeff")  # Without the byte order mark, Excel reads UTF-8 as the local code page.
    table = csv.writer(output, quoting=csv.QUOTE_ALL)
    table.writerow(map(guarded, [*HEADINGS, *map(_own_heading, names)]))
    for line, cells in zip(lines, own, strict=True):
        table.writerow(map(guarded, [*line, *(cells.get(name, "") for name in names)]))
    conclusions, hidden = int(graph.is_a(Family.DERIVED)[rows].sum()), int((is_claim & is_hidden).sum())
    return ClaimsTable(encodable(output.getvalue()), len(claims), _left_out(conclusions, hidden))


def _line(rated: RatedGraph, row: int, properties: Properties, rivals: list[str]) -> list[str]:
    graph, nodes = rated.graph, rated.graph.nodes
    entities = graph.touching(*ENTITY_LINKS)[row]
    seconds = nodes.learned[row] if math.isnan(nodes.occurred[row]) else nodes.occurred[row]
    is_withheld = nodes.withheld[row] and graph.withdrawn[row]
    return [
        graph.key(row),
        graph.text(row),
        str(graph.kind(row)),
        rated.grade(row),
        "withheld" if is_withheld else str(graph.status(row)),
        _iso(seconds)[: _DATE_LENGTHS.get(str(properties.get("temporal_precision")))],
        _list_cell(sorted(graph.text(far) for far in entities if graph.family(far) is Family.ENTITY)),
        *map(_list_cell, _sources(rated, row)),
        _list_cell(rivals),
        nodes.superseded_by[row],
        _iso(nodes.valid_until[row]),
    ]


def _sources(rated: RatedGraph, row: int) -> tuple[list[str], list[str], list[str], list[str]]:
    """Lists the name, rating and agent of each source that still counts, and the place of one it echoes.

    Without the last, or with a made-up name for a source that has none, an import would take the sources for
    independent witnesses, and the rating would rise.
    """
    graph, digits = rated.graph, dict[int, int]()
    for link in graph.outgoing(LinkType.SOURCED_FROM).links_of(row):
        source, digit = int(graph.links.end[link]), int(graph.links.credibility[link])
        digits[source] = min(digit, digits.get(source, digit))

    def described(source: int) -> tuple[bool, str, str, str]:
        agent = graph.nodes.agent[source]
        name = "" if agent and graph.nodes.is_bare[source] else graph.text(source)
        return (
            bool(graph.outgoing(LinkType.CITES).degree[source]),
            name,
            f"{rated.grade(source)}{digits[source]}",
            agent,
        )

    names, ratings, agents, echoes = list[str](), list[str](), list[str](), list[str]()
    for witness in sorted(sorted(set(map(described, group))) for group in rated.independence.witnesses(row)):
        echoes += ["", *[str(len(names) + 1)] * (len(witness) - 1)]
        for _, name, rating, agent in witness:
            names.append(name)
            ratings.append(rating)
            agents.append(agent)
    return names, ratings, agents, echoes


def _rivals(graph: Graph, in_table: Mask) -> dict[int, list[str]]:
    rivals: dict[int, list[str]] = {}
    for start, end in graph.pairs(graph.typed(LinkType.CONTRADICTS)):
        if in_table[end] and start != end:
            rivals[start] = sorted({*rivals.get(start, ()), graph.key(end)})
    return rivals


def _list_cell(items: Sequence[str]) -> str:
    """Joins the items with semicolons, or writes them as JSON if they could not otherwise be split again."""
    if not any(items):
        return ""
    if all(item and item == item.strip() and not any(mark in item for mark in ';|\n["') for item in items):
        return "; ".join(items)
    return json.dumps(list(items), ensure_ascii=False)


def _iso(seconds: float) -> str:
    return "" if math.isnan(seconds) else datetime_of(seconds).isoformat()[:19] + "Z"


def _own_heading(name: str) -> str:
    """Renames a user's column, such as `status`, that an import would take for one of ours."""
    return f"own_{name}" if name in HEADINGS or match_columns([name], {}) else name


def _left_out(conclusions: int, hidden: int) -> str:
    parts = []
    if conclusions:
        parts.append(f"{counted(conclusions, 'conclusion')}, since the table holds only claims")
    if hidden:
        parts.append(f"{counted(hidden, 'claim')} with withheld text")
    return f"Left out: {listed(parts)}." if parts else ""
