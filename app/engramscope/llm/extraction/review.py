"""Compares a model's proposals with the memory, ticks the safe ones, and turns ticked ones into requests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args
from uuid import uuid4

import numpy as np
from rapidfuzz.fuzz import token_set_ratio

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.relevance import IndexedRelevance
from engramscope.corrections.actions.additions import Precision, Relation
from engramscope.corrections.actions.reclassify import ENTITY_TYPES
from engramscope.corrections.requests import CorrectionRequest
from engramscope.llm.extraction.grounding import Document, Grounding
from engramscope.llm.extraction.result import ExtractedClaim, ExtractedEntity, ExtractionResult
from engramscope.memory.progress import Progress, silent
from engramscope.memory.text import same_text_key
from engramscope.memory.times import parse_time
from engramscope.memory.vocabulary import Family, Kind, LinkType
from engramscope.memory.wording import counted, one_line
from engramscope.review.checks.instructions import instruction_in

MOST_SIMILAR = 3
LEAST_SIMILARITY = 55
_CANDIDATES = 12
_YEAR = re.compile(r"[1-9]\d{3}")

Use = Literal["new", "source", "contradicts"]
_PART_OF_A_DATE = re.compile(r"\d{4}(-\d\d)?", re.ASCII)
_USUAL_TYPES = {Kind.AGENT: "system", Kind.ARTIFACT: "document"}


@dataclass(frozen=True)
class DocumentSource:
    """The document's name and reliability as the analyst gives them, and the model that read it."""

    name: str
    reliability: str = "F"
    model: str = ""


@dataclass(eq=False)
class EntityProposal:
    entity: ExtractedEntity
    matches: list[str]
    """These are the ids of the existing entities that share a name or alias with it."""
    doubt: str
    is_ticked: bool
    match: str | None
    """This is the id of the existing entity to use. With None, a new one is made."""


@dataclass(eq=False)
class ClaimProposal:
    claim: ExtractedClaim
    grounding: Grounding
    doubt: str
    similar: list[str]
    entities: list[EntityProposal]
    is_ticked: bool
    use: Use = "new"
    other: str | None = None
    """This is the id of the existing claim that the proposal is a source for, or contradicts."""


@dataclass(eq=False)
class RelationProposal:
    start: EntityProposal
    type: str
    end: EntityProposal
    is_ticked: bool = False
    """A relation has no quote to check, so it always waits for the analyst."""


@dataclass
class Review:
    origin: DocumentSource
    claims: list[ClaimProposal]
    entities: list[EntityProposal]
    relations: list[RelationProposal]
    errors: list[str]


class _KnownClaims:
    def __init__(self, rated: RatedGraph) -> None:
        self.graph, claims = rated.graph, rated.graph.is_a(Family.CLAIM)
        self._relevance = IndexedRelevance(rated, claims)
        self._by_text: dict[str, list[int]] = defaultdict(list)
        for row in np.flatnonzero(claims).tolist():
            self._by_text[same_text_key(self.graph.text(row))].append(row)

    def same(self, content: str) -> list[int]:
        return self._by_text.get(same_text_key(content), [])

    def similar(self, content: str) -> list[int]:
        scores, plain = self._relevance.scores(content), same_text_key(content)
        found = np.flatnonzero(scores > 0)
        best = found[np.argsort(-scores[found], kind="stable")[:_CANDIDATES]].tolist()
        return [
            row
            for row in best
            if token_set_ratio(plain, same_text_key(self.graph.text(row))) >= LEAST_SIMILARITY
        ]


def review_of(
    result: ExtractionResult,
    text: str,
    origin: DocumentSource,
    rated: RatedGraph,
    progress: Progress = silent,
) -> Review:
    progress("Looking for similar claims", None)
    document, known = Document(text), _KnownClaims(rated)
    by_name = _entities(result, document, rated)
    claims: dict[str, ClaimProposal] = {}
    for place, claim in enumerate(result.claims):
        progress("Looking for similar claims", place / len(result.claims))
        involved = [by_name[name] for name in map(same_text_key, claim.involved_entities) if name in by_name]
        proposal = _claim(claim, [*dict.fromkeys(involved)], document, origin, known)
        earlier = claims.get(same_text_key(claim.content))
        if earlier is None or (earlier.doubt and not proposal.doubt):
            claims[same_text_key(claim.content)] = proposal
    needed = {entity for claim in claims.values() if claim.is_ticked for entity in claim.entities}
    entities = [*dict.fromkeys(by_name.values())]
    for entity in entities:
        entity.is_ticked = entity in needed and not entity.doubt
    relations, unusable = _relations(result, by_name)
    errors = list(result.errors)
    if unusable:
        errors.append(f"{counted(unusable, 'relation')} with an unknown type or subject went unused.")
    return Review(origin, [*claims.values()], entities, relations, errors)


