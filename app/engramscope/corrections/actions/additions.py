"""Adds a claim, a source, an entity or a link, and replaces a claim."""

from typing import Annotated, Literal, Self
from uuid import uuid4

from pydantic import BaseModel, Field, model_validator

from engramscope.corrections.actions.notes import Letter
from engramscope.corrections.actions.reclassify import ENTITY_TYPES
from engramscope.corrections.actions.statuses import INVALID_STATUS, Retraction, mark_retracted
from engramscope.corrections.automatic import Values, picked
from engramscope.corrections.requests import (
    CONTENT_LIMIT,
    ActionPayload,
    IsoTime,
    Name,
    NotBlank,
    Paired,
    Rejected,
)
from engramscope.corrections.step import Step
from engramscope.memory.cells import OTHER_COLUMN
from engramscope.memory.rating import UNJUDGED
from engramscope.memory.records import UNDATED, Node
from engramscope.memory.text import same_text_key
from engramscope.memory.times import given_time
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import ENTITY_LINKS, Cause, Family, Kind, LinkType
from engramscope.memory.wording import listed, quoted

_TIME_OF_CLAIM = ("observed_at", "occurred_at", "occurred_until", "temporal_precision")
_KEPT_LINKS = (LinkType.CONCERNS, LinkType.MENTIONS)
_KEPT_BY_REWORDING = ("ingested_at", "confidence", UNDATED)

ClaimKind = Literal["Fact", "Observation", "Event", "Decision", "Outcome"]
Precision = Literal["exact", "day", "month", "year", "approximate", "unknown"]
Relation = Literal[
    "CONCERNS",
    "MENTIONS",
    "PARTICIPATED_IN",
    "DECIDED_BY",
    "OBSERVED_BY",
    "CAUSED_BY",
    "LEADS_TO",
    "PRECEDED",
    "FOLLOWED",
    "SUPPORTS",
]


class NewSource(BaseModel, frozen=True, extra="forbid", str_max_length=CONTENT_LIMIT):
    type: Name = "manual"
    ref: str | None = None
    citation: str | None = None


class Sourcing(ActionPayload):
    source: NewSource | None = None
    source_id: str | None = None
    """This names a source that is already in the memory, in place of a new one."""
    confidence_hint: Letter | None = None
    agent_id: str | None = None
    extraction_method: Literal["manual", "direct_input", "llm_extraction"] = "manual"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.source_id and self.describes_a_source:
            raise ValueError("`source_id` names a source, so nothing else may describe one")
        return self

    @property
    def describes_a_source(self) -> bool:
        return bool(self.source or self.confidence_hint or self.agent_id)

    def other_ids(self) -> list[str]:
        return [self.source_id] if self.source_id else []


class SourcedContent(Sourcing):
    """Has the fields of EngraMCP's send_memory."""

    content: Annotated[str, Field(max_length=CONTENT_LIMIT), NotBlank]


class NewClaim(SourcedContent):
    kind: ClaimKind = "Fact"
    occurred_at: IsoTime | None = None
    occurred_until: IsoTime | None = None
    temporal_precision: Precision | None = None


class Replacement(Retraction, SourcedContent):
    keep_sources: bool = False
    """A replacement that only rewords the claim keeps its sources."""

    @model_validator(mode="after")
    def _kept_or_given(self) -> Self:
        if self.keep_sources and (self.source_id or self.describes_a_source):
            raise ValueError("`keep_sources` leaves no room for another source; use add_source afterwards")
        return self


class NewCitation(Paired):
    citation: str | None = None


class NewEntity(ActionPayload):
    name: Name
    entity_type: str
    aliases: tuple[Name, ...] = ()


class NewLink(Paired):
    type: Relation


def add_claim(step: Step, key: str, payload: NewClaim) -> str:
    step.check_unused(key)
    kind = Kind[payload.kind.upper()]
    times = _times_of(step, kind, payload)
    _check_source(step, payload)
    _add_claim(step, key, kind, payload.content, times)
    _add_source(step, key, payload)
    return f"Add {quoted(payload.content)}"


def _times_of(step: Step, kind: Kind, claim: NewClaim) -> Values:
    start, precision = given_time(claim.occurred_at or "")
    if kind is Kind.OBSERVATION:
        return {"observed_at": start or step.at}
    if start:
        end, _ = given_time(claim.occurred_until or "")
        precision = claim.temporal_precision or precision
        return {"occurred_at": start, "occurred_until": end, "temporal_precision": precision}
    if kind.is_temporal:
        raise Rejected("missing_property", f"Every {kind} needs a time; give `occurred_at`.")
    return {}


