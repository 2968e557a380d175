"""Gathers everything about one node, from the loaded graph and from the store."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engramscope.analysis.dossiers import Dossier, dossier
from engramscope.analysis.provenance import EVIDENCE_LINKS, Branch, Follow, trace
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.reasons import rating_reasons
from engramscope.analysis.track_records import TrackRecord, TrackRecords, agent_of, witness_of
from engramscope.corrections.automatic import automatic_cause
from engramscope.corrections.forecast import Leftover
from engramscope.engines.protocol import Excerpt
from engramscope.memory.graph import Graph
from engramscope.memory.journal import Entry
from engramscope.memory.records import Node
from engramscope.memory.times import epoch, show_time
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import ENTITY_LINKS, Cause, Family, LinkType, Resolution, Status
from engramscope.review.checks.secrets import Found, secrets_of
from engramscope.workspace.inspection.problems import losses
from engramscope.workspace.workspace import Workspace

FAN = 8
"""A trace shows this many branches under one node, and folds the rest."""
_LINK_TITLES = {
    LinkType.SUPPORTS: ("Supports", "Supported by"),
    LinkType.CAUSED_BY: ("Caused by", "Causes"),
    LinkType.LEADS_TO: ("Leads to", "Follows from"),
    LinkType.PRECEDED: ("Came before", "Came after"),
    LinkType.FOLLOWED: ("Came after", "Came before"),
    LinkType.CONCERNS: ("Concerns", "Claims about it"),
    LinkType.MENTIONS: ("Mentions", "Mentioned in"),
    LinkType.PARTICIPATED_IN: ("Took part in", "Participants"),
    LinkType.DECIDED_BY: ("Decided by", "Decided"),
    LinkType.OBSERVED_BY: ("Observed by", "Observed"),
    LinkType.GENERALIZES: ("Generalises", "Instance of"),
    LinkType.INSTANCE_OF: ("Instance of", "Generalises"),
    LinkType.POSSIBLY_SAME_AS: ("Possibly the same as", "Possibly the same as"),
    LinkType.MERGED_FROM: ("Merged from", "Merged into"),
}
"""Each link type has one title as seen from its start, and another as seen from its end."""


@dataclass(frozen=True)
class Inspection:
    rated: RatedGraph
    row: int
    reasons: list[str]
    origins: Branch
    dependants: Branch
    rivals: list[tuple[int, str]]
    """Each pair has a rival's row, and words for how its contradiction stands."""
    links: dict[str, list[int]]
    """The linked rows are grouped under a title for each type of link."""
    records: list[tuple[str, TrackRecord]]
    dossier: Dossier | None
    """Only an entity has a dossier, which is shown instead of its links with claims."""
    credentials: list[Found]


class Note(NamedTuple):
    text: str
    signature: str


@dataclass(frozen=True)
class Stored:
    node: Node | None
    history: Sequence[Entry]
    oddities: Sequence[str] = ()
    is_projected: bool = False
    """If true, the node's properties are projected from another engine's record."""
    excerpts: Sequence[Excerpt] = ()
    leftovers: Sequence[Leftover] = ()
    """The agent may still find a forgotten claim in these passages."""

    @property
    def notes(self) -> list[Note]:
        return list(map(_note, as_list(self.node.properties.get("annotations")))) if self.node else []

    @property
    def status_reason(self) -> str:
        if self.node is None or self.node.status <= Status.ACTIVE:
            return ""
        properties, status = self.node.properties, self.node.status
        word = str(status).title()
        if cause := automatic_cause(properties):
            why = (
                "every source it has is retracted" if cause is Cause.SOURCE else "of what it is derived from"
            )
            return f"{word} because {why}."
        reason = as_text(properties.get("retract_reason" if status.is_withdrawn else "contest_reason"))
        return f"{word}: {reason}" if reason else f"{word}, with no reason recorded."


