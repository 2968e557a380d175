"""The command that adds claims from a document."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engramscope.cli import options
from engramscope.cli.correcting import fail_if_unverified
from engramscope.cli.output import agrees, open_workspace, print_json, say, terminal_progress
from engramscope.memory.errors import UserError
from engramscope.memory.rating import letter_grade, letter_of
from engramscope.memory.wording import counted, one_line, quoted

if TYPE_CHECKING:
    from engramscope.llm.extraction.review import Review


def extract(
    target: options.Target,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A text or Markdown document.")],
    provider: options.Provider = None,
    model: options.Model = None,
    max_context: options.MaxContext = None,
    source: Annotated[
        str, typer.Option(metavar="NAME", help="What to call it. Default: the file's name.")
    ] = "",
    reliability: Annotated[str, typer.Option(metavar="A-F", help="How reliable the document is.")] = "F",
    yes: Annotated[bool, typer.Option("--yes", help="Add the grounded claims without asking.")] = False,
    author: options.Author = None,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Have a language model propose claims from a document, and add those whose quotes are in it."""
    from engramscope.importers.documents import read_document
    from engramscope.importers.files import name_of
    from engramscope.llm.extraction import extracting
    from engramscope.llm.extraction.review import DocumentSource, requests_of, review_of

    if (grade := letter_grade(reliability)) is None:
        raise typer.BadParameter("give a letter from A to F.", param_hint="--reliability")
    if yes and read_only:
        raise typer.BadParameter("it cannot go with --read-only.", param_hint="--yes")
    asker = options.asker_from(provider, model, max_context)
    origin = DocumentSource(source.strip() or name_of(file), letter_of(grade), asker.provider.model)
    with open_workspace(target, read_only=read_only, author=author) as workspace:
        # This is checked first, so that no model is paid for claims that could not be added.
        if reason := workspace.engine.why_not("add_claim"):
            raise UserError(reason)
        with terminal_progress() as progress:
            text, warnings = read_document(file, progress)
            rated = workspace.load(progress)
            review = review_of(extracting.extract(text, asker, progress), text, origin, rated, progress)
        review.errors += warnings
        if not as_json:
            _print(review)
            say(f"{origin.model}: {asker.usage}.")
        count = sum(claim.is_ticked for claim in review.claims)
        may_ask = not as_json and not read_only
        agreed = count and (yes or (may_ask and agrees(f"Add {counted(count, 'claim')}?")))
        with terminal_progress() as progress:
            preview = workspace.preview(requests_of(review), progress=progress) if agreed else None
            receipt = workspace.commit(preview, progress) if preview else None
    if as_json:
        proof = {"entry": receipt and receipt.entry.sequence, "verified": receipt and receipt.verified}
        print_json(_as_json(review, bool(receipt)) | proof | {"usage": asdict(asker.usage)})
    elif receipt:
        say(f"#{receipt.entry.sequence} {receipt.entry.summary}")
    else:
        say("Nothing was written" + ("; --yes adds the ticked claims." if count else "."))
    if receipt:
        fail_if_unverified(receipt.differences)


def _print(review: "Review") -> None:
    for each in review.claims:
        use = f" (a further source for {each.other})" if each.other else ""
        say(f"[{'x' if each.is_ticked else ' '}] {one_line(each.claim.content, 300)}{use}")
        say(f"    {each.doubt or quoted(each.grounding.quote, 300)}")
    for line in review.errors or ([] if review.claims else ["The model found no claims."]):
        say(line)


def _as_json(review: "Review", is_written: bool) -> dict[str, Any]:
    claims = [
        {
            "content": each.claim.content,
            "quote": each.grounding.quote,
            "grounded": not each.grounding.doubt,
            "doubt": each.doubt or None,
            "similar": each.similar,
            "source_for": each.other,
            "written": is_written and each.is_ticked,
        }
        for each in review.claims
    ]
    entities = [
        {"name": each.entity.name, "matches": each.matches, "used": is_written and each.is_ticked}
        for each in review.entities
    ]
    return {"claims": claims, "entities": entities, "errors": review.errors}
