"""The command that opens the window."""

from pathlib import Path
from typing import Annotated

import typer

from engramscope import __version__
from engramscope.cli import options
from engramscope.memory.errors import UserError


def could_open(word: str) -> bool:
    """Whether a first word that is no command is meant for the window, rather than a mistyped command."""
    return word.startswith("-") or not word.replace("-", "").isalpha() or Path(word).exists()


def open_window(
    target: Annotated[
        str | None, typer.Argument(metavar="[TARGET]", help="A Neo4j address, a case file or a graph file.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Open your copy of the demo.")] = False,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Save the window once it is at rest, and exit.")
    ] = None,
    read_only: options.ReadOnly = False,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="Correct, undo and export the demo offscreen, and exit.")
    ] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version, and exit.")] = False,
) -> None:
    """Open the window. This is what happens when no command is named."""
    if version:
        print(f"engramscope {__version__}")
        return
    if demo and target:
        raise typer.BadParameter("give either a TARGET or --demo, not both.")
    try:
        from engramscope.ui import launch
    except ImportError as error:
        raise UserError(
            f"Qt could not be loaded ({error}); install the system packages that docs/installing.md lists."
        ) from None
    if self_test:
        for line in launch.self_test():
            print(line, flush=True)
        print("The self-test passed.")
    else:
        launch.launch(
            target, demo=demo, read_only=read_only, screenshot=screenshot, tenant=options.chosen_tenant.get()
        )
