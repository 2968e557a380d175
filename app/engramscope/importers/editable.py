"""A memory file as a tree that can be edited, and that spells every untouched part as it was."""

import codecs
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from engramscope.importers.ids import comparable, id_of_entity, minted_id
from engramscope.importers.reading import Reading
from engramscope.importers.text import encoding_of
from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.memory.wording import quoted

CONTESTED = "[CONTESTED] "
"""A line that starts with this mark is the same claim as the line without it."""
Role = Literal["subject", "text", "object"]


@dataclass
class Word:
    """A subject's name, a claim's text or a relation's object."""

    role: Role
    text: str
    raw: str
    """This is the text as the file spells it. It is empty for a subject that is only implied."""


@dataclass
class Listing:
    opening: str = ""
    entries: "list[FileEntry]" = field(default_factory=list)
    closing: str = ""
    is_bare: bool = False
    """A bare list is written without brackets while it holds one item."""

    @property
    def shown(self) -> "list[FileEntry]":
        return [entry for entry in self.entries if not entry.is_out]

    def __str__(self) -> str:
        parts: list[str] = []
        gap = ""
        for entry in self.entries:
            # Of the gaps around what has left, the widest stays, so that two paragraphs do not run together.
            if not (entry.is_out and entry.is_ours):
                gap = max(entry.lead, gap, key=len)
            if not entry.is_out:
                parts += [gap, str(entry)] if parts else [str(entry)]
                gap = ""
        text = self.opening + "".join(parts) + self.closing if parts or not self.entries else ""
        return f"[{text}]" if self.is_bare and len(self.shown) != 1 else text


@dataclass(eq=False)
class FileEntry:
    """A claim, which has a text; a subject, which has only a name; or a stretch that is neither."""

    pieces: list[str | Word | Listing]
    lead: str = ""
    """This text separates the entry from the one before it."""
    day: str = ""
    is_fixed: bool = False
    """A fixed entry cannot be taken out, because what follows, such as a nested list, depends on it."""
    is_past: bool = False
    """The file itself says that the claim is deleted or superseded."""
    is_out: bool = False
    """The entry is left out of the file. It stays in the tree, to keep its place."""
    is_erased: bool = False
    """The entry is out for good, so nothing of it may be kept."""
    is_ours: bool = False
    """A write-back put the entry in."""
    cause: str = ""
    """This is the id of the claim or subject whose correction put the entry in or took it out."""
    successor: str = ""
    """This is the fingerprint of the entry that came in when this one went out."""
    known_as: str = ""
    """An entry keeps its id here if an erasure has changed the words that the id was made from."""

    def word(self, role: Role) -> Word | None:
        for piece in self.pieces:
            if type(piece) is Word and piece.role == role:
                return piece
        return None

    def said(self, role: Role) -> str:
        return word.text if (word := self.word(role)) else ""

    @property
    def listings(self) -> list[Listing]:
        return [piece for piece in self.pieces if isinstance(piece, Listing)]

    @property
    def is_subject(self) -> bool:
        return bool(self.word("subject")) and not self.word("text")

    def __str__(self) -> str:
        return "".join(piece.raw if isinstance(piece, Word) else str(piece) for piece in self.pieces)


@dataclass(eq=False)
class Spot:
    """An entry with the list that holds it, and the entry that has that list."""

    entry: FileEntry
    listing: Listing
    parent: FileEntry | None

    @property
    def subject(self) -> str:
        return self.entry.said("subject") or (self.parent.said("subject") if self.parent else "")

    @property
    def parts(self) -> list[str]:
        """Returns the subject, followed by a claim's text and a relation's object."""
        return [self.subject, *filter(None, [self.entry.said("text"), self.entry.said("object")])]


