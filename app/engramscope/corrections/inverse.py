"""Works out the inverse of a journal entry. Undo reverts a step, and redo reverts its undo.

What the entry decided must still hold. What merely followed from it is worked out afresh.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from engramscope.corrections.automatic import (
    CORRECTED_AT,
    RESOLUTION_PROPERTIES,
    STATUS_PROPERTIES,
    SUPERSESSION_PROPERTIES,
    TEXT_PROPERTIES,
    Values,
    own_resolution,
    own_status,
    picked,
)
from engramscope.corrections.cascade import Cascade
from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.corrections.draft import Draft
from engramscope.corrections.evidence import Evidence, Scope
from engramscope.corrections.forgetting import follow_decisions
from engramscope.memory.records import (
    DECIDED_WITHHOLDING,
    FALLEN_SUCCESSOR,
    WITHHELD_WHILE_PAST,
    Link,
    Node,
    updated,
)
from engramscope.memory.times import now
from engramscope.memory.values import Properties, Value, as_list, encode, new_values, same
from engramscope.memory.vocabulary import GROUND_LINKS, LinkType
from engramscope.memory.wording import quoted

SHARED_LISTS = ("merged_from_ids", "aliases")
"""The engine edits these lists whenever it merges a mention into an entity."""
_CASCADING = frozenset([*STATUS_PROPERTIES, *SUPERSESSION_PROPERTIES])
_REVERTED_APART = frozenset([*STATUS_PROPERTIES, *TEXT_PROPERTIES, FALLEN_SUCCESSOR, CORRECTED_AT])
_ONLY_FORGETTING = frozenset([*TEXT_PROPERTIES, DECIDED_WITHHOLDING, WITHHELD_WHILE_PAST, CORRECTED_AT])
_ALWAYS_READ = (LinkType.SOURCED_FROM, LinkType.CITES, LinkType.DERIVED_FROM, LinkType.CONTRADICTS)


class InTheWay(Exception):
    """A later change prevents an undo. `names` and `links` are the node's properties and links concerned."""

    def __init__(self, key: str, problem: str, names: Sequence[str] = (), links: Sequence[Link] = ()) -> None:
        super().__init__(problem)
        self.key = key
        self.names = names
        self._routes = {link.route for link in links}

    def could_come_from(self, changes: Changes) -> bool:
        for node in changes.nodes:
            if node.key == self.key and (node.after is None or not node.names.isdisjoint(self.names)):
                return True
        return any(link.route in self._routes and not _is_automatic(link) for link in changes.links)


def scope_of(changes: Changes) -> Scope:
    changed = {node.key for node in changes.nodes}
    created = {node.key for node in changes.nodes if node.before is None}
    other_links = (link for link in changes.links if LinkType.of(link.label) not in _ALWAYS_READ)
    relinked = {key for link in other_links for key in {link.start, link.end} & changed or {link.start}}
    targets = changed | {link.start for link in changes.links}
    targets |= {link.end for link in changes.links if LinkType.of(link.label) is not LinkType.SOURCED_FROM}
    targets |= {str(key) for node in changes.nodes if (key := (node.before or {}).get("superseded_by"))}
    return Scope(frozenset(targets), frozenset(created | relinked), frozenset(changes.keys) - targets)


def revert(
    changes: Changes,
    evidence: Evidence,
    stamps: Mapping[str, Value | None] | None = None,
    shared: Collection[tuple[str, str]] = (),
) -> tuple[Changes, Evidence]:
    """Returns the changes that take these back, and the evidence afterwards. Raises InTheWay.

    `stamps` are the values of `corrected_at` that are then due, which depend on the other steps too.
    `shared` are the keys and names of lists that the engine has edited since. Only our items leave those.
    A pair with the name `content` stands for a text that the undo of an earlier step has already given back.
    """
    draft = Draft(evidence)
    cascade = Cascade(draft, now(), tolerated=changes.drift)
    for node in changes.nodes:
        _revert_node(draft, node, shared)
    for key, stamp in (stamps or {}).items():
        if key in draft.nodes:
            draft.set(key, {CORRECTED_AT: stamp})
    for slot in _revert_links(draft, changes.links):
        cascade.link_changed(slot)
    for node in changes.nodes:
        if node.before is None:
            _remove_created(draft, node.key)
    for node in changes.nodes:
        if node.key in draft.nodes:
            _tell_cascade(cascade, node)
    for key in _with_changed_grounds(changes):
        cascade.status_changed(key)
    drift = cascade.finish()
    follow_decisions(draft)
    return draft.changes(drift), draft.outcome()


