"""Copies of a claim fall when an analyst retracts it, and come back when it is reinstated."""

from collections.abc import Iterable

from engramscope.corrections.actions.statuses import lift_retraction, mark_retracted
from engramscope.corrections.automatic import automatic_cause
from engramscope.corrections.step import Step
from engramscope.memory.records import Node


def is_retracted_itself(node: Node) -> bool:
    """By a decision about this very node, and not by the cascade."""
    return node.status.is_withdrawn and not automatic_cause(node.properties)


def follow(step: Step, key: str, copies: Iterable[str], reason: str, withhold: bool | None) -> int:
    """Do to the copies what the step has done to the claim. Returns how many of them fell or came back."""
    was, now = step.draft.evidence.nodes.get(key), step.draft.nodes.get(key)
    if not was or not now or now is was:
        return 0
    count = 0
    for copy in (step.node(each) for each in copies if each in step.draft.nodes):
        fell_with_it = is_retracted_itself(copy) and copy.properties.get("repeat_of") == key
        if not is_retracted_itself(now):
            if fell_with_it and is_retracted_itself(was):
                lift_retraction(step, copy)
                count += 1
        elif fell_with_it:
            step.decide_withholding(copy.key, withhold)
        elif not copy.is_retired and not is_retracted_itself(was):
            mark_retracted(step, copy, reason, withhold=withhold)
            step.correct(copy.key, {"repeat_of": key})
            count += 1
    return count
