"""Supersedes an outdated claim, and merges claims that say the same. Neither calls a claim wrong."""

import math
from typing import Annotated

from pydantic import BeforeValidator, Field

from engramscope.corrections.actions.entities import INVALID_MERGE
from engramscope.corrections.actions.statuses import INVALID_STATUS, Retraction, mark_contested
from engramscope.corrections.automatic import OWN_END
from engramscope.corrections.forgetting import WITHHOLD, can_hide, is_recallable
from engramscope.corrections.requests import ActionPayload, IsoTime, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import (
    END_IS_STATED,
    EVERYONE,
    FALLEN_SUCCESSOR,
    MARKED_PAST,
    WITHHELD_WHILE_PAST,
    Link,
    Node,
)
from engramscope.memory.times import DAY_SECONDS, TIME_PROPERTIES, datetime_of, epoch, given_time, time_value
from engramscope.memory.values import Typed, as_list, as_text, encode
from engramscope.memory.vocabulary import Family, LinkType, Status
from engramscope.memory.wording import counted, quoted


class Supersession(Retraction):
    other_id: str | None = None
    """This names the later claim. With none, the claim has simply stopped being true."""
    until: IsoTime | None = None
    """This is when the claim stopped being true, if the analyst knows."""

    def other_ids(self) -> list[str]:
        return [self.other_id] if self.other_id else []


class ClaimMerge(ActionPayload):
    merge_with: Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]

    def other_ids(self) -> list[str]:
        return self.merge_with


def supersede(step: Step, key: str, payload: Supersession) -> str:
    old = step.node(key, Family.CLAIM)
    if old.is_superseded and payload.withhold and can_hide(old, EVERYONE):
        step.correct(key, {WITHHELD_WHILE_PAST: True})
        step.forget(key, withhold=True)
        return f"{WITHHOLD} {quoted(old.text)}"
    if _is_unmarked(old) and not payload.until and payload.other_id in (None, old.successor):
        step.correct(key, {MARKED_PAST: True})
        step.cascade.status_changed(key)
        return f"Supersede {quoted(old.text)}"
    _current_claim(step, key)
    new = _current_claim(step, payload.other_id) if payload.other_id else None
    if new and key == new.key:
        raise Rejected("invalid_target", "A claim cannot supersede itself; name the later claim.")
    _check_one_tenant([old, new or old], "invalid_target")
    stated = _stated_end(step, old, payload.until) if payload.until else None
    decision = {
        "superseded_by": payload.other_id or None,
        "superseded_at": step.at,
        "supersede_reason": payload.reason,
        "valid_until": stated or _end_of(old, new) or step.at,
        END_IS_STATED: True if stated else None,
        MARKED_PAST: True,
        WITHHELD_WHILE_PAST: payload.withhold or None,
        # A claim that is current again still has the values of the supersession that lapsed.
        OWN_END: old.properties.get(OWN_END if old.was_superseded else "valid_until"),
        **dict.fromkeys((FALLEN_SUCCESSOR, "retired_by")),
    }
    step.correct(key, decision)
    step.cascade.status_changed(key)
    if payload.withhold:
        step.forget(key, withhold=True)
    if new:
        return f"Supersede {quoted(old.text)} with {quoted(new.text)}"
    return f"Supersede {quoted(old.text)}"


def _is_unmarked(claim: Node) -> bool:
    """Tells whether an import or an earlier release superseded the claim without marking its text as past."""
    return claim.is_superseded and is_recallable(claim) and MARKED_PAST not in claim.properties


def _stated_end(step: Step, claim: Node, until: str) -> Typed | None:
    end, _ = given_time(until)
    # A day is taken as its start in UTC, so the analyst's own day may lie a little to either side.
    if epoch(end) > epoch(step.at) + DAY_SECONDS:
        raise Rejected("validation_error", f"{until} is still to come; give a day that is past as `until`.")
    if epoch(end) < epoch(claim.occurred) - DAY_SECONDS:
        raise Rejected("validation_error", f"{quoted(claim.text)} began after {until}; give a later `until`.")
    return end


def _end_of(old: Node, new: Node | None) -> Typed | None:
    """Returns when the new claim began, or None if unknown or if it was merely learned first."""
    seconds = _true_since(new) if new else math.nan
    if math.isnan(seconds) or (seconds < _true_since(old) and not (new and new.occurred)):
        return None
    return time_value(datetime_of(seconds))


def _true_since(claim: Node) -> float:
    seconds = epoch(claim.occurred)
    return claim.learned if math.isnan(seconds) else seconds


def merge(step: Step, key: str, payload: ClaimMerge) -> str:
    """Merges copies into a claim and removes them, because retracting them would call them false."""
    if key in payload.merge_with:
        raise Rejected(INVALID_MERGE, "A claim cannot be merged with itself; name only its copies.")
    survivor, *copies = (
        _current_claim(step, each, INVALID_MERGE) for each in dict.fromkeys([key, *payload.merge_with])
    )
    _check_one_tenant([survivor, *copies], INVALID_MERGE)
    _move_links(step, key, [copy.key for copy in copies])

    def joined(name: str) -> list[str]:
        return [str(item) for claim in (survivor, *copies) for item in as_list(claim.properties.get(name))]

    absorbed = [*joined("merged_from_ids"), *(copy.key for copy in copies)]
    step.correct(key, {"merged_from_ids": absorbed})
    if any("annotations" in copy.properties for copy in copies):
        step.correct(key, {"annotations": joined("annotations")})
    for copy in copies:
        step.draft.remove_node(copy.key)
        step.hand_on_succession(copy.key, key)
    step.cascade.grounds_moved(key)
    # A doubt about a copy is a doubt about what it says.
    doubted = next((copy for copy in copies if copy.status is Status.CONTESTED), None)
    if doubted and survivor.status is Status.ACTIVE:
        reason = as_text(doubted.properties.get("contest_reason"))
        mark_contested(step, survivor, reason or "A merged copy was contested")
    return f"Merge {counted(len(copies), 'copy', 'copies')} into {quoted(survivor.text)}"


def _move_links(step: Step, survivor: str, copies: list[str]) -> None:
    """Moves the copies' links to the survivor, except those within the group and those it already has."""
    group = {survivor, *copies}
    held = {_timeless_identity(link) for _, link in step.draft.touching(survivor)}
    for copy in copies:
        for slot, link in step.draft.touching(copy):
            step.draft.remove_link(slot)
            moved = link.moved(copy, survivor)
            if link.other_end(copy) not in group and _timeless_identity(moved) not in held:
                held.add(_timeless_identity(moved))
                slot = step.draft.add_link(moved)
                if moved.type is LinkType.CONTRADICTS:
                    step.cascade.link_changed(slot)


def _timeless_identity(link: Link) -> str:
    return encode(
        [*link.route, {name: v for name, v in link.properties.items() if name not in TIME_PROPERTIES}]
    )


def _current_claim(step: Step, key: str, code: str = "invalid_target") -> Node:
    claim = step.node(key, Family.CLAIM, code=code)
    if claim.is_retired:
        raise Rejected(INVALID_STATUS, f"{quoted(claim.text)} is {claim.fate}; reinstate it first.")
    return claim


def _check_one_tenant(claims: list[Node], code: str) -> None:
    if len({claim.tenant for claim in claims}) > 1:
        raise Rejected(code, "These claims belong to different tenants; name claims of one tenant.")