def _with_changed_grounds(changes: Changes) -> list[str]:
    """Finds the nodes that stay but gain or lose a source or base claim, which may be their last live one."""
    passing = {node.key for node in changes.nodes if node.before is None or node.after is None}
    resting = (link for link in changes.links if LinkType.of(link.label) in GROUND_LINKS)
    return list(dict.fromkeys(link.start for link in resting if link.start not in passing))


def _tell_cascade(cascade: Cascade, change: NodeChange) -> None:
    if not change.names.isdisjoint(_CASCADING):
        cascade.status_changed(change.key)
    # Forgetting alone sets off no cascade, so neither may its undo.
    elif not change.names.isdisjoint(TEXT_PROPERTIES):
        cascade.text_changed(change.key)


def _revert_node(draft: Draft, change: NodeChange, shared: Collection[tuple[str, str]]) -> None:
    key, before, after = change.key, change.before, change.after
    if after is None:
        if key in draft.nodes or key in draft.evidence.repeated_ids:
            raise InTheWay(key, f"a record with the id {key} exists again", ["id"])
        draft.add_node(change.node)
        return
    node = _existing(draft, key)
    if before is None:
        _check_unchanged(node, change)
        return
    if change.labels_before is not None and change.labels_before != change.labels_after:
        _require(node.labels == change.labels_after, node, "kind", ["reclassify_history"])
        draft.relabel(key, change.labels_before)
    is_told_again = (key, "content") in shared and not node.is_forgotten
    values = {
        **_reverted_status(node, before, after),
        **({} if is_told_again else _reverted_text(node, change)),
    }
    if FALLEN_SUCCESSOR in change.names:
        values[FALLEN_SUCCESSOR] = before.get(FALLEN_SUCCESSOR)
    for name in change.names - _REVERTED_APART:
        found = node.properties.get(name)
        if name in change.excerpts:
            _require(Counter(as_list(after[name])) <= Counter(as_list(found)), node, f"`{name}`", [name])
            values[name] = _with_items_reverted(found, before[name], after[name]) or None
        elif (key, name) in shared:
            values[name] = _with_items_reverted(found, before.get(name), after.get(name))
        else:
            _require(same(found, after.get(name)), node, f"`{name}`", [name])
            values[name] = before.get(name)
    draft.set(key, values)


def _with_items_reverted(found: Value | None, before: Value | None, after: Value | None) -> list[Any]:
    """Takes out of `found` the items that the step added, and puts back those that it removed."""
    old, new = Counter(as_list(before)), Counter(as_list(after))
    added, kept = new - old, []
    for item in reversed(as_list(found)):
        if added[item]:
            added[item] -= 1
        else:
            kept.append(item)
    return [*reversed(kept), *(old - new).elements()]


def _reverted_status(node: Node, before: Properties, after: Properties) -> Values:
    old, new = picked(before, STATUS_PROPERTIES), picked(after, STATUS_PROPERTIES)
    if same(old, new):
        return {}
    decided = own_status(after)
    if same(own_status(before), decided):
        return old if same(picked(node.properties, STATUS_PROPERTIES), new) else {}
    _require(same(own_status(node.properties), decided), node, "status", STATUS_PROPERTIES)
    return old


def _reverted_text(node: Node, change: NodeChange) -> Values:
    old, new = (picked(side or {}, TEXT_PROPERTIES) for side in (change.before, change.after))
    if same(old, new):
        return {}

    def is_as(side: Values) -> bool:
        return all(same(node.properties.get(name), side[name]) for name in ("content", "withheld_content"))

    # The cascade may have given the text back already. If the step did nothing but hide it, though, no
    # earlier undo is sure to give it back again once that reinstating is undone.
    did_nothing_else = CORRECTED_AT in change.names and change.names <= _ONLY_FORGETTING
    # Likewise where the entry only changed from whom the text is kept, and it is no longer kept from any.
    if old["withheld_content"] and new["withheld_content"] and not (node.is_forgotten or did_nothing_else):
        return {}
    _require(is_as(new) or (is_as(old) and not did_nothing_else), node, "text", TEXT_PROPERTIES)
    return old


