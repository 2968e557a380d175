"""Rewrites a passage that repeats a claim, and repairs a record. Both are for the other engines."""

import json
from typing import NamedTuple

from engramscope.corrections.actions.statuses import INVALID_STATUS
from engramscope.corrections.forgetting import REWRITES
from engramscope.corrections.requests import ActionPayload, Name, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import Node
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import quoted

_REPAIRS = "repairs"


class Rewriting(ActionPayload, str_max_length=None):
    passage: Name
    text: str
    """An empty text blanks the passage."""
    was: str | None = None
    """This is the text that the analyst edited. Whatever the engine has added to it since is kept."""


class Rewrite(NamedTuple):
    passage: str
    text: str
    was: str | None


def rewrites_of(claim: Node) -> list[Rewrite]:
    """Reads the rewrites that a claim made necessary. It holds them, so they lift when it is reinstated."""
    return [Rewrite(*json.loads(stored)) for stored in as_list(claim.properties.get(REWRITES))]


def rewrite(step: Step, key: str, payload: Rewriting) -> str:
    claim = step.node(key, Family.CLAIM)
    if not claim.is_forgotten and not (claim.is_retired and step.forgets):
        raise Rejected(INVALID_STATUS, f"{quoted(claim.text)} still reaches the agent; retract it first.")
    stored = json.dumps(Rewrite(payload.passage, payload.text, payload.was))
    step.correct(key, {REWRITES: [*as_list(claim.properties.get(REWRITES)), stored]})
    return f"{'Rewrite' if payload.text else 'Blank'} a passage that repeats {quoted(claim.text)}"


def repairs_of(node: Node | None) -> int:
    """Returns the count that a step raises to ask for a repair, as only the engine knows what is lost."""
    count = node.properties.get(_REPAIRS) if node else None
    return count if isinstance(count, int) else 0


def repair(step: Step, key: str, payload: ActionPayload) -> str:
    """Gives a record back the properties that its engine requires, and any correction that it has lost."""
    node = step.node(key)
    step.correct(key, {_REPAIRS: repairs_of(node) + 1})
    return f"Repair {quoted(node.text)}"
