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
from engramscope.corrections.forecast import Forecast
from engramscope.corrections.plan import NOT_SUPPORTED
from engramscope.corrections.requests import Rejected
from engramscope.engines.projection.engine import CONTESTED, OUTDATED, RETRACTED, Decision, End, Record
from engramscope.engines.projection.reader import ROLES, Miscount, ProjectedReader
from engramscope.engines.projection.record_editor import RecordEditor, Target
from engramscope.engines.projection.repairs import (
    Mends,
    repairs,
    restore_passage,
    undone_corrections,
    undone_repairs,
)
from engramscope.engines.projection.repeats import Repeats, Wish
from engramscope.engines.projection.shadows import SHADOW, Shadow, as_row
from engramscope.engines.projection.view import NativeView
from engramscope.memory.origin_keys import origin_keys
from engramscope.memory.own_records import ORIGIN_GRADE, RECORD_KEY_PREFIX, record_key
from engramscope.memory.records import MARKED_PAST, Link, Node, updated
from engramscope.memory.times import epoch, now
from engramscope.memory.values import Typed, Value, as_list, as_text, same
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status
from engramscope.memory.wording import counted, listed, quoted


@dataclass
class _Subject:
    """One record that the step touches."""

    record: Record
    own: Node
    """The node that the record would be had nobody corrected it."""
    before: Node | None
    after: Node | None
    links: list[Link]
    """The canonical links that start at it afterwards."""

    @property
    def is_vindicated(self) -> bool:
        """Whether it is a claim that was doubted, past or merged away, and now simply stands."""

        def stands(node: Node | None) -> bool:
            return node is not None and node.status <= Status.ACTIVE and not node.is_superseded

        return self.own.family is Family.CLAIM and stands(self.after) and not stands(self.before)


