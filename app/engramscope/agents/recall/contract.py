"""Defines the arguments and results of the memory tools, as EngraMCP has them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from engramscope.corrections.actions.notes import Letter
from engramscope.corrections.requests import CONTENT_LIMIT, NotBlank
from engramscope.memory.rating import Rating

VALIDATION_ERROR = "validation_error"


def _rating(text: str) -> str:
    rating = Rating.parse(text)
    if rating is None:
        raise ValueError("must be a letter A-F and a digit 1-6, such as B2")
    return str(rating)


class SourceGiven(BaseModel, frozen=True, defer_build=True):
    type: str | None = Field(None, description="What sort of source it is, such as article or testimony.")
    ref: str | None = Field(None, description="Its address or file name.")
    citation: str | None = Field(None, description="The place in it, or a quotation.")


class SendMemoryInput(BaseModel, frozen=True, defer_build=True):
    content: Annotated[str, Field(max_length=CONTENT_LIMIT, description="One statement."), NotBlank]
    source: SourceGiven | None = Field(None, description="Where the statement comes from.")
    confidence_hint: Letter | None = Field(
        None, description="The source's reliability, from A (complete) to E. F, the default, is unknown."
    )
    agent_id: str | None = Field(None, description="The name of the agent that learned this.")


class SendMemoryResult(BaseModel, frozen=True, defer_build=True):
    memory_id: str = ""
    status: Literal["accepted", "rejected"]
    error_code: str | None = None
    message: str | None = None


class GetMemoryInput(BaseModel, frozen=True, defer_build=True):
    query: str = Field(max_length=10_000, description="A question, or some words.")
    max_depth: int = Field(3, ge=1, le=10, description="How many causal links to follow from each memory.")
    min_confidence: Annotated[str, AfterValidator(_rating)] = Field(
        "F6", description="The worst NATO rating to return. B2 means a letter A or B and a digit 1 or 2."
    )
    include_contradictions: bool = True
    include_sources: bool = True
    limit: int = Field(20, ge=1, le=1000, description="The most memories to return.")
    compact: bool = Field(False, description="Leave out sources, chains, participants and contradictions.")


class CorrectMemoryInput(BaseModel, frozen=True, defer_build=True):
    target_id: str = Field(description="The id of the memory, source or entity.")
    action: str
    payload: dict[str, Any] | None = Field(
        None, description='What the action needs: {"reason": …} to contest, {"note": …} to annotate.'
    )


class Participant(BaseModel, frozen=True, defer_build=True):
    id: str
    type: str
    name: str
    dynamic_type: str | None = None
    role: str | None = None
    confidence: str | None = None


class CausalLink(BaseModel, frozen=True, defer_build=True):
    relation: Literal["CAUSED_BY", "LEADS_TO"]
    target_id: str
    target_summary: str
    confidence: str | None


class SourceEntry(BaseModel, frozen=True, defer_build=True):
    id: str
    type: str
    ref: str | None
    citation: str | None
    reliability: str
    credibility: str


class MemoryEntry(BaseModel, frozen=True, defer_build=True):
    id: str
    type: str
    dynamic_type: str | None
    content: str
    confidence: str | None
    properties: dict[str, Any]
    participants: list[Participant]
    causal_chain: list[CausalLink]
    sources: list[SourceEntry]
    date: str | None = None
    """This is when it occurred or was observed, or else was learned. EngraMCP's contract lacks it."""


NATURES = ("factual_conflict", "temporal_impossibility", "source_disagreement", "logical_inconsistency")


class Contradiction(BaseModel, frozen=True, defer_build=True):
    id: str
    memory_id: str
    contradicting_memory: MemoryEntry
    nature: str
    resolution_status: str
    detected_at: str | None


class Meta(BaseModel, frozen=True, defer_build=True):
    query: str
    total_found: int = 0
    returned: int = 0
    truncated: bool = False
    max_depth_used: int | None = None
    min_confidence_applied: str | None = None
    retrieval_ms: int | None = None
    working_memory_hits: int = 0
    graph_hits: int = 0


class GetMemoryResult(BaseModel, frozen=True, defer_build=True):
    status: Literal["ok", "error"] = "ok"
    error_code: str | None = None
    message: str | None = None
    memories: list[MemoryEntry] = []
    contradictions: list[Contradiction] = []
    meta: Meta
