"""Finds the passages that repeat claims, amends them, and tells which may still hold a withheld claim."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from engramscope.corrections.actions.passages import Rewrite
from engramscope.corrections.forecast import Leftover
from engramscope.corrections.requests import Rejected
from engramscope.engines.projection.passages import (
    Amendment,
    Passage,
    quotes,
    sentences_in,
    spellings,
    stands_in,
    text_in,
)
from engramscope.engines.projection.shadows import PASSAGE, data_of, name_of
from engramscope.engines.projection.view import NativeView
from engramscope.engines.protocol import PREFIXES, Place, Record
from engramscope.memory.text import fold
from engramscope.memory.values import Value, encode
from engramscope.memory.wording import quoted
from engramscope.stores.protocol import StoredNode
from engramscope.stores.selection import Selection

MOST_SOUGHT_EVERYWHERE = 200
"""Of more withheld sentences than this in one step, only the passages that they came from are read."""


class Wish(NamedTuple):
    """How a claim is to stand in the passages that repeat it."""

    claim: Record
    prefix: str = ""
    is_withheld: bool = False
    rewrites: Sequence[Rewrite] = ()


class Repeats:
    def __init__(self, view: NativeView) -> None:
        self._view, self._engine = view, view.engine
        self.passages: dict[str, Passage] = {}
        """Those that have been read, with the engine's latest writing taken in."""
        self.stored: dict[str, Value | None] = {}
        """The property that holds each of them."""
        self.holders: dict[str, Record] = {}
        self.outdated: list[str] = []
        """The titles of passages that changed after the analyst read them, and so were not rewritten."""
        self.is_thorough = True
        self._places: defaultdict[str, dict[str, Place]] = defaultdict(dict)
        self._as_shown: dict[str, str] = {}

    @cached_property
    def records(self) -> dict[str, StoredNode]:
        return {name_of(record, PASSAGE): record for record in self._view.native.own_records(PASSAGE)}

    @cached_property
    def _kept(self) -> dict[str, Passage]:
        return {name: Passage.from_json(data_of(record)) for name, record in self.records.items()}

    def places_of(
        self, claims: Sequence[Record], withheld: Sequence[Record] = ()
    ) -> Mapping[str, dict[str, Place]]:
        """Read the passages of these claims. For the withheld ones, also any other that has their words."""
        usual = self._engine.places(claims, self._view)
        for claim, place in (*usual, *self._quoting(withheld), *self._attributes(withheld)):
            known = self._places[claim.key].get(place.id)
            if known is None or known.is_remote:
                self._places[claim.key][place.id] = place
        self.read(place for claim in claims for place in self._places[claim.key].values())
        return self._places

    def _quoting(self, claims: Sequence[Record]) -> Iterator[tuple[Record, Place]]:
        cores = [(claim, spellings(s)) for claim in claims for s in self._engine.sentences(claim)]
        if len(cores) > MOST_SOUGHT_EVERYWHERE:
            self.is_thorough = False
            return
        for shape in self._engine.shapes if cores else ():
            for name in {place.name for place in self._engine.own_places(Record(shape, "", None, "", {}))}:
                sought = Selection(containing=(name, {each for _, core in cores for each in core}))
                for holder in self._view.select(shape, sought):
                    place = next(each for each in self._engine.own_places(holder) if each.name == name)
                    text, tenant = holder.text(name), self._engine.tenant_name
                    for claim, core in cores:
                        if claim.text(tenant) == holder.text(tenant) and quotes(text, core):
                            yield claim, place._replace(is_remote=True)

    def _attributes(self, claims: Sequence[Record]) -> Iterator[tuple[Record, Place]]:
        """The attributes of a claim's entities that name its other entity, or have its words."""
        if not (claims and self._engine.has_attributes):
            return
        entities = self._view.by_key({end.key for claim in claims for end in claim.ends})
        nodes = self._view.native.nodes({each.handle for each in entities.values() if each.handle})
        texts: dict[str | None, dict[str, str]] = {
            node.handle: {name: text for name, text in node.properties.items() if isinstance(text, str)}
            for node in nodes
        }
        for claim in claims:
            for end, other in permutations(claim.ends, 2):
                if not (holder := entities.get(end.key)):
                    continue
                usual = {*holder.shape.names, *(place.name for place in self._engine.own_places(holder))}
                for name, text in texts.get(holder.handle, {}).items():
                    place = Place(holder, name, f"Attribute {quoted(name)} of {quoted(end.name, 40)}")
                    if name not in usual and (fold(other.name) in fold(text) or self._quotes(text, claim)):
                        yield claim, place

    def _quotes(self, text: str, claim: Record) -> bool:
        return quotes(text, (each for s in self._engine.sentences(claim) for each in spellings(s)))

    def read_amended(self, holder: Record) -> None:
        kept = (each for each in self._kept.values() if each.holder == holder.key)
        self.read(Place(holder, each.name, "", each.json_field) for each in kept)

    def read(self, places: Iterable[Place]) -> None:
        unread = {place.id: place for place in places if place.id not in self.passages}
        handles = {place.holder.handle for place in unread.values() if place.holder.handle}
        names = sorted({place.name for place in unread.values()})
        nodes = self._view.native.select_nodes(Selection(names=names, handles=handles)) if handles else ()
        found = {node.handle: node.properties for node in nodes}
        for name, (holder, property_, _, json_field, *_) in unread.items():
            properties = found.get(holder.handle, {}) if holder.handle else self._view.removed(holder.key)
            stored = self.stored[name] = properties.get(property_)
            self.holders[name] = holder
            passage = self._kept.get(name)
            # The text of an entity that is out of the graph is in our hands alone.
            if passage and holder.handle:
                passage.catch_up(text_in(stored, json_field))
            self.passages[name] = passage or Passage.of(
                holder.key, holder.shape, property_, json_field, stored
            )

    def unite(self, survivor: Record, duplicate: Record) -> None:
        for place, theirs in zip(*(self._united(each) for each in (survivor, duplicate)), strict=True):
            self.read([place, theirs])
            passage, other = self.passages[place.id], self.passages[theirs.id]
            known = set(passage.unmarked(passage.text()).splitlines())
            if new := [line for line in other.unmarked(other.text()).splitlines() if line not in known]:
                passage.amendments.append(Amendment("unite", duplicate.key, "", "\n".join(["", *new])))

    def _united(self, entity: Record) -> list[Place]:
        return [place for place in self._engine.own_places(entity) if place.name in self._engine.united]

    def amend(self, wishes: Sequence[Wish], revived: Collection[str] = ()) -> None:
        """Lift what is no longer wished for, then cut and mark, and last of all rewrite."""
        self._lift({wish.claim.key: self._allowed(wish) for wish in wishes} | {key: set() for key in revived})
        marked = [wish for wish in wishes if wish.prefix or wish.is_withheld]
        places = self.places_of([w.claim for w in marked], [w.claim for w in marked if w.is_withheld])
        for wish in marked:
            for place in places[wish.claim.key].values():
                self._mark(self.passages[place.id], place, wish)
        withheld = [wish.claim.key for wish in marked if wish.is_withheld]
        self._as_shown = {name: passage.text() for name, passage in self.passages.items()}
        for wish in (wish for wish in marked if wish.is_withheld):
            for rewrite in wish.rewrites:
                self._rewrite(wish.claim, rewrite, withheld)

    def _allowed(self, wish: Wish) -> set[tuple[str, str]]:
        if wish.is_withheld:
            return {("cut", ""), *(("rewrite", encode(each)) for each in wish.rewrites)}
        return {("prefix", wish.prefix)}

    def _lift(self, allowed: Mapping[str, set[tuple[str, str]]]) -> None:
        def stays(each: Amendment) -> bool:
            detail = each.subject if each.kind == "rewrite" else each.text
            return each.owner not in allowed or (each.kind, detail) in allowed[each.owner]

        touched = {name: kept for name, kept in self._kept.items() if not all(map(stays, kept.amendments))}
        holders = self._view.parked | self._view.by_key({passage.holder for passage in touched.values()})
        self.read(
            Place(holders[passage.holder], passage.name, "", passage.json_field)
            for passage in touched.values()
            if passage.holder in holders
        )
        for name, passage in touched.items():
            # Where the engine has deleted the holder, only our record of it is left to put right.
            self.passages.setdefault(name, passage).amendments = list(filter(stays, passage.amendments))

    def _mark(self, passage: Passage, place: Place, wish: Wish) -> None:
        if place.is_testimony and not wish.is_withheld:
            return
        whole = passage.text("append", "unite") + "\n" + passage.text("append", "unite", "rewrite")
        for sentence in self._engine.sentences(wish.claim):
            amendment = Amendment("prefix", wish.claim.key, sentence, wish.prefix)
            if wish.is_withheld:
                amendment = Amendment("cut", wish.claim.key, sentence)
            if amendment not in passage.amendments and stands_in(whole, sentence):
                passage.amendments.append(amendment)

    def _rewrite(self, claim: Record, rewrite: Rewrite, withheld: Sequence[str]) -> None:
        place = self._places[claim.key].get(rewrite.passage)
        passage = self.passages.get(rewrite.passage) or self._kept.get(rewrite.passage)
        if passage and any(
            each[:3] == ("rewrite", claim.key, encode(rewrite)) for each in passage.amendments
        ):
            return
        if place is None or passage is None or (passage.json_field and passage.base is None):
            if rewrite.was is None:
                problem = f"{quoted(rewrite.passage, 100)} is no passage that repeats that claim"
                raise Rejected("invalid_target", f"{problem}; a dry run lists them under `leftovers`.")
            self.outdated.append(place.title if place else rewrite.passage)
            return
        versions = (passage.text(), self._as_shown[place.id], passage.written or "")
        was = versions[0] if rewrite.was is None else rewrite.was
        # What follows the text that the analyst read is what the engine has added since.
        added = next((version[len(was) :] for version in versions if version.startswith(was)), None)
        if added is None:
            self.outdated.append(place.title)
            return
        covered = [key for key in withheld if place.id in self._places[key]]
        text = passage.unmarked(rewrite.text + added if rewrite.text else added.lstrip())
        passage.amendments.append(Amendment("rewrite", claim.key, encode(rewrite), text, covered))

    def leftovers(self, claims: Sequence[Record]) -> list[Leftover]:
        """A passage is cleared only if all that remains of it is, word for word, other claims."""
        candidates = [(claim, place) for claim in claims for place in self._places[claim.key].values()]
        texts = {place.id: self.passages[place.id].text() for _, place in candidates}
        sentences = {name: sentences_in(text) for name, text in texts.items()}
        explained = self._claimed({sentence for found in sentences.values() for sentence in found})
        found: dict[str, Leftover] = {}
        for claim, place in candidates:
            text, passage = texts[place.id], self.passages[place.id]
            prose = [sentence for sentence in sentences[place.id] if sentence not in explained]
            is_quoted = self._quotes(text, claim)
            is_rewritten = any(each.kind == "rewrite" for each in passage.amendments)
            is_open = is_quoted or (_names_entities(claim, prose) if place.is_remote else bool(prose))
            if is_open or is_rewritten:
                shown = self._as_shown.get(place.id, text)
                is_settled = not is_quoted and (not is_open or self._is_read(passage, claim))
                if place.id not in found or (found[place.id].is_settled and not is_settled):
                    found[place.id] = Leftover(
                        passage=place.id,
                        claim=claim.key,
                        title=place.title,
                        text=shown,
                        is_settled=is_settled,
                    )
        words = {word for claim in claims for s in self._engine.sentences(claim) for word in fold(s).split()}
        return sorted(
            found.values(), key=lambda each: (-len(words & set(fold(each.text).split())), each.passage)
        )

    def _is_read(self, passage: Passage, claim: Record) -> bool:
        """Whether an analyst rewrote it for this claim, or while withholding it among others."""
        rewrites = (each for each in passage.amendments if each.kind == "rewrite")
        return any(each.owner == claim.key or claim.key in each.covers for each in rewrites)

    def _claimed(self, sentences: set[str]) -> set[str]:
        """Those that are the very words of a claim."""
        sought = {mark + each for s in sentences for each in (s, s.rstrip(".")) for mark in ("", *PREFIXES)}
        found = set()
        for shape in self._engine.shapes:
            if shape.quoted:
                claims = self._view.listing(shape, shape.quoted, sought)
                found |= {s for claim in claims if claim.handle for s in self._engine.sentences(claim)}
        return {sentence for sentence in sentences if not found.isdisjoint((sentence, sentence.rstrip(".")))}


def _names_entities(claim: Record, prose: Sequence[str]) -> bool:
    names = [end.name for end in claim.ends] or [claim.text(each.name) for each in claim.shape.references]
    text = fold(" ".join(prose))
    return bool(prose) and all(fold(name) in text for name in names)
