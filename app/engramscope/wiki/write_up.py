"""A model's write-up: what it may cite, what it wrote, and the comments by which it is read back from a page.

Those comments are part of the stored format. No model is asked from here.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote, unquote

from engramscope.memory.secrets import masked
from engramscope.wiki.markdown import flat, from_inert, inert
from engramscope.wiki.page_file import PageFile
from engramscope.wiki.scope import WRITE_UP_PREFIX
from engramscope.wiki.seal import digest
from engramscope.wiki.vault import Vault

# Escaped text never holds a bare %%, so neither a claim nor a model can forge one of these.
_MARK = re.compile(r"\s*%%\s+engramscope:(drafted|summary|cites)\s+(.*?)\s+%%", re.DOTALL)
_BLANK_LINE = re.compile(r"\n\s*\n")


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


def head_mark(write_up: WriteUp) -> str:
    counts = f"{write_up.claims_read}", f"{write_up.claims_total}"
    return _mark("drafted", [*counts, write_up.model, *write_up.topics])


def marked_text(paragraph: CitedParagraph, *, is_summary: bool) -> str:
    words = (f"{citation.wording}.{citation.key}" for citation in paragraph.citations)
    return f"{inert(paragraph.text)} {_mark('summary' if is_summary else 'cites', words)}"


def without_marks(body: str) -> str:
    return _MARK.sub("", body).strip()


def write_ups_in(vault: Vault) -> dict[str, WriteUp]:
    """The keys are page ids. A page from which the user has removed the draft is left out."""
    paths = {key: path for key, path in vault.pages_by_id().items() if key.startswith(WRITE_UP_PREFIX)}
    return {key: found for key, path in paths.items() if (found := _read_back(vault.pages[path]))}


def _mark(name: str, words: Iterable[str]) -> str:
    spelled = " ".join(quote(word, safe="", errors="surrogatepass") for word in words)
    return f"%% engramscope:{name} {spelled} %%"


def _read_back(page: PageFile) -> WriteUp | None:
    body = page.generated.text if page.generated else page.text
    head: list[str] = []
    found: dict[str, list[CitedParagraph]] = {"summary": [], "cites": []}
    start = 0
    try:
        for mark in _MARK.finditer(body):
            words = [unquote(word, errors="surrogatepass") for word in mark[2].split()]
            text, start = _BLANK_LINE.split(body[start : mark.start()])[-1], mark.end()
            if mark[1] == "drafted":
                head = words
            else:
                citations = tuple(Citation(key, seen) for seen, _, key in (w.partition(".") for w in words))
                found[mark[1]].append(CitedParagraph(from_inert(" ".join(text.split())), citations))
        read, total, model, *topics = head
        return WriteUp(
            model, tuple(topics), tuple(found["summary"]), tuple(found["cites"]), int(read), int(total)
        )
    except ValueError:
        return None