class Translation:
    def __init__(self, view: NativeView, changes: Changes) -> None:
        self._view, self._engine = view, view.engine
        self._reader = ProjectedReader(view, Miscount())
        self._repeats = Repeats(view)
        self._editor = RecordEditor(view, self._repeats)
        self.edits = self._editor.edits
        self._seen: Counter[str] = Counter()
        self._unmarkable = 0
        self._subjects = self._read_subjects(changes)
        self.tenants = self._tenants(changes)
        self.twins: list[str] = []
        self._hidden_copies: list[Record] = []
        kept = [s for s in self._subjects.values() if s.before and s.after]
        self._repaired = {s.record.key for s in kept if repairs_of(s.after) > repairs_of(s.before)}
        self._mends = self._read_mends([s.record for s in kept if repairs_of(s.after) < repairs_of(s.before)])
        self._translate(changes)

    def _read_subjects(self, changes: Changes) -> dict[str, _Subject]:
        edited = {c.key: c for c in changes.nodes if not c.key.startswith(RECORD_KEY_PREFIX)}
        relinked: defaultdict[str, list[LinkChange]] = defaultdict(list)
        for link in changes.links:
            relinked[link.start].append(link)
        revived = {key for key, change in edited.items() if change.before is None}
        if not revived <= self._view.parked.keys():
            raise self._inexpressible("add a record")
        for key, newcomer in self._view.revive(revived).items():
            if any(shadow.names(newcomer) for shadow in self._view.shadows.values()):
                name = quoted(as_text((edited[key].after or {}).get("name")))
                problem = f"{self._engine.name} has made {name} anew, and its claims were corrected since"
                raise Rejected("ambiguous_id", f"{problem}; undo those steps first.")
        keys = list({**edited, **relinked})
        records = self._view.by_key(keys)
        if missing := [key for key in keys if key not in records]:
            raise Rejected("not_found", f"{self._engine.name} no longer holds {missing[0]}.")
        own = self._reader.all_uncorrected(list(records.values()))
        links = defaultdict(list)
        for start, label, end, properties in self._reader.links_of(list(records.values())):
            if start not in revived and end not in revived:
                links[start].append(Link(start, label, end, properties))
        subjects = {}
        for key, record in records.items():
            node = Node(*self._reader.corrected(record, own[key].properties))
            before, after = self._sides(node, edited.get(key))
            subjects[key] = _Subject(record, own[key], before, after, _changed(links[key], relinked[key]))
        return subjects

    def _sides(self, node: Node, change: NodeChange | None) -> tuple[Node | None, Node | None]:
        if change is None or change.after is None:
            return node, node if change is None else None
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
        records = self._view.by_key([key for key in keys if not key.startswith(RECORD_KEY_PREFIX)])
        tenants = {key: found for key, record in records.items() if (found := self._view.tenants_of(record))}
        pairs = [(link.start, link.end) for link in changes.links if link.before is None]
        pairs += self._merges(Family.ENTITY).items()
        if any(len({tenants[key] for key in pair if key in tenants}) > 1 for pair in pairs):
            raise Rejected("invalid_target", "These belong to different tenants; name records of one tenant.")
        if self._view.tenant is None:
            return sorted({name for names in tenants.values() for name in names})
        self._check_origins(changes.keys)
        return [self._view.tenant]

    def _check_origins(self, keys: Sequence[str]) -> None:
        """A grade holds in the whole database, so one tenant must not change one that another relies on."""
        prefix, engine = record_key(ORIGIN_GRADE, ""), self._engine
        if not (graded := {key.removeprefix(prefix) for key in keys if key.startswith(prefix)}):
            return
        whole = NativeView(self._view.native, engine, None)
        for record in (r for shape in engine.shapes if shape.kind is Kind.SOURCE for r in whole.scan(shape)):
            if set(whole.tenants_of(record)) - {self._view.tenant}:
                source = self._reader.uncorrected(record)
                agent = as_text(source.properties.get("agent_id"))
                if graded.intersection(origin_keys("", agent, source.text, graded)):
                    raise Rejected(
                        "invalid_target",
                        "Another tenant has sources of this origin, and its rating holds for them too; "
                        "grade it with no tenant chosen, or grade this tenant's sources.",
                    )

    def _merges(self, family: Family) -> dict[str, str]:
        """The survivor of each node that the step merges away."""
        subjects = self._subjects
        return {
            gone: key
            for key, subject in subjects.items()
            if subject.after and subject.after.family is family
            for gone in _absorbed(subject.after)
            if gone in subjects and subjects[gone].after is None
        }

    def _translate(self, changes: Changes) -> None:
        subjects, merges = self._subjects, self._merges(Family.ENTITY)
        targets = [self._target(subject, merges) for subject in subjects.values()]
        standing = self._mend(targets)
        revived = [key for key, s in subjects.items() if s.before is None and s.own.family is Family.ENTITY]
        for gone, survivor in merges.items():
            self._repeats.unite(subjects[survivor].record, subjects[gone].record)
        self._repeats.read_amended_for(
            {each for key in self._repaired for each in (key, *_absorbed(subjects[key].after))}
        )
        # The engine may have written a mark back, which must not outlast the doubt that it told of.
        cleared = self._repaired | {key for key, subject in subjects.items() if subject.is_vindicated}
        for key, passage, sentence in self._repeats.lifted_marks() if cleared else ():
            if key in cleared:
                passage.drop_marks(sentence)
        freed, hidden = self._merged_copies()
        wishes = [*map(Wish, freed), *standing, *filter(None, map(self._new_wish, targets))]
        self._repeats.amend([*wishes, *(Wish(each, is_forgotten=True) for each in hidden)], revived)
        self._hidden_copies = hidden
        for target in (t for t in targets if t.record.shape.is_owned and t.record.shape.kind is Kind.FACT):
            self._part_or_rejoin(target)
        originals = self._originals(targets)
        self._editor.place([*targets, *originals], merges)
        self._keep_the_rest(targets)
        for target in originals:
            self._keep_shadow(target)
        self._find_twins(targets)
        self._editor.write_own([c for c in changes.nodes if c.key.startswith(RECORD_KEY_PREFIX)])

    def _part_or_rejoin(self, target: Target) -> None:
        """A user who corrects a claim that others share gets a copy, until the correction is undone."""
        record, shadow, view = target.record, target.shadow, self._view
        subject, name = self._subjects[record.key], self._engine.key_name
        if subject.after and same(subject.after.properties, subject.own.properties) and not subject.links:
            for shared in view.among(record.shape, name, shadow.home):
                is_alike = same({**shared.properties, name: ""}, {**record.properties, name: ""})
                if is_alike and shared.handle and shared.key not in {*view.shadows, *self._subjects}:
                    target.rejoins, shadow.home = shared, []
        elif len(record.users) > 1:
            is_changed_for_all = bool(shadow.written or shadow.parked)
            shared_by = f"{quoted(subject.own.text)} is shared by {counted(len(record.users), 'user')}"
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
        """What the engine's own merge left behind shares the fate of its copy, and goes if that moves."""
        copies, found = {t.record.key: t for t in targets if t.record.shape.form == "link"}, []
        for record, original in list(self._view.originals([t.record for t in copies.values()])):
            target = copies[record.key]
            values = None if target.shadow.home else target.values
            shadow = copy.deepcopy(self._view.shadows.get(original.key)) or Shadow()
            shadow.is_gone, shadow.home = values is None, [record.key] if values is None else []
            found.append(Target(original, original.ends, values, shadow))
        return found

    def _read_mends(self, undone: Sequence[Record]) -> Mends:
        asked = [subject.record for key, subject in self._subjects.items() if key in self._repaired]
        mends = repairs(self._view, asked) if asked else {}
        if asked and not mends and self._repaired.isdisjoint(undone_corrections(self._view)):
            name = quoted(self._subjects[asked[0].key].own.text)
            raise Rejected("unchanged", f"{name} has every property that {self._engine.name} requires.")
        return mends | (undone_repairs(self._view, undone) if undone else {})

    def _mend(self, targets: Sequence[Target]) -> list[Wish]:
        """A text that comes back must show what was decided while it was lost. Returns those decisions."""
        holders = set()
        for target in (target for target in targets if target.record.key in self._mends):
            target.mends = self._mends[target.record.key]
            for place in self._engine.own_places(target.record):
                if (mend := target.mends.get(place.name)) and mend.new:
                    restore_passage(self._repeats, place, str(mend.new))
                    holders.add(target.record.key)
        keys = (self._view.shadows.keys() - self._subjects.keys()) if holders else ()
        records = list(self._view.by_key(keys).values())
        own = self._reader.all_uncorrected(records)
        near = {start for start, _, end, _ in self._reader.links_of(records) if end in holders}
        return [
            _wish(Node(*self._reader.corrected(r, own[r.key].properties)), own[r.key], r)
            for r in records
            if r.key in near and own[r.key].family is Family.CLAIM
        ]

    def _find_twins(self, targets: Sequence[Target]) -> None:
        """Note where a link leaves and one just like it stays, so that the receipt sees no fault in that."""
        if self._engine.is_keyed:
            return
        links = [target for target in targets if target.record.shape.form == "link"]
        leaving = {t.record.key: t.record for t in links if t.values is None or t.ends != t.record.ends}
        for shape in {record.shape for record in leaving.values()}:
            staying = {(r.label, r.ends) for r in self._view.scan(shape) if r.handle and r.key not in leaving}
            staying |= {(t.record.label, t.ends) for t in links if t.values is not None}
            self.twins += sorted({r.label for r in leaving.values() if (r.label, r.ends) in staying})

    def _target(self, subject: _Subject, merges: dict[str, str]) -> Target:
        record, after = subject.record, subject.after
        shadow = copy.deepcopy(self._view.shadows.get(record.key)) or Shadow()
        if after is None and subject.own.family is not Family.CLAIM and record.key not in merges:
            raise self._inexpressible("remove a record")
        moved = record._replace(ends=self._ends(subject) if after else record.ends)
        home, ends = shadow.home or [end.key for end in record.ends], [end.key for end in moved.ends]
        shadow.home, shadow.is_gone = [] if home == ends else home, after is None
        if after is None or after.is_forgotten:
            return Target(record, moved.ends, None, shadow)
        decision = self._decision(subject, after)._replace(is_moved=bool(shadow.home))
        is_news = _marks(after, subject.own) != _marks(subject.before, subject.own)
        if after.is_retired and decision.prefix and decision.is_in_text and not self._engine.can_mark(moved):
            self._unmarkable += is_news
            return Target(record, moved.ends, None, shadow)
        if decision.prefix and is_news:
            self._seen[self._engine.seen(moved, decision)] += 1
        return Target(record, moved.ends, self._engine.express(moved, decision), shadow)

    def _ends(self, subject: _Subject) -> tuple[End, ...]:
        """An end moves when its CONCERNS link does, as in a merge of entities and its undo."""
        record, ends = subject.record, []
        homes = self._view.shadows.get(record.key, Shadow()).home or [end.key for end in record.ends]
        for end, home, role in zip(record.ends, homes, ROLES, strict=False):
            keys = [e.end for e in subject.links if e.type is LinkType.CONCERNS and e.properties == role]
            old = self._subjects.get(end.key)
            new = [key for key in keys if key in self._subjects]
            # A merge of claims gives a claim several links in one role, and only one of them is its end.
            heirs = [key for key in new if home == key or home in _absorbed(self._subjects[key].after)]
            if old and new and (heirs or end.key not in keys):
                end = self._view.end_of(self._subjects[(heirs or new)[-1]].record)
            ends.append(end)
        return tuple(ends)

    def _decision(self, subject: _Subject, node: Node) -> Decision:
        own, get = subject.own, node.properties.get
        if node.family is not Family.CLAIM:
            known = as_list(own.properties.get("aliases"))
            return Decision(aliases=[alias for alias in as_list(get("aliases")) if alias not in known])
        decision = Decision(*_marks(node, own), is_restored=own.is_superseded and not node.is_superseded)
        if _is_newly_superseded(node, own):
            key = as_text(get("superseded_by"))
            successor = self._view.by_key([key]).get(key) if key else None
            at = _time(get("superseded_at"))
            return decision._replace(
                ended=(_time(get("valid_until") or at), at), successor=successor, is_restored=False
            )
        if node.status.is_withdrawn and not node.is_superseded:
            at = _time(get("retracted_at") or self._when_sources_fell(subject))
            return decision._replace(ended=(at, at), is_restored=False)
        return decision

    def _when_sources_fell(self, subject: _Subject) -> Value | None:
        keys = [link.end for link in subject.links if link.type is LinkType.SOURCED_FROM]
        times = [
            edited.after.properties.get("retracted_at")
            if (edited := self._subjects.get(key)) and edited.after
            else self._view.shadows.get(key, Shadow()).values.get("retracted_at")
            for key in keys
        ]
        return max(filter(None, times), key=epoch, default=None)

    def _new_wish(self, target: Target) -> Wish | None:
        """A copy that was merged away leaves the passages alone, since its survivor says the same."""
        subject, moved = self._subjects[target.record.key], target.record._replace(ends=target.ends)
        before = _wish(subject.before, subject.own, subject.record)
        after = _wish(subject.after, subject.own, moved)
        is_due = after != before or target.record.key in self._repaired
        return after if subject.own.family is Family.CLAIM and is_due else None

    def _merged_copies(self) -> tuple[list[Record], list[Record]]:
        """The merged copies whose words come back with their survivor, and those forgotten with it."""
        freed, hidden = [], []
        for key, subject in self._subjects.items():
            before, after = _forgotten_copies(subject.before), _forgotten_copies(subject.after)
            freed += self._repeats.merged_into(key, [each for each in before if each not in after])
            if subject.after and (before != after or _is_news(subject.before, subject.after)):
                hidden += self._repeats.merged_into(key, after)
        return freed, hidden

    def _keep_the_rest(self, targets: Sequence[Target]) -> None:
        """A shadow gets whatever the node should have and its record's projection will lack."""
        records = [target.record._replace(ends=target.ends) for target in targets]
        projected = defaultdict(list)
        for link in self._reader.projected_links(records):
            projected[link[0]].append(Link(*link))
        for target, record in zip(targets, records, strict=True):
            subject, shadow = self._subjects[record.key], target.shadow
            if subject.after:
                successor = as_text(subject.own.properties.get("superseded_by"))
                own, meant = self._reader.uncorrected(record, successor).properties, subject.after.properties
                names = sorted({*own, *meant} - {"group_id"})
                values = {n: meant.get(n) for n in names if not same(own.get(n), meant.get(n))}
                # A successor that was merged away is not found now, but will be once that merge is undone.
                if shadow.values.get("superseded_by", "") is None and "superseded_by" not in meant:
                    values["superseded_by"] = None
                shadow.values = values
            shadow.links = list(map(as_row, _without(subject.links, projected[record.key])))
            shadow.unlinked = list(map(as_row, _without(projected[record.key], subject.links)))
            self._keep_shadow(target)

    def _keep_shadow(self, target: Target) -> None:
        key, shadow = target.record.key, target.shadow
        shadow.found_as = "" if target.stored_key == key else target.stored_key
        data = None if shadow.is_needless else shadow.as_json()
        self._editor.keep(SHADOW, key, self._view.shadow_records.get(key), data)

    def forecast(self) -> Forecast:
        name, subjects = self._engine.name, self._subjects.values()
        forgotten = [s for s in subjects if s.after and s.after.is_forgotten and _is_news(s.before, s.after)]
        sentences = [f"{name} still returns {counted(n, 'claim')}, {how}." for how, n in self._seen.items()]
        leftovers = self._repeats.leftovers([*(each.record for each in forgotten), *self._hidden_copies])
        kin = self._kin([subject.record for subject in forgotten])
        if forgotten:
            uncleared = [leftover for leftover in leftovers if not leftover.is_cleared]
            sentences.append(self._on_forgetting(len(forgotten), len(uncleared), len(kin)))
            if not self._repeats.is_thorough:
                sentences.append("With so many claims, only the passages that they came from were searched.")
            sentences.append(self._engine.caveat)
        sentences += self._on_the_rest()
        if titles := list(dict.fromkeys(self._repeats.outdated)):
            sentences.append(f"{listed(titles)} changed meanwhile, so the rewriting was left out.")
        if restored := sum(any(m.new is not None for m in each.values()) for each in self._mends.values()):
            sentences.append(f"{name} can read {counted(restored, 'record')} again.")
        if broken := len(self._mends) - restored:
            sentences.append(f"{name} will fail on {counted(broken, 'record')} again.")
        if not sentences and not self.edits.changes():
            sentences.append(f"Nothing changes for the agent, since {name} has no place for this.")
        return Forecast(" ".join(filter(None, sentences)), leftovers, kin)

    def _on_the_rest(self) -> list[str]:
        name, subjects = self._engine.name, self._subjects.values()
        sentences = []
        if cleared := sum(_is_set_apart(s.before, s.own) and _is_plain(s.after, s.own) for s in subjects):
            sentences.append(f"{name} returns {counted(cleared, 'claim')} as current again.")
        if self._unmarkable:
            sentences.append(
                f"{name} stops returning {counted(self._unmarkable, 'claim')} that it cannot mark."
            )
        if copies := len(self._merges(Family.CLAIM)):
            sentences.append(f"{name} stops returning {counted(copies, 'copy', 'copies')}.")
        if self._merges(Family.ENTITY):
            sentences.append(f"{name} may make the merged entity anew when it hears that name again.")
        return sentences

    def _on_forgetting(self, claims: int, passages: int, kin: int) -> str:
        name, these = self._engine.name, "this claim" if claims == 1 else f"these {claims:,} claims"
        if not passages and not kin:
            return f"{name} will no longer return {these}."
        where = [counted(n, noun) for n, noun in ((passages, "passage"), (kin, "other claim")) if n]
        return f"{name} will no longer return {these}, but may still say the same in {listed(where)}."

    def _kin(self, forgotten: Sequence[Record]) -> list[Node]:
        kin = {record.key: record for record in self._engine.kin(forgotten, self._view)} if forgotten else {}
        shown = [key for key, record in kin.items() if self._view.users.shows(record)]
        nodes = [Node(*stored) for stored in self._reader.nodes(shown)]
        after = [self._subjects[node.key].after if node.key in self._subjects else node for node in nodes]
        return sorted((node for node in after if node and not node.is_forgotten), key=lambda node: node.key)


