"""Reads the rough shape of a claim: its subject, its verb, what it denies and what it says has changed.

There is no parser behind this, only word lists and word order. Where no English verb is found, the first word
is taken for the subject, and little more than the terms and numbers is known.
"""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from engramscope.findings import lexicon
from engramscope.findings.amounts import Amount, amounts_in
from engramscope.findings.finding import UNSURE
from engramscope.findings.tokens import Token, spelled_out, tokens_of

_NUMBERING = ("号", "號", "番", "번", "호")
_COUNTERS = tuple("个個台人只件次名位张張条條元円岁歲歳天本枚匹개명대")
"""In Chinese, Japanese and Korean, one of these follows a number that counts."""
_NOT_BEFORE_VERBS = lexicon.DETERMINERS | {"which", "who"}
_BEFORE_NOUNS = lexicon.DETERMINERS | lexicon.PREPOSITIONS | {"no"}
_NOT_DENIALS = ("only", "just", "matter", "doubt")
_LONGEST_READ = 400
_TO_DO = re.compile(
    rf"^\W*(?:\d+[.)] )?(?:{lexicon.PLAN_HEADING.pattern}:|"
    rf"(?:(?:phase|task) \d+: )?(?:[\w &]{{1,30}} - )?(?={lexicon.TASK_VERB.pattern} ))"
)
_CORRECTION = re.compile(rf"^\W*(?:\w+ )?{lexicon.CORRECTION.pattern}[\W\d]{{0,15}}[:：]")
_DONE = re.compile(f"{lexicon.FINISHED.pattern}|{lexicon.MADE.pattern}")
_CLAUSE_END = re.compile(r"[.;!?] |, (?:but|so|which|and it)\b")


class Stance(NamedTuple):
    """A stance is what a claim says is still to do, is done, or was wrong."""

    wanted: str = ""
    """These words say what is still to do, or still wrong."""
    is_fault: bool = False
    done: str = ""
    """These words say what the claim reports as done."""
    is_correction: bool = False


@lru_cache(maxsize=20_000)
def stance_of(text: str) -> Stance:
    text = text[:_LONGEST_READ].lower()
    if _CORRECTION.match(text):
        return Stance(is_correction=True)
    if lexicon.DROPPED.search(text):
        return Stance(done=lexicon.DROPPED.sub(" ", text))
    to_do, done = _TO_DO.match(text), _DONE.search(text)
    need, is_unfinished = to_do or lexicon.NEED.search(text), lexicon.UNFINISHED.search(text)
    is_said_first = done and not (need and need.start() <= done.start())
    if done and is_said_first and not is_unfinished and not lexicon.HEDGE.search(text, 0, done.start()):
        return Stance(done=_DONE.sub(" ", _CLAUSE_END.split(text)[0]))
    if need:
        return Stance(_CLAUSE_END.split(text[need.end() :])[0])
    if is_unfinished:
        return Stance(lexicon.UNFINISHED.sub(" ", text))
    if lexicon.FAULT.search(text):
        return Stance(lexicon.FAULT.sub(" ", text), is_fault=True)
    return Stance()


