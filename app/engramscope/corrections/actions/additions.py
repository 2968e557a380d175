"""Add a claim with its source, replace a claim, give a claim another source, and record a citation."""

from typing import Annotated, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from engramscope.corrections.actions.notes import Letter
from engramscope.corrections.actions.reclassify import IsoTime, given_time
from engramscope.corrections.actions.statuses import INVALID_STATUS, Retraction, mark_retracted
from engramscope.corrections.automatic import Values, picked
from engramscope.corrections.requests import CONTENT_LIMIT, ActionPayload, Name, NotBlank, Paired, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.rating import UNJUDGED
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import Cause, Family, Kind, LinkType
from engramscope.memory.wording import quoted

_TIME_OF_CLAIM = ("observed_at", "occurred_at", "occurred_until", "temporal_precision")
_SUBJECT_LINKS = (LinkType.CONCERNS, LinkType.MENTIONS)

ClaimKind = Literal["Fact", "Observation", "Event", "Decision", "Outcome"]
Precision = Literal["exact", "day", "month", "year", "approximate", "unknown"]


class NewSource(BaseModel, frozen=True, extra="forbid", str_max_length=CONTENT_LIMIT):
    type: Name = "manual"
    ref: str | None = None
    citation: str | None = None


class Sourcing(ActionPayload):
    source: NewSource | None = None
    confidence_hint: Letter | None = None
    agent_id: str | None = None
    extraction_method: Literal["manual", "direct_input", "llm_extraction"] = "manual"


class SourcedContent(Sourcing):
    """send_memory's fields."""

    content: Annotated[str, Field(max_length=CONTENT_LIMIT), NotBlank]


class NewClaim(SourcedContent):
    kind: ClaimKind = "Fact"
    occurred_at: IsoTime | None = None
    occurred_until: IsoTime | None = None
    temporal_precision: Precision | None = None


class Replacement(Retraction, SourcedContent):
    pass


class NewCitation(Paired):
    citation: str | None = None


def add_claim(step: Step, key: str, payload: NewClaim) -> str:
    step.check_unused(key)
    kind = Kind[payload.kind.upper()]
    _add_sourced_claim(step, key, kind, payload, _times_of(step, kind, payload))
    return f"Add {quoted(payload.content)}"


def _times_of(step: Step, kind: Kind, claim: NewClaim) -> Values:
    start, precision = given_time(claim.occurred_at) if claim.occurred_at else (None, None)
    if kind is Kind.OBSERVATION:
        return {"observed_at": start or step.at}
    if start is None and kind.is_temporal:
        raise Rejected("missing_property", f"Every {kind} needs a time; give `occurred_at`.")
    return {
        "occurred_at": start,
        "occurred_until": given_time(claim.occurred_until)[0] if start and claim.occurred_until else None,
        "temporal_precision": (claim.temporal_precision or precision) if start else None,
    }


def replace(step: Step, key: str, payload: Replacement) -> str:
    """The new claim keeps the old one's kind, time and subjects, but none of its sources."""
    old = _standing_claim(step, key)
    mark_retracted(step, old, payload.reason, withhold=payload.withhold)
    new_key = uuid4().hex
    _add_sourced_claim(
        step, new_key, old.kind, payload, {**picked(old.properties, _TIME_OF_CLAIM), "replaces": key}
    )
    for _, link in step.draft.touching(key, *_SUBJECT_LINKS):
        if link.start == key != link.end:
            step.draft.add_link(
                Link(new_key, link.label, link.end, {**link.properties, "created_at": step.at})
            )
    return f"Replace {quoted(old.text)} with {quoted(payload.content)}"


def add_source(step: Step, key: str, payload: Sourcing) -> str:
    claim = _standing_claim(step, key)
    _add_source(step, key, payload)
    step.cascade.status_changed(key)
    return f"Add a source for {quoted(claim.text)}"


def _standing_claim(step: Step, key: str) -> Node:
    claim = step.node(key, Family.CLAIM)
    if claim.status.is_withdrawn:
        raise Rejected(
            INVALID_STATUS, f"{quoted(claim.text)} is already {claim.status}; add a new claim instead."
        )
    return claim


def _add_sourced_claim(step: Step, key: str, kind: Kind, claim: SourcedContent, more: Values) -> None:
    node = step.mint.node(key, kind, content=claim.content, status_cause=Cause.ANALYST.value, **more)
    step.draft.add_node(node)
    _add_source(step, key, claim)


def _add_source(step: Step, claim_key: str, sourcing: Sourcing) -> None:
    given = sourcing.source or NewSource()
    source = step.mint.node(
        uuid4().hex,
        Kind.SOURCE,
        type=given.type,
        reliability=sourcing.confidence_hint or "F",
        ref=given.ref or None,
        citation=given.citation or None,
        agent_id=sourcing.agent_id or step.author,
    )
    step.draft.add_node(source)
    step.draft.add_link(
        step.mint.sourcing(claim_key, source.key, UNJUDGED, method=sourcing.extraction_method)
    )


def add_citation(step: Step, key: str, payload: NewCitation) -> str:
    citing, cited = (step.node(k, Family.SOURCE) for k in (key, payload.other_id))
    if key == cited.key:
        raise Rejected("invalid_target", "A source cannot cite itself; name another source.")
    if any(link.start == key for _, link in step.draft.between(key, cited.key, LinkType.CITES)):
        raise Rejected("already_linked", f"{quoted(citing.text)} already cites {quoted(cited.text)}.")
    step.draft.add_link(step.mint.link(key, LinkType.CITES, cited.key, citation=payload.citation or None))
    return f"Record that {quoted(citing.text)} cites {quoted(cited.text)}"
