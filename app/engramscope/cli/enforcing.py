"""The command that applies earlier decisions to what the agent has written since."""

import sys
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from engramscope.cli import options
from engramscope.cli.correcting import fail_if_unverified
from engramscope.cli.output import open_workspace, print_result, say_aside, terminal_progress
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
    earlier: Annotated[
        bool,
        typer.Option("--earlier", help="Instead, make the agent forget retractions that it still recalls."),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Retract what came back from the same origin, and apply the cascade to what other programs wrote."""
    with open_workspace(target, read_only=dry_run) as workspace:
        once = partial(_enforce_once, workspace, earlier=earlier, dry_run=dry_run, as_json=as_json)
        once()
        with suppress(KeyboardInterrupt):
            while every:
                sys.stdout.flush()
                time.sleep(every)
                try:
                    once(is_quiet=True)
                except UserError as error:
                    # A server that restarts must not end the watch.
                    say_aside(str(error))


def _enforce_once(
    workspace: "Workspace", *, earlier: bool, dry_run: bool, as_json: bool, is_quiet: bool = False
) -> None:
    from engramscope.workspace import enforcement
    from engramscope.workspace.receipts import step_details, step_lines

    with terminal_progress() as progress:
        found, receipt = enforcement.enforce(workspace, earlier=earlier, dry_run=dry_run, progress=progress)
    preview, left = found.preview, found.left_for_review
    if is_quiet and not found:
        return
    unforgotten = 0 if earlier else len(enforcement.unforgotten_requests(workspace, workspace.rated.graph))
    result = {
        "status": "applied" if receipt else "preview" if found else "nothing",
        "summary": preview.changeset.summary,
        "retracted": found.retracted,
        "merged_into": found.targets_of("merge_entities"),
        "applied_again": found.targets_of("repair"),
        "left_for_review": left,
        "earlier": unforgotten,
        "details": step_details(preview, receipt),
    }
    outcome = " (verified)" if receipt and receipt.verified else " (dry run)" if found and dry_run else ""
    lines = [f"{preview.changeset.summary}{outcome}.", *step_lines(preview)]
    if left:
        lines.append(f"{counted(left, 'less certain case')} left alone; `review TARGET returned` lists them.")
    if unforgotten:
        earlier_ones = counted(unforgotten, "earlier correction")
        lines.append(f"The agent is yet to learn of {earlier_ones}; `enforce TARGET --earlier` tells it.")
    print_result(result, lines, as_json=as_json)
    if receipt:
        fail_if_unverified(receipt.differences)
