"""Translates a step's canonical changes into an engine's own terms.

It does not replay history. For each record that the step touches, it works out from the node as it should
now be what the engine's graph should hold, and what is left over for the record's shadow. An undo is thus
translated like any other step.
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import NAMESPACE_OID, uuid5

from engramscope.corrections.actions.native import repairs_of, rewrites_of
from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.corrections.plan import NOT_SUPPORTED
from engramscope.corrections.requests import Rejected
from engramscope.engines.projection.amending import Amender, Wish
from engramscope.engines.projection.engine import CONTESTED, OUTDATED, RETRACTED, Decision, End, Record
from engramscope.engines.projection.list_items import place_items
from engramscope.engines.projection.reader import ROLES, ProjectedReader
from engramscope.engines.projection.record_editor import RecordEditor, Target
from engramscope.engines.projection.repairs import Mends, repairs, undone_corrections, undone_repairs
from engramscope.engines.projection.repeats import Repeats
from engramscope.engines.projection.shadows import SHADOW, Shadow, as_row
from engramscope.engines.projection.view import NativeView
from engramscope.memory.origin_keys import origin_keys
from engramscope.memory.own_records import ORIGIN_GRADE, RECORD_KEY_PREFIX, record_key
from engramscope.memory.records import MARKED_PAST, Link, Node, updated
from engramscope.memory.times import epoch, now
from engramscope.memory.values import Typed, Value, as_list, as_text, same
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status
from engramscope.memory.wording import counted, quoted


@dataclass
class Revision:
    """One record that the step touches, with its canonical node before and after."""

    record: Record
    own: Node
    """This is the node that the record would be had nobody corrected it."""
    before: Node | None
    after: Node | None
    links: list[Link]
    """These canonical links start at the node after the step."""

    @property
    def is_vindicated(self) -> bool:
        """Tells whether the step makes a doubted, past or merged-away claim simply current."""

        def stands(node: Node | None) -> bool:
            return node is not None and node.status <= Status.ACTIVE and not node.is_superseded

        return self.own.family is Family.CLAIM and stands(self.after) and not stands(self.before)

    @property
    def is_forgotten_anew(self) -> bool:
        """Tells whether the step forgets the node, or rewrites the passages of one that is forgotten."""
        before, after = self.before, self.after
        if after is None or not after.is_forgotten:
            return False
        return before is None or not before.is_forgotten or rewrites_of(before) != rewrites_of(after)

    @property
    def is_current_again(self) -> bool:
        """Tells whether the step takes the last mark or end off a claim."""

        def is_set_apart(node: Node) -> bool:
            return node.is_retired or bool(_prefix(node, self.own))

        if self.before is None or self.after is None or self.after.family is not Family.CLAIM:
            return False
        return is_set_apart(self.before) and not is_set_apart(self.after)


class Translation:
    """Works out a step's native `edits` when it is made. `forecast.py` puts the outcome into words."""

    def __init__(self, view: NativeView, changes: Changes) -> None:
        self.view, self._engine = view, view.engine
        self.reader = ProjectedReader(view)
        self.repeats = Repeats(view)
        self.amender, self._editor = Amender(view, self.repeats), RecordEditor(view, self.repeats)
        self.edits = self._editor.edits
        self.seen: Counter[str] = Counter()
        """This counts the newly marked claims by the words for how the agent sees the mark."""
        self.unmarkable = 0
        self.twins: list[str] = []
        self.revisions = self._read_revisions(changes)
        self.tenants = self._tenants(changes)
        kept = [r for r in self.revisions.values() if r.before and r.after]
        self._repaired = {r.record.key for r in kept if repairs_of(r.after) > repairs_of(r.before)}
        self.mends = self._read_mends([r.record for r in kept if repairs_of(r.after) < repairs_of(r.before)])
        self._freed_copies, self.hidden_copies = self._merged_copies()
        self._translate(changes)

    def _read_revisions(self, changes: Changes) -> dict[str, Revision]:
        edited = {c.key: c for c in changes.nodes if not c.key.startswith(RECORD_KEY_PREFIX)}
        relinked: defaultdict[str, list[LinkChange]] = defaultdict(list)
        for link in changes.links:
            relinked[link.start].append(link)
        revived = {key for key, change in edited.items() if change.before is None}
        if not revived <= self.view.parked.keys():
            raise self._inexpressible("add a record")
        for key, newcomer in self.view.revive(revived).items():
            if any(shadow.names(newcomer) for shadow in self.view.shadows.values()):
                name = quoted(as_text((edited[key].after or {}).get("name")))
                problem = f"{self._engine.name} has made {name} anew, and its claims were corrected since"
                raise Rejected("ambiguous_id", f"{problem}; undo those steps first.")
        keys = list({**edited, **relinked})
        records = self.view.by_key(keys)
        if missing := [key for key in keys if key not in records]:
            raise Rejected("not_found", f"{self._engine.name} no longer holds {missing[0]}.")
        own = self.reader.all_uncorrected(list(records.values()))
        links = defaultdict(list)
        for start, label, end, properties in self.reader.links_of(list(records.values())):
            if start not in revived and end not in revived:
                links[start].append(Link(start, label, end, properties))
        revisions = {}
        for key, record in records.items():
            node = Node(*self.reader.corrected(record, own[key].properties))
            before, after = self._sides(node, edited.get(key))
            revisions[key] = Revision(record, own[key], before, after, _changed(links[key], relinked[key]))
        return revisions

    def _sides(self, node: Node, change: NodeChange | None) -> tuple[Node | None, Node | None]:
        if change is None:
            return node, node
        if change.after is None:
            return node, None
        if change.before is None:
            return None, Node(node.key, node.labels, change.after)
        values = {name: change.after.get(name) for name in change.names}
        after = Node(node.key, node.labels, updated(node.properties, values))
        if change.labels_after != node.labels or after.text != node.text:
            raise self._inexpressible("change the words or the kind of a record")
        return node, after

    def _inexpressible(self, what: str) -> Rejected:
        engine = self._engine
        return Rejected(NOT_SUPPORTED, f"A step cannot {what} in {engine.name}, because {engine.cannot_add}.")

    def _tenants(self, changes: Changes) -> list[str]:
        own = [c.node.properties for c in changes.nodes if c.key.startswith(RECORD_KEY_PREFIX)]
        keys = [*changes.keys, *(str(key) for each in own for key in as_list(each.get("ids")))]
        records = self.view.by_key([key for key in keys if not key.startswith(RECORD_KEY_PREFIX)])
        tenants = {key: found for key, record in records.items() if (found := self.view.tenants_of(record))}
        pairs = [(link.start, link.end) for link in changes.links if link.before is None]
        pairs += self.merges(Family.ENTITY).items()
        if any(len({tenants[key] for key in pair if key in tenants}) > 1 for pair in pairs):
            raise Rejected("invalid_target", "These belong to different tenants; name records of one tenant.")
        if self.view.tenant is None:
            return sorted({name for names in tenants.values() for name in names})
        self._check_origins(changes.keys)
        return [self.view.tenant]

    def _check_origins(self, keys: Sequence[str]) -> None:
        """A grade holds in the whole database, so one tenant must not change one that another relies on."""
        prefix, engine = record_key(ORIGIN_GRADE, ""), self._engine
        if not (graded := {key.removeprefix(prefix) for key in keys if key.startswith(prefix)}):
            return
        whole = NativeView(self.view.native, engine, None)
        for record in (r for shape in engine.shapes if shape.kind is Kind.SOURCE for r in whole.scan(shape)):
            if set(whole.tenants_of(record)) - {self.view.tenant}:
                source = self.reader.uncorrected(record)
                agent = as_text(source.properties.get("agent_id"))
                if graded.intersection(origin_keys("", agent, source.text, graded)):
                    raise Rejected(
                        "invalid_target",
                        "Another tenant has sources of this origin, and its rating holds for them too; "
                        "grade it with no tenant chosen, or grade this tenant's sources.",
                    )

    def merges(self, family: Family) -> dict[str, str]:
        """Maps each node of this family that the step merges away to its survivor."""
        revisions = self.revisions
        return {
            gone: key
            for key, revision in revisions.items()
            if revision.after and revision.after.family is family
            for gone in _absorbed(revision.after)
            if gone in revisions and revisions[gone].after is None
        }

    def _translate(self, changes: Changes) -> None:
        revisions, merges = self.revisions, self.merges(Family.ENTITY)
        targets = [self._target(revision, merges) for revision in revisions.values()]
        standing = self._mend(targets)
        revived = [key for key, r in revisions.items() if r.before is None and r.own.family is Family.ENTITY]
        for gone, survivor in merges.items():
            self.amender.unite(revisions[survivor].record, revisions[gone].record)
        self.repeats.read_amended_for(
            {each for key in self._repaired for each in (key, *_absorbed(revisions[key].after))}
        )
        # The engine may have written a mark back, which must go when the doubt about the claim does.
        cleared = self._repaired | {key for key, revision in revisions.items() if revision.is_vindicated}
        for key, passage, sentence in self.repeats.lifted_marks() if cleared else ():
            if key in cleared:
                passage.drop_marks(sentence)
        wishes = [*map(Wish, self._freed_copies), *standing, *filter(None, map(self._new_wish, targets))]
        wishes += [Wish(each, is_forgotten=True) for each in self.hidden_copies]
        self.amender.amend(wishes, revived)
        for target in (t for t in targets if t.record.shape.is_owned and t.record.shape.kind is Kind.FACT):
            self._part_or_rejoin(target)
        originals = self._originals(targets)
        self._editor.place([*targets, *originals], merges)
        place_items(self.view, self._editor, targets)
        self._fill_shadows(targets)
        for target in originals:
            self._keep_shadow(target)
        self._find_twins(targets)
        # The own records that actions edit, such as an origin's grade, need no translation.
        own = [change for change in changes.nodes if change.key.startswith(RECORD_KEY_PREFIX)]
        self.view.own.read(change.key for change in own)
        for change in own:
            after = change.after
            self.edits.set_own(change.key, None if after is None else {n: after.get(n) for n in change.names})

    def _part_or_rejoin(self, target: Target) -> None:
        """A user who corrects a claim that others share gets a copy, until the correction is undone."""
        record, shadow, view = target.record, target.shadow, self.view
        revision, name = self.revisions[record.key], self._engine.key_name
        if revision.after and same(revision.after.properties, revision.own.properties) and not revision.links:
            for shared in view.among(record.shape, name, shadow.home):
                is_alike = same({**shared.properties, name: ""}, {**record.properties, name: ""})
                if is_alike and shared.handle and shared.key not in {*view.shadows, *self.revisions}:
                    target.rejoins, shadow.home = shared, []
        elif len(record.users) > 1:
            is_changed_for_all = bool(shadow.written or shadow.parked)
            shared_by = f"{quoted(revision.own.text)} is shared by {counted(len(record.users), 'user')}"
            if view.tenant is None:
                if target.values != {} and not is_changed_for_all:
                    raise Rejected("invalid_target", f"{shared_by}; choose the tenant to correct it for.")
            elif is_changed_for_all:
                problem = f"{shared_by}, and was corrected for them all"
                raise Rejected("invalid_target", f"{problem}; change that with no tenant chosen.")
            else:
                shadow.home = [record.text(name)]
                key = str(uuid5(NAMESPACE_OID, f"{record.text(name)} {view.tenant}"))
                target.record = record._replace(properties={**record.properties, name: key})
                target.parts = True

    def _originals(self, targets: Sequence[Target]) -> list[Target]:
        """Makes targets of the links that the engine's own merge left behind.

        Each is corrected as its copy is, and leaves the graph if the copy moves.
        """
        copies, found = {t.record.key: t for t in targets if t.record.shape.form == "link"}, []
        for record, original in list(self.view.originals([t.record for t in copies.values()])):
            target = copies[record.key]
            values = None if target.shadow.home else target.values
            shadow = copy.deepcopy(self.view.shadows.get(original.key)) or Shadow()
            shadow.is_gone, shadow.home = values is None, [record.key] if values is None else []
            found.append(Target(original, original.ends, values, shadow))
        return found

    def _read_mends(self, undone: Sequence[Record]) -> Mends:
        asked = [revision.record for key, revision in self.revisions.items() if key in self._repaired]
        mends = repairs(self.view, asked) if asked else {}
        if asked and not mends and self._repaired.isdisjoint(undone_corrections(self.view)):
            name = quoted(self.revisions[asked[0].key].own.text)
            raise Rejected("unchanged", f"{name} has every property that {self._engine.name} requires.")
        return mends | undone_repairs(self.view, undone)

    def _mend(self, targets: Sequence[Target]) -> list[Wish]:
        """Restores lost texts. Returns wishes for their claims, so that the texts show later decisions."""
        holders = set()
        for target in (target for target in targets if target.record.key in self.mends):
            target.mends = self.mends[target.record.key]
            for place in self._engine.own_places(target.record):
                if (mend := target.mends.get(place.name)) and mend.new:
                    self.repeats.restore(place, str(mend.new))
                    holders.add(target.record.key)
        keys = (self.view.shadows.keys() - self.revisions.keys()) if holders else ()
        records = list(self.view.by_key(keys).values())
        own = self.reader.all_uncorrected(records)
        near = {start for start, _, end, _ in self.reader.links_of(records) if end in holders}
        return [
            _wish(Node(*self.reader.corrected(r, own[r.key].properties)), own[r.key], r)
            for r in records
            if r.key in near and own[r.key].family is Family.CLAIM
        ]

    def _find_twins(self, targets: Sequence[Target]) -> None:
        """Notes the types of link where one leaves and an equal one stays, so the receipt sees no fault."""
        if self._engine.is_keyed:
            return
        links = [target for target in targets if target.record.shape.form == "link"]
        leaving = {t.record.key: t.record for t in links if t.values is None or t.ends != t.record.ends}
        for shape in {record.shape for record in leaving.values()}:
            staying = {(r.label, r.ends) for r in self.view.scan(shape) if r.handle and r.key not in leaving}
            staying |= {(t.record.label, t.ends) for t in links if t.values is not None}
            self.twins += sorted({r.label for r in leaving.values() if (r.label, r.ends) in staying})

    def _target(self, revision: Revision, merges: dict[str, str]) -> Target:
        record, after = revision.record, revision.after
        shadow = copy.deepcopy(self.view.shadows.get(record.key)) or Shadow()
        if after is None and revision.own.family is not Family.CLAIM and record.key not in merges:
            raise self._inexpressible("remove a record")
        moved = record._replace(ends=self._ends(revision) if after else record.ends)
        home, ends = shadow.home or [end.key for end in record.ends], [end.key for end in moved.ends]
        shadow.home, shadow.is_gone = [] if home == ends else home, after is None
        if after is None or after.is_forgotten:
            return Target(record, moved.ends, None, shadow)
        decision = self._decision(revision, after)._replace(is_moved=bool(shadow.home))
        is_news = _marks(after, revision.own) != _marks(revision.before, revision.own)
        if after.is_retired and decision.prefix and decision.is_in_text and not self._engine.can_mark(moved):
            self.unmarkable += is_news
            return Target(record, moved.ends, None, shadow)
        if decision.prefix and is_news:
            self.seen[self._engine.seen(moved, decision)] += 1
        return Target(record, moved.ends, self._engine.express(moved, decision), shadow)

    def _ends(self, revision: Revision) -> tuple[End, ...]:
        """An end moves when its CONCERNS link does, as in a merge of entities and its undo."""
        record, ends = revision.record, []
        homes = self.view.shadows.get(record.key, Shadow()).home or [end.key for end in record.ends]
        for end, home, role in zip(record.ends, homes, ROLES, strict=False):
            keys = [e.end for e in revision.links if e.type is LinkType.CONCERNS and e.properties == role]
            old = self.revisions.get(end.key)
            new = [key for key in keys if key in self.revisions]
            # A merge of claims gives a claim several links in one role, and only one of them is its end.
            heirs = [key for key in new if home == key or home in _absorbed(self.revisions[key].after)]
            if old and new and (heirs or end.key not in keys):
                end = self.view.end_of(self.revisions[(heirs or new)[-1]].record)
            ends.append(end)
        return tuple(ends)

    def _decision(self, revision: Revision, node: Node) -> Decision:
        own, get = revision.own, node.properties.get
        if node.family is not Family.CLAIM:
            known = as_list(own.properties.get("aliases"))
            return Decision(aliases=[alias for alias in as_list(get("aliases")) if alias not in known])
        decision = Decision(*_marks(node, own), is_restored=own.is_superseded and not node.is_superseded)
        if _is_newly_superseded(node, own):
            key = as_text(get("superseded_by"))
            successor = self.view.by_key([key]).get(key) if key else None
            at = _time(get("superseded_at"))
            return decision._replace(
                ended=(_time(get("valid_until") or at), at), successor=successor, is_restored=False
            )
        if node.status.is_withdrawn and not node.is_superseded:
            at = _time(get("retracted_at") or self._when_sources_fell(revision))
            return decision._replace(ended=(at, at), is_restored=False)
        return decision

    def _when_sources_fell(self, revision: Revision) -> Value | None:
        keys = [link.end for link in revision.links if link.type is LinkType.SOURCED_FROM]
        times = [
            edited.after.properties.get("retracted_at")
            if (edited := self.revisions.get(key)) and edited.after
            else self.view.shadows.get(key, Shadow()).values.get("retracted_at")
            for key in keys
        ]
        return max(filter(None, times), key=epoch, default=None)

    def _new_wish(self, target: Target) -> Wish | None:
        """Returns the claim's wish if the step changes it or repairs the claim.

        A copy that was merged away leaves the passages alone, since its survivor says the same.
        """
        revision, moved = self.revisions[target.record.key], target.record._replace(ends=target.ends)
        before = _wish(revision.before, revision.own, revision.record)
        after = _wish(revision.after, revision.own, moved)
        is_due = after != before or target.record.key in self._repaired
        return after if revision.own.family is Family.CLAIM and is_due else None

    def _merged_copies(self) -> tuple[list[Record], list[Record]]:
        """Returns the merged copies whose words return with their survivor, and those forgotten with it."""
        freed, hidden = [], []
        for key, revision in self.revisions.items():
            before, after = _forgotten_copies(revision.before), _forgotten_copies(revision.after)
            freed += self.repeats.merged_into(key, [each for each in before if each not in after])
            if before != after or revision.is_forgotten_anew:
                hidden += self.repeats.merged_into(key, after)
        return freed, hidden

    def _fill_shadows(self, targets: Sequence[Target]) -> None:
        """Puts in each shadow whatever the node should have and its record's projection will lack."""
        records = [target.record._replace(ends=target.ends) for target in targets]
        projected = defaultdict(list)
        for link in self.reader.projected_links(records):
            projected[link[0]].append(Link(*link))
        for target, record in zip(targets, records, strict=True):
            revision, shadow = self.revisions[record.key], target.shadow
            if revision.after:
                successor = as_text(revision.own.properties.get("superseded_by"))
                own, meant = self.reader.uncorrected(record, successor).properties, revision.after.properties
                names = sorted({*own, *meant} - {"group_id"})
                values = {n: meant.get(n) for n in names if not same(own.get(n), meant.get(n))}
                # A successor that was merged away is not found now, but will be once that merge is undone.
                if shadow.values.get("superseded_by", "") is None and "superseded_by" not in meant:
                    values["superseded_by"] = None
                shadow.values = values
            shadow.links = list(map(as_row, _without(revision.links, projected[record.key])))
            shadow.unlinked = list(map(as_row, _without(projected[record.key], revision.links)))
            self._keep_shadow(target)

    def _keep_shadow(self, target: Target) -> None:
        key, shadow = target.record.key, target.shadow
        shadow.found_as = "" if target.stored_key == key else target.stored_key
        self.edits.keep(SHADOW, key, shadow.as_json())


