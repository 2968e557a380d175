"""Turns requests into one step."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol
from uuid import uuid4

from pydantic import ValidationError

from engramscope.corrections.actions import ACTIONS, Action
from engramscope.corrections.actions.contradictions import Verdict
from engramscope.corrections.changes import Changes, ChangeSet
from engramscope.corrections.copies import follow
from engramscope.corrections.evidence import Evidence, Scope
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import (
    ActionPayload,
    CorrectionRequest,
    CorrectionResult,
    Rejected,
    explain_invalid,
)
from engramscope.corrections.step import NOT_FOUND, Step
from engramscope.corrections.withholding import FORGET, WITHHOLD
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.records import EVERYONE, WITHHELD_FROM
from engramscope.memory.times import now
from engramscope.memory.wording import counted, listed, quoted

NOT_SUPPORTED = "not_supported"
_TAKING_COPIES = ("retract", "reinstate", "replace", "resolve_contradiction")
_BEARING_ON_SUCCESSION = {
    *("retract", "reinstate", "replace", "supersede", "merge_claims"),
    *("resolve_contradiction", "apply_cascade"),
}


class Limits(Protocol):
    """What the memory's engine can express."""

    def why_not(self, action: str) -> str: ...


@dataclass(frozen=True)
class _Checked:
    action: Action
    payload: ActionPayload


class Plan:
    """Requests that have been checked as far as they can be without the database."""

    def __init__(self, requests: Sequence[CorrectionRequest], limits: Limits | None = None) -> None:
        self._requests = [_with_id_for_new_node(request) for request in requests]
        self._checked = [_check(request, limits) for request in self._requests]

    @property
    def scope(self) -> Scope:
        targets: set[str] = set()
        whole: set[str] = set()
        for request, checked in zip(self._requests, self._checked, strict=True):
            if isinstance(checked, _Checked):
                keys = [request.target_id, *checked.payload.other_ids()]
                targets.update(keys)
                if record := checked.action.record:
                    targets.add(record(request.target_id, checked.payload))
                whole.update(keys if checked.action.needs_every_link else ())
        return Scope(frozenset(targets), frozenset(whole))

    @property
    def bears_on_succession(self) -> bool:
        """Whether a claim may fall, rise or leave, which matters to those that it superseded."""
        return any(request.action in _BEARING_ON_SUCCESSION for request in self._requests)

    @property
    def claims_with_copies(self) -> list[str]:
        """The nodes that may fall or be reinstated, and whose copies would then follow."""
        pairs = zip(self._requests, self._checked, strict=True)
        return [
            key for request, checked in pairs for key in _leading(request.target_id, request.action, checked)
        ]

    def preview(
        self,
        evidence: Evidence,
        author: str,
        copies: Mapping[str, Sequence[str]],
        *,
        skip_rejected: bool = False,
        progress: Progress = silent,
    ) -> Preview:
        """Apply the requests in order. One rejection leaves nothing to write, unless those are skipped."""
        step = Step(evidence, author, now())
        results = []
        for places in in_batches(range(len(self._requests)), "Working out the changes", progress, 500):
            results += [_perform(step, self._requests[place], self._checked[place]) for place in places]
        done = [
            (result, checked) for result, checked in zip(results, self._checked, strict=True) if result.ok
        ]
        if len(done) < len(results) and not skip_rejected:
            nothing = ChangeSet(Changes(), evidence, author, "", "", "")
            return Preview(nothing, evidence, _abandoned(results))
        actions = list(dict.fromkeys(result.action for result, _ in done))
        reasons = (_reason(checked) for _, checked in done)
        followed = sum(_follow(step, result, checked, copies) for result, checked in done) if copies else 0
        changes = step.finish(progress)
        summary = _verdict_summary(evidence, done) or _summary([result for result, _ in done], actions)
        if followed:
            summary += f", with {counted(followed, 'copy', 'copies')}"
        summary = _with_withholding(summary, changes)
        if len(results) == len(done) == 1:
            results = [results[0].model_copy(update={"message": summary})]
        changeset = ChangeSet(
            changes,
            evidence,
            author,
            action=actions[0] if len(actions) == 1 else "batch",
            summary=summary,
            reason="\n".join(dict.fromkeys(filter(None, reasons))),
        )
        return Preview(changeset, step.draft.outcome(), results)


def _leading(key: str, action: str, checked: _Checked | Rejected) -> list[str]:
    """A repeat that is retracted as such leads nothing, or `enforce` would reach older claims through it."""
    if isinstance(checked, Rejected) or action not in _TAKING_COPIES:
        return []
    return [] if getattr(checked.payload, "repeat_of", None) else [key, *checked.payload.other_ids()]


