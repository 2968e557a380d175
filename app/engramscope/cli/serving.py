"""The command that serves a memory to agents."""

from typing import Annotated

import typer

from engramscope.cli import options
from engramscope.cli.output import open_workspace, require_one_tenant
from engramscope.cli.scanning import meaning_for
from engramscope.memory.wording import listed


def mcp(
    target: options.Target,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="ACTION", help="Let agents use this action too, or `all` of them."),
    ] = None,
    author: Annotated[
        str | None, typer.Option(help="The name to journal under. Default: the name that the client gives.")
    ] = None,
    by_meaning: options.ByMeaning = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Serve send_memory, get_memory and correct_memory to an agent, over standard input and output."""
    from engramscope.agents.mcp.server import serve
    from engramscope.agents.mcp.tools import MemoryTools
    from engramscope.corrections.actions import ACTIONS

    allowed = set(options.words(allow))
    if allowed - {*ACTIONS, "all"}:
        raise typer.BadParameter(f"use {listed([*ACTIONS, 'all'], 'or')}.", param_hint="--allow")
    with open_workspace(target, read_only=read_only) as workspace:
        require_one_tenant(workspace)
        meaning = meaning_for(workspace, for_recall=True) if by_meaning else None
        serve(MemoryTools(workspace.store, ACTIONS if "all" in allowed else allowed, meaning), author)
