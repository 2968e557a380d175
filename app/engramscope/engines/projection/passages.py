"""Our changes to the summaries, episodes and messages that repeat claims.

A passage's record keeps the engine's own text and a list of amendments, and the stored text is always made
from those. So any amendment can be lifted, in any order, and the engine's later additions stay.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from engramscope.engines.protocol import PREFIXES, Shape
from engramscope.memory.values import Value

_CLOSING = ".!。！ \t\n"
_SENTENCE_START = r"(?:^|(?<=[\n。！？])|(?<=[.!?…:][ \t]))"
_SENTENCE_END = r"(?:[.!]+(?=\s|$)|[。！]+|(?=[ \t\r]*(?:\n|$)))"
_BETWEEN_SENTENCES = re.compile(r"\n|(?<=[。！？])|(?<=[.!?…])\s")
_SPEAKER = re.compile(r"\S+(?: \S+){0,2}:")
_MARK = re.compile("|".join(map(re.escape, PREFIXES)))


class Amendment(NamedTuple):
    kind: Literal["append", "unite", "cut", "prefix", "rewrite"]
    """`append` is the engine's own addition, and `unite` that of an entity merged into the holder."""
    owner: str
    """The key of the claim or merged entity for whose sake it was made."""
    subject: str
    """The sentence to cut or mark. For a rewrite, what tells it from the claim's other rewrites."""
    text: str = ""
    covers: Sequence[str] = ()
    """For a rewrite, the claims that the same step withheld from this passage."""


@dataclass
class Passage:
    holder: str
    shape: str
    name: str
    json_field: str
    base: str | None
    """The text before our first change; None if there was no such property."""
    written: str | None
    amendments: list[Amendment] = field(default_factory=list)

    @staticmethod
    def of(holder: str, shape: Shape, name: str, json_field: str, stored: Value | None) -> "Passage":
        text = text_in(stored, json_field)
        return Passage(holder, shape.id, name, json_field, text, text)

    @staticmethod
    def from_json(found: dict[str, Any]) -> "Passage":
        amendments = [Amendment._make([*fields, tuple(covers)]) for *fields, covers in found["amendments"]]
        return Passage(**{**found, "amendments": amendments})

    @property
    def is_ours(self) -> bool:
        return any(amendment.kind != "append" for amendment in self.amendments)

    def text(self, *kinds: str) -> str:
        """With all the amendments, or only those of these kinds."""
        text = self.base or ""
        chosen = [each for each in self.amendments if not kinds or each.kind in kinds]
        for each in chosen:
            if each.kind == "cut":
                text = _cut(text, each.subject)
            elif each.kind == "rewrite":
                text = each.text
            elif each.kind != "prefix":
                text = text + each.text if text else each.text.lstrip()
        for each in (each for each in chosen if each.kind == "prefix"):
            text = _standing(each.subject).sub(each.text + r"\g<0>", text)
        return text

    def to_store(self) -> str | None:
        return self.text() or (None if self.base is None else "")

    def unmarked(self, text: str) -> str:
        for each in (each for each in self.amendments if each.kind == "prefix"):
            marked = re.escape(each.text) + f"(?={re.escape(each.subject.rstrip(_CLOSING))})"
            text = re.sub(marked, "", text, flags=re.IGNORECASE)
        return text

    def catch_up(self, stored: str | None) -> None:
        """Take in what the engine has written since we last did."""
        if stored == self.written:
            return
        text, known = stored or "", (self.written or "").strip()
        if text.strip().startswith(known) and text:
            added = self.unmarked(text.lstrip()[len(known) :])
            self.amendments.append(Amendment("append", "", "", added if known else f"\n{added}"))
        else:
            # It was written anew. What we had cut comes back at its end, should the cut be lifted.
            cuts = [
                each for each in self.amendments if each.kind == "cut" and not stands_in(text, each.subject)
            ]
            self.base = stored and self.unmarked(stored)
            lost = dict.fromkeys(each.subject for each in cuts)
            self.amendments = [
                *(Amendment("append", "", "", f"\n{sentence}") for sentence in lost),
                *(each for each in self.amendments if each.kind == "prefix" or each in cuts),
            ]
        self.written = stored


def text_in(stored: Value | None, json_field: str) -> str | None:
    if not isinstance(stored, str) or not json_field:
        return stored if isinstance(stored, str) else None
    found = _field(json_field).search(stored)
    return str(json.loads(found[2], strict=False)) if found else None


def with_text(stored: Value | None, json_field: str, text: str | None) -> str | None:
    """The property's new value. In JSON only that field is touched, so that the rest keeps its spelling."""
    if not json_field:
        return text
    return _field(json_field).sub(lambda found: found[1] + json.dumps(text or ""), str(stored), count=1)


def _field(name: str) -> re.Pattern[str]:
    return re.compile(rf'("{re.escape(name)}":\s*)("(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*")')


def _standing(sentence: str) -> re.Pattern[str]:
    """The sentence as a whole one. Cutting it out of a longer sentence could turn that one's meaning."""
    words = r"\s+".join(map(re.escape, sentence.rstrip(_CLOSING).split())) or "(?!)"
    return re.compile(_SENTENCE_START + words + _SENTENCE_END, re.IGNORECASE)


def stands_in(text: str, sentence: str) -> bool:
    return bool(_standing(sentence).search(text))


def core_of(sentence: str) -> str:
    """What to look for in a text's lower case."""
    return sentence.strip().rstrip(_CLOSING).lower()


def spellings(sentence: str) -> set[str]:
    """Its core as it stands in prose and, escaped, in JSON."""
    plain = " ".join(sentence.rstrip(_CLOSING).split())
    escaped = (json.dumps(plain, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False))
    return {each.lower() for each in (plain, *escaped) if each}


def quotes(text: str, sought: Iterable[str]) -> bool:
    """Whether one of these spellings is in the text, however its lines are broken."""
    flat = " ".join(text.lower().split())
    return any(each in flat for each in sought)


def _cut(text: str, sentence: str) -> str:
    for found in reversed(list(_standing(sentence).finditer(text))):
        before, after = text[: found.start()], text[found.end() :].lstrip(" \t")
        if not after.strip():
            text = before.rstrip()
        elif not before or before.endswith("\n"):
            text = before + after.lstrip("\r\n")
        else:
            text = (before.rstrip(" \t") if after[0] in "\r\n" else before) + after
    return text


def sentences_in(text: str) -> list[str]:
    """Without our marks, and without a speaker's name that has nothing after it."""
    pieces = (piece.strip() for piece in _BETWEEN_SENTENCES.split(_MARK.sub("", text)))
    return [piece for piece in pieces if piece and not _SPEAKER.fullmatch(piece)]
