"""The actions of correct_memory. Each checks everything first, then edits the step and says what it did."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engramscope.corrections.actions import (
    additions,
    claims,
    contradictions,
    entities,
    moves,
    native,
    notes,
    reclassify,
    statuses,
)
from engramscope.corrections.requests import ActionPayload, Paired, Reasoned
from engramscope.corrections.step import Step
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Status

_CLAIM, _DERIVED, _ENTITY, _SOURCE = (Family.CLAIM,), (Family.DERIVED,), (Family.ENTITY,), (Family.SOURCE,)


def _live(graph: Graph, rows: Rows) -> Mask:
    return ~graph.withdrawn[rows]


def _doubted(graph: Graph, rows: Rows) -> Mask:
    return (graph.nodes.status[rows] > Status.ACTIVE.value) | graph.superseded[rows]


def _current(graph: Graph, rows: Rows) -> Mask:
    return ~graph.retired[rows]


def _not_withheld(graph: Graph, rows: Rows) -> Mask:
    return ~graph.nodes.withheld[rows]


def _forgotten(graph: Graph, rows: Rows) -> Mask:
    return graph.nodes.forgotten[rows]


@dataclass(frozen=True)
class Action:
    """Holds all that the planner, the command line, MCP and the window know about an action."""

    payload: type[ActionPayload]
    perform: Callable[[Step, str, Any], str]
    in_bulk: str
    """This sums up a step that repeats the action. `{}` takes the count, and `{kinds}` one by family."""
    targets: tuple[Family, ...] = ()
    """The target must be of one of these families. With none, it is an origin or the node that is added."""
    suits: Callable[[Graph, Rows], Mask] | None = None
    """This picks the loaded nodes to offer the action for. `perform` has the last word, on fresh evidence."""
    adds: tuple[str, str] | None = None
    """These are the singular and plural of what the action adds, for the summary of a step that only adds."""
    needs_every_link: bool = False
    retires: bool = False
    """The action may retire, revive or remove a claim, so the evidence includes those that it superseded."""
    takes_copies: bool = False
    """When the action retracts or reinstates a claim, it does the same to the claim's copies."""
    record: Callable[[str, Any], str] | None = None
    """This gives the key of the own record that the action writes, from its target and payload."""

    def suited(self, graph: Graph, rows: Rows) -> Rows:
        rows = rows[np.isin(graph.nodes.family[rows], self.targets)]
        return rows[self.suits(graph, rows)] if self.suits else rows


ACTIONS = {
    "contest": Action(Reasoned, statuses.contest, "Contest {kinds}", _CLAIM + _DERIVED, _live),
    "retract": Action(
        statuses.RetractionOfOne,
        statuses.retract,
        "Retract {kinds}",
        _CLAIM + _DERIVED + _SOURCE,
        _not_withheld,
        retires=True,
        takes_copies=True,
    ),
    "reinstate": Action(
        Reasoned,
        statuses.reinstate,
        "Reinstate {kinds}",
        _CLAIM + _DERIVED + _SOURCE,
        _doubted,
        retires=True,
        takes_copies=True,
    ),
    "rewrite_passage": Action(native.Rewriting, native.rewrite, "Rewrite {} passages", _CLAIM, _forgotten),
    "repair": Action(ActionPayload, native.repair, "Repair {kinds}", _CLAIM + _ENTITY + _SOURCE),
    "annotate": Action(notes.NewNote, notes.annotate, "Annotate {kinds}", tuple(Family)),
    "rate_source": Action(notes.SourceRating, notes.rate_source, "Rate {} sources", _SOURCE),
    "rate_origin": Action(notes.SourceRating, notes.rate_origin, "Rate {} origins", record=notes.grade_key),
    "supersede": Action(
        claims.Supersession, claims.supersede, "Supersede {} claims", _CLAIM, _current, retires=True
    ),
    "merge_claims": Action(
        claims.ClaimMerge,
        claims.merge,
        "Merge {} groups of claims",
        _CLAIM,
        _current,
        needs_every_link=True,
        retires=True,
    ),
    "dismiss_finding": Action(
        notes.Dismissal,
        notes.dismiss_finding,
        "Dismiss {} findings",
        _CLAIM + _DERIVED + _ENTITY,
        record=notes.dismissal_key,
    ),
    "apply_cascade": Action(
        statuses.Retraction,
        statuses.apply_cascade,
        "Apply the cascade to {kinds}",
        _CLAIM + _DERIVED,
        retires=True,
    ),
    "resolve_contradiction": Action(
        contradictions.Verdict,
        contradictions.resolve,
        "Settle {} contradictions",
        _CLAIM + _DERIVED,
        retires=True,
        takes_copies=True,
    ),
    "merge_entities": Action(
        entities.Merge, entities.merge, "Merge {} subjects", _ENTITY, needs_every_link=True
    ),
    "split_entity": Action(
        entities.Split, entities.split, "Split {} subjects", _ENTITY, needs_every_link=True
    ),
    "rename_entity": Action(entities.Renaming, entities.rename, "Rename {} subjects", _ENTITY),
    "move_claim": Action(
        moves.Move, moves.move_claim, "Move {} claims", _CLAIM, _current, needs_every_link=True
    ),
    "dismiss_duplicate": Action(
        Paired, entities.dismiss, "Dismiss {} duplicates", _ENTITY, needs_every_link=True
    ),
    "reclassify": Action(
        reclassify.Reclassification, reclassify.reclassify, "Reclassify {kinds}", _CLAIM + _DERIVED + _ENTITY
    ),
    "replace": Action(
        additions.Replacement,
        additions.replace,
        "Replace {} claims",
        _CLAIM,
        _live,
        needs_every_link=True,
        retires=True,
        takes_copies=True,
    ),
    "add_citation": Action(additions.NewCitation, additions.add_citation, "Record {} citations", _SOURCE),
    "add_claim": Action(additions.NewClaim, additions.add_claim, "Add {} claims", adds=("claim", "claims")),
    "add_source": Action(
        additions.Sourcing,
        additions.add_source,
        "Add {} sources",
        _CLAIM,
        _live,
        ("further source", "further sources"),
    ),
    "mark_contradiction": Action(
        Paired,
        contradictions.mark,
        "Mark {} contradictions",
        _CLAIM,
        _live,
        ("contradiction", "contradictions"),
    ),
    "add_entity": Action(
        additions.NewEntity, additions.add_entity, "Add {} subjects", adds=("subject", "subjects")
    ),
    "add_link": Action(
        additions.NewLink,
        additions.add_link,
        "Add {} links",
        _CLAIM + _ENTITY,
        adds=("link", "links"),
        needs_every_link=True,
    ),
}
