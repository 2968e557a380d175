"""A model's write-up as plain data: what it may cite, and what it wrote. No model is asked from here."""

from dataclasses import dataclass

from engramscope.memory.secrets import masked
from engramscope.wiki.markdown import flat
from engramscope.wiki.seal import digest


@dataclass(frozen=True, slots=True)
class Citation:
    key: str
    wording: str
    """A digest of the claim's text as the model read it."""

    @staticmethod
    def of(key: str, text: str) -> "Citation":
        return Citation(key, digest(flat(masked(text)), 6))


@dataclass(frozen=True, slots=True)
class CitableClaim:
    citation: Citation
    text: str
    rating: str
    is_contested: bool
    rivals: tuple[str, ...]
    """The keys of the citable claims that it contradicts."""


@dataclass(frozen=True)
class WriteUpMaterial:
    claims: tuple[CitableClaim, ...]
    """Best rated first, each followed by its rivals. None is retracted or withheld."""
    total: int
    """This many claims could be cited if there were no cap."""
    obstacle: str = ""
    """Why a new write-up could not be written, so that none is paid for in vain."""


@dataclass(frozen=True, slots=True)
class CitedParagraph:
    text: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class WriteUp:
    model: str
    topics: tuple[str, ...]
    summary: tuple[CitedParagraph, ...]
    """One paragraph for each part in which the model read the claims."""
    paragraphs: tuple[CitedParagraph, ...]
    claims_read: int
    claims_total: int

    @property
    def citations(self) -> list[Citation]:
        found = (citation for item in (*self.summary, *self.paragraphs) for citation in item.citations)
        return list(dict.fromkeys(found))