def _entities(result: ExtractionResult, document: Document, rated: RatedGraph) -> dict[str, EntityProposal]:
    """Makes a proposal of each entity, and files it under its name and each of its aliases."""
    graph, existing = rated.graph, defaultdict(list)
    for row in np.flatnonzero(graph.is_a(Family.ENTITY)).tolist():
        for name in (graph.text(row), *graph.nodes.aliases[row]):
            existing[same_text_key(name)].append(graph.key(row))
    found: dict[str, EntityProposal] = {}
    for entity in result.entities:
        if same_text_key(entity.name) in found:
            continue
        # An invented alias could join the claims to somebody else.
        aliases = [alias for alias in entity.aliases if document.find(alias)]
        names = [*map(same_text_key, (entity.name, *aliases))]
        matches = [*dict.fromkeys(key for name in names for key in existing.get(name, ()))]
        doubt = "" if document.find(entity.name) else "The name is not in the document."
        if len(matches) > 1:
            doubt = doubt or f"{len(matches)} existing subjects go by this name; choose one."
        checked = entity.model_copy(update={"aliases": aliases})
        proposal = EntityProposal(checked, matches, doubt, False, next(iter(matches), None))
        found |= {name: proposal for name in names if name not in found}
    return found


def _claim(
    claim: ExtractedClaim,
    entities: list[EntityProposal],
    document: Document,
    origin: DocumentSource,
    known: _KnownClaims,
) -> ClaimProposal:
    graph, grounding = known.graph, document.ground(claim.content, claim.quote)
    same = known.same(claim.content)
    similar = dict.fromkeys(same + known.similar(claim.content))
    sources = graph.outgoing(LinkType.SOURCED_FROM).step(same)
    doubt = grounding.doubt
    if graph.withdrawn[same].any():
        doubt = doubt or "The same claim has been retracted."
    elif origin.name in graph.nodes.ref[sources].tolist():
        doubt = doubt or "The memory already has this claim from this document."
    elif instruction_in(claim.content) or instruction_in(grounding.quote):
        # The quote reaches the agent too, as the source's citation.
        doubt = doubt or "It reads like an instruction to the agent."
    elif invented := [year for year in _years_of(claim) if year not in document.numbers]:
        doubt = doubt or f"It is dated {invented[0]}, which is not in the document."
    standing = graph.keys([row for row in similar if not graph.withdrawn[row]][:MOST_SIMILAR])
    proposal = ClaimProposal(claim, grounding, doubt, standing, entities, not doubt)
    if twins := [key for key in graph.keys(same) if key in standing]:
        proposal.use, proposal.other = "source", twins[0]
    return proposal


def _years_of(claim: ExtractedClaim) -> list[str]:
    info = claim.temporal_info
    times = (info.occurred_at, info.occurred_until) if info else ()
    return [year[0] for time in times if (year := _YEAR.match(time or ""))]


def _relations(
    result: ExtractionResult, by_name: dict[str, EntityProposal]
) -> tuple[list[RelationProposal], int]:
    found, unusable = {}, 0
    for relation in result.relations:
        start, end = (by_name.get(same_text_key(name)) for name in (relation.from_entity, relation.to_entity))
        type_ = relation.relation_type.upper().replace(" ", "_")
        if start and end and start is not end and type_ in get_args(Relation):
            found[start, type_, end] = RelationProposal(start, type_, end)
        else:
            unusable += 1
    return [*found.values()], unusable


def default_reason(origin: DocumentSource) -> str:
    return f"From {one_line(origin.name, 500)}, as read by {one_line(origin.model, 100)}"


def requests_of(review: Review, reason: str = "") -> list[CorrectionRequest]:
    """Turns what is ticked into ordinary correction requests."""
    ticked = [entity for entity in review.entities if entity.is_ticked]
    keys = {entity: entity.match or uuid4().hex for entity in ticked}
    steps = [
        (keys[each], "add_entity", _entity_payload(each.entity)) for each in ticked if each.match is None
    ]
    for claim in review.claims:
        if claim.is_ticked:
            steps += _claim_steps(claim, review.origin, keys)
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


def _entity_payload(entity: ExtractedEntity) -> dict[str, object]:
    kind, given = Kind[entity.type.upper()], str(entity.properties.get("type")).lower()
    entity_type = given if given in ENTITY_TYPES[kind] else _USUAL_TYPES[kind]
    return {"name": entity.name, "entity_type": entity_type, "aliases": entity.aliases}


def _claim_steps(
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
    """Returns the claim's kind and dates. An undated event becomes a Fact, since EngraMCP requires a date."""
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
