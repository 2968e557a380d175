"""The command that opens the window."""

from pathlib import Path
from typing import Annotated

import typer

from engramscope import __version__
from engramscope.cli import options


def could_open(word: str) -> bool:
    """Whether a first word that is no command is meant for the window, rather than a mistyped command."""
    return word.startswith("-") or not word.replace("-", "").isalpha() or Path(word).exists()


def open_window(
    target: Annotated[
        str | None, typer.Argument(metavar="[TARGET]", help="A Neo4j address, a case file or a graph file.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Open your copy of the demo.")] = False,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Save the window once it has settled, and exit.")
    ] = None,
    read_only: options.ReadOnly = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version, and exit.")] = False,
) -> None:
    """Open the window. This is what happens when no command is named."""
    if version:
        print(f"engramscope {__version__}")
        return
    if demo and target:
        raise typer.BadParameter("give either a TARGET or --demo, not both.")
    from engramscope.ui.launch import launch

    launch(target, demo=demo, read_only=read_only, screenshot=screenshot)
