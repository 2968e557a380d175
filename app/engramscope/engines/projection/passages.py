"""Keeps our changes to the summaries, episodes and messages that repeat claims.

A passage's record keeps the engine's own text and a list of amendments, and the stored text is always made
from those. So any amendment can be lifted, in any order, and the engine's later additions stay.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any, Literal, NamedTuple

from engramscope.engines.projection.engine import EVERY_FIELD, PREFIXES
from engramscope.engines.projection.sentences import (
    Speakers,
    is_role,
    labels_in,
    sentence_spans,
    whole_spans,
)
from engramscope.memory.quotations import WORD, Phrases, Span, Words
from engramscope.memory.values import Value

_ESCAPES = re.compile(r'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+')
_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_JSON_TEXTS = re.compile(rf"({_STRING})(\s*:)?")
"""This matches a string in JSON and, if it is a key, its colon."""
_BETWEEN_FIELDS = "\N{SYMBOL FOR RECORD SEPARATOR}"
"""A line with this sign separates the texts of a JSON value, so that each can be put back."""
_SPEAKER = re.compile(r"\S+(?: \S+){0,2}:")
_MARK = re.compile("|".join(map(re.escape, PREFIXES)))


class Amendment(NamedTuple):
    kind: Literal["append", "unite", "cut", "prefix", "rewrite"]
    """`append` is text that the engine added, and `unite` is text from an entity merged into the holder."""
    owner: str
    """The amendment was made for the claim or merged entity with this key."""
    subject: str
    """This is the sentence to cut or mark. For a rewrite it is the encoded Rewrite, which identifies it."""
    text: str = ""
    covers: Sequence[str] = ()
    """The step that rewrote the passage also took these claims out of it."""
    speakers: Speakers = ()
    """These are the passage's speakers. A record of format 1 has None, so that its cuts stay in place."""

    @staticmethod
    def from_json(stored: Sequence[Any]) -> "Amendment":
        kind, owner, subject, text, covers, *rest = stored
        speakers = tuple(rest[0]) if rest and rest[0] is not None else None
        return Amendment(kind, owner, subject, text, tuple(covers), speakers)

    def spans(self, text: str) -> list[Span]:
        return whole_spans(text, self.subject, self.speakers)


@dataclass
class Passage:
    holder: str
    shape: str
    name: str
    json_field: str
    base: str | None
    """This is the text before our first change, or None if there was no such property."""
    written: str | None
    amendments: list[Amendment] = field(default_factory=list)

    @staticmethod
    def from_json(found: dict[str, Any]) -> "Passage":
        return Passage(**{**found, "amendments": list(map(Amendment.from_json, found["amendments"]))})

    @property
    def is_ours(self) -> bool:
        return any(amendment.kind != "append" for amendment in self.amendments)

    def text(self, *kinds: str) -> str:
        """Applies all the amendments to the base text, or only those of these kinds."""
        text = self.base or ""
        chosen = [each for each in self.amendments if not kinds or each.kind in kinds]
        for kind, run in groupby(chosen, key=lambda each: each.kind):
            if kind == "cut":
                text = _cut(text, {place for each in run for place in each.spans(text)})
            elif kind == "rewrite":
                text = list(run)[-1].text
            elif kind != "prefix":
                added = "".join(each.text for each in run)
                text = text + added if text else added.lstrip()
        prefixes = [each for each in reversed(chosen) if each.kind == "prefix"]
        marks = {start: each.text for each in prefixes for start, _ in each.spans(text)}
        for start in sorted(marks, reverse=True):
            text = text[:start] + marks[start] + text[start:]
        return text

    def to_store(self) -> str | None:
        return self.text() or (None if self.base is None else "")

    def unmarked(self, text: str) -> str:
        """Removes our marks from the text, including earlier ones that the engine has written back."""
        sentences = [each.subject for each in self.amendments if each.kind in ("prefix", "cut")]
        if not (sentences and _MARK.search(text)):
            return text
        starts = {start for start, _ in Phrases(sentences).spans(text)}

        def unless_ours(mark: re.Match[str]) -> str:
            word = WORD.search(text, mark.end())
            return "" if word and word.start() in starts else mark[0]

        return _MARK.sub(unless_ours, text)

    def marked_by_engine(self) -> set[str]:
        """Returns the sentences that have a mark of ours in the engine's own text."""
        rests = _MARK.split(self.text("append"))[1:]
        return {sentence for rest in rests for sentence in sentences_in(rest)[:1]}

    def drop_marks(self, sentence: str) -> None:
        plain = partial(re.compile(f"(?:{_MARK.pattern})(?={re.escape(sentence)})").sub, "")
        self.base = self.base and plain(self.base)
        self.amendments = [
            a._replace(text=plain(a.text)) if a.kind == "append" else a for a in self.amendments
        ]

    def catch_up(self, stored: str | None, claimed: Callable[[set[str]], set[str]]) -> set[str]:
        """Takes in what the engine has written since we did. Returns the owners of the amendments it undid.

        `text` applies those again, except for cuts of the sentences that `claimed` says a live claim states.
        """
        if stored == self.written:
            return set()
        text, plain = stored or "", self.unmarked(stored or "")
        cuts = [each for each in self.amendments if each.kind == "cut"]
        marks = [each for each in self.amendments if each.kind == "prefix"]
        back = [each for each in cuts if each.spans(plain)]
        spared = claimed({each.subject for each in back}) if back else set()
        versions: list[tuple[str, list[Amendment]]] = [((self.written or "").strip(), [])]
        if not spared:
            versions += self._earlier_versions()
        continued = [version for version in versions if text and text.strip().startswith(version[0])]
        known, undone = max(continued, key=lambda version: len(version[0]), default=("", []))
        if continued:
            added = self.unmarked(text.lstrip()[len(known) :])
            again = [each for each in back if each.subject not in spared and each.spans(added)]
            self.amendments = [each for each in self.amendments if each not in again]
            self.amendments += [Amendment("append", "", "", added if known else f"\n{added}"), *again]
        else:
            # The passage was written anew. A cut sentence comes back at its end if the cut is lifted.
            self.base = stored and plain
            lost = dict.fromkeys(each.subject for each in cuts if each not in back)
            self.amendments = [
                *(Amendment("append", "", "", f"\n{sentence}") for sentence in lost),
                *marks,
                *(each for each in cuts if each.subject not in spared),
            ]
        self.written = stored
        undone += [each for each in back if each.subject not in spared]
        undone += [m for m in marks if m.spans(plain) and not whole_spans(text, m.text + m.subject)]
        return {each.owner for each in undone} if self.text().strip() != text.strip() else set()

    def _earlier_versions(self) -> Iterator[tuple[str, list[Amendment]]]:
        """Yields each text that the engine may have read since it last wrote, with the later amendments."""
        for place in reversed(range(len(self.amendments))):
            if self.amendments[place].kind == "append":
                return
            if text := replace(self, amendments=self.amendments[:place]).text().strip():
                yield text, self.amendments[place:]


