"""Turns what is ticked in a review into ordinary correction requests."""

import re
from collections.abc import Iterator, Mapping
from typing import get_args
from uuid import uuid4

from engramscope.corrections.actions.additions import Precision
from engramscope.corrections.actions.reclassify import ENTITY_TYPES
from engramscope.corrections.requests import CorrectionRequest
from engramscope.llm.extraction.result import ExtractedClaim, ExtractedEntity
from engramscope.llm.extraction.review import ClaimProposal, DocumentSource, EntityProposal, Review
from engramscope.memory.times import parse_time
from engramscope.memory.vocabulary import Kind
from engramscope.memory.wording import one_line

_PART_OF_A_DATE = re.compile(r"\d{4}(-\d\d)?", re.ASCII)
_USUAL_TYPES = {Kind.AGENT: "system", Kind.ARTIFACT: "document"}


def default_reason(origin: DocumentSource) -> str:
    return f"From {one_line(origin.name, 500)}, as read by {one_line(origin.model, 100)}"


def requests_of(review: Review, reason: str = "") -> list[CorrectionRequest]:
    ticked = [entity for entity in review.entities if entity.is_ticked]
    keys = {entity: entity.match or uuid4().hex for entity in ticked}
    steps = [(keys[each], "add_entity", _entity(each.entity)) for each in ticked if each.match is None]
    for claim in review.claims:
        if claim.is_ticked:
            steps += _claim(claim, review.origin, keys)
    # Two proposed entities may have been matched to the same one.
    routes = dict.fromkeys(
        (keys[each.start], each.type, keys[each.end])
        for each in review.relations
        if each.is_ticked and each.start in keys and each.end in keys
    )
    steps += [
        (start, "add_link", {"other_id": end, "type": type_}) for start, type_, end in routes if start != end
    ]
    why = {"reason": reason or default_reason(review.origin)}
    return [
        CorrectionRequest(target_id=key, action=action, payload=payload | why)
        for key, action, payload in steps
    ]


def _entity(entity: ExtractedEntity) -> dict[str, object]:
    kind, given = Kind[entity.type.upper()], str(entity.properties.get("type")).lower()
    entity_type = given if given in ENTITY_TYPES[kind] else _USUAL_TYPES[kind]
    return {"name": entity.name, "entity_type": entity_type, "aliases": entity.aliases}


def _claim(
    proposal: ClaimProposal, origin: DocumentSource, keys: Mapping[EntityProposal, str]
) -> Iterator[tuple[str, str, dict[str, object]]]:
    quote, is_found, _ = proposal.grounding
    # The shared `ref` keeps one document from counting as several independent sources.
    source = {"type": "document", "ref": origin.name, "citation": quote if is_found else None}
    sourcing: dict[str, object] = {
        "source": source,
        "confidence_hint": origin.reliability,
        "extraction_method": "llm_extraction",
    }
    if proposal.use == "source" and proposal.other:
        yield proposal.other, "add_source", sourcing
        return
    key = uuid4().hex
    yield key, "add_claim", {"content": proposal.claim.content, **kind_and_time(proposal.claim), **sourcing}
    for other in dict.fromkeys(keys[entity] for entity in proposal.entities if entity in keys):
        yield key, "add_link", {"other_id": other, "type": "CONCERNS"}
    if proposal.use == "contradicts":
        yield key, "mark_contradiction", {"other_id": proposal.other}


def kind_and_time(claim: ExtractedClaim) -> dict[str, str]:
    """An event with no usable date becomes a Fact, since EngraMCP requires one and none is made up."""
    info = claim.temporal_info
    start, precision = _iso_time(info.occurred_at) if info else (None, None)
    if not info or not start:
        return {"kind": "Observation" if claim.claim_type == "Observation" else "Fact"}
    stated = info.precision if info.precision in get_args(Precision) else None
    values = {
        "kind": claim.claim_type,
        "occurred_at": start,
        "occurred_until": _iso_time(info.occurred_until)[0],
        "temporal_precision": precision or stated,
    }
    return {name: value for name, value in values.items() if value}


def _iso_time(text: str | None) -> tuple[str | None, str | None]:
    """Gives the time in ISO form, and its precision if it names only a year or a month."""
    part = _PART_OF_A_DATE.fullmatch(text or "")
    whole = (part[0] + "-01-01")[:10] if part else text or ""
    return (whole, ("month" if part[1] else "year") if part else None) if parse_time(whole) else (None, None)
