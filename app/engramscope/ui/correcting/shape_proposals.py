"""Corrections that add, join or reshape. Each is about one node; a second selected one is the other."""

import numpy as np
from PySide6.QtWidgets import QPlainTextEdit

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.actions.reclassify import ENTITY_TYPES, other_kinds
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.vocabulary import Family, Kind, LinkType
from engramscope.ui.correcting.link_shares import LinkShares
from engramscope.ui.correcting.proposal import Proposal, in_menu, request, requesting, with_reason
from engramscope.ui.correcting.status_proposals import LETTER_CHOICES, subject_of
from engramscope.ui.widgets.form import Form, Values


def _claim_fields(text: str = "") -> Form:
    form = Form()
    form.lines("content", "Claim", text, "One statement, in a sentence", wanted="Write the claim")
    form.text("citation", "Source", "What says so, such as “Audit report, May”")
    form.text("ref", "Reference", "An address or document id")
    form.text("type", "Source type", "manual")
    form.choice("confidence_hint", "Reliability", LETTER_CHOICES, "F")
    return form


def _claim_request(key: str, action: str, values: Values, *names: str) -> list[CorrectionRequest]:
    source = {name: values[name] for name in ("type", "ref", "citation") if name in values}
    return [request(key, action, values, "content", "confidence_hint", *names, source=source)]


def add_claim(rated: RatedGraph, rows: Rows) -> Proposal:
    plan = requesting(lambda values: _claim_request("", "add_claim", values))
    return Proposal(
        "Add", "a claim", "It is stored as a Fact, with a source of its own.", plan, _claim_fields()
    )


@in_menu("Replace with…", "status", "W", most=1)
def replace(rated: RatedGraph, rows: Rows) -> Proposal:
    plan = requesting(lambda values: _claim_request(rated.graph.key(rows[0]), "replace", values, "withhold"))
    advice = "The old claim is retracted and the new one added, in one step."
    form = with_reason(_claim_fields(rated.graph.text(rows[0])))
    return Proposal("Replace", subject_of(rated, rows), advice, plan, form, can_withhold=True)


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
    graph, first = rated.graph, int(rows[0])
    suspected = [
        row for row in graph.touching(LinkType.POSSIBLY_SAME_AS)[first] if among[row] and row != first
    ]
    form = Form()
    other = next(iter([*rows[1:].tolist(), *suspected]), None)
    form.node(name, title, rated, among & ~graph.mask([first]), other, wanted="Choose the other one")
    plan = requesting(lambda values: [request(graph.key(first), action, values, name)])
    return Proposal(verb, lead + subject_of(rated, rows[:1]), advice, plan, with_reason(form, required=False))


@in_menu("Mark as contradicting…", "detail", "X", most=2)
def mark_contradiction(rated: RatedGraph, rows: Rows) -> Proposal:
    live = rated.graph.is_a(Family.CLAIM) & ~rated.graph.withdrawn
    advice = "The two become an open dispute."
    return _paired(
        rated, rows, live, "Mark", "mark_contradiction", "Contradicts", advice, lead="a contradiction of "
    )


@in_menu("Record a citation…", "source", most=2)
def add_citation(rated: RatedGraph, rows: Rows) -> Proposal:
    advice = "A source that cites another is no independent witness."
    sources = rated.graph.is_a(Family.SOURCE)
    return _paired(rated, rows, sources, "Record", "add_citation", "Cites", advice, lead="a citation by ")


@in_menu("Merge entities…", "entity", "M", most=2)
def merge_entities(rated: RatedGraph, rows: Rows) -> Proposal:
    alike = np.asarray(rated.graph.nodes.kind == rated.graph.nodes.kind[rows[0]])
    advice = "It gains the other's links and names. The other leaves the graph, and undo brings it back."
    return _paired(rated, rows, alike, "Merge", "merge_entities", "Absorbs", advice, "merge_with")


@in_menu("Not a duplicate…", "entity", "Shift+M", most=2)
def dismiss_duplicate(rated: RatedGraph, rows: Rows) -> Proposal:
    advice = "The two are no longer listed as possible duplicates."
    return _paired(
        rated, rows, rated.graph.is_a(Family.ENTITY), "Keep apart", "dismiss_duplicate", "Is not", advice
    )


@in_menu("Split entity…", "entity", most=1)
def split_entity(rated: RatedGraph, rows: Rows) -> Proposal:
    form, shares = Form(), LinkShares(rated, int(rows[0]))
    names = QPlainTextEdit(placeholderText="One new name on each line", tabChangesFocus=True)
    names.setFixedHeight(names.fontMetrics().height() * 3 + 20)

    def read_names() -> list[str]:
        return [line.strip() for line in names.toPlainText().splitlines() if line.strip()]

    names.textChanged.connect(lambda: shares.set_names(read_names()))
    shares.changed.connect(form.changed)
    form.add("split_into", "Into", names, read_names, "Name the new entities")
    form.add("links", "Links go to", shares, shares.assignment)
    plan = requesting(
        lambda values: [request(rated.graph.key(rows[0]), "split_entity", values, "split_into", "links")]
    )
    advice = "New entities take its place. Each link goes to all of them, unless you click it to choose one."
    return Proposal("Split", subject_of(rated, rows), advice, plan, with_reason(form, required=False))


@in_menu("Reclassify…", "detail", most=1)
def reclassify(rated: RatedGraph, rows: Rows) -> Proposal:
    kind, form = rated.graph.kind(rows[0]), Form()
    kinds = other_kinds(kind)
    form.choice("new_type", "New kind", {str(other): str(other) for other in kinds})
    if kind.family is Family.ENTITY:
        form.choice(
            "entity_type", "Type", {type_: type_.replace("_", " ") for type_ in ENTITY_TYPES[kinds[0]]}
        )
    elif kind in (Kind.FACT, Kind.OBSERVATION):
        form.text("occurred_at", "Occurred", "2026-04-13 09:00, for an Event, Decision or Outcome")
    names = ("new_type", "entity_type", "occurred_at")
    plan = requesting(lambda values: [request(rated.graph.key(rows[0]), "reclassify", values, *names)])
    advice = (
        "A derived node dissolves when it is reclassified."
        if kind.depth
        else f"It is stored as {kind} at present."
    )
    return Proposal("Reclassify", subject_of(rated, rows), advice, plan, with_reason(form, required=False))
