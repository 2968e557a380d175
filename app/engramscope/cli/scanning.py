"""The command that looks for repeats, conflicts, changes and dated claims."""

import sys
from typing import TYPE_CHECKING

from engramscope.cli import options
from engramscope.cli.output import open_workspace, print_json, say, terminal_progress
from engramscope.memory.wording import counted, one_line

if TYPE_CHECKING:
    from engramscope.analysis.filters import Filters
    from engramscope.findings.finding import Finding
    from engramscope.memory.graph import Graph
    from engramscope.workspace.meaning import Meaning
    from engramscope.workspace.workspace import Workspace

_CLAIMS_SHOWN = 4


@options.with_filters
def scan(
    target: options.Target,
    filters: "Filters",
    by_meaning: options.ByMeaning = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Find repeats, conflicts, changes and dated claims that nobody has linked. Nothing is written.

    With filters, a finding is shown if any of its claims passes them.
    """
    from engramscope.workspace.contents import load_memory, row_of
    from engramscope.workspace.scanning import Scanner

    with open_workspace(target) as workspace, terminal_progress() as progress:
        meaning = meaning_for(workspace) if by_meaning else None
        rated = load_memory(workspace, progress)
        if filters.source is not None:
            row_of(rated, filters.source)
        found = Scanner(workspace.store.address).scan(rated, progress, meaning=meaning)
    if filters.is_set:
        passing = set(rated.graph.keys(filters.mask(rated)))
        found = [finding for finding in found if not passing.isdisjoint(finding.ids)]
    if as_json:
        print_json(
            [
                {
                    "kind": finding.kind,
                    "ids": finding.ids,
                    "score": finding.score,
                    "reason": finding.reason,
                    "worthwhile": finding.is_worthwhile,
                    "exact": finding.is_exact,
                    "found_by": finding.found_by or None,
                }
                for group in found
                for finding in group.one_by_one()
            ]
        )
    else:
        _print(rated.graph, found)


def meaning_for(workspace: "Workspace", *, for_recall: bool = False) -> "Meaning":
    """Giving `--meaning` is the user's agreement to the download, so this only announces it."""
    from engramscope.workspace.meaning import DOWNLOAD_NOTICE, EMBEDDER, JUDGE, Meaning, needs_download

    meaning = Meaning(workspace.store.address)
    if needs_download([EMBEDDER] if for_recall else [EMBEDDER, JUDGE]):
        print(DOWNLOAD_NOTICE, file=sys.stderr)
    return meaning


def _print(graph: "Graph", found: list["Finding"]) -> None:
    shown = [finding for finding in found if finding.is_worthwhile]
    for finding in shown:
        say(f"{finding.score:.2f}  {finding.kind}: {finding.reason}")
        for key in finding.ids[:_CLAIMS_SHOWN]:
            say(f"      {one_line(graph.text(graph.rows[key]), 140)}  [{key}]")
        if len(finding.ids) > _CLAIMS_SHOWN:
            say(f"      and {len(finding.ids) - _CLAIMS_SHOWN:,} more")
        say("")
    if shown:
        say(f"{counted(len(shown), 'finding')}. This is a heuristic: some are false, and it misses others.")
    else:
        say("The scan found nothing likely. It misses some faults, so that is no proof that there are none.")
    if weaker := len(found) - len(shown):
        say(f"--json also gives {counted(weaker, 'weaker finding')}.")
