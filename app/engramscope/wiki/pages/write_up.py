"""Composes the page of a model's write-up, reads it back from its comments, and says what it may cite.

Its words stay as drafted, and its citations show each claim as it stands now. The comments are part of the
stored format. No model is asked from here.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

import numpy as np

from engramscope.memory.columns import Mask
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.quotations import PLACEHOLDER
from engramscope.memory.secrets import masked
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import counted
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import as_title, blocks, bullets, callout, flat, from_inert, inert, section
from engramscope.wiki.page_file import PageFile, digest
from engramscope.wiki.pages.site import PageDraft, Site, tags
from engramscope.wiki.scope import WRITE_UP_PREFIX
from engramscope.wiki.vault import Vault

# Escaped text never holds a bare %%, so neither a claim nor a model can forge one of these.
_MARK = re.compile(r"\s*%%\s+engramscope:(drafted|summary|cites)\s+(.*?)\s+%%", re.DOTALL)
_BLANK_LINE = re.compile(r"\n\s*\n")
MOST_CLAIMS = 1000


@dataclass(frozen=True, slots=True)
class Citation:
    key: str
    wording: str
    """This is a digest of the claim's text as the model read it."""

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
    """These are the keys of the citable claims that contradict this one."""


@dataclass(frozen=True)
class WriteUpMaterial:
    claims: tuple[CitableClaim, ...]
    """The best rated come first, each followed by its rivals. None is retracted or withheld."""
    total: int
    """This many claims could be cited if there were no cap."""
    obstacle: str = ""
    """This says why a new write-up could not be saved, so that no model is paid for one in vain."""


@dataclass(frozen=True, slots=True)
class CitedParagraph:
    text: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class WriteUp:
    model: str
    topics: tuple[str, ...]
    summary: tuple[CitedParagraph, ...]
    """The summary has one paragraph for each chunk of claims that the model read."""
    paragraphs: tuple[CitedParagraph, ...]
    claims_read: int
    claims_total: int

    @property
    def citations(self) -> list[Citation]:
        found = (citation for item in (*self.summary, *self.paragraphs) for citation in item.citations)
        return list(dict.fromkeys(found))


def without_marks(body: str) -> str:
    return _MARK.sub("", body).strip()


def write_ups_in(vault: Vault) -> dict[str, WriteUp]:
    """Reads the vault's write-ups, by page id. A page from which the user removed the draft is left out."""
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


def write_up_title(page_id: str) -> str:
    return as_title(f"{page_id.removeprefix(WRITE_UP_PREFIX)} write-up")


def write_up_page(site: Site, page_id: str, write_up: WriteUp, *, is_edited: bool = False) -> PageDraft:
    disputed, write_up = _open_rivals(site.graph), _redacted(site, write_up)
    is_outdated = any(_fate(site, citation) for citation in write_up.citations)
    body = blocks(
        callout(
            "warning",
            "Written by a language model",
            f"{inert(write_up.model)} drafted this from {_coverage(write_up)}. "
            "It can misstate what it cites, so check each paragraph against the claims below it.",
        ),
        _mark(
            "drafted",
            [str(write_up.claims_read), str(write_up.claims_total), write_up.model, *write_up.topics],
        ),
        # The user's words are read back with the model's, and must not pass for what an export wrote.
        "*This page has been edited since.*" if is_edited else "",
        f"**Topics:** {' · '.join(map(inert, write_up.topics))}" if write_up.topics else "",
        section("Summary", *(_cited(site, item, disputed, "summary") for item in write_up.summary)),
        section("In detail", *(_cited(site, item, disputed, "cites") for item in write_up.paragraphs)),
    )
    rows = site.graph.rows_of(citation.key for citation in write_up.citations).tolist()
    sources = {source for row in rows for source in site.sources_of(row) if not site.withdrawn[source]}
    status = "outdated" if is_outdated else None
    return PageDraft(
        page_id,
        PageType.SYNTHESIS,
        write_up_title(page_id),
        site.source_links(sources),
        {
            "kind": "Write-up",
            "written_by": "language model",
            "model": as_title(write_up.model),
            "status": status,
            "tags": tags("write-up", status),
        },
        body,
    )


