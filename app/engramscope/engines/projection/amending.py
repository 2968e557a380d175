"""Cuts, marks and rewrites the passages that repeat claims, and joins those of merged entities.

Unasked, a sentence is cut or marked only where it stands whole, in a passage that belongs to the claim, and
if no other claim of that passage stands on it. Any other repeat is left for the analyst.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from engramscope.corrections.actions.native import Rewrite
from engramscope.corrections.requests import Rejected
from engramscope.engines.projection.engine import PREFIXES, PassageField, Record
from engramscope.engines.projection.passages import Amendment
from engramscope.engines.projection.repeats import Repeats
from engramscope.engines.projection.sentences import is_role, labels_in, sentence_key, whole_spans
from engramscope.engines.projection.shadows import Shadow
from engramscope.engines.projection.view import NativeView
from engramscope.memory.values import encode
from engramscope.memory.wording import quoted


class Wish(NamedTuple):
    """Says how a claim should appear in the passages that repeat it."""

    claim: Record
    prefix: str = ""
    is_forgotten: bool = False
    rewrites: Sequence[Rewrite] = ()
    """Only a forgotten claim has rewrites."""

    @property
    def allowed(self) -> set[tuple[str, str]]:
        """Returns the kind and the detail of each amendment that may stay."""
        if self.is_forgotten:
            return {("cut", ""), *(("rewrite", encode(each)) for each in self.rewrites)}
        return {("prefix", self.prefix)}


class Amender:
    """Changes the passages that `repeats` holds. The RecordEditor then stores them."""

    def __init__(self, view: NativeView, repeats: Repeats) -> None:
        self._view, self._engine, self._repeats, self._passages = view, view.engine, repeats, repeats.passages
        self.outdated: list[str] = []
        """The passages with these titles changed after the analyst read them, and so were not rewritten."""

    def unite(self, survivor: Record, duplicate: Record) -> None:
        """Adds to the survivor's summary or description the lines that only the duplicate's has.

        The survivor also takes the text attributes that it lacks, and adds to those that are prose.
        """
        places = zip(self._engine.own_places(survivor), self._engine.own_places(duplicate), strict=True)
        pairs = [(place, theirs) for place, theirs in places if place.name in self._engine.united]
        own = self._view.attributes([survivor]).get(survivor.key, {})
        for theirs, text in self._repeats.text_attributes([duplicate])[duplicate.key]:
            if not own.get(theirs.name) or all(str(each).endswith(".") for each in (text, own[theirs.name])):
                pairs.append((theirs._replace(holder=survivor), theirs))
        for place, theirs in pairs:
            self._repeats.read([place, theirs])
            passage, other = self._passages[place.id], self._passages[theirs.id]
            known = set(passage.unmarked(passage.text()).splitlines())
            if new := [line for line in other.unmarked(other.text()).splitlines() if line not in known]:
                passage.amendments.append(Amendment("unite", duplicate.key, "", "\n".join(["", *new])))

    def amend(self, wishes: Sequence[Wish], revived: Collection[str] = ()) -> None:
        """Lifts the amendments that are no longer wished for, then cuts and marks, and lastly rewrites."""
        self._lift({wish.claim.key: wish.allowed for wish in wishes} | {key: set() for key in revived})
        marked = [wish for wish in wishes if wish.prefix or wish.is_forgotten]
        self._undo_cuts_for([w.claim for w in wishes if not (w.is_forgotten or w.claim.handle)])
        self._repeats.read_for([w.claim for w in marked], [w.claim for w in marked if w.is_forgotten])
        self._mark(marked, {wish.claim.key: wish for wish in wishes})
        forgotten = [wish.claim.key for wish in marked if wish.is_forgotten]
        self._repeats.as_shown = {name: passage.text() for name, passage in self._passages.items()}
        for wish in marked:
            for rewrite in wish.rewrites:
                self._rewrite(wish.claim, rewrite, forgotten)

    def _lift(self, allowed: Mapping[str, set[tuple[str, str]]]) -> None:
        def stays(each: Amendment) -> bool:
            detail = each.subject if each.kind == "rewrite" else each.text
            return each.owner not in allowed or (each.kind, detail) in allowed[each.owner]

        amended = self._repeats.amended
        touched = {name: kept for name, kept in amended.items() if not all(map(stays, kept.amendments))}
        self._repeats.read_amended(touched.values())
        for name, passage in touched.items():
            # If the engine has deleted the holder, only our record of the passage is left to correct.
            self._passages.setdefault(name, passage).amendments = list(filter(stays, passage.amendments))

    def _undo_cuts_for(self, claims: Sequence[Record]) -> None:
        """Restores the sentences of claims that return to the graph, whichever claim they were cut for."""
        repeats = self._repeats
        repeats.find(claims if repeats.amended else ())
        amended = [(c, p) for c in claims for p in repeats.own_places(c) if p.id in repeats.amended]
        repeats.read(place for _, place in amended)
        for claim, place in amended:
            passage, own = self._passages[place.id], set(map(sentence_key, self._engine.sentences(claim)))
            passage.amendments = [
                each
                for each in passage.amendments
                if each.kind != "cut" or sentence_key(each.subject) not in own
            ]

    def _mark(self, marked: Sequence[Wish], wishes: Mapping[str, Wish]) -> None:
        places = [
            (wish, place)
            for wish in marked
            for place in self._repeats.own_places(wish.claim)
            if wish.is_forgotten or not place.is_testimony
        ]
        passages = {place.id: self._passages[place.id] for _, place in places}
        versions = {
            name: {passage.text("append", "unite"), passage.text("append", "unite", "rewrite")}
            for name, passage in passages.items()
        }
        labels = {p.id: labels_in("\n".join(versions[p.id])) for _, p in places if p.is_testimony}
        speakers = self._speakers({label for found in labels.values() for label in found})
        due: list[tuple[Wish, PassageField, Amendment]] = []
        spelled: set[str] = set()
        for wish, place in places:
            own = tuple(sorted(speakers.intersection(labels.get(place.id, ()))))
            for sentence in self._engine.sentences(wish.claim):
                amendment = Amendment("prefix", wish.claim.key, sentence, wish.prefix)
                if wish.is_forgotten:
                    amendment = Amendment("cut", wish.claim.key, sentence, speakers=own)
                if found := {t[a:b] for t in versions[place.id] for a, b in whole_spans(t, sentence, own)}:
                    due.append((wish, place, amendment))
                    spelled |= {sentence, *found}
        standing = self._live_marks(spelled, marked, wishes) if due else {}
        made = {(name, each[:4]) for name, passage in passages.items() for each in passage.amendments}
        for wish, place, amendment in due:
            marks = standing.get((place.holder.key, sentence_key(amendment.subject)), ())
            # A shared sentence may still be marked if every claim that it states has the same mark.
            is_shared = any(wish.is_forgotten or mark != wish.prefix for mark in marks)
            if not is_shared and (place.id, amendment[:4]) not in made:
                made.add((place.id, amendment[:4]))
                passages[place.id].amendments.append(amendment)

    def _speakers(self, labels: set[str]) -> set[str]:
        """Picks the labels that name a speaker: roles, and entities, since engines make speakers entities."""
        roles = set(filter(is_role, labels))
        entities = self._view.among(self._engine.entity, "name", labels - roles)
        return roles | {entity.text("name") for entity in entities}

    def _live_marks(
        self, sentences: set[str], marked: Sequence[Wish], wishes: Mapping[str, Wish]
    ) -> Mapping[tuple[str, tuple[str, bool]], set[str]]:
        """Maps each holder and sentence to the marks of the claims that still state it; "" is no mark."""
        keys = set(map(sentence_key, sentences))
        kin = self._engine.kin([wish.claim for wish in marked], self._view)
        live = {
            claim.key: claim
            for claim in (*self._repeats.claims_saying(sentences), *kin)
            if (not wishes[claim.key].is_forgotten if claim.key in wishes else claim.handle)
            and not keys.isdisjoint(map(sentence_key, self._engine.sentences(claim)))
            and not self._engine.project(claim).get("superseded_at")
        }
        self._repeats.find(list(live.values()))
        standing = defaultdict(set)
        for key, claim in live.items():
            mark = wishes[key].prefix if key in wishes else self._stored_mark(key)
            for holder, sentence in product(self._repeats.holders_of[key], self._engine.sentences(claim)):
                standing[holder, sentence_key(sentence)].add(mark)
        return standing

    def _stored_mark(self, key: str) -> str:
        written = self._view.shadows.get(key, Shadow()).written.values()
        marks = (mark for mark in PREFIXES for value in written if str(value).startswith(mark.strip()))
        return next(marks, "")

    def _rewrite(self, claim: Record, rewrite: Rewrite, forgotten: Sequence[str]) -> None:
        place = self._repeats.places[claim.key].get(rewrite.passage)
        passage = self._passages.get(rewrite.passage) or self._repeats.amended.get(rewrite.passage)
        identity = ("rewrite", claim.key, encode(rewrite))
        if passage and any(each[:3] == identity for each in passage.amendments):
            return
        if place is None or passage is None or (passage.json_field and passage.base is None):
            if rewrite.was is None:
                problem = f"{quoted(rewrite.passage, 100)} is no passage that repeats that claim"
                raise Rejected("invalid_target", f"{problem}; a dry run lists them under `leftovers`.")
            self.outdated.append(place.title if place else rewrite.passage)
            return
        versions = (passage.text(), self._repeats.as_shown[place.id], passage.written or "")
        was = versions[0] if rewrite.was is None else rewrite.was
        # What follows the text that the analyst read is what the engine has added since.
        added = next((version[len(was) :] for version in versions if version.startswith(was)), None)
        if added is None:
            self.outdated.append(place.title)
            return
        covered = [key for key in forgotten if place.id in self._repeats.places[key]]
        text = passage.unmarked(rewrite.text + added if rewrite.text else added.lstrip())
        passage.amendments.append(Amendment("rewrite", claim.key, encode(rewrite), text, covered))
