"""Records what write-backs have changed in one file, so that it can be taken back.

Taking the edits back gives the file as the agent alone would have written it. An import reads that, and so
never meets our own words. A write-back applies the standing corrections to it afresh, and so follows an undo.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import BaseModel

from engramscope.importers.editable import Document, FileEntry, Listing, Word
from engramscope.importers.ids import minted_id
from engramscope.memory.erased import PLACEHOLDER, Digests


class Taken(BaseModel):
    """An entry that was taken out of its list."""

    entry: FileEntry
    id: str
    position: int
    after: str
    """The entry with this fingerprint stood before it."""
    before: tuple[str, str] | None
    """Holds the fingerprint of the entry that stood after it, and the gap between the two."""
    margins: tuple[str, str]
    """Keeps the opening and closing of its list, which an empty list does not show."""
    twins: int
    """This many entries with the same fingerprint stayed in the list."""


class Edits(BaseModel):
    taken: dict[str, list[Taken]] = {}
    """Both `taken` and `added` are keyed by the address of the list."""
    added: dict[str, list[tuple[str, str]]] = {}
    """Each pair has the fingerprint and the cause of an entry that was put in."""
    names: dict[str, str] = {}
    """Maps each renamed subject's old name to its new one."""
    spellings: dict[str, str] = {}
    """Maps each old name to its spelling in the file."""
    known_as: dict[str, str] = {}
    """Maps the id that a line's words give now to the id that it had before an erasure changed them."""
    subjects_known_as: dict[str, str] = {}
    """Does for subjects, including those that we added, what `known_as` does for lines."""
    renamed_ids: dict[str, tuple[str, str]] = {}
    """Maps each old name to the id that the new name gives and the subject's real id, for an erasure."""
    renamed_claims: dict[str, dict[str, str]] = {}
    """Maps each old name to the `known_as` items that the subject's lines need if a name is erased."""

    @property
    def marks(self) -> set[tuple[str, str]]:
        """Returns the cause and the fingerprint of every edit."""
        return {
            *((each.entry.cause, fingerprint(each.entry)) for some in self.taken.values() for each in some),
            *((cause, mark) for some in self.added.values() for mark, cause in some),
            *self.names.items(),
        }


def fingerprint(entry: FileEntry) -> str:
    words = sorted(f"{each.role} {each.text}" for each in entry.pieces if isinstance(each, Word))
    return minted_id("line", *(words or [each for each in entry.pieces if isinstance(each, str)]))[-16:]


def _addressed(listing: Listing, address: str = "") -> Iterator[tuple[str, Listing]]:
    """Yields every list with an address that outlasts changes elsewhere. The caller may add to the lists."""
    yield address, listing
    seen: Counter[str] = Counter()
    for entry in listing.entries:
        for inner in entry.listings:
            seen[mark := fingerprint(entry)] += 1
            yield from _addressed(inner, f"{address}/{mark}.{seen[mark]}")


def rename(document: Document, names: Mapping[str, str], spellings: Mapping[str, str]) -> dict[str, str]:
    """Renames subjects throughout the document, and returns how the file spelled each old name."""
    old: dict[str, str] = {}
    for spot in document.spots() if names else ():
        for word in (spot.entry.word("subject"), spot.entry.word("object")):
            if word and word.text in names:
                old[word.text] = old.get(word.text) or word.raw
                document.reword(word, names[word.text])
                word.raw = word.raw and spellings.get(word.text, word.raw)
    return old


def edits_in(document: Document) -> Edits:
    edits = Edits(subjects_known_as=document.known_as)
    ids = {spot.entry: document.id_of(spot) for spot in document.spots() if spot.entry.is_out}
    for spot in document.spots():
        if spot.entry.known_as:
            edits.known_as[document.id_by_words(spot)] = spot.entry.known_as
    for address, listing in _addressed(document.root):
        if added := [(fingerprint(each), each.cause) for each in listing.shown if each.is_ours]:
            edits.added[address] = added
        theirs = [entry for entry in listing.entries if not (entry.is_ours or entry.is_erased)]
        staying = Counter(fingerprint(entry) for entry in theirs if not entry.is_out)
        for at, entry in enumerate(theirs):
            if entry.is_out:
                # What a subject held is kept under the address of its own list.
                pieces = [replace(p, entries=[]) if isinstance(p, Listing) else p for p in entry.pieces]
                following = theirs[at + 1] if at + 1 < len(theirs) else None
                taken = Taken(
                    entry=replace(entry, pieces=list(pieces), is_out=False),
                    id=ids[entry],
                    position=at,
                    after=fingerprint(theirs[at - 1]) if at else "",
                    before=(fingerprint(following), following.lead) if following else None,
                    margins=(listing.opening, listing.closing),
                    twins=staying[fingerprint(entry)],
                )
                edits.taken.setdefault(address, []).append(taken)
    return edits.model_copy(deep=True)


