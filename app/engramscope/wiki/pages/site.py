"""Holds what all pages of one export share: the graph, stored details, and ways to mention a node."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice

import numpy as np

from engramscope.analysis.bases import MOST_SOURCES
from engramscope.analysis.dossiers import subject_links
from engramscope.analysis.redaction import Redaction
from engramscope.analysis.scanned import SettledFindings, claim_texts, scannable
from engramscope.analysis.suggestions import Adviser
from engramscope.findings.finding import Finding
from engramscope.findings.scan import Scan
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.memory.records import Link, Node
from engramscope.memory.values import Properties, as_text
from engramscope.memory.vocabulary import Family, LinkType, Status
from engramscope.memory.wording import counted, quoted
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import and_more, as_title, blocks, bullets, inert
from engramscope.wiki.names import file_stem
from engramscope.wiki.page_file import quotes_mark
from engramscope.wiki.properties import Property
from engramscope.wiki.request import Archive
from engramscope.wiki.scope import PageScope

TAG = "engramscope"
HOLDS_CLAIMS = "holds-claims"
"""This tags a subject's page that holds claims with no page of their own, so later exports keep them."""
_UNSOURCED = "*This page is unsourced: no source page in this vault stands behind it.*"
# Obsidian slows down on very long pages, and its backlinks pane has the rest.
MOST_LINKED, MOST_PLAIN = 500, 25
MOST_SCANNED = 20_000
_UNFIT_FOR_LABEL = re.compile(r"[\[\]|\\<>`*~$^#&{]|==|%%|:[:/]|\b_|_\b")

Neighbours = dict[tuple[int, bool], list[int]]
"""A node's neighbours are grouped by link type, and by whether the link starts at the node."""


@dataclass(frozen=True, slots=True)
class PageDraft:
    """A page's text and properties, before they are sealed and merged with the file in the vault."""

    id: str
    type: PageType
    title: str
    sources: list[str]
    """These are links to source pages. With none, the property reads `memory:ID`."""
    details: dict[str, Property | None]
    """These further properties are written unless they are empty."""
    body: str

    @property
    def markdown(self) -> str:
        return self.body if self.sources else f"{self.body}\n\n{_UNSOURCED}"


def tags(*names: str | None) -> list[str]:
    return [f"{TAG}/{name}" for name in names if name]


def node_title(text: str) -> str:
    return as_title(text) or "Untitled"