def inspect(rated: RatedGraph, row: int) -> Inspection:
    graph = rated.graph
    about = dossier(graph, row) if graph.family(row) is Family.ENTITY else None
    return Inspection(
        rated,
        row,
        rating_reasons(rated, row),
        trace(graph, row, Follow.ORIGINS, FAN),
        trace(graph, row, Follow.DEPENDANTS, FAN),
        _rivals(graph, row),
        _links(graph, row, about),
        _records(rated, row),
        about,
        [each for each in secrets_of(rated, row) if each.is_credential],
    )


def read_stored(workspace: Workspace, key: str, claims: Sequence[str] = ()) -> Stored:
    """Reads a node from the store. Its history includes that of `claims`."""
    node, history = workspace.nodes([key]).get(key), workspace.journal([key, *claims]).entries
    if node is None:
        return Stored(node, history)
    engine = workspace.engine
    stored = Stored(node, history, engine.node_oddities(node), is_projected=engine.is_projected)
    with workspace.store.reading() as reader:
        if node.is_forgotten:
            return replace(stored, leftovers=reader.leftovers([key]))
        lost = losses(reader, engine, [key]).get(key, ())
        return replace(stored, excerpts=reader.excerpts(key), oddities=[*stored.oddities, *lost])


def _records(rated: RatedGraph, row: int) -> list[tuple[str, TrackRecord]]:
    graph = rated.graph
    if graph.family(row) is not Family.SOURCE:
        return []
    records = TrackRecords(rated)
    whose = {
        "This source": witness_of(graph, row),
        f"Its agent, {graph.nodes.agent[row]},": agent_of(graph, row),
    }
    return [(name, records.of(witness)) for name, witness in whose.items() if records.of(witness).total]


def _rivals(graph: Graph, row: int) -> list[tuple[int, str]]:
    links = graph.links
    rivals: dict[int, str] = {}
    for link in graph.touching(LinkType.CONTRADICTS).links_of(row):
        is_start, resolution = links.start[link] == row, Resolution(links.resolution[link])
        rival = int(links.end[link] if is_start else links.start[link])
        # Of several links between one pair, an open one is what still needs the analyst.
        if rival == row or rivals.get(rival) == "open":
            continue
        if resolution in (Resolution.FOR_START, Resolution.FOR_END):
            has_lost = is_start == (resolution is Resolution.FOR_START)
            rivals[rival] = "lost the verdict" if has_lost else "won the verdict"
        elif resolution is Resolution.ACKNOWLEDGED:
            rivals[rival] = "acknowledged"
        else:
            rivals[rival] = "closed with no verdict" if graph.withdrawn[[row, rival]].any() else "open"
    return list(rivals.items())


def _links(graph: Graph, row: int, about: Dossier | None) -> dict[str, list[int]]:
    links, near = graph.links, graph.touching()
    own = near.links[near.slots(np.array([row]))]
    own = own[~np.isin(links.type[own], [*EVIDENCE_LINKS, LinkType.CONTRADICTS])]
    if about:
        is_claim = graph.mask(about.claims)
        is_told = np.isin(links.type[own], ENTITY_LINKS) & (
            is_claim[links.start[own]] | is_claim[links.end[own]]
        )
        own = own[~is_told]
    groups: dict[str, dict[int, None]] = {}
    for label, start, end in zip(
        links.label[own], links.start[own].tolist(), links.end[own].tolist(), strict=True
    ):
        titles = _LINK_TITLES.get(LinkType.of(label), (f"{label} →", f"← {label}"))
        groups.setdefault(titles[start != row], {})[end if start == row else start] = None
    return {title: list(rows) for title, rows in groups.items()}


def _note(stored: object) -> Note:
    try:
        found = json.loads(str(stored))
        return Note(str(found["note"]), f"{found['author']} · {show_time(epoch(found['at']))}")
    except (ValueError, KeyError, TypeError):
        return Note(str(stored), "")
