"""Add a claim with its source, replace a claim, and record a citation."""

from typing import Annotated, Literal
from uuid import uuid4

from pydantic import BaseModel, Field

from engramscope.corrections.actions.notes import Letter
from engramscope.corrections.actions.statuses import INVALID_STATUS, Retraction, mark_retracted
from engramscope.corrections.automatic import Values, picked
from engramscope.corrections.requests import CONTENT_LIMIT, Name, NotBlank, Paired, Payload, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import ODD_KEY_PREFIX, Link, Node, updated
from engramscope.memory.vocabulary import Cause, Family, Kind, LinkType, Status
from engramscope.memory.wording import quoted

_TIME_OF_CLAIM = ("observed_at", "occurred_at", "occurred_until", "temporal_precision")
_SUBJECT_LINKS = (LinkType.CONCERNS, LinkType.MENTIONS)


class NewSource(BaseModel, frozen=True, extra="forbid", str_max_length=CONTENT_LIMIT):
    type: Name = "manual"
    ref: str | None = None
    citation: str | None = None


class NewClaim(Payload):
    """send_memory's fields."""

    content: Annotated[str, Field(max_length=CONTENT_LIMIT), NotBlank]
    source: NewSource | None = None
    confidence_hint: Letter | None = None
    agent_id: str | None = None
    extraction_method: Literal["manual", "direct_input", "llm_extraction"] = "manual"


class Replacement(Retraction, NewClaim):
    pass


class Citation(Paired):
    citation: str | None = None


def add_claim(step: Step, key: str, payload: NewClaim) -> str:
    evidence = step.draft.evidence
    if key in step.draft.nodes or key in evidence.repeated_ids or key.startswith(ODD_KEY_PREFIX):
        raise Rejected("id_in_use", f"The id {key} is taken; leave it out to have one made.")
    _add_sourced_claim(step, key, Kind.FACT, payload, {})
    return f"Add {quoted(payload.content)}"


def replace(step: Step, key: str, payload: Replacement) -> str:
    """The new claim keeps the old one's kind, time and subjects, but none of its sources."""
    old = step.node(key, Family.CLAIM)
    if old.status.is_withdrawn:
        raise Rejected(
            INVALID_STATUS, f"{quoted(old.text)} is already {old.status}; add a new claim instead."
        )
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


def _add_sourced_claim(step: Step, key: str, kind: Kind, claim: NewClaim, more: Values) -> None:
    times = dict.fromkeys(("created_at", "updated_at", "ingested_at"), step.at)
    status = {"status": str(Status.ACTIVE), "status_cause": Cause.ANALYST.value}
    step.draft.add_node(
        Node(key, kind.labels, updated({"id": key, "content": claim.content, **status, **times}, more))
    )

    source_key, source = uuid4().hex, claim.source or NewSource()
    given = {
        "ref": source.ref or None,
        "citation": source.citation or None,
        "agent_id": claim.agent_id or step.author,
    }
    required = {"id": source_key, "type": source.type, "reliability": claim.confidence_hint or "F"}
    step.draft.add_node(Node(source_key, Kind.SOURCE.labels, updated({**required, **times}, given)))

    sourcing = {"credibility": "6", "extraction_method": claim.extraction_method}
    when = dict.fromkeys(("created_at", "extracted_at"), step.at)
    step.draft.add_link(Link(key, LinkType.SOURCED_FROM.name, source_key, {**sourcing, **when}))


def add_citation(step: Step, key: str, payload: Citation) -> str:
    citing, cited = (step.node(k, Family.SOURCE) for k in (key, payload.other_id))
    if key == cited.key:
        raise Rejected("invalid_target", "A source cannot cite itself; name another source.")
    if any(link.start == key for _, link in step.draft.between(key, cited.key, LinkType.CITES)):
        raise Rejected("already_linked", f"{quoted(citing.text)} already cites {quoted(cited.text)}.")
    properties = updated({"created_at": step.at}, {"citation": payload.citation or None})
    step.draft.add_link(Link(key, LinkType.CITES.name, cited.key, properties))
    return f"Record that {quoted(citing.text)} cites {quoted(cited.text)}"