class Site:
    def __init__(
        self,
        redaction: Redaction,
        scope: PageScope,
        archive: Archive,
        targets: Mapping[str, str],
        progress: Progress,
    ) -> None:
        """`targets` says what a link to each page must name, by page id."""
        self.redaction, rated = redaction, redaction.rated
        self.rated, self.graph, self.scope, self.targets = rated, rated.graph, scope, targets
        self.dispute_of = {
            row: page_id for page_id, dispute in scope.disputes.items() for row in dispute.claims
        }
        keys = self.graph.keys(scope.paged | self.graph.mask(list(self.dispute_of)))
        self.nodes: Mapping[str, Node] = archive.nodes(keys)
        # A dossier tells of the corrections to its claims too, which may have no page.
        in_dossiers = subject_links(self.graph).step(
            np.flatnonzero(scope.paged & self.graph.is_a(Family.ENTITY))
        )
        self.history = archive.history(list(dict.fromkeys([*keys, *self.graph.keys(in_dossiers)])))
        self.findings = _findings_by_claim(self.graph, in_dossiers, archive, progress)
        self.contradictions: dict[tuple[str, str], Link] = {}
        for link in archive.contradictions(self.graph.keys(list(self.dispute_of))) if self.dispute_of else ():
            if (link.start, link.end) not in self.contradictions or link.properties.get("resolved_at"):
                self.contradictions[link.start, link.end] = link
        # These are plain lists, because a page reads single values and numpy is slow at that.
        self.keys: list[str] = self.graph.nodes.key.tolist()
        self.paged: list[bool] = scope.paged.tolist()
        self.withdrawn: list[bool] = self.graph.withdrawn.tolist()
        self.families: list[int] = self.graph.nodes.family.tolist()
        self._digits: list[int] = rated.ratings.digit.tolist()
        self._letters: list[int] = rated.ratings.letter.tolist()
        self._ways = [
            (outgoing, way.offsets.tolist(), way.far.tolist(), self.graph.links.type[way.links].tolist())
            for outgoing, way in ((True, self.graph.outgoing()), (False, self.graph.incoming()))
        ]
        self._mentions, self._entries = cache(self._mention), cache(self._entry)
        self._quoted: set[tuple[str, str]] = set()
        self.neighbours: Callable[[int], Neighbours] = cache(self._neighbours)
        self.base = cache(rated.bases.of)

    @cached_property
    def adviser(self) -> Adviser:
        return Adviser(self.rated)

    def stored(self, row: int) -> Properties:
        node = self.nodes.get(self.keys[row])
        return node.properties if node else {}

    def remark(self, stored: object, *about: int) -> str:
        """Takes withheld words out of a stored text. Every text but a node's own must pass through here."""
        return self.redaction.remark(as_text(stored), about)

    def successor(self, row: int) -> str:
        """Mentions the claim that superseded this one, or returns "" if the graph has none."""
        later = self.graph.rows.get(self.graph.nodes.superseded_by[row])
        return "" if later is None else self.mention(later)

    def linked(self, row: int, type_: LinkType, *, outgoing: bool = True) -> list[int]:
        return self.neighbours(row).get((type_, outgoing), [])

    def _neighbours(self, row: int) -> Neighbours:
        found: dict[tuple[int, bool], set[int]] = {}
        for outgoing, offsets, fars, types in self._ways:
            for slot in range(offsets[row], offsets[row + 1]):
                if fars[slot] != row:
                    found.setdefault((types[slot], outgoing), set()).add(fars[slot])
        # Rows are in the order in which a store loaded them, which must not show in a page.
        return {way: sorted(rows, key=self.keys.__getitem__) for way, rows in found.items()}

    def link(self, page_id: str, label: str = "") -> str:
        target = self.targets.get(page_id)
        return "" if target is None else f"[[{target}|{label}]]" if label else f"[[{target}]]"

    def titled_link(self, page_id: str, title: str) -> str:
        """Links to the page, with a label if its file name lost characters. No page gives plain text."""
        shown = title.removesuffix(".")
        is_lossy = file_stem(title) != shown and not _UNFIT_FOR_LABEL.search(title)
        return self.link(page_id, shown if is_lossy else "") or inert(shown or title)

    def mention(self, row: int) -> str:
        return self.quote(row, self._mentions(row))

    def entry(self, row: int) -> str:
        self.mention(row)  # This notes the quote for the page being composed, which the cache would skip.
        return self._entries(row)

    def quote(self, row: int, text: str) -> str:
        """Notes that the page being composed names a node by this text, if it has no page to link to."""
        if self.keys[row] not in self.targets:
            self._quoted.add((self.keys[row], text))
        return text

    def quoting(self, text: str, rows: Iterable[int]) -> str:
        """Notes which of these nodes the text has in quotation marks, as reasons and summaries do."""
        for row in rows:
            if (words := inert(quoted(self.graph.text(row)))) in text:
                self._quoted.add((self.keys[row], words))
        return text

    def with_quotes(self, draft: PageDraft) -> PageDraft:
        """Appends the comment that lists the page's quotes. Call it as soon as each page is composed."""
        noted, self._quoted = self._quoted, set()
        return replace(draft, body=blocks(draft.body, quotes_mark(noted))) if noted else draft

    def _mention(self, row: int) -> str:
        return self.titled_link(self.keys[row], node_title(self.graph.text(row)))

    def _entry(self, row: int) -> str:
        return self.with_standing(row, self.mention(row))

    def with_standing(self, row: int, mention: str) -> str:
        """Adds the node's rating to a mention, and its status if it is contested or retired."""
        grade = "" if self.withdrawn[row] else self.rated.grade(row)
        return self.with_status(row, f"**{grade}** {mention}" if grade else mention)

    def with_status(self, row: int, text: str) -> str:
        status = self.graph.status(row)
        if status.is_withdrawn:
            return f"~~{text}~~ (**{status}**)"
        if self.graph.superseded[row]:
            return f"{text} (*superseded*)"
        return f"{text} (*contested*)" if status is Status.CONTESTED else text

    def best_first(self, rows: Iterable[int]) -> list[int]:
        digit, letter = self._digits, self._letters
        return sorted(rows, key=lambda row: (self.withdrawn[row], digit[row], letter[row], self.keys[row]))

    def listing(
        self, rows: Sequence[int], line: Callable[[int], str] | None = None, most: int | None = MOST_LINKED
    ) -> str:
        """Lists nodes, all of them if `most` is None. Retracted ones not in the vault are only counted."""
        wanted = [
            row for row in rows if self.paged[row] or not self.withdrawn[row] or self.scope.exported[row]
        ]
        shown = wanted
        if most and len(wanted) > MOST_PLAIN:
            fits = set(islice((row for row in wanted if self.paged[row]), most))
            fits.update(islice((row for row in wanted if not self.paged[row]), MOST_PLAIN))
            shown = [row for row in wanted if row in fits]
        more, retracted = len(wanted) - len(shown), len(rows) - len(wanted)
        return blocks(
            bullets(map(line or self.entry, shown)),
            and_more(more),
            f"Left out: {counted(retracted, 'item that was', 'items that were')} retracted."
            if retracted
            else "",
        )

    def subjects_of(self, claims: Sequence[int]) -> list[int]:
        near = subject_links(self.graph).step(claims).tolist()
        return self.best_first(row for row in near if self.families[row] == Family.ENTITY)

    def sources_of(self, row: int) -> list[int]:
        """Returns a claim's own sources, or the best of those behind a derived node's base claims."""
        if self.families[row] == Family.DERIVED:
            return list(self.base(row).best_sources)
        return self.own_sources(row)

    def own_sources(self, row: int) -> list[int]:
        return [far for far in self.linked(row, LinkType.SOURCED_FROM) if self.families[far] == Family.SOURCE]

    def sources_behind(self, claims: Sequence[int]) -> list[int]:
        found = self.graph.outgoing(LinkType.SOURCED_FROM).step(np.asarray(claims, np.intp)).tolist()
        return [row for row in found if self.families[row] == Family.SOURCE]

    def source_links(self, sources: Iterable[int]) -> list[str]:
        links = (self.link(self.keys[row]) for row in self.best_first(sources))
        return list(islice(filter(None, links), MOST_SOURCES))


def _findings_by_claim(
    graph: Graph, claims: Rows, archive: Archive, progress: Progress
) -> dict[int, list[Finding]] | None:
    """Scans the claims, and adds junk and what models found. Returns None if there are too many claims."""
    among = graph.mask(claims) & scannable(graph)
    if among.sum() > MOST_SCANNED:
        return None
    found: dict[int, list[Finding]] = defaultdict(list)
    if among.any():
        scan = Scan(sorted(claim_texts(graph, among)))
        for _ in scan.steps(progress):
            pass
        findings = archive.findings(scan.findings(time.time(), SettledFindings(graph).cover), among)
        for finding in (each for group in findings if group.is_worthwhile for each in group.one_by_one()):
            rows = graph.rows_of(finding.ids)
            # A model reads across subjects, and may name a claim that was not chosen for export.
            for row in rows.tolist() if among[rows].all() else ():
                found[row].append(finding)
    return found
