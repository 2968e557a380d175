"""The entry point. It opens the window or runs a command, and turns a failure into one sentence."""

import copy
import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from engramscope import __version__
from engramscope.cli import (
    agents,
    correcting,
    erasing,
    exporting,
    extracting,
    files,
    options,
    reading,
    reviewing,
    scanning,
)
from engramscope.cli.output import Terminal, printable, write_or_exit
from engramscope.memory.errors import UserError


def _could_open(word: str) -> bool:
    """Tells a first word that is meant for the window from a mistyped command."""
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


COMMANDS: dict[str, options.Command] = {
    "open": open_window,
    "import": files.import_,
    "write-back": files.write_back,
    "dump": files.dump,
    "snapshot": files.snapshot,
    "list": reading.list_,
    "why": reading.why,
    "disputes": reviewing.disputes,
    "scan": scanning.scan,
    "review": reviewing.review,
    "scorecards": reviewing.scorecards,
    "origins": reviewing.origins,
    "correct": correcting.correct,
    "enforce": correcting.enforce,
    "repair": correcting.repair,
    "erase": erasing.erase,
    "history": correcting.history,
    "undo": correcting.undo,
    "redo": correcting.redo,
    "extract": extracting.extract,
    "report": exporting.report,
    "export": exporting.export,
    "check-vault": exporting.check_vault,
    "mcp": agents.mcp,
    "search-index": files.search_index,
}
_WHOLE_DATABASE = ("import", "write-back", "dump", "snapshot", "check-vault", "search-index")

app = typer.Typer(
    help="See, trace and correct what an AI agent believes.\n\n"
    "With no command, `engramscope [TARGET] [--demo] [--screenshot PNG]` opens the window. TARGET is a Neo4j "
    "address or a case file; NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE say how to log in.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name)(command if name in _WHOLE_DATABASE else options.with_tenant(command))
app.add_typer(agents.cognee, name="cognee")


def _narrowed_to(name: str) -> typer.Typer:
    """Returns the app with only the named command, so that Typer need not read every signature."""
    narrowed = copy.copy(app)
    if name in COMMANDS:
        narrowed.registered_commands = [each for each in app.registered_commands if each.name == name]
    return narrowed


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (words[0] not in (*COMMANDS, "cognee", "-h", "--help") and _could_open(words[0])):
        words.insert(0, "open")
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.isatty():
        sys.stdout = Terminal(sys.stdout.buffer, line_buffering=True)
    # Output and messages are UTF-8 with plain line ends, whatever the platform's habits.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Looking for pydantic's plugins slows each start, and one that logs would be shown the memory's texts.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Large steps make millions of objects and hardly a cycle, so the usual collections only cause pauses.
    gc.set_threshold(100_000, 50, 100)
    try:
        _narrowed_to(words[0])(words, prog_name="engramscope")
    except UserError as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(1)
    except Exception as error:
        from engramscope.profile.bug_log import record_bug

        if isinstance(error, OSError):
            write_or_exit("\n")  # Only another write shows whether it was the output that failed.
        print(record_bug(error).sentence, file=sys.stderr)
        sys.exit(1)
    finally:
        write_or_exit()