def _absorbed(node: Node | None) -> list[str]:
    return as_list(node.properties.get("merged_from_ids")) if node else []


def _wish(node: Node | None, own: Node, record: Record) -> Wish:
    if node is None:
        return Wish(record)
    rewrites = rewrites_of(node) if node.is_forgotten else ()
    return Wish(record, _prefix(node, own), node.is_forgotten, rewrites)


def _forgotten_copies(node: Node | None) -> list[str]:
    return _absorbed(node) if node and node.is_forgotten else []


def _is_newly_superseded(node: Node, own: Node) -> bool:
    """Tells whether a step has superseded the node, or has changed the successor that the engine gave it."""
    names = ("superseded_at", "superseded_by")
    return node.is_superseded and not same(*([each.properties.get(n) for n in names] for each in (node, own)))


def _prefix(node: Node | None, own: Node) -> str:
    if node is None or node.family is not Family.CLAIM:
        return ""
    if node.status.is_withdrawn:
        return RETRACTED
    # A merge that hands the engine's retirement on to another successor decides nothing about this claim.
    is_redated = not same(node.properties.get("superseded_at"), own.properties.get("superseded_at"))
    if node.is_superseded and (is_redated or MARKED_PAST in node.properties):
        return OUTDATED
    return CONTESTED if node.status is Status.CONTESTED else ""


def _marks(node: Node | None, own: Node) -> tuple[str, bool]:
    """Returns the mark that the node calls for, and whether that mark is written into its text."""
    prefix = _prefix(node, own)
    return prefix, node is not None and (prefix != OUTDATED or MARKED_PAST in node.properties)


def _time(value: Value | None) -> Typed:
    return value if isinstance(value, Typed) else now()


def _changed(links: Sequence[Link], changes: Sequence[LinkChange]) -> list[Link]:
    gone = [link for change in changes if (link := change.link_before)]
    return _without(links, gone) + [link for change in changes if (link := change.link_after)]


def _without(links: Iterable[Link], others: Iterable[Link]) -> list[Link]:
    """Returns the links, less one equal link for each of the others."""
    unmatched, kept = Counter(link.identity for link in others), []
    for link in links:
        unmatched[link.identity] -= 1
        if unmatched[link.identity] < 0:
            kept.append(link)
    return kept
