"""Reports on a commit, and turns that report into the results of `correct_memory`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest, CorrectionResult, Rejected
from engramscope.engines.protocol import Stale
from engramscope.memory.errors import UserError
from engramscope.memory.journal import Entry
from engramscope.operations.commit import OutcomeUnknown
from engramscope.stores.protocol import ReadOnly

_ERROR_CODES = {ReadOnly: "read_only", Stale: "stale_preview", OutcomeUnknown: "outcome_unknown"}


@dataclass(frozen=True)
class Receipt:
    entry: Entry
    differences: list[str]
    """Each sentence names a value that read back differently, or says why nothing could be read back."""

    @property
    def verified(self) -> bool:
        return not self.differences


def step_details(preview: Preview, receipt: Receipt | None = None) -> dict[str, Any]:
    details: dict[str, Any] = {
        "changes": [effect.model_dump() for effect in preview.effects],
        "links": preview.link_effects,
        "warning": " ".join(filter(None, [preview.warning, preview.restatement_warning])),
    }
    if writes := preview.changeset.forecast.writes:
        details["writes"] = [write.model_dump() for write in writes]
    if leftovers := preview.changeset.forecast.uncleared:
        details["leftovers"] = [leftover.model_dump(exclude={"is_cleared"}) for leftover in leftovers]
    if preview.restatements:
        details["echoes"] = [each.model_dump() for each in preview.restatements]
    return details | _proof(receipt)


def step_lines(preview: Preview) -> list[str]:
    records = map(str, [*preview.effects, *preview.changeset.forecast.writes])
    lines = [*records, *preview.link_effects, preview.warning, preview.restatement_warning]
    return [f"  {line}" for line in lines if line]


def results_of(preview: Preview, receipt: Receipt | None = None) -> list[CorrectionResult]:
    """Returns a result for each request. The first carries the changes of the whole step."""
    if preview.refusals:
        return list(preview.results)
    status = "applied" if receipt else "preview"
    return [
        result.model_copy(
            update={"status": status, "details": _proof(receipt) if place else step_details(preview, receipt)}
        )
        for place, result in enumerate(preview.results)
    ]


def error_code_of(error: UserError) -> str:
    if isinstance(error, Rejected):
        return error.code
    return next((code for kind, code in _ERROR_CODES.items() if isinstance(error, kind)), "store_error")


def failed_results(requests: Sequence[CorrectionRequest], error: UserError) -> list[CorrectionResult]:
    """Makes the results of requests that were refused as a whole, or that the store did not take."""
    code = error_code_of(error)
    return [
        CorrectionResult(
            target_id=r.target_id, action=r.action, status="rejected", error_code=code, message=str(error)
        )
        for r in requests
    ]


def _proof(receipt: Receipt | None) -> dict[str, Any]:
    if receipt is None:
        return {}
    return {"entry": receipt.entry.sequence, "verified": receipt.verified, "differences": receipt.differences}
