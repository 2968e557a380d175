"""Applies the decisions to a file's tree. No entry is changed: it goes out, and another may come in."""

from engramscope.importers.editable import CONTESTED, Document, FileEntry, Listing, Spot
from engramscope.importers.ids import comparable
from engramscope.memory.mint import given_type
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, Status
from engramscope.workspace.write_back.decisions import Decisions
from engramscope.workspace.write_back.edits import fingerprint

REMOVED = "(removed)"
"""This stands in for a removed claim that has others nested under it."""
NO_SUBJECT = "Notes"


def apply(documents: list[Document], decisions: Decisions) -> list[dict[str, str]]:
    """Edits the documents, and returns the new names of each one's subjects, which the caller writes last."""
    placed: dict[str, str] = {}  # Maps each claim in a file to the id of the line that stands for it.
    files = [_FileEditor(document, decisions, placed) for document in documents]
    for file in files:
        file.correct()
    for node in decisions.additions():
        subjects = decisions.subjects(node) if node.family is Family.CLAIM else [node]
        homes = [(file, subject) for subject in subjects for file in files if file.has(subject)]
        file, subject = homes[0] if homes else (files[0], next(iter(subjects), None))
        # A subject that is neither in the file nor new is some other file's.
        if node.key not in placed and (homes or not subject or decisions.is_made(subject)):
            file.add(node, subject)
    return [file.new_names for file in files]


