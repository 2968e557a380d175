"""Tells the analyst what a step does: every status and rating that changes, downstream included."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from pydantic import BaseModel

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.actions.native import repairs_of
from engramscope.corrections.automatic import CORRECTED_AT, automatic_cause
from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.corrections.evidence import Evidence
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Cause, Family, LinkType, Resolution, Status
from engramscope.memory.wording import counted, listed, one_line, quoted

FORGOTTEN, WITHHELD = "the agent forgets it", "kept out of exports"
_CAUSES = {Cause.CASCADE: "by cascade", Cause.SOURCE: "no live source left"}
_PROPERTY_WORDS = {
    "annotations": "notes",
    "aliases": "aliases",
    "contest_reason": "reason",
    "rewrites": "passages",
}
_RESOLUTION_WORDS = {
    Resolution.UNRESOLVED: "reopened",
    Resolution.FOR_START: "settled",
    Resolution.FOR_END: "settled",
    Resolution.ACKNOWLEDGED: "acknowledged",
    Resolution.CLOSED: "closed with no verdict",
}


class Effect(BaseModel, frozen=True):
    id: str
    kind: str
    text: str
    status_before: str | None
    status_after: str | None
    rating_before: str | None
    rating_after: str | None
    """A source's rating is its letter."""
    remarks: list[str]
    subjects: list[str] = []

    @property
    def about(self) -> str:
        """Names the subjects, as in "about Alice and Acme". It is empty where there are none."""
        names = [one_line(name, 30) for name in self.subjects]
        return f"about {listed(names, most=4)}" if names else ""

    @property
    def status_change(self) -> str:
        return _transition(self.status_before, self.status_after)

    @property
    def rating_change(self) -> str:
        return _transition(self.rating_before, self.rating_after)

    def __str__(self) -> str:
        changes = ", ".join(filter(None, [self.status_change, self.rating_change, *self.remarks]))
        name = " ".join(filter(None, [self.kind, quoted(self.text), self.about]))
        return f"{name} [{self.id}]: {changes or 'properties changed'}"


def _transition(before: str | None, after: str | None) -> str:
    return "" if before == after else " → ".join(filter(None, [before, after]))


def effects_of(
    changes: Changes,
    before: Evidence,
    after: Evidence,
    surviving: Collection[str],
    subjects: Mapping[str, Sequence[str]],
) -> list[Effect]:
    """Returns an effect for each node that changes: first the written ones, then those that are only rerated.

    `surviving` are the forgotten claims that the agent may still find in other words.
    """
    if before.surroundings:
        old_rated = with_step(RatedGraph.of(before.surroundings), Changes(), before)
        new_rated = with_step(old_rated, changes, after)
    else:
        old_rated, new_rated = RatedGraph.of(before.graph()), RatedGraph.of(after.graph())
    old_grades, new_grades = _grades(old_rated), _grades(new_rated)
    written = {change.key: change for change in changes.nodes}
    rerated = [key for key, grade in new_grades.items() if key not in written and grade != old_grades[key]]
    effects, graph = [], new_rated.graph
    for key in [*sorted(written, key=lambda key: _is_downstream(written[key])), *rerated]:
        if key in written:
            old, new = before.nodes.get(key), after.nodes.get(key)
            node = new or before.nodes[key]
            kind, text = "Record" if node.is_own_record else str(node.kind), node.text
            was, now = (_status_word(each.status, each.family) if each else None for each in (old, new))
            remarks = _remarks(written[key], old, new, survives=key in surviving)
        else:
            row, remarks = graph.rows[key], []
            kind, text = str(graph.kind(row)), graph.text(row)
            was = now = _status_word(graph.status(row), graph.family(row))
        effects.append(
            Effect(
                id=key,
                kind=kind,
                text=text,
                status_before=was,
                status_after=now,
                rating_before=old_grades.get(key),
                rating_after=new_grades.get(key),
                remarks=remarks,
                subjects=list(subjects.get(key, ())) if key in written else [],
            )
        )
    return effects


def link_effects(changes: Changes, *, with_types: bool = True) -> list[str]:
    """Counts the changed links, as in "2 contradictions closed with no verdict"."""
    counts = Counter(_link_effect(change, with_types) for change in changes.links)
    return [f"{counted(count, noun)} {verb}" for (noun, verb), count in counts.items()]


def _link_effect(change: LinkChange, with_type: bool) -> tuple[str, str]:
    link = f"{change.label} link" if with_type else "link"
    noun = "contradiction" if LinkType.of(change.label) is LinkType.CONTRADICTS else link
    if change.after is None:
        return noun, "removed"
    return noun, "added" if change.before is None else _RESOLUTION_WORDS[Resolution.of(change.after)]


def _status_word(status: Status, family: Family) -> str | None:
    return status.word or (str(Status.ACTIVE) if family is Family.SOURCE else None)


def _grades(rated: RatedGraph) -> dict[str, str | None]:
    return {key: rated.grade(row) or None for key, row in rated.graph.rows.items()}


def _is_downstream(change: NodeChange) -> bool:
    return CORRECTED_AT not in change.names and change.before is not None and change.after is not None


def _remarks(change: NodeChange, old: Node | None, new: Node | None, *, survives: bool) -> list[str]:
    if old is None or new is None:
        return ["removed" if new is None else "added"]
    remarks = []
    if old.kind is not new.kind:
        remarks.append(f"was {old.kind}")
    if old.family is Family.ENTITY and old.text != new.text:
        remarks.append(f"was {quoted(old.text)}")
    if old.status is not new.status and (cause := automatic_cause(new.properties)):
        remarks.append(_CAUSES[cause])
    if old.is_superseded != new.is_superseded:
        remarks.append("superseded" if new.is_superseded else "current again")
    if old.is_forgotten != new.is_forgotten:
        remarks.append(FORGOTTEN if new.is_forgotten else "the agent can recall it again")
    if new.is_withheld and not old.is_withheld:
        remarks.append(WITHHELD)
    if repairs_of(new) != repairs_of(old):
        remarks.append("repaired" if repairs_of(new) > repairs_of(old) else "repair undone")
    if survives:
        remarks.append("may survive in other words")
    if old.status is new.status:
        remarks += [f"{word} changed" for name, word in _PROPERTY_WORDS.items() if name in change.names]
    return remarks


def with_step(rated: RatedGraph, changes: Changes, after: Evidence, *, is_part: bool = False) -> RatedGraph:
    """Patches a written step into a loaded graph. `after` is the step's evidence as it now stands."""
    nodes, links = list(after.nodes.values()), after.links
    if is_part:
        # The nodes at the edge of the evidence come without evidence of their own, so they cannot be rated.
        loaded = rated.graph.rows
        nodes = [node for node in nodes if node.key in loaded or node.is_own_record]
        links = [link for link in links if link.start in loaded and link.end in loaded]
    graph = rated.graph.patched(nodes, links, set(changes.keys) - after.nodes.keys(), changes.links_before)
    return rated.following(graph, graph.rows_of(after.nodes))
