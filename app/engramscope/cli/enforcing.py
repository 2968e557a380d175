"""The command that applies earlier decisions to what the agent has written since."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from engramscope.cli import options
from engramscope.cli.output import open_workspace, print_json, printable, say, terminal_progress
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted

if TYPE_CHECKING:
    from engramscope.workspace.workspace import Workspace


def enforce(
    target: options.Target,
    dry_run: options.DryRun = False,
    every: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0.1, help="Go on until Ctrl+C, with this pause.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Retract exact repeats of what was retracted, and apply the cascade to what other programs wrote."""
    with open_workspace(target, read_only=dry_run) as workspace:
        _enforce_once(workspace, dry_run=dry_run, as_json=as_json)
        with suppress(KeyboardInterrupt):
            while every:
                sys.stdout.flush()
                time.sleep(every)
                try:
                    _enforce_once(workspace, dry_run=dry_run, as_json=as_json, is_quiet=True)
                except UserError as error:
                    # A server that restarts must not end the watch.
                    print(printable(str(error)), file=sys.stderr)


def _enforce_once(workspace: "Workspace", *, dry_run: bool, as_json: bool, is_quiet: bool = False) -> None:
    from engramscope.workspace.enforcement import enforce as enforce_in
    from engramscope.workspace.receipts import step_details, step_lines

    with terminal_progress() as progress:
        enforcement, receipt = enforce_in(workspace, dry_run=dry_run, progress=progress)
    preview, left = enforcement.preview, enforcement.left_for_review
    if is_quiet and not enforcement:
        return
    if as_json:
        print_json(
            {
                "status": "applied" if receipt else "preview" if enforcement else "nothing",
                "summary": preview.changeset.summary,
                "retracted": enforcement.retracted,
                "merged_into": enforcement.targets_of("merge_entities"),
                "left_for_review": left,
                "details": step_details(preview, receipt),
            }
        )
    else:
        outcome = (
            " (verified)" if receipt and receipt.verified else " (dry run)" if enforcement and dry_run else ""
        )
        say(f"{preview.changeset.summary}{outcome}.")
        for line in step_lines(preview):
            say(f"  {line}")
        if left:
            say(f"{counted(left, 'less certain case')} left alone; `review TARGET returned` lists them.")
    if receipt and not receipt.verified:
        raise UserError(f"Written, but not verified: {receipt.differences[0]}")
