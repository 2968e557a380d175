"""Builds the outcomes that several checks share, and names the keyboard keys that choose them."""

from dataclasses import replace

import numpy as np

from engramscope.analysis.dossiers import moments
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted
from engramscope.review.weighing import Outcome, Weighing

CHANGED, SAME, NEITHER, STANDS = "changed", "same", "neither", "acknowledge"
"""These name outcomes, and the window's commands that choose them. `for_side` names the others."""
KEYS = {CHANGED: "7", SAME: "8", NEITHER: "9", STANDS: "0"}
SIDES_WITH_KEYS = 6


def for_side(number: int) -> str:
    return f"side_{number}"


def one_request(
    title: str, wording: str, action: str, key: str, remark: str = "", **payload: object
) -> Outcome:
    return Outcome(title, wording, [CorrectionRequest(target_id=key, action=action, payload=payload)], remark)


def retraction(weighing: Weighing, title: str) -> Outcome:
    wording = f"{weighing.quoted(weighing.claims[0])} is retracted."
    return one_request(title, wording, "retract", weighing.keys[0])


def dismissal(weighing: Weighing, kind: str, title: str = "Not a problem") -> Outcome:
    key, *others = weighing.keys
    wording = f"The finding on {weighing.quoted(weighing.claims[0])} is no problem."
    return one_request(
        title, wording, "dismiss_finding", key, "Not listed again", kind=kind, other_ids=others
    )


def supersession(weighing: Weighing, old: int, new: int | None, title: str, remark: str = "") -> Outcome:
    graph = weighing.rated.graph
    successor = {} if new is None else {"other_id": graph.key(new)}
    wording = f"{weighing.quoted(old)} is superseded."
    return one_request(title, wording, "supersede", graph.key(old), remark, **successor)


def merge(weighing: Weighing, survivor: int, title: str, remark: str = "") -> Outcome:
    kept = weighing.rated.graph.key(survivor)
    copies = [key for key in weighing.keys if key != kept]
    wording = f"{weighing.quoted(survivor)} took in {counted(len(copies), 'copy', 'copies')}."
    return one_request(title, wording, "merge_claims", kept, remark, merge_with=copies)


def they_are_the_same(weighing: Weighing) -> dict[str, Outcome]:
    claims = weighing.claims
    remark = "Merged into side 1" if len(claims) == 2 else f"{len(claims) - 1:,} merged into side 1"
    return {SAME: merge(weighing, claims[0], "They are the same", remark)}


def it_changed(weighing: Weighing, *, is_in_order: bool = False) -> dict[str, Outcome]:
    """Supersedes the older of exactly two claims. `is_in_order` says that the first side is the older."""
    graph, rows = weighing.rated.graph, np.array(weighing.claims)
    if len(rows) != 2 or not graph.is_a(Family.CLAIM)[rows].all():
        return {}
    times = moments(graph, rows)
    is_second_older = times[1] < times[0] and not is_in_order
    old = int(is_second_older != weighing.is_reversed)
    remark = f"Side {old + 1} is past (S swaps)"
    return {CHANGED: supersession(weighing, rows[old], rows[1 - old], "It changed", remark)}


def all_changed(weighing: Weighing, kind: str) -> dict[str, Outcome]:
    """Offers to supersede the outdated claims by the first side, or to dismiss the finding.

    A claim that the analyst has left out stays current, and is not listed again.
    """
    graph, later = weighing.rated.graph, weighing.claims[len(weighing.outdated) :]
    stands = {
        old: dismissal(replace(weighing, claims=[old, *later]), kind).drafts[0] for old in weighing.outdated
    }
    past = {
        old: supersession(weighing, old, later[0], "").drafts[0]
        for old in stands
        if graph.key(old) not in weighing.left_out
    }
    wording = f"The finding on {counted(len(stands), 'claim')} is no problem."
    outcomes = {STANDS: Outcome("Not a problem", wording, list(stands.values()), "Not listed again")}
    if past:
        rest = [request for old, request in stands.items() if old not in past]
        count = counted(len(past), "claim is", "claims are")
        remark = f"{count} superseded" + (f", and {counted(len(rest), 'stands', 'stand')}" if rest else "")
        outcomes[CHANGED] = Outcome("It changed", f"{count} superseded.", [*past.values(), *rest], remark)
    return outcomes


def verdicts_on_pair(weighing: Weighing) -> dict[str, Outcome]:
    """Offers verdicts on two unlinked claims. Each links them as contradicting, and decides that link."""
    key, other = weighing.keys
    first, second = map(weighing.quoted, weighing.claims)

    def verdict(title: str, wording: str, outcome: str) -> Outcome:
        return one_request(
            title, wording, "resolve_contradiction", key, other_id=other, outcome=outcome, link=True
        )

    return {
        for_side(1): verdict("This one is right", f"{first} is right.", "target_wins"),
        for_side(2): verdict("This one is right", f"{second} is right.", "other_wins"),
        NEITHER: verdict("Neither is right", f"{first} and its rival are both wrong.", "neither"),
    }
