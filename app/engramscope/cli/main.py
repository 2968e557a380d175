"""The entry point: the table of commands, and the one place where a failure becomes a sentence."""

import copy
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence

import typer

from engramscope.cli import (
    cognee,
    correcting,
    enforcing,
    exporting,
    extracting,
    files,
    indexing,
    reading,
    reviewing,
    scanning,
    serving,
    window,
)
from engramscope.cli.options import with_tenant
from engramscope.cli.output import Terminal, printable
from engramscope.memory.errors import UserError

COMMANDS: dict[str, Callable[..., None]] = {
    "open": window.open_window,
    "import": files.import_,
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
    "enforce": enforcing.enforce,
    "repair": correcting.repair,
    "history": correcting.history,
    "undo": correcting.undo,
    "redo": correcting.redo,
    "extract": extracting.extract,
    "report": exporting.report,
    "export": exporting.export,
    "check-vault": exporting.check_vault,
    "mcp": serving.mcp,
    "search-index": indexing.search_index,
}
_WHOLE_DATABASE = ("import", "dump", "snapshot", "check-vault", "search-index")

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
    app.command(name)(command if name in _WHOLE_DATABASE else with_tenant(command))
app.add_typer(cognee.app, name="cognee")


def _narrowed_to(name: str) -> typer.Typer:
    """Typer would otherwise read every command's signature at every start."""
    narrowed = copy.copy(app)
    if name in COMMANDS:
        narrowed.registered_commands = [each for each in app.registered_commands if each.name == name]
    return narrowed


def main(arguments: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*COMMANDS, "cognee", "-h", "--help"):
        words = ["open", *words] if not words or window.could_open(words[0]) else words
    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.stdout.isatty():
            sys.stdout = Terminal(sys.stdout.buffer, line_buffering=True)
        # Dumps and JSON are UTF-8 with plain line ends, whatever the platform's habits.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Large steps make millions of objects and hardly a cycle, so the usual collections only cause pauses.
    gc.set_threshold(100_000, 50, 100)
    try:
        _narrowed_to(words[0])(words, prog_name="engramscope")
    except UserError as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        from engramscope.profile.bug_log import record_bug

        print(record_bug(error).sentence, file=sys.stderr)
        sys.exit(1)
