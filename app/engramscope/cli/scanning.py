"""The command that looks for repeats, conflicts, changes and dated claims."""

from typing import TYPE_CHECKING, Annotated

import typer

from engramscope.cli import options
from engramscope.cli.output import agrees, open_workspace, print_json, say, say_aside, terminal_progress
from engramscope.memory.errors import UserError
from engramscope.memory.wording import counted, one_line

if TYPE_CHECKING:
    from engramscope.analysis.filters import Filters
    from engramscope.findings.finding import Finding
    from engramscope.llm.providers.contract import Provider
    from engramscope.workspace.meaning import Meaning
    from engramscope.workspace.workspace import Workspace

_CLAIMS_SHOWN = 4


@options.with_filters
def scan(
    target: options.Target,
    filters: "Filters",
    by_meaning: options.ByMeaning = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Have this language model read the claims too.")
    ] = None,
    provider: options.Provider = None,
    max_context: options.MaxContext = None,
    yes: Annotated[bool, typer.Option("--yes", help="Send them to the model without asking.")] = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Find repeats, conflicts, changes and dated claims that nobody has linked. Nothing is written.

    With filters, a finding is shown if any of its claims passes them.
    """
    from engramscope.workspace.contents import load_memory, row_of
    from engramscope.workspace.scanning import Scanner

    if model is None and (provider or max_context or yes):
        raise typer.BadParameter("--provider, --max-context and --yes need it.", param_hint="--model")
    reader = None if model is None else options.asker_from(provider, model, max_context).provider
    with open_workspace(target) as workspace:
        scanner = Scanner(workspace.store.address)
        if by_meaning or reader or filters.is_set:
            meaning = meaning_for(workspace) if by_meaning else None
            with terminal_progress() as progress:
                rated = load_memory(workspace, progress)
            if filters.source is not None:
                row_of(rated, filters.source)
            if reader:
                _send_to_model(workspace, reader, is_agreed=yes)
            with terminal_progress() as progress:
                found = scanner.scan(rated, progress, meaning=meaning)
            if filters.is_set:
                passing = set(rated.graph.keys(filters.mask(rated)))
                found = [finding for finding in found if not passing.isdisjoint(finding.ids)]
        else:
            with terminal_progress() as progress:
                found = scanner.scan_stored(workspace, progress)
        if as_json:
            print_json([_as_json(finding) for group in found for finding in group.one_by_one()])
        else:
            _print(workspace, found)


def _as_json(finding: "Finding") -> dict[str, object]:
    return {
        "kind": finding.kind,
        "ids": finding.ids,
        "score": finding.score,
        "reason": finding.reason,
        "worthwhile": finding.is_worthwhile,
        "exact": finding.is_exact,
        "found_by": finding.found_by or None,
    }


def _send_to_model(workspace: "Workspace", provider: "Provider", *, is_agreed: bool) -> None:
    from engramscope.llm.scanning import ModelRun
    from engramscope.workspace.mirror import Mirror

    mirror = Mirror(workspace.store)
    with terminal_progress() as progress:
        run = ModelRun(workspace.store, mirror.current(progress), provider, progress)
    if not run.batches:
        say_aside(run.amount)
        return
    say_aside(f"Claims will be sent to {provider.endpoint}, {provider.endpoint.whereabouts}. {run.amount}")
    if not (is_agreed or agrees("Send them?")):
        raise UserError("Nothing was sent; --yes sends it without asking.")
    with terminal_progress() as progress:
        run.send(progress, lambda: mirror.current(progress))
    say_aside(run.summary)


def meaning_for(workspace: "Workspace", *, for_recall: bool = False) -> "Meaning":
    """Announces a download of the models without asking, since `--meaning` is the user's agreement."""
    from engramscope.workspace.meaning import DOWNLOAD_NOTICE, EMBEDDER, JUDGE, Meaning, needs_download

    meaning = Meaning(workspace.store.address)
    if needs_download([EMBEDDER] if for_recall else [EMBEDDER, JUDGE]):
        say_aside(DOWNLOAD_NOTICE)
    return meaning


def _print(workspace: "Workspace", found: list["Finding"]) -> None:
    shown = [finding for finding in found if finding.is_worthwhile]
    nodes = workspace.nodes({key for finding in shown for key in finding.ids[:_CLAIMS_SHOWN]})
    for finding in shown:
        finder = f" ({finding.found_by})" if finding.found_by else ""
        say(f"{finding.score:.2f}  {finding.kind}: {finding.reason}{finder}")
        for key in finding.ids[:_CLAIMS_SHOWN]:
            say(f"      {one_line(nodes[key].text, 140) if key in nodes else '(gone)'}  [{key}]")
        if len(finding.ids) > _CLAIMS_SHOWN:
            say(f"      and {len(finding.ids) - _CLAIMS_SHOWN:,} more")
        say("")
    if shown:
        say(f"{counted(len(shown), 'finding')}. This is a heuristic: some are false, and it misses others.")
    else:
        say("The scan found nothing likely. It misses some faults, so that is no proof that there are none.")
    if weaker := len(found) - len(shown):
        say(f"--json also gives {counted(weaker, 'weaker finding')}.")
