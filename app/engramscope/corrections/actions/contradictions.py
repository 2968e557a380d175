"""Gives a verdict on a contradiction, or records a new one."""

from typing import Literal

from engramscope.corrections.actions.statuses import INVALID_STATUS, mark_contested, mark_retracted
from engramscope.corrections.automatic import OWN_VALUES, is_retracted_itself
from engramscope.corrections.requests import Paired, Reason, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType, Resolution
from engramscope.memory.wording import quoted


class Verdict(Paired):
    outcome: Literal["target_wins", "other_wins", "acknowledged", "neither"]
    reason: Reason
    loser: Literal["retract", "contest", "keep"] = "retract"
    withhold: bool | None = None
    link: bool = False
    """If this is set and no contradiction joins the pair yet, one is recorded first."""


def resolve(step: Step, key: str, payload: Verdict) -> str:
    target, other = (step.node(k, Family.CLAIM, Family.DERIVED) for k in (key, payload.other_id))
    if payload.link and not step.draft.between(key, other.key, LinkType.CONTRADICTS):
        mark(step, key, payload)
    links = step.draft.between(key, other.key, LinkType.CONTRADICTS)
    if not links or key == other.key:
        pair = f"{quoted(target.text)} and {quoted(other.text)}"
        raise Rejected(
            "no_contradiction", f"No contradiction joins {pair}; mark them as contradicting first."
        )
    if payload.outcome in ("acknowledged", "neither"):
        for slot, _ in links:
            _record(step, slot, Resolution.ACKNOWLEDGED, payload.reason)
        if payload.outcome == "neither":
            for loser in (target, other):
                _deal_with_loser(step, step.node(loser.key), payload)
            return f"Reject both {quoted(target.text)} and {quoted(other.text)}"
        return f"Acknowledge that {quoted(target.text)} and {quoted(other.text)} conflict"

    winner, loser = (target, other) if payload.outcome == "target_wins" else (other, target)
    if winner.status.is_withdrawn:
        raise Rejected(
            INVALID_STATUS, f"{quoted(winner.text)} is {winner.status}; reinstate it before it can win."
        )
    for slot, link in links:
        resolution = Resolution.FOR_START if link.start == winner.key else Resolution.FOR_END
        _record(step, slot, resolution, payload.reason)
    _deal_with_loser(step, loser, payload)
    return f"Settle for {quoted(winner.text)} against {quoted(loser.text)}"


def _record(step: Step, slot: int, resolution: Resolution, reason: str) -> None:
    verdict = {
        "resolution_status": resolution.stored,
        "resolved_by": step.author,
        "resolution_reason": reason,
    }
    step.draft.set_link(slot, {**verdict, "resolved_at": step.at, OWN_VALUES: None})
    step.cascade.link_changed(slot)


def _deal_with_loser(step: Step, loser: Node, verdict: Verdict) -> None:
    # An automatic retraction could lift later, and the verdict has to outlast it.
    if verdict.loser == "retract" and not is_retracted_itself(loser):
        mark_retracted(step, loser, verdict.reason, withhold=verdict.withhold)
    elif verdict.loser == "retract" and verdict.withhold is not False:
        step.decide_forgetting(loser.key, verdict.withhold)
    elif verdict.loser == "contest" and not loser.status.is_withdrawn:
        mark_contested(step, loser, verdict.reason)


def mark(step: Step, key: str, payload: Paired) -> str:
    first, second = (step.node(k, Family.CLAIM) for k in (key, payload.other_id))
    pair = f"{quoted(first.text)} and {quoted(second.text)}"
    if key == second.key:
        raise Rejected("invalid_target", "A claim cannot contradict itself; name two different claims.")
    if step.draft.between(key, second.key, LinkType.CONTRADICTS):
        raise Rejected("already_linked", f"{pair} are already marked as contradicting.")
    for node in (first, second):
        if node.is_retired:
            raise Rejected(INVALID_STATUS, f"{quoted(node.text)} is {node.fate}, so it contradicts nothing.")
    newer, older = (second, first) if second.learned > first.learned else (first, second)
    detection = {
        "detection_run_id": f"engramscope:{step.author}",
        "resolution_status": Resolution.UNRESOLVED.stored,
    }
    step.draft.add_link(
        step.mint.link(newer.key, LinkType.CONTRADICTS, older.key, detected_at=step.at, **detection)
    )
    return f"Mark {pair} as contradicting"
