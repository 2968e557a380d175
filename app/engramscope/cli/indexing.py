"""The command that looks after the search index of a large Neo4j database."""

from typing import Annotated

import typer

from engramscope.cli import options
from engramscope.cli.output import open_workspace, print_json, say, terminal_progress
from engramscope.memory.errors import UserError


def search_index(
    target: options.Target,
    create: Annotated[
        bool, typer.Option("--create", help="Add the index, and wait until it is built.")
    ] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Remove the index.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show, create or drop the full-text index that makes searching a large Neo4j database quick."""
    from engramscope.workspace.large.search_index import STATE_SENTENCES, search_index_of

    if create and drop:
        raise typer.BadParameter("give either --create or --drop, not both.")
    with open_workspace(target, read_only=not (create or drop)) as workspace, terminal_progress() as progress:
        index = search_index_of(workspace.store)
        if index is None:
            raise UserError(
                "Only an EngraMCP memory on Neo4j can have a search index; search this one without."
            )
        if create:
            index.create(progress)
        elif drop:
            index.drop(progress)
        state = index.state()
    if as_json:
        print_json({"state": state})
    else:
        say(STATE_SENTENCES[state])