def text_in(stored: Value | None, json_field: str) -> str | None:
    if not isinstance(stored, str) or not json_field:
        return stored if isinstance(stored, str) else None
    if json_field == EVERY_FIELD:
        texts = [json.loads(text, strict=False) for text, colon in _JSON_TEXTS.findall(stored) if not colon]
        return "\n".join(filter(None, [part for text in texts for part in (_BETWEEN_FIELDS, text)][1:]))
    found = _field(json_field).search(stored)
    return str(json.loads(found[2], strict=False)) if found else None


def with_text(stored: Value | None, json_field: str, text: str | None) -> str | None:
    """Returns the property with the text put in. In JSON the other fields keep their exact spelling."""
    if not json_field:
        return text
    if json_field == EVERY_FIELD:
        texts = (each.removeprefix("\n").removesuffix("\n") for each in (text or "").split(_BETWEEN_FIELDS))

        def replaced(found: re.Match[str]) -> str:
            if found[2] or (new := next(texts, "")) == json.loads(found[1], strict=False):
                return found[0]
            return json.dumps(new)

        return _JSON_TEXTS.sub(replaced, str(stored))
    return _field(json_field).sub(lambda found: found[1] + json.dumps(text or ""), str(stored), count=1)


def _field(name: str) -> re.Pattern[str]:
    return re.compile(rf'("{re.escape(name)}":\s*)({_STRING})')


def spellings(sentence: str) -> set[str]:
    """Spells a sentence's words as prose has them and as JSON does. A store narrows its search by these."""
    plain = " ".join(WORD.findall(sentence))
    return {plain.lower(), json.dumps(plain)[1:-1].lower()} - {""}


def quoted_in(text: str, sentences: Phrases) -> set[Words]:
    """Returns the sentences that the text holds anywhere, even inside a longer one or inside JSON."""
    unescaped = _ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    return {words for each in {text, unescaped} for words in sentences.found_in(each)}


def _cut(text: str, places: Iterable[Span]) -> str:
    reached = len(text)
    for start, end in sorted(places, reverse=True):
        before, after, reached = text[:start], text[min(end, reached) :].lstrip(" \t"), start
        if not after.strip():
            text = before.rstrip()
        elif not before or before.endswith("\n"):
            text = before + after.lstrip("\r\n")
        else:
            text = (before.rstrip(" \t") if after[0] in "\r\n" else before) + after
    return text


def sentences_in(text: str) -> list[str]:
    """Splits the text into sentences, leaving out our marks and any speaker's name that stands alone."""
    text = _MARK.sub("", text)
    spans = sentence_spans(text, tuple(filter(is_role, labels_in(text))))
    pieces = (piece.strip() for start, end in spans for piece in text[start:end].splitlines())
    return [piece for piece in pieces if piece not in ("", _BETWEEN_FIELDS) and not _SPEAKER.fullmatch(piece)]
