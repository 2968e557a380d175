"""Defines a valid page and a valid outline of an export. Each model checks itself when it is made."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, field_validator, model_validator


class PageType(StrEnum):
    ENTITY = "entity"
    CONCEPT = "concept"
    SOURCE = "source"
    SYNTHESIS = "synthesis"
    COMPARISON = "comparison"

    @property
    def folder(self) -> str:
        return {PageType.ENTITY: "entities", PageType.SYNTHESIS: "synthesis"}.get(self, f"{self}s")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Title = Annotated[str, AfterValidator(_not_blank)]
Language = Annotated[str, Field(min_length=2)]


class WikiFrontmatter(BaseModel, frozen=True, extra="allow"):
    type: PageType
    title: Title
    sources: list[str]
    lang: Language

    @field_validator("sources")
    @classmethod
    def _names_a_source(cls, sources: list[str]) -> list[str]:
        if not any(source.strip() for source in sources):
            raise ValueError("must have an entry that is not blank")
        return sources


class WikiPage(BaseModel, frozen=True):
    title: Title
    type: PageType
    content: str
    """The content is the Markdown body, without the frontmatter block."""
    frontmatter: WikiFrontmatter

    @model_validator(mode="after")
    def _agrees_with_frontmatter(self) -> Self:
        if (self.title, self.type) != (self.frontmatter.title, self.frontmatter.type):
            raise ValueError("title and type must equal the frontmatter's")
        if self.content.lstrip().startswith(("---\n", "---\r")):
            raise ValueError("content must not begin with a frontmatter block")
        return self


class SuggestedPage(BaseModel, frozen=True):
    title: Title
    type: PageType
    rationale: str | None = None


class Analysis(BaseModel, frozen=True):
    """The outline of an export, shown before anything is written."""

    topics: list[str] = Field(min_length=1)
    entities: list[str]
    language: Language
    suggested_pages: list[SuggestedPage] = Field(min_length=1)
    summary: str | None = None