def _absorbed(node: Node | None) -> list[str]:
    return as_list(node.properties.get("merged_from_ids")) if node else []


def _wish(node: Node | None, own: Node, record: Record) -> Wish:
    if node is None:
        return Wish(record)
    rewrites = rewrites_of(node) if node.is_forgotten else ()
    return Wish(record, _prefix(node, own), node.is_forgotten, rewrites)


def _forgotten_copies(node: Node | None) -> list[str]:
    return _absorbed(node) if node and node.is_forgotten else []


def _is_news(before: Node | None, after: Node) -> bool:
    """Whether the step forgets a claim, or rewrites the passages of one that is forgotten."""
    return before is None or not before.is_forgotten or rewrites_of(before) != rewrites_of(after)


def _is_set_apart(node: Node | None, own: Node) -> bool:
    return node is not None and (node.is_retired or bool(_prefix(node, own)))


def _is_plain(node: Node | None, own: Node) -> bool:
    return node is not None and node.family is Family.CLAIM and not _is_set_apart(node, own)


def _is_newly_superseded(node: Node, own: Node) -> bool:
    """Only an analyst's supersession counts, and not the engine's own."""
    names = ("superseded_at", "superseded_by")
    return node.is_superseded and not same(*([each.properties.get(n) for n in names] for each in (node, own)))


