"""Lists what the scan finds: conflicts, changes, repeats and dated claims."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engramscope.analysis.dossiers import FINDING_TITLES, in_time_order, moments
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.scanned import still_open
from engramscope.findings.finding import Finding, FindingKind
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.wording import counted, listed, one_line
from engramscope.review.check import Check, Needs, Queue, UnderReview
from engramscope.review.outcomes import (
    CHANGED,
    NEITHER,
    SAME,
    STANDS,
    all_changed,
    dismissal,
    for_side,
    it_changed,
    merge,
    retraction,
    supersession,
    they_are_the_same,
    verdicts_on_pair,
)
from engramscope.review.weighing import Dialog, Outcome, Weighing, plain_side, sides_among

MOST_COPIES_SHOWN, MOST_SUCCESSORS_SHOWN, MOST_REASONS_SHOWN = 6, 2, 3
LEAST_LIKENESS = 0.35
"""A later claim must be at least this alike to be offered in place of a dated one."""
MERGE_ALL_SCORE = 0.95
"""Repeats with at least this score are offered for merging all at once."""
Similar = Callable[[RatedGraph, int], Sequence[tuple[int, float]]]


def is_sure(finding: Finding) -> bool:
    return finding.kind is FindingKind.REPEAT and (finding.is_exact or finding.score >= MERGE_ALL_SCORE)


def reason_and_finder(finding: Finding) -> str:
    if not finding.found_by:
        return finding.reason
    return f"{finding.reason.rstrip('. ')}. Found by {finding.found_by}.".lstrip(". ")


class ScanCheck(Check[Finding]):
    kind: FindingKind
    needs = Needs.SCAN

    def __init__(self) -> None:
        # The vault uses the same titles and cannot import this layer, so they are kept in `analysis`.
        self.dossier_label = FINDING_TITLES[self.kind]

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        return memory.rated, memory.findings

    def find(self, memory: UnderReview) -> list[Finding]:
        return self._open_among(memory.graph, memory.findings)

    def _open_among(self, graph: Graph, findings: Iterable[Finding]) -> list[Finding]:
        return still_open(graph, [each for each in findings if each.kind is self.kind and each.is_worthwhile])

    def involving(self, memory: UnderReview, claims: Mask) -> Iterator[list[int]]:
        graph, keys = memory.graph, set(memory.graph.keys(np.flatnonzero(claims)))
        own = (each for each in memory.findings if not keys.isdisjoint(each.ids))
        return (self.rows(graph, each) for each in self._open_among(graph, own))

    def rows(self, graph: Graph, item: Finding) -> list[int]:
        return [graph.rows[key] for key in item.ids]

    def describe(self, rated: RatedGraph, item: Finding) -> tuple[str, str]:
        graph, rows = rated.graph, self.rows(rated.graph, item)
        if len(item.outdated) > 1:
            later = graph.text(rows[len(item.outdated)])
            count = counted(len(item.outdated), "claim")
            return later, f"Would supersede {count} · {reason_and_finder(item)}"
        if item.outdated or (len(rows) == 2 and not item.is_exact):
            return graph.text(rows[0]), one_line(graph.text(rows[1]), 200)
        count = f"{len(rows):,} claims · " if len(rows) > 1 else ""
        return graph.text(rows[0]), count + reason_and_finder(item)

    def explanation(self, memory: UnderReview) -> str:
        finders = sorted({each.found_by for each in memory.findings if each.kind is self.kind} - {""})
        also = f", and by {listed(finders)}" if finders else ""
        return f"{self.about} Found by a heuristic, which misses some{also}."

    def report_detail(self, rated: RatedGraph, item: Finding) -> str:
        return reason_and_finder(item)

    def weigh_finding(self, rated: RatedGraph, rows: Rows, finding: Finding, similar: Similar) -> Weighing:
        graph = rated.graph
        left = still_open(graph, [finding])
        claims = self.in_order(graph, self.rows(graph, left[0]) if left else rows.tolist(), finding)
        sides = sides_among(rated, claims[:MOST_COPIES_SHOWN])
        return Weighing(rated, self, claims, sides, bool(left), reason_and_finder(finding))

    def in_order(self, graph: Graph, claims: list[int], finding: Finding) -> list[int]:
        return claims

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        return {
            **they_are_the_same(weighing),
            STANDS: dismissal(weighing, self.kind.value),
            **it_changed(weighing, is_in_order=self.kind is FindingKind.CHANGE),
        }


class Conflicts(ScanCheck):
    id, title, kind = "conflicts", "Possible conflicts", FindingKind.CONFLICT
    queue = Queue.CONTRADICTIONS
    about = "Pairs that may not both be true."
    importance, printed_at = 130, 14
    question = "Can both be true?"

    def in_order(self, graph: Graph, claims: list[int], finding: Finding) -> list[int]:
        return in_time_order(graph, claims)

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        return super().outcomes(weighing) | verdicts_on_pair(weighing)


class ChangedValues(ScanCheck):
    id, title, kind = "changes", "Possible changes", FindingKind.CHANGE
    queue = Queue.OUTDATED
    about = "A later claim seems to give a new value."
    importance, printed_at = 120, 15
    question, expected = "Did it change?", CHANGED

    def find(self, memory: UnderReview) -> list[Finding]:
        return grouped_changes(super().find(memory))

    def weigh_finding(self, rated: RatedGraph, rows: Rows, finding: Finding, similar: Similar) -> Weighing:
        left = still_open(rated.graph, [finding])
        if not left or len(left[0].ids) == 2:
            return super().weigh_finding(rated, rows, finding, similar)
        claims, count = self.rows(rated.graph, left[0]), len(left[0].outdated)
        sides = [plain_side(rated, row, []) for row in claims[count:][:MOST_SUCCESSORS_SHOWN]]
        return Weighing(rated, self, claims, sides, True, reason_and_finder(finding), outdated=claims[:count])

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        if weighing.outdated:
            return all_changed(weighing, self.kind.value)
        return super().outcomes(weighing) | verdicts_on_pair(weighing)


class RepeatedClaims(ScanCheck):
    id, title, kind = "repeats", "Repeated claims", FindingKind.REPEAT
    queue = Queue.REPEATS
    about = "Groups of claims that seem to say the same."
    importance, printed_at = 90, 16
    bulk_command = "merge_repeats", "Merge the sure ones…"
    question, expected = "Do these say the same?", SAME
    dialog = Dialog("retract", "R", "Retract all…")

    def sure(self, graph: Graph, findings: Sequence[Finding]) -> list[list[str]]:
        """Returns the keys of each group that can be merged unread, the wording to keep first."""
        sure = still_open(graph, filter(is_sure, findings))
        return [graph.keys(self.in_order(graph, self.rows(graph, each), each)) for each in sure]

    def in_order(self, graph: Graph, claims: list[int], finding: Finding) -> list[int]:
        # A merge keeps one wording, and the fullest loses least.
        return claims if finding.is_exact else sorted(claims, key=lambda claim: -len(graph.text(claim)))

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        sides = enumerate(weighing.sides, 1)
        wordings = {
            for_side(number): merge(weighing, side.row, "Keep this wording") for number, side in sides
        }
        return super().outcomes(weighing) | wordings


class DatedClaims(ScanCheck):
    id, title, kind = "dated", "Worded for a past moment", FindingKind.DATED
    queue = Queue.OUTDATED
    about = "Old claims that say “currently” or “next week”."
    importance, printed_at = 40, 17
    question, expected = "Is this still true?", CHANGED

    def weigh_finding(self, rated: RatedGraph, rows: Rows, finding: Finding, similar: Similar) -> Weighing:
        weighing = super().weigh_finding(rated, rows, finding, similar)
        if not weighing.is_open or not (later := _successors(rated, weighing.claims[0], similar)):
            return weighing
        return replace(
            weighing,
            sides=[*weighing.sides, *(plain_side(rated, row, []) for row in later)],
            reason=f"{weighing.reason} Beside it is what was said later on the same matter.",
        )

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        claim, *later = (side.row for side in weighing.sides)
        return {
            **{
                for_side(number): supersession(weighing, claim, row, "This one replaces it")
                for number, row in enumerate(later, 2)
            },
            CHANGED: supersession(weighing, claim, None, "It is over", "It is superseded"),
            NEITHER: retraction(weighing, "It was never true"),
            STANDS: dismissal(weighing, self.kind.value, "Still true"),
        }


def grouped_changes(findings: Sequence[Finding]) -> list[Finding]:
    """Joins the changes that have the same finder and the same later claims, and leaves out other kinds."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for each in findings:
        if each.kind is FindingKind.CHANGE:
            groups.setdefault((each.found_by, *each.later), []).append(each)
    return list(map(_as_one, groups.values()))


def _as_one(changes: list[Finding]) -> Finding:
    outdated = dict.fromkeys(key for each in changes for key in each.outdated)
    reason = " ".join(list(dict.fromkeys(each.reason for each in changes))[:MOST_REASONS_SHOWN])
    return replace(
        changes[0], ids=(*outdated, *changes[0].later), outdated_count=len(outdated), reason=reason
    )


def _successors(rated: RatedGraph, claim: int, similar: Similar) -> list[int]:
    graph = rated.graph
    rows = np.array([row for row, likeness in similar(rated, claim) if likeness >= LEAST_LIKENESS], np.intp)
    is_later = moments(graph, rows) > moments(graph, np.array([claim]))
    found: list[int] = rows[is_later & ~graph.retired[rows]][:MOST_SUCCESSORS_SHOWN].tolist()
    return found