def replace(step: Step, key: str, payload: Replacement) -> str:
    """Retracts a claim and adds one with its kind, time, tenant and subjects, and any sources to be kept."""
    old = _standing_claim(step, key)
    _check_source(step, payload)
    kept = [
        link
        for _, link in step.draft.touching(key, LinkType.SOURCED_FROM)
        if link.start == key and (payload.keep_sources or _is_named(step.draft.nodes[link.end], payload))
    ]
    is_rewording = payload.keep_sources or bool(kept)
    names = [*_TIME_OF_CLAIM, "group_id"]
    if is_rewording:
        names += [*_KEPT_BY_REWORDING, *(name for name in old.properties if name.startswith(OTHER_COLUMN))]
    mark_retracted(step, old, payload.reason, withhold=payload.withhold)
    new_key = uuid4().hex
    _add_claim(step, new_key, old.kind, payload.content, {**picked(old.properties, names), "replaces": key})
    if not is_rewording:
        _add_source(step, new_key, payload)
    for _, link in step.draft.touching(key, *(ENTITY_LINKS if is_rewording else _KEPT_LINKS)):
        if link.start == key != link.end or (is_rewording and link.start != key):
            kept.append(link)
    for link in kept:
        slot = step.draft.add_link(link.moved(key, new_key))
        step.draft.set_link(slot, {"created_at": step.at})
    step.hand_on_succession(key, new_key)
    return f"Replace {quoted(old.text)} with {quoted(payload.content)}"


def _is_named(source: Node, sourcing: Sourcing) -> bool:
    """Tells whether the request refers to this source, by its id or by its name."""
    if sourcing.source_id:
        return sourcing.source_id == source.key
    get, given = source.properties.get, sourcing.source or NewSource()
    wanted = {same_text_key(name) for name in (given.citation, given.ref) if name}
    known = {same_text_key(name) for name in (source.text, as_text(get("ref")))}
    is_same_agent = sourcing.agent_id in (None, get("agent_id"))
    return bool(wanted) and wanted <= known and is_same_agent and not source.status.is_withdrawn


def add_source(step: Step, key: str, payload: Sourcing) -> str:
    claim = _standing_claim(step, key)
    _check_source(step, payload)
    if payload.source_id and step.draft.between(key, payload.source_id, LinkType.SOURCED_FROM):
        raise Rejected("already_linked", f"{quoted(claim.text)} already has that source.")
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


def _add_claim(step: Step, key: str, kind: Kind, content: str, more: Values) -> None:
    step.draft.add_node(step.mint.node(key, kind, content=content, status_cause=Cause.ANALYST.value, **more))


def _check_source(step: Step, sourcing: Sourcing) -> None:
    if sourcing.source_id and (source := step.node(sourcing.source_id, Family.SOURCE)).status.is_withdrawn:
        raise Rejected(INVALID_STATUS, f"The source {quoted(source.text)} is retracted; reinstate it first.")


def _add_source(step: Step, claim_key: str, sourcing: Sourcing) -> None:
    source_key = sourcing.source_id or uuid4().hex
    if not sourcing.source_id:
        given = sourcing.source or NewSource()
        source = step.mint.node(
            source_key,
            Kind.SOURCE,
            type=given.type,
            reliability=sourcing.confidence_hint or "F",
            ref=given.ref or None,
            citation=given.citation or None,
            agent_id=sourcing.agent_id or step.author,
        )
        step.draft.add_node(source)
    step.draft.add_link(
        step.mint.sourcing(claim_key, source_key, UNJUDGED, method=sourcing.extraction_method)
    )


def add_citation(step: Step, key: str, payload: NewCitation) -> str:
    citing, cited = (step.node(k, Family.SOURCE) for k in (key, payload.other_id))
    if key == cited.key:
        raise Rejected("invalid_target", "A source cannot cite itself; name another source.")
    if any(link.start == key for _, link in step.draft.between(key, cited.key, LinkType.CITES)):
        raise Rejected("already_linked", f"{quoted(citing.text)} already cites {quoted(cited.text)}.")
    step.draft.add_link(step.mint.link(key, LinkType.CITES, cited.key, citation=payload.citation or None))
    return f"Record that {quoted(citing.text)} cites {quoted(cited.text)}"


def add_entity(step: Step, key: str, payload: NewEntity) -> str:
    step.check_unused(key)
    kind = next((kind for kind, types in ENTITY_TYPES.items() if payload.entity_type in types), None)
    if kind is None:
        choices = listed([type_ for types in ENTITY_TYPES.values() for type_ in types], "or")
        raise Rejected("invalid_type", f"Give `entity_type` as {choices}.")
    aliases = [*payload.aliases] or None
    step.draft.add_node(
        step.mint.node(key, kind, name=payload.name, type=payload.entity_type, aliases=aliases)
    )
    return f"Add the subject {quoted(payload.name)}"


def add_link(step: Step, key: str, payload: NewLink) -> str:
    start, end = (step.node(k, Family.CLAIM, Family.ENTITY) for k in (key, payload.other_id))
    sentence = f"{quoted(start.text)} {payload.type} {quoted(end.text)}"
    if key == end.key:
        raise Rejected("invalid_target", "Nothing can be linked to itself; name another one.")
    if any(link.start == key for _, link in step.draft.between(key, end.key, LinkType[payload.type])):
        raise Rejected("already_linked", f"{sentence} is already recorded.")
    strength = 1.0 if payload.type == "SUPPORTS" else None
    step.draft.add_link(step.mint.link(key, LinkType[payload.type], end.key, strength=strength))
    return f"Link {sentence}"