def _check_unchanged(node: Node, created: NodeChange) -> None:
    def decided(properties: Properties) -> Properties:
        text = {"content": properties.get("content") or properties.get("withheld_content")}
        automatic = dict.fromkeys((*TEXT_PROPERTIES, FALLEN_SUCCESSOR, CORRECTED_AT))
        return updated(properties, {**own_status(properties), **automatic, **text})

    found, expected = decided(node.properties), decided(created.after or {})
    differing = sorted(new_values(found, expected))
    _require(not differing and node.labels == created.labels_after, node, "properties", differing)


def _remove_created(draft: Draft, key: str) -> None:
    if gained := [link for _, link in draft.touching(key)]:
        problem = f"{quoted(draft.nodes[key].text)} has gained links that would be lost with it"
        raise InTheWay(key, problem, links=gained)
    draft.remove_node(key)


def _revert_links(draft: Draft, changes: Sequence[LinkChange]) -> list[int]:
    slots: defaultdict[str, list[int]] = defaultdict(list)
    routes = {change.route for change in changes}
    for slot, link in enumerate(draft.evidence.links if routes else ()):
        if link.route in routes:
            slots[_decided_identity(link)].append(slot)
    reverted = []
    for change in changes:
        old, new = change.link_before, change.link_after
        if new is None and old:
            for key in (old.start, old.end):
                _existing(draft, key)
            reverted.append(draft.add_link(old))
        elif new and (candidates := slots[_decided_identity(new)]):
            reverted.append(candidates.pop())
            if old is None:
                draft.remove_link(reverted[-1])
            else:
                draft.links[reverted[-1]] = old
        elif new and not _is_automatic(change):
            ends = [_existing(draft, key) for key in (change.start, change.end)]
            pair = " and ".join(quoted(node.text) for node in ends)
            raise InTheWay(change.start, f"the {change.label} link between {pair} has changed", links=[new])
    return reverted


def _is_automatic(change: LinkChange) -> bool:
    old, new = change.link_before, change.link_after
    return old is not None and new is not None and _decided_identity(old) == _decided_identity(new)


def _decided_identity(link: Link) -> str:
    """Returns the identity that the link would have without any automatic closing."""
    properties = link.properties
    if link.type is LinkType.CONTRADICTS and not properties.keys().isdisjoint(RESOLUTION_PROPERTIES):
        properties = updated(properties, own_resolution(properties))
    return encode([*link.route, properties])


def _existing(draft: Draft, key: str) -> Node:
    if key not in draft.nodes:
        raise InTheWay(key, f"the record {key} is no longer in the graph", ["id"])
    return draft.nodes[key]


def _require(holds: bool, node: Node, what: str, names: Sequence[str]) -> None:
    if not holds:
        raise InTheWay(node.key, f"the {what} of {quoted(node.text)} changed afterwards", names)


def stamped_keys(changes: Changes) -> list[str]:
    edited = (node for node in changes.nodes if node.before is not None and node.after is not None)
    return [node.key for node in edited if CORRECTED_AT in node.names]


def due_stamps(keys: Iterable[str], steps: Iterable[tuple[Changes, bool]]) -> dict[str, Value | None]:
    """Returns each node's due `corrected_at`: that of the latest standing step, or else its original value.

    `steps` are the original steps on these nodes, oldest first, each with whether it stands.
    """
    wanted = set(keys)
    due: dict[str, Value | None] = {}
    for changes, stands in steps:
        stamped = wanted.intersection(stamped_keys(changes))
        for node in (node for node in changes.nodes if node.key in stamped):
            due.setdefault(node.key, (node.before or {}).get(CORRECTED_AT))
            if stands:
                due[node.key] = (node.after or {}).get(CORRECTED_AT)
    return due
