"""Finds the passages that repeat claims, amends them, and tells which may still hold a forgotten claim.

Unasked, a sentence is cut or marked only where it stands whole, in a passage that belongs to the claim, and
if no other claim of that passage stands on it. Any other repeat is left for the analyst.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import permutations, product
from typing import NamedTuple

from engramscope.corrections.actions.native import Rewrite
from engramscope.corrections.forecast import Leftover
from engramscope.corrections.requests import Rejected
from engramscope.engines.projection.engine import PREFIXES, PassageField, Record
from engramscope.engines.projection.passages import (
    Amendment,
    Passage,
    quoted_in,
    sentences_in,
    spellings,
    text_in,
)
from engramscope.engines.projection.sentences import is_role, labels_in, sentence_key, whole_places
from engramscope.engines.projection.shadows import PASSAGE, Shadow, data_of, name_of
from engramscope.engines.projection.view import NativeView
from engramscope.memory.quotations import Phrases, Words, words_of
from engramscope.memory.text import fold
from engramscope.memory.times import epoch
from engramscope.memory.values import Value, encode
from engramscope.memory.wording import quoted
from engramscope.stores.protocol import StoredLink, StoredNode
from engramscope.stores.selection import Selection

MOST_SOUGHT_EVERYWHERE = 200
"""If a step forgets more sentences than this, only the passages that they came from are read."""


class Wish(NamedTuple):
    """How a claim is to stand in the passages that repeat it."""

    claim: Record
    prefix: str = ""
    is_forgotten: bool = False
    rewrites: Sequence[Rewrite] = ()

    @property
    def allowed(self) -> set[tuple[str, str]]:
        """The kind and the detail of each amendment that may stay."""
        if self.is_forgotten:
            return {("cut", ""), *(("rewrite", encode(each)) for each in self.rewrites)}
        return {("prefix", self.prefix)}


class Repeats:
    def __init__(self, view: NativeView) -> None:
        self._view, self._engine = view, view.engine
        self.passages: dict[str, Passage] = {}
        """The passages read so far, with the engine's latest writing taken in."""
        self.stored: dict[str, Value | None] = {}
        """For each passage, the stored value of the property that holds it."""
        self.holders: dict[str, Record] = {}
        self.links: defaultdict[str, list[StoredLink]] = defaultdict(list)
        """For each passage that is a shape's `link_text`, the links that hold it, oldest first."""
        self.outdated: list[str] = []
        """The titles of passages that changed after the analyst read them, and so were not rewritten."""
        self.undone: set[str] = set()
        """The claims and merged entities whose amendments to those passages the engine has undone."""
        self.is_thorough = True
        self._places: defaultdict[str, dict[str, PassageField]] = defaultdict(dict)
        self._holders_of: defaultdict[str, set[str]] = defaultdict(set)
        """For each claim, the records that it was read from or written into."""
        self._as_shown: dict[str, str] = {}
        self._survivors: dict[str, str] = {}
        """For each merged copy that is forgotten with a claim, that claim."""

    @cached_property
    def records(self) -> dict[str, StoredNode]:
        return {name_of(record, PASSAGE): record for record in self._view.native.own_records(PASSAGE)}

    @cached_property
    def _kept(self) -> dict[str, Passage]:
        return {name: Passage.from_json(data_of(record)) for name, record in self.records.items()}

    def merged_into(self, survivor: str, keys: Collection[str]) -> list[Record]:
        """The records of merged copies. What is left of their words is then listed for the survivor."""
        parked = self._view.parked
        records = [parked[key] for key in keys if key in parked]
        records += self._view.by_key([key for key in keys if key not in parked]).values()
        self._survivors.update((record.key, survivor) for record in records)
        return records

    def places_of(
        self, claims: Sequence[Record], forgotten: Sequence[Record] = ()
    ) -> Mapping[str, dict[str, PassageField]]:
        """Read the passages of these claims. For the forgotten ones, also any other that has their words."""
        self._note(self._engine.places(claims, self._view))
        self._note(self._quoting(forgotten))
        self._note(self._attributes(claims))
        for copy, survivor in self._survivors.items():
            self._places[survivor] = self._places[copy] | self._places[survivor]
        self.read(place for claim in claims for place in self._places[claim.key].values())
        return self._places

    def _note(self, places: Iterable[tuple[Record, PassageField]]) -> None:
        for claim, place in places:
            if not place.is_remote:
                self._holders_of[claim.key].add(place.holder.key)
            known = self._places[claim.key].get(place.id)
            if known is None or known.is_remote:
                self._places[claim.key][place.id] = place

    def _own_places(self, claim: Record) -> list[PassageField]:
        return [p for p in self._places[claim.key].values() if p.holder.key in self._holders_of[claim.key]]

    def _quoting(self, claims: Sequence[Record]) -> Iterator[tuple[Record, PassageField]]:
        sentences = [sentence for claim in claims for sentence in self._engine.sentences(claim)]
        if len(sentences) > MOST_SOUGHT_EVERYWHERE:
            self.is_thorough = False
            return
        phrases, leaving = Phrases(sentences), {claim.key for claim in claims}
        spelled = {each for sentence in sentences for each in spellings(sentence)}
        wordings = [(claim, self._wordings(claim)) for claim in claims]
        for shape in self._engine.shapes if spelled else ():
            blank, on_links = Record(shape, "", None, "", {}), shape.link_text[1]
            for name in {place.name for place in self._engine.own_places(blank)} - {on_links}:
                for holder in self._view.select(shape, Selection(containing=(name, spelled))):
                    places = [p for p in self._engine.own_places(holder) if p.name in (name, on_links)]
                    found = quoted_in(holder.text(name), phrases)
                    for claim, own in wordings if holder.handle and holder.key not in leaving else ():
                        if own & found and self._share_a_tenant(claim, holder):
                            if self._engine.is_source_of(holder, claim) and self._is_alone(claim, holder):
                                self._holders_of[claim.key].add(holder.key)
                            yield from ((claim, place._replace(is_remote=True)) for place in places)

    def _share_a_tenant(self, claim: Record, holder: Record) -> bool:
        mine, theirs = self._view.tenants_of(claim), self._view.tenants_of(holder)
        return not mine or not theirs or not set(mine).isdisjoint(theirs)

    def _is_alone(self, claim: Record, holder: Record) -> bool:
        """Whether no user who keeps the claim can have a part in the holder."""
        return not claim.users or set(holder.users or claim.users) <= set(self._view.tenants_of(claim))

    def _wordings(self, claim: Record) -> set[Words]:
        return set(map(words_of, self._engine.sentences(claim)))

    def _attributes(self, claims: Sequence[Record]) -> Iterator[tuple[Record, PassageField]]:
        """The attributes of a claim's entities that name its other entity, or have its words."""
        if not (claims and self._engine.has_attributes):
            return
        entities = self._view.by_key({end.key for claim in claims for end in claim.ends})
        texts = self.text_attributes(entities.values())
        for claim in claims:
            for end, other in permutations(claim.ends, 2):
                for place, text in texts.get(end.key, ()):
                    if quoted_in(text, Phrases([other.name, *self._engine.sentences(claim)])):
                        yield claim, place

    def text_attributes(self, entities: Collection[Record]) -> dict[str, list[tuple[PassageField, str]]]:
        attributes, texts = self._view.attributes(entities), defaultdict(list)
        for entity in entities:
            for name, text in attributes.get(entity.key, {}).items():
                if isinstance(text, str):
                    title = f"Attribute {quoted(name)} of {quoted(entity.text('name'), 40)}"
                    texts[entity.key].append((PassageField(entity, name, title), text))
        return texts

    def lifted_marks(self) -> list[tuple[str, Passage, str]]:
        """The marks that the engine has written back into passages: each one's claim, passage and sentence.

        The claims that have such a mark themselves are then in the view's `write_backs.stale`.
        """
        engine, places = self._engine, list[PassageField]()
        marks = [mark.strip().lower() for mark in PREFIXES]
        for shape in engine.shapes if engine.writes_back else ():
            blank = Record(shape, "", None, "", {})
            names = {p.name for p in engine.own_places(blank) if not (p.is_testimony or p.is_remote)}
            for name in filter(None, {shape.quoted, *names}):
                holders = self._view.select(shape, Selection(containing=(name, marks)))
                places += [p for holder in holders for p in engine.own_places(holder) if p.name == name]
        self.read(places)
        found = [(self.passages[p.id], s) for p in places for s in self.passages[p.id].marked_by_engine()]
        claims = self._claims_saying({sentence for _, sentence in found}) if found else ()
        keys = {sentence_key(s): claim.key for claim in claims for s in engine.sentences(claim)}
        return [(keys[sentence_key(s)], passage, s) for passage, s in found if sentence_key(s) in keys]

    def read_amended(self, holder: Record) -> None:
        """Read the passages of this record that we have changed."""
        kept = (each for each in self._kept.values() if each.holder == holder.key)
        self.read(PassageField(holder, each.name, "", each.json_field) for each in kept)

    def read_amended_for(self, owners: Set[str]) -> None:
        """Read the passages that we have changed for the sake of these claims or merged entities."""
        self._read_kept(
            [kept for kept in self._kept.values() if any(each.owner in owners for each in kept.amendments)]
        )

    def _read_kept(self, passages: Collection[Passage]) -> None:
        holders = self._view.parked | self._view.by_key({passage.holder for passage in passages})
        self.read(
            PassageField(holders[passage.holder], passage.name, "", passage.json_field)
            for passage in passages
            if passage.holder in holders
        )

    def read(self, places: Iterable[PassageField]) -> None:
        unread = {place.id: place for place in places if place.id not in self.passages}
        handles = {place.holder.handle for place in unread.values() if place.holder.handle}
        names = sorted({place.name for place in unread.values()})
        nodes = self._view.native.select_nodes(Selection(names=names, handles=handles)) if handles else ()
        found = {node.handle: node.properties for node in nodes}
        self._read_links([each for each in unread.values() if each.name == each.holder.shape.link_text[1]])
        for name, (holder, property_, _, json_field, *_) in unread.items():
            properties = found.get(holder.handle, {}) if holder.handle else self._view.removed(holder.key)
            on_links = [link.properties[property_] for link in self.links.get(name, ())]
            stored = encode(on_links) if on_links else properties.get(property_)
            self.stored[name], self.holders[name] = stored, holder
            passage = self._kept.get(name)
            # The text of an entity that is out of the graph is in our hands alone.
            if passage and holder.handle:
                self.undone |= passage.catch_up(text_in(stored, json_field), self.claimed)
            self.passages[name] = passage or Passage.of(
                holder.key, holder.shape, property_, json_field, stored
            )

    def _read_links(self, places: Sequence[PassageField]) -> None:
        for label, name in {place.holder.shape.link_text for place in places}:
            passages = {place.holder.handle: place.id for place in places if place.holder.handle}
            found = self._view.native.links(passages.keys(), "in", [label])
            # The order must survive our rewording of a link, and a merge's moving it.
            found.sort(key=lambda link: encode({**link.properties, name: ""}))
            for link in sorted(found, key=lambda link: epoch(link.properties.get("created_at"))):
                if isinstance(link.properties.get(name), str):
                    self.links[passages[link.end]].append(link)

    def unite(self, survivor: Record, duplicate: Record) -> None:
        """The survivor also takes the text attributes that it lacks, and adds to those that are prose."""
        pairs = list(zip(*(self._united(each) for each in (survivor, duplicate)), strict=True))
        own = self._view.attributes([survivor]).get(survivor.key, {})
        for theirs, text in self.text_attributes([duplicate])[duplicate.key]:
            if not own.get(theirs.name) or all(str(each).endswith(".") for each in (text, own[theirs.name])):
                pairs.append((theirs._replace(holder=survivor), theirs))
        for place, theirs in pairs:
            self.read([place, theirs])
            passage, other = self.passages[place.id], self.passages[theirs.id]
            known = set(passage.unmarked(passage.text()).splitlines())
            if new := [line for line in other.unmarked(other.text()).splitlines() if line not in known]:
                passage.amendments.append(Amendment("unite", duplicate.key, "", "\n".join(["", *new])))

    def _united(self, entity: Record) -> list[PassageField]:
        return [place for place in self._engine.own_places(entity) if place.name in self._engine.united]

    def amend(self, wishes: Sequence[Wish], revived: Collection[str] = ()) -> None:
        """Lift what is no longer wished for, then cut and mark, and last of all rewrite."""
        self._lift({wish.claim.key: wish.allowed for wish in wishes} | {key: set() for key in revived})
        marked = [wish for wish in wishes if wish.prefix or wish.is_forgotten]
        self._give_back([w.claim for w in wishes if not (w.is_forgotten or w.claim.handle)])
        self.places_of([w.claim for w in marked], [w.claim for w in marked if w.is_forgotten])
        self._mark(marked, {wish.claim.key: wish for wish in wishes})
        forgotten = [wish.claim.key for wish in marked if wish.is_forgotten]
        self._as_shown = {name: passage.text() for name, passage in self.passages.items()}
        for wish in (wish for wish in marked if wish.is_forgotten):
            for rewrite in wish.rewrites:
                self._rewrite(wish.claim, rewrite, forgotten)

    def _lift(self, allowed: Mapping[str, set[tuple[str, str]]]) -> None:
        def stays(each: Amendment) -> bool:
            detail = each.subject if each.kind == "rewrite" else each.text
            return each.owner not in allowed or (each.kind, detail) in allowed[each.owner]

        touched = {name: kept for name, kept in self._kept.items() if not all(map(stays, kept.amendments))}
        self._read_kept(touched.values())
        for name, passage in touched.items():
            # Where the engine has deleted the holder, only our record of it is left to put right.
            self.passages.setdefault(name, passage).amendments = list(filter(stays, passage.amendments))

    def _give_back(self, claims: Sequence[Record]) -> None:
        """A claim that returns stands on its sentence again, for whichever claim's sake that was cut."""
        self._note(self._engine.places(claims, self._view) if claims and self._kept else ())
        amended = [(c, place) for c in claims for place in self._own_places(c) if place.id in self._kept]
        self.read(place for _, place in amended)
        for claim, place in amended:
            passage, own = self.passages[place.id], set(map(sentence_key, self._engine.sentences(claim)))
            passage.amendments = [
                each
                for each in passage.amendments
                if each.kind != "cut" or sentence_key(each.subject) not in own
            ]

    def _mark(self, marked: Sequence[Wish], wishes: Mapping[str, Wish]) -> None:
        places = [
            (wish, place)
            for wish in marked
            for place in self._own_places(wish.claim)
            if wish.is_forgotten or not place.is_testimony
        ]
        passages = {place.id: self.passages[place.id] for _, place in places}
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
                if found := {t[a:b] for t in versions[place.id] for a, b in whole_places(t, sentence, own)}:
                    due.append((wish, place, amendment))
                    spelled |= {sentence, *found}
        standing = self._standing_on(spelled, marked, wishes) if due else {}
        made = {(name, each[:4]) for name, passage in passages.items() for each in passage.amendments}
        for wish, place, amendment in due:
            marks = standing.get((place.holder.key, sentence_key(amendment.subject)), ())
            # A mark is still true where every claim that stands on the sentence has it.
            is_shared = any(wish.is_forgotten or mark != wish.prefix for mark in marks)
            if not is_shared and (place.id, amendment[:4]) not in made:
                made.add((place.id, amendment[:4]))
                passages[place.id].amendments.append(amendment)

    def _speakers(self, labels: set[str]) -> set[str]:
        """A label is a speaker's if it is a role or an entity's name, since engines make one of a speaker."""
        roles = set(filter(is_role, labels))
        return roles | {
            each.text("name") for each in self._view.among(self._engine.entity, "name", labels - roles)
        }

    def _standing_on(
        self, sentences: set[str], marked: Sequence[Wish], wishes: Mapping[str, Wish]
    ) -> Mapping[tuple[str, tuple[str, bool]], set[str]]:
        """By holder and sentence, the marks of the claims that are live after the step; "" for no mark."""
        keys = set(map(sentence_key, sentences))
        near = (*self._claims_saying(sentences), *self._engine.kin([w.claim for w in marked], self._view))
        live = {
            claim.key: claim
            for claim in near
            if (not wishes[claim.key].is_forgotten if claim.key in wishes else claim.handle)
            and not keys.isdisjoint(map(sentence_key, self._engine.sentences(claim)))
            and not self._engine.project(claim).get("superseded_at")
        }
        self._note(self._engine.places(list(live.values()), self._view) if live else ())
        standing = defaultdict(set)
        for key, claim in live.items():
            mark = wishes[key].prefix if key in wishes else self._stored_mark(key)
            for holder, sentence in product(self._holders_of[key], self._engine.sentences(claim)):
                standing[holder, sentence_key(sentence)].add(mark)
        return standing

    def _stored_mark(self, key: str) -> str:
        written = self._view.shadows.get(key, Shadow()).written.values()
        return next(
            (mark for mark in PREFIXES for value in written if str(value).startswith(mark.strip())), ""
        )

    def _rewrite(self, claim: Record, rewrite: Rewrite, forgotten: Sequence[str]) -> None:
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
        covered = [key for key in forgotten if place.id in self._places[key]]
        text = passage.unmarked(rewrite.text + added if rewrite.text else added.lstrip())
        passage.amendments.append(Amendment("rewrite", claim.key, encode(rewrite), text, covered))

    def leftovers(self, claims: Sequence[Record]) -> list[Leftover]:
        """A passage is cleared only if all that remains of it is, word for word, other claims."""
        candidates = [(claim, place) for claim in claims for place in self._places[claim.key].values()]
        candidates = [(claim, place) for claim, place in candidates if self._view.users.shows(place.holder)]
        texts = {place.id: self.passages[place.id].text() for _, place in candidates}
        sentences = {name: sentences_in(text) for name, text in texts.items()}
        explained = self.claimed({sentence for found in sentences.values() for sentence in found})
        phrases = Phrases(sentence for claim in claims for sentence in self._engine.sentences(claim))
        quotations = {name: quoted_in(text, phrases) for name, text in texts.items()}
        found: dict[str, Leftover] = {}
        for claim, place in candidates:
            text, passage = texts[place.id], self.passages[place.id]
            prose = [sentence for sentence in sentences[place.id] if sentence not in explained]
            is_quoted = not quotations[place.id].isdisjoint(self._wordings(claim))
            is_rewritten = any(each.kind == "rewrite" for each in passage.amendments)
            is_open = is_quoted or (_names_entities(claim, prose) if place.is_remote else bool(prose))
            if not (is_open or is_rewritten):
                continue
            is_cleared = not is_quoted and (not is_open or self._was_reviewed(passage, claim))
            if place.id not in found or (found[place.id].is_cleared and not is_cleared):
                key, shown = self._survivors.get(claim.key, claim.key), self._as_shown.get(place.id, text)
                found[place.id] = Leftover(
                    passage=place.id, claim=key, title=place.title, text=shown, is_cleared=is_cleared
                )
        words = {word for claim in claims for s in self._engine.sentences(claim) for word in fold(s).split()}
        return sorted(
            found.values(), key=lambda each: (-len(words & set(fold(each.text).split())), each.passage)
        )

    def _was_reviewed(self, passage: Passage, claim: Record) -> bool:
        """Whether an analyst rewrote it for this claim, or while forgetting it among others."""
        rewrites = (each for each in passage.amendments if each.kind == "rewrite")
        return any(each.owner == claim.key or claim.key in each.covers for each in rewrites)

    def claimed(self, sentences: set[str]) -> set[str]:
        """The sentences that are the very words of a claim."""
        claims = [c for c in self._claims_saying(sentences) if c.handle and c.key not in self._view.remade]
        found = {sentence_key(sentence) for claim in claims for sentence in self._engine.sentences(claim)}
        return {sentence for sentence in sentences if sentence_key(sentence) in found}

    def _claims_saying(self, sentences: set[str]) -> Iterator[Record]:
        bare = {sentence.rstrip(".") for sentence in sentences}
        forms = {*sentences, *bare, *(f"{sentence}." for sentence in bare)}
        sought = {mark + form for form in forms for mark in ("", *PREFIXES)}
        for shape in self._engine.shapes:
            if shape.quoted:
                yield from self._view.listing(shape, shape.quoted, sought)


def _names_entities(claim: Record, prose: Sequence[str]) -> bool:
    names = [end.name for end in claim.ends] or [claim.text(each.name) for each in claim.shape.references]
    text = fold(" ".join(prose))
    return bool(prose and names) and all(fold(name) in text for name in names)
