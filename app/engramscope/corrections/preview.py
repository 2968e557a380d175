"""A planned step, as the analyst sees it before anything is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from engramscope.corrections.changes import ChangeSet
from engramscope.corrections.effects import Effect, effects_of, link_effects
from engramscope.corrections.evidence import Evidence
from engramscope.corrections.requests import CorrectionResult
from engramscope.corrections.withholding import is_recallable
from engramscope.memory.wording import counted


@dataclass(frozen=True)
class Preview:
    changeset: ChangeSet
    outcome: Evidence
    results: Sequence[CorrectionResult] = ()
    """One for each request; an undo or a redo has none."""

    @cached_property
    def effects(self) -> list[Effect]:
        return effects_of(self.changeset.changes, self.changeset.evidence, self.outcome)

    @property
    def link_effects(self) -> list[str]:
        return link_effects(self.changeset.changes)

    @property
    def refusals(self) -> list[CorrectionResult]:
        return [result for result in self.results if not result.ok]

    @cached_property
    def left_recallable(self) -> list[str]:
        """The nodes that the step retracts or dissolves without withholding their text."""
        before, after = self.changeset.evidence.nodes, self.outcome.nodes
        kept = (after[c.key] for c in self.changeset.changes.nodes if c.key in before and c.key in after)
        fallen = (
            node for node in kept if node.status.is_withdrawn and not before[node.key].status.is_withdrawn
        )
        return [node.key for node in fallen if is_recallable(node)]

    @property
    def warning(self) -> str | None:
        if not (count := len(self.left_recallable)):
            return None
        return (
            f"A stock EngraMCP agent ignores status and goes on recalling the text of "
            f"{counted(count, 'node')} unless it is withheld."
        )
