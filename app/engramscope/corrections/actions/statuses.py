"""Contests, retracts and reinstates, and brings what another program wrote into line with the cascade."""

from collections.abc import Iterable

from engramscope.corrections.automatic import (
    OWN_END,
    SUPERSESSION_PROPERTIES,
    automatic_cause,
    is_retracted_itself,
)
from engramscope.corrections.forgetting import AUDIENCES, FORGET, WITHHOLD, can_hide, fallen_with
from engramscope.corrections.requests import Reasoned, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import DECIDED_WITHHOLDING, Node
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import Cause, Family, Status
from engramscope.memory.wording import quoted

INVALID_STATUS = "invalid_status"
_OF_CONTEST = ("contest_reason", "earlier_contest_reasons", "contested_at")
_OF_RETRACTION = ("retract_reason", "retracted_at", "repeat_of", DECIDED_WITHHOLDING)
_REMEDIES = {
    Cause.CASCADE: "of what it is derived from; reinstate those claims instead",
    Cause.SOURCE: "every source it has is retracted; reinstate a source instead",
}


class Retraction(Reasoned):
    withhold: bool | None = None
    """The agent forgets the text unless this is false. If it is true, exports leave the text out too."""


class RetractionOfOne(Retraction):
    repeat_of: str | None = None
    """This names the retracted statement that the target repeats. The retraction is then no new decision."""


def contest(step: Step, key: str, payload: Reasoned) -> str:
    node = step.node(key, Family.CLAIM, Family.DERIVED)
    if node.status.is_withdrawn:
        raise Rejected(
            INVALID_STATUS, f"{quoted(node.text)} is already {node.status}, so it cannot be contested."
        )
    mark_contested(step, node, payload.reason)
    return f"Contest {quoted(node.text)}"


def mark_contested(step: Step, node: Node, reason: str) -> None:
    get = node.properties.get
    earlier = [str(item) for item in as_list(get("earlier_contest_reasons")) + as_list(get("contest_reason"))]
    reasons = {"contest_reason": reason, "earlier_contest_reasons": earlier or None}
    step.decide_status(node.key, Status.CONTESTED, {**reasons, "contested_at": step.at})


def retract(step: Step, key: str, payload: RetractionOfOne) -> str:
    node = step.node(key, Family.CLAIM, Family.DERIVED, Family.SOURCE)
    if node.status.is_withdrawn:
        if not _has_text_left(step, node, payload.withhold):
            raise Rejected(INVALID_STATUS, f"{quoted(node.text)} is already {node.status}.")
        step.correct(key, {})
        step.decide_forgetting(key, payload.withhold)
        return f"{WITHHOLD if payload.withhold else FORGET} {quoted(node.text)}"
    mark_retracted(step, node, payload.reason, withhold=payload.withhold)
    if payload.repeat_of:
        step.correct(key, {"repeat_of": payload.repeat_of})
    return f"Retract {'source ' if node.family is Family.SOURCE else ''}{quoted(node.text)}"


def _has_text_left(step: Step, node: Node, withhold: bool | None) -> bool:
    audience = AUDIENCES[withhold]
    # The node itself usually decides it, which spares a walk over all that rests on it.
    return can_hide(node, audience) or any(can_hide(n, audience) for n in fallen_with(step.draft, [node.key]))


def mark_retracted(step: Step, node: Node, reason: str, *, withhold: bool | None) -> None:
    status = Status.DISSOLVED if node.family is Family.DERIVED else Status.RETRACTED
    step.decide_status(node.key, status, {"retract_reason": reason, "retracted_at": step.at})
    step.decide_forgetting(node.key, withhold)


def reinstate(step: Step, key: str, payload: Reasoned) -> str:
    node = step.node(key, Family.CLAIM, Family.DERIVED, Family.SOURCE)
    if node.status <= Status.ACTIVE and node.is_retired:
        own_end = {"valid_until": node.properties.get(OWN_END), OWN_END: None}
        step.correct(key, dict.fromkeys(SUPERSESSION_PROPERTIES) | own_end)
        step.cascade.status_changed(key)
        return f"Make {quoted(node.text)} current again"
    if node.status <= Status.ACTIVE:
        raise Rejected(INVALID_STATUS, f"{quoted(node.text)} is already active.")
    if cause := automatic_cause(node.properties):
        raise Rejected(
            "automatic_status", f"{quoted(node.text)} is {node.status} because {_REMEDIES[cause]}."
        )
    step.decide_status(
        key, Status.ACTIVE, {**dict.fromkeys(_OF_CONTEST + _OF_RETRACTION), "reinstated_at": step.at}
    )
    status = step.draft.nodes[key].status
    caveat = "" if status is Status.ACTIVE else f", which what it rests on still leaves {status}"
    return f"Reinstate {quoted(node.text)}{caveat}"


def take_copies_along(step: Step, key: str, copies: Iterable[str], reason: str, withhold: bool | None) -> int:
    """Retracts or reinstates a claim's copies along with the claim, and returns how many changed."""
    was, now = step.draft.evidence.nodes.get(key), step.draft.nodes.get(key)
    if not was or not now or now is was:
        return 0
    count = 0
    for copy in (step.node(each) for each in copies if each in step.draft.nodes):
        fell_with_it = is_retracted_itself(copy) and copy.properties.get("repeat_of") == key
        if not is_retracted_itself(now):
            if fell_with_it and is_retracted_itself(was):
                _lift_retraction(step, copy)
                count += 1
        elif fell_with_it:
            step.decide_forgetting(copy.key, withhold)
        elif not copy.is_retired and not is_retracted_itself(was):
            mark_retracted(step, copy, reason, withhold=withhold)
            step.correct(copy.key, {"repeat_of": key})
            count += 1
    return count


def _lift_retraction(step: Step, copy: Node) -> None:
    """Reinstates a copy. Nobody has vouched for the copy itself, so one that was contested is so again."""
    status = Status.ACTIVE if copy.properties.keys().isdisjoint(_OF_CONTEST) else Status.CONTESTED
    step.decide_status(copy.key, status, dict.fromkeys(_OF_RETRACTION))


def apply_cascade(step: Step, key: str, payload: Retraction) -> str:
    node = step.node(key, Family.CLAIM, Family.DERIVED)
    step.cascade.status_changed(key)
    step.cascade.contradictions_changed(key)
    step.forget(key, payload.withhold)
    return f"Apply the cascade to {quoted(node.text)}"
