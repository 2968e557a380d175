"""Tracks what one model or agent has yet to read of a memory, and stores its replies."""

from engramscope.analysis.rated import RatedGraph
from engramscope.engines.protocol import MemoryStore
from engramscope.findings.finding import FindingKind
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import encodable, one_line
from engramscope.workspace.model_scan.answers import Answer, Answers, Marks, mark_of
from engramscope.workspace.model_scan.batches import Batch, Room, batches_of, lines_by_tenant
from engramscope.workspace.model_scan.task import Report, Reported

_KINDS = {
    "outdated": FindingKind.CHANGE,
    "conflict": FindingKind.CONFLICT,
    "same": FindingKind.REPEAT,
    "junk": FindingKind.JUNK,
}
_SCORES = {"sure": 0.95, "likely": 0.7, "unsure": 0.3}
_LONGEST_REASON = 300


class ModelScan:
    """Hands out batches and keeps the replies. It sends nothing itself, and writes nothing to the memory."""

    def __init__(
        self, store: MemoryStore, rated: RatedGraph, reader: str, progress: Progress = silent
    ) -> None:
        self._address, self._graph, self._reader = store.address, rated.graph, reader
        self.rated = rated
        self._tenants = lines_by_tenant(store, rated, progress)

    def batches(self, room: Room, progress: Progress = silent) -> list[Batch]:
        """Returns the requests that are still to be answered."""
        graph, answers = self._graph, Answers.of(self._address, self._reader)
        reopened = {key for each in answers.found if self._has_lost_its_evidence(each) for key in each.claims}
        found = []
        for lines in self._tenants:
            keys = (line.key for line in lines)
            unread = {key for key in keys if key in reopened or answers.read.get(key) != mark_of(graph, key)}
            for batch in batches_of(lines, unread, room):
                progress("Finding related claims", None)
                found.append(batch)
        return found

    def take(self, batch: Batch, report: Report) -> None:
        """Keeps the findings that have no fault, and counts the batch as read."""
        answers = Answers.of(self._address, self._reader)
        for each in filter(self._has_lost_its_evidence, answers.found):
            each.claims = {key: mark for key, mark in each.claims.items() if key not in batch.asked}
        answers.found = [each for each in answers.found if each.claims]
        for reported in report.findings:
            if not fault_in(reported, batch):
                answers.found += self._answers_to(reported, batch)
        answers.read |= {key: mark_of(self._graph, key) for key in batch.asked}
        answers.save(self._address)

    def _has_lost_its_evidence(self, answer: Answer) -> bool:
        """Tells whether a finding's later claims are gone, so that its claims are asked about again."""
        return bool(answer.later) and not answer.later_in(self._graph)

    def _answers_to(self, reported: Reported, batch: Batch) -> list[Answer]:
        def marks(numbers: list[int]) -> Marks:
            return {key: mark_of(self._graph, key) for key in (batch.lines[n - 1].key for n in numbers)}

        kind, lines = _KINDS[reported.kind], sorted(set(reported.lines))
        later = marks(reported.by or []) if kind is FindingKind.CHANGE else {}
        if kind in (FindingKind.REPEAT, FindingKind.JUNK):
            # Two masked passwords read alike, and one alone reads as a placeholder.
            lines = [number for number in lines if not batch.lines[number - 1].is_altered]
        groups = [marks([number]) for number in lines] if kind is FindingKind.JUNK else [marks(lines)]
        reason = encodable(one_line(reported.reason, _LONGEST_REASON)) or "No reason was given."
        return [
            Answer(kind=kind, claims=claims, later=later, score=_SCORES[reported.certainty], reason=reason)
            for claims in groups
            if not batch.asked.isdisjoint([*claims, *later])
        ]


def fault_in(reported: Reported, batch: Batch) -> str:
    """Says why a finding cannot be used, or nothing if it can."""
    lines, by = set(reported.lines), set(reported.by or ())
    if unknown := [number for number in lines | by if not 1 <= number <= len(batch.lines)]:
        return f"there is no line {min(unknown)}"
    if reported.kind == "outdated" and (not by or by & lines):
        return "`by` must name other lines than the outdated ones"
    if reported.kind == "conflict" and len(lines) != 2:
        return "a conflict has two lines"
    if len(lines) < (2 if reported.kind == "same" else 1):
        return "a finding has too few lines"
    return ""
