"""Finds and reads the passages that repeat claims, and tells which may still hold a forgotten one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import permutations

from engramscope.corrections.forecast import Leftover
from engramscope.engines.projection.engine import PREFIXES, PassageField, Record
from engramscope.engines.projection.passages import Passage, quoted_in, sentences_in, spellings, text_in
from engramscope.engines.projection.sentences import sentence_key
from engramscope.engines.projection.shadows import PASSAGE
from engramscope.engines.projection.view import NativeView
from engramscope.memory.quotations import Phrases, Words, words_of
from engramscope.memory.text import fold
from engramscope.memory.times import epoch
from engramscope.memory.values import Value, encode
from engramscope.memory.wording import quoted
from engramscope.stores.protocol import StoredLink
from engramscope.stores.selection import Selection

MOST_SOUGHT_EVERYWHERE = 200
"""If a step forgets more sentences than this, only the passages that they came from are read."""


class Repeats:
    def __init__(self, view: NativeView) -> None:
        self._view, self._engine = view, view.engine
        self.passages: dict[str, Passage] = {}
        """These are the passages read so far, with the engine's latest writing taken in."""
        self.stored: dict[str, Value | None] = {}
        """This maps each passage to the stored value of the property that holds it."""
        self.holders: dict[str, Record] = {}
        self.links: defaultdict[str, list[StoredLink]] = defaultdict(list)
        """This maps each passage that is a shape's `link_text` to the links that hold it, oldest first."""
        self.undone: set[str] = set()
        """The engine has undone amendments that were made for these claims and merged entities."""
        self.is_thorough = True
        self.places: defaultdict[str, dict[str, PassageField]] = defaultdict(dict)
        """This maps each claim to the passages found so far that may repeat it."""
        self.holders_of: defaultdict[str, set[str]] = defaultdict(set)
        """This maps each claim to the records that it was read from or written into."""
        self.as_shown: dict[str, str] = {}
        """These are the passages as the analyst was shown them, before the step's rewrites."""
        self._survivors: dict[str, str] = {}
        """This maps each merged copy to the claim that it is forgotten with."""

    @cached_property
    def amended(self) -> dict[str, Passage]:
        """Returns the passages that earlier steps have changed. `read` brings one up to date."""
        return {name: Passage.from_json(data) for name, data in self._view.own.every(PASSAGE).items()}

    def merged_into(self, survivor: str, keys: Collection[str]) -> list[Record]:
        """Returns the records of merged copies, and has their leftovers listed under the survivor."""
        parked = self._view.parked
        records = [parked[key] for key in keys if key in parked]
        records += self._view.by_key([key for key in keys if key not in parked]).values()
        self._survivors.update((record.key, survivor) for record in records)
        return records

    def find(self, claims: Sequence[Record]) -> None:
        """Notes the passages that the engine wrote from these claims, or read them from."""
        self._note(self._engine.places(claims, self._view))

    def read_for(self, claims: Sequence[Record], forgotten: Sequence[Record] = ()) -> None:
        """Reads the passages of these claims, and any other passage that quotes a forgotten one."""
        self.find(claims)
        self._note(self._quoting(forgotten))
        self._note(self._attributes(claims))
        for copy, survivor in self._survivors.items():
            self.places[survivor] = self.places[copy] | self.places[survivor]
        self.read(place for claim in claims for place in self.places[claim.key].values())

    def _note(self, places: Iterable[tuple[Record, PassageField]]) -> None:
        for claim, place in places:
            if not place.is_remote:
                self.holders_of[claim.key].add(place.holder.key)
            known = self.places[claim.key].get(place.id)
            if known is None or known.is_remote:
                self.places[claim.key][place.id] = place

    def own_places(self, claim: Record) -> list[PassageField]:
        return [p for p in self.places[claim.key].values() if p.holder.key in self.holders_of[claim.key]]

    def _quoting(self, claims: Sequence[Record]) -> Iterator[tuple[Record, PassageField]]:
        sentences = [sentence for claim in claims for sentence in self._engine.sentences(claim)]
        if len(sentences) > MOST_SOUGHT_EVERYWHERE:
            self.is_thorough = False
            return
        phrases, leaving = Phrases(sentences), {claim.key for claim in claims}
        spelled = {each for sentence in sentences for each in spellings(sentence)}
        wordings = [(claim, self._wordings(claim)) for claim in claims]
        for shape in self._engine.shapes:
            blank, on_links = Record(shape, "", None, "", {}), shape.link_text[1]
            for name in {place.name for place in self._engine.own_places(blank)} - {on_links}:
                for holder in self._view.select(shape, Selection(containing=(name, spelled))):
                    places = [p for p in self._engine.own_places(holder) if p.name in (name, on_links)]
                    found = quoted_in(holder.text(name), phrases)
                    for claim, own in wordings if holder.handle and holder.key not in leaving else ():
                        if own & found and self._share_a_tenant(claim, holder):
                            if self._engine.is_source_of(holder, claim) and self._may_cut(claim, holder):
                                self.holders_of[claim.key].add(holder.key)
                            yield from ((claim, place._replace(is_remote=True)) for place in places)

    def _share_a_tenant(self, claim: Record, holder: Record) -> bool:
        mine, theirs = self._view.tenants_of(claim), self._view.tenants_of(holder)
        return not mine or not theirs or not set(mine).isdisjoint(theirs)

    def _may_cut(self, claim: Record, holder: Record) -> bool:
        """Tells whether the holder is safe to cut, because no user who keeps the claim shares it."""
        return not claim.users or set(holder.users or claim.users) <= set(self._view.tenants_of(claim))

    def _wordings(self, claim: Record) -> set[Words]:
        return set(map(words_of, self._engine.sentences(claim)))

    def _attributes(self, claims: Sequence[Record]) -> Iterator[tuple[Record, PassageField]]:
        """Yields the attributes of a claim's entities that name its other entity, or have its words."""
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
        """Finds the marks that the engine has written back, each as its claim, passage and sentence.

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
        claims = self.claims_saying({sentence for _, sentence in found}) if found else ()
        keys = {sentence_key(s): claim.key for claim in claims for s in engine.sentences(claim)}
        return [(keys[sentence_key(s)], passage, s) for passage, s in found if sentence_key(s) in keys]

    def read_amended_for(self, owners: Set[str]) -> None:
        """Reads the passages that were amended for these claims or merged entities."""
        self.read_amended([p for p in self.amended.values() if any(a.owner in owners for a in p.amendments)])

    def read_amended(self, passages: Collection[Passage]) -> None:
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
        nodes = self._view.native.select_nodes(Selection(names=names, handles=handles))
        found = {node.handle: node.properties for node in nodes}
        self._read_links([each for each in unread.values() if each.name == each.holder.shape.link_text[1]])
        for name, place in unread.items():
            if handle := place.holder.handle:
                properties = found.get(handle, {})
            else:
                properties = self._view.own.removed(place.holder.key)["properties"]
            on_links = [link.properties[place.name] for link in self.links.get(name, ())]
            self.stored[name] = encode(on_links) if on_links else properties.get(place.name)
            self._take_in(place, self.stored[name])

    def restore(self, place: PassageField, text: str) -> None:
        """Takes a lost text in as if the engine had written it, so that the earlier amendments hold."""
        self.stored[place.id] = None
        self._take_in(place, text)

    def _take_in(self, place: PassageField, stored: Value | None) -> None:
        holder, text = place.holder, text_in(stored, place.field)
        passage = self.amended.get(place.id)
        if passage is None:
            passage = Passage(holder.key, holder.shape.id, place.name, place.field, text, text)
        elif holder.handle:  # The text of an entity that is out of the graph is in our hands alone.
            self.undone |= passage.catch_up(text, self.claimed)
        self.passages[place.id], self.holders[place.id] = passage, holder

    def _read_links(self, places: Sequence[PassageField]) -> None:
        for label, name in {place.holder.shape.link_text for place in places}:
            passages = {place.holder.handle: place.id for place in places if place.holder.handle}
            found = self._view.native.links(passages.keys(), "in", [label])
            # The order must survive our rewording of a link, and a merge's moving it.
            found.sort(key=lambda link: encode({**link.properties, name: ""}))
            for link in sorted(found, key=lambda link: epoch(link.properties.get("created_at"))):
                if isinstance(link.properties.get(name), str):
                    self.links[passages[link.end]].append(link)

    def leftovers(self, claims: Sequence[Record]) -> list[Leftover]:
        """Lists the passages that may still state these claims, the likeliest first.

        A passage needs no review if all that remains of it is, word for word, other claims.
        """
        candidates = [(claim, place) for claim in claims for place in self.places[claim.key].values()]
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
            rewrites = [each for each in passage.amendments if each.kind == "rewrite"]
            is_open = is_quoted or (_names_entities(claim, prose) if place.is_remote else bool(prose))
            if not (is_open or rewrites):
                continue
            was_reviewed = any(claim.key in (each.owner, *each.covers) for each in rewrites)
            is_cleared = not is_quoted and (not is_open or was_reviewed)
            if place.id not in found or (found[place.id].is_cleared and not is_cleared):
                key, shown = self._survivors.get(claim.key, claim.key), self.as_shown.get(place.id, text)
                found[place.id] = Leftover(
                    passage=place.id, claim=key, title=place.title, text=shown, is_cleared=is_cleared
                )
        words = {word for claim in claims for s in self._engine.sentences(claim) for word in fold(s).split()}
        return sorted(
            found.values(), key=lambda each: (-len(words & set(fold(each.text).split())), each.passage)
        )

    def claimed(self, sentences: set[str]) -> set[str]:
        """Returns those of the sentences that a claim in the graph states word for word."""
        claims = [c for c in self.claims_saying(sentences) if c.handle and c.key not in self._view.remade]
        found = {sentence_key(sentence) for claim in claims for sentence in self._engine.sentences(claim)}
        return {sentence for sentence in sentences if sentence_key(sentence) in found}

    def claims_saying(self, sentences: set[str]) -> Iterator[Record]:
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
