"""Keeps what models have read and found, in the user's data folder, and joins it to the rules' findings."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from engramscope.analysis.scanned import latest, still_open
from engramscope.atomic_files import PRIVATE_FOLDER, write_whole
from engramscope.findings.finding import Finding, FindingKind
from engramscope.memory.erased import Digests
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.profile.folders import data_folder
from engramscope.profile.scans import text_mark

Marks = dict[str, str]
"""Maps each claim's key to the `mark_of` the text that was read, by which a rewording is noticed."""


def mark_of(graph: Graph, key: str) -> str:
    return _digest(graph.text(graph.rows[key]))


def _digest(text: str) -> str:
    return f"{text_mark(text):016x}"


class Answer(BaseModel, defer_build=True):
    kind: FindingKind
    claims: Marks
    later: Marks
    score: float
    reason: str

    def later_in(self, graph: Graph) -> list[str]:
        rows = graph.rows_of(dict.fromkeys(latest(graph, key) for key in _unchanged(graph, self.later)))
        return [key for key in graph.keys(rows[~graph.gone[rows]]) if key not in self.claims]


def _unchanged(graph: Graph, marks: Marks) -> list[str]:
    return [key for key, mark in marks.items() if key in graph.rows and mark_of(graph, key) == mark]


class Answers(BaseModel, defer_build=True):
    """Holds what one model or agent said of one memory. Each has its own file, to work in parallel."""

    format: Literal[1] = 1
    reader: str
    read: Marks = {}
    found: list[Answer] = []

    @staticmethod
    def of(address: str, reader: str) -> "Answers":
        return _load(_path(address, _digest(reader))) or Answers(reader=reader)

    def save(self, address: str) -> None:
        write_whole(_path(address, _digest(self.reader)), self.model_dump_json().encode())

    def findings(self, graph: Graph) -> Iterator[Finding]:
        """Yields the newest findings first, without the claims that have been reworded or removed."""
        for each in reversed(self.found):
            claims, later = _unchanged(graph, each.claims), each.later_in(graph)
            fewest = 2 if each.kind in (FindingKind.REPEAT, FindingKind.CONFLICT) else 1
            if len(claims) >= fewest and bool(later) == bool(each.later):
                count = len(claims) if later else 1
                reason = each.reason or "The reason was removed, as it may have quoted a forgotten claim."
                ids = (*claims, *later)
                yield Finding(each.kind, ids, each.score, reason, outdated_count=count, found_by=self.reader)


def answers_folder() -> Path:
    folder = data_folder() / "answers"
    # Reading needs no folder, and a write reports its own failure.
    with suppress(OSError):
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    return folder


def _path(address: str, reader: str) -> Path:
    return answers_folder() / f"{_digest(address)}-{reader}.json"


def _load(path: Path) -> Answers | None:
    """Returns None for a missing or unreadable file, which only costs reading the memory again."""
    try:
        return Answers.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None


def all_answers(address: str) -> list[Answers]:
    try:
        pattern = _path(address, "*")
    except UserError:
        return []
    return list(filter(None, map(_load, sorted(pattern.parent.glob(pattern.name)))))


def stored_findings(address: str, graph: Graph) -> list[Finding]:
    """Returns every model's open findings, and wipes the reasons that may quote a forgotten claim."""
    forgotten = set(graph.keys(graph.nodes.forgotten))
    found: list[Finding] = []
    for answers in all_answers(address):
        telling = [each for each in answers.found if each.reason and forgotten & {*each.claims, *each.later}]
        for each in telling:
            each.reason = ""
        if telling:
            with suppress(UserError):
                answers.save(address)
        found += answers.findings(graph)
    return still_open(graph, found) if found else []


def erase_from_answers(address: str, erased: Digests) -> None:
    """Drops all that is kept about the erasures' claims, and any other reason with the erased words."""
    for answers in all_answers(address):
        answers.read = {key: mark for key, mark in answers.read.items() if not erased.touched(key)}
        for each in answers.found:
            if any(map(erased.touched, [*each.claims, *each.later])) or erased.are_in(each.reason):
                each.reason = ""
            for marks in (each.claims, each.later):
                for key in list(filter(erased.touched, marks)):
                    del marks[key]
                    marks[erased.scrub(key)] = ""  # A key may be a name.
        answers.save(address)


def joined(by_models: list[Finding], by_rules: list[Finding]) -> list[Finding]:
    """Lists each fault once, best first. A model's finding wins over a rule's, except on an exact repeat."""
    if not by_models:
        return by_rules

    def precedence(finding: Finding) -> tuple[bool, ...]:
        is_change = finding.kind is FindingKind.CHANGE
        return not finding.is_worthwhile, not finding.is_exact, not finding.found_by, not is_change

    ordered = sorted([*by_models, *by_rules], key=lambda each: (precedence(each), -each.score))
    return sorted(_each_once(ordered), key=lambda each: -each.score)


def _each_once(findings: Iterable[Finding]) -> Iterator[Finding]:
    outdated: set[str] = set()
    listed: dict[tuple[FindingKind, str], list[set[str]]] = {}
    for finding in findings:
        if finding.kind is FindingKind.CHANGE:
            if new := [key for key in finding.outdated if key not in outdated]:
                outdated.update(new)
                yield replace(finding, ids=(*new, *finding.later), outdated_count=len(new))
            continue
        ids = set(finding.ids)
        is_explained = finding.kind in (FindingKind.CONFLICT, FindingKind.DATED) and ids & outdated
        if not is_explained and not any(
            ids <= each for each in listed.get((finding.kind, finding.ids[0]), ())
        ):
            for key in ids:
                listed.setdefault((finding.kind, key), []).append(ids)
            yield finding
