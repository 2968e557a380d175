"""The actions of correct_memory. Each checks everything first, then edits the step and says what it did."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engramscope.corrections.actions import (
    additions,
    context,
    contradictions,
    entities,
    notes,
    reclassify,
    statuses,
)
from engramscope.corrections.requests import Paired, Payload, Reasoned
from engramscope.corrections.step import Step


@dataclass(frozen=True)
class Action:
    payload: type[Payload]
    perform: Callable[[Step, str, Any], str]
    in_bulk: str
    """The summary of several at once."""
    needs_every_link: bool = False


ACTIONS = {
    "contest": Action(Reasoned, statuses.contest, "Contest {} nodes"),
    "retract": Action(statuses.Retraction, statuses.retract, "Retract {} nodes"),
    "reinstate": Action(Reasoned, statuses.reinstate, "Reinstate {} nodes"),
    "annotate": Action(notes.Note, notes.annotate, "Annotate {} nodes"),
    "rate_source": Action(notes.SourceRating, notes.rate_source, "Rate {} sources"),
    "resolve_contradiction": Action(
        contradictions.Verdict, contradictions.resolve, "Settle {} contradictions"
    ),
    "mark_contradiction": Action(Paired, contradictions.mark, "Mark {} contradictions"),
    "merge_entities": Action(entities.Merge, entities.merge, "Merge {} entities", needs_every_link=True),
    "split_entity": Action(entities.Split, entities.split, "Split {} entities", needs_every_link=True),
    "dismiss_duplicate": Action(Paired, entities.dismiss, "Dismiss {} duplicates", needs_every_link=True),
    "reclassify": Action(reclassify.Reclassification, reclassify.reclassify, "Reclassify {} nodes"),
    "add_claim": Action(additions.NewClaim, additions.add_claim, "Add {} claims"),
    "replace": Action(additions.Replacement, additions.replace, "Replace {} claims", needs_every_link=True),
    "add_citation": Action(additions.Citation, additions.add_citation, "Record {} citations"),
    "add_source": Action(additions.Sourcing, additions.add_source, "Add {} sources"),
    "add_entity": Action(context.NewEntity, context.add_entity, "Add {} entities"),
    "add_link": Action(context.NewLink, context.add_link, "Add {} links", needs_every_link=True),
}