def _redacted(site: Site, write_up: WriteUp) -> WriteUp:
    """Takes out withheld text. A paragraph that cites any is replaced whole, since it paraphrases it."""

    def redacted(paragraph: CitedParagraph) -> CitedParagraph:
        cited = site.graph.rows_of(citation.key for citation in paragraph.citations)
        gives_away = site.redaction.altered[cited].any()
        return replace(paragraph, text=PLACEHOLDER if gives_away else site.remark(paragraph.text))

    return replace(
        write_up,
        topics=tuple(map(site.remark, write_up.topics)),
        summary=tuple(map(redacted, write_up.summary)),
        paragraphs=tuple(map(redacted, write_up.paragraphs)),
    )


def _coverage(write_up: WriteUp) -> str:
    claims = f"{counted(write_up.claims_total, 'claim')} that the export then held"
    part = f"{write_up.claims_read:,} of " if write_up.claims_read < write_up.claims_total else ""
    order = ", taking the best rated first" if part else ""
    parts = f", read in {len(write_up.summary)} separate parts" if len(write_up.summary) > 1 else ""
    return f"{part}the {claims}{order}{parts}"


def _cited(site: Site, paragraph: CitedParagraph, disputed: Container[int], mark: str) -> str:
    cited = (f"{citation.wording}.{citation.key}" for citation in paragraph.citations)
    fate = next(filter(None, (_fate(site, citation) for citation in paragraph.citations)), "")
    warning = f"The next paragraph cites a claim that has since been {fate}. Do not rely on it."
    return blocks(
        callout("danger", "Out of date", warning) if fate else "",
        f"{inert(paragraph.text)} {_mark(mark, cited)}",
        bullets(_entry(site, citation, disputed) for citation in paragraph.citations),
    )


def _fate(site: Site, citation: Citation) -> str:
    """Says what has become of a cited claim. It is empty while the claim stands as the model read it."""
    row = site.graph.rows.get(citation.key)
    if row is None:
        return "removed"
    if site.graph.retired[row]:
        return site.graph.standing(row)
    return "" if citation == _citation_of(site.graph, row) else "reworded"


def _entry(site: Site, citation: Citation, disputed: Container[int]) -> str:
    row = site.graph.rows.get(citation.key)
    if row is None:
        return f"{site.link(citation.key) or 'A claim'} (**removed**)"
    # An agent may record a contradiction without changing either side's status.
    is_unmarked = row in disputed and site.graph.status(row) is Status.ACTIVE
    return f"{site.entry(row)} (*contested*)" if is_unmarked else site.entry(row)


def material_of(site: Site, obstacle: str) -> WriteUpMaterial:
    """Lists the claims of an export that a model may read and cite."""
    graph, citable = site.graph, _citable(site)
    rivals = _open_rivals(graph)
    ordered: dict[int, None] = {}
    for row in site.best_first(np.flatnonzero(citable).tolist())[:MOST_CLAIMS]:
        if row not in ordered:
            ordered |= dict.fromkeys([row, *site.best_first(far for far in rivals[row] if citable[far])])
    claims = (
        CitableClaim(
            _citation_of(graph, row),
            flat(graph.text(row)),
            site.rated.grade(row) or "",
            graph.status(row) is Status.CONTESTED or bool(rivals[row]),
            tuple(sorted(site.keys[far] for far in rivals[row] if citable[far])),
        )
        for row in list(ordered)[:MOST_CLAIMS]
    )
    return WriteUpMaterial(tuple(claims), int(citable.sum()), obstacle)


def refuse_bad_citations(site: Site, write_up: WriteUp) -> None:
    """Raises UserError unless each part cites claims that are still citable and worded as they were read."""
    graph, citable = site.graph, _citable(site)
    if not write_up.summary or not all(item.citations for item in (*write_up.summary, *write_up.paragraphs)):
        raise UserError("Part of the write-up cites no claim; draft it again.")
    for citation in write_up.citations:
        row = graph.rows.get(citation.key)
        if row is None or not citable[row] or citation != _citation_of(graph, row):
            raise UserError("The write-up cites a claim that has changed or left the export; draft it again.")


def _citation_of(graph: Graph, row: int) -> Citation:
    return Citation.of(graph.key(row), graph.text(row))


def _open_rivals(graph: Graph) -> defaultdict[int, set[int]]:
    rivals = defaultdict[int, set[int]](set)
    for start, end in graph.pairs(graph.open_contradictions):
        rivals[start].add(end)
        rivals[end].add(start)
    return rivals


def _citable(site: Site) -> Mask:
    return site.scope.exported & site.graph.beliefs & ~site.redaction.altered
