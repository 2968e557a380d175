"""Records what changes no status: notes, reliability letters, and findings that are no problem."""

import hashlib
import json
import re
from typing import Annotated

from pydantic import AfterValidator, Field

from engramscope.analysis.origins import is_origin
from engramscope.corrections.requests import NOTE_LIMIT, ActionPayload, NotBlank, Reasoned, Rejected
from engramscope.corrections.step import NOT_FOUND, Step
from engramscope.memory.own_records import DISMISSAL, LIST_KIND_PREFIX, ORIGIN_GRADE, record_key
from engramscope.memory.rating import letter_grade, letter_of
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted, listed, quoted


def _letter(text: str) -> str:
    grade = letter_grade(text)
    if grade is None:
        raise ValueError("must be a letter from A to F")
    return letter_of(grade)


Letter = Annotated[str, AfterValidator(_letter)]


class NewNote(ActionPayload):
    note: Annotated[str, Field(max_length=NOTE_LIMIT), NotBlank]


class SourceRating(Reasoned):
    reliability: Letter


def _kind_of_finding(kind: str) -> str:
    known = ("repeat", "conflict", "change", "dated", "junk", "returned", "retired")
    if kind not in known and not re.fullmatch(rf"{LIST_KIND_PREFIX}[\w-]+", kind):
        raise ValueError(f"input should be {listed([repr(each) for each in known], 'or')}")
    return kind


class Dismissal(ActionPayload):
    kind: Annotated[str, AfterValidator(_kind_of_finding)]
    others: tuple[str, ...] = Field((), alias="other_ids")

    def other_ids(self) -> list[str]:
        return list(self.others)


def annotate(step: Step, key: str, payload: NewNote) -> str:
    node = step.node(key)
    note = json.dumps({"note": payload.note, "author": step.author, "at": step.at.text}, ensure_ascii=False)
    step.correct(key, {"annotations": [*map(str, as_list(node.properties.get("annotations"))), note]})
    return f"Annotate {quoted(node.text)}"


def rate_source(step: Step, key: str, payload: SourceRating) -> str:
    node = step.node(key, Family.SOURCE)
    rating = {"reliability": payload.reliability, "reliability_reason": payload.reason}
    step.correct(key, {**rating, "rated_at": step.at})
    return f"Rate {quoted(node.text)} {payload.reliability}"


def grade_key(origin: str, payload: SourceRating) -> str:
    return record_key(ORIGIN_GRADE, origin)


def rate_origin(step: Step, origin: str, payload: SourceRating) -> str:
    """Writes one own record and touches no source, so that the grade also reaches sources written later."""
    key, graph = grade_key(origin, payload), step.draft.evidence.surroundings
    if key not in step.draft.nodes and not (graph and is_origin(graph, origin)):
        raise Rejected(NOT_FOUND, f"No source has the origin {quoted(origin, 100)}; `origins` lists them.")
    kind, _, name = origin.partition(":")
    if key not in step.draft.nodes:
        step.draft.add_node(
            step.mint.record(ORIGIN_GRADE, origin, f"Grade of the {kind} {name}", origin=origin)
        )
    step.draft.set(key, {"reliability": payload.reliability, "reason": payload.reason, "rated_at": step.at})
    return f"Rate the {kind} {quoted(name)} {payload.reliability}"


def _digest(key: str, payload: Dismissal) -> str:
    finding = json.dumps([payload.kind, sorted({key, *payload.others})])
    return hashlib.sha256(finding.encode()).hexdigest()[:32]


def dismissal_key(key: str, payload: Dismissal) -> str:
    return record_key(DISMISSAL, _digest(key, payload))


def dismiss_finding(step: Step, key: str, payload: Dismissal) -> str:
    nodes = [step.node(each) for each in dict.fromkeys([key, *payload.others])]
    if dismissal_key(key, payload) in step.draft.nodes:
        raise Rejected("already_linked", "That finding is already marked as no problem.")
    ids = sorted(node.key for node in nodes)
    words = f"Not a problem: a {payload.kind} finding"
    step.draft.add_node(
        step.mint.record(
            DISMISSAL, _digest(key, payload), words, kind=payload.kind, ids=ids, reason=payload.reason
        )
    )
    more = f" and {counted(len(nodes) - 1, 'other')}" if len(nodes) > 1 else ""
    return f"Dismiss the {payload.kind} finding on {quoted(nodes[0].text)}{more}"
