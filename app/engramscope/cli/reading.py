"""The commands that list nodes and explain one."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from engramscope.cli import options
from engramscope.cli.output import load, open_workspace, print_json, say, say_aside, terminal_progress
from engramscope.memory.wording import one_line

if TYPE_CHECKING:
    from engramscope.analysis.filters import Filters


@options.with_filters
def list_(
    target: options.Target,
    filters: "Filters",
    form: Annotated[
        Literal["csv"] | None,
        typer.Option("--format", help="Print the claims as a table that imports again."),
    ] = None,
    include_withheld: options.IncludeWithheld = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """List the records that pass the filters, with their ratings."""
    import numpy as np

    from engramscope.analysis.query import Query
    from engramscope.workspace.contents import load_memory, row_of

    if form and as_json:
        raise typer.BadParameter("give either --format or --json.")
    with open_workspace(target) as workspace, terminal_progress() as progress:
        rated = load_memory(workspace, progress)
        if filters.source is not None:
            # A mistyped id must not pass for a source on which nothing rests.
            row_of(rated, filters.source)
        rated = filters.seen_in(rated)
        passing = sorted(filters.mask(rated).nonzero()[0].tolist(), key=rated.graph.key)
        query = Query.parse(filters.search)
        rows = query.named_first(rated.graph, np.array(passing, np.intp))
        table = None
        if form:
            from engramscope.workspace.exports.claims_table import claims_table

            table = claims_table(workspace, rated, rows, include_withheld=include_withheld, progress=progress)
    if query.advice and not passing:
        say_aside(query.advice)
    if table:
        sys.stdout.write(table.text)
        if table.left_out:
            say_aside(table.left_out)
        return
    nodes = [rated.summary(row) for row in rows]
    hits = [query.hits_elsewhere(rated, row) for row in rows]
    if as_json:
        places = ({"found_in": [hit.place for hit in found]} if found else {} for found in hits)
        print_json([node.model_dump() | more for node, more in zip(nodes, places, strict=True)])
        return
    for row, node, found in zip(rows, nodes, hits, strict=True):
        grade, standing = node.rating or node.reliability or "", rated.graph.standing(row)
        say(f"{grade:<2}  {node.kind:<11}  {standing:<9}  {one_line(node.text, 100)}  [{node.id}]")
        for hit in found:
            say(f"{'':<28}{hit}")


def why(
    target: options.Target,
    key: Annotated[str, typer.Argument(metavar="ID")],
    follow: Annotated[
        Literal["origins", "dependants", "causes", "effects", "earlier", "later"],
        typer.Option(help="Which chain to follow."),
    ] = "origins",
    reverse: Annotated[bool, typer.Option("--reverse", help="Short for --follow dependants.")] = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Show where a claim comes from, and the reasons for its rating."""
    from engramscope.analysis.provenance import CHAINS, Follow
    from engramscope.workspace.contents import row_of
    from engramscope.workspace.inspection.why import explanation_json, explanation_lines
    from engramscope.workspace.large import named

    chain = Follow.DEPENDANTS if reverse else Follow(follow)
    rated = load(target, named([key], CHAINS[chain]))
    row = row_of(rated, key)
    if as_json:
        print_json(explanation_json(rated, row, chain))
        return
    for line in explanation_lines(rated, row, chain):
        say(line)
