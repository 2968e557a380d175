"""Proposes the corrections that add a claim or a new wording, or give a claim a source or a subject."""

from uuid import uuid4

import numpy as np

from engramscope.analysis.dossiers import subjects
from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.actions import ACTIONS
from engramscope.corrections.actions.reclassify import ENTITY_TYPES
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Rows
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.memory.wording import quoted
from engramscope.ui.correcting.proposal import Proposal, in_menu, request, requesting, with_reason
from engramscope.ui.correcting.status_proposals import LETTER_CHOICES, subject_of
from engramscope.ui.widgets.form import Form, Values

_SOURCE_HINT = "One that exists, or a new one such as “Audit report, May”"
_ROLES = {
    "CONCERNS": "The claim is about it",
    "MENTIONS": "The claim mentions it",
    "PARTICIPATED_IN": "It took part",
    "DECIDED_BY": "It made the decision",
    "OBSERVED_BY": "It made the observation",
}


class _ClaimForm(Form):
    """Asks for a claim. If it starts with an old claim's text, that text or its source must be changed."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.lines("content", "Claim", text, "One statement, in a sentence", wanted="Write the claim")
        self._old_text = self.values.get("content", "")

    @property
    def lacking(self) -> dict[str, str]:
        is_unchanged = self.values.get("content") == self._old_text and "citation" not in self.values
        return {"content": "Change the claim or its source"} if is_unchanged else super().lacking


def _with_source(
    form: Form, rated: RatedGraph, claims: Rows, hint: str = _SOURCE_HINT, wanted: str = ""
) -> Form:
    """Adds the fields that name a source. The claims' own sources are offered first, then the most used."""
    graph = rated.graph
    sources = np.flatnonzero(graph.is_a(Family.SOURCE) & ~graph.withdrawn)
    is_own = np.isin(sources, graph.outgoing(LinkType.SOURCED_FROM).step(claims))
    offered = sources[np.lexsort((-graph.incoming(LinkType.SOURCED_FROM).degree[sources], ~is_own))]
    name = form.name("citation", "Source", rated, offered, hint, wanted=wanted)
    form.text("ref", "Reference", "An address or document id")
    form.text("type", "Source type", "manual")
    form.choice("confidence_hint", "Reliability", LETTER_CHOICES, "F")

    def follow_name() -> None:
        form.show_fields(("ref", "type", "confidence_hint"), name.is_new)

    name.changed.connect(follow_name)
    follow_name()
    return form


def _sourcing(values: Values) -> dict[str, object]:
    named = values.get("citation")
    if named is None:
        return {}
    if named.key:
        return {"source_id": named.key}
    source = {"citation": named.text, **{name: values[name] for name in ("type", "ref") if name in values}}
    return {"source": source, "confidence_hint": values["confidence_hint"]}


def add_claim(rated: RatedGraph, rows: Rows) -> Proposal:
    plan = requesting(lambda values: [request("", "add_claim", values, "content", **_sourcing(values))])
    advice = "It is stored as a Fact. With no source named, you are its source."
    return Proposal("Add", "a claim", advice, plan, _with_source(_ClaimForm(), rated, rows))


@in_menu("Replace with…", "status", "W", most=1)
def replace(rated: RatedGraph, rows: Rows) -> Proposal:
    graph = rated.graph
    own = graph.outgoing(LinkType.SOURCED_FROM)[rows[0]]
    kept = quoted(graph.text(own[0]), 44) if len(own) == 1 else f"its {len(own):,} sources"

    def requests(values: Values) -> list[CorrectionRequest]:
        sourcing = _sourcing(values) or {"keep_sources": True}
        return [request(graph.key(rows[0]), "replace", values, "content", **sourcing)]

    advice = (
        "The old claim is retracted and the new one added, in one step. A rewording keeps the sources. "
        "If they do not say the new claim, name the source that does."
    )
    form = _with_source(
        _ClaimForm(graph.text(rows[0])), rated, rows, f"Keeps {kept}" if own else _SOURCE_HINT
    )
    return Proposal(
        "Replace", subject_of(rated, rows), advice, requesting(requests), with_reason(form), can_forget=True
    )


@in_menu("Add a source…", "addition", most=1)
def add_source(rated: RatedGraph, rows: Rows) -> Proposal:
    form = _with_source(Form(), rated, rows[:0], wanted="Name the source")
    key = rated.graph.key(rows[0])
    plan = requesting(lambda values: [request(key, "add_source", values, **_sourcing(values))])
    advice = "Something else that says so. An independent source can raise the claim's rating."
    subject = f"a source for {subject_of(rated, rows)}"
    return Proposal("Add", subject, advice, plan, with_reason(form, required=False))


@in_menu("Add a subject…", "addition", choose=ACTIONS["add_source"].suited)
def add_entity(rated: RatedGraph, rows: Rows) -> Proposal:
    graph, form, new_key = rated.graph, Form(), uuid4().hex
    entities = np.array([subject.row for subject in subjects(graph)], np.intp)
    name = form.name("name", "Subject", rated, entities, "One that exists, or a new one", wanted="Name it")
    types = {type_: type_.replace("_", " ") for types in ENTITY_TYPES.values() for type_ in types}
    form.choice("entity_type", "Type", types)
    form.choice("role", "Role", _ROLES)
    form.show_fields(["entity_type"], False)
    name.changed.connect(lambda: form.show_fields(["entity_type"], name.is_new))

    def requests(values: Values) -> list[CorrectionRequest]:
        (text, key), role = values["name"], values["role"]
        found = [] if key else [request(new_key, "add_entity", values, "entity_type", name=text)]
        for claim in graph.keys(rows):
            start, end = (key or new_key, claim) if role == "PARTICIPATED_IN" else (claim, key or new_key)
            found.append(request(start, "add_link", values, other_id=end, type=role))
        return found

    advice = "The claim then appears under that subject. No rating changes."
    subject = f"a subject to {subject_of(rated, rows)}"
    return Proposal("Add", subject, advice, requesting(requests), with_reason(form, required=False))
