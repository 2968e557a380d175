"""What an action works with: the draft, the cascade, and who is acting when."""

from engramscope.corrections import withholding
from engramscope.corrections.automatic import OWN_VALUES, Values
from engramscope.corrections.cascade import Cascade
from engramscope.corrections.changes import Changes
from engramscope.corrections.draft import Draft
from engramscope.corrections.evidence import Evidence
from engramscope.corrections.requests import Rejected
from engramscope.memory.mint import Mint
from engramscope.memory.own_records import RECORD_KEY_PREFIX
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import ODD_KEY_PREFIX, Node
from engramscope.memory.values import Typed
from engramscope.memory.vocabulary import Cause, Family, Status
from engramscope.memory.wording import quoted

NOT_FOUND = "not_found"
_FAMILY_WORDS = {
    Family.CLAIM: "a claim",
    Family.DERIVED: "a derived node",
    Family.ENTITY: "an entity",
    Family.SOURCE: "a source",
    Family.UNKNOWN: "a node of no known kind",
}


class Step:
    def __init__(self, evidence: Evidence, author: str, at: Typed) -> None:
        self.draft = Draft(evidence)
        self.cascade = Cascade(self.draft, at)
        self.author = author
        self.at = at
        self.mint = Mint(at)
        self.to_withhold: set[str] = set()

    def node(self, key: str, *families: Family, code: str = "invalid_target") -> Node:
        """The node with this id as it now stands, provided that it is of one of these families."""
        if key in self.draft.evidence.repeated_ids or key.startswith(ODD_KEY_PREFIX):
            raise Rejected(
                "ambiguous_id", f"{key} has a repeated or missing id; give it an id of its own first."
            )
        if key not in self.draft.nodes or self.draft.nodes[key].is_own_record:
            raise Rejected(NOT_FOUND, f"No node has the id {quoted(key, 100)}; check the id with `list`.")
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
        # Never `updated_at`: EngraMCP recalls the latest first, so a bad claim would jump the queue.
        self.draft.set(key, {**values, "corrected_at": self.at})

    def decide_status(self, key: str, status: Status, values: Values) -> None:
        decided = {"status": str(status), "status_cause": Cause.ANALYST.value, OWN_VALUES: None}
        self.correct(key, {**values, **decided})
        self.cascade.status_changed(key)

    def only_withhold(self, node: Node) -> str:
        self.correct(node.key, {})
        self.to_withhold.add(node.key)
        return f"{withholding.WITHHOLD} {quoted(node.text)}"

    def finish(self, progress: Progress = silent) -> Changes:
        to_withhold = sorted(key for key in self.to_withhold if key in self.draft.nodes)
        # The engine tells every property of a rival, withheld text included, while their link is open.
        for node in withholding.fallen_with(self.draft, to_withhold):
            self.cascade.contradictions_changed(node.key)
        drift = self.cascade.finish(progress)
        withholding.withhold(self.draft, to_withhold)
        return Changes(list(self.draft.node_changes()), list(self.draft.link_changes()), drift)
