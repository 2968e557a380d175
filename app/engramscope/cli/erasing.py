"""The command that erases a secret or a person for good."""

import sys
from getpass import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from engramscope.cli import options
from engramscope.cli.output import ask, can_ask, open_workspace, print_json, say, say_aside, terminal_progress
from engramscope.memory.errors import UserError

if TYPE_CHECKING:
    from engramscope.operations.erase import ErasurePreview


def erase(
    target: options.Target,
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="A claim, a source, or a subject with its claims."),
    ] = None,
    texts: Annotated[
        list[str] | None,
        typer.Option(
            "--text",
            metavar="TEXT",
            help="Characters to replace everywhere. - reads lines from standard input.",
        ),
    ] = None,
    reason: options.Reason = "",
    dry_run: options.DryRun = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    author: options.Author = None,
    as_json: options.Json = False,
) -> None:
    """Erase a secret or a person from the memory and its history. This cannot be undone."""
    from engramscope.operations.commit import despite_other_writers
    from engramscope.operations.erase import ErasureReceipt, ErasureRequest, in_words, plan_erasure, tally
    from engramscope.workspace import erasing

    request = ErasureRequest(ids or (), _with_standard_input(texts or []))
    if not (request.ids or request.texts):
        raise typer.BadParameter("give --id or --text.")
    with open_workspace(target, read_only=dry_run, author=author) as workspace:
        store = workspace.store

        def run() -> tuple["ErasurePreview", ErasureReceipt | None]:
            with terminal_progress() as progress:
                preview = plan_erasure(store, request, progress)
            if not as_json or not (yes or dry_run):
                # Whoever is asked to confirm must see the places, even if the JSON goes into a pipe.
                show = say_aside if as_json else say
                for place in (*preview.places, *preview.to_check):
                    show(": ".join(filter(None, [place.kind, place.title, place.glimpse])))
            if dry_run or not preview.places:
                return preview, None
            if not yes:
                _confirm()
            with terminal_progress() as progress:
                return preview, erasing.erase(store, preview, workspace.author, reason, progress)

        preview, receipt = despite_other_writers(run)
        page = receipt and erasing.write_receipt(store, receipt)
    left = receipt.left if receipt else tally(preview.rewriting.left)
    if as_json:
        places = [*(preview.rewriting.places if receipt else preview.places), *preview.to_check]
        print_json(
            {
                "status": "erased" if receipt else "preview" if preview.places else "not_found",
                "entry": receipt and receipt.entry.model_dump(),
                "counts": receipt.erased if receipt else tally(preview.places),
                "places": [{"kind": each.kind, "title": each.title, "text": each.glimpse} for each in places],
                "left": left,
                "beyond_reach": erasing.beyond_reach(store),
                "receipt": page and str(page),
            }
        )
    elif receipt:
        for name, text in {**erasing.receipt_lines(store, receipt), "Receipt": str(page)}.items():
            say(f"{name}: {text}")
    elif preview.places:
        say(f"Would erase {in_words(tally(preview.places))}.")
    else:
        say("The memory does not hold that.")
    if left and not dry_run:
        raise UserError(f"The words are still in {in_words(left)}.")


def _with_standard_input(texts: list[str]) -> list[str]:
    from engramscope.importers.text import decode_text

    if "-" not in texts:
        return texts
    if can_ask():
        given = getpass("Text to erase: ")
    else:
        given = decode_text(sys.stdin.buffer.read(), "Standard input")
    return [*(text for text in texts if text != "-"), *filter(None, map(str.strip, given.splitlines()))]


def _confirm() -> None:
    from engramscope.operations.erase import CONFIRMATION

    if not can_ask():
        raise UserError("Nothing was erased; add --yes to erase these places for good.")
    if ask(f"This cannot be undone. Type {CONFIRMATION} to go on:") != CONFIRMATION:
        raise UserError("Nothing was erased.")
