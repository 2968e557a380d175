"""A graph's claims as a scan reads them, and the scan's findings as review lists."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from engramscope.analysis.review.lists import ReviewList
from engramscope.analysis.scanned import Settlements, scannable
from engramscope.findings.finding import Finding, FindingKind
from engramscope.memory.graph import Graph
from engramscope.memory.wording import one_line

FINDING_LISTS = {
    FindingKind.CONFLICT: ("conflicts", "Possible conflicts", "Pairs that may not both be true."),
    FindingKind.CHANGE: ("changes", "Possible changes", "A later claim seems to give a new value."),
    FindingKind.REPEAT: ("repeats", "Repeated claims", "Groups of claims that seem to say the same."),
    FindingKind.DATED: (
        "dated",
        "Worded for a past moment",
        "Old claims that say “currently” or “next week”.",
    ),
}
"""Each kind's list: its id, its title and what it holds."""


@dataclass(frozen=True)
class FindingList(ReviewList):
    findings: Sequence[Finding]
    """One for each item."""


def finding_lists(graph: Graph, findings: Iterable[Finding]) -> list[FindingList]:
    """One list of each kind, of the findings that are worth an analyst's time and still open."""
    shown = still_open(graph, (finding for finding in findings if finding.is_worthwhile))
    return [_list(graph, kind, [each for each in shown if each.kind is kind]) for kind in FINDING_LISTS]


def still_open(graph: Graph, findings: Iterable[Finding]) -> list[Finding]:
    """Without what has been settled since the scan. A group of repeats keeps the claims that remain."""
    is_live, rows, settlements = scannable(graph).tolist(), graph.rows, Settlements(graph)
    found = []
    for finding in findings:
        ids = tuple(key for key in finding.ids if key in rows and is_live[rows[key]])
        if ids != finding.ids:
            if finding.kind is not FindingKind.REPEAT or len(ids) < 2:
                continue
            finding = replace(finding, ids=ids)
        if not settlements.cover(finding.kind, ids):
            found.append(finding)
    return found


def _list(graph: Graph, kind: FindingKind, findings: list[Finding]) -> FindingList:
    groups = [[graph.rows[key] for key in finding.ids] for finding in findings]

    def wording(place: int) -> tuple[str, str]:
        rows, finding = groups[place], findings[place]
        if len(rows) == 2 and not finding.is_exact:
            return graph.text(rows[0]), one_line(graph.text(rows[1]), 200)
        count = f"{len(rows):,} claims · " if len(rows) > 1 else ""
        return graph.text(rows[0]), count + finding.reason

    name, title, about = FINDING_LISTS[kind]
    return FindingList(
        name, title, f"{about} Found by a heuristic, which misses some.", groups, wording, findings
    )
