"""The ways in which what is on screen can be settled, and the requests that each one makes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engramscope.analysis.dossiers import moments
from engramscope.analysis.review.retired import RETIRED
from engramscope.analysis.review.returned import RETURNED
from engramscope.corrections.requests import CorrectionRequest
from engramscope.findings.finding import FindingKind
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted, quoted
from engramscope.ui.correcting.proposal import request
from engramscope.ui.disputes.weighing import MOST_SIDES, PAIR, Weighing
from engramscope.workspace.verdicts import verdict_requests

CHANGED, SAME, NEITHER, STANDS = "changed", "same", "neither", "acknowledge"
"""These name the commands too. So does `for_side`."""
KEYS = {CHANGED: "7", SAME: "8", NEITHER: "9", STANDS: "0"}
SIDES_WITH_KEYS = 6
EXPECTED = {
    FindingKind.CHANGE: CHANGED,
    FindingKind.DATED: CHANGED,
    FindingKind.REPEAT: SAME,
    RETURNED: NEITHER,
}
"""What settles a finding if the scan is right about it."""
Choices = Mapping[str, Any]
"""The `reason`, and what happens to the `loser`."""


@dataclass(frozen=True)
class Outcome:
    title: str
    wording: str
    """What the window says once it is written."""
    requests: Callable[[Choices], list[CorrectionRequest]]
    remark: str = ""
    """What it does, where the count of changes would not say."""

    @property
    def action(self) -> str:
        return self.requests({})[0].action


def for_side(number: int) -> str:
    return f"side_{number}"


def outcomes(weighing: Weighing, *, is_reversed: bool = False) -> dict[str, Outcome]:
    """`is_reversed` takes the later of two claims for the outdated one."""
    if not weighing.is_open:
        return {}
    if weighing.kind == FindingKind.DATED:
        return _of_dated(weighing)
    if weighing.kind == RETIRED:
        return _of_retirement(weighing)
    if weighing.kind == RETURNED:
        return {NEITHER: _second_retraction(weighing), STANDS: _dismissal(weighing)}
    found = _of_dispute(weighing) if weighing.dispute else _of_unlinked(weighing)
    graph, rows = weighing.rated.graph, np.array(weighing.claims)
    if len(rows) == 2 and graph.is_a(Family.CLAIM)[rows].all():
        times = moments(graph, rows)
        is_second_older = times[1] < times[0] and weighing.kind != FindingKind.CHANGE
        old = int(is_second_older != is_reversed)
        remark = f"Side {old + 1} is past; S swaps"
        found[CHANGED] = _supersession(weighing, rows[old], rows[1 - old], "It changed", remark)
    return found


def _of_dispute(weighing: Weighing) -> dict[str, Outcome]:
    graph, dispute = weighing.rated.graph, weighing.dispute
    assert dispute is not None

    def right(winner: int) -> Outcome:
        return Outcome(
            "This one is right",
            f"{_quoted(weighing, winner)} is right.",
            lambda choices: verdict_requests(graph, dispute, winner, **choices),
        )

    first, is_pair = _quoted(weighing, weighing.claims[0]), len(weighing.claims) == 2
    return {
        **{for_side(number): right(row) for number, row in enumerate(weighing.claims[:MOST_SIDES], 1)},
        NEITHER: Outcome(
            "Neither is right" if is_pair else "None is right",
            f"{first} and its rivals are all wrong.",
            lambda choices: verdict_requests(graph, dispute, None, are_all_wrong=True, **choices),
        ),
        STANDS: Outcome(
            "Both stand" if is_pair else "All stand",
            f"{first} and its rivals all stand.",
            lambda choices: verdict_requests(graph, dispute, None, **choices),
            "Closed, with no winner",
        ),
    }


def _of_unlinked(weighing: Weighing) -> dict[str, Outcome]:
    claims = weighing.claims
    merged = "Merged into side 1" if len(claims) == 2 else f"{len(claims) - 1:,} merged into side 1"
    found = {SAME: _merge(weighing, claims[0], "They are the same", merged)}
    if weighing.kind != PAIR:
        found[STANDS] = _dismissal(weighing)
    if weighing.kind == FindingKind.REPEAT:
        sides = enumerate(weighing.sides, 1)
        return found | {for_side(n): _merge(weighing, side.row, "Keep this wording") for n, side in sides}

    def verdict(title: str, wording: str, outcome: str) -> Outcome:
        first, second = weighing.keys
        more = {"other_id": second, "outcome": outcome, "link": True}
        return Outcome(
            title,
            wording,
            lambda choices: [request(first, "resolve_contradiction", choices, "loser", **more)],
        )

    first, second = (_quoted(weighing, claim) for claim in claims)
    return found | {
        for_side(1): verdict("This one is right", f"{first} is right.", "target_wins"),
        for_side(2): verdict("This one is right", f"{second} is right.", "other_wins"),
        NEITHER: verdict("Neither is right", f"{first} and its rival are both wrong.", "neither"),
    }


def _of_dated(weighing: Weighing) -> dict[str, Outcome]:
    claim, *later = (side.row for side in weighing.sides)
    return {
        **{
            for_side(number): _supersession(weighing, claim, row, "This one replaces it")
            for number, row in enumerate(later, 2)
        },
        CHANGED: _supersession(weighing, claim, None, "It is over", "Kept as past"),
        NEITHER: _retraction(weighing, claim, "It was never true"),
        STANDS: _dismissal(weighing, "Still true"),
    }


def _of_retirement(weighing: Weighing) -> dict[str, Outcome]:
    key, claim = weighing.keys[0], _quoted(weighing, weighing.claims[0])
    return {
        for_side(1): Outcome(
            "Restore it", f"{claim} is current again.", lambda choices: [request(key, "reinstate", choices)]
        ),
        STANDS: Outcome(
            "Rightly retired",
            f"{claim} stays retired.",
            lambda choices: [request(key, "dismiss_finding", choices, kind=RETIRED)],
            "Not listed again",
        ),
    }


def _supersession(weighing: Weighing, old: int, new: int | None, title: str, remark: str = "") -> Outcome:
    graph = weighing.rated.graph
    successor = {} if new is None else {"other_id": graph.key(new)}
    return Outcome(
        title,
        f"{_quoted(weighing, old)} is now past.",
        lambda choices: [request(graph.key(old), "supersede", choices, **successor)],
        remark,
    )


def _merge(weighing: Weighing, survivor: int, title: str, remark: str = "") -> Outcome:
    kept = weighing.rated.graph.key(survivor)
    copies = [key for key in weighing.keys if key != kept]
    return Outcome(
        title,
        f"{_quoted(weighing, survivor)} took in {counted(len(copies), 'copy', 'copies')}.",
        lambda choices: [request(kept, "merge_claims", choices, merge_with=copies)],
        remark,
    )


def _retraction(weighing: Weighing, claim: int, title: str) -> Outcome:
    key = weighing.rated.graph.key(claim)
    return Outcome(
        title,
        f"{_quoted(weighing, claim)} is retracted.",
        lambda choices: [request(key, "retract", choices)],
    )


def _second_retraction(weighing: Weighing) -> Outcome:
    """Text that was withheld the first time is withheld again."""
    earlier, key = weighing.keys
    withheld = {"withhold": True} if weighing.rated.graph.nodes.withheld[weighing.claims[0]] else {}
    return Outcome(
        "Retract it again",
        f"{_quoted(weighing, weighing.claims[1])} is retracted again.",
        lambda choices: [request(key, "retract", choices, repeat_of=earlier, **withheld)],
    )


def _dismissal(weighing: Weighing, title: str = "Not a problem") -> Outcome:
    first, *others = weighing.keys
    return Outcome(
        title,
        f"The finding on {_quoted(weighing, weighing.claims[0])} is no problem.",
        lambda choices: [
            request(first, "dismiss_finding", choices, kind=str(weighing.kind), other_ids=others)
        ],
        "Not listed again",
    )


def _quoted(weighing: Weighing, claim: int) -> str:
    return quoted(weighing.rated.graph.text(claim))
