"""The commands that write an audit report or an Obsidian vault, and check a vault."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from engramscope.cli import options
from engramscope.cli.output import (
    agrees,
    can_ask,
    open_workspace,
    print_json,
    print_result,
    printable,
    say,
    terminal_progress,
)
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted

if TYPE_CHECKING:
    from engramscope.analysis.filters import Filters
    from engramscope.llm.asker import Asker
    from engramscope.wiki import ExportPlan, ExportResult, WriteUp

Vault = Annotated[Path, typer.Argument(metavar="VAULT", help="An Obsidian vault, or a folder inside one.")]


def report(
    target: options.Target,
    file: Annotated[Path, typer.Argument(metavar="FILE.html", help="The page to write.")],
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="List the corrections from this ISO date or time on.")
    ] = None,
    include_withheld: options.IncludeWithheld = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Write an audit report: one page for a colleague who does not have the app."""
    from engramscope.workspace.contents import load_memory
    from engramscope.workspace.exports.report import check_report_path, write_report
    from engramscope.workspace.scanning import Scanner

    start = options.time_from(since, "--since", end_of_day=False)
    check_report_path(file)
    with open_workspace(target) as workspace, terminal_progress() as progress:
        rated, scanner = load_memory(workspace, progress), Scanner(workspace.store.address)
        corrections, still_open = write_report(
            workspace, rated, scanner, file, since=start, include_withheld=include_withheld, progress=progress
        )
    line = f"Wrote {file}: {counted(corrections, 'correction')}, {still_open:,} still open."
    print_result({"file": str(file), "corrections": corrections, "open": still_open}, [line], as_json=as_json)


@options.with_filters
def export(
    target: options.Target,
    vault: Vault,
    ids: Annotated[
        list[str] | None, typer.Option("--id", help="Export this record. May be repeated.")
    ] = None,
    depth: Annotated[int, typer.Option(min=0, help="Also export what lies within this many links.")] = 0,
    name: Annotated[str, typer.Option(help="The export's name, which its entry page carries.")] = "Memory",
    lang: Annotated[str, typer.Option(help="The pages' language, as an ISO 639-1 code.")] = "en",
    provenance: Annotated[bool, typer.Option(help="Bring along sources and base claims.")] = True,
    contradictions: Annotated[
        bool, typer.Option(help="Bring along the other side of contradictions.")
    ] = True,
    retracted: Annotated[
        bool, typer.Option("--include-retracted", help="Include retracted claims and withheld text.")
    ] = False,
    by_subject: Annotated[
        bool, typer.Option("--by-subject", help="Write one page for each subject, which holds its claims.")
    ] = False,
    *,
    filters: "Filters",
    with_write_up: Annotated[
        bool, typer.Option("--write-up", help="Send the claims to a language model, for a cited write-up.")
    ] = False,
    provider: options.Provider = None,
    model: options.Model = None,
    max_context: options.MaxContext = None,
    yes: Annotated[bool, typer.Option("--yes", help="Write the write-up without asking.")] = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Write Obsidian pages: for the chosen records, or for everything."""
    from engramscope.wiki import ExportOptions, write_export
    from engramscope.workspace.contents import load_memory
    from engramscope.workspace.exports.vault import chosen_rows, plan_vault, read_for_export

    if (provider or model or max_context) and not with_write_up:
        raise typer.BadParameter("--provider, --model and --max-context go with --write-up.")
    asker = options.asker_from(provider, model, max_context) if with_write_up else None
    wanted = ExportOptions(
        name=name,
        lang=lang,
        provenance=provenance,
        contradictions=contradictions,
        retracted=retracted,
        by_subject=by_subject,
    )
    with open_workspace(target) as workspace, terminal_progress() as progress:
        if ids and workspace.loaded.is_too_large():
            rated = read_for_export(workspace, ids, depth, vault, progress, by_subject=by_subject)
        else:
            rated = load_memory(workspace, progress)
        rows = chosen_rows(rated, ids or (), depth, filters)
        make_plan = partial(plan_vault, workspace, rated, rows, vault, wanted, progress=progress)
        plan = make_plan()
        if asker:
            plan = make_plan(write_up=_draft(asker, plan, progress, as_json=as_json))
    must_ask = asker is not None and not yes and not dry_run
    if asker and (not as_json or (must_ask and can_ask())):
        _show_draft(asker, plan, sys.stderr if as_json else sys.stdout)
    drafted = {"write_up": _draft_json(asker, plan)} if asker else {}
    if must_ask and not agrees("Export with this write-up?"):
        if as_json:
            print_json(_planned(plan) | drafted)
        raise UserError("Nothing was written; answer yes on a terminal, or add --yes.")
    with terminal_progress() as progress:
        result = None if dry_run else write_export(plan, progress)
    if as_json:
        print_json((result.model_dump(mode="json") if result else _planned(plan)) | drafted)
    else:
        _report_export(plan, result)


def _planned(plan: "ExportPlan") -> dict[str, object]:
    pages = [
        {"path": str(page.path), "state": page.state, "problems": list(page.problems)} for page in plan.pages
    ]
    return {"analysis": plan.analysis.model_dump(mode="json"), "pages": pages}


def _report_export(plan: "ExportPlan", result: "ExportResult | None") -> None:
    if result is None:
        for page in plan.pages:
            say(f"{page.state:<9}  {page.path}  {' '.join([page.note or '', *page.problems])}".rstrip())
        return
    counts = f"{result.written:,} written, {result.unchanged:,} unchanged, {result.kept:,} kept"
    say(f"{counts}. Start at {result.entry_page}")
    for kept in result.kept_files:
        say(f"Kept {kept.file}: {kept.reason}")
    for page in plan.pages:
        if page.state != "kept" and getattr(page.page.frontmatter, "status", None) == "outdated":
            say(f"{page.path} cites a claim that has changed, and now says so; --write-up drafts a new one.")
    if result.advice:
        say(result.advice)


def check_vault(vault: Vault, as_json: options.Json = False) -> None:
    """Validate the exported pages' frontmatter and links."""
    from engramscope import wiki

    with terminal_progress() as progress:
        problems = wiki.check_vault(vault, progress)
    rows = [problem.model_dump(mode="json") for problem in problems]
    lines = [f"{problem.file}: {problem.key}: {problem.problem}" for problem in problems]
    print_result(rows, lines or ["Every exported page is valid."], as_json=as_json)
    if problems:
        raise UserError(
            f"The vault has {counted(len(problems), 'problem')}; mend those pages, or export again."
        )


def _draft(asker: "Asker", plan: "ExportPlan", progress: Progress, *, as_json: bool) -> "WriteUp":
    from engramscope.llm.write_up import draft_write_up

    try:
        return draft_write_up(asker, plan, progress)
    except UserError:
        if asker.usage.input_tokens and not as_json:
            say(_usage(asker))
        raise


def _draft_json(asker: "Asker", plan: "ExportPlan") -> dict[str, object]:
    page = plan.drafted_page
    return {
        "path": page.path.as_posix(),
        "text": page.preview,
        "model": asker.provider.model,
        "usage": asdict(asker.usage),
    }


def _show_draft(asker: "Asker", plan: "ExportPlan", screen: TextIO) -> None:
    page = plan.drafted_page
    replaces = ", replacing the earlier write-up" if page.found else ""
    for line in (f"{page.path}{replaces}:", "", *page.preview.splitlines(), "", _usage(asker)):
        print(printable(line), file=screen)


def _usage(asker: "Asker") -> str:
    return f"{asker.provider.model}: {asker.usage}."
