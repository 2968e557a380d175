"""A Step gives an action the draft, the cascade, the author and the time."""

from itertools import chain

from engramscope.corrections import forgetting
from engramscope.corrections.automatic import CORRECTED_AT, OWN_VALUES, Values, automatic_cause
from engramscope.corrections.cascade import Cascade
from engramscope.corrections.changes import Changes
from engramscope.corrections.draft import Draft
from engramscope.corrections.evidence import Evidence
from engramscope.corrections.requests import Rejected
from engramscope.memory.mint import Mint
from engramscope.memory.own_records import RECORD_KEY_PREFIX
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import AGENT_ONLY, DECIDED_WITHHOLDING, EVERYONE, ODD_KEY_PREFIX, Node
from engramscope.memory.values import Typed
from engramscope.memory.vocabulary import Cause, Family, Status
from engramscope.memory.wording import quoted

NOT_FOUND = "not_found"
_FAMILY_WORDS = {
    Family.CLAIM: "a claim",
    Family.DERIVED: "a conclusion",
    Family.ENTITY: "a subject",
    Family.SOURCE: "a source",
    Family.UNKNOWN: "a record of no known kind",
}


class Step:
    def __init__(self, evidence: Evidence, author: str, at: Typed) -> None:
        self.draft = Draft(evidence)
        self.cascade = Cascade(self.draft, at)
        self.author = author
        self.at = at
        self.mint = Mint(at)
        self._to_hide: dict[str, set[str]] = {AGENT_ONLY: set(), EVERYONE: set()}

    def node(self, key: str, *families: Family, code: str = "invalid_target") -> Node:
        """Returns the node as it now stands. Raises Rejected unless it is of one of these families."""
        if key in self.draft.evidence.repeated_ids or key.startswith(ODD_KEY_PREFIX):
            raise Rejected(
                "ambiguous_id", f"{key} has a repeated or missing id; give it an id of its own first."
            )
        if key not in self.draft.nodes or self.draft.nodes[key].is_own_record:
            raise Rejected(NOT_FOUND, f"Nothing has the id {quoted(key, 100)}; check the id with `list`.")
        self.cascade.catch_up(key)
        node = self.draft.nodes[key]
        if families and node.family not in families:
            wanted = " or ".join(_FAMILY_WORDS[family] for family in families)
            found = _FAMILY_WORDS[node.family]
            raise Rejected(code, f"{quoted(node.text)} is {found}, and this action needs {wanted}.")
        return node

    def check_unused(self, key: str) -> None:
        if (
            key in self.draft.nodes
            or key in self.draft.evidence.repeated_ids
            or key.startswith((ODD_KEY_PREFIX, RECORD_KEY_PREFIX))
        ):
            raise Rejected("id_in_use", f"The id {key} is taken; leave it out to have one made.")

    def correct(self, key: str, values: Values) -> None:
        # `updated_at` is left alone: EngraMCP recalls the latest first, so a bad claim would jump the queue.
        self.draft.set(key, {**values, CORRECTED_AT: self.at})

    def decide_status(self, key: str, status: Status, values: Values) -> None:
        decided = {"status": str(status), "status_cause": Cause.ANALYST.value, OWN_VALUES: None}
        self.correct(key, {**values, **decided})
        self.cascade.status_changed(key)

    def hand_on_succession(self, old: str, new: str) -> None:
        """Makes `new` the successor of the claims that `old` superseded, so that they stay past."""
        for past in self.draft.superseded_by(old):
            self.draft.set(past.key, {"superseded_by": new})
            self.cascade.status_changed(past.key)

    def forget(self, key: str, withhold: bool | None) -> None:
        """Arranges to hide the text of this node, and of what falls with it, once the cascade has run."""
        if withhold is not False:
            self._to_hide[forgetting.AUDIENCES[withhold]].add(key)

    @property
    def forgets(self) -> bool:
        return any(self._to_hide.values())

    def decide_forgetting(self, key: str, withhold: bool | None) -> None:
        """Forgets the node as `forget` does, and stores the decision for whatever falls with it later."""
        self.forget(key, withhold)
        properties = self.draft.nodes[key].properties
        if not automatic_cause(properties) and properties.get(DECIDED_WITHHOLDING) != EVERYONE:
            self.draft.set(key, {DECIDED_WITHHOLDING: forgetting.AUDIENCES[withhold]})

    def finish(self, progress: Progress = silent) -> Changes:
        to_hide = {
            audience: sorted(keys & self.draft.nodes.keys()) for audience, keys in self._to_hide.items()
        }
        # An open contradiction would go on showing the agent a rival with no text.
        for node in forgetting.fallen_with(self.draft, chain(*to_hide.values())):
            self.cascade.contradictions_changed(node.key)
        drift = self.cascade.finish(progress)
        for audience, keys in to_hide.items():
            for node in forgetting.fallen_with(self.draft, keys):
                forgetting.hide(self.draft, node, audience)
        forgetting.follow_decisions(self.draft)
        return self.draft.changes(drift)
