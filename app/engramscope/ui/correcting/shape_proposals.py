"""Proposes the corrections that link, merge, split, move, rename or reclassify nodes."""

import numpy as np

from engramscope.analysis.dossiers import kind_word, subject_links
from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.actions.reclassify import ENTITY_TYPES, other_kinds
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Kind, LinkType
from engramscope.ui.correcting.link_shares import LinkShares, NewNames
from engramscope.ui.correcting.proposal import Proposal, in_menu, request, requesting, with_reason
from engramscope.ui.correcting.status_proposals import subject_of
from engramscope.ui.widgets.basics import checkbox
from engramscope.ui.widgets.form import Form, Values


def _paired(
    rated: RatedGraph,
    rows: Rows,
    among: Mask,
    verb: str,
    action: str,
    title: str,
    advice: str,
    name: str = "other_id",
    lead: str = "",
) -> Proposal:
    """Proposes an action on two nodes. If a second node is selected, it is offered as the other one."""
    graph, first = rated.graph, int(rows[0])
    suspected = [
        row for row in graph.touching(LinkType.POSSIBLY_SAME_AS)[first] if among[row] and row != first
    ]
    form = Form()
    other = next(iter([*rows[1:].tolist(), *suspected]), None)
    form.node(name, title, rated, among & ~graph.mask([first]), first, other, wanted="Choose the other one")
    plan = requesting(lambda values: [request(graph.key(first), action, values, name)])
    form = with_reason(form, required=False)
    return Proposal(verb, lead + subject_of(rated, rows[:1]), advice, plan, form)


@in_menu("Mark as contradicting…", "detail", "X", most=2)
def mark_contradiction(rated: RatedGraph, rows: Rows) -> Proposal:
    live = rated.graph.is_a(Family.CLAIM) & ~rated.graph.withdrawn
    advice = "Choose the claim that it contradicts. The two become an open dispute."
    return _paired(
        rated, rows, live, "Mark", "mark_contradiction", "Contradicts", advice, lead="a contradiction of "
    )


@in_menu("Record a citation…", "source", most=2)
def add_citation(rated: RatedGraph, rows: Rows) -> Proposal:
    advice = "Choose the source that it cites. A source that cites another does not count as independent."
    sources = rated.graph.is_a(Family.SOURCE)
    return _paired(rated, rows, sources, "Record", "add_citation", "Cites", advice, lead="a citation by ")


@in_menu("Merge subjects…", "entity", "M", most=2)
def merge_entities(rated: RatedGraph, rows: Rows) -> Proposal:
    alike = np.asarray(rated.graph.nodes.kind == rated.graph.nodes.kind[rows[0]])
    advice = "Choose the subject whose links and names it absorbs. That one goes, and undo brings it back."
    return _paired(rated, rows, alike, "Merge", "merge_entities", "Absorbs", advice, "merge_with")


@in_menu("Not a duplicate…", "entity", "Shift+M", most=2)
def dismiss_duplicate(rated: RatedGraph, rows: Rows) -> Proposal:
    advice = "Choose the subject that it is not. The two are no longer listed as possible duplicates."
    return _paired(
        rated, rows, rated.graph.is_a(Family.ENTITY), "Keep apart", "dismiss_duplicate", "Is not", advice
    )


def _entity_and_selection(graph: Graph, rows: Rows) -> Rows:
    """Returns the entity to split, followed by the selection.

    That is the one selected entity or, failing that, the entity that most selected claims are about.
    """
    is_entity, links = graph.is_a(Family.ENTITY), subject_links(graph)
    entities = rows[is_entity[rows]]
    if len(entities) != 1:
        near = links.far[links.slots(rows)]
        entities = near[is_entity[near]] if len(rows) > 1 else rows[:0]
    return np.concatenate([[np.bincount(entities).argmax()], rows]) if len(entities) else rows[:0]