def take_back(document: Document, edits: Edits) -> None:
    """Reverts our edits. What we put in stays in the tree, marked as out, to keep its place for later."""
    edits = edits.model_copy(deep=True)
    document.known_as |= edits.subjects_known_as
    rename(document, {new: old for old, new in edits.names.items()}, edits.spellings)
    present = {fingerprint(spot.entry) for spot in document.spots()}
    for address, listing in _addressed(document.root):
        for mark, cause in edits.added.get(address, ()):
            if ours := next((each for each in listing.shown if fingerprint(each) == mark), None):
                ours.is_ours, ours.is_out, ours.cause = True, True, cause
        there = Counter(map(fingerprint, listing.shown if address in edits.taken else ()))
        for taken in edits.taken.pop(address, ()):
            is_restated = there[fingerprint(taken.entry)] > taken.twins
            # If the line that stood for it has gone, the agent has deleted the claim.
            is_deleted = taken.entry.successor and taken.entry.successor not in present
            if not is_restated and not is_deleted:
                _put_back(taken, listing)
                for word in taken.entry.pieces if taken.entry.known_as else ():
                    if isinstance(word, Word):
                        word.text, word.raw = document.spell(word.text, word)
    # A line that was moved out of a subject which the agent has since deleted has nowhere to go back to.
    homeless = {taken.entry.successor for some in edits.taken.values() for taken in some}
    for spot in reversed(list(document.spots())):
        if spot.entry.is_ours and fingerprint(spot.entry) in homeless:
            spot.entry.is_ours = spot.entry.is_out = False
        if edits.known_as and spot.entry.word("text"):
            spot.entry.known_as = edits.known_as.get(document.id_of(spot), spot.entry.known_as)
        # A subject of ours becomes the agent's once it has written under it.
        if spot.entry.is_ours and any(inner.shown for inner in spot.entry.listings):
            spot.entry.is_ours = spot.entry.is_out = False


def erase_from(document: Document, erased: Digests) -> bool:
    """Takes erased text out for good, with no edit kept. Returns whether the document held any."""
    before = str(document.root) if erased else ""
    ids = {spot: document.id_of(spot) for spot in document.spots()} if erased else {}
    # The lines of a subject that we named have ids that the memory never had, so they go by its name.
    ours = {by_name for by_name, key in document.known_as.items() if erased.is_gone(key)}
    for spot, key in reversed(ids.items()):
        entry, about = spot.entry, map(document.id_by_name, spot.parts[::2])
        is_gone = bool(entry.word("text") or entry.said("subject")) and (
            erased.is_gone(key) or not ours.isdisjoint(about)
        )
        if is_gone and not entry.is_fixed and not any(listing.shown for listing in entry.listings):
            entry.is_out, entry.is_erased, entry.cause = True, True, key
        elif entry.is_subject and not is_gone and erased.are_in(spot.subject):
            document.know_as(erased.scrub(spot.subject), key)
        for at, piece in enumerate(entry.pieces):
            if isinstance(piece, Word):
                document.reword(piece, PLACEHOLDER if is_gone else erased.scrub(piece.text))
            elif isinstance(piece, str):
                entry.pieces[at] = document.scrubbed(piece, erased.scrub)
    for spot, key in ids.items():
        if spot.entry.word("text") and not spot.entry.is_out and document.id_by_words(spot) != key:
            spot.entry.known_as = key
    document.known_as = {name: key for name, key in document.known_as.items() if name not in ours}
    return bool(erased) and str(document.root) != before


def _put_back(taken: Taken, listing: Listing) -> None:
    theirs = [entry for entry in listing.entries if not entry.is_ours]
    if not listing.entries:
        listing.opening, listing.closing = taken.margins
    at = min(taken.position, len(theirs))
    if at and fingerprint(theirs[at - 1]) != taken.after:
        anchors = [index for index, entry in enumerate(theirs, 1) if fingerprint(entry) == taken.after]
        at = min(anchors, key=lambda index: abs(index - taken.position), default=at)
    if taken.before and at < len(theirs) and fingerprint(theirs[at]) == taken.before[0]:
        theirs[at].lead = taken.before[1]
    previous = theirs[at - 1] if at else None
    at = listing.entries.index(previous) + 1 if previous else 0
    # It goes after the lines that stood for the previous one, and before any others that we put in.
    for entry in listing.entries[at:]:
        if not (previous and entry.is_ours and entry.cause == previous.cause != taken.entry.cause):
            break
        at += 1
    taken.entry.successor = ""
    listing.entries.insert(at, taken.entry)
