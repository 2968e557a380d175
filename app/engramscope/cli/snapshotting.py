"""The command that copies a whole memory."""

from typing import Annotated

import typer

from engramscope.cli import options
from engramscope.cli.output import open_workspace, print_json, say, terminal_progress, with_login


def snapshot(
    target: options.Target,
    destination: Annotated[
        str, typer.Argument(metavar="DESTINATION", help="A new case file, or an empty Neo4j database.")
    ],
    as_json: options.Json = False,
) -> None:
    """Copy the graph with its history and every type intact: a backup, or a way to work offline."""
    from engramscope.workspace import snapshots

    with open_workspace(target) as workspace, terminal_progress() as progress:
        report = with_login(destination, lambda found: snapshots.snapshot(workspace.store, found, progress))
    if as_json:
        print_json(report.model_dump())
    else:
        say(snapshots.describe_copy(report))
