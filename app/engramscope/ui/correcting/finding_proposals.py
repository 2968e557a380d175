"""Proposes the corrections for outdated or repeated claims, and those that settle a whole review list."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PySide6.QtWidgets import QSpinBox

from engramscope.analysis.dossiers import moments
from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted
from engramscope.review.checks.disputes import accepting, suggestions
from engramscope.ui.correcting.proposal import (
    NothingToDo,
    Proposal,
    in_menu,
    request,
    requesting,
    with_reason,
)
from engramscope.ui.correcting.status_proposals import subject_of
from engramscope.ui.widgets.form import Form, Values
from engramscope.workspace.enforcement import plan_enforcement
from engramscope.workspace.inspection.problems import plan_repair
from engramscope.workspace.workspace import Workspace

_MERGING = "gains every source and link. The copies leave the graph, and undo brings them back."
_USUAL_PERCENT = 90


def _other_current_claims(graph: Graph, row: int) -> Mask:
    return graph.is_a(Family.CLAIM) & ~graph.retired & ~graph.mask([row])


@in_menu("Supersede…", "status", most=2)
def supersede(rated: RatedGraph, rows: Rows) -> Proposal:
    """If two claims are selected, the later one is proposed as the successor of the earlier."""
    graph, form = rated.graph, Form()
    old, *later = rows[np.argsort(moments(graph, rows), kind="stable")].tolist()
    form.node(
        "other_id", "By", rated, _other_current_claims(graph, old), old, next(iter(later), None), wanted=""
    )
    form.text("until", "True until", "2026-04-13, if you know the day")
    plan = requesting(lambda values: [request(graph.key(old), "supersede", values, "other_id", "until")])
    advice = (
        "It was true in its time, so no rating falls, and the agent is told that it is outdated. "
        "Choose the claim that takes its place, if one does."
    )
    subject = subject_of(rated, np.array([old]))
    return Proposal("Supersede", subject, advice, plan, with_reason(form))


@in_menu("Merge claims…", "status")
def merge_claims(rated: RatedGraph, rows: Rows) -> Proposal:
    """The claim that was selected first survives the merge."""
    graph, form = rated.graph, Form()
    kept, *copies = graph.keys(rows)
    if copies:
        subject = f"{counted(len(copies), 'copy', 'copies')} into {subject_of(rated, rows[:1])}"
    else:
        subject, among = f"a copy into {subject_of(rated, rows)}", _other_current_claims(graph, rows[0])
        form.node("copy", "Absorbs", rated, among, int(rows[0]), None, wanted="Choose the copy")
    plan = requesting(
        lambda values: [request(kept, "merge_claims", values, merge_with=copies or [values["copy"]])]
    )
    return Proposal("Merge", subject, f"It {_MERGING}", plan, with_reason(form, required=False))


def merge_repeats(groups: Sequence[Sequence[str]]) -> Proposal:
    def requests(values: Values) -> list[CorrectionRequest]:
        return [request(kept, "merge_claims", values, merge_with=copies) for kept, *copies in groups]

    copies = counted(sum(len(group) - 1 for group in groups), "sure repeat")
    subject = f"{copies} of {counted(len(groups), 'claim')}"
    advice = f"The fullest wording of each group, or else the oldest, {_MERGING}"
    return Proposal("Merge", subject, advice, requesting(requests), with_reason(required=False))


def clear_junk(keys: Sequence[str]) -> Proposal:
    plan = requesting(lambda values: [request(key, "retract", {"reason": "Junk", **values}) for key in keys])
    advice = "They are retracted, and the agent forgets them. It is one step, which you can undo."
    return Proposal("Forget", counted(len(keys), "junk claim"), advice, plan, with_reason(required=False))


def enforcement() -> Proposal:
    def plan(workspace: Workspace, values: Values, progress: Progress) -> Preview:
        found = plan_enforcement(workspace, workspace.rated, progress)
        if not found:
            left = counted(found.left_for_review, "item is", "items are")
            remedy = (
                f" {left} less plain, and left to you on the review list." if found.left_for_review else ""
            )
            raise NothingToDo(f"There is nothing to enforce in the loaded records.{remedy}")
        return found.preview

    advice = (
        "Exact repeats of what you retracted are retracted, merged subjects are merged again, and what rests "
        "on retracted ground follows it. It is one step, which you can undo."
    )
    return Proposal("Enforce", "earlier corrections", advice, plan)


def repairing() -> Proposal:
    def plan(workspace: Workspace, values: Values, progress: Progress) -> Preview:
        if preview := plan_repair(workspace, progress=progress):
            return preview
        raise NothingToDo("No loaded record lacks a property that its engine requires.")

    advice = (
        "Each lost property gets its value back where the history or the graph still has it, and otherwise "
        "an empty one. It is one step, which you can undo."
    )
    return Proposal("Repair", "damaged records", advice, plan)


def accept_suggestions(rated: RatedGraph) -> Proposal:
    form = Form()
    least = QSpinBox(minimum=50, maximum=95, value=_USUAL_PERCENT, prefix="at least ", suffix="% confident")
    least.valueChanged.connect(form.changed)
    form.add("percent", "Those", least, least.value)
    suggested = cache(lambda: suggestions(rated))

    def requests(values: Values) -> list[CorrectionRequest]:
        if found := accepting(rated.graph, suggested(), values["percent"] / 100, reason=values["reason"]):
            return found
        best = max((each.confidence for _, each in suggested()), default=0)
        remedy = "settle a few by hand, or lower the bar"
        raise UserError(f"No suggestion is that confident (the best is {best:.0%}); {remedy}.")

    def extent(values: Values) -> str:
        accepted = sum(each.confidence >= values["percent"] / 100 for _, each in suggested())
        return f"{accepted:,} of {counted(len(suggested()), 'open dispute')}"

    advice = (
        "They are written as one step under your name. Some will be wrong, and all will count as verdicts."
    )
    subject, plan = "the suggested winners", requesting(requests)
    return Proposal("Accept", subject, advice, plan, with_reason(form), can_forget=True, extent=extent)
