"""Commands that correct, and those that show, reverse or enforce corrections."""

import io
import json
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from engramscope.cli import options
from engramscope.cli.output import open_workspace, print_json, print_result, say, say_aside, terminal_progress
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted

if TYPE_CHECKING:
    from engramscope.corrections.preview import Preview
    from engramscope.corrections.requests import CorrectionRequest
    from engramscope.workspace.workspace import Workspace

Step = Annotated[str | None, typer.Argument(metavar="[ENTRY]", help="An entry's number or id.")]


def correct(
    target: options.Target,
    key: Annotated[str | None, typer.Argument(metavar="[ID]", help="What to correct.")] = None,
    action: Annotated[
        str | None,
        typer.Argument(
            metavar="[ACTION]",
            help="Such as contest, retract, supersede or rate_origin. A wrong name lists them all.",
        ),
    ] = None,
    payload: Annotated[str, typer.Option(metavar="JSON", help='Such as {"reason": "Out of date"}.')] = "{}",
    batch: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="One request a line, as one step. - is standard input."),
    ] = None,
    dry_run: options.DryRun = False,
    author: options.Author = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Run correct_memory, and print its result as JSON."""
    from engramscope.workspace.receipts import failed_results

    if (batch is None) == (key is None or action is None) or (batch and key):
        raise typer.BadParameter("give either ID and ACTION, or --batch FILE.")
    if batch and payload != "{}":
        raise typer.BadParameter("with --batch, each line carries its own payload.", param_hint="--payload")
    single = {"target_id": key, "action": action}
    requests = _read_batch(batch) if batch else [_request(payload, "--payload", single)]
    failure = None
    try:
        with (
            open_workspace(target, read_only=read_only, author=author) as workspace,
            terminal_progress() as progress,
        ):
            results = workspace.correct(requests, dry_run=dry_run, progress=progress)
    except UserError as error:
        results, failure = failed_results(requests, error), error
    print_json([result.model_dump() for result in results] if batch else results[0].model_dump())
    if failure:
        raise failure
    for place, result in enumerate(results, 1):
        if not result.ok and result.error_code != "batch_refused":
            raise UserError(f"Request {place}: {result.message}" if batch else result.message)
    fail_if_unverified(results[0].details.get("differences", ()))


def fail_if_unverified(differences: Sequence[str]) -> None:
    if differences:
        raise UserError(f"Written, but not verified: {differences[0]}")


def _read_batch(path: Path) -> list["CorrectionRequest"]:
    from engramscope.importers.text import decode_text, read_bytes

    text = decode_text(sys.stdin.buffer.read() if str(path) == "-" else read_bytes(path), path.name)
    lines = enumerate(io.StringIO(text, newline=None), 1)
    requests = [
        _request(line.strip(), f"Line {number} of {path.name}") for number, line in lines if line.strip()
    ]
    if not requests:
        raise UserError(f"{path.name} holds no request; write one JSON object on each line.")
    return requests


def _request(text: str, where: str, around_payload: dict[str, Any] | None = None) -> "CorrectionRequest":
    from pydantic import ValidationError

    from engramscope.corrections.requests import CorrectionRequest, explain_invalid
    from engramscope.importers.json_stream import parse_object
    from engramscope.importers.properties import Malformed

    try:
        found = parse_object(text)
        json.dumps(found, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, Malformed) else "it holds something that is not text"
        raise UserError(f"{where} cannot be read, because {cause}; nothing was changed.") from None
    try:
        return CorrectionRequest.model_validate(
            {**around_payload, "payload": found} if around_payload else found
        )
    except ValidationError as error:
        raise UserError(explain_invalid(error, where)) from None


def history(
    target: options.Target,
    key: Annotated[
        str | None, typer.Option("--id", help="Only the entries that touched this record.")
    ] = None,
    form: Annotated[
        Literal["jsonl", "csv"] | None,
        typer.Option("--format", help="Export with every value before and after."),
    ] = None,
    include_withheld: options.IncludeWithheld = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Show the journal, oldest entry first."""
    from engramscope.workspace.exports.history import entry_json, export_history, history_json

    with open_workspace(target) as workspace, terminal_progress() as progress:
        journal = workspace.journal(None if key is None else [key])
        if form:
            exported = export_history(workspace, journal, form, progress, include_withheld=include_withheld)
        elif as_json:
            entries = history_json(workspace, journal, progress)
    if form:
        sys.stdout.write(exported)
    elif as_json:
        print_json(entries)
    else:
        for entry in journal.entries:
            undone = " (undone)" if entry_json(journal, entry)["undone"] else ""
            reason = f"  Reason: {entry.reason}" if entry.reason else ""
            say(f"#{entry.sequence}  {entry.at[:19]}Z  {entry.author}  {entry.summary}{undone}{reason}")


def undo(
    target: options.Target,
    entry: Step = None,
    reason: options.Reason = "",
    dry_run: options.DryRun = False,
    author: options.Author = None,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Undo a step: the named one, or the latest that still stands."""
    with open_workspace(target, read_only=read_only, author=author) as workspace:
        _write(workspace, workspace.preview_undo(entry, reason), dry_run=dry_run, as_json=as_json)


def redo(
    target: options.Target,
    entry: Step = None,
    reason: options.Reason = "",
    dry_run: options.DryRun = False,
    author: options.Author = None,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Bring back an undone step: the named one, or the one undone last."""
    with open_workspace(target, read_only=read_only, author=author) as workspace:
        _write(workspace, workspace.preview_redo(entry, reason), dry_run=dry_run, as_json=as_json)


def repair(
    target: options.Target,
    reason: options.Reason = "",
    dry_run: options.DryRun = False,
    author: options.Author = None,
    as_json: options.Json = False,
) -> None:
    """Give every record back the properties that its engine requires, in one step."""
    from engramscope.workspace.inspection.problems import plan_repair

    with open_workspace(target, read_only=dry_run, author=author) as workspace:
        with terminal_progress() as progress:
            workspace.load(progress)
            preview = plan_repair(workspace, reason, progress)
        if preview and preview.refusals:
            raise UserError(preview.refusals[0].message)
        if preview:
            _write(workspace, preview, dry_run=dry_run, as_json=as_json)
        else:
            print_result([], ["There is nothing to repair."], as_json=as_json)


def _write(workspace: "Workspace", preview: "Preview", *, dry_run: bool, as_json: bool) -> None:
    from engramscope.workspace.receipts import step_details, step_lines

    with terminal_progress() as progress:
        receipt = None if dry_run else workspace.commit(preview, progress)
    step = preview.changeset
    if as_json:
        planned = {"action": step.action, "summary": step.summary, "step": step.step}
        entry = receipt.entry.model_dump() if receipt else planned
        status = "applied" if receipt else "preview"
        print_json([{**entry, "status": status, "details": step_details(preview, receipt)}])
    else:
        outcome = "dry run" if receipt is None else "verified" if receipt.verified else "written"
        for line in (f"{step.summary} ({outcome})", *step_lines(preview)):
            say(line)
    if receipt:
        fail_if_unverified(receipt.differences)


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
