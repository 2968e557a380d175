"""Defines a model's reply. It follows EngraMCP's ExtractionResult, with a quote for each claim.

A claim has no `confidence_hint`: the analyst rates the source, and a document does not get to rate itself.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from engramscope.corrections.actions.additions import ClaimKind
from engramscope.corrections.requests import CONTENT_LIMIT, Name, NotBlank

_AnyCase = BeforeValidator(lambda word: word.strip().title() if isinstance(word, str) else word)


class _Proposed(BaseModel, frozen=True, str_strip_whitespace=True, str_max_length=CONTENT_LIMIT):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: object) -> object:
        """Models write null for what they have nothing to say about."""
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given


class ExtractedEntity(_Proposed, frozen=True):
    name: Name
    type: Annotated[Literal["Agent", "Artifact"], _AnyCase]
    aliases: list[Annotated[str, Field(max_length=1024)]] = []
    properties: dict[str, Any] = {}


class TemporalInfo(_Proposed, frozen=True):
    occurred_at: str | None = None
    occurred_until: str | None = None
    precision: str | None = None


class ExtractedClaim(_Proposed, frozen=True):
    content: Annotated[str, NotBlank]
    quote: str = ""
    claim_type: Annotated[ClaimKind, _AnyCase] = "Fact"
    temporal_info: TemporalInfo | None = None
    involved_entities: list[str] = []


class ExtractedRelation(_Proposed, frozen=True):
    from_entity: str
    to_entity: str
    relation_type: str


class ExtractionResult(_Proposed, frozen=True):
    entities: list[ExtractedEntity] = []
    claims: list[ExtractedClaim]
    relations: list[ExtractedRelation] = []
    errors: list[str] = []
