"""Cognee's payloads and results. A server ignores a misspelt field, so unknown fields are refused here."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, RootModel
from pydantic.alias_generators import to_camel

from engramscope.memory.wording import encodable


class SearchType(StrEnum):
    SUMMARIES = "SUMMARIES"
    CHUNKS = "CHUNKS"
    CHUNKS_LEXICAL = "CHUNKS_LEXICAL"
    RAG_COMPLETION = "RAG_COMPLETION"
    HYBRID_COMPLETION = "HYBRID_COMPLETION"
    GRAPH_COMPLETION = "GRAPH_COMPLETION"
    GRAPH_COMPLETION_DECOMPOSITION = "GRAPH_COMPLETION_DECOMPOSITION"
    GRAPH_SUMMARY_COMPLETION = "GRAPH_SUMMARY_COMPLETION"
    GRAPH_COMPLETION_COT = "GRAPH_COMPLETION_COT"
    GRAPH_COMPLETION_CONTEXT_EXTENSION = "GRAPH_COMPLETION_CONTEXT_EXTENSION"
    CODE = "CODE"
    CODING_RULES = "CODING_RULES"
    CYPHER = "CYPHER"
    NATURAL_LANGUAGE = "NATURAL_LANGUAGE"
    TEMPORAL = "TEMPORAL"
    FEELING_LUCKY = "FEELING_LUCKY"
    FEEDBACK = "FEEDBACK"


class ProcessingStatus(StrEnum):
    INITIATED = "DATASET_PROCESSING_INITIATED"
    STARTED = "DATASET_PROCESSING_STARTED"
    COMPLETED = "DATASET_PROCESSING_COMPLETED"
    ERRORED = "DATASET_PROCESSING_ERRORED"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Payload(Frozen):
    def on_the_wire(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class CamelCasePayload(Payload):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class AddContentPayload(CamelCasePayload):
    text_data: list[str] = Field(min_length=1)
    dataset_name: str | None = None
    dataset_id: str | None = None
    node_set: list[str] | None = None


class SearchPayload(CamelCasePayload):
    query: str
    search_type: SearchType = SearchType.GRAPH_COMPLETION
    top_k: int = Field(default=10, ge=1, le=100)
    datasets: list[str] | None = None
    dataset_ids: list[str] | None = None
    system_prompt: str | None = None
    node_name: list[str] | None = None
    only_context: bool = False
    use_combined_context: bool = False


class CognifyPayload(Payload):
    datasets: list[str] | None = None
    dataset_ids: list[str] | None = None
    run_in_background: bool | None = None


class DatasetStatusResponse(RootModel[dict[str, Any]]):
    """Maps each dataset's id to its status. It is empty until the first cognify."""

    model_config = ConfigDict(frozen=True)

    def of(self, dataset_id: str) -> ProcessingStatus | None:
        return next((status for status in ProcessingStatus if status == self.root.get(dataset_id)), None)


class VerificationResult(Frozen):
    verified: bool
    dataset_name: str
    dataset_exists: bool
    content_searchable: bool
    verification_time_ms: float
    checked_at: datetime
    error_message: str | None = None


class Dataset(Frozen):
    id: str
    name: str


class StoredItem(Frozen):
    id: str
    name: str


class SearchHit(Frozen):
    content: str
    score: float | None = None
    """The score is the server's own. Cognee 1.6 gives a distance, so less is better."""
    dataset_id: str | None = None


class AddResult(Frozen):
    dataset_name: str
    verification: VerificationResult | None = None


def as_stored(text: str) -> str:
    """Cognee turns every line end into a line feed, and takes only what UTF-8 can hold."""
    return encodable(text.replace("\r\n", "\n").replace("\r", "\n").strip())
