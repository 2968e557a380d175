"""Runs checks from start to finish, for callers that can wait for the scan and the data check."""

from collections.abc import Callable, Sequence
from typing import Any

from engramscope.analysis.rated import RatedGraph
from engramscope.findings.finding import Finding
from engramscope.memory.progress import Progress
from engramscope.review.check import Check, Needs, ReviewList, UnderReview
from engramscope.review.registry import Reviewer, all_checks
from engramscope.workspace.enforcement import read_departures, undone_corrections
from engramscope.workspace.inspection.problems import find_problems
from engramscope.workspace.workspace import Workspace


def checks_outside_the_window(rated: RatedGraph) -> list[Check[Any]]:
    return [
        each for each in all_checks() if each.needs is not Needs.LAST_VISIT and each.applies_to(rated.graph)
    ]


def run_checks(
    workspace: Workspace,
    rated: RatedGraph,
    checks: Sequence[Check[Any]],
    scan: Callable[[], Sequence[Finding]],
    progress: Progress,
) -> list[ReviewList]:
    """Returns each check's review list. The scan and the data check run only if a check needs them."""
    needs = {check.needs for check in checks}
    findings = scan() if Needs.SCAN in needs else ()
    problems = find_problems(workspace.store, rated.graph, progress) if Needs.DATA_CHECK in needs else None
    former, undone = read_departures(workspace), undone_corrections(workspace)
    return Reviewer(checks).lists(UnderReview(rated, former, findings, problems, undone=undone))