@in_menu("Split subject…", "entity", "Shift+S", choose=_entity_and_selection)
def split_entity(rated: RatedGraph, rows: Rows) -> Proposal:
    form, names = Form(), NewNames()
    shares = LinkShares(rated, int(rows[0]), rows[1:], names)
    shares.changed.connect(form.changed)

    def read_names() -> list[str]:
        return list(names.names.values()) if shares.is_named else []

    form.add("split_into", "Into", names, read_names, "Name the new subjects")
    form.add("links", "Links go to", shares, shares.assignment, grows=True)
    plan = requesting(
        lambda values: [request(rated.graph.key(rows[0]), "split_entity", values, "split_into", "links")]
    )
    advice = "Give new names or existing ones. Select lines, and press the number of the one that takes them."
    form = with_reason(form, required=False)
    return Proposal("Split", subject_of(rated, rows[:1]), advice, plan, form)


@in_menu("Move to another subject…", "entity")
def move_claim(rated: RatedGraph, rows: Rows) -> Proposal:
    graph, form = rated.graph, Form()
    entities, links = graph.is_a(Family.ENTITY), subject_links(graph)
    near = links.far[links.slots(rows)]
    own, counts = np.unique(near[entities[near]], return_counts=True)
    shared = sorted(own[counts >= len(rows)], key=lambda e: not graph.text(rows[0]).startswith(graph.text(e)))
    if len(own) > 1 and shared:
        form.choice("from_id", "From", {graph.key(entity): graph.text(entity) for entity in shared})
    like = int(shared[0] if shared else rows[0])
    form.node(
        "other_id", "To", rated, entities & ~graph.mask(shared), like, None, wanted="Choose the subject"
    )
    plan = requesting(
        lambda values: [request(key, "move_claim", values, "other_id", "from_id") for key in graph.keys(rows)]
    )
    advice = "Choose the subject that it is really about. It takes that name, and keeps its sources."
    form = with_reason(form, required=False)
    return Proposal("Move", subject_of(rated, rows), advice, plan, form)


@in_menu("Rename…", "entity", "F2", most=1)
def rename_entity(rated: RatedGraph, rows: Rows) -> Proposal:
    graph, form = rated.graph, Form()
    form.text("name", "New name", graph.text(rows[0]), wanted="Give the new name")
    alias = checkbox("Keep the old name as an alias, so that the agent still finds it", True)
    alias.toggled.connect(form.changed)
    form.add("keep_alias", "", alias, alias.isChecked)

    def requests(values: Values) -> list[CorrectionRequest]:
        keep_alias = "keep_alias" in values
        return [request(graph.key(rows[0]), "rename_entity", values, "name", keep_alias=keep_alias)]

    advice = "Its links stay, and so does the text of its claims."
    form = with_reason(form, required=False)
    return Proposal("Rename", subject_of(rated, rows), advice, requesting(requests), form)


@in_menu("Reclassify…", "detail", most=1)
def reclassify(rated: RatedGraph, rows: Rows) -> Proposal:
    kind, form = rated.graph.kind(rows[0]), Form()
    kinds = other_kinds(kind)
    form.choice("new_type", "New kind", {str(other): kind_word(other) for other in kinds})
    if kind.family is Family.ENTITY:
        form.choice(
            "entity_type", "Type", {type_: type_.replace("_", " ") for type_ in ENTITY_TYPES[kinds[0]]}
        )
    elif kind in (Kind.FACT, Kind.OBSERVATION):
        form.text("occurred_at", "Occurred", "2026-04-13 09:00, for an Event, Decision or Outcome")
    names = ("new_type", "entity_type", "occurred_at")
    plan = requesting(lambda values: [request(rated.graph.key(rows[0]), "reclassify", values, *names)])
    advice = (
        "A conclusion dissolves when it is reclassified."
        if kind.depth
        else f"It is stored as {kind} at present."
    )
    return Proposal("Reclassify", subject_of(rated, rows), advice, plan, with_reason(form, required=False))