class _FileEditor:
    """Edits one document. Subjects keep the agent's names throughout, and `new_names` lists the renames."""

    def __init__(self, document: Document, decisions: Decisions, placed: dict[str, str]) -> None:
        self._document, self._decisions, self._placed = document, decisions, placed
        spots = [spot for spot in document.spots() if not (spot.entry.is_ours or spot.entry.is_out)]
        self._claims = {spot: document.id_of(spot) for spot in spots if spot.entry.word("text")}
        self._subjects = [
            spot for spot in document.spots() if spot.entry.is_subject and not spot.entry.is_erased
        ]
        self._said = {(spot.entry.day, *spot.parts) for spot in self._claims}
        placed.update({key: key for key in self._claims.values()})
        self.new_names: dict[str, str] = {}
        self._names: dict[str, str] = {}
        """Maps an entity's key to its name in the file."""
        self._merged: dict[str, str] = {}
        """Maps the name of a merged subject to the name of the one that has taken its place."""
        self._name_the_subjects([spot.subject for spot in spots if spot.entry.is_subject and spot.subject])

    def _heirs(self, name: str) -> list[Node]:
        heirs = self._decisions.heirs(self._document.entity_id(name))
        if len(heirs) > 1:
            heirs.sort(key=lambda heir: comparable(heir.text) != comparable(name))
        return heirs

    def _name_the_subjects(self, names: list[str]) -> None:
        heirs = {name: found[0] if (found := self._heirs(name)) else None for name in names}
        wanted = {name: heir.text if heir else name for name, heir in heirs.items()}
        holders: dict[str, str] = {}
        # A subject that already has the name keeps it, and takes in any other that is to have it.
        for name in sorted(heirs, key=lambda name: comparable(wanted[name]) != comparable(name)):
            holder = holders.setdefault(comparable(wanted[name]), name)
            if comparable(holder) != comparable(name):
                self._merged[name] = holder
            elif comparable(wanted[name]) != comparable(name):
                self.new_names[name] = wanted[name]
            if heir := heirs[name]:
                self._names[heir.key] = holder

    def has(self, entity: Node) -> bool:
        return entity.key in self._names

    def correct(self) -> None:
        leaving = {spot.entry for spot in self._subjects if self._is_leaving(spot)}
        for spot, key in self._claims.items():
            if not spot.entry.is_past:
                self._correct(spot, key, subject_leaves=spot.parent in leaving)
        for entry in leaving:
            if not entry.is_fixed and not any(listing.shown for listing in entry.listings):
                entry.is_out, entry.cause = True, self._document.entity_id(entry.said("subject"))

    def _is_leaving(self, spot: Spot) -> bool:
        """A subject leaves if it was merged, or if the agent has made it anew under its old name."""
        if spot.subject not in self.new_names or self._document.repeats_subjects:
            return spot.subject in self._merged
        return any(each.subject == spot.subject for each in self._subjects[: self._subjects.index(spot)])

    def _correct(self, spot: Spot, key: str, *, subject_leaves: bool) -> None:
        claim = self._decisions.outcome(key)
        if claim and (claim.is_retired or self._placed.setdefault(claim.key, key) != key):
            self._said.discard((spot.entry.day, *spot.parts))
            self._take_out(spot, key)
            return
        own, day = spot.parts, spot.entry.day
        wanted = self._wanted(own, claim)
        stays = own in wanted and not subject_leaves
        if stays:
            wanted.remove(own)
        else:
            self._said.discard((day, *own))
        # A merge or a split is one correction, however many lines it moves.
        reshaped = (name for name in own[::2] if name in self._merged or len(self._heirs(name)) > 1)
        name = next(reshaped, "") if all(parts[1] == own[1] for parts in wanted) else ""
        cause = self._document.entity_id(name) if name else key
        new = [
            self._put_in(each, cause, spot, subject_leaves) for each in wanted if self._is_unsaid(each, day)
        ]
        if not stays:
            self._take_out(spot, cause, new[0] if new else None)

    def _wanted(self, parts: list[str], claim: Node | None) -> list[list[str]]:
        """Returns the parts of each line that is to stand for this one. A split can make several of it."""
        name, text, *objects = parts
        subjects = self._decisions.subjects(claim) if claim else []
        if claim:
            text = text.removeprefix(CONTESTED)
            if comparable(claim.text) != comparable(self._document.content([name, text, *objects])):
                name, new, *objects = self._parts_of(claim, name, is_relation=bool(objects))
                # A relation that has only changed an end keeps the spelling of its type.
                text = text if objects and new == text.replace("_", " ") else new
            text = _marked(claim, text)
        if objects:
            start, end = (self._homes(each, subjects, may_move=False)[0] for each in (name, objects[0]))
            # A relation between two subjects that were merged says nothing.
            return [] if start == end and name != objects[0] else [[start, text, end]]
        return [[home, text] for home in self._homes(name, subjects, may_move=True)]

    def _homes(self, name: str, subjects: list[Node], *, may_move: bool) -> list[str]:
        heirs = self._heirs(name)
        homes = [heir for heir in heirs if heir in subjects]
        if not homes and may_move and (heirs or not name):
            homes = subjects[:1]
        names = [self._name_of(home) for home in homes] or [self._merged.get(name, name)]
        return [name if each == name or comparable(each) == comparable(name) else each for each in names]

    def _name_of(self, entity: Node) -> str:
        if entity.key not in self._names:
            self._names[entity.key] = entity.text
            self._subject(entity.text, entity.key, given_type(entity.properties))
        return self._names[entity.key]

    def _parts_of(self, claim: Node, name: str, *, is_relation: bool = False) -> list[str]:
        """Splits a claim into the parts of a line in the file, whose text leaves out the subject's name."""
        text, called = claim.text, {each.subject: each.subject for each in self._subjects}
        called |= {new: old for old, new in self.new_names.items()}
        for subject in self._decisions.subjects(claim):
            for each in subject.names:
                called.setdefault(each, self._names.get(subject.key, name))
        names = sorted(filter(None, called), key=len, reverse=True)
        start = next((each for each in names if text.startswith(f"{each} ")), "")
        end = next((each for each in names if text.endswith(f" {each}")), "")
        if is_relation and start and end and (verb := text[len(start) : -len(end)].strip()):
            return [called[start], verb, called[end]]
        own = {name, *(self._names.get(each.key, each.text) for each in self._decisions.subjects(claim))}
        for each in names:
            rest = text.removeprefix(f"{each}: ")
            if called[each] in own and rest.strip() and self._document.content([each, rest]) == text:
                return [name, rest]
        return [name, text]

    def add(self, node: Node, subject: Node | None) -> None:
        name = self._name_of(subject) if subject else ""
        if node.family is Family.CLAIM:
            named = (each.subject for each in self._subjects if node.text.startswith(f"{each.subject}: "))
            has_subjects = any(each.subject for each in self._subjects) or not self._subjects
            name = name or next(named, NO_SUBJECT if has_subjects else "")
            parts = [self._merged.get(name, name), _marked(node, self._parts_of(node, name)[1])]
            if self._is_unsaid(parts):
                self._put_in(parts, node.key)

    def _is_unsaid(self, parts: list[str], day: str = "") -> bool:
        is_new = (day, *parts) not in self._said
        self._said.add((day, *parts))
        return is_new

    def _take_out(self, spot: Spot, cause: str, successor: FileEntry | None = None) -> None:
        entry = spot.entry
        if entry.is_fixed and successor not in spot.listing.entries:
            self._enter(self._document.reworded(entry, REMOVED), spot.listing, cause, entry)
        entry.is_out, entry.cause = True, cause
        entry.successor = fingerprint(successor) if successor else ""

    def _put_in(
        self, parts: list[str], cause: str, old: Spot | None = None, subject_leaves: bool = False
    ) -> FileEntry:
        document = self._document
        stays = old and (old.entry.word("subject") or (old.subject == parts[0] and not subject_leaves))
        if old and stays and len(parts) == len(old.parts):
            entry = document.reworded(old.entry, parts[1])
            for word, name in ((entry.word("subject"), parts[0]), (entry.word("object"), parts[-1])):
                if word:
                    document.reword(word, name)
            return self._enter(entry, old.listing, cause, old.entry)
        subject = self._subject(parts[0], cause)
        entry = document.new_claim(parts[1], subject, old.entry if old else None)
        return self._enter(entry, subject.listings[0], cause)

    def _subject(self, name: str, cause: str, type_: str = "note") -> FileEntry:
        """Finds or makes the entry under which this subject's claims go."""
        found = [spot.entry for spot in self._subjects if spot.subject == name and spot.entry.listings]
        if entry := min(found, key=lambda entry: entry.is_out, default=None):
            entry.is_out = False
            return entry
        self._subjects.append(spot := self._document.new_subject(name, type_))
        last = next((each for each in reversed(spot.listing.entries) if each.is_subject), None)
        return self._enter(spot.entry, spot.listing, cause, last)

    @staticmethod
    def _enter(entry: FileEntry, listing: Listing, cause: str, after: FileEntry | None = None) -> FileEntry:
        """Inserts the entry. If an earlier write-back put the same entry in, that one stays where it is."""
        at = listing.entries.index(after) + 1 if after else len(listing.entries)
        mark = fingerprint(entry)
        earlier = (each for each in listing.entries if each.is_ours and each.is_out and each.cause == cause)
        if same := next((each for each in earlier if fingerprint(each) == mark), None):
            entry = same
        else:
            listing.entries.insert(at, entry)
        entry.is_ours, entry.is_out, entry.cause = True, False, cause
        return entry


def _marked(claim: Node, text: str) -> str:
    return CONTESTED + text if claim.status is Status.CONTESTED else text
