"""Proposes the corrections that apply to any number of nodes at once, and undo and redo."""

from dataclasses import replace
from functools import cache

import numpy as np

from engramscope.analysis.independence import citing_sources
from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.actions import ACTIONS
from engramscope.corrections.forecast import Forecast
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.journal import UNDO, Entry
from engramscope.memory.progress import Progress
from engramscope.memory.rating import LETTERS, RELIABILITY_WORDS
from engramscope.memory.vocabulary import Family, Status
from engramscope.memory.wording import counted, quoted
from engramscope.ui.correcting.proposal import (
    NothingToDo,
    Proposal,
    in_menu,
    request,
    requesting,
    rewritings,
    with_reason,
)
from engramscope.ui.widgets.form import Form, Values
from engramscope.workspace.enforcement import plan_forgetting
from engramscope.workspace.workspace import Workspace

LETTER_CHOICES = {
    letter: f"{letter}  {words}" for letter, words in zip(LETTERS, RELIABILITY_WORDS, strict=True)
}


def subject_of(rated: RatedGraph, rows: Rows) -> str:
    return quoted(rated.graph.text(rows[0]), 110) if len(rows) == 1 else rated.graph.counted(rows)


def _top_down(rated: RatedGraph, rows: Rows) -> list[str]:
    """Orders derived nodes before claims and claims before sources, so that no cascade changes one first."""
    nodes = rated.graph.nodes
    height = nodes.depth[rows].astype(int) - (nodes.family[rows] == Family.SOURCE.value)
    return rated.graph.keys(rows[np.argsort(-height, kind="stable")])


def _for_each(
    rated: RatedGraph, rows: Rows, verb: str, action: str, advice: str, form: Form, *names: str
) -> Proposal:
    plan = requesting(lambda values: [request(key, action, values, *names) for key in _top_down(rated, rows)])
    return Proposal(verb, subject_of(rated, rows), advice, plan, form)


@in_menu("Contest…", "status", "C")
def contest(rated: RatedGraph, rows: Rows) -> Proposal:
    advice = "It stays in the memory, marked as doubted."
    return _for_each(rated, rows, "Contest", "contest", advice, with_reason())


@in_menu("Reinstate…", "status", "Shift+R")
def reinstate(rated: RatedGraph, rows: Rows) -> Proposal:
    advice = "It becomes active again, and the agent can recall it."
    return _for_each(rated, rows, "Reinstate", "reinstate", advice, with_reason())


@in_menu("Annotate…", "detail", "N")
def annotate(rated: RatedGraph, rows: Rows) -> Proposal:
    form = Form()
    form.lines("note", "Note", wanted="Write a note")
    return _for_each(
        rated, rows, "Annotate", "annotate", "The note is kept with your name and the time.", form, "note"
    )


@in_menu("Rate source…", "source", "G")
def rate_source(rated: RatedGraph, rows: Rows) -> Proposal:
    form = Form()
    form.choice("reliability", "Reliability", LETTER_CHOICES, rated.grade(rows[0]))
    advice = "The ratings of everything that rests on it follow."
    return _for_each(rated, rows, "Rate", "rate_source", advice, with_reason(form), "reliability")


def _unretracted(graph: Graph, rows: Rows) -> Rows:
    return ACTIONS["retract"].suited(graph, rows[graph.nodes.status[rows] != Status.RETRACTED.value])


@in_menu("Retract…", "status", "R; Del", choose=_unretracted)
def retract(rated: RatedGraph, rows: Rows) -> Proposal:
    graph = rated.graph

    @cache
    def citing() -> Rows:
        return citing_sources(graph, rows)

    def requests(values: Values) -> list[CorrectionRequest]:
        targets = np.concatenate([rows, citing()]) if values.get("citing") else rows
        return [request(key, "retract", values) for key in _top_down(rated, targets)]

    advice = "It stops counting, and the agent forgets it. You can still read it here, and undo this."
    subject, plan = subject_of(rated, rows), requesting(requests)
    return Proposal(
        "Retract", subject, advice, plan, with_reason(), can_forget=True, count_citing=lambda: len(citing())
    )


def withhold(rated: RatedGraph, rows: Rows) -> Proposal:
    """Proposes to keep texts out of exports. A superseded claim stays so, and anything else is retracted."""
    graph = rated.graph
    past = set(graph.keys(rows[graph.superseded[rows] & ~graph.withdrawn[rows]]))
    plan = requesting(
        lambda values: [
            request(key, "supersede" if key in past else "retract", values, withhold=True)
            for key in _top_down(rated, rows)
        ]
    )
    advice = "Its text stays out of reports and other exports, and the agent forgets it. You can undo this."
    advice += "" if graph.retired[rows].all() else " What still stands is retracted too."
    return Proposal("Withhold", subject_of(rated, rows), advice, plan, with_reason(), can_forget=True)


def forget_earlier() -> Proposal:
    def plan(workspace: Workspace, values: Values, progress: Progress) -> Preview:
        preview = plan_forgetting(workspace, workspace.rated.graph, progress)
        if not preview.changeset.changes:
            raise NothingToDo(f"{preview.changeset.summary}.")
        return preview

    advice = "The agent forgets what was retracted, and is told what is outdated. You can undo it."
    return Proposal("Pass on", "earlier corrections to the agent", advice, plan)


@in_menu("Edit what repeats it…", "detail")
def rewrite_passage(rated: RatedGraph, rows: Rows) -> Proposal:
    keys = rated.graph.keys(rows)

    def plan(workspace: Workspace, values: Values, progress: Progress) -> Preview:
        preview = workspace.preview(rewritings(values), progress=progress)
        if values["edits"]:
            return preview
        found = workspace.leftovers(keys)
        sentence = f"The agent can still read {counted(len(found), 'passage')} that may say the same."
        forecast = Forecast(sentence if found else "No passage is left that could say the same.", found)
        return replace(preview, changeset=replace(preview.changeset, forecast=forecast))

    advice = "Your edits lift again if the claim is reinstated."
    subject = f"what repeats {subject_of(rated, rows)}"
    return Proposal("Rewrite", subject, advice, plan, with_reason(required=False), only_rewrites=True)


def reversal(original: Entry, action: str) -> Proposal:
    def plan(workspace: Workspace, values: Values, progress: Progress) -> Preview:
        preview = workspace.preview_undo if action == UNDO else workspace.preview_redo
        return preview(original.step, values.get("reason", ""), progress)

    advice = "What followed from it is worked out afresh, and the history keeps both entries."
    return Proposal(
        action.title(), f"#{original.step}: {original.summary}", advice, plan, with_reason(required=False)
    )