class Document(ABC):
    """Each editable format subclasses this. The constructor raises a UserError for any other format."""

    origin: ClassVar[str]
    """This names the format, and goes into every id."""
    repeats_subjects: ClassVar[bool] = False
    """In some formats it is usual for a subject to stand in several places."""

    def __init__(self, content: bytes, reading: Reading) -> None:
        self.name = reading.name
        self.known_as: dict[str, str] = {}
        """This maps the id that a name gives to the real id, for subjects that we added or partly erased."""
        self.encoding = _exact_encoding(content, reading)
        try:
            text = content.decode(self.encoding)
        except UnicodeError:
            raise UserError(f"{self.name} is not {self.encoding.upper()} text; save it as UTF-8.") from None
        self.newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"
        body = text.lstrip("\ufeff")
        self._byte_order_mark = text.removesuffix(body)
        self.root = self._parse(body)

    def encoded(self) -> bytes:
        try:
            return f"{self._byte_order_mark}{self.root}".encode(self.encoding)
        except UnicodeEncodeError as error:
            cause = f"{self.name} is {self.encoding} text, which has no {quoted(error.object[error.start])}"
            raise UserError(f"{cause}; save it as UTF-8.") from None

    def spots(self, listing: Listing | None = None, parent: FileEntry | None = None) -> Iterator[Spot]:
        """Yields every entry in the file's order, even one that is out."""
        listing = listing or self.root
        for entry in listing.entries:
            yield Spot(entry, listing, parent)
            for inner in entry.listings:
                yield from self.spots(inner, entry)

    def entity_id(self, name: str) -> str:
        return self.known_as.get(key := self.id_by_name(name), key)

    def know_as(self, name: str, key: str) -> None:
        if key != self.id_by_name(name):
            self.known_as.setdefault(self.id_by_name(name), key)

    def id_by_name(self, name: str) -> str:
        return id_of_entity(self.origin, name)

    def id_of(self, spot: Spot) -> str:
        """Returns the id that an import gives to the claim or the subject."""
        return spot.entry.known_as or self.id_by_words(spot)

    def id_by_words(self, spot: Spot) -> str:
        if not spot.entry.word("text"):
            return self.entity_id(spot.subject)
        subject, text, *rest = spot.parts
        parts = [subject, text.removeprefix(CONTESTED), *rest, *filter(None, [spot.entry.day])]
        return minted_id("claim", self.origin, *map(comparable, parts))

    def texts(self) -> list[str]:
        """Returns the text of each claim that is in the file."""
        return [text for each in self.spots() if not each.entry.is_out and (text := each.entry.said("text"))]

    def reword(self, word: Word, text: str) -> None:
        if text != word.text:
            word.text, word.raw = self.spell(text, word) if word.raw else (text, "")

    def reworded(self, entry: FileEntry, text: str) -> FileEntry:
        copy = deepcopy(entry)
        if word := copy.word("text"):
            self.reword(word, text)
        return copy

    @abstractmethod
    def _parse(self, text: str) -> Listing: ...

    @abstractmethod
    def spell(self, text: str, old: Word) -> tuple[str, str]:
        """Returns the text as it will be read back, and as it is written in the file."""

    @abstractmethod
    def outline(self) -> list[str]:
        """Returns the lines that a diff compares."""

    @abstractmethod
    def content(self, parts: list[str]) -> str:
        """Returns the `content` that an import gives to the claim with these parts."""

    @staticmethod
    @abstractmethod
    def scrubbed(raw: str, scrub: Callable[[str], str]) -> str:
        """Applies `scrub` to the text in a stretch of the file that is no claim."""

    @abstractmethod
    def new_claim(self, text: str, subject: FileEntry, like: FileEntry | None) -> FileEntry:
        """Makes an entry for the end of the subject's list. `like` is the claim where it stood before."""

    @abstractmethod
    def new_subject(self, name: str, type_: str) -> Spot:
        """Makes an entry for a subject without claims, and finds the list at whose end it belongs."""


def _exact_encoding(content: bytes, reading: Reading) -> str:
    """Picks a codec that keeps a byte order mark as a character, and so writes it back as it was."""
    name = encoding_of(io.BytesIO(content), reading, silent).removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if content.startswith(codecs.BOM_UTF16_LE) else f"{name}-be"
    return name
