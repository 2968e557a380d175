"""Annotate a node, and rate a source."""

import json
from typing import Annotated

from pydantic import AfterValidator, Field

from engramscope.corrections.requests import NOTE_LIMIT, ActionPayload, NotBlank, Reasoned
from engramscope.corrections.step import Step
from engramscope.memory.rating import letter_grade, letter_of
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import quoted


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
