"""Lists a memory's subjects, and gathers the claims about each, for both the window and the vault."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engramscope.findings.finding import FindingKind
from engramscope.memory.adjacency import Adjacency
from engramscope.memory.columns import Rows, Times
from engramscope.memory.graph import Graph
from engramscope.memory.times import show_day
from engramscope.memory.vocabulary import ENTITY_LINKS, Family, Kind, LinkType
from engramscope.memory.wording import counted

CURRENT, SUPERSEDED, RETRACTED = "Current", "Superseded", "Retracted"
FINDING_TITLES = {
    FindingKind.CONFLICT: "Possible conflict",
    FindingKind.CHANGE: "Possible change",
    FindingKind.REPEAT: "Repeated",
    FindingKind.DATED: "Worded for a past moment",
    FindingKind.JUNK: "Junk",
}
"""The kinds are in order of importance."""
_ROLES = {
    LinkType.CONCERNS: "",
    LinkType.DECIDED_BY: "its decision",
    LinkType.OBSERVED_BY: "its observation",
    LinkType.PARTICIPATED_IN: "took part",
    LinkType.MENTIONS: "mentioned",
}
"""Where a claim has several links to an entity, the type listed first here names the entity's role."""


class Subject(NamedTuple):
    row: int
    claims: int
    """Retired claims are counted too."""


@dataclass(frozen=True)
class Dossier:
    """A dossier holds every claim about one entity. Each list of claims runs from earliest to latest."""

    graph: Graph
    entity: int
    claims: Rows
    sections: dict[str, Rows]
    """Each claim is under one of CURRENT, SUPERSEDED and RETRACTED. An empty section is left out."""
    sources: Rows
    """The sources behind the most claims come first."""

    @property
    def current(self) -> Rows:
        return self.sections.get(CURRENT, self.claims[:0])

    @property
    def summary(self) -> str:
        """Sums up the dossier, as in "12 claims from 3 sources, 8 May 2023 to 2 Jun 2023"."""
        if not len(self.claims):
            return "No claim is about it"
        basis = f"from {counted(len(self.sources), 'source')}" if len(self.sources) else "with no source"
        is_dated = ~np.isnan(moments(self.graph, self.claims))
        dated = self.claims[is_dated & (self.graph.nodes.precision[self.claims] != "unknown")]
        days = dict.fromkeys(show_moment(self.graph, claim) for claim in (*dated[:1], *dated[-1:]))
        return ", ".join(filter(None, [f"{counted(len(self.claims), 'claim')} {basis}", " to ".join(days)]))

    @property
    def is_timeline(self) -> bool:
        """Says whether the dates give an order. They do not if a file gave all observations one time."""
        placed = self.claims[self.graph.nodes.position[self.claims] >= 0]
        return len(np.unique(moments(self.graph, placed))) != 1

    def wording(self, claim: int) -> str:
        text, name = self.graph.text(claim), name_before(self.graph, claim, [self.entity])
        return text.removeprefix(f"{name}: ") if name else text

    def past_first(self, most: int) -> list[str]:
        """Returns the keys of at most `most` claims: the retired before the current, each newest first."""
        latest = self.claims[::-1]
        return self.graph.keys(latest[np.argsort(~self.graph.retired[latest], kind="stable")[:most]])

    def role(self, claim: int) -> str:
        """Names the entity's role in the claim, or returns "" if the claim simply concerns it."""
        links = self.graph.links
        own = subject_links(self.graph).links_of(claim)
        types = {links.type[link] for link in own if self.entity in (links.start[link], links.end[link])}
        return next(role for type_, role in _ROLES.items() if type_ in types)


def subject_links(graph: Graph) -> Adjacency:
    return graph.touching(*ENTITY_LINKS)


def name_before(graph: Graph, claim: int, entities: Iterable[int]) -> str:
    """Returns the entity name or alias that prefixes the claim, as in "Ann: vegan", or else ""."""
    names = (name for each in entities for name in (graph.text(each), *graph.nodes.aliases[each]))
    return next((name for name in names if graph.text(claim).startswith(f"{name}: ")), "")


def subjects(graph: Graph) -> list[Subject]:
    links, entities = subject_links(graph), np.flatnonzero(graph.is_a(Family.ENTITY))
    near, far = links.pairs(entities)
    pairs = np.unique((near.astype(np.int64) * len(graph) + far)[graph.statements[far]])
    counts = np.bincount(pairs // max(1, len(graph)), minlength=len(entities))
    found = map(Subject, entities.tolist(), counts.tolist())
    return sorted(found, key=lambda each: (-each.claims, graph.text(each.row).casefold()))


def kind_word(kind: Kind | str) -> str:
    """Names a kind for the reader. The kind Agent is shown as "Subject", since "agent" means a writer."""
    return "Subject" if str(kind) == str(Kind.AGENT) else str(kind)


def told_apart(graph: Graph, found: list[Subject]) -> dict[int, str]:
    """Maps the row of each subject whose name another tenant also uses to "name · tenant"."""
    rows = [subject.row for subject in found]
    names, tenants = graph.nodes.text[rows].tolist(), graph.nodes.tenant[rows].tolist()
    uses = Counter(name for name, _ in set(zip(names, tenants, strict=True)))
    both = zip(rows, names, tenants, strict=True)
    return {row: f"{name} · {tenant}" for row, name, tenant in both if tenant and uses[name] > 1}


def claims_about(graph: Graph, entity: int) -> Rows:
    """Returns the claims about an entity, and the conclusions too, since both belong in its dossier."""
    near = subject_links(graph).step([entity])
    return np.asarray(near[graph.statements[near]])


def dossier(graph: Graph, entity: int) -> Dossier:
    claims, nodes = claims_about(graph, entity), graph.nodes
    # Keys break ties, because rows differ from one load to the next. Undated claims come last.
    claims = claims[np.argsort(nodes.key[claims])]
    claims = claims[np.lexsort((nodes.position[claims], nodes.is_relation[claims], moments(graph, claims)))]
    is_withdrawn, is_retired = graph.withdrawn[claims], graph.retired[claims]
    sections = {
        CURRENT: claims[~is_retired],
        SUPERSEDED: claims[is_retired & ~is_withdrawn],
        RETRACTED: claims[is_withdrawn],
    }
    sourcing = graph.outgoing(LinkType.SOURCED_FROM)
    sources, counts = np.unique(sourcing.far[sourcing.slots(claims)], return_counts=True)
    filled = {title: rows for title, rows in sections.items() if len(rows)}
    return Dossier(graph, entity, claims, filled, sources[np.argsort(-counts, kind="stable")])


def moments(graph: Graph, rows: Rows) -> Times:
    """Returns when each node occurred or, where that is not recorded, when it was learned."""
    occurred, learned = graph.nodes.occurred[rows], graph.nodes.learned[rows]
    # EngraMCP requires every event to have a time, so an undated one is given the time of its import.
    is_stamp = (
        np.isnan(learned)
        & (occurred == graph.nodes.stored[rows])
        & (graph.nodes.precision[rows] == "unknown")
    )
    return np.where(np.isnan(occurred) | is_stamp, learned, occurred)


def in_time_order(graph: Graph, rows: Rows | list[int]) -> list[int]:
    rows = np.asarray(rows, np.intp)
    found: list[int] = rows[np.lexsort((graph.nodes.position[rows], moments(graph, rows)))].tolist()
    return found


def show_moment(graph: Graph, row: int) -> str:
    return show_day(moments(graph, np.array([row]))[0], graph.nodes.precision[row])
