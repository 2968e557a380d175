"""A page's words and properties, before it is sealed and meets what the vault holds."""

from dataclasses import dataclass

from engramscope.wiki.contract import PageType
from engramscope.wiki.properties import Property

TAG = "engramscope"
HOLDS_CLAIMS = "holds-claims"
"""The tag of a subject's page that is the only place of some claims, so that every export keeps them."""
_UNSOURCED = "*This page is unsourced: no source page in this vault stands behind it.*"


@dataclass(frozen=True, slots=True)
class PageDraft:
    id: str
    type: PageType
    title: str
    sources: list[str]
    """Links to source pages. With none, the page gets its own address."""
    details: dict[str, Property | None]
    """These further properties are written unless they are empty."""
    body: str

    @property
    def markdown(self) -> str:
        return self.body if self.sources else f"{self.body}\n\n{_UNSOURCED}"


def tags(*names: str | None) -> list[str]:
    return [f"{TAG}/{name}" for name in names if name]
