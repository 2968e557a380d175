"""Commands that only look."""

import sys
from typing import Annotated, Literal

import typer

from engramscope.cli import options
from engramscope.cli.output import load, print_json, printable, say
from engramscope.memory.wording import one_line


def list_(
    target: options.Target,
    search: options.Search = "",
    kind: options.Kinds = None,
    status: options.Statuses = None,
    min_rating: options.MinRating = None,
    agent: options.Agent = None,
    source: options.Source = None,
    run: options.Run = None,
    since: options.Since = None,
    until: options.Until = None,
    occurred: options.Occurred = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """List the nodes that pass the filters, with their ratings."""
    import numpy as np

    from engramscope.analysis.query import Query
    from engramscope.workspace.contents import row_of

    filters = options.filters_from(
        search, kind, status, min_rating, agent, source, run, since, until, occurred
    )
    rated = load(target)
    if source is not None:
        # A mistyped id must not pass for a source on which nothing rests.
        row_of(rated, source)
    rows = sorted(filters.mask(rated).nonzero()[0].tolist(), key=rated.graph.key)
    query = Query.parse(search)
    if query.advice and not rows:
        print(printable(query.advice), file=sys.stderr)
    nodes = [rated.summary(row) for row in query.named_first(rated.graph, np.array(rows, np.intp))]
    if as_json:
        print_json([node.model_dump() for node in nodes])
        return
    for node in nodes:
        grade = node.rating or node.reliability or ""
        say(f"{grade:<2}  {node.kind:<11}  {node.status or '':<9}  {one_line(node.text, 100)}  [{node.id}]")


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
    """Show where a node comes from, and the reasons for its rating."""
    from engramscope.analysis.provenance import CHAINS, Follow
    from engramscope.workspace.contents import row_of
    from engramscope.workspace.inspection.why import explanation_json, explanation_lines
    from engramscope.workspace.large.choices import named

    chain = Follow.DEPENDANTS if reverse else Follow(follow)
    rated = load(target, named([key], CHAINS[chain]))
    row = row_of(rated, key)
    if as_json:
        print_json(explanation_json(rated, row, chain))
        return
    for line in explanation_lines(rated, row, chain):
        say(line)
