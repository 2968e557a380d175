"""A planned step, as the analyst sees it before anything is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from engramscope.corrections.changes import ChangeSet
from engramscope.corrections.effects import Effect, effects_of, link_effects
from engramscope.corrections.evidence import Evidence
from engramscope.corrections.requests import CorrectionResult
from engramscope.corrections.restatements import Restatement
from engramscope.memory.wording import listed, quoted


@dataclass(frozen=True)
class Preview:
    changeset: ChangeSet
    outcome: Evidence
    results: Sequence[CorrectionResult] = ()
    """There is one result for each request. An undo or a redo has none."""
    restatements: Sequence[Restatement] = ()
    """These nodes will go on repeating the words that the agent is to forget."""
    caveat: str = ""
    subjects: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """This has the names of each written claim's subjects, by the claim's key."""

    @cached_property
    def effects(self) -> list[Effect]:
        surviving = {leftover.claim for leftover in self.changeset.forecast.uncleared}
        step = self.changeset
        return effects_of(step.changes, step.evidence, self.outcome, surviving, self.subjects)

    @property
    def link_effects(self) -> list[str]:
        return link_effects(self.changeset.changes)

    @property
    def refusals(self) -> list[CorrectionResult]:
        return [result for result in self.results if not result.ok]

    @property
    def warning(self) -> str | None:
        """Says what the memory's engine will still show its agent, or why the step may not last."""
        return f"{self.changeset.forecast.sentence} {self.caveat}".strip() or None

    @property
    def restatement_warning(self) -> str | None:
        if not self.restatements:
            return None
        named = [f"the {each.kind} {quoted(each.text, 40)}" for each in self.restatements]
        return f"The agent can still read the forgotten words in {listed(named, most=3)}."
