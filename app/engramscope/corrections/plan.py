"""Turns requests into one step."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol
from uuid import uuid4

from pydantic import ValidationError

from engramscope.corrections.actions import ACTIONS, Action
from engramscope.corrections.actions.contradictions import Verdict
from engramscope.corrections.actions.statuses import take_copies_along
from engramscope.corrections.changes import Changes, ChangeSet
from engramscope.corrections.evidence import Evidence, Scope
from engramscope.corrections.forgetting import FORGET, WITHHOLD
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import (
    ActionPayload,
    CorrectionRequest,
    CorrectionResult,
    Rejected,
    explain_invalid,
)
from engramscope.corrections.step import NOT_FOUND, Step
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.records import EVERYONE, WITHHELD_FROM
from engramscope.memory.times import now
from engramscope.memory.wording import counted, listed, quoted

NOT_SUPPORTED = "not_supported"


class Limits(Protocol):
    """Says why the memory's engine cannot express an action, if it cannot."""

    def why_not(self, action: str) -> str: ...


@dataclass(frozen=True)
class _Checked:
    """A request whose action exists and whose payload is valid."""

    key: str
    action: Action
    payload: ActionPayload

    @property
    def keys(self) -> list[str]:
        return [self.key, *self.payload.other_ids()]

    @property
    def reason(self) -> str:
        return self.payload.reason or getattr(self.payload, "note", "")

    @property
    def claims_with_copies(self) -> list[str]:
        # A repeat that is retracted as such takes nothing along, or `enforce` would reach older claims by it.
        is_repeat = getattr(self.payload, "repeat_of", None)
        return self.keys if self.action.takes_copies and not is_repeat else []


class Plan:
    """Requests that have been checked as far as they can be without the database."""

    def __init__(self, requests: Sequence[CorrectionRequest], limits: Limits | None = None) -> None:
        self._requests = [_with_id_for_new_node(request) for request in requests]
        self._checked = [_check(request, limits) for request in self._requests]
        self._valid = [each for each in self._checked if isinstance(each, _Checked)]

    @property
    def scope(self) -> Scope:
        targets: set[str] = set()
        whole: set[str] = set()
        for each in self._valid:
            targets.update(each.keys)
            if record := each.action.record:
                targets.add(record(each.key, each.payload))
            if each.action.needs_every_link:
                whole.update(each.keys)
        return Scope(frozenset(targets), frozenset(whole))

    @property
    def bears_on_succession(self) -> bool:
        return any(each.action.retires for each in self._valid)

    @property
    def claims_with_copies(self) -> list[str]:
        """Lists the nodes that may be retracted or reinstated, and whose copies would then follow."""
        return [key for each in self._valid for key in each.claims_with_copies]

    def preview(
        self,
        evidence: Evidence,
        author: str,
        copies: Mapping[str, Sequence[str]],
        *,
        skip_rejected: bool = False,
        progress: Progress = silent,
    ) -> Preview:
        """Applies the requests in order. One rejection leaves nothing to write, unless `skip_rejected`."""
        step = Step(evidence, author, now())
        results = []
        for places in in_batches(range(len(self._requests)), "Working out the changes", progress, 500):
            results += [_perform(step, self._requests[place], self._checked[place]) for place in places]
        accepted = [result for result in results if result.ok]
        if len(accepted) < len(results) and not skip_rejected:
            nothing = ChangeSet(Changes(), evidence, author, "", "", "")
            return Preview(nothing, evidence, _abandoned(results))
        pairs = zip(self._checked, results, strict=True)
        done = [each for each, result in pairs if isinstance(each, _Checked) and result.ok]
        followed = sum(
            take_copies_along(step, key, copies[key], each.reason, getattr(each.payload, "withhold", None))
            for each in done
            for key in each.claims_with_copies
            if key in copies
        )
        changes = step.finish(progress)
        summary = _verdict_summary(evidence, done) or _summary(evidence, accepted)
        if followed:
            summary += f", with {counted(followed, 'copy', 'copies')}"
        summary = _with_withholding(summary, changes)
        if len(results) == len(done) == 1:
            results = [results[0].model_copy(update={"message": summary})]
        actions = {result.action for result in accepted}
        action = actions.pop() if len(actions) == 1 else "batch"
        reason = "\n".join(dict.fromkeys(each.reason for each in done if each.reason))
        changeset = ChangeSet(changes, evidence, author, action, summary, reason)
        return Preview(changeset, step.draft.outcome(), results)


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
        return _Checked(request.target_id, action, action.payload.model_validate(request.payload or {}))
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


def _verdict_summary(evidence: Evidence, done: list[_Checked]) -> str:
    """Names the winner if one claim beats several, so that verdicts do not all read alike in the history."""
    wins = all(isinstance(each.payload, Verdict) and each.payload.outcome == "target_wins" for each in done)
    if len(done) < 2 or not wins or len({each.key for each in done}) > 1:
        return ""
    winner = evidence.nodes.get(done[0].key)
    return f"Settle for {quoted(winner.text)} against {len(done):,} rivals" if winner else ""


def _summary(evidence: Evidence, done: list[CorrectionResult]) -> str:
    counts = Counter(result.action for result in done)
    # A rewriting is part of the retraction that it comes with.
    if "rewrite_passage" in counts and len(counts) > 1:
        rest = [result for result in done if result.action != "rewrite_passage"]
        return f"{_summary(evidence, rest)}, and rewrite {counted(counts['rewrite_passage'], 'passage')}"
    if len(done) == 1:
        return done[0].message or ""
    families = Counter(node.family for each in done if (node := evidence.nodes.get(each.target_id)))
    kinds = listed([counted(count, family.noun) for family, count in sorted(families.items())])
    if done and all((result.message or "").startswith(WITHHOLD) for result in done):
        return f"{WITHHOLD} the text of {kinds}"
    if done and all((result.message or "").startswith(FORGET) for result in done):
        return f"{FORGET} {len(done):,} earlier retractions"
    added = [
        counted(counts[name], *each.adds) for name, each in ACTIONS.items() if each.adds and counts[name]
    ]
    if len(added) == len(counts) > 1:
        return f"Add {listed(added)}"
    pattern = ACTIONS[done[0].action].in_bulk if len(counts) == 1 else "Make {} corrections"
    return pattern.format(f"{len(done):,}", kinds=kinds)


def _with_withholding(summary: str, changes: Changes) -> str:
    count = sum(
        (change.after or {}).get(WITHHELD_FROM) == EVERYONE != (change.before or {}).get(WITHHELD_FROM)
        for change in changes.nodes
    )
    if not count or summary.startswith(WITHHOLD):
        return summary
    return f"{summary}, and withhold {counted(count, 'text')}"
