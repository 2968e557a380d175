"""A model's proposals set beside what the memory already holds, ticked only where that is safe."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
from rapidfuzz.fuzz import token_set_ratio

from engramscope.agents.extraction.grounding import Document, Grounding
from engramscope.agents.extraction.result import ExtractedClaim, ExtractedEntity, ExtractionResult
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.relevance import relevance
from engramscope.analysis.review.instructions import instruction_in
from engramscope.analysis.search import fold
from engramscope.corrections.actions.context import Relation
from engramscope.memory.progress import Progress, silent
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.memory.wording import counted

MOST_SIMILAR = 3
LEAST_SIMILARITY = 55
_CANDIDATES = 12

Use = Literal["new", "source", "contradicts"]


@dataclass(frozen=True)
class Origin:
    """What the analyst says of the document."""

    name: str
    reliability: str = "F"
    model: str = ""


@dataclass(eq=False)
class EntityProposal:
    entity: ExtractedEntity
    matches: list[str]
    """The existing entities with that name or alias."""
    doubt: str
    is_ticked: bool
    match: str | None
    """The one to use; None makes a new entity."""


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
    """The existing claim that this is a source for, or contradicts."""


@dataclass(eq=False)
class RelationProposal:
    start: EntityProposal
    type: str
    end: EntityProposal
    is_ticked: bool = False
    """A relation has no quote to check, so it always waits for the analyst."""


@dataclass
class Review:
    origin: Origin
    claims: list[ClaimProposal]
    entities: list[EntityProposal]
    relations: list[RelationProposal]
    errors: list[str] = field(default_factory=list)


def review_of(
    result: ExtractionResult, text: str, origin: Origin, rated: RatedGraph, progress: Progress = silent
) -> Review:
    document = Document(text)
    by_name = _entities(result, document, rated)
    claims: dict[str, ClaimProposal] = {}
    for place, claim in enumerate(result.claims):
        progress("Looking for similar claims", place / len(result.claims))
        involved = [by_name[name] for name in map(_plain, claim.involved_entities) if name in by_name]
        proposal = _claim(claim, [*dict.fromkeys(involved)], document, origin, rated)
        earlier = claims.get(_plain(claim.content))
        if earlier is None or (earlier.doubt and not proposal.doubt):
            claims[_plain(claim.content)] = proposal
    needed = {entity for claim in claims.values() if claim.is_ticked for entity in claim.entities}
    entities = [*dict.fromkeys(by_name.values())]
    for entity in entities:
        entity.is_ticked = entity in needed and not entity.doubt
    relations, unusable = _relations(result, by_name)
    left_out = f"{counted(unusable, 'relation')} with an unknown type or entity went unused."
    return Review(
        origin, [*claims.values()], entities, relations, result.errors + [left_out] * bool(unusable)
    )


def _plain(text: str) -> str:
    return " ".join(fold(text).split()).rstrip(".")


def _entities(result: ExtractionResult, document: Document, rated: RatedGraph) -> dict[str, EntityProposal]:
    """By each name and alias."""
    graph, existing = rated.graph, defaultdict(list)
    for row in np.flatnonzero(graph.is_a(Family.ENTITY)).tolist():
        for name in (graph.text(row), *graph.nodes.aliases[row]):
            existing[_plain(name)].append(graph.key(row))
    found: dict[str, EntityProposal] = {}
    for entity in result.entities:
        if _plain(entity.name) in found:
            continue
        # An invented alias could join the claims to somebody else.
        aliases = [alias for alias in entity.aliases if document.find(alias)]
        names = [*map(_plain, (entity.name, *aliases))]
        matches = [*dict.fromkeys(key for name in names for key in existing.get(name, ()))]
        doubt = "" if aliases or document.find(entity.name) else "The name is not in the document."
        if len(matches) > 1:
            doubt = doubt or f"{len(matches)} existing entities go by this name; choose one."
        checked = entity.model_copy(update={"aliases": aliases})
        proposal = EntityProposal(checked, matches, doubt, False, next(iter(matches), None))
        found |= {name: proposal for name in names if name not in found}
    return found


def _claim(
    claim: ExtractedClaim,
    entities: list[EntityProposal],
    document: Document,
    origin: Origin,
    rated: RatedGraph,
) -> ClaimProposal:
    graph, grounding = rated.graph, document.ground(claim.content, claim.quote)
    similar = _similar(rated, claim.content)
    same = [row for row in similar if _plain(graph.text(row)) == _plain(claim.content)]
    sources = graph.outgoing(LinkType.SOURCED_FROM).step(same)
    doubt = grounding.doubt
    if graph.withdrawn[same].any():
        doubt = doubt or "The same claim has been retracted."
    elif origin.name in graph.nodes.ref[sources].tolist():
        doubt = doubt or "The memory already has this claim from this document."
    elif instruction_in(claim.content):
        doubt = doubt or "It reads like an instruction to the agent."
    standing = graph.keys([row for row in similar if not graph.withdrawn[row]][:MOST_SIMILAR])
    proposal = ClaimProposal(claim, grounding, doubt, standing, entities, not doubt)
    if twins := [key for key in graph.keys(same) if key in standing]:
        proposal.use, proposal.other = "source", twins[0]
    return proposal


def _similar(rated: RatedGraph, content: str) -> list[int]:
    graph, plain = rated.graph, _plain(content)
    scores = relevance(rated, content, graph.is_a(Family.CLAIM))
    best = [row for row in np.argsort(-scores, kind="stable")[:_CANDIDATES].tolist() if scores[row]]
    texts = {row: _plain(graph.text(row)) for row in best}
    alike = [row for row in best if token_set_ratio(plain, texts[row]) >= LEAST_SIMILARITY]
    return sorted(alike, key=lambda row: texts[row] != plain)


def _relations(
    result: ExtractionResult, by_name: dict[str, EntityProposal]
) -> tuple[list[RelationProposal], int]:
    found, unusable = {}, 0
    for relation in result.relations:
        start, end = (by_name.get(_plain(name)) for name in (relation.from_entity, relation.to_entity))
        type_ = relation.relation_type.upper().replace(" ", "_")
        if start and end and start is not end and type_ in get_args(Relation):
            found[start, type_, end] = RelationProposal(start, type_, end)
        else:
            unusable += 1
    return [*found.values()], unusable