class Sentence:
    def __init__(self, text: str, *, is_observation: bool = False) -> None:
        self.is_observation = is_observation
        """An observation is one of an entity's short lines, and may omit its subject: "Lives in Lyon"."""
        self.text, self.stance = spelled_out(text), stance_of(text)
        self.tokens = tokens = tokens_of(self.text)
        self.words = words = [token.word for token in tokens]
        self.amounts = amounts_in(tokens)
        self.token_terms = [token.term for token in tokens]
        """Each token has its term here. Amounts have "", since they are compared by value."""
        for amount in self.amounts:
            self.token_terms[amount.start : amount.end] = [""] * (amount.end - amount.start)
        self.terms = self.terms_at(range(len(tokens)))
        self.verb = _verb_in(tokens)
        """This is the place of the main verb, if one was found."""
        self.subject_end = 1 if self.verb is None else self.verb
        self.subject = self.terms_at(range(min(self.subject_end, len(tokens))))
        self.names = self.terms_at(at for at, token in enumerate(tokens) if token.is_name and at != self.verb)
        self.change = next((at for at, word in enumerate(words) if self._tells_of_change(at, word)), None)
        """This is the place of a word such as "moved" or "now"."""
        self.denial = next((at for at, word in enumerate(words) if self._denies(at, word)), None)
        """This is the place of a word such as "not" or "stopped"."""
        self.denied_places = range(0) if self.denial is None else self._clause_after(self.denial)
        self.denied = self.terms_at(self.denied_places)
        self.predicate_at = self._predicate_at()
        self.predicate = "" if self.predicate_at is None else self.token_terms[self.predicate_at]
        """The predicate is the main verb's term, past any auxiliaries. A bare "is" or "has" gives ""."""
        self.is_intention = any(
            (token.term or token.word) in lexicon.INTENTIONS and not token.is_name
            for token in tokens[: self.subject_end + 4]
        )

    def terms_at(self, places: Iterable[int]) -> frozenset[str]:
        return frozenset(filter(None, map(self.token_terms.__getitem__, places)))

    def word(self, at: int | None) -> str:
        return self.words[at] if at is not None and 0 <= at < len(self.words) else ""

    def quote(self, places: range) -> str:
        """Returns the tokens at these places as they were written."""
        start = at = end = 0
        for place, token in enumerate(self.tokens[: places.stop]):
            at = self.text.index(token.written, at)
            start, end = at if place <= places.start else start, at + len(token.written)
            # Pairs of characters overlap.
            at = end - 1 if len(token.written) == 2 and not token.written.isascii() else end
        return self.text[start:end] if places else ""

    def term_before(self, at: int) -> str:
        return next(filter(None, reversed(self.token_terms[:at])), "")

    def _predicate_at(self) -> int | None:
        for at in range(self.verb or 0, len(self.words) if self.verb is not None else 0):
            if self.token_terms[at] and not self.words[at].endswith("ly"):
                return at if at == self.verb or not self.tokens[at].is_name else None
            # In "has no market" a noun follows, as it would follow "a".
            if self.words[at] in _BEFORE_NOUNS and self.word(at + 1) != "longer":
                break
        return None

    @cached_property
    def roles(self) -> dict[str, str]:
        """Maps each term that follows a preposition to that preposition, and the opening term to ""."""
        found = {}
        lead: str | None = ""
        for word, term in zip(self.words, self.token_terms, strict=True):
            if term and lead is not None:
                found[term] = lead
            if word not in lexicon.DETERMINERS:
                lead = word if word in lexicon.PREPOSITIONS else None
        return found

    @property
    def heading(self) -> frozenset[str]:
        """Returns the terms of the key, if the claim reads as "Key: value"."""
        return self.subject if self.word(self.verb) == ":" else frozenset()

    def has_done(self, verb: str) -> bool:
        return any(token.term == verb and _is_past(token.word) for token in self.tokens)

    @property
    def is_past(self) -> bool:
        verb = self.word(self.verb)
        return verb in ("was", "were", "did", "had") or _is_past(verb) or "born" in self.words

    @property
    def is_deed(self) -> bool:
        """Says whether somebody did something, which they may well do again with other numbers."""
        return _is_past(self.word(self.verb)) and self.predicate not in lexicon.ONE_VALUE

    @property
    def has_ended(self) -> bool:
        """Says whether the denial implies that the thing once held, as "no longer" and "stopped" do."""
        is_ending = self.word(self.denial) in (*lexicon.ENDINGS, "from", "used")
        return is_ending or "longer" in self.words or "anymore" in self.words

    @property
    def firmness(self) -> float:
        """Scores how surely the denial is the point, and not an aside such as "in order not to forget"."""
        if self.verb is None or not self.denial:
            return 1.0
        is_main_clause = lexicon.SUBORDINATORS.isdisjoint(self.words[: self.denial])
        follows_verb = self.denial - self.verb <= 2 and not self.terms_at(range(self.verb + 1, self.denial))
        return 1.0 if follows_verb or (self.has_ended and is_main_clause) else UNSURE

    def is_label(self, amount: Amount) -> bool:
        """Says whether the number tells which thing is meant, as in "Berth 12 is closed"."""
        if self.word(amount.end).startswith(_NUMBERING) or self.word(amount.start - 1).endswith(("#", "第")):
            return True
        if amount.end >= len(self.words) or self.word(amount.end).startswith(_COUNTERS):
            return False
        follows_noun = amount.start > 0 and bool(self.token_terms[amount.start - 1])
        if self.verb is None:
            # "Der Liegeplatz 12" has an article first. Unspaced text comes in pairs of characters.
            is_early = amount.start == 1 or (amount.start == 2 and len(self.words[0]) <= 3)
            return follows_noun and is_early and len(self.words) - amount.end >= amount.start
        return amount.start < self.verb and follows_noun and self.word(amount.start - 1) != "born"

    def unit(self, amount: Amount) -> frozenset[str]:
        """Returns the terms that follow a number directly, and so say what it counts."""
        return frozenset(takewhile(bool, self.token_terms[amount.end : amount.end + 3]))

    def _tells_of_change(self, at: int, word: str) -> bool:
        # "The updated report" describes a thing, and tells of no change.
        if word in ("up", "down"):
            return self.word(at - 1) in ("went", "gone", "is", "are") and self.word(at + 1) in ("to", "from")
        return word in lexicon.CHANGES and self.word(at - 1) not in lexicon.DETERMINERS

    def _denies(self, at: int, word: str) -> bool:
        if word in lexicon.ENDINGS:
            return at == self.verb or self.word(at - 1) in ("has", "have")
        if word == "used":
            # "The key used to sign it" tells of no ending.
            is_somebodys = at == self.verb or not lexicon.PRONOUNS.isdisjoint(self.words[:at][-2:])
            return is_somebodys and self.word(at + 1) == "to" and not self.is_observation
        if word == "from":
            is_move = self.word(self.change) in lexicon.MOVES and "to" in self.words[at:]
            return is_move and any(token.is_name for token in self.tokens[at + 1 : at + 2])
        if word not in lexicon.NEGATIONS or self.word(at + 1) in _NOT_DENIALS:
            return False
        # "No. 5" and "non-profit" deny nothing, and nor does a title such as "Never Let Me Go".
        is_title = at > 0 and self.tokens[at].written.istitle()
        is_english_non = word in ("non", "pas", "nu", "ei", "nem") and self.verb is not None
        return not (is_title or is_english_non or (word == "no" and self.word(at + 1)[:1].isdecimal()))

    def _clause_after(self, at: int) -> range:
        closers = ("to",) if self.words[at] == "from" else lexicon.CLAUSE_OPENERS
        ends = (end for end in range(at + 2, len(self.words)) if self.words[end] in closers)
        # German, Japanese and others may put the negation last.
        return range(0 if self.verb is None else at + 1, next(ends, len(self.words)))


def _is_past(word: str) -> bool:
    return word in lexicon.IRREGULAR_PASTS or (len(word) > 3 and word.endswith("ed") and word[-3] != "e")


def _verb_in(tokens: list[Token]) -> int | None:
    """Finds the main verb's place. A plural noun looks like a verb, so an auxiliary just after it wins."""
    likely = None
    for at, token in enumerate(tokens):
        word, before = token.word, tokens[at - 1].word if at else ""
        if word in lexicon.AUXILIARIES and not (at and token.written[0].isupper()):
            return at if likely is None or at - likely <= 2 else likely
        if likely is not None or not token.term or (at and token.is_name) or before in _NOT_BEFORE_VERBS:
            continue
        if _is_past(word) or before in lexicon.PRONOUNS:
            return at
        has_object = any(each.word in lexicon.FILLERS for each in tokens[at + 1 : at + 3])
        if word.endswith("s") and (token.term in lexicon.PRESENT_VERBS or (at == 1 and has_object)):
            likely = at
    return likely