def _prefix(node: Node | None, own: Node) -> str:
    if node is None or node.family is not Family.CLAIM:
        return ""
    if node.status.is_withdrawn:
        return RETRACTED
    if _is_newly_superseded(node, own) or (node.is_superseded and MARKED_PAST in node.properties):
        return OUTDATED
    return CONTESTED if node.status is Status.CONTESTED else ""


def _marks(node: Node | None, own: Node) -> tuple[str, bool]:
    """The mark that the node calls for, and whether that mark is written into its text."""
    prefix = _prefix(node, own)
    return prefix, node is not None and (prefix != OUTDATED or MARKED_PAST in node.properties)


def _time(value: Value | None) -> Typed:
    return value if isinstance(value, Typed) else now()


def _changed(links: Sequence[Link], changes: Sequence[LinkChange]) -> list[Link]:
    gone = [link for change in changes if (link := change.link_before)]
    return _without(links, gone) + [link for change in changes if (link := change.link_after)]


def _without(links: Iterable[Link], others: Iterable[Link]) -> list[Link]:
    """Each of the others takes away one equal link."""
    unmatched, kept = Counter(link.identity for link in others), []
    for link in links:
        unmatched[link.identity] -= 1
        if unmatched[link.identity] < 0:
            kept.append(link)
    return kept