def _follow(
    step: Step, result: CorrectionResult, checked: _Checked | Rejected, copies: Mapping[str, Sequence[str]]
) -> int:
    withhold = getattr(checked.payload, "withhold", None) if isinstance(checked, _Checked) else None
    keys = _leading(result.target_id, result.action, checked)
    return sum(follow(step, key, copies.get(key, ()), _reason(checked) or "", withhold) for key in keys)


def _with_withholding(summary: str, changes: Changes) -> str:
    count = sum(
        (change.after or {}).get(WITHHELD_FROM) == EVERYONE != (change.before or {}).get(WITHHELD_FROM)
        for change in changes.nodes
    )
    if not count or summary.startswith(WITHHOLD):
        return summary
    return f"{summary}, and withhold {counted(count, 'text')}"


def _with_id_for_new_node(request: CorrectionRequest) -> CorrectionRequest:
    action = ACTIONS.get(request.action)
    if action and action.adds and not action.targets and not request.target_id:
        return request.model_copy(update={"target_id": uuid4().hex})
    return request


def _check(request: CorrectionRequest, limits: Limits | None) -> _Checked | Rejected:
    action = ACTIONS.get(request.action)
    if action is None:
        return Rejected(
            "invalid_action", f"{quoted(request.action)} is no action; use {listed([*ACTIONS], 'or')}."
        )
    if limits and (reason := limits.why_not(request.action)):
        return Rejected(NOT_SUPPORTED, reason)
    try:
        return _Checked(action, action.payload.model_validate(request.payload or {}))
    except ValidationError as error:
        return Rejected("validation_error", explain_invalid(error, f"The payload of {request.action}"))


def _perform(step: Step, request: CorrectionRequest, checked: _Checked | Rejected) -> CorrectionResult:
    key, action = request.target_id, request.action
    try:
        if isinstance(checked, Rejected):
            raise checked
        message = checked.action.perform(step, key, checked.payload)
    except Rejected as rejection:
        return CorrectionResult(
            target_id=key,
            action=action,
            status="not_found" if rejection.code == NOT_FOUND else "rejected",
            error_code=rejection.code,
            message=str(rejection),
        )
    return CorrectionResult(target_id=key, action=action, status="preview", message=message)


def _abandoned(results: list[CorrectionResult]) -> list[CorrectionResult]:
    first = next(place for place, result in enumerate(results, 1) if not result.ok)
    message = f"Not applied, because request {first} of the batch was refused."
    update = {"status": "rejected", "error_code": "batch_refused", "message": message}
    return [result.model_copy(update=update) if result.ok else result for result in results]


def _reason(checked: _Checked | Rejected) -> str | None:
    payload = checked.payload if isinstance(checked, _Checked) else ActionPayload()
    return payload.reason or getattr(payload, "note", None)


def _verdict_summary(evidence: Evidence, done: list[tuple[CorrectionResult, _Checked | Rejected]]) -> str:
    """One claim that beats several is named, or a history of verdicts would read all alike."""
    winners = {result.target_id if _target_wins(checked) else None for result, checked in done}
    if len(done) < 2 or len(winners) > 1 or not (winner := evidence.nodes.get(winners.pop() or "")):
        return ""
    return f"Settle for {quoted(winner.text)} against {len(done):,} rivals"


def _target_wins(checked: _Checked | Rejected) -> bool:
    payload = checked.payload if isinstance(checked, _Checked) else None
    return isinstance(payload, Verdict) and payload.outcome == "target_wins"


def _summary(done: list[CorrectionResult], actions: list[str]) -> str:
    # A rewriting is part of the withholding that it comes with.
    if "rewrite_passage" in actions and len(actions) > 1:
        rest = [result for result in done if result.action != "rewrite_passage"]
        rewritten = counted(len(done) - len(rest), "passage")
        others = [action for action in actions if action != "rewrite_passage"]
        return f"{_summary(rest, others)}, and rewrite {rewritten}"
    if len(done) == 1:
        return done[0].message or ""
    if done and all((result.message or "").startswith(WITHHOLD) for result in done):
        return f"{WITHHOLD} the text of {len(done):,} nodes"
    if done and all((result.message or "").startswith(FORGET) for result in done):
        return f"{FORGET} {len(done):,} earlier retractions"
    counts = Counter(result.action for result in done)
    added = [
        counted(counts[name], *each.adds) for name, each in ACTIONS.items() if each.adds and counts[name]
    ]
    if len(added) == len(actions) > 1:
        return f"Add {listed(added)}"
    pattern = ACTIONS[actions[0]].in_bulk if len(actions) == 1 else "Make {} corrections"
    return pattern.format(f"{len(done):,}")
